//! Which blocks and arguments test files and mock files may hold.

use crate::source::{Diagnostic, Result, Source, Span};
use crate::suggest;
use crate::terraform::meta::unquoted;
use crate::terraform::syntax::{self, Block, Expr, WrittenBody};

/// What a kind of block, or of file, may hold. Each list is of words.
pub struct BlockGrammar {
    keyword: &'static str,
    labels: usize,
    arguments: &'static str,
    blocks: &'static str,
}

/// In place of a list: any name.
const ANY: &str = "*";
const MOCKS: &str = "mock_resource mock_data override_resource override_data";

const fn shape(keyword: &'static str, labels: usize, arguments: &'static str, blocks: &'static str) -> BlockGrammar {
    BlockGrammar { keyword, labels, arguments, blocks }
}

pub const TEST_FILE: BlockGrammar = shape(
    "test file",
    0,
    "",
    "run variables variable provider mock_provider override_resource override_data override_module test",
);
pub const MOCK_FILE: BlockGrammar = shape("mock file", 0, "", MOCKS);

static BLOCKS: [BlockGrammar; 15] = [
    shape(
        "run",
        1,
        "command providers expect_failures state_key parallel",
        "assert variables module plan_options override_resource override_data override_module",
    ),
    shape("assert", 0, "condition error_message", ""),
    shape("module", 0, "source version", ""),
    shape("plan_options", 0, "mode refresh replace target", ""),
    shape("variables", 0, ANY, ""),
    shape("variable", 1, "type default description sensitive ephemeral nullable deprecated", "validation"),
    shape("validation", 0, "condition error_message", ""),
    shape("provider", 1, ANY, ANY),
    shape("mock_provider", 1, "alias source override_during", MOCKS),
    shape("mock_resource", 1, "defaults override_during", ""),
    shape("mock_data", 1, "defaults override_during", ""),
    shape("override_resource", 0, "target values override_during", ""),
    shape("override_data", 0, "target values override_during", ""),
    shape("override_module", 0, "target outputs override_during", ""),
    shape("test", 0, "parallel", ""),
];

/// The blocks that a file or a block may hold only one of.
const SINGLE: [&str; 4] = ["variables", "module", "plan_options", "test"];

impl BlockGrammar {
    /// The shape of the block `keyword`, if this may hold one.
    fn inner(&self, keyword: &str) -> Option<&'static BlockGrammar> {
        if !self.blocks.split_whitespace().any(|it| it == keyword) {
            return None;
        }
        named(keyword)
    }

    /// Parses a file of this kind, in either notation.
    pub fn parse(&self, source: &Source) -> Result<WrittenBody> {
        syntax::written(source, &|outer, keyword| {
            let outer = match outer {
                Some(outer) => named(outer)?,
                None => self,
            };
            Some(outer.inner(keyword)?.labels)
        })
    }

    /// Adds a problem for each block and argument that Terraform would refuse, at any depth.
    pub fn check(&self, body: &WrittenBody, problems: &mut Vec<Diagnostic>) {
        for argument in &body.attributes {
            if self.arguments != ANY && !self.arguments.split_whitespace().any(|it| it == argument.name) {
                problems.push(self.unexpected("argument", &argument.name, &argument.span, self.arguments));
            }
        }
        if self.blocks == ANY {
            return;
        }
        for (at, block) in body.blocks.iter().enumerate() {
            let keyword = block.keyword.as_str();
            let Some(shape) = self.inner(keyword) else {
                problems.push(self.unexpected("block", keyword, &block.span, self.blocks));
                continue;
            };
            if block.labels.len() != shape.labels {
                let label = if shape.labels == 0 { "" } else { " \"NAME\"" };
                let problem = Diagnostic::error(format!("this `{keyword}` block has the wrong number of labels"));
                problems.push(problem.at(&block.span.first_line()).help(format!("write `{keyword}{label} {{`")));
            }
            if SINGLE.contains(&keyword)
                && let Some(first) = body.blocks[..at].iter().find(|earlier| earlier.keyword == keyword)
            {
                problems.push(declared_twice(keyword, &first.span, &block.span));
            }
            shape.check(&block.body, problems);
        }
    }

    fn unexpected(&self, what: &str, name: &str, span: &Span, allowed: &str) -> Diagnostic {
        let allowed: Vec<&str> = allowed.split_whitespace().collect();
        let help = if self.inner(name).is_some() {
            format!("it is a block: write `{name} {{`, without `=`")
        } else if allowed.is_empty() {
            "remove it".to_owned()
        } else {
            suggest::choices(name, &allowed)
        };
        let problem = Diagnostic::error(format!("`{name}` is no {what} of this {}", self.describe()));
        problem.at(&span.first_line()).help(help)
    }

    fn describe(&self) -> String {
        if named(self.keyword).is_some() { format!("`{}` block", self.keyword) } else { self.keyword.to_owned() }
    }
}

fn named(keyword: &str) -> Option<&'static BlockGrammar> {
    BLOCKS.iter().find(|shape| shape.keyword == keyword)
}

pub fn declared_twice(name: &str, first: &Span, again: &Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` is declared twice"))
        .label(&again.first_line(), "again here")
        .label(&first.first_line(), "first here")
        .help("rename or remove one of them")
}

/// Taking a block's arguments out of it, each as the kind of value that it must be.
impl Block<WrittenBody> {
    pub(super) fn take(&mut self, name: &str) -> Option<Expr> {
        let at = self.body.attributes.iter().position(|argument| argument.name == name)?;
        Some(self.body.attributes.remove(at).value)
    }

    pub(super) fn take_required(&mut self, name: &str) -> Result<Expr> {
        self.take(name).ok_or_else(|| {
            let problem = Diagnostic::error(format!("this `{}` block has no `{name}`", self.keyword));
            problem.at(&self.span.first_line()).help(format!("add `{name} = ...`")).into()
        })
    }

    pub(super) fn take_text(&mut self, name: &str) -> Result<Option<String>> {
        let Some(expr) = self.take(name) else { return Ok(None) };
        match (&expr.form, expr.as_word()) {
            (syntax::Form::Literal(_), Some(text)) => Ok(Some(text.to_owned())),
            _ => Err(Diagnostic::error(format!("`{name}` must be a plain string")).at(&expr.span).into()),
        }
    }

    /// One of two bare words, as in `command = plan`.
    pub(super) fn take_keyword(&mut self, name: &str, words: [&'static str; 2]) -> Result<Option<&'static str>> {
        let Some(expr) = self.take(name) else { return Ok(None) };
        let is_quoted = matches!(expr.form, syntax::Form::Literal(_)) && !syntax::is_json(expr.span.source());
        match words.into_iter().find(|word| expr.as_word() == Some(word)) {
            Some(word) if !is_quoted => Ok(Some(word)),
            _ => {
                let message = format!("`{name}` must be `{}` or `{}`, without quotes", words[0], words[1]);
                Err(Diagnostic::error(message).at(&expr.span).into())
            }
        }
    }

    /// A list of addresses, as in `expect_failures = [var.name]`.
    pub(super) fn take_addresses(&mut self, name: &str) -> Result<Vec<WrittenAddress>> {
        let Some(expr) = self.take(name) else { return Ok(Vec::new()) };
        let syntax::Form::Tuple(items) = expr.form else {
            return Err(Diagnostic::error(format!("`{name}` must be a list of addresses")).at(&expr.span).into());
        };
        items.into_iter().map(WrittenAddress::read).collect()
    }
}

/// The address of a block or of an instance, spelt as the evaluator spells it.
pub struct WrittenAddress {
    pub text: String,
    pub span: Span,
}

impl WrittenAddress {
    pub(super) fn read(expr: Expr) -> Result<Self> {
        let expr = unquoted(expr);
        let refuse = || {
            let problem = Diagnostic::error("this is not an address").at(&expr.span);
            problem.help("write one such as `aws_instance.web`, with only numbers and plain strings as keys")
        };
        let syntax::Form::Name(root, path) = &expr.form else { return Err(refuse().into()) };
        if path.is_empty() {
            return Err(refuse().into());
        }
        let mut text = root.to_string();
        for access in path {
            text += &match access {
                syntax::Access::Name(name) => format!(".{name}"),
                syntax::Access::Index(key) => match (&key.form, key.as_word()) {
                    (syntax::Form::Literal(_), Some(name)) => format!("[{name:?}]"),
                    (syntax::Form::Literal(_), None) => format!("[{}]", key.span.text()),
                    _ => return Err(refuse().into()),
                },
                syntax::Access::Splat(_) => return Err(refuse().into()),
            };
        }
        Ok(Self { text: text.strip_prefix("resource.").unwrap_or(&text).to_owned(), span: expr.span })
    }
}
