//! Which of a listener's rules takes a request, and what that rule does with it.

use itertools::Itertools;

use super::balancer::AcceptedConnection;
use super::walk::Walk;
use super::{best, worst};
use crate::check::network::model::{Listener, ListenerAction, ListenerRule, RequestCondition};
use crate::check::{Cause, Host, Obstacle, Proviso, Trace};
use crate::glob::Glob;
use crate::logic::{Truth, Undecided, all, any};

impl<'a> Walk<'a> {
    pub fn apply_rules(&mut self, listener: &'a Listener, accepted: &AcceptedConnection<'a, '_>) {
        self.pass(&listener.id);
        if listener.terminates {
            let reason = format!(
                "{} does not pass TLS through, so nodes see another certificate than their cluster's, and cannot show their own",
                listener.id
            );
            let doubt = Obstacle::unknown(reason, "join through a listener whose protocol is TCP");
            let doubt = doubt.by(listener.id.clone()).at(listener.place.clone());
            self.trace.provisos.push((Proviso::NoEndToEndTls, doubt.into()));
        }
        let tested =
            listener.rules.iter().map(|rule| (rule, self.takes(rule))).filter(|(_, takes)| *takes != Ok(false));
        let mut possible = tested.take_while_inclusive(|(_, takes)| takes.is_err()).map(|(rule, _)| rule).collect_vec();
        // Without a request, the question is whether anything gets through to a target.
        let has_request = self.path().is_some();
        let forwards = |rule: &&ListenerRule| matches!(rule.action, Ok(ListenerAction::Forward(_)) | Err(_));
        if !has_request && possible.iter().any(forwards) {
            possible.retain(forwards);
        }
        let legs = possible.iter().map(|rule| self.leg(|walk| walk.act(rule, accepted))).collect_vec();
        let agree = legs.iter().map(Trace::verdict).all_equal();
        if !agree && has_request {
            let reason = format!("which rule of {} takes the request is not known, and they differ", listener.id);
            let help = "accept this unknown if the request meets a rule whose targets work";
            return self.meet(Obstacle::unknown(reason, help).by(listener.id.clone()).at(listener.place.clone()));
        }
        if !agree {
            self.trace.assume(format!("the request meets a rule of {} whose targets work", listener.id));
        }
        self.trace.extend(best(legs).unwrap_or_default());
    }

    fn path(&self) -> Option<&'a str> {
        self.dialled?
            .request
            .path
            .as_deref()?
            .split(['?', '#'])
            .next()
            .map(|path| if path.is_empty() { "/" } else { path })
    }

    fn takes(&self, rule: &ListenerRule) -> Truth {
        let holds = |condition: &RequestCondition| match condition {
            RequestCondition::Path(patterns) => {
                self.path().map(|path| patterns.iter().any(|it| it.matches(path))).ok_or(Undecided)
            }
            RequestCondition::Host(patterns, attributes) => {
                let matches = |pattern: &Glob| self.dialled_name().map(|name| pattern.matches(&name));
                any(patterns.iter().map(matches).chain(attributes.iter().map(|host| self.dials(host))))
            }
            RequestCondition::Other => Err(Undecided),
        };
        all(rule.conditions.iter().map(holds))
    }

    fn dials(&self, host: &Host) -> Truth {
        if self.dialled.ok_or(Undecided)?.host == *host {
            return Ok(true);
        }
        Ok(self.dialled_name()? == self.name_of(host)?)
    }

    fn dialled_name(&self) -> Result<String, Undecided> {
        self.name_of(&self.dialled.ok_or(Undecided)?.host)
    }

    fn name_of(&self, host: &Host) -> Result<String, Undecided> {
        match host {
            Host::Attribute { resource, .. } if self.model.balancers.contains_key(resource.as_str()) => {
                Ok(self.model.phrases.balancer_name.to_owned())
            }
            Host::Attribute { resource, .. } => {
                self.model.record(resource).and_then(|it| it.name.clone().ok()).ok_or(Undecided)
            }
            Host::Unknown { .. } => Err(Undecided),
            host => Ok(host.to_string()),
        }
    }

    fn act(&mut self, rule: &'a ListenerRule, accepted: &AcceptedConnection<'a, '_>) {
        match self.known_or_doubt(rule.action.as_ref().map_err(Clone::clone)) {
            // A balancer keeps to the weights even when one group is dead.
            Some(ListenerAction::Forward(groups)) => {
                let legs = groups.iter().map(|id| self.leg(|walk| walk.forward_to_group(id, accepted)));
                self.trace.extend(worst(legs).unwrap_or_default());
            }
            Some(ListenerAction::Refuse(status)) => {
                let request = self.path().unwrap_or("the request");
                let reason = format!("{} answers {request} with status {status}", rule.id);
                let obstacle = Obstacle::new(Cause::NoTarget, reason, "add a rule that forwards this request");
                self.meet(obstacle.by(rule.id.clone()).at(rule.place.clone()));
            }
            Some(ListenerAction::Redirect(port))
                if !self.is_redirected
                    && let Some(sender) = accepted.sender =>
            {
                self.trace.hop_through(rule.id.clone(), format!("{} redirects to port {port}", rule.id));
                (self.port, self.is_redirected) = (*port, true);
                self.through_balancer(sender.clone(), accepted.front, accepted.client.address.family);
            }
            Some(ListenerAction::Redirect(_) | ListenerAction::Answer) => {
                self.trace.hop_through(rule.id.clone(), format!("{} answers by itself", rule.id));
            }
            None => {}
        }
    }
}
