//! Each case is a few machines' scripts, and the findings that they give.

use super::*;
use crate::check::events::{Boot, BootingMachine};
use crate::check::{Account, Flow, FlowSource, Trace, boot};
use crate::source::{Base, Source};
use crate::terraform::Value;

const DOUBT: &str = "unknown unknown";
const SERVER: &str = "curl -sfL https://get.k3s.io | K3S_TOKEN=t sh -s - server";
const JOIN: &str = "k3s agent --token t --server https://${aws_instance.server.private_ip}:6443";

fn expect(others: &str, subnet: &str, facts: &str, cases: &[(&str, &str)]) {
    let facts = Facts::parse(&Source::new(Base::Tree, "facts.yaml", format!("programs: {{{facts}}}"))).unwrap();
    let mut wrong = Vec::new();
    for (script, expected) in cases {
        let script = script.replace("JOIN", JOIN).replace("FOUND", SERVER);
        let traced = trace(&[("main.tf", &[NETWORK, others, &instance("host", subnet, &script)].concat())], &facts);
        let found = summary(&traced);
        if found != *expected {
            let reasons = judge(&traced.flows, &[]).findings.into_iter().flat_map(|finding| finding.reasons).join("; ");
            wrong.push(format!("{script}: wanted `{expected}`, found `{found}`: {reasons}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// A server, and an agent that joins it.
fn cluster() -> String {
    instance("server", "open", SERVER) + &instance("agent", "open", JOIN)
}

#[test]
fn an_opaque_step_may_hold_the_join_of_its_branch() {
    expect(
        &cluster(),
        "open",
        "",
        &[
            ("enrol", DOUBT),
            ("docker run -d a.example/enrol", DOUBT),
            ("systemctl enable --now enrol", DOUBT),
            ("./install", DOUBT),
            ("/usr/bin/install a b", ""),
            ("enrol; JOIN", ""),
            ("if [ -f /x ]; then enrol; fi; JOIN", ""),
            ("if [ -f /x ]; then JOIN; else enrol; fi", DOUBT),
            ("case $(cat /x) in a) JOIN;; b) enrol;; esac", DOUBT),
            ("if [ -f /x ]; then JOIN; exit 0; fi; enrol", DOUBT),
            ("if [ -f /x ]; then alert; exit 1; elif [ -f /y ]; then JOIN; else JOIN; fi", ""),
            ("apt-get install -y nginx; useradd a; systemctl start nginx", ""),
        ],
    );
}

#[test]
fn any_other_opaque_step_is_traced_as_a_download_and_to_its_addresses() {
    expect("", "open", "", &[("fetch-it a", ""), ("fetch-it --from 10.0.1.99:81", DOUBT), ("/opt/set-up.sh", DOUBT)]);
    expect("", "closed", "", &[("fetch-it a", DOUBT), ("fetch-it a || true", ""), ("useradd a; mkfs.xfs /dev/b", "")]);
    let traced =
        trace(&[("main.tf", &(NETWORK.to_owned() + &instance("host", "open", "fetch-it a")))], &Facts::default());
    assert_eq!(traced.machines[0].notes, ["not followed: fetch-it"]);
}

#[test]
fn facts_say_what_an_opaque_step_does() {
    expect("", "closed", "tidy: {inert: true}, blank: {}", &[("tidy", ""), ("blank", DOUBT), ("tidy; other", DOUBT)]);
    expect("", "closed", "get: {dials: ['https://a.example']}", &[("get", "error no-route")]);
    let joins = |port| format!("/opt/j.sh: {{joins: ['aws_instance.server.private_ip:{port}']}}");
    expect(&cluster(), "open", &joins(6443), &[("/opt/j.sh", "")]);
    expect(&cluster(), "open", &joins(9345), &[("/opt/j.sh", "error no-listener")]);
}

#[test]
fn an_ordinary_host_is_quiet() {
    expect(
        "",
        "open",
        "",
        &[
            ("curl -fsSL https://deb.nodesource.com/setup_22.x | bash -; apt-get install -y nodejs", ""),
            ("curl -o /usr/local/bin/tool https://a.example/tool; chmod +x /usr/local/bin/tool; tool run", ""),
            ("curl -O https://bootstrap.pypa.io/get-pip.py; python3 get-pip.py", ""),
            ("curl https://a.example/set-up | bash", DOUBT),
            ("echo '0 3 * * * root /opt/back-up.sh' >/etc/cron.d/b", ""),
        ],
    );
}

#[test]
fn what_a_cron_job_dials_is_traced() {
    expect(
        "",
        "closed",
        "",
        &[
            ("echo '*/5 * * * * root curl https://a.example' >/etc/cron.d/a", DOUBT),
            ("(crontab -l; echo '@hourly wget https://a.example') | crontab -", DOUBT),
            ("echo '# * * * * * root curl https://a.example' >/etc/cron.d/a", ""),
            ("echo '@reboot curl https://a.example' | crontab -", ""),
            ("echo '@reboot curl https://a.example' | crontab -; reboot", "error no-route"),
        ],
    );
}

#[test]
fn a_machine_that_ends_up_outside_the_cluster() {
    const RELAY: &str =
        "printf 'bind :6443\\nserver a ${aws_instance.server.private_ip}:6443\\n' >/etc/haproxy/haproxy.cfg";
    const AT_ITSELF: &str = "k3s agent --token t --server https://127.0.0.1:6443";
    expect(
        &cluster(),
        "open",
        "",
        &[
            ("FOUND", DOUBT),
            ("until nc -z ${aws_instance.server.private_ip} 6443; do sleep 1; done", DOUBT),
            (AT_ITSELF, "error no-listener"),
            (&format!("{RELAY}; {AT_ITSELF}"), ""),
        ],
    );
    let group = instance("servers", "open", SERVER).replace("subnet_id", "count = 2\nsubnet_id");
    expect(&group, "open", "", &[("systemctl start nginx", DOUBT)]);
    expect(&instance("server", "open", SERVER), "open", "", &[("swapoff -a", DOUBT), ("systemctl start nginx", "")]);

    let join = "kubeadm join ${aws_instance.server.private_ip}:6443 --token abcdef.0123456789abcdef \
        --discovery-token-unsafe-skip-ca-verification";
    let init = "kubeadm init --token abcdef.0123456789abcdef --control-plane-endpoint 127.0.0.1:6443";
    expect(&instance("server", "open", init), "open", "", &[(join, "error no-listener")]);
}

#[test]
fn a_hosts_own_firewall_filters_what_comes_to_it() {
    const SHUT: &str = "error security-group";
    let agent = instance("agent", "open", &JOIN.replace("instance.server", "instance.host"));
    expect(
        &agent,
        "open",
        "",
        &[
            ("ufw allow ssh; ufw --force enable; FOUND", SHUT),
            ("ufw allow 6000:7000/tcp; ufw --force enable; FOUND", ""),
            ("ufw allow from 10.0.0.0/16; ufw --force enable; FOUND", ""),
            ("ufw allow from 10.9.0.0/16 to any port 6443; ufw --force enable; FOUND", SHUT),
            ("ufw default allow incoming; ufw --force enable; FOUND", ""),
            ("ufw --force enable; ufw disable; FOUND", ""),
            ("ufw allow $(cat /p); ufw --force enable; FOUND", DOUBT),
            ("systemctl enable --now firewalld; FOUND", SHUT),
            ("systemctl enable --now firewalld; firewall-cmd --add-port=6443/tcp; FOUND", ""),
            ("iptables -P INPUT DROP; FOUND", SHUT),
            ("iptables -A INPUT -j DROP; iptables -I INPUT -p tcp -m multiport --dports 22,6443 -j ACCEPT; FOUND", ""),
            ("iptables -P FORWARD DROP; FOUND", ""),
            ("ufw allow 6443; ufw delete allow 6443; ufw --force enable; FOUND", SHUT),
            ("systemctl start firewalld; firewall-cmd --permanent --add-port=6443/tcp; FOUND", SHUT),
            (
                "systemctl start firewalld; firewall-cmd --permanent --add-port=6443/tcp; firewall-cmd --reload; FOUND",
                "",
            ),
            ("systemctl start firewalld; firewall-cmd --add-port=6443/tcp; firewall-cmd --reload; FOUND", SHUT),
            ("systemctl start firewalld; firewall-cmd --zone internal --add-port=6443/tcp; FOUND", SHUT),
            ("systemctl start firewalld; firewall-cmd --set-default-zone=trusted; FOUND", ""),
            (
                "systemctl start firewalld; firewall-cmd --add-rich-rule 'rule source address=10.0.0.0/8 accept'; FOUND",
                "",
            ),
            ("iptables -A INPUT ! -s 10.9.0.0/16 -j DROP; FOUND", SHUT),
            ("iptables -A INPUT ! -s 10.0.0.0/16 -j DROP; FOUND", ""),
            ("iptables -A INPUT -p tcp ! --dport 22 -j DROP; FOUND", DOUBT),
            ("iptables -N OWN; iptables -A INPUT -j OWN; FOUND", DOUBT),
            ("iptables -A INPUT -j DROP; iptables -D INPUT -j DROP; FOUND", ""),
            ("iptables -A INPUT -p tcp --tcp-flags ALL NONE -j DROP; iptables -A INPUT -i docker0 -j DROP; FOUND", ""),
            ("nft add rule inet filter input tcp dport 6443 drop; FOUND", DOUBT),
        ],
    );
}

#[test]
fn a_package_manager_that_may_ask_gets_no_answer() {
    expect(
        "",
        "open",
        "",
        &[
            ("apt-get install nginx", DOUBT),
            ("set +e; dnf install nginx", "warning bad-boot-config"),
            ("apt-get -qy install nginx; apt-get update", ""),
            ("yes | yum install nginx", ""),
            ("echo 'APT::Get::Assume-Yes 1;' >/etc/apt/apt.conf.d/y; apt install nginx", ""),
        ],
    );
}

#[test]
fn each_client_is_traced_to_its_server() {
    const FAULT: &str = "error no-listener";
    expect(
        "",
        "open",
        "",
        &[
            ("etcdctl --endpoints 10.0.1.99:2379 endpoint health", FAULT),
            ("VAULT_ADDR=http://10.0.1.99:8200 vault kv get a", FAULT),
            ("vault kv put a b=https://10.0.1.99", ""),
            ("echo host=10.0.1.99 >/tmp/c; mysql --defaults-extra-file=/tmp/c", FAULT),
            ("ssh -J me@10.0.1.99 me@localhost true", FAULT),
            ("sftp me@10.0.1.99:/srv", FAULT),
            ("sftp -p me@10.0.1.99:/srv", FAULT),
            ("echo What=10.0.1.99:/srv >/etc/systemd/system/srv.mount; systemctl start srv.mount", FAULT),
            ("python3 -c 'get(\"https://a.example\")'", ""),
        ],
    );
}

#[test]
fn a_database_that_an_application_is_given_is_traced() {
    let database = |groups: &str| {
        let subnets = "resource \"aws_db_subnet_group\" \"d\" { subnet_ids = [aws_subnet.closed.id] }";
        format!(
            "{subnets}\nresource \"aws_db_instance\" \"d\" {{\nengine = \"mysql\"\n\
             db_subnet_group_name = aws_db_subnet_group.d.name\n{groups}\n}}\n"
        )
    };
    let edits = "sed -i 's/localhost/${aws_db_instance.d.endpoint}/' /var/www/wp-config.php";
    expect(&database(""), "open", "", &[(edits, "")]);
    expect(
        &database("vpc_security_group_ids = [aws_security_group.shut.id]"),
        "open",
        "",
        &[
            (edits, DOUBT),
            ("echo DB_HOST=${aws_db_instance.d.address} >/srv/.env", DOUBT),
            ("docker run -e DB_HOST=${aws_db_instance.d.address} shop", DOUBT),
            ("echo Using ${aws_db_instance.d.address} | tee -a /var/log/boot", ""),
            ("echo ${aws_db_instance.d.address} >/a; mysql -h ${aws_db_instance.d.address}", "error security-group"),
        ],
    );
}

#[test]
fn a_script_that_cannot_be_parsed_is_one_doubt_with_its_place() {
    let main = [NETWORK, &instance("host", "open", "curl https://a.example\nif true; then")].concat();
    let findings = judge(&trace(&[("main.tf", &main)], &Facts::default()).flows, &[]).findings;
    assert_eq!(
        findings.iter().map(|it| (it.severity.to_string(), it.labels.len())).collect_vec(),
        [("unknown".into(), 1)]
    );
}

/// Closes a boot after `tamper` has had its way with the events, and with the flows and notes that they led to.
fn doubts_on_closing(tamper: impl FnOnce(&mut Boot, &mut Vec<Flow>, &mut Vec<String>)) -> usize {
    let file = Source::new(Base::Tree, "boot.sh", "#!/bin/sh\nswapoff -a\ncurl https://a.example\nenrol\n");
    let mut script = Boot::of_value(&Value::of_text(&file.whole()), BootingMachine::default());
    let source = FlowSource::named("host");
    let flow = |destination: &str| Flow::new(source.clone(), "", destination, Trace::default());
    let mut flows = vec![flow("169.254.169.254:80"), flow("a.example:443")];
    let mut notes = vec![boot::opaque::note("enrol")];
    tamper(&mut script, &mut flows, &mut notes);

    let mut account = Account::new(source);
    boot::MachineBoot { scripts: vec![script], notes, ..Default::default() }.add_to(&mut account);
    let mut traced = Traced { flows, ..Traced::default() };
    traced.close(vec![account], 0);
    traced.flows.iter().filter(|flow| !flow.trace.doubts.is_empty()).count()
}

#[test]
fn the_closing_guard_finds_a_step_that_was_dropped_on_the_way() {
    assert_eq!(doubts_on_closing(|_, _, _| {}), 0);
    assert_eq!(doubts_on_closing(|script, _, _| script.events.retain(|event| event.step != Some(0))), 1);
    assert_eq!(doubts_on_closing(|_, flows, _| flows.truncate(1)), 1);
    assert_eq!(doubts_on_closing(|_, _, notes| notes.clear()), 1);
}

#[test]
fn code_that_the_boot_writes_in_another_language_is_a_program() {
    let app = "echo 'print(1)' >/app.py; python3 /app.py";
    expect("", "open", "", &[(app, ""), ("echo 'db = \"10.0.1.99:5432\"' >/app.py; python3 /app.py", DOUBT)]);
    expect("", "closed", "", &[(app, DOUBT)]);
}

#[test]
fn rc_local_runs_only_after_a_reboot() {
    let adds = "echo 'curl -O https://a.example/b' >>/etc/rc.local";
    expect("", "closed", "", &[(adds, ""), (&format!("{adds}; reboot"), DOUBT)]);
}

#[test]
fn a_join_may_travel_in_a_whole_folder() {
    let stores = "kubeadm init; kubeadm token create --print-join-command >/out/join.sh; aws s3 sync /out s3://b/k";
    let with_keys = |script: &str| format!("export AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b; {script}");
    expect(
        &instance("server", "open", &with_keys(stores)),
        "open",
        "",
        &[
            (&with_keys("aws s3 cp s3://b/k/join.sh /j.sh; bash /j.sh"), ""),
            (&with_keys("aws s3 sync s3://b/k /in; bash /in/join.sh"), ""),
            (&with_keys("aws s3 cp --recursive s3://b/other /in; bash /in/join.sh"), DOUBT),
        ],
    );
}
