//! In a plan, an attribute that nobody set looks like one whose value is not known yet. The plan's summary of
//! the source tells them apart.

use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::data::{Data, Hole};

/// The summary leaves `dynamic` blocks out, so these may be set though it does not list them.
const OFTEN_DYNAMIC: [&str; 5] = ["ingress", "egress", "route", "listener", "network_interface"];

/// A `resource` or `data` block, as a plan summarises it.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Block {
    /// Within its module.
    pub address: String,
    expressions: Option<Box<RawValue>>,
    provisioners: Vec<Json>,
}

impl Block {
    fn expressions(&self) -> Option<Json> {
        self.expressions.as_ref().map_or(Some(Json::Null), |raw| serde_json::from_str(raw.get()).ok())
    }

    pub fn sets(&self, attribute: &str) -> bool {
        self.expressions().is_none_or(|expressions| expressions.get(attribute).is_some())
    }

    pub fn runs_commands_remotely(&self) -> bool {
        self.provisioners.iter().any(|provisioner| provisioner["type"] == "remote-exec")
    }

    /// Takes out the holes that stand for nothing, and names those that are a plain reference.
    pub fn settle(&self, data: &mut Data, module: &str) {
        if !data.is_known()
            && let Some(expressions) = self.expressions()
        {
            // An instance reports the interface that AWS made for it in the block that attaches one.
            let has_subnet = expressions.get("subnet_id").is_some();
            if has_subnet && data.get("network_interface").is_some_and(|it| !it.is_known()) {
                data.remove("network_interface");
            }
            settle(data, &[&expressions], module);
        }
    }
}

/// `written` are the blocks that `data` may come from: a plan does not keep the order of a set.
fn settle(data: &mut Data, written: &[&Json], module: &str) {
    let Data::Map(entries) = data else { return };
    entries.retain(|name, value| {
        let expressions: Vec<&Json> = written.iter().filter_map(|block| block.get(name)).collect();
        match (&mut *value, expressions.as_slice()) {
            (Data::Open(_), []) => return OFTEN_DYNAMIC.contains(&name.as_str()),
            (Data::Open(hole), [only]) if written.len() == 1 && is_one_id(name) => {
                *hole = only_reference(only, module).unwrap_or(Hole::AfterApply);
            }
            (Data::List(items), _) => {
                let blocks: Vec<&Json> = expressions.iter().filter_map(|it| it.as_array()).flatten().collect();
                // With more blocks than were written, some are dynamic.
                if blocks.len() >= items.len() {
                    items.iter_mut().for_each(|item| settle(item, &blocks, module));
                }
            }
            _ => {}
        }
        true
    });
}

fn is_one_id(attribute: &str) -> bool {
    matches!(attribute.rsplit('_').next(), Some("id" | "arn"))
}

/// An ID that is made from one other ID and nothing else can only be that ID. Terraform lists the reference
/// first, and then what it starts with.
fn only_reference(expression: &Json, module: &str) -> Option<Hole> {
    let mut references = expression["references"].as_array()?.iter().map(|it| it.as_str().unwrap_or("?"));
    let whole = references.next()?;
    let (instance, attribute) = whole.rsplit_once('.')?;
    (is_one_id(attribute) && references.all(|other| instance.starts_with(other)))
        .then(|| Hole::Reference { address: format!("{module}{instance}"), attribute: attribute.to_owned() })
}
