//! The actions that a command of the AWS CLI, or a pull from ECR, asks IAM for, and what it names.

use super::{Followed, Invocation, images};
use crate::check::programs::{Deed, SignedCommand, table};
use crate::check::{ApiCall, CallSubject, GivenName, Host, Need};
use crate::terraform::Value;
use crate::userdata::{Hole, Step, Text, Transcript};

/// The canned ACLs that give nobody else anything, which S3 may take without `s3:PutObjectAcl`.
const OWNERS_ACLS: [&str; 2] = ["private", "bucket-owner-full-control"];

/// Whether the boot may sign with something other than the machine's role. Where that comes from is not followed.
pub fn sets_up_credentials(transcript: &Transcript) -> bool {
    let has_sign = |text: &str| table().aws.credential_signs.iter().any(|sign| text.contains(sign));
    let in_steps = transcript.steps.iter().flat_map(|step| &step.words).any(|word| has_sign(word));
    in_steps || transcript.files.iter().any(|(path, file)| has_sign(path) || has_sign(&file.text))
}

impl Followed {
    pub fn sets_up_credentials(&self) -> bool {
        self.edits.sets_up_credentials
    }
}

/// The calls of a command that dials `need` and signs with the machine's role.
pub fn of(boot: &Followed, run: &Invocation<'_>, need: &Need) -> Vec<ApiCall> {
    if run.does(|deed| matches!(deed, Deed::AwsCli)) {
        return of_cli(boot, run, need);
    }
    if run.does(|deed| matches!(deed, Deed::Pulls | Deed::RunsContainer)) {
        return of_pull(boot, run, need);
    }
    Vec::new()
}

fn signs_with_role(boot: &Followed, run: &Invocation<'_>) -> bool {
    !boot.sets_up_credentials() && boot.setting(Some(run), &table().aws.credentials, "").is_none()
}

/// A pull has the permissions of whoever asked ECR for the password.
fn of_pull(boot: &Followed, run: &Invocation<'_>, need: &Need) -> Vec<ApiCall> {
    let Some((_, [image, ..])) = run.command() else { return Vec::new() };
    let has_mirrors = need.endpoints.len() > 1;
    if has_mirrors || !images::is_in_ecr(boot, image) {
        return Vec::new();
    }
    let is_login = |step: &Step| step.program() == "aws" && step.words.iter().any(|word| word.starts_with("get-login"));
    let earlier = &boot.transcript.steps[..run.index];
    let Some(login) = earlier.iter().rposition(is_login) else { return Vec::new() };
    if !signs_with_role(boot, &Invocation::of(login, &earlier[login])) {
        return Vec::new();
    }
    let command = CliCommand { boot, run, need, region: None };
    let call = |action| command.call(action, CallSubject::Image, command.name(image, true));
    vec![call("ecr:BatchGetImage"), call("ecr:GetDownloadUrlForLayer")]
}

fn of_cli(boot: &Followed, run: &Invocation<'_>, need: &Need) -> Vec<ApiCall> {
    let cli = &table().aws;
    if !signs_with_role(boot, run) || !goes_to_aws(need) {
        return Vec::new();
    }
    let region = boot.setting(Some(run), &cli.region, "").filter(|region| boot.is_known(region));
    let command = CliCommand { boot, run, need, region: region.map(|region| region.to_string()) };
    if let Some(operands) = run.arguments.after("s3") {
        return command.of_s3(operands);
    }
    match cli.calls.iter().find_map(|row| Some((row, run.arguments.after(&row.is)?))) {
        Some((row, operands)) => command.of_row(row, operands),
        None => vec![command.by_its_name()],
    }
}

/// Another provider's S3 takes other credentials.
fn goes_to_aws(need: &Need) -> bool {
    let Some(first) = need.endpoints.first() else { return false };
    let target = first.request.onward.first().unwrap_or(first);
    matches!(&target.host, Host::Name(name) if name.contains(".amazonaws.com") || name.ends_with(".api.aws"))
}

struct CliCommand<'c> {
    boot: &'c Followed,
    run: &'c Invocation<'c>,
    need: &'c Need,
    region: Option<String>,
}

impl CliCommand<'_> {
    fn call(&self, action: &str, subject: CallSubject, name: Option<GivenName>) -> ApiCall {
        let written = self.boot.line_of(self.run.step);
        ApiCall { name, written, region: self.region.clone(), ..ApiCall::over(self.need, action, subject) }
    }

    /// As much of `text` as is known before the boot.
    fn name(&self, text: &str, is_whole: bool) -> Option<GivenName> {
        let known = text.split(Hole::is_mark).next().unwrap_or_default();
        let place = self.boot.line_of(self.run.step)?;
        let value = match &self.boot.given.script {
            Some(script) => script.restore(known, &place),
            None => Value::string(known, &place),
        };
        Some(GivenName { text: value, is_whole: is_whole && known.len() == text.len() })
    }

    fn of_row(&self, row: &SignedCommand, operands: &[Text]) -> Vec<ApiCall> {
        let arguments = &self.run.arguments;
        let decrypts = row.on == CallSubject::Parameter && arguments.has("--with-decryption");
        let subject = if decrypts { CallSubject::DecryptedParameter } else { row.on };
        let parts: Option<Vec<&str>> =
            row.named_by.iter().map(|option| Some(arguments.value(option)?.as_str())).collect();
        let Some(first) = parts.filter(|parts| !parts.is_empty()).map(|parts| parts.join("/")) else {
            return vec![self.call(&row.action, subject, None)];
        };
        // The rest of a list comes as operands.
        let further = if row.named_by.has("--names") { operands } else { &[] };
        let names = [first.as_str()].into_iter().chain(further.iter().map(Text::as_str));
        names.map(|name| self.call(&row.action, subject, self.name(name, !row.is_prefix))).collect()
    }

    /// `ec2 describe-tags` asks for `ec2:DescribeTags`.
    fn by_its_name(&self) -> ApiCall {
        let word =
            |at: usize| self.run.arguments.operands.get(at).map(|word| self.boot.spell(word)).unwrap_or_default();
        let (command, operation) = (word(0), word(1));
        let service = table().aws.prefixes.get(&command).unwrap_or(&command);
        let mut action = format!("{service}:");
        for part in operation.split('-') {
            let mut letters = part.chars();
            action.extend(letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters));
        }
        let takes_no_resource = matches!(service.as_str(), "ec2" | "autoscaling" | "elasticloadbalancing")
            && operation.starts_with("describe-");
        self.call(&action, if takes_no_resource { CallSubject::Nothing } else { CallSubject::Unspecified }, None)
    }

    /// `aws s3` makes other calls by which of its operands are in a bucket.
    fn of_s3(&self, operands: &[Text]) -> Vec<ApiCall> {
        let Some((verb, places)) = operands.split_first() else { return Vec::new() };
        let in_bucket = |at: usize| places.get(at)?.strip_prefix("s3://");
        let list = |path| self.call("s3:ListBucket", CallSubject::Bucket, self.name(path, true));
        let is_recursive = verb.as_str() == "sync" || self.run.arguments.has("--recursive");
        let mut calls = Vec::new();
        if let Some(source) = in_bucket(0) {
            let actions: &[&str] = match (verb.as_str(), places.len()) {
                ("cp" | "sync", 2) => &["s3:GetObject"],
                ("mv", 2) => &["s3:GetObject", "s3:DeleteObject"],
                ("rm", 1) => &["s3:DeleteObject"],
                _ => &[],
            };
            if verb.as_str() == "ls" || (is_recursive && !actions.is_empty()) {
                calls.push(list(source));
            }
            let name = if is_recursive { self.anything_in(source) } else { self.name(source, true) };
            calls.extend(actions.iter().map(|action| self.call(action, CallSubject::Object, name.clone())));
        }
        if let ("cp" | "mv" | "sync", [source, _], Some(target)) = (verb.as_str(), places, in_bucket(1)) {
            calls.extend(self.upload(if is_recursive {
                self.anything_in(target)
            } else {
                self.key_for(source, target)
            }));
        }
        if calls.is_empty() {
            calls.push(self.call("s3:*", CallSubject::Unspecified, None));
        }
        calls
    }

    fn anything_in(&self, folder: &str) -> Option<GivenName> {
        self.name(&format!("{}/", folder.trim_end_matches('/')), false)
    }

    /// A file that is copied into a folder keeps its name.
    fn key_for(&self, source: &str, target: &str) -> Option<GivenName> {
        if target.contains('/') && !target.ends_with('/') {
            return self.name(target, true);
        }
        let file = source.rsplit('/').next().unwrap_or_default();
        if !self.boot.is_known(file) || file.contains(['*', '?', '[']) {
            return self.anything_in(target);
        }
        self.name(&format!("{}/{file}", target.trim_end_matches('/')), true)
    }

    fn upload(&self, key: Option<GivenName>) -> Vec<ApiCall> {
        let arguments = &self.run.arguments;
        let subject = if arguments.has("--sse --sse-c") { CallSubject::Object } else { CallSubject::Upload };
        let mut calls = vec![self.call("s3:PutObject", subject, key.clone())];
        let acl = arguments.value("--acl");
        if acl.is_some_and(|acl| self.boot.is_known(acl) && !OWNERS_ACLS.contains(&acl.as_str())) {
            calls.push(self.call("s3:PutObjectAcl", CallSubject::Object, key));
        }
        calls
    }
}
