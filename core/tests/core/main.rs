//! The core through its public interface. One binary, because each one costs a link.

mod check;
mod conformance;
mod constants;
mod corpus;
mod demangled;
mod diff;
mod edits;
mod explain;
mod flow;
mod folds;
mod fragments;
mod invariants;
mod isa;
mod launch;
mod limits;
mod lines;
mod machine;
mod modules;
mod print;
mod recovery;
mod reference;
mod rewrite;
mod source;
mod summary;
mod support;
mod views;
