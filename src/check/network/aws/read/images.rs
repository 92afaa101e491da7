//! What the way in which an image is looked up says about it.

use itertools::Itertools;

use super::Reader;
use crate::check::Distribution;
use crate::terraform::Value;

/// Words in the names of each distribution's images, and the accounts that publish nothing else.
const MARKS: [(Distribution, &[&str]); 8] = [
    (Distribution::Ubuntu, &["ubuntu", "099720109477"]),
    (Distribution::Debian, &["debian", "136693071363"]),
    (Distribution::AmazonLinux2023, &["al2023", "amazon-linux-2023"]),
    (Distribution::AmazonLinux2, &["amzn", "amazon-linux", "amazon-eks-node"]),
    (Distribution::RhelRebuild, &["rocky", "almalinux", "centos"]),
    (Distribution::RedHat, &["rhel", "309956199498"]),
    (Distribution::Fedora, &["fedora"]),
    (Distribution::Suse, &["suse", "sles", "013907871322"]),
];

#[derive(Default)]
pub struct Image {
    /// The patterns, in lower case, of which its name matches one. Empty for an image given by its ID.
    pub names: Vec<String>,
}

impl Image {
    pub fn distribution(&self) -> Option<Distribution> {
        let marked = |name: &String| MARKS.iter().find(|(_, marks)| marks.iter().any(|mark| name.contains(mark)));
        self.names.iter().map(|name| marked(name).map(|(distribution, _)| *distribution)).all_equal_value().ok()?
    }

    fn is(&self, mark: &str) -> bool {
        !self.names.is_empty() && self.names.iter().all(|name| name.contains(mark))
    }

    /// Such an image makes tokens the default for the metadata service.
    pub fn requires_tokens(&self) -> bool {
        self.distribution() == Some(Distribution::AmazonLinux2023)
    }

    pub fn masquerades(&self) -> bool {
        self.is("amzn-ami-vpc-nat") || self.disables_source_check()
    }

    pub fn disables_source_check(&self) -> bool {
        self.is("fck-nat")
    }
}

impl Reader<'_> {
    /// `value` is an `ami` or an `image_id`: from `aws_ami`, or from one of the vendors' public SSM parameters.
    pub(super) fn image(&self, value: &Value) -> Image {
        let lookup = value.references().first().and_then(|reference| self.configuration.resource(&reference.address));
        let names = match lookup {
            _ if value.spelled().starts_with("resolve:ssm:") => vec![value],
            Some(lookup) if lookup.address.kind() == "aws_ami" => {
                let filters = lookup.items_of("filter").iter();
                let by_name = filters.filter(|filter| filter.get("name").and_then(Value::as_str) == Some("name"));
                let names = by_name.flat_map(|filter| filter.items_of("values")).chain(lookup.get("name_regex"));
                let names = names.collect_vec();
                if names.is_empty() { lookup.items_of("owners").iter().collect() } else { names }
            }
            Some(lookup) if lookup.address.kind() == "aws_ssm_parameter" => Vec::from_iter(lookup.get("name")),
            _ => Vec::new(),
        };
        Image { names: names.into_iter().map(|name| name.script().text().to_ascii_lowercase()).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_must_name_the_same_distribution() {
        let of = |names: &[&str]| Image { names: names.iter().map(ToString::to_string).collect() }.distribution();
        assert_eq!(of(&["ubuntu/images/*-24.04-*", "ubuntu-minimal/*"]), Some(Distribution::Ubuntu));
        assert_eq!(of(&["/aws/service/ami-amazon-linux-latest/al2023-ami"]), Some(Distribution::AmazonLinux2023));
        assert_eq!(of(&["ubuntu/*", "debian-12-*"]), None);
        assert_eq!(of(&["base-*"]), None);
        assert_eq!(of(&[]), None);
    }
}
