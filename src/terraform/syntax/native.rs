//! Attributes and blocks in HCL's own notation.

use compact_str::CompactString;

use super::scanner::{LineBreaks, Scanner};
use super::{Attribute, Block, WrittenBody};
use crate::source::{Diagnostic, Result};

impl Scanner<'_> {
    /// Reads up to a closing brace or the end of the text.
    pub fn body(&mut self) -> Result<WrittenBody> {
        let mut body = WrittenBody::default();
        loop {
            self.skip_blank_lines();
            if matches!(self.rest().as_bytes(), [] | [b'}', ..]) {
                return refuse_repeats(&body.attributes).map(|()| body);
            }
            self.body_item(&mut body)?;
            if !matches!(self.ahead().as_bytes(), [] | [b'\n' | b'}', ..]) {
                return Err(self.expected("a line break"));
            }
        }
    }

    fn body_item(&mut self, body: &mut WrittenBody) -> Result<()> {
        let start = self.at;
        let name = self.name("an attribute or a block")?.into();
        if self.take("=") {
            let value = self.expression()?;
            body.attributes.push(Attribute { name, span: self.since(start), value });
            return Ok(());
        }
        let mut labels = Vec::new();
        while !self.take("{") {
            labels.push(self.label()?);
        }
        let contents = self.nested(LineBreaks::EndItems, Self::body)?;
        self.expect("}")?;
        body.blocks.push(Block { keyword: name, labels, span: self.since(start), body: contents });
        Ok(())
    }

    fn label(&mut self) -> Result<CompactString> {
        let start = self.start();
        if !self.take("\"") {
            return self.name("`=`, a label or `{`").map(Into::into);
        }
        let label = self.quoted_text()?;
        if !self.rest().starts_with('"') {
            return Err(self.refuse(start, "a label is a plain string on one line"));
        }
        self.at += 1;
        Ok(label)
    }
}

fn refuse_repeats(attributes: &[Attribute]) -> Result<()> {
    // For the few attributes of most blocks, comparing each pair is quicker than sorting.
    let is_new = |at: usize| attributes[..at].iter().all(|earlier| earlier.name != attributes[at].name);
    if attributes.len() <= 16 && (0..attributes.len()).all(is_new) {
        return Ok(());
    }
    let mut sorted: Vec<_> = attributes.iter().collect();
    sorted.sort_by_key(|attribute| &attribute.name);
    let Some([first, again]) = sorted.array_windows().find(|[a, b]| a.name == b.name) else { return Ok(()) };
    let problem = Diagnostic::error(format!("invalid HCL: `{}` is already set at {}", first.name, first.span));
    Err(problem.at(&again.span.slice(0..again.name.len())).help("remove one of the two").into())
}
