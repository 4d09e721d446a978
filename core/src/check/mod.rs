//! Checking a document as `ptxas` would.
//!
//! An error means that `ptxas` would refuse the module. What it takes although the manual forbids
//! it is a warning. A snippet with no `.version` is not blamed for what it leaves undeclared.
//!
//! ```
//! use ptxplore_core::{Document, check::check};
//!
//! let document = Document::parse(".reg .f32 %f<3>; add.s32 %r1, %f2, 1;");
//! let error = check(&document).into_iter().find(|diagnostic| diagnostic.is_error()).unwrap();
//! assert_eq!(error.message, "`%f2` is `.f32`, but `add.s32` needs a 32-bit integer");
//! ```

mod address;
mod body;
mod call;
mod context;
mod debug;
mod declaration;
mod function;
mod gates;
mod header;
mod initializer;
mod instruction;
mod labels;
mod linkage;
mod mnemonic;
mod names;
mod operand;
mod passed;
mod qualifiers;
mod resources;
mod scalar;
mod state;
mod tuning;
mod usage;
mod vector;
mod walk;

use alloc::vec::Vec;

pub(crate) use self::body::{BodyReport, BodyReports, Interface};
use self::{context::Context, state::ModuleState};
use crate::{
    Diagnostic, Document, Task, diagnostic::DiagnosticList, isa::Resolver, model::ModuleScope,
    syntax::Module, task::Pace,
};

/// Every diagnostic of a document, those of its syntax included, in text order.
pub fn check(document: &Document) -> Vec<Diagnostic> {
    Task::new(async |pace| check_with(document, None, &|_| None, &pace).await).finish()
}

/// The diagnostics of one module of a document.
pub fn check_module(module: Module<'_>) -> Vec<Diagnostic> {
    Task::new(async |pace| check_with(module.document(), Some(module), &|_| None, &pace).await).finish()
}

/// The diagnostics of a document or of one of its modules. A body with a report in `kept` is not checked again.
pub(crate) async fn check_with(
    document: &Document,
    only: Option<Module<'_>>,
    kept: BodyReports<'_>,
    pace: &Pace,
) -> Vec<Diagnostic> {
    let mut checking = match only {
        Some(module) => Checking::over(module.index()..module.index() + 1, module.syntax_report()),
        None => Checking::new(document),
    };
    checking.advance_paced(document, usize::MAX, kept, pace).await;
    checking.report.finish()
}

/// The diagnostics of a module, without those of the bodies that are not wanted or of the whole.
#[cfg(feature = "sim")]
pub(crate) async fn check_bodies(
    module: Module<'_>,
    is_wanted: &dyn Fn(crate::syntax::ast::Function<'_>) -> bool,
    pace: &Pace,
) -> Vec<Diagnostic> {
    ModuleScope::keep(module, pace).await;
    let (mut state, mut report) = (ModuleState::new(module), module.syntax_report());
    let (mut context, mut resolver) = (Context::new(module, &mut state, &mut report), Resolver::default());
    for item in module.nodes() {
        match crate::syntax::ast::Function::cast(item).filter(|&function| !is_wanted(function)) {
            Some(function) => context.link_function(function),
            None => context.item(item, &mut resolver, &|_| None, pace).await,
        }
        pace.spend(1).await;
    }
    context.module_names(pace).await;
    report.finish()
}

/// A check that is under way and borrows nothing. It stops only between items, whereas
/// [`Analysis::diagnostics`](crate::Analysis::diagnostics) stops anywhere.
///
/// Each call must be given the same document, with no edit in between.
///
/// ```
/// use ptxplore_core::{Document, check::{Checking, check}};
///
/// let document = Document::parse(".entry a() { ret; } .entry b() { rte; }");
/// let mut checking = Checking::new(&document);
/// while checking.advance(&document, 64 << 10) {
///     // Other work goes here.
/// }
/// assert_eq!(checking.finish(&document), check(&document));
/// ```
#[derive(Debug)]
pub struct Checking {
    modules: core::ops::Range<usize>,
    /// The module that is partly checked.
    current: Option<ModuleState>,
    resolver: Resolver,
    report: DiagnosticList,
}

impl Checking {
    /// Starts to check `document`.
    pub fn new(document: &Document) -> Self {
        Self::over(0..document.modules().len(), document.syntax_report())
    }

    fn over(modules: core::ops::Range<usize>, report: DiagnosticList) -> Self {
        Self { modules, current: None, resolver: Resolver::default(), report }
    }

    /// Checks whole items until about `bytes` more are done, and tells whether any are left.
    pub fn advance(&mut self, document: &Document, bytes: usize) -> bool {
        Task::new(async |pace| self.advance_paced(document, bytes, &|_| None, &pace).await).finish()
    }

    async fn advance_paced(
        &mut self,
        document: &Document,
        bytes: usize,
        kept: BodyReports<'_>,
        pace: &Pace,
    ) -> bool {
        let mut done = 0;
        while let Some(module) = self.modules.clone().next().and_then(|index| document.module(index)) {
            ModuleScope::keep(module, pace).await;
            let state = self.current.get_or_insert_with(|| ModuleState::new(module));
            let mut context = Context::new(module, state, &mut self.report);
            for item in module.nodes_after(context.state.items_done) {
                if done >= bytes {
                    return true;
                }
                context.item(item, &mut self.resolver, kept, pace).await;
                context.state.items_done += 1;
                done += item.span().len() as usize;
            }
            context.end_of_module(pace).await;
            self.current = None;
            self.modules.next();
        }
        false
    }

    /// Checks whatever is left, and gives every diagnostic in text order.
    pub fn finish(mut self, document: &Document) -> Vec<Diagnostic> {
        self.advance(document, usize::MAX);
        self.report.finish()
    }
}
