//! Seeded property tests.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::testing::seeded;

const DECLARATIONS: [&str; 8] = [
    "variable \"unset\" {}",
    "variable \"token\" {\n default = \"open-sesame\"\n sensitive = true\n}",
    "locals { names = [\"b\", \"a\"] }",
    "locals { ids = [for it in t.keyed : it.id] }",
    "resource \"t\" \"one\" { peers = local.ids }",
    "resource \"t\" \"keyed\" {\n for_each = toset(local.names)\n parent = t.one.id\n}",
    "resource \"t\" \"maybe\" {\n count = var.unset\n rule { to = t.one.peers }\n}",
    "module \"gone\" {\n source = \"a/b/c\"\n ids = local.ids\n}",
];

const ATOMS: [&str; 26] = [
    "null",
    "true",
    "0",
    "-1",
    "2",
    "0.5",
    "1e18",
    "\"\"",
    "\"é,a\"",
    "\"%s%[2]d%\"",
    "\"%-5.2v\"",
    "\"/(a)|$/\"",
    "\"$1${\"$\"}{\"",
    "\"10.0.0.0/8\"",
    "\"::/0\"",
    "[]",
    "{}",
    "var.unset",
    "var.token",
    "local.names",
    "local.ids",
    "t.one",
    "t.one.cidr_block",
    "t.keyed",
    "t.maybe",
    "module.gone",
];

const SHAPES: [&str; 15] = [
    "[@, #]",
    "{ (@) = # }",
    "(@)[#]",
    "(@)[*].id",
    "(@).rule",
    "(@ + #)",
    "(@ % #)",
    "(@ == #)",
    "(@ || #)",
    "(var.unset ? @ : #)",
    "\"a${@}\\n${#}\"",
    "\"%{ for k, v in @ }${k}${#}%{ endfor }\"",
    "[for k, v in @ : v if #]",
    "{ for k, v in @ : k => # ... }",
    "concat(@, [#]...)",
];

fn expression() -> impl Strategy<Value = String> {
    let functions: Vec<_> = functions::names().filter(|name| *name != "nonsensitive").collect();
    select(&ATOMS[..]).prop_map(str::to_owned).prop_recursive(3, 12, 3, move |inner| {
        let call = (select(functions.clone()), prop::collection::vec(inner.clone(), 1..4));
        let shape = (select(&SHAPES[..]), inner.clone(), inner);
        prop_oneof![
            2 => call.prop_map(|(name, arguments)| format!("{name}({})", arguments.join(", "))),
            1 => shape.prop_map(|(shape, a, b)| shape.replace('#', &b).replace('@', &a)),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_expression_panics_or_prints_a_secret(expressions in prop::collection::vec(expression(), 10)) {
        for expression in expressions {
            let main = format!("{}\n{}", DECLARATIONS.join("\n"), probe(&expression));
            let printed = match try_with(&[("main.tf", &main)], &Inputs::default()) {
                Ok(configuration) => {
                    let (value, all) = (probed(&configuration), listing(&configuration));
                    format!("{all} {:?}", value.why_unknown().map(|why| why.to_string()))
                }
                Err(error) if error.to_string().contains("limit") => error.to_string(),
 Err(error) => panic!("{expression}: {error}"),
            };
            prop_assert!(!printed.contains("sesame") , "{expression}: {printed}");
        }
    }

    #[test]
    fn the_order_of_files_and_blocks_never_matters(
        blocks in Just(DECLARATIONS.to_vec()).prop_shuffle(),
        cut in 0..DECLARATIONS.len(),
    ) {
        let addresses = |it: &Configuration| it.resources.iter().map(|it| it.address.to_string()).collect::<Vec<_>>();
        let plain = load(&[("main.tf", &DECLARATIONS.join("\n"))]);
        let shuffled = load(&[("a.tf", &blocks[..cut].join("\n")), ("b.tf", &blocks[cut..].join("\n"))]);
        prop_assert_eq!((addresses(&plain), listing(&plain)), (addresses(&shuffled), listing(&shuffled)));
    }

    #[test]
    fn a_damaged_file_is_evaluated_or_refused_with_its_name(
        at in any::<prop::sample::Index>(),
        removed in 0..6usize,
        added in "[\"{}\\[\\]$%~<\\-=.*é\n\\\\]{0,3}",
    ) {
        let mut text = DECLARATIONS.join("\n") + "\n" + &probe("<<-EOT\n  a %{ if true ~}\n  ${t.one.id}%{ endif }\n  EOT");
        let at = at.index(text.len());
        text.replace_range(at..text.len().min(at + removed), &added);
        if let Err(error) = try_with(&[("main.tf", &text)], &Inputs::default()) {
            prop_assert!(error.to_string().contains("main.tf:"), "{error}");
        }
    }
}
