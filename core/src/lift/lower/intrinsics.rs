//! The instructions for which CUDA has a function with the same operands.

use alloc::{format, string::String, vec::Vec};

use super::Lowering;
use crate::{
    isa::{Class, Opcode, OperandName, Resolved, Role},
    lift::ty::Ty,
};

/// Mnemonics, each with the function that nvcc compiles to it.
const INTRINSICS: &str = "\
    fma.rn.f32=fmaf fma.rn.f64=fma mad.rn.f32=fmaf mad.rn.f64=fma abs.f32=fabsf abs.f64=fabs \
    min.f32=fminf min.f64=fmin max.f32=fmaxf max.f64=fmax sqrt.rn.f32=sqrtf sqrt.rn.f64=sqrt \
    rsqrt.approx.f32=rsqrtf ex2.approx.f32=exp2f lg2.approx.f32=__log2f sin.approx.f32=__sinf \
    cos.approx.f32=__cosf div.approx.f32=__fdividef cvt.sat.f32.f32=__saturatef \
    cvt.rni.f32.f32=rintf cvt.rzi.f32.f32=truncf cvt.rmi.f32.f32=floorf cvt.rpi.f32.f32=ceilf \
    cvt.rni.f64.f64=rint cvt.rzi.f64.f64=trunc cvt.rmi.f64.f64=floor cvt.rpi.f64.f64=ceil \
    mul.hi.s32=__mulhi mul.hi.u32=__umulhi mul.hi.s64=__mul64hi mul.hi.u64=__umul64hi \
    mul24.lo.s32=__mul24 mul24.lo.u32=__umul24 sad.s32=__sad sad.u32=__usad \
    popc.b32=__popc popc.b64=__popcll clz.b32=__clz clz.b64=__clzll brev.b32=__brev brev.b64=__brevll \
    shf.l.wrap.b32=__funnelshift_l shf.l.clamp.b32=__funnelshift_lc \
    shf.r.wrap.b32=__funnelshift_r shf.r.clamp.b32=__funnelshift_rc dp4a.s32.s32=__dp4a dp4a.u32.u32=__dp4a \
    membar.cta=__threadfence_block membar.gl=__threadfence membar.sys=__threadfence_system \
    bar.warp.sync=__syncwarp activemask.b32=__activemask nanosleep.u32=__nanosleep trap=__trap brkpt=__brkpt";

/// `__fadd_rz` or `__float2int_rn`: the families that have a function for each rounding.
fn rounded(mnemonic: &str) -> Option<String> {
    let words: Vec<_> = mnemonic.split('.').collect();
    let rounding = match *words.get(1)? {
        "rn" | "rni" => "rn",
        "rz" | "rzi" => "rz",
        "rm" | "rmi" => "rd",
        "rp" | "rpi" => "ru",
        _ => return None,
    };
    let noun = |word| {
        let nouns = [
            ("f32", "float"),
            ("f64", "double"),
            ("s32", "int"),
            ("u32", "uint"),
            ("s64", "ll"),
            ("u64", "ull"),
        ];
        nouns.into_iter().find(|noun| noun.0 == word).map(|noun| noun.1)
    };
    Some(match words[..] {
        ["fma", _, "f32"] => format!("__fmaf_{rounding}"),
        ["fma", _, "f64"] => format!("__fma_{rounding}"),
        [name @ ("add" | "sub" | "mul" | "div" | "rcp" | "sqrt"), _, ty @ ("f32" | "f64")] => {
            format!("__{}{name}_{rounding}", &noun(ty)?[..1])
        }
        ["cvt", _, "f64", "s32" | "u32" | "f32"] => return None,
        ["cvt", _, to, from] if to != from => format!("__{}2{}_{rounding}", noun(from)?, noun(to)?),
        _ => return None,
    })
}

impl<'a> Lowering<'_, 'a> {
    pub fn intrinsic(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let mnemonic = resolved.instruction().mnemonic();
        let listed = INTRINSICS.split(' ').find_map(|row| row.strip_prefix(&*mnemonic)?.strip_prefix('='));
        let name = match listed {
            // `__byte_perm` ignores the bits that ask for a byte's sign.
            None if mnemonic == "prmt.b32" => {
                let selector = self.read(resolved, OperandName::C)?;
                self.body.constant(selector).filter(|it| it & 0x8888 == 0).map(|_| "__byte_perm".into())?
            }
            None => rounded(&mnemonic)?,
            Some(name) => String::from(name),
        };
        let (mut result, mut arguments) = (None, Vec::new());
        for operand in resolved.operands() {
            match operand.role {
                Role::Read => arguments.push(self.typed(resolved, operand.slot.id())?),
                _ => result = Some((operand.slot.id(), Ty::of(resolved.operand_type(operand.slot.id())?))),
            }
        }
        if matches!(resolved.opcode(), Opcode::Min | Opcode::Max) && arguments.len() != 2 {
            return None;
        }
        if let (Opcode::Dp4a, [(_, first), _, (_, last)]) = (resolved.opcode(), &mut arguments[..]) {
            *last = *first;
        }
        // These give an `int` or an `unsigned`, whatever the instruction's type is.
        let returned = result.map(|(_, ty)| match resolved.opcode() {
            Opcode::Popc | Opcode::Clz => Ty::INT,
            Opcode::Sad => Ty::UNSIGNED,
            Opcode::Dp4a => arguments.first().map_or(ty, |first| first.1),
            _ => ty,
        });
        let has_effect = result.is_none() || resolved.form().class() == Class::Warp;
        let call = self.library(&name, returned, &arguments, has_effect);
        result.map_or(Some(()), |(operand, _)| self.write(resolved, operand, call))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Document, isa};

    #[test]
    fn each_mnemonic_is_an_instruction() {
        for row in super::INTRINSICS.split(' ') {
            let document = Document::parse(alloc::format!("{} %r1;", row.split_once('=').unwrap().0));
            assert!(isa::resolve(document.instructions().next().unwrap()).is_some(), "{row}");
        }
    }
}
