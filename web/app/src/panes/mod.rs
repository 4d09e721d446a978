//! The views of the document.

pub mod details;
mod problem_list;
pub mod source;
pub mod status;
pub mod table;
pub mod tree;
