use alloc::vec::Vec;

use super::{Function, Operand, Pragma, Reference, Signature, Variable};
use crate::syntax::{Field, Kind, Node};

view! {
    /// `{ … }`, or the statements of a snippet that has no function around them.
    Block = Block | Fragment
}

impl<'a> Block<'a> {
    /// The statements directly inside.
    pub fn statements(self) -> impl Iterator<Item = Statement<'a>> + Clone {
        self.0.children().map(Statement::new)
    }

    /// The body of a function, or the bare statements of a snippet.
    pub(crate) fn of_item(item: Node<'a>) -> Option<Self> {
        Self::cast(item).or_else(|| Function::cast(item)?.body())
    }

    /// This block and all in it, in text order. Deep nesting costs no stack, of which a wasm engine has little.
    pub(crate) fn walk(self) -> impl Iterator<Item = Visit<'a>> {
        let (mut first, mut open) = (Some(self.0), Vec::new());
        core::iter::from_fn(move || {
            let Some(node) = first.take().or_else(|| Iterator::next(open.last_mut()?)) else {
                return open.pop().map(|_| Visit::Leave);
            };
            if Self::cast(node).is_none() {
                return Some(Visit::Statement(node));
            }
            open.push(node.children());
            Some(Visit::Enter)
        })
    }
}

/// One step of [`Block::walk`].
pub(crate) enum Visit<'a> {
    Enter,
    /// Any statement but a block.
    Statement(Node<'a>),
    Leave,
}

choice! {
    /// A part of a [`Block`].
    Statement {
        /// An instruction.
        Instruction(Instruction),
        /// `.loc`
        Loc(Loc),
        /// A label.
        Label(Label),
        /// A variable statement.
        Variable(Variable),
        /// A nested block.
        Block(Block),
        /// `.pragma`
        Pragma(Pragma),
        /// `.branchtargets`
        BranchTargets(BranchTargets),
        /// `.calltargets`
        CallTargets(CallTargets),
        /// `.callprototype`
        CallPrototype(CallPrototype),
        /// The prototype of a function.
        Function(Function),
    }
}

view! {
    /// `@%p1 add.s32 %r1, %r2, 1;`
    Instruction = Instruction
}

impl<'a> Node<'a> {
    /// The instructions among its [`descendants`](Self::descendants).
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.descendants_of_kind(Kind::Instruction).map(Instruction)
    }
}

impl<'a> Instruction<'a> {
    /// The instruction that a node is, or is a part of.
    pub fn around(node: Node<'a>) -> Option<Self> {
        node.ancestors().take_while(|node| node.kind() != Kind::Block).find_map(Self::cast)
    }

    /// The condition under which it runs.
    pub fn guard(self) -> Option<Guard<'a>> {
        self.0.children().next().and_then(Guard::cast)
    }

    /// The first word: `cp` in `cp.async.wait_all`. Empty after a syntax error in the guard.
    pub fn opcode(self) -> &'a str {
        self.0.text_in(Field::Opcode).unwrap_or_default()
    }

    /// The dotted words after the opcode.
    pub fn modifiers(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.0.children_in(Field::Modifier)
    }

    /// The operands.
    pub fn operands(self) -> impl Iterator<Item = Operand<'a>> + Clone {
        self.0.children_in(Field::Operand).map(Operand::new)
    }

    /// The function that holds it. In a snippet there may be none.
    pub fn function(self) -> Option<Function<'a>> {
        Function::cast(self.0.item())
    }
}

view! {
    /// `@%p1` or `@!%p1`
    Guard = Guard
}

impl<'a> Guard<'a> {
    /// Whether the instruction runs when the predicate is false.
    pub fn is_negated(self) -> bool {
        let document = self.0.document();
        document.tokens(self.0.span()).iter().any(|token| &document.text()[token.span.range()] == "!")
    }

    /// The register that is tested.
    pub fn predicate(self) -> Option<Reference<'a>> {
        self.0.child(Field::Predicate).and_then(Reference::cast)
    }
}

view! {
    /// `LOOP:`
    Label = Label
}

impl<'a> Label<'a> {
    /// The name, without the colon.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }
}

view! {
    /// A place in a source file: `.loc 1 12 5`, or the `inlined_at 1 40 3` inside one.
    Loc = Loc | InlinedAt
}

impl<'a> Loc<'a> {
    /// The number of a `.file`.
    pub fn file(self) -> Option<u64> {
        self.0.number_in(Field::File)
    }

    /// The line in that file.
    pub fn line(self) -> Option<u64> {
        self.0.number_in(Field::Line)
    }

    /// The column in that line.
    pub fn column(self) -> Option<u64> {
        self.0.number_in(Field::Column)
    }

    /// Where in `.debug_str` the inlined function's name is.
    pub fn function_name(self) -> Option<Operand<'a>> {
        self.0.child(Field::FunctionName).map(Operand::new)
    }

    /// The place of the call that was inlined.
    pub fn inlined_at(self) -> Option<Self> {
        self.0.child(Field::InlinedAt).and_then(Self::cast)
    }
}

view! {
    /// `ways: .branchtargets A, B<3>;`
    BranchTargets = BranchTargets
}

impl<'a> BranchTargets<'a> {
    /// The list's own label.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// Each label, or for `B<3>` its stem and count.
    pub fn targets(self) -> impl Iterator<Item = (Reference<'a>, Option<u64>)> {
        self.0.children_in(Field::Target).filter_map(|target| match target.kind() {
            Kind::LabelRange => {
                Some((Reference::cast(target.child(Field::Base)?)?, target.number_in(Field::Count)))
            }
            _ => Some((Reference::cast(target)?, None)),
        })
    }
}

view! {
    /// `known: .calltargets f, g;`
    CallTargets = CallTargets
}

impl<'a> CallTargets<'a> {
    /// The list's own label.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// The functions.
    pub fn targets(self) -> impl Iterator<Item = Reference<'a>> {
        self.0.children().filter_map(Reference::cast)
    }
}

view! {
    /// `shape: .callprototype (.param .b32 _) _ (.param .b64 _);`
    CallPrototype = CallPrototype
}

impl<'a> CallPrototype<'a> {
    /// The prototype's label.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// Its parameters and directives.
    pub fn signature(self) -> Signature<'a> {
        Signature(self.0)
    }
}
