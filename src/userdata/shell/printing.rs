//! `echo`, `printf` and backslash escapes.

use crate::userdata::Text;

/// Decodes `\n`, `\x41` and their kin. Quotes can be escaped only `in_format`. `None` for one that is not followed.
pub fn decode_escapes(text: &Text, in_format: bool) -> Option<Text> {
    let (mut decoded, mut rest) = (Text::default(), text.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        decoded.push(&text.part(before));
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let code = u8::from_str_radix(&after[skip..skip + digits], radix).ok().filter(u8::is_ascii)?;
            Some((char::from(code), skip + digits))
        };
        let (c, length) = match after.chars().next() {
            Some(c) if let Some(at) = "ntrabeEfv\\".find(c) => (char::from(b"\n\t\r\x07\x08\x1b\x1b\x0c\x0b\\"[at]), 1),
            Some(c @ ('\'' | '"')) if in_format => (c, 1),
            Some('x') => number(1, 2, 16)?,
            Some('0') if !in_format => number(0, 4, 8)?,
            Some('0'..='7') if in_format => number(0, 3, 8)?,
            Some('c' | 'u' | 'U') => return None,
            _ => ('\\', 0),
        };
        decoded.push_str(c.encode_utf8(&mut [0; 4]));
        rest = &after[length..];
    }
    decoded.push(&text.part(rest));
    Some(decoded)
}

pub fn echo(arguments: &[Text]) -> Option<Text> {
    let is_option =
        |word: &&Text| word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|c| "neE".contains(c));
    let (flags, words) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let mut line = Text::join(words, " ");
    if flags.iter().any(|flag| flag.contains('e')) {
        line = decode_escapes(&line, false)?;
    }
    if !flags.iter().any(|flag| flag.contains('n')) {
        line.push_str("\n");
    }
    Some(line)
}

pub fn printf(arguments: &[Text]) -> Option<Text> {
    let (format, mut values) = arguments.split_first()?;
    // The format is copied once for each value.
    if format.footprint().saturating_mul(values.len()) > 1 << 20 {
        return None;
    }
    let (format, mut printed) = (decode_escapes(format, true)?, Text::default());
    loop {
        let (unused, mut rest) = (values.len(), format.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            printed.push(&format.part(before));
            let mut value = || values.split_off_first().cloned().unwrap_or_default();
            let (width, kind) = after.split_at(after.find(|c: char| !c.is_ascii_digit())?);
            printed.push(&match (width.as_bytes(), kind.bytes().next()?) {
                ([], b'%') => "%".into(),
                ([], b's') => value(),
                ([], b'b') => decode_escapes(&value(), false)?,
                ([], b'd') => {
                    Some(value()).filter(|it| it.parse::<i64>().is_ok_and(|n| n.to_string() == it.as_str()))?
                }
                ([b'0', width], b'd') => {
                    let number: u32 = Some(value()).filter(|it| it.len() == 1 || !it.starts_with('0'))?.parse().ok()?;
                    format!("{number:0width$}", width = usize::from(width - b'0')).as_str().into()
                }
                _ => return None,
            });
            rest = kind.get(1..)?;
        }
        printed.push(&format.part(rest));
        if values.is_empty() || values.len() == unused {
            return Some(printed);
        }
    }
}
