//! The node classes of Karpenter and Auto Mode, which are Kubernetes objects: in resources, or in files beside the root.

use std::collections::HashSet;
use std::iter::successors;

use super::image::Os;
use super::{Compute, Eks, JoiningNode};
use crate::check::boot::Root;
use crate::check::{Clouds, Flow, FlowSource, KnownImage, Launcher, Machine, Obstacle};
use crate::source::{Result, Span};
use crate::terraform::{Kind, Value, is_configuration};
use crate::tree::TreePath;

/// Each kind of class, and the start of its `apiVersion`.
const KINDS: [(&str, &str); 3] = [
    ("EC2NodeClass", "karpenter.k8s.aws/"),
    ("AWSNodeTemplate", "karpenter.k8s.aws/"),
    ("NodeClass", "eks.amazonaws.com/"),
];

/// The resources that apply a manifest, or split one for those, and the argument that holds it.
const APPLIERS: [(&str, &str); 4] = [
    ("kubectl_manifest", "yaml_body"),
    ("kubectl_file_documents", "content"),
    ("kubernetes_manifest", "manifest"),
    ("helm_release", "values"),
];

fn text<'v>(object: &'v Value, name: &str) -> &'v str {
    object.str_of(name).unwrap_or_default()
}

/// The classes in an object, at any depth: a `List` or a chart's values may hold them.
fn classes_within(object: &Value) -> Vec<Value> {
    let is_kind =
        |(kind, group): &(&str, &str)| text(object, "kind") == *kind && text(object, "apiVersion").starts_with(group);
    match object.kind() {
        Kind::Object(_) if KINDS.iter().any(is_kind) && object.get("spec").is_some() => vec![object.clone()],
        Kind::Object(_) => object.entries().iter().flat_map(|entry| classes_within(&entry.value)).collect(),
        Kind::List(_) => object.items().iter().flat_map(classes_within).collect(),
        _ => Vec::new(),
    }
}

/// Tells without parsing, since a folder may hold megabytes of other YAML.
fn may_hold_class(yaml: &str) -> bool {
    yaml.contains("subnetSelector") && KINDS.iter().any(|(kind, group)| yaml.contains(kind) && yaml.contains(group))
}

fn name_of(class: &Value) -> String {
    let name = class.get("metadata").and_then(|it| it.get("name")).map(Value::spelled).unwrap_or_default();
    format!("{}/{name}", text(class, "kind"))
}

/// Those in the root's folder and below it, bar the folders of other modules.
fn yaml_files(root: &Root<'_>) -> Vec<TreePath> {
    let (home, (files, _)) = (&root.configuration.folder, root.tree.files_and_problems());
    let modules: HashSet<TreePath> = files.iter().filter(|path| is_configuration(path)).map(TreePath::parent).collect();
    let is_ours = |path: &TreePath| {
        let mut folders = successors(Some(path.parent()), |it| (!it.as_str().is_empty()).then(|| it.parent()));
        folders.find(|folder| modules.contains(folder)).as_ref() == Some(home)
    };
    // This data source fills in the templates that it finds by itself.
    let finds_templates = root.configuration.resources.iter().any(|it| it.address.kind() == "kubectl_path_documents");
    let endings: &[&str] = if finds_templates { &[".yaml", ".yml", "tpl", ".tmpl"] } else { &[".yaml", ".yml"] };
    files.into_iter().filter(|path| endings.iter().any(|it| path.as_str().ends_with(it)) && is_ours(path)).collect()
}

impl<'a> Eks<'a> {
    pub(super) fn launch_node_classes(
        &mut self,
        machines: &mut Vec<Machine<'a>>,
        clouds: &mut Clouds<'a>,
        root: &Root<'a>,
    ) -> Result<()> {
        let mut manifests = Vec::new();
        for resource in &root.configuration.resources {
            let argument = APPLIERS.iter().find(|(kind, _)| *kind == resource.address.kind());
            for manifest in argument.into_iter().flat_map(|(_, name)| resource.items_of(name)) {
                manifests.extend(self.classes_in(manifest, resource.address.as_str()));
            }
        }
        // A file that a resource applies, as it is or as a template, has been read there.
        let kinds = manifests.iter().filter_map(|class| class.entry("kind"));
        let applied: HashSet<String> = kinds.map(|kind| kind.span.source().path().to_owned()).collect();
        let names: HashSet<String> = manifests.iter().map(name_of).collect();
        if !self.clusters.all.is_empty() {
            for path in yaml_files(root).iter().filter(|path| !applied.contains(path.as_str())) {
                let Some(file) = root.tree.source(path)?.filter(|file| may_hold_class(file.text())) else { continue };
                let classes = self.classes_in(&Value::of_text(&file.whole()), path.as_str());
                manifests.extend(classes.into_iter().filter(|class| !names.contains(&name_of(class))));
            }
        }
        for class in manifests {
            let Some(mut machine) = clouds.launch(&Launcher::Object(&class)) else {
                let id = name_of(&class);
                let selector = class.get("spec").and_then(|spec| spec.entry("subnetSelectorTerms"));
                let place = selector.map_or(class.span(), |entry| &entry.span);
                let help =
                    "give the nodes' subnets the tags that it selects, or accept this unknown if it is for another VPC";
                self.doubt(&id, format!("{id} selects no subnet that is in the files"), help, place);
                continue;
            };
            let id = machine.id().clone();
            clouds.rename(&mut machine, &id);
            self.classes.insert(id, class);
            machines.push(machine);
        }
        Ok(())
    }

    /// `manifest` is an object, or YAML.
    fn classes_in(&mut self, manifest: &Value, source: &str) -> Vec<Value> {
        if !manifest.entries().is_empty() {
            return classes_within(manifest);
        }
        if !may_hold_class(manifest.script().text()) {
            return Vec::new();
        }
        manifest.documents().map(|objects| objects.iter().flat_map(classes_within).collect()).unwrap_or_else(|_| {
            let reason = format!("{source} holds a node class, but is not plain YAML");
            let help = "put the rendered YAML beside it or in a `kubectl_manifest`, and accept this unknown";
            self.doubt(source, reason, help, manifest.span());
            Vec::new()
        })
    }

    fn doubt(&mut self, source: &str, reason: String, help: &str, place: &Span) {
        let doubt = Obstacle::unknown(reason, help).at(place.first_line());
        self.flows.push(Flow::untraced(FlowSource::named(source), doubt));
    }
}

/// `node` as its class describes it.
pub(super) fn node<'n>(class: &'n Value, node: JoiningNode<'n>) -> JoiningNode<'n> {
    let spec = match class.get("spec") {
        Some(spec) if text(class, "kind") != "NodeClass" => spec,
        _ => return JoiningNode { compute: Compute::AutoMode, ..node },
    };
    let family = text(spec, "amiFamily");
    let terms = spec.items_of("amiSelectorTerms");
    let by_alias = terms.iter().find_map(|term| KnownImage::of_family(text(term, "alias")));
    let names: Vec<String> =
        terms.iter().map(|term| [text(term, "name"), text(term, "ssmParameter")].concat()).collect();
    // The family decides the user-data, and not the image.
    let of_family = KnownImage::of_family(family);
    let image = by_alias.or_else(|| KnownImage::named(&names, &[]));
    JoiningNode {
        compute: Compute::Karpenter,
        image: image.or(of_family),
        os: of_family.or(image).and_then(Os::of),
        is_given_settings: family != "Custom",
        user_data: spec.get("userData"),
        ..node
    }
}
