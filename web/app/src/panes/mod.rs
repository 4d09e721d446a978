//! The views of the document.

mod accesses;
mod anatomy;
mod code;
mod compare;
mod cost;
pub mod deferred;
mod graph;
pub mod inspector;
mod lines;
pub mod problems;
mod run;
pub mod source;
pub mod status;
mod summary;
pub mod table;
pub mod tree;
pub mod uses;
