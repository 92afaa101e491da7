//! The ways to write and attach a policy, on a node that lacks only `ec2:DescribeInstances`.

use super::eks::group_without_ec2;
use super::{Case, policy};

const ALLOW: &str = r#"{ Effect = "Allow", Action = "ec2:DescribeInstances", Resource = "*" }"#;
const JSON: &str = r#"{"Statement": {"Effect": "Allow", "Action": "ec2:DescribeInstances", "Resource": "*"}}"#;

fn inline(text: &str) -> Case {
    group_without_ec2().with("aws_iam_role_policy", &format!("role = aws_iam_role.app.id; policy = {text}"))
}

/// The case allows the action, and stops doing so once the action is misspelt.
#[track_caller]
fn decides(case: &Case) {
    case.is_allowed();
    let misspell = |text: &str| text.replace("DescribeInstances", "DescribeInstance");
    let files = case.files.iter().map(|(path, text)| (*path, misspell(text))).collect();
    Case { main: misspell(&case.main), files }
        .is_denied("is allowed ec2:DescribeInstance, but ec2:DescribeInstances is another action");
}

#[test]
fn a_policy_is_read_however_it_is_written() {
    decides(&inline(&policy(ALLOW)));
    decides(&inline(&format!("<<END\n{JSON}\nEND")));
    decides(&inline(r#"file("p.json")"#).file("p.json", JSON));
    decides(&inline(r#"file("p.json")"#).file("p.json", &format!("\u{feff}{JSON}\r\n")));
    decides(&inline(r#"templatefile("p.json", { all = "*" })"#).file("p.json", &JSON.replace('*', "${all}")));
    let documents = r#"
        data "aws_iam_policy_document" "own" {
          statement {
            sid = "Describe"
            actions = ["ec2:DescribeInstances"]
            resources = ["*"]
          }
        }
        data "aws_iam_policy_document" "merged" {
          override_policy_documents = [data.aws_iam_policy_document.own.json]
          statement {
            sid = "Describe"
            effect = "Deny"
            actions = ["*"]
            resources = ["*"]
          }
        }"#;
    decides(&inline("data.aws_iam_policy_document.merged.json").and(documents));
}

#[test]
fn a_policy_is_found_however_it_is_attached() {
    let shared =
        group_without_ec2().with("aws_iam_policy", &format!("name = \"describe\"; policy = {}", policy(ALLOW)));
    let by_name = r#""arn:aws:iam::${data.aws_caller_identity.me.account_id}:policy/describe""#;
    decides(&shared.set("role", "managed_policy_arns = [aws_iam_policy.it.arn]"));
    decides(&shared.with("aws_iam_role_policy_attachment", &format!("role = \"shop-app\"; policy_arn = {by_name}")));
    decides(
        &shared
            .with("aws_iam_policy_attachment", "roles = [aws_iam_role.app.name]; policy_arn = aws_iam_policy.it.arn"),
    );
    let exclusive = "role_name = aws_iam_role.app.name; policy_arns = [aws_iam_policy.it.arn]";
    decides(&shared.with("aws_iam_role_policy_attachments_exclusive", exclusive));
    decides(&inline(&policy(ALLOW)).change("name = \"shop-app\"", "name_prefix = \"shop-\""));
    inline(&policy(ALLOW))
        .change("role = aws_iam_role.app.id", "role = \"other\"")
        .is_denied("no policy of aws_iam_role.app");
    let looked_up = group_without_ec2().and("data \"aws_iam_policy\" \"it\" { name = \"AmazonEC2ReadOnlyAccess\" }");
    looked_up.set("role", "managed_policy_arns = [data.aws_iam_policy.it.arn]").is_allowed();
}

#[test]
fn statements_follow_iam() {
    let node = group_without_ec2();
    node.allowing("EC2:describe*", "*").is_allowed();
    node.allowing("ec2:Describe?nstances", "*").is_allowed();
    node.allowing("ec2:*", "arn:aws:ec2:*:*:instance/*").is_denied("only on arn:aws:ec2:*:*:instance/*");
    node.stating(r#"{ Effect = "Allow", NotAction = "iam:*", Resource = "*" }"#).is_allowed();
    node.stating(r#"{ Effect = "Allow", NotAction = "ec2:*", Resource = "*" }"#).is_denied("");
    let allowed = node.stating(ALLOW);
    allowed
        .stating(r#"{ Effect = "Deny", Action = "ec2:*", Resource = "*" }"#)
        .is_denied("this statement of aws_iam_role.app denies");
    allowed.stating(r#"{ Effect = "Deny", Action = "ec2:*", NotResource = "*" }"#).is_allowed();
    let bounded = |statement| {
        let boundary = allowed.with("aws_iam_policy", &format!("policy = {}", policy(statement)));
        boundary.set("role", "permissions_boundary = aws_iam_policy.it.arn")
    };
    bounded(r#"{ Effect = "Allow", Action = ["ec2:*", "ecr:*"], Resource = "*" }"#).is_allowed();
    bounded(r#"{ Effect = "Allow", Action = "ecr:*", Resource = "*" }"#).is_denied("under the permissions boundary");
}

#[test]
fn what_the_files_leave_open_is_no_denial() {
    let node = group_without_ec2();
    let condition = r#"Resource = "*", Condition = { StringEquals = { "aws:RequestedRegion" = "us-east-1" } }"#;
    node.stating(&format!(r#"{{ Effect = "Allow", Action = "ec2:*", {condition} }}"#)).is_unchecked("a condition");
    node.stating(ALLOW)
        .stating(&format!(r#"{{ Effect = "Deny", Action = "ec2:*", {condition} }}"#))
        .is_unchecked("a condition");
    node.allowing("${var.open}", "*").is_unchecked("an open value");
    node.stating("var.open").is_unchecked("an open value");
    node.attaching("SomethingNew").is_unchecked("SomethingNew is not in the files");
    inline("var.open").is_unchecked("`var.open` has no value");
    inline(&policy(ALLOW)).change("role = aws_iam_role.app.id", "role = var.open").is_unchecked("may or may not apply");
    inline(&policy(ALLOW))
        .change("role = aws_iam_role.app.id", "count = var.open\nrole = aws_iam_role.app.id")
        .is_unchecked("may or may not");
    let kept = r#"role_name = aws_iam_role.app.name; policy_names = ["by-hand"]"#;
    node.with("aws_iam_role_policies_exclusive", kept).is_unchecked("by-hand");
}

#[test]
fn a_role_that_is_handed_on_may_get_more() {
    let node = group_without_ec2();
    let output = "output \"role\" { value = aws_iam_role.app.name }";
    node.and(output).is_unchecked("the output role");
    node.and(output).stating(r#"{ Effect = "Deny", Action = "ec2:*", Resource = "*" }"#).is_denied("denies");
    node.and("output \"name\" { value = \"shop-apps\" }").is_denied("");
    let command = r#"provisioner "local-exec" { command = "./grant.sh ${aws_iam_role.app.arn}" }"#;
    node.with("terraform_data", command).is_unchecked("a provisioner of terraform_data.it");
    node.and("module \"more\" {\nsource = \"terraform-aws-modules/iam/aws\"\nrole = aws_iam_role.app.id\n}")
        .is_unchecked("module.more");
}

#[test]
fn a_policy_that_aws_would_refuse_is_named_with_its_place_and_denies_nothing() {
    for (statement, problem) in [
        (r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "*",}"#, "invalid JSON"),
        (r#"{"Effect": "allow", "Action": "s3:*", "Resource": "*"}"#, "`Effect` must be"),
        (r#"{"Effect": "Deny", "Actions": "*", "Resource": "*"}"#, "`Actions` is no element"),
        (r#"{"Effect": "Deny", "Action": "*"}"#, "no `Resource`"),
        (r#"{"Effect": "Deny", "Action": "*", "Resource": []}"#, "empty list"),
        (r#"{"Effect": "Deny", "Action": "*", "Action": "*", "Resource": "*"}"#, "twice"),
        (r#"{"Effect": "Allow", "Action": "GetObject", "Resource": "*"}"#, "a service and a colon"),
        (r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "shop/*"}"#, "neither an ARN"),
        (r#"{"Effect": "Allow", "Action": "s3:*", "Resource": "*", "Principal": "*"}"#, "no `Principal`"),
        ("7", "must be an object"),
    ] {
        let case = inline(r#"file("p.json")"#).file("p.json", &format!("{{\"Statement\": [\n{statement}\n]}}"));
        case.is_unchecked("is not valid");
        let notices = case.trace().notices.iter().map(ToString::to_string).collect::<Vec<_>>().concat();
        assert!(notices.starts_with("p.json:2:") && notices.contains(problem), "{notices}");
    }
}
