//! What a resource waits for when Terraform applies it.
//!
//! As in Terraform, this follows what is written and not what is evaluated: a reference counts in a
//! branch that is not taken, and a block waits for every instance of the blocks that it names.

mod order;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::Address;
use super::module::{Class, Module};
use super::syntax::{Access, Expr, Form};
use super::target::{DeclarationKey, NameMeaning};
use crate::source::Span;
pub use order::ApplyOrder;

/// A declaration in one instance of a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BlockId {
    pub scope: usize,
    pub index: usize,
}

/// What is needed to follow dependencies. Nothing is followed until someone asks.
#[derive(Default)]
pub struct Graph {
    /// Each module instance, with the block that calls it.
    scopes: Vec<(Arc<Module>, Option<BlockId>)>,
    called_scopes: HashMap<BlockId, Vec<usize>>,
    /// The block of each resource instance, by its serial number.
    blocks: Vec<BlockId>,
    /// The `provider` block that each resource block uses, among its module's providers.
    providers: HashMap<BlockId, BlockId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Vertex {
    /// For a module call, only its `count`, `for_each` and `depends_on`, which all inside it wait for.
    Block(BlockId),
    /// Everything inside a called module.
    Contents(BlockId),
}

/// A place that makes one thing wait for another.
#[derive(Clone)]
struct Edge {
    span: Span,
    is_depends_on: bool,
}

/// All that one resource waits for, directly or through others.
pub struct Dependencies<'a> {
    graph: &'a Graph,
    reached: HashMap<Vertex, Edge>,
}

impl Dependencies<'_> {
    /// If the resource waits for `other`, the line to edit: the first `depends_on` on the way, or else
    /// the first reference.
    pub fn on(&self, other: &Address) -> Option<&Span> {
        Some(&self.reached.get(&Vertex::Block(*self.graph.blocks.get(other.serial())?))?.span)
    }
}

impl Graph {
    pub(super) fn new(
        scopes: Vec<(Arc<Module>, Option<BlockId>)>,
        blocks: Vec<BlockId>,
        providers: HashMap<BlockId, BlockId>,
    ) -> Self {
        let mut called_scopes = HashMap::<_, Vec<_>>::new();
        for (scope, call) in scopes.iter().enumerate().filter_map(|(scope, (_, call))| Some((scope, (*call)?))) {
            called_scopes.entry(call).or_default().push(scope);
        }
        Self { scopes, called_scopes, blocks, providers }
    }

    /// Takes time in proportion to the configuration, so ask once for each resource.
    pub fn of(&self, address: &Address) -> Dependencies<'_> {
        self.of_block(self.blocks.get(address.serial()).copied())
    }

    pub(super) fn waits_for_any(&self, block: BlockId, others: &[BlockId]) -> bool {
        let reached = self.of_block(Some(block)).reached;
        others.iter().any(|other| reached.contains_key(&Vertex::Block(*other)))
    }

    fn of_block(&self, block: Option<BlockId>) -> Dependencies<'_> {
        let mut reached = HashMap::<Vertex, Edge>::new();
        let mut queue: VecDeque<_> = block.map(|block| (Vertex::Block(block), None)).into_iter().collect();
        while let Some((node, way)) = queue.pop_front() {
            for (next, edge) in self.edges(node) {
                let way: Option<&Edge> = Option::as_ref(&way);
                let best = way.filter(|way| way.is_depends_on).or(edge.as_ref().filter(|edge| edge.is_depends_on));
                let best = best.or(way).or(edge.as_ref()).cloned();
                // Until an edge is written somewhere, the walk is only climbing out of the resource's own modules.
                if best
                    .as_ref()
                    .is_none_or(|best| !reached.contains_key(&next) && reached.insert(next, best.clone()).is_none())
                {
                    queue.push_back((next, best));
                }
            }
        }
        Dependencies { graph: self, reached }
    }

    fn edges(&self, node: Vertex) -> Vec<(Vertex, Option<Edge>)> {
        let block = match node {
            Vertex::Block(block) => block,
            Vertex::Contents(call) => return self.inside(call, None).map(|node| (node, None)).collect(),
        };
        let (module, call) = &self.scopes[block.scope];
        let declaration = &module.declarations[block.index];
        let meta = &declaration.meta;
        let mut edges: Vec<_> = call.map(|call| (Vertex::Block(call), None)).into_iter().collect();
        let mut follow = |scope, expr: &Expr, is_depends_on| {
            expr.visit_uses(&mut |used| {
                let edge = Edge { span: used.span.clone(), is_depends_on };
                edges.extend(self.named_by(scope, used).into_iter().map(|node| (node, Some(edge.clone()))));
            });
        };
        for expr in &meta.depends_on {
            follow(block.scope, expr, true);
        }
        if matches!(declaration.class, Class::Variable | Class::Output) {
            let rules = ["validation", "precondition"].into_iter().filter_map(|name| declaration.body.get(name));
            for expr in rules {
                follow(block.scope, expr, false);
            }
        }
        match (declaration.class, call) {
            (Class::Call, _) => {
                if let Some(expr) = declaration.repeat() {
                    follow(block.scope, expr, false);
                }
            }
            (Class::Variable, Some(call)) => {
                let argument = self.scopes[call.scope].0.declarations[call.index].body.get(&declaration.name);
                if let Some(expr) = argument {
                    follow(call.scope, expr, false);
                }
            }
            _ => {
                let conditions =
                    ["precondition", "postcondition", "replace_triggered_by"].map(|it| meta.in_lifecycle(it));
                let others = meta.provisioner.iter().chain(&meta.connection).chain(conditions.into_iter().flatten());
                for expr in declaration.expressions().chain(others) {
                    follow(block.scope, expr, false);
                }
            }
        }
        if let Some(provider) = self.providers.get(&block) {
            let settings = self.scopes[provider.scope].0.providers[provider.index].body.attributes();
            for setting in settings {
                follow(provider.scope, &setting.value, false);
            }
        }
        edges
    }

    fn named_by(&self, scope: usize, used: &Expr) -> Vec<Vertex> {
        let Form::Name(root, path) = &used.form else { return Vec::new() };
        let Some((NameMeaning::Declaration(key), rest)) = NameMeaning::of(root, path) else { return Vec::new() };
        let Some(block) = self.scopes[scope].0.find(key).map(|index| BlockId { scope, index }) else {
            return Vec::new();
        };
        // Past a splat or a computed index, Terraform no longer sees which output is meant.
        let output = match rest {
            _ if key.class != Class::Call => return vec![Vertex::Block(block)],
            [Access::Name(output), ..] => output,
            [Access::Index(index), Access::Name(output), ..] if matches!(index.form, Form::Literal(_)) => output,
            _ => return vec![Vertex::Block(block), Vertex::Contents(block)],
        };
        self.inside(block, Some(output)).chain([Vertex::Block(block)]).collect()
    }

    /// One output of each instance of a call, or all that is in them.
    fn inside<'a>(&'a self, call: BlockId, output: Option<&'a str>) -> impl Iterator<Item = Vertex> {
        self.called_scopes.get(&call).into_iter().flatten().flat_map(move |&scope| {
            let module = &self.scopes[scope].0;
            let indexes = match output.map(|name| module.find(DeclarationKey::new(Class::Output, name))) {
                Some(found) => found.map_or(0..0, |index| index..index + 1),
                None => 0..module.declarations.len(),
            };
            indexes.flat_map(move |index| {
                let (block, is_call) = (BlockId { scope, index }, module.declarations[index].class == Class::Call);
                std::iter::once(Vertex::Block(block)).chain(is_call.then_some(Vertex::Contents(block)))
            })
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
