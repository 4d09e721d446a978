//! Packed operands as fields. The numbers are put together from the tables of the manual.

use std::collections::HashMap;

use fastrand::Rng;
use ptxplore_core::{
    Analysis, Document,
    explain::reference::FormDoc,
    isa::Opcode,
    values::{Descriptor, Evaluator, FieldState, Input, Lanes, Printer, Values},
};

use crate::support::*;

/// What `ask` says of a kernel with this body.
fn with_values<T>(body: &str, ask: impl FnOnce(&Values, Printer<'_>) -> T) -> T {
    let analysis = Analysis::new(Document::parse(format!(
        ".version 9.4\n.target sm_100a\n.address_size 64
        .extern .shared .align 1024 .b8 smem[];
        .entry k(.param .u32 n, .param .u64 given) {{
            .reg .pred %p<9>; .reg .b32 %r<20>; .reg .b64 %rd<20>; .reg .f32 %f<9>;
            {body}
        }}"
    )));
    let kernel = analysis.module(0).unwrap().functions().next().unwrap();
    let values = analysis.values(kernel.node()).finish().unwrap();
    ask(&values, Printer::new(&values, &analysis))
}

/// The same for its last instruction that has a packed operand.
fn about_last<T>(body: &str, ask: impl Fn(Printer<'_>, usize) -> T) -> T {
    with_values(body, |values, printer| {
        let mut indices = 0..values.flow().instructions().len();
        ask(printer, indices.rfind(|&index| !printer.descriptors(index).is_empty()).expect(body))
    })
}

fn descriptor(body: &str, operand: &str) -> Descriptor {
    let all = about_last(body, |printer, index| printer.descriptors(index));
    all.into_iter().find(|descriptor| descriptor.operand == operand).unwrap()
}

fn summary(body: &str, operand: &str) -> String {
    descriptor(body, operand).summary
}

const WGMMA: &str =
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %rd1, %rd2, 1, 1, 1, 0, 0;";
const COPY: &str = "tcgen05.cp.cta_group::1.128x256b [%r1], %rd1;";

#[test]
fn the_two_shared_memory_descriptors_read_their_swizzles_differently() {
    let common: u64 = 0x40 | 8 << 16 | 64 << 32;
    let with = |bits: u64, instruction, operand| {
        summary(&format!("mov.b64 %rd1, {:#x}; {instruction}", common | bits), operand)
    };
    let line = |swizzle| format!("address 1024, {swizzle}, stride 1024 B, leading 128 B");
    for (bits, swizzle) in [(0, "no"), (1, "128-byte"), (2, "64-byte"), (3, "32-byte")] {
        assert_eq!(with(bits << 62, WGMMA, "a"), line(format!("{swizzle} swizzle")));
    }
    for (bits, swizzle) in [(0, "no"), (2, "128-byte"), (4, "64-byte"), (6, "32-byte")] {
        assert_eq!(with(bits << 61 | 1 << 46, COPY, "s_desc"), line(format!("{swizzle} swizzle")));
    }
    assert_eq!(with(1 << 61 | 1 << 46, COPY, "s_desc"), line("128-byte swizzle of 32-byte pieces".into()));
    assert!(with(5 << 49, WGMMA, "a").ends_with(", base offset 5"));
    assert!(with(1 << 46 | 1 << 52, COPY, "s_desc").ends_with("128 B, absolute leading address"));
    assert!(with(3 << 61, COPY, "s_desc").ends_with("reserved bits 46–48 are not 1, invalid swizzle (3)"));
}

#[test]
fn an_instruction_descriptor_is_read_by_its_kind() {
    let shape = |m: u32, n: u32| m >> 4 << 24 | n >> 3 << 17;
    let types = |d: u32, a: u32, b: u32| d << 4 | a << 7 | b << 10;
    let cases = [
        (
            ".cta_group::1.kind::f16",
            shape(128, 64) | types(1, 0, 0) | 1 << 16,
            "M128 N64 K16, f16 × f16 → f32, B transposed",
        ),
        (
            ".cta_group::2.kind::f16",
            shape(256, 256) | types(1, 1, 1) | 1 << 13,
            "M256 N256 K16, bf16 × bf16 → f32, A negated",
        ),
        (
            ".cta_group::1.kind::tf32",
            shape(64, 8) | types(1, 2, 2) | 1 << 15,
            "M64 N8 K8, tf32 × tf32 → f32, A transposed",
        ),
        (".cta_group::1.kind::f8f6f4", shape(128, 32) | types(0, 1, 5), "M128 N32 K32, e5m2 × e2m1 → f16"),
        (".cta_group::1.kind::f8f6f4", shape(128, 32) | 1 << 29, "M128 N32 K64, e4m3 × e4m3 → f16"),
        (
            ".cta_group::1.kind::i8",
            shape(128, 32) | types(2, 1, 0) | 8,
            "M128 N32 K32, s8 × u8 → s32, saturated",
        ),
        (
            ".cta_group::1.kind::ti16",
            shape(128, 32) | types(2, 3, 3),
            "M128 N32 K16, s1z4m11 × s1z4m11 → s32",
        ),
        (
            ".ws.cta_group::1.kind::f16",
            shape(32, 64) | 2 << 30,
            "M32 N64 K16, f16 × f16 → f16, shift up to 16",
        ),
        (
            ".sp.cta_group::1.kind::f16",
            shape(128, 64) | 4 | 1,
            "M128 N64 K32, f16 × f16 → f16, sparse, selector 1",
        ),
        (
            ".cta_group::1.kind::mxf8f6f4.block_scale",
            shape(128, 128) | types(1, 3, 4) | 1 << 23 | 3 << 29,
            "M128 N128 K32, e2m3 × e3m2 → f32, ue8m0 scales, A scale byte 3, B scale byte 1",
        ),
        (
            ".cta_group::2.kind::mxf4nvf4.block_scale.block16",
            shape(256, 128) | types(0, 1, 1) | 1 << 31,
            "M256 N128 K96, e2m1 × e2m1 → f32, ue4m3 scales",
        ),
        (
            ".cta_group::1.kind::mxf4.block_scale",
            shape(128, 8) | types(0, 1, 1) | 1 << 23 | 1 << 3,
            "M128 N8 K128, e2m1 × e2m1 → f32, ue8m0 scales",
        ),
        (
            ".cta_group::1.kind::f16",
            shape(256, 0) | types(1, 2, 0) | 1 << 6,
            "M? N? K16, ? × f16 → f32, reserved bit 6 is set, invalid A type (2), invalid N (0), invalid M (16)",
        ),
    ];
    for (modifiers, bits, expected) in cases {
        let metadata = if modifiers.starts_with(".sp") { "[%r3], " } else { "" };
        let scales = if modifiers.contains("block_scale") { "[%r4], [%r5], " } else { "" };
        let body = format!(
            "mov.b32 %r2, {bits}; tcgen05.mma{modifiers} [%r1], %rd1, %rd2, {metadata}%r2, {scales}1;"
        );
        assert_eq!(summary(&body, "idesc"), expected);
    }
}

#[test]
fn the_zero_column_mask_is_that_of_the_manuals_fourth_example() {
    let bits: u64 = 0x0102_0100 | 0b0011 << 32 | 1 << 39 | 2 << 40 | 3 << 48 | 2 << 56;
    let body = format!("tcgen05.mma.ws.cta_group::1.kind::f16 [%r1], %rd1, %rd2, %r2, 1, {bits};");
    assert_eq!(
        summary(&body, "zero_column_mask_desc"),
        "mask on, 3 columns zeroed for each 4 used, starts 0, 1, 2, 1, first spans zeroed, zeroed, used, used, shift 2"
    );
}

#[test]
fn a_descriptor_that_is_built_in_a_loop_has_its_address() {
    let body = format!(
        "mov.b32 %r1, smem; mov.b32 %r2, 0;
        again:
        shl.b32 %r3, %r2, 14; add.s32 %r4, %r1, %r3; bfe.u32 %r5, %r4, 4, 14; add.s32 %r6, %r5, 2;
        cvt.u64.u32 %rd3, %r6; or.b64 %rd1, %rd3, 0x4000004000000000;
        shr.u32 %r7, %r1, 4; and.b32 %r8, %r7, 16320; shl.b32 %r9, %r2, 7; add.s32 %r10, %r8, %r9;
        mov.b32 %r11, 0x80000020; mov.b64 %rd4, {{%r10, %r11}}; add.s64 %rd2, %rd4, 0x10004;
        {WGMMA}
        add.s32 %r12, %r2, 1; setp.eq.s32 %p1, %r12, 3; selp.b32 %r2, 0, %r12, %p1;
        @%p2 bra again;"
    );
    assert_eq!(
        about_last(&body, |printer, index| printer.hint(index)).unwrap(),
        "A: smem + 16384·stage + 32, 128-byte swizzle, stride 1024 B; \
         B: smem + 2048·stage + 64, 64-byte swizzle, stride 512 B, leading 16 B"
    );
}

#[test]
fn a_stage_that_is_the_remainder_of_a_wide_counter_reads_as_one() {
    let body = format!(
        "mov.b32 %r1, smem; mov.b64 %rd5, 0;
        again:
        mul.hi.u64 %rd6, %rd5, 0xaaaaaaaaaaaaaaab; shr.u64 %rd7, %rd6, 1; cvt.u32.u64 %r2, %rd7;
        mad.lo.s32 %r3, %r2, -24576, %r1; bfe.u32 %r4, %r3, 4, 15; mov.b64 %rd1, {{%r4, 0x40000040}};
        {WGMMA}
        add.s32 %r1, %r1, 8192; add.s64 %rd5, %rd5, 1;
        @%p2 bra again;"
    );
    assert_eq!(summary(&body, "a"), "smem + 8192·(k % 3), 128-byte swizzle, stride 1024 B");
}

#[test]
fn bytes_that_one_permutation_repeats_are_picked_apart_by_the_next() {
    let body = "ld.param.u32 %r1, [n]; prmt.b32 %r2, %r1, 0, 0x0000; prmt.b32 %r3, %r2, 0, 0x4441;";
    assert_eq!(about_last(body, |printer, index| printer.hint(index)).unwrap(), "n % 256");
}

#[test]
fn a_field_that_a_carry_could_reach_is_not_known() {
    let start = "ld.param.u32 %r1, [n]; cvt.u64.u32 %rd3, %r1;";
    let low_half = summary(&format!("{start} add.s64 %rd1, %rd3, 0x4000004000000000; {WGMMA}"), "a");
    assert_eq!(low_half, "16·n, 128-byte swizzle, stride 1024 B, leading offset not known");
    let carried = descriptor(&format!("{start} add.s64 %rd1, %rd3, 0x4000004000010000; {WGMMA}"), "a");
    let stride = carried.fields.iter().find(|field| field.name == "stride offset").unwrap();
    assert_eq!((stride.state, &*stride.value, &*stride.bits), (FieldState::Unknown, "not known", "32–45"));

    let given = format!("ld.param.u64 %rd1, [given]; ld.global.u64 %rd2, [%rd1]; {WGMMA}");
    assert_eq!(summary(&given, "a"), "not known");
    assert_eq!(
        summary(&format!("ld.param.u64 %rd3, [given]; add.s64 %rd1, %rd3, 2; {WGMMA}"), "a"),
        "not known"
    );
    assert_eq!(about_last(&given, |printer, index| printer.descriptor_line(index)), None);
}

#[test]
fn a_tensor_memory_address_counts_from_its_allocation() {
    let load = |address: &str| {
        let body = format!(
            "ld.shared.b32 %r1, [smem]; mov.u32 %r2, %tid.x; shl.b32 %r3, %r2, 16; and.b32 %r4, %r3, 0x600000;
            add.s32 %r5, %r1, %r4; mov.b32 %r6, 0x200008;
            tcgen05.ld.sync.aligned.32x32b.x1.b32 {{%r9}}, {address};"
        );
        summary(&body, "taddr")
    };
    assert_eq!(load("[%r1]"), "%r1");
    assert_eq!(load("[%r6 + 4]"), "lane 32, column 12");
    assert_eq!(load("[%r5 + 64]"), "%r1 + (lane 32·(tid.x / 32 % 4), column 64)");
    let in_tensor_memory =
        descriptor("tcgen05.mma.cta_group::1.kind::f16 [%r1], [%r1 + 8], %rd2, %r2, 1;", "a");
    assert_eq!((in_tensor_memory.title, in_tensor_memory.label), ("Tensor-memory address", "A"));
}

#[test]
fn shuffles_and_permutations_say_what_their_last_operand_packs() {
    for (instruction, expected) in [
        ("shfl.sync.bfly.b32 %r1, %r2, 1, 31, -1;", "width 32"),
        ("shfl.sync.down.b32 %r1, %r2, 1, 0x181f, -1;", "width 8"),
        ("shfl.sync.up.b32 %r1, %r2, 1, 0x1000, -1;", "width 16"),
        ("shfl.sync.up.b32 %r1, %r2, 1, 31, -1;", "width 32, clamp 31"),
        ("shfl.sync.idx.b32 %r1, %r2, 1, 0x0507, -1;", "width by segment mask 5, clamp 7"),
        (
            "prmt.b32 %r1, %r2, %r3, 0xf410;",
            "(sign of byte 3 of b, byte 0 of b, byte 1 of a, byte 0 of a), packed from high to low",
        ),
        ("prmt.b32.f4e %r1, %r2, %r3, 6;", "4 bytes up from byte 2"),
        ("prmt.b32.rc16 %r1, %r2, %r3, 1;", "high half of a twice"),
        ("prmt.b32 %r1, %r2, %r3, %r4;", "not known"),
    ] {
        assert_eq!(summary(instruction, "c"), expected);
    }
}

/// The value of a formula whose every chain has one operator, with `a`, `b` and `c` as the manual's three bytes.
fn truth_table(text: &mut impl Iterator<Item = char>) -> u8 {
    fn operand(text: &mut dyn Iterator<Item = char>) -> u8 {
        match text.next().unwrap() {
            '~' => !operand(text),
            '(' => chain(text),
            leaf => [0xf0, 0xcc, 0xaa, 0]["abc0".find(leaf).unwrap()],
        }
    }
    fn chain(text: &mut dyn Iterator<Item = char>) -> u8 {
        let (mut value, mut first) = (operand(text), None);
        while let Some(operator) = text.next().filter(|&it| it != ')') {
            assert_eq!(*first.get_or_insert(operator), operator);
            let next = operand(text);
            value = [value & next, value | next, value ^ next]["&|^".find(operator).unwrap()];
        }
        value
    }
    chain(text)
}

#[test]
fn every_truth_table_has_a_formula_that_gives_it() {
    let formula = |table: u8| summary(&format!("lop3.b32 %r1, %r2, %r3, %r4, {table};"), "immLut");
    for table in 0..=u8::MAX {
        assert_eq!(truth_table(&mut formula(table).chars().filter(|&it| it != ' ')), table);
    }
    let known = ["(a & b) ^ c", "a ^ b ^ c", "(a & b) | (~a & c)", "~(a ^ b)", "b", "0"];
    assert_eq!([0x6a, 0x96, 0xca, 0xc3, 0xcc, 0].map(formula), known);
}

#[test]
fn the_reference_lists_the_fields_of_each_layout() {
    let layouts = FormDoc::of(&Opcode::WgmmaMmaAsync.forms()[0]).layouts;
    let [layout] = &layouts[..] else { panic!("A and B have one layout") };
    let bits: Vec<_> = layout.fields.iter().map(|field| &*field.bits).collect();
    assert_eq!((layout.operands.len(), bits), (2, vec!["0–13", "16–29", "32–45", "49–51", "62–63"]));
}

/// Whatever the inputs are, a start address must have the bits that the register has.
fn assert_address_is_encoded(values: &Values, descriptor: &Descriptor, rng: &mut Rng) {
    let start = descriptor.fields.iter().find(|field| field.name == "start address").and_then(|it| it.expr);
    let Some((start, register)) = start.zip(values.ssa().read_at(descriptor.node)) else { return };
    for _ in 0..8 {
        let (round, mut chosen) = (rng.u64(..1000), HashMap::new());
        let mut input = |input| {
            Lanes::uniform(*chosen.entry(input).or_insert_with(|| match input {
                Input::Variable(index) => rng.u64(..1 << 16) * values.variables()[index as usize].alignment,
                Input::Counter(_) => round,
                Input::Cycle(cycle) => cycle.at(round),
                Input::Unknown(_) | Input::Parameter { .. } => rng.u64(..),
                _ => rng.u64(..32),
            }))
        };
        let mut evaluator = Evaluator::new(values);
        let [start, whole] =
            [start, values.of_value(register)].map(|it| evaluator.evaluate(it, &mut input).get(0).unwrap());
        assert_eq!(start >> 4 & 0x3fff, whole & 0x3fff, "{}", descriptor.summary);
    }
}

#[test]
fn a_start_address_has_the_bits_of_its_field_however_it_was_built() {
    let mut rng = Rng::with_seed(2);
    let mut varying = 0;
    for _ in 0..300 {
        let mut body = "mov.b32 %r1, smem; ld.param.u32 %r2, [n]; ld.shared.u32 %r3, [smem];".to_owned();
        for _ in 0..rng.usize(1..8) {
            let (d, a, b) = (rng.u8(1..4), rng.u8(1..4), rng.u8(1..4));
            let constant = rng.choice([2, 16, -32, 16320, 16383, 0x3ffff, 0x10000, 49152]).unwrap();
            body += &match rng.u8(..8) {
                0 => format!("add.s32 %r{d}, %r{a}, %r{b};"),
                1 => format!("shl.b32 %r{d}, %r{a}, {};", rng.u8(..16)),
                2 => format!("shr.u32 %r{d}, %r{a}, {};", rng.u8(3..6)),
                3 => format!("bfe.u32 %r{d}, %r{a}, 4, {};", rng.u8(13..16)),
                kind => {
                    let operator = ["add.s32", "and.b32", "or.b32", "xor.b32"][usize::from(kind) - 4];
                    format!("{operator} %r{d}, %r{a}, {constant};")
                }
            };
        }
        body += &format!("add.s32 %r4, %r1, %r{}; mov.b64 %rd1, {{%r4, 0x40004040}};", rng.u8(2..4));
        body += [WGMMA, COPY][rng.usize(..2)];
        with_values(&body, |values, printer| {
            for descriptor in printer.descriptors(values.flow().instructions().len() - 1) {
                assert_address_is_encoded(values, &descriptor, &mut rng);
                varying += usize::from(descriptor.fields[0].state == FieldState::Varying);
            }
        });
    }
    assert!(varying > 200, "{varying}");
}

/// With `--nocapture`, this prints the figures of `docs/descriptors.md`.
#[test]
fn compilers_make_valid_descriptors_whose_fields_are_known() {
    let Some(shared) = std::env::var_os("PTXPLORE_SHARED") else { return };
    let (mut all, mut known, mut rng) = (0, 0, Rng::with_seed(1));
    let files = files_in(&std::path::Path::new(&shared).join("modern"));
    for path in files.iter().filter(|path| path.extension().is_some_and(|it| it == "ptx")) {
        let analysis = Analysis::new(Document::parse(read(path)));
        for function in analysis.module(0).unwrap().functions() {
            let Some(values) = analysis.values(function.node()).finish() else { continue };
            let printer = Printer::new(&values, &analysis);
            for descriptor in (0..values.flow().instructions().len()).flat_map(|it| printer.descriptors(it)) {
                let has = |state| descriptor.fields.iter().any(|field| field.state == state);
                assert!(!has(FieldState::Invalid), "{}: {}", path.display(), descriptor.summary);
                assert_address_is_encoded(&values, &descriptor, &mut rng);
                if descriptor.title.ends_with("descriptor") {
                    all += 1;
                    known += usize::from(!has(FieldState::Unknown));
                }
            }
        }
    }
    println!("{known} of {all} descriptors have no unknown field");
    assert!(all > 0 && known * 100 >= all * 95);
}
