//! Named texts whose recent changes can be taken back, so that a branch costs only what it changes.

use std::collections::BTreeMap;

use crate::userdata::Text;

/// The last value of each name that changed; `None` where it was removed.
pub type Changes = BTreeMap<String, Option<Text>>;

#[derive(Default)]
pub struct JournaledMap {
    values: BTreeMap<String, Text>,
    /// Each change, as the name and the value before it.
    journal: Vec<(String, Option<Text>)>,
    open_checkpoints: usize,
}

#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

impl JournaledMap {
    pub fn get(&self, name: &str) -> Option<&Text> {
        self.values.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Text)> {
        self.values.iter()
    }

    /// The names that start with `prefix`, in order.
    pub fn under<'s>(&'s self, prefix: &'s str) -> impl Iterator<Item = (&'s String, &'s Text)> {
        self.values.range(prefix.to_owned()..).take_while(move |(name, _)| name.starts_with(prefix))
    }

    pub fn into_values(self) -> BTreeMap<String, Text> {
        self.values
    }

    pub fn set(&mut self, name: &str, value: Option<Text>) {
        let before = self.replace(name, value);
        self.journal.push((name.to_owned(), before));
    }

    fn replace(&mut self, name: &str, value: Option<Text>) -> Option<Text> {
        match value {
            Some(value) => self.values.insert(name.to_owned(), value),
            None => self.values.remove(name),
        }
    }

    /// The text to change in place, if no checkpoint needs it as it is.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Text> {
        if self.open_checkpoints > 0 {
            return None;
        }
        self.values.get_mut(name)
    }

    /// A moment to look back to, which unlike a checkpoint need not be closed.
    pub fn now(&self) -> usize {
        self.journal.len()
    }

    /// What each name that has changed since `moment` held then.
    pub fn as_at(&self, moment: usize) -> Changes {
        let mut before = Changes::new();
        for (name, value) in self.journal.iter().skip(moment) {
            before.entry(name.clone()).or_insert_with(|| value.clone());
        }
        before
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.open_checkpoints += 1;
        Checkpoint(self.journal.len())
    }

    /// Goes back to `checkpoint`, and gives what had changed since.
    pub fn rewind(&mut self, checkpoint: Checkpoint) -> Changes {
        self.open_checkpoints -= 1;
        let mut changes = Changes::new();
        for (name, before) in self.journal.split_off(checkpoint.0.min(self.journal.len())).into_iter().rev() {
            let after = self.replace(&name, before);
            changes.entry(name).or_insert(after);
        }
        changes
    }
}
