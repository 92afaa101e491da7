//! Changes to a module whose danger does not show in their values.

use super::evaluation::is_data;
use crate::diff::change::{Change, Edit};
use crate::diff::node::{DiffNode, DiffValue};
use crate::diff::path::PathStep;

/// What must happen to a value for a rule to apply. A value that is absent or `false` is off.
#[derive(Clone, Copy)]
enum Trigger {
    /// It is turned off, or a list loses or changes an item.
    Lost,
    /// Like `Lost`, and also if the whole object goes.
    LostOrGone,
    /// It is turned on, or a list gains an item.
    Gained,
    /// It differs in any way, in an object that stays.
    Changed,
    /// It differs in any way, or the whole object comes or goes.
    Touched,
    NoLongerFalse,
}

use Trigger::{Changed, Gained, Lost, LostOrGone, NoLongerFalse, Touched};

/// The kind of object; the paths in it that the rule watches, `.` for the whole; the event; and what to say.
type DangerRule = (&'static str, &'static str, Trigger, &'static str);

const RULES: [DangerRule; 22] = [
    ("resource", "lifecycle.prevent_destroy", LostOrGone, "`prevent_destroy` no longer guards it"),
    ("resource", "lifecycle.create_before_destroy", Lost, "a replacement now destroys it before the new one exists"),
    ("resource", "lifecycle.ignore_changes", Lost, "Terraform will now undo the changes to it that it ignored"),
    ("resource", "lifecycle.replace_triggered_by", Gained, "a change to another resource now replaces it"),
    (
        "resource",
        "lifecycle.precondition lifecycle.postcondition",
        Lost,
        "a condition that guarded it is gone or changed",
    ),
    ("resource", "depends_on implicit_depends_on", Lost, "it may now be created before what it waited for"),
    (
        "resource",
        "provider provider_keys",
        Changed,
        "another provider now manages it, perhaps in another account or region",
    ),
    ("resource", "provisioner", Changed, "other commands now run when it is created or destroyed"),
    ("resource", DELETION_GUARDS, Lost, "the cloud no longer refuses to delete it"),
    ("resource", "force_destroy force_delete skip_final_snapshot", Gained, "its data is now lost when it is destroyed"),
    ("data", "lifecycle.precondition lifecycle.postcondition", Lost, "a condition that guarded it is gone or changed"),
    ("modules", "depends_on", LostOrGone, "it may now be created before what it waited for"),
    ("provider", ACCOUNT_SETTINGS, Touched, "the provider may now act in another account, or as another identity"),
    ("provider", "region", Touched, "the provider may now act in another region, where none of its resources are"),
    ("provider", "allowed_account_ids forbidden_account_ids", Touched, "the guard against a wrong account has changed"),
    ("terraform.backend", ".", Touched, ANOTHER_STATE),
    ("terraform.cloud", ".", Touched, ANOTHER_STATE),
    (
        "removed",
        "lifecycle.destroy",
        NoLongerFalse,
        "where it is still in the state, it will be destroyed and not forgotten",
    ),
    ("import", "id identity", Changed, "another object is now imported"),
    ("output_settings", "sensitive ephemeral", LostOrGone, "its value is no longer hidden in plans and logs"),
    ("variables", "validation", LostOrGone, "a validation is gone or changed"),
    ("checks", "assert", LostOrGone, "an assertion is gone, or has another result"),
];

const DELETION_GUARDS: &str = "deletion_protection deletion_protection_enabled enable_deletion_protection disable_api_termination delete_protection";
const ACCOUNT_SETTINGS: &str = "assume_role assume_role_with_web_identity profile project impersonate_service_account \
    subscription_id tenant_id account_id organization owner host config_context";
const ANOTHER_STATE: &str = "Terraform may now use another state, and then plans to create everything again";
pub const LOST_MOVE: &str = "where this move has not been applied yet, the resource will be destroyed and made again";

/// Says why each of the changes to one object is dangerous, if it is.
pub fn explain(object: &PathStep, old: Option<&DiffNode>, new: Option<&DiffNode>, changes: &mut [Change]) {
    let Some((kind, name)) = object.object() else { return };
    let whole_name = format!("{kind}.{name}");
    let is_for_it = |rule: &&DangerRule| match rule.0 {
        "resource" => kind.contains('_') && kind != "output_settings" && !is_data(&whole_name),
        "data" => is_data(&whole_name),
        section => section == kind || section == whole_name,
    };
    for (_, paths, event, danger) in RULES.iter().filter(is_for_it) {
        for path in paths.split_whitespace() {
            let keys: Vec<PathStep> =
                path.split('.').filter(|key| !key.is_empty()).map(|key| PathStep::Key(key.to_owned())).collect();
            if !event.happened(old, new, &keys) {
                continue;
            }
            // The change may be to a part of the value, or to a block around it.
            let concerns_it = |change: &&mut Change| {
                let overlaps = change.path.0.iter().skip(1).zip(&keys).all(|(step, key)| step == key);
                overlaps && !(matches!(event, Lost) && matches!(change.edit, Edit::Added(_)))
            };
            if let Some(change) = changes.iter_mut().find(concerns_it) {
                change.expanded.danger.get_or_insert(danger);
            }
        }
    }
}

impl Trigger {
    fn happened(self, old: Option<&DiffNode>, new: Option<&DiffNode>, keys: &[PathStep]) -> bool {
        let stays = old.is_some() && new.is_some();
        let (before, after) = (under(old, keys), under(new, keys));
        let differs = before.map(|node| node.hash) != after.map(|node| node.hash);
        match self {
            Lost => stays && has_more(before, after),
            LostOrGone => has_more(before, after),
            Gained => stays && has_more(after, before),
            Changed => stays && differs,
            Touched => differs,
            NoLongerFalse => before.is_some_and(is_false) && differs,
        }
    }
}

fn under<'n>(node: Option<&'n DiffNode>, keys: &[PathStep]) -> Option<&'n DiffNode> {
    keys.iter().try_fold(node?, |node, key| match &node.value {
        DiffValue::Map(entries) => entries.get(key),
        _ => None,
    })
}

fn is_false(node: &DiffNode) -> bool {
    node.as_scalar().is_some_and(|scalar| scalar.text.as_str() == "false")
}

/// Whether `a` has an item that `b` lacks. Anything but a list is one item, unless it is off.
fn has_more(a: Option<&DiffNode>, b: Option<&DiffNode>) -> bool {
    let items = |node: Option<&DiffNode>| match node {
        Some(DiffNode { value: DiffValue::List(items) | DiffValue::Repeated(items), .. }) => {
            items.iter().map(|it| it.hash).collect()
        }
        Some(node) if !is_false(node) => vec![node.hash],
        _ => Vec::new(),
    };
    let mut others: Vec<u64> = items(b);
    items(a)
        .into_iter()
        .any(|item| others.iter().position(|other| *other == item).map(|at| others.swap_remove(at)).is_none())
}
