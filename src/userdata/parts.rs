//! Takes base64, gzip and MIME off user-data, down to the parts that cloud-init acts on.

use mailparse::body::Body;
use mailparse::{MailHeaderMap, ParsedMail};

use super::{Text, decode};
use crate::source::Span;
use crate::source::diagnostic::{Diagnostic, Result};
use crate::source::{encoding, limits};

/// How many encodings may wrap one another. Real user-data has four at most.
const MAX_LAYERS: usize = 12;

#[derive(Clone, Debug)]
pub struct Part {
    /// The file name of a MIME part.
    pub name: Option<String>,
    pub kind: Kind,
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Script,
    /// A script that runs before anything else.
    BootHook,
    CloudConfig,
    /// A list of URLs that hold more user-data.
    Include,
    Other,
}

impl Kind {
    /// What the first line announces.
    pub fn of(text: &str) -> Self {
        let mut lines = text.trim_start().lines();
        let first = lines.next().unwrap_or_default();
        let first = if first.starts_with("## template:") { lines.next().unwrap_or_default() } else { first };
        match first.split_whitespace().next().unwrap_or_default() {
            "#cloud-config" => Self::CloudConfig,
            "#cloud-boothook" => Self::BootHook,
            "#include" | "#include-once" => Self::Include,
            word if word.starts_with("#!") && is_shell_line(first) => Self::Script,
            _ => Self::Other,
        }
    }

    fn of_part(media_type: &str, text: &str) -> Self {
        match media_type {
            "text/cloud-config" => Self::CloudConfig,
            "text/cloud-boothook" => Self::BootHook,
            "text/x-include-url" | "text/x-include-once-url" => Self::Include,
            _ if media_type.starts_with("text/x-shellscript") && !text.trim_start().starts_with("#!") => Self::Script,
            _ => Self::of(text),
        }
    }
}

pub(super) fn is_shell(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("sh" | "bash" | "dash" | "ash" | "ksh" | "zsh"))
}

fn is_shell_line(shebang: &str) -> bool {
    shebang.trim_start_matches("#!").split_whitespace().any(is_shell)
}

/// The parts of user-data, in order. Text that is not wrapped is its own one part.
pub fn unwrap(text: Text) -> Result<Vec<Part>> {
    let place = text.place();
    let mut unwrapper = Unwrapper::default();
    let Err(why) = unwrapper.text(text, &Label::default(), 0) else { return Ok(unwrapper.parts) };
    let problem = Diagnostic::error(format!("cannot read the user-data: {why}")).help("check how it is encoded");
    Err(problem.near(place.as_ref()).into())
}

/// What the MIME headers say of a part.
#[derive(Default)]
struct Label {
    name: Option<String>,
    media_type: String,
}

#[derive(Default)]
struct Unwrapper {
    parts: Vec<Part>,
    decoded_bytes: u64,
}

type Outcome = std::result::Result<(), String>;

impl Unwrapper {
    fn bytes(&mut self, bytes: &[u8], place: Option<Span>, label: &Label, layer: usize) -> Outcome {
        let bytes = decode::inflate(bytes)?;
        self.decoded_bytes += bytes.len() as u64;
        if self.decoded_bytes > 2 * limits::INFLATED_BYTES {
            return Err(format!("its parts decode to more than the limit of {} MiB", limits::INFLATED_BYTES >> 19));
        }
        self.text(Text::derived(&encoding::decode_lossy(&bytes), place), label, layer + 1)
    }

    fn text(&mut self, mut text: Text, label: &Label, layer: usize) -> Outcome {
        if layer > MAX_LAYERS {
            return Err(format!("it is wrapped in more than the limit of {MAX_LAYERS} layers"));
        }
        if let Some(rest) = text.strip_prefix('\u{feff}') {
            text = text.part(rest);
        }
        if is_mime(&text) {
            let message = text.trim_start().as_bytes();
            let mail = mailparse::parse_mail(message).map_err(|error| format!("its MIME is malformed ({error})"))?;
            return mail
                .parts()
                .filter(|part| part.subparts.is_empty())
                .try_for_each(|part| self.mime_part(&text, part, layer));
        }
        if let Some(bytes) = decode::base64(&text).filter(|bytes| is_payload(bytes)) {
            return self.bytes(&bytes, text.place(), label, layer);
        }
        if text.contains('\r') {
            text = text.replacing("\r\n", &"\n".into());
        }
        self.parts.push(Part { name: label.name.clone(), kind: Kind::of_part(&label.media_type, &text), text });
        Ok(())
    }

    fn mime_part(&mut self, whole: &Text, part: &ParsedMail<'_>, layer: usize) -> Outcome {
        let name = part.get_content_disposition().params.remove("filename");
        let label = Label { name, media_type: part.ctype.mimetype.to_ascii_lowercase() };
        let body = part.get_body_encoded();
        let raw = match &body {
            Body::Base64(body) | Body::QuotedPrintable(body) => body.get_raw(),
            Body::SevenBit(body) | Body::EightBit(body) => body.get_raw(),
            Body::Binary(body) => body.get_raw(),
        };
        let written = whole.part(std::str::from_utf8(raw).unwrap_or_default());
        let (Body::Base64(encoded) | Body::QuotedPrintable(encoded)) = &body else {
            return self.text(written, &label, layer + 1);
        };
        let bytes = encoded.get_decoded().map_err(|error| {
            let encoding = part.headers.get_first_value("Content-Transfer-Encoding").unwrap_or_default();
            format!("a MIME part is not the {encoding} that it says it is ({error})")
        })?;
        self.bytes(&bytes, written.place(), &label, layer)
    }
}

/// Whether a file is user-data that cloud-init would act on, by how it starts.
pub fn is_user_data(text: &str) -> bool {
    // The base64 of `#!`, `#cloud`, `Content-Type` and a gzip header.
    let is_encoded = ["IyEv", "I2Nsb3Vk", "Q29udGVudC1UeXBl", "H4sI"].iter().any(|start| text.starts_with(start));
    is_encoded || is_mime(text) || matches!(Kind::of(text), Kind::Script | Kind::BootHook | Kind::CloudConfig)
}

/// Whether a text opens with MIME headers.
pub fn is_mime(text: &str) -> bool {
    let starts = |line: &str, name: &str| line.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let first = text.trim_start();
    starts(first, "content-type:") || starts(first, "mime-version:")
}

/// A word can be valid base64 by chance, so what it decodes to must look like user-data too.
fn is_payload(bytes: &[u8]) -> bool {
    let is_text = |text: &str| text.len() > 2 && !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    crate::gzip::is_gzip(bytes) || encoding::decode(bytes).is_some_and(|text| is_text(&text))
}
