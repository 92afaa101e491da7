//! Takes base64, gzip, MIME and archives off user-data, down to the parts that cloud-init acts on.

use mailparse::body::Body;
use mailparse::{MailHeaderMap, ParsedMail};

use super::{Flaw, Text, decode};
use crate::source::{Diagnostic, Result, Span, encoding, limits};

/// How many encodings may wrap one another. Real user-data has four at most.
const MAX_LAYERS: usize = 12;
const BOM: &str = "\u{feff}";
const TEMPLATE_HEADER: &str = "## template: jinja";

/// Each first line that cloud-init knows, the longer before its prefix, and the type that it stands for.
const HEADERS: [(&str, &str); 8] = [
    ("#cloud-config-archive", "text/cloud-config-archive"),
    ("#cloud-config-jsonp", "text/cloud-config-jsonp"),
    ("#cloud-config", "text/cloud-config"),
    ("#cloud-boothook", "text/cloud-boothook"),
    ("#part-handler", "text/part-handler"),
    ("#include", "text/x-include-url"),
    ("#!", "text/x-shellscript"),
    (TEMPLATE_HEADER, "text/jinja2"),
];

#[derive(Clone, Debug)]
pub struct Part {
    /// The file name of a MIME part.
    pub name: Option<String>,
    /// What its author meant it to be, even if it has a `flaw`.
    pub kind: PartKind,
    /// Without a byte-order mark, and with LF line ends.
    pub text: Text,
    /// In lower case, as its headers or else its first line give it.
    pub media_type: String,
    /// Its `Merge-Type` header.
    pub merge_type: Option<String>,
    /// Why cloud-init passes over it, and where that is written.
    pub flaw: Option<(Flaw, Option<Span>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Script,
    /// A script that runs before anything else.
    BootHook,
    CloudConfig,
    /// A list of URLs that hold more user-data.
    Include,
    Other,
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

fn announced_type(text: &str) -> Option<&'static str> {
    HEADERS.iter().find(|(header, _)| starts_with(text.trim_start(), header)).map(|(_, media_type)| *media_type)
}

impl PartKind {
    /// What the first line announces.
    pub fn of(text: &str) -> Self {
        Self::of_type(announced_type(text).unwrap_or_default(), text)
    }

    fn of_type(media_type: &str, text: &str) -> Self {
        let (first, rest) = text.trim_start().split_once('\n').unwrap_or((text.trim_start(), ""));
        match media_type {
            "text/cloud-config" => Self::CloudConfig,
            "text/cloud-boothook" => Self::BootHook,
            "text/x-include-url" | "text/x-include-once-url" => Self::Include,
            "text/jinja2" if !starts_with(rest.trim_start(), TEMPLATE_HEADER) => Self::of(rest),
            _ if !media_type.starts_with("text/x-shellscript") => Self::Other,
            _ if first.strip_prefix("#!").is_none_or(|line| line.split_whitespace().any(is_shell)) => Self::Script,
            _ => Self::Other,
        }
    }
}

pub(super) fn is_shell(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("sh" | "bash" | "dash" | "ash" | "ksh" | "zsh"))
}

/// The parts of user-data, in order. Text that is not wrapped is its own one part.
pub fn unwrap(text: Text) -> Result<Vec<Part>> {
    let place = text.place();
    let mut unwrapper = Unwrapper::default();
    let Err(why) = unwrapper.text(text, PartLabel::default(), 0) else { return Ok(unwrapper.parts) };
    let problem = Diagnostic::error(format!("cannot read the user-data: {why}")).help("check how it is encoded");
    Err(problem.near(place.as_ref()).into())
}

/// What the layers around a part say of it.
#[derive(Clone, Default)]
struct PartLabel {
    name: Option<String>,
    /// `None` outside MIME and archives.
    media_type: Option<String>,
    merge_type: Option<String>,
    flaw: Option<(Flaw, Option<Span>)>,
}

impl PartLabel {
    /// The outermost flaw is the one to mend first.
    fn blame(&mut self, flaw: Flaw, text: &Text) {
        let start = text.len() - text.trim_start().len();
        self.flaw.get_or_insert_with(|| (flaw, text.place_of(start..text.len()).map(|place| place.first_line())));
    }
}

#[derive(Default)]
struct Unwrapper {
    parts: Vec<Part>,
    decoded_bytes: u64,
}

type Unwrapping = std::result::Result<(), String>;

impl Unwrapper {
    fn bytes(&mut self, bytes: &[u8], place: Option<Span>, label: PartLabel, layer: usize) -> Unwrapping {
        let bytes = decode::inflate(bytes)?;
        self.decoded_bytes += bytes.len() as u64;
        if self.decoded_bytes > 2 * limits::INFLATED_BYTES {
            return Err(format!("its parts decode to more than the limit of {} MiB", limits::INFLATED_BYTES >> 19));
        }
        let mark = if bytes.starts_with(BOM.as_bytes()) { BOM } else { "" };
        self.text(Text::derived(&format!("{mark}{}", encoding::decode_lossy(&bytes)), place), label, layer + 1)
    }

    fn text(&mut self, mut text: Text, mut label: PartLabel, layer: usize) -> Unwrapping {
        if layer > MAX_LAYERS {
            return Err(format!("it is wrapped in more than the limit of {MAX_LAYERS} layers"));
        }
        if let Some(rest) = text.strip_prefix(BOM) {
            text = text.part(rest);
            // YAML allows one.
            if label.media_type.as_deref() != Some("text/cloud-config") {
                label.blame(Flaw::ByteOrderMark, &text);
            }
        }
        let payload = decode::base64(&text).filter(|bytes| is_payload(bytes));
        if label.media_type.is_some() && (payload.is_some() || is_mime(&text)) {
            label.blame(Flaw::WrappedTwice, &text);
        }
        if is_mime(&text) {
            return self.message(text, label, layer);
        }
        if let Some(bytes) = payload {
            return self.bytes(&bytes, text.place(), label, layer);
        }
        if text.contains('\r') {
            text = text.replacing("\r\n", &"\n".into());
        }
        let given = label.media_type.clone().unwrap_or_default();
        let is_vague = ["", "text/plain", "text/x-not-multipart", "text/x-shellscript"].contains(&given.as_str())
            || given.contains("gzip");
        let announced = if is_vague { announced_type(&text) } else { None };
        let media_type = announced.map_or(given, str::to_owned);
        if media_type == "text/cloud-config-archive" && self.archive(&text, &label, layer)? {
            return Ok(());
        }
        let mut kind = PartKind::of_type(&media_type, &text);
        let is_known_type = HEADERS.iter().any(|(_, known)| media_type.starts_with(known));
        if kind == PartKind::Other && !is_known_type {
            let headed = Some(PartKind::of(&text)).filter(|kind| *kind != PartKind::Other).map(|kind| (kind, None));
            if let Some((meant, flaw)) =
                headed.or_else(|| Flaw::of_headless(&text).map(|(kind, flaw)| (kind, Some(flaw))))
            {
                kind = meant;
                let flaw = match flaw {
                    Some(flaw) if is_vague => flaw,
                    _ => Flaw::UnknownType(media_type.clone()),
                };
                label.blame(flaw, &text);
            }
        }
        if kind == PartKind::Script
            && let Some(flaw) = Flaw::of_script(&text)
        {
            kind = PartKind::CloudConfig;
            label.blame(flaw, &text);
        }
        if media_type == "text/jinja2" && !starts_with(&text, TEMPLATE_HEADER) {
            label.blame(Flaw::TemplateHeaderNotFirst, &text);
        }
        let PartLabel { name, merge_type, flaw, .. } = label;
        self.parts.push(Part { name, kind, text, media_type, merge_type, flaw });
        Ok(())
    }

    fn message(&mut self, mut text: Text, mut label: PartLabel, layer: usize) -> Unwrapping {
        let head = text.trim_start();
        if head.len() < text.len() {
            label.blame(Flaw::MimeNotFirst, &text);
            let margin = text[..text.len() - head.len()].rsplit('\n').next().unwrap_or_default();
            text = text.part(head).replacing(&format!("\n{margin}"), &"\n".into());
        }
        if !text[..text.floor_char_boundary(4096)].to_ascii_lowercase().contains("mime-version:") {
            label.blame(Flaw::NoMimeVersion, &text);
        }
        let mail =
            mailparse::parse_mail(text.as_bytes()).map_err(|error| format!("its MIME is malformed ({error})"))?;
        mail.parts()
            .filter(|part| part.subparts.is_empty())
            .try_for_each(|part| self.mime_part(&text, part, &label, layer))
    }

    fn mime_part(&mut self, whole: &Text, part: &ParsedMail<'_>, outer: &PartLabel, layer: usize) -> Unwrapping {
        let header = |name| part.headers.get_first_value(name);
        let mut label = PartLabel {
            name: part.get_content_disposition().params.remove("filename").or(part.ctype.params.get("name").cloned()),
            media_type: Some(part.ctype.mimetype.to_ascii_lowercase()),
            merge_type: header("Merge-Type").or_else(|| header("X-Merge-Type")),
            flaw: outer.flaw.clone(),
        };
        let all = str::from_utf8(part.raw_bytes).map_err(|_| "a MIME boundary falls inside a character")?;
        let written = whole.part(body_of(all));
        if part.ctype.mimetype.starts_with("multipart/")
            && let Some(boundary) = part.ctype.params.get("boundary")
        {
            let used = written.lines().find_map(|line| line.trim().strip_prefix("--")).filter(|used| used != boundary);
            let used = used.ok_or_else(|| format!("its MIME has no part that starts with `--{boundary}`"))?;
            label.blame(Flaw::BoundaryNotFound(boundary.clone()), &whole.part(all));
            let head = format!("Content-Type: multipart/mixed; boundary=\"{used}\"\nMIME-Version: 1.0\n\n");
            return self.text(Text::join([&head.as_str().into(), &written], ""), label, layer + 1);
        }
        let (Body::Base64(encoded) | Body::QuotedPrintable(encoded)) = part.get_body_encoded() else {
            return self.text(written, label, layer + 1);
        };
        let bytes = encoded.get_decoded().map_err(|error| {
            let encoding = header("Content-Transfer-Encoding").unwrap_or_default();
            format!("a MIME part is not the {encoding} that it says it is ({error})")
        })?;
        self.bytes(&bytes, written.place(), label, layer)
    }

    /// An archive lists its parts in YAML. `false` if it cannot be read.
    fn archive(&mut self, text: &Text, outer: &PartLabel, layer: usize) -> std::result::Result<bool, String> {
        let Ok([root]) = text.detached_yaml().unwrap_or_default().try_into().map(|it: [_; 1]| it) else {
            return Ok(false);
        };
        for entry in root.items() {
            let content = text.scalar(entry.get("content").unwrap_or(entry)).unwrap_or_default();
            let media_type = entry.str_at("type").or(announced_type(&content)).unwrap_or("text/cloud-config");
            let label = PartLabel {
                name: entry.str_at("filename").map(str::to_owned),
                media_type: Some(media_type.to_ascii_lowercase()),
                merge_type: entry.str_at("Merge-Type").or(entry.str_at("X-Merge-Type")).map(str::to_owned),
                flaw: outer.flaw.clone(),
            };
            self.text(content, label, layer + 1)?;
        }
        Ok(!root.items().is_empty())
    }
}

/// What follows a part's headers. They end at a blank line, or at the first line that is no header.
fn body_of(part: &str) -> &str {
    let is_header = |line: &&str| {
        line.starts_with([' ', '\t'])
            || line.split_once(':').is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_graphic()))
    };
    let rest = &part[part.split_inclusive('\n').take_while(is_header).map(str::len).sum()..];
    rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')).unwrap_or(rest)
}

/// Whether a file is user-data that cloud-init would act on, by how it starts.
pub fn is_user_data(text: &str) -> bool {
    // The base64 of `#!`, `#cloud`, `Content-Type` and a gzip header.
    let is_encoded = ["IyEv", "I2Nsb3Vk", "Q29udGVudC1UeXBl", "H4sI"].iter().any(|start| text.starts_with(start));
    let is_archive = announced_type(text) == Some("text/cloud-config-archive");
    // Source code in C starts with `#include` too.
    let is_list =
        PartKind::of(text) == PartKind::Include && text.split_whitespace().nth(1).is_some_and(|it| it.contains("://"));
    is_encoded
        || is_mime(text)
        || is_archive
        || is_list
        || matches!(PartKind::of(text), PartKind::Script | PartKind::BootHook | PartKind::CloudConfig)
}

/// Whether a text opens with MIME headers.
pub fn is_mime(text: &str) -> bool {
    let is_header = |line: &&str| {
        line.split_once(':').is_some_and(|(name, _)| name.bytes().all(|it| it.is_ascii_alphabetic() || it == b'-'))
    };
    let mut headers = text.trim_start().lines().take_while(is_header).take(8);
    headers.any(|line| starts_with(line, "content-type:") || starts_with(line, "mime-version:"))
}

/// A word can be valid base64 by chance, so what it decodes to must look like user-data too.
fn is_payload(bytes: &[u8]) -> bool {
    let is_text = |text: &str| text.len() > 2 && !text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    crate::gzip::is_gzip(bytes) || encoding::decode(bytes).is_some_and(|text| is_text(&text))
}
