//! The small programs that scripts build files with. Each is followed only in its plain forms.

use super::builtins::{has_letter, is_flag};
use super::parse::name_length;
use super::{Shell, Status};
use crate::userdata::{Gap, Text, decode};

impl Shell<'_> {
    /// Follows `program`, if it is one of these and what it does is plain.
    pub(super) fn filter(&mut self, program: &str, arguments: &[Text]) -> Option<Status> {
        let operands = || arguments.iter().filter(|word| !is_flag(word));
        let has = |letter, long: &str| arguments.iter().any(|word| has_letter(word, letter) || word.as_str() == long);
        let output = match program {
            "echo" => echo(arguments),
            "printf" => printf(arguments)?,
            "cat" => self.contents(operands()),
            "tee" => {
                let input = self.input.take().unwrap_or_default();
                operands().for_each(|path| self.write_file(path, input.clone(), has('a', "--append")));
                input
            }
            "base64" if has('d', "--decode") => {
                let blob = self.contents(operands());
                self.decode(blob)
            }
            // Decoding base64 has already inflated what was gzip.
            "gzip" | "gunzip" | "zcat"
                if (program != "gzip" || has('d', "--decompress")) && operands().next().is_none() =>
            {
                self.input.take()?
            }
            "envsubst" if arguments.is_empty() => {
                let template = self.input.take()?;
                self.substitute(&template)
            }
            "touch" => {
                operands().for_each(|path| self.write_file(path, Text::default(), true));
                Text::default()
            }
            "cp" | "mv" | "install" => return self.copy(&operands().collect::<Vec<_>>()),
            "sed" => self.sed(&operands().collect::<Vec<_>>(), has('i', "--in-place"))?,
            _ => return None,
        };
        self.print(&output);
        Some(Status::OK)
    }

    /// The named files one after another, or else the input.
    fn contents<'t>(&mut self, paths: impl Iterator<Item = &'t Text>) -> Text {
        let files: Vec<Text> = paths.filter(|path| path.as_str() != "-").map(|path| self.read_file(path)).collect();
        if files.is_empty() { self.input.take().unwrap_or_default() } else { Text::join(&files, "") }
    }

    /// What is not known yet passes through, and so keeps its origin.
    pub fn decode(&mut self, blob: Text) -> Text {
        if self.is_open(&blob) {
            return blob;
        }
        decode::unpack(&blob).unwrap_or_else(|why| {
            self.add_gap(Gap { reason: format!("an encoded file cannot be read: {why}"), place: blob.place() });
            Text::default()
        })
    }

    /// Fills in `$NAME` and `${NAME}` from the exported variables, and leaves any other as it is.
    fn substitute(&mut self, template: &Text) -> Text {
        let environment = self.environment();
        let mut pieces = template.split('$');
        let mut text = template.part(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) = piece
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'))
                .unwrap_or_else(|| piece.split_at(name_length(piece)));
            match environment.get(name).filter(|value| self.spend(value.footprint())) {
                Some(value) => text.push(&Text::join([value, &template.part(rest)], "")),
                None => text.push(&Text::join([&"$".into(), &template.part(piece)], "")),
            }
        }
        text
    }

    fn copy(&mut self, operands: &[&Text]) -> Option<Status> {
        let [.., from, to] = operands else { return None };
        let text = self.known_file(from)?;
        let name = if to.ends_with('/') { from.rsplit('/').next().unwrap_or_default() } else { "" };
        self.write_file(&format!("{}{name}", to.as_str()), text, false);
        Some(Status::OK)
    }

    /// `s/PLACEHOLDER/value/`, which is how scripts fill in a file that was written before them.
    fn sed(&mut self, operands: &[&Text], in_place: bool) -> Option<Text> {
        let scripts = operands.iter().map_while(|script| substitution(script)).collect::<Vec<_>>();
        let path = operands.get(scripts.len());
        let mut text = match path {
            _ if scripts.is_empty() => return None,
            Some(path) => self.known_file(path)?,
            None => self.input.clone().filter(|input| !self.is_open(input))?,
        };
        for (placeholder, value) in scripts {
            if self.spend(text.footprint() + text.matches(placeholder).count().saturating_mul(value.footprint())) {
                text = text.replacing(placeholder, &value);
            }
        }
        if let Some(path) = path.filter(|_| in_place) {
            self.write_file(path, std::mem::take(&mut text), false);
        }
        Some(text)
    }
}

/// The two sides of `s/old/new/`, if `old` is plain text.
fn substitution(script: &Text) -> Option<(&str, Text)> {
    let mut chars = script.strip_prefix('s')?.chars();
    let delimiter = chars.next().filter(char::is_ascii_punctuation)?;
    let [old, new, "" | "g"] = chars.as_str().split(delimiter).collect::<Vec<_>>()[..] else { return None };
    (!old.is_empty() && !old.contains(['*', '[', '^', '$', '\\', '('])).then(|| (old, script.part(new)))
}

fn unescaped(text: &Text) -> Text {
    text.replacing(r"\n", &"\n".into()).replacing(r"\t", &"\t".into())
}

fn echo(arguments: &[Text]) -> Text {
    let count = arguments.iter().take_while(|word| matches!(word.as_str(), "-n" | "-e" | "-ne" | "-en")).count();
    let (flags, words) = arguments.split_at(count);
    let mut line = Text::join(words, " ");
    if flags.iter().any(|flag| flag.contains('e')) {
        line = unescaped(&line);
    }
    if !flags.iter().any(|flag| flag.contains('n')) {
        line.push_str("\n");
    }
    line
}

fn printf(arguments: &[Text]) -> Option<Text> {
    let (format, mut values) = arguments.split_first().filter(|(format, _)| !is_flag(format))?;
    // The format is copied once for each value.
    if format.len().saturating_mul(values.len()) > 1 << 20 {
        return None;
    }
    let format = unescaped(format);
    let mut printed = Text::default();
    loop {
        let unused = values.len();
        let mut rest = format.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            printed.push(&format.part(before));
            match after.bytes().next()? {
                b'%' => printed.push_str("%"),
                b's' | b'd' | b'b' => values.split_off_first().into_iter().for_each(|value| printed.push(value)),
                _ => return None,
            }
            rest = after.get(1..)?;
        }
        printed.push(&format.part(rest));
        if values.is_empty() || values.len() == unused {
            return Some(printed);
        }
    }
}
