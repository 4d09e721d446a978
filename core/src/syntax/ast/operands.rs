use super::Initializer;
use crate::syntax::{Constant, Field, Kind, Node};

choice! {
    /// An operand of an instruction, or a part of one.
    Operand {
        /// A register, variable, label or function, perhaps with a selector.
        Reference(Reference),
        /// A literal or constant expression.
        Constant(Expression),
        /// `[%rd1+4]`
        Address(Address),
        /// `{%f1, %f2}`
        Vector(Vector),
        /// `(param0, param1)`
        List(List),
        /// `[map, {%r1, %r2}]`
        Tuple(Tuple),
        /// `%r1|%p1`
        Pair(Pair),
        /// `!%p1`
        Not(Not),
        /// `-%r1`
        Negate(Negate),
        /// `_`
        Sink(Sink),
        /// `table+4`
        Offset(Offset),
        /// `table[%r1+1]`
        Element(Element),
    }
}

view! {
    /// A use of a name: `%r1`, `%tid.x`, `table` or `LOOP`. Only its declaration tells what it is.
    Reference = Register | Symbol | Component
}

impl<'a> Reference<'a> {
    /// The name, without a selector.
    #[inline]
    pub fn name(self) -> &'a str {
        self.name_node().text()
    }

    /// The node of the name alone.
    #[inline]
    pub fn name_node(self) -> Node<'a> {
        if self.0.kind() == Kind::Component { self.0.child(Field::Base).unwrap_or(self.0) } else { self.0 }
    }

    /// The `.x` of `%tid.x`, or the `.b0` of `%r1.b0`.
    #[inline]
    pub fn selector(self) -> Option<&'a str> {
        self.0.text_in(Field::Selector)
    }
}

view! {
    /// A literal, or operators applied to literals.
    Expression = Integer | Float | Unary | Binary | Conditional | Cast | Parenthesized
}

impl Expression<'_> {
    /// The value, unless it has none, like `1/0`.
    pub fn value(self) -> Option<Constant> {
        self.0.value()
    }
}

view! {
    /// `[%rd1+4]`, `[table]` or `[240]`
    Address = Address
}

impl<'a> Address<'a> {
    /// The register or variable. An absolute address has none.
    pub fn base(self) -> Option<Reference<'a>> {
        self.0.child(Field::Base).and_then(Reference::cast)
    }

    /// The bytes added: 0 if none are written, and `None` if they are no integer.
    pub fn offset(self) -> Option<i64> {
        self.0.offset()
    }

    /// The `.unified` after the brackets.
    pub fn modifier(self) -> Option<&'a str> {
        self.0.text_in(Field::Modifier)
    }
}

view! {
    /// `[texture, sampler, {%f1, %f2}]` or `[map, {%r1, %r2}]`
    Tuple = Tuple
}

impl<'a> Tuple<'a> {
    /// The texture, surface or tensor map.
    pub fn base(self) -> Option<Reference<'a>> {
        self.0.child(Field::Base).and_then(Reference::cast)
    }

    /// What follows it: a sampler if there is one, then the coordinates.
    pub fn elements(self) -> impl Iterator<Item = Operand<'a>> + Clone {
        self.0.children_in(Field::Element).map(Operand::new)
    }
}

view! {
    /// `{%f1, %f2}`
    Vector = Vector
}

impl<'a> Vector<'a> {
    /// The elements.
    pub fn elements(self) -> impl Iterator<Item = Operand<'a>> + Clone {
        self.0.children().map(Operand::new)
    }
}

view! {
    /// `(param0, param1)`: the arguments or results of a call.
    List = List
}

impl<'a> List<'a> {
    /// The elements.
    pub fn elements(self) -> impl Iterator<Item = Operand<'a>> + Clone {
        self.0.children().map(Operand::new)
    }
}

view! {
    /// `%r1|%p1`: two results.
    Pair = Pair
}

impl<'a> Pair<'a> {
    /// What stands before the bar.
    pub fn value(self) -> Option<Operand<'a>> {
        self.0.child(Field::Value).map(Operand::new)
    }

    /// What stands after the bar.
    pub fn predicate(self) -> Option<Operand<'a>> {
        self.0.child(Field::Predicate).map(Operand::new)
    }
}

view! {
    /// `!%p1`
    Not = Not
}

impl<'a> Not<'a> {
    /// The predicate.
    pub fn operand(self) -> Option<Reference<'a>> {
        self.0.children().find_map(Reference::cast)
    }
}

view! {
    /// `-%r1`
    Negate = Negate
}

impl<'a> Negate<'a> {
    /// The register.
    pub fn operand(self) -> Option<Reference<'a>> {
        self.0.children().find_map(Reference::cast)
    }
}

view! {
    /// `_`: a result that is thrown away.
    Sink = Sink
}

view! {
    /// `table+4`
    Offset = Offset
}

impl<'a> Offset<'a> {
    /// A name, or in an initialiser perhaps `generic(name)`.
    pub fn base(self) -> Option<Initializer<'a>> {
        self.0.child(Field::Base).map(Initializer::new)
    }

    /// The bytes added.
    pub fn offset(self) -> Option<i64> {
        self.0.offset()
    }
}

view! {
    /// `table[%r1+1]`
    Element = Element
}

impl<'a> Element<'a> {
    /// The array.
    pub fn array(self) -> Option<Reference<'a>> {
        self.0.child(Field::Base).and_then(Reference::cast)
    }

    /// The register in the brackets.
    pub fn index(self) -> Option<Reference<'a>> {
        self.0.child(Field::Index).and_then(Reference::cast)
    }

    /// The elements added: 0 if none are written.
    pub fn offset(self) -> Option<i64> {
        self.0.offset()
    }
}
