use super::{Attribute, Block, Instruction, Pragma, Statement, Variable};
use crate::syntax::{Field, Node, Version};

/// Before this, a `.param` variable in a body is a parameter of the kernel, and not of a call.
const CALL_PARAMETERS: Version = Version::new(2, 0);

view! {
    /// An `.entry` or a `.func`, with a body or without.
    Function = Function
}

impl<'a> Function<'a> {
    /// The name as typed, which may be mangled. Empty after a syntax error.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// Whether it is a kernel, which the host launches.
    pub fn is_entry(self) -> bool {
        self.0.text_in(Field::Keyword) == Some(".entry")
    }

    /// `.visible`, `.extern` or `.weak`.
    pub fn linkage(self) -> Option<&'a str> {
        self.0.text_in(Field::Linkage)
    }

    /// What its `.attribute` lists.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        self.0.children_in(Field::Attribute).flat_map(Node::children).filter_map(Attribute::cast)
    }

    /// Its parameters and directives.
    pub fn signature(self) -> Signature<'a> {
        Signature(self.0)
    }

    /// The parameters of its signature, and then those that a kernel of PTX 1 declares in its body.
    pub fn parameters(self) -> impl Iterator<Item = Variable<'a>> + Clone {
        let is_old = self.is_entry() && self.0.module().version().is_some_and(|it| it < CALL_PARAMETERS);
        let statements = self.body().filter(|_| is_old).into_iter().flat_map(Block::statements);
        self.signature().parameters().chain(statements.filter_map(|statement| match statement {
            Statement::Variable(variable) if variable.space() == Some(".param") => Some(variable),
            _ => None,
        }))
    }

    /// The body. A prototype has none.
    pub fn body(self) -> Option<Block<'a>> {
        self.0.child(Field::Body).and_then(Block::cast)
    }

    /// Every instruction at any depth, in text order.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> {
        self.0.instructions()
    }

    /// The number of [`instructions`](Self::instructions), without visiting them.
    pub fn instruction_count(self) -> usize {
        let is_item = self.0.field() == Field::Item;
        if is_item { self.0.document().items[self.0.item_index()].instructions as usize } else { 0 }
    }
}

view! {
    /// How a function, or a `.callprototype`, is called.
    Signature = Function | CallPrototype
}

impl<'a> Signature<'a> {
    /// The return parameters.
    pub fn returns(self) -> impl Iterator<Item = Variable<'a>> + Clone {
        self.list(Field::Returns)
    }

    /// The input parameters.
    pub fn parameters(self) -> impl Iterator<Item = Variable<'a>> + Clone {
        self.list(Field::Parameters)
    }

    fn list(self, field: Field) -> impl Iterator<Item = Variable<'a>> + Clone {
        self.0.children_in(field).flat_map(Node::children).filter_map(Variable::cast)
    }

    /// The directives after the parameters, but for `.pragma`.
    pub fn directives(self) -> impl Iterator<Item = FunctionDirective<'a>> {
        self.0.children().filter_map(FunctionDirective::cast)
    }

    /// The `.pragma` directives after the parameters.
    pub fn pragmas(self) -> impl Iterator<Item = Pragma<'a>> {
        self.0.children().filter_map(Pragma::cast)
    }
}

view! {
    /// `.maxntid 256, 1, 1`, `.noreturn` and their kin.
    FunctionDirective = FunctionDirective
}

impl<'a> FunctionDirective<'a> {
    /// The directive, with its dot.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Keyword).unwrap_or_default()
    }

    /// The numbers after it.
    pub fn numbers(self) -> impl Iterator<Item = u64> {
        self.0.children().filter_map(|value| value.value()?.as_u64())
    }
}
