//! The node classes of Karpenter and Auto Mode, which are Kubernetes objects: in resources, or in files beside the root.

use std::collections::HashSet;
use std::iter::successors;

use super::image::Os;
use super::{Compute, Eks, Node};
use crate::check::boot::Root;
use crate::check::{Clouds, Flow, FlowSource, Launcher, Machine, Obstacle};
use crate::source::Span;
use crate::source::diagnostic::Result;
use crate::terraform::{Mode, Value, is_configuration};
use crate::tree::TreePath;

/// Each kind of class, and the start of its `apiVersion`.
const KINDS: [(&str, &str); 3] = [
    ("EC2NodeClass", "karpenter.k8s.aws/"),
    ("AWSNodeTemplate", "karpenter.k8s.aws/"),
    ("NodeClass", "eks.amazonaws.com/"),
];

/// The resources that apply a manifest, and the argument that holds it.
const APPLIERS: [(&str, &str); 2] = [("kubectl_manifest", "yaml_body"), ("kubernetes_manifest", "manifest")];

fn text<'v>(object: &'v Value, name: &str) -> &'v str {
    object.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn is_class(object: &Value) -> bool {
    KINDS.iter().any(|(kind, group)| text(object, "kind") == *kind && text(object, "apiVersion").starts_with(group))
}

/// Tells without parsing, since a folder may hold megabytes of other YAML. A CRD names the kind further in.
fn declares_class(yaml: &str) -> bool {
    let kinds = yaml.lines().filter_map(|line| line.trim_start_matches('"').strip_prefix("kind"));
    let mut kinds = kinds.map(|rest| rest.trim_matches([' ', ':', '"', '\'', '\r']));
    kinds.any(|kind| KINDS.iter().any(|(known, group)| kind == *known && yaml.contains(group)))
}

/// Those in the root's folder and below it, bar the folders of other modules.
fn yaml_files(root: &Root<'_>) -> Vec<TreePath> {
    let (home, (files, _)) = (&root.configuration.folder, root.tree.files_and_problems());
    let modules: HashSet<TreePath> = files.iter().filter(|path| is_configuration(path)).map(TreePath::parent).collect();
    let is_ours = |path: &TreePath| {
        let mut folders = successors(Some(path.parent()), |it| (!it.as_str().is_empty()).then(|| it.parent()));
        folders.find(|folder| modules.contains(folder)).as_ref() == Some(home)
    };
    files
        .into_iter()
        .filter(|path| [".yaml", ".yml"].iter().any(|it| path.as_str().ends_with(it)) && is_ours(path))
        .collect()
}

impl<'a> Eks<'a> {
    pub(super) fn launch_node_classes(
        &mut self,
        machines: &mut Vec<Machine<'a>>,
        clouds: &mut Clouds<'a>,
        root: &Root<'a>,
    ) -> Result<()> {
        // A file that a resource applies, as it is or as a template, is read there.
        let mut applied = HashSet::new();
        let mut manifests = Vec::new();
        for resource in root.configuration.resources.iter().filter(|it| it.address.mode() == Mode::Managed) {
            let argument = APPLIERS.iter().find(|(kind, _)| *kind == resource.address.kind());
            let Some(manifest) = argument.and_then(|(_, name)| resource.get(name)) else { continue };
            for object in self.classes_in(manifest, resource.address.as_str()) {
                applied.extend(object.entry("kind").map(|kind| kind.span.source().path().to_owned()));
                manifests.push(object);
            }
        }
        if !self.clusters.all.is_empty() {
            for path in yaml_files(root).iter().filter(|path| !applied.contains(path.as_str())) {
                let Some(file) = root.tree.source(path)?.filter(|file| declares_class(file.text())) else { continue };
                manifests.extend(self.classes_in(&Value::of_text(&file.whole()), path.as_str()));
            }
        }
        let mut seen = HashSet::new();
        for class in manifests {
            let name = class.get("metadata").and_then(|it| it.get("name")).map(Value::spelled).unwrap_or_default();
            let id = format!("{}/{name}", text(&class, "kind"));
            if !seen.insert(id.clone()) {
                continue;
            }
            match clouds.launch(&Launcher::Object(&class)) {
                Some(mut machine) => {
                    clouds.rename(&mut machine, &id);
                    self.classes.insert(machine.id().clone(), class);
                    machines.push(machine);
                }
                None => {
                    let selector = class.get("spec").and_then(|spec| spec.entry("subnetSelectorTerms"));
                    let place = selector.map_or(class.span(), |entry| &entry.span);
                    let help = "give the nodes' subnets the tags that it selects, or accept this unknown if it is for another VPC";
                    self.doubt(&id, format!("{id} selects no subnet that is in the files"), help, place);
                }
            }
        }
        Ok(())
    }

    /// `manifest` is an object, or YAML.
    fn classes_in(&mut self, manifest: &Value, source: &str) -> Vec<Value> {
        if !manifest.entries().is_empty() {
            return Vec::from_iter(is_class(manifest).then(|| manifest.clone()));
        }
        if !declares_class(manifest.script().text()) {
            return Vec::new();
        }
        manifest.documents().map(|objects| objects.into_iter().filter(is_class).collect()).unwrap_or_else(|_| {
            let reason = format!("{source} holds a node class, but is not plain YAML");
            self.doubt(
                source,
                reason,
                "put the rendered YAML beside it or in a `kubectl_manifest`, and accept this unknown",
                manifest.span(),
            );
            Vec::new()
        })
    }

    fn doubt(&mut self, source: &str, reason: String, help: &str, place: &Span) {
        let doubt = Obstacle::unknown(reason, help).at(place.first_line());
        self.flows.push(Flow::untraced(FlowSource::named(source), doubt));
    }
}

/// `node` as its class describes it.
pub(super) fn node<'n>(class: &'n Value, node: Node<'n>) -> Node<'n> {
    let Some(spec) = class.get("spec").filter(|_| text(class, "kind") != "NodeClass") else {
        return Node { compute: Compute::AutoMode, ..node };
    };
    let family = text(spec, "amiFamily");
    let aliases = spec.items_of("amiSelectorTerms").iter().map(|term| text(term, "alias"));
    Node {
        compute: Compute::Karpenter,
        os: aliases.chain([family]).find_map(Os::of_family),
        is_given_settings: family != "Custom",
        user_data: spec.get("userData"),
        ..node
    }
}
