//! Holds `src/` to the layout in `docs/architecture.md`. Test code may import anything.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module imports only from its own layer and from lower rows, so the layers of one row do not know each other.
/// It belongs to the longest name here that its path starts with.
const LAYERS: &[&[&str]] = &[
    &["cli", "fuzzing"],
    &["suite"],
    &["report"],
    &["generate", "diff"],
    &["check"],
    &["check::order"],
    &["check::boot", "check::network", "check::permissions"],
    &["check::network::trace"],
    &["check::network::model"],
    &["check::events"],
    &["check::programs"],
    &["check::model"],
    &["terraform", "userdata"],
    &["facts", "secrets"],
    &["document", "tree"],
    &["git", "gzip", "glob", "logic", "net", "short_names", "suggest", "wording"],
    &["built_in", "source"],
];

/// Imports that point down and are still wrong: a network carries packets whichever program sends them, a wait is
/// the same on any network, a trace is the same whatever it was read from, and a generator that knew the checker could agree with it by mistake.
const FORBIDDEN: &[(&str, &str)] = &[
    ("check::network", "check::programs"),
    ("check::network", "check::events"),
    ("check::order", "check::network"),
    ("check::boot", "check::network"),
    ("check::network::trace", "terraform"),
    ("check::network::model", "terraform"),
    ("generate", "check"),
];

/// Imports within a row. A k0sctl file lists its hosts as well as how they boot, so it has no cloud to meet.
const ALLOWED: &[(&str, &str)] = &[("check::boot::k0sctl", "check::network::sites")];

/// Modules that only one other area may import, besides their own layer. No judge can search a boot's transcript.
const PRIVATE: &[(&str, &str)] = &[
    ("userdata::transcript", "check::events::pass"),
    ("userdata::follow", "check::events::pass"),
    ("check::events::pass", "check::events"),
];

/// Words that a module's names and strings may not hold, in lower case.
const FOREIGN_WORDS: &[(&str, &[&str])] = &[
    ("check::network::aws", &["kops", "k3s"]),
    ("check::network::model", CLOUD_WORDS),
    ("check::network::trace", CLOUD_WORDS),
];

const CLOUD_WORDS: &[&str] =
    &["aws", "amazon", "ec2", "eks", "route53", "vpc", "hetzner", "hcloud", "google", "gcp", "gke"];

#[test]
fn the_source_keeps_to_its_layers() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let violations = Crate::read(&|file| fs::read_to_string(src.join(file)).ok()).violations();
    assert!(violations.is_empty(), "\n{}\n", Vec::from_iter(violations).join("\n"));
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    let violations = |boot: &str, aws: &str| {
        let read = |file: &str| match file {
            "lib.rs" => Some("mod check; mod source {}".to_owned()),
            "check/mod.rs" => Some("mod boot; mod programs {} mod network { pub mod aws; } use network::aws;".into()),
            "check/boot.rs" => Some(boot.to_owned()),
            "check/network/aws.rs" => Some(aws.to_owned()),
            _ => None,
        };
        Crate::read(&read).violations().len()
    };
    for boot in [
        "use crate::check::network::aws::Reader;",
        "use super::network;",
        "use crate::{source::Span, check::{Flow, network::{self, *}}};",
        "use super::aws::Reader;",
        "use crate::check as up; fn f() { up::network::trace() }",
        "mod inner { fn f() { println!(\"{}\", super::super::network::NAME) } }",
        "#[cfg(test)] use a::{b, c}; use super::network;",
    ] {
        assert_eq!(violations(boot, ""), 1, "{boot}");
    }
    for aws in ["use crate::check::programs;", "const TAG: &str = \"kOps.k8s.io\";", "fn is_k3s() {}"] {
        assert_eq!(violations("", aws), 1, "{aws}");
    }
    let boot = "use super::{Flow, programs}; // super::network\n #[cfg(test)] mod tests { use crate::check::network; }";
    assert_eq!(violations(boot, "/// As kOps does.\n use crate::source::Span;"), 0);
}

#[test]
fn only_the_pass_sees_the_transcript() {
    let violations = |module: &str| {
        let body = |own: &str| if own == module { "use crate::userdata::Step;" } else { "" };
        let lib = format!(
            "mod userdata {{ mod transcript {{}} pub use transcript::Step; }}
             mod check {{ mod boot {{ {} }} mod order {{ {} }} mod events {{ {} mod pass {{ {} }} }} }}",
            body("boot"),
            body("order"),
            body("events"),
            body("pass"),
        );
        Crate::read(&|_| Some(lib.clone())).violations().len()
    };
    assert_eq!(["boot", "order", "events", "pass"].map(violations), [1, 1, 1, 0]);
}

type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    paths: Vec<Segments>,
    /// What `use` brings in, by the name that it gets here.
    imports: BTreeMap<String, Segments>,
    /// Names and literals.
    words: Vec<String>,
}

struct Crate<'a> {
    read_file: &'a dyn Fn(&str) -> Option<String>,
    modules: BTreeMap<Segments, Module>,
}

impl<'a> Crate<'a> {
    fn read(read_file: &'a dyn Fn(&str) -> Option<String>) -> Self {
        let mut this = Self { read_file, modules: BTreeMap::new() };
        this.scan(&[], read_file("lib.rs").unwrap().parse().unwrap());
        this
    }

    fn module(&mut self, path: &[String]) -> &mut Module {
        self.modules.entry(path.to_vec()).or_default()
    }

    /// Reads tokens and not syntax, so as to see inside macro calls too.
    fn scan(&mut self, here: &[String], stream: TokenStream) {
        self.module(here);
        let tokens = Vec::from_iter(stream);
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Punct(_), [TokenTree::Group(attribute), item @ ..]) if is(first, "#") => {
                    if attribute.to_string().replace(' ', "") == "[cfg(test)]" { after_item(item) } else { item }
                }
                (TokenTree::Ident(word), [name, body, after @ ..]) if word == "mod" => {
                    let child = [here, &[name.to_string()]].concat();
                    let body = if let TokenTree::Group(body) = body { body.stream() } else { self.file_of(&child) };
                    self.scan(&child, body);
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => self.path(here, Vec::new(), after, true),
                (TokenTree::Ident(_), _) => self.path(here, Vec::new(), rest, false),
                (TokenTree::Group(group), _) => {
                    self.scan(here, group.stream());
                    after
                }
                _ => {
                    self.module(here).words.push(first.to_string());
                    after
                }
            };
        }
    }

    fn file_of(&self, module: &[String]) -> TokenStream {
        let stem = module.join("/");
        let text = [".rs", "/mod.rs"].iter().find_map(|ending| (self.read_file)(&format!("{stem}{ending}")));
        text.unwrap_or_else(|| panic!("no file for {stem}")).parse().unwrap()
    }

    /// Records the path or `use` tree at the start of `tokens`, and gives what follows it.
    fn path<'t>(
        &mut self,
        here: &[String],
        mut path: Segments,
        tokens: &'t [TokenTree],
        is_use: bool,
    ) -> &'t [TokenTree] {
        let [first, rest @ ..] = tokens else { return tokens };
        match first {
            TokenTree::Group(group) if is_use => {
                for branch in Vec::from_iter(group.stream()).split(|token| is(token, ",")) {
                    self.path(here, path.clone(), branch, true);
                }
                return rest;
            }
            TokenTree::Ident(name) if name != "self" || path.is_empty() => path.push(name.to_string()),
            _ => {}
        }
        let module = self.module(here);
        module.words.push(first.to_string());
        let name = match rest {
            [a, b, rest @ ..] if is(a, ":") && is(b, ":") => return self.path(here, path, rest, is_use),
            [word, alias, ..] if is(word, "as") => Some(alias.to_string()),
            _ => path.last().cloned(),
        };
        if let Some(name) = name.filter(|_| is_use && !is(first, "*")) {
            module.imports.insert(name, path.clone());
        }
        if is_use || path.len() > 1 {
            module.paths.push(path);
        }
        rest
    }

    /// The module in which `path` ends, following imports. Another crate's path stays where it starts.
    fn resolve(&self, from: &[String], path: &[String]) -> Segments {
        let [first, rest @ ..] = path else { return from.to_vec() };
        let child = [from, std::slice::from_ref(first)].concat();
        match (first.as_str(), self.modules[from].imports.get(first)) {
            ("crate", _) => self.resolve(&[], rest),
            ("super", _) => self.resolve(&from[..from.len() - 1], rest),
            ("self", _) => self.resolve(from, rest),
            _ if self.modules.contains_key(&child) => self.resolve(&child, rest),
            (_, Some(import)) if import[0] != *first => self.resolve(from, &[import, rest].concat()),
            _ => from.to_vec(),
        }
    }

    fn violations(&self) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        for (here, module) in self.modules.iter().filter(|(path, _)| !path.is_empty()) {
            let name = here.join("::");
            // What a folder's own `mod.rs` declares is shared by all that is inside it.
            let targets = module.paths.iter().map(|path| self.resolve(here, path)).filter(|to| !here.starts_with(to));
            for target in targets.map(|target| target.join("::")).filter(|target| !may_import(&name, target)) {
                found.insert(format!("{name} may not import {target}"));
            }
            let foreign = FOREIGN_WORDS.iter().filter(|(area, _)| is_in(&name, area)).flat_map(|(_, words)| *words);
            for word in foreign.filter(|word| module.words.iter().any(|it| it.to_lowercase().contains(**word))) {
                found.insert(format!("{name} may not speak of {word}"));
            }
        }
        found
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

fn after_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    tokens.iter().position(|token| is(token, ";") || is_body(token)).map_or(&[], |end| &tokens[end + 1..])
}

fn is_in(module: &str, area: &str) -> bool {
    module.strip_prefix(area).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// A module's row, and its layer in that row.
fn layer(module: &str) -> (usize, &'static str) {
    let layers = LAYERS.iter().enumerate().flat_map(|(row, layers)| layers.iter().map(move |layer| (row, *layer)));
    let longest = layers.filter(|(_, layer)| is_in(module, layer)).max_by_key(|(_, layer)| layer.len());
    longest.unwrap_or_else(|| panic!("{module} has no row in LAYERS"))
}

fn may_import(from: &str, to: &str) -> bool {
    let is_among = |pairs: &[(&str, &str)]| pairs.iter().any(|pair| is_in(from, pair.0) && is_in(to, pair.1));
    if let Some((private, owner)) = PRIVATE.iter().find(|(private, _)| is_in(to, private)) {
        let is_own = is_in(from, private) || (private.starts_with("userdata") && is_in(from, "userdata"));
        return is_own || is_in(from, owner);
    }
    is_among(ALLOWED) || !is_among(FORBIDDEN) && (layer(from) == layer(to) || layer(from).0 < layer(to).0)
}
