//! The speed of the interpreter on Hopper and Blackwell kernels, and on large tensor-core products.

use std::{
    fs,
    hint::black_box,
    time::{Duration, Instant},
};

use ptxplore_core::{
    Document,
    sim::{Argument, Buffer, ElementType, Fill, Launch, Machine, Options, Status, Until},
};

use crate::support::{Outcome, read};

/// M, N and K of the large products.
const SIZE: usize = 1024;

/// Triton kernels that take A, B, C, M, N, K and scratch memory, and make tiles of 128 by 64.
const PRODUCTS: [(&str, &str); 5] = [
    ("matmul_f16.sm_80", "mma.sync, cp.async"),
    ("matmul_f16.sm_90", "wgmma, cp.async"),
    ("matmul_device_maps_f16.sm_90", "wgmma, TMA"),
    ("matmul_f16.sm_100", "tcgen05, cp.async"),
    ("matmul_device_maps_f16.sm_100", "tcgen05, TMA"),
];
const TILE: [usize; 2] = [128, 64];
/// Three tensor maps.
const SCRATCH_BYTES_PER_BLOCK: u64 = 3 * 128;

pub fn measure(folder: &str) -> Outcome {
    time_cases(folder)?;
    PRODUCTS.into_iter().try_for_each(|(name, units)| time_product(&format!("{folder}/{name}"), units))
}

fn load(stem: &str) -> Outcome<(String, Launch)> {
    Ok((read(&format!("{stem}.ptx"))?, serde_json::from_str(&read(&format!("{stem}.launch.json"))?)?))
}

/// Parses, checks and runs a kernel with the default options.
fn run(text: &str, launch: &Launch) -> Outcome<(Machine, Duration)> {
    let start = Instant::now();
    let document = Document::parse(text);
    let mut machine =
        Machine::new(document.module(0).ok_or("there is no module")?, launch, Options::default())?;
    match machine.run(Until::End, u64::MAX) {
        Status::Finished => Ok((machine, start.elapsed())),
        _ => Err(format!("{}: {:?}", launch.kernel, machine.fault()).into()),
    }
}

fn time_cases(folder: &str) -> Outcome {
    let mut times = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(stem) = name.strip_suffix(".launch.json") {
            let (text, launch) = load(&format!("{folder}/{stem}"))?;
            times.push((run(&text, &launch)?.1, stem.to_owned()));
        }
    }
    times.sort();
    let (slowest, name) = times.last().ok_or("the folder has no cases")?;
    println!(
        "{} kernels: median {:.1?}, slowest {slowest:.1?} ({name})",
        times.len(),
        times[times.len() / 2].0
    );
    Ok(())
}

fn time_product(stem: &str, units: &str) -> Outcome {
    let (text, mut launch) = load(stem)?;
    let matrix = |name, element_type, fill| Buffer::new(name, element_type, (SIZE * SIZE) as u64, fill);
    let factors =
        [("a", 1), ("b", 2)].map(|(name, seed)| matrix(name, ElementType::F16, Fill::Random { seed }));
    launch.grid = [(SIZE / TILE[0]) as u32, (SIZE / TILE[1]) as u32, 1];
    let scratch = SCRATCH_BYTES_PER_BLOCK * u64::from(launch.grid[0] * launch.grid[1]);
    let buffers =
        factors.iter().cloned().chain([matrix("c", ElementType::F32, Fill::Zeros)]).map(Argument::Buffer);
    let sizes = [(); 3].map(|()| Argument::Scalar { element_type: ElementType::S32, bits: SIZE as u64 });
    let scratch = Argument::Buffer(Buffer::new("scratch", ElementType::U8, scratch, Fill::Zeros));
    launch.args.splice(..7, buffers.chain(sizes).chain([scratch]));

    let (machine, time) = run(&text, &launch)?;
    let [a, b] = factors.map(|it| numbers(it.element_type, &it.bytes()));
    let (a, mut b) = (a?, b?);
    // The kernels that use tensor maps take B by columns.
    if units.contains("TMA") {
        b = (0..SIZE * SIZE).map(|index| b[index % SIZE * SIZE + index / SIZE]).collect();
    }
    let start = Instant::now();
    let expected = black_box(multiply(&a, &b));
    let plain = start.elapsed();
    // The factors are small quarters, so every order of summation gives the same sums.
    if numbers(ElementType::F32, machine.bytes(&machine.regions(0)[2]))? != expected {
        return Err(format!("{stem} gives a wrong product").into());
    }
    let ratio = time.as_secs_f64() / plain.as_secs_f64();
    println!(
        "{units:<20} {:>10} steps {time:>7.1?}, {ratio:.0} times the {plain:.2?} of plain loops",
        machine.steps()
    );
    Ok(())
}

fn numbers(element_type: ElementType, bytes: &[u8]) -> Outcome<Vec<f32>> {
    element_type.elements(bytes).map(|element| Ok(element.to_string().parse()?)).collect()
}

/// The innermost loop runs along rows, so that the compiler can use vector instructions.
fn multiply(a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut c = vec![0.0; SIZE * SIZE];
    for (sums, row) in c.chunks_mut(SIZE).zip(a.chunks(SIZE)) {
        for (left, line) in row.iter().zip(b.chunks(SIZE)) {
            sums.iter_mut().zip(line).for_each(|(sum, right)| *sum += left * right);
        }
    }
    c
}
