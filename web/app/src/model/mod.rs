//! What the panes show, as plain data with no DOM.

pub mod code;
pub mod comparison;
pub mod folds;
pub mod graph;
pub mod inspection;
pub mod lines;
pub mod markup;
pub mod picture;
pub mod queries;
pub mod run;
pub mod searches;
pub mod table;
pub mod tree;
pub mod uses;
pub mod values;
