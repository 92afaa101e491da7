//! From one start's settings to what it joins, serves, claims and refuses, as its row says.

use std::net::IpAddr;

use itertools::Itertools;

use super::settings::Settings;
use super::starts::Starter;
use super::{installer, sets_up};
use crate::built_in;
use crate::check::events::{AgreedSetting, Basis, Binding, Member, RangeKind, Served, Timing, WrittenName};
use crate::check::model::url::Authority;
use crate::check::programs::nodes::NODES;
use crate::check::programs::software::{BindRow, RefusalRow, Role, ServeRow, When};
use crate::check::{Cause, Host, KnownImage, Obstacle};
use crate::terraform::{Placeholder, Symbol};
use crate::userdata::{Hole, Text};

/// One start, with the part in its cluster that its settings give it.
pub struct Reading<'a> {
    pub settings: &'a Settings<'a>,
    role: Option<Role>,
    founds: bool,
}

impl<'a> Reading<'a> {
    pub fn of(settings: &'a Settings<'a>) -> Self {
        let mut reading = Self { settings, role: role_of(settings), founds: settings.start.row.founds };
        let has_address = reading.has_address();
        if settings.start.row.may_be_agent && has_address {
            reading.role = None;
        }
        let software = settings.software;
        if software.founds_alone && reading.role == Some(Role::Server) && !settings.start.row.is_client {
            let mut addresses = software.joins.iter().flat_map(|row| row.at.iter());
            reading.founds = software.founds_if.iter().any(|name| settings.is_given(name))
                || (!has_address && !settings.has_open_files())
                || addresses.any(|name| settings.may_be_left_out(name));
        }
        reading
    }

    /// Whether the files show `when` to hold.
    pub fn holds(&self, when: &When) -> bool {
        let chose_role = self.settings.start.by == Starter::Installer { chose_role: true };
        let instance_type = self.settings.boot.given.instance_type.as_deref();
        when.role.is_none_or(|role| self.role == Some(role))
            && when.founds.is_none_or(|founds| self.founds == founds)
            && when.instance_types.as_ref().is_none_or(|types| instance_type.is_some_and(|own| types.matches(own)))
            && (chose_role || !when.role_by_installer)
            && when.set.iter().all(|name| self.settings.is_given(name))
            && !when.unset.iter().any(|name| self.settings.is_given(name))
    }

    /// Whether nothing that the files do not show could change that.
    fn holds_for_certain(&self, when: &When) -> bool {
        self.holds(when) && when.unset.iter().all(|name| self.settings.is_certainly_absent(name))
    }

    pub fn member(&self) -> Member {
        let Settings { boot, software, start, .. } = self.settings;
        let mut member = Member::new(software, self.role);
        member.place = start.run.and_then(|run| boot.line_of(run.step));
        member.founds = self.founds;
        member.is_open = self.settings.is_open();
        member.meets_elsewhere = software.outside_store.iter().any(|name| self.settings.is_given(name));
        member.has_peers = software.has_peers_if.iter().any(|name| self.settings.is_given(name));
        if !start.row.is_client {
            member.legs = software.legs.iter().filter(|leg| self.holds(&leg.when)).collect();
        }
        self.add_joins(&mut member);
        let is_surely_started = self.role.is_some() || start.by == Starter::Command;
        let must_join = if software.needs_address { is_surely_started && !self.founds } else { self.may_join_unseen() };
        member.lacks_address = must_join && member.joins.is_empty();

        let is_served = |row: &&ServeRow| !start.row.is_client && (row.by_agents || self.role == Some(Role::Server));
        for row in software.serves.iter().filter(is_served) {
            member.serves.extend(self.served(row));
        }
        for row in software.binds.iter().filter(|row| self.holds(&row.when)) {
            self.bind(row, &mut member);
        }
        member.advertised = self.advertised();
        let choosers = &software.chooses_address;
        member.advertises_default_address =
            !choosers.is_empty() && !member.is_open && self.settings.first_of(choosers).is_empty();
        member.own_network = self.own_network();
        if self.founds {
            self.claim_ranges(&mut member);
        }

        // One refusal is enough, and the later ones are often its consequences.
        let mut refusals = software.refuses.iter().filter_map(|rule| self.broken(rule)).collect_vec();
        refusals.extend(self.refused_label());
        if self.founds {
            refusals.extend(installer::lost_address(self.settings));
        }
        member.refusals.extend(refusals.into_iter().min_by_key(|refusal| refusal.cause == Cause::Unknown));
        member.quorum = self.settings.first_of(&software.quorum).pop().and_then(|count| count.parse().ok());
        member.takes_no_servers = software.takes_no_servers.iter().find(|rule| self.holds_for_certain(&rule.when));
        member.agreed = self.agreed();
        member.cluster_name = software.cluster.as_ref().and_then(|row| self.written_name(&row.setting));
        let naming = software.node_name.as_ref().filter(|row| self.holds(&row.when) && !member.is_open);
        member.node_name = naming.and_then(|row| self.written_name(&row.setting));
        member
    }

    fn written_name(&self, setting: &str) -> Option<WrittenName> {
        let boot = self.settings.boot;
        let names = self.settings.values(setting);
        let name = names.iter().exactly_one().ok().filter(|name| boot.is_known(name))?;
        Some(WrittenName { name: name.to_string(), place: boot.line_of_text(name) })
    }

    /// Software that can also run alone, started with no files but those of its image.
    fn may_join_unseen(&self) -> bool {
        let settings = self.settings;
        let reads_files = settings.start.by == Starter::Unit || settings.has_open_files();
        !settings.software.joins.is_empty() && reads_files && !settings.has_files() && !settings.has_only_these_files
    }

    fn served(&self, row: &'static ServeRow) -> Vec<Served> {
        let settings = self.settings;
        let written = settings.first_of(&row.port);
        let mut ports = written.iter().flat_map(|list| list.split(',')).map(|it| port_in(it, row)).collect_vec();
        if ports.is_empty() {
            let may_be_moved = settings.is_open() && !row.port.is_empty();
            ports.push(if may_be_moved { None } else { Some(row.service.port()) });
        }
        let address = row.address.iter().find(|name| settings.is_given(name));
        let is_loopback = |address: &str| match Host::parse(Authority::parse(address).host) {
            Host::Ip(ip) => ip.is_loopback(),
            host => host.is_loopback(),
        };
        let hides = |name: &&str| settings.values(name).iter().flat_map(|list| list.split(',')).all(is_loopback);
        let hidden_by = address.filter(hides);
        ports.into_iter().map(|port| Served { service: row.service.clone(), port, hidden_by }).collect()
    }

    fn bind(&self, row: &'static BindRow, member: &mut Member) {
        let boot = self.settings.boot;
        for list in self.settings.values(&row.setting) {
            for address in list.split(',').map(|address| list.part(address)).filter(|it| !it.is_empty()) {
                let endpoint = boot.endpoint(&address, 0);
                if row.refuses_loopback
                    && address.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
                    && !sets_up(boot, "lo")
                {
                    let reason = format!("{} does not advertise a loopback address", self.settings.software.name);
                    let help = "leave it out, or give the machine's private address";
                    member.refusals.push(Obstacle::bad_config(reason, help).at(endpoint.written));
                } else if !sets_up(boot, &address) {
                    let is_looked_up_public = boot.is_own_public_address(&address);
                    member.bindings.push(Binding { setting: &row.setting, address: endpoint, is_looked_up_public });
                }
            }
        }
    }

    /// What only the running machine knows is taken for its private address, unless it asks for its public one.
    fn advertised(&self) -> Option<Host> {
        let boot = self.settings.boot;
        let address = self.settings.first_of(&self.settings.software.advertises).pop()?;
        if boot.is_own_public_address(&address) {
            let (resource, _) = boot.given.resource.as_ref()?;
            return Some(Host::attribute(resource.as_str(), "public_ip"));
        }
        let host = boot.endpoint(&address, 0).host;
        if boot.is_own(&host) || matches!(host, Host::Unknown { .. }) { None } else { Some(host) }
    }

    /// With its own pod network turned off, one may be among the manifests that it applies.
    fn own_network(&self) -> Option<Option<Timing>> {
        let switches = self.settings.software.network_off_if.as_ref()?;
        let is_off = switches.iter().any(|(name, off)| self.settings.values(name).iter().any(|it| it.as_str() == off));
        if !is_off {
            return Some(Some(Timing::Later));
        }
        let has_manifests = self.settings.boot.transcript.files.keys().any(|path| path.contains("/manifests/"));
        Some(has_manifests.then_some(Timing::Perhaps))
    }

    fn claim_ranges(&self, member: &mut Member) {
        let software = self.settings.software;
        for (kind, row) in [(RangeKind::Pod, &software.pods), (RangeKind::Service, &software.services)] {
            let Some(row) = row else { continue };
            let written = self.settings.values(&row.setting);
            if written.is_empty() && self.settings.is_open() {
                continue;
            }
            member.claim(self.settings.boot, kind, &written);
            member.leaves_pod_range_open |= kind == RangeKind::Pod && written.is_empty() && row.default.is_none();
        }
    }

    fn broken(&self, rule: &RefusalRow) -> Option<Obstacle> {
        let Settings { boot, start, .. } = self.settings;
        // A script of the image's own has options of its own.
        if start.by == Starter::Script || !self.holds_for_certain(&rule.when) {
            return None;
        }
        let mut options = start.arguments.names().filter(|option| boot.is_known(option));
        let mut reason = rule.reason.clone();
        if let Some(refused) = &rule.options {
            reason = reason.replace("{}", options.find(|option| refused.matches(option))?);
        } else if let Some(allowed) = &rule.options_but {
            reason = reason.replace("{}", options.find(|option| is_long(option) && !allowed.matches(option))?);
        } else if let Some(setting) = &rule.value_of {
            let values = self.settings.values(setting);
            let all_count = self.settings.software.settings.get(setting).is_some_and(|row| row.repeats);
            let known = values.iter().filter(|value| boot.is_known(value)).collect_vec();
            // Several values of another setting are those of branches, of which one runs.
            if known.is_empty() || (values.len() > 1 && !all_count) {
                return None;
            }
            let pattern = built_in::regex(&rule.unless_like);
            known.iter().find(|value| !pattern.is_match(value))?;
        }
        let place = start.run.and_then(|run| boot.line_of(run.step));
        if rule.is_doubt {
            let headline = format!("cannot tell whether {} starts as it is meant to", self.settings.software.name);
            return Some(Obstacle::unknown(reason, &rule.help).headline(headline).at(place));
        }
        Some(Obstacle::bad_config(reason, &rule.help).at(place))
    }

    fn refused_label(&self) -> Option<Obstacle> {
        let Settings { boot, software, .. } = self.settings;
        let mut labels = NODES.kubelet.labels_in(&Text::join(&self.settings.first_of(&software.kubelet_flags), " "));
        for list in self.settings.first_of(&software.labels) {
            labels.extend(list.split(',').map(|label| list.part(label)));
        }
        labels
            .iter()
            .find_map(|label| Some(NODES.kubelet.refusal_of_label(&boot.spell(label))?.at(boot.line_of_text(label))))
    }

    /// The settings that others must share, as far as their values can be told.
    fn agreed(&self) -> Vec<AgreedSetting> {
        let settings = self.settings;
        let mut agreed = Vec::new();
        for row in settings.software.agree.iter().filter(|row| self.holds(&row.when) && !settings.is_open()) {
            let given = row.or.as_deref().filter(|name| settings.is_given(name));
            let alternative = given.and_then(|name| self.value_of(name)).map(|(value, _)| value);
            let is_comparable = alternative.as_ref().is_some_and(|value| !row.unless_like.matches(value));
            if given.is_some() && !is_comparable {
                continue;
            }
            for name in row.on.iter() {
                let Some((value, basis)) = self.value_of(name) else { continue };
                if row.unless_like.matches(&value) {
                    continue;
                }
                let value = if row.ignores_case { value.to_lowercase() } else { value };
                let basis = if self.holds_for_certain(&row.when) { basis } else { basis.max(Basis::Likely) };
                let alternative = alternative.clone();
                agreed.push(AgreedSetting { name, value, alternative, basis, may_federate: row.may_federate });
            }
        }
        agreed
    }

    fn value_of(&self, name: &str) -> Option<(String, Basis)> {
        let settings = self.settings;
        match settings.values_in_effect(name)?.as_slice() {
            [value] if self.is_comparable(value) => Some((settings.boot.spell(value), Basis::Certain)),
            [] if settings.has_only_these_files => self.default_of(name, Basis::Certain),
            [] if settings.has_files() => self.default_of(name, Basis::Likely),
            _ => None,
        }
    }

    fn default_of(&self, name: &str, basis: Basis) -> Option<(String, Basis)> {
        let row = self.settings.software.settings.get(name)?;
        if !(row.is_made_up && self.founds) {
            return Some((row.default.clone()?, basis));
        }
        let is_stock = self.settings.boot.given.image.is_some_and(KnownImage::is_stock);
        Some(("(drawn at random)".to_owned(), if is_stock { basis } else { Basis::UnlessInImage }))
    }

    /// What Terraform draws at random equals only itself.
    fn is_comparable(&self, value: &Text) -> bool {
        let is_random = |placeholder: &Placeholder| match &placeholder.symbol {
            Symbol::Reference(reference) => reference.address.kind().starts_with("random_"),
            _ => false,
        };
        !value.contains(Hole::is_mark) && self.settings.boot.placeholders(value).all(is_random)
    }
}

/// A program may take a long option with one dash, which is read here as its letters.
fn is_long(option: &str) -> bool {
    option.len() > "--".len()
}

fn role_of(settings: &Settings<'_>) -> Option<Role> {
    let Settings { boot, software, start, .. } = settings;
    if start.role.is_some() || start.row.is_client {
        return start.role;
    }
    let by_role = [(&software.server_if, Role::Server, Role::Agent), (&software.agent_if, Role::Agent, Role::Server)];
    for (names, role, _) in by_role {
        if names.iter().any(|name| settings.is_given(name)) {
            let is_known = names.iter().flat_map(|name| settings.values(name)).all(|value| boot.is_known(&value));
            return if is_known { Some(role) } else { None };
        }
    }
    let (names, _, other) = by_role.into_iter().find(|(names, ..)| !names.is_empty())?;
    if names.iter().all(|name| settings.is_certainly_absent(name)) { Some(other) } else { None }
}

/// `written` is a port, or an address with one or without.
fn port_in(written: &str, row: &ServeRow) -> Option<u16> {
    if let Ok(port) = written.parse() {
        return Some(port);
    }
    match Authority::parse(written).port {
        Some(port) => port.parse().ok(),
        None if row.address.is_empty() || !row.port.iter().all(|name| row.address.has(name)) => None,
        None => Some(row.service.port()),
    }
}
