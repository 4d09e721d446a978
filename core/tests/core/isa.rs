//! The instruction set through the library: listing it, and resolving instructions.

use ptxplore_core::{
    Document,
    isa::{
        self, Architecture, Class, Effect, Opcode, Proxy, RegisterVariation, Resolved, SpecialRegister, Type,
        Variation,
    },
    syntax::ast::Reference,
};

pub fn resolved<T>(text: &str, read: impl Fn(Resolved<'_>) -> T) -> T {
    read(isa::resolve(Document::parse(text).instructions().next().unwrap()).unwrap())
}

fn reads_and_writes(text: &str) -> [String; 2] {
    let join =
        |names: Vec<Reference<'_>>| names.iter().map(|name| name.node().text()).collect::<Vec<_>>().join(" ");
    resolved(text, |resolved| [join(resolved.reads()), join(resolved.writes())])
}

#[test]
fn metadata_is_there_without_a_parse() {
    assert!(Opcode::ALL.is_sorted_by_key(|opcode| opcode.name()));
    assert_eq!(Opcode::from_name("cp.async.wait_all"), Some(Opcode::CpAsyncWaitAll));
    assert!(
        Opcode::Bra
            .forms()
            .iter()
            .all(|form| form.has_effect(Effect::Branch) && form.class() == Class::Control)
    );
    assert_eq!(Type::from_name(".f16x2").unwrap().bits(), 32);
    assert_eq!(SpecialRegister::from_name("%clock64").unwrap().value_type().name(), ".u64");
    assert_eq!(Opcode::CpAsyncWaitAll.forms()[0].needs().to_string(), "PTX 7.0, sm_80 or newer");
}

#[test]
fn a_target_includes_what_its_suffix_allows() {
    let includes = |target, feature| {
        Architecture::from_name(target).unwrap().includes(Architecture::from_name(feature).unwrap())
    };
    assert!(
        includes("sm_90a", "sm_80") && includes("sm_103a", "sm_100f") && includes("compute_103f", "sm_100f")
    );
    assert!(
        !includes("sm_100a", "sm_90a") && !includes("sm_103", "sm_100f") && !includes("sm_120f", "sm_100f")
    );
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it tests them")]
fn slots_are_named_whatever_the_order_of_the_modifiers() {
    for text in ["ld.global.v2.f32 {%f1, %f2}, [%rd1];", "ld.f32.v2.global {%f1, %f2}, [%rd1];"] {
        resolved(text, |load| {
            assert_eq!(
                (load.opcode(), load.modifier("space"), load.modifier("type")),
                (Opcode::Ld, Some(".global"), Some(".f32"))
            );
            assert_eq!(load.operand("a").unwrap().node().text(), "[%rd1]");
        });
    }
    resolved("cvt.rn.f16.f32 %rs1, %f1;", |cvt| {
        assert_eq!([cvt.modifier("dtype"), cvt.modifier("atype")], [Some(".f16"), Some(".f32")])
    });
}

#[test]
fn reads_and_writes_follow_the_roles() {
    assert_eq!(reads_and_writes("@%p1 st.global.u32 [%rd1+4], %r2;"), ["%p1 %rd1 %r2", ""]);
    assert_eq!(reads_and_writes("setp.lt.and.s32 %p1|%p2, %r1, 3, !%p3;"), ["%r1 %p3", "%p1 %p2"]);
    assert_eq!(reads_and_writes("mov.b64 {%r1, _}, %rd1;"), ["%rd1", "%r1"]);
    assert_eq!(reads_and_writes("mov.u32 %r1, %tid.x;"), ["%tid.x", "%r1"]);
    assert_eq!(reads_and_writes("bra DONE;"), ["", ""]);
    assert_eq!(reads_and_writes("call (result), f, (first);"), ["first", "result"]);
    let accumulate =
        "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, %rd2, 1, 1, 1, 0, 0;";
    assert_eq!(reads_and_writes(accumulate), ["%r1 %r2 %rd1 %rd2", "%r1 %r2"]);
}

#[test]
fn spelling_chooses_between_forms_that_differ_only_in_a_predicate() {
    let last_operand = |text| resolved(text, |copy| copy.operands().last().unwrap().slot.name());
    assert_eq!(last_operand("cp.async.cg.shared.global [%r1], [%rd1], 16, %p1;"), "ignore_src");
    assert_eq!(last_operand("cp.async.cg.shared.global [%r1], [%rd1], 16, %r2;"), "src_size");
}

#[test]
fn what_names_no_form_does_not_resolve() {
    let document = Document::parse("frobnicate.u32 %r1; add.wide.u32 %r1, %r2, %r3;");
    assert_eq!(document.instructions().filter_map(isa::resolve).count(), 0);
}

#[test]
fn the_carry_flag_follows_the_modifiers() {
    let carry = |mnemonic| resolved(&format!("{mnemonic};"), |it| (it.reads_carry(), it.writes_carry()));
    assert_eq!(["add.u32", "mad.lo.u32"].map(carry), [(false, false); 2]);
    assert_eq!(["add.cc.u32", "sub.cc.u32", "mad.lo.cc.u32"].map(carry), [(false, true); 3]);
    assert_eq!(["addc.u32", "subc.u32", "madc.hi.u32"].map(carry), [(true, false); 3]);
    assert_eq!(["addc.cc.u32", "subc.cc.u32", "madc.hi.cc.u32"].map(carry), [(true, true); 3]);
}

#[test]
fn results_vary_by_thread_as_the_records_say() {
    let variation = |mnemonic| resolved(&format!("{mnemonic};"), |it| it.variation());
    assert_eq!(["bar.red.popc.u32", "barrier.red.and.pred"].map(variation), [Variation::Uniform; 2]);
    for mnemonic in ["addc.u32", "ld.global.u32", "ld.weak.shared.u32", "ld.global.nc.f32", "ld.param.u64"] {
        assert_eq!(variation(mnemonic), Variation::FollowsOperands, "{mnemonic}");
    }
    let loads = ["ld.u32", "ld.local.u32", "ld.volatile.global.u32", "ld.acquire.gpu.global.u32"];
    let others = ["atom.add.u32", "shfl.sync.up.b32", "activemask.b32", "call", "mbarrier.try_wait.b64"];
    for mnemonic in loads.into_iter().chain(others) {
        assert_eq!(variation(mnemonic), Variation::PerThread, "{mnemonic}");
    }
    let register = |name| SpecialRegister::from_name(name).unwrap().variation();
    assert_eq!(["%ctaid", "%ntid", "%nsmid"].map(register), [RegisterVariation::Uniform; 3]);
    assert_eq!(["%tid", "%warpid", "%lanemask_lt"].map(register), [RegisterVariation::ThreadIndex; 3]);
    assert_eq!(["%clock64", "%pm3_64", "%smid"].map(register), [RegisterVariation::Changing; 3]);
}

#[test]
fn an_access_has_a_proxy() {
    for (mnemonic, proxy) in [
        ("st.shared.u32", Some(Proxy::Generic)),
        ("cp.async.ca.shared.global", Some(Proxy::Generic)),
        ("cp.async.bulk.global.shared::cta.bulk_group", Some(Proxy::Async)),
        ("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16", Some(Proxy::Async)),
        ("ld.global.nc.f32", Some(Proxy::Texture)),
        ("suld.b.1d.b32.trap", Some(Proxy::Surface)),
        ("tcgen05.ld.sync.aligned.32x32b.x1.b32", None),
        ("mbarrier.pending_count.b64", None),
        ("fence.proxy.async", None),
    ] {
        assert_eq!(resolved(&format!("{mnemonic};"), |it| it.proxy()), proxy, "{mnemonic}");
    }
}
