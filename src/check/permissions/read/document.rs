//! A policy's JSON, however Terraform built it, as statements.

use super::names::ArnSpeller;
use crate::check::permissions::iam::{
    ConditionTest, GapKind, IamPolicy, IamStatement, Listed, OpenName, PatternList, Principals, Stance,
};
use crate::document::{self, Node};
use crate::source::{Base, Diagnostic, Source, Span};
use crate::terraform::{Script, Value, syntax};

const POLICY_KEYS: [&str; 3] = ["Version", "Id", "Statement"];
const STATEMENT_KEYS: [&str; 9] =
    ["Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Principal", "NotPrincipal", "Condition"];
const VERSIONS: [&str; 2] = ["2012-10-17", "2008-10-17"];

/// What has the policy, which decides the elements that its statements must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    Identity,
    Trust,
    Resource,
    Endpoint,
}

/// A policy, with the text that its ranges are in.
pub struct ReadPolicy {
    pub policy: IamPolicy,
    pub text: Option<Script>,
}

pub enum Unreadable {
    /// The end of a sentence that says what is not known.
    Open(String),
    /// AWS would refuse it.
    Invalid(Diagnostic),
}

/// Why a part of a policy gives no statement.
enum PolicyFlaw {
    /// It depends on a value that is not known.
    Open,
    Invalid(String, Span),
}

/// `owner` is the address of the resource that holds `value`.
pub fn read(value: &Value, grammar: Grammar, owner: &str, speller: ArnSpeller<'_>) -> Result<ReadPolicy, Unreadable> {
    let open = || {
        Unreadable::Open(
            value.why_unknown().map_or_else(|| "is not known".to_owned(), |why| format!("is not known: {why}")),
        )
    };
    let invalid = |problem: &str, place: Span| {
        let warning = Diagnostic::warning(format!("AWS would refuse the policy of {owner}: {problem}"));
        Unreadable::Invalid(
            warning.at(&place.first_line()).help("correct it; until then it is taken to allow anything"),
        )
    };
    if !value.entries().is_empty() {
        return Err(invalid("it is an object, and not JSON text", value.span().clone()));
    }
    let script = value.script();
    // Spaces in place of a byte-order mark keep the places of the rest.
    let source = Source::new(Base::Tree, "", script.text().replacen('\u{feff}', "   ", 1));
    let root = match syntax::parse_json(&source) {
        Ok(root) => root,
        // An unknown value may be any stretch of the JSON.
        Err(_) if !value.is_known() => return Err(open()),
        Err(error) => {
            let problem = error.0.first();
            let place = problem.and_then(|it| it.labels.first()).map(|label| script.span(label.span.range()));
            let message = problem.map_or("invalid JSON", |problem| &problem.message);
            return Err(invalid(message, place.unwrap_or_else(|| value.span().clone())));
        }
    };
    match (PolicyReader { script: &script, grammar, speller }).policy(&root) {
        Ok(policy) => Ok(ReadPolicy { policy, text: Some(script) }),
        Err(PolicyFlaw::Open) => Err(open()),
        Err(PolicyFlaw::Invalid(problem, place)) => Err(invalid(&problem, script.span(place.range()))),
    }
}

struct PolicyReader<'r> {
    script: &'r Script,
    grammar: Grammar,
    speller: ArnSpeller<'r>,
}

/// `jsonencode` writes an unset attribute as null.
fn element<'n>(object: &'n Node, key: &str) -> Option<&'n Node> {
    object.get(key).filter(|node| !node.is_null())
}

/// Any element may hold one item in place of a list.
fn one_or_many(node: &Node) -> &[Node] {
    match &node.value {
        document::NodeValue::List(items) => items,
        _ => std::slice::from_ref(node),
    }
}

fn invalid<T>(problem: impl Into<String>, place: &Span) -> Result<T, PolicyFlaw> {
    Err(PolicyFlaw::Invalid(problem.into(), place.clone()))
}

impl PolicyReader<'_> {
    fn is_open(&self, text: &str) -> bool {
        self.script.placeholders_in(text).next().is_some()
    }

    /// Holds an object to the keys that it may have, if those are limited.
    fn object(&self, node: &Node, what: &str, keys: Option<&[&str]>) -> Result<(), PolicyFlaw> {
        if node.as_str().is_some_and(|text| self.is_open(text)) {
            return Err(PolicyFlaw::Open);
        }
        if !matches!(node.value, document::NodeValue::Map(_)) {
            return invalid(format!("{what} must be an object"), &node.span);
        }
        if node.entries().iter().any(|entry| self.is_open(&entry.key)) {
            return Err(PolicyFlaw::Open);
        }
        if let Some((_, entry)) = document::repeated_key(node.entries()) {
            return invalid(format!("{what} has `{}` twice", entry.key), &entry.key_span);
        }
        match node.entries().iter().find(|entry| keys.is_some_and(|keys| !keys.contains(&entry.key.as_str()))) {
            Some(entry) => invalid(format!("`{}` is no element of {what}", entry.key), &entry.key_span),
            None => Ok(()),
        }
    }

    fn policy(&self, root: &Node) -> Result<IamPolicy, PolicyFlaw> {
        self.object(root, "a policy", Some(&POLICY_KEYS))?;
        if let Some(version) = element(root, "Version")
            && !version.as_str().is_some_and(|text| VERSIONS.contains(&text) || self.is_open(text))
        {
            return invalid("its `Version` must be \"2012-10-17\"", &version.span);
        }
        let nodes = element(root, "Statement").map(one_or_many).unwrap_or_default();
        if nodes.is_empty() {
            return invalid("it has no statement", &root.span);
        }
        let mut policy = IamPolicy::default();
        for node in nodes {
            match self.statement(node) {
                Ok(statement) => policy.statements.push(statement),
                Err(PolicyFlaw::Open) => {
                    policy.is_incomplete = true;
                    // An unknown item may stand for how often the one before it occurs.
                    if let Some(before) = policy.statements.last_mut() {
                        before.may_be_absent = true;
                    }
                }
                Err(flaw) => return Err(flaw),
            }
        }
        Ok(policy)
    }

    fn statement(&self, node: &Node) -> Result<IamStatement, PolicyFlaw> {
        self.object(node, "a statement", Some(&STATEMENT_KEYS))?;
        let effect = element(node, "Effect");
        let stance = match effect.and_then(Node::as_str) {
            Some("Allow") => Stance::Allow,
            Some("Deny") => Stance::Deny,
            Some(text) if self.is_open(text) => return Err(PolicyFlaw::Open),
            _ => return invalid("`Effect` must be \"Allow\" or \"Deny\"", &effect.unwrap_or(node).span),
        };
        let Some(actions) = self.listing(node, "Action", Self::action)? else {
            return invalid("a statement has no `Action`", &node.span);
        };
        let resources = self.listing(node, "Resource", Self::resource)?;
        let principals = self.principals(node)?;
        match (self.grammar, &resources, &principals) {
            (Grammar::Identity, None, _) => return invalid("a statement has no `Resource`", &node.span),
            (Grammar::Identity, _, Some(_)) => return invalid("a role's policy takes no `Principal`", &node.span),
            (Grammar::Trust, Some(_), _) => return invalid("a trust policy takes no `Resource`", &node.span),
            (Grammar::Trust | Grammar::Resource, _, None) => {
                return invalid("a statement has no `Principal`", &node.span);
            }
            _ => {}
        }
        let conditions = self.conditions(node)?;
        Ok(IamStatement { stance, actions, resources, principals, conditions, may_be_absent: false })
    }

    /// The element `key`, or its negation.
    fn listing(
        &self,
        statement: &Node,
        key: &str,
        pattern: fn(&Self, &Node) -> Result<OpenName, PolicyFlaw>,
    ) -> Result<Option<PatternList>, PolicyFlaw> {
        let (node, is_negated) = match (element(statement, key), element(statement, &["Not", key].concat())) {
            (None, None) => return Ok(None),
            (Some(node), None) => (node, false),
            (None, Some(node)) => (node, true),
            (Some(_), Some(node)) => {
                return invalid(format!("a statement has both `{key}` and `Not{key}`"), &node.span);
            }
        };
        let mut items = Vec::new();
        for item in one_or_many(node) {
            let range = item.span.range();
            items.push(Listed { pattern: pattern(self, item)?, range: Some(range.start + 1..range.end - 1) });
        }
        if items.is_empty() {
            return invalid(format!("`{key}` is an empty list"), &node.span);
        }
        Ok(Some(PatternList { items, is_negated }))
    }

    fn action(&self, node: &Node) -> Result<OpenName, PolicyFlaw> {
        let action = self.name(node)?;
        match node.as_str() {
            Some(text) if text == "*" || text.contains(':') || self.is_open(text) => Ok(action.into_lowercase()),
            _ => invalid(format!("the action `{action}` does not start with a service and a colon"), &node.span),
        }
    }

    fn resource(&self, node: &Node) -> Result<OpenName, PolicyFlaw> {
        let resource = self.name(node)?;
        if resource.starts_with("arn:") || resource.starts_with("*") || resource.starts_with_free_text() {
            return Ok(resource);
        }
        invalid(format!("the resource `{resource}` is neither an ARN nor `*`"), &node.span)
    }

    /// A policy variable, such as `${aws:userid}`, is a gap.
    fn name(&self, node: &Node) -> Result<OpenName, PolicyFlaw> {
        let Some(mut rest) = node.as_str() else { return invalid("a string is expected here", &node.span) };
        let mut name = OpenName::default();
        while rest.contains('$')
            && let Some((before, after)) = rest.split_once("${")
            && let Some((variable, after)) = after.split_once('}')
        {
            let gap = OpenName::gap(GapKind::Unknown, format!("${{{variable}}}"));
            name = name.then(self.speller.text(before, self.script)).then(gap);
            rest = after;
        }
        let last = self.speller.text(rest, self.script);
        Ok(if name.is_empty() { last } else { name.then(last).normalized() })
    }

    fn names(&self, node: &Node) -> Result<Vec<OpenName>, PolicyFlaw> {
        one_or_many(node).iter().map(|item| self.name(item)).collect()
    }

    fn principals(&self, statement: &Node) -> Result<Option<Principals>, PolicyFlaw> {
        if element(statement, "NotPrincipal").is_some() {
            return Ok(Some(Principals { is_open: true, ..Principals::default() }));
        }
        let Some(node) = element(statement, "Principal") else { return Ok(None) };
        if node.as_str() == Some("*") {
            return Ok(Some(Principals { is_everyone: true, ..Principals::default() }));
        }
        self.object(node, "`Principal`", Some(&["AWS", "Service", "Federated", "CanonicalUser", "*"]))?;
        let listed = |key| element(node, key).map_or(Ok(Vec::new()), |list| self.names(list));
        let arns = listed("AWS")?;
        Ok(Some(Principals {
            is_everyone: arns.contains(&"*".into()) || element(node, "*").is_some(),
            arns: arns.into_iter().map(as_arn).collect(),
            services: listed("Service")?,
            is_open: element(node, "CanonicalUser").is_some(),
        }))
    }

    fn conditions(&self, statement: &Node) -> Result<Vec<ConditionTest>, PolicyFlaw> {
        let mut tests = Vec::new();
        let Some(node) = element(statement, "Condition") else { return Ok(tests) };
        self.object(node, "`Condition`", None)?;
        for operator in node.entries() {
            self.object(&operator.node, "a condition", None)?;
            for key in operator.node.entries() {
                let values = self.names(&key.node)?;
                tests.push(ConditionTest { operator: operator.key.to_string(), key: key.key.to_string(), values });
            }
        }
        Ok(tests)
    }
}

/// An account may be named by its number alone.
fn as_arn(principal: OpenName) -> OpenName {
    if principal.starts_with("arn:") || principal.starts_with_free_text() {
        return principal;
    }
    OpenName::from("arn:aws:iam::").then(principal).then(":root")
}
