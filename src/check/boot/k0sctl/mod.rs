//! k0sctl clusters: the addresses at which hosts join and peer.
//!
//! `config` reads the file, `addresses` chooses each host's addresses as k0sctl and k0s do, `needs`
//! says who dials which, and `listeners` whether anything answers there.

mod addresses;
mod config;
mod hooks;
mod listeners;
mod needs;
pub mod output;
mod refusals;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::opaque;
use crate::check::{Account, Context, MachineRole, Traced};
use crate::document::{self, Node};
use crate::source::{Result, Source};
use config::K0sCluster;

const GROUP: &str = "k0sctl.k0sproject.io/";

/// Traces the clusters in `files`, which hold k0sctl and k0s configurations, and gives their hosts.
pub fn check(files: &[Source], context: Context<'_>, traced: &mut Traced) -> Result<Vec<Account>> {
    if !files.iter().any(|file| file.text().contains(GROUP)) {
        return Ok(Vec::new());
    }
    let mut documents = Vec::new();
    for file in files {
        documents.extend(document::documents(&file.whole())?);
    }
    let of_kind = |kind: &'static str| documents.iter().filter(move |document| document.str_at("kind") == Some(kind));
    let mut accounts = Vec::new();
    let is_alone = of_kind("Cluster").count() == 1;
    let is_ours = |document: &&Node| document.str_at("apiVersion").is_some_and(|version| version.starts_with(GROUP));
    for document in of_kind("Cluster").filter(is_ours) {
        // k0sctl also takes the k0s configuration from documents beside its own.
        let beside =
            of_kind("ClusterConfig").filter(|config| is_alone || config.span.source() == document.span.source());
        let cluster = K0sCluster::read(document, beside, &context.facts.hosts)?;
        traced.flows.extend(refusals::flows(&cluster));
        for mut flow in needs::flows(&cluster) {
            // A hook on either end, or on the leader that issues the tokens, may change the address.
            for host in &cluster.hosts {
                host.hooks.soften(&mut flow);
            }
            traced.flows.push(flow);
        }
        accounts.extend(cluster.hosts.iter().enumerate().map(|(index, host)| {
            let role =
                if cluster.controllers.first() == Some(&index) { MachineRole::Founder } else { MachineRole::Node };
            let notes = host.hooks.unread.iter().map(|(name, _)| opaque::note(name)).unique().collect();
            Account { role, notes, ..Account::new(host.source.clone()) }
        }));
    }
    Ok(accounts)
}
