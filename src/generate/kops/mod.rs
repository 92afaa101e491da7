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
mod provenance;
mod release;
mod scalar;
mod spec;
mod stand_ins;
mod store;
#[cfg(test)]
mod tests;
mod validate;

pub use boot::addresses::{CloudProvider, select_control_plane_addresses};
pub use fields::Fields;
pub use model::{Cluster, ClusterSubnet, DnsMode, Group, GroupRole, SubnetKind};
pub use provenance::Provenance;
pub use release::Behaviour;
pub use spec::json_schema;

use self::boot::SharedBootConfig;
use self::model::SshKey;
use self::problems::Problems;
use self::release::{BuiltInRelease, Release};
use self::spec::{Document, Documents};
use super::Generated;
use super::input::{InputEdit, Spec};
use crate::facts::Facts;
use crate::facts::aws::Addresses;
use crate::facts::cloud::RegionFacts;
use crate::source::{Diagnostic, Error, Result, Source};
use crate::tree::{Tree, TreePath};

/// Generates `kubernetes.tf` and `data/` from a spec. An error holds every problem found, warnings included.
///
/// `ssh_key` takes the place of the spec's SSHCredential.
pub fn generate(spec: Spec, ssh_key: Option<&Source>, facts: &Facts) -> Result<Generated> {
    let Loaded { mut cluster, metadata, scheduler_config, edits, release, problems, mut stand_ins } =
        load(spec, facts)?;
    let is_refused = problems.has_errors();
    let mut notices = problems.into_sorted();
    notices.extend(ssh_key.and_then(|file| use_key_file(&mut cluster, file)));
    let cloud = RegionFacts::new(facts, &cluster.region);
    let (balancer, is_auto) = match facts.aws.balancer(&aws::api_load_balancer_name(&cluster.name)) {
        _ if !cluster.spec.has("api.loadBalancer") => (Vec::new(), false),
        Some(Addresses::Auto(_)) => (stand_ins::balancer_addresses(&cluster), true),
        Some(Addresses::Given(addresses)) => (addresses.clone(), false),
        Some(Addresses::Empty) | None => (Vec::new(), false),
    };
    let boot = SharedBootConfig::new(&cluster, &release, &cloud, &balancer, scheduler_config);
    let payload = store::payload(&cluster, &metadata, &boot, &cloud, &release);
    // A spec for another release is built too, so that one run gives every reason to refuse it.
    let tree = match aws::render(&cluster, payload, &cloud) {
        Ok(rendered) if is_refused => return Err(Error([notices, rendered.notices].concat())),
        Err(Error(problems)) => return Err(Error([notices, problems].concat())),
        Ok(rendered) => {
            notices.extend(rendered.notices);
            rendered.tree
        }
    };
    stand_ins.extend([cloud.stand_ins(), release.stand_ins()].concat());
    stand_ins.sort_unstable();
    stand_ins.dedup();
    notices.push(stand_ins::notice(&stand_ins, &release));
    let retry_policy = release.setting("nodeup-retries").parse().ok();
    let provenance = Some(Provenance { cluster, edits, balancer, is_auto, retry_policy });
    Ok(Generated { tree, notices, provenance, ..Generated::default() })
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

/// Refuses the edits that set a misspelt field. Once they are saved in the spec's text, each is only a warning.
pub fn refuse_misspelt_edits(spec: Spec) -> Result<()> {
    let mut problems = Problems::default();
    spec::read(spec, &mut problems);
    let refused = problems.refused_near_misses();
    if refused.is_empty() { Ok(()) } else { Err(Error(refused)) }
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
        problems.mended_elsewhere()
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

/// A spec that has been read, completed and found well formed. Its `problems` may still refuse it.
struct Loaded<'a> {
    cluster: Cluster,
    metadata: Fields,
    scheduler_config: String,
    edits: Vec<InputEdit>,
    release: Release<'a>,
    problems: Problems,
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
    let cloud = RegionFacts::new(facts, &region);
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
    if problems.is_malformed() {
        return Err(problems.into_error());
    }

    let Documents { cluster: Document { name, span, metadata, mut spec }, groups, ssh_key, scheduler_config, edits } =
        documents;
    let scheduler_config = boot::take_scheduler_config(&mut spec, scheduler_config);
    let groups = model_groups(groups, &spec)?;
    let cluster = Cluster::new(name, span, region, release.built_in, spec, groups, ssh_key)?;
    Ok(Loaded { cluster, metadata, scheduler_config, edits, release, problems, stand_ins })
}

fn model_groups(groups: Vec<Document>, cluster: &Fields) -> Result<Vec<Group>, Diagnostic> {
    let has_api_servers = groups.iter().any(|group| group.spec.view("role") == Ok(GroupRole::ApiServer));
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
