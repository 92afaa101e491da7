//! Attributes that providers work out from the configuration alone.

use itertools::Itertools;

use super::{Env, Evaluator};
use crate::source::Span;
use crate::terraform::collection::ObjectKind;
use crate::terraform::stop::Eval;
use crate::terraform::text::{Builder, Encoding, Text};
use crate::terraform::{Address, Kind, Mode, Value};

/// A kind of resource that has such an attribute.
#[derive(Clone, Copy)]
enum Renderer {
    CloudInit,
    LocalFile,
    Region,
    Template,
    TerraformData,
}

/// The renderer of a resource, and the attributes that it gives.
fn renderer(address: &Address) -> Option<(Renderer, &'static [&'static str])> {
    Some(match (address.mode(), address.kind()) {
        (_, "cloudinit_config" | "template_cloudinit_config") => (Renderer::CloudInit, &["rendered"]),
        (_, "template_file") => (Renderer::Template, &["rendered"]),
        (_, "terraform_data") => (Renderer::TerraformData, &["output"]),
        (Mode::Data, "local_file") => (Renderer::LocalFile, &["content"]),
        (Mode::Data, "aws_region") => (Renderer::Region, &["id", "name", "region"]),
        _ => return None,
    })
}

pub(super) fn is_rendered(address: &Address, attribute: &str) -> bool {
    renderer(address).is_some_and(|(_, attributes)| attributes.contains(&attribute))
}

impl Evaluator<'_> {
    /// Null if the configuration does not settle it after all.
    pub(super) fn render(&mut self, instance: usize, span: &Span) -> Eval<Value> {
        let resource = self.resource(instance)?;
        let argument = |name| resource.get(name).cloned().unwrap_or_else(|| Value::null(span));
        let Some((renderer, _)) = renderer(&resource.address) else { return Ok(Value::null(span)) };
        match renderer {
            Renderer::TerraformData => Ok(argument("input")),
            Renderer::Region => {
                resource.get("region").or(resource.get("name")).cloned().map_or_else(|| self.region(span), Ok)
            }
            Renderer::LocalFile => self.read_file(&argument("filename"), span),
            Renderer::Template => {
                let none = Value::object(ObjectKind::Map, Vec::new(), span);
                self.template_string(&argument("template"), resource.get("vars").unwrap_or(&none))
            }
            Renderer::CloudInit => {
                self.spend(resource.body.summary().size / 256, span)?;
                cloud_init(&resource.body, span)
            }
        }
    }

    /// The AWS provider's region, if there is only one such provider.
    fn region(&mut self, span: &Span) -> Eval<Value> {
        let root = self.scopes[0].module.clone();
        let provider = root.providers.iter().filter(|provider| provider.labels == ["aws"]).exactly_one().ok();
        let region = provider.filter(|it| it.body.get("alias").is_none()).and_then(|it| it.body.get("region"));
        region.map_or(Ok(Value::null(span)), |region| self.eval(region, &Env::Module(0)))
    }
}

/// The parts as one MIME message, compressed and encoded unless the arguments say not to.
fn cloud_init(config: &Value, span: &Span) -> Eval<Value> {
    let boundary = config.get("boundary").and_then(Value::as_str).unwrap_or("MIMEBOUNDARY");
    let mut text = Builder::default();
    text.push_str(&format!("Content-Type: multipart/mixed; boundary=\"{boundary}\"\nMIME-Version: 1.0\n\n"), span);
    for part in config.items_of("part") {
        text.push_str(&format!("--{boundary}\n"), part.span());
        match part.may_exist().or(part.as_unknown()) {
            Some(why) => {
                text.push_str("Content-Type: text/x-shellscript\n\n", part.span());
                text.push(&Value::unknown(why.clone(), part.span()));
            }
            None => write_part(part, &mut text)?,
        }
        text.push_str("\n", part.span());
    }
    text.push_str(&format!("--{boundary}--\n"), span);
    let is_on = |name| config.get(name).and_then(Value::as_bool).unwrap_or(true);
    let text = text.finish(span);
    let encoding = if is_on("gzip") { Encoding::Base64Gzip } else { Encoding::Base64 };
    Ok(if is_on("base64_encode") { Value::new(Kind::String(Text::encode(encoding, text)), span) } else { text })
}

fn write_part(part: &Value, text: &mut Builder) -> Eval<()> {
    let known = |name| part.get(name).filter(|value| !value.is_sensitive()).and_then(Value::as_str);
    if let Some(name) = known("filename") {
        text.push_str(&format!("Content-Disposition: attachment; filename={name:?}\n"), part.span());
    }
    text.push_str(&format!("Content-Type: {}\n", known("content_type").unwrap_or("text/plain")), part.span());
    if let Some(merge) = known("merge_type") {
        text.push_str(&format!("X-Merge-Type: {merge}\n"), part.span());
    }
    text.push_str("\n", part.span());
    if let Some(content) = part.get("content") {
        text.push(content.require_scalar()?);
    }
    Ok(())
}
