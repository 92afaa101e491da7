//! From a URL in a script to an endpoint, with Terraform's symbols and the shell's holes in it.

use super::{Followed, queries};
use crate::check::model::url::Authority;
use crate::check::{Endpoint, Host, Obstacle};
use crate::net::is_private;
use crate::source::Span;
use crate::terraform::{EndpointShape, Symbol};
use crate::userdata::{Hole, Step, Text};

/// Parts of the URLs at which a machine learns its public address.
const PUBLIC_ADDRESS_SERVICES: [&str; 6] = ["public-ipv4", "checkip.", "ifconfig.", "icanhazip.", "ipify.", "ipinfo."];

impl Followed {
    /// Where `url` connects to. `port` is for a URL with neither a port nor a well-known scheme.
    pub fn endpoint(&self, url: &Text, port: u16) -> Endpoint {
        let authority = Authority::parse(url);
        let name = url.slice(authority.host_range.clone());
        let dialled = self.pinned(&name).unwrap_or_else(|| name.clone());
        let mut endpoint = match queries::behind(self, &dialled) {
            Some(found) => found,
            None => Endpoint::tcp(self.host(&dialled), port),
        };
        endpoint.port = authority.port_number().unwrap_or(port);
        endpoint.written = self.place_of_host(&name, url);
        // A part that is encoded as a whole may hold a token, which does not make its addresses secret.
        let is_copied = dialled.place().is_some_and(|place| place.text() == dialled.as_str());
        endpoint.request.is_sensitive = is_copied && self.is_sensitive(&dialled);
        endpoint.request.malformed =
            self.doubled_part(&name, &authority).map(|it| Box::new(it.at(endpoint.written.clone())));

        let Some(written_port) = authority.port else { return endpoint };
        match &endpoint.host {
            Host::Unknown { .. } => {}
            Host::Attribute { attribute, .. } if attribute.starts_with("ipv6") && !url.contains('[') => {
                endpoint.host = Host::Unknown {
                    reason: "an IPv6 address before a port is not valid without brackets".to_owned(),
                    help: "write it as `[${...}]:PORT`".to_owned(),
                };
            }
            Host::Attribute { resource, .. } if self.spell(written_port) == format!("${{{resource}.port}}") => {
                endpoint.request.has_port_of_host = true;
            }
            _ if authority.port_number().is_none() => endpoint.host = self.why_not_plain(written_port),
            _ => {}
        }
        endpoint
    }

    /// Some attributes hold a scheme or a port already, so that an address with its own then has two.
    fn doubled_part(&self, name: &str, authority: &Authority<'_>) -> Option<Obstacle> {
        let placeholder = self.placeholders(name).next().filter(|placeholder| placeholder.word == name)?;
        let Symbol::Reference(reference) = &placeholder.symbol else { return None };
        let (holds, help) = match reference.endpoint_shape()? {
            EndpointShape::Url if authority.scheme.is_some() => {
                ("starts with https://", "leave out the scheme before it")
            }
            EndpointShape::WithPort if authority.port.is_some() => {
                ("ends in its port", "leave out the port, or use its `address`")
            }
            _ => return None,
        };
        Some(Obstacle::bad_config(format!("{reference} {holds} already, so this is no address"), help))
    }

    /// Whether `host` is the machine itself.
    pub fn is_own(&self, host: &Host) -> bool {
        match host {
            _ if host.is_loopback() => true,
            Host::Ip(address) => self.given.address == Some(*address),
            Host::Name(name) => self.transcript.hostname.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name)),
            Host::Attribute { .. } | Host::Unknown { .. } => false,
        }
    }

    fn place_of_host(&self, name: &Text, url: &Text) -> Option<Span> {
        let place = name.place().or_else(|| url.place());
        // Inside an encoded part, only a symbol still knows where it was written.
        let is_encoded = place.as_ref().is_none_or(|place| place.text().len() > 2 * url.len());
        match self.placeholders(name).next() {
            Some(symbol) if is_encoded => Some(symbol.span.clone()),
            _ => self.locate(place.as_ref()),
        }
    }

    /// The first value in `text` that Terraform could not work out.
    pub(super) fn missing_value(&self, text: &str) -> Option<Host> {
        let unknown = self.placeholders(text).find_map(|placeholder| placeholder.symbol.root().err())?;
        Some(Host::Unknown { reason: unknown.to_string(), help: unknown.help() })
    }

    /// The address that the script itself gives a name in `/etc/hosts`.
    fn pinned(&self, name: &str) -> Option<Text> {
        let file = self.transcript.files.get("/etc/hosts")?;
        for hosts in self.transcript.choices(&file.text) {
            for line in hosts.lines() {
                let mut words = line.split('#').next().unwrap_or_default().split_whitespace();
                if let Some(address) = words.next()
                    && words.any(|word| word.eq_ignore_ascii_case(name))
                {
                    return Some(hosts.part(address));
                }
            }
        }
        None
    }

    fn host(&self, name: &Text) -> Host {
        if self.is_own_address(name) {
            return Host::parse("localhost");
        }
        // A file system's name is its ID, and then this.
        let whole = name.split(".efs.").next().unwrap_or(name).trim_end_matches('.');
        if let Some(placeholder) = self.placeholders(name).next()
            && let Symbol::Reference(reference) = &placeholder.symbol
            && placeholder.word == whole
        {
            return Host::of_reference(reference);
        }
        if self.is_plain(name) {
            return Host::parse(name);
        }
        // The way to an AWS service is the same whatever the account, bucket or region in its name.
        if name.ends_with(".amazonaws.com") && !name.contains(".elb") && !name.contains(".efs.") {
            let labels: Vec<&str> = name.split('.').map(|it| if self.is_plain(it) { it } else { "*" }).collect();
            return Host::Name(labels.join("."));
        }
        self.why_not_plain(name)
    }

    fn is_plain(&self, name: &str) -> bool {
        self.is_known(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:".contains(&byte))
    }

    /// Whether `address` is a private one, or an attribute of a resource.
    pub(super) fn is_inside(&self, address: &str) -> bool {
        let host = Authority::parse(address).host;
        match Host::parse(host) {
            Host::Ip(ip) => is_private(ip),
            _ => self.placeholders(host).next().is_some(),
        }
    }

    /// Whether `name` is what the machine finds when it asks for its own address or name.
    pub(super) fn is_own_address(&self, name: &str) -> bool {
        self.is_answer(name, asks_own_address)
    }

    /// Whether `name` is what the cloud, or a service on the internet, gives as the machine's public address.
    pub(super) fn is_own_public_address(&self, name: &str) -> bool {
        let is_service = |word: &Text| PUBLIC_ADDRESS_SERVICES.iter().any(|service| word.contains(service));
        self.is_answer(name, |step| step.arguments().iter().any(is_service))
    }

    /// Whether all of `text` is what a step that `asks` prints, or a part of that.
    fn is_answer(&self, text: &str, asks: impl Fn(&Step) -> bool) -> bool {
        text.chars().all(Hole::is_mark) && self.sources(text).any(asks) && !self.sources(text).any(adds_text)
    }

    fn why_not_plain(&self, text: &str) -> Host {
        if let Some(missing) = self.missing_value(text) {
            return missing;
        }
        let reason = match text.chars().find_map(|mark| self.transcript.hole(mark)) {
            Some(Hole::Expansion(written)) => {
                format!("the address comes from `{}`, whose value the script does not tell", self.spell(written))
            }
            Some(Hole::File(path)) => {
                format!("the address is read from {}, which the user-data does not write", self.spell(path))
            }
            Some(Hole::Either(_)) => "the address depends on too many branches of the script".to_owned(),
            Some(Hole::Output(_)) => {
                let program = self.sources(text).next().map_or("", Step::program);
                format!("the address is what `{}` gives at boot", self.spell(program))
            }
            None => "the address is not a plain host name and port".to_owned(),
        };
        Host::Unknown { reason, help: "pass the address in from Terraform, or write it out".to_owned() }
    }
}

/// Where the metadata services of AWS, Google Cloud and Hetzner give a machine's private address or name.
const OWN_ADDRESS_PATHS: [&str; 5] =
    ["local-ipv4", "local-hostname", "network-interfaces/0/ip", "instance/hostname", "metadata/private-networks"];

fn asks_own_address(step: &Step) -> bool {
    let mut words = step.arguments().iter().map(Text::as_str);
    match step.program() {
        "hostname" | "ifconfig" => true,
        "ip" => words.any(|word| matches!(word, "a" | "addr" | "address")),
        _ => words.any(|word| OWN_ADDRESS_PATHS.iter().any(|path| word.ends_with(path))),
    }
}

/// Whether a filter prints letters or digits of its own, and so makes another name of the one that it is given.
fn adds_text(step: &Step) -> bool {
    let has_own_text = |text: &str| {
        let mut pieces = text.split('\\');
        let start = pieces.next().unwrap_or_default();
        // What follows a backslash is a group's number, or an escape.
        let rests = pieces.map(|piece| piece.get(1..).unwrap_or_default());
        rests.chain([start]).any(|piece| piece.contains(|c: char| c.is_alphanumeric() || Hole::is_mark(c)))
    };
    step.arguments().iter().any(|word| match step.program() {
        "sed" => super::settings::sed_replacement(word).is_some_and(|new| has_own_text(&new)),
        "awk" | "gawk" => {
            let printed = word.split_once("print").map_or("", |(_, printed)| printed).replace('%', "\\");
            printed.split('"').skip(1).step_by(2).any(has_own_text) || printed.contains(['+', '-'])
        }
        _ => false,
    })
}
