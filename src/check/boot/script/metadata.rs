//! A script's own requests to the instance metadata service.

use super::Boot;
use super::proxy::{Client, FirstHop};
use crate::check::model::url::Authority;
use crate::check::programs::Invocation;
use crate::check::{Cause, Demand, Endpoint, Flow, FlowSource, Host, Need, Obstacle, Requirement};
use crate::net::{METADATA_IPV4, METADATA_IPV6};
use crate::userdata::{Retry, Step, Text};

const PURPOSE: &str = "the instance metadata service";

fn endpoint(boot: &Boot, url: &Text) -> Option<Endpoint> {
    let endpoint = boot.endpoint(url, 80);
    match endpoint.host {
        Host::Ip(METADATA_IPV4 | METADATA_IPV6) => Some(endpoint),
        _ if Authority::parse(url).host == "instance-data" => {
            Some(Endpoint { host: Host::Ip(METADATA_IPV4), ..endpoint })
        }
        _ => None,
    }
}

/// The need of a request for `url`, if that is the metadata service's.
pub fn request(boot: &Boot, run: &Invocation<'_>, url: &Text) -> Option<Need> {
    let mut endpoint = endpoint(boot, url)?;
    let may_be_token = |header: &Text| {
        let (name, value) = header.split_once(':').unwrap_or((header, ""));
        let mut sources = boot.transcript.sources(value).into_iter().peekable();
        let is_refusal = sources.peek().is_some() && sources.all(|index| is_bad_token_request(boot, index));
        let is_token = name.eq_ignore_ascii_case("X-aws-ec2-metadata-token") && !value.trim().is_empty() && !is_refusal;
        is_token || name.starts_with('@') || !boot.is_known(name)
    };
    let has_unseen_options =
        run.arguments.has("-K --config") || run.arguments.operands.iter().any(|it| it != url && !boot.is_known(it));
    let is_fallback = run.step.alternatives.is_some() || (run.step.conditional && boot.mentions(&["/api/token"]));
    endpoint.request.lacks_token = !(url.contains("/api/token")
        || run.arguments.values("-H --header").any(may_be_token)
        || has_unseen_options
        || is_fallback);
    let demand = if endpoint.request.lacks_token && !boot.depends_on(run) { Demand::Optional } else { Demand::All };
    Some(Need::new(PURPOSE, demand, vec![endpoint]))
}

/// The service gives a token only for a PUT that says how long it is to last.
fn is_bad_token_request(boot: &Boot, index: usize) -> bool {
    let words = boot.transcript.steps.get(index).map_or(&[][..], |step| &step.words);
    let has = |part: &str| words.iter().any(|word| word.to_ascii_lowercase().contains(part));
    let is_put = words.iter().any(|word| word.ends_with("PUT"));
    has("/api/token") && words.iter().all(|word| boot.is_known(word)) && !(is_put && has("token-ttl-seconds"))
}

impl Boot {
    /// A flow for each request that is sent to a proxy, which can only refuse it or answer with its own metadata.
    pub(super) fn proxied_metadata(&self, source: &FlowSource) -> Vec<Flow> {
        let steps =
            self.transcript.steps.iter().enumerate().filter(|(_, step)| matches!(step.program(), "curl" | "wget"));
        let flows = steps.filter_map(|(index, step)| {
            let url = step.arguments().iter().find(|word| word.contains("/latest/"))?;
            let (run, endpoint) = (Invocation::of(index, step), endpoint(self, url)?);
            if !Client::of(self, &run).first_hops(url).iter().all(|hop| matches!(hop, FirstHop::Proxy(_))) {
                return None;
            }
            let reason = "the request goes to the proxy, which cannot answer for this machine";
            let obstacle = Obstacle::new(Cause::Metadata, reason, format!("add {} to `no_proxy`", endpoint.host));
            Some(Flow {
                requirement: if self.depends_on(&run) { Requirement::Required } else { Requirement::Optional },
                written: endpoint.written.clone(),
                ..Flow::new(source.clone(), PURPOSE, &endpoint, obstacle.into())
            })
        });
        flows.collect()
    }

    /// Whether a refused request stops the script, or leaves a setting of the cluster's software empty.
    fn depends_on(&self, run: &Invocation<'_>) -> bool {
        let step = run.step;
        let fails = run.program() == "wget" || run.arguments.has("-f --fail --fail-with-body");
        let stops_script = fails && !step.conditional && (step.vital || step.retry == Retry::Forever);
        let holds_answer = |text: &Text| {
            // An answer that is known stands in the text itself, and points at the request.
            self.transcript.sources(text).contains(&run.index)
                || (step.place.is_some() && text.runs().any(|(stretch, it)| it.place_of(stretch) == step.place))
        };
        let starts = self.members().iter().filter_map(|member| self.transcript.steps.get(member.step?));
        let mut settings = starts.flat_map(|start| self.settings_of(start));
        !step.tolerated && step.alternatives.is_none() && (stops_script || settings.any(holds_answer))
    }

    /// The arguments, variables and files that configure the cluster's software that `start` starts.
    fn settings_of<'a>(&'a self, start: &'a Step) -> impl Iterator<Item = &'a Text> {
        let variables = start.environment.iter().filter(|(name, _)| name.contains("K3S_") || name.contains("RKE2_"));
        let named = start.arguments().iter().filter_map(|word| self.transcript.files.get(word.rsplit('=').next()?));
        let configs =
            self.files(None, "/etc/rancher/*/config.yaml* /etc/k0s/k0s.yaml").into_iter().map(|(_, text)| text);
        start
            .arguments()
            .iter()
            .chain(variables.map(|(_, value)| value))
            .chain(named.map(|file| &file.text))
            .chain(configs)
    }
}
