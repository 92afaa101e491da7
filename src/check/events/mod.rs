//! One meaning for every boot step.
//!
//! `pass` follows what is done to a machine, and turns each step into [`Event`]s by the table of programs. The
//! transcript stays inside it: needs, joins, boot order and each machine's account are worked out from events alone.

mod event;
mod member;
mod pass;
mod task;

use std::ops::Deref;

pub use crate::check::programs::software::Role;
pub use event::*;
pub use member::{AgreedSetting, Basis, Binding, ClusterRange, Member, RangeKind, Served, WrittenName};
use pass::Followed;
pub use task::{BootingMachine, Task};

use crate::source::Source;
use crate::terraform::Value;
use crate::userdata::Text;

/// One machine's first boot.
pub struct Boot {
    /// Those of the steps in order, and then those of the files that the boot leaves.
    pub events: Vec<Event>,
    followed: Followed,
}

/// A format that reads a text of the boot turns it into places and endpoints with these methods.
impl Deref for Boot {
    type Target = Followed;

    fn deref(&self) -> &Followed {
        &self.followed
    }
}

impl Boot {
    /// Follows `tasks` in order, on a machine that gets these values when it fetches their keys.
    pub fn of_tasks(tasks: &[Task], stored: &[(Key, &Value)], machine: BootingMachine<'_>) -> Self {
        Self::of(Followed::tasks(tasks, stored, machine))
    }

    /// Follows a `user_data` or `user_data_base64` value.
    pub fn of_value(user_data: &Value, machine: BootingMachine<'_>) -> Self {
        Self::of_tasks(&[Task::UserData(user_data.clone())], &[], machine)
    }

    /// Follows a file of user-data, for a host that has this name unless the file gives it another.
    pub fn of_file(file: &Source, hostname: &str) -> Self {
        Self::of(Followed::file(file, hostname))
    }

    /// Follows commands that are run over SSH, each in a shell of its own.
    pub fn of_commands(commands: Vec<Text>) -> Self {
        Self::of(Followed::commands(commands))
    }

    /// A boot that runs nothing, and the text of each value, for a format that states its events outright.
    pub fn of_documents(values: &[&Value], machine: BootingMachine<'_>) -> (Self, Vec<Text>) {
        let (followed, texts) = Followed::documents(values, machine);
        (Self { events: Vec::new(), followed }, texts)
    }

    fn of(followed: Followed) -> Self {
        Self { events: pass::events(&followed), followed }
    }

    /// States how the machine takes part in a cluster.
    pub fn with_members(mut self, members: Vec<Member>) -> Self {
        self.events.extend(members.into_iter().map(|member| Event::stated(member.into(), None)));
        self
    }

    pub fn kinds(&self) -> impl Iterator<Item = &EventKind> + Clone {
        self.events.iter().map(|event| &event.kind)
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> + Clone {
        self.kinds().filter_map(EventKind::member)
    }

    pub fn listeners(&self) -> impl Iterator<Item = &OpenPort> {
        self.kinds().filter_map(|kind| match kind {
            EventKind::Serves(listener) => Some(listener),
            _ => None,
        })
    }

    pub fn founds_cluster(&self) -> bool {
        self.members().any(|member| member.founds)
    }
}
