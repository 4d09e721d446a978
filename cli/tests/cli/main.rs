//! The `ptxplore` binary as a user runs it. One test binary, because each one costs a link.

mod accesses;
mod anatomy;
mod ast;
mod cfg;
mod check;
mod cost;
mod debugging;
mod diff;
mod examples;
mod execution;
mod explain;
mod fmt;
mod intake;
mod lift;
mod lsp;
mod messages;
mod run;
mod stats;
mod support;
mod terminal;
