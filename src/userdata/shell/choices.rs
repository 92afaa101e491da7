//! Texts that stand for one of several, after an undecided branch.

use itertools::Itertools;

use super::{Shell, variables};
use crate::userdata::{Hole, Text};

impl Shell<'_> {
    /// One text that stands for any of `options`. `None` if there are none.
    pub(super) fn either(&mut self, options: Vec<Text>) -> Option<Text> {
        let mut options = options.iter().unique_by(|option| option.as_str()).collect_vec();
        let first = options.first().copied()?;
        if options.len() == 1 || !self.spend(options.iter().map(|option| option.footprint()).sum()) {
            return options.pop().cloned();
        }
        let is_array = options.iter().all(|option| variables::is_array(option));
        // The lines or elements that they all start with stay readable, which is most of a configuration file.
        let is_end = |c| if is_array { variables::ends_element(c) } else { c == '\n' };
        let shared = shared_start(first, &options).rfind(is_end).map_or(0, |end| end + 1);

        let tails = options.iter().map(|option| variables::flattened(&option.slice(shared..option.len())));
        let place = options.iter().find_map(|option| option.place());
        let mut text = first.slice(0..shared);
        text.push(&self.transcript.mark(Hole::Either(tails.collect()), place));
        if is_array {
            text.push_str(variables::ELEMENT_END);
        }
        Some(text)
    }

    /// Applies `change` to each text that `text` can be. `None` if it fails for any.
    pub(super) fn each_choice(
        &mut self,
        text: &Text,
        mut change: impl FnMut(&mut Self, &Text) -> Option<Text>,
    ) -> Option<Text> {
        let mut changed = Vec::new();
        for choice in self.transcript.choices(text) {
            changed.push(change(self, &choice)?);
        }
        self.either(changed)
    }
}

fn shared_start<'t>(first: &'t str, options: &[&Text]) -> &'t str {
    let shared_with = |option: &&Text| first.bytes().zip(option.bytes()).take_while(|(a, b)| a == b).count();
    let length = options.iter().map(shared_with).min().unwrap_or(0);
    &first[..first.floor_char_boundary(length)]
}
