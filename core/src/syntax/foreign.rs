//! Recognising text that is not PTX, such as CUDA, SASS or a binary.

use alloc::format;

use super::{
    lexer::{Lexeme, lexer_at, next_lexeme},
    lines::boundary_before,
};
use crate::{Code, Diagnostic, Span, limits::MAX_TEXT_BYTES};

/// Only this much of the start of a text is examined.
const HEAD_BYTES: usize = 32 << 10;
const BINARY_HEAD_BYTES: usize = 1 << 10;

/// A text with this many errors and no word of PTX is reported as not PTX.
const MIN_ERRORS_IF_UNKNOWN: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Foreign {
    TooLong,
    Elf,
    Binary,
    UnmarkedUtf16,
    Cuda,
    Sass,
    LlvmIr,
    Mlir,
    Python,
    AmdAssembly,
    DumpWithoutPtx,
    Unknown,
}

impl Foreign {
    /// Recognises input that is not parsed at all: too long, binary, or UTF-16.
    pub fn refusal(text: &str) -> Option<Self> {
        if text.len() > MAX_TEXT_BYTES {
            return Some(Self::TooLong);
        }
        if text.starts_with("\x7FELF") {
            return Some(Self::Elf);
        }
        let head = &text.as_bytes()[..text.len().min(BINARY_HEAD_BYTES)];
        // A C buffer may end in any number of NULs.
        let head = &head[..head.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let nuls = head.iter().filter(|&&byte| byte == 0).count();
        let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=25 | 28..=31)).count();
        if controls == 0 && nuls > 4 && nuls.abs_diff(head.len() / 2) <= head.len() / 16 {
            return Some(Self::UnmarkedUtf16);
        }
        (nuls + controls > 4 + head.len() / 64).then_some(Self::Binary)
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::TooLong | Self::Elf | Self::Binary | Self::UnmarkedUtf16)
    }

    /// Recognises another language, in a text with no `.version`, no function and this many errors.
    pub fn recognize(text: &str, errors: usize) -> Option<Self> {
        let head = &text[..boundary_before(text, HEAD_BYTES)];
        let mut lexer = lexer_at(head, 0);
        let (mut previous, mut looks_like_ptx, mut has_banner) = ("", false, false);
        loop {
            let (lexeme, word) = (next_lexeme(&mut lexer), lexer.slice());
            match lexeme {
                Lexeme::End => break,
                Lexeme::Comment => continue,
                // A line of SASS has the shape of a PTX instruction, so it causes no error.
                Lexeme::Word if is_sass_register(word) && is_sass_word(previous) => return Some(Self::Sass),
                Lexeme::PercentWord => looks_like_ptx = true,
                Lexeme::Dotted => {
                    looks_like_ptx |=
                        matches!(word, ".reg" | ".b32" | ".u32" | ".s32" | ".f32" | ".u64" | ".b64")
                }
                _ => has_banner |= word == "Fatbin",
            }
            if let Some(language) = Self::from_words(previous, word).filter(|_| errors > 0) {
                return Some(language);
            }
            previous = word;
        }
        match (looks_like_ptx, has_banner) {
            (true, _) => None,
            (false, true) => Some(Self::DumpWithoutPtx),
            (false, false) => (errors >= MIN_ERRORS_IF_UNKNOWN).then_some(Self::Unknown),
        }
    }

    fn from_words(previous: &str, word: &str) -> Option<Self> {
        Some(match (previous, word) {
            (_, "__global__" | "__device__" | "__host__" | "__shared__" | "__kernel") => Self::Cuda,
            ("threadIdx" | "blockIdx", ".x" | ".y") | ("int", "main") | ("asm", "(" | "volatile") => {
                Self::Cuda
            }
            _ if word.starts_with("#include") && !word.contains(".ptx") => Self::Cuda,
            ("target", "triple" | "datalayout")
            | (";", "ModuleID")
            | ("define", "void" | "dso_local" | "ptx_kernel") => Self::LlvmIr,
            ("tt" | "func" | "gpu" | "llvm", ".func") => Self::Mlir,
            ("import", "triton" | "torch" | "numba" | "numpy" | "cupy" | "cuda")
            | ("triton" | "cuda", ".jit")
            | ("def", _) => Self::Python,
            (_, ".amdgcn_target" | "s_waitcnt" | "s_endpgm") => Self::AmdAssembly,
            _ => return None,
        })
    }

    pub fn diagnostic(self) -> Diagnostic {
        const FROM_BINARY: &str =
            "if it holds PTX, `cuobjdump -ptx FILE` prints it; else compile the source with `nvcc -ptx`";
        const FROM_TRITON: &str = "after a launch, Triton has the PTX in `kernel.asm[\"ptx\"]`, and Numba in `kernel.inspect_asm()`";
        let (what, help) = match self {
            Self::TooLong => {
                let message = format!("the text is longer than the limit of {} MiB", MAX_TEXT_BYTES >> 20);
                return Diagnostic::error(Code::LimitExceeded, Span::at(0), message)
                    .with_help("split it, or compile fewer kernels at once");
            }
            Self::UnmarkedUtf16 => {
                return Diagnostic::error(
                    Code::NotPtx,
                    Span::at(0),
                    "this looks like UTF-16 text without a byte-order mark",
                )
                .with_help("save the file as UTF-8");
            }
            Self::Elf => ("a compiled binary (a cubin, object file or program)", FROM_BINARY),
            Self::Binary => ("a binary file", FROM_BINARY),
            Self::Cuda => ("CUDA C++ source", "compile it with `nvcc -ptx kernel.cu`, and open `kernel.ptx`"),
            Self::Sass => (
                "SASS, the machine code that PTX compiles to",
                "use `cuobjdump -ptx` in place of `-sass`, or compile the source with `nvcc -ptx`",
            ),
            Self::LlvmIr => ("LLVM IR", "compile it with `llc -march=nvptx64 -mcpu=sm_80 kernel.ll`"),
            Self::Mlir => ("MLIR, such as Triton's `ttir` or `ttgir`", FROM_TRITON),
            Self::Python => ("Python source", FROM_TRITON),
            Self::AmdAssembly => {
                ("assembly for an AMD GPU", "PTX is NVIDIA's: compile the source with `nvcc -ptx`")
            }
            Self::DumpWithoutPtx => (
                "the dump of a binary that holds only machine code",
                "build with `-gencode arch=compute_80,code=compute_80` to embed PTX, or use `nvcc -ptx`",
            ),
            Self::Unknown => (
                "some other text",
                "PTX starts with a line like `.version 8.0`; `nvcc -ptx kernel.cu` makes some",
            ),
        };
        Diagnostic::error(Code::NotPtx, Span::at(0), format!("this looks like {what}, not PTX"))
            .with_help(help)
    }
}

/// `R4`, `UR4` or `P0`.
fn is_sass_register(word: &str) -> bool {
    let number = word.strip_prefix("UR").or_else(|| word.strip_prefix(['R', 'P']));
    number.is_some_and(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The common mnemonics of SASS, and their modifiers. PTX's are in lower case.
fn is_sass_word(word: &str) -> bool {
    matches!(
        word,
        "S2R"
            | "IMAD"
            | "IADD3"
            | "FFMA"
            | "FADD"
            | "FMUL"
            | "LDC"
            | "ULDC"
            | "LDS"
            | "MOV"
            | ".E"
            | ".WIDE"
            | ".AND"
    )
}
