//! Which proxy, if any, a connection goes through.

use std::iter::successors;

use ipnet::IpNet;

use super::{Followed, Invocation};
use crate::check::model::url::{Authority, bypasses_proxy};
use crate::check::programs::{Daemon, Proxy};
use crate::check::{Demand, Endpoint, Host, Need};
use crate::userdata::Text;

/// The purpose of a need that ends at a proxy.
pub const PURPOSE: &str = "its proxy";
/// Where systemd's defaults for every unit are.
const SYSTEMD_SETTINGS: &str = "/run/systemd/system.conf* /etc/systemd/system.conf*";

/// A program that makes HTTP requests.
#[derive(Clone, Copy)]
pub struct Client<'a> {
    pub boot: &'a Followed,
    /// `None` for a daemon that starts by itself.
    pub run: Option<&'a Invocation<'a>>,
    /// The name of its rules in the table, unless they are the usual ones.
    pub rules: Option<&'a str>,
}

impl<'a> Client<'a> {
    pub fn of(boot: &'a Followed, run: &'a Invocation<'a>) -> Self {
        Self { boot, run: Some(run), rules: run.row.and_then(|row| row.proxy.as_deref()) }
    }

    pub fn request(self, purpose: &str, url: &Text) -> Need {
        need(purpose, Demand::All, self.first_hops(url))
    }

    /// A URL that the program knows by itself. It is placed at the command.
    pub fn built_in(self, url: &str) -> Text {
        Text::derived(url, self.run.and_then(|run| run.step.place.as_ref()).map(|place| place.first_line()))
    }

    /// Where a request goes first. There are several where a branch that cannot be decided sets the proxy.
    pub fn first_hops(self, url: &Text) -> Vec<Endpoint> {
        self.first_hops_through(self.proxy_for(url), url)
    }

    pub fn first_hops_through(self, proxy: Option<Text>, url: &Text) -> Vec<Endpoint> {
        let direct = self.boot.endpoint(url, 80);
        let Some(proxy) = proxy else { return vec![direct] };
        if self.boot.is_own(&direct.host) {
            return vec![direct];
        }
        let port = self.rules().find_map(|rules| rules.port).unwrap_or(80);
        let hop = |proxy: Text| {
            if matches!(proxy.as_str(), "" | "DIRECT" | "_none_" | "false") {
                return direct.clone();
            }
            // The scheme `http` does not choose the port of a proxy.
            let address = proxy.part(proxy.strip_prefix("http://").unwrap_or(&proxy));
            direct.clone().through(self.boot.endpoint(&address, port))
        };
        self.boot.transcript.choices(&proxy).into_iter().map(hop).collect()
    }

    /// Its own rules, and then those that they build on.
    fn rules(self) -> impl Iterator<Item = &'static Proxy> {
        successors(Proxy::named(self.rules), |rules| Proxy::named(Some(rules.like.as_deref()?)))
    }

    fn proxy_for(self, url: &str) -> Option<Text> {
        let Authority { scheme, host, .. } = Authority::parse(url);
        let is_http = scheme.is_none_or(|scheme| scheme == "http");
        let setting = |sources| self.boot.setting(self.run, sources, host);
        let proxy = self.rules().find_map(|rules| {
            let (sources, variable) = if is_http { (&rules.http, "http_proxy") } else { (&rules.https, "https_proxy") };
            setting(sources).or_else(|| setting(&rules.both)).or_else(|| self.of_daemon(rules, variable))
        })?;
        let exempt =
            self.rules().find_map(|rules| setting(&rules.exempt).or_else(|| self.of_daemon(rules, "no_proxy")));
        let lists = self.boot.transcript.choices(&exempt.unwrap_or_default());
        if lists.iter().any(|list| self.exempts(list, host)) { None } else { Some(proxy) }
    }

    fn of_daemon(self, rules: &Proxy, variable: &str) -> Option<Text> {
        let Daemon { units, files } = rules.daemon.as_ref()?;
        let in_unit = self.boot.in_units(units, &format!("{} {variable}", variable.to_ascii_uppercase()));
        in_unit.or_else(|| self.boot.in_files(self.run, &format!("{} {SYSTEMD_SETTINGS}", &**files), variable))
    }

    pub fn exempts(self, list: &str, name: &str) -> bool {
        let host = Host::parse(name);
        let (ranges, others): (Vec<&str>, Vec<&str>) =
            list.split([',', ' ']).partition(|entry| entry.parse::<IpNet>().is_ok());
        if bypasses_proxy(&others.join(","), &host) {
            return true;
        }
        if ranges.is_empty() || self.rules().any(|rules| rules.ignores_ranges) {
            return false;
        }
        // A host that is a symbol or a hole, beside a list of ranges, is taken for a private address.
        bypasses_proxy(&ranges.join(","), &host) || (!name.contains('.') && !self.boot.is_known(name))
    }
}

/// What the machine must reach for requests that start with these hops.
pub fn need(purpose: &str, demand: Demand, hops: Vec<Endpoint>) -> Need {
    let purpose = if hops.iter().all(Endpoint::is_proxy) { PURPOSE } else { purpose };
    let mut endpoints: Vec<Endpoint> = Vec::with_capacity(hops.len());
    for hop in hops {
        match endpoints.iter_mut().find(|earlier| earlier.is_same_place(&hop)) {
            Some(earlier) => earlier.request.onward.extend(hop.request.onward),
            None => endpoints.push(hop),
        }
    }
    let demand = if demand == Demand::All && endpoints.len() > 1 { Demand::Any } else { demand };
    Need::new(purpose, demand, endpoints)
}
