//! The table of programs: what each one dials, serves, waits for and takes as its proxy.
//!
//! To teach the checker a program, add a [`Program`] to one of the lists. `boot/script` turns its
//! [`Target`]s into needs, and `order` turns its [`Rule`]s into waits.

pub mod agents;
pub mod aws;
pub mod clients;
pub mod clusters;
pub mod containers;
pub mod installers;
mod invocation;
pub mod nodes;
mod order;
pub mod packages;
pub mod settings;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use invocation::{Arguments, Invocation};
pub use order::{Effect, Rule, Subject};
pub use settings::{Proxy, Source};

/// Lists of names and options are written as one string, with spaces between them.
pub struct Program {
    pub names: &'static str,
    /// The options that take a value.
    pub valued: &'static str,
    /// Other programs that it runs as subcommands, as in `k3s kubectl`.
    pub bundles: &'static str,
    /// What each subcommand connects to. The first that fits counts; see [`Arguments::after`].
    pub dials: &'static [(&'static str, &'static [Target])],
    pub proxy: &'static Proxy,
    pub mirrors: &'static [containers::Mirrors],
    /// What each subcommand needs and provides. The first that fits counts.
    pub order: &'static [Rule],
    /// What it may provide when no rule fits.
    pub effect: Effect,
}

/// A program that is not in the table, and the defaults of one that is.
const PROGRAM: Program = Program {
    names: "",
    valued: "",
    bundles: "",
    dials: &[],
    proxy: &settings::GO,
    mirrors: &[],
    order: &[],
    effect: Effect::Nothing,
};

/// Where a command says what it connects to.
pub enum Target {
    /// Every operand is a URL, with a scheme or without.
    Operands,
    /// The operands that have a scheme.
    UrlOperands,
    /// The values of these options that have a scheme.
    UrlOptions(&'static str),
    /// The first operand is a container image.
    Image,
    /// The same, but it is pulled only if the machine lacks it.
    ImageIfMissing,
    /// The first operand is an image registry.
    Registry,
    /// The first operand is a URL, or `user@host:path`.
    GitRepository,
    /// The operands are a host and a port.
    Socket,
    /// The first operand is `user@host`.
    SshHost,
    /// Some operands are `user@host:path`.
    SshPaths,
    /// The first operand names an AWS service.
    AwsApi,
    /// The distribution's mirrors, and the repositories that the user-data adds.
    Packages(&'static [&'static packages::Manager]),
    /// A store of packages at `url`, unless a setting moves it. An empty setting means none.
    Index {
        purpose: &'static str,
        url: &'static str,
        set_by: &'static [Source],
    },
    /// The operands are a PPA or a line of `sources.list`.
    AptRepository,
    KubeadmImages,
}

impl Program {
    pub fn named(name: &str) -> &'static Self {
        static BY_NAME: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| {
            let all = [clients::PROGRAMS, packages::PROGRAMS, containers::PROGRAMS, clusters::PROGRAMS, aws::PROGRAMS]
                .into_iter()
                .flatten();
            all.flat_map(|program| program.names.split(' ').map(move |name| (name, program))).collect()
        });
        BY_NAME.get(name).copied().unwrap_or(&PROGRAM)
    }
}
