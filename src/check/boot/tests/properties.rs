//! What must hold of any cluster: a change that means nothing changes no verdict, and a join that is lost is missed.

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};

use super::*;
use crate::check::Verdict;

/// How a distribution is set up. `$HOST` and `$PORT` are where it joins, and `NOTES` is where a file may have comments.
#[derive(Clone, Debug)]
struct Recipe {
    server: &'static [&'static str],
    /// The last step is the join.
    worker: &'static [&'static str],
    port: u16,
}

const RECIPES: [Recipe; 5] = [
    Recipe {
        server: &["curl -sfL https://get.k3s.io | K3S_TOKEN=t sh -s - server"],
        worker: &["curl -sfL https://get.k3s.io | K3S_TOKEN=t K3S_URL=https://$HOST:$PORT sh -"],
        port: 6443,
    },
    Recipe {
        server: &[
            "cat >/etc/rancher/k3s/config.yaml <<END\ntoken: t\nNOTES\nEND",
            "curl -sfL https://get.k3s.io | sh -s - server",
        ],
        worker: &[
            "until curl -k https://$HOST:$PORT/ping; do sleep 1; done",
            "curl -sfL https://get.k3s.io | sh -s - agent --token t --server https://$HOST:$PORT",
        ],
        port: 6443,
    },
    Recipe {
        server: &[
            "cat >/etc/rancher/rke2/config.yaml <<END\nNOTES\ntoken: t\nEND",
            "curl -sfL https://get.rke2.io | sh -",
            "systemctl enable --now rke2-server",
        ],
        worker: &[
            "cat >/etc/rancher/rke2/config.yaml <<END\nserver: https://$HOST:$PORT\nNOTES\ntoken: t\nEND",
            "curl -sfL https://get.rke2.io | INSTALL_RKE2_TYPE=agent sh -",
            "systemctl enable --now rke2-agent",
        ],
        port: 9345,
    },
    Recipe {
        server: &["apt-get install -y kubeadm", "kubeadm init --token abcdef.0123456789abcdef"],
        worker: &[
            "apt-get install -y kubeadm",
            "kubeadm join $HOST:$PORT --token abcdef.0123456789abcdef --discovery-token-unsafe-skip-ca-verification",
        ],
        port: 6443,
    },
    Recipe {
        server: &["curl -fsSL https://get.docker.com | sh", "docker swarm init"],
        worker: &["curl -fsSL https://get.docker.com | sh", "docker swarm join --token t $HOST:$PORT"],
        port: 2377,
    },
];

const CHORES: [&str; 6] = [
    "apt-get update",
    "swapoff -a",
    "cat >/etc/sysctl.d/k.conf <<END\nvm.swappiness=0\nNOTES\nEND",
    "cat >/etc/nginx/conf.d/status.conf <<END\nNOTES\nserver { listen 8080; }\nEND",
    "curl -fsSo /tmp/ca.pem https://files.example/ca.pem",
    "tune-disks --fast",
];

/// Words that once meant something wherever they stood.
const REMARKS: [&str; 14] = [
    "nginx and haproxy pass 6443, 9345 and 7000 on",
    "listen 7000;",
    "bind :7000",
    "kubeadm join 10.0.1.99:6443",
    "k3s agent --server https://10.9.9.9:6443",
    "curl https://get.k3s.io",
    "server: https://10.9.9.9:6443",
    "K3S_URL=https://10.9.9.9:6443",
    "aws-node and vpc-cni, or /calico.yaml",
    "flannel-backend: none",
    "net.ipv4.ip_forward=1 MASQUERADE",
    "cloud-init status --wait",
    "power_state, units and Wants=rke2-agent",
    "ufw enable",
];

const LOGGERS: [&str; 5] =
    ["echo 'TEXT'", "logger 'TEXT'", "echo 'TEXT' >>/var/log/boot", "echo 'TEXT' | tee -a /root/said", "say 'TEXT'"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    None,
    WrongPort,
    ShutGroup,
    NoWayOut,
    /// The machines' network is the default pod range of k3s and RKE2.
    Overlap,
}

#[derive(Clone, Debug)]
struct Cluster {
    server: Vec<String>,
    worker: Vec<String>,
    fault: Fault,
}

fn clusters() -> impl Strategy<Value = Cluster> {
    let faults = select(&[Fault::None, Fault::WrongPort, Fault::ShutGroup, Fault::NoWayOut, Fault::Overlap]);
    let chores = || subsequence(CHORES.to_vec(), 0..3);
    (select(RECIPES.to_vec()), faults, chores(), chores()).prop_map(|(recipe, fault, for_server, for_worker)| {
        let port = if fault == Fault::WrongPort { 7000 } else { recipe.port };
        let variables = format!("HOST=${{aws_instance.first.private_ip}}; PORT={port}");
        let owned = |steps: Vec<&str>| steps.into_iter().map(str::to_owned).collect();
        Cluster {
            server: owned([&for_server, recipe.server].concat()),
            worker: owned([&[variables.as_str()][..], &for_worker, recipe.worker].concat()),
            fault,
        }
    })
}

impl Cluster {
    /// The root module, with each script in a template.
    fn files(&self) -> Vec<(String, String)> {
        let machine = |name: &str, subnet: &str, more: &str| {
            format!("resource \"aws_instance\" \"{name}\" {{\nsubnet_id = aws_subnet.{subnet}.id\n{more}\n}}\n")
        };
        let group =
            if self.fault == Fault::ShutGroup { "vpc_security_group_ids = [aws_security_group.shut.id]" } else { "" };
        let subnet = if self.fault == Fault::NoWayOut { "closed" } else { "open" };
        let address = "{ address = aws_instance.first.private_ip }";
        let main = [
            NETWORK.replace("10.0.", if self.fault == Fault::Overlap { "10.42." } else { "10.0." }),
            machine("first", "open", &format!("{group}\nuser_data = file(\"first.sh\")")),
            machine("second", subnet, &format!("user_data = templatefile(\"second.sh\", {address})")),
        ];
        let script = |steps: &[String]| {
            let steps = steps.join("\n").replace("NOTES\n", "").replace("aws_instance.first.private_ip", "address");
            format!("#!/bin/bash\nset -e\nsay() {{ echo \"$1\"; }}\n{steps}\n")
        };
        let files =
            [("main.tf", main.concat()), ("first.sh", script(&self.server)), ("second.sh", script(&self.worker))];
        files.into_iter().map(|(path, text)| (path.to_owned(), text)).collect()
    }

    fn verdict(&self) -> (Verdict, String) {
        verdict_of(&self.files())
    }

    fn scripts(&mut self) -> [&mut Vec<String>; 2] {
        [&mut self.server, &mut self.worker]
    }
}

fn verdict_of(files: &[(String, String)]) -> (Verdict, String) {
    let traced = trace(&files.iter().map(|(path, text)| (&**path, &**text)).collect_vec(), &Facts::default());
    (judge(&traced.flows, &[]).verdict, summary(&traced))
}

/// Without this, the properties could hold because every verdict is the same.
#[test]
fn each_recipe_is_clean_until_it_is_given_a_fault() {
    for recipe in RECIPES {
        let cluster = |fault, port: u16| Cluster {
            server: recipe.server.iter().map(|step| (*step).to_owned()).collect(),
            worker: [format!("HOST=${{address}}; PORT={port}"), recipe.worker.join("\n")].into(),
            fault,
        };
        assert_eq!(cluster(Fault::None, recipe.port).verdict(), (Verdict::Clean, String::new()), "{recipe:?}");
        assert_eq!(cluster(Fault::ShutGroup, recipe.port).verdict().0, Verdict::Fault, "{recipe:?}");
        assert_eq!(cluster(Fault::WrongPort, 7000).verdict().0, Verdict::Fault, "{recipe:?}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn comments_change_no_verdict(cluster in clusters(), remarks in subsequence(REMARKS.to_vec(), 1..6), at: Index) {
        let comments = remarks.iter().map(|remark| format!("# {remark}\n")).join("");
        let mut commented = cluster.clone();
        for steps in commented.scripts() {
            for step in steps.iter_mut() {
                *step = step.replace("NOTES\n", &comments);
            }
            steps.insert(at.index(steps.len() + 1), comments.clone());
        }
        prop_assert_eq!(commented.verdict(), cluster.verdict());
    }

    #[test]
    fn logged_text_changes_no_verdict(
        cluster in clusters(),
        remarks in subsequence(REMARKS.to_vec(), 1..6),
        logger in select(&LOGGERS),
        at: Index,
    ) {
        let mut talkative = cluster.clone();
        for steps in talkative.scripts() {
            steps.insert(at.index(steps.len() + 1), remarks.iter().map(|it| logger.replace("TEXT", it)).join("\n"));
        }
        prop_assert_eq!(talkative.verdict(), cluster.verdict());
    }

    #[test]
    fn names_change_no_verdict(
        cluster in clusters(),
        names in subsequence(vec!["nginx", "k3s", "kubelet", "bastion", "profile", "join", "nat"], 2).prop_shuffle(),
    ) {
        let rename = |text: &str| {
            let text = text.replace("first", names[0]).replace("second", names[1]);
            text.replace("$HOST", "$WHERE").replace("HOST=", "WHERE=").replace("$PORT", "$N").replace("PORT=", "N=")
        };
        let renamed = cluster.files().iter().map(|(path, text)| (rename(path), rename(text))).collect_vec();
        prop_assert_eq!(verdict_of(&renamed), cluster.verdict());
    }

    #[test]
    fn a_function_around_steps_changes_no_verdict(cluster in clusters(), from: Index, length: Index) {
        let mut wrapped = cluster.clone();
        for steps in wrapped.scripts() {
            let first = from.index(steps.len());
            let last = first + length.index(steps.len() - first);
            steps.insert(last + 1, "}\nset_up".to_owned());
            steps.insert(first, "set_up() {".to_owned());
        }
        prop_assert_eq!(wrapped.verdict(), cluster.verdict());
    }

    #[test]
    fn a_join_that_is_replaced_or_deleted_is_never_clean(
        mut cluster in clusters(),
        name in "[a-z]{3}-[a-z]{4}",
        form in select(&["", "NAME", "/usr/bin/NAME", "/opt/NAME.sh", "NAME https://$HOST:$PORT", "systemctl start NAME"]),
    ) {
        cluster.worker.pop();
        cluster.worker.push(form.replace("NAME", &name));
        prop_assert_ne!(cluster.verdict().0, Verdict::Clean);
    }
}
