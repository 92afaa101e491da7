//! The scripts that a boot runs, but whose text is not in the files.

use itertools::Itertools;

use super::Boot;
use crate::check::boot::Unread;
use crate::check::programs::Invocation;
use crate::check::programs::agents::Agent;
use crate::check::{Flow, FlowSource, Obstacle};
use crate::userdata::{Hole, Step, Text};

/// Programs whose first operand is a script.
const INTERPRETERS: [&str; 12] =
    ["sh", "bash", "dash", "zsh", ".", "source", "python", "python3", "perl", "ruby", "node", "pwsh"];

/// Programs that apply a description of the whole machine from elsewhere.
const CONFIGURERS: [&str; 7] =
    ["run-parts", "ansible-playbook", "ansible-pull", "chef-client", "cfn-init", "puppet", "salt-call"];

/// Signs that code in another language dials, or runs commands.
const REACHES_OUT: [&str; 3] = ["://", "system(", "subprocess"];

/// Where a distribution keeps its own programs, none of which joins a cluster unless it is told where.
const SYSTEM_FOLDERS: [&str; 8] =
    ["/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib", "/lib/", "/snap/", "/etc/init.d/"];

/// Files that are sourced only for their variables, and AWS's and Python's own tools and their installers.
const HARMLESS: [&str; 13] = [
    "os-release",
    "lsb-release",
    "/etc/environment",
    "profile",
    "bashrc",
    "bash_completion",
    "/bin/activate",
    "aws/install",
    "awscli-bundle/install",
    "get-pip.py",
    "amazon-cloudwatch-agent",
    "/cfn-signal",
    "ec2-metadata",
];

/// Words of commands that print only settings for the shell itself, or where a program is installed.
const HARMLESS_OUTPUT: [&str; 4] = ["completion", "ssh-agent", "shellenv", "which"];

impl Boot {
    pub fn unread_scripts(&self) -> Vec<Unread> {
        let runs = Invocation::all(&self.transcript);
        let unread = runs.iter().filter(|run| run.installer.is_none()).filter_map(|run| {
            let place = self.locate(run.step.place.as_ref()).map(|place| place.first_line());
            let (name, is_missing) = match self.script_run_by(run) {
                Some(script) => (script, true),
                None => (self.foreign_join(run)?, false),
            };
            Some(Unread { name: self.spell(&name), is_missing, place })
        });
        let without_address = self.members().iter().filter(|member| member.lacks_address).map(|member| Unread {
            name: format!("the address at which {} joins", member.software.name),
            is_missing: true,
            place: member.place.clone(),
        });
        unread.chain(without_address).unique_by(|unread| unread.name.clone()).collect()
    }

    /// A doubt for the first command that logs in to another machine and joins that one. The command is not followed
    /// there, and this machine's own join says nothing of it.
    pub(super) fn joins_another(&self, source: &FlowSource) -> Option<Flow> {
        let step = self.transcript.steps.iter().find(|step| {
            let words = || step.arguments().iter().chain(&step.input).flat_map(|word| word.split_whitespace());
            matches!(step.program(), "ssh" | "k3sup")
                && words().any(|word| word == "join" || word.starts_with("K3S_URL="))
        })?;
        let reason = format!("what `{}` runs on the other machine is not followed", step.program());
        let help = "run the join in that machine's own user-data or provisioner, or accept this unknown";
        let place = self.locate(step.place.as_ref()).map(|place| place.first_line());
        let headline = format!("cannot tell whether the machines that {} sets up can join", source.name);
        Some(Flow::untraced(source.clone(), Obstacle::unknown(reason, help).at(place).headline(headline)))
    }

    /// The command, if it is the join of a program whose addresses are not known.
    fn foreign_join(&self, run: &Invocation<'_>) -> Option<String> {
        let is_known =
            || self.members().iter().any(|member| member.step == Some(run.index)) || Agent::run_by(run).is_some();
        (run.is_join() && run.program() != "k3sup" && !is_known()).then(|| format!("the join of `{}`", run.program()))
    }

    /// The script's URL or path, if `run` runs one.
    fn script_run_by(&self, run: &Invocation<'_>) -> Option<String> {
        let path = run.words.first()?;
        if let Some(index) = run.step.script_from.or_else(|| self.printed_command(path)) {
            let source = self.transcript.steps.get(index)?;
            if source.words.iter().any(|word| HARMLESS_OUTPUT.contains(&word.as_str())) {
                return None;
            }
            let url = source.arguments().iter().find(|word| word.contains("://"));
            let name = url.map_or_else(|| format!("what `{}` prints", source.program()), |url| url.to_string());
            return Some(name).filter(|name| !name.ends_with("/get-pip.py"));
        }
        let script = if run.program() == Step::INCLUDE {
            run.words.get(1)?.clone()
        } else if self.runs_foreign_code(run) {
            return Some(format!("the code that `{}` is given", run.program()));
        } else if INTERPRETERS.contains(&run.program()) {
            let arguments = &run.arguments;
            // A one-liner, a module or a here-document is in view, and a script that only prints a version does no more.
            arguments.operands.first().filter(|_| !arguments.has("-c -m")).filter(|it| it.as_str() != "-")?.clone()
        } else if CONFIGURERS.contains(&run.program()) || is_own_script(path) || self.is_baked_in(run) {
            path.clone()
        } else {
            return None;
        };
        (!HARMLESS.iter().any(|name| script.contains(name))).then(|| script.to_string())
    }

    /// Whether a one-liner or a here-document in another language was downloaded, or reaches out.
    fn runs_foreign_code(&self, run: &Invocation<'_>) -> bool {
        let reaches_out = |code: &Text| REACHES_OUT.iter().any(|sign| code.contains(sign));
        let words = run.words.get(1..).unwrap_or_default();
        match (run.program(), words) {
            ("awk", _) => words.iter().any(|word| word.contains("system(")),
            ("python" | "python3", [option, code, ..]) if option.as_str() == "-c" => reaches_out(code),
            ("python" | "python3", _) if words.first().is_none_or(|word| word.as_str() == "-") => {
                let is_download = |code: &Text| self.printed_command(&code.part(code.trim())).is_some();
                run.step.input.as_ref().is_some_and(|code| reaches_out(code) || is_download(code))
            }
            _ => false,
        }
    }

    /// Whether it is an unknown program in `/usr/local/bin` that no earlier step can have put there.
    fn is_baked_in(&self, run: &Invocation<'_>) -> bool {
        let mut earlier = self.transcript.steps.iter().take(run.index).flat_map(Step::arguments);
        run.words.first().is_some_and(|path| path.starts_with("/usr/local/bin/"))
            && run.row.names.is_empty()
            && !earlier.any(|word| word.contains("/usr/local") || word.contains(run.program()))
    }

    /// The step whose output is run as a whole command, as in `eval "$(...)"`.
    fn printed_command(&self, word: &Text) -> Option<usize> {
        self.transcript.sources(word).first().copied().filter(|_| word.chars().all(Hole::is_mark))
    }
}

/// Whether a program is one that somebody put into the image or unpacked at boot.
fn is_own_script(path: &str) -> bool {
    let is_installed = SYSTEM_FOLDERS.iter().any(|folder| path.trim_start_matches(Hole::is_mark).starts_with(folder))
        || path.starts_with("/usr/local/bin/")
        || !path.contains('/');
    path.ends_with(".sh") || path.ends_with(".py") || path.chars().all(Hole::is_mark) || !is_installed
}
