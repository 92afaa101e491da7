//! Abbreviates many names as one pattern, such as `config-{a,b}.yaml`.

use itertools::Itertools;

use crate::wording::count;

/// Their common start and end around a short list, or else around a star.
pub fn for_names(names: &[String]) -> String {
    let words = names.iter().unique().map(|name| split_words(name)).collect_vec();
    let [first, _, ..] = words.as_slice() else { return names.first().cloned().unwrap_or_default() };
    let shortest = words.iter().map(Vec::len).min().unwrap_or(0);
    let start = (0..shortest).take_while(|&i| words.iter().map(|it| it[i]).all_equal()).count();
    let end = (1..=shortest - start).take_while(|&i| words.iter().map(|it| it[it.len() - i]).all_equal()).count();
    let middles = words.iter().map(|it| it[start..it.len() - end].concat()).join(",");
    let is_short = words.len() <= 3 && middles.len() <= 60 && !middles.contains('{');
    let middle = if is_short { format!("{{{middles}}}") } else { "*".to_owned() };
    [first[..start].concat(), middle, first[first.len() - end..].concat()].concat()
}

/// Where the files share only a folder, the commonest kind stands for them all.
pub fn for_files(files: &[String]) -> String {
    let all = for_names(files);
    if all != "*" && !all.ends_with("/*") {
        return all;
    }
    let first_word =
        |file: &&String| file.rsplit('/').next().and_then(|name| name.split(['_', '-', '.']).next()).map(str::to_owned);
    let kinds = files.iter().into_group_map_by(first_word);
    match kinds.into_iter().max_by(|a, b| (a.1.len(), &a.0).cmp(&(b.1.len(), &b.0))) {
        Some((_, most)) if most.len() < files.len() && most.len() * 2 > files.len() => {
            let others = count(files.len() - most.len(), "other file");
            format!("{} and {others}", for_names(&most.into_iter().cloned().collect_vec()))
        }
        _ => all,
    }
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
    fn many_files_read_as_one() {
        for (files, shown) in [
            ("a.tf a.tf", "a.tf"),
            ("config-a.yaml config-b.yaml", "config-{a,b}.yaml"),
            ("d/n-a_x d/n-b_x d/n-c_x d/n-{group}_x", "d/n-*_x"),
            ("d/aws_a_x d/aws_b_x d/aws_c_x d/gce", "d/aws_{a,b,c}_x and 1 other file"),
        ] {
            assert_eq!(for_files(&files.split(' ').map(str::to_owned).collect::<Vec<_>>()), shown);
        }
    }
}
