//! The suite in this repository: one test for each fixture.

fn main() -> std::process::ExitCode {
    goldpath::Harness::new(".").run()
}
