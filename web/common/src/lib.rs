//! Code that the explorer and the static site share. It does not use the DOM.

pub mod anchor;
pub mod exercise;
pub mod link;
pub mod pages;
pub mod paint;
pub mod sorting;
pub mod words;
pub mod workspace;
