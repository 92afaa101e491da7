//! Standard input and output, and their redirections.

use super::syntax::{Redirect, ShellCommand};
use super::{ExitStatus, Shell};
use crate::userdata::Text;

#[derive(Default)]
pub struct Streams {
    /// What is left to read, if it is known.
    pub input: Option<Text>,
    /// What has been printed, while something reads it.
    pub output: Option<Text>,
    /// How many readers of output are inside one another.
    pub captures: usize,
}

impl Shell<'_> {
    pub(super) fn print(&mut self, text: &Text) {
        if self.spend(text.footprint())
            && let Some(output) = &mut self.streams.output
        {
            output.push(text);
        }
    }

    pub(super) fn capture(&mut self, run: impl FnOnce(&mut Self) -> ExitStatus) -> (Text, ExitStatus) {
        let outer = self.streams.output.replace(Text::default());
        self.streams.captures += 1;
        let status = run(self);
        self.streams.captures -= 1;
        (std::mem::replace(&mut self.streams.output, outer).unwrap_or_default(), status)
    }

    pub(super) fn with_input(&mut self, input: Option<Text>, run: impl FnOnce(&mut Self) -> ExitStatus) -> ExitStatus {
        let outer = std::mem::replace(&mut self.streams.input, input);
        let status = run(self);
        self.streams.input = outer;
        status
    }

    pub(super) fn redirected(&mut self, command: &ShellCommand) -> ExitStatus {
        let (mut input, mut target, mut socket) = (None, None, None);
        // The shell empties an output file before the command can read it, but after it has expanded the words.
        let expands_first =
            |shell: &Self| ["$(", "`", "<<"].iter().any(|sign| shell.written(&command.range).contains(sign));
        for redirect in &command.redirects {
            match redirect {
                Redirect::Output { path, append } => {
                    let path = self.expand(path);
                    socket = socket.or_else(|| socket_words(&path));
                    let is_known = self.files.get(&self.resolve(&path)).is_some() && !self.context.conditional;
                    if !append && is_known && !expands_first(self) {
                        self.replace_text(&path, Text::default());
                    }
                    target = Some((path, *append));
                }
                Redirect::Other { path, writes } => {
                    let path = self.expand(path);
                    socket = socket.or_else(|| socket_words(&path));
                    if *writes {
                        self.mark_stale(&path);
                    }
                }
                Redirect::OutputAway => target = Some(("/dev/null".into(), false)),
                _ => {}
            }
        }
        for redirect in &command.redirects {
            match redirect {
                Redirect::Input(path) => {
                    let path = self.expand(path);
                    socket = socket.or_else(|| socket_words(&path));
                    input = Some(self.read_file(&path));
                }
                Redirect::HereDocument(index) => {
                    let script = self.script.clone();
                    input = script.here_documents.get(*index).map(|body| self.expand(body));
                }
                Redirect::HereString(word) => {
                    self.needs_bash("`<<<`", &command.range);
                    input = Some(Text::join([&self.expand(word), &"\n".into()], ""));
                }
                _ => {}
            }
        }
        if let Some(words) = socket {
            self.record(words, self.place_of(&command.range));
            return ExitStatus::Likely(true);
        }
        let run = |shell: &mut Self| match input {
            Some(_) => shell.with_input(input, |shell| shell.form(command)),
            None => shell.form(command),
        };
        let Some((path, append)) = target.filter(|(path, _)| path.as_str() != "/dev/stdout") else { return run(self) };
        let (output, status) = self.capture(run);
        self.redirect_to(&path, output, append);
        // What the rest of the script prints goes there too.
        if self.written(&command.range).starts_with("exec ") {
            self.mark_stale(&path);
        }
        status
    }
}

/// Bash opens a connection for `/dev/tcp/HOST/PORT`, which is recorded as the `nc` that would do the same.
fn socket_words(path: &Text) -> Option<Vec<Text>> {
    let (host, port) = path.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(vec!["nc".into(), path.part(host), path.part(port)])
}
