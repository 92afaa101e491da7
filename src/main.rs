//! The `goldpath` command.

fn main() -> std::process::ExitCode {
    goldpath::run_cli()
}
