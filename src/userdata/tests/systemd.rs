//! Units, and boots without cloud-init.

use super::*;

fn write(path: &str, contents: &str) -> BootAction {
    BootAction::Write { path: path.to_owned(), text: text(contents), append: false }
}

fn unit(name: &str, contents: &str) -> BootAction {
    write(&format!("/etc/systemd/system/{name}"), contents)
}

#[test]
fn a_unit_gets_its_own_environment_and_no_shell() {
    let service = "[Unit]\nAfter=a.target\nEnvironment=D=6\n[Service]\nEnvironment=\"A=1 2\" B=3\nEnvironmentFile=/e\n\
                   ExecStartPre=-/bin/p\nExecStart=/bin/old\n";
    let drop_in = "[Service]\nExecStart=\nExecStart=/bin/q $A ${A} \\\n  '${B};' $C | r\n";
    let start = BootAction::Run(text("export C=5; systemctl start s"));
    let transcript = run_actions(
        &[unit("s.service", service), unit("s.service.d/a.conf", drop_in), write("/e", "B=\"4\""), start],
        &(),
    );
    let [_, before, main] = &transcript.steps[..] else { panic!("{transcript:#?}") };
    assert_eq!(main.words.iter().map(Text::as_str).collect_vec(), ["/bin/q", "1", "2", "1 2", "4;", "|", "r"]);
    assert_eq!((before.background, before.tolerated, main.background), (false, true, true));
    assert_eq!((main.stage, main.environment.keys().join(" ")), (None, "A B".to_owned()));
    assert_eq!(transcript.unit("s").unwrap().after[0].as_str(), "a.target");
}

#[test]
fn units_start_in_the_order_that_they_ask_for() {
    let actions = [
        BootAction::Download { url: text("https://h/i"), path: "/opt/i".to_owned(), proxy: Default::default() },
        unit("a.service", "After=b.service\nExecStart=/opt/i\nWantedBy=multi-user.target"),
        unit("b.service", "Wants=c@x.service\nExecStart=/bin/b\nWantedBy=multi-user.target"),
        unit("c@.service", "ExecStart=/bin/%i"),
        BootAction::Enable("a.service".to_owned()),
        BootAction::Enable("b".to_owned()),
    ];
    let transcript = run_actions(&actions, &());
    assert_eq!(transcript.steps.iter().map(Step::program).join(" "), "curl x b i");
    assert_eq!(transcript.steps[3].script_from, Some(0));
}

#[test]
fn a_unit_that_is_only_enabled_waits_for_the_next_boot() {
    for (script, runs) in
        [("systemctl enable s", false), ("systemctl enable s; reboot", true), ("systemctl enable --now s", true)]
    {
        let transcript = run_actions(
            &[unit("s.service", "ExecStart=/bin/p\nWantedBy=multi-user.target"), BootAction::Run(text(script))],
            &(),
        );
        assert_eq!(
            (transcript.steps.iter().any(|step| step.program() == "p"), transcript.skipped.is_empty()),
            (runs, runs),
            "{script}"
        );
    }
}
