//! Code that the explorer and the static site share. It does not use the DOM.

pub mod anchor;
pub mod exercise;
pub mod file_kind;
pub mod found;
pub mod link;
pub mod pages;
pub mod token_colour;
pub mod words;
pub mod workspace;
