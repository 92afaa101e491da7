//! Kubernetes manifests: pod DNS and URLs under network policies.
//!
//! `objects` and `pod` read the manifests into a `cluster`. `resolve` follows a name through the
//! nameservers and their Corefiles, and `network` follows a connection through Services, while
//! `admission` holds it against each `policy`.

mod admission;
mod cache;
mod cluster;
mod corefile;
mod needs;
mod network;
mod objects;
mod pod;
mod policy;
mod resolve;
mod selector;
#[cfg(test)]
mod tests;
mod urls;

use crate::check::{Context, Traced};
use crate::source::{Result, Source};
use cluster::Cluster;

/// Traces the pods in `files`, which are manifests.
pub fn check(files: &[Source], context: Context<'_>, traced: &mut Traced) -> Result<()> {
    let documents = objects::documents(files, traced)?;
    let objects = objects::all(&documents);
    if !objects.is_empty() {
        let cluster = Cluster::new(&objects, &context.facts.kubernetes)?;
        traced.flows.extend(needs::namespaces(&cluster, &objects));
        traced.flows.extend(needs::pods(&cluster));
    }
    Ok(())
}
