//! The built-in generator: a kOps spec to Terraform and data files.
//!
//! `spec` reads the documents, `complete` fills in defaults, and `validate` judges the result. From the `model`,
//! `boot` and `store` make the files that machines read, and `aws` makes the resources that carry them.

mod aws;
mod boot;
mod complete;
mod fields;
mod ipv6_range;
mod mirrors;
mod model;
mod problems;
mod release;
mod scalar;
mod spec;
mod stand_ins;
mod store;
#[cfg(test)]
mod tests;
mod validate;

pub use boot::addresses::{CloudProvider, select_control_plane_addresses};
pub use spec::json_schema;

use self::boot::Boot;
use self::fields::Fields;
use self::model::{Cluster, Group, Role, SshKey};
use self::problems::Problems;
use self::release::{Behaviour, BuiltInRelease, Release};
use self::spec::{Document, Documents};
use super::Generated;
use super::input::Spec;
use crate::facts::Facts;
use crate::facts::aws::Addresses;
use crate::facts::cloud::Cloud;
use crate::facts::nodeup::RetryPolicy;
use crate::source::{Diagnostic, Error, Result, Source};
use crate::tree::{Tree, TreePath};

/// What the generator settled, which the check of its output must know too.
#[derive(Default)]
pub struct ImpliedFacts {
    /// A load balancer's resource name, and the stand-in addresses that it got for `auto`.
    auto_addresses: Option<(String, Vec<String>)>,
    /// That of the release's nodeup.
    retry_policy: Option<RetryPolicy>,
}

impl ImpliedFacts {
    pub fn add_to(&self, facts: &mut Facts) {
        if let Some((balancer, addresses)) = self.auto_addresses.clone() {
            facts.aws.give_balancer(balancer, addresses);
        }
        facts.nodeup.retry_policy = facts.nodeup.retry_policy.or(self.retry_policy);
    }
}

/// Generates `kubernetes.tf` and `data/` from a spec. An error holds every problem found, warnings included.
///
/// `ssh_key` takes the place of the spec's SSHCredential.
pub fn generate(spec: Spec, ssh_key: Option<&Source>, facts: &Facts) -> Result<Generated> {
    let Loaded { mut cluster, metadata, scheduler_config, release, mut warnings, mut stand_ins } = load(spec, facts)?;
    warnings.extend(ssh_key.and_then(|file| use_key_file(&mut cluster, file)));
    let cloud = Cloud::new(facts, &cluster.region);
    let balancer_name = aws::api_load_balancer_name(&cluster.name);
    let is_auto = matches!(facts.aws.balancer(&balancer_name), Some(Addresses::Auto(_)));
    let auto = (is_auto && cluster.spec.has("api.loadBalancer")).then(|| stand_ins::balancer_addresses(&cluster));
    let balancer = auto.as_deref().or(balancer_addresses(&cluster, facts)).unwrap_or_default();
    let boot = Boot::new(&cluster, &release, &cloud, balancer, scheduler_config);
    let payload = store::payload(&cluster, &metadata, &boot, &cloud, &release);
    let Generated { tree, notices, .. } = match aws::render(&cluster, payload, &cloud) {
        Ok(rendered) => rendered,
        Err(Error(problems)) => return Err(Error([warnings, problems].concat())),
    };
    stand_ins.extend([cloud.stand_ins(), release.stand_ins()].concat());
    stand_ins.sort_unstable();
    stand_ins.dedup();
    let note = stand_ins::notice(&stand_ins, &release);
    let notices = warnings.into_iter().chain(notices).chain([note]).collect();
    let implied = ImpliedFacts {
        auto_addresses: auto.map(|addresses| (balancer_name, addresses)),
        retry_policy: release.setting("nodeup-retries").parse().ok(),
    };
    Ok(Generated { tree, notices, implied, ..Generated::default() })
}

/// Whether this generator wrote `terraform`: it then reads a file of `folder` that holds the stand-in CA.
pub fn wrote(terraform: &str, folder: &Tree) -> Result<bool> {
    let key_line = include_str!("boot/keys/ca.pem").lines().nth(1).unwrap_or_default();
    for path in folder.files_in(&TreePath::new("data"))?.iter().filter(|path| terraform.contains(path.as_str())) {
        if folder.read(path)?.is_some_and(|bytes| memchr::memmem::find(&bytes, key_line.as_bytes()).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Plausible addresses for the API load balancer, if the cluster bakes them into its nodes and the facts give none.
pub fn stand_in_addresses(spec: Spec, facts: &Facts) -> Result<Vec<String>> {
    let cluster = load(spec, facts)?.cluster;
    let needs_them =
        cluster.bakes_addresses() && facts.aws.balancer(&aws::api_load_balancer_name(&cluster.name)).is_none();
    Ok(if needs_them { stand_ins::balancer_addresses(&cluster) } else { Vec::new() })
}

/// Which release a fixture starts from, before its spec is considered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    /// The newest that kOps has published, which is what a user most likely runs.
    Published,
    /// The one that its facts lead to.
    Current,
}

/// The `kops.version` to write down for a new fixture: the preferred release, unless another fits its spec better.
/// `None` if that is the current one, and is preferred.
pub fn version_to_write(spec: &Spec, facts: &Facts, preference: Preference) -> Result<Option<String>> {
    let preferred = match preference {
        Preference::Published => BuiltInRelease::find(|release| !release.does(Behaviour::Unreleased)),
        Preference::Current => Some(release::named_by(&facts.kops)?),
    };
    let misfits = |built_in: &&'static BuiltInRelease| {
        let mut problems = Problems::default();
        examine(spec.clone(), facts, built_in, &mut problems);
        problems.misfits()
    };
    let best = preferred.into_iter().chain(BuiltInRelease::all()).min_by_key(misfits).map(|release| release.version);
    if preference == Preference::Current && best == preferred.map(|release| release.version) {
        return Ok(None);
    }
    Ok(best.map(|version| version.to_string()))
}

/// Gives a warning if the file displaces another key.
fn use_key_file(cluster: &mut Cluster, file: &Source) -> Option<Diagnostic> {
    let key = SshKey { text: file.text().to_owned(), span: file.whole().first_line() };
    let displaced = cluster.ssh_key.replace(key).filter(|own| own.text.trim() != file.text().trim())?;
    let warning = Diagnostic::warning(format!("{} is used in place of this key", file.path())).at(&displaced.span);
    Some(warning.help("keep only one of the two"))
}

fn balancer_addresses<'a>(cluster: &Cluster, facts: &'a Facts) -> Option<&'a [String]> {
    let addresses = facts.aws.addresses_of_balancer(&aws::api_load_balancer_name(&cluster.name));
    addresses.filter(|_| cluster.spec.has("api.loadBalancer"))
}

/// A spec that has been read, completed and found valid.
struct Loaded<'a> {
    cluster: Cluster,
    metadata: Fields,
    scheduler_config: String,
    release: Release<'a>,
    warnings: Vec<Diagnostic>,
    /// The keys of the facts that completing it went without.
    stand_ins: Vec<String>,
}

/// A spec that has been read, completed and judged, and so may be invalid.
struct Examined<'a> {
    documents: Documents,
    region: String,
    release: Release<'a>,
    stand_ins: Vec<String>,
}

fn examine<'a>(
    spec: Spec,
    facts: &'a Facts,
    built_in: &'static BuiltInRelease,
    problems: &mut Problems,
) -> Option<Examined<'a>> {
    let mut documents = spec::read(spec, problems)?;
    let written = &mut documents.cluster.spec;
    let release = Release::new(built_in, &facts.kops, written.text("kubernetesVersion").map(str::trim));
    release.check_overrides(problems);
    release.drop_foreign_fields(written, problems);
    validate::check_subnet_zones(written, &release, problems);
    let region = complete::region(written, facts).unwrap_or_default();
    let cloud = Cloud::new(facts, &region);
    complete::complete(&mut documents, &cloud, &release, problems);
    validate::validate(&documents, &region, &release, problems);
    let stand_ins = cloud.stand_ins();
    Some(Examined { documents, region, release, stand_ins })
}

fn load<'a>(spec: Spec, facts: &'a Facts) -> Result<Loaded<'a>> {
    let mut problems = Problems::default();
    let examined = examine(spec, facts, release::named_by(&facts.kops)?, &mut problems);
    let Some(Examined { documents, region, release, stand_ins }) = examined else {
        return Err(problems.into_error());
    };
    let warnings = problems.into_warnings()?;

    let Documents { cluster: Document { name, metadata, mut spec, .. }, groups, ssh_key, scheduler_config } = documents;
    let scheduler_config = boot::take_scheduler_config(&mut spec, scheduler_config);
    let groups = model_groups(groups, &spec)?;
    let cluster = Cluster::new(name, region, release.built_in, spec, groups, ssh_key)?;
    Ok(Loaded { cluster, metadata, scheduler_config, release, warnings, stand_ins })
}

fn model_groups(groups: Vec<Document>, cluster: &Fields) -> Result<Vec<Group>, Diagnostic> {
    let has_api_servers = groups.iter().any(|group| group.spec.view("role") == Ok(Role::ApiServer));
    let model = |Document { name, span, spec, .. }| {
        let role = spec.view("role")?;
        Ok(Group {
            name,
            role,
            karpenter: spec.text("manager") == Some("Karpenter"),
            subnets: spec.view("subnets")?,
            node_labels: complete::node_labels(&spec, role, cluster, has_api_servers),
            warm_pool: complete::warm_pool(&spec, role, cluster),
            spec,
            span,
        })
    };
    groups.into_iter().map(model).collect()
}
