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

use crate::check::{Cause, Context, Flow, Obstacle, Traced};
use crate::source::{Result, Source, Span};
use cluster::KubernetesCluster;

/// Traces the pods in `files`, which are manifests.
pub fn check(files: &[Source], is_beside_terraform: bool, context: Context<'_>, traced: &mut Traced) -> Result<()> {
    let documents = objects::documents(files, traced)?;
    let objects = objects::all(&documents, context.facts.kubernetes.namespace.as_deref().unwrap_or("default"));
    if !objects.is_empty() {
        let cluster = KubernetesCluster::new(&objects, &context.facts.kubernetes)?;
        let mut namespaces = needs::namespaces(&cluster, &objects);
        let mut pods = needs::pods(&cluster);
        if is_beside_terraform {
            pods.iter_mut().for_each(doubt_policy_from_elsewhere);
            // They are applied some time after the boot, when anything may have made their namespaces.
            namespaces.retain(|flow| flow.trace.blocker.is_some());
        }
        traced.flows.extend(namespaces);
        traced.flows.extend(pods);
    }
    Ok(())
}

/// A repository may keep unrelated manifests in its folders, and nothing shows that they are applied together.
fn doubt_policy_from_elsewhere(flow: &mut Flow) {
    let folder = |place: &Option<Span>| Some(place.as_ref()?.source().path().rsplit_once('/')?.0.to_owned());
    let pod_folder = folder(&flow.written);
    let is_from_elsewhere = |it: &mut Obstacle| it.cause == Cause::NetworkPolicy && folder(&it.place) != pod_folder;
    if let Some(blocker) = flow.trace.blocker.take_if(is_from_elsewhere) {
        let reason = format!("if these two folders are applied together, {}", blocker.reason);
        flow.trace.meet(Obstacle { cause: Cause::Unknown, reason, ..blocker });
    }
}
