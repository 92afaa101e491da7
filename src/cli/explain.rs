//! `goldpath explain`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::{VariantArray, VariantNames};

use super::Console;
use crate::check::Cause;
use crate::report::Status;
use crate::source::Result;

/// Say what a cause means, with an example and the usual fix
#[derive(clap::Args)]
pub struct Explain {
    /// The word in a finding's brackets; without it, list them all
    #[arg(value_parser = PossibleValuesParser::new(<Cause as VariantNames>::VARIANTS).try_map(|name| name.parse::<Cause>()))]
    cause: Option<Cause>,
}

impl Explain {
    pub fn run(self, console: Console) -> Result<Status> {
        let text = match self.cause {
            Some(cause) => format!("{cause}\n\n{}\n", cause.explanation().replace("**", "")),
            None => {
                let causes = <Cause as VariantArray>::VARIANTS.iter();
                causes.map(|cause| format!("{cause:<18} {}\n", cause.summary())).collect()
            }
        };
        console.print(&text)?;
        Ok(Status::Passed)
    }
}
