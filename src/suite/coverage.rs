//! Which of a module's resource blocks the fixtures create.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{CatalogEntry, FinishedCase, Fixture, Suite};
use crate::generate::Generator;
use crate::generate::module::ModuleUnderTest;
use crate::report::{Coverage, CoveredBlock};
use crate::source::{Diagnostic, Result, Span};
use crate::terraform::{self, Configuration};
use crate::tree::{Tree, TreePath};

/// Where a block starts. An example has another address for it than the module has, but the same place.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BlockPlace {
    file: TreePath,
    offset: usize,
}

impl BlockPlace {
    fn of(span: &Span, root: &TreePath) -> Self {
        Self { file: root.join(span.source().path()), offset: span.range().start }
    }
}

/// The resource blocks that have instances in one fixture.
#[derive(Default)]
pub struct Created {
    surely: HashSet<BlockPlace>,
    /// Those whose `count` or `for_each` is open.
    perhaps: HashSet<BlockPlace>,
}

impl Created {
    /// `folder` is the root module's.
    pub(super) fn in_module(configuration: &Configuration, folder: &Path) -> Result<Self> {
        let (mut created, root) = (Self::default(), real(folder)?);
        let managed = configuration.managed();
        let mut last = None;
        for resource in managed {
            // The instances of a block come one after the other.
            let block = Some((resource.address.block(), resource.may_exist.is_some()));
            if std::mem::replace(&mut last, block) != block {
                let places = if resource.may_exist.is_some() { &mut created.perhaps } else { &mut created.surely };
                places.insert(BlockPlace::of(&resource.span, &root));
            }
        }
        Ok(created)
    }
}

impl Suite {
    /// `outcomes` are those of `entries`.
    pub fn coverage(&self, entries: &[CatalogEntry], outcomes: &[FinishedCase]) -> Result<Coverage> {
        let modules = self.modules_under_test(entries);
        if modules.is_empty() {
            let problem = Diagnostic::error("`--coverage` is for Terraform modules, and no fixture here is of one");
            return Err(problem.help("start such a suite with `goldpath init --module DIR`").into());
        }
        let (mut blocks, mut seen) = (Vec::new(), HashSet::new());
        for folder in modules {
            let (tree, root) = (Tree::open(&folder.join("."), &[self.root.join(".")])?, real(&folder)?);
            for block in terraform::resource_blocks(&tree)? {
                let place = BlockPlace::of(&block.span, &root);
                if !seen.insert(place.clone()) {
                    continue;
                }
                blocks.push(CoveredBlock {
                    address: block.address,
                    file: TreePath::of(&folder).join(block.span.source().path()).to_string(),
                    line: block.span.line(),
                    fixtures: outcomes.iter().filter(|it| it.created.surely.contains(&place)).count(),
                    is_count_open: outcomes.iter().any(|it| it.created.perhaps.contains(&place)),
                });
            }
        }
        Ok(Coverage::new(blocks))
    }

    /// The modules that fixtures name. Only if there are none, the fixtures that are root modules themselves.
    fn modules_under_test(&self, entries: &[CatalogEntry]) -> BTreeSet<PathBuf> {
        let (mut named, mut own) = (BTreeSet::new(), BTreeSet::new());
        if let Generator::Module(module) = &self.config.generator {
            named.extend(module.under_test(&self.root));
        }
        // A fixture that cannot be loaded has its error in the report.
        for fixture in entries.iter().filter(|it| !it.is_orphan()).flat_map(|entry| Fixture::load(self, entry)) {
            match &fixture.config.generator {
                Generator::Module(ModuleUnderTest::Own) => own.extend(ModuleUnderTest::Own.folder(&fixture.input)),
                Generator::Module(module) => named.extend(module.under_test(&self.root)),
                _ => {}
            }
        }
        if named.is_empty() { own } else { named }
    }
}

fn real(folder: &Path) -> Result<TreePath> {
    let real = Path::new(".").join(folder).canonicalize().map_err(|error| Diagnostic::io("read", folder, &error))?;
    Ok(TreePath::of(&real))
}
