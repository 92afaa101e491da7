//! What becomes of Bash's own syntax and builtins where `/bin/sh` is dash, as on Debian and Ubuntu.

use std::ops::Range;

use super::{Jump, Shell};
use crate::userdata::{Fate, Gap, ImageFamily, Skip, Text};

const BASH_ONLY: [&str; 9] = ["[[", "source", "declare", "typeset", "let", "pushd", "popd", "mapfile", "readarray"];

const HELP: &str = "start the script with `#!/bin/bash` and do not give it to `sh`; `runcmd`, `bootcmd` and `inline` \
    run in /bin/sh, so move these lines to a script, or into `bash -c`";

impl Shell<'_> {
    pub(super) fn is_dash(&self, program: &str) -> bool {
        match program.rsplit('/').next() {
            Some("sh") => self.knowledge.image() == Some(ImageFamily::Debian),
            name => name == Some("dash"),
        }
    }

    /// dash ends the script at syntax that only Bash has.
    pub(super) fn needs_bash(&mut self, syntax: &str, range: &Range<usize>) {
        if self.options.is_dash
            && self.jump.is_none()
            && self.blame_dash(&format!("ends the script at {syntax}"), range)
        {
            self.jump = Some(Jump::Exit { ok: false });
        }
    }

    /// Whether `program` is not found, being a builtin of Bash alone.
    pub(super) fn dash_lacks(&mut self, program: &str, range: &Range<usize>) -> bool {
        self.options.is_dash && BASH_ONLY.contains(&program) && self.blame_dash(&format!("has no `{program}`"), range)
    }

    /// Whether a test fails for its `==`.
    pub(super) fn dash_refuses_test(&mut self, words: &[Text], range: &Range<usize>) -> bool {
        self.options.is_dash
            && words.iter().any(|word| word.as_str() == "==")
            && self.blame_dash("fails any test that has `==` in place of `=`", range)
    }

    /// Only the image's release tells whether its dash has `pipefail`.
    pub(super) fn needs_pipefail(&mut self, word: &Text) {
        if !self.options.is_dash {
            return;
        }
        match self.knowledge.dash_has_pipefail() {
            Some(true) => {}
            Some(false) => {
                if self.report(Skip::new(
                    "/bin/sh is dash here, which ends the script at `pipefail`",
                    HELP,
                    word.place(),
                )) == Fate::Dropped
                {
                    self.jump = Some(Jump::Exit { ok: false });
                }
            }
            None => {
                let reason =
                    "/bin/sh is dash here, which ends the script at `pipefail` up to Ubuntu 24.04 and Debian 12";
                self.add_gap(Gap { reason: reason.to_owned(), place: word.place() });
            }
        }
    }

    fn blame_dash(&mut self, what: &str, range: &Range<usize>) -> bool {
        self.report(Skip::new(format!("/bin/sh is dash here, which {what}"), HELP, self.place_of(range)))
            == Fate::Dropped
    }
}
