//! Looking up the names in operands, and saying what they are.

use alloc::{format, string::String};

use super::context::Context;
use crate::{
    Code, Diagnostic,
    isa::{SpecialRegister, TypeKind, special_registers},
    model::{Meaning, NameMap, Names, Storage, Symbol, split_number},
    syntax::{Field, Kind, Node},
    words::{nearest, quoted},
};

/// The functions that OptiX supplies when it links a module.
pub(super) const OPTIX_PREFIXES: [&str; 2] = ["_optix_", "_rt_"];

/// A longer search for a similar name would take too long for each mistake in a large module.
const MOST_NAMES_COMPARED: usize = 500;

/// The same for the range that a register is just outside of, which takes no comparison of spellings.
const MOST_NAMES_SEARCHED: usize = 50_000;

/// The undeclared names that have been reported, each with the end of the scope in which that was.
#[derive(Debug, Default)]
pub(super) struct Undeclared(NameMap<u32>);

impl Undeclared {
    pub fn is_reported(&self, name: Node<'_>) -> bool {
        self.0.get(name.document().text(), name.text()).is_some_and(|&end| name.span().start < end)
    }
}

/// What a name turned out to be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Found {
    Declared(Symbol),
    Special(&'static SpecialRegister),
    /// It is undeclared, and that is allowed or reported apart. Every use passes.
    Unknown,
}

impl Found {
    pub fn of(symbol: Symbol) -> Self {
        if let Meaning::Unknown = symbol.meaning { Self::Unknown } else { Self::Declared(symbol) }
    }

    pub fn meaning(self) -> Option<Meaning> {
        if let Self::Declared(symbol) = self { Some(symbol.meaning) } else { None }
    }

    /// The end of a sentence that starts with the name and "is".
    pub fn describe(self) -> String {
        let shape = |storage: Storage| match storage.lanes {
            1 => format!("`{}`", storage.value_type.name()),
            lanes => format!("`.v{lanes} {}`", storage.value_type.name()),
        };
        match self.meaning() {
            None => "a special register".into(),
            Some(Meaning::Register(storage)) => shape(storage),
            Some(Meaning::Variable(storage)) if storage.value_type.holds == TypeKind::Opaque => {
                format!("a {}", shape(storage))
            }
            Some(Meaning::Variable(storage)) => format!("a `{}` variable", storage.space),
            Some(Meaning::Function) => "a function".into(),
            Some(Meaning::Label | Meaning::Unknown) => "a label".into(),
            Some(Meaning::BranchTargets) => "a list of branch targets".into(),
            Some(Meaning::CallTargets) => "a list of call targets".into(),
            Some(Meaning::CallPrototype) => "a call prototype".into(),
        }
    }

    /// The same, where it matters that a register is one and its type does not.
    pub fn describe_kind(self) -> String {
        if matches!(self.meaning(), Some(Meaning::Register(_))) {
            "a register".into()
        } else {
            self.describe()
        }
    }

    /// Points the diagnostic at the declaration too.
    pub fn cite(self, diagnostic: Diagnostic) -> Diagnostic {
        match self {
            Self::Declared(symbol) => diagnostic.with_related(symbol.name, "declared here"),
            _ => diagnostic,
        }
    }
}

impl<'a> Context<'a, '_> {
    /// `None` if the name is undeclared.
    #[inline]
    pub fn find(&self, name: Node<'a>) -> Option<Found> {
        self.found(name, self.names.symbol(name))
    }

    /// [`find`](Self::find) for a name that may be in the initialiser of one of the module's variables.
    pub fn find_anywhere(&self, name: Node<'a>) -> Option<Found> {
        match name.item().kind() {
            Kind::Variable => self.found(name, Names::outside_functions(self.module).symbol(name)),
            _ => self.find(name),
        }
    }

    #[inline]
    fn found(&self, name: Node<'a>, symbol: Option<Symbol>) -> Option<Found> {
        let reported = || self.state.undeclared.is_reported(name).then_some(Found::Unknown);
        symbol
            .map(Found::of)
            .or_else(|| SpecialRegister::from_name(name.text()).map(Found::Special))
            .or_else(reported)
    }

    /// Whether an instruction has a name such as `a.b` or `.L1`, whose declaration has the error.
    pub fn has_bad_name(&self, instruction: Node<'a>) -> bool {
        let is_declared = |node: Node<'a>| {
            let mut visible = self.names.visible(node).take(MOST_NAMES_COMPARED);
            visible.any(|symbol| &self.text[symbol.name.range()] == node.text())
        };
        instruction
            .descendants()
            .any(|node| matches!(node.kind(), Kind::Component | Kind::Modifier) && is_declared(node))
    }

    /// Reports an undeclared name, once in its scope, where that is a mistake.
    #[cold]
    pub fn undeclared(&mut self, name: Node<'a>) {
        if self.state.is_snippet || OPTIX_PREFIXES.iter().any(|prefix| name.text().starts_with(prefix)) {
            return;
        }
        let plain = Diagnostic::error(
            Code::Undeclared,
            name.span(),
            format!("{} is not declared", quoted(name.text())),
        );
        let mut diagnostic = if self.is_report_full() { plain } else { self.with_advice(plain, name) };
        if self.state.is_newer() && name.text().starts_with('%') && split_number(name.text()).is_none() {
            diagnostic = Diagnostic::warning(Code::Undeclared, name.span(), diagnostic.message)
                .with_help("it may be a new special register");
        }
        self.report(diagnostic);
        *self.state.undeclared.0.get_or_insert(self.text, name.span(), 0) = self.scope_end;
    }

    fn with_advice(&self, diagnostic: Diagnostic, name: Node<'a>) -> Diagnostic {
        let numbered = split_number(name.text());
        let is_range_of =
            |symbol: &Symbol, stem| symbol.count.is_some() && &self.text[symbol.name.range()] == stem;
        if let Some((stem, number)) = numbered
            && let Some(range) =
                self.names.visible(name).take(MOST_NAMES_SEARCHED).find(|it| is_range_of(it, stem))
            && let Some(count) =
                self.node(range.declaration).and_then(|declarator| declarator.child(Field::Count))
        {
            let needed = u128::from(number) + 1;
            return diagnostic.with_related(count.span(), "the numbers stay below this").with_fix(
                format!("Declare {}", quoted(&format!("{stem}<{needed}>"))),
                count.span(),
                format!("{needed}"),
            );
        }
        let declared = self.names.visible(name).take(MOST_NAMES_COMPARED);
        let declared =
            declared.filter(|symbol| symbol.count.is_none() && !matches!(symbol.meaning, Meaning::Unknown));
        let known = declared
            .map(|symbol| &self.text[symbol.name.range()])
            .chain(special_registers().iter().map(|register| register.entry().name()));
        match nearest(name.text(), known).filter(|similar| numbered.is_none() || !name.text().starts_with('%') || !similar.starts_with("%pm")) {
            Some(similar) => diagnostic.with_help(format!("did you mean {}?", quoted(similar))).with_fix(format!("Write {}", quoted(similar)), name.span(), similar),
            None if name.text().starts_with('%') => {
                diagnostic.with_help(format!("declare a register before its first use, as in {}", quoted(&format!(".reg .b32 {};", name.text()))))
            }
            None => diagnostic.with_help("a variable or function must be declared above its first use, and a label in this block or one around it"),
        }
    }
}
