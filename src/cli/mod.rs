//! The command line: one thin file a command.

mod check;
#[cfg(feature = "cli")]
mod completions;
mod console;
mod diff;
mod eval;
mod explain;
mod generate;
mod init;
mod new;
mod options;
mod parallel;
#[cfg(feature = "cli")]
mod progress;
mod review;
mod schema;
mod test;
mod tftest;
mod update_golden;
#[cfg(feature = "cli")]
mod watch;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use self::console::Console;
use crate::report::Status;

const EXIT_STATUS: &str = "\
Exit status:
  0  passed
  1  differences or faults
  2  bad input, bad usage, or a generator that failed";

/// Golden tests for infrastructure-as-code output that also check that every node can reach what it needs to boot
#[derive(Parser)]
#[command(name = "goldpath", version, max_term_width = 110, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour; `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Test(test::Test),
    Tftest(tftest::Tftest),
    UpdateGolden(update_golden::UpdateGolden),
    Review(review::Review),
    New(new::New),
    Init(init::Init),
    Generate(generate::Generate),
    Eval(eval::EvalCommand),
    Diff(diff::DiffCommand),
    Check(check::Check),
    Explain(explain::Explain),
    Schema(schema::Schema),
    #[cfg(feature = "cli")]
    Completions(completions::Completions),
}

/// Runs the `goldpath` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.color);
    let result = match cli.command {
        Command::Test(command) => command.run(console),
        Command::Tftest(command) => command.run(console),
        Command::UpdateGolden(command) => command.run(console),
        Command::Review(command) => command.run(console),
        Command::Schema(command) => command.run(console),
        Command::New(command) => command.run(console),
        Command::Init(command) => command.run(console),
        Command::Generate(command) => command.run(console),
        Command::Eval(command) => command.run(console),
        Command::Diff(command) => command.run(console),
        Command::Check(command) => command.run(console),
        Command::Explain(command) => command.run(console),
        #[cfg(feature = "cli")]
        Command::Completions(command) => command.run(console),
    };
    let status = result.unwrap_or_else(|error| {
        console.tell(&error.0);
        Status::Error
    });
    ExitCode::from(status.exit_code())
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_flags_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
