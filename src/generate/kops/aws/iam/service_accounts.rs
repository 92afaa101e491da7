//! Roles that pods assume with their service account's token, and the OIDC provider that vouches for it.

use strum::IntoEnumIterator;

use super::addons::Addon;
use super::document::{self, Principal, Statement, StringOrList};
use super::policy::Policy;
use super::role::{IamRole, role_name, users_statements};
use crate::generate::kops::aws::builder::ModuleBuilder;
use crate::generate::kops::aws::hcl::HclBody;
use crate::source::Diagnostic;

/// Of the certificate authorities behind S3's endpoints.
const S3_THUMBPRINTS: [&str; 2] =
    ["9e99a48a9960b14926bb7f3b02e22da2b0ab7280", "a9d53002e97e00e043244f3d170d6f4c414104fd"];

pub fn build(b: &mut ModuleBuilder, zone: Option<&str>) {
    let cluster = b.cluster;
    let issuer = cluster.spec.text("kubeAPIServer.serviceAccountIssuer").unwrap_or_default();
    if cluster.spec.flag("serviceAccountIssuerDiscovery.enableAWSOIDCProvider") {
        oidc_provider(b, issuer);
    }
    for addon in Addon::iter().filter(|addon| addon.has_own_role(cluster)) {
        let mut policy = Policy::new(b);
        addon.grant(&mut policy, b, zone);
        let role = account_role(b, issuer, "kube-system", addon.into());
        role.allow(b, &role.name, &policy.into_statements(), &cluster.spec.span("iam"));
    }
    for account in cluster.spec.items("iam.serviceAccountExternalPermissions") {
        let [namespace, name] = ["namespace", "name"].map(|field| account.text(field).unwrap_or_default());
        if name.contains('*') {
            let problem = Diagnostic::error("a service account's name cannot hold `*`").at(&account.span("name"));
            b.report(problem.help("list each account; only `namespace` takes a wildcard"));
        }
        let span = account.span("aws.inlinePolicy");
        let inline = users_statements(b, account.text("aws.inlinePolicy"), &span);
        let role = account_role(b, issuer, namespace, name);
        role.allow(b, &role.name, &inline, &span);
        role.attach(b, &format!("external-{}", role.name), &account.texts("aws.policyARNs"));
    }
}

fn oidc_provider(b: &mut ModuleBuilder, issuer: &str) {
    let name = &b.cluster.name;
    let more_audiences = b.cluster.spec.texts("serviceAccountIssuerDiscovery.additionalAudiences");
    let body = HclBody::new()
        .set("url", issuer)
        .list("client_id_list", ["amazonaws.com"].into_iter().chain(more_audiences))
        .list("thumbprint_list", S3_THUMBPRINTS);
    let provider = b.add("aws_iam_openid_connect_provider", name, body.tags(&b.tags(name)));
    b.module.output("iam_openid_connect_provider_arn", provider.get("arn"));
    b.module.output("iam_openid_connect_provider_issuer", issuer.rsplit("://").next().unwrap_or(issuer));
}

fn account_role(b: &mut ModuleBuilder, issuer: &str, namespace: &str, account: &str) -> IamRole {
    let provider = issuer.strip_prefix("https://").unwrap_or(issuer);
    let operator = if namespace.contains('*') { "StringLike" } else { "StringEquals" };
    let subject = (format!("{provider}:sub"), format!("system:serviceaccount:{namespace}:{account}").into());
    let provider = format!("arn:{}:iam::{}:oidc-provider/{provider}", b.cloud.partition(), b.cloud.account());
    let trust = Statement {
        action: Some(StringOrList::One("sts:AssumeRoleWithWebIdentity".into())),
        condition: [(operator.into(), [subject].into_iter().collect())].into(),
        principal: Principal { federated: Some(provider), ..Principal::default() },
        ..Statement::default()
    };

    let namespace = namespace.replace('*', "wildcard");
    let name = role_name(b, &format!("{account}.{namespace}.sa"));
    let output = format!("{namespace}-{account}").to_lowercase();
    let mut tags = b.tags(&name);
    tags.insert("service-account.kops.k8s.io/name".into(), account.into());
    tags.insert("service-account.kops.k8s.io/namespace".into(), namespace);
    IamRole::new(b, &name, &output, document::to_json(&[trust]), &tags)
}
