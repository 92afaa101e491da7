//! Records a program as a step, with the little that the rest of the script can see of it.

use std::ops::Range;
use std::rc::Rc;

use super::options::ParsedOptions;
use super::{ExitStatus, Shell};
use crate::source::Span;
use crate::userdata::{Environment, Gap, Hole, Step, Text};

/// Programs that print a part of the file that they are given last.
const READERS: [&str; 9] = ["grep", "egrep", "head", "tail", "awk", "sed", "cut", "jq", "sort"];

/// Programs that answer a question, so that failing is as likely as working.
const PROBES: &str = "grep egrep which type hash command id getent pgrep pidof fuser lsof ls stat mountpoint findmnt blkid dpkg rpm diff cmp";

/// Programs that may rewrite the files that they name, each with what an argument must hold for that.
const EDITORS: [(&str, &str); 14] = [
    ("perl", "-"),
    ("python", ""),
    ("python3", ""),
    ("yq", "-i"),
    ("awk", ">"),
    ("awk", "inplace"),
    ("sort", "-o"),
    ("find", "-exec"),
    ("find", "-delete"),
    ("dd", "of="),
    ("truncate", ""),
    ("patch", ""),
    ("sponge", ""),
    ("crudini", ""),
];

impl Shell<'_> {
    /// Adds a step for a program, and gives its index.
    pub fn record(&mut self, words: Vec<Text>, place: Option<Span>) -> usize {
        let (index, bytes) = (self.step_count(), self.files.snapshot(&mut self.transcript));
        self.spend(bytes);
        self.spend(self.streams.input.as_ref().map_or(0, Text::footprint));
        let step = Step {
            words,
            environment: self.environment(),
            input: self.streams.input.clone(),
            place,
            conditional: self.context.conditional,
            branch: self.context.branch,
            scheduled: self.context.scheduled,
            guard: self.forks.guard.clone(),
            background: self.context.background,
            vital: self.failure_is_fatal(),
            stage: self.context.stage,
            ..Step::default()
        };
        self.transcript.steps.push(step);
        index
    }

    /// Adds a step, and gives what it prints.
    pub fn output_of(&mut self, words: Vec<Text>, place: Option<Span>) -> Text {
        let index = self.record(words, place);
        self.printed_by(index)
    }

    fn printed_by(&mut self, index: usize) -> Text {
        let Some(step) = self.transcript.steps.get(index) else { return Text::default() };
        match (self.knowledge.output_of(step), step.place.clone()) {
            (Some(answer), place) => Text::derived(&answer, place),
            (None, place) => self.transcript.mark(Hole::Output(index), place),
        }
    }

    /// Adds the `curl` that would fetch `url`, and gives what it gets.
    pub fn download(&mut self, url: Text, may_fail: bool) -> Text {
        let (first, place) = (self.step_count(), url.place());
        let text = self.output_of(vec!["curl".into(), url], place);
        for step in self.steps_since(first) {
            step.tolerated = may_fail;
        }
        text
    }

    /// The same for a download that must work, and that has these variables alone.
    pub fn download_through(&mut self, url: Text, environment: &Environment) -> Text {
        let first = self.step_count();
        let text = self.download(url, false);
        for step in self.steps_since(first) {
            step.environment = Rc::new(environment.clone());
        }
        text
    }

    pub(super) fn program(&mut self, words: Vec<Text>, range: Range<usize>) -> ExitStatus {
        let index = self.record(words, self.place_of(&range));
        let Some(step) = self.transcript.steps.get(index) else { return ExitStatus::Unknown };
        let asks = step.arguments().iter().any(|word| word.starts_with("is-") || word.as_str() == "status");
        let asks = asks && matches!(step.program(), "systemctl" | "service");
        let status = if asks || PROBES.split(' ').any(|it| it == step.program()) {
            ExitStatus::Unknown
        } else {
            ExitStatus::Likely(true)
        };
        if status == ExitStatus::Unknown {
            self.forks.undecided = step.words.iter().chain(&step.input).map(Text::as_str).collect();
        }
        let (saved_to, prints) = self.download_target(step.program(), step.arguments());
        let reads_file = step.input.is_none() && READERS.contains(&step.program());
        let file = if reads_file { step.arguments().last().cloned() } else { None };
        let fetched = self.knowledge.files_fetched_by(step);
        let runs_chmod = step.arguments().iter().any(|word| word.as_str() == "chmod");
        if saved_to.is_some() || self.streams.output.is_some() {
            let output = self.printed_by(index);
            if prints {
                self.print(&output);
            }
            if let Some(path) = &saved_to {
                self.write_file(path, output.clone(), false);
            }
        }
        for (path, text) in fetched {
            self.write_file(&path, text, false);
        }
        // What went into the file goes into the output, as if it had been piped.
        let read = file.and_then(|path| self.known_file(&path));
        if read.is_some()
            && let Some(step) = self.transcript.steps.get_mut(index)
        {
            step.input = read;
        }
        if runs_chmod {
            self.allow_execute("*");
        }
        self.note_edits(index);
        self.ask_systemd(index);
        self.ask_cron(index);
        status
    }

    /// What an editor makes of a file is not known. If it is given a URL, that may be an address which the boot dials.
    fn note_edits(&mut self, index: usize) {
        let Some(step) = self.transcript.steps.get(index) else { return };
        let holds = |text: &str| step.arguments().iter().any(|word| word.contains(text));
        if !EDITORS.iter().any(|(name, sign)| *name == step.program() && holds(sign)) {
            return;
        }
        let (words, has_url, place) = (Text::join(step.arguments(), " "), holds("://"), step.place.clone());
        for path in words.split([' ', '"', '\'', '(', ')', '=', ',', '}']).filter(|path| !path.is_empty()) {
            if self.mark_stale(path) && has_url && !path.ends_with(".py") {
                self.add_gap(Gap {
                    reason: format!("what this makes of {path} is not followed"),
                    place: place.clone(),
                });
            }
        }
    }

    /// The file that a downloader saves to, and whether the program prints.
    fn download_target(&self, program: &str, arguments: &[Text]) -> (Option<String>, bool) {
        let url = arguments.iter().find(|word| word.contains("://"));
        let remote = url.and_then(|url| url.split('?').next()?.rsplit('/').next());
        let (path, options) = match program {
            "curl" => {
                let options = ParsedOptions::new(arguments, "o output output-dir w write-out H X d u m x A");
                let remote = if options.has("O remote-name") { remote } else { None };
                let path = options.value("o output").map(Text::as_str).or(remote);
                (path.map(str::to_owned), options)
            }
            "wget" => {
                let options = ParsedOptions::new(arguments, "O output-document P directory-prefix");
                (options.value("O output-document").map(Text::as_str).or(remote).map(str::to_owned), options)
            }
            "scp" => {
                let [.., from, to] = arguments else { return (None, false) };
                if to.contains(':') {
                    return (None, false);
                }
                let source = from.split_once(':');
                return (source.map(|(_, path)| self.destination(path, to)), false);
            }
            "aws" if arguments.iter().any(|word| word.as_str() == "get-object") => {
                let options = ParsedOptions::new(arguments, "bucket key region profile endpoint-url version-id");
                return (options.operands.get(2).map(|path| path.to_string()), true);
            }
            "aws" => {
                let mut operands = arguments.iter().skip_while(|word| !word.starts_with("s3://"));
                let copied =
                    operands.next().zip(operands.next()).filter(|(_, to)| !to.starts_with('-') && !to.contains("://"));
                return (copied.map(|(from, to)| self.destination(from, to)), copied.is_none());
            }
            _ => return (None, true),
        };
        let path = path.filter(|path| !matches!(path.as_str(), "" | "-" | "/dev/stdout"));
        let folder = if options.has("output-document") { None } else { options.value("output-dir P directory-prefix") };
        let prints = path.is_none() || (program == "curl" && options.has("w write-out"));
        (path.map(|path| folder.map_or(path.clone(), |folder| format!("{}/{path}", folder.as_str()))), prints)
    }
}
