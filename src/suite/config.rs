//! `goldpath.toml`, `fixture.toml` and `--config`, which share one format.

use std::collections::BTreeMap;
use std::time::Duration;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::validate::Validator;
use crate::check::{Accept, FlowRule};
use crate::diff::{Compare, Pattern, Rules};
use crate::document::{Node, Spanned, toml};
use crate::generate::module::{ModuleUnderTest, Scenario};
use crate::generate::{Generator, command};
use crate::glob::Glob;
use crate::source::{Diagnostic, Result, Source, Span};
use crate::suggest;
use crate::tree::TreePath;

/// The settings in force, after any number of files.
#[derive(Clone)]
pub struct Config {
    pub strict: bool,
    /// Whether the output is compared with an expected directory.
    pub golden: bool,
    /// What the generator must refuse the fixture with.
    pub expect_error: Option<Spanned<Regex>>,
    /// The programs that may validate the output, the preferred one first. None: do not validate.
    pub validators: &'static [Validator],
    pub generator: Generator,
    /// How [`Generator::Command`] runs.
    pub command: command::CommandSettings,
    pub accepts: Vec<Accept>,
    pub flow_rules: Vec<FlowRule>,
    pub rules: Rules,
    /// The files of the output whose credentials guard nothing.
    pub test_data: Vec<Glob>,
    compare: Compare,
    ignore: Vec<Pattern>,
    redact: Vec<Pattern>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            strict: false,
            golden: true,
            expect_error: None,
            validators: &[],
            generator: Generator::default(),
            command: command::CommandSettings::default(),
            accepts: Vec::new(),
            flow_rules: Vec::new(),
            rules: Rules::default(),
            test_data: Vec::new(),
            compare: Compare::default(),
            ignore: Vec::new(),
            redact: Vec::new(),
        }
    }
}

/// The keys that only a `fixture.toml` may have.
const FIXTURE_KEYS: [&str; 6] = ["extends", "set", "unset", "matrix", "exclude", "expect-error"];

/// goldpath.toml, a fixture.toml, or the file given to `--config`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "goldpath's configuration")]
pub struct File {
    /// Fail on a flow that cannot be decided, and on output with no machine in it.
    strict: Option<bool>,
    /// Run `init` and `validate` of `tofu`, or else of `terraform`, on a scratch copy of the output or the module. An
    /// objection fails the fixture, and a tool that cannot initialise gives exit status 2.
    ///
    /// Nothing is downloaded. Modules must be in the output or come from `terraform get`. Providers must be in a
    /// `filesystem_mirror` of `TF_CLI_CONFIG_FILE`, `~/.tofurc` or `~/.terraformrc`, in `TF_PLUGIN_CACHE_DIR`, in
    /// `~/.terraform.d/plugins` or `~/.terraform.d/plugin-cache`, or in `plugins/` beside the tool's `bin/`.
    #[schemars(extend("type" = ["boolean", "string"], "enum" = [true, false, "tofu", "terraform"]))]
    validate: Option<Spanned<String>>,
    /// What counts as a difference. The default is `exact`. Under `semantic`, an update leaves a file alone if only its
    /// formatting or the order of a set differs.
    compare: Option<Compare>,
    /// Globs of files, resources and key paths to leave out of the comparison. Only `*` and `?` are special, and `*`
    /// crosses dots and slashes. One that matches nothing gets a warning.
    ///
    /// A pattern that names any file or folder is about files alone, and an update never touches those. Any other
    /// matches the end of a path, and `FILE#PATH` narrows it to some files. An update leaves such a file alone if
    /// nothing else differs, and otherwise keeps the old spelling of each one-line value.
    ignore: Vec<Spanned<String>>,
    /// Regular expressions for text to mask. Each match, or only its groups if it has any, reads `REDACTED` on both
    /// sides. `^` and `$` match at each line. One that matches nothing gets a warning.
    ///
    /// An update writes `REDACTED`, also in files that did not change, and until then `test` passes with a warning. It
    /// does not rewrite encoded user-data.
    redact: Vec<Spanned<String>>,
    /// Globs of files in the output whose private keys and tokens guard nothing, and may be stored.
    test_data: Vec<Glob>,
    /// With `false`, the output is only checked, and has no expected directory.
    golden: Option<bool>,
    /// What turns a fixture into output. The default is the built-in generator for kOps specs.
    generator: GeneratorTable,
    /// Known faults to tolerate. An accept that matches no flow fails its fixture. In a matrix or in goldpath.toml it
    /// fails a run of all the fixtures that it is for. Under `check` it fails the run, unless its `case` names none of
    /// the checked folders.
    accept: Vec<Spanned<Accept>>,
    /// Connections that must get through, or must not.
    flow: Vec<Spanned<FlowRule>>,
    /// In a fixture.toml: the fixture or combination whose input, facts and settings this one starts from. `golden` and
    /// `expect-error` are not inherited, and an inherited accept may go unused.
    pub extends: Option<Spanned<String>>,
    /// In a fixture.toml: paths of fields and items to remove, such as "spec.sshAccess".
    pub unset: Vec<Spanned<String>>,
    /// In a fixture.toml: new values by path, such as "nodes:spec.maxSize" = 5.
    #[schemars(with = "Option<BTreeMap<String, Value>>")]
    pub set: Option<Node>,
    /// In a fixture.toml: `[matrix.AXIS.OPTION]` holds what that option sets, and may have an `unset` list. Each
    /// combination is a fixture. Options apply after `[set]`, axis by axis in the order written.
    #[schemars(with = "Option<BTreeMap<String, BTreeMap<String, BTreeMap<String, Value>>>>")]
    pub matrix: Option<Node>,
    /// In a fixture.toml: combinations to leave out. Each is a glob of names, or a table that gives some axes an option
    /// or a list of them.
    #[schemars(with = "Vec<Value>")]
    pub exclude: Vec<Node>,
    /// In a fixture.toml: the generator must refuse the fixture, with a message that this regular expression matches.
    /// Line breaks read as spaces. A timeout, a signal or a missing program is no refusal. The fixture has no expected
    /// directory.
    expect_error: Option<Spanned<String>>,
}

/// What turns a fixture into output. The default is the built-in generator for kOps specs.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct GeneratorTable {
    /// A program and its arguments. It runs in the suite's root, with no shell unless it names one. It fails if it
    /// exits with an error, times out, writes no file or writes a link.
    ///
    /// `{fixture}`, `{out}` and `{root}` are filled in with the absolute paths of the fixture, of an empty folder for
    /// the output, and of the suite. `{name}` is the fixture's name. The same are in `GOLDPATH_FIXTURE`,
    /// `GOLDPATH_OUT`, `GOLDPATH_ROOT` and `GOLDPATH_NAME`, which are easier to quote in a script.
    command: Option<Spanned<Vec<String>>>,
    /// A Terraform module's folder, from the suite's root. Each fixture's tfvars files are its inputs.
    module: Option<Spanned<String>>,
    /// Follow this example of the module: a folder, from the module's.
    example: Option<Spanned<String>>,
    /// With `example`: tfvars files that Terraform does not find by itself, from the module's folder.
    var_files: Vec<Spanned<String>>,
    /// Follow a run of this test file, from the module's folder.
    tftest: Option<Spanned<String>>,
    /// With `tftest`: the name of the run.
    run: Option<Spanned<String>>,
    /// Use the built-in generator, although the suite names another.
    builtin: bool,
    /// How long the command may run, such as "90s" or "5m". The default is "60s". Its whole process group is killed
    /// then, and also when it exits or goldpath ends.
    timeout: Option<Spanned<String>>,
    /// Keep what the command prints, as this file of the output.
    stdout: Option<Spanned<String>>,
    /// Variables to set for the command, filled in as `command` is. `TZ` is `UTC`, and `TMPDIR` is private.
    env: BTreeMap<String, String>,
    /// Variables that the command inherits, by name or glob. Otherwise it gets only `PATH` and `HOME`, and on Windows
    /// `SYSTEMROOT`, `COMSPEC`, `PATHEXT`, `USERPROFILE` and `APPDATA`.
    pass_env: Vec<Glob>,
}

impl GeneratorTable {
    fn take_scenario(&mut self) -> Result<Option<Scenario>> {
        let refuse =
            |message: &str, place: &Span, help: &str| Err(Diagnostic::error(message).at(place).help(help).into());
        let variable_files = std::mem::take(&mut self.var_files);
        if let (None, Some(file)) = (&self.example, variable_files.first()) {
            return refuse("`var-files` needs `example`", &file.span, "put other tfvars files in the fixture's folder");
        }
        match (self.example.take(), self.tftest.take(), self.run.take()) {
            (None, None, None) => Ok(None),
            (Some(folder), None, None) => Ok(Some(Scenario::Example { folder, variable_files })),
            (None, Some(file), Some(name)) => Ok(Some(Scenario::Run { file, name })),
            (Some(folder), ..) => refuse("a fixture follows an example or a run", &folder.span, "remove one of them"),
            (None, Some(only), None) | (None, None, Some(only)) => {
                refuse("`tftest` and `run` go together", &only.span, "name both the test file and the run in it")
            }
        }
    }
}

impl File {
    pub fn without_generator(self) -> Self {
        Self { generator: GeneratorTable::default(), ..self }
    }

    /// Whether it names an example or a run to follow.
    pub fn has_scenario(&self) -> bool {
        self.generator.example.is_some() || self.generator.tftest.is_some()
    }

    pub fn parse(source: &Source) -> Result<Self> {
        Self::read(&toml::parse(source)?)
    }

    fn read(document: &Node) -> Result<Self> {
        refuse_shell_line(document)?;
        document.parse()
    }
}

impl Config {
    /// These settings with those of a suite's file, or of `--config`, on top.
    pub fn with_file(self, source: &Source) -> Result<Self> {
        let document = toml::parse(source)?;
        if let Some(entry) = document.entries().iter().find(|entry| FIXTURE_KEYS.contains(&entry.key.as_str())) {
            let problem = Diagnostic::error(format!("`{}` is for one fixture", entry.key)).at(&entry.key_span);
            return Err(problem.help("move it to that fixture's fixture.toml").into());
        }
        self.with(File::read(&document)?)
    }

    /// Without the accepts and flows whose `case` is another.
    pub fn for_case(mut self, case: &str) -> Self {
        self.accepts.retain(|accept| accept.is_for(case));
        self.flow_rules.retain(|rule| rule.is_for(case));
        self
    }

    /// These settings with a file's on top: its values replace these, and its lists add to these.
    pub fn with(mut self, file: File) -> Result<Self> {
        self.golden = file.golden.unwrap_or(self.golden);
        self.expect_error = file.expect_error.map(error_pattern).transpose()?;
        self.strict = file.strict.unwrap_or(self.strict);
        self.validators = file.validate.as_ref().map_or(Ok(self.validators), validators)?;
        self.apply_generator(file.generator)?;
        self.test_data.extend(file.test_data);
        for Spanned { value, span } in file.accept {
            if value.reason.trim().is_empty() {
                let problem = Diagnostic::error("this [[accept]] gives no reason").at(&span.first_line());
                return Err(problem.help("say why the fault is tolerated, for whoever meets it next").into());
            }
            self.accepts.push(Accept { written: Some(span), ..value });
        }
        self.flow_rules.extend(file.flow.into_iter().map(|rule| FlowRule { written: Some(rule.span), ..rule.value }));
        let pattern = |written: Spanned<String>| Pattern { text: written.value, written: Some(written.span) };
        self.with_rules(file.compare, file.ignore.into_iter().map(pattern), file.redact.into_iter().map(pattern))
    }

    /// These settings with further rules for the comparison.
    pub fn with_rules(
        mut self,
        compare: Option<Compare>,
        ignore: impl Iterator<Item = Pattern>,
        redact: impl Iterator<Item = Pattern>,
    ) -> Result<Self> {
        let before = (self.compare, self.ignore.len(), self.redact.len());
        self.compare = compare.unwrap_or(self.compare);
        self.ignore.extend(ignore);
        self.redact.extend(redact);
        if before != (self.compare, self.ignore.len(), self.redact.len()) {
            self.rules = Rules::new(self.compare, self.ignore.clone(), self.redact.clone())?;
        }
        Ok(self)
    }

    /// Whether a fixture with these settings has an expected directory.
    pub fn keeps_golden(&self) -> bool {
        self.golden && self.expect_error.is_none()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.ignore.iter().chain(&self.redact)
    }

    fn apply_generator(&mut self, mut table: GeneratorTable) -> Result<()> {
        let scenario = table.take_scenario()?;
        if let Some(module) = table.module {
            if table.builtin || table.command.is_some() {
                let problem =
                    Diagnostic::error("a generator is one of `module`, `command` and `builtin`").at(&module.span);
                return Err(problem.help("remove all but one").into());
            }
            self.generator = Generator::Module(ModuleUnderTest::Shared(module));
        }
        match table.command {
            Some(command) if table.builtin => {
                let problem = Diagnostic::error("a generator cannot be both built in and a command").at(&command.span);
                return Err(problem.help("remove `builtin` or `command`").into());
            }
            Some(command) if command.is_empty() => {
                let problem = Diagnostic::error("the command is empty").at(&command.span);
                return Err(problem.help(r#"name a program and its arguments: ["sh", "render.sh", "{out}"]"#).into());
            }
            Some(command) => {
                self.generator = Generator::Command(command.value);
                self.command.stdout = None;
            }
            None if table.builtin => self.generator = Generator::BuiltIn,
            None => {}
        }
        if let Some(scenario) = scenario {
            let Generator::Module(ModuleUnderTest::Shared(module) | ModuleUnderTest::Following(module, _)) =
                &self.generator
            else {
                let (Scenario::Example { folder: path, .. } | Scenario::Run { file: path, .. }) = &scenario;
                let problem = Diagnostic::error("this path starts from a module, and none is named").at(&path.span);
                return Err(problem.help("add `module = \"DIR\"` under [generator], here or in goldpath.toml").into());
            };
            self.generator = Generator::Module(ModuleUnderTest::Following(module.clone(), scenario));
        }
        self.command.timeout = table.timeout.as_ref().map_or(Ok(self.command.timeout), timeout)?;
        if let Some(name) = &table.stdout {
            self.command.stdout = Some(output_file(name)?);
        }
        self.command.env.extend(table.env);
        self.command.pass_env.extend(table.pass_env);
        Ok(())
    }
}

/// The likeliest slip in a `[generator]` deserves more than "expected a list".
fn refuse_shell_line(document: &Node) -> Result<()> {
    let Some(command) = document.at("generator.command") else { return Ok(()) };
    let Some(line) = command.as_str() else { return Ok(()) };
    let words = Value::from(shlex::split(line).unwrap_or_default()).to_string().replace("\",\"", "\", \"");
    let problem = Diagnostic::error("the command must be a list, since no shell splits it").at(&command.span);
    Err(problem.help(format!(r#"write {words}, or ["sh", "-c", "..."] for a shell"#)).into())
}

fn validators(setting: &Spanned<String>) -> Result<&'static [Validator]> {
    match setting.as_str() {
        "false" => Ok(&[]),
        "true" => Ok(&[Validator::Tofu, Validator::Terraform]),
        "tofu" => Ok(&[Validator::Tofu]),
        "terraform" => Ok(&[Validator::Terraform]),
        other => {
            let problem = Diagnostic::error(format!("unknown value `{other}`")).at(&setting.span);
            Err(problem.help(suggest::choices(other, &["true", "false", "tofu", "terraform"])).into())
        }
    }
}

fn error_pattern(Spanned { value, span }: Spanned<String>) -> Result<Spanned<Regex>> {
    let value = RegexBuilder::new(&value).multi_line(true).build().map_err(|error| {
        let problem = Diagnostic::error(format!("`expect-error` is not a regular expression\n{error}")).at(&span);
        problem.help(r"write it in single quotes, with a backslash before a literal bracket: 'zone \(a\)'")
    })?;
    Ok(Spanned { value, span })
}

fn timeout(setting: &Spanned<String>) -> Result<Duration> {
    humantime::parse_duration(setting).ok().filter(|limit| !limit.is_zero()).ok_or_else(|| {
        let problem = Diagnostic::error(format!("`{}` is not a length of time", setting.value)).at(&setting.span);
        problem.help(r#"give a number above zero and its unit, such as "90s" or "5m""#).into()
    })
}

fn output_file(setting: &Spanned<String>) -> Result<TreePath> {
    let path = TreePath::new(setting);
    if !path.is_inside() || path == TreePath::root() {
        let problem = Diagnostic::error("`stdout` must name a file inside the output").at(&setting.span);
        return Err(problem.help(r#"give a plain name, such as "manifests.yaml""#).into());
    }
    Ok(path)
}
