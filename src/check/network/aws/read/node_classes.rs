//! Nodes that Karpenter or Auto Mode starts have no launch template: a node class selects their subnets and groups.

use itertools::Itertools;

use super::eks::cluster_group;
use super::tags::KnownTags;
use super::values::{Attributes, doubt_about};
use super::{Reader, id_of};
use crate::check::network::aws::own::{Ec2Settings, EksCompute};
use crate::check::network::model::{Id, Interface, Membership};
use crate::check::{self, Cause, Doubt, Known, Obstacle};
use crate::glob::Glob;
use crate::logic::{all, any};
use crate::terraform::{Resource, Value};

impl<'a> Reader<'a> {
    /// `None` if the class selects no subnet in the files.
    pub fn launch_node_class(&mut self, class: &Value) -> Option<check::Machine<'a>> {
        let (name, spec) = (class.get("metadata")?.get("name")?, class.get("spec")?);
        let id = format!("{}/{}", class.get("kind")?.spelled(), name.spelled());
        // Two clusters may each have a class of one name.
        let mut ids = std::iter::once(id.clone()).chain((2..usize::MAX).map(|number| format!("{id} ({number})")));
        let id = ids.find(|id| !self.model.interfaces.contains_key(id.as_str()))?;
        let mut machine = Interface::new(id.into(), name.spelled().into());
        let (subnets, more_subnets) = self.select("aws_subnet", spec, "subnetSelector");
        machine.subnets = subnets.into_iter().filter(|id| self.model.subnets.contains_key(id)).collect();
        let vpc = &self.model.subnets.get(machine.subnets.first()?)?.network;
        let cluster = self.cluster_for(vpc, spec);

        let (groups, more_groups) = self.select("aws_security_group", spec, "securityGroupSelector");
        // A VPC that these files create has no group but theirs.
        let is_new = self.model.networks.get(vpc).is_some_and(|network| network.unseen.is_none());
        let is_whole = is_new && more_groups.is_none() && self.configuration.missing_modules.is_empty();
        let cannot_start = if groups.is_empty() && is_whole { no_group_selected(spec, &machine.name) } else { None };
        let all_seen = !groups.is_empty() && groups.iter().all(|id| self.model.filters.contains_key(id));
        let unseen = more_groups.or((!all_seen).then(|| {
            let reason = format!("the security groups that {} selects are not in the files", machine.name);
            Doubt::new(reason, "select groups that these files create")
        }));
        machine.membership = Membership::of(groups, unseen);
        machine.wants_public_ipv4 = match spec.get("advancedNetworking") {
            Some(networking) => networking.flag("associatePublicIPAddress"),
            None => spec.flag("associatePublicIPAddress"),
        };
        let mut settings = Ec2Settings::default();
        if let Some(options) = spec.get("metadataOptions") {
            settings.metadata = options.is("httpEndpoint", "enabled", "enabled");
        }
        if let Some(cluster) = cluster.and_then(|cluster| self.own.eks.get(cluster.address.as_str())) {
            settings.eks = Some(EksCompute::NodeClass);
            machine.wants_ipv6 = cluster.ipv6.value.clone();
        }
        machine.max_count = u32::MAX;
        machine.place = Some(name.span().first_line());

        let launched = check::Machine {
            user_data: more_subnets.map_or(Ok(None), Err),
            region: cluster.and_then(|cluster| cluster.region()?.as_str()),
            cluster,
            cannot_start,
            max_count: machine.max_count,
            place: machine.place.clone(),
            ..check::Machine::new(machine.flow_source(), None)
        };
        settings.has_region = launched.region.is_some();
        self.insert_machine(machine, settings);
        Some(launched)
    }

    /// The EKS cluster in this VPC. Of several, the one that the class mentions.
    fn cluster_for(&self, vpc: &Id, spec: &Value) -> Option<&'a Resource> {
        let is_here = |cluster: &&Resource| {
            let interfaces = self.own.eks.get(cluster.address.as_str()).map(|cluster| &cluster.interfaces);
            let interfaces = interfaces.and_then(|id| self.model.interfaces.get(id));
            interfaces.is_some_and(|it| self.model.placements(it).any(|home| home.subnet.network == *vpc))
        };
        let here = self.eks.all.iter().copied().filter(is_here).collect_vec();
        let terms = spec.items_of("securityGroupSelectorTerms").iter().filter_map(|term| term.get("tags"));
        let mentioned = terms.flat_map(Value::entries).map(|tag| tag.value.spelled()).collect_vec();
        let is_mentioned =
            |cluster: &&Resource| cluster.get("name").is_some_and(|it| mentioned.contains(&it.spelled()));
        here.iter().copied().exactly_one().ok().or_else(|| here.iter().copied().find(is_mentioned))
    }

    /// What any term selects, and a doubt if there may be more. Old classes have one map of tags in place of terms.
    fn select(&self, kind: &'a str, spec: &Value, selector: &str) -> (Vec<Id>, Option<Doubt>) {
        let terms = spec.items_of(&format!("{selector}Terms"));
        let named = terms.iter().filter_map(|term| Some(self.identity(term.get("id")?)));
        let (mut selected, mut doubts): (Vec<Id>, Vec<Doubt>) = named.partition_result();
        let made = self.inventory.all(&[kind]).into_iter().map(|it| (id_of(it), it.get("name")));
        let of_clusters = if kind == "aws_security_group" { self.eks.all.iter() } else { [].iter() };
        for (id, own_name) in made.chain(of_clusters.map(|cluster| (cluster_group(cluster), None))) {
            let tags = self.tags(&id);
            let by_terms = terms.iter().filter(|term| term.get("id").is_none()).map(|term| {
                let name = term.get("name").map(|name| own_name.map_or(Ok(false), |own| matches(name, own)));
                all(name.into_iter().chain(term.get("tags").map(|wanted| has_all(&tags, wanted))))
            });
            match any(by_terms.chain(spec.get(selector).map(|wanted| has_all(&tags, wanted)))) {
                Ok(true) => selected.push(id),
                Ok(false) => {}
                Err(doubt) => doubts.push(doubt),
            }
        }
        (selected.into_iter().unique().collect(), doubts.into_iter().next())
    }
}

fn no_group_selected(spec: &Value, class: &str) -> Option<Obstacle> {
    let selector = spec.entry("securityGroupSelectorTerms")?;
    // EKS gives its own group a name that the files do not tell.
    if selector.value.items().iter().any(|term| term.get("name").is_some()) {
        return None;
    }
    let reason = format!("{class} selects none of its VPC's security groups, so no node of it starts");
    let help = "give the nodes' group the tags that it selects";
    Some(Obstacle::new(Cause::SecurityGroup, reason, help).at(selector.span.first_line()))
}

fn has_all(tags: &KnownTags<'_>, wanted: &Value) -> Known<bool> {
    if let Some(unknown) = wanted.as_unknown() {
        return Err(unknown.into());
    }
    all(wanted.entries().iter().map(|tag| tags.get(&tag.name)?.map_or(Ok(false), |own| matches(&tag.value, own))))
}

/// An empty value asks only for the key, and `*` stands for any text.
fn matches(wanted: &Value, own: &Value) -> Known<bool> {
    let (pattern, text) = (wanted.spelled(), own.spelled());
    if pattern.is_empty() || Glob(pattern.clone()).matches(&text) {
        return Ok(true);
    }
    // What stands before the first open part may differ already, as in `app-private*` and `app-public-${zone}`.
    let start = |text: &str| text.split(['$', '*', '?']).next().unwrap_or_default().to_owned();
    let may_match = start(&pattern).starts_with(&start(&text)) || start(&text).starts_with(&start(&pattern));
    match [wanted, own].into_iter().find(|value| !value.is_known()) {
        Some(open) if may_match || open.is_sensitive() => Err(doubt_about(open, "text")),
        _ => Ok(false),
    }
}
