//! Attributes that providers work out from the configuration alone.

use super::{Evaluator, policy};
use crate::facts::cloud::partition_of;
use crate::source::Span;
use crate::terraform::collection::{Entry, ObjectKind, holds_unknown};
use crate::terraform::stop::{Eval, Stop};
use crate::terraform::text::{Builder, Encoding, Text};
use crate::terraform::types::Type;
use crate::terraform::{Address, Kind, Mode, Value};

/// A kind of resource that has such an attribute.
#[derive(Clone, Copy)]
enum Renderer {
    CloudInit,
    DefaultTags,
    LocalFile,
    Partition,
    Policy,
    Region,
    ServicePrincipal,
    Template,
    TerraformData,
}

impl Renderer {
    /// Whether it takes account of every argument that is set. If not, a golden must show the block itself.
    fn reads_all_of(self, arguments: &Value) -> bool {
        let read: &[&str] = match self {
            Self::CloudInit => &["base64_encode", "boundary", "gzip", "part"],
            Self::DefaultTags | Self::Partition => &[],
            Self::Policy => {
                &["override_policy_documents", "policy_id", "source_policy_documents", "statement", "version"]
            }
            Self::Region => &["name", "region"],
            Self::ServicePrincipal => &["service_name"],
            Self::Template => &["template", "vars"],
            // A golden shows these in any case.
            Self::LocalFile | Self::TerraformData => return true,
        };
        arguments.entries().iter().all(|entry| entry.value.is_null() || read.contains(&entry.name.as_str()))
    }
}

/// The renderer of a resource, and the attributes that it gives.
fn renderer(address: &Address) -> Option<(Renderer, &'static [&'static str])> {
    Some(match (address.mode(), address.kind()) {
        (_, "cloudinit_config" | "template_cloudinit_config") => (Renderer::CloudInit, &["rendered"]),
        (_, "template_file") => (Renderer::Template, &["rendered"]),
        (_, "terraform_data") => (Renderer::TerraformData, &["output"]),
        (Mode::Data, "local_file") => (Renderer::LocalFile, &["content"]),
        (Mode::Data, "aws_default_tags") => (Renderer::DefaultTags, &["tags"]),
        (Mode::Data, "aws_region") => (Renderer::Region, &["id", "name", "region"]),
        (Mode::Data, "aws_partition") => {
            (Renderer::Partition, &["id", "partition", "dns_suffix", "reverse_dns_prefix"])
        }
        (Mode::Data, "aws_iam_policy_document") => (Renderer::Policy, &["json", "minified_json"]),
        (Mode::Data, "aws_service_principal") => (Renderer::ServicePrincipal, &["name", "suffix"]),
        _ => return None,
    })
}

pub(super) fn is_rendered(address: &Address, attribute: &str) -> bool {
    rendered_attributes(address).contains(&attribute)
}

pub(super) fn rendered_attributes(address: &Address) -> &'static [&'static str] {
    renderer(address).map_or(&[], |(_, attributes)| attributes)
}

/// Whether it is a data source that asks nobody, so that its arguments matter only through what it gives.
pub fn is_computed_here(address: &Address) -> bool {
    address.mode() == Mode::Data
        && renderer(address).is_some_and(|(renderer, _)| !matches!(renderer, Renderer::LocalFile))
}

impl Evaluator<'_> {
    /// An object of the rendered attributes, less any that the configuration does not settle after all.
    pub(super) fn render(&mut self, instance: usize, span: &Span) -> Eval<Value> {
        let Some((renderer, names)) = renderer(&self.instances[instance].address) else { return Ok(Value::null(span)) };
        let values = match self.rendered_values(instance, renderer, names, span) {
            Ok(values) if self.is_exact() && values.iter().any(holds_unknown) => Vec::new(),
            Err(Stop::Unknown(_)) if self.is_exact() => Vec::new(),
            // The apply may write the file before it is read.
            Err(Stop::Invalid(_)) if self.is_exact() && matches!(renderer, Renderer::LocalFile) => Vec::new(),
            values => values?,
        };
        let entries = names.iter().zip(values).map(|(name, value)| Entry::new(*name, span, value));
        Ok(Value::object(ObjectKind::Object, entries.collect(), span))
    }

    fn rendered_values(
        &mut self,
        instance: usize,
        renderer: Renderer,
        names: &[&str],
        span: &Span,
    ) -> Eval<Vec<Value>> {
        let arguments = self.arguments(instance)?;
        self.budget.spend(arguments.summary().size / 256, span)?;
        let argument = |name| arguments.get(name).cloned().unwrap_or_else(|| Value::null(span));
        let strings = |texts: &[&str]| texts.iter().map(|text| Value::string(text, span)).collect();
        Ok(match renderer {
            _ if self.is_exact() && !renderer.reads_all_of(&arguments) => Vec::new(),
            Renderer::CloudInit if self.is_exact() && !is_settled_but_for_contents(&arguments) => Vec::new(),
            Renderer::Partition | Renderer::ServicePrincipal
                if self.is_exact() && self.provider_setting(instance, "region", span)?.as_str().is_none() =>
            {
                Vec::new()
            }
            Renderer::CloudInit => vec![cloud_init(&arguments, span)?],
            Renderer::DefaultTags => {
                let blocks = self.provider_setting(instance, "default_tags", span)?;
                let tags =
                    blocks.items().first().filter(|block| block.may_exist().is_none()).and_then(|it| it.get("tags"));
                Vec::from_iter(tags.map(|tags| Type::Map(Box::new(Type::String)).convert(tags)).transpose()?)
            }
            Renderer::LocalFile => vec![self.read_file(&argument("filename"), span)?],
            Renderer::Template => {
                let none = Value::object(ObjectKind::Map, Vec::new(), span);
                // The provider takes only strings, so that `count.index` equals "0".
                let vars = Type::Map(Box::new(Type::String)).convert(arguments.get("vars").unwrap_or(&none))?;
                vec![self.template_string(&argument("template"), &vars)?]
            }
            Renderer::TerraformData => vec![argument("input")],
            Renderer::Policy => match policy::render(&arguments) {
                Err(Stop::Unknown(_)) => Vec::new(),
                texts => texts?.into(),
            },
            Renderer::Region => match arguments.get("region").or(arguments.get("name")) {
                Some(region) => vec![region.clone(); names.len()],
                None => vec![self.provider_setting(instance, "region", span)?; names.len()],
            },
            Renderer::Partition => {
                let (partition, suffix) = self.partition(instance, span)?;
                strings(&[partition, partition, suffix, &suffix.rsplit('.').collect::<Vec<_>>().join(".")])
            }
            // In other partitions, each service has a rule of its own.
            Renderer::ServicePrincipal => match (self.partition(instance, span)?, argument("service_name").as_str()) {
                ((_, suffix @ "amazonaws.com"), Some(service)) => strings(&[&format!("{service}.{suffix}"), suffix]),
                _ => Vec::new(),
            },
        })
    }

    /// Without a known region, it is taken to be `aws`.
    fn partition(&mut self, instance: usize, span: &Span) -> Eval<(&'static str, &'static str)> {
        let region = self.provider_setting(instance, "region", span)?;
        Ok(partition_of(region.as_str().unwrap_or_default()))
    }
}

/// Whether all that makes up a cloud-init message is known and may be shown, apart from what its parts contain.
fn is_settled_but_for_contents(block: &Value) -> bool {
    let is_settled = |entry: &Entry| match entry.name.as_str() {
        "content" => true,
        "part" => entry.value.items().iter().all(is_settled_but_for_contents),
        _ => entry.value.is_known() && !entry.value.is_sensitive(),
    };
    block.has_known_shape() && block.may_exist().is_none() && block.entries().iter().all(is_settled)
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
