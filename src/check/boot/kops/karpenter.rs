//! The groups that Karpenter starts, and that so have no autoscaling group.

use super::GROUP_TAG;
use super::store::StateStore;
use crate::check::{Clouds, Launcher, Machine};
use crate::source::Result;
use crate::terraform::{Configuration, Value};
use crate::userdata::Text;

/// The machines of each `EC2NodeClass` in the add-on, with their user-data.
pub fn node_classes<'a>(clouds: &mut Clouds<'a>, store: &StateStore<'_>) -> Result<Vec<(Machine<'a>, Text)>> {
    let mut classes = Vec::new();
    for manifest in store.under("/addons/karpenter").filter_map(|object| object.text()) {
        // The add-on is mostly CRDs, which are not worth parsing.
        let whole = Text::from(&manifest);
        let is_class = |document: &&str| document.lines().any(|line| line.trim_end() == "kind: EC2NodeClass");
        for text in whole.split("\n---").filter(is_class).map(|document| whole.part(document)) {
            let objects = text.verbatim().map(|written| Value::of_text(written).documents()).transpose()?;
            for (class, object) in text.detached_yaml()?.into_iter().zip(objects.unwrap_or_default()) {
                let Some(user_data) = text.scalar_at(&class, "spec.userData") else { continue };
                let machine = clouds.launch(&Launcher::Object(&object));
                classes.extend(machine.map(|machine| (machine, user_data)));
            }
        }
    }
    Ok(classes)
}

/// Before it had node classes, Karpenter started kOps's launch templates in the subnets tagged for the group.
pub fn templates<'a>(clouds: &mut Clouds<'a>, configuration: &'a Configuration) -> Vec<Machine<'a>> {
    let templates = configuration.managed().filter(|it| it.address.kind().ends_with("_launch_template"));
    let launched = templates.filter_map(|template| {
        let group = template.get("tags")?.get(GROUP_TAG)?.as_str()?;
        clouds.launch(&Launcher::Template { template, subnet_tag: &format!("kops.k8s.io/instance-group/{group}") })
    });
    launched.collect()
}
