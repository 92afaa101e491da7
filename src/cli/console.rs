//! Standard output for results, and standard error for everything else.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use anstyle::Style;
use clap::ColorChoice;

use crate::report::{self, Format, Report, Status};
use crate::source::{Diagnostic, Result};

#[derive(Clone, Copy)]
pub struct Console {
    colour_out: bool,
    colour_err: bool,
}

impl Console {
    pub fn new(choice: ColorChoice) -> Self {
        let colour = |automatic: anstream::ColorChoice| match choice {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => automatic != anstream::ColorChoice::Never,
        };
        let (out, err) = (AutoStream::choice(&io::stdout()), AutoStream::choice(&io::stderr()));
        Self { colour_out: colour(out), colour_err: colour(err) }
    }

    /// A reader that has seen enough and closed the pipe is no error.
    pub fn print(self, text: &str) -> Result<()> {
        match write(io::stdout(), text, self.colour_out) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Diagnostic::io("write to", Path::new("standard output"), &error).into())
            }
            _ => Ok(()),
        }
    }

    pub fn tell(self, diagnostics: &[Diagnostic]) {
        self.print_error(&report::render_diagnostics(diagnostics, self.colour_err));
    }

    pub fn report(self, report: Report, options: report::Options) -> Result<Status> {
        let status = report.status();
        self.tell_errors(&report);
        let colour = self.colour_out && options.format == Format::Text;
        self.print(&report::render(report, report::Options { colour, ..options }))?;
        Ok(status)
    }

    pub fn tell_errors(self, report: &Report) {
        self.print_error(&report::render_errors(report, self.colour_err));
    }

    /// What the command itself is doing, apart from its results.
    #[cfg(feature = "cli")]
    pub fn status(self, style: Style, text: &str) {
        self.print_error(&Self { colour_out: self.colour_err, ..self }.paint(style, text));
    }

    pub fn has_colour(self) -> bool {
        self.colour_out
    }

    /// For standard output.
    pub fn paint(self, style: Style, text: &str) -> String {
        if self.colour_out { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    fn print_error(self, text: &str) {
        // There is nowhere left to report a failure to.
        let _ = write(io::stderr(), text, self.colour_err);
    }
}

fn write(mut stream: impl RawStream + AsLockedWrite, text: &str, colour: bool) -> io::Result<()> {
    if colour {
        let mut console = AutoStream::always(stream);
        console.write_all(text.as_bytes()).and_then(|()| console.flush())
    } else {
        stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
    }
}
