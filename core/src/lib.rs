//! A lossless, error-tolerant parser for NVIDIA PTX, with a checker, explanations, control-flow analysis,
//! a printer and an interpreter.
//!
//! ```
//! use ptxplore_core::Document;
//!
//! let document = Document::parse(".version 8.0\n.target sm_80\n.entry idle() { ret; }");
//! assert!(document.syntax_diagnostics().is_empty());
//! let module = document.modules().next().unwrap();
//! assert_eq!(module.target(), Some("sm_80"));
//! assert_eq!(module.functions().next().unwrap().name(), "idle");
//! ```
//!
//! | To | Start at | Feature |
//! |---|---|---|
//! | Find the PTX in a log, a string or a diff | [`Document::unwrapped`], [`intake`] | |
//! | Open a fatbin, a library or a cubin | `intake::binary` | `binary` |
//! | Parse, edit and walk a text | [`Document`], [`syntax`] | |
//! | Ask about a text that changes, as an editor does | [`Analysis`] | |
//! | Find what `ptxas` would refuse | [`check`] | |
//! | Look up an instruction's forms and operands | [`isa`] | |
//! | Follow branches, loops and values | [`flow`], [`summary`], [`stats`] | |
//! | Say what each register holds, and what each access costs | [`values`], [`accesses`] | |
//! | Read a function as CUDA C++ | [`lift`] | |
//! | Format, change and compare | [`print`](mod@print), [`rewrite`], [`diff`] | |
//! | Read what `ptxas` made of it | [`cost`] | |
//! | Say what an instruction does | `explain` | `explain` |
//! | Run a kernel | `sim` | `sim` |
//! | Do long work in slices | [`Task`] | |
//! | Serialise results | `records` | `serde` |
//! | Read C++ and Rust names | `demangle` | `demangle` |
//!
//! The crate needs `alloc`. Without its default feature, `std`, it needs nothing else. Only `binary` turns `std` on again.
//!
//! What these pages show keeps working in later releases.

#![no_std]
#![warn(missing_docs, missing_debug_implementations)]

extern crate alloc;
#[cfg(feature = "binary")]
extern crate std;

#[macro_use]
mod macros;

pub mod accesses;
mod analysis;
#[cfg(feature = "sim")]
pub mod anatomy;
pub mod check;
pub mod cost;
#[cfg(feature = "demangle")]
mod demangle;
mod diagnostic;
pub mod diff;
#[cfg(feature = "explain")]
pub mod explain;
pub mod flow;
mod hardware;
pub mod intake;
pub mod isa;
mod lanes;
pub mod lift;
pub mod limits;
mod model;
mod paced;
pub mod print;
mod recognize;
#[cfg(feature = "serde")]
pub mod records;
pub mod rewrite;
#[cfg(feature = "sim")]
pub mod sim;
mod span;
pub mod stats;
pub mod summary;
pub mod syntax;
mod task;
mod unwrapping;
pub mod values;
mod words;

#[cfg(feature = "demangle")]
pub use analysis::Labels;
pub use analysis::{Analysis, Build, Change};
#[cfg(feature = "demangle")]
pub use demangle::{Demangled, Demangler, demangle, is_known_as, labelling, looks_mangled};
pub use diagnostic::{Code, Diagnostic, Fix, Related, Severity};
pub use span::{Position, Span};
pub use syntax::Document;
pub use task::Task;
pub use words::counted;

/// Runs the README's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
