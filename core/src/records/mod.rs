//! Results as plain data, with lines and names in place of node ids. Needs the feature `serde`.
//!
//! The command line's JSON and the JavaScript package's objects are these records, serialised.
//! `docs/cli.md` describes their fields.
//!
//! ```
//! use ptxplore_core::{Document, records::Graphs};
//!
//! let document = Document::parse(".entry k() { L: @%p1 bra L; ret; }");
//! let json = serde_json::to_value(Graphs::of(document.modules(), |name| name == "k")).unwrap();
//! assert_eq!(json["functions"][0]["blocks"][0]["label"], "L");
//! ```

mod accesses;
#[cfg(feature = "sim")]
mod anatomy;
mod diagnostic;
mod diff;
mod graph;
#[cfg(feature = "sim")]
mod run;
mod stats;

pub use self::{
    accesses::{AccessReport, FunctionAccesses, JudgedAccess},
    diagnostic::Located,
    diff::DiffReport,
    graph::{Graph, Graphs},
    stats::{Report, StatsWithReports},
};
#[cfg(feature = "sim")]
pub use self::{
    anatomy::AnatomyReport,
    run::{Contents, RunReport},
};
