//! The `ptxplore` binary as a user runs it. One test binary, because each one costs a link.

mod ast;
mod cfg;
mod check;
mod diff;
mod explain;
mod fmt;
mod messages;
mod stats;
mod support;
mod terminal;
