//! Modules beside `terraform test`. `PROVIDER` is the folder of the program of one of HashiCorp's providers. Terraform
//! must be on the `PATH`. Neither side uses the network.
//!
//! - `cargo bench --bench module -- MODULE PROVIDER` times one fixture of terraform-aws-modules/terraform-aws-vpc, of
//!   which `MODULE` is a checkout, and a test of the same variables with a mock of the AWS provider.
//! - `cargo bench --bench module -- tftest MODULE PROVIDER...` times a module's own test files, which must need no
//!   account.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GOLDPATH: &str = env!("CARGO_BIN_EXE_goldpath");
const ROUNDS: usize = 5;
/// goldpath's runs are short, so each round has several.
const RUNS_PER_ROUND: usize = 9;

const VARIABLES: &str = r#"name               = "bench"
cidr               = "10.0.0.0/16"
azs                = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
private_subnets    = ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"]
public_subnets     = ["10.0.101.0/24", "10.0.102.0/24", "10.0.103.0/24"]
enable_nat_gateway = true
"#;

const TERRAFORM_TEST: &str = r#"mock_provider "aws" {}

run "plan" {
  command = plan

  assert {
    condition     = length(aws_subnet.private) == 3
    error_message = "There is a private subnet in each zone."
  }
}
"#;

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let scratch = tempfile::tempdir()?;
    match arguments.as_slice() {
        [what, module, providers @ ..] if what == "tftest" => test_files(Path::new(module), providers, scratch.path()),
        [module, providers @ ..] if providers.len() == 1 => one_fixture(Path::new(module), providers, scratch.path()),
        // Plain `cargo bench` and `cargo test --all-targets` run this too.
        _ => {
            println!("module: not run; it takes the folders of a module and of the AWS provider");
            Ok(())
        }
    }
}

fn one_fixture(module: &Path, providers: &[String], suite: &Path) -> Result<()> {
    lay_out(module, suite)?;
    time(Command::new(GOLDPATH).arg("update-golden").current_dir(suite))?;
    let mut ours = Command::new(GOLDPATH);
    ours.arg("test").current_dir(suite);
    println!("One fixture of {}, as a whole process", module.display());
    race("goldpath test", &mut ours, &mut terraform_test(&suite.join("vpc"), providers, suite)?)
}

/// With `--strict`, every run must be decided, and must pass on both sides.
fn test_files(module: &Path, providers: &[String], scratch: &Path) -> Result<()> {
    let mut ours = Command::new(GOLDPATH);
    ours.args(["tftest", "--strict"]).current_dir(module);
    let report = String::from_utf8(ours.output()?.stdout)?;
    println!("The test files of {}, as a whole process", module.display());
    println!("  {}", report.lines().last().unwrap_or_default());
    race("goldpath tftest", &mut ours, &mut terraform_test(module, providers, scratch)?)
}

fn terraform_test(module: &Path, providers: &[String], scratch: &Path) -> Result<Command> {
    // An override needs no `terraform init`, and spares each run the hashing of the provider.
    let mut overrides = String::new();
    for folder in providers {
        overrides +=
            &format!("    \"hashicorp/{}\" = {:?}\n", provider_name(folder)?, Path::new(folder).canonicalize()?);
    }
    let settings = scratch.join("terraformrc");
    fs::write(&settings, format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"))?;
    let mut command = Command::new("terraform");
    command.arg("test").current_dir(module).env("TF_CLI_CONFIG_FILE", settings);
    command.envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")]);
    Ok(command)
}

/// `aws`, for a folder that holds `terraform-provider-aws_v6.0.0`.
fn provider_name(folder: &str) -> Result<String> {
    for entry in fs::read_dir(folder).map_err(|error| format!("{folder}: {error}"))? {
        if let Some(rest) = entry?.file_name().to_string_lossy().strip_prefix("terraform-provider-") {
            return Ok(rest.split('_').next().unwrap_or(rest).to_owned());
        }
    }
    Err(format!("{folder} holds no provider").into())
}

/// The first runs only warm the caches. After them the two take turns, so that a busy moment costs them alike.
fn race(our_name: &str, ours: &mut Command, theirs: &mut Command) -> Result<()> {
    time(ours)?;
    time(theirs)?;
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for _ in 0..RUNS_PER_ROUND {
            our_times.push(time(ours)?);
        }
        their_times.push(time(theirs)?);
    }
    let (ours, theirs) = (median(our_times), median(their_times));
    println!("  {our_name:16}{:>8.1} ms   median of {}", ours.as_secs_f64() * 1000.0, ROUNDS * RUNS_PER_ROUND);
    println!("  terraform test  {:>8.1} ms   median of {ROUNDS}", theirs.as_secs_f64() * 1000.0);
    println!("  goldpath is {:.0} times faster", theirs.div_duration_f64(ours));
    Ok(())
}

/// A suite whose one fixture has the same module and variables as the Terraform test beside it.
fn lay_out(module: &Path, suite: &Path) -> Result<()> {
    fs::create_dir_all(suite.join("fixtures/bench"))?;
    fs::create_dir_all(suite.join("vpc/tests"))?;
    for entry in fs::read_dir(module).map_err(|error| format!("{}: {error}", module.display()))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|ending| ending == "tf") {
            fs::copy(entry.path(), suite.join("vpc").join(entry.file_name()))?;
        }
    }
    for (path, text) in [
        ("goldpath.toml", "[generator]\nmodule = \"vpc\"\n"),
        ("fixtures/bench/terraform.tfvars", VARIABLES),
        ("vpc/tests/bench.tftest.hcl", &format!("variables {{\n{VARIABLES}}}\n\n{TERRAFORM_TEST}")),
    ] {
        fs::write(suite.join(path), text)?;
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<Duration> {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status().map_err(|error| format!("{command:?}: {error}"))?;
    if status.success() { Ok(started.elapsed()) } else { Err(format!("{command:?} ended with {status}").into()) }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
