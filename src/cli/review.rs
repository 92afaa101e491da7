//! `goldpath review`.

use std::io::{self, IsTerminal};
use std::path::Path;

use ::console::{Key, Term};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;

use super::Console;
use super::options::SuiteLocation;
use super::parallel::Jobs;
use crate::report::{self, Case, Presence, ReportMode, ReviewQuestion, Status};
use crate::source::{Diagnostic, Result};
use crate::suite::{self, Pending, Plan, Suite, SuiteAction};
use crate::wording::{count, list};

const NAMES: usize = 5;

/// Go through the changes, and bless the fixtures whose changes you accept
///
/// Changes that the same fixtures share are one question, and the most widely shared come first. Press `a` to accept,
/// `s` to skip, `v` to see it in full, and `q` to quit. A fixture is blessed once all its changes are accepted, and
/// never if it has a fault, or if its expected directory has changed since the question.
///
/// Without a terminal, one answer is read from each line of input. The exit status is the one that `goldpath test`
/// would now give.
#[derive(clap::Args)]
pub struct Review {
    /// Only these fixtures: a whole name, a part of one, or a pattern with `*`
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,

    /// Treat a flow that cannot be decided as a fault
    #[arg(long)]
    strict: bool,

    /// Also ask about expected directories that have no fixture
    #[arg(long)]
    prune: bool,

    /// Show every change in full
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    location: SuiteLocation,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reply {
    Accept,
    Skip,
    View,
    Quit,
}

impl Review {
    pub fn run(self, console: Console) -> Result<Status> {
        let suite = self.location.open()?;
        suite.recover(SuiteAction::Update { dry_run: false, prune: false })?;
        let chosen = suite::select(&suite.entries()?, &self.filters)?;
        let plan = Plan { action: SuiteAction::Test, strict: self.strict, shown: report::Options::default() };
        let outcomes = self.jobs.map(&chosen, |entry| suite.evaluate(entry, plan));
        let (cases, mut pending): (Vec<_>, Vec<_>) = outcomes.into_iter().map(|it| (it.case, it.pending)).unzip();
        for prune in pending.iter_mut().filter(|it| !self.prune && matches!(it, Some(Pending::Prune(_)))) {
            *prune = None;
        }
        let mut report = self.location.report(ReportMode::Test, cases);
        let shown = report::Options { verbose: self.verbose, colour: console.has_colour(), ..plan.shown };
        let questions = report::questions(&report, shown, |position| pending[position].is_some());
        let mut session = Session { suite: &suite, console, cases: &mut report.cases, pending };
        session.ask_all(&questions)?;
        let summary = session.summary(questions.is_empty());

        let is_left = |case: &Case| case.status(ReportMode::Test) != Status::Passed && !case.written;
        let left = report.cases.iter().filter(|case| is_left(case)).map(|case| case.status(ReportMode::Test)).max();
        // The changes have been shown, and the faults have not.
        for case in &mut report.cases {
            (case.diff, case.presence) = Default::default();
        }
        console.tell_errors(&report);
        console.print(&(report::render_faults(report, shown) + &summary))?;
        Ok(left.unwrap_or(Status::Passed))
    }
}

struct Session<'a> {
    suite: &'a Suite,
    console: Console,
    cases: &'a mut [Case],
    pending: Vec<Option<Pending>>,
}

impl Session<'_> {
    fn ask_all(&mut self, questions: &[ReviewQuestion]) -> Result<()> {
        let mut unanswered = questions.iter().flat_map(|question| &question.cases).counts();
        for (number, question) in questions.iter().enumerate() {
            let counter = self.console.paint(Style::new().dimmed(), &format!("[{}/{}]", number + 1, questions.len()));
            self.console.print(&format!("{counter} {}{}", question.brief, self.faults_in(question)))?;
            let answer = loop {
                match self.ask(question.full != question.brief)? {
                    Reply::View => self.console.print(&format!("{counter} {}", question.full))?,
                    answer => break answer,
                }
            };
            let mut blessed = Vec::new();
            let accepted = if answer == Reply::Accept { question.cases.as_slice() } else { &[] };
            for position in accepted {
                let left = unanswered.entry(position).or_default();
                *left = left.saturating_sub(1);
                if *left == 0
                    && let Some(pending) = self.pending[*position].take()
                {
                    self.suite.bless(&mut self.cases[*position], pending, false);
                    if self.cases[*position].written {
                        blessed.push(*position);
                    }
                }
            }
            let said = if blessed.is_empty() { String::new() } else { format!("blessed {}\n", self.names(&blessed)) };
            self.console.print(&(self.console.paint(AnsiColor::Green.on_default(), &said) + "\n"))?;
            if answer == Reply::Quit {
                break;
            }
        }
        Ok(())
    }

    fn faults_in(&self, question: &ReviewQuestion) -> String {
        let faulty = question.cases.iter().copied().filter(|&it| self.cases[it].has_fault()).collect_vec();
        let text = format!("a fault holds back {}, whatever you answer\n", self.names(&faulty));
        if faulty.is_empty() { String::new() } else { self.console.paint(AnsiColor::Red.on_default(), &text) }
    }

    fn names(&self, positions: &[usize]) -> String {
        list(&positions.iter().map(|&it| report::escape_line(&self.cases[it].name)).collect_vec(), NAMES)
    }

    fn ask(&self, is_cut: bool) -> Result<Reply> {
        let keys = [("a", "ccept"), ("s", "kip"), ("v", "iew in full"), ("q", "uit")];
        let keys = keys.into_iter().filter(|(key, _)| is_cut || *key != "v");
        let mut keys = keys.map(|(key, rest)| format!("[{}]{rest}", self.console.paint(Style::new().bold(), key)));
        self.console.print(&format!("{}? ", keys.join(", ")))?;
        let answer = if io::stdin().is_terminal() && io::stdout().is_terminal() { read_key() } else { read_line() }?;
        self.console.print(match answer {
            Reply::Accept => "accept\n",
            Reply::Skip => "skip\n",
            Reply::View => "view\n",
            Reply::Quit => "quit\n",
        })?;
        Ok(answer)
    }

    fn summary(&self, had_no_question: bool) -> String {
        let having = |test: &dyn Fn(&Case) -> bool| self.cases.iter().positions(test).collect_vec();
        let is_sound = |case: &Case| case.errors.is_empty() && !case.has_fault() && !case.written;
        let rows = [
            ("blessed", having(&|case| case.written)),
            ("not accepted", having(&|case| is_sound(case) && case.differs() && case.presence != Presence::OnlyOld)),
            ("left over, for --prune", having(&|case| is_sound(case) && case.presence == Presence::OnlyOld)),
            ("held back by a fault", having(&|case| case.errors.is_empty() && case.has_fault())),
            ("could not be run", having(&|case| !case.errors.is_empty())),
        ];
        let rows = rows.iter().filter(|(_, cases)| !cases.is_empty());
        let rows = rows.map(|(what, cases)| format!("  {} {what}: {}\n", cases.len(), self.names(cases))).join("");
        let head = if had_no_question { "no changes to review in" } else { "reviewed" };
        format!("{head} {}\n{rows}", count(self.cases.len(), "fixture"))
    }
}

fn answer_to(word: &str) -> Option<Reply> {
    Some(match word.to_lowercase().as_str() {
        "a" | "accept" => Reply::Accept,
        "s" | "skip" => Reply::Skip,
        "v" | "view" => Reply::View,
        "q" | "quit" => Reply::Quit,
        _ => return None,
    })
}

fn unreadable(error: io::Error) -> Diagnostic {
    Diagnostic::io("read", Path::new("standard input"), &error)
}

/// Other keys are ignored.
fn read_key() -> Result<Reply> {
    loop {
        match Term::stdout().read_key_raw().map_err(unreadable)? {
            Key::Escape | Key::CtrlC | Key::Char('\u{4}') => return Ok(Reply::Quit),
            Key::Char(key) if let Some(answer) = answer_to(&key.to_string()) => return Ok(answer),
            _ => {}
        }
    }
}

/// The end of the input quits. A word that is no answer is an error, since the answers after it would be out of step.
fn read_line() -> Result<Reply> {
    let Some(line) = io::stdin().lines().next().transpose().map_err(unreadable)? else { return Ok(Reply::Quit) };
    let problem =
        || Diagnostic::error(format!("`{}` is not an answer", line.trim())).help("answer a, s, v or q").into();
    answer_to(line.trim()).ok_or_else(problem)
}
