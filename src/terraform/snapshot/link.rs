//! Turns the IDs, names and addresses that AWS handed out back into references to their resources.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Data;
use super::public_names::PublicNames;
use crate::terraform::collection::Object;
use crate::terraform::text::{Builder, Text};
use crate::terraform::{Address, AttributeStep, Kind, Mode, Reference, Value};

/// The attributes that others know a resource by, besides its `id` and `arn`.
const HANDLES: [(&str, &[&str]); 17] = [
    ("aws_alb", &["dns_name"]),
    ("aws_db_instance", &["address"]),
    ("aws_db_proxy", &["endpoint"]),
    ("aws_docdb_cluster", &["endpoint", "reader_endpoint"]),
    ("aws_efs_file_system", &["dns_name"]),
    ("aws_efs_mount_target", &["mount_target_dns_name"]),
    ("aws_eip", &["public_ip", "public_dns"]),
    ("aws_eks_cluster", &["endpoint"]),
    ("aws_elasticache_cluster", &["cluster_address"]),
    (
        "aws_elasticache_replication_group",
        &["primary_endpoint_address", "reader_endpoint_address", "configuration_endpoint_address"],
    ),
    ("aws_elb", &["dns_name"]),
    ("aws_instance", &["private_ip", "private_dns", "public_ip", "public_dns", "primary_network_interface_id"]),
    ("aws_lb", &["dns_name"]),
    ("aws_rds_cluster", &["endpoint", "reader_endpoint"]),
    ("aws_route53_zone", &["zone_id"]),
    ("aws_vpc", &["default_route_table_id", "default_security_group_id", "default_network_acl_id"]),
    ("aws_vpc_endpoint", &["prefix_list_id"]),
];

/// Data sources whose arguments or answer say more than the ID does. Facts know the others by their ID.
const LOOKUPS: [(&str, &str); 4] = [
    ("aws_ami", "id"),
    ("aws_ec2_managed_prefix_list", "id"),
    ("aws_prefix_list", "id"),
    ("aws_route53_zone", "zone_id"),
];

/// Several resources may hold one ID or address. The lowest rank is its owner.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Own,
    /// A VPC's main route table may be a resource itself, and an instance's public address an Elastic IP.
    Held,
    /// As by `aws_default_route_table`.
    Adopted,
    LookedUp,
}

#[derive(Default)]
pub struct Links {
    /// By lower-case text. Two owners of one rank, such as one private address in two VPCs, leave it with none.
    owners: HashMap<String, (Rank, Option<Reference>)>,
    public_names: PublicNames,
}

impl Links {
    /// Notes what others may know the resource by. Those attributes leave `data`, as they are no arguments.
    /// `is_written` says whether the source sets an attribute itself.
    pub fn take(&mut self, address: &Address, data: &mut Data, is_written: &dyn Fn(&str) -> bool) {
        let kind = address.kind();
        if address.mode() == Mode::Data {
            if let Some((_, name)) = LOOKUPS.iter().find(|(lookup, _)| *lookup == kind) {
                self.add(data.text(name), Rank::LookedUp, address, &[name]);
            }
            return;
        }
        self.public_names.note(kind, data);
        let rank = if kind.starts_with("aws_default_") { Rank::Adopted } else { Rank::Own };
        let id = data.text("id").filter(|id| is_aws_id(id));
        let names_it = |(name, value): (&String, &Data)| name.ends_with("_id") && value.as_str() == id;
        // An attachment often takes the ID of what it is attached to.
        let is_borrowed = kind != "aws_eip" && rank == Rank::Own && data.entries().any(names_it);
        self.add(id, if is_borrowed { Rank::Adopted } else { rank }, address, &["id"]);
        self.add(data.text("arn").filter(|arn| arn.starts_with("arn:")), rank, address, &["arn"]);

        let handles = HANDLES.iter().filter(|(owner, _)| *owner == kind).flat_map(|(_, names)| names.iter());
        for name in handles.filter(|name| !is_written(name)) {
            let rank = if matches!(kind, "aws_vpc" | "aws_instance") { Rank::Held } else { Rank::Own };
            self.add(data.text(name), rank, address, &[name]);
            if *name != "private_ip" {
                data.remove(name);
            }
        }
        if kind == "aws_eks_cluster"
            && let Some(config) = data.items("vpc_config").first()
        {
            let group = "cluster_security_group_id";
            self.add(config.text(group), Rank::Own, address, &["vpc_config", "0", group]);
        }
        for name in ["id", "arn"].into_iter().chain((kind == "aws_eip").then_some("allocation_id")) {
            data.remove(name);
        }
    }

    fn add(&mut self, text: Option<&str>, rank: Rank, address: &Address, path: &[&str]) {
        let Some(text) = text else { return };
        let path = path
            .iter()
            .map(|step| step.parse().map_or_else(|_| AttributeStep::Name((*step).into()), AttributeStep::Index));
        let reference = Reference { address: address.clone(), path: path.collect() };
        let known = self.owners.entry(key(text)).or_insert((rank, Some(reference.clone())));
        if rank < known.0 {
            *known = (rank, Some(reference));
        } else if rank == known.0 && known.1.as_ref().is_some_and(|other| other.address != *address) {
            known.1 = None;
        }
    }

    /// The addresses and host names among what resources are known by.
    pub fn hosts(self) -> Vec<(String, Reference)> {
        let hosts = self.owners.into_iter().filter(|(text, _)| text.contains('.') && !text.contains([':', '/']));
        hosts.filter_map(|(text, (_, owner))| Some((text, owner?))).collect()
    }

    fn owner(&self, text: &str) -> Option<&Reference> {
        self.owners.get(&key(text))?.1.as_ref()
    }

    /// A resource's attributes with their links, or `None` if they have none.
    pub fn in_body(&self, address: &Address, body: &Value) -> Option<Value> {
        // An instance's own address, or a data source's own answer, stays as it is.
        let is_own =
            |value: &Value| value.as_str().and_then(|it| self.owner(it)).is_some_and(|it| it.address == *address);
        self.in_object(body, &|value| if is_own(value) { None } else { self.in_value(value) })
    }

    pub fn in_value(&self, value: &Value) -> Option<Value> {
        match value.kind() {
            Kind::String(text) => self.in_text(value, text),
            Kind::List(list) => {
                let items = replaced(list.items(), |item| self.in_value(item))?;
                Some(Value::list(list.kind(), items, value.span()))
            }
            _ => self.in_object(value, &|value| self.in_value(value)),
        }
    }

    fn in_object(&self, value: &Value, link: &dyn Fn(&Value) -> Option<Value>) -> Option<Value> {
        let Kind::Object(object) = value.kind() else { return None };
        let entries = replaced(object.entries(), |entry| Some(entry.with_value(link(&entry.value)?)))?;
        let linked = Object::new(object.kind(), entries).with_rest(object.rest().cloned());
        Some(Value::new(Kind::Object(Arc::new(linked.with_may_exist(object.may_exist().cloned()))), value.span()))
    }

    fn in_text(&self, value: &Value, text: &Text) -> Option<Value> {
        if let Some((encoding, inner)) = text.encoded() {
            let linked = Text::encode(encoding, self.in_value(inner)?);
            return Some(Value::new(Kind::String(linked), value.span()).marked_if(value.is_marked()));
        }
        if let Some(revealed) = self.public_names.reveal(value) {
            return self.in_value(&revealed).or(Some(revealed));
        }
        if let Some(known) = value.as_str() {
            if let Some(owner) = self.owner(known) {
                return Some(Value::reference(owner.clone(), value.span()));
            }
            self.mentions(known).next()?;
        }
        let (written, mut linked, mut done) = (Builder::of(value), Builder::default(), 0);
        for (range, owner) in self.mentions(written.as_str()) {
            // An ID inside an ARN that has been linked already.
            if range.start < done {
                continue;
            }
            let place = written.stretches(range.clone()).find_map(|(part, run)| run.place_of(part));
            let place = place.as_ref().unwrap_or(value.span()).narrow(&written[range.clone()]);
            linked.push_slice(&written, done..range.start);
            linked.push(&Value::reference(owner.clone(), &place));
            done = range.end;
        }
        linked.push_slice(&written, done..written.len());
        (done > 0).then(|| linked.finish(value.span()))
    }

    /// The IDs, ARNs, URLs, names and addresses in a longer text that have an owner.
    fn mentions<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, &'a Reference)> {
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.' | '_');
        let words = text.split(move |c| !is_in_word(c)).filter(|word| *word == "arn" || word.contains(['.', '-']));
        words.filter_map(move |word| {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            let (before, rest) = text.split_at(start);
            let word = match word {
                "arn" if !before.ends_with([':', '/']) => {
                    rest.split(|c| !is_in_word(c) && c != ':' && c != '/').next()?.trim_end_matches('/')
                }
                _ => word.trim_end_matches('.'),
            };
            let end = start + word.len();
            let name = word.strip_prefix("dualstack.").unwrap_or(word);
            // With a prefix length other than /32, an address is the start of a range.
            let length = text[end..].strip_prefix('/').filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
            if length.is_some_and(|length| !length.starts_with("32")) && name.parse::<std::net::Ipv4Addr>().is_ok() {
                return None;
            }
            let url = before.strip_suffix("https://").map(|before| before.len()..end);
            let of_url = url.and_then(|url| Some((url.clone(), self.owner(&text[url])?)));
            of_url.or_else(|| Some((end - name.len()..end, self.owner(name)?)))
        })
    }
}

fn key(text: &str) -> String {
    text.trim_end_matches(['.', '/']).to_ascii_lowercase()
}

/// Such as `subnet-0a1b2c3d` or `tgw-attach-0a1b2c3d4e5f60718`.
fn is_aws_id(text: &str) -> bool {
    text.rsplit_once('-').is_some_and(|(prefix, number)| {
        matches!(number.len(), 8 | 17)
            && number.bytes().all(|byte| byte.is_ascii_hexdigit())
            && prefix.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    })
}

/// A copy of `items` with the changes, or `None` if `change` gives none.
fn replaced<T: Clone>(items: &[T], change: impl Fn(&T) -> Option<T>) -> Option<Vec<T>> {
    let mut copy: Option<Vec<T>> = None;
    for (index, item) in items.iter().enumerate() {
        if let Some(changed) = change(item) {
            copy.get_or_insert_with(|| items.to_vec())[index] = changed;
        }
    }
    copy
}
