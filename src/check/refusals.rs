//! A root module that Terraform would refuse boots nothing, so it is never clean.

use super::{Flow, FlowSource, Obstacle};
use crate::terraform::Configuration;

/// A doubt for each refusal. It is no fault, since the variables of a real run may be others than those given here.
pub fn doubts(configuration: &Configuration) -> Vec<Flow> {
    let mut flows = Vec::new();
    for refusal in &configuration.refusals {
        let problem = &refusal.warning;
        let place = problem.labels.first().map(|label| label.span.clone());
        let help = problem.help.as_deref().unwrap_or("give the variables that it is applied with, by `--var-file`");
        let doubt = Obstacle::unknown("nothing is applied while this stands", help).headline(&problem.message);
        let root = format!("{place:?}: {}", problem.message);
        flows.push(Flow::untraced(
            FlowSource::named(&configuration.folder.to_string()),
            doubt.rooted_in(root).at(place),
        ));
    }
    flows
}
