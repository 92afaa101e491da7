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
use cluster::KubernetesCluster;

/// Traces the pods in `files`, which are manifests.
pub fn check(files: &[Source], is_beside_terraform: bool, context: Context<'_>, traced: &mut Traced) -> Result<()> {
    let documents = objects::documents(files, traced)?;
    let objects = objects::all(&documents, context.facts.kubernetes.namespace.as_deref().unwrap_or("default"));
    if !objects.is_empty() {
        let cluster = KubernetesCluster::new(&objects, &context.facts.kubernetes)?;
        let mut namespaces = needs::namespaces(&cluster, &objects);
        if is_beside_terraform {
            // They are applied some time after the boot, when anything may have made their namespaces.
            namespaces.retain(|flow| flow.trace.blocker.is_some());
        }
        traced.flows.extend(namespaces);
        traced.flows.extend(needs::pods(&cluster));
    }
    Ok(())
}
