//! A kOps spec, gathered from one file or from many.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::edit::notation_of;
use super::{EditedDocument, FACTS_FILE, Files, InputEdit, SPEC_FILES};
use crate::built_in;
use crate::document::{self, Node, Notation};
use crate::source::{Base, Diagnostic, Result, Source, Span};
use crate::suggest;

/// Goes by the text, so that a file which does not parse is still reported, and other YAML is left alone.
static KIND: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "Cluster|InstanceGroup|SSHCredential|KubeSchedulerConfiguration";
    built_in::regex(&format!(r#"(?m)(?:^|[{{,]\s*|")kind"?:\s*["']?({kinds})(?-u:\b)"#))
});

#[derive(Clone)]
pub struct Spec {
    pub documents: Vec<Node>,
    /// Where to report what the spec as a whole lacks.
    pub start: Span,
    /// Those of a fixture's edits that were made in it.
    pub edits: Vec<InputEdit>,
}

/// One of a spec's files.
pub struct SpecFile {
    pub name: String,
    pub source: Source,
    layer: usize,
}

impl SpecFile {
    pub fn holds(&self, kind: &str) -> bool {
        kinds_in(&self.source).any(|found| found == kind)
    }
}

fn kinds_in(source: &Source) -> impl Iterator<Item = &str> {
    KIND.captures_iter(source.text()).filter_map(|found| Some(found.get(1)?.as_str()))
}

impl Spec {
    /// Whether a file has documents of kOps's own API. Cluster API has a `kind: Cluster` too.
    pub fn is_in(source: &Source) -> bool {
        let names_api =
            |line: &str| line.contains("apiVersion") && (line.contains("kops.k8s.io/v") || line.contains("kops/v"));
        kinds_in(source).next().is_some() && source.text().lines().any(names_api)
    }

    pub fn has_cluster(source: &Source) -> bool {
        Self::is_in(source) && kinds_in(source).any(|kind| kind == "Cluster")
    }

    pub fn parse(sources: &[Source]) -> Result<Self> {
        let documents = sources.iter().map(|source| document::documents(&source.whole()));
        let first = sources.first().cloned().unwrap_or_else(|| Source::new(Base::WorkingDirectory, "", ""));
        let documents = documents.flatten_ok().try_collect()?;
        Ok(Self { documents, start: first.whole().first_line(), edits: Vec::new() })
    }

    /// The spec in these files and folders.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut sources = Vec::new();
        for path in paths {
            if path.is_dir() {
                let parts = Files::of(path).spec_parts()?;
                if parts.is_empty() {
                    return Err(Diagnostic::error(format!("{} holds no kOps spec", path.display())).into());
                }
                sources.extend(parts.into_iter().map(|part| part.source));
            } else {
                sources.push(Source::read(path)?);
            }
        }
        Self::parse(&sources)
    }
}

impl Files {
    /// The files that hold kOps's documents, the Cluster's first.
    ///
    /// Beside a file with a spec's usual name, one with another Cluster is another spec, and is left out.
    pub fn spec_parts(&self) -> Result<Vec<SpecFile>> {
        let listing = self.listing()?;
        let named = SPEC_FILES.iter().filter_map(|name| listing.get_key_value(*name));
        let main = named.min_by_key(|(_, layer)| Reverse(**layer)).map(|(name, _)| name);
        let mut parts = Vec::new();
        for (name, &layer) in listing {
            if Some(name) == main {
                parts.extend(self.original(name)?.map(|source| SpecFile { name: name.clone(), source, layer }));
            } else if matches!(notation_of(name), Some(Notation::Yaml | Notation::Json))
                && name != FACTS_FILE
                && self.folders[layer].join(name).is_file()
                && let Some(source) = self.original(name)?
                && kinds_in(&source).next().is_some()
            {
                let part = SpecFile { name: name.clone(), source, layer };
                if main.is_none() || !part.holds("Cluster") {
                    parts.push(part);
                }
            }
        }
        if parts.len() > 1 {
            parts.sort_by_cached_key(|part| (Some(&part.name) != main, !part.holds("Cluster")));
        }
        Ok(parts)
    }

    /// The spec with its edits.
    pub fn spec(&self) -> Result<Spec> {
        let parts = self.spec_parts()?;
        let Some(main) = parts.first() else {
            let problem = Diagnostic::error(format!("{} has no {}", self.folder().display(), SPEC_FILES[0]));
            return Err(problem.help("add a kOps spec, or name a `command` under [generator] in goldpath.toml").into());
        };
        let mut documents: Vec<(&SpecFile, Node)> = Vec::new();
        for part in &parts {
            documents.extend(document::documents(&part.source.whole())?.into_iter().map(|node| (part, node)));
        }
        if parts.iter().any(|part| part.layer != main.layer) {
            drop_replaced(&mut documents);
        }
        let mut edits = Vec::new();
        for (layer, edit) in &self.edits {
            if edit.is_for_file(FACTS_FILE) || self.removes_a_file(edit) {
                continue;
            }
            if let EditedDocument::File(name) = &edit.target
                && parts.iter().all(|part| part.name != *name)
            {
                let names = parts.iter().map(|part| part.name.as_str()).chain([FACTS_FILE]).collect_vec();
                let problem = Diagnostic::error(format!("the built-in generator reads no file `{name}`"));
                return Err(problem.at(&edit.place).help(suggest::choices(name, &names)).into());
            }
            let is_in_scope =
                |part: &SpecFile| !matches!(&edit.target, EditedDocument::File(name) if *name != part.name);
            let candidates = documents.iter().enumerate().filter(|(_, (part, _))| is_in_scope(part));
            let index = match find_document(edit, candidates.map(|(index, (_, node))| (index, node))) {
                Ok(index) => index,
                Err(_) if *layer < main.layer => continue,
                Err(missing) => {
                    let group = self.new_group(edit).ok_or(missing)?;
                    let source = Source::new(Base::WorkingDirectory, "", group);
                    documents.push((main, document::single_document(&source.whole())?.placed_at(&edit.place)));
                    documents.len() - 1
                }
            };
            match &mut documents[index] {
                (part, _) if part.layer > *layer => continue,
                _ if edit.removes().is_some() => drop(documents.remove(index)),
                (_, node) => edit.apply(node)?,
            }
            edits.push(edit.clone());
        }
        let documents = documents.into_iter().map(|(_, node)| node).collect();
        Ok(Spec { documents, start: main.source.whole().first_line(), edits })
    }

    /// The YAML that starts the instance group which `edit` names. A misspelt name must stay an error, so only a
    /// group that some edit gives a role, or a whole `spec`, is new.
    pub(super) fn new_group(&self, edit: &InputEdit) -> Option<String> {
        let EditedDocument::Document(name) = &edit.target else { return None };
        let gives_a_role = |other: &InputEdit| matches!(other.path.to_string().as_str(), "spec" | "spec.role");
        let is_new = self.edits().any(|it| it.target == edit.target && it.value.is_some() && gives_a_role(it));
        let name = Notation::Yaml.quote(name);
        is_new.then(|| format!("apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\nmetadata:\n  name: {name}\n"))
    }
}

/// A document takes the place of one with its kind and name in a fixture that this one extends.
fn drop_replaced(documents: &mut Vec<(&SpecFile, Node)>) {
    let identity = |node: &Node| ["kind", "metadata.name"].map(|path| node.str_at(path).map(str::to_owned));
    let latest: HashMap<_, usize> =
        documents.iter().map(|(part, node)| (identity(node), part.layer)).into_grouping_map().max();
    documents.retain(|(part, node)| latest.get(&identity(node)) == Some(&part.layer));
}

/// The key of the document that `edit` is for: the one that it names, or else the Cluster or the first.
pub(super) fn find_document<'a, K: Copy>(
    edit: &InputEdit,
    documents: impl Iterator<Item = (K, &'a Node)>,
) -> Result<K> {
    let documents = documents.collect_vec();
    let EditedDocument::Document(name) = &edit.target else {
        let cluster = documents.iter().find(|(_, node)| node.str_at("kind") == Some("Cluster"));
        let none = || Diagnostic::error("there is no document to change").at(&edit.place).into();
        return cluster.or(documents.first()).map(|(key, _)| *key).ok_or_else(none);
    };
    let named = documents.iter().find(|(_, node)| node.str_at("metadata.name") == Some(name));
    named.map(|(key, _)| *key).ok_or_else(|| {
        let names = documents.iter().filter_map(|(_, node)| node.str_at("metadata.name")).collect_vec();
        let mut help = suggest::choices(name, &names);
        if edit.value.is_some() && documents.iter().any(|(_, node)| node.str_at("kind") == Some("Cluster")) {
            help += &format!("\nto add an instance group, set `{name}:spec.role` too");
        }
        Diagnostic::error(format!("there is no document named `{name}`")).at(&edit.place).help(help).into()
    })
}
