//! What the panes show, as plain data with no DOM.

pub mod anchor;
pub mod code;
pub mod comparison;
pub mod graph;
pub mod inspection;
pub mod knowledge;
pub mod lines;
pub mod markup;
pub mod run;
pub mod table;
pub mod tree;
pub mod uses;
