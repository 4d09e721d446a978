//! `wmma`, from memory to memory.

use ptxplore_core::sim::FaultKind;

use super::{Kind, each_register, matrices, result, run};

/// Each matrix is column-major if its bit in `layouts` is set. With `padding`, lines lie that many bytes further apart.
fn multiply(
    [m, n, k]: [usize; 3],
    types: [&'static str; 4],
    operation: &str,
    layouts: usize,
    padding: usize,
) {
    let (kinds, sizes) = (types.map(Kind), [(m, k), (k, n), (m, n), (m, n)]);
    let values = matrices(operation, [m, n, k], kinds);
    let layout = |index: usize| if layouts >> index & 1 == 1 { "col" } else { "row" };
    let (mut memory, mut moves, mut registers) = (Vec::new(), Vec::new(), Vec::new());
    for (index, name) in ["a", "b", "c", "d"].into_iter().enumerate() {
        let (kind, (rows, columns), is_by_row) = (kinds[index], sizes[index], layout(index) == "row");
        let stride = if is_by_row { columns } else { rows } + 8 * padding / kind.bits();
        let place = |at: usize| {
            if is_by_row {
                at / columns * stride + at % columns
            } else {
                at % columns * stride + at / columns
            }
        };
        memory.push(kind.memory(values[index].iter().enumerate().map(|(at, &value)| (place(at), value))));

        let count = if kind.0 == "f16" && index < 2 {
            8
        } else {
            rows * columns * kind.bits() / kind.register_bits() / 32
        };
        let own = kind.registers(name, count);
        let (verb, operands) = if name == "d" {
            ("store", format!("[%d], {own}"))
        } else {
            ("load", format!("{own}, [%{name}]"))
        };
        let stride = if padding == 0 { String::new() } else { format!(", {stride}") };
        moves.push(format!(
            "wmma.{verb}.{name}.sync.aligned.{}.m{m}n{n}k{k}.{} {operands}{stride};\n",
            layout(index),
            kind.0
        ));
        registers.push(own);
    }
    let [a, b, c, d] = types;
    let named = if a == "f16" { format!("{d}.{c}") } else { format!("{d}.{a}.{b}.{c}") };
    let operands = [3, 0, 1, 2].map(|index| registers[index].as_str()).join(", ");
    moves.insert(
        3,
        format!(
            "wmma.mma{operation}.sync.aligned.{}.{}.m{m}n{n}k{k}.{named} {operands};\n",
            layout(0),
            layout(1)
        ),
    );
    let body = moves.concat();
    assert!(result(&body, [&memory[0], &memory[1], &memory[2], &[]]) == memory[3], "{body}");
}

#[test]
fn every_shape_type_layout_and_stride_multiplies() {
    for (layouts, padding) in [(0b0000, 0), (0b1111, 0), (0b0110, 32), (0b1001, 32)] {
        for shape in [[16, 16, 16], [8, 32, 16], [32, 8, 16]] {
            for types in [
                ["f16", "f16", "f32", "f32"],
                ["f16", "f16", "f16", "f32"],
                ["f16", "f16", "f32", "f16"],
                ["bf16", "bf16", "f32", "f32"],
                ["s8", "s8", "s32", "s32"],
                ["u8", "u8", "s32", "s32"],
            ] {
                multiply(shape, types, "", layouts, padding);
            }
        }
        multiply([16, 16, 8], ["tf32", "tf32", "f32", "f32"], "", layouts, padding);
        multiply([8, 8, 4], ["f64"; 4], "", layouts, padding);
        let row_by_column = layouts & 0b1100 | 0b10;
        multiply([8, 8, 32], ["s4", "s4", "s32", "s32"], "", row_by_column, padding);
        multiply([8, 8, 128], ["b1", "b1", "s32", "s32"], ".xor.popc", row_by_column, padding);
    }
}

#[test]
fn an_accumulator_is_two_tiles_of_mma_side_by_side() {
    let (kind, registers) = (Kind("s32"), Kind("s32").registers("d", 8));
    let body = format!("wmma.load.c.sync.aligned.row.m16n16k16.s32 {registers}, [%c];")
        + &each_register("st", "d", kind, 8);
    let held = result(&body, [&[], &[], &kind.memory((0..256).map(|index| (index, index as i64))), &[]]);
    // Lane 6 has rows 1 and 9, and columns 4, 5, 12 and 13.
    assert_eq!(
        held[6 * 32..7 * 32],
        kind.memory([20, 21, 148, 149, 28, 29, 156, 157].into_iter().enumerate())[..32]
    );
}

#[test]
fn a_bad_address_or_stride_faults() {
    let fault = |operands: &str| {
        let load = format!(
            "wmma.load.c.sync.aligned.row.m16n16k16.f32 {}, {operands};",
            Kind("f32").registers("c", 8)
        );
        run(&format!("mad.wide.u32 %at, %lane, 32, %c; {load}"), [&[]; 4]).fault().unwrap().clone()
    };
    assert_eq!(fault("[%c], 17").kind, FaultKind::Misaligned);
    assert_eq!(fault("[%c], 256").kind, FaultKind::OutOfBounds);
    assert!(fault("[%at]").message.contains("same address"));
}
