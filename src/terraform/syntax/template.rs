//! Templates, with `~` and `<<-` applied.
//!
//! Literal text is taken again from the file, a line at a time: Terraform strips and unindents by
//! the line, and each line then keeps its own place.

use std::ops::Range;

use hcl::edit::Span as _;
use hcl::edit::template::{Directive, Element, Strip, Template};

use super::native::Reader;
use super::{Expr, Form, Loop, Part};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Quoted,
    /// A file or a plain heredoc.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

enum Token<'a> {
    Text(&'a str, Range<usize>),
    Tag(Strip, Tag),
}

enum Tag {
    Value(Expr),
    If(Expr),
    Else,
    For(Loop),
    End,
}

impl Reader<'_> {
    pub fn template(&self, template: &Template, layout: Layout) -> Form {
        let mut tokens = Vec::new();
        self.tokenize(template, layout, &mut tokens);
        strip(&mut tokens);
        if layout == Layout::Indented {
            unindent(&mut tokens);
        }
        Form::Template(self.parts(&mut tokens.into_iter(), layout).0)
    }

    fn tokenize<'t>(&'t self, template: &'t Template, layout: Layout, tokens: &mut Vec<Token<'t>>) {
        for element in template {
            match element {
                Element::Literal(text) if layout == Layout::Quoted => {
                    tokens.push(Token::Text(text, text.span().unwrap_or_default()));
                }
                Element::Literal(text) => {
                    let range = text.span().unwrap_or_default();
                    let mut start = range.start;
                    for line in self.text.get(range).unwrap_or_default().split_inclusive('\n') {
                        tokens.push(Token::Text(line, start..start + line.len()));
                        start += line.len();
                    }
                }
                Element::Interpolation(value) => {
                    tokens.push(Token::Tag(value.strip, Tag::Value(self.expr(&value.expr))))
                }
                Element::Directive(directive) => self.tokenize_directive(directive, layout, tokens),
            }
        }
    }

    fn tokenize_directive<'t>(&'t self, directive: &'t Directive, layout: Layout, tokens: &mut Vec<Token<'t>>) {
        match directive {
            Directive::If(choice) => {
                tokens.push(Token::Tag(choice.if_expr.strip, Tag::If(self.expr(&choice.if_expr.cond_expr))));
                self.tokenize(&choice.if_expr.template, layout, tokens);
                if let Some(otherwise) = &choice.else_expr {
                    tokens.push(Token::Tag(otherwise.strip, Tag::Else));
                    self.tokenize(&otherwise.template, layout, tokens);
                }
                tokens.push(Token::Tag(choice.endif_expr.strip, Tag::End));
            }
            Directive::For(each) => {
                let over = Loop {
                    key: each.for_expr.key_var.as_ref().map(|name| name.as_str().into()),
                    value: each.for_expr.value_var.as_str().into(),
                    collection: self.expr(&each.for_expr.collection_expr),
                };
                tokens.push(Token::Tag(each.for_expr.strip, Tag::For(over)));
                self.tokenize(&each.for_expr.template, layout, tokens);
                tokens.push(Token::Tag(each.endfor_expr.strip, Tag::End));
            }
        }
    }

    /// The parts up to the next end or `else`, and whether it was an `else`.
    fn parts(&self, tokens: &mut std::vec::IntoIter<Token<'_>>, layout: Layout) -> (Vec<Part>, bool) {
        let mut parts = Vec::new();
        while let Some(token) = tokens.next() {
            parts.push(match token {
                Token::Text(text, range) if layout == Layout::Quoted || !text.contains('{') => {
                    Part::Text(text.into(), self.span(range))
                }
                Token::Text(text, range) => {
                    Part::Text(text.replace("$${", "${").replace("%%{", "%{").into(), self.span(range))
                }
                Token::Tag(_, Tag::Value(value)) => Part::Value(value),
                Token::Tag(_, Tag::For(over)) => Part::For(over, self.parts(tokens, layout).0),
                Token::Tag(_, Tag::If(condition)) => {
                    let (then, has_else) = self.parts(tokens, layout);
                    Part::If(condition, then, if has_else { self.parts(tokens, layout).0 } else { Vec::new() })
                }
                Token::Tag(_, Tag::Else) => return (parts, true),
                Token::Tag(_, Tag::End) => break,
            });
        }
        (parts, false)
    }
}

fn strip(tokens: &mut [Token<'_>]) {
    for at in 1..tokens.len() {
        match &mut tokens[at - 1..=at] {
            [Token::Tag(strip, _), Token::Text(text, range)] if strip.strip_end() => {
                range.start += text.len() - text.trim_start().len();
                *text = text.trim_start();
            }
            [Token::Text(text, range), Token::Tag(strip, _)] if strip.strip_start() => {
                range.end = range.end.saturating_sub(text.len() - text.trim_end().len());
                *text = text.trim_end();
            }
            _ => {}
        }
    }
}

fn unindent(tokens: &mut [Token<'_>]) {
    let mut line_starts = Vec::new();
    let mut at_line_start = true;
    for token in tokens {
        let starts_line = at_line_start;
        at_line_start = matches!(token, Token::Text(text, _) if text.ends_with('\n'));
        match token {
            Token::Tag(..) if starts_line => return,
            Token::Text(text, range) if starts_line && !(at_line_start && text.trim().is_empty()) => {
                line_starts.push((text, range));
            }
            _ => {}
        }
    }
    let indent = |text: &str| text.chars().take_while(|c| c.is_whitespace()).count();
    let least = line_starts.iter().map(|(text, _)| indent(text)).min().unwrap_or(0);
    for (text, range) in line_starts {
        let bytes = text.chars().take(least).map(char::len_utf8).sum();
        *text = &text[bytes..];
        range.start += bytes;
    }
}
