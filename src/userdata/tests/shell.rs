//! What the shell reader makes of values, processes and files.

use super::*;

/// Every command line that the script may run, with each choice made, and holes as `_`.
#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let transcript = boot(&format!("#!/bin/bash\n{script}"));
        assert!(transcript.gaps.is_empty() && transcript.skipped.is_empty(), "{script}: {transcript:#?}");
        let lines = transcript.steps.iter().flat_map(|step| transcript.choices(&Text::join(&step.words, " ")));
        assert_eq!(lines.map(|line| line.replace(Hole::is_mark, "_")).join("; "), *expected, "{script}");
    }
}

#[test]
fn expansions_give_the_value_or_a_hole() {
    expect(&[
        ("v=One.Two; p ${v,,} ${v:4} ${v: -2:1} ${#v} ${v/./-} ${v//[a-z]} ${v^}", "p one.two Two w 7 One-Two O.T _"),
        ("e=; p \"${e-x}${e:-y}${e+z}\" pre{1..2}{a,b} '{a,b}' {x}", "p yz pre1a pre1b pre2a pre2b {a,b} {x}"),
        ("z=(m 'n o'); z[2]=q; p $z ${z[-1]} ${#z[@]} \"${z[@]:1}\" ${!z[@]}", "p m q 3 n o q 0 1 2"),
        ("declare -A arch=([x86_64]=amd64); arch[arm]=a64; p ${arch[x86_64]} ${arch[arm]} ${arch[*]}", "p amd64 a64 _"),
        ("n=7; ((n++)); let m=n%3; p $((n * (m + 1))) $((n << 1))", "p 24 _"),
        ("a=1; export a=2 b=$a; readonly b; b=3\nz=(m n); z+=o; p $b ${z[@]}", "p 1 mo n"),
        ("a=1; declare -n r=a; r=2; p $a; declare -A m=([k]=1); m=([j]=2); p ${m[k]}", "p _; p _"),
        ("f() { p; }; (f() { q; }); f", "p"),
        ("f() { set -eoux pipefail; p $1; }; f a", "p a"),
        ("IFS=:; l=a::b; for i in $l; do p \"<$i>\"; done", "p <a>; p <>; p <b>"),
        ("p $'\\x41\\'' `echo \\`echo in\\``", "p A' in"),
        ("h=$(q); u=https://$h:1; p ${u#https://} ${u%%.*} ${u:3}", "q; p _:1 _ _"),
    ]);
}

#[test]
fn filters_are_followed_on_known_text_only() {
    expect(&[
        ("p $(echo a=1,b=2 | cut -d, -f2 | tr a-z A-Z) $(seq 3 | tail -n 1) $(dirname /a/b)", "p B=2 3 /a"),
        ("printf 'x 1\\ny 2\\n' >/f; p $(grep ^y /f | awk '{print $2}')", "p 2"),
        ("echo a >>/etc/hosts; grep -q b /etc/hosts || p", "grep -q b /etc/hosts; p"),
        ("echo 'k: 1' >/f; sed -i -e 's/^\\(k\\): .*/\\1: 2/' -e '/^k/a j: 3' /f; p $(</f)", "p k: 2 j: 3"),
        ("echo '{\"a\": {\"b\": \"c\"}}' >/f; p $(jq -r .a.b /f) $(jq -r .x /f)", "jq -r .x /f; p c _"),
        ("again 3 curl h://a; ssh b curl h://c", "again 3 curl h://a; curl h://a; ssh b curl h://c"),
        ("find . -exec sh -c p ';'", "find . -exec sh -c p ;; p"),
        ("echo 1 >/f; perl -i -pe x /f; p $(</f)", "perl -i -pe x /f; p 1; p _"),
        ("echo 1 >/f; ln -s /f /g; echo 2 >/g; p $(</f)", "p 1; p _"),
        ("echo 1 >/f; exec 3>/f; p $(</f)", "p 1; p _"),
        ("echo 1 >/f; echo $(sed s/1/2/ /f) >/f; p $(</f)", "p 2"),
        ("echo 1 >/f; sed s/1/2/ /f >/f; p x$(</f)", "p x"),
        ("echo 1 >/f; echo 2 >&/g; cp -n /g /f; p $(cat /f /g)", "cp -n /g /f; p 1 2"),
        ("printf 'p\\r\\n' >/s; dos2unix /s; sh /s", "p"),
        ("mkdir /d; [ -d /d ] || p; seq 3 | { head -2 >/f; read a; q $(</f) x$a; }", "q 1 2 x"),
        ("p $(q | sed s/a/b/)", "q; sed s/a/b/; p _"),
        ("echo 1 >/f; cp /unknown /f; p $(</f)", "p _"),
        ("mkdir /d; echo 1 >/f; mv /f /d; [ -f /f ] || p $(cat /d/f)", "p 1"),
    ]);
    let gaps = boot("#!/bin/sh\necho a >/f; sed -i 'y/a/b/' /f").gaps;
    assert!(gaps[0].reason.contains("`sed` makes of /f"), "{gaps:?}");
}

#[test]
fn every_arm_leaves_its_value() {
    expect(&[
        ("f() { if [ -d /x ]; then v=a; return; fi; v=b; }; f; p $v", "p a; p b"),
        ("f() { if [ -d /x ]; then echo a; return; fi; echo b; }; p $(f):1", "p a:1; p b:1"),
        ("p $([ -d /x ] && echo a || echo b)", "p a; p b"),
        ("for d in a b; do if [ -d /$d ]; then v=$d; break; fi; done; p $v", "p a; p b"),
        ("[ -d /x ] && v=a,b || v=c; IFS=, read -ra l <<<$v; for i in \"${l[@]}\"; do p $i; done", "p a; p b; p c"),
        ("[ -d /x ] && v=a; p ${v:-b}", "p a; p b"),
        ("f() { [ -d /x ] && return 1; return 0; }; if f; then p; else q; fi", "p; q"),
        ("if [ -d /x ]; then f() { p; }; else f() { q; }; fi; f", "p; q"),
        ("[ -d /x ] && v=a || v=b; case $v in c) p;; *) q;; esac; [ $v = c ] && r", "q"),
        ("a=(x); [ -d /x ] && a+=(y); p \"${a[@]}\"", "p x y; p x "),
        ("[ -d /x ] && s=sudo || s=; $s p; $unset q", "p; p; q"),
        (". /etc/site; [ -z \"$v\" ] || p", ". /etc/site; p"),
    ]);
}

#[test]
fn loops_and_jumps_go_where_they_do_in_a_shell() {
    expect(&[
        ("for a in x y; do for b in v w; do p $a$b; continue 2; done; done", "p xv; p yv"),
        ("f() { while [ $# -gt 0 ]; do p $1; shift; done; }; f a b", "p a; p b"),
        ("f() { while getopts ab: o; do p $o \"${OPTARG-}\"; done; }; f -b 1 -a", "p b 1; p a "),
        ("n=0; until q; do n=$((n + 1)); done; p $n", "q; p _; p 0"),
        ("l=a,b,; while [ -n \"$l\" ]; do p ${l%%,*}; l=${l#*,}; done", "p a; p b"),
        ("v=a; for i in $(q); do p $v; v=b; done", "q; p a; p b"),
        ("break; return; p", "p"),
        ("ls /x && exit 0; cd /y || p", "ls /x; p"),
        ("(trap -- p EXIT); trap q ERR; false; r", "p; q; r"),
        ("trap 'p $v' EXIT; v=1; exec q; r", "q; p 1"),
    ]);
}

#[test]
fn a_process_gets_only_what_is_handed_to_it() {
    for (script, expected) in [
        ("p", "B"),
        ("sudo p", ""),
        ("sudo -E C=3 p", "B C"),
        ("sudo --preserve-env=B -u x p", "B"),
        ("echo 'Defaults env_keep += \"B\"' >/etc/sudoers.d/keep; sudo p", "B"),
        ("echo D=4 >>/etc/environment; sudo p", "D"),
        ("su x -c p", "B"),
        ("su - x -c p", ""),
        ("echo export D=4 >/etc/profile.d/d.sh; su - x -c p", "D"),
        ("echo export D=4 >/etc/profile.d/d.sh; sudo -i p", "D"),
        ("echo export D=4 >/etc/profile.d/d.sh; bash -lc p", "B D"),
        ("f() { local -x A=2; }; f; p", "B"),
        ("env -i C=3 p", "C"),
        ("env -u B p", ""),
        ("systemd-run -E C=3 p", "C"),
        ("(export A); : | export A; p", "B"),
        ("C=3 q | p", "B"),
        ("sh -c 'export A; p'", "B"),
    ] {
        let transcript = boot(&format!("#!/bin/bash\nA=1; export B=2\n{script}"));
        assert_eq!(transcript.steps.last().unwrap().environment.keys().join(" "), expected, "{script}");
    }
}

#[test]
fn a_step_sees_the_files_as_they_were_when_it_started() {
    let transcript = boot("#!/bin/sh\np; echo 1 >/etc/a; q; echo 2 >>/etc/a; r; rm /etc/a; s");
    let seen = |step| transcript.files_at(step, "/etc/").map(|(_, text)| text.as_str()).join("");
    assert_eq!([0, 1, 2, 3].map(seen), ["", "1\n", "1\n2\n", ""]);
    assert_eq!(transcript.files["/etc/a"].text.as_str(), "1\n2\n");
}

#[test]
fn a_script_that_the_shell_ends_or_refuses_is_skipped() {
    for (script, reason) in [
        ("set -e; n=0; ((n++)); p", "`set -e` ends"),
        ("set -u; echo $never; p", "`never` is not set"),
        (": ${never:?}; p", "`never` is not set"),
        ("echo a \\\n# why\n  --more", "starts with `-`"),
        ("echo p >/s; /s", "/s is not executable"),
        ("printf 'p\\r\\n' >/s; sh /s", "CRLF"),
    ] {
        let transcript = boot(&format!("#!/bin/bash\n{script}"));
        assert!(transcript.steps.is_empty() && transcript.skipped[0].reason.contains(reason), "{transcript:#?}");
    }
    expect(&[(
        "set -eu; [ a = b ] && q; . /etc/os-release; echo $ID; echo p >/s; chmod +x /s; /s",
        ". /etc/os-release; p",
    )]);
}
