//! Seeded kernels of integer arithmetic, branches and loops, with the constants at which rules go wrong.

use fastrand::Rng;
use ptxplore_core::sim::{Argument, ElementType, Launch};

const REGISTERS: usize = 6;

/// `%r`, `%d`, `%h` and `%p` stand for any register of 32, 64, 16 and 1 bits, and `%x` for one of 32 bits that is the same
/// throughout. `R`, `D` and `H` are a register or a constant, `K` a constant, `S` a small one, and `u?` either sign.
#[rustfmt::skip]
const PATTERNS: &[&str] = &[
    "add.u?32 %r, %r, R;", "add.u?32 %x, %x, S;", "sub.u?32 %r, R, %r;", "mul.lo.u?32 %r, %r, R;", "mul.hi.u?32 %r, %r, R;",
    "mad.lo.u?32 %r, %r, R, R;", "mad.hi.u?32 %r, %r, R, R;", "mul24.lo.u?32 %r, %r, R;", "div.u?32 %r, %r, K;",
    "rem.u?32 %r, %r, K;", "div.u?32 %r, %r, S;", "rem.u?32 %r, %r, S;", "min.u?32 %r, %r, R;", "max.u?32 %r, %r, R;",
    "abs.s32 %r, %r;", "neg.s32 %r, %r;", "not.b32 %r, %r;", "cnot.b32 %r, %r;", "and.b32 %r, %r, R;", "and.b32 %r, %r, K;",
    "or.b32 %r, %r, R;", "xor.b32 %r, %r, R;", "shl.b32 %r, %r, S;", "shr.u?32 %r, %r, S;", "shl.b32 %r, R, %r;",
    "shr.u?32 %r, %r, R;", "bfe.u?32 %r, %r, S, S;", "bfi.b32 %r, %r, R, S, S;", "szext.clamp.u?32 %r, %r, S;",
    "szext.wrap.u?32 %r, %r, S;", "bmsk.clamp.b32 %r, S, S;", "shf.l.wrap.b32 %r, %r, %r, S;", "shf.r.clamp.b32 %r, %r, %r, S;",
    "prmt.b32 %r, %r, R, K;", "prmt.b32.f4e %r, %r, R, S;", "lop3.b32 %r, %r, R, R, BYTE;", "selp.b32 %r, R, R, %p;",
    "slct.b32.s32 %r, R, R, %r;", "set.CMP.u32.u?32 %r, %r, R;", "setp.CMP.u?32 %p, %r, R;", "setp.CMP.u?64 %p, %d, D;",
    "setp.CMP.and.u?32 %p0|%p1, %r, R, !%p;", "xor.pred %p, %p, %p;", "or.pred %p, %p, %p;", "not.pred %p, %p;",
    "mov.u32 %r, %tid.x;", "mov.u32 %r, %tid.x;", "mov.u32 %r, %tid.y;", "mov.u32 %r, %laneid;", "mov.u32 %r, %ctaid.x;",
    "mov.u32 %r, %ntid.x;", "mov.u32 %r, %lanemask_lt;", "mov.u32 %r, %lanemask_gt;", "ld.param.u32 %r, [a];",
    "ld.param.u?8 %r, [b+1];", "ld.param.v2.u32 {%r0, %r1}, [b];", "ld.param.u64 %d, [b];", "popc.b32 %r, %r;",
    "mul.wide.u?32 %d, %r, R;", "mad.wide.u?32 %d, %r, R, D;", "mul.wide.u?16 %r, %h, H;", "add.s64 %d, %d, D;",
    "mul.lo.s64 %d, %d, D;", "mul.hi.u?64 %d, %d, D;", "and.b64 %d, %d, D;", "or.b64 %d, %d, D;", "xor.b64 %d, %d, D;",
    "shl.b64 %d, %d, S;", "shr.u?64 %d, %d, S;", "cvt.u?64.u?32 %d, %r;", "cvt.u?32.u?64 %r, %d;", "cvt.u?16.u?32 %h, %r;",
    "cvt.u?32.u?16 %r, %h;", "cvt.u?32.u?8 %r, %r;", "cvt.u?8.u?32 %r, %r;", "add.u?16 %h, %h, H;", "shr.u?16 %h, %h, S;",
    "and.b16 %h, %h, H;", "mov.b64 %d, {%r, %r};", "mov.b64 {%r0, %r1}, %d;", "mov.b32 {%h0, %h1}, %r;", "mov.b32 %r, {%h, %h};",
    // What compilers make of fields, swizzles and divisions, and near misses of those.
    "mov.u32 %t, %tid.x; shl.b32 %u, %t, S; and.b32 %u, %u, K; shr.u32 %t, %t, S; and.b32 %t, %t, K; xor.b32 %r, %t, %u;",
    "and.b32 %t, %x, K; and.b32 %u, %x, K; or.b32 %r, %t, %u;",
    "mul.hi.u32 %t, %x, MAGIC; shr.u32 %t, %t, TINY; mad.lo.s32 %r, %t, -SMALL, %x;",
    "mul.wide.u32 %w, %x, MAGIC; shr.u64 %w, %w, 3TINY; cvt.u32.u64 %r, %w;",
    "mul.hi.u32 %t, %x, MAGIC; sub.s32 %u, %x, %t; shr.u32 %u, %u, 1; add.s32 %u, %u, %t; shr.u32 %r, %u, TINY;",
    "mul.hi.s32 %t, %x, MAGIC; shr.u32 %u, %t, 31; shr.s32 %t, %t, TINY; add.s32 %r, %t, %u;",
    "mul.hi.s32 %t, %x, MAGIC; add.s32 %t, %t, %x; shr.u32 %u, %t, 31; shr.s32 %t, %t, TINY; add.s32 %r, %t, %u;",
    "mul.wide.s32 %w, %x, MAGIC; shr.u64 %v, %w, 63; cvt.u32.u64 %u, %v; shr.s64 %w, %w, 3TINY; cvt.u32.u64 %t, %w; add.s32 %r, %t, %u;",
    "shr.s32 %t, %x, 31; shr.u32 %t, %t, 29; add.s32 %t, %t, %x; shr.s32 %r, %t, TINY; and.b32 %u, %t, -8; sub.s32 %r, %x, %u;",
    "div.u?32 %t, %x, %r5; mul.lo.s32 %t, %t, %r5; sub.s32 %r, %x, %t;",
];

#[rustfmt::skip]
const RECURRENCES: &[&str] = &[
    "add.s32 %x, %x, R;", "add.s64 %d0, %d0, D;", "shr.u?32 %x, %x, 1;", "shl.b32 %x, %x, 1;", "mov.b32 %r, %i0;",
    "add.s32 %t, %stage, 1; setp.CMP.s32 %q, %t, TINY; selp.b32 %stage, 0, %t, %q; selp.b32 %u, 1, 0, %q; xor.b32 %phase, %phase, %u; mov.b32 %r, %phase;",
    "mad.lo.s32 %r, %stage, K, R;",
];

fn constant(rng: &mut Rng, bits: u32) -> u64 {
    let (low, high) = (rng.u32(..bits), rng.u32(..bits));
    let choices = [
        rng.u64(..70),
        rng.u64(..),
        1 << low,
        (1 << low) - 1,
        u64::MAX << low,
        ((1 << (high % 6)) - 1) << (low % 8),
        rng.i64(-9..0) as u64,
    ];
    rng.choice(choices).unwrap() & u64::MAX >> (64 - bits)
}

fn fill(rng: &mut Rng, pattern: &str) -> String {
    let same = format!("%r{}", rng.usize(..REGISTERS));
    let mut words = String::new();
    for piece in pattern.split_inclusive([' ', ',', ';', '{', '}', '@', '!', '-', '.']) {
        let (word, end) = piece.split_at(piece.len() - 1);
        let register = |rng: &mut Rng, name: &str| {
            format!("{name}{}", rng.usize(..if name == "%r" { REGISTERS } else { 2 }))
        };
        let either = |rng: &mut Rng, name, bits| {
            if rng.bool() { register(rng, name) } else { format!("{:#x}", constant(rng, bits)) }
        };
        words += &match word {
            "%r" | "%d" | "%h" | "%p" => register(rng, word),
            "%x" => same.clone(),
            "R" => either(rng, "%r", 32),
            "D" => either(rng, "%d", 64),
            "H" => either(rng, "%h", 16),
            "K" => format!("{:#x}", constant(rng, 32).max(1)),
            "S" => rng.choice([1, 2, 3, 4, 5, 7, 8, 16, 24, 31, 32, 33]).unwrap().to_string(),
            "SMALL" => rng.choice([3, 5, 6, 7, 10]).unwrap().to_string(),
            "TINY" => rng.u8(..4).to_string(),
            "3TINY" => rng.u8(32..36).to_string(),
            "BYTE" => rng.u8(..).to_string(),
            "MAGIC" => {
                let exact = rng.choice([
                    0xaaaa_aaabu32,
                    0xcccc_cccd,
                    0x5555_5556,
                    0x6666_6667,
                    0x2aaa_aaab,
                    0x2492_4925,
                    0x9249_2493,
                ]);
                format!("{:#x}", exact.unwrap().wrapping_add_signed(rng.choice([0, 0, 0, 1, -1]).unwrap()))
            }
            "CMP" => rng.choice(["eq", "ne", "lt", "le", "gt", "ge"]).unwrap().into(),
            _ => word.replace("u?", if rng.bool() { "u" } else { "s" }),
        };
        words += end;
    }
    words + "\n"
}

fn statements(rng: &mut Rng, depth: usize, labels: &mut usize) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(2..40 >> (2 * depth).min(3)) {
        *labels += 1;
        let label = *labels;
        text += &match rng.u8(..if depth < 2 { 30 } else { 28 }) {
            0 => fill(rng, "@%p add.s32 %r, %r, R;"),
            1..=6 if depth > 0 => {
                let pattern = rng.choice(RECURRENCES).unwrap();
                fill(rng, pattern)
            }
            28 => {
                let (test, first) = (fill(rng, "@!%p "), statements(rng, depth + 1, labels));
                let second = if rng.bool() { statements(rng, depth + 1, labels) } else { String::new() };
                format!("{test}bra ELSE{label};\n{first}bra END{label};\nELSE{label}:\n{second}END{label}:\n")
            }
            29 => format!(
                "mov.b32 %i{depth}, 0; mov.b32 %stage, {}; mov.b32 %phase, 0;\nLOOP{label}:\n{}\
                 add.s32 %i{depth}, %i{depth}, 1; setp.lt.u32 %q, %i{depth}, {}; @%q bra LOOP{label};\n",
                rng.i8(-1..2),
                statements(rng, depth + 1, labels),
                if rng.bool() { "7" } else { "%rounds" },
            ),
            _ => {
                let pattern = rng.choice(PATTERNS).unwrap();
                fill(rng, pattern)
            }
        };
    }
    text
}

pub fn random_kernel(rng: &mut Rng) -> (String, Launch) {
    let mut launch = Launch::new("k");
    launch.block = rng.choice([[64, 1, 1], [1024, 1, 1], [24, 4, 1], [32, 2, 1]]).unwrap();
    launch.grid[0] = 2;
    launch.args = [(ElementType::U32, constant(rng, 32)), (ElementType::U64, constant(rng, 64))]
        .map(|(element_type, bits)| Argument::Scalar { element_type, bits })
        .into();
    let required =
        if rng.bool() { format!(".reqntid {}, {}", launch.block[0], launch.block[1]) } else { String::new() };
    let start = "mov.u32 %r0, %tid.x; ld.param.u32 %r1, [a]; mad.lo.s32 %r2, %r0, K, K; mov.u32 %r3, %laneid; \
        mov.b32 %r4, K; or.b32 %r5, %r1, 1; ld.param.u64 %d0, [b]; cvt.u64.u32 %d1, %r0; cvt.u16.u32 %h0, %r0; \
        cvt.u16.u32 %h1, %r2; setp.lt.u32 %p0, %r3, S; setp.lt.s32 %p1, %r2, 0; and.b32 %rounds, %r0, 3; mov.b32 %i0, 0; \
        mov.b32 %stage, 0; mov.b32 %phase, 0; shr.u32 %t, %r0, TINY; shr.u32 %t, %t, 3; shfl.sync.idx.b32 %r, %t, S, 31, -1;";
    let text = format!(
        ".version 8.8\n.target sm_90\n.address_size 64\n.entry k(.param .u32 a, .param .u64 b) {required} {{\n\
         .reg .b32 %r<6>, %i<2>, %t, %u, %stage, %phase, %rounds; .reg .b64 %d<2>, %v, %w; .reg .b16 %h<2>; .reg .pred %p<2>, %q;\n\
         {}{}{}ret;\n}}\n",
        fill(rng, start),
        statements(rng, 0, &mut 0),
        statements(rng, 0, &mut 1000),
    );
    (text, launch)
}
