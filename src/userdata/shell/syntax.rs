//! The syntax tree of a script. It holds byte ranges into the script's text, never copies of it.

use std::ops::Range;
use std::rc::Rc;

/// Commands that run one after another.
pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Link, Pipeline)>,
    /// Ends in `&`.
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    /// Starts with `!`.
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub enum Form {
    /// Also `[[ ... ]]`, with its operators as words.
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    /// `if` and each `elif`, as a condition and a body.
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        until: bool,
        condition: List,
        body: Body,
    },
    /// No `words` means that the loop counts: `for ((...))`.
    For {
        name: Range<usize>,
        words: Option<Vec<Word>>,
        body: Body,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, List)>,
    },
    Function {
        name: Range<usize>,
        body: Rc<Command>,
    },
    /// `((...))`, which is not evaluated.
    Arithmetic,
}

/// The body of a loop.
#[derive(Debug)]
pub struct Body {
    pub list: List,
    /// Holds a `break`, `return` or `exit`, as a loop that retries does.
    pub leaves: bool,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: Range<usize>,
    /// Written `+=`.
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Word(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub enum Redirect {
    /// Standard output goes to a file.
    Output { path: Word, append: bool },
    /// Standard input comes from a file.
    Input(Word),
    /// `<<`: an index into the script's here-documents, whose bodies come after the command's line.
    HereDocument(usize),
    /// `<<<`
    HereString(Word),
    /// `>&2`: what is printed is no longer the command's output.
    OutputAway,
}

pub type Word = Vec<Piece>;

#[derive(Debug)]
pub struct Piece {
    pub kind: PieceKind,
    pub range: Range<usize>,
    /// Not split into fields.
    pub quoted: bool,
}

#[derive(Debug)]
pub enum PieceKind {
    Literal,
    Parameter {
        name: Range<usize>,
        modifier: Modifier,
    },
    /// `$(...)` or backquotes.
    Output(List),
    /// `<(...)`
    OutputFile(List),
    /// An expansion that is not evaluated, such as arithmetic.
    Opaque,
}

/// What follows the name in `${name...}`.
#[derive(Debug)]
pub enum Modifier {
    None,
    /// `[3]`
    Element(usize),
    /// `:-` and `:=`, with or without the colon.
    Default {
        word: Word,
        assign: bool,
    },
    /// `:+`
    Alternative(Word),
    /// `#` and `##`
    TrimStart {
        pattern: Word,
        longest: bool,
    },
    /// `%` and `%%`
    TrimEnd {
        pattern: Word,
        longest: bool,
    },
}

/// The builtins whose operands are assignments.
pub const DECLARING_BUILTINS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];
