//! Listeners, with their rules in the order in which a balancer tries them.

use std::collections::HashMap;

use super::balancers::required_port;
use super::values::{Attributes, header, host, is_from_missing_module, may_not_exist};
use super::{Reader, id_of};
use crate::check::network::model::{Listener, ListenerAction, ListenerRule, RequestCondition, Traffic};
use crate::check::{Doubt, Id, Known, Protocol};
use crate::glob::Glob;
use crate::terraform::{Resource, Value};

impl Reader<'_> {
    pub(super) fn read_listeners(&mut self) {
        let mut rules = self.inventory.all(&["aws_lb_listener_rule", "aws_alb_listener_rule"]);
        rules.sort_by_key(|rule| rule.body.number("priority").ok().flatten().unwrap_or(i64::MAX));
        let mut by_listener: HashMap<Id, Vec<ListenerRule>> = HashMap::new();
        // A rule whose listener is not known may be any listener's.
        let mut strays = Vec::new();
        for rule in rules {
            let Some(listener) = rule.get("listener_arn").filter(|it| !is_from_missing_module(it)) else { continue };
            let rule = self.listener_rule(rule, "action");
            match self.identity(listener) {
                Ok(listener) => by_listener.entry(listener).or_default().push(rule),
                Err(_) => strays.push(ListenerRule { conditions: vec![RequestCondition::Other], ..rule }),
            }
        }
        for resource in self.inventory.all(&["aws_lb_listener", "aws_alb_listener"]) {
            let mut rules = strays.clone();
            rules.extend(by_listener.remove(resource.address.as_str()).unwrap_or_default());
            rules.push(ListenerRule { conditions: Vec::new(), ..self.listener_rule(resource, "default_action") });
            self.read_listener(resource, rules);
        }
    }

    fn read_listener(&mut self, resource: &Resource, rules: Vec<ListenerRule>) {
        let Some(owner) = resource.get("load_balancer_arn").filter(|owner| !is_from_missing_module(owner)) else {
            return;
        };
        let owner = self.identity(owner);
        let protocol =
            resource.body.text("protocol").map(|name| match name.unwrap_or_default().to_ascii_uppercase().as_str() {
                "UDP" | "QUIC" => Some(Protocol::Udp),
                "TCP_UDP" | "TCP_QUIC" => None,
                _ => Some(Protocol::Tcp),
            });
        let listener = Listener {
            id: id_of(resource),
            traffic: required_port(&resource.body, "port")
                .and_then(|port| Ok(Traffic { protocol: protocol?, ports: port..=port })),
            terminates: terminates(&resource.body, "protocol"),
            rules,
            doubt: may_not_exist(resource).or(owner.clone().err()),
            place: header(resource),
        };
        match owner {
            Ok(id) => drop(self.model.balancers.entry(id).and_modify(|balancer| balancer.listeners.push(listener))),
            Err(_) => {
                for balancer in self.model.balancers.values_mut() {
                    balancer.listeners.push(listener.clone());
                }
            }
        }
    }

    fn listener_rule(&self, resource: &Resource, actions: &str) -> ListenerRule {
        let conditions = resource.items_of("condition").iter().flat_map(conditions);
        ListenerRule {
            id: id_of(resource),
            conditions: conditions.chain(resource.may_exist.as_ref().map(|_| RequestCondition::Other)).collect(),
            action: self.action(resource.items_of(actions)),
            place: header(resource),
        }
    }

    fn action(&self, blocks: &[Value]) -> Known<ListenerAction> {
        let nested = |name| blocks.iter().find_map(|block| block.items_of(name).first());
        let mut groups = Vec::new();
        for block in blocks {
            let weighted = block.items_of("forward").iter().flat_map(|forward| forward.items_of("target_group"));
            let live = weighted.filter(|group| group.number("weight") != Ok(Some(0)));
            for group in block.first(&["target_group_arn"]).into_iter().chain(live.filter_map(|group| group.get("arn")))
            {
                let id = self.identity(group)?;
                if !self.model.target_groups.contains_key(&id) {
                    let reason = format!("the target group {id} is not in the files");
                    return Err(Doubt::new(reason, "check the module that declares it"));
                }
                groups.push(id);
            }
        }
        let status = nested("fixed_response").map(|response| response.number("status_code")).transpose()?.flatten();
        let redirect = nested("redirect").filter(|it| it.is("host", "#{host}", "#{host}").value == Ok(true));
        Ok(match (status, redirect.map(|it| it.port("port"))) {
            _ if !groups.is_empty() => ListenerAction::Forward(groups),
            (Some(status @ 400..), _) => ListenerAction::Refuse(status),
            (_, Some(Ok(Some(port)))) => ListenerAction::Redirect(port),
            // Every weight is 0.
            (None, None) if nested("forward").is_some() => ListenerAction::Refuse(503),
            _ => ListenerAction::Answer,
        })
    }
}

/// Whether the protocol in this argument is one that a balancer speaks itself.
pub fn terminates(listener: &Value, argument: &str) -> bool {
    let protocol = listener.str_of(argument).unwrap_or_default();
    ["TLS", "SSL", "HTTPS", "HTTP"].iter().any(|name| name.eq_ignore_ascii_case(protocol))
}

fn conditions(block: &Value) -> Vec<RequestCondition> {
    if block.may_exist().is_some() || block.as_unknown().is_some() {
        return vec![RequestCondition::Other];
    }
    let tests = block
        .entries()
        .iter()
        .flat_map(|entry| entry.value.items().iter().map(move |test| (entry.name.as_str(), test)));
    tests.map(|(name, test)| condition(name, test.items_of("values")).unwrap_or(RequestCondition::Other)).collect()
}

/// `None` if it is about something else than the path and the host, or has a value that is not known.
fn condition(name: &str, values: &[Value]) -> Option<RequestCondition> {
    let (mut patterns, mut attributes) = (Vec::new(), Vec::new());
    for value in values {
        match (name, value.as_str()) {
            ("path_pattern", Some(path)) => patterns.push(Glob(path.into())),
            ("host_header", Some(host)) => patterns.push(Glob(host.to_lowercase())),
            ("host_header", None) if value.as_reference().is_some() => attributes.push(host(value)),
            _ => return None,
        }
    }
    match name {
        _ if values.is_empty() => None,
        "path_pattern" => Some(RequestCondition::Path(patterns)),
        _ => Some(RequestCondition::Host(patterns, attributes)),
    }
}
