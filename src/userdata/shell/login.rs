//! What a user who logs in cannot do without `sudo`.

use super::Shell;
use super::variables::PLAIN_USER;
use crate::userdata::{Fate, Skip, Text};

/// No image lets anyone but root make a file directly in one of these.
const ROOTS_FOLDERS: [&str; 7] =
    ["/etc", "/etc/systemd/system", "/opt", "/root", "/usr/bin", "/usr/local/bin", "/usr/local/sbin"];
/// The programs that can change that.
const OPENERS: [&str; 5] = ["chown", "chmod", "chgrp", "setfacl", "install"];

impl Shell<'_> {
    pub fn run_as(&mut self, user: &str, script: Text) {
        self.variables.set(PLAIN_USER, Some(user.into()));
        self.run_as_login(script);
        self.variables.set(PLAIN_USER, None);
    }

    /// Blames a command that needs root. A script that tests who it is, or whether the command works, expects that.
    pub(super) fn fails_without_root(&mut self, words: &[Text]) -> bool {
        let (Some(user), Some(program)) = (self.variables.get(PLAIN_USER), words.first()) else { return false };
        if self.context.conditional || self.context.tested || !self.knowledge.needs_root(words) {
            return false;
        }
        let reason = format!("this runs as {}, and `{}` needs root", user.as_str(), program.as_str());
        self.report(Skip::new(reason, "put `sudo` before it", program.place())) == Fate::Dropped
    }

    pub(super) fn note_opened_folders(&mut self, program: &str, arguments: &[Text]) {
        if !OPENERS.contains(&program) {
            return;
        }
        for folder in ROOTS_FOLDERS {
            let may_name_it =
                |word: &Text| word.starts_with(folder) || folder.starts_with(word.as_str()) || self.is_open(word);
            if arguments.iter().any(may_name_it) {
                self.opened_folders.insert(folder);
            }
        }
    }

    pub fn refuses_upload(&mut self, user: &str, path: &Text) -> bool {
        let Some((folder, _)) = path.rsplit_once('/') else { return false };
        let is_closed = ROOTS_FOLDERS.contains(&folder) && !self.opened_folders.contains(folder);
        if !is_closed || self.files.get(path).is_some() || !self.transcript.gaps.is_empty() {
            return false;
        }
        let reason = format!("this is uploaded as {user}, who cannot write in {folder}, and Terraform stops there");
        self.report(Skip::new(reason, "upload it to /tmp, and move it with `sudo`", path.place())) == Fate::Dropped
    }
}
