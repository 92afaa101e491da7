//! A test file's providers, mocks and overrides.

use super::RunCommand;
use super::grammar::{MOCK_FILE, WrittenAddress, declared_twice};
use crate::source::{Diagnostic, Error, Result, Span};
use crate::terraform::Mode;
use crate::terraform::address::without_keys;
use crate::terraform::meta::ProviderName;
use crate::terraform::syntax::{Block, Body, Expr, WrittenBody};
use crate::tree::{Tree, TreePath};

/// A `provider` or `mock_provider` block.
pub struct TestProvider {
    pub name: ProviderName,
    pub span: Span,
    /// A mock has none.
    pub settings: Body,
    pub is_mock: bool,
    pub stand_ins: Vec<StandIn>,
}

/// Values in place of what a provider or a module would give: an `override_*`, `mock_resource` or `mock_data` block.
pub struct StandIn {
    pub target: StandInTarget,
    pub span: Span,
    pub values: Option<Expr>,
    /// With [`RunCommand::Apply`], a plan does not know a managed resource's values yet.
    pub during: RunCommand,
}

#[derive(Clone, PartialEq, Eq)]
pub enum StandInTarget {
    /// A resource, a data source or a module call, or one instance of it.
    Address(String),
    /// Every resource or data source of one type.
    Type(Mode, String),
}

impl TestProvider {
    pub(super) fn read(tree: &Tree, mut block: Block<WrittenBody>) -> Result<Self> {
        let alias = block.take_text("alias")?.map(Into::into);
        let name = ProviderName { name: block.labels.concat().into(), alias };
        let span = block.span.clone();
        if block.keyword == "provider" {
            return Ok(Self { name, span, settings: block.body.into(), is_mock: false, stand_ins: Vec::new() });
        }
        let during = block.take_command("override_during")?.unwrap_or(RunCommand::Apply);
        let source = block.take_text("source")?;
        let mut stand_ins = Vec::new();
        for inner in block.body.blocks {
            add(&mut stand_ins, StandIn::read(inner, during)?)?;
        }
        // They come last, so that the block's own are found first.
        if let Some(source) = source {
            stand_ins.extend(read_mock_files(tree, &TreePath::new(&source), during, &span)?);
        }
        Ok(Self { name, span, settings: Body::default(), is_mock: true, stand_ins })
    }
}

fn read_mock_files(tree: &Tree, folder: &TreePath, during: RunCommand, user: &Span) -> Result<Vec<StandIn>> {
    tree.allow_in_work_tree(folder, is_mock_file);
    let files = tree.files_in(folder)?;
    if files.is_empty() {
        let problem = Diagnostic::error(format!("there are no mock files in {folder}")).at(&user.first_line());
        return Err(problem.help("`source` names a folder of *.tfmock.hcl files, from the module's folder").into());
    }
    let mut stand_ins = Vec::new();
    for path in files.iter().filter(|path| is_mock_file(path)) {
        let Some(source) = tree.source(path)? else { continue };
        let body = MOCK_FILE.parse(&source)?;
        let mut problems = Vec::new();
        MOCK_FILE.check(&body, &mut problems);
        if !problems.is_empty() {
            return Err(Error(problems));
        }
        for block in body.blocks {
            add(&mut stand_ins, StandIn::read(block, during)?)?;
        }
    }
    Ok(stand_ins)
}

fn is_mock_file(path: &TreePath) -> bool {
    let name = path.file_name();
    !name.starts_with('.') && (name.ends_with(".tfmock.hcl") || name.ends_with(".tfmock.json"))
}

/// Adds a stand-in to those of one file or block, unless its target has one there.
pub(super) fn add(stand_ins: &mut Vec<StandIn>, new: StandIn) -> Result<()> {
    if let Some(first) = stand_ins.iter().find(|other| other.target == new.target) {
        let (StandInTarget::Address(name) | StandInTarget::Type(_, name)) = &new.target;
        return Err(declared_twice(name, &first.span, &new.span).into());
    }
    stand_ins.push(new);
    Ok(())
}

impl StandIn {
    /// `during` holds unless the block has an `override_during` of its own.
    pub(super) fn read(mut block: Block<WrittenBody>, during: RunCommand) -> Result<Self> {
        let (target, values) = match block.keyword.as_str() {
            "mock_resource" => (StandInTarget::Type(Mode::Managed, block.labels.concat()), "defaults"),
            "mock_data" => (StandInTarget::Type(Mode::Data, block.labels.concat()), "defaults"),
            "override_module" => (overridden(&mut block)?, "outputs"),
            _ => (overridden(&mut block)?, "values"),
        };
        let during = block.take_command("override_during")?.unwrap_or(during);
        Ok(Self { target, values: block.take(values), span: block.span, during })
    }
}

fn overridden(block: &mut Block<WrittenBody>) -> Result<StandInTarget> {
    let address = WrittenAddress::read(block.take_required("target")?)?;
    let plain = without_keys(&address.text);
    let names: Vec<&str> = plain.split('.').collect();
    let mut own = names.as_slice();
    while let ["module", _, rest @ ..] = own {
        own = rest;
    }
    let fitting = match own {
        [] => "override_module",
        ["data", _, _] => "override_data",
        [_, _] => "override_resource",
        _ => return Err(Diagnostic::error("this is no module, resource or data source").at(&address.span).into()),
    };
    if block.keyword != fitting {
        let problem = Diagnostic::error(format!("`{}` cannot target `{}`", block.keyword, address.text));
        return Err(problem.at(&address.span).help(format!("use `{fitting}`")).into());
    }
    Ok(StandInTarget::Address(address.text))
}
