//! Where each part of a network goes in its picture.
//!
//! Traffic runs from left to right: the subnets with their groups, then the balancers, stores and NAT
//! gateways, then the gateways at each network's edge, and last the destinations outside. Every box inside
//! a network has a row to itself, so a path that runs level from it passes behind no other box.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::check::{Area, Element, ElementKind, Topology};

pub const BOX_WIDTH: usize = 200;
pub const BOX_HEIGHT: usize = 24;
const ROW: usize = 30;
/// The gap between two columns, where paths change rows.
pub const GUTTER: usize = 75;
const COLUMN: usize = BOX_WIDTH + GUTTER;
const MARGIN: usize = 12;
/// Room for a network's name, or for a subnet's name and ranges.
const HEADING: usize = 26;
/// More subnets, or more boxes in one, would not be legible.
const MAX_SUBNETS: usize = 40;
const MAX_STACKED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: usize,
    pub y: usize,
}

/// The outline of one private network.
pub struct NetworkOutline<'a> {
    pub network: &'a str,
    pub top: usize,
    pub height: usize,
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
pub struct PictureLayout<'a> {
    pub frames: Vec<NetworkOutline<'a>>,
    pub bands: Vec<Band<'a>>,
    pub boxes: Vec<Placed<'a>>,
    /// How many boxes and subnets found no room.
    pub left_out: usize,
    pub height: usize,
}

pub const BAND_WIDTH: usize = COLUMN + BOX_WIDTH + 2 * MARGIN;
/// A frame ends in the middle of the gateways at its edge.
pub const FRAME_WIDTH: usize = 2 * MARGIN + 2 * COLUMN + BOX_WIDTH / 2;
pub const WIDTH: usize = 3 * COLUMN + BOX_WIDTH + 8 * MARGIN;

fn corner(column: usize, top: usize, row: usize) -> Point {
    Point { x: 2 * MARGIN + column * COLUMN, y: top + row * ROW }
}

impl<'a> PictureLayout<'a> {
    /// Where not everything fits, what is `in_trouble` goes first.
    pub fn of(topology: &'a Topology, in_trouble: impl Fn(&str) -> bool) -> Self {
        let mut layout = Self { height: 1, ..Self::default() };
        let elements = topology.elements.iter().sorted_by_key(|element| !in_trouble(&element.id)).collect_vec();
        let members = elements.iter().flat_map(|&it| it.subnets.iter().map(move |subnet| (&**subnet, it)));
        let members: HashMap<&str, Vec<&Element>> = members.into_group_map();
        let known: HashSet<&str> = topology.subnets.iter().map(|subnet| &*subnet.id).collect();
        let in_no_subnet = elements.iter().filter(|it| !it.subnets.iter().any(|subnet| known.contains(&**subnet)));
        let mut loose = in_no_subnet.copied().collect_vec();

        let subnets = topology.subnets.iter().k_smallest_by_key(MAX_SUBNETS, |it| (!in_trouble(&it.id), &it.id));
        let subnets = subnets.sorted_by_key(|subnet| (&subnet.network, &subnet.zone, &subnet.name)).collect_vec();
        for subnets in subnets.chunk_by(|one, next| one.network == next.network) {
            let network = subnets.first().and_then(|subnet| subnet.network.as_deref());
            let is_own = |it: &mut &Element| {
                it.network.as_deref() == network && (network.is_some() || it.kind == ElementKind::InternetGateway)
            };
            let gateways = loose.extract_if(.., is_own).collect_vec();
            layout.add_network(network, subnets, &members, &gateways);
        }
        layout.left_out += topology.subnets.len() - layout.bands.len();
        layout.height += layout.stack(&loose, None, layout.height) * ROW + MARGIN;
        layout
    }

    /// Without a `network`, the subnets are a cloud's public side, and get no frame.
    fn add_network(
        &mut self,
        network: Option<&'a str>,
        subnets: &[&'a Area],
        members: &HashMap<&str, Vec<&'a Element>>,
        gateways: &[&'a Element],
    ) {
        let (top, first_band) = (self.height, self.bands.len());
        self.height += if network.is_some() { HEADING + MARGIN / 2 } else { 0 };
        for subnet in subnets {
            self.add_band(subnet, members.get(&*subnet.id).map_or(&[], Vec::as_slice));
        }
        self.add_edge(first_band, gateways);
        self.height += MARGIN / 2;
        self.frames.extend(network.map(|network| NetworkOutline { network, top, height: self.height - top }));
        self.height += MARGIN;
    }

    /// The gateways stand level with the middle subnets' headings, which no path runs along.
    fn add_edge(&mut self, first_band: usize, gateways: &[&'a Element]) {
        let (at_edge, inside): (Vec<&Element>, Vec<&Element>) = gateways.iter().partition(|it| column(it) == 2);
        let bands = &self.bands[first_band..];
        let skipped = bands.len().saturating_sub(at_edge.len()).div_ceil(2);
        let (beside, below) = at_edge.split_at(at_edge.len().min(bands.len()));
        for (&element, band) in beside.iter().zip(bands.iter().skip(skipped)) {
            self.boxes.push(Placed { element, subnet: None, corner: corner(2, band.corner.y, 0) });
        }
        self.height += self.stack(&[&inside, below].concat(), None, self.height) * ROW;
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
        let top = (self.height.saturating_sub(number * ROW) / 2).max(MARGIN);
        self.height = self.height.max(top + number * ROW + MARGIN);
        (0..number).map(|row| corner(3, top, row)).collect()
    }
}

fn column(element: &Element) -> usize {
    match element.kind {
        ElementKind::Machines => 0,
        ElementKind::Balancer | ElementKind::Store | ElementKind::NatGateway => 1,
        _ => 2,
    }
}
