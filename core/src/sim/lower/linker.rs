//! The state of lowering that outlives one function.

use alloc::{format, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{matrix::MatrixTables, shared::SharedVariables};
use crate::sim::{
    Launch, LaunchError, Space,
    address::Windows,
    launch::check_shared_bytes,
    memory::DeviceMemory,
    program::{Action, LoweredFunction, Op, Program, Special, ValueSource},
};
use crate::{
    Code, Diagnostic,
    check::check_bodies,
    isa::Resolver,
    model::{ModuleScope, Names, Symbol, SymbolKey},
    syntax::{
        Module, Node, NodeId,
        ast::{self, Statement},
    },
    task::Pace,
};

/// A part of an instruction, or why the instruction cannot be run.
pub(super) type LowerResult<T> = Result<T, String>;

/// A variable outside the stack.
#[derive(Clone, Copy, Debug)]
pub(super) enum Variable {
    Placed {
        space: Space,
        address: u64,
    },
    /// Its number among the [`SharedVariables`].
    Shared(usize),
    DynamicShared,
}

impl Variable {
    pub fn address(self) -> (ValueSource, Space) {
        match self {
            Self::Placed { space, address } => (ValueSource::Constant(address), space),
            Self::Shared(number) => (ValueSource::Special(Special::SharedAddress(number)), Space::Shared),
            Self::DynamicShared => (ValueSource::Special(Special::DynamicSharedAddress), Space::Shared),
        }
    }
}

/// What is known across functions: all that has been lowered or placed.
pub(super) struct Linker<'a, 'm> {
    pub module: Module<'a>,
    pub launch: &'a Launch,
    pub windows: Windows,
    pub memory: &'m mut DeviceMemory,
    pub text: &'a str,
    pub resolver: Resolver,
    /// The index of each function that has been named.
    pub indices: HashMap<&'a str, usize>,
    pub functions: Vec<LoweredFunction>,
    pub ops: Vec<Op>,
    pub variables: HashMap<SymbolKey, Variable>,
    pub uninitialized: Vec<(Symbol, Variable)>,
    pub shared: SharedVariables<'a>,
    pub matrix_tables: MatrixTables<'a>,
    /// The address of a cooperative launch's workspace, once the code has asked for it.
    pub grid_workspace: Option<u64>,
    /// A number for each set of modifiers of a warp collective.
    pub warp_op_kinds: HashMap<Vec<&'a str>, usize>,
    /// The items that the run depends on.
    pub used: HashSet<NodeId>,
    /// The kernel's `.maxnreg`.
    pub most_registers: Option<u32>,
    /// The first limit that a variable broke.
    pub failure: Option<LaunchError>,
}

impl<'a, 'm> Linker<'a, 'm> {
    pub fn new(
        module: Module<'a>,
        launch: &'a Launch,
        windows: Windows,
        memory: &'m mut DeviceMemory,
    ) -> Self {
        Self {
            module,
            launch,
            windows,
            memory,
            text: module.document().text(),
            resolver: Resolver::default(),
            indices: HashMap::new(),
            functions: Vec::new(),
            ops: Vec::new(),
            variables: HashMap::new(),
            uninitialized: Vec::new(),
            shared: SharedVariables::default(),
            matrix_tables: MatrixTables::default(),
            grid_workspace: None,
            warp_op_kinds: HashMap::new(),
            used: HashSet::new(),
            most_registers: None,
            failure: None,
        }
    }

    /// What a name in the code stands for.
    pub fn lookup(&self, name: Node<'a>) -> Option<Symbol> {
        Names::of(name).definition(name)
    }

    /// The function that a name stands for: its definition, or else a prototype.
    pub fn function_named(&self, name: &str) -> Option<ast::Function<'a>> {
        ast::Function::cast(self.declaration(ModuleScope::of(self.module).target(self.text, name)?)?)
    }

    pub fn declaration(&self, symbol: Symbol) -> Option<Node<'a>> {
        self.module.document().node(symbol.declaration)
    }

    /// The index of a function, which is lowered in its turn.
    pub fn function_index(&mut self, name: &'a str) -> usize {
        let name = self.function_named(name).map_or(name, ast::Function::name);
        *self.indices.entry(name).or_insert_with(|| {
            self.functions.push(LoweredFunction { name: name.into(), ..LoweredFunction::default() });
            self.functions.len() - 1
        })
    }

    /// Code with a mistake has no meaning. A function that has lost all its `.reg` lines still has one.
    pub async fn refuse_mistakes(&self, pace: &Pace) -> Result<(), LaunchError> {
        let document = self.module.document();
        let counts = |error: &Diagnostic| {
            let item = document.item_index(error.span.start);
            let item = Node::root(document, item).filter(|item| self.used.contains(&item.id()));
            let is_excused = |item| error.code == Code::Undeclared && declares_no_registers(item);
            error.code == Code::TooMany || item.is_some_and(|item| !is_excused(item))
        };
        let is_used = |function: ast::Function<'_>| self.used.contains(&function.node().id());
        let diagnostics = check_bodies(self.module, &is_used, pace).await;
        let mut errors = diagnostics.into_iter().filter(|error| error.is_error() && counts(error));
        let Some(error) = errors.next() else { return Ok(()) };
        let line = document.position(error.span.start).line;
        Err(LaunchError::at(error.span, format!("the code has an error on line {line}: {}", error.message)))
    }

    pub fn finish(self, kernel: ast::Function<'a>) -> Result<Program, LaunchError> {
        let stores_shared = |op: &Op| matches!(op.action, Action::Store(transfer) if transfer.pointer.space == Some(Space::Shared));
        let has_dynamic_shared =
            self.shared.has_dynamic() || self.shared.is_empty() && self.ops.iter().any(stores_shared);
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let Self { ops, functions, windows, shared, module, launch, grid_workspace, .. } = self;
        check_shared_bytes(shared.bytes, launch.shared_bytes)?;
        let dynamic_names = shared.dynamic_names.iter().map(|&name| name.into()).collect();
        let is_clock = |input: &ValueSource| matches!(input, ValueSource::Special(Special::Clock(_)));
        let reads_clock = ops.iter().any(|op| op.inputs.iter().any(is_clock));
        let (shared, shared_addresses) = shared.lay_out(module, launch.shared_bytes.into());
        let has_warpgroup_products = ops.iter().any(|op| op.action.warpgroup_form().is_some());
        Ok(Program {
            ops,
            functions,
            windows,
            shared,
            shared_addresses,
            has_dynamic_shared,
            dynamic_names,
            reads_clock,
            grid: launch.grid,
            block: launch.block,
            cluster: launch.cluster_shape(kernel)?,
            is_cooperative: grid_workspace.is_some(),
            has_warpgroup_products,
        })
    }
}

fn declares_no_registers(item: Node<'_>) -> bool {
    let is_register = |statement| matches!(statement, Statement::Variable(it) if it.space() == Some(".reg"));
    ast::Function::cast(item)
        .and_then(ast::Function::body)
        .is_some_and(|body| !body.statements().any(is_register))
}
