//! Values for Terraform's variables: `--var`, `--var-file` and `TF_VAR_*`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use itertools::Itertools;

use crate::source::{Result, Source};
use crate::terraform::{self, Input, Inputs};

/// The two flags in the order given, since the last wins. Deriving them would lose that.
pub struct VariableFlags(Vec<VariableFlag>);

enum VariableFlag {
    Value(String, String),
    File(PathBuf),
}

impl VariableFlags {
    pub fn read(&self) -> Result<Inputs> {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.into_string().ok()?))
        });
        let arguments = self.0.iter().map(|given| match given {
            VariableFlag::Value(name, value) => Ok(Input::Var { name: name.clone(), value: value.clone() }),
            VariableFlag::File(path) => Source::read(path).map(Input::File),
        });
        Ok(Inputs {
            environment: environment.sorted().collect(),
            arguments: arguments.try_collect()?,
            workspace: std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty()),
            data_folder: terraform::data_folder(),
            ..Inputs::default()
        })
    }
}

impl clap::Args for VariableFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        let value = flag("var").value_name("NAME=VALUE").value_parser(name_and_value);
        let file = flag("var-file").value_name("FILE").value_parser(value_parser!(PathBuf));
        command
            .arg(value.help("Set a Terraform variable; TF_VAR_NAME and tfvars files are read as Terraform reads them"))
            .arg(file.help("Set Terraform variables from a file"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for VariableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |flag| matches.indices_of(flag).into_iter().flatten();
        let values = matches.get_many::<(String, String)>("var").into_iter().flatten().cloned();
        let files = matches.get_many::<PathBuf>("var-file").into_iter().flatten().cloned();
        let values = positions("var").zip(values.map(|(name, value)| VariableFlag::Value(name, value)));
        let files = positions("var-file").zip(files.map(VariableFlag::File));
        Ok(Self(values.merge_by(files, |one, other| one.0 < other.0).map(|(_, given)| given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}
