//! The instruction set, compiled from the data files that `docs/isa.md` describes.
//!
//! It can be listed and looked up without a parse:
//!
//! ```
//! use ptxplore_core::isa::{Class, Opcode};
//!
//! let add = Opcode::from_name("add").unwrap();
//! assert!(add.forms().iter().any(|form| form.class() == Class::Float));
//! ```
//!
//! [`resolve`] finds the form of a parsed instruction, and names its parts:
//!
//! ```
//! use ptxplore_core::{Document, isa::{self, Modifier, Opcode, OperandName, SlotName}};
//!
//! let document = Document::parse("cp.async.bulk.prefetch.tensor.2d.L2.global.tile [%rd1, {%r1, %r2}];");
//! let resolved = isa::resolve(document.instructions().next().unwrap()).unwrap();
//! assert_eq!(resolved.opcode(), Opcode::CpAsyncBulkPrefetchTensor);
//! assert_eq!(resolved.modifier_in(SlotName::LoadMode), Some(Modifier::Tile));
//! assert_eq!(resolved.operand_in(OperandName::TensorMap).unwrap().node().text(), "%rd1");
//! ```
//!
//! To match on an instruction and get its parts as enums, types and addresses, see [`typed`].

pub(crate) mod bind;
mod catalog;
pub(crate) mod condition;
mod form;
pub(crate) mod fragments;
pub(crate) mod gate;
mod implicit;
#[cfg(feature = "sim")]
pub(crate) mod instances;
pub(crate) mod layout;
mod modifier;
mod names;
pub(crate) mod operand;
pub(crate) mod operand_match;
mod resolve;
pub mod typed;

pub(crate) use self::resolve::Addressing;
pub(crate) use self::{
    catalog::TypeKind,
    form::{Consequence, Rule},
    modifier::{Group, modifier_id},
    resolve::{mnemonic_span, modifier_ids},
    tables::*,
};
pub use self::{
    catalog::{Entry, SpecialRegister, Type, directives, special_registers, state_spaces, targets, types},
    form::{Class, Effect, Form, Slot},
    fragments::{FragmentMap, Holder},
    gate::{Architecture, Needs},
    implicit::{Proxy, RegisterVariation, Variation},
    names::{Modifier, OperandName, SlotName},
    operand::{OperandSlot, Role},
    resolve::{Resolved, ResolvedModifier, ResolvedOperand, Resolver, resolve},
};
pub use crate::syntax::constant::WARP_SIZE;

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

/// The types above index into these tables, which are made of those types.
#[allow(dead_code, clippy::identity_op, reason = "generated")]
mod tables {
    use core::cmp::Ordering;

    use super::{
        Opcode, catalog::*, condition::*, form::*, gate::*, implicit::*, modifier::*, names::*, operand::*,
    };
    use crate::syntax::Version;

    include!(concat!(env!("OUT_DIR"), "/tables.rs"));
}
