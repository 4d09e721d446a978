//! The words that C++ keeps for itself, and names that avoid them.

use alloc::{format, string::String};

use hashbrown::HashMap;

const TYPES: &str = "Bytes __int128 bool char double float int long short signed unsigned void";
const VECTOR_STEMS: &str = "char double float int longlong short uchar uint ulonglong ushort";
const KEYWORDS: &str = "__align__ __cluster_dims__ __constant__ __device__ __forceinline__ __global__ \
    __grid_constant__ __launch_bounds__ __managed__ __maxnreg__ __noinline__ __shared__ alignas alignof and and_eq \
    asm auto bitand bitor blockDim blockIdx break case catch char16_t char32_t char8_t class co_await co_return \
    co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do \
    dynamic_cast else enum explicit export extern false for friend goto gridDim if inline mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return \
    sizeof static static_assert static_cast struct switch template this thread_local threadIdx throw true try \
    typedef typeid typename typeof union using virtual volatile wchar_t while xor xor_eq";
/// What nvcc's own headers define, of the names that a kernel might well have.
const MACROS: &str = "BUFSIZ EOF INFINITY NAN NULL errno linux stderr stdin stdout unix";

/// Longer names are cut, since a name is written again at each use.
const LONGEST_LOCAL: usize = 48;

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn is_type(word: &str) -> bool {
    lists(TYPES, word) || word.strip_suffix(['2', '4']).is_some_and(|stem| lists(VECTOR_STEMS, stem))
}

pub(super) fn is_keyword(word: &str) -> bool {
    lists(KEYWORDS, word)
}

/// A name as it is if C++ allows that, and otherwise one that is close to it.
pub(super) fn identifier(name: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '$' { c } else { '_' };
    let mut word: String = name.trim_start_matches('%').chars().map(allowed).collect();
    if word.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        word.insert(0, '_');
    }
    if is_type(&word) || is_keyword(&word) || lists(MACROS, &word) {
        word.push('_');
    }
    word
}

/// The `tile` of `_ZZ6kernelE4tile`, which is how C++ mangles a function's own variable.
pub(super) fn unmangled(name: &str) -> &str {
    let own = name.strip_prefix("_ZZ").into_iter().flat_map(|_| name.rmatch_indices('E').take(8)).find_map(
        |(at, _)| {
            let word = name[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
            let length: usize = name[at + 1..name.len() - word.len()].parse().ok()?;
            let (word, rest) = word.split_at_checked(length)?;
            (rest.is_empty() || rest.starts_with('_')).then_some(word)
        },
    );
    own.unwrap_or(name)
}

/// The names of one scope.
#[derive(Default)]
pub(super) struct Scope {
    /// Each name, with the last number that was put after it.
    taken: HashMap<String, usize>,
}

impl Scope {
    pub fn has(&self, name: &str) -> bool {
        self.taken.contains_key(name)
    }

    /// `stem`, or `stem2` and so on if this scope or an outer one has that.
    pub fn fresh(&mut self, stem: &str, is_outer: &dyn Fn(&str) -> bool) -> String {
        let mut stem = identifier(stem);
        stem.truncate(LONGEST_LOCAL);
        let joint = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let (mut name, mut number) = (stem.clone(), self.taken.get(&stem).copied().unwrap_or(1));
        while self.has(&name) || is_outer(&name) || is_type(&name) {
            number += 1;
            name = format!("{stem}{joint}{number}");
        }
        self.taken.insert(name.clone(), 1);
        self.taken.insert(stem, number);
        name
    }
}
