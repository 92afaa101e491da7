"""Runs seeded random scripts in real bash, with a `curl` that only records. Usage: bash.py BINARY CASES

A closed script uses only what goldpath follows, and must give exactly bash's hosts. An open one also tests for
folders and pipes through programs that are not followed. bash runs it with and without each folder, and goldpath
must give every host or have a doubt.
"""
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import checker

FOLDERS = ["d0", "d1"]
START = "#!/bin/bash\nA=ab; B=c-d; C=e.f.g; N=2; L=(p q r); echo k >f\n"

# In each template, V is a variable, W a word, T a test, S a statement and @@ a line that dials.
WORDS = [
    "a", "b-c", "x.y", "${V}", "${V}z", "${V:-u}", "${UNSET:-u}", "${UNSET-u}", "${V:+set}", "${V#?}", "${V##*.}", "${V%.*}",
    "${V%%[-.]*}", "${V/-/o}", "${V//[a-c]/m}", "${V:1}", "${V:0:2}", "${#V}", "${V^^}", "${L[0]}", "${L[N-2]:-none}", "${L[-1]}",
    "${#L[@]}", "$((N * 2 + 1))", "$((N > 1))", "$(echo W)", "`echo $V`", "$(<f)", "$(printf '%s-%02d' nW 7)", "$(head -n1 f)",
    "$(echo W | tr a-z A-Z)", "$(echo W | cut -d. -f2)", "$(echo W | sed 's/^./&&/;s/-/./g')", "$(basename /x/W)",
    "$(echo k W | awk '{print $2}')", "$(echo W | sed -E 's/(.)(.)/\\2\\1/')", "$(T && echo y || echo n)",
    "$(if T; then echo W; exit; fi; echo W)",
]
TESTS = [
    '[ "$V" = "W" ]', '[ "$V" != ab ]', '[ -z "$V" ]', '[ -n "$UNSET" ]', "[ $N -gt 2 ]", "[[ $V == *-* ]]", '[[ $V == "a*" ]]',
    "[[ $V =~ ^[a-c]+$ ]]", "[[ -n $V && ( $N -lt 3 || $V != a? ) ]]", "((N % 2))", "true", "false", "! [ ${#V} -ge 3 ]",
    "echo W | grep -q b", '[ "$V" = ab -o "$V" = a ]',
]
SIMPLE = [
    "@@", "@@", "@@", 'V="W"', 'V="W"', 'V+="W"', "export V", "export -n V", "N=$((N + 1))", "((N += 2))", 'L+=("nW")', 'L[1]="nW"',
    'echo "W" >f', 'printf -v V %s "W"', 'read -r V <<<"W"', 'IFS=. read -r V V <<<"W"', 'echo "W" | read -r V', '(V="W")',
    'V="W" true', "sed -i 's/k/kk/' f", 'echo "W" >g; mv g f', ': "${V:=d}"', 'eval "V=W"', "curl https://{a,b$V}.test",
    "bash -c 'curl https://c${V:-none}.test'", "V=own bash -c 'curl https://c${V:-none}.test'",
    "env -u V bash -c 'curl https://c${V:-none}.test'", "nice -n 1 timeout 9 @@", 'echo "nW" | xargs -I{} curl https://{}.test',
    'cat >f <<E\nW\nE\ntrue', 'set -- "nW" b; shift; V=$1$#',
    'export A="W" B="W"', 'echo "$(<f)W" >f', "L+=z", "echo x | cat f - >g; cp -n g f", "(trap 'curl https://t$N.test' EXIT; N=7)",
]
COMPOUND = [
    "if T; then S; fi", "if T; then S; else S; fi", "if T; then S; elif T; then S; else S; fi", "T && { S; }", "T || { S; }",
    "case $V in a*) S;; *[.-]*|k) S;; *) S;; esac", "for V in a b-c; do S; done", 'for V in "${L[@]}"; do S; done',
    "for V in {1..2}; do S; done", "for ((i#=0; i#<2; i#++)); do S; done", "for V in a b; do T && continue; S; done",
    "for V in a b; do S; T && break; done", "w#=0; while [ $w# -lt 2 ]; do w#=$((w#+1)); S; done",
    "printf 'a\\nb\\n' | while read -r V; do S; done", "while read -r V; do S; done <<<'m'", "( S; S )", "{ S; S; }",
    'f#() { local V="$1"; S; }; f# "W"', 'f#() { if T; then V="W"; return; fi; V="W"; }; f#',
    'T && A=a,b; IFS=, read -ra M <<<"$A"; for V in "${M[@]}"; do S; done; A=z',
    'f#() { T && return 1; return 0; }; if f#; then S; else S; fi', "( set -e; S; T; S )",
    'w#=a,b,; while [ -n "$w#" ]; do V=${w#%%,*}; w#=${w##*,}; @@; done', "f#() { @@; }; ( f#() { :; } ); f#",
]
OPEN_WORDS = ["$(echo W | rev)", "${V^}", "$((N ** 2))"]
OPEN_TESTS = [f"[ -d {folder} ]" for folder in FOLDERS] * 5


class Writer:
    def __init__(self, seed, is_open):
        self.random, self.is_open, self.names = random.Random(seed), is_open, itertools.count()

    def fill(self, template, depth):
        number, pick, out = str(next(self.names)), self.random.choice, []
        template = template.replace("@@", f'curl "https://s{number}-W.test"')
        for old in ("i#", "w#", "f#"):
            template = template.replace(old, old[0] + number)
        for before, letter, after in zip(" " + template, template, template[1:] + " "):
            if letter not in "VWTS" or before.isupper() or after.isupper():
                out.append(letter)
            elif letter == "V":
                out.append(pick("ABC"))
            elif letter == "W":
                out.append(self.fill(pick(WORDS[:4] if depth > 3 else WORDS + OPEN_WORDS * self.is_open), depth + 2))
            elif letter == "T":
                out.append(self.fill(pick(TESTS + OPEN_TESTS * self.is_open), 4))
            else:
                out.append(self.fill(pick(SIMPLE if depth > 1 or self.random.random() < 0.5 else COMPOUND), depth + 1))
        return "".join(out)

    def script(self):
        lines = [self.fill("S", 0) for _ in range(self.random.randint(2, 5))]
        return START + "\n".join(lines) + "\ncurl \"https://end-$A-$B-$C-$N.test\"\n"


def dialled_by_bash(script, folders):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for name in ["bin", *folders]:
            (home / name).mkdir()
        (home / "bin/curl").write_text(f'#!/bin/sh\necho "$@" >>{home}/log\n')
        (home / "bin/curl").chmod(0o755)
        (home / "log").touch()
        (home / "script").write_text(script)
        quiet = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        subprocess.run(["bash", "script"], cwd=home, env={"PATH": f"{home}/bin:/usr/bin:/bin"}, timeout=20, **quiet)
        return checker.hosts_in((home / "log").read_text())


def main(binary, count):
    cases = [(seed, seed % 3 == 0) for seed in range(int(count))]
    scripts = [Writer(seed, is_open).script() for seed, is_open in cases]
    failures, exact, doubted = [], 0, 0
    for (seed, is_open), script, (got, doubts) in zip(cases, scripts, checker.check(binary, [it.encode() for it in scripts])):
        tested = [folder for folder in FOLDERS if f"-d {folder}" in script]
        worlds = [world for size in range(len(tested) + 1) for world in itertools.combinations(tested, size)]
        wanted = set().union(*(dialled_by_bash(script, world) for world in worlds))
        exact += got == wanted
        doubted += doubts
        if not (got >= wanted or doubts if is_open else got == wanted):
            failures.append((seed, script, wanted, got))
    return checker.report("bash", failures, f"{exact} of {len(cases)} scripts exact, {doubted} with a doubt")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
