//! The statements that are compared, each split into a shape and the local names that fill it.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Cell, shape};
use crate::{
    Span,
    isa::{Class, Effect, Resolver, Role, SpecialRegister},
    scope::{Origin, Scopes, split_number},
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Instruction, Variable},
    },
};

#[derive(Default)]
pub(super) struct Listing<'a> {
    pub lines: Vec<Line<'a>>,
    pub names: Vec<Name>,
}

pub(super) struct Line<'a> {
    pub node: Node<'a>,
    pub span: Span,
    pub shape: String,
    pub mentions: Vec<Mention>,
    pub class: Option<Class>,
}

impl Line<'_> {
    pub fn is_label(&self) -> bool {
        self.node.kind() == Kind::Label
    }

    pub fn cell(&self) -> Cell {
        Cell { node: self.node.id(), span: self.span }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Mention {
    /// An index into [`Listing::names`].
    pub name: usize,
    /// Whether this writes a register or declares anything else.
    pub defines: bool,
}

#[derive(Default)]
pub(super) struct Name {
    pub spelling: String,
    pub is_defined: bool,
    is_used: bool,
    /// For a label, the index of its line.
    pub label: Option<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// With the number in a range such as `%r<4>`.
    Declared(NodeId, u64),
    Undeclared(String),
}

struct Reader<'a, 'r> {
    text: &'a str,
    /// Whether registers and labels may be declared in text that was left out.
    is_snippet: bool,
    resolver: &'r mut Resolver,
    scopes: Scopes,
    keys: HashMap<Key, usize>,
    /// How many more labels `B<3>` ranges may stand for, so that their counts cost nothing.
    range_budget: usize,
    /// Those of the line being read.
    mentions: Vec<Mention>,
    listing: Listing<'a>,
}

impl<'a> Listing<'a> {
    pub fn of(items: &[Node<'a>], is_snippet: bool, resolver: &mut Resolver) -> Self {
        let mut reader = Reader {
            text: items.first().map_or("", |item| item.document().text()),
            is_snippet,
            resolver,
            scopes: Scopes::default(),
            keys: HashMap::new(),
            range_budget: items.iter().map(|item| item.text().len()).sum(),
            mentions: Vec::new(),
            listing: Self::default(),
        };
        reader.scopes.enter();
        items
            .iter()
            .filter(|item| item.kind() == Kind::Fragment)
            .for_each(|&item| reader.scopes.declare_labels(item));
        items.iter().for_each(|&item| reader.statement(item));

        // A label that no statement uses is there for a debugger.
        let Self { mut lines, mut names } = reader.listing;
        lines.retain(|line| !line.is_label() || line.mentions.iter().any(|label| names[label.name].is_used));
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.is_label()) {
            line.mentions.iter().for_each(|label| names[label.name].label = Some(index));
        }
        Self { lines, names }
    }
}

impl<'a> Reader<'a, '_> {
    fn statement(&mut self, node: Node<'a>) {
        if let Some(instruction) = Instruction::cast(node) {
            return self.instruction(instruction);
        }
        match node.kind() {
            Kind::File | Kind::Loc | Kind::IntermediateLoc | Kind::Section | Kind::SourceSection => {}
            Kind::DwarfLine | Kind::LineMarker | Kind::Wrapper => {}
            Kind::Fragment => node.children().for_each(|child| self.statement(child)),
            Kind::Block => {
                self.scopes.enter();
                self.scopes.declare_labels(node);
                node.children().for_each(|child| self.statement(child));
                self.scopes.leave();
            }
            Kind::Function if node.child(Field::Body).is_some() => self.function(node),
            _ => {
                self.declare_variable(node);
                let mut shape = String::new();
                self.declaration(&mut shape, node);
                self.push(node, node.span(), shape, None);
            }
        }
    }

    /// Up to its name a function is one line. Each parameter and directive after that is another.
    fn function(&mut self, function: Node<'a>) {
        self.scopes.enter();
        let end = function.child(Field::Name).map_or(function.span().start, |name| name.span().end);
        let (head, rest): (Vec<_>, Vec<_>) = function.children().partition(|child| child.span().end <= end);
        let mut shape = String::new();
        for child in head {
            match child.field() {
                Field::Name => shape.push_str(child.text()),
                Field::Returns => child.children().for_each(|result| {
                    self.declare_variable(result);
                    self.declaration(&mut shape, result);
                }),
                _ => self.declaration(&mut shape, child),
            }
        }
        self.push(function, Span::new(function.span().start, end), shape, None);
        for child in rest {
            match child.kind() {
                Kind::ParameterList => child.children().for_each(|parameter| self.statement(parameter)),
                _ => self.statement(child),
            }
        }
        self.scopes.leave();
    }

    /// What can be named from outside the function is not declared, and so keeps its spelling.
    fn declare_variable(&mut self, node: Node<'a>) {
        let is_local = |variable: &Variable<'_>| node.field() != Field::Item && variable.linkage().is_none();
        if let Some(variable) = Variable::cast(node).filter(is_local) {
            self.scopes.declare_variable(variable, Origin::Statement);
        }
    }

    /// Appends the shape of anything but an instruction.
    fn declaration(&mut self, shape: &mut String, node: Node<'a>) {
        let own_name = node.child(Field::Name);
        let is_prototype = matches!(node.kind(), Kind::Function | Kind::CallPrototype);
        let is_registers = node.kind() == Kind::Variable
            && node.child(Field::Space).is_some_and(|space| space.text() == ".reg");
        shape::write(shape, node, &mut |shape, name| match name.kind() {
            Kind::LabelRange => self.label_range(shape, name),
            // A register is known by its writes, and a prototype's parameters are never used.
            Kind::Name if is_registers || is_prototype && Some(name) != own_name => shape.push('_'),
            kind => self.mention(shape, name.text(), kind == Kind::Name, false),
        });
    }

    fn label_range(&mut self, shape: &mut String, range: Node<'a>) {
        let stem = range.child(Field::Base).map_or("", Node::text);
        let count = range.child(Field::Count).and_then(|count| count.value()?.as_u64()).unwrap_or(0);
        match usize::try_from(count)
            .ok()
            .and_then(|count| self.range_budget.checked_sub(count.checked_mul(stem.len())?))
        {
            Some(left) => {
                self.range_budget = left;
                (0..count).for_each(|number| self.mention(shape, &format!("{stem}{number}"), false, true));
            }
            None => shape.push_str(&format!("{stem}<{count}>")),
        }
    }

    fn instruction(&mut self, instruction: Instruction<'a>) {
        let (node, resolved) = (instruction.node(), self.resolver.resolve(instruction));
        let written: Vec<_> = match &resolved {
            Some(resolved) => {
                let operands = resolved.operands().filter(|operand| operand.role != Role::Read);
                operands.map(|operand| operand.operand.node()).collect()
            }
            // An unknown instruction most likely writes its first operand.
            None => Vec::from_iter(node.child(Field::Operand)),
        };
        let form = resolved.map(|resolved| resolved.form());
        let is_branch = form.is_some_and(|form| form.has_effect(Effect::Branch));
        let mut shape = String::new();
        shape::write(&mut shape, node, &mut |shape, name| {
            let defines = written
                .iter()
                .any(|operand| operand.kind() != Kind::Address && operand.span().covers(name.span()));
            self.mention(shape, name.text(), defines, is_branch);
        });
        self.push(node, node.span(), shape, form.map(|form| form.class()));
    }

    /// Appends a blank for a local name, and the spelling of any other.
    fn mention(&mut self, shape: &mut String, spelling: &str, defines: bool, is_target: bool) {
        let is_register = || spelling.starts_with('%') && SpecialRegister::from_name(spelling).is_none();
        let key = match self.scopes.lookup(self.text, spelling) {
            Some(symbol) => {
                let number = symbol.count.and(split_number(spelling)).map_or(0, |(_, number)| number);
                Key::Declared(symbol.declaration, number)
            }
            None if self.is_snippet && (is_target || is_register()) => Key::Undeclared(spelling.into()),
            None => return shape.push_str(spelling),
        };
        let names = &mut self.listing.names;
        let name = *self.keys.entry(key).or_insert_with(|| {
            names.push(Name { spelling: spelling.into(), ..Name::default() });
            names.len() - 1
        });
        names[name].is_defined |= defines;
        names[name].is_used |= !defines;
        self.mentions.push(Mention { name, defines });
        shape.push('?');
    }

    fn push(&mut self, node: Node<'a>, span: Span, shape: String, class: Option<Class>) {
        let mentions = core::mem::take(&mut self.mentions);
        self.listing.lines.push(Line { node, span, shape, mentions, class });
    }
}
