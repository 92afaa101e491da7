//! How the policies of a role and of a resource combine, as in IAM's "Policy evaluation logic".

use super::policy::Accounts;
use super::{IamPolicy, IamStatement, OpenName, Question, Stance};
use crate::logic::{Undecided, all};

/// One policy of a role or a resource.
pub trait Attached {
    /// `None` if it cannot be read. It may then allow anything.
    fn policy(&self) -> Option<&IamPolicy>;

    /// False if the files do not settle whether it is attached.
    fn is_certain(&self) -> bool;
}

/// A statement, and the policy that it is in.
pub struct CitedStatement<'p, P> {
    pub attached: &'p P,
    pub statement: &'p IamStatement,
}

pub enum IamDecision<'p, P> {
    Allowed(CitedStatement<'p, P>),
    Denied(IamDenial<'p, P>),
    /// With the policy that leaves it open.
    Undecided(&'p P),
}

pub enum IamDenial<'p, P> {
    ByStatement(CitedStatement<'p, P>),
    /// Nothing in these policies can allow it.
    NoAllow(Gate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Role,
    Boundary,
    /// The own policy of a key, of a VPC endpoint, or of a role that is to be assumed.
    Resource,
}

/// The policies of the resource that a call acts on.
pub enum ResourcePolicies<'p, P> {
    /// They can allow in the role's place, as a bucket's can.
    Optional(&'p [P]),
    /// They must allow the role, or leave that to its account, as a key's must.
    Required(&'p [P]),
}

enum Search<'p, P> {
    Found(CitedStatement<'p, P>),
    Perhaps(&'p P),
    Absent,
}

/// For a call within one account. An empty `boundary` is no limit.
pub fn decide<'p, P: Attached>(
    question: &Question<'_>,
    role: &'p [P],
    boundary: &'p [P],
    resource: &ResourcePolicies<'p, P>,
) -> IamDecision<'p, P> {
    let (ResourcePolicies::Optional(of_resource) | ResourcePolicies::Required(of_resource)) = *resource;
    let denial = search(role.iter().chain(boundary).chain(of_resource), Stance::Deny, question, Accounts::Count);
    let direct = search(of_resource, Stance::Allow, question, Accounts::DoNotCount);

    // Without a grant from the resource, each of these gates must allow.
    let mut gates = Vec::new();
    if matches!(resource, ResourcePolicies::Required(_)) {
        gates.push((Gate::Resource, of_resource));
    }
    if !boundary.is_empty() {
        gates.push((Gate::Boundary, boundary));
    }
    let mut through_role = allowance(Gate::Role, role, question);
    for (gate, policies) in gates.into_iter().rev() {
        through_role = match (allowance(gate, policies, question), through_role) {
            (denied @ IamDecision::Denied(_), _) | (_, denied @ IamDecision::Denied(_)) => denied,
            (IamDecision::Allowed(_), own) => own,
            (undecided, _) => undecided,
        };
    }

    let answer = match (direct, through_role) {
        (_, allowed @ IamDecision::Allowed(_)) => allowed,
        // A boundary limits a grant to a role, but not one to its session or to everyone.
        (Search::Found(grant), IamDecision::Denied(IamDenial::NoAllow(Gate::Boundary))) => {
            IamDecision::Undecided(grant.attached)
        }
        (Search::Found(grant), _) => IamDecision::Allowed(grant),
        (Search::Perhaps(policy), IamDecision::Denied(_)) => IamDecision::Undecided(policy),
        (_, other) => other,
    };
    overruled(answer, denial)
}

/// For policies that must allow by themselves: a role's trust policy, or a VPC endpoint's.
pub fn decide_alone<'p, P: Attached>(question: &Question<'_>, policies: &'p [P]) -> IamDecision<'p, P> {
    let denial = search(policies, Stance::Deny, question, Accounts::Count);
    overruled(allowance(Gate::Resource, policies, question), denial)
}

fn allowance<'p, P: Attached>(gate: Gate, policies: &'p [P], question: &Question<'_>) -> IamDecision<'p, P> {
    match search(policies, Stance::Allow, question, Accounts::Count) {
        Search::Found(citation) => IamDecision::Allowed(citation),
        Search::Perhaps(policy) => IamDecision::Undecided(policy),
        Search::Absent => IamDecision::Denied(IamDenial::NoAllow(gate)),
    }
}

/// A Deny outweighs every Allow.
fn overruled<'p, P>(answer: IamDecision<'p, P>, denial: Search<'p, P>) -> IamDecision<'p, P> {
    match (denial, answer) {
        (Search::Found(citation), _) => IamDecision::Denied(IamDenial::ByStatement(citation)),
        (Search::Perhaps(policy), IamDecision::Allowed(_)) => IamDecision::Undecided(policy),
        (_, answer) => answer,
    }
}

/// The first statement that surely applies, or else the first policy with one that may.
fn search<'p, P: Attached>(
    policies: impl IntoIterator<Item = &'p P>,
    stance: Stance,
    question: &Question<'_>,
    accounts: Accounts,
) -> Search<'p, P> {
    let action = OpenName::from(question.action).into_lowercase();
    let mut perhaps = None;
    for attached in policies {
        // What cannot be read is no denial.
        if stance == Stance::Allow && attached.policy().is_none_or(|policy| policy.is_incomplete) {
            perhaps.get_or_insert(attached);
        }
        let statements = attached.policy().into_iter().flat_map(|policy| &policy.statements);
        for statement in statements.filter(|statement| statement.stance == stance) {
            let has_action = statement.has_action(&action);
            if has_action == Ok(false) {
                continue;
            }
            match all([has_action, statement.fits(question, accounts)]) {
                Ok(true) if attached.is_certain() => return Search::Found(CitedStatement { attached, statement }),
                Ok(true) | Err(Undecided) => perhaps = perhaps.or(Some(attached)),
                Ok(false) => {}
            }
        }
    }
    perhaps.map_or(Search::Absent, Search::Perhaps)
}
