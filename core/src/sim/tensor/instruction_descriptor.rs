//! What the instruction descriptor and the zero-column mask descriptor of `tcgen05.mma` say.

use alloc::{format, string::String};

use super::{Misuse, shared_matrix::Packing};
use crate::isa::{
    Modifier,
    layout::{Decoder, field},
};

/// What the modifiers of a `tcgen05.mma` say.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct ProductKind {
    /// Such as `.kind::f16`.
    pub kind: Modifier,
    /// 1, or 2 for a pair.
    pub blocks: u32,
    pub is_sparse: bool,
    pub is_weight_stationary: bool,
    /// For how many elements of a dense line there is one scale factor.
    pub scale_block: Option<u32>,
    /// Whether the target has K = 96.
    pub has_k96: bool,
}

impl ProductKind {
    pub(super) fn has_nibbles(self) -> bool {
        matches!(self.kind, Modifier::KindMxf4 | Modifier::KindMxf4nvf4)
    }

    /// The bits that an element takes, with any padding.
    pub(super) fn room(self) -> u32 {
        match self.kind {
            Modifier::KindTf32 => 32,
            Modifier::KindF16 => 16,
            _ if self.has_nibbles() => 4,
            _ => 8,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct InstructionDescriptor {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// Of A, B and D.
    pub types: [Modifier; 3],
    /// This and the next three are for A and B.
    pub packings: [Packing; 2],
    pub is_negated: [bool; 2],
    pub is_transposed: [bool; 2],
    pub scale_bytes: [u32; 2],
    pub has_ue4m3_scales: bool,
    pub saturates: bool,
    pub sparsity_selector: u32,
}

const HELP: &str = "The instruction descriptor gives the shape and the types, and `ptxas` does not check it. The Inspector shows its fields.";

impl InstructionDescriptor {
    pub fn decode(decoder: &Decoder, bits: u32, kind: ProductKind) -> Result<Self, Misuse> {
        let invalid = |why: &str| {
            Misuse::undefined(format!("has the invalid instruction descriptor {bits:#010x}: {why}"), HELP)
        };
        let bits = u64::from(bits);
        if let Some(mistake) = decoder.mistake(bits) {
            return Err(invalid(&mistake));
        }
        let number = |name| decoder.number(name, bits);
        let is_set = |name| number(name) != 0;
        let type_in = |name| Modifier::from_name(&format!(".{}", decoder.word(name, bits)?));
        let scale_type = decoder.word(field::SCALE_TYPE, bits);
        let (Some(a), Some(b)) = (type_in(field::A_TYPE), type_in(field::B_TYPE)) else {
            return Err(Misuse::unsupported("elements of this type"));
        };
        let packing = |name: Modifier| Packing::new(name, kind.room());
        let this = Self {
            m: number(field::M),
            n: number(field::N),
            k: number(field::K),
            types: [a, b, type_in(field::D_TYPE).unwrap_or(Modifier::F32)],
            packings: [packing(a), packing(b)],
            is_negated: [field::A_SIGN, field::B_SIGN].map(is_set),
            is_transposed: [field::A_ORDER, field::B_ORDER].map(is_set),
            scale_bytes: [field::A_SCALE_BYTE, field::B_SCALE_BYTE].map(number),
            has_ue4m3_scales: scale_type == Some("ue4m3"),
            saturates: is_set(field::OVERFLOW),
            sparsity_selector: number(field::SPARSITY_SELECTOR),
        };
        let usual_k = (256 / kind.room()) << u32::from(kind.is_sparse);
        let newer = [
            (this.k != usual_k && this.k != 96, "the longer K of `sm_107`"),
            (scale_type == Some("ue5m3"), "`ue5m3` scales"),
            (this.has_ue4m3_scales && kind.scale_block == Some(32), "a `ue4m3` scale for each 32 elements"),
            (number(field::A_SCALE_LANES) == 128, "scales of A in 128 lanes"),
            (is_set(field::SPARSITY_VERSION), "version 1 of sparsity"),
            (kind.is_sparse && kind.room() > 8 && this.sparsity_selector > 1, "a sparsity selector above 1"),
        ];
        if let Some((_, feature)) = newer.iter().find(|(is_used, _)| *is_used) {
            return Err(Misuse::unsupported(feature));
        }
        if is_set(field::SPARSITY) != kind.is_sparse {
            return Err(invalid("its sparsity bit must be set if, and only if, the instruction has `.sp`"));
        }
        this.broken_rule(kind).map_or(Ok(this), |rule| Err(invalid(&rule)))
    }

    /// The rules that tie one field to another, or to the modifiers.
    fn broken_rule(&self, kind: ProductKind) -> Option<String> {
        let Self { m, n, k, types: [a, b, d], .. } = *self;
        let is_integer = kind.kind == Modifier::KindI8;
        let is_wide = self.is_transposed[1] && kind.room() == 8 || is_integer && (n > 32 || kind.blocks == 2);
        let step = kind.blocks * if is_wide { 16 } else { 8 };
        let rule = if kind.is_weight_stationary && !(matches!(n, 64 | 128) || n == 256 && !kind.is_sparse) {
            return Some(format!("N is {n}, and `.ws` takes only 64, 128 and, for a dense A, 256"));
        } else if !n.is_multiple_of(step) {
            return Some(format!("N is {n}, and here it must be a multiple of {step}"));
        } else if d == Modifier::F16 && [a, b].contains(&Modifier::Bf16) {
            "`bf16` needs an `f32` accumulator"
        } else if k == 96 && !kind.has_k96 {
            "this target does not have K = 96"
        } else if kind.is_sparse && kind.scale_block.is_some() && m / kind.blocks != 128 {
            "a pair needs M = 256 for a sparse A with scales"
        } else if kind.is_sparse && kind.room() <= 8 && self.sparsity_selector != 0 {
            "the sparsity selector must be 0 for this kind"
        } else if kind.scale_block == Some(16) && k != 96 && self.scale_bytes != [0; 2] {
            "four scale factors fill a column, so they must start at byte 0"
        } else if kind.room() == 4
            && (k, kind.scale_block) != (96, Some(32))
            && (self.scale_bytes[0] | self.scale_bytes[1]) % 2 == 1
        {
            "an even number of scale factors must start at byte 0 or 2"
        } else {
            return None;
        };
        Some(rule.into())
    }
}

/// The columns of B that `.ws` counts as zero, and the column at which it starts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ZeroColumns {
    pub shift: u32,
    /// How many columns in a row are used, and how many are then zeroed.
    spans: Option<[u32; 2]>,
    /// For each part of D, where its first column lies in that pattern.
    phases: [u32; 4],
}

impl ZeroColumns {
    pub fn decode(decoder: &Decoder, bits: u64, m: u32) -> Result<Self, Misuse> {
        let number = |name| decoder.number(name, bits);
        let (shift, used) = (number(field::COLUMN_SHIFT), number(field::USED_SPAN));
        let too_far = (m == 32 && shift > 16).then(|| "with M = 32 the column shift is at most 16".into());
        if let Some(mistake) = decoder.mistake(bits).or(too_far) {
            let description = format!("has the invalid zero-column mask descriptor {bits:#018x}: {mistake}");
            return Err(Misuse::undefined(description, "The Inspector shows the descriptor's fields."));
        }
        let parts = [
            (field::START_0, field::FIRST_SPAN_0),
            (field::START_1, field::FIRST_SPAN_1),
            (field::START_2, field::FIRST_SPAN_2),
            (field::START_3, field::FIRST_SPAN_3),
        ];
        Ok(Self {
            shift,
            spans: (number(field::MASK) != 0).then(|| [used, number(field::ZEROED_SPAN)]),
            phases: parts.map(|(start, first_span)| number(start) + number(first_span) * used),
        })
    }

    /// `column` counts from the start of the part.
    pub fn is_zeroed(&self, part: u32, column: u32) -> bool {
        self.spans
            .is_some_and(|[used, zeroed]| (self.phases[part as usize] + column) % (used + zeroed) >= used)
    }
}
