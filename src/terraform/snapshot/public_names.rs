//! Terraform marks a whole script as sensitive for one token in it. A finding about such a script is of little
//! use without a host, so the names that are plainly no secret are unmarked.

use std::collections::HashSet;

use super::Data;
use crate::net::{canonical_name, is_in_zone};
use crate::terraform::Value;
use crate::terraform::text::Builder;

/// Domains whose hosts serve everyone alike. None lets a customer choose a subdomain.
const DOWNLOAD_SITES: &str = "artifacts.k8s.io dl.k8s.io pkgs.k8s.io registry.k8s.io kubernetes.io k3s.io rke2.io \
    rancher.io rancher.com k0s.sh helm.sh github.com raw.githubusercontent.com ghcr.io quay.io docker.com docker.io \
    public.ecr.aws awscli.amazonaws.com packages.cloud.google.com releases.hashicorp.com ubuntu.com debian.org \
    fedoraproject.org snapcraft.io pypi.org";

/// The DNS records whose names are not sensitive.
#[derive(Default)]
pub struct PublicNames(HashSet<String>);

impl PublicNames {
    pub fn note(&mut self, kind: &str, data: &Data) {
        if kind == "aws_route53_record"
            && let Some(Data::Text(name)) = data.get("name")
        {
            // Terraform does not carry the name's mark over to `fqdn`.
            self.0.insert(canonical_name(data.text("fqdn").unwrap_or(name)));
        }
    }

    fn contains(&self, name: &str) -> bool {
        self.0.contains(name) || DOWNLOAD_SITES.split_whitespace().any(|site| is_in_zone(name, site))
    }

    /// For a script that is marked as a whole, the same with marks on all but the public names.
    pub fn reveal(&self, script: &Value) -> Option<Value> {
        let text = script.as_str().filter(|text| script.is_marked() && text.contains('\n'))?;
        let (mut revealed, is_in_name) = (Builder::default(), |c: char| c.is_ascii_alphanumeric() || "-._".contains(c));
        let mut push = |part: &str, is_secret| revealed.push(&Value::string(part, script.span()).marked_if(is_secret));
        let mut done = 0;
        for name in text.split(|c| !is_in_name(c)).filter(|word| word.contains('.') && self.contains(word)) {
            let start = name.as_ptr() as usize - text.as_ptr() as usize;
            push(&text[done..start], true);
            push(name, false);
            done = start + name.len();
        }
        push(&text[done..], true);
        (done > 0).then(|| revealed.finish(script.span()))
    }
}
