//! `goldpath generate` as a reader of specs, and the bootstrap script that it writes.

use crate::support::{CLUSTER, Sandbox};

const GENERATE: &str = "generate cluster.yaml --out out";

fn with_spec(spec: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::new().file("cluster.yaml", spec)
}

#[test]
fn one_run_reports_every_mistake_and_writes_nothing() {
    let sandbox = with_spec(CLUSTER);
    sandbox.replace("cluster.yaml", "kubernetesApiAccess", "kubernetesAPIAccess");
    sandbox.replace("cluster.yaml", "cidr: 10.20.0.0/20", "cidr: 10.21.0.0/20");
    sandbox.replace("cluster.yaml", "  role: Node\n", "  role: node\n  maxPods: 40\n");
    insta::assert_snapshot!(sandbox.run(GENERATE).exits(2));
    assert!(!sandbox.path("out").exists());
}

#[test]
fn one_note_names_the_stand_ins_until_facts_replace_them() {
    let sandbox = with_spec(CLUSTER.replace("1.34.0", "1.34.99"));
    let run = sandbox.run(GENERATE).exits(0).says("`aws.hostedZones`").says("`kops.assetHashes`");
    let run = run.says("the CAs, kOps's version");
    assert_eq!(run.stderr.matches("stand-ins").count(), 1, "{run}");

    let url = |file: &str| format!("https://dl.k8s.io/release/v1.34.99/bin/linux/{file}");
    let files = ["amd64/kubelet", "amd64/kubectl", "arm64/kubelet", "arm64/kubectl"];
    let hashes = files.map(|file| format!("    {}: {}\n", url(file), "5".repeat(64))).concat();
    sandbox.write("facts.yaml", format!("kops:\n  assetHashes:\n{hashes}"));
    let run = sandbox.run(&format!("{GENERATE} --facts facts.yaml")).exits(0);
    assert!(!run.stderr.contains("assetHashes"), "{run}");
    assert!(
        sandbox.read("out/data/aws_s3_object_nodeupconfig-nodes_content").contains(&format!("55@{}", url(files[0])))
    );

    sandbox.write("facts.yaml", "kops: {release: {kops: 1.37.0}}");
    let run = sandbox.run(&format!("{GENERATE} --facts facts.yaml")).exits(0).says("the CAs");
    assert!(!run.stderr.contains("kOps's version"), "{run}");
}

#[test]
fn the_way_a_spec_is_saved_does_not_change_the_output() {
    let output = |spec: Vec<u8>| {
        let sandbox = with_spec(spec);
        sandbox.run(GENERATE).exits(0);
        sandbox.files("out")
    };
    let reversed: Vec<_> = CLUSTER.rsplit("---\n").collect();
    let anchored = CLUSTER.replacen("    etcdMembers:\n", "    etcdMembers: &members\n", 1).replace(
        "    etcdMembers:\n    - name: a\n      instanceGroup: control-plane\n",
        "    etcdMembers: *members\n",
    );
    assert!(anchored.contains("*members"));
    let clean = output(CLUSTER.into());
    for variant in [
        format!("---\n{}---\n# nothing\n", reversed.join("---\n---\n")).into_bytes(),
        format!("\u{feff}{}", CLUSTER.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        CLUSTER.replace("kops.k8s.io/v1alpha2", "kops/v1alpha2").replace("1.34.0", "'v1.34.0'").into_bytes(),
        anchored.into_bytes(),
    ] {
        assert!(output(variant.clone()) == clean, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_key_file_takes_the_place_of_an_ssh_credential() {
    let key = |last: char| format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{}{last}", "A".repeat(42));
    let credential =
        format!("apiVersion: kops.k8s.io/v1alpha2\nkind: SSHCredential\nspec:\n  publicKey: {}\n", key('B'));
    let sandbox = with_spec(format!("{credential}---\n{CLUSTER}")).file("id.pub", key('C'));
    let holds = |out, key: String| sandbox.files(out).values().any(|text| text.contains(&key));

    sandbox.run(GENERATE).exits(0);
    assert!(holds("out", key('B')));
    sandbox
        .run("generate cluster.yaml --out keyed --ssh-key id.pub")
        .exits(0)
        .says("id.pub is used in place of this key");
    assert!(holds("keyed", key('C')) && !holds("keyed", key('B')));
}

/// Runs the script with its folders inside the sandbox, and with functions in place of the commands that reach out.
#[cfg(target_os = "linux")]
mod script {
    use sha2::{Digest, Sha256};

    use super::*;

    const NODEUP: &str = "#!/bin/sh\necho \"nodeup $* in $AWS_REGION via ${https_proxy:-no proxy}\"\n";

    /// The first download fails, the second is corrupt, and the third is whole.
    const STUBS: &str = r#"
        curl() {
          case "${*: -1}" in
            */api/token) echo session ;;
            */security-credentials/) echo nodes ;;
            */security-credentials/nodes) printf '{\n "AccessKeyId" : "ID",\n "SecretAccessKey" : "a/b",\n "Token" : "T="\n}' ;;
            *) echo "GET ${*: -1}" | tee -a "$HOME/requests"
               [[ $* != *--config* ]] || cat
               case $(wc -l < "$HOME/requests") in
                 1) return 22 ;;
                 2) echo corrupt > "${*: -2:1}" ;;
                 *) cp "$HOME/nodeup" "${*: -2:1}" ;;
               esac ;;
          esac
        }
        xz() { mv "$2" "${2%.xz}"; }
        uname() { echo aarch64; }
        sleep() { echo "sleep $1"; }
        systemctl() { :; }
        systemd-machine-id-setup() { :; }
    "#;

    fn boot(spec: &str) -> (Sandbox, String) {
        let hash: String = Sha256::digest(NODEUP).iter().map(|byte| format!("{byte:02x}")).collect();
        let origin = "https://artifacts.k8s.io/binaries/kops/1.34.0-beta.1/linux/arm64/nodeup";
        let sandbox = with_spec(spec).file("nodeup", NODEUP).file("etc/systemd/system.conf", "");
        sandbox.write("facts.yaml", format!("kops: {{assetHashes: {{'{origin}': '{hash}'}}}}"));
        sandbox.run(&format!("{GENERATE} --facts facts.yaml")).exits(0);

        let script = sandbox.read("out/data/aws_launch_template_nodes.starter.example.com_user_data");
        let confined = ["/opt/", "/var/", "/etc/"]
            .iter()
            .fold(script, |text, root| text.replace(root, &format!("\"$HOME\"{root}")));
        sandbox.write("boot.sh", format!("HOME=$PWD\n{STUBS}\n{confined}"));
        let run = sandbox.finish(&mut sandbox.program("bash", "boot.sh")).exits(0).to_string();
        assert!(sandbox.read("opt/kops/conf/kube_env.yaml").contains("InstanceGroupName: nodes\n"));
        (sandbox, run)
    }

    #[test]
    fn tries_each_mirror_until_the_hash_holds() {
        insta::assert_snapshot!(boot(CLUSTER).1);
    }

    #[test]
    fn signs_downloads_from_s3_and_sets_up_a_proxy() {
        let extras =
            "  assets: {fileRepository: 's3://files'}\n  egressProxy: {httpProxy: {host: proxy.test, port: 3128}}\n";
        let spec = CLUSTER.replacen("spec:\n", &format!("spec:\n{extras}"), 1);
        let (sandbox, run) = boot(&spec.replace("  role: Node\n", "  role: Node\n  compressUserData: true\n"));
        insta::assert_snapshot!(run);
        assert!(sandbox.read("etc/environment").starts_with("http_proxy=http://proxy.test:3128\n"));
        assert!(
            sandbox
                .read("etc/systemd/system.conf")
                .contains("DefaultEnvironment=\"http_proxy=http://proxy.test:3128\" ")
        );
    }
}
