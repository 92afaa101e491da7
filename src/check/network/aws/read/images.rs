//! What an image is looked up by.

use super::Reader;
use crate::check::KnownImage;
use crate::terraform::{Resource, Value};

#[derive(Default)]
pub(super) struct ImageLookup {
    /// Patterns, or the name of one of the vendors' public SSM parameters.
    pub names: Vec<String>,
    pub owners: Vec<String>,
    pub architectures: Vec<String>,
}

impl Reader<'_> {
    /// `value` is an `ami` or an `image_id`.
    pub(super) fn image(&self, value: &Value) -> Option<KnownImage> {
        let ImageLookup { names, owners, .. } = self.image_lookup(value)?;
        KnownImage::named(if names.is_empty() { &owners } else { &names }, &owners)
    }

    pub(super) fn image_lookup(&self, value: &Value) -> Option<ImageLookup> {
        let by_parameter = |name| ImageLookup { names: vec![text(name)], ..ImageLookup::default() };
        if value.spelled().starts_with("resolve:ssm:") {
            return Some(by_parameter(value));
        }
        let data = self.configuration.resource(&value.references().first()?.address)?;
        match data.address.kind() {
            "aws_ami" => Some(ImageLookup {
                names: filter_values(data, "name").chain(data.get("name_regex")).map(text).collect(),
                owners: data.items_of("owners").iter().map(text).collect(),
                architectures: filter_values(data, "architecture").map(text).collect(),
            }),
            "aws_ssm_parameter" => Some(by_parameter(data.get("name")?)),
            _ => None,
        }
    }
}

fn filter_values<'a>(data: &'a Resource, name: &str) -> impl Iterator<Item = &'a Value> {
    let is_named = move |filter: &&Value| filter.str_of("name") == Some(name);
    data.items_of("filter").iter().filter(is_named).flat_map(|filter| filter.items_of("values"))
}

fn text(value: &Value) -> String {
    value.script().text().to_owned()
}
