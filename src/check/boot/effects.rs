//! What a boot's events change about the network, as it stands when the boot is over.

use itertools::Itertools;

use crate::check::events::{Boot, Event, EventKind, FirewallChange, HostChange, Offer};
use crate::check::programs::FirewallTool;
use crate::check::{Direction, Doubt, HostFirewall, HostRule, NetworkEffect, Obstacle};
use crate::source::Span;

const SSH_PORT: u16 = 22;
/// Where a cluster may take packets for its pods, which pass the machine's own rules by.
const POD_PORTS: [(u16, u16); 3] = [(80, 80), (443, 443), (30000, 32767)];

pub fn of(boot: &Boot) -> Vec<NetworkEffect> {
    let mut effects = Vec::new();
    let mut forwards = None;
    for event in &boot.events {
        match &event.kind {
            EventKind::Sets(HostChange::Network(NetworkEffect::Forwards(is_on))) => forwards = Some(*is_on),
            EventKind::Sets(HostChange::Network(effect)) if !effects.contains(effect) => effects.push(effect.clone()),
            EventKind::Sets(HostChange::Firewall(_, FirewallChange::FlushNat)) if !event.manner.is_conditional => {
                effects.retain(|effect| !is_nat_rule(effect));
            }
            _ => {}
        }
    }
    if effects.iter().any(is_nat_rule)
        && let Some(doubt) = refusal_to_forward(boot)
    {
        effects.retain(|effect| !is_nat_rule(effect));
        effects.push(NetworkEffect::FailsToForward(doubt.into()));
    }
    settle_nat(boot, forwards, &mut effects);
    effects.extend(forwards.map(NetworkEffect::Forwards));
    let tools = [FirewallTool::Ufw, FirewallTool::Firewalld, FirewallTool::Iptables, FirewallTool::Nftables];
    effects.extend(tools.into_iter().filter_map(|tool| firewall(boot, tool)).map(NetworkEffect::Firewall));
    effects
}

fn is_nat_rule(effect: &NetworkEffect) -> bool {
    matches!(effect, NetworkEffect::Masquerades | NetworkEffect::MasqueradesOnly(_))
}

/// A doubt if the machine's firewall is left dropping all that it is to forward, as ufw does unless it is told otherwise.
fn refusal_to_forward(boot: &Boot) -> Option<Obstacle> {
    let mut policy = None;
    for event in &boot.events {
        let EventKind::Sets(change) = &event.kind else { continue };
        match change {
            HostChange::Firewall(_, FirewallChange::ForwardingPolicy { allows }) => policy = Some((*allows, event)),
            HostChange::Firewall(FirewallTool::Ufw, FirewallChange::Enable) => policy = policy.or(Some((false, event))),
            HostChange::Firewall(_, FirewallChange::ForwardsSome) => return None,
            HostChange::Edit { path, .. } if path.contains("/ufw") => return None,
            _ => {}
        }
    }
    let Some((false, event)) = policy else { return None };
    let reason = "the machine's own firewall is not seen to let the packets through that it is to forward";
    let help = "allow them, as with `iptables -A FORWARD -j ACCEPT` or `ufw default allow routed`";
    Some(Obstacle::unknown(reason, help).at(event.place.clone()))
}

/// Leaves either the rules that masquerade, or the mistakes that keep them from it.
fn settle_nat(boot: &Boot, forwards: Option<bool>, effects: &mut Vec<NetworkEffect>) {
    let is_mistake = |effect: &NetworkEffect| matches!(effect, NetworkEffect::FailsToForward(_));
    let has_rule = effects.iter().any(is_nat_rule);
    // Linux forwards nothing until it is told to.
    if forwards.is_none() {
        effects.retain(|effect| !is_nat_rule(effect));
    }
    // Without a rule, it may be a transparent proxy, which needs no forwarding.
    let may_do_without = forwards != Some(true) && !has_rule;
    let works = forwards == Some(true) && has_rule;
    if works || may_do_without || boot.kinds().any(|kind| kind.opaque().is_some()) {
        effects.retain(|effect| !is_mistake(effect));
    }
}

/// Whether the event may make the machine translate others' packets, or hand them to a tunnel.
pub fn may_masquerade(kind: &EventKind) -> bool {
    matches!(
        kind,
        EventKind::Sets(
            HostChange::Network(NetworkEffect::Masquerades | NetworkEffect::MasqueradesOnly(_))
                | HostChange::Firewall(_, FirewallChange::Unread)
        ) | EventKind::Opaque(_)
    )
}

/// One tool's state, as the events change it.
struct FirewallState {
    is_on: bool,
    rules: Vec<HostRule>,
    policies: Vec<HostRule>,
    is_unseen: bool,
    place: Option<Span>,
}

/// What `tool` filters, if it refuses anything.
fn firewall(boot: &Boot, tool: FirewallTool) -> Option<HostFirewall> {
    let mut state = FirewallState::fresh(tool);
    for event in &boot.events {
        match &event.kind {
            EventKind::Sets(HostChange::Firewall(changed, change)) if *changed == tool => state.apply(change, event),
            EventKind::Starts(unit) if tool == FirewallTool::Firewalld && unit == "firewalld" => {
                state.apply(&FirewallChange::Enable, event);
            }
            // It may change any rule.
            EventKind::Opaque(opaque) if opaque.is_unread() => state.is_unseen = true,
            _ => {}
        }
    }
    let mut rules = [state.rules, state.policies].concat();
    if !state.is_on || rules.iter().all(|rule| rule.allows) {
        return None;
    }
    rules.splice(..0, bypasses(boot));
    let unseen = state.is_unseen.then(|| {
        let reason = format!("not all that the boot does with {tool} is followed");
        Doubt::new(reason, "open the port in a plain rule, or accept this unknown")
    });
    Some(HostFirewall { tool: tool.to_string(), rules, unseen, place: state.place })
}

/// Packets for a container or a pod are forwarded, and never meet the rules for the machine's own.
fn bypasses(boot: &Boot) -> Vec<HostRule> {
    let published = boot.listeners().filter(|listener| matches!(listener.offer, Offer::Unknown));
    let mut ranges = published.map(|listener| (listener.port, listener.port)).collect_vec();
    if boot.members().next().is_some() {
        ranges.extend(POD_PORTS);
    }
    let doubt = Doubt::new("a container may take this port before the machine's firewall sees it", "open the port");
    let open = HostRule { doubt: Some(doubt), ..HostRule::for_all(Direction::Ingress, true) };
    ranges.into_iter().map(|(first, last)| HostRule { ports: first..=last, ..open.clone() }).collect()
}

impl FirewallState {
    fn fresh(tool: FirewallTool) -> Self {
        let shut = HostRule::for_all(Direction::Ingress, false);
        let ssh = HostRule { ports: SSH_PORT..=SSH_PORT, ..HostRule::for_all(Direction::Ingress, true) };
        let (is_on, policies) = match tool {
            FirewallTool::Ufw => (false, vec![shut]),
            FirewallTool::Firewalld => (false, vec![ssh, shut]),
            FirewallTool::Iptables | FirewallTool::Nftables => (true, Vec::new()),
        };
        Self { is_on, rules: Vec::new(), policies, is_unseen: false, place: None }
    }

    fn apply(&mut self, change: &FirewallChange, event: &Event) {
        let is_conditional = event.manner.is_conditional;
        let placed = |rule: &HostRule| {
            let mut rule = HostRule { place: event.place.clone(), ..rule.clone() };
            // A script opens a port under a test of whether it has the tool at all.
            if is_conditional && !rule.allows {
                rule.doubt = Some(Doubt::new("this line may not run", "open the port, or accept this unknown"));
            }
            rule
        };
        match change {
            FirewallChange::Append(rule) => self.rules.push(placed(rule)),
            FirewallChange::Prepend(rule) => self.rules.insert(0, placed(rule)),
            FirewallChange::Delete(rule) if !is_conditional => {
                self.rules.retain(|earlier| HostRule { place: None, ..earlier.clone() } != *rule);
            }
            FirewallChange::Policy(rule) => self.policies.insert(0, placed(rule)),
            FirewallChange::Enable => {
                self.is_on = true;
                self.is_unseen |= is_conditional;
                self.place.clone_from(&event.place);
            }
            FirewallChange::Disable => self.is_on = false,
            FirewallChange::Flush if !is_conditional => self.rules.clear(),
            FirewallChange::Delete(_) | FirewallChange::Flush | FirewallChange::Unread => self.is_unseen = true,
            FirewallChange::FlushNat | FirewallChange::ForwardingPolicy { .. } | FirewallChange::ForwardsSome => return,
        }
        self.place = self.place.take().or(event.place.clone());
    }
}
