//! The programs that pick from text: `grep`, `cut`, `tr`, `head`, `tail`, `awk` and `jq`. They are followed only on text that is known in full.

use super::options::ParsedOptions;
use super::patterns::TextEditor;
use super::printing::decode_escapes;
use super::{ExitStatus, Shell};
use crate::userdata::Text;

impl Shell<'_> {
    pub(super) fn select(&mut self, program: &str, arguments: &[Text]) -> Option<ExitStatus> {
        // The options that take a value, all that are followed, and how many operands come before a file.
        let (valued, followed, own) = match program {
            "grep" | "egrep" => ("", "q v i E F x w s", 1),
            "cut" => ("d f", "d f", 0),
            "tr" => ("", "d", 2),
            "head" | "tail" => ("n", "n 1 2 3 4 5 6 7 8 9", 0),
            "awk" => ("F", "F", 1),
            "jq" => ("", "r raw-output", 1),
            _ => return None,
        };
        let options = ParsedOptions::new(arguments, valued).only(followed)?;
        let input = match options.operands.get(own..).unwrap_or_default() {
            [] => self.streams.input.clone()?,
            [path] => self.whole_file(path)?,
            _ => return None,
        };
        // Trimming leaves an open value as it is.
        let trims = |set: &&Text| set.replace("\\n", "").replace("\\r", "").trim_matches(['"', '\n', '\r']).is_empty();
        let only_trims = program == "tr" && options.has("d") && options.operands.iter().all(trims);
        let is_known = (only_trims || !self.is_open(&input)) && !arguments.iter().any(|word| self.is_open(word));
        if !is_known {
            return None;
        }
        if !self.spend(input.footprint()) {
            return None;
        }
        let reads_input = options.operands.len() <= own;
        let kept = match program {
            "tr" => return Some(self.finish_filter(&translated(&input, &options)?, reads_input, true)),
            "jq" => return Some(self.finish_filter(&json_field(&input, &options)?, reads_input, true)),
            "cut" => cut(&input, &options)?,
            "head" | "tail" => first_or_last(program, &input, &options, arguments)?,
            "awk" => awk_column(&input, &options)?,
            _ => grep(self.editor(), program, &input, &options)?,
        };
        let mut output = Text::default();
        let printed = if options.has("q") { &[] } else { kept.as_slice() };
        for line in printed {
            output.push(&input.part(line));
            output.push_str("\n");
        }
        Some(self.finish_filter(&output, reads_input, !(program.ends_with("grep") && kept.is_empty())))
    }

    fn finish_filter(&mut self, output: &Text, has_read_input: bool, ok: bool) -> ExitStatus {
        if has_read_input {
            self.streams.input = Some(Text::default());
        }
        self.print(output);
        ExitStatus::Known(ok)
    }
}

/// `jq -r .a.b`
fn json_field(input: &Text, options: &ParsedOptions<'_>) -> Option<Text> {
    if !options.has("r raw-output") || !input.trim_start().starts_with('{') {
        return None;
    }
    let path = options.operands.first()?.strip_prefix('.')?;
    let documents = input.detached_yaml().ok()?;
    let value = input.scalar(documents.first()?.at(path)?)?;
    Some(Text::join([&value, &"\n".into()], ""))
}

/// `cut -f N`, or `cut -f N-` for the rest of each line.
fn cut<'t>(input: &'t str, options: &ParsedOptions<'_>) -> Option<Vec<&'t str>> {
    let delimiter = options.value("d").map_or("\t", Text::as_str);
    let fields = options.value("f")?;
    let at = fields.trim_end_matches('-').parse::<usize>().ok()?.checked_sub(1)?;
    let most = if fields.ends_with('-') { at + 1 } else { usize::MAX };
    let field = |line| str::splitn(line, most, delimiter).nth(at).unwrap_or_default();
    Some(input.split_terminator('\n').map(|line| if line.contains(delimiter) { field(line) } else { line }).collect())
}

fn first_or_last<'t>(
    program: &str,
    input: &'t str,
    options: &ParsedOptions<'_>,
    arguments: &[Text],
) -> Option<Vec<&'t str>> {
    let bare = arguments.iter().find_map(|word| word.strip_prefix('-'));
    let count = options.value("n").map(Text::as_str).or(bare).unwrap_or("10");
    if count.starts_with('+') {
        return None;
    }
    let count: usize = count.parse().ok()?;
    let lines = input.split_terminator('\n');
    let skipped = if program == "tail" { lines.clone().count().saturating_sub(count) } else { 0 };
    Some(lines.skip(skipped).take(count).collect())
}

/// `awk '{print $N}'`
fn awk_column<'t>(input: &'t str, options: &ParsedOptions<'_>) -> Option<Vec<&'t str>> {
    let script = options.operands.first()?.replace(' ', "");
    let at = script.strip_prefix("{print$")?.strip_suffix('}')?.parse::<usize>().ok()?.checked_sub(1)?;
    let lines = input.split_terminator('\n');
    match options.value("F").map(Text::as_str) {
        None | Some(" ") => Some(lines.map(|line| line.split_whitespace().nth(at).unwrap_or_default()).collect()),
        Some(by) if by.len() == 1 => Some(lines.map(|line| line.split(by).nth(at).unwrap_or_default()).collect()),
        Some(_) => None,
    }
}

fn grep<'t>(
    mut editor: TextEditor<'_>,
    program: &str,
    input: &'t str,
    options: &ParsedOptions<'_>,
) -> Option<Vec<&'t str>> {
    let given = options.operands.first()?;
    let pattern = if options.has("F") { regex::escape(given) } else { given.as_str().to_owned() };
    let is_extended = program == "egrep" || options.has("E F");
    let group = if is_extended { format!("({pattern})") } else { format!(r"\({pattern}\)") };
    let pattern = match (options.has("x"), options.has("w")) {
        (true, _) => format!("^{group}$"),
        (_, true) => format!(r"\b{group}\b"),
        _ => pattern,
    };
    let regex = editor.regex(&pattern, is_extended, options.has("i"))?;
    Some(input.split_terminator('\n').filter(|line| regex.is_match(line) != options.has("v")).collect())
}

fn translated(input: &Text, options: &ParsedOptions<'_>) -> Option<Text> {
    let set = |at: usize| {
        let written = decode_escapes(options.operands.get(at)?, true)?;
        let (lower, upper) = (('a'..='z').collect::<String>(), ('A'..='Z').collect::<String>());
        let classes =
            [("[:lower:]", &*lower), ("a-z", &lower), ("[:upper:]", &upper), ("A-Z", &upper), ("[:space:]", " \t\r\n")];
        let set = classes.iter().fold(written.as_str().to_owned(), |set, (name, members)| set.replace(name, members));
        (set.len() <= 128 && !set.contains("[:") && !set.trim_matches('-').contains('-'))
            .then(|| set.chars().collect::<Vec<_>>())
    };
    let (from, to) = (set(0)?, if options.has("d") { Vec::new() } else { set(1)? });
    let mut output = Text::default();
    for chunk in input.split_inclusive(&from[..]) {
        let kept = chunk.strip_suffix(&from[..]).unwrap_or(chunk);
        output.push(&input.part(kept));
        let at = from.iter().rposition(|c| chunk[kept.len()..].starts_with(*c));
        if let Some(c) = at.and_then(|at| to.get(at).or(to.last())) {
            output.push_str(c.encode_utf8(&mut [0; 4]));
        }
    }
    Some(output)
}
