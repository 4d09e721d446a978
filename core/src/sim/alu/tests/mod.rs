//! The operations on their own, without a machine.

extern crate std;

mod oracles;

use std::{format, fs, string::String, vec, vec::Vec};

use super::{Computation, Input, Int, combine, lower, support};
use crate::{
    Document,
    isa::{Modifier, Resolved, Role, resolve},
    sim::{
        Support,
        lanes::{LaneValues, low_bits},
    },
};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");

/// A mnemonic alone gets a result and this many sources.
fn parse(instruction: &str, sources: usize) -> Document {
    let operands =
        if instruction.contains(' ') { String::new() } else { format!(" d{}", ", a".repeat(sources)) };
    Document::parse(format!("{instruction}{operands};"))
}

fn only_instruction(document: &Document) -> Resolved<'_> {
    document.instructions().next().and_then(resolve).unwrap_or_else(|| panic!("{}", document.text()))
}

fn apply(computation: &Computation<'_>, inputs: &[LaneValues]) -> Vec<LaneValues> {
    let mut outputs = vec![[0; 32]; computation.outputs.len()];
    computation.operation.apply(&inputs.iter().collect::<Vec<_>>(), &mut outputs, u32::MAX);
    outputs
}

/// The bits of a number in a table, where a float is decimal only as an `.f32` or `.f64`.
fn number(text: &str, type_name: &str) -> u64 {
    match (text.strip_prefix("0x"), type_name) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).unwrap(),
        (_, ".f32") => text.parse::<f32>().unwrap().to_bits().into(),
        (_, ".f64") => text.parse::<f64>().unwrap().to_bits(),
        _ => text.parse::<i64>().unwrap() as u64,
    }
}

/// The results of a row, as they are and as they should be.
fn results(instruction: &str, inputs: &[&str], expected: &[&str]) -> (Vec<u64>, Vec<u64>) {
    let reads_carry = ["addc.", "subc.", "madc."].iter().any(|name| instruction.starts_with(name));
    let document = parse(instruction, inputs.len() - usize::from(reads_carry));
    let resolved = only_instruction(&document);
    let computation = lower(&resolved).unwrap().unwrap_or_else(|refusal| panic!("{instruction}: {refusal}"));
    assert_eq!(computation.inputs.len(), inputs.len(), "{instruction}");
    let with_noise_above = |(input, text): (&Input<'_>, &&str)| match input {
        Input::Operand(_, of) => {
            [number(text, of.name()) & low_bits(of.bits()) | 0xdb6d_b6db_6db6_db6d & !low_bits(of.bits()); 32]
        }
        Input::Carry => [number(text, ""); 32],
    };
    let inputs: Vec<_> = computation.inputs.iter().zip(inputs).map(with_noise_above).collect();
    let written = resolved.operands().filter(|operand| operand.role == Role::Write);
    let types = written.map(|operand| resolved.operand_type(operand.slot.id()).unwrap().name()).chain([""]);
    let extended = |(text, name): (&&str, &str)| match Modifier::from_name(name).and_then(Int::of) {
        Some(int) if int.count == 1 && int.is_signed() => int.extend(number(text, name)),
        _ => number(text, name),
    };
    let actual = apply(&computation, &inputs).iter().map(|lanes| lanes[31]).collect();
    (actual, expected.iter().zip(types).map(extended).collect())
}

#[test]
fn the_tables_hold() {
    let mut wrong = Vec::new();
    for file in fs::read_dir(format!("{TESTS}/fixtures/arithmetic")).unwrap() {
        let table = fs::read_to_string(file.unwrap().path()).unwrap();
        for row in table.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
            let (instruction, numbers) = row.split_once(": ").unwrap();
            let (inputs, expected) = numbers.split_once(" -> ").unwrap();
            let [inputs, expected] = [inputs, expected].map(|list| list.split(' ').collect::<Vec<_>>());
            let (actual, expected) = results(instruction, &inputs, &expected);
            if actual != expected {
                wrong.push(format!("{row}, but got {actual:#x?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn atomics_and_reductions_combine() {
    let (global, shared) = (true, false);
    for (instruction, [old, b], is_global, expected) in [
        ("atom.add.u32 d, [a], b", [0xffff_ffff, 2], global, 1),
        ("atom.min.s32 d, [a], b", [1, 0xffff_ffff], global, u64::MAX),
        ("red.max.u64 [a], b", [1, u64::MAX], global, u64::MAX),
        ("atom.inc.u32 d, [a], b", [4, 5], global, 5),
        ("atom.inc.u32 d, [a], b", [5, 5], global, 0),
        ("atom.dec.u32 d, [a], b", [0, 5], global, 5),
        ("atom.dec.u32 d, [a], b", [6, 5], global, 5),
        ("atom.dec.u32 d, [a], b", [5, 5], global, 4),
        ("atom.add.f32 d, [a], b", [1, 1], global, 0),
        ("atom.add.f32 d, [a], b", [1, 1], shared, 2),
        ("atom.add.noftz.f16x2 d, [a], b", [0x3c00_0001, 0x3c00_0001], global, 0x4000_0002),
        ("red.max.noftz.v2.bf16 [a], {b, c}", [0x7fc0, 0xbf80], global, 0xbf80),
        ("redux.sync.xor.b32 d, a, m", [6, 3], shared, 5),
        ("redux.sync.max.abs.f32 d, a, m", [0x3f80_0000, 0xc000_0000], shared, 0x4000_0000),
        ("redux.sync.min.NaN.f32 d, a, m", [0x3f80_0000, 0xffc0_0000], shared, 0x7fff_ffff),
    ] {
        let combiner = combine(&only_instruction(&parse(instruction, 0))).unwrap();
        assert_eq!(combiner.apply(old, b, is_global), expected, "{instruction}");
    }
}

#[test]
fn what_cannot_be_known_is_refused() {
    for instruction in [
        "fma.rn.oob.f16 d, a, b, c",
        "fma.rz.bf16 d, a, b, c",
        "mul.f16x2.f16x2.bf16x2 d, a, c",
        "add.bf16x2.f32x2.f32x2 d, a, c",
        "rcp.rn.ftz.f64 d, a",
        "testp.f32 p, a",
        "cvt.rs.satfinite.e4m3x4.f32 d, {a, b, e, f}, r",
        "cvt.rn.bf16x2.ue5m3x2 d, a",
        "add.s32 d, a",
    ] {
        let document = parse(instruction, 0);
        assert!(lower(&only_instruction(&document)).unwrap().is_err(), "{instruction}");
    }
}

/// Small, near a power of two, or anything, and perhaps with its bits flipped.
fn awkward_word(random: &mut fastrand::Rng) -> u64 {
    let word = match random.u8(..4) {
        0 => random.u64(..70),
        1 => (1u64 << random.u32(..64)).wrapping_sub(random.u64(..2)),
        _ => random.u64(..),
    };
    if random.bool() { word } else { !word }
}

#[test]
fn every_conformance_case_runs_or_is_refused_as_listed() {
    let (mut random, mut ran) = (fastrand::Rng::with_seed(1), 0);
    for file in ["cases", "mutations"] {
        for row in fs::read_to_string(format!("{TESTS}/conformance/{file}.tsv")).unwrap().lines().skip(1) {
            let columns: Vec<_> = row.split('\t').collect();
            let (is_valid, document) = (columns[3] == "accept", Document::parse(columns[5]));
            let Some(resolved) = document.instructions().next().and_then(resolve) else { continue };
            match lower(&resolved) {
                Some(Ok(computation)) => {
                    let lanes = |_| core::array::from_fn(|_| awkward_word(&mut random));
                    apply(&computation, &computation.inputs.iter().map(lanes).collect::<Vec<_>>());
                    ran += 1;
                }
                Some(Err(refusal)) if is_valid => {
                    assert!(
                        matches!(support(resolved.opcode()), Some(Support::Partly(_))),
                        "{row}: {refusal}"
                    );
                    assert_ne!(refusal, super::MALFORMED, "{row}");
                }
                _ => {}
            }
        }
    }
    assert!(ran > 1000, "only {ran} cases ran");
}
