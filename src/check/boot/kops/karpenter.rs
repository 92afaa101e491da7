//! The groups that Karpenter starts, and that so have no autoscaling group.

use super::store::Store;
use crate::check::{Clouds, Launcher, Machine};
use crate::source::diagnostic::Result;
use crate::terraform::{Configuration, Mode};
use crate::userdata::Text;

/// The machines of each `EC2NodeClass` in the add-on, with their user-data.
pub fn node_classes<'a>(clouds: &mut Clouds<'a>, store: &Store<'_>) -> Result<Vec<(Machine<'a>, Text)>> {
    let mut classes = Vec::new();
    for manifest in store.under("/addons/karpenter").filter_map(|object| object.text()) {
        // The add-on is mostly CRDs, which are not worth parsing.
        let whole = Text::from(&manifest);
        let documents = whole
            .split("\n---")
            .filter(|document| document.lines().any(|line| line.trim_end() == "kind: EC2NodeClass"));
        for text in documents.map(|document| whole.part(document)) {
            for class in text.detached_yaml()? {
                let Some(user_data) = class.at("spec.userData").and_then(|node| text.scalar(node)) else { continue };
                let machine = clouds.launch(&Launcher::Object(&class, &|node| text.place_of(node.span.range())));
                classes.extend(machine.map(|machine| (machine, user_data)));
            }
        }
    }
    Ok(classes)
}

/// Before it had node classes, Karpenter started kOps's launch templates in the subnets tagged for the group.
pub fn templates<'a>(clouds: &mut Clouds<'a>, configuration: &'a Configuration) -> Vec<Machine<'a>> {
    let resources = configuration.resources.iter().filter(|resource| resource.address.mode() == Mode::Managed);
    let launched = resources.filter(|it| it.address.kind().ends_with("_launch_template")).filter_map(|template| {
        let group = template.get("tags")?.get("kops.k8s.io/instancegroup")?.as_str()?;
        clouds.launch(&Launcher::Template { template, subnet_tag: &format!("kops.k8s.io/instance-group/{group}") })
    });
    launched.collect()
}
