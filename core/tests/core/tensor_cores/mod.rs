//! `wgmma` and `tcgen05`, run by the interpreter and compared with host arithmetic on small integers.

mod faults;
mod products;
mod tensor_memory;
mod wgmma;

use fastrand::Rng;
use ptxplore_core::{
    check::check,
    sim::{Argument, Buffer, ElementType, Fill, Launch, Machine, Options, Until},
};

use crate::support::parse_valid;

/// The bytes of `tile`. A starts in its first half, and B in its second.
const TILE_BYTES: usize = 32768;
const B_START: usize = TILE_BYTES / 2;
/// The words of the buffer `words` for each thread. For `tcgen05` they stand for the columns of its lane.
const WORDS: usize = 256;

/// Blocks of one warpgroup, in one cluster. Each copies its part of `image` to the shared variable `tile`.
/// A thread has its index in `%t`, the address of its words in `%words`, and `tile` as a descriptor in `%tile`.
fn start(target: &str, blocks: u32, body: &str, image: &[u8], words: &[u32]) -> Machine {
    let text = format!(
        ".version 8.8\n.target {target}\n.address_size 64
        .visible .entry k(.param .u64 image, .param .u64 words) .maxnreg 168 {{
        .reg .b64 %at, %words, %tile, %da, %db; .reg .b32 %t, %block, %i, %to, %base, %own, %r<{WORDS}>; .reg .pred %p;
        .shared .align 1024 .b8 tile[{TILE_BYTES}]; .shared .align 8 .b64 done; .shared .align 4 .b32 slot;
        mov.u32 %t, %tid.x; mov.u32 %block, %ctaid.x; mad.lo.u32 %i, %block, 128, %t;
        ld.param.u64 %words, [words]; mad.wide.u32 %words, %i, {}, %words;
        ld.param.u64 %at, [image]; mad.wide.u32 %at, %i, 256, %at;
        mov.u32 %to, tile; bfe.u32 %r0, %to, 4, 14; cvt.u64.u32 %tile, %r0; mad.lo.u32 %to, %t, 256, %to; mov.u32 %i, 0;
        FILL: ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%at]; st.shared.v4.b32 [%to], {{%r0, %r1, %r2, %r3}};
        add.u64 %at, %at, 16; add.u32 %to, %to, 16; add.u32 %i, %i, 1; setp.lt.u32 %p, %i, 16; @%p bra FILL;
        fence.proxy.async; bar.sync 0;\n{body}\n}}",
        4 * WORDS
    );
    if let Some(dir) = std::env::var_os("DUMP") {
        std::fs::write(std::path::Path::new(&dir).join(format!("{}.ptx", fastrand::u64(..))), &text).unwrap();
    } // DUMP
    let document = parse_valid(&text);
    assert_eq!(check(&document).into_iter().find(|found| found.is_error()), None, "{body}");
    let mut launch = Launch::new("k");
    (launch.grid[0], launch.block[0], launch.cluster) = (blocks, 128, Some([blocks, 1, 1]));
    let image = image.chunks(4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap())).collect();
    for (name, len, values) in [("image", TILE_BYTES / 4, image), ("words", 128 * WORDS, words.to_vec())] {
        let values = values.into_iter().map(u64::from).collect::<Vec<_>>();
        let fill = if values.is_empty() { Fill::Zeros } else { Fill::Values(values) };
        launch.args.push(Argument::Buffer(Buffer::new(
            name,
            ElementType::U32,
            len as u64 * u64::from(blocks),
            fill,
        )));
    }
    let mut options = Options::default();
    (options.keep_history, options.detect_races) = (true, false);
    Machine::new(document.module(0).unwrap(), &launch, options).unwrap()
}

/// What a clean run leaves in `words`.
fn finish(machine: &mut Machine, what: &str) -> Vec<u32> {
    machine.run(Until::End, u64::MAX);
    assert_eq!((machine.fault(), machine.warnings()), (None, &[][..]), "{what}");
    let bytes = machine.bytes(machine.regions(0).iter().find(|region| region.name == "words").unwrap());
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn assert_same_words(found: &[u32], wanted: &[u32], what: &str) {
    let wrong = (0..wanted.len()).find(|&index| found[index] != wanted[index]);
    assert_eq!(
        wrong.map(|index| (index / WORDS, index % WORDS, found[index], wanted[index])),
        None,
        "{what}"
    );
}

/// `{%r8, %r9}`
fn registers(first: usize, count: usize) -> String {
    format!("{{{}}}", (first..first + count).map(|index| format!("%r{index}")).collect::<Vec<_>>().join(", "))
}

/// Allocates tensor memory at `%base`, with `%own` at the warp's lanes, and fills it from `words`. Then all threads
/// run `each`, and the first of the cluster runs `first`. Once that has completed, tensor memory goes back to `words`.
fn with_tensor_memory(blocks: u32, each: &str, first: &str) -> String {
    let (group, sync) = (format!("cta_group::{blocks}"), "barrier.cluster.arrive; barrier.cluster.wait;");
    let columns = |label: &str, body: &str| {
        format!(
            "mov.u32 %to, %own; mov.u64 %at, %words; mov.u32 %i, 0; {label}: {body}
            add.u32 %to, %to, 4; add.u64 %at, %at, 16; add.u32 %i, %i, 4; setp.lt.u32 %p, %i, {WORDS}; @%p bra {label};"
        )
    };
    let four = registers(0, 4);
    let fill = columns(
        "IN",
        &format!(
            "ld.global.v4.b32 {four}, [%at]; tcgen05.st.sync.aligned.32x32b.x4.b32 [%to], {four}; tcgen05.wait::st.sync.aligned;"
        ),
    );
    let dump = columns(
        "OUT",
        &format!(
            "tcgen05.ld.sync.aligned.32x32b.x4.b32 {four}, [%to]; tcgen05.wait::ld.sync.aligned; st.global.v4.b32 [%at], {four};"
        ),
    );
    format!(
        "setp.eq.u32 %p, %t, 0; @%p mbarrier.init.shared.b64 [done], 1;
        setp.lt.u32 %p, %t, 32; @%p tcgen05.alloc.{group}.sync.aligned.shared::cta.b32 [slot], {WORDS}; {sync}
        ld.shared.u32 %base, [slot]; and.b32 %own, %t, 96; mad.lo.u32 %own, %own, 65536, %base; {fill}\n{each}\n{sync}
        or.b32 %i, %t, %block; setp.ne.u32 %p, %i, 0; @%p bra WAIT;\n{first}
        {{ .reg .b16 %mask; mov.b16 %mask, {}; tcgen05.commit.{group}.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [done], %mask; }}
        WAIT: mbarrier.try_wait.parity.shared.b64 %p, [done], 0; @!%p bra WAIT; {dump} {sync}
        setp.lt.u32 %p, %t, 32; @%p tcgen05.dealloc.{group}.sync.aligned.b32 %base, {WORDS};",
        (1 << blocks) - 1
    )
}

/// A type of element.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Kind(&'static str);

impl Kind {
    /// The bits of its exponent and of its fraction, if it is a float.
    fn fields(self) -> Option<(u32, u32)> {
        match self.0.as_bytes() {
            b"f32" | b"tf32" => Some((8, 23)),
            b"f16" => Some((5, 10)),
            b"bf16" => Some((8, 7)),
            &[b'e', exponent, b'm', fraction] => Some(((exponent - b'0').into(), (fraction - b'0').into())),
            _ => None,
        }
    }

    fn bits(self) -> usize {
        self.fields().map_or_else(
            || self.0[1..].parse().unwrap(),
            |(exponent, fraction)| (1 + exponent + fraction) as usize,
        )
    }

    /// The value must be exact in this type, and normal.
    fn encode(self, value: f64) -> u32 {
        let Some((exponent, fraction)) = self.fields() else {
            return value as i64 as u32 & u32::MAX >> (32 - self.bits());
        };
        let single = (value as f32).to_bits();
        let biased = ((single >> 23 & 255) + (1 << (exponent - 1))).wrapping_sub(128);
        if value == 0.0 {
            0
        } else {
            (single >> 31 << exponent | biased) << fraction | (single & 0x7f_ffff) >> (23 - fraction)
        }
    }

    fn random(self, rng: &mut Rng) -> f64 {
        f64::from(match self.0 {
            "b1" => rng.i32(0..=1),
            "u8" => rng.i32(0..=255),
            "s8" => rng.i32(-128..=127),
            _ => rng.i32(-3..=3),
        })
    }

    fn matrix(self, lines: usize, length: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        (0..lines).map(|_| (0..length).map(|_| self.random(rng)).collect()).collect()
    }
}

/// Spreads a stored row over twice its length, and gives the metadata. `room` is the bits of an element.
fn spread(stored: &[f64], room: usize, rng: &mut Rng) -> (Vec<f64>, u64) {
    let (mut dense, mut metadata) = (vec![0.0; 2 * stored.len()], 0);
    let per_nibble = match room {
        32 => 1,
        4 => 4,
        _ => 2,
    };
    for (index, values) in stored.chunks(per_nibble).enumerate() {
        let choices: &[usize] =
            if room == 32 { &[0b0100, 0b1110] } else { &[0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110] };
        let nibble = choices[rng.usize(..choices.len())];
        let (first, second) = (nibble & 3, nibble >> 2);
        let places = match room {
            32 => vec![usize::from(nibble == 0b1110)],
            4 => vec![2 * first, 2 * first + 1, 2 * second, 2 * second + 1],
            _ => vec![first, second],
        };
        places
            .into_iter()
            .zip(values)
            .for_each(|(place, &value)| dense[2 * per_nibble * index + place] = value);
        metadata |= (nibble as u64) << (4 * index);
    }
    (dense, metadata)
}

/// How a matrix lies in shared memory.
#[derive(Clone, Copy, Debug)]
struct Arrangement {
    /// The bytes of the swizzle, or 16 for none.
    span: usize,
    is_transposed: bool,
    /// The 128-byte lines by which it starts past a multiple of 1,024.
    base_offset: usize,
}

const PLAIN: Arrangement = Arrangement { span: 16, is_transposed: false, base_offset: 0 };

impl Arrangement {
    /// Writes the lines by the manual's table of canonical layouts. Returns the descriptor from `%tile`, less its swizzle.
    fn write(self, image: &mut [u8], start: usize, kind: Kind, room: usize, lines: &[Vec<f64>]) -> u64 {
        let Self { span, is_transposed, base_offset } = self;
        let (start, t, length) = (start + 128 * base_offset, 128 / room, lines[0].len());
        let has_wide_atoms = is_transposed && room == 32;
        let (width, rows) = (span / 16 * t, if has_wide_atoms { 4 } else { 8 });
        let (leading, stride) = match (is_transposed, span) {
            (false, 16) => (8 * t, 8 * length),
            (false, _) => (t, 8 * width),
            (true, 16) => (8 * t, length * t),
            (true, _) => (length * width, rows * width),
        };
        for (line, values) in lines.iter().enumerate() {
            for (k, &value) in values.iter().enumerate() {
                let index = match (is_transposed, span) {
                    (false, _) => line % 8 * width + line / 8 * stride + k % t + k / t * leading,
                    (true, 16) => line % t + line / t * stride + k % 8 * t + k / 8 * leading,
                    (true, _) => line % width + line / width * leading + k % rows * width + k / rows * stride,
                };
                let piece = index / t;
                let swizzled = if has_wide_atoms {
                    piece ^ (piece / 8 % 4) << 1
                } else {
                    piece ^ (piece / 8 % (span / 16))
                };
                let bytes = &mut image[start + 16 * swizzled..][..16];
                let shift = index % t * kind.bits();
                let old =
                    u128::from_le_bytes((&*bytes).try_into().unwrap()) & !(((1 << kind.bits()) - 1) << shift);
                bytes.copy_from_slice(&(old | u128::from(kind.encode(value)) << shift).to_le_bytes());
            }
        }
        ((start / 16) | (leading / t) << 16 | (stride / t) << 32 | base_offset << 49) as u64
    }

    /// The bits of a descriptor of `tcgen05` that [`Self::write`] leaves out.
    fn tcgen05_bits(self, room: usize) -> u64 {
        let mode = match self.span {
            128 if self.is_transposed && room == 32 => 1,
            128 => 2,
            64 => 4,
            32 => 6,
            _ => 0,
        };
        mode << 61 | 1 << 46
    }
}

fn random_bytes(len: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

fn random_words(blocks: usize, rng: &mut Rng) -> Vec<u32> {
    (0..blocks * 128 * WORDS).map(|_| rng.u32(..)).collect()
}

fn set_bits(word: &mut u32, shift: usize, bits: usize, value: u32) {
    let mask = u32::MAX >> (32 - bits);
    *word = *word & !(mask << shift) | (value & mask) << shift;
}
