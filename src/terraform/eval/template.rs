//! String templates.

use super::loops::bind;
use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::formula::{OpenLoop, Operation};
use crate::terraform::require::LoopItem;
use crate::terraform::stop::{BUILT_BYTES_PER_STEP, Eval, Stop, check_size};
use crate::terraform::syntax::{Expr, Loop, TemplatePart, free_names_in};
use crate::terraform::text::Builder;
use crate::terraform::{Unknown, Value};

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[TemplatePart], span: &Span, env: &Env<'_>) -> Eval<Value> {
        if let [TemplatePart::Value(alone)] = parts {
            return self.eval(alone, env);
        }
        let mut text = Builder::default();
        self.write(parts, env, &mut text)?;
        Ok(text.finish(span))
    }

    fn write(&mut self, parts: &[TemplatePart], env: &Env<'_>, text: &mut Builder) -> Eval<()> {
        for part in parts {
            let before = text.footprint();
            let span = match part {
                TemplatePart::Text(literal, span) => {
                    text.push_str(literal, span);
                    span
                }
                TemplatePart::Value(expr) => {
                    let value = self.eval(expr, env)?;
                    let wrong =
                        |_| Stop::invalid(format!("{} cannot be part of a string", value.type_name()), &expr.span);
                    // A symbol has no text of its own to edit, so its place is where it is used.
                    let place = if value.as_symbol().is_some() { &expr.span } else { value.span() };
                    text.push(&value.require_scalar().map_err(wrong)?.clone().at(place));
                    &expr.span
                }
                TemplatePart::If(test, yes, no) => {
                    self.deeper(&test.span, |this| this.write_if(test, yes, no, env, text))?;
                    continue;
                }
                TemplatePart::For(over, body) => {
                    self.deeper(&over.collection.span, |this| this.write_for(over, body, env, text))?;
                    continue;
                }
            };
            self.budget.spend(1 + (text.footprint() - before) / BUILT_BYTES_PER_STEP, span)?;
            check_size(text.footprint(), span)?;
        }
        Ok(())
    }

    fn write_if(
        &mut self,
        test: &Expr,
        yes: &[TemplatePart],
        no: &[TemplatePart],
        env: &Env<'_>,
        text: &mut Builder,
    ) -> Eval<()> {
        let condition = self.eval(test, env)?;
        match condition.require_bool() {
            Ok(flag) => self.write(if flag { yes } else { no }, env, text),
            Err(Stop::Unknown(why)) if self.is_exact() => {
                let (yes, no) =
                    (self.text_if_reached(yes, &test.span, env)?, self.text_if_reached(no, &test.span, env)?);
                text.push(&self.formula(&why, &Operation::Conditional([&condition, &yes, &no]), &test.span)?);
                Ok(())
            }
            Err(Stop::Unknown(why)) => {
                write_unknown(why, &test.span, yes, text);
                Ok(())
            }
            Err(stop) => Err(stop),
        }
    }

    fn write_for(&mut self, over: &Loop, body: &[TemplatePart], env: &Env<'_>, text: &mut Builder) -> Eval<()> {
        let collection = self.eval(&over.collection, env)?;
        if self.is_exact()
            && !collection.has_known_shape()
            && let Some(why) = collection.why_unknown()
        {
            text.push(&self.joined_loop(over, body, &collection, &why, env)?);
            return Ok(());
        }
        for member in self.members(&collection, over)? {
            match member {
                LoopItem::Item { key, value } => bind(over, &key, &value, env, |env| self.write(body, env, text))?,
                LoopItem::Gap(gap) => {
                    if let Some(why) = gap.why_unknown() {
                        write_unknown(why, &over.collection.span, body, text);
                    }
                }
            }
        }
        Ok(())
    }

    /// A `for` directive over an open collection, as the `join` that does the same.
    fn joined_loop(
        &mut self,
        over: &Loop,
        body: &[TemplatePart],
        collection: &Value,
        why: &Unknown,
        env: &Env<'_>,
    ) -> Eval<Value> {
        let span = &over.collection.span;
        let open = self.in_open_loop(over, free_names_in(body), why, env, |this, variables, env| {
            let (collection, value) = (collection.clone(), this.text_if_reached(body, span, env)?);
            Ok(OpenLoop {
                variables,
                cause: collection.clone(),
                collection,
                key: None,
                value,
                grouped: false,
                filter: None,
            })
        })?;
        let texts = self.formula(why, &Operation::For(&open), span)?;
        self.open_call("join", &[Value::string("", span), texts], false, span)
    }

    fn text_if_reached(&mut self, parts: &[TemplatePart], span: &Span, env: &Env<'_>) -> Eval<Value> {
        let mut text = Builder::default();
        let result = self.write(parts, env, &mut text).map(|()| text.finish(span));
        self.if_reached(result, span)
    }
}

/// One unknown in place of `parts`. It keeps their indentation and the way their last line ends,
/// so that the YAML or the shell around it still parses.
fn write_unknown(why: Unknown, span: &Span, parts: &[TemplatePart], text: &mut Builder) {
    let mut texts =
        parts.iter().map_while(|part| if let TemplatePart::Text(text, _) = part { Some(text) } else { None });
    if let Some(first) = texts.find(|text| !text.is_empty()) {
        text.push_str(&first[..first.len() - first.trim_start().len()], span);
    }
    text.push(&Value::unknown(why, span));
    if let Some(TemplatePart::Text(last, _)) = parts.last() {
        let ending = &last[last.trim_end().len()..];
        text.push_str(if last.trim_end().ends_with('\\') { " \\" } else { "" }, span);
        text.push_str(ending, span);
    }
}
