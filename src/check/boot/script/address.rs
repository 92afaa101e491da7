//! From a URL in a script to an endpoint, with Terraform's symbols and the shell's holes in it.

use super::Boot;
use crate::check::model::url::Authority;
use crate::check::{Endpoint, Host, Request};
use crate::terraform::{Placeholder, Symbol};
use crate::userdata::{Hole, Step, Text};

const WRITE_IT_OUT: &str = "pass the address in from Terraform, or write it out";

impl Boot {
    /// Where `url` connects to. `port` is for a URL with neither a port nor a well-known scheme.
    pub fn endpoint(&self, url: &Text, port: u16) -> Endpoint {
        let authority = Authority::parse(url);
        let name = url.slice(authority.host_range.clone());
        let dialled = self.pinned(&name).unwrap_or_else(|| name.clone());
        let host = self.host(&dialled);
        // A part that is encoded as a whole may hold a token, which does not make its addresses secret.
        let is_copied = dialled.place().is_some_and(|place| place.text() == dialled.as_str());
        if is_copied && self.is_sensitive(&dialled) {
            self.sensitive_hosts.borrow_mut().insert(host.clone());
        }
        let has_port_of_host = matches!(&host, Host::Attribute { resource, .. }
            if authority.port.is_some_and(|port| self.spell(port) == format!("${{{resource}.port}}")));
        let (host, port) = match (authority.port_number(), authority.port.filter(|_| !has_port_of_host)) {
            (Some(port), _) => (host, port),
            (None, Some(written)) if !matches!(host, Host::Unknown { .. }) => (self.why_not_plain(written), port),
            (None, _) => (host, port),
        };
        let host = match host {
            Host::Attribute { attribute, .. }
                if attribute.starts_with("ipv6") && authority.port.is_some() && !url.contains('[') =>
            {
                Host::Unknown {
                    reason: "an IPv6 address before a port is not valid without brackets".to_owned(),
                    help: "write it as `[${...}]:PORT`".to_owned(),
                }
            }
            host => host,
        };
        let place = name.place().or_else(|| url.place());
        // Inside an encoded part, a symbol still knows where it was written.
        let symbol = self
            .placeholders(&name)
            .next()
            .filter(|_| place.as_ref().is_none_or(|place| place.text().len() > 2 * url.len()));
        let written = symbol.map(|symbol| symbol.span.clone()).or_else(|| self.locate(place.as_ref()));
        Endpoint { written, request: Request { has_port_of_host, ..Request::default() }, ..Endpoint::tcp(host, port) }
    }

    /// Whether `host` is the machine itself.
    pub fn is_own(&self, host: &Host) -> bool {
        let is_own_name =
            |name: &str| self.transcript.hostname.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name));
        host.is_loopback()
            || self.address.map(Host::Ip).as_ref() == Some(host)
            || matches!(host, Host::Name(name) if is_own_name(name))
    }

    pub(super) fn placeholders<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Placeholder> {
        self.script.iter().flat_map(|script| script.placeholders_in(text)).map(|(_, placeholder)| placeholder)
    }

    /// The first value in `text` that Terraform could not work out.
    pub(super) fn missing_value(&self, text: &str) -> Option<Host> {
        let unknown = self.placeholders(text).find_map(|placeholder| placeholder.symbol.root().err())?;
        Some(Host::Unknown { reason: unknown.to_string(), help: unknown.help() })
    }

    /// The address that the script itself gives a name in `/etc/hosts`.
    fn pinned(&self, name: &str) -> Option<Text> {
        let hosts = &self.transcript.files.get("/etc/hosts")?.text;
        self.transcript.choices(hosts).iter().find_map(|hosts| {
            hosts.lines().find_map(|line| {
                let mut words = line.split('#').next()?.split_whitespace();
                let address = words.next()?;
                words.any(|word| word.eq_ignore_ascii_case(name)).then(|| hosts.part(address))
            })
        })
    }

    fn host(&self, name: &Text) -> Host {
        if self.is_own_address(name) {
            return Host::parse("localhost");
        }
        if let Some(host) = self.queried_host(name) {
            return host;
        }
        let symbol = self.placeholders(name).next();
        if let Some(Placeholder { word, symbol: Symbol::Reference(reference), .. }) = symbol
            && word == name.trim_end_matches('.')
        {
            return Host::Attribute {
                resource: reference.address.to_string(),
                attribute: reference.attribute().to_owned(),
            };
        }
        let is_plain = |text: &str| {
            self.placeholders(text).next().is_none()
                && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._:".contains(&b))
        };
        if is_plain(name) {
            return Host::parse(name);
        }
        // The way to an AWS service is the same whatever the account, bucket or region in its name.
        match name.strip_suffix(".amazonaws.com").filter(|start| !start.contains(".elb")) {
            Some(start) => {
                let labels: Vec<&str> =
                    start.split('.').map(|label| if is_plain(label) { label } else { "*" }).collect();
                Host::Name(format!("{}.amazonaws.com", labels.join(".")))
            }
            None => self.why_not_plain(name),
        }
    }

    /// Whether `text` was cut from a sensitive value.
    pub fn is_sensitive(&self, text: &Text) -> bool {
        let Some((script, place)) = self.script.as_ref().zip(text.place()) else { return false };
        self.placeholders(text).next().is_none() && script.is_sensitive(place.range())
    }

    /// Whether `name` is what the machine finds when it asks for its own address or name.
    pub(super) fn is_own_address(&self, name: &str) -> bool {
        self.is_answer(name, |step| {
            let asks = |word: &Text| ["local-ipv4", "local-hostname"].iter().any(|ending| word.ends_with(ending));
            let lists_addresses = |word: &Text| matches!(word.as_str(), "a" | "addr" | "address");
            matches!(step.program(), "hostname" | "ifconfig")
                || step.arguments().iter().any(|word| asks(word) || (step.program() == "ip" && lists_addresses(word)))
        })
    }

    /// Whether `name` is what the cloud, or a service on the internet, gives as the machine's public address.
    pub(super) fn is_own_public_address(&self, name: &str) -> bool {
        const SIGNS: [&str; 6] = ["public-ipv4", "checkip.", "ifconfig.", "icanhazip.", "ipify.", "ipinfo."];
        self.is_answer(name, |step| step.arguments().iter().any(|word| SIGNS.iter().any(|sign| word.contains(sign))))
    }

    /// Whether all of `text` is what some steps print, one of which `asks`.
    fn is_answer(&self, text: &str, asks: impl Fn(&Step) -> bool) -> bool {
        text.chars().all(Hole::is_mark) && self.sources(text).any(asks)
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
                let source = self.sources(text).next();
                format!("the address is what `{}` gives at boot", self.spell(source.map_or("", |step| step.program())))
            }
            None => "the address is not a plain host name and port".to_owned(),
        };
        Host::Unknown { reason, help: WRITE_IT_OUT.to_owned() }
    }
}
