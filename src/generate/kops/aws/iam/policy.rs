//! Turns rows of the permission tables into a policy's statements.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::document::{Statement, StringOrList};
use crate::generate::kops::aws::builder::ModuleBuilder;

/// What one feature needs: a table of permits.
pub type Grant = &'static [Permit];

/// One row of a [`Grant`]. Its text may hold the placeholders of [`PolicyNames`], and a resource may
/// hold `{target}`, which stands for each target given to [`Policy::grant_on`].
pub enum Permit {
    /// Actions of one service, which join a statement that all features share.
    Pooled(Pool, &'static str, &'static [&'static str]),
    /// A statement of its own: actions, resources and conditions.
    Alone(StatementForm, StatementForm, &'static [StatementCondition]),
}

/// How a statement spells its strings.
#[derive(Clone, Copy)]
pub enum StatementForm {
    One(&'static str),
    List(&'static [&'static str]),
}

/// An operator, a key and its value.
pub struct StatementCondition(pub &'static str, pub &'static str, pub StatementForm);

/// The resource belongs to the cluster.
pub const OWNED: StatementCondition =
    StatementCondition("StringEquals", "aws:ResourceTag/KubernetesCluster", StatementForm::One("{cluster}"));
/// The request tags its resource as the cluster's.
pub const CLAIMING: StatementCondition =
    StatementCondition("StringEquals", "aws:RequestTag/KubernetesCluster", StatementForm::One("{cluster}"));
/// The request leaves the cluster's tag alone.
pub const KEEPING_OWNER: StatementCondition =
    StatementCondition("Null", "aws:RequestTag/KubernetesCluster", StatementForm::One("true"));

/// The shared statements that end a policy, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pool {
    /// KMS grants to AWS's own services.
    ForAwsResource,
    /// KMS calls that EC2 or S3 makes for the caller.
    ViaService,
    Anything,
    /// Resources that are tagged as the cluster's.
    Owned,
    /// New resources, if they are tagged as the cluster's.
    Claimed,
    AnyVpc,
}

impl Pool {
    fn scope(self) -> (&'static str, &'static [StatementCondition]) {
        use StatementForm::{List, One};
        const SERVICES: StatementForm = List(&["ec2.{region}.amazonaws.com", "s3.*.amazonaws.com"]);
        match self {
            Self::ForAwsResource => ("*", &[StatementCondition("Bool", "kms:GrantIsForAWSResource", One("true"))]),
            Self::ViaService => ("*", &[StatementCondition("StringLike", "kms:ViaService", SERVICES)]),
            Self::Anything => ("*", &[]),
            Self::Owned => ("*", &[OWNED]),
            Self::Claimed => ("*", &[CLAIMING]),
            Self::AnyVpc => ("arn:{partition}:ec2:*:*:vpc/*", &[]),
        }
    }
}

/// What the tables' placeholders stand for.
struct PolicyNames<'a> {
    cluster: &'a str,
    partition: &'a str,
    region: &'a str,
    /// EC2's service principal.
    ec2: String,
}

impl PolicyNames<'_> {
    fn fill(&self, template: &str, target: &str) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('{')
            && let Some((placeholder, after)) = after.split_once('}')
        {
            text.push_str(before);
            text.push_str(match placeholder {
                "cluster" => self.cluster,
                "partition" => self.partition,
                "region" => self.region,
                "ec2" => &self.ec2,
                _ => target,
            });
            rest = after;
        }
        text + rest
    }

    fn strings(&self, form: StatementForm, targets: &[&str]) -> StringOrList {
        let filled = |templates: &[&str]| {
            itertools::iproduct!(templates, targets).map(|(template, target)| self.fill(template, target)).collect()
        };
        match form {
            StatementForm::One(template) => StringOrList::shortest(filled(&[template])),
            StatementForm::List(templates) => StringOrList::List(filled(templates)),
        }
    }

    fn statement(&self, action: StringOrList, resource: StringOrList, conditions: &[StatementCondition]) -> Statement {
        let mut statement = Statement { action: Some(action), resource: Some(resource), ..Statement::default() };
        for StatementCondition(operator, key, form) in conditions {
            let value = match self.strings(*form, NO_TARGET) {
                StringOrList::One(value) => Value::from(value),
                StringOrList::List(values) => Value::from_iter(values),
            };
            statement.condition.entry((*operator).into()).or_default().insert((*key).into(), value);
        }
        statement
    }
}

const NO_TARGET: &[&str] = &[""];

/// The permissions of one role, gathered grant by grant.
pub struct Policy<'a> {
    names: PolicyNames<'a>,
    statements: Vec<Statement>,
    pools: BTreeMap<Pool, BTreeSet<String>>,
}

impl<'a> Policy<'a> {
    pub fn new(&ModuleBuilder { cluster, cloud, .. }: &ModuleBuilder<'a>) -> Self {
        let names = PolicyNames {
            cluster: &cluster.name,
            partition: cloud.partition(),
            region: &cluster.region,
            ec2: cloud.ec2_principal(),
        };
        Self { names, statements: Vec::new(), pools: BTreeMap::new() }
    }

    /// Adds, in order, each grant whose condition holds.
    pub fn grant(&mut self, grants: &[(bool, Grant)]) {
        for (_, grant) in grants.iter().filter(|(applies, _)| *applies) {
            self.grant_on(grant, NO_TARGET);
        }
    }

    /// Adds a grant whose resources name `{target}`.
    pub fn grant_on(&mut self, grant: Grant, targets: &[&str]) {
        for permit in grant {
            match permit {
                Permit::Pooled(pool, service, actions) => {
                    let actions = actions.iter().map(|action| [*service, action].join(":"));
                    self.pools.entry(*pool).or_default().extend(actions);
                }
                Permit::Alone(actions, resources, conditions) => {
                    let actions = self.names.strings(*actions, NO_TARGET);
                    let resources = self.names.strings(*resources, targets);
                    self.statements.push(self.names.statement(actions, resources, conditions));
                }
            }
        }
    }

    pub fn into_statements(mut self) -> Vec<Statement> {
        for (pool, actions) in self.pools {
            let (resource, conditions) = pool.scope();
            let resource = StringOrList::One(self.names.fill(resource, ""));
            let actions = StringOrList::shortest(actions);
            self.statements.push(self.names.statement(actions, resource, conditions));
        }
        self.statements
    }
}
