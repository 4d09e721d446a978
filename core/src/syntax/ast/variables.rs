use super::{Expression, Offset, Reference};
use crate::syntax::{Field, Node};

view! {
    /// A variable statement, or one parameter.
    Variable = Variable | Parameter
}

impl<'a> Variable<'a> {
    /// The children that fill `field`, without a look at the names, which may be a million.
    fn qualifiers(self, field: Field) -> impl Iterator<Item = Node<'a>> {
        self.0
            .children()
            .take_while(|child| child.field() != Field::Declarator)
            .filter(move |child| child.field() == field)
    }

    fn word(self, field: Field) -> Option<&'a str> {
        self.qualifiers(field).next().map(Node::text)
    }

    /// `.visible`, `.extern`, `.weak` or `.common`.
    pub fn linkage(self) -> Option<&'a str> {
        self.word(Field::Linkage)
    }

    /// The state space, with its dot.
    pub fn space(self) -> Option<&'a str> {
        self.word(Field::Space)
    }

    /// What `.align` asks for, in bytes.
    pub fn alignment(self) -> Option<u64> {
        self.qualifiers(Field::Alignment).last()?.number_in(Field::Value)
    }

    /// What its `.attribute` lists.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        self.qualifiers(Field::Attribute).flat_map(Node::children).filter_map(Attribute::cast)
    }

    /// The 4 of `.v4`.
    pub fn vector_length(self) -> Option<u8> {
        self.word(Field::Vector)?.strip_prefix(".v")?.parse().ok()
    }

    /// The type of one element, with its dot.
    pub fn type_name(self) -> Option<&'a str> {
        self.word(Field::Type)
    }

    /// The `.ptr` of a kernel parameter.
    pub fn pointer(self) -> Option<Pointer<'a>> {
        self.qualifiers(Field::Pointer).next().and_then(Pointer::cast)
    }

    /// The names that it declares. A parameter has one.
    pub fn declarators(self) -> impl Iterator<Item = Declarator<'a>> + Clone {
        self.0.children().filter_map(Declarator::cast)
    }
}

view! {
    /// `.ptr .global .align 16`
    Pointer = Pointer
}

impl<'a> Pointer<'a> {
    /// The state space pointed into. Without one the address is generic.
    pub fn space(self) -> Option<&'a str> {
        self.0.text_in(Field::Space)
    }

    /// The alignment of what is pointed to, in bytes.
    pub fn alignment(self) -> Option<u64> {
        self.0.child(Field::Alignment)?.number_in(Field::Value)
    }
}

view! {
    /// `.managed` or `.unified(19, 95)`
    Attribute = Attribute
}

impl<'a> Attribute<'a> {
    /// The attribute, with its dot.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// The numbers in its parentheses.
    pub fn numbers(self) -> impl Iterator<Item = u64> {
        self.0.children().filter_map(|value| value.value()?.as_u64())
    }
}

view! {
    /// One name of a [`Variable`]: `%r<4>`, or `table[2][] = {…}`.
    Declarator = Declarator
}

impl<'a> Declarator<'a> {
    /// The name, or for `%r<4>` the stem `%r`.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// The 4 of `%r<4>`, which declares `%r0` to `%r3`.
    pub fn count(self) -> Option<u64> {
        self.0.number_in(Field::Count)
    }

    /// The array bounds, outermost first, with `None` for `[]`.
    pub fn dimensions(self) -> impl Iterator<Item = Option<u64>> + Clone {
        self.0.children_in(Field::Dimension).map(|dimension| dimension.number_in(Field::Size))
    }

    /// What follows `=`.
    pub fn initializer(self) -> Option<Initializer<'a>> {
        self.0.child(Field::Initializer).map(Initializer::new)
    }
}

choice! {
    /// An initial value, or a part of one.
    Initializer {
        /// A number.
        Constant(Expression),
        /// `{1, 2}`
        List(InitializerList),
        /// The address of a variable or function.
        Symbol(Reference),
        /// `generic(table)`
        Generic(Generic),
        /// `table+4` or `generic(table)+4`
        Offset(Offset),
        /// `0xFF00(table)`
        Mask(Mask),
        /// `filter_mode = nearest`
        Property(Property),
    }
}

view! {
    /// `{1, 2}`
    InitializerList = InitializerList
}

impl<'a> InitializerList<'a> {
    /// The values.
    pub fn elements(self) -> impl Iterator<Item = Initializer<'a>> {
        self.0.children_in(Field::Element).map(Initializer::new)
    }
}

view! {
    /// `generic(table)`: a variable's address in the generic space.
    Generic = Generic
}

impl<'a> Generic<'a> {
    /// The variable.
    pub fn variable(self) -> Option<Reference<'a>> {
        self.0.child(Field::Base).and_then(Reference::cast)
    }
}

view! {
    /// `0xFF00(table)`: one byte of an address or number.
    Mask = Mask
}

impl<'a> Mask<'a> {
    /// The bits that are kept.
    pub fn mask(self) -> Option<u64> {
        self.0.number_in(Field::Mask)
    }

    /// What they are taken from.
    pub fn value(self) -> Option<Initializer<'a>> {
        self.0.child(Field::Value).map(Initializer::new)
    }
}

view! {
    /// `filter_mode = nearest`, in the initialiser of a texture, sampler or surface.
    Property = Property
}

impl<'a> Property<'a> {
    /// What is set.
    pub fn name(self) -> &'a str {
        self.0.text_in(Field::Name).unwrap_or_default()
    }

    /// A word or a constant expression.
    pub fn value(self) -> Option<Node<'a>> {
        self.0.child(Field::Value)
    }
}
