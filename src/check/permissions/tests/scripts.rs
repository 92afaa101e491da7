use super::{Case, policy, root};

const FETCH: &str = "aws s3 cp s3://${aws_s3_bucket.it.id}/token /tmp/token";
const PROFILE: &str = "iam_instance_profile = aws_iam_instance_profile.app.name";

fn runs(script: &str) -> Case {
    let instance = format!("subnet_id = aws_subnet.app.id\ndepends_on = [aws_route.out]\n{PROFILE}");
    let user_data = format!("user_data = <<END\n#!/bin/bash\nset -e\n{script}\nEND");
    let blocks = format!("resource \"aws_instance\" \"it\" {{\n{instance}\n{user_data}\n}}");
    root(&blocks).with("aws_s3_bucket", "bucket_prefix = \"state-\"")
}

fn reader() -> Case {
    runs(FETCH).allowing("s3:GetObject", "${aws_s3_bucket.it.arn}/*")
}

impl Case {
    fn bucket_policy(&self, statement: &str) -> Self {
        let statement = format!(r#"{{ {statement}, Action = "s3:*", Resource = "${{aws_s3_bucket.it.arn}}/*" }}"#);
        self.with("aws_s3_bucket_policy", &format!("bucket = aws_s3_bucket.it.id; policy = {}", policy(&statement)))
    }
}

#[test]
fn each_command_asks_for_its_actions() {
    for (script, asked) in [
        ("aws s3 cp s3://b/a .", "s3:GetObject on arn:aws:s3:::b/a"),
        ("aws s3 cp --exclude x s3://b/$(hostname)/a .", "s3:GetObject on arn:aws:s3:::b/*"),
        ("aws s3 cp /a s3://b", "s3:PutObject on arn:aws:s3:::b/a"),
        ("aws s3 cp /$(hostname) s3://b/d/ --acl private", "s3:PutObject on arn:aws:s3:::b/d/*"),
        (
            "aws s3 cp /a s3://b/k --acl public-read",
            "s3:PutObject on arn:aws:s3:::b/k, s3:PutObjectAcl on arn:aws:s3:::b/k",
        ),
        ("aws s3 mv s3://b/a .", "s3:GetObject on arn:aws:s3:::b/a, s3:DeleteObject on arn:aws:s3:::b/a"),
        ("aws s3 rm s3://b/a", "s3:DeleteObject on arn:aws:s3:::b/a"),
        ("aws elbv2 describe-target-groups", "elasticloadbalancing:DescribeTargetGroups"),
        ("aws ec2 wait instance-running", "ec2:DescribeInstances"),
        ("aws s3 sync s3://b/d /d", "s3:ListBucket on arn:aws:s3:::b, s3:GetObject on arn:aws:s3:::b/d/*"),
        ("aws s3api get-object --bucket b --key k out", "s3:GetObject on arn:aws:s3:::b/k"),
        (
            "aws ssm get-parameter --region us-west-2 --name /a:2",
            "ssm:GetParameter on arn:aws:ssm:us-west-2:ACCOUNT:parameter/a",
        ),
        (
            "aws ssm get-parameters --names a b",
            "ssm:GetParameters on arn:aws:ssm:eu-north-1:ACCOUNT:parameter/a, ssm:GetParameters on arn:aws:ssm:eu-north-1:ACCOUNT:parameter/b",
        ),
        ("aws ecr get-login-password", "ecr:GetAuthorizationToken"),
        ("aws ec2 describe-tags", "ec2:DescribeTags"),
        ("aws s3 cp --no-sign-request s3://b/a .", ""),
        ("aws s3 cp --endpoint-url https://s3.example.org s3://b/a .", ""),
        ("AWS_PROFILE=ci aws s3 cp s3://b/a .", ""),
        ("aws configure set aws_access_key_id $(cat /k)\naws s3 cp s3://b/a .", ""),
    ] {
        let flows = runs(script).trace().flows;
        let destinations = flows
            .iter()
            .filter(|flow| flow.kind == crate::check::NeedKind::Permission)
            .map(|flow| flow.destination.as_str());
        assert_eq!(destinations.skip(1).collect::<Vec<_>>().join(", "), asked, "{script}");
    }
}

#[test]
fn a_call_needs_credentials() {
    reader().is_allowed();
    reader().change(PROFILE, "").is_denied("aws_instance.it has no `iam_instance_profile`");
    reader().change(PROFILE, "iam_instance_profile = \"ci\"").is_unchecked("its instance profile is not in the files");
    let by_role = reader().change(PROFILE, "iam_instance_profile = aws_iam_role.app.name");
    by_role.is_denied("is a role");
    by_role.with("aws_iam_instance_profile", "name = \"shop-app\"; role = aws_iam_role.app.name").is_allowed();
    runs("aws sns publish --message up").is_unchecked("sns:Publish is not among");
    runs("aws sts get-caller-identity").is_allowed();
}

#[test]
fn a_denial_is_a_warning_where_the_boot_goes_on() {
    runs(FETCH).is_denied(r#"Action = ["s3:GetObject"], Resource = "${aws_s3_bucket.it.arn}/token""#);
    runs(&format!("{FETCH} || {FETCH}")).is_denied("s3:GetObject");
    runs(&format!("{FETCH} || curl https://example.org")).gives("warning permission", "s3:GetObject");
    runs(&format!("{FETCH} || true")).gives("warning permission", "s3:GetObject");
    runs("systemctl start amazon-ssm-agent").gives("warning permission", "ssm:UpdateInstanceInformation");
}

#[test]
fn an_object_is_told_from_its_bucket_and_from_others() {
    let other = runs(FETCH).with("aws_s3_bucket.other", "bucket_prefix = \"state-\"");
    other.allowing("s3:*", "${aws_s3_bucket.it.arn}").is_denied("only on ${aws_s3_bucket.it.arn}");
    other.allowing("s3:*", "${aws_s3_bucket.other.arn}/*").is_denied("only on");
    other.allowing("s3:*", "arn:aws:s3:::state-*").is_allowed();
    other.allowing("s3:*", "${aws_s3_bucket.it.arn}/$${aws:userid}").is_unchecked("open value");
    runs("aws s3 cp s3://elsewhere/token .").is_unchecked("the policy of elsewhere");
}

#[test]
fn a_bucket_policy_can_allow_and_deny() {
    runs(FETCH).bucket_policy(r#"Effect = "Allow", Principal = { AWS = aws_iam_role.app.arn }"#).is_allowed();
    runs(FETCH)
        .bucket_policy(r#"Effect = "Allow", Principal = { AWS = data.aws_caller_identity.me.account_id }"#)
        .is_denied("no policy");
    reader().bucket_policy(r#"Effect = "Deny", Principal = "*""#).is_denied("aws_s3_bucket_policy.it denies");
    let denying = |condition: &str| {
        reader().bucket_policy(&format!(r#"Effect = "Deny", Principal = "*", Condition = {{ {condition} }}"#))
    };
    denying(r#"Bool = { "aws:SecureTransport" = false }"#).is_allowed();
    denying(r#"ArnNotEquals = { "aws:PrincipalArn" = aws_iam_role.app.arn }"#).is_allowed();
    denying(r#"ArnNotLike = { "aws:PrincipalArn" = "arn:aws:iam::*:role/admin" }"#).is_denied("aws:PrincipalArn");
    let only_inside = denying(r#"StringNotEquals = { "aws:sourceVpc" = aws_vpc.net.id }"#);
    only_inside.is_denied("by its condition on aws:sourceVpc");
    only_inside.through_endpoint("null").is_allowed();
    denying(r#"StringNotEquals = { "aws:SourceVpce" = aws_vpc_endpoint.s3.id }"#).through_endpoint("null").is_allowed();
    denying(r#"StringNotEquals = { "aws:SourceVpce" = var.open }"#)
        .through_endpoint("null")
        .is_unchecked("a condition");
}

#[test]
fn an_object_under_a_key_needs_the_key() {
    let stored = reader()
        .with("aws_kms_key", "#key")
        .with("aws_s3_object", "bucket = aws_s3_bucket.it.id; key = \"token\"; #object");
    stored.is_allowed();
    let encrypted = stored.set("object", "kms_key_id = aws_kms_key.it.arn");
    encrypted.is_denied(r#"Action = ["kms:Decrypt"], Resource = "${aws_kms_key.it.arn}""#);
    let admitting = |principal: &str| {
        let statement =
            format!(r#"{{ Effect = "Allow", Principal = {{ AWS = {principal} }}, Action = "kms:*", Resource = "*" }}"#);
        encrypted.set("key", &format!("policy = {}", policy(&statement)))
    };
    admitting("aws_iam_role.app.arn").is_allowed();
    admitting(r#""arn:aws:iam::123456789012:root""#).allowing("kms:Decrypt", "*").is_allowed();
    admitting(r#""arn:aws:iam::123456789012:role/admin""#)
        .allowing("kms:Decrypt", "*")
        .is_denied("neither the policy of aws_kms_key.it");

    let rule = "rule {\napply_server_side_encryption_by_default { kms_master_key_id = aws_kms_key.it.arn }\n}";
    let by_default = stored
        .with("aws_s3_bucket_server_side_encryption_configuration", &format!("bucket = aws_s3_bucket.it.id; {rule}"));
    by_default.is_denied("kms:Decrypt");
    by_default.change("key = \"token\"", "key = \"other\"").gives("warning permission", "kms:Decrypt");

    let uploading =
        by_default.change(FETCH, "aws s3 cp /a s3://${aws_s3_bucket.it.id}/a").allowing("s3:PutObject", "*");
    uploading.is_denied("kms:GenerateDataKey");
    uploading.change("cp /a", "cp --sse AES256 /a").is_allowed();
}

#[test]
fn a_search_for_peers_must_be_allowed() {
    let server = runs("consul agent -server -retry-join 'provider=aws tag_key=Role tag_value=consul'");
    let flows = server.trace().flows;
    assert!(
        flows.iter().any(|flow| flow.destination.as_str() == "ec2:DescribeInstances" && flow.trace.blocker.is_some())
    );
}

#[test]
fn an_ecs_host_must_be_able_to_register() {
    let host = runs("echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config");
    host.attaching("AmazonEC2ContainerServiceforEC2Role").is_allowed();
    host.attaching("AmazonEC2ContainerServiceRole").is_denied("ecs:RegisterContainerInstance");
}

#[test]
fn a_regular_action_is_judged_unless_a_managed_policy_touches_its_service() {
    let tagging = runs("aws ec2 create-tags --resources i-1");
    tagging.is_denied("ec2:CreateTags");
    tagging.allowing("ec2:CreateTags", "*").is_allowed();
    tagging.attaching("AmazonSSMManagedInstanceCore").is_denied("ec2:CreateTags");
    tagging.attaching("AmazonEKS_CNI_Policy").is_unchecked("AmazonEKS_CNI_Policy may allow");
    runs("aws rds describe-db-instances").allowing("rds:DescribeDBInstances", "*").is_allowed();
    runs("aws rds generate-db-auth-token").is_unchecked("is not among");
    runs("aws ec2 describe-$(cat /what)").is_unchecked("is not among");
}

#[test]
fn a_pull_from_ecr_has_the_permissions_of_its_login() {
    const LOGIN: &str = "aws ecr get-login-password | docker login --password-stdin $URL";
    let host = runs(&format!("URL=${{aws_ecr_repository.it.repository_url}}\n{LOGIN}\ndocker pull $URL:1"))
        .with("aws_ecr_repository", "name = \"web\"")
        .allowing("ecr:GetAuthorizationToken", "*");
    host.is_denied("ecr:BatchGetImage");
    host.attaching("AmazonEC2ContainerRegistryPullOnly").is_allowed();
    host.change("aws ecr", "aws --profile ci ecr").gives("", "");
}

#[test]
fn a_call_that_may_not_be_needed_is_advised_as_a_call() {
    let image = "ami = \"resolve:ssm:/aws/service/ecs/optimized-ami/amazon-linux-2/recommended/image_id\"";
    runs("true").change(PROFILE, image).gives("unknown unknown", "give it an instance profile");
}
