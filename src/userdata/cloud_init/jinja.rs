//! Renders `## template: jinja`: values, comments, `raw`, `set`, `for`, and `if` over the instance's data.

use std::collections::HashMap;

use super::first_line;
use crate::logic::{Truth, Undecided, all, any, not};
use crate::userdata::shell::Shell;
use crate::userdata::{Fate, Gap, PartKind, Skip, Text};

/// An `if` or a `for` that has been opened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenBlock {
    /// No arm has been taken yet.
    Waiting,
    Taken,
    /// An earlier arm was taken, or the whole `if` is inside an arm that is not.
    Passed,
    /// It has been written as an `if` of the shell, whose reader follows each arm.
    Open,
}

struct JinjaRenderer<'s, 'k> {
    shell: &'s mut Shell<'k>,
    kind: PartKind,
    output: Text,
    branches: Vec<OpenBlock>,
    variables: HashMap<String, Text>,
}

/// The text below the header. `None` if cloud-init drops it, or it cannot be followed.
pub fn render(template: &Text, kind: PartKind, shell: &mut Shell<'_>) -> Option<Text> {
    let mut renderer =
        JinjaRenderer { shell, kind, output: Text::default(), branches: Vec::new(), variables: HashMap::new() };
    let mut rest = template.split_once('\n')?.1;
    // For each open `for`: its variable, the items that are left, and the text from its body on.
    let mut loops = Vec::new();
    while let Some(at) =
        rest.match_indices('{').map(|(at, _)| at).find(|at| rest[at + 1..].starts_with(['{', '%', '#']))
    {
        let (before, opener, after) = (&rest[..at], &rest[at..at + 2], &rest[at + 2..]);
        renderer.write(&template.part(if after.starts_with('-') { before.trim_end() } else { before }));
        let closer = if opener == "{{" { "}}".to_owned() } else { format!("{}}}", &opener[1..]) };
        let tag =
            after.split_once(&closer).filter(|(inside, _)| opener != "{{" || !inside.trim_start().starts_with('.'));
        let Some((inside, after)) = tag else {
            let reason =
                format!("jinja cannot parse what follows `{opener}` here, so cloud-init drops the whole template");
            let help = "put `{% raw %}` before these lines and `{% endraw %}` after them";
            if renderer.shell.report(Skip::new(reason, help, first_line(&template.part(&rest[at..])))) == Fate::Dropped
            {
                return None;
            }
            renderer.write(&template.part(opener));
            rest = after;
            continue;
        };
        let code = template.part(inside.trim_matches(['-', '+']).trim());
        // cloud-init drops the line end after a tag that prints nothing.
        rest = match opener {
            _ if inside.ends_with('-') => after.trim_start(),
            "{{" => after,
            _ => after.strip_prefix('\n').unwrap_or(after),
        };
        let followed = match opener {
            "{{" => {
                renderer.print(&code);
                Some(())
            }
            "{#" => Some(()),
            _ if code.as_str() == "raw" => rest.split_once("endraw").and_then(|(raw, after)| {
                renderer.write(&template.part(raw.rsplit_once("{%")?.0));
                rest = after.split_once("%}")?.1;
                Some(())
            }),
            _ if let Some(head) = code.strip_prefix("for ") => head.split_once(" in ").map(|(name, list)| {
                let mut items = renderer.items(&code.part(list.trim())).into_iter();
                let is_entered = renderer.next_item(name, &mut items);
                renderer.branches.push(if is_entered { OpenBlock::Taken } else { OpenBlock::Passed });
                loops.push((name.to_owned(), items, rest));
            }),
            _ if code.as_str() == "endfor" => loops.pop().map(|(name, mut items, body)| {
                renderer.branches.pop();
                if renderer.shell.spend(64 * (body.len() - rest.len())) && renderer.next_item(&name, &mut items) {
                    renderer.branches.push(OpenBlock::Taken);
                    loops.push((name, items, body));
                    rest = body;
                }
            }),
            _ => renderer.statement(&code),
        };
        if followed.is_none() {
            renderer
                .shell
                .add_gap(Gap { reason: "this jinja statement is not followed".to_owned(), place: code.place() });
            return None;
        }
    }
    if !renderer.branches.is_empty() {
        let reason = "an `if` or a `for` is never closed, so cloud-init drops the whole template";
        let help = "close it with `{% endif %}` or `{% endfor %}`";
        if renderer.shell.report(Skip::new(reason, help, first_line(template))) == Fate::Dropped {
            return None;
        }
    }
    renderer.write(&template.part(rest));
    Some(renderer.output)
}

impl JinjaRenderer<'_, '_> {
    fn is_active(&self) -> bool {
        self.branches.last().is_none_or(|branch| matches!(branch, OpenBlock::Taken | OpenBlock::Open))
    }

    fn write(&mut self, text: &Text) {
        if self.is_active() && self.shell.spend(text.footprint()) {
            self.output.push(text);
        }
    }

    fn print(&mut self, expression: &Text) {
        if self.is_active() {
            let value = self.value(expression);
            self.write(&value);
        }
    }

    /// A list that is not written out has one item, which is not known.
    fn items(&mut self, list: &Text) -> Vec<Text> {
        match list.strip_prefix('[').and_then(|it| it.strip_suffix(']')).filter(|it| !it.contains(['[', '(', '{'])) {
            _ if !self.is_active() => Vec::new(),
            Some(items) => {
                let items = items.split(',').map(str::trim).filter(|item| !item.is_empty());
                items.map(|item| self.value(&list.part(item))).collect()
            }
            None => vec![self.shell.unknown(list)],
        }
    }

    fn next_item(&mut self, name: &str, items: &mut impl Iterator<Item = Text>) -> bool {
        items.next().map(|item| self.variables.insert(name.trim().to_owned(), item)).is_some()
    }

    fn statement(&mut self, code: &Text) -> Option<()> {
        let (keyword, rest) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        let rest = code.part(rest.trim());
        if keyword == "if" {
            self.branches.push(if self.is_active() { OpenBlock::Waiting } else { OpenBlock::Passed });
        }
        let next = match (keyword, self.branches.last()) {
            ("set", _) if !self.is_active() => return Some(()),
            ("set", _) => {
                if self.branches.contains(&OpenBlock::Open) {
                    return None;
                }
                let (name, value) = rest.split_once('=')?;
                let value = self.value(&rest.part(value.trim()));
                self.variables.insert(name.trim().to_owned(), value);
                return Some(());
            }
            ("endif", Some(branch)) => {
                if *branch == OpenBlock::Open {
                    self.write_shell("fi")?;
                }
                return self.branches.pop().map(drop);
            }
            ("else", Some(OpenBlock::Waiting)) => OpenBlock::Taken,
            ("else", Some(OpenBlock::Open)) => self.write_shell("else")?,
            ("elif", Some(OpenBlock::Open)) => self.write_shell("elif [ -d /jinja ]; then :")?,
            ("if" | "elif", Some(OpenBlock::Waiting)) => match self.condition(&rest) {
                Ok(holds) => {
                    if holds {
                        OpenBlock::Taken
                    } else {
                        OpenBlock::Waiting
                    }
                }
                Err(Undecided) => self.write_shell("if [ -d /jinja ]; then :")?,
            },
            ("if" | "elif" | "else", Some(_)) => OpenBlock::Passed,
            _ => return None,
        };
        *self.branches.last_mut()? = next;
        Some(())
    }

    /// Only whole lines of a script can be left for the shell reader to choose between.
    fn write_shell(&mut self, line: &str) -> Option<OpenBlock> {
        let is_at_line_start = self.output.trim_end_matches([' ', '\t']).ends_with('\n');
        if self.kind != PartKind::Script || !is_at_line_start {
            return None;
        }
        self.output.push_str(&format!("{line}\n"));
        Some(OpenBlock::Open)
    }

    fn condition(&mut self, test: &Text) -> Truth {
        if test.contains('(') {
            return Err(Undecided);
        }
        any(test.split(" or ").map(|terms| all(terms.split(" and ").map(|term| self.term(&test.part(term.trim()))))))
    }

    fn term(&mut self, term: &Text) -> Truth {
        let negated = term.strip_prefix("not ");
        let test = negated.unwrap_or(term);
        let found = ["==", "!=", " not in [", " in ["].into_iter().find_map(|it| Some((it, test.split_once(it)?)));
        let (operator, (left, right)) = found.ok_or(Undecided)?;
        let mut known = |side: &str| {
            Some(self.value(&term.part(side.trim()))).filter(|it| !self.shell.is_open(it)).ok_or(Undecided)
        };
        let left = known(left)?;
        let is_equal = any(right.trim_end_matches(']').split(',').map(|item| Ok(known(item)? == left)));
        if matches!(operator, "==" | " in [") == negated.is_none() { is_equal } else { not(is_equal) }
    }

    fn value(&mut self, expression: &Text) -> Text {
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|it| expression.strip_prefix(it)?.strip_suffix(it).filter(|text| !text.contains([it, '\\'])));
        let quoted = quoted.or(Some(expression.as_str()).filter(|it| it.parse::<u32>().is_ok()));
        if let Some(value) =
            quoted.map(|text| expression.part(text)).or_else(|| self.variables.get(expression.as_str()).cloned())
        {
            return value;
        }
        let path = expression.replace("['", ".").replace("[\"", ".").replace(['\'', '"', ']'], "").replace('_', "-");
        let (place, is_on_aws) = (expression.place(), self.shell.knowledge().is_on_aws());
        let key = match path.trim_start_matches("v1.") {
            "cloud-name" | "cloud-id" if is_on_aws => return Text::derived("aws", place),
            "platform" if is_on_aws => return Text::derived("ec2", place),
            "region" => "placement.region",
            "local-hostname" => "local-hostname",
            other => match other.strip_prefix("ds.meta-data.").filter(|key| !key.contains([' ', '|'])) {
                Some(key) => key,
                None => {
                    return self.shell.unknown(&Text::derived(&format!("{{{{ {} }}}}", expression.as_str()), place));
                }
            },
        };
        // cloud-init has read this from the metadata service, as `cloud-init query` would print it.
        let query = format!("ds/meta-data/{}", key.replace('.', "/"));
        self.shell.output_of(vec!["cloud-init".into(), "query".into(), query.as_str().into()], place)
    }
}
