//! The instructions that only map registers to registers within a lane.
//!
//! An instruction is decoded once, into an [`Operation`] that has its types and modifiers built in.

mod bits;
mod carry;
mod combine;
mod compare;
mod convert;
mod element;
mod float;
mod float_modifiers;
mod format;
mod int;
mod integer;
mod operation;
mod real;
mod slot_types;
#[cfg(test)]
mod tests;
mod video;

use alloc::vec::Vec;

use self::slot_types::SlotTypes;
pub(super) use self::{
    combine::{Combiner, combine, combine_as},
    element::PackedElement,
    float_modifiers::FloatModifiers,
    format::{Float, Format, power_of_two},
    int::Int,
    operation::Operation,
    real::fma,
};
use super::support::{MALFORMED, Refusal, Support};
use crate::{
    isa::{Modifier, Opcode, Resolved, Role, SlotName, Type},
    syntax::ast::Operand,
};

/// An operation, with what it reads and writes in the order that it takes them.
pub(super) struct Computation<'a> {
    pub operation: Operation,
    pub inputs: Vec<Input<'a>>,
    pub outputs: Vec<Output<'a>>,
}

pub(super) enum Input<'a> {
    /// A scalar, and the type to encode it in if it is a constant. The machine applies a `!`, and the
    /// operation applies a video instruction's selectors and `-`.
    Operand(Operand<'a>, &'static Type),
    Carry,
}

/// Where a result goes. It is extended to 64 bits as its type says.
pub(super) enum Output<'a> {
    Operand(Operand<'a>),
    Carry,
}

/// Gives `None` for an instruction that is not arithmetic.
pub(super) fn lower<'a>(resolved: &Resolved<'a>) -> Option<Result<Computation<'a>, Refusal>> {
    let lower = lowering_of(resolved.opcode())?;
    Some(lower(resolved).and_then(|operation| connect(resolved, operation)))
}

/// Gives `None` for an instruction that is not arithmetic.
pub(super) fn support(opcode: Opcode) -> Option<Support> {
    lowering_of(opcode)?;
    Some(match opcode {
        Opcode::Add | Opcode::Sub => Support::Partly("`.f32x2` to a narrower type without `.rz`"),
        Opcode::Mul => Support::Partly("a product of `.f16x2` and `.bf16x2`"),
        Opcode::Fma => Support::Partly("`.oob`, and `.bf16` with any rounding but `.rn`"),
        Opcode::Cvt => Support::Partly("`.ue5m3x2`, and `.rs` to four elements"),
        Opcode::Rcp => Support::Partly("`.ftz.f64` without `.approx`"),
        Opcode::Testp => Support::Partly("the form that names no test"),
        _ => Support::Whole,
    })
}

type Lower = fn(&Resolved<'_>) -> Result<Operation, Refusal>;

fn lowering_of(opcode: Opcode) -> Option<Lower> {
    use Opcode::*;
    Some(match opcode {
        Add | Sub | Mul | Mad | Div | Abs | Neg | Min | Max => |resolved| {
            let is_integer = resolved.int(SlotName::Type).is_ok();
            if is_integer { integer::lower(resolved) } else { float::lower(resolved) }
        },
        Rem | Sad | Mul24 | Mad24 | Dp2a | Dp4a | Clmad => integer::lower,
        Fma | Rcp | Sqrt | Rsqrt | Sin | Cos | Lg2 | Ex2 | Tanh | Copysign => float::lower,
        AddCc | SubCc | MadCc | Addc | Subc | Madc => carry::lower,
        And | Or | Xor | Not | Cnot | Lop3 | Shl | Shr | Shf | Prmt => bits::lower,
        Popc | Clz | Bfind | Fns | Brev | Bfe | Bfi | Szext | Bmsk => bits::lower,
        Set | Setp | Selp | Slct | Testp => compare::lower,
        Cvt => convert::lower,
        CvtPack => convert::lower_pack,
        Vadd | Vsub | Vabsdiff | Vmin | Vmax | Vshl | Vshr | Vset => video::lower_scalar,
        Vmad => video::lower_multiply,
        Vadd2 | Vsub2 | Vavrg2 | Vabsdiff2 | Vmin2 | Vmax2 | Vset2 => {
            |resolved| video::lower_simd(resolved, 2)
        }
        Vadd4 | Vsub4 | Vavrg4 | Vabsdiff4 | Vmin4 | Vmax4 | Vset4 => {
            |resolved| video::lower_simd(resolved, 4)
        }
        _ => return None,
    })
}

/// Operations take the operands in the order written, and then the carry flag.
fn connect<'a>(resolved: &Resolved<'a>, operation: Operation) -> Result<Computation<'a>, Refusal> {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for operand in resolved.operands() {
        match operand.role {
            Role::Read => inputs.push(Input::Operand(
                operand.operand,
                resolved.operand_type(operand.slot.id()).ok_or(MALFORMED)?,
            )),
            _ => outputs.push(Output::Operand(operand.operand)),
        }
    }
    if outputs.is_empty() {
        return Err(MALFORMED);
    }
    inputs.extend(resolved.reads_carry().then_some(Input::Carry));
    outputs.extend(resolved.writes_carry().then_some(Output::Carry));
    let is_directed =
        [Modifier::Rz, Modifier::Rm, Modifier::Rp].into_iter().any(|rounding| resolved.has(rounding));
    let operation = if is_directed { operation.in_software() } else { operation };
    Ok(Computation { operation, inputs, outputs })
}
