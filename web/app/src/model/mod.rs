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

/// `1 kernel` or `12,345 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `12,345`
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
