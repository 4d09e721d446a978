//! The matrix instructions, run by the interpreter and compared with host arithmetic.

mod mma;
mod moves;
mod rounding;
mod sparse_and_scaled;
mod wmma;

use fastrand::Rng;
use ptxplore_core::{
    check::check,
    sim::{Argument, Buffer, ElementType, Fill, Launch, Machine, Options, Until},
};

use crate::support::parse_valid;

const MEMORY_BYTES: usize = 8192;

/// Runs one warp on the buffers `%a`, `%b`, `%c` and `%d`, which start with these bytes.
fn run(body: &str, buffers: [&[u8]; 4]) -> Machine {
    run_on("120a", body, buffers)
}

fn run_on(target: &str, body: &str, buffers: [&[u8]; 4]) -> Machine {
    let version = if matches!(target, "70" | "72") { "8.8" } else { "9.4" };
    let names = ["a", "b", "c", "d"];
    let loads: String = names.map(|name| format!("ld.param.u64 %{name}, [{name}];\n")).concat();
    let document = parse_valid(&format!(
        ".version {version}\n.target sm_{target}\n.address_size 64
        .entry k(.param .u64 a, .param .u64 b, .param .u64 c, .param .u64 d) {{
        .reg .b64 %a, %b, %c, %d, %at, %wa<8>, %wb<8>, %wc<8>, %wd<8>;
        .reg .b32 %lane, %row, %e, %sa, %sb, %ra<8>, %rb<8>, %rc<8>, %rd<8>;
        .reg .pred %p;
        .shared .align 16 .b8 tile[4096];
        {loads} mov.u32 %lane, %laneid;\n{body}\n}}"
    ));
    assert_eq!(check(&document).into_iter().find(|found| found.is_error()), None, "{body}");
    let mut launch = Launch::new("k");
    launch.block[0] = 32;
    for (name, bytes) in names.into_iter().zip(buffers) {
        let fill = Fill::Values(bytes.iter().map(|&byte| byte.into()).collect());
        launch.args.push(Argument::Buffer(Buffer::new(name, ElementType::U8, MEMORY_BYTES as u64, fill)));
    }
    let mut machine = Machine::new(document.modules().next().unwrap(), &launch, Options::default()).unwrap();
    machine.run(Until::End, u64::MAX);
    machine
}

/// What a clean run leaves in `%d`.
fn result(body: &str, buffers: [&[u8]; 4]) -> Vec<u8> {
    result_on("120a", body, buffers)
}

fn result_on(target: &str, body: &str, buffers: [&[u8]; 4]) -> Vec<u8> {
    let machine = run_on(target, body, buffers);
    assert_eq!((machine.fault(), machine.warnings()), (None, &[][..]), "{body}");
    machine.bytes(machine.regions(0).iter().find(|region| region.name == "d").unwrap()).to_vec()
}

/// A type of element.
#[derive(Clone, Copy)]
struct Kind(&'static str);

/// `.e2m1`, two to a byte.
const PACKED_E2M1: &str = "packed e2m1";

impl Kind {
    fn name(self) -> &'static str {
        self.0.trim_start_matches("packed ")
    }

    fn bits(self) -> usize {
        match self.0 {
            "b1" => 1,
            "s4" | "u4" | PACKED_E2M1 => 4,
            "f16" | "bf16" => 16,
            "f32" | "tf32" | "s32" => 32,
            "f64" => 64,
            _ => 8,
        }
    }

    fn register_bits(self) -> usize {
        self.bits().max(32)
    }

    /// `{%ra0, %ra1}`, or `{%wa0, %wa1}` for wide registers.
    fn registers(self, matrix: &str, count: usize) -> String {
        let stem = if self.bits() == 64 { "w" } else { "r" };
        format!(
            "{{{}}}",
            (0..count).map(|index| format!("%{stem}{matrix}{index}")).collect::<Vec<_>>().join(", ")
        )
    }

    /// Whole numbers that the type holds, and whose sums are exact.
    fn random(self, rng: &mut Rng, count: usize) -> Vec<i64> {
        let range = match self.0 {
            "b1" => 0..2,
            "u4" => 0..16,
            "s4" => -8..8,
            "u8" => 0..256,
            "s8" => -128..128,
            _ => -4..5,
        };
        (0..count).map(|_| rng.i64(range.clone())).collect()
    }

    fn encode(self, value: i64) -> u64 {
        let float = |exponent_bits: u32, fraction_bits: u32| {
            let Some(power) = value.unsigned_abs().checked_ilog2() else { return 0 };
            let fraction = (value.unsigned_abs() - (1 << power)) << fraction_bits >> power;
            let exponent = u64::from((1 << (exponent_bits - 1)) - 1 + power);
            (u64::from(value < 0) << exponent_bits | exponent) << fraction_bits | fraction
        };
        match self.0 {
            "f64" => (value as f64).to_bits(),
            "f32" => (value as f32).to_bits().into(),
            // The low bits must be ignored.
            "tf32" => u64::from((value as f32).to_bits()) | 0xfff,
            "f16" => float(5, 10),
            "bf16" => float(8, 7),
            "e5m2" => float(5, 2),
            "e4m3" => float(4, 3),
            "e3m2" => float(3, 2),
            "e2m3" => float(2, 3),
            "e2m1" => float(2, 1) << 2,
            PACKED_E2M1 => float(2, 1),
            _ => value as u64,
        }
    }

    /// Memory with each value at an index, counted in elements.
    fn memory(self, placed: impl IntoIterator<Item = (usize, i64)>) -> Vec<u8> {
        let mut bytes = vec![0; MEMORY_BYTES];
        for (index, value) in placed {
            for bit in 0..self.bits() {
                let at = index * self.bits() + bit;
                bytes[at / 8] |= ((self.encode(value) >> bit & 1) as u8) << (at % 8);
            }
        }
        bytes
    }
}

/// Row-major A, B and C, and the D that they give.
fn matrices(mnemonic: &str, [m, n, k]: [usize; 3], kinds: [Kind; 4]) -> [Vec<i64>; 4] {
    let rng = &mut Rng::with_seed(7);
    let (a, b, c) = (kinds[0].random(rng, m * k), kinds[1].random(rng, k * n), kinds[2].random(rng, m * n));
    let term = |a: i64, b: i64| if mnemonic.contains(".xor") { a ^ b } else { a * b };
    let d = (0..m * n)
        .map(|at| c[at] + (0..k).map(|i| term(a[at / n * k + i], b[i * n + at % n])).sum::<i64>())
        .collect();
    [a, b, c, d]
}

/// Loads each lane's registers of a matrix from the buffer of its name, or stores them there.
fn each_register(opcode: &str, matrix: &str, kind: Kind, count: usize) -> String {
    let (bits, names) = (kind.register_bits(), kind.registers(matrix, count));
    let moves = names.trim_matches(['{', '}']).split(", ").enumerate().map(|(index, name)| {
        let address = format!("[%at+{}]", index * bits / 8);
        if opcode == "ld" {
            format!("ld.b{bits} {name}, {address};\n")
        } else {
            format!("st.b{bits} {address}, {name};\n")
        }
    });
    format!("mad.wide.u32 %at, %lane, {}, %{matrix};\n", count * bits / 8) + &moves.collect::<String>()
}
