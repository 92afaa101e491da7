use itertools::Itertools;

use super::*;

const MAIN: (&str, &[u8]) = ("main.tf", b"locals { a = false ? file(\"${path.module}/boot/used.sh\") : \"\" }");
const NODE: &[u8] = b"#!/bin/sh\nkubeadm init\n";
const POD: &[u8] = b"apiVersion: v1\nkind: Pod\n";
const K0SCTL: &[u8] = b"apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: Cluster\n";

/// The number of root modules, the files that the other readers get, and the files left as doubts.
fn sorted(files: &[(&str, &[u8])]) -> (usize, String, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let it = Contents::of(&Tree::open(folder.path(), &[]).unwrap(), &Inputs::default()).unwrap();
    let claimed = it.k0sctl.iter().chain(&it.manifests).chain(&it.user_data).map(Source::path).unique().join(" ");
    (
        it.root_modules.len(),
        claimed,
        it.unclaimed.iter().chain(&it.spare).map(|flow| &flow.source.id).sorted().join(" "),
    )
}

#[test]
fn a_file_that_might_matter_and_cannot_be_read_is_a_doubt() {
    let wide = "#!/bin/sh\n".encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for (name, bytes) in [
        ("latin.sh", &b"#!/bin/sh\n# caf\xe9\nkubeadm join\n"[..]),
        ("latin", b"#cloud-config\n# caf\xe9\n"),
        ("wide.sh", &wide),
        ("broken.yaml", b" apiVersion: v1\nkind: [\n"),
        ("headless.yaml", b"runcmd:\n- kubeadm init\n"),
        ("headless.sh", b"kubeadm init\n"),
        ("node.sh.j2", NODE),
        ("stack.json", br#"{"Resources": {"A": {"Type": "AWS::EC2::Instance"}}}"#),
        ("k0sctl.yaml", b"apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: cluster\n"),
    ] {
        assert_eq!(sorted(&[("a.sh", NODE), (name, bytes)]), (0, "a.sh".to_owned(), name.to_owned()));
    }
}

#[test]
fn user_data_is_found_whatever_its_name() {
    let files = [("a.init", NODE), ("b.gz", &crate::gzip::compress(NODE))];
    assert_eq!(sorted(&files), (0, "a.init b.gz".to_owned(), String::new()));
}

#[test]
fn an_ordinary_repository_is_quiet() {
    let files: [(&str, &[u8]); 9] = [
        MAIN,
        ("boot/used.sh", NODE),
        ("README.md", K0SCTL),
        ("logo.png", b"\x89PNG\0\xff"),
        ("LICENSE", b"\xa9 someone"),
        ("ci.yml", b"jobs: ${{ x }}: ["),
        ("lint.sh", b"#!/bin/sh\ntflint\n"),
        ("chart/pod.yaml", b"apiVersion: v1\n{{- if .Values.x }}\nkind: Pod\n"),
        ("modules/unused/main.tf", b"variable \"a\" {}"),
    ];
    assert_eq!(sorted(&files), (1, String::new(), String::new()));
}

#[test]
fn what_lies_beside_or_under_a_root_module_is_accounted_for() {
    let files: [(&str, &[u8]); 9] = [
        MAIN,
        ("calls.tf", b"module \"off\" {\n  source = \"./off\"\n  count = 0\n}"),
        ("off/main.tf", b""),
        ("edge/main.tf", b""),
        ("bad/main.tf", b"resource {"),
        ("k0sctl.yaml", K0SCTL),
        ("app/pod.yaml", POD),
        ("app/broken.yaml", b"apiVersion: v1\nkind: [\n"),
        ("stray.sh", NODE),
    ];
    assert_eq!(sorted(&files), (2, "k0sctl.yaml app/pod.yaml".to_owned(), "app/broken.yaml bad stray.sh".to_owned()));
}

#[test]
fn an_unreadable_file_is_an_error_when_there_is_nothing_else() {
    let tree = Tree::from_iter([("a.sh", &b"#!/bin/sh\n# caf\xe9\n"[..])]);
    let error = Contents::of(&tree, &Inputs::default()).err().unwrap();
    assert!(error.to_string().contains("a.sh:2"), "{error}");
}
