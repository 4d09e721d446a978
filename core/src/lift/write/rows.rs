//! Nested statements as a flat list, and the place where each variable is declared.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use crate::lift::{
    ir::{Body, Form, Id, Op},
    structure::{Loop, Statement},
};

/// What a line has.
#[derive(Clone, Copy)]
pub(super) enum Content<'s> {
    /// A statement that has no others inside it.
    Simple(&'s Statement),
    /// The test and its block, and whether an `else` comes first.
    If(Id, usize, bool),
    Else,
    Switch(Id, usize),
    /// The last also serves as the default.
    Cases(&'s [usize], bool),
    LoopStart(&'s Loop),
    /// `} while (…);`
    LoopEnd(&'s Loop),
    Close,
}

pub(super) struct Row<'s> {
    pub content: Content<'s>,
    pub indentation: usize,
    scope: usize,
    /// The first row of the statement that it is part of.
    start: usize,
    /// The variables that are declared before it, and the one that it declares by giving it a value.
    pub declares: Vec<Id>,
    pub initializes: Option<Id>,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    parent: usize,
    depth: usize,
    /// The first row of the statement that has it, and its own first row.
    statement: usize,
    first: usize,
    /// A `goto` must not pass a declaration with a value.
    has_labels: bool,
    /// Whether it is a whole `for`, which can declare its counter and nothing else.
    is_for: bool,
}

pub(super) struct Rows<'s> {
    pub rows: Vec<Row<'s>>,
    scopes: Vec<Scope>,
    /// By variable: the first row that has it, and the innermost scope around all that do.
    mentions: BTreeMap<Id, (usize, usize)>,
}

impl<'s> Rows<'s> {
    pub fn of(statements: &'s [Statement]) -> Self {
        let mut rows = Self { rows: Vec::new(), scopes: vec![Scope::default()], mentions: BTreeMap::new() };
        rows.list(statements, 0, 1);
        rows
    }

    fn open(&mut self, parent: usize, statement: usize, is_for: bool) -> usize {
        let (depth, first) = (self.scopes[parent].depth + 1, self.rows.len());
        self.scopes.push(Scope { parent, depth, statement, first, has_labels: false, is_for });
        self.scopes.len() - 1
    }

    fn list(&mut self, statements: &'s [Statement], scope: usize, indentation: usize) {
        for mut statement in statements {
            let start = self.rows.len();
            let row = |this: &mut Self, content, scope| {
                this.rows.push(Row {
                    content,
                    indentation,
                    scope,
                    start,
                    declares: Vec::new(),
                    initializes: None,
                });
            };
            let inner = |this: &mut Self, list, parent| {
                let own = this.open(parent, start, false);
                this.list(list, own, indentation + 1);
            };
            match statement {
                Statement::If { .. } => {
                    while let Statement::If { test, then, otherwise, block } = statement {
                        let follows = self.rows.len() > start;
                        row(self, Content::If(*test, *block, follows), scope);
                        inner(self, then, scope);
                        if let [next @ Statement::If { .. }] = &otherwise[..] {
                            statement = next;
                            continue;
                        } else if !otherwise.is_empty() {
                            row(self, Content::Else, scope);
                            inner(self, otherwise, scope);
                        }
                        break;
                    }
                    row(self, Content::Close, scope);
                }
                Statement::Switch { value, cases, block } => {
                    row(self, Content::Switch(*value, *block), scope);
                    for (index, (values, list)) in cases.iter().enumerate() {
                        row(self, Content::Cases(values, index + 1 == cases.len()), scope);
                        inner(self, list, scope);
                        row(self, Content::Close, scope);
                    }
                    row(self, Content::Close, scope);
                }
                Statement::Loop(own) => {
                    let whole = self.open(scope, start, true);
                    row(self, Content::LoopStart(own), whole);
                    inner(self, &own.body, whole);
                    let is_tested_last = own.test.is_some() && !own.is_tested_first;
                    row(self, if is_tested_last { Content::LoopEnd(own) } else { Content::Close }, whole);
                }
                _ => {
                    self.scopes[scope].has_labels |= matches!(statement, Statement::Label(_));
                    row(self, Content::Simple(statement), scope);
                }
            }
        }
    }

    /// Notes the variables of a row, and passes on all that is written in it.
    pub fn note(&mut self, body: &Body, index: usize, seen: &mut dyn FnMut(Id)) {
        let Self { rows, scopes, mentions } = self;
        rows[index].content.walk(body, &mut |id| {
            seen(id);
            if body[id].form == Form::Named {
                let mut own = rows[index].scope;
                let around = &mut mentions.entry(body[id].variable).or_insert((index, own)).1;
                while own != *around {
                    let deeper =
                        if scopes[own].depth > scopes[*around].depth { &mut own } else { &mut *around };
                    *deeper = scopes[*deeper].parent;
                }
            }
        });
    }

    /// Gives each variable a declaration in the narrowest scope, and lists the variables in the order of their first use.
    pub fn declare(&mut self, body: &Body) -> Vec<Id> {
        let mut order = Vec::new();
        for (&variable, &(first, mut around)) in
            self.mentions.iter().filter(|it| body[*it.0].op != Op::Parameter)
        {
            order.push((first, variable));
            let row = &mut self.rows[first];
            if row.scope == around
                && !self.scopes[around].has_labels
                && row.content.assigned(body) == Some(variable)
            {
                row.initializes = Some(variable);
                continue;
            }
            if self.scopes[around].is_for {
                around = self.scopes[around].parent;
            }
            let (mut at, mut scope) = (row.start, row.scope);
            while scope != around {
                (at, scope) = (self.scopes[scope].statement, self.scopes[scope].parent);
            }
            let at = if self.scopes[around].has_labels { self.scopes[around].first } else { at };
            self.rows[at].declares.push(variable);
        }
        order.sort_unstable();
        order.into_iter().map(|it| it.1).collect()
    }
}

impl Content<'_> {
    fn assigned(self, body: &Body) -> Option<Id> {
        match self {
            Self::Simple(&Statement::Do(id)) if body[id].form == Form::Named => Some(body[id].variable),
            Self::Simple(Statement::Assign(it)) => Some(body[it.to].variable),
            Self::LoopStart(own) => Content::Simple(own.start.first()?).assigned(body),
            _ => None,
        }
    }

    /// Visits all the operations that are written in it.
    pub fn walk(self, body: &Body, visit: &mut dyn FnMut(Id)) {
        match self {
            Self::Simple(&Statement::Do(id)) => {
                visit(id);
                body.walk_operands(id, visit);
                if let Op::Asm(index) = body[id].op {
                    body.assemblies[index].outputs.iter().for_each(|output| visit(output.value));
                }
            }
            Self::Simple(Statement::Assign(it)) => {
                [it.to, it.from].into_iter().for_each(|id| body.walk(id, visit))
            }
            Self::Simple(&Statement::Return(Some(id), _)) | Self::If(id, ..) | Self::Switch(id, _) => {
                body.walk(id, visit)
            }
            Self::LoopStart(own) | Self::LoopEnd(own) => {
                own.start
                    .iter()
                    .chain(&own.step)
                    .for_each(|statement| Content::Simple(statement).walk(body, visit));
                own.test.into_iter().for_each(|test| body.walk(test.0, visit));
            }
            _ => {}
        }
    }
}
