//! The dotted words that steer the parser.

use core::ops::RangeInclusive;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Version,
    Target,
    AddressSize,
    File,
    Section,
    SourceSection,
    Pragma,
    Alias,
    Entry,
    Func,
    Linkage,
    Space,
    Align,
    Attribute,
    Vector,
    Ptr,
    Loc,
    IntermediateLoc,
    BranchTargets,
    CallTargets,
    CallPrototype,
    Language,
    /// A directive between a function's parameters and its body, and how many numbers it takes.
    Tuning(RangeInclusive<u8>),
    Other,
}

#[inline]
pub(crate) fn keyword(word: &str) -> Keyword {
    match word {
        ".loc" => Keyword::Loc,
        ".reg" | ".param" | ".local" | ".shared" | ".global" | ".const" | ".tex" | ".sreg" => Keyword::Space,
        ".visible" | ".extern" | ".weak" | ".common" => Keyword::Linkage,
        ".v2" | ".v4" | ".v8" => Keyword::Vector,
        ".align" => Keyword::Align,
        ".attribute" => Keyword::Attribute,
        ".ptr" => Keyword::Ptr,
        ".entry" => Keyword::Entry,
        ".func" => Keyword::Func,
        ".version" => Keyword::Version,
        ".target" => Keyword::Target,
        ".address_size" => Keyword::AddressSize,
        ".file" => Keyword::File,
        ".section" => Keyword::Section,
        ".nv_intermediate_source_section" => Keyword::SourceSection,
        ".pragma" => Keyword::Pragma,
        ".alias" => Keyword::Alias,
        ".loc_intermediate" => Keyword::IntermediateLoc,
        ".branchtargets" => Keyword::BranchTargets,
        ".calltargets" => Keyword::CallTargets,
        ".callprototype" => Keyword::CallPrototype,
        ".language" => Keyword::Language,
        ".noreturn" | ".explicitcluster" | ".blocksareclusters" => Keyword::Tuning(0..=0),
        ".maxnreg"
        | ".minnctapersm"
        | ".maxnctapersm"
        | ".maxclusterrank"
        | ".minperctamemory"
        | ".abi_preserve"
        | ".abi_preserve_control" => Keyword::Tuning(1..=1),
        ".maxntid" | ".reqntid" | ".reqnctapercluster" => Keyword::Tuning(1..=3),
        _ => Keyword::Other,
    }
}
