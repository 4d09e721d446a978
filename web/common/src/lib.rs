//! What the explorer and the static site around it agree on. It knows nothing of the DOM.

pub mod anchor;
pub mod exercise;
pub mod link;
pub mod pages;
pub mod paint;
pub mod sorting;
pub mod words;
pub mod workspace;
