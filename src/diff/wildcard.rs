//! Abbreviates many names as one pattern, such as `config-{a,b}.yaml`.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::wording::{count, list};

/// With up to this many names, the legend also says which cases lack one.
const FEW_NAMES: usize = 4;

/// A name, and the name of a case that has it.
pub type Spelling<'a> = (String, &'a str);

pub struct Abbreviation {
    pub text: String,
    /// All that the text leaves out, such as "* is a, b, c and d".
    pub legend: Vec<String>,
}

/// Their common start and end around a short list, or else around a star.
pub fn for_names(spellings: &[Spelling<'_>]) -> Abbreviation {
    let mut cases: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for (name, case) in spellings {
        cases.entry(name).or_default().push(case);
    }
    let words = cases.keys().map(|name| split_words(name)).collect_vec();
    let [first, _, ..] = words.as_slice() else {
        return Abbreviation { text: cases.keys().join(""), legend: Vec::new() };
    };
    let shortest = words.iter().map(Vec::len).min().unwrap_or(0);
    let start = (0..shortest).take_while(|&i| words.iter().map(|it| it[i]).all_equal()).count();
    let end = (1..=shortest - start).take_while(|&i| words.iter().map(|it| it[it.len() - i]).all_equal()).count();
    let middles = words.iter().map(|it| it[start..it.len() - end].concat()).collect_vec();
    let listed = middles.join(",");
    let is_short = words.len() <= 3 && listed.len() <= 60 && !listed.contains('{');
    let middle = if is_short { format!("{{{listed}}}") } else { "*".to_owned() };

    let middles = middles.iter().map(|middle| if middle.is_empty() { "nothing" } else { middle }).collect_vec();
    let mut legend = Vec::from_iter((!is_short).then(|| format!("* is {}", list(&middles, usize::MAX))));
    let all_cases = spellings.iter().map(|(_, case)| case).dedup().count();
    if words.len() <= FEW_NAMES {
        for (middle, cases) in middles.iter().zip(cases.values()) {
            let cases = cases.iter().dedup().collect_vec();
            if cases.len() < all_cases {
                legend.push(format!("{middle} only in {}", list(&cases, 3)));
            }
        }
    }
    Abbreviation { text: [first[..start].concat(), middle, first[first.len() - end..].concat()].concat(), legend }
}

/// Where the files share only a folder, the commonest kind is abbreviated, and the legend lists the others.
pub fn for_files(files: &[Spelling<'_>]) -> Abbreviation {
    let all = for_names(files);
    if all.text != "*" && !all.text.ends_with("/*") {
        return all;
    }
    let kind = |(file, _): &Spelling<'_>| {
        file.rsplit('/').next().and_then(|name| name.split(['_', '-', '.']).next()).map(str::to_owned)
    };
    let commonest = files.iter().map(kind).counts().into_iter().max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
    let (most, others): (Vec<_>, Vec<_>) = files
        .iter()
        .cloned()
        .partition(|file| commonest.as_ref().is_some_and(|(commonest, _)| kind(file) == *commonest));
    if others.is_empty() || others.len() >= most.len() {
        return all;
    }
    let Abbreviation { text, mut legend } = for_names(&most);
    let others = others.iter().map(|(file, _)| file).unique().collect_vec();
    legend.push(format!("also {}", list(&others, usize::MAX)));
    Abbreviation { text: format!("{text} and {}", count(others.len(), "other file")), legend }
}

/// Words and the single marks between them. A placeholder is one word.
fn split_words(text: &str) -> Vec<&str> {
    let is_mark = |c: char| !c.is_alphanumeric() && !matches!(c, '{' | '}');
    let pieces = text.split_inclusive(is_mark).map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    pieces.flat_map(<[&str; 2]>::from).filter(|half| !half.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::for_files;

    #[test]
    fn many_files_read_as_one_and_none_goes_unnamed() {
        for (files, shown, legend) in [
            ("a.tf a.tf", "a.tf", ""),
            ("config-a.yaml config-b.yaml", "config-{a,b}.yaml", ""),
            ("d/n-a_x d/n-b_x d/n-c_x d/n-{cluster}_x", "d/n-*_x", "* is a, b, c and {cluster}"),
            ("d/aws_a_x d/aws_b_x d/aws_c_x d/gce", "d/aws_{a,b,c}_x and 1 other file", "also d/gce"),
        ] {
            let found = for_files(&files.split(' ').map(|file| (file.to_owned(), "case")).collect::<Vec<_>>());
            assert_eq!([found.text, found.legend.join("; ")], [shown, legend]);
        }
    }
}
