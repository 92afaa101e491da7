//! The mistakes in how user-data starts or is wrapped for which cloud-init passes over a part.

use super::{PartKind, Skip};
use crate::source::Span;

/// Keys that show YAML to be meant as a cloud-config.
const CLOUD_CONFIG_KEYS: [&str; 5] = ["runcmd", "bootcmd", "write_files", "packages", "package_update"];
/// Starts of lines that show text to be meant as a script.
const COMMANDS: [&str; 12] = [
    "sudo ",
    "curl ",
    "wget ",
    "export ",
    "set -",
    "apt-get ",
    "yum ",
    "dnf ",
    "systemctl ",
    "kubeadm ",
    "k3s ",
    "echo ",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    ByteOrderMark,
    NoScriptHeader,
    NoCloudConfigHeader,
    /// cloud-init takes it for a script, but the kernel finds no `#!` in its first two bytes.
    NoInterpreter,
    /// The kernel hands the interpreter all the rest of the `#!` line as one argument.
    InterpreterArguments,
    /// `#cloud-config` below a `#!` line.
    CloudConfigAsScript,
    TemplateHeaderNotFirst,
    MimeNotFirst,
    NoMimeVersion,
    BoundaryNotFound(String),
    UnknownType(String),
    /// base64 or MIME inside a part whose headers do not say so.
    WrappedTwice,
}

impl Flaw {
    pub(super) fn skip(&self, place: Option<Span>) -> Skip {
        let (reason, help): (String, String) = match self {
            Self::ByteOrderMark => (
                "a byte-order mark stands before the first line, so cloud-init does not run what follows".into(),
                "save the file as UTF-8 without a byte-order mark".into(),
            ),
            Self::NoScriptHeader => (
                "this script does not start with `#!`, so cloud-init ignores it".into(),
                "make `#!/bin/bash` the very first line, above any comment".into(),
            ),
            Self::NoCloudConfigHeader => (
                "this YAML does not start with `#cloud-config`, so cloud-init ignores it".into(),
                "make `#cloud-config` the very first line, with no space after the `#`".into(),
            ),
            Self::NoInterpreter => (
                "the first two characters of this script are not `#!`, so cloud-init cannot execute it".into(),
                "start it with `#!/bin/bash`, after no blank line or indentation; `<<-EOT` takes off the indentation that all lines share".into(),
            ),
            Self::InterpreterArguments => (
                "the kernel passes all that follows the interpreter's path as one argument, so this script never starts".into(),
                "write `#!/bin/bash` alone, and give its options to `set` on the next line".into(),
            ),
            Self::CloudConfigAsScript => (
                "this cloud-config starts with `#!`, so cloud-init runs its YAML as a script".into(),
                "make `#cloud-config` the very first line".into(),
            ),
            Self::TemplateHeaderNotFirst => (
                "blanks stand before `## template: jinja`, so cloud-init ignores the template".into(),
                "make `## template: jinja` the very first line, not indented".into(),
            ),
            Self::MimeNotFirst => (
                "the MIME headers are indented or follow a blank line, so cloud-init ignores all the parts".into(),
                "start the user-data with `Content-Type:`, not indented; `<<-EOT` takes off the indentation that all lines share".into(),
            ),
            Self::NoMimeVersion => (
                "there is no `MIME-Version` header, so cloud-init ignores all the parts".into(),
                "add the line `MIME-Version: 1.0` below the first `Content-Type`".into(),
            ),
            Self::BoundaryNotFound(boundary) => (
                format!("no line is `--{boundary}`, so cloud-init finds no parts"),
                format!("put the line `--{boundary}` before each part, and `--{boundary}--` after the last"),
            ),
            Self::UnknownType(media_type) => (
                format!("cloud-init ignores a part of the type `{media_type}`"),
                "give it the type `text/x-shellscript` or `text/cloud-config`".into(),
            ),
            Self::WrappedTwice => (
                "this part holds base64 or MIME that its headers do not announce, so cloud-init does not unwrap it".into(),
                "give the part its plain text, as from `file()` or `templatefile()`".into(),
            ),
        };
        Skip::new(reason, help, place)
    }

    pub(super) fn of_interpreter_line(line: &str) -> Option<Self> {
        let words: Vec<&str> = line.strip_prefix("#!")?.split_whitespace().take(3).collect();
        // `env -S` splits that argument itself.
        matches!(words[..], [_, option, _] if !option.starts_with("-S")).then_some(Self::InterpreterArguments)
    }

    pub(super) fn of_script(text: &str) -> Option<Self> {
        let mut lines = text.lines().skip(1).filter(|line| !line.trim().is_empty());
        let is_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| CLOUD_CONFIG_KEYS.contains(&key));
        (lines.next()?.trim() == "#cloud-config" && lines.any(is_key)).then_some(Self::CloudConfigAsScript)
    }

    /// What text without a first line that cloud-init knows was meant to be, if that shows.
    pub(super) fn of_headless(text: &str) -> Option<(PartKind, Self)> {
        let lines = || text.lines().map(str::trim_start);
        let margin =
            text.lines().find(|line| !line.trim().is_empty()).map_or(0, |line| line.len() - line.trim_start().len());
        let mut keys =
            text.lines().filter_map(|line| Some(line.get(margin..)?.split_once(':')?.0.trim_matches(['"', '{'])));
        let is_shebang =
            |line: &str| ["#!/", "#! /", "# !/", "!#/", "!/bin/", "#/bin/"].iter().any(|it| line.starts_with(it));
        let mut code = lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        // YAML, TOML, JSON and PowerShell for some other reader may quote a script.
        let is_data = |line: &str| {
            line.starts_with(['{', '<', '-'])
                || line.starts_with("[s")
                || line.split(' ').next().is_some_and(|it| it.ends_with(':'))
        };
        if keys.any(|key| CLOUD_CONFIG_KEYS.contains(&key)) {
            Some((PartKind::CloudConfig, Self::NoCloudConfigHeader))
        } else if code.next().is_some_and(is_data) {
            None
        } else {
            let is_code = |line: &str| is_shebang(line) || COMMANDS.iter().any(|command| line.starts_with(command));
            lines().any(is_code).then_some((PartKind::Script, Self::NoScriptHeader))
        }
    }
}
