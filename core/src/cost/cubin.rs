//! The resources that a cubin records for its functions.

use alloc::{collections::BTreeMap, format, string::String, vec::Vec};

use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, SymbolIndex,
    read::elf::{ElfFile64, FileHeader, SectionHeader},
};

use crate::{
    Task,
    intake::binary::{BinaryError, Image},
    isa::Architecture,
    summary::Assembled,
};

/// The attributes of `.nv.info`. Each value is a symbol and a number.
const FRAME_SIZE: u8 = 0x11;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2F;

/// Those of `.nv.info.FUNCTION`.
const BARRIER_COUNT: u8 = 0x4C;
const ANNOTATIONS: u8 = 0x55;
const ANNOTATION_SPILL: u32 = 1;

/// That of `.nv.compat` which is set for a target with `a`.
const IS_SPECIFIC: u8 = 0x09;

/// The format of an attribute whose value follows it.
const FORMAT_SIZED: u8 = 4;

/// From this version of the ABI on, the architecture is the second byte of the flags, and no longer the first.
const NEWER_ABI: u8 = 8;
const OLDER_FLAG_SPECIFIC: u32 = 0x800;

/// From this architecture on an instruction has 128 bits, and the low twelve tell `STL` and `LDL`.
const FIRST_WITH_WIDE_WORDS: u16 = 70;
const STORE_LOCAL: u128 = 0x387;
const LOAD_LOCAL: u128 = 0x983;

type Elf<'a> = ElfFile64<'a, Endianness>;

impl Assembled {
    /// The functions of some [cubins](crate::intake::binary::ImageKind::Cubin), which are unpacked one at a time.
    pub fn of_cubins<'a>(cubins: Vec<&'a Image>) -> Task<'a, Result<Vec<Self>, BinaryError>> {
        Task::new(async move |pace| {
            let mut functions = Vec::new();
            for (index, cubin) in cubins.iter().enumerate() {
                let bytes = pace.stage(0.0..0.0).run(cubin.unpack()).await?;
                let elf = Elf::parse(&*bytes).map_err(|error| BinaryError::damaged("a cubin", error))?;
                functions.extend(read(&elf, cubin.target.clone().unwrap_or_else(|| target(&elf))));
                pace.report(index + 1, cubins.len());
                pace.end_slice().await;
            }
            Ok(functions)
        })
    }
}

/// Each attribute of a section with its value.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    core::iter::from_fn(move || {
        let (head, rest) = bytes.split_at_checked(4)?;
        let length = if head[0] == FORMAT_SIZED { u16::from_le_bytes([head[2], head[3]]) } else { 0 };
        let value;
        (value, bytes) = rest.split_at_checked(length.into())?;
        Some((head[1], if head[0] == FORMAT_SIZED { value } else { &head[2..] }))
    })
}

fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&pair| u64::from_le_bytes(pair))
        .map(|pair| (pair as u32, (pair >> 32) as u32))
}

fn target(elf: &Elf<'_>) -> String {
    let (header, compatibility) = (elf.elf_header(), elf.section_by_name(".nv.compat"));
    let flags: u32 = header.e_flags(elf.endian()).0;
    let mut compatibility = attributes(compatibility.and_then(|it| it.data().ok()).unwrap_or_default());
    let (number, is_specific) = match header.e_ident.abi_version {
        NEWER_ABI.. => {
            (flags >> 8, compatibility.any(|(name, value)| name == IS_SPECIFIC && value.first() == Some(&1)))
        }
        _ => (flags, flags & OLDER_FLAG_SPECIFIC != 0),
    };
    format!("sm_{}{}", number as u8, if is_specific { "a" } else { "" })
}

fn read(elf: &Elf<'_>, target: String) -> Vec<Assembled> {
    let sections: BTreeMap<_, _> = elf.sections().filter_map(|it| Some((it.name().ok()?, it))).collect();
    let data = |name: &str| sections.get(name).and_then(|it| it.data().ok()).unwrap_or_default();
    let mut figures = BTreeMap::new();
    for (attribute, value) in attributes(data(".nv.info")) {
        let Some((symbol, number)) = pairs(value).next() else { continue };
        let name = elf.symbol_by_index(SymbolIndex(symbol as usize)).and_then(|symbol| symbol.name());
        figures.extend(name.map(|name| ((name, attribute), number)));
    }
    let function = |(&section, code): (&&str, &object::read::elf::ElfSection64<'_, '_, Endianness>)| {
        let name = section.strip_prefix(".text.")?;
        let figure = |attribute| figures.get(&(name, attribute)).copied();
        let own = || attributes(data(&format!(".nv.info.{name}")));
        // A recursive function has no size for the whole stack.
        let stack = figure(STACK_SIZE).filter(|&size| size != u32::MAX).or(figure(FRAME_SIZE));
        let header = code.elf_section_header();
        let is_kernel = sections.contains_key(&*format!(".nv.constant0.{name}"));
        let registers = figure(REGISTER_COUNT).unwrap_or(header.sh_info(elf.endian()) >> 24);
        let shared = sections.get(&*format!(".nv.shared.{name}")).map_or(0, ObjectSection::size);
        let barriers = own().find(|it| it.0 == BARRIER_COUNT).and_then(|it| it.1.first().copied());
        let annotations = own().filter(|it| it.0 == ANNOTATIONS).flat_map(|it| pairs(it.1));
        let spills: Vec<_> = annotations.filter(|it| it.0 == ANNOTATION_SPILL).map(|it| it.1).collect();
        // Older toolkits mark no spills, and a recursive callee has a stack that is not counted.
        let stores_locally =
            data(section).as_chunks().0.iter().any(|&word| u128::from_le_bytes(word) & 0xFFF == STORE_LOCAL);
        let has_wide_words =
            Architecture::from_name(&target).is_some_and(|it| it.number >= FIRST_WITH_WIDE_WORDS);
        let is_known = !spills.is_empty() || if has_wide_words { !stores_locally } else { stack == Some(0) };
        let stack = stack.filter(|&size| size > 0 || !(has_wide_words && stores_locally));
        let spilled = |opcode| is_known.then(|| spilled_bytes(data(section), &spills, opcode));
        let is_linked = elf.kind() == object::ObjectKind::Executable;
        Some(Assembled {
            name: name.into(),
            target: Some(target.clone()),
            registers: is_kernel.then_some(registers.into()),
            shared: is_kernel
                .then(|| if is_linked { Assembled::without_reserve(shared, &target) } else { shared }),
            stack: stack.map(u64::from),
            spill_stores: spilled(STORE_LOCAL),
            spill_loads: spilled(LOAD_LOCAL),
            barriers: is_kernel.then(|| barriers.unwrap_or(0).into()),
        })
    };
    sections.iter().filter_map(function).collect()
}

/// The bytes that those of some instructions with one opcode move.
fn spilled_bytes(code: &[u8], offsets: &[u32], opcode: u128) -> u64 {
    let words =
        offsets.iter().filter_map(|&at| Some(u128::from_le_bytes(*code.get(at as usize..)?.first_chunk()?)));
    words
        .filter(|word| word & 0xFFF == opcode)
        .map(|word| [1, 1, 2, 2, 4, 8, 16, 16][(word >> 73) as usize & 7])
        .sum()
}
