//! Expands `$name` and `${name...}`.

use std::ops::Range;

use super::Shell;
use super::expand::{Expansion, Purpose};
use super::syntax::{Modifier, Parameter, Subscript, Word};
use super::variables::{ARGUMENTS, VariableAttribute, VariableState, elements};
use crate::userdata::{Hole, Text};

impl Shell<'_> {
    /// `None` if the result is not known.
    pub(super) fn parameter<'w>(
        &mut self,
        parameter: &'w Parameter,
        range: &Range<usize>,
        purpose: Purpose,
    ) -> Option<Expansion<'w>> {
        let script = self.script.clone();
        let name = script.text.get(parameter.name.clone()).unwrap_or_default();
        if is_bash_only(parameter) {
            self.needs_bash("this kind of `${...}`", range);
        }
        if matches!(name, "@" | "*" | "#") || matches!(parameter.index, Subscript::Each | Subscript::Joined) {
            return self.whole_array(name, parameter);
        }
        let found = self.element(name, &parameter.index);
        let value = match (&parameter.modifier, found) {
            (Modifier::Default { word, assign, or_empty }, found) => {
                let (value, may_be_unset) = self.if_set(found, *or_empty, range);
                if may_be_unset && value.is_none() && !assign {
                    return Some(Expansion::Word(word));
                }
                let default = may_be_unset.then(|| self.expand(word));
                let value = self.either(value.into_iter().chain(default).collect())?;
                if *assign {
                    self.assign(name, Some(value.clone()));
                }
                value
            }
            (Modifier::Alternative { word, or_empty }, found) => match self.if_set(found, *or_empty, range) {
                (None, _) => Text::default(),
                (Some(_), false) => return Some(Expansion::Word(word)),
                (Some(_), true) => {
                    let options = vec![self.expand(word), Text::default()];
                    self.either(options)?
                }
            },
            (Modifier::Required { or_empty }, found) => {
                let value = self.if_set(found, *or_empty, range).0;
                if value.is_none() {
                    self.abort(&format!("`{name}` is not set, and `?` ends the script there"), "set it above", range);
                }
                value?
            }
            (_, VariableState::Unknown) => return None,
            (modifier, VariableState::Unset) => {
                if self.options.nounset && !self.context.substituted {
                    let help =
                        format!("set `{name}` above, or write `${{{name}:-}}`; a script gets only what is exported");
                    self.abort(&format!("`{name}` is not set, and `set -u` ends the script there"), &help, range);
                }
                if matches!(modifier, Modifier::Length) {
                    return Some(Expansion::One("0".into()));
                }
                // No address was meant to come from this one.
                if name == "HOME" {
                    return Some(Expansion::One(Text::default()));
                }
                let hole = self.unknown(&script.text.slice(range.clone()));
                self.unset_marks.extend(hole.chars().filter(|mark| *mark != char::MAX));
                hole
            }
            (modifier, VariableState::MaybeUnset(value)) if purpose == Purpose::Test => {
                let value = self.either(vec![value, Text::default()])?;
                self.modified(value, modifier)?
            }
            (modifier, VariableState::Set(value) | VariableState::MaybeUnset(value)) => {
                self.modified(value, modifier)?
            }
        };
        Some(Expansion::One(value))
    }

    /// The value if there may be one, and whether there may be none.
    fn if_set(&mut self, found: VariableState, or_empty: bool, range: &Range<usize>) -> (Option<Text>, bool) {
        let (value, may_be_unset) = match found {
            VariableState::Unset => return (None, true),
            VariableState::Unknown => return (Some(self.unknown(&self.script.text.slice(range.clone()))), true),
            VariableState::Set(value) => (value, false),
            VariableState::MaybeUnset(value) => (value, true),
        };
        // What a program prints is taken to be there, as it is on a boot that goes well.
        let (empty, filled): (Vec<_>, Vec<_>) = (self.transcript.choices(&value).into_iter())
            .partition(|choice| or_empty && self.without_unset(choice.clone()).is_empty());
        if empty.is_empty() { (Some(value), may_be_unset) } else { (self.either(filled), true) }
    }

    /// A variable, an argument, or one element of an array.
    fn element(&mut self, name: &str, index: &Subscript) -> VariableState {
        let (name, position) = match (name.parse::<i64>(), index) {
            (Ok(0), _) => return VariableState::Unknown,
            (Ok(number), _) => (ARGUMENTS, usize::try_from(number).ok().map(|_| number - 1)),
            (_, Subscript::At(key)) if self.variables.has(name, VariableAttribute::Associative) => {
                let key = self.expand(key);
                let value =
                    self.each_choice(&key, |shell, key| shell.variables.get(&format!("{name}[{}]", &**key)).cloned());
                return value.map_or(VariableState::Unknown, VariableState::Set);
            }
            (_, Subscript::At(position)) => (name, self.arithmetic(position)),
            _ => (name, Some(0)),
        };
        let found = self.lookup(name);
        let (VariableState::Set(value) | VariableState::MaybeUnset(value)) = &found else { return found };
        if position == Some(0) && !super::variables::is_array(value) {
            return found;
        }
        self.spend(value.footprint());
        let mut all = elements(value);
        let Some(at) = position.and_then(|at| usize::try_from(if at < 0 { at + all.len() as i64 } else { at }).ok())
        else {
            return VariableState::Unknown;
        };
        // What a program prints may have been any number of words.
        let is_uncertain = |it: &Text| self.is_ragged(it) || (at >= all.len() && name != ARGUMENTS && self.is_open(it));
        match all.iter().take(if at < all.len() { at } else { usize::MAX }).any(is_uncertain) {
            true => VariableState::Unknown,
            false if at < all.len() => VariableState::Set(all.swap_remove(at)),
            false => VariableState::Unset,
        }
    }

    /// `$@`, `$*`, `$#` and `${name[@]}`.
    fn whole_array<'w>(&mut self, name: &str, parameter: &'w Parameter) -> Option<Expansion<'w>> {
        let is_arguments = matches!(name, "@" | "*" | "#");
        let mut all = match self.lookup(if is_arguments { ARGUMENTS } else { name }) {
            _ if self.variables.has(name, VariableAttribute::Associative) => return None,
            VariableState::Set(value) | VariableState::MaybeUnset(value) => {
                if !self.spend(value.footprint()) {
                    return None;
                }
                elements(&value)
            }
            VariableState::Unset => Vec::new(),
            VariableState::Unknown => return None,
        };
        let is_counted = !all
            .iter()
            .any(|it| self.is_ragged(it) || (!is_arguments && it.chars().all(Hole::is_mark) && !it.is_empty()));
        let number = |number: usize| Text::from(number.to_string().as_str());
        match &parameter.modifier {
            modifier if name == "#" || matches!(modifier, Modifier::Length) => {
                return is_counted.then(|| Expansion::One(number(all.len())));
            }
            Modifier::Default { word, .. } if all.is_empty() => return Some(Expansion::Word(word)),
            Modifier::Alternative { word, .. } if !all.is_empty() => return Some(Expansion::Word(word)),
            Modifier::None | Modifier::Default { .. } | Modifier::Alternative { .. } | Modifier::Required { .. } => {}
            Modifier::Indirect => all = is_counted.then(|| (0..all.len()).map(number).collect())?,
            Modifier::Slice(bounds) => {
                // `$0` counts among the arguments here.
                let first = usize::from(is_arguments);
                let range = self.bounds(bounds, all.len() + first)?;
                if !is_counted {
                    return None;
                }
                all = all.get(range.start.checked_sub(first)?..range.end.checked_sub(first)?)?.to_vec();
            }
            modifier => all = all.into_iter().map(|element| self.modified(element, modifier)).collect::<Option<_>>()?,
        }
        if name == "*" || matches!(parameter.index, Subscript::Joined) {
            return Some(Expansion::One(Text::join(&all, self.separators().get(..1).unwrap_or_default())));
        }
        Some(Expansion::Many(all))
    }

    fn modified(&mut self, value: Text, modifier: &Modifier) -> Option<Text> {
        let is_plain = |shell: &Self, text: &Text| !shell.is_open(text) && text.is_ascii();
        match modifier {
            Modifier::Trim { pattern, at_start, longest } => {
                let pattern = self.pattern(pattern);
                self.each_choice(&value, |shell, value| shell.editor().trimmed(value, &pattern, *at_start, *longest))
            }
            Modifier::Replace { pattern, with, all } => {
                let (pattern, with) = (self.pattern(pattern), self.expand(with));
                self.each_choice(&value, |shell, value| shell.editor().replaced(value, &pattern, &with, *all))
            }
            Modifier::Slice(bounds) => self.each_choice(&value, |shell, value| {
                if !is_plain(shell, value) {
                    return None;
                }
                Some(value.slice(shell.bounds(bounds, value.len())?))
            }),
            Modifier::Case { upper } => self.each_choice(&value, |shell, value| {
                if !is_plain(shell, value) {
                    return None;
                }
                Some(Text::derived(&if *upper { value.to_uppercase() } else { value.to_lowercase() }, value.place()))
            }),
            Modifier::Length if is_plain(self, &value) => Some(value.len().to_string().as_str().into()),
            Modifier::Length => None,
            Modifier::Indirect => match self.element(&value, &Subscript::None) {
                VariableState::Set(value) => Some(value),
                _ => None,
            },
            _ => Some(value),
        }
    }

    /// What `offset:length` takes from something `whole` long.
    fn bounds(&mut self, word: &Word, whole: usize) -> Option<Range<usize>> {
        let (written, whole) = (self.expand_to_test(word), i64::try_from(whole).ok()?);
        let (offset, length) =
            written.split_once(':').map_or((&*written, None), |(offset, length)| (offset, Some(length)));
        let start = self.evaluate(offset).map(|offset| if offset < 0 { whole + offset } else { offset.min(whole) })?;
        let end = match length.map(|length| self.evaluate(length)) {
            None => whole,
            Some(length) => length.map(|it| if it < 0 { whole + it } else { start.saturating_add(it).min(whole) })?,
        };
        (start <= end).then_some(usize::try_from(start).ok()?..usize::try_from(end).ok()?)
    }
}

fn is_bash_only(parameter: &Parameter) -> bool {
    use Modifier::{Case, Indirect, Replace, Slice};
    !matches!(parameter.index, Subscript::None)
        || matches!(parameter.modifier, Case { .. } | Indirect | Replace { .. } | Slice(_))
}
