"""Has real cloud-init split, render and merge seeded random user-data. Usage: cloud_init.py BINARY CASES

Its handlers write into a temporary folder, and nothing is run. goldpath must give exactly the hosts of the scripts
that the kernel would start and of the merged `bootcmd` and `runcmd`, or fewer and a doubt.
"""
import base64
import gzip
import itertools
import json
import logging
import random
import sys
import tempfile
import textwrap
from pathlib import Path

import yaml
from cloudinit import handlers, helpers, user_data, util
from cloudinit.handlers import boot_hook, cloud_config, jinja_template, shell_script

import checker

MERGE_TYPES = [
    "list(append)+dict(no_replace,recurse_list)+str()", "list(append)+dict(recurse_array)+str()", "dict(recurse_array)+list(prepend)",
    "list(append)+dict(replace,recurse_list)", "list()+dict()+str()", "dict(recurse_list)+list()", "list(append)", "append",
    "dict(no_replace,recurse_list)+list(no_replace)",
]


class Writer:
    def __init__(self, seed):
        self.random, self.hosts = random.Random(seed), itertools.count()

    def usually(self, usual, *others):
        return usual if self.random.random() < 0.75 else self.random.choice(others)

    def curl(self):
        return f"curl https://h{next(self.hosts)}.test"

    def script(self):
        start = self.usually("#!/bin/sh\n", "", "\n#!/bin/sh\n", "  #!/bin/sh\n", "\ufeff#!/bin/sh\n", "# a\n#!/bin/sh\n", "#! /usr/bin/env bash\n")
        return start + self.curl() + "\n"

    def entry(self):
        return self.usually("{}", "[curl, {url}]", "'{}'", "|\n    {}", "{} -H a: b", "true", "", "{} -H a: b: c", '"\\. {}"').format(
            curl := self.curl(), url=f'"{curl[5:]}"')

    def config(self):
        start = self.usually("#cloud-config\n", "", "# cloud-config\n", "\n#cloud-config\n", "#Cloud-Config\n", "#cloud-config\n---\n", "\ufeff#cloud-config\n")
        body = ""
        for _ in range(self.random.randint(1, 2)):
            key = self.usually("runcmd", "bootcmd", "bootcmd", "run_cmd", "---\nruncmd")
            body += f"{key}:\n" + "".join(f"  - {self.entry()}\n" for _ in range(self.random.randint(1, 2)))
        rules = "merge_how:\n- {name: list, settings: [append]}\n- {name: dict, settings: [no_replace, recurse_list]}\n"
        return start + body + self.usually("", rules, f"merge_how: '{self.random.choice(MERGE_TYPES)}'\n", " stray\nkey\n")

    def template(self):
        test = self.random.choice(['v1.cloud_name == "aws"', "v1.platform != 'ec2'", 'cloud_name in ["gce", "aws"]', 'not v1.region == "eu-north-1"'])
        head, dash = self.random.choice([("#!/bin/sh\n", ""), ("#cloud-config\nruncmd:\n", "- ")])
        lines = [f"{{% if {test} %}}", dash + self.curl(), "{% else %}", dash + self.curl(), "{% endif %}", f"{{# {self.curl()} #}}"]
        lines += [dash + "curl https://{{ v1.region }}.test", self.usually("", dash + "echo ${#a}", dash + "echo {{.Id}}")]
        return self.usually("", "\n") + "## template: jinja\n" + head + "\n".join(lines) + "\n"

    def part(self):
        """A body, and the type that it should be given."""
        kind = self.random.choice(["x-shellscript"] * 2 + ["cloud-config"] * 3 + ["jinja2", "cloud-boothook"])
        if kind == "cloud-boothook":
            return "#cloud-boothook\n" + self.usually("#!/bin/sh\n", "") + self.curl() + "\n", kind
        return {"x-shellscript": self.script, "cloud-config": self.config, "jinja2": self.template}[kind](), kind

    def headers(self, kind):
        given = {"Content-Type": "text/" + (kind if kind == "jinja2" else self.usually(kind, "plain", "plain", "x-sh"))}
        if self.random.random() < 0.4:
            given[self.random.choice(["Merge-Type", "X-Merge-Type"])] = self.random.choice(MERGE_TYPES)
        return given, self.usually(None, "a.sh", "a.sh", "z.sh")

    def mime(self):
        text = self.usually("", "\n") if self.random.random() < 0.3 else ""
        text += f'Content-Type: multipart/mixed; boundary="{self.usually("B", "B", "B", "C")}"\n' + self.usually("MIME-Version: 1.0\n", "", "Mime-Version: 1.0\n") + "\n"
        for body, kind in (self.part() for _ in range(self.random.randint(1, 4))):
            given, name = self.headers(kind)
            if name:
                given["Content-Disposition"] = f'attachment; filename="{name}"'
            # cloud-init's releases differ on text that is not ASCII in a part that is not encoded.
            if self.random.random() < 0.2 or not body.isascii():
                given["Content-Transfer-Encoding"], body = "base64", base64.encodebytes(body.encode()).decode()
            gap = self.usually("\n", "") if body.startswith("#!") else "\n"
            text += "--B\n" + "".join(f"{key}: {value}\n" for key, value in given.items()) + gap + body + "\n"
        return text + self.usually("--B--\n", "")

    def archive(self):
        entries = []
        for body, kind in (self.part() for _ in range(self.random.randint(1, 3))):
            entries.append(self.usually({"type": f"text/{kind}", "content": body}, body, {"content": body}))
        return "#cloud-config-archive\n" + yaml.safe_dump(entries)

    def user_data(self):
        text = self.random.choice([self.mime] * 4 + [self.archive] + [lambda: self.part()[0]] * 2)()
        text = self.usually(text, text.replace("\n", "\r\n"), textwrap.indent(text, "  "), text)
        return text, self.usually(text.encode(), gzip.compress(text.encode(), mtime=0))


class SavedBootHooks(boot_hook.BootHookPartHandler):
    def handle_part(self, data, ctype, filename, payload, frequency):
        if ctype not in handlers.CONTENT_SIGNALS:
            self._write_part(payload, filename)


class Instance:
    def get_instance_id(self):
        return "i-0"


def run_by_cloud_init(data):
    with tempfile.TemporaryDirectory() as folder:
        paths = helpers.Paths({"cloud_dir": folder, "run_dir": folder}, Instance())
        facts = {"v1": {"cloud_name": "aws", "platform": "ec2", "region": "eu-north-1"}}
        Path(paths.get_runpath("instance_data_sensitive")).write_text(json.dumps(facts))
        plain = [cloud_config.CloudConfigPartHandler(paths), shell_script.ShellScriptPartHandler(paths), SavedBootHooks(paths, None)]
        registry = helpers.ContentHandlers()
        for handler in [*plain, jinja_template.JinjaTemplatePartHandler(paths, sub_handlers=plain)]:
            registry.register(handler)
        state = {"handlers": registry, "data": None, "frequency": "once-per-instance", "excluded": []}
        handlers.walk(user_data.UserDataProcessor(paths).process(data), handlers.walker_callback, state)
        handlers.call_end(plain[0], None, state["frequency"])

        scripts = [path.read_text() for name in ("scripts", "boothooks") for path in Path(folder).glob(f"**/{name}/*")]
        scripts = [script for script in scripts if script.startswith("#!")]
        merged = yaml.safe_load(Path(paths.get_ipath("cloud_config")).read_text()) or {}
        for key in ("bootcmd", "runcmd"):
            try:
                scripts.append(util.shellify(merged.get(key)))
            except TypeError:
                pass  # The module fails, and runs nothing.
        commands = (line for script in scripts for line in script.splitlines() if line.strip(" '").startswith("curl"))
        return checker.hosts_in("\n".join(commands))


def main(binary, count):
    logging.disable()
    cases = [Writer(seed).user_data() for seed in range(int(count))]
    failures, exact = [], 0
    for seed, ((text, data), (got, doubts)) in enumerate(zip(cases, checker.check(binary, [data for _, data in cases]))):
        wanted = run_by_cloud_init(data)
        exact += got == wanted
        if not (got == wanted or doubts and got < wanted):
            failures.append((seed, text, wanted, got))
    return checker.report("cloud-init", failures, f"{exact} of {len(cases)} exact")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
