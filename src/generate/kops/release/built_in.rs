//! The table of kOps releases in `releases.txt`, as types.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::built_in;
use crate::generate::kops::scalar::Minor;

/// Something that one release does and another does not, beyond a version or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Behaviour {
    /// Roles get permissions that later releases narrow or drop: see `aws/iam/broad_grants.rs`.
    BroadPermissions,
    /// Cilium's `portmap` chaining mode brings the reference CNI plugins.
    CiliumPortmap,
    /// The API may have a classic load balancer, and has one unless the spec names a class.
    ClassicBalancer,
    /// Machines download nodeup packed with xz.
    CompressedNodeup,
    /// A cluster in `k8s.local` finds its control plane by gossip.
    Gossip,
    /// The nodes of an IPv6-only cluster are given the load balancer's IPv4 addresses too.
    Ipv4ServersInIpv6Cluster,
    /// The control plane runs protokube, as do nodes that gossip.
    Protokube,
    /// `assets.fileRepository` may be an `s3://` URL.
    S3FileRepository,
    /// An existing subnet may leave its zone out.
    SubnetZoneLookup,
    /// It is kOps's main branch, and so has no version of its own yet.
    Unreleased,
}

/// One section of the table, with all that it takes over from those above it.
#[derive(Clone, Debug, Default)]
pub struct BuiltInRelease {
    pub version: Minor,
    behaviours: Vec<Behaviour>,
    /// Paths in the Cluster's spec.
    pub refused_fields: Vec<&'static str>,
    pub ignored_fields: Vec<&'static str>,
    pub lacking_fields: Vec<&'static str>,
    /// Each name's values, with the Kubernetes version from which each applies.
    settings: HashMap<&'static str, Vec<(Minor, &'static str)>>,
}

static RELEASES: LazyLock<Vec<BuiltInRelease>> = LazyLock::new(|| built_in::table(parse(include_str!("releases.txt"))));

impl BuiltInRelease {
    /// The newest first.
    pub fn all() -> &'static [Self] {
        &RELEASES
    }

    pub fn newest() -> &'static Self {
        &RELEASES[0]
    }

    /// The newest that passes a test.
    pub fn find(is_wanted: impl Fn(&Self) -> bool) -> Option<&'static Self> {
        RELEASES.iter().find(|release| is_wanted(release))
    }

    pub fn that_does(behaviour: Behaviour) -> Option<&'static Self> {
        Self::find(|release| release.does(behaviour))
    }

    pub fn does(&self, behaviour: Behaviour) -> bool {
        self.behaviours.contains(&behaviour)
    }

    pub fn setting(&self, name: &str, kubernetes: Minor) -> Option<&'static str> {
        let applying = self.settings.get(name)?.iter().filter(|(since, _)| *since <= kubernetes);
        applying.max_by_key(|(since, _)| since).map(|(_, value)| *value)
    }

    /// A setting that is the oldest or newest version of something. `None` is no limit.
    pub fn limit(&self, name: &str) -> Option<Minor> {
        Minor::parse(self.setting(name, Minor::default())?)
    }

    pub fn setting_names(&self) -> impl Iterator<Item = &'static str> {
        self.settings.keys().copied()
    }

    fn read_line(&mut self, key: &'static str, value: &'static str) -> Result<(), String> {
        let words = value.split_whitespace();
        match key {
            "does" => {
                let behaviours = words.map(|word| word.parse().map_err(|_| format!("no behaviour is called {word}")));
                self.behaviours = behaviours.collect::<Result<_, _>>()?;
            }
            "refuses" => self.refused_fields = words.collect(),
            "ignores" => self.ignored_fields = words.collect(),
            "lacks" => self.lacking_fields = words.collect(),
            _ => match key.split_once('@') {
                Some((name, since)) => self.settings.entry(name).or_default().push((minor(since)?, value)),
                // A name's first row puts aside all its rows in the section above.
                None => drop(self.settings.insert(key, vec![(Minor::default(), value)])),
            },
        }
        Ok(())
    }
}

fn parse(table: &'static str) -> Result<Vec<BuiltInRelease>, String> {
    let mut releases: Vec<BuiltInRelease> = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('[') {
            let above = releases.last().cloned().unwrap_or_default();
            releases.push(BuiltInRelease { version: minor(line.trim_matches(['[', ']']))?, ..above });
            continue;
        }
        let (key, value) = line.split_once(' ').unwrap_or((line, ""));
        let release = releases.last_mut().ok_or("the table must start with a release")?;
        release.read_line(key, value.trim_start())?;
    }
    Ok(releases)
}

fn minor(text: &str) -> Result<Minor, String> {
    Minor::parse(text).ok_or_else(|| format!("{text} is not a version"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::kops::spec::schema::FieldKind;

    #[test]
    fn the_table_is_in_order_and_names_real_fields() {
        assert!(BuiltInRelease::all().is_sorted_by(|newer, older| newer.version > older.version));
        for release in BuiltInRelease::all() {
            for path in release.refused_fields.iter().chain(&release.ignored_fields).chain(&release.lacking_fields) {
                assert!(FieldKind::Record("Cluster").at(path).is_some(), "{path}");
            }
        }
        assert!(parse("[1.40]\ndoes gosip").is_err());
    }

    #[test]
    fn a_section_replaces_every_row_of_a_name_and_keeps_the_other_names() {
        let releases = parse("[1.40]\netcd 3\netcd@1.38 4\nrunc 1\n[1.39]\netcd 2").unwrap();
        let at_38 = |index: usize, name| releases[index].setting(name, Minor(1, 38));
        assert_eq!([at_38(0, "etcd"), at_38(1, "etcd"), at_38(1, "runc")], [Some("4"), Some("2"), Some("1")]);
    }
}
