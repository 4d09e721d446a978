//! From the syntax tree to a [`Program`]. Only what the kernel can reach is lowered.

mod control;
mod function;
mod instruction;
mod matrix;
mod memory;
mod operands;
mod order;
mod registers;
mod shown;
mod special;
mod sync;
mod variables;

use alloc::{format, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

pub use self::instruction::support;
use self::variables::Variable;
pub(super) use self::variables::size_of;
use super::{
    Launch, LaunchError, Space,
    address::{Layout, Windows},
    program::{Function, Op, Program},
    run::Memory,
};
use crate::{
    Code, Diagnostic, Span,
    check::{
        check_bodies,
        symbols::{Meaning, Origin, Scopes, Symbol},
    },
    isa::Resolver,
    limits::MAX_SHARED_BYTES,
    syntax::{
        Module, Node, NodeId,
        ast::{self, Item, Statement},
    },
};

/// Shared variables start at a multiple of this, and so in bank 0.
const SHARED_SPACING: u64 = 128;
/// Swizzled layouts count on this alignment of dynamic shared memory.
const DYNAMIC_SHARED_ALIGNMENT: u64 = 1024;

/// A part of an instruction, or why the instruction cannot be run.
type Lowered<T> = Result<T, String>;

/// Lowers `kernel`, and adds the variables that it or the launch names to `memory`.
pub(super) fn lower<'a>(
    module: Module<'a>,
    kernel: ast::Function<'a>,
    launch: &'a Launch,
    windows: Windows,
    memory: &mut Memory,
) -> Result<Program, LaunchError> {
    let mut linker = Linker {
        module,
        launch,
        windows,
        memory,
        text: module.document().text(),
        scopes: Scopes::default(),
        resolver: Resolver::default(),
        definitions: HashMap::new(),
        aliases: HashMap::new(),
        indices: HashMap::new(),
        functions: Vec::new(),
        ops: Vec::new(),
        variables: HashMap::new(),
        uninitialized: Vec::new(),
        shared: Layout::new(DYNAMIC_SHARED_ALIGNMENT, SHARED_SPACING),
        meetings: HashMap::new(),
        used: HashSet::new(),
        failure: None,
    };
    linker.declare_module();
    linker.link(kernel)?;
    linker.refuse_mistakes()?;
    linker.finish()
}

struct Linker<'a, 'm> {
    module: Module<'a>,
    launch: &'a Launch,
    windows: Windows,
    memory: &'m mut Memory,
    text: &'a str,
    scopes: Scopes,
    resolver: Resolver,
    /// Each function's definition, or else a prototype.
    definitions: HashMap<&'a str, ast::Function<'a>>,
    aliases: HashMap<&'a str, &'a str>,
    /// The index of each function that has been named.
    indices: HashMap<&'a str, usize>,
    functions: Vec<Function>,
    ops: Vec<Op>,
    /// By declarator and name, since `x<4>` declares several.
    variables: HashMap<(NodeId, &'a str), Variable>,
    uninitialized: Vec<(Symbol, Variable)>,
    shared: Layout,
    /// A number for each set of modifiers of a warp collective.
    meetings: HashMap<Vec<&'a str>, usize>,
    /// The items that the run depends on.
    used: HashSet<NodeId>,
    /// The first limit that a variable broke.
    failure: Option<LaunchError>,
}

impl<'a> Linker<'a, '_> {
    fn declare_module(&mut self) {
        for item in self.module.items() {
            match item {
                Item::Variable(variable) => drop(self.declare(variable, Origin::Statement)),
                Item::Function(function) => {
                    Symbol::of_function(function).map(|symbol| self.scopes.declare(self.text, symbol));
                    let known = self.definitions.entry(function.name()).or_insert(function);
                    if known.body().is_none() {
                        *known = function;
                    }
                }
                Item::Alias(alias) => self.aliases.extend(alias.name().zip(alias.aliasee())),
                _ => {}
            }
        }
    }

    /// Declares the names of a statement. An `.extern` one does not hide the variable's definition.
    fn declare(&mut self, variable: ast::Variable<'a>, origin: Origin) -> Vec<Symbol> {
        let symbols = variable.declarators().filter_map(|name| Symbol::of_variable(variable, name, origin));
        let symbols: Vec<_> = symbols.collect();
        for &symbol in &symbols {
            let known = self.lookup(&self.text[symbol.name.range()]).map(|known| known.meaning);
            if variable.linkage() != Some(".extern") || !matches!(known, Some(Meaning::Variable(_))) {
                self.scopes.declare(self.text, symbol);
            }
        }
        symbols
    }

    fn lookup(&self, name: &str) -> Option<Symbol> {
        self.scopes.lookup(self.text, name).copied()
    }

    fn declaration(&self, symbol: Symbol) -> Option<Node<'a>> {
        self.module.document().node(symbol.declaration)
    }

    /// The index of a function, which is lowered in its turn.
    fn function_index(&mut self, name: &'a str) -> usize {
        let name = self.aliases.get(name).copied().unwrap_or(name);
        *self.indices.entry(name).or_insert_with(|| {
            self.functions.push(Function { name: name.into(), ..Function::default() });
            self.functions.len() - 1
        })
    }

    fn link(&mut self, kernel: ast::Function<'a>) -> Result<(), LaunchError> {
        self.functions.push(Function::default());
        self.functions[0] = self.function(kernel)?;
        self.place_launch_variables()?;
        let mut done = 1;
        loop {
            while let Some((symbol, variable)) = self.uninitialized.pop() {
                self.initialize(symbol, variable);
            }
            let Some(next) = self.functions.get(done) else { return Ok(()) };
            let definition = self.definitions.get(next.name.as_str()).copied();
            if let Some(function) = definition.filter(|found| found.body().is_some() && !found.is_entry()) {
                self.functions[done] = self.function(function)?;
            }
            done += 1;
        }
    }

    /// Code with a mistake has no meaning. A function that has lost all its `.reg` lines still has one.
    fn refuse_mistakes(&self) -> Result<(), LaunchError> {
        let document = self.module.document();
        let counts = |error: &Diagnostic| {
            let item = document.item_index(error.span.start);
            let item = Node::root(document, item).filter(|item| self.used.contains(&item.id()));
            let is_excused = |item| error.code == Code::Undeclared && declares_no_registers(item);
            error.code == Code::TooMany || item.is_some_and(|item| !is_excused(item))
        };
        let diagnostics = check_bodies(self.module, &|function| self.used.contains(&function.node().id()));
        let mut errors = diagnostics.into_iter().filter(|error| error.is_error() && counts(error));
        let Some(error) = errors.next() else { return Ok(()) };
        let line = document.position(error.span.start).line;
        Err(error_at(error.span, format!("the code has an error on line {line}: {}", error.message)))
    }

    fn finish(mut self) -> Result<Program, LaunchError> {
        // Halide names no shared variable, and counts on its shared memory starting at address 0.
        if self.variables.values().all(|variable| variable.space != Space::Shared) {
            self.shared.end = 0;
        }
        let dynamic = self.launch.shared_bytes.into();
        self.shared.place("dynamic shared memory", dynamic, DYNAMIC_SHARED_ALIGNMENT, None);
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let bytes = self.shared.bytes();
        if bytes > MAX_SHARED_BYTES {
            let message =
                format!("a block would have {bytes} bytes of shared memory; the limit is {MAX_SHARED_BYTES}");
            return Err(LaunchError::new(message));
        }
        let Self { ops, functions, windows, shared, launch, .. } = self;
        Ok(Program { ops, functions, windows, shared, grid: launch.grid, block: launch.block })
    }
}

fn declares_no_registers(item: Node<'_>) -> bool {
    let is_register = |statement| matches!(statement, Statement::Variable(it) if it.space() == Some(".reg"));
    ast::Function::cast(item)
        .and_then(ast::Function::body)
        .is_some_and(|body| !body.statements().any(is_register))
}

pub(super) fn error_at(span: Span, message: String) -> LaunchError {
    let mut error = LaunchError::new(message);
    error.span = Some(span);
    error
}
