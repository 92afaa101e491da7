//! What `terraform get` has downloaded, and whether it is still what a module block asks for.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::workdir::Workdir;
use crate::source::{Diagnostic, Error, Span};
use crate::terraform::Download;
use crate::terraform::module::Declaration;
use crate::terraform::stop::Eval;
use crate::tree::TreePath;

/// Where Terraform keeps its working files, unless `TF_DATA_DIR` says otherwise.
pub(super) const DATA_FOLDER: &str = ".terraform";
const MANIFEST: &str = ".terraform/modules/modules.json";
/// The hosts that a registry address has when it names none.
const DEFAULT_REGISTRIES: [&str; 2] = ["registry.terraform.io/", "registry.opentofu.org/"];

/// The downloads, by the dotted names of the calls that lead to each.
pub(super) type Installed = HashMap<String, InstalledModule>;

#[derive(Clone, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct InstalledModule {
    key: String,
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    dir: String,
}

#[derive(serde::Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledModule>,
}

impl InstalledModule {
    /// How it differs from what a module block asks for, as the end of a sentence about the module.
    pub fn mismatch(&self, source: &str, constraints: Option<&str>) -> Option<&'static str> {
        if self.source.as_deref().is_some_and(|downloaded| plain_source(downloaded) != plain_source(source)) {
            return Some("was downloaded from another `source`");
        }
        if self.version.as_deref().zip(constraints).is_some_and(|(version, wanted)| !meets(version, wanted)) {
            return Some("was downloaded in a version that its `version` rules out");
        }
        None
    }
}

impl Workdir<'_> {
    /// The list of downloads as it would be without `TF_DATA_DIR`, if it has been read.
    pub(super) fn portable_manifest(&self) -> Option<(TreePath, Vec<u8>)> {
        let records = self.installed.as_ref()?.values();
        let records: Vec<_> =
            records.map(|it| InstalledModule { dir: self.folder_of(it).to_string(), ..it.clone() }).collect();
        Some((TreePath::new(MANIFEST), serde_json::json!({ "Modules": records }).to_string().into_bytes()))
    }

    /// The folder of a download, from the root module.
    pub(super) fn folder_of(&self, record: &InstalledModule) -> TreePath {
        let folder = TreePath::new(&record.dir.replace('\\', "/"));
        match self.inputs.data_folder.as_ref().and_then(|data| folder.as_str().strip_prefix(data.as_str())) {
            Some(rest) if rest.starts_with('/') => TreePath::new(&format!("{DATA_FOLDER}{rest}")),
            _ => folder,
        }
    }

    pub(super) fn download(&mut self, key: &str) -> Eval<Option<InstalledModule>> {
        if self.installed.is_none() {
            self.installed = Some(self.read_manifest()?);
        }
        Ok(self.installed.as_ref().and_then(|installed| installed.get(key)).cloned())
    }

    /// The folder of a download that `call` uses.
    pub(super) fn use_download(&mut self, record: &InstalledModule, call: &Declaration) -> TreePath {
        let folder = self.folder_of(record);
        if !self.modules.contains_key(&folder) {
            self.downloads.push(Download { folder: self.in_tree(&folder), call: self.own_call(call) });
        }
        folder
    }

    /// The outermost block that calls a download on the way to `call`.
    fn own_call(&self, call: &Declaration) -> Span {
        let file = TreePath::new(call.span.source().path());
        let outer = self.downloads.iter().find(|download| file.is_under(&download.folder));
        outer.map_or_else(|| call.span.first_line(), |download| download.call.clone())
    }

    /// Makes the downloads under `key` those of the root module, and gives the folder of `key` itself.
    pub(super) fn enter_download(&mut self, key: &str) -> Eval<Option<TreePath>> {
        let folder = self.download(key)?.map(|record| self.folder_of(&record));
        let prefix = format!("{key}.");
        let all = self.installed.take().unwrap_or_default().into_iter();
        self.installed = Some(all.filter_map(|(key, it)| Some((key.strip_prefix(&prefix)?.to_owned(), it))).collect());
        Ok(folder)
    }

    fn read_manifest(&self) -> Eval<Installed> {
        let path = self.in_tree(&TreePath::new(MANIFEST));
        // If it cannot be read, each module is reported as not downloaded.
        let Ok(Some(source)) = self.tree.source(&path) else { return Ok(Installed::new()) };
        let manifest: Manifest = serde_json::from_str(source.text()).map_err(|error| {
            Error::from(Diagnostic::error(format!("cannot read {path}: {error}")).help("run `terraform get` again"))
        })?;
        Ok(manifest.modules.into_iter().map(|record| (record.key.clone(), record)).collect())
    }
}

/// A source without what Terraform adds when it records one: `github.com/a/b` is recorded as
/// `git::https://github.com/a/b.git`, and `a/b/aws` with its registry's host.
fn plain_source(source: &str) -> (String, Vec<&str>) {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let address = address.split_once("::").map_or(address, |(_, rest)| rest);
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let address = address.strip_prefix("git@").unwrap_or(address);
    let address = DEFAULT_REGISTRIES.iter().find_map(|host| address.strip_prefix(host)).unwrap_or(address);
    // A subfolder belongs before the query, but is also accepted after it.
    let (query, subfolder) = query.split_once("//").unwrap_or((query, ""));
    let parts = address.split(['/', ':']).chain(subfolder.split('/')).filter(|part| !matches!(*part, "" | "."));
    let parts: Vec<&str> = parts.map(|part| part.trim_end_matches(".git")).collect();
    let mut settings: Vec<&str> = query.split('&').collect();
    settings.sort_unstable();
    // An S3 address is recorded with the bucket moved from its host to its path.
    if parts.first().is_some_and(|host| host.ends_with(".amazonaws.com")) {
        return (parts.last().copied().unwrap_or_default().to_owned(), settings);
    }
    (parts.join("/").to_lowercase(), settings)
}

/// Whether a version meets constraints such as `>= 1.2, < 2`. One that cannot be read is taken to be met.
fn meets(version: &str, constraints: &str) -> bool {
    let Some(version) = numbers(version) else { return true };
    constraints.split(',').all(|constraint| {
        let constraint = constraint.trim();
        let bound = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
        let operator = &constraint[..constraint.len() - bound.len()];
        let Some(bound) = numbers(bound) else { return true };
        let order = compare(&version, &bound);
        match operator {
            "" | "=" => order.is_eq(),
            "!=" => order.is_ne(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            // Only the last number that is written may grow.
            "~>" => order.is_ge() && version.starts_with(&bound[..bound.len() - 1]),
            _ => true,
        }
    })
}

/// `[1, 2, 0]` for `v1.2.0-beta`.
fn numbers(version: &str) -> Option<Vec<u64>> {
    let release = version.trim().trim_start_matches('v').split(['-', '+']).next()?;
    release.split('.').map(|number| number.parse().ok()).collect()
}

fn compare(a: &[u64], b: &[u64]) -> Ordering {
    let padded = |numbers: &[u64]| [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0));
    padded(a).cmp(&padded(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_recognised_as_terraform_records_it() {
        for (written, recorded, is_same) in [
            ("Acme/net/aws//modules/a", "registry.terraform.io/acme/net/aws//modules/a", true),
            ("github.com/acme/net?ref=v1", "git::https://github.com/acme/net.git?ref=v1", true),
            ("git@github.com:acme/net.git//a?ref=v1", "git::ssh://git@github.com/acme/net.git//a?ref=v1", true),
            ("b.s3-eu-west-1.amazonaws.com/net.zip", "s3::https://s3-eu-west-1.amazonaws.com/b/net.zip", true),
            ("github.com/acme/net?ref=v2", "git::https://github.com/acme/net.git?ref=v1", false),
            ("acme/net/aws//modules/b", "registry.terraform.io/acme/net/aws//modules/a", false),
            ("example.com/acme/net/aws", "registry.terraform.io/acme/net/aws", false),
        ] {
            assert_eq!(plain_source(written) == plain_source(recorded), is_same, "{written}");
        }
    }

    #[test]
    fn a_version_is_held_to_each_constraint() {
        for met in ["1.4.2", "= v1.4.2", "~> 1.3", "~>1.4.0", "~> 1", ">= 1, < 2, != 1.4.1", "<= 1.4.2"] {
            assert!(meets("1.4.2", met), "{met}");
        }
        for missed in ["1.4", "~> 1.5", "~> 1.3.0", "~> 0.9", "> 1.4.2", ">= 1, != 1.4.2"] {
            assert!(!meets("1.4.2", missed), "{missed}");
        }
    }
}
