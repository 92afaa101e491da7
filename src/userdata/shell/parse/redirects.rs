//! Parses redirections and here-documents.

use std::ops::Range;

use super::syntax::{Piece, PieceKind, Redirect};
use super::{Parse, Parser, SyntaxError};

/// A here-document whose body starts after the next newline.
pub struct PendingHereDocument {
    index: usize,
    delimiter: String,
    strip_tabs: bool,
    quoted: bool,
}

impl Parser<'_> {
    /// Reads a redirection if one is next.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parse<bool> {
        let rest = self.rest();
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        if !(after.starts_with(['<', '>']) || rest.starts_with("&>")) || self.at_process_substitution() {
            return Ok(false);
        }
        let standard = after.len() == rest.len() || rest.starts_with("1>") || rest.starts_with("0<");
        self.at += rest.len() - after.len();
        let operators = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let operator = operators.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let start = self.at;
        let word = self.required_word()?;
        let is_stream = self
            .text
            .get(start..self.at)
            .is_some_and(|it| it.trim_start().starts_with(|c: char| c.is_ascii_digit() || "-$\"".contains(c)));
        let redirect = match operator {
            "<&" | ">&" if !standard => return Ok(true),
            "<<" | "<<-" if !standard => return self.fail("a here-document on another stream is not followed"),
            _ if !standard => Redirect::Other { path: word, writes: operator.starts_with('>') },
            "<<" | "<<-" => self.here_document(start, operator == "<<-"),
            "<<<" => Redirect::HereString(word),
            "<" | "<>" => Redirect::Input(word),
            "<&" => return Ok(true),
            ">&" if is_stream => Redirect::OutputAway,
            _ => Redirect::Output { path: word, append: operator.ends_with(">>") },
        };
        redirects.push(redirect);
        Ok(true)
    }

    fn here_document(&mut self, delimiter_start: usize, strip_tabs: bool) -> Redirect {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        let written = self.text.get(delimiter_start..self.at).unwrap_or_default().trim();
        let index = self.here_documents.len();
        self.here_documents.push(Vec::new());
        self.pending.push(PendingHereDocument {
            index,
            delimiter: written.replace(QUOTES, ""),
            strip_tabs,
            quoted: written.contains(QUOTES),
        });
        Redirect::HereDocument(index)
    }

    /// A body without its delimiter runs to the end of the script, as it does in a shell.
    pub(super) fn here_document_body(&mut self, pending: &PendingHereDocument) -> Parse<()> {
        let (mut runs, mut near_end) = (Vec::<Range<usize>>::new(), None);
        let (start, mut is_closed) = (self.at, false);
        for whole in self.rest().split_inclusive('\n') {
            let line = if pending.strip_tabs { whole.trim_start_matches('\t') } else { whole };
            self.at += whole.len();
            if line.trim() == pending.delimiter {
                is_closed = true;
                if self.is_lenient || line.trim_end_matches(['\r', '\n']) == pending.delimiter {
                    near_end = None;
                    break;
                }
                near_end.get_or_insert(self.at - whole.len()..self.at);
            }
            match runs.last_mut() {
                Some(run) if line.len() == whole.len() => run.end = self.at,
                _ => runs.push(self.at - line.len()..self.at),
            }
        }
        if !is_closed && self.at > start {
            let message = format!("no line `{}` ends this here-document", pending.delimiter);
            self.errors.push(SyntaxError { at: start, message });
        }
        self.missed_end = self.missed_end.take().or(near_end);
        let mut body = Vec::new();
        for range in runs {
            let expanded = if pending.quoted { None } else { self.within(range.clone(), Self::here_text) };
            body.extend(expanded.unwrap_or_else(|| vec![Piece { kind: PieceKind::Literal, range, quoted: true }]));
        }
        if let Some(slot) = self.here_documents.get_mut(pending.index) {
            *slot = body;
        }
        Ok(())
    }
}
