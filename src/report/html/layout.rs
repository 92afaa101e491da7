//! Where each part of a network goes in its picture.
//!
//! Traffic runs from left to right: the subnets with their groups, then the balancers and NAT
//! gateways, then the gateways at the network's edge, and last the destinations. Every box inside
//! the network has a row to itself, so a path that runs level from it passes behind no other box.

use std::collections::HashMap;

use itertools::Itertools;

use crate::check::{Area, Element, ElementKind, Topology};

pub const BOX_WIDTH: usize = 200;
pub const BOX_HEIGHT: usize = 24;
const ROW: usize = 30;
/// The gap between two columns, where paths change rows.
pub const GUTTER: usize = 75;
const COLUMN: usize = BOX_WIDTH + GUTTER;
const MARGIN: usize = 12;
/// Room for a subnet's name and ranges.
const HEADING: usize = 26;
/// More subnets, or more boxes in one, would not be legible.
const MAX_SUBNETS: usize = 40;
const MAX_STACKED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: usize,
    pub y: usize,
}

pub struct Band<'a> {
    pub subnet: &'a Area,
    pub corner: Point,
    pub height: usize,
}

pub struct Placed<'a> {
    pub element: &'a Element,
    pub subnet: Option<&'a str>,
    pub corner: Point,
}

#[derive(Default)]
pub struct Layout<'a> {
    pub bands: Vec<Band<'a>>,
    pub boxes: Vec<Placed<'a>>,
    /// How many boxes and subnets found no room.
    pub left_out: usize,
    pub height: usize,
}

pub const BAND_WIDTH: usize = COLUMN + BOX_WIDTH + 2 * MARGIN;
pub const WIDTH: usize = 3 * COLUMN + BOX_WIDTH + 8 * MARGIN;

pub fn corner(column: usize, top: usize, row: usize) -> Point {
    Point { x: 2 * MARGIN + column * COLUMN, y: top + row * ROW }
}

impl<'a> Layout<'a> {
    /// Where not everything fits, what is `in_trouble` goes first.
    pub fn of(topology: &'a Topology, in_trouble: impl Fn(&str) -> bool) -> Self {
        let mut layout = Self { height: MARGIN + HEADING, ..Self::default() };
        let elements = topology.elements.iter().sorted_by_key(|element| !in_trouble(&element.id)).collect_vec();
        let members = elements.iter().flat_map(|&it| it.subnets.iter().map(move |subnet| (&**subnet, it)));
        let members: HashMap<&str, Vec<&Element>> = members.into_group_map();
        let subnets = topology.subnets.iter().k_smallest_by_key(MAX_SUBNETS, |it| (!in_trouble(&it.id), &it.id));
        for subnet in subnets.sorted_by_key(|subnet| (&subnet.network, &subnet.zone, &subnet.name)) {
            layout.add_band(subnet, members.get(&*subnet.id).map_or(&[], Vec::as_slice));
        }
        layout.left_out += topology.subnets.len() - layout.bands.len();

        let is_drawn = |id: &str| topology.subnets.iter().any(|subnet| &*subnet.id == id);
        let outside_subnets =
            elements.into_iter().filter(|element| !element.subnets.iter().any(|subnet| is_drawn(subnet)));
        let (at_edge, elsewhere): (Vec<_>, Vec<_>) = outside_subnets.partition(|element| column(element) == 2);
        layout.height += layout.stack(&elsewhere, None, layout.height) * ROW;
        layout.add_edge(&at_edge);
        layout.height += MARGIN;
        layout
    }

    /// The gateways stand level with the middle subnets' headings, which no path runs along.
    fn add_edge(&mut self, gateways: &[&'a Element]) {
        let skipped = self.bands.len().saturating_sub(gateways.len()).div_ceil(2);
        let (beside, below) = gateways.split_at(gateways.len().min(self.bands.len()));
        for (&element, band) in beside.iter().zip(self.bands.iter().skip(skipped)) {
            self.boxes.push(Placed { element, subnet: None, corner: corner(2, band.corner.y, 0) });
        }
        self.height += self.stack(below, None, self.height) * ROW;
    }

    fn add_band(&mut self, subnet: &'a Area, members: &[&'a Element]) {
        let rows = self.stack(members, Some(&subnet.id), self.height + HEADING);
        let height = HEADING + rows * ROW + 2;
        self.bands.push(Band { subnet, corner: Point { x: MARGIN, y: self.height }, height });
        self.height += height + MARGIN / 2;
    }

    /// Puts elements under one another in their columns, and returns the rows that they take.
    fn stack(&mut self, elements: &[&'a Element], subnet: Option<&'a str>, top: usize) -> usize {
        let rows = elements.len().min(MAX_STACKED);
        for (row, &element) in elements.iter().take(rows).sorted_by_key(|element| element.kind).enumerate() {
            let column = if subnet.is_some() { column(element).min(1) } else { column(element) };
            self.boxes.push(Placed { element, subnet, corner: corner(column, top, row) });
        }
        self.left_out += elements.len() - rows;
        rows
    }

    /// The corners of a column of destinations, centred beside the rest. The picture grows to hold them.
    pub fn destinations(&mut self, number: usize) -> Vec<Point> {
        let top = (self.height.saturating_sub(number * ROW) / 2).max(MARGIN + HEADING);
        self.height = self.height.max(top + number * ROW + MARGIN);
        (0..number).map(|row| corner(3, top, row)).collect()
    }
}

fn column(element: &Element) -> usize {
    match element.kind {
        ElementKind::Machines => 0,
        ElementKind::Balancer | ElementKind::NatGateway => 1,
        _ => 2,
    }
}
