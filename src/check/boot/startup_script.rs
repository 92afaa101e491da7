//! Google Cloud's startup scripts. The guest agent runs them with Bash, beside whatever cloud-init does with user-data.

use super::{MachineBoot, Unread};
use crate::check::events::Task;
use crate::check::model::url::Authority;
use crate::check::{Endpoint, Host, Machine, Need, Obstacle};
use crate::terraform::{Script, Value};

const SCRIPT: &str = "startup-script";
const URL: &str = "startup-script-url";
/// Where Google's own tools sign their calls with the machine's service account.
const APIS: [&str; 2] = ["www.googleapis.com", "storage.googleapis.com"];

/// How the formats start that only cloud-init or Ignition reads.
const OTHER_FORMATS: [(&str, &str); 3] = [
    ("#cloud-config", "a cloud-config"),
    ("## template: jinja", "a template for cloud-init"),
    ("{\"ignition\"", "an Ignition config"),
];

pub fn is_given(machine: &Machine<'_>) -> bool {
    machine.metadata_at(SCRIPT).or(machine.metadata_at(URL)).is_some()
}

/// The script, if it is one for a shell.
pub fn task(machine: &Machine<'_>) -> Option<Task> {
    let script = machine.metadata_at(SCRIPT)?;
    (other_format(script).is_none() && other_interpreter(script).is_none()).then(|| Task::Run(vec![script.clone()]))
}

/// Adds to `boot` what [`task`] leaves out.
pub fn add_the_rest(machine: &Machine<'_>, boot: &mut MachineBoot) {
    if let Some(url) = machine.metadata_at(URL) {
        boot.needs.push(Need::download("its startup script", server_of(url)));
        boot.unread.push(Unread::at(url, url.to_string(), true));
    }
    let is_api = |to: &Endpoint| matches!(&to.host, Host::Name(name) if APIS.contains(&name.as_str()));
    let is_on_google = machine.resource.is_some_and(|resource| resource.address.kind().starts_with("google_"));
    if is_on_google && boot.needs.iter().flat_map(|need| &need.endpoints).any(is_api) {
        boot.notes.push("permissions not checked: Google's IAM and access scopes are not read".to_owned());
    }
    let Some(script) = machine.metadata_at(SCRIPT) else { return };
    if let Some(interpreter) = other_interpreter(script) {
        boot.unread.push(Unread::at(script, format!("the startup script for {interpreter}"), false));
    }
    if let Some(format) = other_format(script) {
        let reason = format!("this is {format}, but a startup script goes to Bash as it is");
        let help = "give a plain shell script, or put this under the metadata key `user-data`";
        let obstacle = Obstacle::bad_config(reason, help).at(script.span().first_line());
        let obstacle = obstacle.headline(format!("{} does not run its startup script", machine.source.name));
        boot.flows.push(machine.complaint("its startup script", obstacle));
    }
}

fn other_format(script: &Value) -> Option<&'static str> {
    if script.is_encoded() {
        return Some("base64");
    }
    let script = Script::new(script);
    // Bash finds no command in the headers of a MIME message, and goes on to run its shell scripts.
    let is_for_bash = |line: &str| !line.contains("text/cloud-") && !line.contains("base64");
    let mut headers = script.text().lines().filter(|line| line.starts_with("Content-"));
    if script.text().trim_start().starts_with("Content-Type:") && !headers.all(is_for_bash) {
        return Some("a MIME message for cloud-init");
    }
    OTHER_FORMATS.iter().find(|(start, _)| script.text().trim_start().starts_with(start)).map(|(_, format)| *format)
}

/// The program in a `#!` line, unless it is a shell.
fn other_interpreter(script: &Value) -> Option<String> {
    let script = script.script();
    let line = script.text().trim_start().lines().next()?.strip_prefix("#!")?;
    let program = line.split([' ', '/']).rfind(|word| !word.is_empty() && !word.starts_with('-'))?;
    (!line.split([' ', '/']).any(|word| word.ends_with("sh"))).then(|| program.to_owned())
}

fn server_of(url: &Value) -> Endpoint {
    let text = url.spelled();
    let authority = Authority::parse(&text);
    let endpoint = match url.why_unknown() {
        _ if text.starts_with("gs://") => Endpoint::https("storage.googleapis.com"),
        Some(why) if authority.host.contains("${") => {
            Endpoint::tcp(Host::Unknown { reason: why.to_string(), help: why.help() }, 443)
        }
        _ => authority.endpoint(443),
    };
    endpoint.written_at(url.span().first_line())
}
