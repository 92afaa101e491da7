//! A network as SVG: subnets, groups, balancers and gateways, with blocked paths in red.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::balancers::Balancers;
use super::layout::{self, BAND_WIDTH, BOX_HEIGHT, BOX_WIDTH, GUTTER, Layout, Placed, Point, WIDTH};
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
        Requirement::Required => true,
        Requirement::Optional => flow.verdict() != FlowVerdict::Unknown,
        Requirement::Forbidden => flow.verdict() == FlowVerdict::Reachable,
    });
    let flows = flows.sorted_by_key(|flow| std::cmp::Reverse(flow.verdict())).collect_vec();
    let troubled = || flows.iter().filter(|flow| flow.verdict() != FlowVerdict::Reachable);
    let in_trouble: HashSet<&str> =
        troubled().flat_map(|it| it.source.subnet.as_deref().into_iter().chain([&*it.source.id])).collect();
    let mut layout = Layout::of(topology, |id| in_trouble.contains(id));

    let at_balancers = Balancers::of(topology, &layout);
    let dead_ends = troubled().filter(|flow| at_balancers.dialled_by(flow).is_none());
    let dead_ends = dead_ends.map(|flow| (flow.destination.as_str(), flow.verdict())).unique().collect_vec();
    let others = dead_ends.iter().skip(MAX_DESTINATIONS).map(|&(_, verdict)| ("and others", verdict)).dedup();
    let ends = [(OUTSIDE, FlowVerdict::Reachable)].into_iter().chain(dead_ends.iter().copied().take(MAX_DESTINATIONS));
    let ends = ends.chain(others).collect_vec();
    let ends: IndexMap<_, _> = ends.iter().copied().zip(layout.destinations(ends.len())).collect();

    let paths = paths(&layout, &ends, &at_balancers, &flows);
    let used: HashSet<Point> = paths.keys().map(|(_, to, _)| *to).collect();
    let ends = ends.iter().filter(|(_, corner)| used.contains(corner));
    let body: String = (background(&layout, topology).into_iter())
        .chain(paths.iter().rev().map(|(&(from, to, verdict), flows)| path(from, to, verdict, flows)))
        .chain(layout.boxes.iter().map(element))
        .chain(addresses(&paths, &at_balancers))
        .chain(ends.map(|(&(name, verdict), &corner)| {
            labelled_box(corner, DESTINATION_WIDTH, &verdict.to_string(), name, name)
        }))
        .collect();
    let left_out =
        if layout.left_out > 0 { format!(" {} not drawn.", count(layout.left_out, "part")) } else { String::new() };
    let height = layout.height;
    Some(format!(
        "<figure>\n<svg width=\"{WIDTH}\" height=\"{height}\" role=\"img\" aria-label=\"The network and its flows\">\n{body}</svg>\n\
         <figcaption>Grey paths work, <span class=\"blocked\">red ones are blocked</span> and \
         <span class=\"unknown\">dashed ones are unknown</span>. Point at a path for its flows.{left_out}</figcaption>\n</figure>\n"
    ))
}

type Leg = (Point, Point, FlowVerdict);

/// Every stretch from one box to the next, with the flows that take it.
fn paths<'f>(
    layout: &Layout<'_>,
    ends: &IndexMap<(&str, FlowVerdict), Point>,
    balancers: &Balancers,
    flows: &[&'f Flow],
) -> IndexMap<Leg, Vec<&'f Flow>> {
    let boxes: HashMap<&str, Vec<&Placed<'_>>> = layout.boxes.iter().map(|it| (&*it.element.id, it)).into_group_map();
    let mut legs: IndexMap<Leg, Vec<&Flow>> = IndexMap::new();
    for &flow in flows {
        let (verdict, subnet) = (flow.verdict(), flow.source.subnet.as_deref());
        let mut starts = boxes.get(&*flow.source.id).into_iter().flatten();
        let Some(start) = starts.find(|it| it.subnet == subnet || it.subnet.is_none() || subnet.is_none()) else {
            continue;
        };
        if let Some(balancer) = balancers.box_for(flow, start.corner) {
            legs.entry((start.corner, balancer, verdict)).or_default().push(flow);
            continue;
        }
        let (mut stops, mut last) = (vec![start.corner], start.element.kind);
        for resource in flow.trace.hops.iter().filter_map(|hop| hop.resource.as_deref()) {
            // An endpoint has a box in each of its subnets.
            let nearest =
                boxes.get(resource).into_iter().flatten().min_by_key(|it| it.corner.y.abs_diff(start.corner.y));
            if let Some(next) = nearest.filter(|next| stops.last().is_some_and(|last| next.corner.x > last.x)) {
                stops.push(next.corner);
                last = next.element.kind;
            }
        }
        let end = |name| ends.get(&(name, verdict)).copied();
        stops.extend(match verdict {
            FlowVerdict::Reachable if matches!(last, ElementKind::Machines | ElementKind::Balancer) => None,
            FlowVerdict::Reachable => end(OUTSIDE),
            _ => end(flow.destination.as_str()).or(end("and others")),
        });
        stops
            .into_iter()
            .tuple_windows()
            .for_each(|(from, to)| legs.entry((from, to, verdict)).or_default().push(flow));
    }
    legs
}

/// Beside each balancer's box, what is dialled there: the worst first, since the paths are in that order.
fn addresses(paths: &IndexMap<Leg, Vec<&Flow>>, balancers: &Balancers) -> Vec<String> {
    let mut dialled: IndexMap<Point, Vec<&Flow>> = IndexMap::new();
    for ((_, to, _), flows) in paths {
        dialled.entry(*to).or_default().extend(flows.iter().filter(|flow| balancers.dialled_by(flow).is_some()));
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

fn background(layout: &Layout<'_>, topology: &Topology) -> Vec<String> {
    let networks =
        topology.subnets.iter().map(|subnet| &subnet.network).filter(|it| !it.is_empty()).unique().collect_vec();
    let (width, height) = (layout::corner(2, 0, 0).x + BOX_WIDTH / 2, layout.height - 2);
    let name = escape::html(&window(&list(&networks, 2), 0, width / CHARACTER));
    let frame = format!(
        "<rect class=\"network\" x=\"1\" y=\"1\" width=\"{width}\" height=\"{height}\" rx=\"10\"/>\
         <text x=\"12\" y=\"23\">{name}</text>\n"
    );
    let bands = layout.bands.iter().map(|band| {
        let (Point { x, y }, subnet) = (band.corner, band.subnet);
        let (name, ranges) = (window(&subnet.name, 0, 26), window(&subnet.ranges.join(" "), 0, 38));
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
    std::iter::once(frame).chain(bands).collect()
}

fn element(placed: &Placed<'_>) -> String {
    // A box is too narrow for a resource's type.
    let is_address = placed.element.name == placed.element.id && placed.element.name.contains("aws_");
    let name = placed.element.name.rsplit('.').next().filter(|_| is_address).unwrap_or(&placed.element.name);
    let (class, label) = match placed.element.kind {
        ElementKind::Machines => ("machines", name.to_owned()),
        ElementKind::Balancer => ("balancer", format!("balancer {name}")),
        ElementKind::NatGateway => ("gateway", "NAT gateway".to_owned()),
        ElementKind::InternetGateway => ("gateway", "internet gateway".to_owned()),
        ElementKind::EgressOnlyGateway => ("gateway", "egress-only gateway".to_owned()),
        ElementKind::Endpoint => ("gateway", format!("endpoint {name}")),
        ElementKind::OtherGateway => ("gateway", name.to_owned()),
    };
    labelled_box(placed.corner, BOX_WIDTH, class, &label, &placed.element.id)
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

fn path(from: Point, to: Point, verdict: FlowVerdict, flows: &[&Flow]) -> String {
    // Each verdict has its own lane, so that a red path hides no grey one.
    let lane = BOX_HEIGHT / 2 + 4 * verdict as usize - 4;
    let (x1, y1, x2, y2) = (from.x + BOX_WIDTH, from.y + lane, to.x, to.y + lane);
    let (turn, middle) = (x2.saturating_sub(GUTTER), x2.saturating_sub(GUTTER / 2));
    let titles = flows.iter().take(8).map(|flow| flow_title(flow));
    let more = (flows.len() > 8).then(|| format!("and {} more", flows.len() - 8));
    let title = escape::html(&titles.chain(more).join("\n"));
    format!(
        "<path class=\"path {verdict}\" d=\"M{x1} {y1}H{turn}C{middle} {y1} {middle} {y2} {x2} {y2}\"><title>{title}</title></path>\n"
    )
}
