//! What a document declares, and what kind of thing each name is.

use alloc::{collections::BTreeSet, string::String, vec::Vec};

use super::topic::describe;
use crate::{
    Document, Span, Task,
    isa::SpecialRegister,
    model::{Meaning, ModuleScope, Names, Origin, Symbol, SymbolTable, is_use},
    syntax::{Kind, Node},
    task::Pace,
};

named_enum! {
    /// What a name stands for.
    pub enum NameKind {
        /// A kernel or a device function.
        Function = "function",
        /// A parameter or a result of the function, in any state space.
        Parameter = "parameter",
        /// A register.
        Register = "register",
        /// A register that PTX declares, such as `%tid`.
        SpecialRegister = "special-register",
        /// A variable in memory.
        Variable = "variable",
        /// A label of a place, of a list of targets or of a prototype.
        Label = "label",
    }
}

impl NameKind {
    /// That of a name in a use or in a declaration. `None` if it is not declared, or not rightly.
    pub fn of(name: Node<'_>) -> Option<Self> {
        match Names::of(name).meaning(name) {
            Some(meaning) => Self::of_meaning(meaning),
            None => SpecialRegister::from_name(name.text()).map(|_| Self::SpecialRegister),
        }
    }

    fn of_meaning(meaning: Meaning) -> Option<Self> {
        Some(match meaning {
            _ if meaning.storage().is_some_and(|it| it.origin != Origin::Statement) => Self::Parameter,
            Meaning::Register(_) => Self::Register,
            Meaning::Variable(_) => Self::Variable,
            Meaning::Function => Self::Function,
            Meaning::Label | Meaning::BranchTargets | Meaning::CallTargets | Meaning::CallPrototype => {
                Self::Label
            }
            Meaning::Unknown => return None,
        })
    }
}

/// One declaration of an [`outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declared {
    /// Where its name is.
    pub name: Span,
    /// The function, the declarator or the labelled statement.
    pub span: Span,
    /// What kind of thing it is.
    pub kind: NameKind,
    /// What it is, as a noun phrase.
    pub description: String,
    /// What a function declares.
    pub children: Vec<Declared>,
}

/// The functions and variables of a document, and the parameters, variables and labels of each function, in text order.
///
/// Registers and the arguments of calls are left out. So are a prototype of a function that has a body elsewhere, and a
/// label that its function never names, of which a debug build has thousands.
pub fn outline(document: &Document) -> Task<'_, Vec<Declared>> {
    Task::new(async move |pace| {
        let (mut all, text) = (Vec::new(), document.text());
        for module in document.modules() {
            let scope = ModuleScope::keep(module, &pace).await;
            for symbol in scope.visible(u32::MAX) {
                let definition = scope.definition(text, &text[symbol.name.range()]);
                if definition.is_none_or(|it| it.declaration == symbol.declaration)
                    && let Some(mut declared) = declared(document, symbol)
                {
                    if let Some(item) = document.node(symbol.declaration).filter(|it| it.item() == *it) {
                        declared.children = locals(item, &pace).await;
                    }
                    all.push(declared);
                }
                pace.spend(2).await;
            }
            for fragment in module.nodes().filter(|item| item.kind() == Kind::Fragment) {
                all.extend(locals(fragment, &pace).await);
            }
        }
        all.sort_by_key(|declared| declared.name);
        all.dedup_by_key(|declared| declared.name);
        all
    })
}

async fn locals(item: Node<'_>, pace: &Pace) -> Vec<Declared> {
    let (table, mut targets, mut all) = (SymbolTable::keep(item, pace).await, BTreeSet::new(), Vec::new());
    let is_label = |symbol: &Symbol| matches!(symbol.meaning, Meaning::Label);
    for node in item.descendants() {
        if is_use(node) || node.kind() == Kind::LabelRange {
            let labels = table.branch_targets(node).into_iter().flatten().filter(is_label);
            targets.extend(labels.map(|label| label.declaration));
        }
        pace.spend(usize::from(node.index() % 8 == 0)).await;
    }
    for symbol in table.symbols(item) {
        if !is_label(&symbol) || targets.contains(&symbol.declaration) {
            all.extend(declared(item.document(), symbol));
        }
        pace.spend(2).await;
    }
    all.sort_by_key(|declared| declared.name);
    all
}

fn declared(document: &Document, symbol: Symbol) -> Option<Declared> {
    let (node, kind) = (document.node(symbol.declaration)?, NameKind::of_meaning(symbol.meaning)?);
    let is_argument = kind == NameKind::Variable && symbol.meaning.storage()?.space == ".param";
    (kind != NameKind::Register && !is_argument && !symbol.name.is_empty()).then(|| Declared {
        name: symbol.name,
        span: node.span(),
        kind,
        description: describe(&symbol, node),
        children: Vec::new(),
    })
}
