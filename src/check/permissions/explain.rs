//! An answer in words: the statement that allows or denies a call, or that comes closest.

use itertools::Itertools;

use super::iam::{Attached, CitedStatement, IamStatement, Listed, OpenName, Question, Stance};
use super::read::Attachment;
use super::ruling::CallOutcome;
use crate::check::{Cause, Obstacle, Trace};
use crate::source::Span;
use crate::terraform::Resource;
use crate::wording;

/// How many items of a list a reason shows.
const SHOWN: usize = 3;
/// Two actions have like names if so few edits turn one into the other, as with `GetParameter` and `GetParametersByPath`.
const LIKENESS: usize = 7;

/// `verdict` completes a sentence whose subject is the policy.
pub fn allowed(citation: &CitedStatement<'_, Attachment<'_>>, verdict: &str) -> CallOutcome {
    let (title, by) = (citation.attached.title(), citation.attached.by.address.as_str());
    let mut trace = Trace::default();
    if title != by {
        trace.hop_through(by, format!("{by} attaches {title}"));
    }
    trace.hop_through(title, format!("{title} {verdict}"));
    CallOutcome::Allowed(trace)
}

pub fn denied(citation: &CitedStatement<'_, Attachment<'_>>, question: &Question<'_>, who: &str) -> Obstacle {
    let CitedStatement { attached, statement } = citation;
    let title = attached.title();
    let keys = statement.conditions.iter().map(|test| &test.key).unique().join(" and ");
    let (condition, help) = if keys.is_empty() {
        (String::new(), "take the call out of this Deny, which outweighs every Allow")
    } else {
        (format!(", by its condition on {keys}"), "route the call through a VPC endpoint that the condition names")
    };
    let place = attached.place(first_range(&statement.actions.items));
    let sentence = format!("this statement of {title} denies {{}} to {who}{condition}");
    Obstacle::new(Cause::Permission, sentence.replacen("{}", question.action, 1), help)
        .plural(sentence, &question.action.into())
        .rooted_in(format!("a Deny at {place}"))
        .by(title)
        .at(place)
}

pub fn untrusted(policy: &Attachment<'_>, service: &str) -> Obstacle {
    let role = policy.title();
    let statement = allows(policy).next();
    let services = allows(policy).filter_map(|it| it.principals.as_ref()).flat_map(|it| &it.services).collect_vec();
    let reason = if services.is_empty() || services.contains(&&service.into()) {
        format!("{role} does not allow sts:AssumeRole to {service}")
    } else {
        format!("{role} trusts {}, but not {service}", wording::list(&services, SHOWN))
    };
    let fix =
        format!("{{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = {{ Service = \"{service}\" }} }}");
    let place = policy.place(statement.and_then(|it| first_range(&it.actions.items)));
    Obstacle::new(Cause::Permission, reason, format!("add to its `assume_role_policy`: {fix}")).by(role).at(place)
}

/// None of a role's policies allows the call. The help is left for when all that the role lacks is known.
pub fn lacking(role: &Resource, policies: &[Attachment<'_>], question: &Question<'_>) -> Obstacle {
    let address = role.address.as_str();
    let titles = policies.iter().map(Attachment::title).unique().collect_vec();
    let sentence = match titles[..] {
        [] => format!("{address} has no policy, so nothing allows {{}}"),
        _ => format!("no policy of {address} allows {{}}; it has {}", wording::list(&titles, SHOWN)),
    };
    let place = role.span.first_line();
    let obstacle = match closest(policies, question) {
        Some(Closest { clause, place }) => {
            Obstacle::new(Cause::Permission, format!("{address} {clause}"), "").at(place)
        }
        None => Obstacle::new(Cause::Permission, sentence.replacen("{}", question.action, 1), "")
            .plural(sentence, &question.action.into())
            .at(place),
    };
    obstacle.rooted_in(format!("lacking in {address}")).by(address)
}

/// Policies that only limit, such as a boundary or an endpoint's, leave the call out.
pub fn outside(policies: &[Attachment<'_>], question: &Question<'_>, what: &str, resource: Option<String>) -> Obstacle {
    let action = question.action;
    let Some(first) = policies.iter().find(|policy| policy.is_certain()) else {
        return Obstacle::new(Cause::Permission, format!("{what} does not allow {action}"), "allow it there");
    };
    let Closest { clause, place } = closest(policies, question)
        .unwrap_or_else(|| Closest { clause: format!("is not allowed {action}"), place: first.place(None) });
    let principal = if allows(first).any(|it| it.principals.is_some()) { " Principal = \"*\"," } else { "" };
    let resource = resource.unwrap_or_else(|| "*".to_owned());
    let fix = format!("{{ Effect = \"Allow\",{principal} Action = [\"{action}\"], Resource = \"{resource}\" }}");
    let title = first.title();
    Obstacle::new(Cause::Permission, format!("under {what}, {title}, a caller {clause}"), format!("add to it: {fix}"))
        .rooted_in(format!("outside {title}"))
        .by(title)
        .at(place)
}

/// Neither a key's policy nor a grant lets `who` use the key. `principal` is how a policy would name it.
pub fn kept_from_key(key: &Resource, who: &str, action: &str, principal: &str, advised: &[&str]) -> Obstacle {
    let address = key.address.as_str();
    let reason = format!("neither the policy of {address} nor a grant allows {action} to {who}");
    let fix = format!(
        "{{ Effect = \"Allow\", Principal = {{ AWS = \"{principal}\" }}, Action = {advised:?}, Resource = \"*\" }}"
    );
    let place = key.body.entry("policy").map_or(&key.span, |entry| &entry.span).first_line();
    Obstacle::new(Cause::Permission, reason, format!("add to the key's policy, where `*` means this key: {fix}"))
        .by(address)
        .at(place)
}

struct Closest {
    /// Completes a sentence whose subject is the caller.
    clause: String,
    place: Span,
}

/// An Allow of the action on other resources, or else one of an action with a like name.
fn closest(policies: &[Attachment<'_>], question: &Question<'_>) -> Option<Closest> {
    let action = question.action;
    let wanted = OpenName::from(action).into_lowercase();
    let statements = || policies.iter().flat_map(|policy| allows(policy).map(move |statement| (policy, statement)));
    for (policy, statement) in statements().filter(|(_, statement)| statement.has_action(&wanted) == Ok(true)) {
        let Some(resources) = &statement.resources else { continue };
        if statement.has_resource(question.resource) != Ok(false) {
            continue;
        }
        let listed = resources.items.iter().map(|item| as_written(policy, item)).collect_vec();
        let extent = if resources.is_negated { "except on" } else { "only on" };
        let clause = format!("is allowed {action} {extent} {}", wording::list(&listed, SHOWN));
        return Some(Closest { clause, place: policy.place(first_range(&resources.items)) });
    }

    let wanted = wanted.to_string();
    let plain = statements().filter(|(_, statement)| !statement.actions.is_negated);
    let items = plain.flat_map(|(policy, statement)| statement.actions.items.iter().map(move |item| (policy, item)));
    let distances = items.filter(|(_, item)| item.range.is_some()).map(|(policy, item)| {
        let distance = strsim::levenshtein(&item.pattern.to_string(), &wanted);
        (distance, policy, item)
    });
    let (_, policy, item) =
        distances.filter(|(distance, ..)| (1..=LIKENESS).contains(distance)).min_by_key(|it| it.0)?;
    let clause = format!("is allowed {}, but {action} is another action", as_written(policy, item));
    Some(Closest { clause, place: policy.place(item.range.as_ref()) })
}

fn allows<'p>(policy: &'p Attachment<'_>) -> impl Iterator<Item = &'p IamStatement> {
    let statements = policy.policy().into_iter().flat_map(|policy| &policy.statements);
    statements.filter(|statement| statement.stance == Stance::Allow)
}

fn as_written(policy: &Attachment<'_>, item: &Listed) -> String {
    policy.written(item.range.as_ref()).unwrap_or_else(|| item.pattern.to_string())
}

fn first_range(items: &[Listed]) -> Option<&std::ops::Range<usize>> {
    items.first()?.range.as_ref()
}
