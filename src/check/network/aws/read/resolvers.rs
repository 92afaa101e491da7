//! Who answers a VPC's queries: the servers in its DHCP options, and the rules that forward names elsewhere.

use super::Reader;
use super::values::{Attributes, doubt_about, header, host};
use crate::check::network::aws::own::is_resolver;
use crate::check::network::model::Forwarding;
use crate::check::{Doubt, Host, Id, Obstacle, Setting};
use crate::net::canonical_name;
use crate::terraform::Value;

impl Reader<'_> {
    pub(super) fn read_resolvers(&mut self) {
        for resource in self.inventory.all(&["aws_vpc_dhcp_options_association"]) {
            if let Some((vpc, options)) = resource.get("vpc_id").zip(resource.get("dhcp_options_id")) {
                let id = self.vpc(vpc);
                self.read_dhcp_options(&id, options);
            }
        }
        for association in self.inventory.all(&["aws_route53_resolver_rule_association"]) {
            let Some(vpc) = association.get("vpc_id").map(|vpc| self.identity_or_label(vpc)) else { continue };
            let rule = association.get("resolver_rule_id").and_then(Value::as_reference);
            let rule = rule.and_then(|rule| self.configuration.resource(&rule.address));
            let reason = format!("{} forwards names to servers that are not in the files", association.address);
            let doubt = Obstacle::unknown(reason, "give the name under `names` in facts.yaml").at(header(association));
            self.model.dns.forwarding.push(Forwarding {
                network: vpc,
                domain: rule
                    .and_then(|rule| rule.get("domain_name")?.as_str())
                    .map(canonical_name)
                    .filter(|it| !it.is_empty()),
                is_exception: rule.is_some_and(|rule| rule.body.is("rule_type", "SYSTEM", "").value == Ok(true)),
                doubt: Doubt::from(doubt),
            });
        }
    }

    fn read_dhcp_options(&mut self, id: &Id, options: &Value) {
        let is_stated = self.facts.aws.vpcs.get(&**id).is_some_and(|vpc| vpc.amazon_dns == Some(true));
        let Some(vpc) = self.model.networks.get_mut(id) else { return };
        let Some(set) = options.as_reference().and_then(|options| self.configuration.resource(&options.address)) else {
            // Options that are not in the files are like any other servers that may not forward.
            let value = Ok(is_stated || options.as_str() == Some("default"));
            vpc.resolver.is_asked = Setting { value, place: Some(options.span().clone()) };
            return;
        };
        let domains = set.str_of("domain_name").unwrap_or_default();
        vpc.resolver.search_domains = domains.split_whitespace().map(canonical_name).collect();
        let servers = if is_stated { &[] } else { set.items_of("domain_name_servers") };
        let is_amazons = |server: &Host| match server {
            Host::Ip(ip) => is_resolver(vpc, *ip),
            Host::Name(name) => name == "amazonprovideddns",
            _ => false,
        };
        let value = match servers.first() {
            Some(server) if server.as_unknown().is_some() => Err(doubt_about(server, "a server")),
            server => Ok(server.is_none_or(|server| is_amazons(&host(server)))),
        };
        // A client falls back on Amazon's resolver if that is listed too, so the others need not be in reach.
        let servers: Vec<Host> = servers.iter().map(host).collect();
        vpc.resolver.other_servers = if servers.iter().any(is_amazons) { Vec::new() } else { servers };
        vpc.resolver.is_asked = Setting { value, place: set.body.line("domain_name_servers") };
    }
}
