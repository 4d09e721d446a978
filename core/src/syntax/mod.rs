//! Text to tree. This layer knows the shape of PTX, and nothing about any one instruction.
//!
//! A [`Document`] holds [`Module`]s, and those hold items. Walk them untyped as [`Node`]s, or
//! through the typed views of [`ast`].

mod arena;
pub mod ast;
pub(crate) mod constant;
mod diagnostics;
mod document;
mod folds;
pub(crate) mod foreign;
pub(crate) mod identity;
mod kind;
pub(crate) mod lexer;
mod lines;
mod module;
mod node;
mod noise;
mod parser;
mod pointing;
#[cfg(feature = "serde")]
mod serialize;
mod tokens;

pub(crate) use self::node::Children;
pub use self::{
    constant::Constant,
    document::{Document, EditError, Loading},
    kind::{Field, Kind},
    module::{Module, Version},
    node::{Node, NodeId},
    noise::Noise,
    tokens::{Token, TokenKind},
};
