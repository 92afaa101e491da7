use super::{Case, policy, root};

const SERVICE: &str = r#"
resource "aws_ecs_cluster" "it" { name = "shop" }
resource "aws_ecr_repository" "it" { name = "web" }
resource "aws_ecs_task_definition" "it" {
  family = "web"
  execution_role_arn = aws_iam_role.app.arn
  container_definitions = jsonencode([{
    image = "${aws_ecr_repository.it.repository_url}:1"
    #container
  }])
}
resource "aws_ecs_service" "it" {
  cluster = aws_ecs_cluster.it.id
  task_definition = aws_ecs_task_definition.it.arn
  launch_type = "FARGATE"
  network_configuration {
    subnets = [aws_subnet.app.id]
    #network
  }
}
"#;

const IMAGE: &str = r#""${aws_ecr_repository.it.repository_url}:1""#;
const FARGATE: &str = r#"launch_type = "FARGATE""#;

fn bare() -> Case {
    root(SERVICE).change("\"ec2.amazon", "\"ecs-tasks.amazon")
}

fn service() -> Case {
    bare().attaching("AmazonECSTaskExecutionRolePolicy")
}

fn with_secret(from: &str) -> Case {
    service().set("container", &format!(r#"secrets = [{{ name = "A", valueFrom = {from} }}]"#))
}

fn in_public_subnet() -> Case {
    service().change("subnets = [aws_subnet.app.id]", "subnets = [aws_subnet.dmz.id]")
}

#[test]
fn a_task_on_fargate_is_traced_from_its_own_interface() {
    service().is_allowed();
    assert_eq!(service().trace().machines[0].summary(), "runs on Fargate; 3 downloads");
    let stranded = in_public_subnet();
    stranded.gives("error no-public-address", "assign_public_ip");
    stranded.set("network", "assign_public_ip = true").is_allowed();
    stranded.change(IMAGE, "\"nginx:${var.open}\"").gives("error no-public-address", "registry-1.docker.io");
    stranded.change(IMAGE, "var.open").gives("unknown unknown", "may come from the internet");
    service()
        .with("aws_security_group", "vpc_id = aws_vpc.net.id")
        .set("network", "security_groups = [aws_security_group.it.id]")
        .gives("error security-group", "");
    service().change("task_definition = aws_ecs_task_definition.it.arn", "task_definition = \"web:3\"").is_allowed();
    service()
        .change("task_definition = aws_ecs_task_definition.it.arn", "task_definition = \"api\"")
        .gives("unknown unknown", "not in the files");
}

#[test]
fn a_capacity_provider_may_put_it_on_fargate() {
    let (stranded, strategy) =
        (in_public_subnet(), r#"capacity_provider_strategy { capacity_provider = "FARGATE_SPOT" }"#);
    stranded.change(FARGATE, strategy).gives("error no-public-address", "");
    let by_default = format!("cluster_name = aws_ecs_cluster.it.name; default_{strategy}");
    stranded
        .change(FARGATE, "")
        .with("aws_ecs_cluster_capacity_providers", &by_default)
        .gives("error no-public-address", "");
    stranded.change(FARGATE, "launch_type = var.open").gives("unknown unknown", "var.open");
    assert!(stranded.change(FARGATE, "").trace().flows.is_empty());
}

#[test]
fn the_execution_role_pulls_the_image() {
    bare().is_denied(
        r#"Action = ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], Resource = "${aws_ecr_repository.it.arn}""#,
    );
    service().change("\"ecs-tasks.amazon", "\"ecs.amazon").is_denied("but not ecs-tasks.amazonaws.com");
    let without_role = service().change("execution_role_arn = aws_iam_role.app.arn", "");
    without_role.is_denied("no `execution_role_arn`");
    without_role.change(IMAGE, "\"nginx\"").gives("", "");

    let logged_in = bare().allowing("ecr:GetAuthorizationToken", "*");
    let open_to = policy(r#"{ Effect = "Allow", Principal = { AWS = aws_iam_role.app.arn }, Action = "ecr:*" }"#);
    logged_in.with("aws_ecr_repository_policy", &format!("repository = \"web\"; policy = {open_to}")).is_allowed();
    logged_in.change(IMAGE, "\"123456789012.dkr.ecr.eu-north-1.amazonaws.com/api\"").is_unchecked("the policy of api");
}

#[test]
fn a_parameter_needs_the_plural_action() {
    let task = with_secret("aws_ssm_parameter.it.arn")
        .with("aws_ssm_parameter", "name = \"/shop/token\"; type = \"SecureString\"; #parameter");
    task.is_denied(r#"Action = ["ssm:GetParameters"], Resource = "${aws_ssm_parameter.it.arn}""#);
    task.allowing("ssm:GetParameter", "*").is_denied("is another action");
    task.allowing("ssm:GetParameters", "arn:aws:ssm:*:*:parameter//shop/token").is_denied("only on");
    task.allowing("ssm:GetParameters", "arn:aws:ssm:us-east-1:*:parameter/shop/*").is_denied("only on");
    task.change(FARGATE, "").is_denied("ssm:GetParameters");
    let allowed = task.allowing("ssm:GetParameters", "arn:aws:ssm:eu-north-1:123456789012:parameter/shop/*");
    allowed.is_allowed();
    let encrypted = allowed.with("aws_kms_key", "").set("parameter", "key_id = aws_kms_key.it.id");
    encrypted.is_denied("kms:Decrypt on aws_kms_key.it");
    encrypted.allowing("kms:Decrypt", "${aws_kms_key.it.arn}").is_allowed();
}

#[test]
fn a_secrets_arn_ends_in_six_more_characters() {
    let task = with_secret(r#""${aws_secretsmanager_secret.it.arn}:password::""#)
        .with("aws_secretsmanager_secret", "name = \"db\"");
    let allowing = |resource| task.allowing("secretsmanager:GetSecretValue", resource);
    task.is_denied("secretsmanager:GetSecretValue");
    allowing("${aws_secretsmanager_secret.it.id}").is_allowed();
    allowing("arn:aws:secretsmanager:*:*:secret:db-??????").is_allowed();
    allowing("arn:aws:secretsmanager:*:*:secret:db").is_denied("only on");
    with_secret(r#""arn:aws:secretsmanager:eu-north-1:123456789012:secret:db-Ab12Cd""#).is_unchecked("the policy of");
}

#[test]
fn logs_need_a_stream_and_perhaps_a_group() {
    let logs = |options: &str| {
        format!(r#"logConfiguration = {{ logDriver = "awslogs", options = {{ awslogs-group = "/web", {options} }} }}"#)
    };
    service().set("container", &logs("")).is_allowed();
    let pulling = bare().attaching("AmazonEC2ContainerRegistryReadOnly").set("container", &logs(""));
    pulling.is_denied("log-group:/web:log-stream:*");
    pulling.allowing("logs:CreateLogStream", "arn:aws:logs:*:*:log-group:/web:*").is_allowed();
    let creating = service().set("container", &logs(r#"awslogs-create-group = "true""#));
    creating.is_denied("logs:CreateLogGroup");
    creating.with("aws_cloudwatch_log_group", "name = \"/web\"").gives("warning permission", "logs:CreateLogGroup");
}

/// The group `wall` admits TCP on `port` alone.
fn behind_wall(port: u16) -> Case {
    let rule = |side: &str, ports: &str| format!("{side} {{; {ports}; cidr_blocks = [\"0.0.0.0/0\"]; }}");
    let ingress = rule("ingress", &format!("protocol = \"tcp\"; from_port = {port}; to_port = {port}"));
    let egress = rule("egress", "protocol = \"-1\"");
    service()
        .with("aws_security_group.wall", &format!("vpc_id = aws_vpc.net.id; {ingress}; {egress}"))
        .set("network", "security_groups = [aws_security_group.wall.id]")
}

#[test]
fn a_task_mounts_its_file_systems_before_it_starts() {
    let volume =
        "volume {\nname = \"data\"\nefs_volume_configuration { file_system_id = aws_efs_file_system.it.id }\n}";
    let target = "file_system_id = aws_efs_file_system.it.id; subnet_id = aws_subnet.app.id; \
        security_groups = [aws_security_group.wall.id]";
    let mounting = |port| {
        behind_wall(port)
            .change("family = \"web\"", &format!("family = \"web\"\n{volume}"))
            .set("container", r#"mountPoints = [{ sourceVolume = "data" }]"#)
            .with("aws_efs_file_system", "")
            .with("aws_efs_mount_target", target)
    };
    mounting(2049).is_allowed();
    mounting(80).gives("error security-group", "2049");
}

#[test]
fn a_task_must_admit_its_balancers_health_check() {
    let front = "load_balancer {\ntarget_group_arn = aws_lb_target_group.it.arn\ncontainer_port = 8080\n}";
    let action = "default_action {; type = \"forward\"; target_group_arn = aws_lb_target_group.it.arn; }";
    let balanced = |port| {
        behind_wall(port)
            .change(FARGATE, &format!("{FARGATE}\n{front}"))
            .with("aws_lb", "subnets = [aws_subnet.app.id]; security_groups = [aws_security_group.wall.id]")
            .with("aws_lb_target_group", r#"port = 80; protocol = "HTTP"; target_type = "ip"; vpc_id = aws_vpc.net.id"#)
            .with("aws_lb_listener", &format!("load_balancer_arn = aws_lb.it.arn; port = 80; {action}"))
    };
    balanced(8080).is_allowed();
    balanced(80).gives("error security-group", "fails the health check");
}
