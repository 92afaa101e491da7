//! The boxes that each flow passes in a picture, from its source to where it is bound.

use std::collections::HashMap;

use itertools::Itertools;

use super::balancers::BalancerBoxes;
use super::layout::{PictureLayout, Placed, Point};
use crate::check::{ElementKind, Flow, Topology};

/// The way of one flow.
pub struct DrawnPath<'a> {
    pub flow: &'a Flow,
    pub stops: Vec<Point>,
    /// Its destination is one of the stops. If not, that is outside the networks.
    pub ends_inside: bool,
    pub ends_at_balancer: bool,
}

pub struct Wayfinder<'a> {
    /// An element has a box in each of its subnets.
    boxes: HashMap<&'a str, Vec<&'a Placed<'a>>>,
    balancers: BalancerBoxes,
}

impl<'a> Wayfinder<'a> {
    pub fn new(topology: &Topology, layout: &'a PictureLayout<'a>) -> Self {
        let boxes = layout.boxes.iter().map(|placed| (&*placed.element.id, placed)).into_group_map();
        Self { boxes, balancers: BalancerBoxes::of(topology, layout) }
    }

    /// `None` if the flow's source has no box.
    pub fn way_of<'f>(&self, flow: &'f Flow) -> Option<DrawnPath<'f>> {
        let start = self.start_of(flow)?;
        let arrival = flow.trace.arrival.as_ref().and_then(|(machine, _)| self.nearest(machine, start));
        if let Some(balancer) = self.balancers.box_for(flow, start)
            && balancer != start
        {
            return Some(DrawnPath { flow, stops: vec![start, balancer], ends_inside: true, ends_at_balancer: true });
        }
        let end = self.bound_for(flow, start).or(arrival).map(|end| end.corner);
        let mut stops = vec![start];
        for resource in flow.trace.hops.iter().filter_map(|hop| hop.resource.as_deref()) {
            let Some(next) = self.nearest(resource, start).filter(|next| is_on_the_way(next)) else { continue };
            if !stops.contains(&next.corner) && Some(next.corner) != end {
                stops.push(next.corner);
            }
        }
        stops.extend(end);
        Some(DrawnPath { flow, stops, ends_inside: end.is_some(), ends_at_balancer: false })
    }

    fn start_of(&self, flow: &Flow) -> Option<Point> {
        let boxes = self.boxes.get(&*flow.source.id)?;
        let in_subnet = |subnet: &str| boxes.iter().find(|placed| placed.subnet == Some(subnet));
        // A machine that has several interfaces names the subnet of the one that it leaves by.
        let mut named =
            flow.trace.hops.iter().filter_map(|hop| hop.resource.as_deref()).chain(flow.source.subnet.as_deref());
        named.find_map(in_subnet).or(boxes.first()).map(|placed| placed.corner)
    }

    fn bound_for(&self, flow: &Flow, start: Point) -> Option<&'a Placed<'a>> {
        let spot = flow.trace.bound_for.as_ref()?;
        let mut boxes = self.boxes.get(&*spot.element)?.iter().copied();
        boxes.find(|it| it.subnet == Some(&spot.subnet)).or_else(|| self.nearest(&spot.element, start))
    }

    fn nearest(&self, element: &str, to: Point) -> Option<&'a Placed<'a>> {
        self.boxes.get(element)?.iter().copied().min_by_key(|placed| placed.corner.y.abs_diff(to.y))
    }
}

/// A hop may also name the destination long before the flow gets there.
fn is_on_the_way(placed: &Placed<'_>) -> bool {
    !matches!(placed.element.kind, ElementKind::Machines | ElementKind::Store | ElementKind::Balancer)
}
