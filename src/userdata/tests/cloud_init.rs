//! What cloud-init runs of user-data, in what order, and what it passes over.

use super::*;

struct OnAws;

impl Knowledge for OnAws {
    fn is_on_aws(&self) -> bool {
        true
    }
}

impl Knowledge for ImageFamily {
    fn image(&self) -> Option<ImageFamily> {
        Some(*self)
    }
}

fn boot_on(knowledge: &dyn Knowledge, user_data: &str) -> Transcript {
    run_actions(&[BootAction::CloudInit(unwrap(text(user_data)).unwrap())], knowledge)
}

fn programs(transcript: &Transcript) -> String {
    transcript.steps.iter().map(Step::program).join(" ")
}

/// Each part is its headers and its body.
fn multipart(parts: &[(&str, &str)]) -> String {
    let parts = parts.iter().map(|(headers, body)| format!("--B\nContent-Type: text/{headers}\n\n{body}\n")).join("");
    format!("Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n{parts}--B--\n")
}

#[test]
fn a_mistake_skips_what_would_have_run() {
    let named = "x-shellscript\nContent-Disposition: attachment; filename=a";
    let plain = multipart(&[("plain", "#!/bin/sh\np")]);
    for (user_data, reason, runs, meant) in [
        ("\u{feff}#!/bin/sh\np".to_owned(), "byte-order mark", "", "p"),
        ("\n#!/bin/sh\np".to_owned(), "first two characters", "", "p"),
        ("# Copyright\n#!/bin/sh\np".to_owned(), "does not start with `#!`", "", "p"),
        ("# cloud-config\nruncmd: [p]".to_owned(), "does not start with `#cloud-config`", "", "p"),
        ("#cloud-boothook\np".to_owned(), "first two characters", "", "p"),
        ("#cloud-config\nruncmd:\n- p\n- q a: b".to_owned(), "as a map", "", "p q"),
        ("#cloud-config\nruncmd: |\n  p a\n".to_owned(), "not a list", "", "p"),
        ("#cloud-config\nruncmd: [p]\nruncmd: [q]".to_owned(), "given again", "q", "p q"),
        ("#cloud-config\nruncmd: [p]\n---\nbootcmd: [q]".to_owned(), "second YAML document", "", "q p"),
        ("#cloud-config\nrun_cmd: [p]".to_owned(), "no key `run_cmd`", "", "p"),
        ("#cloud-config\nruncmd:\n- p a: b: c".to_owned(), "drops the whole", "", "runcmd: p"),
        ("#cloud-config\ncloud_final_modules: [phone_home]\nruncmd: [p]".to_owned(), "`scripts_user`", "", "p"),
        ("#cloud-config\nusers:\n- name: a\n  runcmd: [p]".to_owned(), "indented under", "", "p"),
        ("#cloud-config\nruncmd: [[p, '&&', q]]".to_owned(), "only an argument", "p", "p q"),
        ("#!/bin/bash\n#cloud-config\nruncmd: [p]".to_owned(), "runs its YAML", "", "p"),
        ("#!/bin/bash -eo pipefail\np".to_owned(), "as one argument", "", "p"),
        ("#!/bin/sh\np <<E\n  E\nq".to_owned(), "here-document", "p", "p q"),
        ("#!/bin/bash\nset -u; p $HOME".to_owned(), "`HOME` is not set", "", "p"),
        (
            "#cloud-config\nusers: [{name: a}]\nwrite_files: [{path: /a, owner: a}, {path: /b, content: p}]\nruncmd: [sh /b]".to_owned(),
            "made only later",
            "sh",
            "p",
        ),
        ("## template: jinja\n#!/bin/sh\n{% if 1 == 1 %}p".to_owned(), "never closed", "", "p"),
        ("## template: jinja\n#!/bin/sh\np ${#a}".to_owned(), "jinja cannot parse", "", "p"),
        (plain.replace("MIME-Version: 1.0\n", ""), "`MIME-Version`", "", "p"),
        (plain.replace("=B", "=C"), "`--C`", "", "p"),
        (format!("  {}", plain.replace('\n', "\n  ")), "indented", "", "p"),
        (plain.replace("plain", "x-sh"), "`text/x-sh`", "", "p"),
        (multipart(&[("plain", &STANDARD.encode("#!/bin/sh\np"))]), "do not announce", "", "p"),
        (multipart(&[(named, "#!/bin/sh\np"), (named, "#!/bin/sh\nq")]), "file name `a`", "q", "p q"),
        (multipart(&[("cloud-config", "runcmd: [p]"), ("cloud-config", "runcmd: [q]")]), "replaces this", "q", "p q"),
        (
            multipart(&[
                ("cloud-config", "runcmd: [p]"),
                ("cloud-config\nMerge-Type: list(append)+dict()", "runcmd: [q]"),
            ]),
            "keeps that one",
            "p",
            "p q",
        ),
    ] {
        let parts = unwrap(text(&user_data)).unwrap();
        let real = run(parts);
        let mended = run_again(&real, &(), &|_| true);
        assert!(
            real.skipped.iter().any(|skip| skip.reason.contains(reason) && skip.place.is_some()),
            "{user_data}: {real:#?}"
        );
        assert_eq!((programs(&real), programs(&mended)), (runs.to_owned(), meant.to_owned()), "{user_data}");
    }
}

#[test]
fn parts_are_merged_and_then_the_modules_run_in_their_order() {
    let appends = "cloud-config\nX-Merge-Type: list(append)+dict(recurse_array)";
    let transcript = boot(&multipart(&[
        ("cloud-config", "runcmd: [r1]\npackages: [jq]"),
        ("x-shellscript", "#!/bin/sh\nscript"),
        ("x-shellscript-per-boot", "#!/bin/sh\neach"),
        (
            appends,
            "runcmd: [r2]\nbootcmd: [early]\nwrite_files: [{path: /f, defer: true, source: {uri: 'https://h/f'}}]",
        ),
        ("cloud-config-archive", "- \"#cloud-boothook\\n#!/bin/sh\\nhook\""),
    ]));
    assert_eq!(programs(&transcript), "hook early #packages curl each script r1 r2");
    let stages = transcript.steps.iter().map(|step| step.stage.unwrap()).dedup().collect_vec();
    assert_eq!((stages, transcript.skipped), (vec![Stage::Init, Stage::Final], Vec::new()));
}

#[test]
fn managed_hosts_lose_only_what_was_written_before() {
    for (manage, defer, is_kept) in [("true", false, false), ("true", true, true), ("localhost", false, true)] {
        let transcript = boot(&format!(
            "#cloud-config\nmanage_etc_hosts: {manage}\nwrite_files: [{{path: /etc/hosts, append: true, defer: {defer}, content: 10.0.0.1 a}}]"
        ));
        assert_eq!(
            (transcript.files["/etc/hosts"].text.contains("10.0.0.1"), transcript.skipped.is_empty()),
            (is_kept, is_kept)
        );
    }
}

#[test]
fn amazon_linux_2_starts_a_script_without_an_interpreter() {
    let on = |command| boot(&multipart(&[("x-shellscript", command)]));
    assert_eq!(
        (programs(&on("/etc/eks/bootstrap.sh c")), on("yum install a").gaps.len()),
        ("bootstrap.sh".to_owned(), 1)
    );
    let runs_on = |image| programs(&boot_on(&image, "\n#!/bin/sh\nyum install a"));
    assert_eq!([ImageFamily::AmazonLinux2, ImageFamily::Other].map(runs_on), ["yum", ""]);
}

#[test]
fn sh_is_dash_on_debian() {
    for (script, on_debian) in [
        ("#!/bin/sh\na=(1); p", ""),
        ("#!/bin/sh\nq <<<a || p", ""),
        ("#!/bin/sh\nexec > >(:); p", ""),
        ("#!/bin/sh\na=1; p ${a/1/2}", ""),
        ("#!/bin/sh\nfunction f { p; }; f", ""),
        ("#!/bin/sh\n[ a == a ] && p", ""),
        ("#!/bin/bash\necho p >/s; sh -c 'source /s; q'", "q"),
        ("#cloud-config\nruncmd: ['if [[ -n a ]]; then p; else q; fi']", "q"),
    ] {
        let (debian, other) = (boot_on(&ImageFamily::Debian, script), boot_on(&ImageFamily::Other, script));
        assert_eq!((programs(&debian).as_str(), debian.skipped.len()), (on_debian, 1), "{script}");
        assert!(programs(&other).contains('p') && other.skipped.is_empty(), "{script}");
    }
    assert_eq!(boot_on(&ImageFamily::Debian, "#!/bin/sh\nset -o pipefail").gaps.len(), 1);
    assert_eq!(programs(&boot_on(&ImageFamily::Debian, "#!/bin/bash\n[[ -n a ]] && p")), "p");
}

#[test]
fn modules_that_dial_are_downloads() {
    let transcript = boot(
        "#cloud-config\nphone_home: {url: 'http://h'}\nssh_import_id: ['gh:a']\napt: {sources: {a: {keyid: A}, b: {keyid: B, key: k}}}",
    );
    assert_eq!(
        transcript.steps.iter().map(|step| (step.words[1].as_str(), step.tolerated)).collect_vec(),
        [("https://api.github.com", true), ("http://keyserver.ubuntu.com:11371", true), ("http://h", true)]
    );
}

#[test]
fn jinja_is_decided_by_the_instance_or_left_open() {
    let render = |body: &str| boot_on(&OnAws, &format!("## template: jinja\n{body}"));
    for (body, expected) in [
        ("{% if v1.cloud_name != 'aws' %}\np\n{% elif platform in ['ec2'] %}\nq\n{% else %}\nr\n{% endif %}", "q"),
        ("{% if distro == 'sles' %}\np\n{% else %}\nq\n{% endif %}", "p q"),
        ("{% set tool = 'p' %}{# q #}{{ tool }} {% raw %}{{.Id}}{% endraw %}", "p"),
        ("{% for a in ['p', 'q'] %}{% for b in [1, 2] %}{{ a }}{{ b }};{% endfor %}{% endfor %}", "p1 p2 q1 q2"),
        ("{% for a in v1.list %}p {{ a }};{% endfor %}{% for a in [] %}q{% endfor %}", "p"),
        ("p {{ ds.meta_data.local_ipv4 }}", "cloud-init p"),
    ] {
        assert_eq!(programs(&render(&format!("#!/bin/sh\n{body}"))), expected, "{body}");
    }
    assert_eq!(render("#cloud-config\nruncmd:\n{% include a %}").gaps.len(), 1);
}
