//! One object that answers questions about a document, and keeps the answers through edits.

mod changes;
mod code;
mod edit;
#[cfg(feature = "demangle")]
mod labels;

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::ops::Deref;

use once_cell::race::OnceBox;

pub use self::changes::{Build, Change};
#[cfg(feature = "demangle")]
pub use self::labels::Labels;
use crate::{
    Diagnostic, Document, Task,
    accesses::{Accesses, Setting},
    check::{BodyReport, check_with},
    flow::{Flow, SourceMap},
    isa::Resolver,
    model::SymbolTable,
    summary::{References, Summarizer, Summary},
    syntax::{Module, Node, ast::Function},
    task::Pace,
    values::Values,
};

/// A [`Document`] with all that has been worked out from it. It dereferences to the document.
///
/// Each question gives a [`Task`], which works only on what is not known yet. Answers are kept by item, and an
/// [`edit`](Self::edit) drops only those that it can change. A task that is dropped half-way keeps what it finished.
///
/// ```
/// use ptxplore_core::{Analysis, Document, Span};
///
/// let text = ".version 8.0\n.target sm_80\n.entry a() { rte; }\n.entry b() { ret; }";
/// let mut analysis = Analysis::new(Document::parse(text));
/// assert_eq!(analysis.diagnostics().finish().len(), 1);
///
/// let typo = text.find("rte").unwrap() as u32;
/// analysis.edit(Span::new(typo, typo + 3), "ret").unwrap();
/// let functions = analysis.module(0).unwrap().functions();
/// assert!(functions.map(|function| analysis.is_checked(function.node())).eq([false, true]));
/// assert!(analysis.diagnostics().finish().is_empty());
/// ```
///
/// # Panics
///
/// A question about a node or a module of another document may panic.
#[derive(Debug)]
pub struct Analysis {
    document: Document,
    /// One for each item.
    items: Vec<ItemAnswers>,
    /// One for each module. Every edit drops them, and they are put together again from the items' references.
    summarizers: Vec<OnceBox<Summarizer>>,
    #[cfg(feature = "demangle")]
    labels: OnceBox<Arc<Labels>>,
}

#[derive(Debug, Default)]
struct ItemAnswers {
    /// It also depends on the headers and variables of the module.
    report: OnceBox<BodyReport>,
    flow: OnceBox<Option<Arc<Flow>>>,
    /// It also depends on the variables of the module.
    values: OnceBox<Option<Arc<Values>>>,
    /// In the default setting.
    accesses: OnceBox<Option<Arc<Accesses>>>,
    /// It also depends on the headers and variables of the module.
    code: OnceBox<Option<Arc<crate::lift::Code>>>,
    sources: OnceBox<Arc<SourceMap>>,
    references: OnceBox<References>,
    /// It also depends on the other functions, since it has their calls and their memory.
    summary: OnceBox<Option<Arc<Summary>>>,
}

impl Deref for Analysis {
    type Target = Document;

    fn deref(&self) -> &Document {
        &self.document
    }
}

impl Analysis {
    /// Takes a document. Nothing is worked out until it is asked for.
    pub fn new(document: Document) -> Self {
        Self {
            items: document.items.iter().map(|_| ItemAnswers::default()).collect(),
            summarizers: document.modules().map(|_| OnceBox::new()).collect(),
            #[cfg(feature = "demangle")]
            labels: OnceBox::new(),
            document,
        }
    }

    /// The text and its tree.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// What [`check`](crate::check::check) gives. Only the bodies that have changed are checked again.
    pub fn diagnostics(&self) -> Task<'_, Vec<Diagnostic>> {
        self.checking(None)
    }

    /// What [`check_module`](crate::check::check_module) gives.
    pub fn module_diagnostics<'a>(&'a self, module: Module<'a>) -> Task<'a, Vec<Diagnostic>> {
        self.checking(Some(module))
    }

    fn checking<'a>(&'a self, only: Option<Module<'a>>) -> Task<'a, Vec<Diagnostic>> {
        Task::new(async move |pace| {
            check_with(&self.document, only, &|item| Some(&self.answers(item).report), &pace).await
        })
    }

    /// Whether the diagnostics of an item's body are known, so that the next check will skip it.
    pub fn is_checked(&self, item: Node<'_>) -> bool {
        self.answers(item).report.get().is_some()
    }

    /// The control and data flow of a function with a body, or of a snippet's bare statements.
    pub fn flow<'a>(&'a self, item: Node<'a>) -> Task<'a, Option<Arc<Flow>>> {
        Task::new(async move |pace| self.flow_paced(item.item(), &pace).await.clone())
    }

    async fn flow_paced(&self, item: Node<'_>, pace: &Pace) -> &Option<Arc<Flow>> {
        let work = async {
            // Whoever asks for the flow will soon ask what a name means.
            SymbolTable::keep(item, pace).await;
            Flow::of_paced(item, &mut Resolver::default(), pace).await.map(Arc::new)
        };
        kept(&self.answers(item).flow, work).await
    }

    /// What each register of a function or snippet holds. `None` also if it is too large for [SSA form](Flow::ssa).
    pub fn values<'a>(&'a self, item: Node<'a>) -> Task<'a, Option<Arc<Values>>> {
        Task::new(async move |pace| self.values_paced(item.item(), &pace).await.clone())
    }

    async fn values_paced(&self, item: Node<'_>, pace: &Pace) -> &Option<Arc<Values>> {
        let work = async {
            let flow = self.flow_paced(item, &pace.stage(0.0..0.3)).await.clone()?;
            Values::of_paced(item, flow, &mut Resolver::default(), &pace.stage(0.3..1.0)).await.map(Arc::new)
        };
        kept(&self.answers(item).values, work).await
    }

    /// What each memory access of a function or snippet costs. Only the answer for the default setting is kept.
    pub fn accesses<'a>(&'a self, item: Node<'a>, setting: Setting) -> Task<'a, Option<Arc<Accesses>>> {
        Task::new(async move |pace| self.accesses_paced(item.item(), setting, &pace).await)
    }

    async fn accesses_paced(&self, item: Node<'_>, setting: Setting, pace: &Pace) -> Option<Arc<Accesses>> {
        let is_default = setting == Setting::default();
        let work = async {
            let values = self.values_paced(item, &pace.stage(0.0..0.7)).await.clone()?;
            let resolver = &mut Resolver::default();
            Some(Arc::new(Accesses::of_paced(item, values, setting, resolver, &pace.stage(0.7..1.0)).await))
        };
        if is_default { kept(&self.answers(item).accesses, work).await.clone() } else { work.await }
    }

    /// The anatomy of a function or snippet, unless it is [too large](crate::anatomy::MAX_ANATOMY_INSTRUCTIONS). It is not kept.
    #[cfg(feature = "sim")]
    pub fn anatomy<'a>(
        &'a self,
        item: Node<'a>,
        setting: Setting,
    ) -> Task<'a, Option<crate::anatomy::Anatomy>> {
        use crate::anatomy::{Anatomy, MAX_ANATOMY_INSTRUCTIONS};
        Task::new(async move |pace| {
            let flow = self.flow_paced(item.item(), &pace.stage(0.0..0.1)).await.clone();
            let flow = flow.filter(|flow| flow.instructions().len() <= MAX_ANATOMY_INSTRUCTIONS)?;
            let values = self.values_paced(item.item(), &pace.stage(0.1..0.3)).await.as_ref()?;
            Some(Anatomy::of_paced(item.item(), flow, values, &setting, &pace.stage(0.3..1.0)).await)
        })
    }

    /// The source line of each instruction of an item.
    pub fn source_map<'a>(&'a self, item: Node<'a>) -> Task<'a, Arc<SourceMap>> {
        Task::new(async move |pace| {
            let work = async { Arc::new(SourceMap::of_paced(item.item(), &pace).await) };
            kept(&self.answers(item).sources, work).await.clone()
        })
    }

    /// The figures and findings of a function. A prototype gives `None`.
    pub fn summary<'a>(&'a self, function: Function<'a>) -> Task<'a, Option<Arc<Summary>>> {
        Task::new(async move |pace| {
            let (item, resolver) = (function.node().item(), &mut Resolver::default());
            let work = async {
                function.body()?;
                let flow = self.flow_paced(item, &pace.stage(0.0..0.2)).await.as_ref()?;
                let (module, references) =
                    (item.module(), |item: Node<'_>| Some(&self.answers(item).references));
                let survey = pace.stage(0.2..0.4);
                let summarizer = Summarizer::new_paced(module, &references, resolver, &survey);
                let summarizer = kept(&self.summarizers[module.index()], summarizer).await;
                let accesses = self.accesses_paced(item, Setting::default(), &pace.stage(0.4..0.6)).await;
                summarizer
                    .summarize_paced(function, flow, accesses.as_deref(), resolver, &pace.stage(0.6..1.0))
                    .await
                    .map(Arc::new)
            };
            kept(&self.answers(item).summary, work).await.clone()
        })
    }

    /// Short names that tell all the document's functions apart.
    #[cfg(feature = "demangle")]
    pub fn labels(&self) -> Task<'_, Arc<Labels>> {
        Task::new(async move |pace| {
            kept(&self.labels, async { Arc::new(Labels::of_paced(self.modules(), &pace).await) })
                .await
                .clone()
        })
    }

    /// The [`labels`](Self::labels), if they are known. This needs none of the demanglers' code.
    #[cfg(feature = "demangle")]
    pub fn known_labels(&self) -> Option<&Arc<Labels>> {
        self.labels.get()
    }

    fn answers(&self, node: Node<'_>) -> &ItemAnswers {
        assert!(core::ptr::eq(node.document(), &self.document), "the node is of another document");
        &self.items[node.item_index()]
    }
}

/// What is in the slot, which `work` fills if it is empty.
async fn kept<T>(slot: &OnceBox<T>, work: impl Future<Output = T>) -> &T {
    if let Some(known) = slot.get() {
        return known;
    }
    let answer = work.await;
    slot.get_or_init(|| Box::new(answer))
}
