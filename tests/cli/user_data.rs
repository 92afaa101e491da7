//! User-data that never runs is an error if the join is in it, and otherwise a warning.

use crate::accounting::{HEALTHY, instance};
use crate::support::Sandbox;

const JOIN: &str = "k3s agent --server https://${aws_instance.first.private_ip}:6443";

/// Each finding's severity, cause and headline.
fn findings(sandbox: Sandbox, arguments: &str) -> Vec<String> {
    let report =
        sandbox.file("main.tf", format!("{HEALTHY}{}", instance(arguments))).run("check . --format json").json();
    let line = |finding: &serde_json::Value| {
        ["severity", "cause", "message"].map(|key| finding[key].as_str().unwrap()).join(" ")
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

fn of_text(user_data: &str) -> Vec<String> {
    findings(Sandbox::new(), &format!("user_data = <<EOT\n{user_data}\nEOT"))
}

#[test]
fn only_the_mistake_that_loses_the_join_is_an_error() {
    let [lost, rest] = ["its join", "a part of its user-data"]
        .map(|what| format!("bad-boot-config aws_instance.other never runs {what}"));
    assert_eq!(of_text(&format!("  #!/bin/sh\n  {JOIN}")), [format!("error {lost}")]);
    assert_eq!(of_text(&format!("#cloud-config\nboot_cmd: [date]\nruncmd:\n- {JOIN}")), [format!("warning {rest}")]);
    assert_eq!(
        of_text(&format!("#cloud-config\nboot_cmd: [date]\nruncmd:\n- {JOIN}\nruncmd: [date]")),
        [format!("error {lost}"), format!("warning {rest}")]
    );
}

#[test]
fn a_lost_script_that_is_not_in_the_files_is_a_doubt() {
    assert_eq!(
        of_text("\n#!/bin/sh\n/srv/enrol"),
        ["unknown unknown aws_instance.other never runs a script that may hold its join"]
    );
}

#[test]
fn a_file_takes_its_byte_order_mark_to_the_machine_and_a_template_does_not() {
    let sandbox = || Sandbox::new().file("boot", "\u{feff}#!/bin/sh\ndocker swarm init\n");
    let lost = "error bad-boot-config aws_instance.other never starts its cluster";
    for loaded in [r#"file("boot")"#, r#""${file("boot")} ""#, r#"replace(file("boot"), "a", "a")"#] {
        assert_eq!(findings(sandbox(), &format!("user_data = {loaded}")), [lost], "{loaded}");
    }
    assert_eq!(findings(sandbox(), r#"user_data = templatefile("boot", {})"#), [""; 0]);
}

#[test]
fn the_size_limit_counts_what_is_sent() {
    let padded = |last: &str| Sandbox::new().file("boot", format!("#!/bin/sh\n{}{last}", "# padding\n".repeat(1700)));
    let (founds, plain) = ("docker swarm init\n", r#"user_data_base64 = filebase64("boot")"#);
    let refused = "bad-boot-config EC2 refuses the user-data of aws_instance.other";
    assert_eq!(findings(padded(founds), plain), [format!("error {refused}")]);
    assert_eq!(findings(padded("systemctl start httpd\n"), plain), [format!("warning {refused}")]);
    assert_eq!(findings(padded(founds), r#"user_data_base64 = base64gzip(file("boot"))"#), [""; 0]);
}

#[test]
fn an_argument_that_takes_base64_refuses_plain_text() {
    const SCRIPT: &str = r##""#!/bin/sh\ndocker swarm init""##;
    let refused = ["error bad-boot-config EC2 refuses the user-data of aws_instance.other"];
    let template = |value: &str| {
        format!(
            "launch_template {{ id = aws_launch_template.t.id }}\n}}\nresource \"aws_launch_template\" \"t\" {{\nuser_data = {value}"
        )
    };
    assert_eq!(findings(Sandbox::new(), &format!("user_data_base64 = {SCRIPT}")), refused);
    assert_eq!(findings(Sandbox::new(), &template(SCRIPT)), refused);
    assert_eq!(findings(Sandbox::new(), &template(&format!("base64encode({SCRIPT})"))), [""; 0]);
    assert_eq!(findings(Sandbox::new(), &format!("user_data = {SCRIPT}\n{}", template("null"))), [""; 0]);
}

#[test]
fn a_helper_script_that_only_speaks_of_a_server_is_no_boot_config() {
    let sandbox = Sandbox::new().file("fetch.sh", "#!/bin/sh\n# From the k3s server.\nscp \"$1\":k3s.yaml .\n");
    assert_eq!(findings(sandbox, ""), [""; 0]);
}
