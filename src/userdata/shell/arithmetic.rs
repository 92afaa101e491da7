//! Integer arithmetic: the operators that boot scripts count with. Any other makes the result unknown.

use super::syntax::Word;
use super::variables::{VariableState, is_name};
use super::{ExitStatus, Shell};

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 6] = [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];
/// Longer expressions are not evaluated, which bounds the recursion.
const MAX_TOKENS: usize = 64;

impl Shell<'_> {
    pub(super) fn arithmetic(&mut self, word: &Word) -> Option<i64> {
        let text = self.expand_to_test(word);
        self.forks.undecided += &text;
        self.evaluate(&text)
    }

    pub(super) fn arithmetic_test(&mut self, word: &Word) -> ExitStatus {
        self.arithmetic(word).map_or(ExitStatus::Unknown, |number| ExitStatus::Known(number != 0))
    }

    pub(super) fn evaluate(&mut self, text: &str) -> Option<i64> {
        text.split(',').fold(None, |_, expression| self.statement(&tokens(expression)))
    }

    /// An expression, or one assignment.
    fn statement(&mut self, tokens: &[&str]) -> Option<i64> {
        let (name, operator, rest, gives_old) = match *tokens {
            [] => return Some(0),
            [name, step @ ("++" | "--")] => (name, &step[1..], &["1"][..], true),
            [step @ ("++" | "--"), name] => (name, &step[1..], &["1"][..], false),
            [name, "=" | "+=" | "-=" | "*=" | "/=" | "%=", ref rest @ ..] => {
                (name, tokens[1].trim_end_matches('='), rest, false)
            }
            _ => return self.expression(tokens),
        };
        let (old, right) = (self.number(name), self.expression(rest));
        let new = if operator.is_empty() { right } else { old.zip(right).and_then(|(a, b)| apply(operator, a, b)) };
        match new {
            Some(new) if !self.context.repeated => self.assign(name, Some(new.to_string().as_str().into())),
            _ => {
                self.assign_unknown(name);
                return None;
            }
        }
        if gives_old { old } else { new }
    }

    fn expression(&mut self, tokens: &[&str]) -> Option<i64> {
        // An assignment inside an expression is not followed.
        let assigns = |token: &str| matches!(token, "++" | "--" | "=" | "+=" | "-=" | "*=" | "/=" | "%=");
        if tokens.iter().any(|token| assigns(token))
            || tokens.windows(2).any(|it| matches!(it, ["<", "<="] | [">", ">="]))
        {
            for name in tokens.iter().filter(|token| is_name(token)) {
                self.assign_unknown(name);
            }
            return None;
        }
        let mut rest = tokens;
        // Where one round stands for many, what is worked out from a variable may differ in each.
        let may_count = self.context.repeated && tokens.len() > 1 && (tokens.len() > 2 || tokens[0] != "-");
        let is_followed = tokens.len() <= MAX_TOKENS && !may_count;
        if !is_followed {
            return None;
        }
        let value = self.binary(&mut rest, 0)?;
        rest.is_empty().then_some(value)
    }

    fn binary(&self, rest: &mut &[&str], level: usize) -> Option<i64> {
        let Some(operators) = LEVELS.get(level) else { return self.operand(rest) };
        let mut left = self.binary(rest, level + 1)?;
        while rest.first().is_some_and(|next| operators.contains(next)) {
            left = apply(rest.split_off_first()?, left, self.binary(rest, level + 1)?)?;
        }
        Some(left)
    }

    fn operand(&self, rest: &mut &[&str]) -> Option<i64> {
        match *rest.split_off_first()? {
            "(" => {
                let inner = self.binary(rest, 0)?;
                let is_closed = rest.split_off_first() == Some(&")");
                is_closed.then_some(inner)
            }
            "-" => self.operand(rest)?.checked_neg(),
            "!" => Some((self.operand(rest)? == 0).into()),
            token => self.number(token),
        }
    }

    fn number(&self, token: &str) -> Option<i64> {
        // A leading zero would mean octal.
        let decimal = |text: &str| if text != "0" && text.starts_with('0') { None } else { text.parse().ok() };
        match is_name(token).then(|| self.lookup(token)) {
            None => decimal(token),
            Some(VariableState::Set(value)) if !value.is_empty() => decimal(value.trim()),
            Some(VariableState::Set(_) | VariableState::Unset) => Some(0),
            Some(_) => None,
        }
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let is_pair = "++ -- += -= *= /= %= == != <= >= && ||".split(' ').any(|pair| rest.starts_with(pair));
        let (token, after) = rest.split_at(if is_pair { 2 } else { word.max(first.len_utf8()) });
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

fn apply(operator: &str, a: i64, b: i64) -> Option<i64> {
    let holds = match operator {
        "+" => return a.checked_add(b),
        "-" => return a.checked_sub(b),
        "*" => return a.checked_mul(b),
        "/" => return a.checked_div(b),
        "%" => return a.checked_rem(b),
        "||" => a != 0 || b != 0,
        "&&" => a != 0 && b != 0,
        _ => compare(operator, a, b)?,
    };
    Some(holds.into())
}

/// A comparison as arithmetic or as `test` writes it.
pub(super) fn compare(operator: &str, a: i64, b: i64) -> Option<bool> {
    Some(match operator {
        "==" | "-eq" => a == b,
        "!=" | "-ne" => a != b,
        "<" | "-lt" => a < b,
        "<=" | "-le" => a <= b,
        ">" | "-gt" => a > b,
        ">=" | "-ge" => a >= b,
        _ => return None,
    })
}
