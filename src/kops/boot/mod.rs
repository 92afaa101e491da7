//! What a machine is given to boot with: its nodeup config, boot config and user-data.

pub mod addresses;
