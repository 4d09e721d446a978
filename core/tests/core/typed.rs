//! The typed views of instructions, and their agreement with lookup by name.

use std::collections::BTreeSet;

use ptxplore_core::{
    Diagnostic, Document,
    check::check,
    isa::{self, Modifier, Opcode, OperandName, Resolved, SlotName, Type, typed::*},
    syntax::ast::{Expression, Operand, Reference},
};

use crate::isa::resolved;

#[test]
fn a_load_has_its_parts_whatever_their_order() {
    for mnemonic in ["ld.relaxed.gpu.shared::cta.v4.f32", "ld.f32.v4.shared::cta.gpu.relaxed"] {
        resolved(&format!("{mnemonic} {{%f1, %f2, %f3, _}}, [tile+-16];"), |resolved| {
            let Typed::Ld(ld) = resolved.typed() else { panic!("{mnemonic}") };
            assert_eq!((ld.sem(), ld.scope()), (Some(Semantics::Relaxed), Some(MemoryScope::Gpu)));
            assert_eq!(
                ld.space().map(|space| [space, space.base()]),
                Some([StateSpace::SharedCta, StateSpace::Shared])
            );
            assert_eq!((ld.vec(), ld.value_type().modifier()), (Some(4), Some(Modifier::F32)));
            assert_eq!(
                (ld.address().base().unwrap().name(), ld.address().byte_offset()),
                ("tile", Some(-16))
            );
            assert!(matches!(ld.d(), Operand::Vector(_)));
            assert!(ld.cop().is_none() && ld.cache_policy().is_none() && !ld.has_l2_cache_hint());
        });
    }
    resolved("ld.global.u32 %r1, table[%r2+1];", |resolved| {
        let Typed::Ld(ld) = resolved.typed() else { panic!() };
        assert_eq!((ld.address().base().unwrap().name(), ld.address().byte_offset()), ("table", None));
    });
}

#[test]
fn a_copy_has_addresses_with_or_without_brackets() {
    for (barrier, offset) in [("[%r2+8]", 8), ("%r2", 0)] {
        let mnemonic = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes";
        resolved(&format!("{mnemonic} [%r1], [%rd1, {{%r3}}], {barrier};"), |resolved| {
            let Typed::CpAsyncBulkTensor(copy) = resolved.typed() else { panic!("{barrier}") };
            assert_eq!((copy.dim(), copy.dst_space()), (1, StateSpace::SharedCluster));
            let mbar = copy.mbar().unwrap();
            assert_eq!((mbar.base().unwrap().name(), mbar.byte_offset()), ("%r2", Some(offset)));
        });
    }
}

#[test]
fn shapes_constants_and_labels_have_their_own_types() {
    resolved("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r1, %r2}, [%r3];", |resolved| {
        let Typed::Ldmatrix(load) = resolved.typed() else { panic!() };
        assert_eq!(
            (load.shape(), load.num(), load.has_trans()),
            (MatrixShape { m: 8, n: 8, k: None }, 2, true)
        );
    });
    resolved("cp.async.wait_group 1+2;", |resolved| {
        let Typed::CpAsyncWaitGroup(wait) = resolved.typed() else { panic!() };
        assert_eq!(wait.n().value().unwrap().as_u64(), Some(3));
    });
    resolved("bra.uni DONE;", |resolved| {
        assert!(matches!(resolved.typed(), Typed::Bra(bra) if bra.has_uni() && bra.tgt().name() == "DONE"));
    });
}

#[test]
fn operands_that_do_not_fit_give_no_view() {
    for text in
        ["ld.u32;", "ld.u32 %r1;", "ld.u32 %r1, %rd1;", "bra 4;", "cp.async.wait_group %r1;", "ret %r1;"]
    {
        assert!(resolved(text, |resolved| matches!(resolved.typed(), Typed::Malformed)), "{text}");
    }
}

#[test]
fn typed_names_serve_any_instruction() {
    resolved("mad.wide.s32 %rd1, %r1, 4, %rd2;", |mad| {
        assert_eq!(mad.modifier_as(SlotName::Mode), Some(ProductPart::Wide));
        assert_eq!((mad.modifier_in(SlotName::Sem), mad.has(Modifier::Sat)), (None, false));
        let types = [OperandName::A, OperandName::C, OperandName::P].map(|name| mad.operand_type(name));
        assert_eq!(types, [Type::from_name(".s32"), Type::from_name(".s64"), None]);
    });
    resolved("cp.async.ca.shared.global [%r1], [%rd1], 4;", |copy| {
        assert_eq!((copy.first_space(), copy.first_type()), (Some(StateSpace::Shared), None));
    });
    assert_eq!(
        [".NaN", ".nan", ".none"].map(Modifier::from_name),
        [Some(Modifier::NaN), Some(Modifier::Nan), None]
    );
}

/// What an accessor gave, as it is written in PTX, or for a number as its digits.
trait Written {
    fn written(&self) -> Option<String>;
}

impl<T: Written> Written for Option<T> {
    fn written(&self) -> Option<String> {
        self.as_ref()?.written()
    }
}

macro_rules! written {
    ($($($of:ty),+ => |$it:ident| $text:expr;)*) => {$($(
        impl Written for $of {
            fn written(&self) -> Option<String> {
                let $it = *self;
                Some($text.to_string())
            }
        }
    )+)*};
}

written! {
    u32 => |count| count;
    &Type => |of| of.name();
    MatrixShape => |it| format!(".m{}n{}{}", it.m, it.n, it.k.map_or(String::new(), |k| format!("k{k}")));
    Operand<'_>, Expression<'_>, Reference<'_> => |it| it.node().text();
    MemoryOperand<'_> => |it| Operand::from(it).node().text();
}

/// Compares each accessor of an instruction with the lookup by name, and lists those that found something.
struct Comparer<'a> {
    resolved: Resolved<'a>,
    found: BTreeSet<&'static str>,
}

#[expect(clippy::disallowed_methods, reason = "the other side of the comparison")]
impl Comparer<'_> {
    fn agree(&mut self, name: &'static str, typed: Option<String>, named: Option<&str>) {
        assert_eq!(typed.as_deref(), named, "`{name}` of {}", self.resolved.instruction().node().text());
        self.found.extend(named.map(|_| name));
    }

    fn flag(&mut self, name: &'static str, has: bool) {
        let written = self.resolved.instruction().modifiers().map(|it| it.text()).find(|&it| it == name);
        self.agree(name, has.then(|| name.into()), written);
    }

    fn choice(&mut self, name: &'static str, typed: Option<Modifier>) {
        // Old code may give `.const` a bank, as in `.const[2]`.
        let named = self.resolved.modifier(name).and_then(|it| it.split('[').next());
        self.agree(name, typed.map(|it| it.name().into()), named);
    }

    fn slot(&mut self, name: &'static str, typed: &dyn Written) {
        let (typed, named) = (typed.written(), self.resolved.modifier(name));
        let is_number = typed.as_ref().is_some_and(|it| !it.starts_with('.'));
        let named = named.map(|it| it.trim_matches(|letter: char| is_number && !letter.is_ascii_digit()));
        self.agree(name, typed, named);
    }

    fn operand(&mut self, name: &'static str, typed: &dyn Written) {
        self.agree(name, typed.written(), self.resolved.operand(name).map(|it| it.node().text()));
    }
}

/// Compares the accessors of each instruction in `code`, and adds the opcodes that had a view to `seen`.
fn compare_all(code: &str, is_valid: bool, seen: &mut BTreeSet<Opcode>) {
    let document = Document::parse(code);
    for resolved in document.instructions().filter_map(isa::resolve) {
        let typed = resolved.typed();
        if matches!(typed, Typed::Malformed) {
            // What both `ptxas` and the checker accept has a view.
            assert!(!is_valid || check(&document).iter().any(Diagnostic::is_error), "{code}");
            continue;
        }
        let mut visit = Comparer { resolved: resolved.clone(), found: BTreeSet::new() };
        include!(concat!(env!("OUT_DIR"), "/visit_accessors.rs"));
        // Every operand, and every modifier that was a choice, has an accessor.
        let slots = resolved.modifiers().map(|it| it.slot).filter(|it| it.modifiers().count() > 1);
        let mut names = slots.map(|it| it.name()).chain(resolved.operands().map(|it| it.slot.name()));
        assert_eq!(names.find(|name| !visit.found.contains(name)), None, "{code}");
        seen.insert(resolved.opcode());
    }
}

#[test]
fn every_accessor_agrees_with_the_lookup_by_name() {
    let mut seen = BTreeSet::new();
    for file in ["cases.tsv", "mutations.tsv"] {
        let path = format!("{}/../tests/conformance/{file}", env!("CARGO_MANIFEST_DIR"));
        for row in std::fs::read_to_string(path).unwrap().lines().skip(1) {
            let [_, _, _, verdict, _, code, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{row}")
            };
            compare_all(code, verdict == "accept", &mut seen);
        }
    }
    // The recorded cases lack the newest instructions.
    for example in Opcode::ALL.iter().flat_map(|opcode| opcode.notes().examples) {
        compare_all(example.code, true, &mut seen);
    }
    assert_eq!(Vec::from_iter(seen), Opcode::ALL);
}
