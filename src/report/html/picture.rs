//! A network as SVG: subnets, groups, balancers and gateways, with blocked paths in red.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::layout::{
    BAND_WIDTH, BOX_HEIGHT, BOX_WIDTH, FRAME_WIDTH, GUTTER, NetworkOutline, PictureLayout, Placed, Point, WIDTH,
};
use super::paths::{DrawnPath, Wayfinder};
use crate::check::{ElementKind, Flow, FlowVerdict, Requirement, Topology};
use crate::report::escape::{self, window};
use crate::report::plain::flow_title;
use crate::wording::{count, list};

/// The width of a character, in pixels, rounded up.
const CHARACTER: usize = 8;
const MAX_DESTINATIONS: usize = 12;
const DESTINATION_WIDTH: usize = BOX_WIDTH + 66;
const OUTSIDE: &str = "reached outside";

pub fn draw(topology: &Topology, flows: &[Flow]) -> Option<String> {
    if topology.elements.is_empty() {
        return None;
    }
    // A flow that must be blocked, and is, is no trouble; nor is a doubt about one that is not needed.
    let flows = flows.iter().filter(|flow| match flow.requirement {
        // A permission takes no path through the network.
        _ if flow.kind == crate::check::NeedKind::Permission => false,
        Requirement::Required => true,
        Requirement::Optional => flow.verdict() != FlowVerdict::Unknown,
        Requirement::Forbidden => flow.verdict() == FlowVerdict::Reachable,
    });
    let flows = flows.sorted_by_key(|flow| std::cmp::Reverse(flow.verdict())).collect_vec();
    let troubled = || flows.iter().filter(|flow| flow.verdict() != FlowVerdict::Reachable);
    let in_trouble: HashSet<&str> = troubled().flat_map(|flow| ends_of(flow)).collect();
    let mut layout = PictureLayout::of(topology, |id| in_trouble.contains(id));
    let wayfinder = Wayfinder::new(topology, &layout);
    let mut ways = flows.iter().filter_map(|flow| wayfinder.way_of(flow)).collect_vec();
    let outside = lead_outside(&mut ways, &mut layout);

    let mut body = background(&layout);
    // The worst come last, and so lie on top.
    body.extend(legs(&ways).iter().rev().map(|(leg, flows)| path(*leg, flows)));
    body.extend(layout.boxes.iter().map(element));
    body.extend(addresses(&ways));
    for (&(name, verdict), &corner) in &outside {
        body += &labelled_box(corner, DESTINATION_WIDTH, &verdict.to_string(), name, name);
    }
    let left_out =
        if layout.left_out > 0 { format!(" {} not drawn.", count(layout.left_out, "part")) } else { String::new() };
    let height = layout.height;
    Some(format!(
        "<figure>\n<svg width=\"{WIDTH}\" height=\"{height}\" role=\"img\" aria-label=\"The network and its flows\">\n{body}</svg>\n\
         <figcaption>Grey paths work, <span class=\"blocked\">red ones are blocked</span> and \
         <span class=\"unknown\">dashed ones are unknown</span>. A dot marks where each leads. Point at a path for its flows.{left_out}</figcaption>\n</figure>\n"
    ))
}

/// The elements and subnets at the two ends of a flow.
fn ends_of(flow: &Flow) -> impl Iterator<Item = &str> {
    let destination = flow.trace.bound_for.iter().flat_map(|spot| [&*spot.element, &*spot.subnet]);
    flow.source.subnet.as_deref().into_iter().chain([&*flow.source.id]).chain(destination)
}

/// Ends each way that leaves the networks at a box for its destination, and gives those boxes. All that work share one.
fn lead_outside<'a>(
    ways: &mut [DrawnPath<'a>],
    layout: &mut PictureLayout<'_>,
) -> IndexMap<(&'a str, FlowVerdict), Point> {
    let mut leaving = ways.iter_mut().filter(|way| !way.ends_inside).collect_vec();
    // What the hypervisor answers goes nowhere.
    leaving.retain(|way| way.flow.verdict() != FlowVerdict::Reachable || way.stops.len() > 1 || goes_out(way.flow));
    let mut ends = IndexSet::new();
    let mut positions = Vec::new();
    for way in &leaving {
        let verdict = way.flow.verdict();
        let own = (way.flow.destination.as_str(), verdict);
        let end = match verdict {
            FlowVerdict::Reachable => (OUTSIDE, verdict),
            _ if ends.len() < MAX_DESTINATIONS || ends.contains(&own) => own,
            _ => ("and others", verdict),
        };
        positions.push(ends.insert_full(end).0);
    }
    let corners = layout.destinations(ends.len());
    for (way, position) in leaving.into_iter().zip(positions) {
        way.stops.push(corners[position]);
    }
    ends.into_iter().zip(corners).collect()
}

/// Whether a flow that works has left its machine.
fn goes_out(flow: &Flow) -> bool {
    flow.trace.hops.iter().any(|hop| hop.resource.is_some())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DrawnLeg {
    from: Point,
    to: Point,
    verdict: FlowVerdict,
}

/// Every stretch from one box to the next, with the flows that take it.
fn legs<'a>(ways: &[DrawnPath<'a>]) -> IndexMap<DrawnLeg, Vec<&'a Flow>> {
    let mut legs: IndexMap<DrawnLeg, Vec<&Flow>> = IndexMap::new();
    for DrawnPath { flow, stops, .. } in ways {
        for (&from, &to) in stops.iter().tuple_windows() {
            legs.entry(DrawnLeg { from, to, verdict: flow.verdict() }).or_default().push(flow);
        }
    }
    legs
}

/// Beside each balancer's box, what is dialled there: the worst first, since the ways are in that order.
fn addresses(ways: &[DrawnPath<'_>]) -> Vec<String> {
    let mut dialled: IndexMap<Point, Vec<&Flow>> = IndexMap::new();
    for way in ways.iter().filter(|way| way.ends_at_balancer) {
        if let Some(balancer) = way.stops.last() {
            dialled.entry(*balancer).or_default().push(way.flow);
        }
    }
    let label = |(Point { x, y }, flows): (Point, Vec<&Flow>)| {
        let (verdict, all) = (flows.first()?.verdict(), flows.iter().unique_by(|flow| flow.destination.as_str()));
        let worst = all.clone().filter(|flow| flow.verdict() == verdict).map(|flow| &flow.destination).collect_vec();
        let title = escape::html(&all.map(|flow| format!("{}: {}", flow.destination, flow.verdict())).join("\n"));
        let (x, y, text) = (x + BOX_WIDTH + 20, y + 16, escape::html(&window(&list(&worst, 1), 0, 64)));
        Some(format!("<text class=\"address {verdict}\" x=\"{x}\" y=\"{y}\">{text}<title>{title}</title></text>\n"))
    };
    dialled.into_iter().filter_map(label).collect()
}

fn background(layout: &PictureLayout<'_>) -> String {
    let frames = layout.frames.iter().map(|NetworkOutline { network, top, height }| {
        let (name, line) = (escape::html(&window(network, 0, BAND_WIDTH / CHARACTER)), top + 21);
        format!(
            "<rect class=\"network\" x=\"1\" y=\"{top}\" width=\"{FRAME_WIDTH}\" height=\"{height}\" rx=\"10\"/>\
             <text x=\"12\" y=\"{line}\">{name}</text>\n"
        )
    });
    let bands = layout.bands.iter().map(|band| {
        let (Point { x, y }, subnet) = (band.corner, band.subnet);
        let (name, ranges) = (window(short_name(&subnet.id, &subnet.name), 0, 26), window(&subnet.ranges.join(" "), 0, 38));
        let about = [&*subnet.id].into_iter().chain(subnet.zone.as_deref()).chain(subnet.ranges.iter().map(String::as_str));
        format!(
            "<g><title>{}</title><rect class=\"subnet\" x=\"{x}\" y=\"{y}\" width=\"{BAND_WIDTH}\" height=\"{}\" rx=\"6\"/>\
             <text x=\"{}\" y=\"{line}\">{}</text><text class=\"quiet\" x=\"{}\" y=\"{line}\" text-anchor=\"end\">{}</text></g>\n",
            escape::html(&about.format("\n").to_string()),
            band.height,
            x + 12,
            escape::html(&name),
            x + BAND_WIDTH - 12,
            escape::html(&ranges),
            line = y + 17,
        )
    });
    frames.chain(bands).collect()
}

fn element(placed: &Placed<'_>) -> String {
    let name = short_name(&placed.element.id, &placed.element.name);
    let (class, label) = match placed.element.kind {
        ElementKind::Machines => ("machines", name.to_owned()),
        ElementKind::Balancer => ("balancer", format!("balancer {name}")),
        ElementKind::Store => ("store", format!("store {name}")),
        ElementKind::NatGateway => ("gateway", "NAT gateway".to_owned()),
        ElementKind::InternetGateway => ("gateway", "internet gateway".to_owned()),
        ElementKind::EgressOnlyGateway => ("gateway", "egress-only gateway".to_owned()),
        ElementKind::Endpoint => ("gateway", format!("endpoint {name}")),
        ElementKind::TransitGateway => ("gateway", format!("transit gateway {name}")),
        ElementKind::OtherGateway => ("gateway", name.to_owned()),
    };
    labelled_box(placed.corner, BOX_WIDTH, class, &label, &placed.element.id)
}

/// A box is too narrow for a resource's module and type.
fn short_name<'a>(id: &str, name: &'a str) -> &'a str {
    let before_key = name.split('[').next().unwrap_or(name);
    let is_in_module = name.starts_with("module.");
    let last_dot = if is_in_module { name.rfind('.') } else { before_key.rfind('.') };
    match last_dot {
        Some(dot) if name == id && name[..dot].contains('_') => &name[dot + 1..],
        _ => name,
    }
}

fn labelled_box(Point { x, y }: Point, width: usize, class: &str, label: &str, title: &str) -> String {
    let (label, title) = (escape::html(&window(label, 0, width / CHARACTER - 2)), escape::html(title));
    format!(
        "<g><title>{title}</title><rect class=\"box {class}\" x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{BOX_HEIGHT}\" rx=\"5\"/>\
         <text x=\"{}\" y=\"{}\">{label}</text></g>\n",
        x + 6,
        y + 16,
    )
}

fn path(DrawnLeg { from, to, verdict }: DrawnLeg, flows: &[&Flow]) -> String {
    // Each verdict has its own lane, so that a red path hides no grey one.
    let lane = BOX_HEIGHT / 2 + 4 * verdict as usize - 4;
    let (left, right) = if from.x <= to.x { (from, to) } else { (to, from) };
    let (x1, y1, x2, y2) = (left.x + BOX_WIDTH, left.y + lane, right.x, right.y + lane);
    let line = if left.x == right.x {
        // Within one column it goes out into the gutter and back. To its own group it is a small loop.
        let bend = x1 + (GUTTER / 4 + y1.abs_diff(y2) / 4).min(GUTTER);
        let spread = if y1 == y2 { BOX_HEIGHT / 2 } else { 0 };
        format!("M{x1} {y1}C{bend} {} {bend} {} {x1} {y2}", y1.saturating_sub(spread), y2 + spread)
    } else {
        let (turn, middle) = (x2.saturating_sub(GUTTER), x2.saturating_sub(GUTTER / 2));
        format!("M{x1} {y1}H{turn}C{middle} {y1} {middle} {y2} {x2} {y2}")
    };
    let (x, y) = (if to.x > from.x { to.x - 3 } else { to.x + BOX_WIDTH + 3 }, to.y + lane);
    let titles = flows.iter().take(8).map(|flow| flow_title(flow));
    let more = (flows.len() > 8).then(|| format!("and {} more", flows.len() - 8));
    let title = escape::html(&titles.chain(more).join("\n"));
    format!(
        "<path class=\"path {verdict}\" d=\"{line}\"><title>{title}</title></path>\
         <circle class=\"end {verdict}\" cx=\"{x}\" cy=\"{y}\" r=\"3\"/>\n"
    )
}
