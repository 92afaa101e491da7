//! The order in which Terraform applies whole blocks, as its own graph has it: without instances.
//!
//! A reference to an argument that is set reads as that argument's value. The golden would then not show that one
//! resource waits for the other, so it lists what is found here.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{BlockId, Graph, Vertex};
use crate::source::Span;
use crate::terraform::module::Class;
use crate::terraform::{Address, Configuration, Mode, is_computed_here};

/// The resources, data sources and whole modules that something needs, with no other of them in between.
type Nearest = Arc<BTreeSet<Vertex>>;

#[derive(Debug)]
pub struct ApplyOrder {
    /// All the instances of a module are one scope here.
    graph: Graph,
    /// For each scope, such as `module.pool.`.
    prefixes: Vec<String>,
    /// The resource and data blocks that a golden shows.
    shown: HashSet<BlockId>,
    nearest: HashMap<Vertex, Nearest>,
    /// Blocks that wait for each other in a ring, each with its place.
    pub cycle: Option<Vec<(String, Span)>>,
}

/// A node on the way down, and those of its edges that are still to be followed.
struct Visit {
    node: Vertex,
    next: Vec<Vertex>,
    followed: usize,
}

impl ApplyOrder {
    pub(in crate::terraform) fn of(configuration: &Configuration) -> Self {
        let instances = &configuration.dependencies;
        let (mut scopes, mut prefixes, mut merged) = (Vec::new(), Vec::<String>::new(), Vec::new());
        let mut by_call = HashMap::new();
        // A scope always comes after the one that calls it.
        for (module, call) in &instances.scopes {
            let call = call.map(|call| BlockId { scope: merged[call.scope], ..call });
            let scope = *by_call.entry(call).or_insert(scopes.len());
            if scope == scopes.len() {
                scopes.push((module.clone(), call));
                prefixes.push(call.map_or_else(String::new, |call| {
                    format!("{}{}.", prefixes[call.scope], scopes[call.scope].0.declarations[call.index].key())
                }));
            }
            merged.push(scope);
        }
        let blocks: Vec<_> = instances.blocks.iter().map(|it| BlockId { scope: merged[it.scope], ..*it }).collect();
        let resources = blocks.iter().zip(&configuration.resources);
        let shown = resources.filter(|(_, it)| !is_computed_here(&it.address)).map(|(block, _)| *block).collect();
        let graph = Graph::new(scopes, blocks, foldhash::HashMap::default());
        let mut order = Self { graph, prefixes, shown, nearest: HashMap::new(), cycle: None };
        for block in order.graph.blocks.clone() {
            order.visit(Vertex::Block(block));
        }
        order
    }

    /// The blocks that an instance's own block waits for by reference, less those that it waits for anyway: through
    /// `depends_on`, through another of them, or because `is_evident` says so of their address.
    pub fn implicit_dependencies(&self, instance: &Address, is_evident: impl Fn(&str) -> bool) -> Vec<String> {
        let Some(block) = self.graph.blocks.get(instance.serial()) else { return Vec::new() };
        let Some(nearest) = self.nearest.get(&Vertex::Block(*block)) else { return Vec::new() };
        let is_hidden = |node: &Vertex| !self.is_only_read(*node) && !is_evident(&self.name(*node));
        let mut hidden: BTreeSet<Vertex> = nearest.iter().copied().filter(is_hidden).collect();
        if hidden.is_empty() {
            return Vec::new();
        }
        for explicit in self.explicit_dependencies(*block) {
            hidden.remove(&explicit);
        }
        let (mut seen, mut queue) = (HashSet::new(), Vec::from_iter(nearest.iter().copied()));
        while !hidden.is_empty()
            && let Some(node) = queue.pop()
        {
            for further in self.nearest.get(&node).into_iter().flat_map(|further| further.iter()) {
                if seen.insert(*further) {
                    hidden.remove(further);
                    queue.push(*further);
                }
            }
        }
        let mut names: Vec<String> = hidden.into_iter().map(|node| self.name(node)).collect();
        names.sort();
        names
    }

    /// What the `depends_on` of a block, or of a call around it, names.
    fn explicit_dependencies(&self, block: BlockId) -> Vec<Vertex> {
        let blocks = std::iter::successors(Some(block), |block| self.graph.scopes[block.scope].1);
        let edges = blocks.flat_map(|block| self.graph.edges(Vertex::Block(block)));
        edges.filter(|(_, edge)| edge.as_ref().is_some_and(|edge| edge.is_depends_on)).map(|(node, _)| node).collect()
    }

    /// Fills in `nearest` for all that `start` leads to. A long chain of locals is legal, so this keeps its own stack.
    fn visit(&mut self, start: Vertex) {
        if self.nearest.contains_key(&start) {
            return;
        }
        let (mut stack, mut on_stack) = (vec![self.begin(start)], HashSet::from([start]));
        while let Some(visit) = stack.last_mut() {
            let Some(&next) = visit.next.get(visit.followed) else {
                self.nearest.insert(visit.node, self.gather(&visit.next));
                on_stack.remove(&visit.node);
                stack.pop();
                continue;
            };
            visit.followed += 1;
            if self.nearest.contains_key(&next) {
                continue;
            }
            if on_stack.insert(next) {
                stack.push(self.begin(next));
            } else if self.cycle.is_none() {
                let ring = stack.iter().skip_while(|visit| visit.node != next);
                self.cycle = Some(ring.map(|visit| (self.name(visit.node), self.place(visit.node))).collect());
            }
        }
    }

    fn begin(&self, node: Vertex) -> Visit {
        let mut next: Vec<Vertex> = self.graph.edges(node).into_iter().map(|(next, _)| next).collect();
        // A provisioner may name its own resource.
        next.retain(|next| *next != node);
        next.sort();
        next.dedup();
        Visit { node, next, followed: 0 }
    }

    fn gather(&self, next: &[Vertex]) -> Nearest {
        let mut all = Nearest::default();
        for node in next {
            match (node, self.nearest.get(node)) {
                (Vertex::Block(block), Some(further)) if !self.shown.contains(block) => {
                    if all.is_empty() {
                        all = further.clone();
                    } else if !Arc::ptr_eq(&all, further) && !further.is_subset(&all) {
                        Arc::make_mut(&mut all).extend(further.iter());
                    }
                }
                // It is part of a cycle, or a module with nothing in it to wait for.
                (_, None) => {}
                (Vertex::Contents(_), Some(inside)) if inside.is_empty() => {}
                _ => drop(Arc::make_mut(&mut all).insert(*node)),
            }
        }
        all
    }

    fn is_only_read(&self, (Vertex::Block(block) | Vertex::Contents(block)): Vertex) -> bool {
        let class = self.graph.scopes[block.scope].0.declarations[block.index].class;
        matches!(class, Class::Resource(Mode::Data | Mode::Ephemeral))
    }

    fn name(&self, (Vertex::Block(block) | Vertex::Contents(block)): Vertex) -> String {
        format!("{}{}", self.prefixes[block.scope], self.graph.scopes[block.scope].0.declarations[block.index].key())
    }

    fn place(&self, (Vertex::Block(block) | Vertex::Contents(block)): Vertex) -> Span {
        self.graph.scopes[block.scope].0.declarations[block.index].span.first_line()
    }
}
