use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use serde_json::json;

use super::*;

/// A password that a person made up, which only its name or its position gives away.
const PASSWORD: &str = "s3cret";
const RANDOM: &str = "k7Rp2WqX9mTz4Lb8";

/// Each `@S` in a text must be hidden, and nothing else.
#[track_caller]
fn assert_hidden(secret: &str, texts: &[&str]) {
    let wrong = texts.iter().map(|text| (hide(&text.replace("@S", secret)).into_owned(), text.replace("@S", HIDDEN)));
    let wrong: Vec<_> = wrong.filter(|(shown, expected)| shown != expected).collect();
    assert!(wrong.is_empty(), "shown, and expected: {wrong:#?}");
}

#[test]
fn by_name() {
    let texts = [
        "authPass: @S",
        "K3S_TOKEN=@S sh -",
        "PGPASSWORD=@S psql && true",
        "SMTP_PASS=@S",
        "db_pwd = @S # changed in May",
        "SECRET_KEY_BASE='@S'",
        "LICENSE_KEY_2=@S",
        "  master_password_wo = \"@S\"",
        r#"{"db_password": "@S", "a": 1}"#,
        r#""{\"apiKey\":\"@S\"}""#,
        "{token: @S}",
        "join 10.0.0.1:6443 --token '@S' -v",
        r#"["--token", "@S"]"#,
        "args:\n- --password\n- @S\n- --debug",
        "Server=db;User Id=app;Password=@S;Pooling=true",
        "https://a/?access_token=@S&page=2",
        "<password>@S</password>",
        r#"<add key="ApiKey" value="@S" />"#,
        r#"[{"name": "DB_PASSWORD", "value": "@S"}, {"name": "DB_USER", "value": "app"}]"#,
        "define('DB_PASSWORD', '@S');",
        "'password' => '@S',",
        "requirepass @S\nport 6379",
        "ENV API_TOKEN @S",
        "password = base64encode(\"@S\")",
        "password = var.password == \"\" ? \"@S\" : var.password",
        "password = <<END\n@S\nEND\nname = \"a\"",
        "-Dssl.keyStorePassword=@S",
    ];
    assert_hidden(PASSWORD, &texts);
}

#[test]
fn a_value_is_hidden_whole_whatever_it_holds() {
    for secret in
        ["-dash", "a(b", "a;b", "a,b", "a&b", "a#b", "!a", "*a", "[a", "pässword", "/k7Rp2WqX9mTz", "$k7Rp2WqX9mTz"]
    {
        assert_hidden(secret, &["password = @S", "export DB_PASSWORD=@S", "  password: @S\n  user: a"]);
    }
    assert_hidden("two words", &["password: @S", "TOKEN=\"@S\" run", "passphrase = @S"]);
    for secret in ["a/b", "p@ss", "p@s/s", "1234", "a:b"] {
        assert_hidden(secret, &["postgres://app:@S@db:5432/app", "app:@S@tcp(db:3306)/app"]);
    }
}

#[test]
fn a_doubtful_name_hides_only_what_looks_random() {
    let texts = ["key = \"@S\"", "\"auth\": \"@S\"", "TOKEN_FOR_CI=@S", "https://a/b?sv=1&sig=@S", "tokens:\n  ci: @S"];
    assert_hidden(RANDOM, &texts);
    for text in texts.map(|text| text.replace("@S", "prod/network.tfstate")) {
        assert_eq!(hide(&text), text);
    }
}

#[test]
fn a_random_word_beside_a_secrets_name_is_hidden_however_the_line_is_written() {
    assert_hidden(
        RANDOM,
        &["sed -i s/PASSWORD_HERE/@S/ app.conf", "stats auth admin:@S", "echo id:@S >/etc/passwd-s3fs"],
    );
}

#[test]
fn by_shape() {
    let texts = [
        "-----BEGIN EC PRIVATE KEY-----\n  @S\n  @S\n-----END EC PRIVATE KEY-----",
        "-H 'Authorization: Bearer @S'",
        "-H 'Authorization: ApiKey @S'",
        "git clone https://@S@git.example.com/a/b",
        "https://hooks.slack.com/services/@S",
        "https://chat.example.com/hooks/@S",
        "# tokens\n@S,kubelet,10001",
        "https://api.telegram.org/bot1234:@S/getMe",
    ];
    assert_hidden(RANDOM, &texts);
    for secret in [
        &format!("K10{}::server:x", "0".repeat(64)),
        &format!("ghp_{RANDOM}"),
        &format!("hvs.{RANDOM}"),
        &format!("tskey-auth-{RANDOM}"),
        &format!("$6$salt${RANDOM}"),
        &format!("{}==", "z".repeat(142)),
        &BASE64_STANDARD.encode("#!/bin/sh\nTOKEN=abc run"),
        "AKIAAAAABBBBCCCCDDDD",
        "eyJaaaaaaaa.bbbbbbbb.c",
        "abc123.0123456789abcdef",
        &stored("a", "var.password"),
    ] {
        assert_hidden(secret, &["use @S now"]);
    }
}

#[test]
fn by_position_in_a_command() {
    let texts = [
        "k3s agent --server https://a:6443 -t @S --node-name n",
        "curl -sfL https://get.k3s.io | sh -s - \\\n  --node-label a=b \\\n  -t \\\n  '@S'",
        r#"INSTALL_K3S_EXEC="agent -t @S" sh -"#,
        "command: [k3s, agent, -t, @S, --debug]",
        "args:\n  - server\n  - --debug\n  - -t\n  - @S\n",
        r#"curl "https://a/?b=1&c=2" -fsSu @S --proxy-user=@S"#,
        r#"user_data = "curl -u \"@S\" https://a\nuseradd -u 1000 me""#,
        "curl -u@S https://a",
        r##"user_data = "#!/bin/sh\nmysql -uroot -p@S\n\tsshpass -p @S ssh a\n""##,
        r##"user_data = "#!/bin/sh\nredis-cli \\\n  -a @S ping\n""##,
        "docker login -u me -p @S registry",
        "microk8s join 10.0.0.1:25000/@S --worker",
        "kubeadm token create @S",
        "kubectl create secret generic a --from-literal=b=@S --from-literal c=@S",
        "aws ssm put-parameter --name a --value @S",
        "mysqldump -h db -p@S app",
        "redis-cli -h cache -a @S ping",
        "htpasswd -bc /etc/users admin @S",
        "rabbitmqctl add_user app @S",
        "openssl pkcs12 -export -passout pass:@S",
        "psql -c \"CREATE ROLE app WITH PASSWORD '@S'\"",
        "ALTER USER 'root'@'%' IDENTIFIED BY '@S';",
        "machine example.com login me password @S",
        "echo 'admin:@S' | sudo chpasswd",
        "echo @S | docker login -u me --password-stdin",
        "sudo chpasswd <<END\n@S\nEND",
    ];
    assert_hidden(PASSWORD, &texts);
    assert_hidden(
        "me:s3cret",
        &["command: [curl]\nargs: [-s, \"-u\", \"@S\"]", "command: [curl]\nargs:\n- -u\n- @S\n"],
    );
}

#[test]
fn by_position_in_data() {
    let texts = [
        "- name: A_TOKEN\n  value: @S\n- name: A\n  value: plain",
        "- value: @S\n  name: A_TOKEN",
        "token: |\n  @S\n  @S\nb: 1",
        "passwords:\n  alice: @S",
        r##"user_data = "#cloud-config\nchpasswd:\n  list: |\n    @S\n""##,
        "@S,admin,1,system:masters\n@S,ci,2,\"system:nodes,ci\"",
        "echo '@S,admin,1' >> /etc/kubernetes/basic_auth.csv",
        "chpasswd:\n  list: |\n    @S\n  expire: false",
        "data:\n  a: @S\nkind: Secret\n---\ndata:\n  b: c",
        "- content: |\n    kind: Secret\n    stringData:\n      a: @S\n    type: Opaque",
        "resource \"kubernetes_secret\" \"a\" {\n  type = \"Opaque\"\n  data = {\n    a = \"@S\"\n  }\n}",
        "set_sensitive {\n  name  = \"a\"\n  value = \"@S\"\n}\nset {\n  name  = \"b\"\n  value = \"plain\"\n}",
        "{\n  \"Type\": \"SecureString\",\n  \"Value\": \"@S\"\n}",
        "variable \"db_password\" {\n  type    = string\n  default = \"@S\"\n}",
    ];
    assert_hidden(PASSWORD, &texts);
}

#[test]
fn by_the_file_that_it_is_written_to() {
    let texts = [
        "echo @S > /etc/rancher/node-token; echo public > /etc/motd",
        r#"printf '%s\n' "@S" | sudo tee /etc/k0s/token.txt"#,
        "echo -n '@S' | base64 -d >/run/join\nk3s agent --token-file /run/join",
        "cat > /etc/token <<'END'\n@S\nEND\ncat > /etc/motd <<END\npublic\nEND",
        "echo @S > /tmp/token_file; echo public > /opt/rotate-token.sh",
        "cat <<END | tee /etc/token\n  @S\nEND",
        "- path: /etc/token\n  permissions: '0600'\n  content: |\n    @S\n- path: /etc/motd\n  content: public",
        "- content: public\n  path: /etc/motd\n- content: @S\n  owner: root\n  path: /etc/token",
        "resource \"local_file\" \"a\" {\n  content = \"@S\"\n  filename = \"${path.module}/token\"\n}",
    ];
    assert_hidden(PASSWORD, &texts);
}

#[test]
fn what_is_no_secret_stays_readable() {
    let texts = [
        r#"http_tokens = "required""#,
        "automountServiceAccountToken: false",
        "[for v0 in var.env_from_secret : v0.name]",
        "kubeadm token create --print-join-command",
        "token = random_password.cluster.result",
        "password = jsondecode(data.a_b.c.json)[\"password\"]",
        "private_key = file(\"keys/deploy\")",
        "password: '{{ .Values.password }}'",
        "TOKEN=$(curl -X PUT http://169.254.169.254/latest/api/token)",
        r#"--token "${TOKEN}" --token-file /etc/token"#,
        "secretName: web-tls",
        "existingSecret: db",
        "secret:\n  optional: true",
        "secret_arn = \"arn:aws:secretsmanager:eu-west-1:1:secret:db-Ab1Cd2\"",
        "kms_key_id = \"1b4e28ba-2fa1-41d2-883f-0016d3cca427\"",
        "variable \"secret_name\" {\n  default = \"db\"\n}",
        "resource \"random_password\" \"db\" {\n  length = 20\n}",
        "proxy_pass http://app:8080;",
        "https://registry:5000/app@sha256:0a",
        "ssh://git@example.com/a",
        "the token that it fetches is stored by another machine",
        "curl https://a | sudo -u me sh; iptables -t nat -L",
        "runcmd:\n- curl https://a\n- useradd -u 1000 me",
        "docker run -p 80:80 web",
        "name,zone,size\nweb,eu-west-1a,3",
        "mysql -h db -P 3306 -p app",
        "args: [run, -u, 1000:1000, web]",
        "k3s agent -t $TOKEN && mount -t bpf a b",
        "vault login -method=aws role=app",
        "the k0s controller cannot reach its peers",
    ];
    assert_hidden("", &texts);
}

#[test]
fn a_document_keeps_a_digest_of_each_secret_and_all_else() {
    let document = |password: &str, random: &str| {
        json!({
            "module.a.aws_db_instance.main[0]": { "password": password, "engine": "postgres" },
            "aws_s3_object.note": { "content": format!("it is {password}!"), "key": "notes/a.txt" },
            "kubernetes_secret.a": { "data": { "dsn": random }, "metadata": [{ "name": "a" }] },
            "aws_ssm_parameter.plain": { "type": "String", "name": "/region", "value": "eu-west-1" },
            "aws_ssm_parameter.secure": { "type": "SecureString", "name": "/a", "value": random },
            "aws_ecs_task_definition.a": { "command": ["app", "--token", random], "token": "${random_id.a.hex}" },
            "outputs": { "password": stored("other", "var.password") },
        })
    };
    let mut concealed = document("s3cret-one", RANDOM);
    conceal(&mut concealed);
    assert_eq!(concealed, document(&stored("s3cret-one", "literal"), &stored(RANDOM, "literal")));
    assert_ne!(stored("s3cret-one", "literal"), stored("s3cret-two", "literal"));
}

#[test]
fn a_host_in_a_secret_stays_readable_elsewhere() {
    let mut document =
        json!({ "kubernetes_secret.a": { "data": { "host": "db.example.com" } }, "url": "db.example.com" });
    conceal(&mut document);
    assert_eq!(document["kubernetes_secret.a"]["data"]["host"], stored("db.example.com", "literal"));
    assert_eq!(document["url"], "db.example.com");
}

#[test]
fn only_keys_known_tokens_and_random_secret_data_are_plainly_credentials() {
    let kinds = |text: &str| credentials(text).iter().map(|it| it.kind).collect::<Vec<_>>();
    let key = format!("-----BEGIN PRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----\n");
    assert_eq!(kinds(&key), ["a private key"]);
    assert_eq!(kinds(&format!("{key:?}")), ["a private key"]);
    assert_eq!(kinds(&BASE64_STANDARD.encode(&key)), ["a private key"]);
    assert_eq!(kinds(&format!("a: ghp_{RANDOM}")), ["a GitHub token"]);
    let encoded = |text| format!("data:\n  a: {}", BASE64_STANDARD.encode(text));
    for (kind, data, count) in [
        ("Secret", format!("stringData:\n  a: \"{RANDOM}\""), 1),
        ("Secret", format!("stringData: {{a: {RANDOM}}}"), 1),
        ("Secret", encoded(RANDOM), 1),
        ("Secret", encoded("an-example-password"), 0),
        ("Secret", format!("metadata:\n  uid: {RANDOM}"), 0),
        ("SealedSecret", encoded(RANDOM), 0),
    ] {
        assert_eq!(kinds(&format!("kind: Pod\n---\nkind: {kind}\n{data}\n")).len(), count, "{data}");
    }
    assert!(
        kinds("password: s3cret\ngrep -q -- '-----BEGIN PRIVATE KEY-----' key.pem && npm_config_registry").is_empty()
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn any_text_keeps_its_lines(text in r#"(token|--password|key|@|://|\$\{|<<|\*{8}\(|é|a1B2|- |[ \n"'\\=:;#(){}<>\[\]|]){0,24}"#) {
        prop_assert_eq!(hide(&text).matches('\n').count(), text.matches('\n').count());
        conceal(&mut json!({ "a": [text] }));
    }
}
