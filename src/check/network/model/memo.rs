//! Answers that many machines share, so that the cost of a check does not grow with machines times targets or rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::RangeInclusive;

use super::{Family, Id, NetworkAddress};
use crate::check::{Direction, Protocol};

/// The answer to each question that has been asked. A question must hold all that its answer depends on.
#[derive(Clone, Debug)]
pub struct Memo<Question, Answer>(RefCell<HashMap<Question, Answer>>);

impl<Question, Answer> Default for Memo<Question, Answer> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<Question: Eq + Hash, Answer: Clone> Memo<Question, Answer> {
    pub fn answer(&self, question: Question, work_out: impl FnOnce() -> Answer) -> Answer {
        if let Some(known) = self.0.borrow().get(&question) {
            return known.clone();
        }
        let answer = work_out();
        self.0.borrow_mut().insert(question, answer.clone());
        answer
    }
}

/// What does the filter at a subnet's edge do with this connection?
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EdgeQuestion {
    pub subnet: Id,
    pub direction: Direction,
    pub protocol: Protocol,
    pub port: u16,
    pub reply_ports: RangeInclusive<u16>,
    pub peer: NetworkAddress,
}

/// Which target of a group fares best with this connection?
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetQuestion {
    pub group: Id,
    pub balancer: Id,
    /// Where the balancer took the connection in.
    pub subnet: Id,
    pub is_dialled_by_name: bool,
    pub protocol: Protocol,
    pub port: u16,
    pub client_family: Family,
    /// `None` if the targets do not see it.
    pub client: Option<NetworkAddress>,
}
