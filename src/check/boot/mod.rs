//! What each machine needs in order to boot, read from its boot config.

pub mod k0sctl;
pub mod kops;
pub mod script;
