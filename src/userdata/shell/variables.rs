//! Variables, arrays and arguments, and which of them a process hands to its children.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::Shell;
use super::parse::name_length;
use super::store::{Changes, Checkpoint, JournaledMap};
use crate::userdata::{Environment, Hole, Text};

/// An array is one text, so that branches merge it as they do any value: this, and then each element with its end.
const ARRAY_START: &str = "\u{1e}";
pub const ELEMENT_END: &str = "\u{1f}";

/// `$@` is kept as an array of this name.
pub const ARGUMENTS: &str = "@";
pub const USER_ID: &str = "EUID";
pub const FOLDER: &str = "PWD";
/// Set where nobody has logged in, as under cloud-init, so that `HOME` is unset.
pub const NO_HOME: &str = "(no-home)";
/// The user who has logged in, until a command becomes another. Unset for root.
pub const PLAIN_USER: &str = "(plain-user)";
/// Set once text that is not known has run in this shell, and may have set any variable.
const UNREAD: &str = "(unread)";

/// What the shell, systemd or a login may set, besides the names that start with `BASH`, `SSH_`, `SUDO_` or `XDG_`.
const PRESET: &str = "PATH PWD OLDPWD USER LOGNAME SHELL SHLVL LANG TERM UID EUID PPID GROUPS RANDOM SRANDOM SECONDS \
    EPOCHSECONDS EPOCHREALTIME LINENO FUNCNAME PIPESTATUS OSTYPE HOSTTYPE MACHTYPE HOSTNAME SHELLOPTS PS4 _ \
    INSTANCE_ID INVOCATION_ID JOURNAL_STREAM MAINPID";

/// What may be said of a variable besides its value. Each is kept as a variable too, and so is undone with them.
#[derive(Clone, Copy, Debug)]
pub enum VariableAttribute {
    Exported,
    /// Only some arms of an undecided branch set it.
    MaybeUnset,
    /// Its elements are variables of their own, named `name[key]`.
    Associative,
    /// `declare` has given it behaviour that is not followed.
    Opaque,
    ReadOnly,
}

pub enum VariableState {
    Set(Text),
    MaybeUnset(Text),
    Unset,
    Unknown,
}

#[derive(Default)]
pub struct Variables {
    store: JournaledMap,
    /// The names that have had an attribute, which spares looking for those of the rest.
    attributed: BTreeSet<String>,
    /// The exported variables, until one changes.
    environment: Option<Rc<Environment>>,
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

pub fn is_array(value: &str) -> bool {
    value.starts_with(ARRAY_START)
}

pub fn ends_element(c: char) -> bool {
    ELEMENT_END.starts_with(c) || ARRAY_START.starts_with(c)
}

pub fn array(elements: &[Text]) -> Text {
    let mut array = Text::from(ARRAY_START);
    for element in elements {
        array.push(element);
        array.push_str(ELEMENT_END);
    }
    array
}

/// Any other value is an array of one.
pub fn elements(value: &Text) -> Vec<Text> {
    match value.strip_prefix(ARRAY_START) {
        Some(rest) => rest.split_terminator(ELEMENT_END).map(|element| value.part(element)).collect(),
        None => vec![value.clone()],
    }
}

/// Elements as words with blanks between them.
pub fn flattened(text: &Text) -> Text {
    text.part(text.trim_matches(ends_element)).replacing(ELEMENT_END, &" ".into())
}

impl Variables {
    /// The variables that a child starts with.
    pub fn of_child(&self, environment: Rc<Environment>) -> Self {
        let mut child = Self::default();
        for (name, value) in environment.iter() {
            child.set(name, Some(value.clone()));
            child.give(name, VariableAttribute::Exported, true);
        }
        for name in [FOLDER, USER_ID, NO_HOME, PLAIN_USER, UNREAD] {
            child.set(name, self.get(name).cloned());
        }
        Self { environment: Some(environment), ..child }
    }

    pub fn get(&self, name: &str) -> Option<&Text> {
        self.store.get(name)
    }

    pub fn set(&mut self, name: &str, value: Option<Text>) {
        self.touch(name);
        self.store.set(name, value);
    }

    fn touch(&mut self, key: &str) {
        if self.attributed.contains(key.split(' ').next().unwrap_or_default()) {
            self.environment = None;
        }
    }

    pub fn has(&self, name: &str, attribute: VariableAttribute) -> bool {
        self.attributed.contains(name) && self.get(&format!("{name} {attribute:?}")).is_some()
    }

    pub fn give(&mut self, name: &str, attribute: VariableAttribute, on: bool) {
        if self.has(name, attribute) != on {
            self.attributed.insert(name.to_owned());
            self.set(&format!("{name} {attribute:?}"), on.then(Text::default));
        }
    }

    /// What must be put back to undo any change to `name`.
    pub fn with_attributes(&self, name: &str) -> Vec<(String, Option<Text>)> {
        use VariableAttribute::{Associative, Exported, Opaque, ReadOnly};
        let keys = [Exported, Associative, Opaque, ReadOnly].map(|attribute| format!("{name} {attribute:?}"));
        keys.into_iter().chain([name.to_owned()]).map(|key| (key.clone(), self.get(&key).cloned())).collect()
    }

    /// Empties an associative array.
    pub fn remove_elements(&mut self, name: &str) {
        let keys: Vec<String> = self.store.under(&format!("{name}[")).map(|(key, _)| key.clone()).collect();
        for key in &keys {
            self.set(key, None);
        }
    }

    pub fn mark_maybe_unset(&mut self, name: &str) {
        if is_name(name) {
            self.give(name, VariableAttribute::MaybeUnset, true);
        }
    }

    /// From now on, a variable that no known text sets may be set all the same.
    pub fn mark_unread(&mut self) {
        self.mark_read(false);
    }

    pub fn mark_read(&mut self, is_all_read: bool) {
        self.set(UNREAD, (!is_all_read).then(Text::default));
    }

    pub fn scalars(&self) -> impl Iterator<Item = (String, Text)> {
        let plain = self.store.iter().filter(|(name, value)| is_name(name) && !is_array(value) && *name != USER_ID);
        plain.map(|(name, value)| (name.clone(), value.clone()))
    }

    pub fn now(&self) -> usize {
        self.store.now()
    }

    pub fn as_at(&self, moment: usize) -> Changes {
        self.store.as_at(moment)
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.store.checkpoint()
    }

    pub fn rewind(&mut self, checkpoint: Checkpoint) -> Changes {
        let changes = self.store.rewind(checkpoint);
        for name in changes.keys() {
            self.touch(name);
        }
        changes
    }
}

impl Shell<'_> {
    pub(super) fn environment(&mut self) -> Rc<Environment> {
        let variables = &self.variables;
        if let Some(environment) = &variables.environment {
            return environment.clone();
        }
        let exported = variables.attributed.iter().filter(|name| variables.has(name, VariableAttribute::Exported));
        let set = exported.filter_map(|name| Some((name.clone(), variables.get(name)?.clone())));
        let environment: Environment = set.filter(|(_, value)| !is_array(value)).collect();
        self.spend(64 * variables.attributed.len() + environment.values().map(Text::footprint).sum::<usize>());
        self.variables.environment.insert(Rc::new(environment)).clone()
    }

    pub(super) fn assign(&mut self, name: &str, value: Option<Text>) {
        if self.options.allexport && is_name(name) {
            self.variables.give(name, VariableAttribute::Exported, true);
        }
        self.variables.give(name, VariableAttribute::MaybeUnset, false);
        self.variables.set(name, value);
    }

    pub(super) fn assign_unknown(&mut self, name: &str) {
        let hole = self.unknown(&format!("${name}").as_str().into());
        self.assign(name, Some(hole));
    }

    pub(super) fn arguments(&self) -> Vec<Text> {
        self.variables.get(ARGUMENTS).map(elements).unwrap_or_default()
    }

    /// Whether an element stands for any number of words, so that those after it have no certain position.
    pub(super) fn is_ragged(&self, element: &str) -> bool {
        let has_words = |option: &Text| option.is_empty() || option.contains(' ');
        element
            .chars()
            .any(|mark| matches!(self.transcript.hole(mark), Some(Hole::Either(all)) if all.iter().any(has_words)))
    }

    pub(super) fn lookup(&self, name: &str) -> VariableState {
        let is_preset = || {
            PRESET.split(' ').any(|preset| preset == name)
                || ["BASH", "SSH_", "SUDO_", "XDG_"].iter().any(|start| name.starts_with(start))
        };
        match (self.variables.get(name), name) {
            _ if self.variables.has(name, VariableAttribute::Opaque) => VariableState::Unknown,
            (Some(value), _) if self.variables.has(name, VariableAttribute::MaybeUnset) => {
                VariableState::MaybeUnset(value.clone())
            }
            (Some(value), _) => VariableState::Set(value.clone()),
            (None, "HOSTNAME") => self.transcript.hostname.clone().map_or(VariableState::Unknown, VariableState::Set),
            (None, "HOME") if self.variables.get(NO_HOME).is_none() => VariableState::Set("/root".into()),
            (None, "IFS") => VariableState::Set(" \t\n".into()),
            (None, "OPTIND") => VariableState::Set("1".into()),
            (None, "?") if self.last_status == super::ExitStatus::OK => VariableState::Set("0".into()),
            _ if !is_name(name) || is_preset() || self.variables.get(UNREAD).is_some() => VariableState::Unknown,
            _ => VariableState::Unset,
        }
    }

    /// `text` as the shell itself has it. Elsewhere an unset variable stays a hole, so that an address
    /// which was meant to come from one is reported and does not vanish.
    pub(super) fn without_unset(&self, text: Text) -> Text {
        if !Hole::is_in(&text) {
            return text;
        }
        Text::join(&text.split(|c| self.unset_marks.contains(&c)).map(|part| text.part(part)).collect::<Vec<_>>(), "")
    }
}
