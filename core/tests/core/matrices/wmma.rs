//! `wmma`, from memory to memory.

use ptxplore_core::sim::FaultKind;

use super::{Kind, each_register, matrices, result_on, run, run_on};

/// Each matrix is column-major if its bit in `layouts` is set. With `padding`, lines lie that many bytes further apart.
fn multiply(
    target: &str,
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
    // A or B comes by way of shared memory too, for which the hardware has other instructions.
    let (index, name) = if layouts & 4 == 0 { (0, "a") } else { (1, "b") };
    let copy = format!(
        "mov.u32 %row, tile; mad.lo.u32 %row, %lane, 16, %row; mad.wide.u32 %at, %lane, 16, %{name};\n"
    );
    let copies = (0..4096).step_by(512).map(|at| {
        format!(
            "ld.v4.b32 {0}, [%at+{at}]; st.shared.v4.b32 [%row+{at}], {0};\n",
            Kind("f32").registers("d", 4)
        )
    });
    let from_shared = moves[index]
        .replace(&format!("k{k}."), &format!("k{k}.shared."))
        .replace(&format!("[%{name}]"), "[tile]");
    moves[index] = format!("{copy}{}bar.warp.sync -1;\n{from_shared}", copies.collect::<String>());
    let body = moves.concat();
    assert!(
        result_on(target, &body, [&memory[0], &memory[1], &memory[2], &[]]) == memory[3],
        "sm_{target}: {body}"
    );
}

#[test]
fn every_shape_type_layout_and_stride_multiplies() {
    for (layouts, padding) in [(0b0000, 0), (0b1111, 0), (0b0110, 32), (0b1001, 32)] {
        for shape in [[16, 16, 16], [8, 32, 16], [32, 8, 16]] {
            for target in ["72", "75", "80"] {
                for types in [
                    ["f16", "f16", "f32", "f32"],
                    ["f16", "f16", "f16", "f32"],
                    ["f16", "f16", "f32", "f16"],
                    ["s8", "s8", "s32", "s32"],
                ] {
                    multiply(target, shape, types, "", layouts, padding);
                }
            }
            multiply("90", shape, ["bf16", "bf16", "f32", "f32"], "", layouts, padding);
            multiply("90", shape, ["u8", "u8", "s32", "s32"], "", layouts, padding);
        }
        multiply("80", [16, 16, 8], ["tf32", "tf32", "f32", "f32"], "", layouts, padding);
        multiply("80", [8, 8, 4], ["f64"; 4], "", layouts, padding);
        let row_by_column = layouts & 0b1100 | 0b10;
        multiply("75", [8, 8, 32], ["s4", "s4", "s32", "s32"], "", row_by_column, padding);
        multiply("80", [8, 8, 128], ["b1", "b1", "s32", "s32"], ".xor.popc", row_by_column, padding);
    }
}

/// Where in memory lane 22 finds its elements, counted in elements, as the machine code from `ptxas` has it.
#[test]
fn a_lane_holds_the_elements_that_it_does_on_a_gpu() {
    for (target, form, kind, places) in [
        ("80", "c.row.m16n16k16", "s32", &[84, 85, 212, 213, 92, 93, 220, 221][..]),
        ("80", "c.row.m8n32k16", "s32", &[133, 165, 141, 173, 149, 181, 157, 189]),
        ("75", "c.row.m8n32k16", "s32", &[164, 165, 172, 173, 180, 181, 188, 189]),
        ("70", "c.row.m16n16k16", "f32", &[194, 195, 226, 227, 198, 199, 230, 231]),
        (
            "80",
            "a.row.m16n16k16",
            "f16",
            &[84, 85, 212, 213, 92, 93, 220, 221, 84, 85, 212, 213, 92, 93, 220, 221],
        ),
        ("80", "b.col.m16n16k16", "bf16", &[84, 85, 92, 93, 212, 213, 220, 221]),
        (
            "80",
            "b.col.m8n32k16",
            "bf16",
            &[84, 85, 212, 213, 92, 93, 220, 221, 340, 341, 468, 469, 348, 349, 476, 477],
        ),
        ("80", "b.col.m16n16k8", "tf32", &[42, 46, 106, 110]),
        (
            "70",
            "a.col.m16n16k16",
            "f16",
            &[44, 45, 46, 47, 108, 109, 110, 111, 172, 173, 174, 175, 236, 237, 238, 239],
        ),
    ] {
        let (size, (matrix, rest)) = (Kind(kind).bits() / 8, form.split_once('.').unwrap());
        let count = places.len() * size / 4;
        let body = format!(
            "wmma.load.{matrix}.sync.aligned.{rest}.{kind} {}, [%c];",
            Kind(kind).registers("d", count)
        );
        let bytes = |numbers: &[u32]| {
            numbers.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size)).collect::<Vec<_>>()
        };
        let ramp = bytes(&Vec::from_iter(0..512));
        let held =
            result_on(target, &(body + &each_register("st", "d", Kind(kind), count)), [&[], &[], &ramp, &[]]);
        assert_eq!(held[22 * 4 * count..][..4 * count], bytes(places), "sm_{target} {form}");
    }
}

#[test]
fn a_load_from_shared_memory_conflicts_as_ldmatrix_does() {
    for (stride, ways) in [(16, 2), (24, 1), (64, 8), (72, 1)] {
        let registers = Kind("f16").registers("a", 8);
        let load =
            format!("wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {registers}, [tile], {stride};");
        let machine = run_on("80", &load, [&[]; 4]);
        assert_eq!(machine.profiles().map(|(_, profile)| profile.worst_ways).max(), Some(ways));
    }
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
