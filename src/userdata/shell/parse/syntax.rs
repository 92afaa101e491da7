//! The syntax tree of a script. It holds byte ranges into the script's text, never copies of it.

use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

/// Commands that run one after another.
pub type CommandList = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(ChainOperator, Pipeline)>,
    /// Ends in `&`.
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChainOperator {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    /// Starts with `!`.
    pub negated: bool,
    pub commands: Vec<ShellCommand>,
}

#[derive(Debug)]
pub struct ShellCommand {
    pub form: CommandForm,
    pub redirects: Vec<Redirect>,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub enum CommandForm {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    /// `[[ ... ]]`, with its operators as words.
    Test(Vec<Word>),
    Group(CommandList),
    Subshell(CommandList),
    /// `if` and each `elif`, as a condition and a body.
    If {
        arms: Vec<(CommandList, CommandList)>,
        otherwise: CommandList,
    },
    While {
        until: bool,
        condition: CommandList,
        body: LoopBody,
    },
    /// Without `words`, it goes through the arguments.
    For {
        name: Range<usize>,
        words: Option<Vec<Word>>,
        body: LoopBody,
    },
    /// `for ((start; condition; advance))`
    Count {
        header: [Word; 3],
        body: LoopBody,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, CommandList)>,
    },
    Function {
        name: Range<usize>,
        body: Rc<ShellCommand>,
    },
    /// `((...))`
    Arithmetic(Word),
}

/// The body of a loop.
#[derive(Debug)]
pub struct LoopBody {
    pub list: CommandList,
    /// Holds a `break`, `return` or `exit`, as a loop that retries does.
    pub leaves: bool,
    /// Holds a `shift`, as a loop that reads options does.
    pub shifts: bool,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: Range<usize>,
    /// `name[index]=`
    pub index: Option<Word>,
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
    /// A file is opened as some other stream.
    Other { path: Word, writes: bool },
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
    /// What stands between `$'` and `'`.
    Escaped,
    Parameter(Box<Parameter>),
    /// `$(...)` or backquotes.
    Output(CommandList),
    /// What stands between backquotes, when backslashes must come off before it is parsed.
    Backquoted,
    /// `<(...)`
    OutputFile(CommandList),
    /// `>(...)`
    InputFile(CommandList),
    /// `$((...))`
    Arithmetic(Word),
    /// `{a,b}`
    Braces(Vec<Word>),
    /// `{1..3}`
    Sequence(RangeInclusive<u32>),
    /// An expansion that is not evaluated, with any word inside it.
    Opaque(Word),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Range<usize>,
    pub index: Subscript,
    pub modifier: Modifier,
}

#[derive(Debug)]
pub enum Subscript {
    None,
    /// `[@]`
    Each,
    /// `[*]`
    Joined,
    At(Word),
}

/// What `${name...}` does to the value. With `or_empty`, written as a colon, an empty value counts as unset.
#[derive(Debug)]
pub enum Modifier {
    None,
    /// `:-` and `:=`
    Default {
        word: Word,
        assign: bool,
        or_empty: bool,
    },
    /// `:+`
    Alternative {
        word: Word,
        or_empty: bool,
    },
    /// `:?`
    Required {
        or_empty: bool,
    },
    /// `#`, `##`, `%` and `%%`
    Trim {
        pattern: Word,
        at_start: bool,
        longest: bool,
    },
    /// `/old/new` and `//old/new`
    Replace {
        pattern: Word,
        with: Word,
        all: bool,
    },
    /// `:offset:length`
    Slice(Word),
    /// `^^` and `,,`
    Case {
        upper: bool,
    },
    /// `${#name}`
    Length,
    /// `${!name}`
    Indirect,
}

/// The builtins whose operands are assignments.
pub const DECLARING_BUILTINS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];
