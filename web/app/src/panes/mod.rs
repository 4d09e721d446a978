//! The views of the document.

pub mod compare;
pub mod graph;
pub mod inspector;
pub mod lines;
pub mod problems;
pub mod run;
pub mod source;
pub mod status;
pub mod summary;
pub mod table;
pub mod tree;
pub mod uses;
