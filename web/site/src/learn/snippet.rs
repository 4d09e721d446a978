//! Reading a live snippet's launch, and checking that its run has the faults that the lesson declares.

use ptxplore_core::{
    Document,
    print::{self, Style},
    sim::{FaultKind, Launch},
};
use ptxplore_web::exercise::{faults, run_briefly};

use super::{error::LessonError, fence::Fence};

/// A `ptx` block, with the `launch` block that follows it.
#[derive(Clone, Copy)]
pub struct Snippet<'a> {
    pub ptx: &'a Fence,
    pub launch: Option<&'a Fence>,
}

impl<'a> Snippet<'a> {
    /// The launch as written, unless the lesson leaves it to be guessed.
    pub fn launch_text(self) -> Option<&'a str> {
        self.launch.map(|fence| fence.text.trim()).filter(|text| !text.is_empty())
    }

    /// Runs the snippet and returns its launch, if it has one. The run must have exactly the faults named after
    /// `launch`.
    pub fn checked_launch(self) -> Result<Option<Launch>, LessonError> {
        let error = |message| LessonError::at(self.launch.unwrap_or(self.ptx).line, message);
        let written = self.launch_text().map(read_launch).transpose().map_err(error)?;
        let declared = self.launch.into_iter().flat_map(|fence| fence.words().skip(1)).map(fault_kind);
        let declared: Vec<_> = declared.collect::<Result<_, _>>().map_err(error)?;
        check_run(&self.ptx.text, written.as_ref(), &declared).map_err(error)?;
        Ok(written)
    }
}

pub fn read_launch(json: &str) -> Result<Launch, String> {
    serde_json::from_str(json).map_err(|error| format!("the launch cannot be read: {error}"))
}

fn fault_kind(name: &str) -> Result<FaultKind, String> {
    FaultKind::from_name(name).ok_or_else(|| {
        let names: Vec<_> = FaultKind::ALL.iter().map(|kind| kind.name()).collect();
        format!("`{name}` is not one of the faults `{}`", names.join("`, `"))
    })
}

fn check_run(ptx: &str, launch: Option<&Launch>, declared: &[FaultKind]) -> Result<(), String> {
    let document = Document::parse(ptx);
    let mut kernels = document.modules().flat_map(|module| {
        module.functions().filter(|function| function.is_entry()).map(move |kernel| (module, kernel))
    });
    let (module, kernel) = kernels.next().ok_or("a live snippet needs a kernel to run")?;
    let machine = run_briefly(module, &launch.cloned().unwrap_or_else(|| Launch::guess(kernel)))?;
    if let Some(fault) = faults(&machine).find(|fault| !declared.contains(&fault.kind)) {
        let kind = fault.kind.name();
        return Err(format!("the run has a fault; if you mean it, write `launch {kind}`: {}", fault.message));
    }
    match declared.iter().find(|&&kind| faults(&machine).all(|fault| fault.kind != kind)) {
        Some(kind) => Err(format!("the run has no `{}`", kind.name())),
        None => Ok(()),
    }
}

/// PTX as a student sees it. The formatter lays it out, so that an edit needs no care for columns.
pub fn formatted(ptx: &str) -> String {
    print::format(&Document::parse(ptx), Style::Aligned).trim_end().into()
}
