//! The table of arguments that are secrets though their names do not say so, such as `curl -u`.

use std::ops::Range;

use itertools::Itertools;

use super::is_secret_name;
use super::shapes::{Shape, VALUE};

/// Words that mark a command, and a regular expression for what follows them later in it. In that, a
/// space is whatever parts two arguments, and the secret is `@` or a group.
const SECRET_ARGUMENTS: [(&str, &str); 14] = [
    // k3s and RKE2, run directly or through their installers.
    ("agent|server|INSTALL_K3S_EXEC|sh -s", "-t @"),
    ("agent|server|INSTALL_K3S_EXEC|sh -s", "--vpn-auth @"),
    ("kubeadm", "token (?:create|delete) @"),
    ("k0s", r"(?:worker|controller) ([\w+/=]{20,})"),
    ("k8s", r"join-cluster ([\w+/=.-]{16,})"),
    ("microk8s", r"join [^\s/]+/(\w+)"),
    ("curl", "(?:-[a-zA-Z]*u |-u|--user |--oauth2-bearer )@"),
    ("curl", "(?:-[a-zA-Z]*U |-U|--proxy-user )@"),
    // A pod gives the program in `command`, apart from its arguments. A numeric `user:group` is no secret.
    ("args", r#"(?:-u|--user) ["']?([a-zA-Z][^\s:"']*:[^\s"',\]]+)"#),
    ("login|sshpass", "-p @"),
    ("ctr|crictl", "(?:-u|--user|--creds|--auth) @"),
    ("put-parameter", "--value @"),
    ("configure", "aws_(?:secret_access_key|session_token) @"),
    ("consul|nomad", "--?encrypt @"),
];

/// In a shell's line, a flow list or a YAML list.
const SEPARATOR: &str = r#"(?:[ \t=]+(?:\\\n\s*)?|["']?,\s*|["']?\n[ \t]*- )"#;
/// The arguments between the word that marks a command and the one before its secret.
const BETWEEN: &str = concat!(
    r#"(?:(?:[^\n;&|\\]|\\[^n]|&[^\s&]|,\n|"[^"\n\\]*"|'[^'\n]*')*?[ \t"']"#,
    r#"|["':]?(?:\n[ \t]*- \S+)*?\n[ \t]*- ["']?)"#
);

static SHAPES: [Shape; SECRET_ARGUMENTS.len()] = [const { Shape::unbuilt() }; SECRET_ARGUMENTS.len()];

pub fn find(text: &str) -> Vec<Range<usize>> {
    let rows = SECRET_ARGUMENTS.iter().zip(&SHAPES).filter(|_| text.contains(' ') || text.contains(','));
    let found = rows.filter(|((marks, _), _)| marks.split('|').any(|mark| text.contains(mark)));
    let found = found.flat_map(|((marks, rest), shape)| {
        shape.find(text, || {
            let rest = rest.replace(' ', SEPARATOR).replace('@', &format!("({VALUE})"));
            format!(r"\b(?:{marks})\b{BETWEEN}{rest}")
        })
    });
    found.collect()
}

/// Whether the last of a command's words is a secret, or holds one.
pub fn ends_in_secret(words: &[&str]) -> bool {
    let [.., before, last] = words else { return false };
    if before.starts_with("--") && !before.contains('=') && is_secret_name(before) {
        return true;
    }
    // Joined so that each word stays one word.
    let line =
        words.iter().map(|word| word.replace(|c: char| c.is_whitespace() || "\"',;&|".contains(c), "_")).join(" ");
    find(&line).iter().any(|secret| secret.start + last.len() >= line.len())
}

/// The last of a command's words as a message may quote it. This also leaves out headers and queries, where a
/// token can go by any name.
pub fn last_argument(words: &[&str], is_sensitive: bool) -> String {
    let takes_secret =
        |word: &str| word == "-H" || (word.starts_with("--") && (word.ends_with("header") || word.ends_with("key")));
    let (word, before) = words.split_last().map_or(("", &[][..]), |(word, before)| (*word, before));
    let follows_option = before.last().is_some_and(|before| takes_secret(before)) && !word.starts_with('-');
    match (word.split_once('='), word.rsplit_once('@')) {
        (Some((option, _)), _) if takes_secret(option) || is_secret_name(option) => format!("{option}=…"),
        _ if is_sensitive || follows_option || ends_in_secret(words) => "…".to_owned(),
        (_, Some((_, rest))) => format!("…@{rest}"),
        _ => word.split('?').next().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use crate::secrets::hide;

    #[test]
    fn a_programs_secret_arguments_are_hidden() {
        for command in [
            "k3s agent --server https://a:6443 -t s3cret --node-name n",
            "curl -sfL https://get.k3s.io | sh -s - \\\n  --node-label a=b \\\n  -t \\\n  's3cret'",
            r#"INSTALL_K3S_EXEC="agent -t s3cret" sh -"#,
            "command: [k3s, agent, -t, s3cret, --debug]",
            "args:\n  - server\n  - --debug\n  - -t\n  - s3cret\n",
            r#"curl "https://a/?b=1&c=2" -fsSu s3cret --proxy-user=s3cret"#,
            r#"user_data = "curl -u \"s3cret\" https://a\nuseradd -u 1000 me""#,
            "curl -us3cret https://a",
            "docker login -u me -p s3cret registry",
            "microk8s join 10.0.0.1:25000/s3cret --worker",
            "kubeadm token create s3cret",
            "kubectl create secret generic a --from-literal=b=s3cret --from-literal c=s3cret",
            "aws ssm put-parameter --name a --value s3cret",
        ] {
            assert_eq!(hide(command), command.replace("s3cret", "********"));
        }
        for pod in ["command: [curl]\nargs: [-s, \"-u\", \"me:s3cret\"]", "command: [curl]\nargs:\n- -u\n- me:s3cret\n"]
        {
            assert_eq!(hide(pod), pod.replace("me:s3cret", "********"));
        }
    }

    #[test]
    fn the_same_options_of_other_programs_are_shown() {
        for command in [
            "curl https://a | sudo -u me sh; iptables -t nat -L",
            "runcmd:\n- curl https://a\n- useradd -u 1000 me",
            "docker run -p 80:80 web",
            "args: [run, -u, 1000:1000, web]",
            "k3s agent -t $TOKEN && mount -t bpf a b",
            "the k0s controller cannot reach its peers",
        ] {
            assert_eq!(hide(command), command);
        }
    }
}
