//! Which proxy, if any, a connection goes through.

use ipnet::IpNet;

use super::Boot;
use crate::check::model::url::{Authority, bypasses_proxy};
use crate::check::programs::{Invocation, Proxy};
use crate::check::{Demand, Endpoint, Host, Need};
use crate::userdata::Text;

/// The purpose of a need that ends at a proxy.
pub const PURPOSE: &str = "its proxy";

/// A program that makes HTTP requests.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub boot: &'a Boot,
    /// None for a daemon that starts by itself.
    pub run: Option<&'a Invocation<'a>>,
    pub proxy: &'a Proxy,
}

/// Where a request goes first.
pub enum FirstHop {
    Direct(Endpoint),
    Proxy(Endpoint),
}

impl<'a> Client<'a> {
    pub fn of(boot: &'a Boot, run: &'a Invocation<'a>) -> Self {
        Self { boot, run: Some(run), proxy: run.row.proxy }
    }

    pub fn request(self, purpose: &str, url: &Text) -> Need {
        need(purpose, Demand::All, self.first_hops(url))
    }

    /// A URL that the program knows by itself. It is placed at the command.
    pub fn built_in(self, url: &str) -> Text {
        Text::derived(url, self.run.and_then(|run| run.step.place.as_ref()).map(|place| place.first_line()))
    }

    /// There are several where a branch that cannot be decided sets the proxy.
    pub fn first_hops(self, url: &Text) -> Vec<FirstHop> {
        self.first_hops_through(self.proxy_for(url), url)
    }

    pub fn first_hops_through(self, proxy: Option<Text>, url: &Text) -> Vec<FirstHop> {
        let direct = self.boot.endpoint(url, 80);
        let proxy = proxy.filter(|_| !self.boot.is_own(&direct.host)).unwrap_or_default();
        let hop = |proxy: &Text| match proxy.as_str() {
            "" | "DIRECT" | "_none_" | "false" => FirstHop::Direct(direct.clone()),
            // The scheme `http` does not choose the port of a proxy.
            _ => {
                let address = proxy.part(proxy.strip_prefix("http://").unwrap_or(proxy));
                FirstHop::Proxy(direct.clone().through(self.boot.endpoint(&address, self.proxy.port)))
            }
        };
        self.boot.transcript.choices(&proxy).iter().map(hop).collect()
    }

    fn proxy_for(self, url: &str) -> Option<Text> {
        let Authority { scheme, host, .. } = Authority::parse(url);
        let sources = if scheme.is_none_or(|scheme| scheme == "http") { self.proxy.http } else { self.proxy.https };
        let proxy = self.boot.setting(self.run, sources, host)?;
        let lists =
            self.boot.transcript.choices(&self.boot.setting(self.run, self.proxy.exempt, host).unwrap_or_default());
        (!lists.iter().any(|list| self.exempts(list, host))).then_some(proxy)
    }

    fn exempts(self, list: &str, host: &str) -> bool {
        let (ranges, others): (Vec<&str>, Vec<&str>) =
            list.split([',', ' ']).partition(|it| it.parse::<IpNet>().is_ok());
        // A host that is a symbol or a hole, beside a list of ranges, is taken for a private address.
        let is_in_ranges = bypasses_proxy(&ranges.join(","), &Host::parse(host))
            || (!ranges.is_empty() && !host.contains('.') && !self.boot.is_known(host));
        bypasses_proxy(&others.join(","), &Host::parse(host)) || (self.proxy.reads_ranges && is_in_ranges)
    }
}

/// What the machine must reach for requests that start with these hops.
pub fn need(purpose: &str, demand: Demand, hops: Vec<FirstHop>) -> Need {
    let purpose = if hops.iter().all(|hop| matches!(hop, FirstHop::Proxy(_))) { PURPOSE } else { purpose };
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for FirstHop::Direct(hop) | FirstHop::Proxy(hop) in hops {
        match endpoints.iter_mut().find(|earlier| (&earlier.host, earlier.port) == (&hop.host, hop.port)) {
            Some(earlier) => earlier.request.onward.extend(hop.request.onward),
            None => endpoints.push(hop),
        }
    }
    let demand = if demand == Demand::All && endpoints.len() > 1 { Demand::Any } else { demand };
    Need::new(purpose, demand, endpoints)
}
