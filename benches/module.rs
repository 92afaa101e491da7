//! One fixture of terraform-aws-modules/terraform-aws-vpc, beside `terraform test` with a mock provider.
//!
//! `cargo bench --bench module -- MODULE PROVIDER`, where `MODULE` is a checkout of the module and `PROVIDER` is the
//! folder of the AWS provider's program. Terraform must be on the `PATH`. Neither side uses the network.

use std::error::Error;
use std::path::{Path, PathBuf};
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
    let folders: Vec<PathBuf> = env::args().skip(1).filter(|it| !it.starts_with('-')).map(Into::into).collect();
    // Plain `cargo bench` and `cargo test --all-targets` run this too.
    let [module, provider] = folders.as_slice() else {
        println!("module: not run; it takes the folders of terraform-aws-vpc and of the AWS provider");
        return Ok(());
    };
    let scratch = tempfile::tempdir()?;
    let suite = scratch.path();
    lay_out(module, &provider.canonicalize()?, suite)?;

    let mut ours = Command::new(GOLDPATH);
    ours.arg("test").current_dir(suite);
    let mut theirs = Command::new("terraform");
    theirs.arg("test").current_dir(suite.join("vpc")).env("TF_CLI_CONFIG_FILE", suite.join("terraformrc"));
    theirs.envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")]);

    // The first runs only warm the caches. After them the two take turns, so that a busy moment costs them alike.
    time(Command::new(GOLDPATH).arg("update-golden").current_dir(suite))?;
    time(&mut theirs)?;
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for _ in 0..RUNS_PER_ROUND {
            our_times.push(time(&mut ours)?);
        }
        their_times.push(time(&mut theirs)?);
    }
    let (ours, theirs) = (median(our_times), median(their_times));
    println!("One fixture of {}, as a whole process", module.display());
    println!("  goldpath test   {:>8.1} ms   median of {}", ours.as_secs_f64() * 1000.0, ROUNDS * RUNS_PER_ROUND);
    println!("  terraform test  {:>8.1} ms   median of {ROUNDS}", theirs.as_secs_f64() * 1000.0);
    println!("  goldpath is {:.0} times faster", theirs.div_duration_f64(ours));
    Ok(())
}

/// A suite whose one fixture has the same module and variables as the Terraform test beside it.
fn lay_out(module: &Path, provider: &Path, suite: &Path) -> Result<()> {
    fs::create_dir_all(suite.join("fixtures/bench"))?;
    fs::create_dir_all(suite.join("vpc/tests"))?;
    for entry in fs::read_dir(module).map_err(|error| format!("{}: {error}", module.display()))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|ending| ending == "tf") {
            fs::copy(entry.path(), suite.join("vpc").join(entry.file_name()))?;
        }
    }
    // An override needs no `terraform init`, and spares each run the hashing of the provider.
    let overrides =
        format!("provider_installation {{\n  dev_overrides {{\n    \"hashicorp/aws\" = {provider:?}\n  }}\n}}\n");
    for (path, text) in [
        ("goldpath.toml", "[generator]\nmodule = \"vpc\"\n"),
        ("fixtures/bench/terraform.tfvars", VARIABLES),
        ("vpc/tests/bench.tftest.hcl", &format!("variables {{\n{VARIABLES}}}\n\n{TERRAFORM_TEST}")),
        ("terraformrc", &overrides),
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
