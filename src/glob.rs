//! Patterns for names, as users write them in filters and configuration.

use serde::Deserialize;

/// A pattern in which only `*` and `?` are special. Brackets are plain text, because IPv6
/// addresses and Terraform's instance keys are full of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct Glob(pub String);

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        wildmatch::WildMatch::new(&self.0).matches(text)
    }

    /// Whether it matches a file's path, its name, or a folder that holds it.
    pub fn names_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        self.matches(path) || self.matches(name) || folders.any(|folder| self.matches(folder))
    }
}

/// One glob or a list, of which any may match.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "expected a glob in quotes, or a list of them")]
pub enum Globs {
    One(Glob),
    Many(Vec<Glob>),
}

impl Globs {
    pub fn any(&self, test: impl Fn(&Glob) -> bool) -> bool {
        match self {
            Self::One(glob) => test(glob),
            Self::Many(globs) => globs.iter().any(test),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn only_star_and_question_mark_are_special() {
        for (pattern, text, matches) in [
            ("*.internal.*", "api.internal.example.com:443", true),
            ("[2001:db8::?]:*", "[2001:db8::a]:3988", true),
            ("a*b", "abcb", true),
            ("a*b", "abc", false),
            ("nodes", "nodes-a", false),
        ] {
            assert_eq!(Glob(pattern.into()).matches(text), matches, "{pattern} {text}");
        }
    }
}
