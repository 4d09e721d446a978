//! What one declaration says about a name.

use crate::{
    Span,
    isa::Type,
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Declarator, Initializer, Variable},
    },
};

/// Which list of a function's header, if any, declares a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    KernelParameter,
    Parameter,
    Result,
    Statement,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Storage {
    /// With its dot.
    pub space: &'static str,
    pub value_type: &'static Type,
    /// The 4 of `.v4`, or 1.
    pub lanes: u8,
    pub is_array: bool,
    pub is_extern: bool,
    /// The exponent of the alignment, written or natural.
    pub alignment_log2: u8,
    pub origin: Origin,
}

impl Storage {
    /// `None` if the state space or the type is missing, or is none that a variable can have.
    pub fn of(variable: Variable<'_>, declarator: Declarator<'_>, origin: Origin) -> Option<Self> {
        let written = variable.space()?;
        let space =
            crate::isa::state_spaces().iter().map(|space| space.name()).find(|&name| name == written)?;
        let value_type = Type::from_name(variable.type_name()?).filter(|known| known.is_declarable)?;
        let mut storage = Self {
            space,
            value_type,
            lanes: 1,
            is_array: false,
            is_extern: false,
            alignment_log2: 0,
            origin,
        };
        let mut alignment = None;
        // An `.align` after a parameter's type is about what the parameter points to.
        for part in variable.node().children().take_while(|part| part.field() != Field::Type) {
            match part.field() {
                Field::Linkage => storage.is_extern = part.text() == ".extern",
                Field::Vector => storage.lanes = part.text()[2..].parse().unwrap_or(1),
                Field::Alignment => {
                    alignment =
                        alignment.max(part.child(Field::Value).and_then(|bytes| bytes.value()?.as_u64()))
                }
                _ => {}
            }
        }
        storage.is_array = declarator.node().child(Field::Dimension).is_some();
        storage.alignment_log2 =
            alignment.unwrap_or(storage.element_bytes()).checked_ilog2().unwrap_or(0) as u8;
        Some(storage)
    }

    /// The size of one scalar or vector.
    pub fn element_bytes(self) -> u64 {
        u64::from(self.value_type.bits.div_ceil(8)) * u64::from(self.lanes)
    }

    /// The size of what a declarator with this storage names, saturating. `None` for an array of no stated size.
    pub fn bytes(self, declarator: Declarator<'_>) -> Option<u64> {
        Self::bounds(declarator)
            .try_fold(self.element_bytes(), |bytes, bound| Some(bytes.saturating_mul(bound?)))
    }

    /// The bounds of an array. One that is left out, or is 0, comes from the initialiser if there is one.
    pub fn bounds(declarator: Declarator<'_>) -> impl Iterator<Item = Option<u64>> {
        let listed = move || match declarator.initializer()? {
            Initializer::List(list) => Some(list.elements().count() as u64),
            _ => None,
        };
        declarator.dimensions().map(move |bound| bound.filter(|&bound| bound > 0).or_else(listed))
    }

    pub fn alignment(self) -> u64 {
        1 << self.alignment_log2
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Register(Storage),
    Variable(Storage),
    Function,
    Label,
    BranchTargets,
    CallTargets,
    CallPrototype,
    /// Its declaration is broken. That has been reported, so every use passes.
    Unknown,
}

impl Meaning {
    /// How a register or variable is stored.
    pub fn storage(self) -> Option<Storage> {
        if let Self::Register(storage) | Self::Variable(storage) = self { Some(storage) } else { None }
    }

    pub fn is_extern(self) -> bool {
        self.storage().is_some_and(|storage| storage.is_extern)
    }

    /// Whether a declaration takes the place of an earlier one in its scope. An `.extern` leaves a definition standing.
    pub(super) fn replaces(self, earlier: Self) -> bool {
        !self.is_extern() || earlier.storage().is_none_or(|earlier| earlier.is_extern)
    }

    /// Whether a name keeps this meaning above a label of the same name.
    pub(super) fn outranks_later_label(self) -> bool {
        matches!(self, Self::Register(_) | Self::Variable(_) | Self::Function)
    }

    /// What the label of a statement of this kind names, if it has a label.
    pub(super) fn of_label(kind: Kind) -> Option<Self> {
        Some(match kind {
            Kind::Label => Self::Label,
            Kind::BranchTargets => Self::BranchTargets,
            Kind::CallTargets => Self::CallTargets,
            Kind::CallPrototype => Self::CallPrototype,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbol {
    /// The declarator, function or labelled statement.
    pub declaration: NodeId,
    pub name: Span,
    /// The 4 of `%r<4>`.
    pub count: Option<u64>,
    pub meaning: Meaning,
}

/// The size of a parameter, or 0 if its declaration has a mistake or gives no size.
#[cfg(feature = "sim")]
pub(crate) fn parameter_bytes(parameter: Variable<'_>) -> u64 {
    let bytes = |declarator| Storage::of(parameter, declarator, Origin::Parameter)?.bytes(declarator);
    parameter.declarators().next().and_then(bytes).unwrap_or(0)
}

/// One register, variable, label or function. Unlike a [`Symbol`], it tells the members of a range apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SymbolKey {
    pub declaration: NodeId,
    /// The 2 of `%r2` or `%r02` in the range `%r<4>`, or else 0.
    pub member: u64,
}

impl Symbol {
    /// What `name` stands for, given that it means this symbol.
    #[inline]
    pub fn key(self, name: &str) -> SymbolKey {
        let member = self.count.and_then(|_| split_number(name)).map_or(0, |(_, number)| number);
        SymbolKey { declaration: self.declaration, member }
    }

    /// The symbol that a node with a `name` field declares.
    pub fn named_by(declaration: Node<'_>, meaning: Meaning) -> Option<Self> {
        Some(Self {
            declaration: declaration.id(),
            name: declaration.child(Field::Name)?.span(),
            count: None,
            meaning,
        })
    }

    /// The symbol of a labelled statement.
    pub(super) fn of_label(statement: Node<'_>) -> Option<Self> {
        Self::named_by(statement, Meaning::of_label(statement.kind())?)
    }

    pub(super) fn of_variable(
        variable: Variable<'_>,
        declarator: Declarator<'_>,
        origin: Origin,
    ) -> Option<Self> {
        let meaning =
            match Storage::of(variable, declarator, origin).filter(|_| !declarator.node().is_broken()) {
                Some(storage) if storage.space == ".reg" => Meaning::Register(storage),
                Some(storage) => Meaning::Variable(storage),
                None => Meaning::Unknown,
            };
        let is_range = declarator.node().text()[declarator.name().len()..].trim_start().starts_with('<');
        let count = declarator.count().or(is_range.then_some(u64::MAX));
        Some(Self { count, ..Self::named_by(declarator.node(), meaning)? })
    }
}

/// Whether a node uses a name, as opposed to declaring one.
#[inline]
pub(crate) fn is_use(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Register | Kind::Symbol)
}

/// `%r12` as `%r` and 12.
#[inline]
pub(crate) fn split_number(name: &str) -> Option<(&str, u64)> {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (stem, number) = name.split_at(name.len() - digits);
    let append = |number: u64, digit: u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    Some((stem, number.bytes().try_fold(0, append).filter(|_| digits > 0)?))
}

/// The `tile` of `_ZZ6kernelE4tile`, which is how C++ mangles a function's own variable. Any other name stays as it is.
pub(crate) fn unmangled(name: &str) -> &str {
    let own_name = |(at, _): (usize, &str)| {
        let word = name[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        let length: usize = name[at + 1..name.len() - word.len()].parse().ok()?;
        let (word, rest) = word.split_at_checked(length)?;
        (length > 0 && (rest.is_empty() || rest.starts_with(['_', '$']))).then_some(word)
    };
    name.rmatch_indices('E').take(8).filter(|_| name.starts_with("_ZZ")).find_map(own_name).unwrap_or(name)
}
