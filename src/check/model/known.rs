//! Values that the files may leave open. A `Known<bool>` combines by [`crate::logic`].

use std::sync::Arc;

use crate::check::{Obstacle, Trace};
use crate::source::Span;
use crate::terraform::Unknown;

pub type Known<T> = Result<T, Doubt>;

/// Why something cannot be known, and what would settle it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt(Arc<Obstacle>);

impl Doubt {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Obstacle::unknown(reason, help).into()
    }

    pub fn obstacle(&self) -> Obstacle {
        Obstacle::clone(&self.0)
    }
}

impl std::hash::Hash for Doubt {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.root.hash(state);
    }
}

impl From<Obstacle> for Doubt {
    fn from(obstacle: Obstacle) -> Self {
        Self(Arc::new(obstacle))
    }
}

impl From<&Unknown> for Doubt {
    fn from(unknown: &Unknown) -> Self {
        Obstacle::unknown(unknown.to_string(), unknown.help()).at(unknown.span().first_line()).into()
    }
}

impl From<Doubt> for Trace {
    fn from(doubt: Doubt) -> Self {
        doubt.obstacle().into()
    }
}

/// A value, with the line to edit.
#[derive(Clone, Debug)]
pub struct Setting<T> {
    pub value: Known<T>,
    pub place: Option<Span>,
}

impl<T> From<T> for Setting<T> {
    fn from(value: T) -> Self {
        Self { value: Ok(value), place: None }
    }
}

/// Whether a resource exists, given the doubt over its `count` or `for_each`.
pub fn exists(doubt: &Option<Doubt>) -> Known<bool> {
    doubt.clone().map_or(Ok(true), Err)
}
