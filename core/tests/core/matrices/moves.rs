//! `ldmatrix`, `stmatrix` and `movmatrix`.

use super::{Kind, each_register, result, run};

const PAIRS: Kind = Kind("f16");

/// Lane i names the row at 32 × (31 - i) in `tile`, so that the rows are neither in order nor adjacent.
const ROW_ADDRESS: &str = "mov.u32 %row, tile; mad.lo.s32 %row, %lane, -32, %row; add.u32 %row, %row, 992;\n";

/// Element (row, column) of the stacked matrices is `8 × row + column`.
fn rows(count: usize) -> Vec<u8> {
    (0..64 * count as u16).flat_map(u16::to_le_bytes).collect()
}

/// In each register, lane i has columns 2 × (i % 4) and the next, of row i / 4.
fn registers(count: usize, is_transposed: bool) -> Vec<u8> {
    let element = |index: usize| {
        let (lane, matrix, half) = (index / (2 * count), index / 2 % count, index % 2);
        let (row, column) = (lane / 4, 2 * (lane % 4) + half);
        (64 * matrix + if is_transposed { 8 * column + row } else { 8 * row + column }) as u16
    };
    (0..64 * count).map(element).flat_map(u16::to_le_bytes).collect()
}

fn each_form(check: impl Fn(usize, bool, String)) {
    for count in [1, 2, 4] {
        check(count, false, format!("sync.aligned.m8n8.x{count}.shared.b16"));
        check(count, true, format!("sync.aligned.m8n8.x{count}.trans.shared.b16"));
    }
}

#[test]
fn ldmatrix_shares_rows_out_among_the_lanes() {
    each_form(|count, is_transposed, modifiers| {
        let body = format!(
            "{ROW_ADDRESS}{} st.shared.v4.b32 [%row], {}; bar.warp.sync -1; ldmatrix.{modifiers} {}, [%row];\n{}",
            each_register("ld", "a", PAIRS, 4),
            PAIRS.registers("a", 4),
            PAIRS.registers("d", count),
            each_register("st", "d", PAIRS, count)
        );
        assert_eq!(
            result(&body, [&rows(count), &[], &[], &[]])[..128 * count],
            registers(count, is_transposed),
            "{body}"
        );
    });
}

#[test]
fn stmatrix_gathers_rows_from_the_lanes() {
    each_form(|count, is_transposed, modifiers| {
        let body = format!(
            "{ROW_ADDRESS}{} stmatrix.{modifiers} [%row], {}; bar.warp.sync -1;
            setp.ge.u32 %p, %lane, {}; @%p ret; ld.shared.v4.b32 {}, [%row];\n{}",
            each_register("ld", "a", PAIRS, count),
            PAIRS.registers("a", count),
            8 * count,
            PAIRS.registers("d", 4),
            each_register("st", "d", PAIRS, 4)
        );
        assert_eq!(
            result(&body, [&registers(count, is_transposed), &[], &[], &[]])[..128 * count],
            rows(count),
            "{body}"
        );
    });
}

#[test]
fn movmatrix_transposes() {
    let [load, store] =
        [("ld", "a"), ("st", "d")].map(|(opcode, matrix)| each_register(opcode, matrix, PAIRS, 1));
    let body = format!("{load} movmatrix.sync.aligned.m8n8.trans.b16 %rd0, %ra0; {store}");
    assert_eq!(result(&body, [&registers(1, false), &[], &[], &[]])[..128], registers(1, true));
}

#[test]
fn rows_that_are_128_bytes_apart_conflict_eight_ways() {
    for (stride, ways) in [(16, 1), (32, 2), (128, 8)] {
        let address = format!("mov.u32 %row, tile; mad.lo.u32 %row, %lane, {stride}, %row;");
        let machine =
            run(&format!("{address} ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{%rd0}}, [%row];"), [&[]; 4]);
        assert_eq!(machine.fault(), None);
        assert_eq!(machine.profiles().map(|(_, profile)| profile.worst_ways).max(), Some(ways));
    }
}

/// What each lane's registers get, as bytes, when lane i names the 16 bytes at 16 × i in `memory`.
fn loaded_bytes(form: &str, registers: usize, memory: &[u8]) -> Vec<u8> {
    let body = format!(
        "{ROW_ADDRESS}{} st.shared.v4.b32 [%row], {}; bar.warp.sync -1; ldmatrix.sync.aligned.{form} {}, [%row];\n{}",
        each_register("ld", "a", PAIRS, 4),
        PAIRS.registers("a", 4),
        PAIRS.registers("d", registers),
        each_register("st", "d", PAIRS, registers)
    );
    result(&body, [memory, &[], &[], &[]])[..128 * registers].to_vec()
}

#[test]
fn ldmatrix_gives_narrow_elements_a_byte_each() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let memory: Vec<_> = (0..512).map(|_| rng.u8(..)).collect();
    for (types, bits) in [("b8", 8), ("b8x16.b6x16_p32", 6), ("b8x16.b4x16_p64", 4), ("s8.s4", 4)] {
        let element = |row: usize, column: usize| {
            let line = u128::from_le_bytes(memory[16 * row..][..16].try_into().unwrap());
            let high = ((line >> (column * bits)) as u8) << (8 - bits);
            if types == "s8.s4" { (high as i8 >> 4) as u8 } else { high >> (8 - bits) }
        };
        let check = |form: String, registers: usize, place: fn(usize, usize, usize) -> (usize, usize)| {
            let places = (0..128 * registers).map(|at| place(at / 4 / registers, at / 4 % registers, at % 4));
            let expected: Vec<_> = places.map(|(row, column)| element(row, column)).collect();
            assert_eq!(loaded_bytes(&form, registers, &memory), expected, "{form}");
        };
        for count in [1, 2, 4].into_iter().filter(|_| bits < 8) {
            check(format!("m8n16.x{count}.shared.{types}"), count, |lane, register, byte| {
                (8 * register + lane / 4, lane % 4 * 4 + byte)
            });
        }
        for count in [1, 2].into_iter().filter(|_| types != "s8.s4") {
            check(format!("m16n16.x{count}.trans.shared.{types}"), 2 * count, |lane, register, byte| {
                (register / 2 * 16 + lane % 4 * 4 + byte, register % 2 * 8 + lane / 4)
            });
        }
    }
}

/// A register has the four elements that an accumulator of `mma` has, and a column of it becomes a row in memory.
#[test]
fn stmatrix_transposes_bytes() {
    for count in [1, 2, 4] {
        let rng = &mut fastrand::Rng::with_seed(6);
        let held: Vec<_> = (0..128 * count).map(|_| rng.u8(..)).collect();
        let body = format!(
            "{ROW_ADDRESS}{} stmatrix.sync.aligned.m16n8.x{count}.trans.shared.b8 [%row], {}; bar.warp.sync -1;
            setp.ge.u32 %p, %lane, {}; @%p ret; ld.shared.v4.b32 {}, [%row];\n{}",
            each_register("ld", "a", PAIRS, count),
            PAIRS.registers("a", count),
            8 * count,
            PAIRS.registers("d", 4),
            each_register("st", "d", PAIRS, 4)
        );
        let stored = result(&body, [&held, &[], &[], &[]]);
        for (at, &byte) in held.iter().enumerate() {
            let (lane, matrix) = (at / 4 / count, at / 4 % count);
            let (row, column) = super::mma::PLACE_IN_C(lane / 4, lane % 4, at % 4);
            assert_eq!(stored[(8 * matrix + column) * 16 + row], byte, "{body}");
        }
    }
}
