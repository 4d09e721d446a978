//! What the functions of one file share: variables, prototypes and helpers.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{
    code::{Code, Line},
    identifiers::{Scope, identifier, unmangled},
    initializers::has_addresses,
    signature::{self, result_type, type_list},
    ty::Ty,
    variables::{Home, Variable},
};
use crate::{
    isa::{Resolver, typed::StateSpace},
    model::{Meaning, ModuleScope, Storage, Symbol, SymbolKey},
    syntax::{
        Module, NodeId,
        ast::{Declarator, Function},
    },
    task::Pace,
};

/// A list is broken into lines of about this length.
pub(super) const LINE_LENGTH: usize = 100;

/// A file of C++ in the making.
pub(crate) struct Unit<'a> {
    pub(super) module: Module<'a>,
    scope: &'a ModuleScope,
    pub(super) resolver: Resolver,
    pub(super) variables: Vec<Variable<'a>>,
    by_symbol: HashMap<SymbolKey, usize>,
    /// The names that are made up here, beside those of the module.
    invented: Scope,
    /// The name of each helper, by its text without the name.
    helper_names: HashMap<String, String>,
    helpers: Vec<Line>,
    /// The functions that something names.
    named: BTreeSet<NodeId>,
    /// Prototypes of the functions that the module does not declare, by name.
    pub(super) undeclared: alloc::collections::BTreeMap<String, String>,
    /// The headers of the kernels that have been written, whose types come from their bodies.
    pub(super) kernels: HashMap<NodeId, String>,
    pub(super) functions: Vec<Line>,
    /// Where the C++ is known to differ from the PTX.
    pub(super) notes: Vec<String>,
}

impl<'a> Unit<'a> {
    pub(crate) async fn new(module: Module<'a>, pace: &Pace) -> Self {
        Self {
            module,
            scope: ModuleScope::keep(module, pace).await,
            resolver: Resolver::default(),
            variables: Vec::new(),
            by_symbol: HashMap::new(),
            invented: Scope::default(),
            helper_names: HashMap::new(),
            helpers: Vec::new(),
            named: BTreeSet::new(),
            undeclared: Default::default(),
            kernels: HashMap::new(),
            functions: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Whether a name means something in the whole file.
    pub(super) fn has(&self, name: &str) -> bool {
        self.invented.has(name) || self.scope.definition(self.module.document().text(), name).is_some()
    }

    fn invent(&mut self, stem: &str) -> String {
        let (scope, text) = (self.scope, self.module.document().text());
        self.invented.fresh(stem, &|name| scope.definition(text, name).is_some())
    }

    /// The module's name for something, unless C++ does not allow it.
    pub(super) fn global_name(&self, name: &str) -> String {
        let mut word = identifier(name);
        while word != name && self.has(&word) {
            word.push('_');
        }
        word
    }

    /// The function that a name or an alias stands for.
    pub(super) fn definition(&self, name: &str) -> Option<Function<'a>> {
        let document = self.module.document();
        Function::cast(document.node(self.scope.target(document.text(), name)?.declaration)?)
    }

    /// The name in C++ of a function, which then gets a prototype.
    pub(super) fn function(&mut self, name: &str) -> String {
        let function = self.definition(name);
        self.named.extend(function.map(|function| function.node().id()));
        self.global_name(function.map_or(name, |function| function.name()))
    }

    /// The index of a variable, which is added when first named.
    pub(super) fn variable(&mut self, symbol: Symbol, storage: Storage, name: &str) -> Option<usize> {
        if let Some(&known) = self.by_symbol.get(&symbol.key(name)) {
            return Some(known);
        }
        let declarator = Declarator::cast(self.module.document().node(symbol.declaration)?)?;
        let mut variable = Variable::declared(unmangled(name), storage, declarator);
        let is_own = crate::syntax::ast::Block::of_item(declarator.node().item()).is_some();
        let is_static = matches!(variable.space, Some(StateSpace::Global | StateSpace::Const));
        if !is_own && variable.space.is_some_and(|space| is_static || space == StateSpace::Shared) {
            variable.home = Home::Module;
            variable.name = self.global_name(name);
        } else if is_static || variable.bytes.is_none() && variable.space == Some(StateSpace::Shared) {
            variable.home = Home::Module;
            variable.name = self.invent(&variable.name);
        }
        if declarator.initializer().is_some_and(has_addresses) && variable.element.bits == 8 {
            (variable.element, variable.is_untyped) = (Ty::unsigned(64), false);
        }
        self.by_symbol.insert(symbol.key(name), self.variables.len());
        self.variables.push(variable);
        Some(self.variables.len() - 1)
    }

    /// Adds the module's variables that no function has named.
    pub(crate) async fn add_variables(&mut self, pace: &Pace) {
        let text = self.module.document().text();
        for declarator in self.module.variables().flat_map(|variable| variable.declarators()) {
            if let Some(symbol @ Symbol { meaning: Meaning::Variable(storage), count: None, .. }) =
                self.scope.definition(text, declarator.name())
            {
                self.variable(symbol, storage, declarator.name());
            }
            pace.spend(2).await;
        }
    }

    /// The name of a small function, which is added when first needed.
    pub(super) fn helper(&mut self, stem: &str, result: Ty, parameters: &str, statement: &str) -> String {
        let key = format!("{result} {parameters} {statement}");
        if let Some(name) = self.helper_names.get(&key) {
            return name.clone();
        }
        let name = self.invent(stem);
        let header = format!("static __device__ __forceinline__ {result} {name}({parameters}) {{");
        let lines = [(0, &*header), (1, &format!("{result} d;")), (1, statement), (1, "return d;"), (0, "}")];
        self.helpers.extend(lines.map(|(indentation, text)| Line::new(indentation, text)));
        self.helpers.push(Line::default());
        self.helper_names.insert(key, name.clone());
        name
    }

    /// The declarations of the module's variables. Those that an initialiser names come before it.
    async fn declarations(&mut self, pace: &Pace) -> Vec<Line> {
        let (mut declarations, mut index) = (Vec::new(), 0);
        while index < self.variables.len() {
            if self.variables[index].home == Home::Module {
                let contents = self.contents(index, pace).await;
                let variable = &self.variables[index];
                let is_array = variable.shape != super::variables::Shape::Scalar;
                let mut lines = alloc::vec![Line::new(0, variable.declare())];
                let scalar = Ty { lanes: 1, bits: variable.element.bits.min(64), ..variable.element };
                let mut before = if is_array { " = {" } else { " = " };
                for value in contents.iter().flat_map(|contents| contents.values(scalar)) {
                    let last = lines.len() - 1;
                    lines[last].text += core::mem::replace(&mut before, ", ");
                    if lines[last].text.len() + value.len() > LINE_LENGTH && is_array {
                        lines[last].text = lines[last].text.trim_end().into();
                        lines.push(Line::new(1, value));
                    } else {
                        lines[last].text += &value;
                    }
                    pace.spend(1).await;
                }
                let last = lines.len() - 1;
                lines[last].text += if is_array && before == ", " { "};" } else { ";" };
                // PTX too declares a variable before its address is taken.
                declarations.push((variable.declaration.map(|it| it.1.node().id()), lines));
            }
            index += 1;
        }
        declarations.sort_by_key(|declaration| declaration.0);
        declarations.into_iter().flat_map(|declaration| declaration.1).collect()
    }

    fn prototype(&self, id: NodeId) -> Option<String> {
        let function = Function::cast(self.module.document().node(id)?)?;
        if let Some(header) = self.kernels.get(&id) {
            return Some(format!("{header};"));
        }
        let (result, parameters) = signature::types(function.signature());
        let (result, name) = (result_type(result), self.global_name(function.name()));
        let place = if function.is_entry() { "__global__" } else { "__device__" };
        Some(format!("extern \"C\" {place} {result} {name}({});", type_list(&parameters)))
    }

    /// Puts before the functions all that they need. A file also gets a namespace.
    pub(crate) async fn finish(mut self, is_file: bool, pace: &Pace) -> Code {
        let mut variables = self.declarations(pace).await;
        if is_file && !variables.is_empty() {
            variables.insert(0, Line::new(0, "extern \"C\" {"));
            variables.push(Line::new(0, "}"));
        }
        let prototypes = self.named.iter().filter_map(|&id| self.prototype(id));
        let prototypes = prototypes.chain(self.undeclared.values().cloned());
        let prototypes: Vec<_> = prototypes.map(|text| Line::new(0, text)).collect();
        if self.module.address_size() == Some(32) {
            self.notes.push("The PTX has addresses of 32 bits, which nvcc no longer compiles for.".into());
        }
        self.notes.dedup();
        let mut lines: Vec<_> = self.notes.iter().map(|note| Line::new(0, format!("// {note}"))).collect();
        if is_file {
            lines
                .push(Line::new(0, "// The namespace keeps these names apart from those of CUDA's headers."));
            lines.push(Line::new(0, "namespace lifted {"));
        }
        lines.extend((!lines.is_empty()).then(Line::default));
        if prototypes.iter().chain(&self.functions).any(|line| line.text.contains("Bytes<")) {
            lines.push(Line::new(0, "template <int size, int alignment>"));
            lines.push(Line::new(0, "struct alignas(alignment) Bytes { unsigned char bytes[size]; };"));
            lines.push(Line::default());
        }
        lines.append(&mut self.helpers);
        for mut part in [prototypes, variables].into_iter().filter(|part| !part.is_empty()) {
            lines.append(&mut part);
            lines.push(Line::default());
        }
        let first_function = lines.len();
        lines.append(&mut self.functions);
        if is_file {
            lines.push(Line::new(0, "}  // namespace lifted"));
        } else {
            lines.pop();
        }
        Code::new(lines, first_function, pace).await
    }
}
