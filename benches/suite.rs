//! Speed and memory of the whole binary, as its users meet it.
//!
//! `cargo bench` measures this repository's kOps fixtures, and `cargo bench -- DIR` the folders of specs in `DIR`.
//! `cargo bench -- sweep` measures only a matrix.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const GOLDPATH: &str = env!("CARGO_BIN_EXE_goldpath");
const STARTER: &str = include_str!("../src/suite/starter/cluster.yaml");
const SPECS: [&str; 2] = ["cluster.yaml", "in-v1alpha2.yaml"];
const ROUNDS: usize = 15;

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag and without optimisation.
    if env::args().all(|argument| argument != "--bench") {
        return Ok(());
    }
    let source = env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or("fixtures".to_owned());
    let scratch = tempfile::tempdir()?;
    let place = |name: &str| scratch.path().join(name);
    println!("Median of {ROUNDS} runs, taken in turn, on {} processors", std::thread::available_parallelism()?);

    if source == "sweep" {
        return sweep(&place("sweep"), &place("copies"));
    }

    let names = build_suite(Path::new(&source), &place("suite"))?;
    against_diff(Path::new(&source), &place("suite"), names.len(), scratch.path())?;
    single_fixtures(&place("suite"), &names)?;
    sweep(&place("sweep"), &place("copies"))?;

    for copy in 0..10 {
        for (name, part) in names.iter().flat_map(|name| [(name, "fixtures"), (name, "expected")]) {
            // One copy keeps its name, for the fixtures that extend it.
            let copy = if copy == 0 { name.clone() } else { format!("{name}-{copy}") };
            copy_folder(&place("suite").join(part).join(name), &place("tenfold").join(part).join(copy))?;
        }
    }
    growth("fixtures", [(names.len(), place("suite")), (10 * names.len(), place("tenfold"))])?;

    let clusters = [50, 500].map(|groups| (groups, place(&format!("groups-{groups}"))));
    for (groups, suite) in &clusters {
        fs::create_dir_all(suite.join("fixtures/large"))?;
        fs::write(suite.join("fixtures/large/cluster.yaml"), large_cluster(*groups))?;
        generate(suite, "large")?;
    }
    growth("groups, subnets and rules", clusters)
}

fn against_diff(source: &Path, suite: &Path, fixtures: usize, scratch: &Path) -> Result<()> {
    let diff_with_copy = |folder: &Path, copy: &str| -> Result<Command> {
        copy_folder(folder, &scratch.join(copy))?;
        let mut diff = Command::new("diff");
        diff.arg("-r").arg(folder).arg(scratch.join(copy));
        Ok(diff)
    };
    let mut commands = vec![test(suite), diff_with_copy(&suite.join("expected"), "expected-copy")?];
    // kOps keeps its own, larger, output beside each spec.
    if WalkDir::new(source).max_depth(2).into_iter().flatten().any(|entry| entry.file_name() == "kubernetes.tf") {
        commands.push(diff_with_copy(source, "source-copy")?);
    }
    let times = medians(&mut commands)?;
    let summary = String::from_utf8(test(suite).output()?.stdout)?;
    println!("\n{fixtures} fixtures from {} ({})", source.display(), summary.lines().last().unwrap_or_default());
    row("goldpath test", times[0], &peak_memory(suite));
    for (label, time) in ["diff -r of expected/", "diff -r of the given folder"].iter().zip(&times[1..]) {
        row(label, *time, &format!("goldpath takes {:.1} times this", times[0].div_duration_f64(*time)));
    }
    Ok(())
}

fn single_fixtures(suite: &Path, names: &[String]) -> Result<()> {
    let mut commands: Vec<Command> = names.iter().map(|_| test(suite)).collect();
    for (command, name) in commands.iter_mut().zip(names) {
        command.arg(name);
    }
    let mut times: Vec<_> = medians(&mut commands)?.into_iter().zip(names).collect();
    times.sort();
    println!("\nOne fixture, as a whole process");
    for (label, (time, name)) in
        [("the median fixture", times[times.len() / 2]), ("the slowest", times[times.len() - 1])]
    {
        row(label, time, name);
    }
    Ok(())
}

/// A matrix that is only checked, against the same clusters written out in full, each with its golden.
fn sweep(matrix: &Path, copies: &Path) -> Result<()> {
    let axes: [(&str, &str, &[&str]); 4] = [
        ("spec.kubernetesVersion", "1.34.0", &["1.32.0", "1.33.0", "1.34.0", "1.35.0"]),
        (
            "spec.kubernetesApiAccess[0]",
            "0.0.0.0/0",
            &["10.1.0.0/16", "10.2.0.0/16", "10.3.0.0/16", "10.4.0.0/16", "10.5.0.0/16"],
        ),
        (
            "spec.subnets[0].zone",
            "us-east-1a",
            &["us-east-1a", "us-east-2b", "us-west-2a", "eu-west-1c", "ap-south-1a"],
        ),
        (
            "spec.subnets[0].cidr",
            "10.20.0.0/20",
            &["10.20.0.0/20", "10.20.16.0/20", "10.20.32.0/20", "10.20.48.0/20", "10.20.64.0/20"],
        ),
    ];
    let (mut settings, mut specs) = ("golden = false\n".to_owned(), vec![STARTER.to_owned()]);
    for (axis, (path, old, values)) in axes.iter().enumerate() {
        for (option, value) in values.iter().enumerate() {
            settings += &format!("[matrix.axis{axis}.option{option}]\n'{path}' = '{value}'\n");
        }
        specs = specs.iter().flat_map(|spec| values.iter().map(|value| spec.replace(old, value))).collect();
    }
    fs::create_dir_all(matrix.join("fixtures/sweep"))?;
    fs::write(matrix.join("fixtures/sweep/cluster.yaml"), STARTER)?;
    fs::write(matrix.join("fixtures/sweep/fixture.toml"), settings)?;
    for (index, spec) in specs.iter().enumerate() {
        fs::create_dir_all(copies.join(format!("fixtures/{index}")))?;
        fs::write(copies.join(format!("fixtures/{index}/cluster.yaml")), spec)?;
    }
    bless(copies, &[])?;
    for suite in [matrix, copies] {
        let summary = String::from_utf8(test(suite).output()?.stdout)?;
        if !summary.contains(&format!("{} passed", specs.len())) {
            return Err(format!("not all of {} pass: {summary}", suite.display()).into());
        }
    }
    let times = medians(&mut [test(copies), test(matrix)])?;
    println!("\n{} clusters", specs.len());
    row("as fixtures with goldens", times[0], &peak_memory(copies));
    let ratio = times[1].div_duration_f64(times[0]);
    row("as one sweep", times[1], &format!("{}, {ratio:.2} times the time", peak_memory(matrix)));
    Ok(())
}

fn bless(suite: &Path, names: &[String]) -> Result<()> {
    let output = Command::new(GOLDPATH).arg("update-golden").args(names).current_dir(suite).output()?;
    if output.status.success() { Ok(()) } else { Err(format!("cannot bless {}: {output:?}", suite.display()).into()) }
}

fn growth(what: &str, [(few, small), (many, large)]: [(usize, PathBuf); 2]) -> Result<()> {
    let times = medians(&mut [test(&small), test(&large)])?;
    println!("\nTen times the {what}");
    row(&few.to_string(), times[0], &peak_memory(&small));
    let ratio = times[1].div_duration_f64(times[0]);
    row(&many.to_string(), times[1], &format!("{}, {ratio:.1} times the time", peak_memory(&large)));
    Ok(())
}

fn row(label: &str, time: Duration, remark: &str) {
    println!("  {label:<28} {:>8.1} ms   {remark}", time.as_secs_f64() * 1000.0);
}

fn test(suite: &Path) -> Command {
    let mut command = Command::new(GOLDPATH);
    command.arg("test").current_dir(suite);
    command
}

/// The commands take turns, so that a busy moment costs them alike. The first round only warms the caches.
fn medians(commands: &mut [Command]) -> Result<Vec<Duration>> {
    let mut samples = vec![Vec::new(); commands.len()];
    for _ in 0..=ROUNDS {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            let started = Instant::now();
            let status = command.stdout(Stdio::null()).status()?;
            samples.push(started.elapsed());
            // A fixture with a fault has done all the work too. One with an error has not.
            if !matches!(status.code(), Some(0 | 1)) {
                return Err(format!("{command:?} ended with {status}").into());
            }
        }
    }
    let median = |mut samples: Vec<Duration>| *samples[1..].select_nth_unstable(ROUNDS / 2).1;
    Ok(samples.into_iter().map(median).collect())
}

fn peak_memory(suite: &Path) -> String {
    let timed = Command::new("time").args(["-f", "%M", GOLDPATH, "test"]).current_dir(suite).output();
    let kibibytes = timed.ok().and_then(|it| String::from_utf8(it.stderr).ok()?.lines().last()?.parse::<f64>().ok());
    kibibytes.map_or("peak memory needs GNU time".to_owned(), |peak| format!("peak {:.1} MiB", peak / 1024.0))
}

/// Makes a suite of each folder in `source` that holds a kOps spec or extends one, and returns their names.
fn build_suite(source: &Path, suite: &Path) -> Result<Vec<String>> {
    let (mut names, mut extending) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(source).map_err(|error| format!("{}: {error}", source.display()))? {
        let (folder, name) = entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
        if SPECS.iter().any(|spec| folder.join(spec).exists()) {
            let fixture = suite.join("fixtures").join(&name);
            fs::create_dir_all(&fixture)?;
            let inputs = SPECS.iter().chain(&["id_rsa.pub", "facts.yaml", "fixture.toml"]);
            for input in inputs.filter(|input| folder.join(input).exists()) {
                fs::copy(folder.join(input), fixture.join(input))?;
            }
            generate(suite, &name)?;
            names.push(name);
        } else if source.with_file_name("expected").join(&name).join("kubernetes.tf").exists() {
            copy_folder(&folder, &suite.join("fixtures").join(&name))?;
            extending.push(name);
        }
    }
    if !extending.is_empty() {
        bless(suite, &extending)?;
        names.extend(extending);
    }
    if names.is_empty() { Err(format!("no folder in {} holds a spec", source.display()).into()) } else { Ok(names) }
}

/// `update-golden` would refuse a spec with a fault, and those belong in the measurement.
fn generate(suite: &Path, name: &str) -> Result<()> {
    let fixture = suite.join("fixtures").join(name);
    let mut command = Command::new(GOLDPATH);
    command.arg("generate").args(SPECS.iter().map(|spec| fixture.join(spec)).find(|spec| spec.exists()));
    command.arg("--out").arg(suite.join("expected").join(name));
    for (flag, file) in [("--ssh-key", "id_rsa.pub"), ("--facts", "facts.yaml")] {
        if fixture.join(file).exists() {
            command.arg(flag).arg(fixture.join(file));
        }
    }
    let output = command.output()?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("cannot generate {name}").into());
    }
    Ok(())
}

/// The starter cluster with further groups, each of which brings a subnet and two security group rules.
fn large_cluster(groups: usize) -> String {
    let (mut subnets, mut ranges, mut documents) = (String::new(), String::new(), String::new());
    for index in 0..groups {
        let (zone, third, fourth) = (["a", "b", "c"][index % 3], 16 + index / 4, 64 * (index % 4));
        subnets += &format!(
            "  - {{name: net-{index}, type: Public, zone: us-east-1{zone}, cidr: 10.20.{third}.{fourth}/26}}\n"
        );
        ranges += &format!("  - 172.16.{third}.{fourth}/26\n");
        documents += &format!(
            "---\napiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\nmetadata: {{name: pool-{index}}}\n\
             spec: {{role: Node, machineType: t3.medium, minSize: 1, maxSize: 2, subnets: [net-{index}]}}\n"
        );
    }
    let spec = STARTER.replacen("  subnets:\n", &format!("  sshAccess:\n{ranges}  subnets:\n{subnets}"), 1);
    spec.replacen("  kubernetesApiAccess:\n", &format!("  kubernetesApiAccess:\n{ranges}"), 1) + &documents
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
