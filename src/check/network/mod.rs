//! The networks that a connection can be traced through. None of them knows a boot format.

mod aws;
mod gcp;
mod hetzner;
pub mod kubernetes;
mod model;
mod modelled;
mod reading;
pub mod sites;
mod trace;
mod unmodelled;

use modelled::Modelled;

use super::Clouds;
use crate::facts::Facts;
use crate::terraform::Configuration;

/// The clouds of a root module. The last takes every machine that no other has read.
pub fn clouds<'a>(configuration: &'a Configuration, facts: &'a Facts) -> Clouds<'a> {
    let mut clouds = Clouds(vec![Box::new(Modelled(aws::Reader::read(configuration, facts)))]);
    if let Some(hetzner) = hetzner::Hetzner::read(configuration, facts) {
        clouds.0.push(Box::new(Modelled(hetzner)));
    }
    if let Some(google) = gcp::Google::read(configuration, facts) {
        clouds.0.push(Box::new(Modelled(google)));
    }
    let rest = unmodelled::Unmodelled::read(configuration, &clouds);
    clouds.0.push(Box::new(rest));
    clouds
}
