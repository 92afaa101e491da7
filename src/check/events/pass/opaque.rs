//! Steps whose work is not known: programs that are not in the table, and scripts that are not in the files.

use itertools::Itertools;

use super::proxy::Client;
use super::settings::setting_lines;
use super::{Followed, Invocation, downloads};
use crate::check::events::{Event, EventKind, Offer, Opaque, OpaqueForm, OpenPort};
use crate::check::model::url::Authority;
use crate::check::programs::Deed;
use crate::check::{Endpoint, Host};
use crate::userdata::{Hole, Step, Text};

/// More than these are a list of something other than peers.
const MAX_ADDRESSES: usize = 16;
/// Signs that code in another language dials, or runs commands.
const REACHES_OUT: [&str; 3] = ["://", "system(", "subprocess"];
/// The modules with which a line of Python only works on text.
const TEXT_MODULES: &str = "json sys re yaml base64 math random string secrets uuid hashlib ipaddress time datetime os";

/// A step for which the table has no command.
pub fn unknown(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    if let Some(why) = filled_in_later(boot, run) {
        return vec![unreadable(why)];
    }
    let path = run.path();
    if path.chars().all(Hole::is_mark) {
        // As in `eval "$(...)"`.
        return match boot.transcript.sources(path).first() {
            Some(source) if run.words.len() == 1 => printed_script(boot, run, *source),
            _ => script(boot, run, path, None),
        };
    }
    let is_join = run.arguments.operands.iter().take(2).any(|word| word.as_str() == "join");
    match run.script_from {
        Some(source) if run.is_script() || fetches_script(&boot.transcript.steps[source]) => {
            printed_script(boot, run, source)
        }
        _ if run.is_script() => script(boot, run, path, None),
        _ if is_join && run.program() == "k3sup" => described(boot, run, "k3sup", OpaqueForm::RemoteJoin),
        _ if is_join => described(boot, run, &format!("the join of `{}`", run.program()), OpaqueForm::Tool),
        _ => program(boot, run),
    }
}

pub fn program(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    described(boot, run, run.program(), OpaqueForm::Program)
}

pub fn container(boot: &Followed, run: &Invocation<'_>, image: &str) -> Vec<EventKind> {
    described(boot, run, image, OpaqueForm::Workload)
}

pub fn configured(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    script(boot, run, run.path(), None)
}

/// What a shell or another interpreter is given, where that could not be followed.
pub fn interpreted(boot: &Followed, run: &Invocation<'_>) -> Vec<EventKind> {
    if let Some(why) = filled_in_later(boot, run) {
        return vec![unreadable(why)];
    }
    if let Some(source) = run.script_from {
        return printed_script(boot, run, source);
    }
    let first = run.arguments.operands.first().filter(|operand| operand.as_str() != "-");
    let is_inline = run.arguments.has("-c -e -r -E") || run.program().ends_with("awk");
    match first {
        _ if run.arguments.has("-m") => program(boot, run),
        Some(code) if is_inline => inline_code(boot, run, code),
        Some(path) => script(boot, run, path, None),
        None => run.step.input.as_ref().map(|code| inline_code(boot, run, code)).unwrap_or_default(),
    }
}

/// A one-liner or a here-document in another language.
fn inline_code(boot: &Followed, run: &Invocation<'_>, code: &str) -> Vec<EventKind> {
    let is_filter = run.program().ends_with("awk") || run.arguments.has("-p -n");
    let signs = if is_filter { &REACHES_OUT[1..] } else { &REACHES_OUT[..] };
    if signs.iter().any(|sign| code.contains(sign)) {
        return described(boot, run, &format!("the code that `{}` is given", run.program()), OpaqueForm::Program);
    }
    let statements = code.split([';', '\n']).map(str::trim);
    let imports = statements.filter_map(|it| it.strip_prefix("import ").or(it.strip_prefix("from ")));
    let mut modules = imports.flat_map(|list| list.split(',')).filter_map(|it| it.trim().split([' ', '.']).next());
    let only_works_on_text = modules.all(|module| TEXT_MODULES.split(' ').contains(&module));
    if is_filter || (run.program().starts_with("python") && only_works_on_text) {
        return Vec::new();
    }
    program(boot, run)
}

fn fetches_script(download: &Step) -> bool {
    download.arguments().iter().any(|word| word.contains("://") && (word.ends_with(".sh") || word.ends_with(".py")))
}

/// A script that the step with the index `source` downloads or prints.
fn printed_script(boot: &Followed, run: &Invocation<'_>, source: usize) -> Vec<EventKind> {
    let source = Invocation::of(source, &boot.transcript.steps[source]);
    if source.does(|deed| matches!(deed, Deed::PrintsSettings)) {
        return Vec::new();
    }
    let from = downloads::fetched(boot, &source);
    match source.words.iter().find(|word| word.contains("://")) {
        Some(url) => script(boot, run, url, from),
        None => script(boot, run, &format!("what `{}` prints", source.program()), from),
    }
}

fn script(boot: &Followed, run: &Invocation<'_>, name: &str, from: Option<Endpoint>) -> Vec<EventKind> {
    // A boot is over before its cron jobs run, so its join is in none of them.
    let is_program = run.step.scheduled || own_code(boot, run, name).is_some();
    described(boot, run, name, if is_program { OpaqueForm::Program } else { OpaqueForm::Script(from) })
}

/// The file at `path`, if the boot writes it out in another language than the shell's. It is then a program like any.
fn own_code<'a>(boot: &'a Followed, run: &'a Invocation<'a>, path: &str) -> Option<&'a Text> {
    let code = &boot.transcript.file(path)?.text;
    let first_line = code.lines().next()?;
    let is_for_shell = match run.row {
        Some(_) => run.is_script(),
        None => !first_line.starts_with("#!") || first_line.contains("sh"),
    };
    (!is_for_shell && boot.is_known(first_line)).then_some(code)
}

/// The opaque step with all that it is pointed at, and the ports that it may listen on.
fn described(boot: &Followed, run: &Invocation<'_>, name: &str, form: OpaqueForm) -> Vec<EventKind> {
    let arguments = run.own_words().get(1..).unwrap_or_default();
    let paths = arguments.iter().filter_map(|word| word.rsplit('=').next()).filter(|path| path.starts_with("/etc/"));
    let configs = boot.files(None, &paths.unique().join(" "));
    let files = configs.into_iter().map(|(_, text)| text).chain(own_code(boot, run, name));
    let mut addresses = inside_addresses(boot, arguments.iter().chain(&run.step.input).chain(files));
    let client = Client::of(boot, run);
    if !matches!(form, OpaqueForm::Workload) {
        let urls = arguments.iter().flat_map(addresses_in).filter(|it| it.contains("://") && !boot.is_inside(it));
        let hops = urls.take(MAX_ADDRESSES).flat_map(|url| client.first_hops(&url));
        addresses.extend(hops.filter(|hop| !matches!(hop.host, Host::Unknown { .. }) && !boot.is_own(&hop.host)));
    }
    let hops = client.first_hops(&client.built_in(&format!("https://{}", Opaque::SOME_PUBLIC_HOST)));
    let proxy = hops.into_iter().find(Endpoint::is_proxy);

    let numbers = arguments.iter().flat_map(|word| word.split([':', '=', '/'])).filter_map(|part| part.parse().ok());
    let listeners = numbers.unique().map(|port| EventKind::Serves(OpenPort { port, offer: Offer::Unknown }));
    let opaque = Opaque { name: boot.spell(name), form, addresses, proxy };
    [EventKind::Opaque(opaque)].into_iter().chain(listeners).collect()
}

/// Each `HOST:PORT` of another machine or service inside the network.
pub fn inside_addresses<'t>(boot: &Followed, texts: impl Iterator<Item = &'t Text>) -> Vec<Endpoint> {
    let inside = texts.flat_map(addresses_in).filter(|address| boot.is_inside(address));
    let endpoints = inside.map(|address| boot.endpoint(&address, 0));
    let others = endpoints.filter(|endpoint| endpoint.host.is_address() && !boot.is_own(&endpoint.host));
    others.unique_by(Endpoint::to_string).take(MAX_ADDRESSES).collect()
}

/// The words that have a port. Proxies are left out, as each program's row says which one it takes.
fn addresses_in(text: &Text) -> impl Iterator<Item = Text> {
    let lines = setting_lines(text).filter(|line| line.contains(':') && !line.to_ascii_lowercase().contains("proxy="));
    let words = lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'=,;()[]".contains(c)));
    words.filter(|word| Authority::parse(word).port_number().is_some()).map(|word| text.part(word))
}

/// Why the command is not known, if all of it is filled in later, as a join command from a parameter store is.
fn filled_in_later(boot: &Followed, run: &Invocation<'_>) -> Option<Host> {
    let program = run.words.first()?;
    if run.script_from.is_none() && program.contains(['/', '=', '-']) {
        return None;
    }
    if let Some(missing) = boot.missing_value(program) {
        return Some(missing);
    }
    let sources = boot.sources(program).chain(run.script_from.map(|index| &boot.transcript.steps[index]));
    let store = sources.flat_map(Step::arguments).find(|word| matches!(word.as_str(), "ssm" | "secretsmanager"));
    let reason = match store {
        Some(store) => format!("this command is fetched from {} at boot", store.as_str()),
        None => format!("`{}` is known only after apply", boot.placeholders(program).next()?.symbol),
    };
    Some(Host::Unknown { reason, help: "write the command in the user-data, and fetch only its token".to_owned() })
}

fn unreadable(why: Host) -> EventKind {
    EventKind::Opaque(Opaque::new("the rest of its user-data", OpaqueForm::Unreadable(why)))
}

/// An event for each stretch that the shell reader could not follow.
pub fn gaps(boot: &Followed) -> Vec<Event> {
    if boot.transcript.gaps.is_empty() {
        return Vec::new();
    }
    // A value that stands for whole lines is the likeliest reason that the text cannot be parsed.
    let mut lines = boot.given.script.iter().flat_map(|script| script.text().lines());
    let missing = lines.find_map(|line| boot.missing_value(line.split_whitespace().next()?));
    let mut events = Vec::new();
    for gap in &boot.transcript.gaps {
        let help = "correct the user-data, or accept this unknown".to_owned();
        let why = missing.clone().unwrap_or_else(|| Host::Unknown { reason: boot.spell(&gap.reason), help });
        events.push(Event::stated(unreadable(why), boot.locate(gap.place.as_ref())));
    }
    events
}
