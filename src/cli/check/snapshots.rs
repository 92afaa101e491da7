//! `--plan` and `--state`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::source::{Diagnostic, Result};
use crate::terraform::{Answers, Snapshot};

#[derive(clap::Args)]
pub struct Snapshots {
    /// Take variables, data sources and known attributes from this root module's plan (`terraform show -json`)
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,

    /// Take another root module's resources as already existing (`terraform.tfstate` or `terraform show -json`)
    #[arg(long, value_name = "FILE")]
    state: Vec<PathBuf>,
}

impl Snapshots {
    pub fn read(&self) -> Result<Answers> {
        let plan = self.plan.as_deref().map(|path| read(path, true)).transpose()?;
        let states = self.state.iter().unique().map(|path| read(path, false)).try_collect()?;
        Ok(Answers { plan, states, ..Answers::default() })
    }
}

fn read(path: &Path, wants_plan: bool) -> Result<Arc<Snapshot>> {
    let snapshot = Snapshot::read(path)?;
    let (found, help) = match (snapshot.is_plan(), wants_plan) {
        (true, false) => {
            ("a plan, not a state", "give it with `--plan` if it is this root module's; else apply it first")
        }
        (false, true) => ("a state, not a plan", "give another root module's state with `--state`"),
        _ => return Ok(Arc::new(snapshot)),
    };
    Err(Diagnostic::error(format!("{} is {found}", path.display())).help(help).into())
}
