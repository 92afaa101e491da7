//! What a name such as `var.region` or `data.aws_ami.base` refers to in a module.

use std::fmt;

use super::Mode;
use super::module::Class;
use super::syntax::{Access, Form};

pub enum NameMeaning<'a> {
    ModulePath,
    RootPath,
    WorkingDirectory,
    Workspace,
    Applying,
    Declaration(DeclarationKey<'a>),
}

/// What tells the declarations of a module apart. It displays as an expression refers to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DeclarationKey<'a> {
    pub class: Class,
    pub name: &'a str,
    /// A resource's type; empty for the rest.
    pub kind: &'a str,
}

impl<'a> DeclarationKey<'a> {
    pub fn new(class: Class, name: &'a str) -> Self {
        Self { class, name, kind: "" }
    }
}

impl<'a> NameMeaning<'a> {
    /// The target of `root` followed by `path`, and the rest of the path.
    pub fn of(root: &'a str, path: &'a [Access]) -> Option<(Self, &'a [Access])> {
        let word = |at: usize| match path.get(at)? {
            Access::Name(name) => Some(name.as_str()),
            Access::Index(key) if matches!(key.form, Form::Literal(_)) => key.as_word(),
            _ => None,
        };
        let resource =
            |mode, kind, name| Self::Declaration(DeclarationKey { class: Class::Resource(mode), name, kind });
        let (target, used) = match (root, word(0)?) {
            ("path", "module") => (Self::ModulePath, 1),
            ("path", "root") => (Self::RootPath, 1),
            ("path", "cwd") => (Self::WorkingDirectory, 1),
            ("terraform" | "tofu", "workspace" | "env") => (Self::Workspace, 1),
            ("terraform" | "tofu", "applying") => (Self::Applying, 1),
            ("count" | "each" | "self" | "path" | "terraform", _) => return None,
            ("var", name) => (Self::Declaration(DeclarationKey::new(Class::Variable, name)), 1),
            ("local", name) => (Self::Declaration(DeclarationKey::new(Class::Local, name)), 1),
            ("module", name) => (Self::Declaration(DeclarationKey::new(Class::Call, name)), 1),
            ("data", kind) => (resource(Mode::Data, kind, word(1)?), 2),
            ("ephemeral", kind) => (resource(Mode::Ephemeral, kind, word(1)?), 2),
            ("resource", kind) => (resource(Mode::Managed, kind, word(1)?), 2),
            (kind, name) => (resource(Mode::Managed, kind, name), 1),
        };
        Some((target, &path[used..]))
    }
}

impl fmt::Display for DeclarationKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, name, kind } = self;
        match class {
            Class::Variable => write!(f, "var.{name}"),
            Class::Local => write!(f, "local.{name}"),
            Class::Resource(mode) => write!(f, "{}{kind}.{name}", mode.prefix()),
            Class::Call => write!(f, "module.{name}"),
            Class::Output => write!(f, "output.{name}"),
        }
    }
}
