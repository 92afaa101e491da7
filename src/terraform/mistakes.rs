//! What Terraform refuses in a block as it is written, whatever its inputs are.

use super::Mode;
use super::eval::is_local;
use super::module::{Class, Declaration};
use super::syntax::{Access, Expr, Form};
use crate::source::Span;
use crate::suggest;

/// The problem, and where it is.
pub type BlockMistake = (String, Span);

/// All that a block may hold, in Terraform or in OpenTofu.
const ARGUMENTS: [(&str, &str); 3] = [
    ("variable", "const default deprecated description ephemeral nullable sensitive type validation"),
    ("output", "depends_on deprecated description ephemeral precondition sensitive type value"),
    (
        "lifecycle",
        "action_trigger create_before_destroy destroy enabled ignore_changes postcondition precondition \
         prevent_destroy replace_triggered_by",
    ),
];

/// The blocks that hold exactly a `condition` and an `error_message`.
const RULES: [&str; 3] = ["validation", "precondition", "postcondition"];

/// In a module call these mean something else, so no variable could be set by them.
const RESERVED_NAMES: [&str; 9] =
    ["count", "depends_on", "for_each", "lifecycle", "locals", "provider", "providers", "source", "version"];

/// The declaration's meta-arguments are still in its body.
pub fn note_mistakes_in(declaration: &Declaration, found: &mut Vec<BlockMistake>) {
    let body = &declaration.body;
    if let (Some(_), Some(for_each)) = (body.get("count"), body.get("for_each")) {
        found.push(("a block has either `count` or `for_each`".to_owned(), for_each.span.clone()));
    }
    let arguments = body.attributes().iter().map(|it| (it.name.as_str(), &it.value));
    match declaration.class {
        Class::Variable => {
            check_arguments("variable", arguments, found);
            if RESERVED_NAMES.contains(&declaration.name.as_str()) {
                found.push((format!("no variable may be called `{}`", declaration.name), declaration.span.clone()));
            }
        }
        Class::Output => check_arguments("output", arguments, found),
        Class::Call => {
            let has_local_source = body.get("source").and_then(Expr::as_word).is_some_and(is_local);
            if has_local_source && let Some(version) = body.get("version").filter(|it| it.as_word().is_some()) {
                found.push(("a module in a local folder has no `version`".to_owned(), version.span.clone()));
            }
        }
        Class::Resource(mode) => {
            for lifecycle in body.get("lifecycle").into_iter().flat_map(Expr::each) {
                check_arguments("lifecycle", lifecycle.fields(), found);
                check_triggers(lifecycle, found);
            }
            if mode == Mode::Managed {
                check_provisioners(declaration, found);
            }
        }
        Class::Local => {}
    }
}

fn check_arguments<'a>(
    keyword: &str,
    arguments: impl IntoIterator<Item = (&'a str, &'a Expr)>,
    found: &mut Vec<BlockMistake>,
) {
    let Some((_, allowed)) = ARGUMENTS.iter().find(|(block, _)| *block == keyword) else { return };
    for (name, value) in arguments {
        if !allowed.split(' ').any(|it| it == name) {
            let hint = suggest::hint(name, allowed.split(' '));
            found.push((format!("`{name}` is no argument of `{keyword}`{hint}"), value.span.clone()));
        } else if RULES.contains(&name) {
            for rule in value.each() {
                if rule.field("condition").is_none() || rule.field("error_message").is_none() {
                    found.push((format!("a `{name}` needs a `condition` and an `error_message`"), rule.span.clone()));
                }
            }
        }
    }
}

fn check_triggers(lifecycle: &Expr, found: &mut Vec<BlockMistake>) {
    for trigger in lifecycle.field("replace_triggered_by").into_iter().flat_map(Expr::each) {
        if let Form::Name(root, _) = &trigger.form
            && matches!(root.as_str(), "data" | "local" | "module" | "var")
        {
            found.push(("`replace_triggered_by` takes only managed resources".to_owned(), trigger.span.clone()));
        }
    }
}

/// When a resource is destroyed, all else may be gone already.
fn check_provisioners(resource: &Declaration, found: &mut Vec<BlockMistake>) {
    let labelled = resource.body.get("provisioner").into_iter().flat_map(Expr::each).flat_map(Expr::fields);
    for provisioner in labelled.flat_map(|(_, bodies)| bodies.each()) {
        if provisioner.field("when").and_then(Expr::as_word) != Some("destroy") {
            continue;
        }
        provisioner.visit_uses(&mut |used| {
            if !is_there_at_destruction(used) {
                let problem = "a provisioner with `when = destroy` may use only `self`, `count.index` and `each.key`";
                found.push((problem.to_owned(), used.span.clone()));
            }
        });
    }
}

fn is_there_at_destruction(used: &Expr) -> bool {
    let Form::Name(root, path) = &used.form else { return true };
    match (root.as_str(), path.first()) {
        // A bare word, such as `destroy`, is no reference.
        ("count" | "path" | "self" | "terraform" | "tofu", _) | (_, None) => true,
        ("each", Some(Access::Name(name))) => name == "key",
        _ => false,
    }
}
