//! `sed`, which is how scripts fill in a file: `s`, `d`, `p`, `a`, `i` and `c`, on all lines or on one address.

use regex::{Captures, Regex};

use super::Shell;
use super::options::ParsedOptions;
use super::patterns::TextEditor;
use super::printing::decode_escapes;
use crate::userdata::{Gap, Hole, Text};

struct SedCommand {
    address: LineSelector,
    action: SedAction,
}

enum LineSelector {
    All,
    Line(usize),
    Last,
    Matching(Regex),
}

enum SedAction {
    Substitute { regex: Regex, with: Text, all: bool, prints: bool },
    Delete,
    Print,
    Append(Text),
    Insert(Text),
    Change(Text),
}

impl Shell<'_> {
    /// What it prints. `None` if its input or its script is not followed.
    pub(super) fn sed(&mut self, arguments: &[Text]) -> Option<Text> {
        // `-i` may have the ending of a backup attached.
        let plain =
            |word: &Text| if word.starts_with("-i") && word.as_str() != "-iE" { "-i".into() } else { word.clone() };
        let arguments: Vec<Text> = arguments.iter().map(plain).collect();
        let options = ParsedOptions::new(&arguments, "e expression f");
        let (mut scripts, mut paths): (Vec<&Text>, _) =
            (options.values("e expression").collect(), &options.operands[..]);
        if scripts.is_empty() && !options.has("f") {
            scripts.push(paths.split_off_first()?);
        }
        let script = Text::join(scripts, "\n");
        let edit = |shell: &mut Self, text: &Text| {
            if options.has("f z") {
                return None;
            }
            let edits = shell.editor().edits(&script, options.has("E r regexp-extended"))?;
            shell.each_choice(text, |shell, text| shell.editor().edited(text, &edits, options.has("n quiet")))
        };
        if !options.has("i in-place") {
            let text = if let [path] = paths {
                self.known_file(path)?
            } else if paths.is_empty() {
                self.streams.input.clone()?
            } else {
                return None;
            };
            // In a single value that is not known yet, a pattern may match anywhere.
            let is_open_line = self.is_open(&text) && !text.trim().contains('\n') && paths.is_empty();
            return if is_open_line { None } else { edit(self, &text) };
        }
        let mut is_known = false;
        for path in paths {
            let Some(text) = self.known_file(path).filter(|text| !text.trim().chars().all(Hole::is_mark)) else {
                continue;
            };
            is_known = true;
            match edit(self, &text) {
                Some(text) => self.replace_text(path, text),
                None => self.add_gap(Gap {
                    reason: format!("what this `sed` makes of {} is not followed", path.as_str()),
                    place: script.place().or_else(|| path.place()),
                }),
            }
        }
        is_known.then(Text::default)
    }
}

impl TextEditor<'_> {
    fn edits(&mut self, script: &Text, extended: bool) -> Option<Vec<SedCommand>> {
        let (mut edits, mut rest) = (Vec::new(), script.as_str());
        loop {
            rest = rest.trim_start_matches([' ', ';', '\n']);
            let digits = rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0);
            let address = match rest.chars().next() {
                None => return Some(edits),
                Some('$') => take(&mut rest, 1).map(|_| LineSelector::Last)?,
                Some('/') => {
                    take(&mut rest, 1)?;
                    LineSelector::Matching(self.regex(delimited(&mut rest, '/')?, extended, false)?)
                }
                Some(_) if digits > 0 => LineSelector::Line(take(&mut rest, digits)?.parse().ok()?),
                Some(_) => LineSelector::All,
            };
            rest = rest.trim_start();
            let action = match take(&mut rest, 1)? {
                "d" => SedAction::Delete,
                "p" => SedAction::Print,
                "s" => {
                    let delimiter = take(&mut rest, 1)?.chars().next()?;
                    let (pattern, with) = (delimited(&mut rest, delimiter)?, delimited(&mut rest, delimiter)?);
                    let length = rest.find(|c| !"gpIi".contains(c)).unwrap_or(rest.len());
                    let flags = take(&mut rest, length)?;
                    let pattern =
                        Some(pattern).filter(|it| !it.is_empty() && (delimiter != '|' || !it.contains(r"\|")))?;
                    let regex = self.regex(pattern, extended, flags.contains(['I', 'i']))?;
                    SedAction::Substitute {
                        regex,
                        with: script.part(with),
                        all: flags.contains('g'),
                        prints: flags.contains('p'),
                    }
                }
                letter @ ("a" | "i" | "c") => {
                    let mut ends = rest.match_indices('\n').map(|(at, _)| at).filter(|at| !rest[..*at].ends_with('\\'));
                    let length = ends.next().unwrap_or(rest.len());
                    let written = take(&mut rest, length)?.trim_start();
                    let written = written.strip_prefix("\\\n").or(written.strip_prefix('\\')).unwrap_or(written);
                    let text = script.part(written).replacing("\\ ", &" ".into()).replacing("\\\n", &"\n".into());
                    let text = decode_escapes(&text, true)?;
                    match letter {
                        "a" => SedAction::Append(text),
                        "i" => SedAction::Insert(text),
                        _ => SedAction::Change(text),
                    }
                }
                _ => return None,
            };
            if !rest.is_empty() && !rest.starts_with([' ', ';', '\n']) {
                return None;
            }
            edits.push(SedCommand { address, action });
        }
    }

    fn edited(&mut self, text: &Text, edits: &[SedCommand], quiet: bool) -> Option<Text> {
        let (count, mut lines) = (text.split_terminator('\n').count(), Vec::new());
        for (number, line) in (1..).zip(text.split_terminator('\n')) {
            let (mut line, mut appended) = (Some(text.part(line)), Vec::new());
            for SedCommand { address, action } in edits {
                let Some(current) = &line else { break };
                if !self.budget.spend(current.footprint()) {
                    return None;
                }
                let applies = match address {
                    LineSelector::All => true,
                    LineSelector::Line(wanted) => *wanted == number,
                    LineSelector::Last => number == count,
                    LineSelector::Matching(regex) => regex.is_match(current),
                };
                match action {
                    _ if !applies => {}
                    SedAction::Substitute { regex, with, all, prints } => {
                        if regex.is_match(current) {
                            line = Some(self.substituted_line(current, regex, with, *all)?);
                            if *prints {
                                lines.extend(line.clone());
                            }
                        }
                    }
                    SedAction::Delete => line = None,
                    SedAction::Print => lines.push(current.clone()),
                    SedAction::Append(text) | SedAction::Insert(text) | SedAction::Change(text)
                        if !self.budget.spend(text.footprint()) =>
                    {
                        return None;
                    }
                    SedAction::Append(text) => appended.push(text.clone()),
                    SedAction::Insert(text) => lines.push(text.clone()),
                    SedAction::Change(text) => {
                        lines.push(text.clone());
                        line = None;
                    }
                }
            }
            if !quiet {
                lines.extend(line);
            }
            lines.extend(appended);
        }
        lines.extend(text.ends_with('\n').then(Text::default));
        Some(Text::join(&lines, "\n"))
    }

    fn substituted_line(&mut self, line: &Text, regex: &Regex, with: &Text, all: bool) -> Option<Text> {
        let (mut result, mut done) = (Text::default(), 0);
        for captures in regex.captures_iter(line).take(if all { usize::MAX } else { 1 }) {
            let (found, new) = (captures.get(0)?, replacement(with, line, &captures)?);
            if !self.budget.spend(new.footprint() + with.len()) {
                return None;
            }
            result.push_slice(line, done..found.start());
            result.push(&new);
            done = found.end();
        }
        result.push_slice(line, done..line.len());
        Some(result)
    }
}

fn take<'t>(rest: &mut &'t str, length: usize) -> Option<&'t str> {
    let (taken, after) = rest.split_at_checked(length)?;
    *rest = after;
    Some(taken)
}

/// Takes the text up to the next `delimiter` that has no backslash, and the delimiter too.
fn delimited<'t>(rest: &mut &'t str, delimiter: char) -> Option<&'t str> {
    let mut is_escaped = false;
    let length = rest.find(|c| {
        let ends = c == delimiter && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    })?;
    let field = take(rest, length)?;
    // The delimiter.
    take(rest, 1)?;
    Some(field)
}

/// `with`, with `&` and `\1` filled in from `line`.
fn replacement(with: &Text, line: &Text, captures: &Captures<'_>) -> Option<Text> {
    let group = |number: usize| captures.get(number).map(|found| line.slice(found.range())).unwrap_or_default();
    let (mut result, mut rest) = (Text::default(), with.as_str());
    while let Some(at) = rest.find(['&', '\\']) {
        result.push(&with.part(take(&mut rest, at)?));
        let piece = match take(&mut rest, 1)? {
            "&" => group(0),
            _ => match take(&mut rest, 1)? {
                digit if let Ok(number) = digit.parse() => group(number),
                "n" => "\n".into(),
                "t" => "\t".into(),
                // A change of case, say.
                letter if letter.contains(char::is_alphabetic) => return None,
                other => with.part(other),
            },
        };
        result.push(&piece);
        if result.len() >= 1 << 20 {
            return None;
        }
    }
    result.push(&with.part(rest));
    Some(result)
}
