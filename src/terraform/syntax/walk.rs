//! What an expression refers to, whether or not that part of it is ever evaluated.

use super::{Access, Expr, Form, Loop, Nested, TemplatePart};

impl Expr {
    /// Calls `visit` with each function call inside, and each name that no loop inside binds.
    pub fn visit_uses<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.visit_uses_in_context(&mut |used, _| visit(used));
    }

    /// The first word of each name that no loop inside binds: `var` for `var.region`.
    pub fn free_names(&self) -> Vec<&str> {
        free_names(|walk| walk.expr(self))
    }

    pub fn visit_uses_in_context<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr, Surroundings)) {
        UseVisitor { bound: Vec::new(), context: Surroundings::default(), visit }.expr(self);
    }
}

/// [`Expr::free_names`] of a template's parts.
pub fn free_names_in(parts: &[TemplatePart]) -> Vec<&str> {
    free_names(|walk| walk.parts(parts))
}

fn free_names<'a>(walk: impl FnOnce(&mut UseVisitor<'a, '_>)) -> Vec<&'a str> {
    let mut names = Vec::new();
    let mut visit = |used: &'a Expr, _| {
        if let Form::Name(name, _) = &used.form {
            names.push(name.as_str());
        }
    };
    walk(&mut UseVisitor { bound: Vec::new(), context: Surroundings::default(), visit: &mut visit });
    names
}

/// What a use stands in, as far as that excuses a mistake.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    /// In an argument of `try` or `can`.
    pub in_try: bool,
    /// In the `content` of a `dynamic` block.
    pub in_dynamic_block: bool,
}

struct UseVisitor<'a, 'v> {
    bound: Vec<&'a str>,
    context: Surroundings,
    visit: &'v mut dyn FnMut(&'a Expr, Surroundings),
}

impl<'a> UseVisitor<'a, '_> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.form {
            Form::Literal(_) => {}
            Form::Template(parts) => self.parts(parts),
            Form::Tuple(items) => self.all(items),
            Form::Object(items) => self.all(items.iter().flat_map(|(key, value)| [key, value])),
            Form::Name(name, accesses) => {
                if !self.bound.contains(&name.as_str()) {
                    (self.visit)(expr, self.context);
                }
                self.all(indexes(accesses));
            }
            Form::Access(root, accesses) => self.all(indexes(accesses).chain([&**root])),
            Form::Call(call) => {
                (self.visit)(expr, self.context);
                let outer = self.context;
                self.context.in_try |= matches!(call.name.as_str(), "try" | "can");
                self.all(&call.arguments);
                self.context = outer;
            }
            Form::Not(operand) | Form::Negate(operand) => self.expr(operand),
            Form::Binary(_, operands) => self.all(&**operands),
            Form::Conditional(parts) => self.all(&**parts),
            Form::For(each) => {
                self.in_loop(&each.over, |walk| walk.all(each.key.iter().chain([&each.value]).chain(&each.filter)));
            }
            Form::Body(body) => self.all(body.attributes().iter().map(|attribute| &attribute.value)),
            Form::Blocks(blocks) => {
                for block in blocks {
                    self.block(block);
                }
            }
        }
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn block(&mut self, block: &'a Nested) {
        match block {
            Nested::Static(body) => self.expr(body),
            Nested::Dynamic { for_each, iterator, content } => {
                self.expr(for_each);
                self.bound.push(iterator);
                let outer = self.context;
                self.context.in_dynamic_block = true;
                self.expr(content);
                self.context = outer;
                self.bound.pop();
            }
        }
    }

    fn parts(&mut self, parts: &'a [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(..) => {}
                TemplatePart::Value(value) => self.expr(value),
                TemplatePart::If(test, then, otherwise) => {
                    self.expr(test);
                    self.parts(then);
                    self.parts(otherwise);
                }
                TemplatePart::For(over, body) => self.in_loop(over, |walk| walk.parts(body)),
            }
        }
    }

    fn in_loop(&mut self, over: &'a Loop, body: impl FnOnce(&mut Self)) {
        self.expr(&over.collection);
        let outer = self.bound.len();
        self.bound.extend(over.key.iter().chain([&over.value]).map(|name| name.as_str()));
        body(self);
        self.bound.truncate(outer);
    }
}

fn indexes(accesses: &[Access]) -> impl Iterator<Item = &Expr> {
    accesses.iter().filter_map(|access| if let Access::Index(key) = access { Some(&**key) } else { None })
}
