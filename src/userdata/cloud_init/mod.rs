//! What cloud-init does with the parts of user-data: it saves the scripts and merges the cloud-configs, and then runs its modules.

mod config;
mod jinja;
mod merge;
mod modules;
mod write_files;

use std::collections::BTreeMap;

use super::shell::Shell;
use super::{Flaw, Gap, ImageFamily, Part, PartKind, Skip, Stage, Step, Text, code_lines};
use crate::logic::{Truth, Undecided};
use crate::userdata::Fate;
use config::Yaml;

/// Words that show the image to be Amazon Linux 2.
const AMAZON_LINUX: [&str; 3] = ["amazon-linux-extras", "/etc/eks/", "/etc/ecs/"];
/// The type of a part for EKS's nodeadm, which Amazon Linux 2 lacks.
const NODE_CONFIG: &str = "application/node.eks.aws";
/// This shows that the image may be Amazon Linux 2.
const YUM: &str = "yum ";

struct CloudInit<'s, 'k> {
    shell: &'s mut Shell<'k>,
    parts: &'s [Part],
    config: Yaml,
    /// The user's scripts by file name, which is the order that they run in.
    scripts: BTreeMap<String, Vec<Text>>,
}

/// Follows all of cloud-init's first boot.
pub fn boot(parts: &[Part], shell: &mut Shell<'_>) {
    shell.enter(Stage::Init);
    let mut cloud_init = CloudInit { shell, parts, config: Yaml::default(), scripts: BTreeMap::new() };
    for (number, part) in (1..).zip(parts) {
        cloud_init.take(part, part.name.as_deref().map_or(format!("part-{number:03}"), file_name));
    }
    cloud_init.run_modules();
}

fn first_line(text: &Text) -> Option<crate::source::Span> {
    text.place_of(text.len() - text.trim_start().len()..text.len()).map(|place| place.first_line())
}

/// The name that a part is saved under.
fn file_name(given: &str) -> String {
    given.replace('/', "_").chars().filter(|c| c.is_ascii_alphanumeric() || "_-.()".contains(*c)).collect()
}

impl CloudInit<'_, '_> {
    fn take(&mut self, part: &Part, name: String) {
        // What starts with a value that is not known may well have the right first line.
        let starts_open = self.shell.is_open(part.text.split_whitespace().next().unwrap_or_default());
        let flaw = if starts_open { None } else { part.flaw.as_ref() };
        if part.text.trim().is_empty()
            || flaw.is_some_and(|(flaw, place)| self.shell.report(flaw.skip(place.clone())) == Fate::Dropped)
        {
            return;
        }
        let (text, kind) = if part.media_type == "text/jinja2" {
            let Some(text) = jinja::render(&part.text, part.kind, self.shell) else { return };
            let kind = PartKind::of(&text);
            (text, kind)
        } else {
            (part.text.clone(), part.kind)
        };
        let is_excused = starts_open || flaw.is_some();
        match kind {
            PartKind::Script if is_excused || self.has_interpreter(&text) => self.save(part, name, text),
            PartKind::Script => {}
            PartKind::BootHook => {
                let script = text.part(text.strip_prefix("#cloud-boothook").unwrap_or(&text).trim_start());
                if is_excused || self.has_interpreter(&script) {
                    self.shell.run_script(script);
                }
            }
            PartKind::Include => self.include(&text),
            PartKind::CloudConfig => {
                if let Some(config) = config::parse(&text, self.shell) {
                    merge::add(&mut self.config, config, part.merge_type.as_deref(), first_line(&text), self.shell);
                }
            }
            PartKind::Other if part.media_type == NODE_CONFIG => {}
            PartKind::Other => self.shell.add_gap(Gap {
                reason: "only a shell script that starts with `#!` and a `#cloud-config` are followed".to_owned(),
                place: first_line(&text),
            }),
        }
    }

    fn has_interpreter(&mut self, script: &Text) -> bool {
        let line = script.lines().next().filter(|line| !self.shell.is_open(line));
        if let Some(flaw) = line.and_then(Flaw::of_interpreter_line) {
            return self.shell.report(flaw.skip(first_line(script))) == Fate::Followed;
        }
        if script.starts_with("#!") || self.runs_headless_scripts() == Ok(true) {
            return true;
        }
        let skip = Flaw::NoInterpreter.skip(first_line(script));
        if self.runs_headless_scripts() == Ok(false) {
            return self.shell.report(skip) == Fate::Followed;
        }
        let reason =
            "the first two characters of this script are not `#!`, so it runs only on Amazon Linux 2".to_owned();
        self.shell.add_gap(Gap { reason, place: skip.place });
        true
    }

    fn runs_headless_scripts(&self) -> Truth {
        let mentions =
            |word: &str| self.parts.iter().any(|part| code_lines(&part.text).any(|line| line.contains(word)));
        match self.shell.knowledge().image() {
            Some(ImageFamily::Debian | ImageFamily::Other) => Ok(false),
            Some(ImageFamily::AmazonLinux2) => Ok(true),
            None if self.parts.iter().any(|part| part.media_type == NODE_CONFIG) => Ok(false),
            None if AMAZON_LINUX.into_iter().any(mentions) => Ok(true),
            None if !mentions(YUM) => Ok(false),
            None => Err(Undecided),
        }
    }

    fn save(&mut self, part: &Part, name: String, script: Text) {
        if let Some(frequency) = part.media_type.strip_prefix("text/x-shellscript-") {
            let path = format!("{}{frequency}/{name}", modules::SCRIPTS);
            self.shell.write_file(&path, script, false);
            return self.shell.set_executable(&path, true);
        }
        let saved = self.scripts.entry(name.clone()).or_default();
        if let Some(earlier) = saved.last().filter(|earlier| **earlier != script) {
            let reason = format!("a later part has the file name `{name}` too, and replaces this script");
            if self.shell.report(Skip::new(reason, "give each part a file name of its own", first_line(earlier)))
                == Fate::Dropped
            {
                saved.clear();
            }
        }
        saved.retain(|earlier| *earlier != script);
        saved.push(script);
    }

    /// An `#include` part is a download for each of its lines.
    fn include(&mut self, text: &Text) {
        let lines =
            text.lines().map(|line| line.trim_start_matches("#include-once").trim_start_matches("#include").trim());
        for url in lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| text.part(line)) {
            let place = url.place();
            self.shell.record(vec![Step::INCLUDE.into(), url], place);
        }
    }
}
