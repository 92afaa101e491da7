//! Module calls.

use insta::assert_snapshot;

use super::*;

const POOL: &str = r#"
    variable "names" { type = set(string) }
    variable "peer" { default = null }
    resource "vm" "this" {
      for_each = var.names
      peer     = var.peer
      folder   = path.module
    }
    output "ids" { value = [for vm in vm.this : vm.id] }
    output "peer" { value = var.peer }"#;

#[test]
fn local_modules_take_arguments_and_give_outputs() {
    let main = r#"
        module "servers" {
          source = "./modules/pool"
          names  = ["a"]
          peer   = module.agents["x"].ids[0]
        }
        module "agents" {
          source   = "./modules/pool/"
          for_each = { x = ["b"], y = ["c"] }
          names    = each.value
          peer     = module.servers.ids[0]
        }
        module "off" {
          source = "./not-even-there"
          count  = 0
        }
        resource "t" "all" {
          ids  = { for name, pool in module.agents : name => pool.ids }
          none = module.off[*].ids
        }"#;
    let configuration = load(&[("main.tf", main), ("modules/pool/main.tf", POOL)]);
    assert!(configuration.missing_modules.is_empty());
    assert_snapshot!(listing(&configuration), @r#"
    module.agents["x"].vm.this["b"] {folder = "modules/pool", peer = module.servers.vm.this["a"].id}
    module.agents["y"].vm.this["c"] {folder = "modules/pool", peer = module.servers.vm.this["a"].id}
    module.servers.vm.this["a"] {folder = "modules/pool", peer = module.agents["x"].vm.this["b"].id}
    t.all {ids = {x = [module.agents["x"].vm.this["b"].id], y = [module.agents["y"].vm.this["c"].id]}, none = []}
    "#);
}

#[test]
fn downloaded_modules_are_found_through_the_manifest() {
    let manifest = r#"{"Modules": [
        {"Key": "", "Source": "", "Dir": "."},
        {"Key": "outer.inner", "Source": "example/pool/aws", "Dir": ".terraform/modules/outer.inner"}]}"#;
    let configuration = load(&[
        ("main.tf", "module \"outer\" {\n source = \"./outer\"\n count = 1\n}"),
        ("outer/main.tf", "module \"inner\" {\n source = \"example/pool/aws\"\n names = [\"a\"]\n}"),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/outer.inner/main.tf", POOL),
    ]);
    assert_eq!(configuration.resources[0].address.as_str(), r#"module.outer[0].module.inner.vm.this["a"]"#);
}

#[test]
fn a_missing_module_is_listed_and_its_outputs_name_it() {
    let main = "module \"vpc\" {\n source = \"git::https://git.example/vpc\"\n size = 1 + 1\n}\n";
    let configuration = load(&[("main.tf", main), ("probe.tf", &probe("module.vpc.subnets[0]"))]);
    let [missing] = &configuration.missing_modules[..] else { panic!("{configuration:?}") };
    assert_eq!(missing.address, "module.vpc");
    assert_eq!(missing.arguments.get("size").unwrap().as_i64(), Some(2));
    assert_eq!(probed(&configuration).why_unknown().unwrap().to_string(), "`module.vpc` is not downloaded");
}

#[test]
fn a_module_with_an_unknown_count_may_exist_with_all_that_it_holds() {
    let main = "variable \"n\" {}\nmodule \"pool\" {\n source = \"./pool\"\n count = var.n\n names = [\"a\"]\n}\n";
    let configuration = load(&[("main.tf", main), ("pool/main.tf", POOL), ("probe.tf", &probe("module.pool[0].ids"))]);
    assert_snapshot!(listing(&configuration), @r#"
    module.pool[*].vm.this["a"] {folder = "pool", peer = null} (may exist: `var.n` has no value)
    probe.it {value = [module.pool[*].vm.this["a"].id]}
    "#);
}

#[test]
fn nothing_outside_the_allowed_folders_is_read() {
    let scratch = tempfile::tempdir().unwrap();
    let reads =
        r#"[file("../common/key"), templatefile("../common/key", {}), fileexists("../common/key"), module.m.key]"#;
    for (path, text) in [
        ("root/main.tf", format!("module \"m\" {{ source = \"../common\" }}\n{}", probe(reads))),
        ("common/main.tf", "output \"key\" { value = file(\"${path.module}/key\") }".to_owned()),
        ("common/key", "k".to_owned()),
    ] {
        let path = scratch.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let read = |allowed: &[std::path::PathBuf]| {
        probed(&evaluate(&Tree::open(&scratch.path().join("root"), allowed).unwrap(), &Inputs::default()).unwrap())
    };
    assert!(read(&[]).items().iter().all(|item| item.as_unknown().unwrap().help().contains("--allow-read")));
    assert_eq!(read(&[scratch.path().to_owned()]).to_string(), r#"["k", "k", true, "k"]"#);
}

#[test]
fn paths_start_at_a_root_module_in_a_subfolder() {
    let tree = Tree::from_iter([
        (
            "live/main.tf",
            format!("variable \"v\" {{}}\nmodule \"m\" {{ source = \"../lib\" }}\n{}", probe("[var.v, module.m.it]")),
        ),
        ("live/terraform.tfvars", "v = 1".to_owned()),
        ("lib/main.tf", "output \"it\" { value = [path.module, file(\"${path.module}/a\"), file(\"a\")] }".to_owned()),
        ("lib/a", "lib".to_owned()),
        ("live/a", "live".to_owned()),
    ]);
    let configuration = evaluate_in(&tree, &TreePath::new("live"), &Inputs::default()).unwrap();
    assert_eq!(probed(&configuration).to_string(), r#"[1, ["../lib", "lib", "live"]]"#);
    assert_eq!(configuration.module_folders, [TreePath::new("lib")]);
}
