//! What a file is, by its content.

use crate::check::programs::clusters::NODE_COMMANDS;
use crate::document::{self, Node};
use crate::source::{Diagnostic, Error, Source, Span};
use crate::tree::TreePath;
use crate::{terraform, userdata};

const K0SCTL: &str = "k0sctl.k0sproject.io/";
const K0S: &str = "k0s.k0sproject.io/";

/// Larger YAML is not parsed only to remark on its syntax.
const BULK_BYTES: usize = 64 << 10;

/// Formats that describe machines and have no reader: texts that all occur in such a file, and its name.
const OTHER_FORMATS: [(&[&str], &str); 9] = [
    (&["Resources", "Type", "AWS::EC2::Instance"], "a CloudFormation template"),
    (&["Resources", "Type", "AWS::AutoScaling::AutoScalingGroup"], "a CloudFormation template"),
    (&["Resources", "Type", "AWS::EKS::Nodegroup"], "a CloudFormation template"),
    (&["apiVersion: eksctl.io/", "kind: ClusterConfig"], "an eksctl config"),
    (&["\nkind: MachineDeployment\n", "cluster.x-k8s.io/"], "a Cluster API manifest"),
    (&["\nkind: KubeadmControlPlane\n", "cluster.x-k8s.io/"], "a Cluster API manifest"),
    (&["version: v1alpha1", "\nmachine:", "\ncluster:"], "a Talos machine config"),
    (&["\"ignition\"", "\"version\"", "\"systemd\""], "an Ignition config"),
    (&["variant: f", "version: 1.", "\nsystemd:"], "a Butane config"),
];

/// What a file's name promises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NamePromise {
    Yaml,
    /// JSON, a script or user-data.
    Text,
    Template,
    /// Documentation, a log or a program's source, which may quote anything.
    Prose,
    Other,
}

impl NamePromise {
    pub fn of(path: &TreePath) -> Self {
        let ending = path.file_name().rsplit_once('.').map_or("", |(_, ending)| ending);
        match ending.to_ascii_lowercase().as_str() {
            "yaml" | "yml" => Self::Yaml,
            "json" | "sh" | "bash" | "cfg" | "mime" | "userdata" | "user-data" => Self::Text,
            "tpl" | "tftpl" | "tmpl" | "template" | "j2" | "jinja" | "erb" | "gotmpl" => Self::Template,
            "md" | "mdx" | "rst" | "adoc" | "html" | "go" | "rs" | "py" | "rb" | "js" | "ts" | "java" | "patch"
            | "diff" | "backup" | "log" | "bats" => Self::Prose,
            _ => Self::Other,
        }
    }
}

pub enum Content {
    /// A Terraform plan or state.
    Snapshot,
    K0sctl,
    Manifests,
    /// cloud-init's own formats, or a script that sets up a node.
    BootConfig,
    /// Any other shell script. It may still be a host's user-data.
    Script,
    /// It sets up a node, but its first line names no shell.
    UnannouncedScript,
    /// It describes machines, in a form that no reader takes.
    Unsupported(Diagnostic),
    /// The same, but Terraform that is made from it can be checked in its place.
    SourceOfTerraform(Diagnostic),
    /// YAML that does not parse, with no sign that it would matter if it did.
    Malformed(Error),
    Irrelevant,
}

impl Content {
    pub fn of(file: &Source, naming: NamePromise) -> Self {
        let text = file.text();
        if terraform::is_snapshot(text) {
            return Self::Snapshot;
        }
        if userdata::is_user_data(text) {
            let is_plain = text.trim_start().starts_with("#!") && !sets_up_node(text);
            return if is_plain { Self::Script } else { Self::BootConfig };
        }
        if naming == NamePromise::Prose {
            return Self::Irrelevant;
        }
        let start = file.span(0..text.find('\n').unwrap_or(text.len()));
        if let Some(content) = other_format(file, &start) {
            return content;
        }
        if let Some(place) = declaration(file, "kops.k8s.io/")
            && has_line(text, "kind: Cluster")
        {
            let why = Diagnostic::warning("this is a kOps spec, which is checked apart from other files").at(&place);
            let help = "name the file to `goldpath check`";
            return Self::SourceOfTerraform(why.help(help));
        }
        if declaration(file, K0SCTL).is_some() {
            return wrong_k0sctl_kind(file).map_or(Self::K0sctl, Self::Unsupported);
        }
        if declaration(file, K0S).is_some() {
            return Self::K0sctl;
        }
        if declares_objects(text) {
            return Self::Manifests;
        }
        if text.lines().any(|line| line.starts_with("runcmd:") || line.starts_with("bootcmd:")) {
            let why = Diagnostic::warning("cloud-init would ignore this file, so it is not checked").at(&start);
            return Self::Unsupported(why.help("make `#cloud-config` its first line"));
        }
        if (file.path().ends_with(".sh") || text.starts_with("#!")) && sets_up_node(text) {
            return Self::UnannouncedScript;
        }
        let is_bulk_data = text.len() > BULK_BYTES && !text.contains("apiVersion");
        if naming != NamePromise::Yaml || is_bulk_data || has_placeholders(text) {
            return Self::Irrelevant;
        }
        match document::documents(&file.whole()) {
            Ok(documents) if documents.iter().any(|it| it.get("apiVersion").is_some()) => Self::Manifests,
            Ok(_) => Self::Irrelevant,
            Err(error) if text.contains("apiVersion") => {
                error.0.into_iter().next().map_or(Self::Irrelevant, Self::Unsupported)
            }
            Err(error) => Self::Malformed(error),
        }
    }
}

fn sets_up_node(text: &str) -> bool {
    userdata::code_lines(text).any(|line| NODE_COMMANDS.iter().any(|command| line.contains(command)))
}

pub fn declares_objects(text: &str) -> bool {
    text.contains("\"apiVersion\"") || text.lines().any(|line| line.trim_start_matches('{').starts_with("apiVersion:"))
}

/// Whether a template engine has yet to fill the text in.
pub fn has_placeholders(text: &str) -> bool {
    ["{{", "{%", "%{"].iter().any(|mark| text.contains(mark))
}

fn has_line(text: &str, wanted: &str) -> bool {
    text.lines().any(|line| line.trim_end() == wanted)
}

/// The `apiVersion` line that names this API group.
fn declaration(file: &Source, group: &str) -> Option<Span> {
    let lines = file.text().match_indices(group).map(|(at, _)| file.span(file.line(file.line_of(at))));
    lines.into_iter().find(|line| line.text().trim_start_matches([' ', '{', '"', '\'']).starts_with("apiVersion"))
}

fn other_format(file: &Source, start: &Span) -> Option<Content> {
    let has_all = |marks: &[&str]| marks.iter().all(|mark| file.text().contains(mark));
    let (_, name) = OTHER_FORMATS.iter().find(|(marks, _)| has_all(marks))?;
    let why = Diagnostic::warning(format!("this is {name}, which goldpath does not read on its own")).at(start);
    Some(Content::Unsupported(why.help("accept this with `cause = \"unknown\"`, or check a folder without it")))
}

fn wrong_k0sctl_kind(file: &Source) -> Option<Diagnostic> {
    // The reader reports a file that does not parse.
    let documents = document::documents(&file.whole()).unwrap_or_default();
    let is_k0sctls = |document: &&Node| document.str_at("apiVersion").is_some_and(|it| it.starts_with(K0SCTL));
    let other = documents.iter().filter(is_k0sctls).find(|document| document.str_at("kind") != Some("Cluster"))?;
    let kind = other.str_at("kind").unwrap_or_default();
    let why = Diagnostic::warning(format!("k0sctl has no kind `{kind}`, so this is not checked"));
    Some(why.at(&other.get("kind").unwrap_or(other).span.first_line()).help("write `kind: Cluster`"))
}
