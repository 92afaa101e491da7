//! bootstrappers
