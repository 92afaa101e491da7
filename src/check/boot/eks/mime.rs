//! MIME as Go's reader takes it, which nodeadm and Karpenter use. cloud-init forgives more.

/// Why a message cannot be read to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MimeFault {
    NotFirst,
    /// Each has the boundary.
    NoParts(String),
    NotClosed(String),
    NoBlankLine,
}

impl MimeFault {
    /// `text` is meant as a MIME message.
    pub fn of(text: &str) -> Option<Self> {
        if text.starts_with(char::is_whitespace) {
            return Some(Self::NotFirst);
        }
        let boundary = boundary_of(text)?;
        let (opening, closing) = (format!("--{boundary}"), format!("--{boundary}--"));
        let (mut is_in_headers, mut has_parts) = (true, false);
        for line in text.lines() {
            if line.trim_end() == closing && has_parts {
                return None;
            }
            if is_in_headers && !line.is_empty() && !is_header(line) {
                return Some(Self::NoBlankLine);
            }
            if line.trim_end() == opening {
                (is_in_headers, has_parts) = (true, true);
            } else if line.is_empty() {
                is_in_headers = false;
            }
        }
        Some(if has_parts { Self::NotClosed(boundary) } else { Self::NoParts(boundary) })
    }

    /// What is wrong, and the help.
    pub fn explain(&self) -> (String, String) {
        let mark =
            |boundary| format!("put the line `--{boundary}` before each part, and `--{boundary}--` after the last");
        match self {
            Self::NotFirst => (
                "the MIME headers are indented or follow a blank line".into(),
                "start with the headers, not indented; `<<-EOT` takes off the indentation that all lines share".into(),
            ),
            Self::NoParts(name) => (format!("no line of the MIME message is `--{name}`"), mark(name)),
            Self::NotClosed(name) => (format!("the MIME message does not end with the line `--{name}--`"), mark(name)),
            Self::NoBlankLine => (
                "no blank line ends a block of MIME headers".into(),
                "leave an empty line after each `Content-Type`".into(),
            ),
        }
    }
}

fn boundary_of(text: &str) -> Option<String> {
    let mut lines = text.lines().skip_while(|line| !line.to_ascii_lowercase().starts_with("content-type:"));
    let (_, first) = lines.next()?.split_once(':')?;
    let folded: String = lines.take_while(|line| line.starts_with([' ', '\t'])).collect();
    mailparse::parse_content_type(&format!("{first}{folded}")).params.remove("boundary")
}

fn is_header(line: &str) -> bool {
    line.starts_with([' ', '\t']) || line.contains(':')
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = "MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=\"B\"\n\n--B\nContent-Type: text/plain\n\n\
        ---\n--B--\n";

    #[test]
    fn each_fault_is_told_apart() {
        let after = |old, new| MimeFault::of(&WHOLE.replace(old, new));
        assert_eq!(after("\n", "\n"), None);
        assert_eq!(after("\n", "\r\n"), None);
        assert_eq!(after("--B--\n", "--B-- "), None);
        assert_eq!(after("MIME", "\nMIME"), Some(MimeFault::NotFirst));
        assert_eq!(after("--B--", "--B"), Some(MimeFault::NotClosed("B".into())));
        assert_eq!(after("--B--", "  --B--"), Some(MimeFault::NotClosed("B".into())));
        assert_eq!(after("\"B\"", "\"C\""), Some(MimeFault::NoParts("C".into())));
        assert_eq!(after("plain\n\n", "plain\n"), Some(MimeFault::NoBlankLine));
    }
}
