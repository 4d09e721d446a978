//! The core through its public interface. One binary, because each one costs a link.

mod constants;
mod corpus;
mod demangled;
mod edits;
mod folds;
mod invariants;
mod limits;
mod lines;
mod recovery;
mod support;
mod views;
