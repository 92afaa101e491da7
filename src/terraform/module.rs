//! What the files of one folder declare, with override files applied.

use compact_str::CompactString;

use super::meta::{Meta, ProviderName, Repeat, unquoted};
use super::mistakes::{BlockMistake, note_mistakes_in};
use super::syntax::{self, Attribute, Block, Body, Expr};
use super::target::DeclarationKey;
use super::{Mode, is_configuration};
use crate::source::{Diagnostic, Error, Result, Span};
use crate::tree::{Tree, TreePath};

/// In the order in which a module is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Variable,
    Local,
    Resource(Mode),
    Call,
    Output,
}

pub struct Declaration {
    pub class: Class,
    /// A resource's type; empty for the rest.
    pub kind: CompactString,
    pub name: CompactString,
    pub span: Span,
    /// A local's expression is under `value`, as an output's is.
    pub body: Body,
    /// Boxed, since it is large and declarations are sorted.
    pub meta: Box<Meta>,
}

impl Declaration {
    pub fn new(class: Class, kind: CompactString, name: CompactString, span: Span, body: Body) -> Self {
        Self { class, kind, name, span, body, meta: Box::default() }
    }

    pub fn key(&self) -> DeclarationKey<'_> {
        DeclarationKey { class: self.class, name: &self.name, kind: &self.kind }
    }

    /// The expression of its `count` or `for_each`.
    pub fn repeat(&self) -> Option<&Expr> {
        self.meta.repeat.as_ref().map(|(Repeat::Count(expr) | Repeat::ForEach(expr))| expr)
    }

    /// The expressions that give it its instances and their values.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let has_arguments = matches!(self.class, Class::Resource(_) | Class::Call);
        let attributes = self.body.attributes().iter().filter(move |it| has_arguments || it.name == "value");
        self.repeat().into_iter().chain(attributes.map(|attribute| &attribute.value))
    }

    /// The value of `sensitive = true` and the like.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match &self.body.get(name)?.form {
            syntax::Form::Literal(super::Kind::Bool(flag)) => Some(*flag),
            _ => self.body.get(name)?.as_word()?.parse().ok(),
        }
    }

    pub fn is_sensitive(&self) -> bool {
        self.flag("sensitive") == Some(true) || self.flag("ephemeral") == Some(true)
    }

    fn take_meta_arguments(&mut self) {
        if matches!(self.class, Class::Resource(_) | Class::Call | Class::Output) {
            *self.meta = Meta::take_from(&mut self.body, self.class == Class::Resource(Mode::Managed));
        }
    }
}

#[derive(Default)]
pub struct Module {
    /// From the root module.
    pub folder: TreePath,
    /// Sorted, so that the order of files and blocks never matters.
    pub declarations: Vec<Declaration>,
    pub providers: Vec<Block>,
    /// What its `terraform` blocks hold, together.
    pub settings: Body,
    pub moves: Vec<MovedBlock>,
    pub checks: Vec<Block>,
    /// The `import`, `removed` and `action` blocks.
    pub others: Vec<Block>,
    /// What Terraform refuses in the files, though they can be evaluated.
    pub mistakes: Vec<BlockMistake>,
}

pub struct MovedBlock {
    pub from: String,
    pub to: String,
    pub span: Span,
}

impl Module {
    /// `None` if the folder holds no Terraform.
    pub fn load(tree: &Tree, folder: &TreePath, files: &[TreePath]) -> Result<Option<Self>> {
        let mut files: Vec<_> =
            files.iter().filter(|path| is_configuration(path) && !is_shadowed(path, files)).collect();
        files.sort_by_key(|path| is_override(path));
        let mut module = Self { folder: folder.clone(), ..Self::default() };
        let (mut overrides, mut problems) = (Vec::new(), Vec::new());
        for path in &files {
            let mut declared = Vec::new();
            let read = read_blocks(tree, path)
                .and_then(|blocks| blocks.into_iter().try_for_each(|block| module.declare(block, path, &mut declared)));
            problems.extend(read.err().into_iter().flat_map(|error| error.0));
            if is_override(path) { &mut overrides } else { &mut module.declarations }.append(&mut declared);
        }
        module.declarations.sort_by(|a, b| a.key().cmp(&b.key()));
        problems.extend(module.duplicates());
        if !problems.is_empty() {
            return Err(Error(problems));
        }
        overrides.into_iter().try_for_each(|declaration| module.apply_override(declaration))?;
        module.note_mistakes();
        module.declarations.iter_mut().for_each(Declaration::take_meta_arguments);
        Ok((!files.is_empty()).then_some(module))
    }

    pub fn find(&self, key: DeclarationKey<'_>) -> Option<usize> {
        // Only resources have a type. On some processors, to compare with an empty literal takes long.
        if !matches!(key.class, Class::Resource(_)) {
            let wanted = (key.class, key.name);
            return self.declarations.binary_search_by_key(&wanted, |it| (it.class, it.name.as_str())).ok();
        }
        self.declarations.binary_search_by(|declaration| declaration.key().cmp(&key)).ok()
    }

    pub fn of_class(&self, class: Class) -> impl Iterator<Item = (usize, &Declaration)> {
        let first = self.declarations.partition_point(|declaration| declaration.class < class);
        self.declarations.iter().enumerate().skip(first).take_while(move |(_, declaration)| declaration.class == class)
    }

    /// The local name and the requirement of each.
    pub fn required_providers(&self) -> impl Iterator<Item = (&str, &Expr)> {
        self.settings.get("required_providers").into_iter().flat_map(Expr::each).flat_map(Expr::fields)
    }

    fn declare(&mut self, mut block: Block, file: &TreePath, declared: &mut Vec<Declaration>) -> Result<()> {
        let class = match block.keyword.as_str() {
            "variable" => Class::Variable,
            "resource" => Class::Resource(Mode::Managed),
            "data" => Class::Resource(Mode::Data),
            "ephemeral" => Class::Resource(Mode::Ephemeral),
            "module" => Class::Call,
            "output" => Class::Output,
            "locals" => {
                declared.extend(block.body.into_attributes().into_iter().map(local));
                return Ok(());
            }
            "provider" => {
                self.add_provider(block, file);
                return Ok(());
            }
            "terraform" => {
                self.add_settings(block.body, file);
                return Ok(());
            }
            "moved" => {
                let mut address = |name| block.body.remove(name).map(|address| unquoted(address).to_string());
                match address("from").zip(address("to")) {
                    Some((from, to)) => self.moves.push(MovedBlock { from, to, span: block.span }),
                    None => self.mistakes.push(("a `moved` block needs `from` and `to`".to_owned(), block.span)),
                }
                return Ok(());
            }
            "check" => {
                declared.extend(block.body.remove("data").into_iter().flat_map(scoped_data_sources));
                self.checks.push(block);
                return Ok(());
            }
            "action" | "import" | "removed" => {
                self.others.push(block);
                return Ok(());
            }
            unknown => {
                self.mistakes.push((format!("there is no kind of block `{unknown}`"), block.span));
                return Ok(());
            }
        };
        let (kind, name) = match (class, block.labels.as_slice()) {
            (Class::Resource(_), [kind, name]) => (kind.clone(), name.clone()),
            (Class::Resource(_), _) => return Err(wrong_labels(&block, "\"TYPE\" \"NAME\"")),
            (_, [name]) => (CompactString::default(), name.clone()),
            _ => return Err(wrong_labels(&block, "\"NAME\"")),
        };
        declared.push(Declaration::new(class, kind, name, block.span, block.body));
        Ok(())
    }

    fn add_provider(&mut self, block: Block, file: &TreePath) {
        let name = ProviderName::of_block(&block);
        match self.providers.iter_mut().find(|earlier| ProviderName::of_block(earlier) == name) {
            Some(earlier) if is_override(file) => earlier.body.override_with(block.body),
            _ => self.providers.push(block),
        }
    }

    fn note_mistakes(&mut self) {
        for declaration in &self.declarations {
            note_mistakes_in(declaration, &mut self.mistakes);
        }
        let mut backends = ["backend", "cloud"].into_iter().filter_map(|it| self.settings.get(it)).flat_map(Expr::each);
        if let Some(second) = backends.nth(1) {
            self.mistakes.push(("a module has only one backend".to_owned(), second.span.clone()));
        }
    }

    fn add_settings(&mut self, body: Body, file: &TreePath) {
        if !is_override(file) {
            let earlier = std::mem::take(&mut self.settings).into_attributes();
            self.settings = Body::new(earlier.into_iter().chain(body.into_attributes()).collect());
            return;
        }
        // Either of these takes the place of the other.
        if body.get("backend").or(body.get("cloud")).is_some() {
            self.settings.remove("backend");
            self.settings.remove("cloud");
        }
        self.settings.override_with(body);
    }

    fn duplicates(&self) -> impl Iterator<Item = Diagnostic> {
        self.declarations.array_windows().filter(|[a, b]| a.key() == b.key()).map(|[first, again]| {
            Diagnostic::error(format!("`{}` is declared twice", first.key()))
                .label(&again.span.first_line(), "again here")
                .label(&first.span.first_line(), "first here")
                .help("rename or remove one of them")
        })
    }

    fn apply_override(&mut self, declaration: Declaration) -> Result<()> {
        let Some(at) = self.find(declaration.key()) else {
            let problem = Diagnostic::error(format!("there is no `{}` to override", declaration.key()));
            return Err(problem.at(&declaration.span.first_line()).help("move it to an ordinary .tf file").into());
        };
        self.declarations[at].body.override_with(declaration.body);
        Ok(())
    }
}

fn read_blocks(tree: &Tree, path: &TreePath) -> Result<Vec<Block>> {
    tree.source(path)?.map_or(Ok(Vec::new()), |source| syntax::blocks(&source))
}

fn local(attribute: Attribute) -> Declaration {
    let (name, span) = (attribute.name.clone(), attribute.span.clone());
    let body = Body::new(vec![Attribute { name: "value".into(), ..attribute }]);
    Declaration::new(Class::Local, CompactString::default(), name, span, body)
}

/// The data sources of a `check` block. Their two labels are keys around each body.
fn scoped_data_sources(blocks: Expr) -> Vec<Declaration> {
    let mut declared = Vec::new();
    for Attribute { name: kind, value: by_name, .. } in blocks.into_attributes() {
        for Attribute { name, span, value } in by_name.into_attributes() {
            let body = Body::new(value.into_attributes());
            declared.push(Declaration::new(Class::Resource(Mode::Data), kind.clone(), name, span, body));
        }
    }
    declared
}

fn wrong_labels(block: &Block, labels: &str) -> Error {
    let problem = Diagnostic::error(format!("this `{}` block has the wrong number of labels", block.keyword));
    problem.at(&block.span.first_line()).help(format!("write `{} {labels} {{`", block.keyword)).into()
}

pub fn is_override(path: &TreePath) -> bool {
    let stem = path.file_name().trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

/// OpenTofu reads `main.tofu` in place of `main.tf`.
fn is_shadowed(path: &TreePath, files: &[TreePath]) -> bool {
    let twin = |ending: &str, instead: &str| Some(format!("{}{instead}", path.as_str().strip_suffix(ending)?));
    let twin = twin(".tf", ".tofu").or_else(|| twin(".tf.json", ".tofu.json"));
    twin.is_some_and(|twin| files.binary_search(&TreePath::new(&twin)).is_ok())
}
