//! One failing suite in every format.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::Sandbox;

const CONFIG: &str = r#"[generator]
command = ["cp", "-R", "{fixture}/files/.", "{out}"]
"#;

const NETWORK: &str = r#"resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}
resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}
resource "aws_subnet" "a" {
  vpc_id                  = aws_vpc.main.id
  cidr_block              = "10.0.1.0/24"
  map_public_ip_on_launch = true
}
resource "aws_route_table" "a" {
  vpc_id = aws_vpc.main.id
}
resource "aws_route_table_association" "a" {
  subnet_id      = aws_subnet.a.id
  route_table_id = aws_route_table.a.id
}
resource "aws_instance" "worker" {
  subnet_id = aws_subnet.a.id
  user_data = <<-END
    #!/bin/sh
    API_TOKEN=s3cr3t-value curl -fsS https://downloads.example.com/agent
  END
}
"#;

const ROUTE: &str = r#"resource "aws_route" "out" {
  route_table_id         = aws_route_table.a.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.main.id
}
"#;

/// `broken` has lost its route, `edited` has a changed line, `sound` passes, and `orphan` has no fixture.
fn failing_suite() -> Sandbox {
    let sandbox = Sandbox::new().file("goldpath.toml", CONFIG);
    for name in ["broken", "sound"] {
        sandbox.write(&format!("fixtures/{name}/files/main.tf"), [NETWORK, ROUTE].concat());
    }
    sandbox.write("fixtures/edited/files/page.yaml", "kind: page\ntitle: plain\n");
    sandbox.run("update-golden").exits(0);
    sandbox.write("fixtures/broken/files/main.tf", NETWORK);
    sandbox.write("fixtures/edited/files/page.yaml", "# new\nkind: page\ntitle: <img src=x onerror=alert(1)>\n");
    sandbox.file("expected/orphan/file", "left behind")
}

fn report(sandbox: &Sandbox, format: &str) -> String {
    let stdout = sandbox.run(&format!("test --format {format}")).exits(1).stdout;
    assert!(!stdout.contains("s3cr3t"), "{stdout}");
    stdout
}

#[test]
fn the_formats_that_people_read() {
    let sandbox = failing_suite();
    assert_snapshot!("text", report(&sandbox, "text"));
    assert_snapshot!("markdown", report(&sandbox, "markdown"));
    assert_snapshot!("verbose", sandbox.run("check expected/sound --verbose").exits(0));
    assert!(sandbox.run("test --color always").stdout.contains("\u{1b}[31m"));
}

#[test]
fn the_accept_in_a_failure_resolves_it_when_pasted() {
    let sandbox = failing_suite();
    let text = sandbox.run("test broken").exits(1).stdout;
    let accept = text.split_once("fixtures/broken/fixture.toml:\n").unwrap().1.split("\n\n").next().unwrap();
    sandbox.write("fixtures/broken/fixture.toml", accept);
    sandbox.run("update-golden broken").exits(0);
    sandbox.run("test broken").exits(0).says("1 accepted finding");
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = failing_suite();
    let report = sandbox.run("check fixtures/broken/files --format json").exits(1).json();
    let (finding, flow) = (&report["findings"][0], &report["flows"][0]);
    assert_eq!([&report["verdict"], &finding["severity"], &finding["cause"]], ["fault", "error", "no-route"]);
    assert_eq!([&finding["sources"][0], &flow["source"]], ["aws_instance.worker"; 2]);
    assert_eq!([&finding["destinations"][0], &flow["destination"]], ["downloads.example.com:443"; 2]);
    assert_eq!((finding["file"].as_str(), finding["line"].as_u64()), (Some("main.tf"), Some(23)));
    assert!(finding["message"].is_string() && flow["hops"][0].is_string() && flow["verdict"] == "blocked");

    let merged = sandbox.run("check expected/sound fixtures/broken/files --format json").exits(1).json();
    assert_eq!([&merged["verdict"], &merged["cases"][0]["verdict"]], ["fault", "clean"]);
    assert_eq!(merged["findings"][0]["case"], merged["cases"][1]["name"]);
}

const IDLE: &str = "resource \"aws_instance\" \"bastion\" {\n  subnet_id = aws_subnet.a.id\n}\n";

#[test]
fn check_ends_with_a_line_for_each_group() {
    let workers = NETWORK.replace("  user_data", "  count = 3\n  user_data");
    let sandbox = Sandbox::new().file("out/main.tf", [&workers, ROUTE, IDLE].concat());
    assert_snapshot!(sandbox.run("check out").exits(0));
    let report = sandbox.run("check out --format json").json();
    let machines = report["machines"].as_array().unwrap();
    let verdict = |source: &str| &machines.iter().find(|it| it["source"] == source).unwrap()["verdict"];
    assert_eq!([verdict("aws_instance.bastion"), verdict("aws_instance.worker[2]")], ["idle", "clean"]);
    assert!(machines.len() == 4 && machines.iter().all(|it| it["joins"].is_array() && it["notes"].is_array()));
}

#[test]
fn unknown_and_accepted_faults_do_not_look_clean() {
    let network = NETWORK.split("resource \"aws_instance\"").next().unwrap();
    let sandbox = Sandbox::new().file("idle/main.tf", [network, IDLE].concat()).file("cut/main.tf", NETWORK);
    sandbox.write("accept.toml", "[[accept]]\ncause = \"no-route\"\nreason = \"known\"\n");
    assert_snapshot!(sandbox.run("check idle cut --config accept.toml").exits(0));
    for (arguments, word) in [("idle", "unknown"), ("cut --config accept.toml", "accepted")] {
        assert!(sandbox.run(&format!("check {arguments}")).exits(0).stdout.contains(&format!("{word}: ")));
        let page = sandbox.run(&format!("check {arguments} --format html")).stdout;
        assert!(
            page.contains(&format!("badge {word}")) && !page.contains("\"passed\"") && !page.contains("badge passed")
        );
        sandbox.run(&format!("check {arguments} --format markdown")).says(&format!("goldpath: passed with {word}"));
    }
}

#[test]
fn junit_has_a_case_for_each_fixture() {
    let xml = report(&failing_suite(), "junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let cases: Vec<_> = cases
        .map(|case| (case.attribute("name").unwrap(), case.children().any(|it| it.has_tag_name("failure"))))
        .collect();
    assert_eq!(cases, [("broken", true), ("edited", true), ("orphan", true), ("sound", false)]);
    assert!(xml.contains("goldpath update-golden edited"), "{xml}");
}

#[test]
fn sarif_results_name_their_rules_and_places() {
    let sarif: Value = serde_json::from_str(&report(&failing_suite(), "sarif")).unwrap();
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap().iter().map(|result| {
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert!(rule["id"] == result["ruleId"] && rule["help"]["text"].is_string());
        let place = &result["locations"][0]["physicalLocation"];
        format!(
            "{} {} {}:{}\n",
            result["level"], rule["id"], place["artifactLocation"]["uri"], place["region"]["startLine"]
        )
    });
    assert_snapshot!(results.collect::<String>().replace('"', ""));
}

#[test]
fn annotations_land_on_the_repositorys_lines_from_any_folder() {
    let sandbox = failing_suite().file(".git/HEAD", "");
    let log =
        sandbox.finish(sandbox.command("test --format github").current_dir(sandbox.path("fixtures"))).exits(1).stdout;
    assert!(log.contains("::error file=expected/broken/main.tf,line=23,"), "{log}");
    assert!(log.contains("::error file=expected/edited/page.yaml,line=2,"), "{log}");
}

#[test]
fn html_is_one_file_with_a_picture_of_each_network() {
    let page = report(&failing_suite(), "html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert_eq!(page.matches(r#"class="path blocked""#).count(), 1);
    assert!(!["<script", "<link", "<img", "url("].iter().any(|outside| page.contains(outside)), "{page}");
}

/// Measures the page from inside, and leaves only the results in it.
const PROBE: &str = r#"<script>
  const all = selector => [...document.querySelectorAll(selector)];
  all('details').forEach(details => details.open = true);
  const isRed = path => { const [r, g, b] = getComputedStyle(path).stroke.match(/\d+/g); return r > 180 && g < 130 && b < 130; };
  const spills = box => box.nextElementSibling.getBBox().width > box.getBBox().width;
  document.body.textContent = 'RESULT' + JSON.stringify({
    redPaths: all('svg path').filter(path => isRed(path) && path.getTotalLength() > 0).length,
    otherPaths: all('svg path').some(path => !isRed(path)),
    spillingLabels: all('svg .box').filter(spills).length,
    images: all('img').length,
    markupIsText: document.body.innerText.includes('<img src=x'),
    scrollsSideways: document.documentElement.scrollWidth > innerWidth,
  }) + 'RESULT';
</script></body>"#;

#[test]
#[ignore = "needs Chromium: set CHROMIUM, or put `chromium` on PATH"]
fn html_renders_in_chromium() {
    let sandbox = failing_suite();
    // Without its policy, so that the escaping alone is tested, and the probe may run.
    let page = report(&sandbox, "html").replace("Content-Security-Policy", "").replace("</body>", PROBE);
    sandbox.write("report.html", page);
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
                 --disable-sync --disable-quic --user-data-dir=profile --window-size=1280,900 --dump-dom";
    let mut chromium = sandbox.program(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()), flags);
    if sandbox.finish(&mut sandbox.program("id", "-u")).stdout.trim() == "0" {
        chromium.arg("--no-sandbox");
    }
    let dom = sandbox.finish(chromium.arg(sandbox.path("report.html"))).exits(0).stdout;
    let measured: Value = serde_json::from_str(dom.split("RESULT").nth(1).unwrap()).unwrap();
    let expected = serde_json::json!({
        "redPaths": 1, "otherPaths": true, "spillingLabels": 0, "images": 0, "markupIsText": true, "scrollsSideways": false,
    });
    assert_eq!(measured, expected);
}
