//! Tests of unwrapping and of the shell reader, through `unwrap` and `run`.

mod cloud_init;
mod shell;
mod systemd;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use proptest::prelude::*;

use super::*;
use crate::gzip;
use crate::source::{Base, Source};

fn text(user_data: &str) -> Text {
    Text::from(&Source::new(Base::Tree, "f", user_data).whole())
}

fn run(parts: Vec<Part>) -> Transcript {
    run_actions(&[BootAction::CloudInit(parts)], &())
}

fn boot(user_data: &str) -> Transcript {
    run(unwrap(text(user_data)).unwrap())
}

fn mime(body: &str, encoding: &str, boundary: &str) -> String {
    format!(
        "Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: 1.0\n\n--{boundary}\n\
         Content-Disposition: attachment; filename=\"a.sh\"\nContent-Transfer-Encoding: {encoding}\n\
         Content-Type: text/x-shellscript\n\n{body}\n--{boundary}--\n"
    )
}

/// The steps as `word|word`, holes as `_`, with `?` if conditional, `&` in the background, `~` if tolerated,
/// `+` or `*` if retried for a while or for ever, and `!` if a failure stops the script.
fn steps(script: &str) -> String {
    let transcript = boot(&format!("#!/bin/bash\n{script}"));
    assert!(transcript.gaps.is_empty(), "{script}: {:?}", transcript.gaps);
    let show = |step: &Step| {
        let marks = [
            (step.conditional, '?'),
            (step.background, '&'),
            (step.tolerated, '~'),
            (step.retry == Retry::Bounded, '+'),
            (step.retry == Retry::Forever, '*'),
            (step.vital, '!'),
        ];
        let words = step.words.iter().map(|word| word.replace(Hole::is_mark, "_")).join("|");
        words + &marks.iter().filter(|mark| mark.0).map(|mark| mark.1).collect::<String>()
    };
    transcript.steps.iter().map(show).join(" ")
}

#[test]
fn words_expand_as_in_a_shell() {
    for (script, expected) in [
        (r#"a=1; b="x $a"; p $b "$b" '$b' \$b "" $none"#, "p|x|1|x 1|$b|$b||_"),
        ("p a\\\nb \\\n c # d", "p|ab|c"),
        (r#"p ${u:-d} ${u:+x} "${v:=e}" $v"#, "p|d|e|e"),
        ("u=https://h:1/a/b; p ${u#*//} ${u%%:*} ${u##*/} ${u%/*}", "p|h:1/a/b|https|b|https://h:1/a"),
        (r#"a=(x "y z"); a+=(w); p "${a[@]}" ${a[0]}"#, "p|x|y z|w|x"),
        ("p $(echo a b) `echo c` $(q) $((1+2))", "q p|a|b|c|_|3"),
        (r#"f() { local a=$1; shift; p $a "$@"; }; a=0; f 1 "2 3"; p $a"#, "p|1|2 3 p|0"),
        ("(a=1); sudo -u x env B=2 nohup p $a 2>&1 >/dev/null", "p|_"),
        ("printf '%s=%s\\n' a 1 b 2 >/e; while read -r l; do export \"$l\"; done </e; p $a$b", "p|12"),
        ("echo h=HOST >/e; sed -i \"s|HOST|x|g\" /e; . /e; p $h", "p|x"),
        ("hostnamectl set-hostname n1; p $(hostname)", "p|n1"),
        ("cat >/s <<-'E'\n\tp $1\n\tE\nsh /s a; bash -c 'q $1' _ b; echo r | sh", "p|a q|b r"),
    ] {
        assert_eq!(steps(script), expected, "{script}");
    }
}

#[test]
fn branches_are_decided_where_they_can_be() {
    for (script, expected) in [
        ("r=a; if [ $r = b ]; then p; elif [[ $r == a* && -n $r ]]; then q; else s; fi", "q"),
        ("case agent in server) p;; a*|b) q;; *) r;; esac", "q"),
        ("if [ -d /x ]; then p; else q; fi; r", "p? q? r"),
        ("[ 0 -eq 1 ] && p; [ -z '' ] || q; exit 0; r", ""),
        ("p && q; r || true; s || t", "p! q r~ s~ t?"),
        ("set -e; p; q || true; set +e; r; s", "p! q~ r s"),
        ("p || { echo no; exit 1; }; if ! q; then exit 1; fi; r", "p! q! r"),
        ("if [ -d /x ]; then p; exit 0; fi; q", "p? q?"),
        ("[ -f /done ] && exit 0; p", "p"),
        ("p & systemd-run q; r", "p& q& r"),
    ] {
        assert_eq!(steps(script), expected, "{script}");
    }
}

#[test]
fn loops_that_retry_are_told_from_loops_over_items() {
    for (script, expected) in [
        ("until p; do q; sleep 1; done; r", "p* q? r"),
        ("while ! p | grep x; do :; done", "p* grep|x*"),
        ("while true; do if p; then break; fi; done; q", "p* q"),
        ("for i in 1 2 3; do p && break; done; q", "p+ q"),
        ("n=0; while [ $n -lt 9 ]; do p && break; n=$((n+1)); done", "p+"),
        ("set -e; timeout 9 sh -c 'until p; do :; done'; q", "p+! q!"),
        ("w() { for i in {1..9}; do if \"$@\"; then return 0; fi; done; exit 1; }; w p; q", "p+! q"),
        ("for h in a b; do p $h; done", "p|a p|b"),
        ("for h in a b; do p $h && break; done", "p|a p|b?"),
    ] {
        assert_eq!(steps(script), expected, "{script}");
    }
}

#[test]
fn a_value_keeps_the_place_where_it_was_written() {
    let transcript = boot("#!/bin/sh\nhost=db.example\nif [ -d /x ]; then host=other; fi\np \"https://$host/\"\n");
    let urls = transcript.choices(&transcript.steps[0].words[1]);
    let places = urls.iter().map(|url| url.place_of(8..url.len() - 1).unwrap()).collect_vec();
    assert_eq!(
        places.iter().map(|place| (place.text(), place.line())).collect_vec(),
        [("other", 3), ("db.example", 2)]
    );
}

#[test]
fn a_download_is_followed_into_the_shell_that_runs_it() {
    for script in [
        "curl -s u | A=1 sh -s - agent",
        "curl -fsSLo /i u; A=1 sh /i agent",
        "wget https://h/i; export A=1; ./i agent",
    ] {
        let transcript = boot(&format!("#!/bin/sh\n{script}"));
        let step = &transcript.steps[1];
        assert_eq!(
            (step.script_from, step.arguments()[0].as_str(), step.environment["A"].as_str()),
            (Some(0), "agent", "1")
        );
    }
}

#[test]
fn cloud_config_writes_files_and_then_runs_commands() {
    let packed = STANDARD.encode(gzip::compress(b"server: s\n"));
    let transcript = boot(&format!(
        "#cloud-config\nruncmd:\n  - [p, \"it's\", $a]\n  - |\n    /x\n    q\nbootcmd: [b]\npackages: [jq]\nwrite_files:\n\
         - {{path: /c, encoding: gz+b64, content: {packed}}}\n- path: /x\n  permissions: '0755'\n  content: |\n    #!/bin/sh\n    r\n"
    ));
    let run = transcript
        .steps
        .iter()
        .map(|step| (step.words.iter().map(Text::as_str).join(" "), step.place.as_ref().unwrap().line()));
    let expected = [("b", 7), ("#packages jq", 8), ("p it's $a", 3), ("r", 15), ("q", 6)];
    assert_eq!(run.collect_vec(), expected.map(|(words, line)| (words.to_owned(), line)));
    let file = &transcript.files["/c"].text;
    assert_eq!(file.yaml().unwrap()[0].get("server").unwrap().span.text(), packed);
}

#[test]
fn binary_content_is_decoded() {
    for (encoding, bytes) in [("text/plain", b"a".to_vec()), ("gzip", gzip::compress(b"a"))] {
        let file = format!("- path: /f\n  encoding: {encoding}\n  content: !!binary |\n    {}", STANDARD.encode(bytes));
        assert_eq!(boot(&format!("#cloud-config\nwrite_files:\n{file}\n")).files["/f"].text.as_str(), "a");
    }
}

#[test]
fn a_here_document_in_a_mime_part_keeps_its_lines() {
    let user_data = mime("#!/bin/sh\nA=1\ncat > conf/x.yaml << 'E'\na: $A\nE\n", "7bit", "B");
    for user_data in [user_data.replace('\n', "\r\n"), user_data] {
        let transcript = boot(&user_data);
        let document = transcript.file("x.yaml").unwrap().text.yaml().unwrap().remove(0);
        assert_eq!((document.str_at("a"), document.span.line()), (Some("$A"), 12));
        assert_eq!(transcript.variables["A"].place().unwrap().line(), 10);
    }
}

#[test]
fn what_cannot_be_followed_is_a_gap() {
    let bomb = STANDARD.encode(gzip::compress(&vec![b'a'; 17 << 20]));
    for (script, reason) in [
        ("p\nif q; then".to_owned(), "`fi` is missing"),
        ("shopt -s lastpipe".to_owned(), "`lastpipe` is not followed"),
        ("echo a >/f; yq -i '.u = \"h://b\"' /f".to_owned(), "makes of /f"),
        ("p 'a".to_owned(), "never closed"),
        ("a=`if p`".to_owned(), "`then` is missing"),
        ("cat <<E\n$(p\nE".to_owned(), "`)` is missing"),
        ("$(".repeat(100_000), "nests more than"),
        ("p ".to_owned() + &"\"${a:-".repeat(100_000), "nests more than"),
        ("f() { if p; then x=$(f | f); fi; }; f".to_owned(), "deeper than the limit"),
        ("a='eval $a'; eval $a".to_owned(), "deeper than the limit"),
        ("a=x\n".to_owned() + &"a=$a$a\n".repeat(21), "MiB of text"),
        ("sudo ".repeat(50_000), "MiB of text"),
        ("a=xxxx\n".to_owned() + &"a=$a$a\n".repeat(64), "MiB of text"),
        ("for a in 0 1 2 3 4 5 6 7 8 9; do ".repeat(9) + ":" + &"; done".repeat(9), "commands"),
        (format!("echo {bomb} | base64 -d | gzip -d >/f"), "inflates past the limit"),
    ] {
        let gaps = boot(&format!("#!/bin/sh\n{script}")).gaps;
        assert!(gaps.iter().any(|gap| gap.reason.contains(reason)), "{script:.40}: {gaps:?}");
    }
    assert!(unwrap(text(&bomb)).unwrap_err().to_string().contains("inflates past the limit"));
}

/// Between `·`.
const TOKENS: &str = "if ·then ·else ·fi·while ·until ·for a in ·do ·done·case · in ·esac·;;·;·\n· · ·{ ·{·}·(·)·$(·${·${a·$((·((·))·`·'·\"·\\·|·\
    &&·||·&·<<E·\nE\n·>·<·[[ · ]]·[·]·=~ ·a=·$a·f()·f·p·é·#·%·/·:·,·..·-1·++·@·*·$'·eval ·sh ·echo ·read ·break·return·exit ·printf ·\
    cat ·sudo ·sed s/·xargs ·shift·set -eu·\u{100000}";

proptest! {
    #![proptest_config(crate::testing::seeded(1500))]

    #[test]
    fn any_script_is_read_and_its_steps_have_a_place(tokens in prop::collection::vec(prop::sample::select(TOKENS.split('·').collect_vec()), 0..40)) {
        let transcript = boot(&format!("#!/bin/sh\n{}", tokens.concat()));
        for step in &transcript.steps {
            prop_assert!(step.place.as_ref().is_some_and(|place| !place.text().is_empty()));
            prop_assert!(step.words.iter().all(|word| transcript.choices(word).len() <= 16));
        }
    }

    #[test]
    fn quoted_words_come_back_unchanged(words in prop::collection::vec("[ -~é\t\n]{0,12}", 1..5)) {
        let transcript = boot(&format!("#!/bin/sh\np {}", shlex::try_join(words.iter().map(String::as_str)).unwrap()));
        prop_assert_eq!(transcript.steps[0].arguments().iter().map(Text::as_str).collect_vec(), words);
    }

    #[test]
    fn any_stack_of_wrappings_comes_off(body in "[ -~]{0,60}", layers in prop::collection::vec(0..4, 0..4)) {
        let script = format!("#!/bin/sh\n# {body}.");
        let wrapped = layers.iter().enumerate().fold(script.clone(), |inner, (depth, layer)| match layer {
            0 => STANDARD.encode(inner),
            1 => STANDARD.encode(gzip::compress(inner.as_bytes())),
            2 => mime(&inner, "7bit", &format!("edge{depth}")),
            _ => mime(&STANDARD.encode(inner), "base64", &format!("edge{depth}")).replace('\n', "\r\n"),
        });
        let parts = unwrap(text(&wrapped)).unwrap();
        prop_assert_eq!(parts.iter().map(|part| (part.kind, part.text.trim_end())).collect_vec(), [(PartKind::Script, script.as_str())]);
    }
}
