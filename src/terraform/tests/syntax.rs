//! The shape of files, and expressions in print. `answers.txt` has the syntax of expressions.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::source::Base;
use crate::terraform::syntax::{expression, hcl};

fn printed(text: &str) -> Result<String> {
    Ok(expression(text, &Source::new(Base::Tree, "main.tf", text).whole())?.to_string())
}

#[test]
fn blocks_may_be_written_in_each_way_that_terraform_takes() {
    let main = "resource t a { x = 1 }\n/* c */ resource \"t\" /* c */ \"\\u0062\" {} // c\nresource\"t\"\"c\"{\n\té-1\t= 2 # c\n}";
    assert_eq!(listing(&load(&[("main.tf", main)])), "t.a {x = 1}\nt.b {}\nt.c {é-1 = 2}\n");
}

#[test]
fn an_expression_prints_without_its_layout() {
    for (written, expected) in [
        ("f( a ,\n b... ) # c", "f(a, b...)"),
        ("((a+b))*-(c)-(d -e)", "(a + b) * -c - (d - e)"),
        ("(a?b:c)?d:(e?f:g)", "(a ? b : c) ? d : e ? f : g"),
        ("{\"a\":1,(a)=2\n\"b c\"=12345678901234567891}", "{ a = 1, (a) = 2, \"b c\" = 12345678901234567891 }"),
        ("{for k,v in m:k=>v...if!v}", "{ for k, v in m : k => v... if !v }"),
        ("[a.*.b.0, a.*.b[0], (a[*].b)[0]]", "[a[*].b[0], a.*.b[0], (a[*].b)[0]]"),
        ("<<-E\n  $${a} ${ b }%{if c}\"%{endif}\n  E\n", r#""$${a} ${b}%{ if c }\"%{ endif }\n""#),
    ] {
        assert_eq!(printed(written).unwrap(), expected);
    }
}

#[test]
fn a_common_cause_of_invalid_text_is_named() {
    for (text, cause) in [
        ("locals {\n<<<<<<< HEAD\n a = 1\n=======\n a = 2\n>>>>>>> other\n}", "conflict markers"),
        ("resource \"a\" \"b\" {\n tags { \"k\" = 1 }\n}", "Terraform 0.11"),
    ] {
        let refusal = super::refusal(&[("main.tf", text)]);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

const PIECES: [&str; 36] = [
    "\n",
    " ",
    "\r",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "\"",
    "\\",
    "\\u",
    "=",
    "=>",
    ",",
    ".",
    "...",
    "*",
    "#",
    "/*",
    "${",
    "%{",
    "~",
    "for a in ",
    "if ",
    "endif",
    "?",
    ":",
    "::",
    "a",
    "1",
    "e",
    "-",
    "é",
    "<<E\n",
    "\nE\n",
];

proptest! {
    #![proptest_config(crate::testing::seeded(5000))]

    #[test]
    fn any_text_is_refused_or_prints_as_what_it_means(pieces in prop::collection::vec(select(&PIECES[..]), 1..8)) {
        let text = pieces.concat();
        drop(hcl(&Source::new(Base::Tree, "main.tf", &text)));
        if let Ok(once) = printed(&text) {
            prop_assert_eq!(printed(&once), Ok(once));
        }
    }
}
