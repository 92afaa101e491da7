//! What a boot format gives the pass: what is done to a machine, and what is known of it.

use std::net::IpAddr;
use std::rc::Rc;

use crate::check::{KnownImage, Machine};
use crate::terraform::{Resource, Value};
use crate::userdata::{BootAction, Text};

/// One thing that is done to a machine as it boots.
#[derive(Clone)]
pub enum Task {
    /// Whatever cloud-init takes.
    UserData(Value),
    Write {
        path: Value,
        content: Value,
    },
    /// The lines of a script that runs outside cloud-init.
    Run(Vec<Value>),
    /// The same, as a user who is not root.
    RunAs {
        user: String,
        lines: Vec<Value>,
    },
    /// A systemd unit is started.
    Enable(String),
    /// A config in some other format, and what reads it.
    Document(Value, DocumentReader),
}

pub type DocumentReader = Rc<dyn Fn(&Text) -> Vec<BootAction>>;

impl Task {
    pub fn write(path: &str, content: Value) -> Self {
        Self::Write { path: Value::string(path, content.span()), content }
    }

    /// The file at `path` gets a mode with which it cannot be run.
    pub fn deny_execute(path: &Value) -> Self {
        Self::Document(path.clone(), Rc::new(|path| vec![BootAction::DenyExecute(path.to_string())]))
    }

    pub(super) fn values(&self) -> Vec<&Value> {
        match self {
            Self::UserData(value) | Self::Document(value, _) => vec![value],
            Self::Write { path, content } => vec![path, content],
            Self::Run(lines) | Self::RunAs { lines, .. } => lines.iter().collect(),
            Self::Enable(_) => Vec::new(),
        }
    }
}

/// What is known of the machine that runs the user-data.
#[derive(Clone, Copy, Debug, Default)]
pub struct BootingMachine<'a> {
    pub resource: Option<&'a Resource>,
    pub region: Option<&'a str>,
    /// Its own private address, if that is fixed.
    pub address: Option<IpAddr>,
    /// It holds a public address too, which then comes first.
    pub has_public_interface: bool,
    /// Other machines run the same script, so each arm of a branch on a machine's identity runs on one of them.
    pub has_twins: bool,
    pub image: Option<KnownImage>,
    pub instance_type: Option<&'a str>,
    /// Its tags, which a script may read from the metadata service.
    pub tags: &'a [(&'a str, &'a Value)],
}

impl<'a> From<&'a Machine<'a>> for BootingMachine<'a> {
    fn from(machine: &'a Machine<'a>) -> Self {
        Self {
            resource: machine.resource,
            region: machine.region,
            address: machine.address,
            has_public_interface: machine.has_public_interface,
            has_twins: machine.has_twins(),
            image: machine.known_image,
            instance_type: machine.instance_type,
            tags: &machine.tags,
        }
    }
}
