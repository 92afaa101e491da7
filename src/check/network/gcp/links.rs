//! How one resource names another: by its name, its `id`, its `self_link`, or a link that is put together by hand.

use super::Google;
use crate::check::network::reading::values::{doubt_about, header};
use crate::check::{Doubt, Known, Obstacle};
use crate::logic::{Truth, Undecided};
use crate::terraform::{Resource, Value};

/// Stands for a region or a project that comes from the environment.
const OF_PROVIDER: &str = "${the provider's}";

/// Whether two texts turn out equal. Each is spelt with `${…}` for what is not known.
pub fn is_same(a: &str, b: &str) -> Truth {
    if a == b {
        return Ok(true);
    }
    if !a.contains("${") && !b.contains("${") {
        return Ok(false);
    }
    let [start_a, start_b] = [a, b].map(|text| text.split("${").next().unwrap_or_default());
    let [end_a, end_b] = [a, b].map(|text| text.rsplit('}').next().unwrap_or_default());
    let starts_fit = start_a.starts_with(start_b) || start_b.starts_with(start_a);
    let ends_fit = end_a.ends_with(end_b) || end_b.ends_with(end_a);
    if starts_fit && ends_fit { Err(Undecided) } else { Ok(false) }
}

pub fn is_same_region(a: &str, b: &str) -> Known<bool> {
    let doubt =
        || Doubt::new(format!("the region {a} may or may not be {b}"), "give both their region in the same terms");
    is_same(a, b).map_err(|Undecided| doubt())
}

fn own_or_providers<'a>(resource: &'a Resource, name: &str) -> Option<&'a Value> {
    resource.get(name).or_else(|| resource.provider.as_ref()?.body.get(name))
}

pub fn project_of(resource: &Resource) -> String {
    own_or_providers(resource, "project").map_or(OF_PROVIDER.to_owned(), Value::spelled)
}

pub fn zone_of(resource: &Resource) -> String {
    own_or_providers(resource, "zone").map_or(OF_PROVIDER.to_owned(), Value::spelled)
}

/// A zone is its region, a hyphen and a letter.
fn without_zone(location: &str) -> &str {
    match location.rsplit_once('-') {
        Some((region, letter)) if letter.len() == 1 => region,
        _ => location,
    }
}

/// The parts of `projects/P/regions/R/subnetworks/NAME`, or of a bare name.
pub struct SelfLink {
    pub name: String,
    pub project: Option<String>,
    region: Option<String>,
}

impl SelfLink {
    pub fn parse(value: &Value) -> Self {
        let script = value.script();
        let parts: Vec<String> = script.text().split('/').map(|part| script.spell(part)).collect();
        let after = |word: &str| parts.iter().skip_while(|part| *part != word).nth(1).cloned();
        let region = after("regions").or_else(|| after("zones").map(|zone| without_zone(&zone).to_owned()));
        Self { name: parts.last().cloned().unwrap_or_default(), project: after("projects"), region }
    }
}

impl<'a> Google<'a> {
    /// From its `zone`, `location` or `region`, or else from its provider's.
    pub(super) fn region_of(&self, resource: &Resource) -> String {
        let provider = resource.provider.as_ref().map(|provider| &provider.body);
        let own = ["zone", "location", "region"].into_iter().find_map(|name| resource.get(name));
        let is_zonal =
            matches!(resource.address.kind(), "google_compute_instance" | "google_compute_instance_group_manager");
        let order = if is_zonal { ["zone", "region"] } else { ["region", "zone"] };
        let Some(location) = own.or_else(|| order.into_iter().find_map(|name| provider?.get(name))) else {
            return OF_PROVIDER.to_owned();
        };
        match self.resources.behind(location) {
            // A zone from `google_compute_zones`, or the region of another resource.
            Some(other) if other.address != resource.address => self.region_of(other),
            _ => without_zone(&location.spelled()).to_owned(),
        }
    }

    /// The resource of one of these types that `value`, an argument of `user`, names. `None` if it exists already.
    pub(super) fn find(&self, kinds: &[&str], value: &Value, user: &Resource) -> Known<Option<&'a Resource>> {
        match self.resources.behind(value) {
            Some(named) if named.address.is_managed() && kinds.contains(&named.address.kind()) => Ok(Some(named)),
            Some(lookup) if kinds.contains(&lookup.address.kind()) => {
                match lookup.get("name").or(lookup.get("self_link")) {
                    Some(name) => self.find(kinds, name, lookup),
                    None => Ok(None),
                }
            }
            _ => self.find_by_name(kinds, value, user),
        }
    }

    fn find_by_name(&self, kinds: &[&str], value: &Value, user: &Resource) -> Known<Option<&'a Resource>> {
        let link = SelfLink::parse(value);
        let may_be =
            |written: &Option<String>, own: &str| written.as_ref().is_none_or(|it| is_same(it, own) != Ok(false));
        let (mut found, mut is_open) = (Vec::new(), false);
        for resource in self.resources.all(kinds) {
            let Some(name) = resource.get("name") else { continue };
            let has_name = is_same(&name.spelled(), &link.name);
            if has_name == Ok(false)
                || !may_be(&link.project, &project_of(resource))
                || !may_be(&link.region, &self.region_of(resource))
            {
                continue;
            }
            match has_name {
                Ok(_) => found.push(resource),
                Err(Undecided) => is_open = true,
            }
        }
        // A bare name is looked up where its user is.
        if found.len() > 1 && link.project.is_none() {
            found.retain(|resource| project_of(resource) == project_of(user));
        }
        if found.len() > 1 && link.region.is_none() {
            found.retain(|resource| self.region_of(resource) == self.region_of(user));
        }
        match found[..] {
            [only] => Ok(Some(only)),
            [] if !is_open && value.as_unknown().is_none() => Ok(None),
            _ => Err(doubt_about(value, "known to name one resource")),
        }
    }

    /// As [`Self::find`], where one that exists already is a doubt.
    pub(super) fn require(&self, kinds: &[&str], value: &Value, user: &Resource) -> Known<&'a Resource> {
        self.find(kinds, value, user)?.ok_or_else(|| {
            let reason = format!("{} uses {value}, which is not in the files, or is not modelled", user.address);
            Obstacle::unknown(reason, "accept this unknown if it lets the connection through").at(header(user)).into()
        })
    }

    /// Whether `value`, an argument of `user`, names `resource`.
    pub(super) fn names(&self, value: &Value, user: &Resource, resource: &Resource) -> Known<bool> {
        let found = self.find(&[resource.address.kind()], value, user)?;
        Ok(found.is_some_and(|found| found.address == resource.address))
    }
}
