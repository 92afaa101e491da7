//! Which policies each role, bucket, key, secret, repository and VPC endpoint has.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use super::document::{self, Grammar, ReadPolicy, Unreadable};
use super::names::ArnSpeller;
use super::{BUCKET, Inventory, KEY, POLICY, REPOSITORY, ROLE, Referent, SECRET, given, managed};
use crate::check::permissions::iam::{Attached, IamPolicy, IamStatement, OpenName, Principals};
use crate::source::{Diagnostic, Span};
use crate::terraform::{Address, Configuration, Resource, Script, Value};

pub const ENDPOINT: &str = "aws_vpc_endpoint";

/// A resource type that gives a policy to a resource of another.
struct Attacher {
    kind: &'static str,
    holder_kind: &'static str,
    /// The argument that names the holder, or a list of them.
    holder: &'static str,
    /// The argument that has the policy's text, or if it ends in `arn` or `arns` names policies.
    policy: &'static str,
}

const ATTACHERS: [Attacher; 9] = [
    Attacher { kind: "aws_iam_role_policy", holder_kind: ROLE, holder: "role", policy: "policy" },
    Attacher { kind: "aws_iam_role_policy_attachment", holder_kind: ROLE, holder: "role", policy: "policy_arn" },
    Attacher { kind: "aws_iam_policy_attachment", holder_kind: ROLE, holder: "roles", policy: "policy_arn" },
    Attacher {
        kind: "aws_iam_role_policy_attachments_exclusive",
        holder_kind: ROLE,
        holder: "role_name",
        policy: "policy_arns",
    },
    Attacher { kind: "aws_s3_bucket_policy", holder_kind: BUCKET, holder: "bucket", policy: "policy" },
    Attacher { kind: "aws_kms_key_policy", holder_kind: KEY, holder: "key_id", policy: "policy" },
    Attacher { kind: "aws_secretsmanager_secret_policy", holder_kind: SECRET, holder: "secret_arn", policy: "policy" },
    Attacher { kind: "aws_ecr_repository_policy", holder_kind: REPOSITORY, holder: "repository", policy: "policy" },
    Attacher { kind: "aws_vpc_endpoint_policy", holder_kind: ENDPOINT, holder: "vpc_endpoint_id", policy: "policy" },
];

/// The types whose own `policy` argument does the same.
const HOLDERS_OF_OWN_POLICY: [&str; 4] = [BUCKET, KEY, SECRET, ENDPOINT];

/// One policy of one holder.
#[derive(Clone)]
pub struct Attachment<'a> {
    /// The resource that attaches it.
    pub by: &'a Resource,
    source: Rc<PolicySource<'a>>,
    is_certain: bool,
}

/// A policy, which is read when it is first needed: most in a root module are of no role that a machine has.
struct PolicySource<'a> {
    /// The address of the resource that has its text, or else its name.
    title: String,
    text: Option<PolicyText<'a>>,
    read: OnceCell<Result<ReadPolicy, Unreadable>>,
}

struct PolicyText<'a> {
    value: &'a Value,
    grammar: Grammar,
    configuration: &'a Configuration,
}

impl PolicySource<'_> {
    fn known(title: impl Into<String>, policy: IamPolicy) -> Rc<Self> {
        Rc::new(Self { title: title.into(), text: None, read: Ok(ReadPolicy { policy, text: None }).into() })
    }

    fn unseen(title: impl Into<String>) -> Rc<Self> {
        Rc::new(Self { title: title.into(), text: None, read: OnceCell::new() })
    }

    fn read(&self) -> &Result<ReadPolicy, Unreadable> {
        self.read.get_or_init(|| match &self.text {
            Some(text) => document::read(text.value, text.grammar, &self.title, ArnSpeller::new(text.configuration)),
            None => Err(Unreadable::Open("is not in the files".to_owned())),
        })
    }
}

impl Attached for Attachment<'_> {
    fn policy(&self) -> Option<&IamPolicy> {
        self.source.read().as_ref().ok().map(|read| &read.policy)
    }

    fn is_certain(&self) -> bool {
        self.is_certain
    }
}

impl Attachment<'_> {
    pub fn title(&self) -> &str {
        &self.source.title
    }

    fn script(&self) -> Option<&Script> {
        self.source.read().as_ref().ok()?.text.as_ref()
    }

    /// Where a stretch of the policy was written, or else where the policy is attached.
    pub fn place(&self, range: Option<&Range<usize>>) -> Span {
        match self.script().zip(range) {
            Some((script, range)) => script.span(range.clone()).first_line(),
            None => self.by.span.first_line(),
        }
    }

    /// A stretch of the policy as it was written.
    pub fn written(&self, range: Option<&Range<usize>>) -> Option<String> {
        let script = self.script()?;
        Some(script.spell(script.text().get(range?.clone())?))
    }

    /// Why it settles a question neither way.
    pub fn doubt(&self) -> String {
        let title = self.title();
        match self.source.read() {
            Err(Unreadable::Open(why)) => format!("the policy {title} {why}"),
            Err(Unreadable::Invalid(_)) => format!("the policy {title} is not valid"),
            Ok(_) if !self.is_certain => format!("{} may or may not apply", self.by.address),
            Ok(_) => format!("a condition or an open value in {title} decides"),
        }
    }
}

pub struct Attachments<'a> {
    by_holder: HashMap<&'a Address, Vec<Attachment<'a>>>,
    /// Those whose holder is not known, with its type and its name.
    strays: Vec<Stray<'a>>,
    trust: HashMap<&'a Address, Attachment<'a>>,
    boundaries: HashMap<&'a Address, Attachment<'a>>,
    /// Each `aws_iam_policy`.
    shared: HashMap<&'a Address, Rc<PolicySource<'a>>>,
    /// Every policy with a text, in the order of the resources.
    texts: Vec<Rc<PolicySource<'a>>>,
}

struct Stray<'a> {
    holder_kind: &'static str,
    holder: OpenName,
    attachment: Attachment<'a>,
}

impl<'a> Attachments<'a> {
    pub fn read(inventory: &Inventory<'a>) -> Self {
        let mut all = Self {
            by_holder: HashMap::new(),
            strays: Vec::new(),
            trust: HashMap::new(),
            boundaries: HashMap::new(),
            shared: HashMap::new(),
            texts: Vec::new(),
        };
        for policy in inventory.all(POLICY) {
            if let Some(text) = policy.get("policy") {
                let source = all.add_text(policy, text, Grammar::Identity, inventory);
                all.shared.insert(&policy.address, source);
            }
        }
        for role in inventory.all(ROLE) {
            all.read_role(role, inventory);
        }
        for kind in HOLDERS_OF_OWN_POLICY {
            for holder in inventory.all(kind) {
                let Some(text) = given(&holder.body, "policy") else { continue };
                let source = all.add_text(holder, text, grammar_of(kind), inventory);
                all.attach(kind, Referent::To(holder), holder, source);
            }
        }
        for attacher in &ATTACHERS {
            for resource in inventory.all(attacher.kind) {
                all.read_attacher(attacher, resource, inventory);
            }
        }
        all.add_default_key_policies(inventory);
        all.read_grants(inventory);
        all.read_exclusive_names(inventory);
        all
    }

    /// The policies that a resource has, and those that it may have.
    pub fn of(&self, holder: &Resource, inventory: &Inventory<'a>) -> Vec<Attachment<'a>> {
        let own = self.by_holder.get(&holder.address).into_iter().flatten();
        let strays = self.strays.iter().filter(|stray| stray.holder_kind == holder.address.kind());
        let strays = strays.filter(|stray| inventory.may_name(&stray.holder, holder));
        own.chain(strays.map(|stray| &stray.attachment)).cloned().collect()
    }

    /// The policies that the files give to a resource which they do not make.
    pub fn of_outside(&self, kind: &str, name: &OpenName) -> Vec<Attachment<'a>> {
        let strays = self.strays.iter().filter(|stray| stray.holder_kind == kind && stray.holder == *name);
        let is_certain = |stray: &Stray<'_>| name.is_known() && stray.attachment.by.may_exist.is_none();
        strays.map(|stray| Attachment { is_certain: is_certain(stray), ..stray.attachment.clone() }).collect()
    }

    pub fn trust_of(&self, role: &Resource) -> Option<&Attachment<'a>> {
        self.trust.get(&role.address)
    }

    pub fn boundary_of(&self, role: &Resource) -> Option<&Attachment<'a>> {
        self.boundaries.get(&role.address)
    }

    /// What is wrong with the policies that have been read.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let problems = self.texts.iter().filter_map(|source| match source.read.get()? {
            Err(Unreadable::Invalid(problem)) => Some(problem.clone()),
            _ => None,
        });
        // The instances of one block have the same mistake.
        let place = |problem: &Diagnostic| problem.labels.first().map(|label| label.span.to_string());
        problems.unique_by(place).collect()
    }

    fn add_text(
        &mut self,
        owner: &Resource,
        value: &'a Value,
        grammar: Grammar,
        inventory: &Inventory<'a>,
    ) -> Rc<PolicySource<'a>> {
        let text = PolicyText { value, grammar, configuration: inventory.configuration };
        let source =
            Rc::new(PolicySource { title: owner.address.to_string(), text: Some(text), read: OnceCell::new() });
        self.texts.push(source.clone());
        source
    }

    fn attach(
        &mut self,
        holder_kind: &'static str,
        holder: Referent<'a>,
        by: &'a Resource,
        source: Rc<PolicySource<'a>>,
    ) {
        match holder {
            Referent::To(holder) => {
                // A policy in the holder's own block is there whenever the holder is.
                let is_certain = by.may_exist.is_none() || by.may_exist == holder.may_exist;
                self.by_holder.entry(&holder.address).or_default().push(Attachment { by, source, is_certain });
            }
            Referent::Named(holder) => {
                self.strays.push(Stray {
                    holder_kind,
                    holder,
                    attachment: Attachment { by, source, is_certain: false },
                });
            }
        }
    }

    fn read_role(&mut self, role: &'a Resource, inventory: &Inventory<'a>) {
        if let Some(text) = role.get("assume_role_policy") {
            let source = self.add_text(role, text, Grammar::Trust, inventory);
            self.trust.insert(&role.address, Attachment { by: role, source, is_certain: true });
        }
        if let Some(arn) = given(&role.body, "permissions_boundary") {
            let source = self.policy_named(arn, inventory);
            // The table does not say what a managed policy denies, and a boundary that is not read takes nothing away.
            if source.text.is_some() {
                self.boundaries.insert(&role.address, Attachment { by: role, source, is_certain: true });
            }
        }
        for block in role.items_of("inline_policy") {
            let Some(text) = given(block, "policy") else { continue };
            let source = self.add_text(role, text, Grammar::Identity, inventory);
            let attachment = Attachment { by: role, source, is_certain: block.may_exist().is_none() };
            self.by_holder.entry(&role.address).or_default().push(attachment);
        }
        for arn in role.items_of("managed_policy_arns") {
            self.attach(ROLE, Referent::To(role), role, self.policy_named(arn, inventory));
        }
    }

    fn read_attacher(&mut self, attacher: &Attacher, resource: &'a Resource, inventory: &Inventory<'a>) {
        for value in resource.items_of(attacher.policy) {
            let source = match attacher.policy {
                "policy" => self.add_text(resource, value, grammar_of(attacher.holder_kind), inventory),
                _ => self.policy_named(value, inventory),
            };
            for holder in resource.items_of(attacher.holder) {
                self.attach(
                    attacher.holder_kind,
                    inventory.link(attacher.holder_kind, holder),
                    resource,
                    source.clone(),
                );
            }
        }
    }

    /// The policy that has this ARN: one in the files, one of AWS's, or one that cannot be read.
    fn policy_named(&self, arn: &Value, inventory: &Inventory<'a>) -> Rc<PolicySource<'a>> {
        let spelled = inventory.spell(arn);
        let name = spelled.split(|c| c == '/').pop().unwrap_or_default();
        let is_looked_up = arn.as_reference().is_some_and(|reference| reference.address.kind() == POLICY);
        let mut own = inventory.find(POLICY, arn);
        if own.is_none() && is_looked_up {
            own = inventory.named(POLICY, &name);
        }
        if let Some(source) = own.and_then(|policy| self.shared.get(&policy.address)) {
            return source.clone();
        }
        let is_of_aws = is_looked_up || spelled.starts_with("arn:aws:iam::aws:policy/");
        match managed::policy(&name.to_string()) {
            Some(policy) if is_of_aws => PolicySource::known(name.to_string(), policy),
            _ => PolicySource::unseen(name.to_string()),
        }
    }

    /// A key that is given no policy leaves everything to its account.
    fn add_default_key_policies(&mut self, inventory: &Inventory<'a>) {
        for key in inventory.all(KEY) {
            if !self.of(key, inventory).iter().any(Attachment::is_certain) {
                let account = OpenName::arn("iam", OpenName::default()).then("root");
                let policy = granting(["kms:*".into()], account);
                self.attach(KEY, Referent::To(key), key, PolicySource::known(key.address.as_str(), policy));
            }
        }
    }

    /// A grant works as a statement of the key's policy does.
    fn read_grants(&mut self, inventory: &Inventory<'a>) {
        for grant in inventory.all("aws_kms_grant") {
            let (Some(key), Some(grantee)) = (grant.get("key_id"), grant.get("grantee_principal")) else { continue };
            let operations = grant.items_of("operations").iter();
            let actions = operations.map(|operation| OpenName::from("kms:").then(inventory.spell(operation)));
            let source = PolicySource::known(grant.address.as_str(), granting(actions, inventory.spell(grantee)));
            self.attach(KEY, inventory.link(KEY, key), grant, source);
        }
    }

    /// `aws_iam_role_policies_exclusive` may keep an inline policy that something else has written.
    fn read_exclusive_names(&mut self, inventory: &Inventory<'a>) {
        for resource in inventory.all("aws_iam_role_policies_exclusive") {
            let Some(role) = resource.get("role_name") else { continue };
            let own = inventory.find(ROLE, role).map(|role| self.of(role, inventory)).unwrap_or_default();
            let blocks = own.iter().flat_map(|it| it.by.items_of("inline_policy").iter().chain([&it.by.body]));
            let written: Vec<&Value> = blocks.filter_map(|block| block.get("name")).collect();
            for name in resource.items_of("policy_names") {
                let is_generated = name.as_reference().is_some_and(|it| it.address.kind() == "aws_iam_role_policy");
                if !is_generated && !written.iter().any(|own| own.is_identical_to(name)) {
                    self.attach(ROLE, inventory.link(ROLE, role), resource, PolicySource::unseen(name.to_string()));
                }
            }
        }
    }
}

fn grammar_of(holder_kind: &str) -> Grammar {
    match holder_kind {
        ROLE => Grammar::Identity,
        ENDPOINT => Grammar::Endpoint,
        _ => Grammar::Resource,
    }
}

fn granting(actions: impl IntoIterator<Item = OpenName>, principal: OpenName) -> IamPolicy {
    let principals = Principals { arns: vec![principal], ..Principals::default() };
    let statement = IamStatement { principals: Some(principals), ..IamStatement::allowing(actions) };
    IamPolicy { statements: vec![statement], is_incomplete: false }
}
