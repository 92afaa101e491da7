//! Names and ARNs of which parts are known only after apply, and whether a policy's pattern covers one.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use crate::logic::{Truth, Undecided, all};

/// AWS takes no longer ARN, and matching takes time with the square of the length.
const MAX_LENGTH: usize = 2048;

/// Text with gaps in it. As a pattern, its `*` and `?` are wildcards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OpenName(Vec<NamePart>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum NamePart {
    Char(char),
    /// Two gaps that are shown alike hold the same text, unless their kind is `Unknown`.
    Gap(GapKind, Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// Any text, and not the same wherever it stands.
    Unknown,
    Text,
    /// Text without a slash or a colon.
    Word,
    /// A word that AWS or Terraform makes up for one resource, and so for no other.
    Generated,
    /// An account or a region.
    Scope,
    /// One letter or digit.
    Letter,
}

/// What to make of an open account or region beside one that is written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scopes {
    Match,
    MayMatch,
}

impl From<&str> for OpenName {
    fn from(text: &str) -> Self {
        if text.is_ascii() {
            // Bytes say how many they are, so the list is allocated once.
            return Self(text.bytes().map(|byte| NamePart::Char(byte.into())).collect());
        }
        Self(text.chars().map(NamePart::Char).collect())
    }
}

impl OpenName {
    pub fn gap(kind: GapKind, shown: impl Into<String>) -> Self {
        Self(vec![NamePart::Gap(kind, shown.into().into())])
    }

    pub fn anything() -> Self {
        Self::gap(GapKind::Unknown, "*")
    }

    pub fn account() -> Self {
        Self::gap(GapKind::Scope, "ACCOUNT")
    }

    pub fn region(known: Option<&str>) -> Self {
        known.map_or_else(|| Self::gap(GapKind::Scope, "REGION"), Self::from)
    }

    /// The start of an ARN in the account of the files, up to where the resource is named.
    pub fn arn(service: &str, region: Self) -> Self {
        Self::from("arn:aws:").then(service).then(":").then(region).then(":").then(Self::account()).then(":")
    }

    pub fn then(mut self, more: impl Into<Self>) -> Self {
        if self.is_empty() {
            return more.into();
        }
        self.0.append(&mut more.into().0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_known(&self) -> bool {
        self.0.iter().all(|part| matches!(part, NamePart::Char(_)))
    }

    /// Whether it has a gap that may hold anything, separators too.
    pub fn has_free_text(&self) -> bool {
        self.0.iter().any(NamePart::is_free_text)
    }

    /// Whether it starts with a gap that may hold anything, so that not even its form is known.
    pub fn starts_with_free_text(&self) -> bool {
        self.0.first().is_some_and(NamePart::is_free_text)
    }

    pub fn is_wholly_unknown(&self) -> bool {
        matches!(self.0[..], [NamePart::Gap(GapKind::Unknown, _)])
    }

    pub fn starts_with(&self, start: &str) -> bool {
        let mut parts = self.0.iter();
        start.chars().all(|c| parts.next() == Some(&NamePart::Char(c)))
    }

    pub fn strip_prefix(&self, start: &str) -> Option<Self> {
        self.starts_with(start).then(|| Self(self.0[start.chars().count()..].to_vec()))
    }

    /// Gaps are taken to hold no separator.
    pub fn split(&self, is_separator: impl Fn(char) -> bool) -> Vec<Self> {
        let fields = self.0.split(|part| matches!(part, NamePart::Char(c) if is_separator(*c)));
        fields.map(|field| Self(field.to_vec())).collect()
    }

    pub fn split_once(&self, separator: char) -> Option<(Self, Self)> {
        let at = self.0.iter().position(|part| *part == NamePart::Char(separator))?;
        Some((Self(self.0[..at].to_vec()), Self(self.0[at + 1..].to_vec())))
    }

    /// What comes before the first separator, or all of it.
    pub fn before(&self, separator: char) -> Self {
        self.split_once(separator).map_or_else(|| self.clone(), |(start, _)| start)
    }

    pub fn join(fields: &[Self], separator: char) -> Self {
        let fields: Vec<&[NamePart]> = fields.iter().map(|field| field.0.as_slice()).collect();
        Self(fields.join(&NamePart::Char(separator)))
    }

    pub fn into_lowercase(mut self) -> Self {
        for part in &mut self.0 {
            if let NamePart::Char(c) = part {
                c.make_ascii_lowercase();
            }
        }
        self
    }

    /// An ARN in one spelling: the partition is `aws`, and a region or account that is one gap is an open one.
    pub fn normalized(self) -> Self {
        let is_normal = self.starts_with("arn:aws:") && self.is_known();
        if is_normal || !self.starts_with("arn:") {
            return self;
        }
        let mut fields = self.split(|c| c == ':');
        let is_one_gap = |field: &Self| matches!(field.0[..], [NamePart::Gap(..)]);
        if let [_, partition, _, region, account, _, ..] = &mut fields[..] {
            *partition = "aws".into();
            if is_one_gap(region) {
                *region = Self::region(None);
            }
            if is_one_gap(account) {
                *account = Self::account();
            }
        }
        Self::join(&fields, ':')
    }

    /// Whether this pattern matches `subject` whatever the gaps hold, or matches it for nothing that they may hold.
    pub fn covers(&self, subject: &Self, scopes: Scopes) -> Truth {
        // Most patterns are plainly another name, which is quick to tell.
        for pair in self.0.iter().zip(&subject.0) {
            match pair {
                (NamePart::Char('*' | '?') | NamePart::Gap(..), _) | (_, NamePart::Gap(..)) => break,
                (NamePart::Char(own), NamePart::Char(other)) if own != other => return Ok(false),
                _ => {}
            }
        }
        // A wildcard for a region or an account does not reach into a gap in the resource's own name.
        if let (Some(own), Some(other)) = (self.start_of_resource(), subject.start_of_resource()) {
            let (own, other) = (self.0.split_at(own), subject.0.split_at(other));
            return match covers(own.1, other.1, scopes) {
                Ok(false) => Ok(false),
                resource => all([resource, covers(own.0, other.0, scopes)]),
            };
        }
        covers(&self.0, &subject.0, scopes)
    }

    /// Where the last part of an ARN starts, if it has a service, a region and an account before that.
    fn start_of_resource(&self) -> Option<usize> {
        let mut colons = self.0.iter().positions(|part| *part == NamePart::Char(':'));
        let (account, resource) = (colons.nth(3)? + 1, colons.next()?);
        let is_account = self.0[account..resource].iter().all(|part| !matches!(part, NamePart::Char('a'..='z')));
        let is_plain = self.starts_with("arn:") && !self.0[..resource].iter().any(NamePart::is_free_text);
        (is_account && is_plain).then_some(resource + 1)
    }
}

fn covers(pattern: &[NamePart], subject: &[NamePart], scopes: Scopes) -> Truth {
    let pairs = pattern.iter().zip(subject);
    let shared = pairs.take_while(|(own, other)| !own.is_wildcard() && own.is_same_as(other)).count();
    let (pattern, subject) = (&pattern[shared..], &subject[shared..]);
    match (pattern, subject) {
        ([], []) | ([NamePart::Char('*')], _) => return Ok(true),
        ([own @ NamePart::Char(_), ..], [NamePart::Char(_), ..]) if !own.is_wildcard() => return Ok(false),
        ([NamePart::Gap(GapKind::Generated, _), ..], [NamePart::Gap(GapKind::Generated, _), ..]) => return Ok(false),
        _ => {}
    }
    if pattern.len().max(subject.len()) > MAX_LENGTH {
        return Err(Undecided);
    }
    if Alignment::Certain(scopes).exists(pattern, subject) {
        return Ok(true);
    }
    if Alignment::Possible.exists(pattern, subject) { Err(Undecided) } else { Ok(false) }
}

impl NamePart {
    fn is_wildcard(&self) -> bool {
        matches!(self, Self::Char('*' | '?'))
    }

    fn is_free_text(&self) -> bool {
        matches!(self, Self::Gap(GapKind::Unknown | GapKind::Text, _))
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self == other && !matches!(self, Self::Gap(GapKind::Unknown, _))
    }

    fn may_be_separator(&self) -> bool {
        self.is_free_text() || matches!(self, Self::Char(':' | '/'))
    }
}

/// A way to lay a pattern beside a subject, so that each part meets its like.
#[derive(Clone, Copy)]
enum Alignment {
    /// One that holds whatever is in the gaps.
    Certain(Scopes),
    /// One that holds for some text in the gaps.
    Possible,
}

impl Alignment {
    fn exists(self, pattern: &[NamePart], subject: &[NamePart]) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![(0, 0)];
        while let Some((p, s)) = pending.pop() {
            if p == pattern.len() && s == subject.len() {
                return true;
            }
            if !seen.insert((p, s)) {
                continue;
            }
            let own_stretches = pattern.get(p).is_some_and(|own| *own == NamePart::Char('*') || self.stretches(own));
            let other_stretches = subject.get(s).is_some_and(|other| self.stretches(other));
            if own_stretches {
                pending.push((p + 1, s));
            }
            if other_stretches {
                pending.push((p, s + 1));
            }
            if let (Some(own), Some(other)) = (pattern.get(p), subject.get(s))
                && self.meets(own, other)
            {
                pending.push((p + usize::from(!own_stretches), s + usize::from(!other_stretches)));
            }
        }
        false
    }

    /// Whether a gap may meet any number of parts.
    fn stretches(self, part: &NamePart) -> bool {
        let NamePart::Gap(kind, _) = part else { return false };
        match self {
            Self::Certain(scopes) => *kind == GapKind::Scope && scopes == Scopes::Match,
            Self::Possible => *kind != GapKind::Letter,
        }
    }

    fn meets(self, own: &NamePart, other: &NamePart) -> bool {
        use NamePart::{Char, Gap};
        match (self, own, other) {
            (_, Char('*'), _) | (Self::Possible, Char('?'), _) => true,
            (_, Char('?'), Char(_) | Gap(GapKind::Letter, _)) => true,
            (Self::Certain(Scopes::Match), Gap(GapKind::Scope, _), part)
            | (Self::Certain(Scopes::Match), part, Gap(GapKind::Scope, _)) => !part.may_be_separator(),
            (Self::Certain(_), ..) | (_, Char(_), Char(_)) => own.is_same_as(other),
            (Self::Possible, gap @ Gap(..), Char(c)) | (Self::Possible, Char(c), gap @ Gap(..)) => {
                gap.is_free_text() || !matches!(c, ':' | '/')
            }
            (Self::Possible, Gap(..), Gap(..)) => true,
        }
    }
}

impl fmt::Display for OpenName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            NamePart::Char(c) => fmt::Write::write_char(f, *c),
            NamePart::Gap(_, shown) => f.write_str(shown),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `U`, `T`, `W`, `S` and `L` are gaps of those kinds, and `G` and `H` are the generated names of two resources.
    fn name(text: &str) -> OpenName {
        let part = |c: char| match c {
            'U' => OpenName::anything(),
            'T' => OpenName::gap(GapKind::Text, c),
            'W' => OpenName::gap(GapKind::Word, c),
            'G' | 'H' => OpenName::gap(GapKind::Generated, c),
            'S' => OpenName::account(),
            'L' => OpenName::gap(GapKind::Letter, c),
            _ => c.to_string().as_str().into(),
        };
        text.chars().map(part).fold(OpenName::default(), OpenName::then)
    }

    #[test]
    fn a_pattern_covers_a_name_surely_possibly_or_not() {
        for (pattern, subject, covers) in [
            ("b/*", "b/U", Ok(true)),
            ("b", "b/U", Ok(false)),
            ("b/a", "b/U", Err(Undecided)),
            ("U", "U", Err(Undecided)),
            ("T/*", "T/key", Ok(true)),
            ("T/T/key", "T/key", Ok(false)),
            ("W/key", "a/b/key", Ok(false)),
            ("x-G/*", "x-H/key", Ok(false)),
            ("x-*", "x-G/key", Ok(true)),
            ("x-1/*", "x-G/key", Err(Undecided)),
            ("s-??", "s-LL", Ok(true)),
            ("s", "s-LL", Ok(false)),
            ("s-ab", "s-LL", Err(Undecided)),
            ("arn:p:s:*:*:a", "arn:p:s:r:S:b/U", Ok(false)),
            ("arn:p:s:*:group:a:*", "arn:p:s:r:S:group:a:U", Ok(true)),
            ("a:123:r", "a:S:r", Ok(true)),
            ("a:S:r", "a:123:q", Ok(false)),
        ] {
            assert_eq!(name(pattern).covers(&name(subject), Scopes::Match), covers, "{pattern} {subject}");
        }
        assert_eq!(name("a:123:r").covers(&name("a:S:r"), Scopes::MayMatch), Err(Undecided));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(25), ..ProptestConfig::default() })]

        #[test]
        fn a_certain_answer_holds_whatever_the_gaps_hold(
            pattern in "[ab/*?TW]{0,5}",
            subject in "[ab/TW]{0,5}",
            text in "[ab/]{0,3}",
            word in "[ab]{0,3}",
        ) {
            let fill = |it: &str| it.replace('T', &text).replace('W', &word);
            let truth = wildmatch::WildMatch::new(&fill(&pattern)).matches(&fill(&subject));
            prop_assert_ne!(name(&pattern).covers(&name(&subject), Scopes::MayMatch), Ok(!truth));
            prop_assert_eq!(name(&fill(&pattern)).covers(&name(&fill(&subject)), Scopes::MayMatch), Ok(truth));
        }
    }
}
