//! An expression on one line, without its layout and comments. Two that mean the same print alike.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::scanner::leading_name;
use super::{Access, Expr, For, Form, Loop, TemplatePart};
use crate::terraform::Kind;

/// How tightly a form binds, beside the binary operators' 1 to 6.
const CONDITIONAL: u8 = 0;
const UNARY: u8 = 7;
const TERM: u8 = 8;

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Literal(Kind::String(text)) => write!(f, "\"{}\"", escaped(text.as_str().unwrap_or_default())),
            // A number is kept as written, since a float may not hold it.
            Form::Literal(_) | Form::Body(_) | Form::Blocks(_) => f.write_str(self.span.text()),
            Form::Template(parts) => write!(f, "\"{}\"", parts.iter().format("")),
            Form::Tuple(items) => write!(f, "[{}]", items.iter().format(", ")),
            Form::Object(items) if items.is_empty() => f.write_str("{}"),
            Form::Object(items) => {
                let items = items.iter().map(|(key, value)| format!("{} = {value}", key.to_key()));
                write!(f, "{{ {} }}", items.format(", "))
            }
            Form::Name(name, accesses) => f.write_str(name).and_then(|()| write_accesses(f, accesses)),
            Form::Access(root, accesses) => {
                // In `(a[*].b)[0]`, the parentheses end the splat.
                let has_accesses = matches!(root.form, Form::Name(..) | Form::Access(..));
                Bound(root, TERM + u8::from(has_accesses)).fmt(f).and_then(|()| write_accesses(f, accesses))
            }
            Form::Call(call) => {
                write!(
                    f,
                    "{}({}{})",
                    call.name,
                    call.arguments.iter().format(", "),
                    if call.spread { "..." } else { "" }
                )
            }
            Form::Not(operand) => write!(f, "!{}", Bound(operand, UNARY)),
            Form::Negate(operand) => write!(f, "-{}", Bound(operand, UNARY)),
            Form::Binary(operator, operands) => {
                let ([left, right], level) = (&**operands, operator.precedence());
                write!(f, "{} {} {}", Bound(left, level), operator.spelling(), Bound(right, level + 1))
            }
            Form::Conditional(parts) => write!(f, "{} ? {} : {}", Bound(&parts[0], 1), parts[1], parts[2]),
            Form::For(each) => each.fmt(f),
        }
    }
}

impl Expr {
    /// As it is written before the `=` in an object.
    pub fn to_key(&self) -> String {
        match (&self.form, self.as_word()) {
            (Form::Literal(_), Some(name)) if !name.is_empty() && leading_name(name) == name && name != "for" => {
                name.to_owned()
            }
            (Form::Literal(_) | Form::Template(_), _) => self.to_string(),
            _ => format!("({self})"),
        }
    }
}

/// An expression, in parentheses if it binds less tightly than this.
struct Bound<'a>(&'a Expr, u8);

impl Display for Bound<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let level = match &self.0.form {
            Form::Conditional(_) => CONDITIONAL,
            Form::Binary(operator, _) => operator.precedence(),
            Form::Not(_) | Form::Negate(_) => UNARY,
            _ => TERM,
        };
        if level < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

fn write_accesses(f: &mut Formatter<'_>, accesses: &[Access]) -> fmt::Result {
    accesses.iter().enumerate().try_for_each(|(at, access)| match access {
        Access::Name(name) => write!(f, ".{name}"),
        Access::Index(index) => write!(f, "[{index}]"),
        Access::Splat(reach) => f.write_str(if at + 1 + reach == accesses.len() { "[*]" } else { ".*" }),
    })
}

impl Display for For {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { over, value, .. } = self;
        let filter = self.filter.as_ref().map(|filter| format!(" if {filter}")).unwrap_or_default();
        match &self.key {
            Some(key) => write!(f, "{{ {over} : {key} => {value}{}{filter} }}", if self.grouped { "..." } else { "" }),
            None => write!(f, "[{over} : {value}{filter}]"),
        }
    }
}

impl Display for Loop {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "for {} in {}", self.key.iter().chain([&self.value]).format(", "), self.collection)
    }
}

impl Display for TemplatePart {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let all = |parts: &[Self]| parts.iter().join("");
        match self {
            Self::Text(text, _) => f.write_str(&escaped(text)),
            Self::Value(value) => write!(f, "${{{value}}}"),
            Self::If(test, then, otherwise) if otherwise.is_empty() => {
                write!(f, "%{{ if {test} }}{}%{{ endif }}", all(then))
            }
            Self::If(test, then, otherwise) => {
                write!(f, "%{{ if {test} }}{}%{{ else }}{}%{{ endif }}", all(then), all(otherwise))
            }
            Self::For(over, body) => write!(f, "%{{ {over} }}{}%{{ endfor }}", all(body)),
        }
    }
}

/// `text` as it is written between quotes.
fn escaped(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json[1..json.len() - 1].replace("${", "$${").replace("%{", "%%{")
}
