//! The filter at a subnet's edge, such as a network ACL.

use super::Walk;
use super::filter::{Crossing, Denial, FilterVerdict, Ports};
use crate::check::network::model::{EdgeQuestion, Extent, Filter, Id, NetworkAddress, Subnet};
use crate::check::{Cause, Direction, Obstacle, Trace};

impl Walk<'_> {
    /// A request crosses the subnet's edge in `direction`, and its reply crosses back to `reply_ports`.
    pub fn check_edge(&mut self, subnet: &Subnet, direction: Direction, peer: &NetworkAddress, reply_ports: Ports) {
        let Some(Some(id)) = self.known_or_doubt(subnet.edge_filter.clone()) else { return };
        let Some(filter) = self.model.filters.get(&id) else { return };
        let question = EdgeQuestion {
            subnet: subnet.id.clone(),
            direction,
            protocol: self.protocol,
            port: self.port,
            reply_ports,
            peer: self.model.as_rules_see(peer),
        };
        let crossing = self.model.edge_crossings().answer(question.clone(), || {
            let mut walk = Self { trace: Trace::default(), ..*self };
            walk.cross_edge(id, filter, subnet, question);
            walk.trace
        });
        self.trace.extend(crossing);
    }

    fn cross_edge(&mut self, id: Id, filter: &Filter, subnet: &Subnet, question: EdgeQuestion) {
        let EdgeQuestion { direction, reply_ports, ref peer, .. } = question;
        let request = self.crossing(direction, peer);
        let back = if direction == Direction::Egress { Direction::Ingress } else { Direction::Egress };
        let reply = Crossing { ports: reply_ports, ..self.crossing(back, peer) };
        let mut is_certain = true;
        for (what, crossing) in [("requests", request), ("replies", reply)] {
            match crossing.judge(&filter.rules) {
                FilterVerdict::Denied(denial) => {
                    return self.meet(refusal(&id, filter, subnet, what, &crossing, &denial));
                }
                FilterVerdict::InDoubt(doubt) => {
                    self.doubt(&doubt);
                    is_certain = false;
                }
                FilterVerdict::AllowedBy(_) | FilterVerdict::AllowedTogether | FilterVerdict::AllowedByDefault => {}
            }
            if !filter.is_stateless {
                break;
            }
        }
        if is_certain {
            let text = format!("{id} lets the request and its reply cross subnet {}", subnet.name);
            self.trace.hop_through(id, text);
        }
    }
}

fn refusal(
    id: &Id,
    filter: &Filter,
    subnet: &Subnet,
    what: &str,
    crossing: &Crossing<'_>,
    denial: &Denial<'_>,
) -> Obstacle {
    let Crossing { direction, protocol, ports, peer, .. } = crossing;
    let (first, last) = (ports.start(), ports.end());
    let ports = if first == last { format!("port {first}") } else { format!("ports {first}-{last}") };
    let share = if denial.share < 1.0 { format!("{:.0}% of ", denial.share * 100.0) } else { String::new() };
    let (edge, way) = if *direction == Direction::Ingress { ("entering", "from") } else { ("leaving", "to") };
    let is_internet = matches!(peer.extent, Extent::Internet { .. });
    let peer = if is_internet { "the internet".to_owned() } else { peer.to_string() };
    let reason = format!("{id} denies {share}{what} {edge} subnet {} {way} {peer}, on {protocol} {ports}", subnet.name);
    let help = if denial.overwritten.is_some() {
        format!("write the rules of {id} either all inline or all separately: inline ones overwrite the others")
    } else {
        format!("add an {direction} entry to {id} that allows {protocol} {ports}, ahead of any that denies")
    };
    let place = denial.by.and_then(|rule| rule.place.clone()).or(filter.place.clone());
    Obstacle::new(Cause::NetworkAcl, reason, help).rooted_in(format!("{id} {direction}")).by(id.clone()).at(place)
}
