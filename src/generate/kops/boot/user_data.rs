//! The bootstrap script around a boot config, and the MIME message around that.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use super::downloads::locate;
use crate::facts::aws::Architecture;
use crate::facts::cloud::RegionFacts;
use crate::generate::kops::fields::Fields;
use crate::generate::kops::mirrors::host_and_path;
use crate::generate::kops::model::{Cluster, Group, GroupRole};
use crate::generate::kops::release::{Behaviour, Release};
use crate::gzip;

pub const MIME_BOUNDARY: &str = "MIMEBOUNDARY";

/// One try at the next mirror.
const DOWNLOAD: &str = r#"  url=${urls[try % ${#urls[@]}]}
  fetch "$url" bin/nodeup || echo "could not get $url" >&2
"#;
const DOWNLOAD_PACKED: &str = r#"  url=${urls[try % ${#urls[@]}]}.xz
  { fetch "$url" bin/nodeup.xz && xz -df bin/nodeup.xz; } || echo "could not get $url" >&2
"#;

/// A cluster's script, in the two halves that go around each group's boot config.
pub struct BootstrapScript {
    head: String,
    tail: String,
}

impl BootstrapScript {
    pub fn new(cluster: &Cluster, release: &Release, cloud: &RegionFacts) -> Self {
        let mut settings = String::new();
        let mut bucket_region = None;
        for architecture in Architecture::BOTH {
            let nodeup = locate(&cluster.spec, release, "nodeup", release.setting("kops"), architecture);
            let suffix = architecture.name().to_ascii_uppercase();
            settings += &assignment(&format!("NODEUP_URL_{suffix}"), &nodeup.urls);
            settings += &assignment(&format!("NODEUP_HASH_{suffix}"), &nodeup.hash);
            if nodeup.urls.starts_with("s3://") {
                bucket_region = host_and_path(&nodeup.urls).map(|(bucket, _)| cloud.bucket_region(bucket));
            }
        }
        settings += &assignment("export AWS_REGION", &cluster.region);
        settings.extend(bucket_region.map(|region| assignment("S3_REGION", region)));
        settings.extend(proxy_settings(&cluster.spec));

        let fetch = if bucket_region.is_some() { include_str!("fetch_s3.sh") } else { include_str!("fetch_http.sh") };
        let (head, tail) = include_str!("bootstrap.sh").split_once("# @boot-config\n").unwrap_or_default();
        let download = if release.does(Behaviour::CompressedNodeup) { DOWNLOAD_PACKED } else { DOWNLOAD };
        let tail = tail.replace("# @fetch\n", fetch).replace("# @download\n", download);
        Self { head: head.replace("# @settings\n", &settings), tail }
    }

    pub fn around(&self, boot_config: &str, compress: bool) -> String {
        let Self { head, tail } = self;
        if compress {
            let packed = BASE64.encode(gzip::compress(boot_config.as_bytes()));
            return format!("{head}echo \"{packed}\" | base64 -d | gzip -d > conf/kube_env.yaml\n{tail}");
        }
        // No line of emitted YAML can be the end mark: each is indented, or holds a key or a list's dash.
        format!("{head}cat > conf/kube_env.yaml << '__EOF_KUBE_ENV'\n{boot_config}\n__EOF_KUBE_ENV\n{tail}")
    }
}

fn proxy_settings(spec: &Fields) -> Option<String> {
    let host = spec.text("egressProxy.httpProxy.host")?;
    let port = spec.int("egressProxy.httpProxy.port").map(|port| format!(":{port}")).unwrap_or_default();
    let url = format!("http://{}{port}", host.trim_start_matches("http://"));
    let exceptions = spec.text("egressProxy.excludes").unwrap_or_default();
    let variables = [("http_proxy", &*url), ("https_proxy", &url), ("no_proxy", exceptions), ("NO_PROXY", exceptions)];
    let assignments = variables.map(|(name, value)| assignment(name, value)).concat();
    Some(format!("\n{assignments}{}", include_str!("proxy.sh")))
}

fn assignment(name: &str, value: &str) -> String {
    format!("{name}={}\n", shell_word(value))
}

/// Quotes only where it must, because tools look for kOps's bare `NAME=url,url`.
fn shell_word(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|b| b.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(&b)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// The script alone or, with additional user-data, a MIME message of all the parts. A bastion runs no script.
pub fn assemble(group: &Group, script: &str) -> String {
    if !group.spec.has("additionalUserData") {
        return script.to_owned();
    }
    let mut message = format!("Content-Type: multipart/mixed; boundary=\"{MIME_BOUNDARY}\"\nMIME-Version: 1.0\n");
    if group.role != GroupRole::Bastion {
        message += &mime_part(["nodeup.sh", "text/x-shellscript", script]);
    }
    for part in group.spec.items("additionalUserData") {
        message += &mime_part(["name", "type", "content"].map(|field| part.text(field).unwrap_or_default()));
    }
    message + &format!("\n--{MIME_BOUNDARY}--\n")
}

fn mime_part([name, content_type, content]: [&str; 3]) -> String {
    format!(
        "\n--{MIME_BOUNDARY}\nContent-Disposition: attachment; filename=\"{name}\"\nContent-Transfer-Encoding: 7bit\n\
         Content-Type: {content_type}\nMime-Version: 1.0\n\n{content}"
    )
}
