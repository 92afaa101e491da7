//! The names by which an image is looked up.

use itertools::Itertools;

use super::Reader;
use crate::check::KnownImage;
use crate::terraform::Value;

impl Reader<'_> {
    /// `value` is an `ami` or an `image_id`: from `aws_ami`, or from one of the vendors' public SSM parameters.
    pub(super) fn image(&self, value: &Value) -> Option<KnownImage> {
        if value.spelled().starts_with("resolve:ssm:") {
            return KnownImage::named(&[text(value)], &[]);
        }
        let lookup = self.configuration.resource(&value.references().first()?.address)?;
        match lookup.address.kind() {
            "aws_ami" => {
                let filters = lookup.items_of("filter").iter();
                let by_name = filters.filter(|filter| filter.get("name").and_then(Value::as_str) == Some("name"));
                let names = by_name.flat_map(|filter| filter.items_of("values")).chain(lookup.get("name_regex"));
                let names = names.map(text).collect_vec();
                let owners = lookup.items_of("owners").iter().map(text).collect_vec();
                KnownImage::named(if names.is_empty() { &owners } else { &names }, &owners)
            }
            "aws_ssm_parameter" => KnownImage::named(&[text(lookup.get("name")?)], &[]),
            _ => None,
        }
    }
}

fn text(value: &Value) -> String {
    value.script().text().to_owned()
}
