//! The networks that a connection can be traced through.

pub mod aws;
pub mod kubernetes;
pub mod sites;
