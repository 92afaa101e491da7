//! A policy as plain data, and whether one of its statements applies to a question.

use std::ops::Range;

use super::{ConditionTest, OpenName, RequestKey, Scopes};
use crate::logic::{Truth, Undecided, all, any, not};

#[derive(Clone, Debug, Default)]
pub struct IamPolicy {
    pub statements: Vec<IamStatement>,
    /// It may have further statements, which are not known.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug)]
pub struct IamStatement {
    pub stance: Stance,
    /// In lower case.
    pub actions: PatternList,
    /// `None` stands for the resource that has the policy.
    pub resources: Option<PatternList>,
    /// `None` stands for whoever has the policy.
    pub principals: Option<Principals>,
    pub conditions: Vec<ConditionTest>,
    /// The files do not settle whether the policy has it.
    pub may_be_absent: bool,
}

/// A statement's `Effect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Allow,
    Deny,
}

/// The patterns of `Action` or `Resource`, or if negated those of `NotAction` or `NotResource`.
#[derive(Clone, Debug, Default)]
pub struct PatternList {
    pub items: Vec<Listed>,
    pub is_negated: bool,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub pattern: OpenName,
    /// Where it stands in the policy's text, if the policy has any.
    pub range: Option<Range<usize>>,
}

#[derive(Clone, Debug, Default)]
pub struct Principals {
    pub is_everyone: bool,
    /// Roles, sessions and users by their ARNs, and accounts by those of their roots.
    pub arns: Vec<OpenName>,
    pub services: Vec<OpenName>,
    /// It is a `NotPrincipal`, or not all of it is known.
    pub is_open: bool,
}

pub struct Question<'q> {
    pub asker: &'q Asker,
    pub action: &'q str,
    /// `None` if the action takes no resource.
    pub resource: Option<&'q OpenName>,
    pub request: &'q [RequestKey],
}

#[derive(Clone, Debug)]
pub enum Asker {
    /// By its ARN.
    Role(OpenName),
    /// Such as `ec2.amazonaws.com`.
    Service(&'static str),
    /// Someone in an account of AWS's own.
    Stranger,
}

/// Whether a statement that names an account thereby names each role in it. To allow an account only lets the
/// account's own policies decide.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Accounts {
    Count,
    DoNotCount,
}

impl PatternList {
    pub fn of(patterns: impl IntoIterator<Item = OpenName>) -> Self {
        Self { items: patterns.into_iter().map(|pattern| Listed { pattern, range: None }).collect(), is_negated: false }
    }

    fn has(&self, is_covered: impl Fn(&OpenName) -> Truth) -> Truth {
        let is_listed = any(self.items.iter().map(|item| is_covered(&item.pattern)));
        if self.is_negated { not(is_listed) } else { is_listed }
    }
}

impl IamStatement {
    /// Allows the actions on every resource.
    pub fn allowing(actions: impl IntoIterator<Item = OpenName>) -> Self {
        Self {
            stance: Stance::Allow,
            actions: PatternList::of(actions.into_iter().map(OpenName::into_lowercase)),
            resources: None,
            principals: None,
            conditions: Vec::new(),
            may_be_absent: false,
        }
    }

    /// `action` is in lower case.
    pub fn has_action(&self, action: &OpenName) -> Truth {
        self.actions.has(|pattern| pattern.covers(action, Scopes::MayMatch))
    }

    /// Whether all but its actions apply.
    pub(super) fn fits(&self, question: &Question<'_>, accounts: Accounts) -> Truth {
        let presence = if self.may_be_absent { Err(Undecided) } else { Ok(true) };
        let conditions = match all(self.conditions.iter().map(|test| test.holds(question.request))) {
            // No denial rests on a condition of an Allow.
            Ok(false) if self.stance == Stance::Allow => Err(Undecided),
            other => other,
        };
        all([self.has_resource(question.resource), self.has_asker(question.asker, accounts), conditions, presence])
    }

    /// An open account or region is read in the asker's favour.
    fn scopes(&self, is_negated: bool) -> Scopes {
        let match_helps = (self.stance == Stance::Allow) != is_negated;
        if match_helps { Scopes::Match } else { Scopes::MayMatch }
    }

    pub fn has_resource(&self, resource: Option<&OpenName>) -> Truth {
        let Some(listing) = &self.resources else { return Ok(true) };
        match resource {
            Some(resource) => listing.has(|pattern| pattern.covers(resource, self.scopes(listing.is_negated))),
            None => listing.has(covers_no_resource),
        }
    }

    fn has_asker(&self, asker: &Asker, accounts: Accounts) -> Truth {
        let Some(principals) = &self.principals else { return Ok(true) };
        if principals.is_open {
            return Err(Undecided);
        }
        if principals.is_everyone {
            return Ok(true);
        }
        let scopes = self.scopes(false);
        match asker {
            Asker::Role(role) => any(principals.arns.iter().map(|arn| names_role(arn, role, accounts, scopes))),
            // In China a service's name may end in `.cn`.
            Asker::Service(service) => {
                let names = [OpenName::from(*service), OpenName::from(*service).then(".cn")];
                any(principals.services.iter().flat_map(|own| names.iter().map(|name| own.covers(name, scopes))))
            }
            Asker::Stranger => Err(Undecided),
        }
    }
}

fn names_role(principal: &OpenName, role: &OpenName, accounts: Accounts, scopes: Scopes) -> Truth {
    // A session's name is not known.
    if principal.starts_with("arn:aws:sts:") {
        return Err(Undecided);
    }
    let root = OpenName::arn("iam", OpenName::default()).then("root");
    let by_account = if accounts == Accounts::Count { principal.covers(&root, scopes) } else { Ok(false) };
    any([principal.covers(role, scopes), by_account])
}

/// Only `*` is documented to match an action that takes no resource. Some services also match the whole of an account.
fn covers_no_resource(pattern: &OpenName) -> Truth {
    let text = pattern.to_string();
    if text == "*" {
        return Ok(true);
    }
    let is_whole_account = text.ends_with(":*") && pattern.split(|c| c == ':').len() <= 6;
    if is_whole_account || pattern.starts_with_free_text() { Err(Undecided) } else { Ok(false) }
}
