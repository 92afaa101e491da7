//! What a first boot does, as far as its user-data tells: the programs started and the files left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Text;
use crate::source::Span;

/// Holes stand in text as characters of the last private-use plane, so they pass through any quoting.
const FIRST_HOLE: u32 = 0x10_0000;
/// The most texts that [`Transcript::choices`] gives.
const MAX_CHOICES: usize = 16;
const MAX_CHOICE_BYTES: usize = 32 << 10;

#[derive(Debug, Default)]
pub struct Transcript {
    /// In the order run. Both arms of a branch that cannot be decided are here.
    pub steps: Vec<Step>,
    /// As last written, by path. A path is relative where the working directory is not known.
    pub files: BTreeMap<String, File>,
    /// The variables of the outermost scripts, as those left them.
    pub variables: BTreeMap<String, Text>,
    pub hostname: Option<Text>,
    /// What could not be followed.
    pub gaps: Vec<Gap>,
    pub(super) holes: Vec<Hole>,
}

#[derive(Clone, Debug)]
pub struct File {
    pub text: Text,
    /// How many steps had started when it was written.
    pub after_steps: usize,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub reason: String,
    pub place: Option<Span>,
}

/// A stretch of text that only the running machine knows.
#[derive(Clone, Debug)]
pub enum Hole {
    /// What the step with this index prints or downloads.
    Output(usize),
    /// A variable that no script sets, or an expansion that is not evaluated, as written.
    Expansion(String),
    /// The contents of a file that no script writes.
    File(String),
    /// One of these, by a branch that cannot be decided.
    Either(Vec<Text>),
}

/// A program that is started. Builtins, functions and scripts whose text is known are followed instead.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The program and its arguments, without wrappers such as `sudo`.
    pub words: Vec<Text>,
    pub environment: Rc<BTreeMap<String, Text>>,
    pub input: Option<Text>,
    pub place: Option<Span>,
    /// The program is a script that the step with this index downloaded or printed.
    pub script_from: Option<usize>,
    /// It is under a condition that cannot be decided.
    pub conditional: bool,
    /// The values that those conditions test, holes included.
    pub guard: Rc<str>,
    /// The script does not wait for it.
    pub background: bool,
    pub retry: Retry,
    /// The script expects that it may fail, as in `|| true`.
    pub tolerated: bool,
    /// Steps that share this number stand in for one another, as in `a || b`.
    pub alternatives: Option<usize>,
    /// If it fails, the script ends or skips what was to follow, as under `set -e` or before `&&`.
    pub vital: bool,
    /// It runs under `timeout`.
    pub timed: bool,
}

/// How long a step is repeated until it works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retry {
    #[default]
    Never,
    Bounded,
    Forever,
}

impl Step {
    /// The program of the step that stands for cloud-config's `packages` and its kin.
    pub const PACKAGES: &str = "#packages";
    /// The program of the step that stands for a line of an `#include` part.
    pub const INCLUDE: &str = "#include";

    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    pub fn arguments(&self) -> &[Text] {
        self.words.get(1..).unwrap_or_default()
    }
}

impl Hole {
    pub fn is_mark(c: char) -> bool {
        u32::from(c) >= FIRST_HOLE
    }

    pub(super) fn is_in(text: &str) -> bool {
        // Every mark starts with this byte, and no other character does.
        text.as_bytes().contains(&0xF4)
    }
}

impl Transcript {
    /// Adds a hole and gives its mark. Past the last mark, holes share one that stands for nothing.
    pub(super) fn mark(&mut self, hole: Hole, place: Option<Span>) -> Text {
        let index = u32::try_from(self.holes.len()).ok();
        let mark = index.and_then(|index| char::from_u32(FIRST_HOLE + index)).filter(|mark| *mark < char::MAX);
        if mark.is_some() {
            self.holes.push(hole);
        }
        Text::derived(mark.unwrap_or(char::MAX).encode_utf8(&mut [0; 4]), place)
    }

    /// What `mark` stands for, if it is the mark of a hole.
    pub fn hole(&self, mark: char) -> Option<&Hole> {
        self.holes.get(usize::try_from(u32::from(mark).checked_sub(FIRST_HOLE)?).ok()?)
    }

    /// The file whose path is `ending`, or ends in it after a slash.
    pub fn file(&self, ending: &str) -> Option<&File> {
        let ending = ending.trim_start_matches("./");
        let ends = |path: &str| path.strip_suffix(ending).is_some_and(|folder| folder.ends_with('/'));
        self.files.get(ending).or_else(|| self.files.iter().find(|(path, _)| ends(path)).map(|(_, file)| file))
    }

    /// The texts that `text` can be, with each [`Hole::Either`] filled in as far as they stay few and small.
    pub fn choices(&self, text: &Text) -> Vec<Text> {
        let (mut done, mut open) = (Vec::new(), vec![text.clone()]);
        let mut rounds = 0..MAX_CHOICES;
        while let Some(text) = open.pop() {
            let either = text.chars().find_map(|mark| match self.hole(mark) {
                Some(Hole::Either(options)) => Some((mark.to_string(), options)),
                _ => None,
            });
            let fits = |(mark, options): &(String, &Vec<Text>)| {
                let copies = text.matches(mark).count();
                let is_small = |option: &Text| text.len() + option.len() * copies <= MAX_CHOICE_BYTES;
                done.len() + open.len() + options.len() <= MAX_CHOICES && options.iter().all(is_small)
            };
            match either.filter(|either| fits(either) && rounds.next().is_some()) {
                Some((mark, options)) => open.extend(options.iter().rev().map(|option| text.replacing(&mark, option))),
                None => done.push(text),
            }
        }
        done
    }

    /// The steps whose output went into `text`, directly or through pipes and filters, in order.
    pub fn sources(&self, text: &str) -> BTreeSet<usize> {
        let (mut steps, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut open = vec![text];
        while let Some(text) = open.pop() {
            for mark in text.chars().filter(|mark| Hole::is_mark(*mark) && seen.insert(*mark)) {
                match self.hole(mark) {
                    Some(Hole::Either(options)) => open.extend(options.iter().map(Text::as_str)),
                    Some(Hole::Output(index)) => {
                        steps.insert(*index);
                        open.extend(self.steps.get(*index).and_then(|step| step.input.as_deref()));
                    }
                    _ => {}
                }
            }
        }
        steps
    }
}
