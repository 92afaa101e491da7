//! Where programs look for their settings, and how each HTTP library chooses a proxy.

use Source::*;

/// One place that can hold a setting. In a list of them, the first that is set counts.
///
/// Paths may hold `*`. `{host}` in a key stands for the host that is dialled.
pub enum Source {
    /// The value of one of these options.
    Option(&'static str),
    /// One of these options, without a value, sets it to nothing.
    Flag(&'static str),
    /// One of these options, given `KEY=VALUE` for one of these keys.
    OptionKey(&'static str, &'static str),
    /// One of these variables in the process's environment.
    Variable(&'static str),
    /// In one of these files, one of these keys.
    File(&'static str, &'static str),
    /// In the environment of one of these systemd units, one of these variables.
    Unit(&'static str, &'static str),
    /// An earlier run of the program with this subcommand, and one of these keys: `git config KEY VALUE`.
    Command(&'static str, &'static str),
    /// All of another list.
    Like(&'static [Source]),
}

/// How a program chooses its proxy.
pub struct Proxy {
    pub http: &'static [Source],
    pub https: &'static [Source],
    /// The list of hosts that it dials directly.
    pub exempt: &'static [Source],
    /// That list may hold address ranges.
    pub reads_ranges: bool,
    /// The port of a proxy whose URL has none.
    pub port: u16,
}

/// libcurl ignores `HTTP_PROXY`, which a web server's client could set.
pub const LIBCURL: Proxy = Proxy {
    http: &[Variable("http_proxy all_proxy ALL_PROXY")],
    https: &[Variable("https_proxy HTTPS_PROXY all_proxy ALL_PROXY")],
    exempt: &[Variable("no_proxy NO_PROXY")],
    reads_ranges: true,
    port: 1080,
};

pub const GO: Proxy = Proxy {
    http: &[Variable("HTTP_PROXY http_proxy")],
    https: &[Variable("HTTPS_PROXY https_proxy")],
    exempt: &[Variable("NO_PROXY no_proxy")],
    reads_ranges: true,
    port: 80,
};

pub const PYTHON: Proxy = Proxy {
    http: &[Variable("http_proxy HTTP_PROXY")],
    https: &[Variable("https_proxy HTTPS_PROXY")],
    exempt: &[Variable("no_proxy NO_PROXY")],
    reads_ranges: false,
    port: 80,
};

/// The proxy of a daemon. It never sees the script's variables, only those of its `units`, of the `files` that its
/// packaged unit reads, and systemd's defaults.
macro_rules! daemon_proxy {
    ($units:literal, $files:literal) => {{
        use $crate::check::programs::settings::Source::{File, Unit};
        const FILES: &str = concat!($files, " /run/systemd/system.conf* /etc/systemd/system.conf*");
        Proxy {
            http: &[Unit($units, "HTTP_PROXY http_proxy"), File(FILES, "http_proxy")],
            https: &[Unit($units, "HTTPS_PROXY https_proxy"), File(FILES, "https_proxy")],
            exempt: &[Unit($units, "NO_PROXY no_proxy"), File(FILES, "no_proxy")],
            ..$crate::check::programs::settings::GO
        }
    }};
}
pub(super) use daemon_proxy;
