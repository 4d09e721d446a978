//! Anatomies, held against what runs really do.

use std::collections::{BTreeMap, BTreeSet};

use ptxplore_core::{
    Analysis, Document,
    accesses::Setting,
    anatomy::{Anatomy, BarrierKind, Region, Warps},
    sim::{EventKind, Launch, Machine, Options, Space, Status, SyncObject, Until},
    syntax::NodeId,
};

use crate::support::*;

fn anatomy(analysis: &Analysis, setting: Setting) -> Anatomy {
    let kernel = analysis.module(0).unwrap().functions().find(|it| it.is_entry()).unwrap();
    analysis.anatomy(kernel.node(), setting).finish().unwrap()
}

fn of_text(text: &str) -> Anatomy {
    anatomy(&Analysis::new(Document::parse(text)), Setting::default())
}

fn example(id: &str) -> Anatomy {
    of_text(&fixture(&format!("../../public/examples/{id}.ptx")))
}

fn roles(anatomy: &Anatomy) -> Vec<String> {
    anatomy.roles.iter().map(|role| format!("{}: {}", role.warps, role.name)).collect()
}

/// What the first cluster of a run does.
#[derive(Default)]
struct Deeds {
    warps: BTreeMap<NodeId, BTreeSet<usize>>,
    /// The first and last byte or column of each access: its instruction, whether it is in tensor memory, and whether it writes.
    spans: BTreeSet<(NodeId, bool, bool, u64, u64)>,
    mbarriers: BTreeSet<(NodeId, u64)>,
}

fn deeds(analysis: &Analysis, launch: &Launch) -> Deeds {
    let mut machine = Machine::new(analysis.module(0).unwrap(), launch, Options::default()).unwrap();
    let (blocks, mut deeds) = (machine.cluster(0), Deeds::default());
    // A run leaves gaps between its variables, each of a multiple of 1,024 bytes.
    let mut end = 0;
    let shared = machine.regions(0).into_iter().filter(|it| it.space == Space::Shared).map(|it| {
        let offset = end + it.address.wrapping_sub(end) % 1024;
        end = offset + it.size;
        (it.address, offset)
    });
    let shared: Vec<_> = shared.collect();
    let offset = |address: u64| {
        shared
            .iter()
            .rfind(|it| it.0 <= address % (1 << 24))
            .map(|it| address % (1 << 24) - it.0 + it.1)
            .unwrap()
    };
    let mut status = Status::Reached;
    while status == Status::Reached && machine.ended_blocks() == 0 {
        status = machine.run(Until::Step(machine.steps() + 1), 1);
        status = if status == Status::Running { Status::Reached } else { status };
        for event in machine.events().iter().filter(|it| blocks.contains(&it.warp.block) && it.lanes != 0) {
            let mut touch = |is_tensor, is_write, first, len| {
                deeds.spans.insert((event.instruction, is_tensor, is_write, first, first + len - 1))
            };
            match &event.kind {
                EventKind::Executed => {
                    _ = deeds.warps.entry(event.instruction).or_default().insert(event.warp.warp as usize)
                }
                EventKind::Accessed(access) if access.space == Space::Shared => {
                    for lane in (0..32).filter(|lane| event.lanes >> lane & 1 != 0) {
                        touch(false, access.is_write, offset(access.address(lane)), access.width().into());
                    }
                }
                &EventKind::Transferred { range, is_write } if range.space == Space::Shared => {
                    _ = touch(false, is_write, offset(range.address), range.len)
                }
                EventKind::TensorAccessed { cells, is_write, .. } => {
                    _ = touch(true, *is_write, cells.columns.start.into(), cells.columns.len() as u64)
                }
                &(EventKind::Arrived(SyncObject::Mbarrier(address))
                | EventKind::Passed(SyncObject::Mbarrier(address))) => {
                    deeds.mbarriers.insert((event.instruction, offset(address)));
                }
                _ => {}
            }
        }
    }
    deeds
}

fn lists(region: &Region, instruction: NodeId) -> bool {
    region.writers.iter().chain(&region.readers).any(|party| party.instructions.nodes.contains(&instruction))
}

#[test]
fn a_run_keeps_to_the_anatomy() {
    let (mut faults, mut counts) = (BTreeSet::new(), BTreeMap::<&str, usize>::new());
    for (name, analysis, launch) in launch_cases() {
        let kernel = launched_kernel(&analysis, &launch);
        let setting = launch.setting(kernel).unwrap();
        // The arguments are left out, as they are in a pasted kernel.
        let mut shape = Setting::default();
        (shape.block, shape.cluster) = (setting.block, setting.cluster);
        let anatomy = analysis.anatomy(kernel.node(), shape).finish().unwrap();
        let (flow, deeds) = (anatomy.flow(), deeds(&analysis, &launch));
        let text = |id| analysis.node(id).unwrap().preview(60);
        let mut fault = |id, what: &str| {
            faults.insert(format!(
                "{name}:{}: {what}: {}",
                analysis.node(id).unwrap().position().line,
                text(id)
            ))
        };
        let mut count = |what| *counts.entry(what).or_default() += 1;
        let is_unknown = |id| anatomy.unknown.iter().any(|it| it.instructions.nodes.contains(&id));
        count("kernels");
        for (&id, warps) in &deeds.warps {
            let Some(index) = flow.index_of(id) else { continue };
            let (expected, real) =
                (anatomy.warps_in(flow.block_of(index)), Warps::from_iter(warps.iter().copied()));
            if !expected.covers(real) {
                fault(id, &format!("{real}, and not {expected}"));
            }
            // A role that is said to multiply or to copy does so.
            let mut duties = anatomy
                .roles
                .iter()
                .flat_map(|role| &role.duties)
                .filter(|it| it.instructions.nodes.contains(&id));
            if name.contains("/modern/")
                && duties.any(|duty| {
                    (duty.activity.is_product() || duty.activity.name().starts_with("TMA"))
                        && !duty.warps.meets(real)
                })
            {
                fault(id, "a role never runs it");
            }
            count("instructions");
        }
        for &(id, is_tensor, _, first, last) in deeds.spans.iter().filter(|it| flow.index_of(it.0).is_some())
        {
            let regions = if is_tensor { &anatomy.tensor } else { &anatomy.shared };
            let is_housekeeping = ["mbarrier", "tcgen05.alloc", "tcgen05.dealloc", "clusterlaunch"]
                .iter()
                .any(|it| text(id).contains(it) && !text(id).contains("cp.async.bulk"));
            let is_inside = |it: &Region| it.start <= first && last < it.start + it.size && lists(it, id);
            // Allocations are counted from column 0 in both.
            if is_unknown(id) {
                count("accesses said to be unknown");
            } else if regions.iter().any(is_inside) {
                count("accesses in their regions");
            } else if !is_housekeeping {
                fault(id, "outside its regions");
            }
        }
        for &(id, offset) in
            deeds.mbarriers.iter().filter(|it| flow.index_of(it.0).is_some() && !is_unknown(it.0))
        {
            let mut own = anatomy
                .barriers
                .iter()
                .filter(|it| it.offsets.contains(&offset))
                .flat_map(|it| it.arrivals.iter().chain(&it.waits));
            if !own.any(|party| party.instructions.nodes.contains(&id)) {
                fault(id, &format!("not listed for the mbarrier at {offset}"));
            }
            count("uses of mbarriers");
        }
        let is_pipelined = name.contains("/modern/")
            && (anatomy.tile.is_some() || anatomy.barriers.iter().any(|it| it.kind == BarrierKind::Mbarrier));
        let stages = |name| anatomy.shared.iter().find(|it| it.name == name).map(|it| it.stages);
        if let Some((a, b)) = stages("A").zip(stages("B")).filter(|_| anatomy.headline.contains("stages")) {
            assert!(a == b || anatomy.tile.is_none(), "{name}: A has {a} stages, and B has {b}");
        }
        assert!(!is_pipelined || anatomy.unknown.is_empty(), "{name}: {:?}", anatomy.unknown);
    }
    println!("{counts:#?}");
    assert!(faults.is_empty(), "{}", Vec::from_iter(faults).join("\n"));
}

#[test]
fn every_kernel_of_the_corpus_has_one() {
    for (name, text) in samples() {
        let analysis = Analysis::new(Document::parse(text));
        for kernel in analysis
            .modules()
            .flat_map(|module| module.functions())
            .filter(|it| it.is_entry() && it.body().is_some())
        {
            let anatomy = analysis.anatomy(kernel.node(), Setting::default()).finish().expect(&name);
            let warps: Vec<_> = anatomy.roles.iter().flat_map(|role| role.warps.iter()).collect();
            assert_eq!(warps.len(), anatomy.threads.div_ceil(32) as usize, "{name}");
        }
    }
}

#[test]
fn a_plain_kernel_has_a_short_one() {
    let saxpy = example("saxpy");
    assert_eq!(saxpy.headline, "It loads, computes on floats and stores, with no matrix product.");
    assert!(
        saxpy.roles.len() == 1
            && saxpy.shared.is_empty()
            && saxpy.barriers.is_empty()
            && saxpy.loops.is_empty()
    );
    // 256 threads each load two floats, and make 16 fused multiply-adds.
    let turn = &example("matmul").loops[0];
    assert_eq!((turn.flops, turn.bytes_loaded, turn.bytes_stored), (Some(8192), Some(2048), Some(0)));
}

#[test]
fn a_specialised_kernel_has_its_roles_stages_and_handshakes() {
    let anatomy = example("blackwell");
    assert_eq!(
        anatomy.headline,
        "A 128 × 32 × 64 tile, f16 × f16 → f32, by tcgen05.mma, fed by TMA through 3 stages. Its warps have 3 roles."
    );
    assert_eq!(roles(&anatomy), ["warps 0–3: epilogue", "warp 4: load (TMA)", "warp 5: multiply"]);
    let stages: Vec<_> = anatomy
        .shared
        .iter()
        .filter(|it| it.matrix.is_some())
        .map(|it| (&*it.name, it.start, it.size, it.stages))
        .collect();
    assert_eq!(stages, [("A", 1024, 49152, 3), ("B", 50176, 12288, 3)]);
    let handshakes = anatomy.barriers.iter().filter(|it| it.kind == BarrierKind::Mbarrier);
    let handshakes: Vec<_> = handshakes
        .map(|it| {
            format!(
                "{} → {} → {}: {}",
                it.arrivals[0].warps,
                it.name,
                it.waits[0].warps,
                it.meaning().unwrap()
            )
        })
        .collect();
    assert_eq!(
        handshakes,
        [
            "warp 4 → full → warp 5: A and B are full",
            "warp 5 → empty → warp 4: A and B are free",
            "warp 5 → done → warps 0–3: accumulator is full"
        ]
    );
    assert_eq!(
        (anatomy.loops[0].flops, anatomy.loops[1].bytes_loaded),
        (Some(2 * 128 * 32 * 64), Some((128 + 32) * 64 * 2))
    );
}

const ENDS: &str = "LOAD: ld.global.u32 %r9, [%rd1]; ret; STORE: st.global.u32 [%rd1], 1; ret; IDLE: ret; }";

#[test]
fn roles_follow_a_table_in_shared_memory_unless_something_else_writes_it() {
    let kernel = |other: &str| {
        format!(
            ".extern .shared .b8 smem[]; .entry k(.param .u64 x) .reqntid 128 {{ T: .branchtargets LOAD, STORE, IDLE;
             ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; shr.u32 %r1, %r1, 5; mov.u32 %r2, smem; add.u32 %r2, %r2, %r1;
             st.shared.b32 [smem], 0x02010100; {other} bar.sync 0; ld.shared.u8 %r3, [%r2]; brx.idx %r3, T; {ENDS}"
        )
    };
    assert_eq!(roles(&of_text(&kernel(""))), ["warp 0: load", "warps 1–2: store", "warp 3: idle"]);
    assert_eq!(roles(&of_text(&kernel("st.shared.u8 [%r2], %r1;"))), ["warps 0–3: load + store"]);
}

#[test]
fn a_block_of_no_stated_size_is_large_enough_for_every_role() {
    let anatomy = of_text(&format!(
        ".entry k(.param .u64 x) {{ ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; setp.lt.u32 %p1, %r1, 256; @%p1 bra STORE; {ENDS}"
    ));
    assert_eq!(
        (anatomy.is_block_assumed, roles(&anatomy)),
        (true, vec!["warps 0–7: store".into(), "warps 8–11: load".into()])
    );
}

#[test]
fn a_stage_is_followed_through_nested_loops() {
    let anatomy = of_text(
        ".extern .shared .b8 smem[]; .entry k(.param .u32 n) .reqntid 32 { .reg .u32 %n, %s, %i, %base, %k, %a, %t; .reg .pred %p, %q;
         ld.param.u32 %n, [n]; mov.u32 %s, 0; mov.u32 %i, 0; mov.u32 %base, smem;
         TILE: mov.u32 %k, 0;
         STEP: mad.lo.u32 %a, %s, 8, %base; mbarrier.arrive.shared.b64 _, [%a+64];
         add.u32 %t, %s, 1; setp.eq.u32 %p, %t, 5; selp.u32 %s, 0, %t, %p; add.u32 %k, %k, 1; setp.lt.u32 %q, %k, %n; @%q bra STEP;
         add.u32 %i, %i, 1; setp.lt.u32 %q, %i, %n; @%q bra TILE; ret; }",
    );
    assert_eq!(anatomy.barriers[0].offsets, [64, 72, 80, 88, 96]);
}

#[test]
fn an_address_that_depends_on_data_is_said_to_be_unknown() {
    let anatomy = of_text(
        ".extern .shared .b8 smem[]; .entry k() { ld.global.u32 %r1, [%rd1]; mov.u32 %r2, smem; add.u32 %r1, %r1, %r2; st.shared.u32 [%r1], %r1; }",
    );
    assert!(anatomy.shared.is_empty());
    assert_eq!(anatomy.unknown[0].text, "The place in shared memory of 1 instruction is not known.");
}

/// A kernel of 128 threads. `%p1` holds in its first thread, and `%r3` counts the turns of a loop around `body`.
fn looping(body: &str) -> Anatomy {
    of_text(&format!(
        ".entry k(.param .u64 x, .param .u32 n) .reqntid 128 {{ .reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .f32 %f<9>; .reg .pred %p<9>;
         .shared .align 1024 .b8 buf[32768]; .shared .b64 full;
         ld.param.u64 %rd1, [x]; ld.param.u32 %r1, [n]; mov.u32 %r2, %tid.x; mov.u32 %r3, 0; setp.eq.u32 %p1, %r2, 0;
         @%p1 mbarrier.init.shared.b64 [full], 1;
         TURN: {body} add.s32 %r3, %r3, 1; setp.lt.s32 %p7, %r3, %r1; @%p7 bra TURN; ret; }}"
    ))
}

const BOX: &str = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes";

#[test]
fn a_turn_counts_what_its_threads_really_do() {
    let product =
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %rd2, %rd3, 1, 1, 1, 0, 0;";
    let either = format!("setp.eq.u32 %p2, %r3, 0; @%p2 {product} @!%p2 {product}");
    assert_eq!(looping(&either).tile, Some([64, 8, 16]));
    let pair = format!(
        "mov.u32 %r5, %cluster_ctarank; setp.eq.and.u32 %p3, %r5, 0, %p1; @%p3 mbarrier.arrive.expect_tx.shared.b64 _, [full], 8192;
         @%p1 {BOX}.cta_group::2 [buf], [%rd1, {{%r3}}], [full];"
    );
    for (body, figures) in [
        (&*either, "16384 FLOPs"),
        (&pair, "4096 bytes loaded"),
        (
            "setp.lt.u32 %p2, %r2, 16; @%p2 st.global.u32 [%rd1], 0; @!%p2 st.global.u32 [%rd1], 1;",
            "512 bytes stored",
        ),
        ("elect.sync _|%p2, -1; @%p2 st.global.u32 [%rd1], 0;", "16 bytes stored"),
        ("cp.async.bulk.global.shared::cta.bulk_group [%rd1], [buf], 256;", "32768 bytes stored"),
        (
            "@%p1 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [buf], [buf+64], 64, [full];",
            "no FLOPs, and no global memory",
        ),
        (
            "mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {%r4, %r5, %r6, %r7}, {%r1, %r1}, {%r1, %r1}, {%r4, %r5, %r6, %r7};",
            "8192 FLOPs",
        ),
        ("tex.1d.v4.f32.s32 {%f1, %f2, %f3, %f4}, [%rd1, {%r3}];", "bytes loaded not known"),
    ] {
        assert_eq!(looping(body).loops[0].figures(|count| count.to_string()), figures, "{body}");
    }
    assert!(looping("ld.acquire.gpu.global.u32 %r1, [%rd1];").loops.is_empty());
}

#[test]
fn a_barrier_needs_only_what_is_known() {
    let announce =
        |how: &str| format!("@%p1 mbarrier.{how} [full], 4096; @%p1 {BOX} [buf], [%rd1, {{%r3}}], [full];");
    let last = announce("arrive.expect_tx.shared.b64 _,");
    assert_eq!(looping(&last).barriers[0].need(), "1 arrival and 4096 bytes");
    assert_eq!(looping(&(announce("expect_tx.shared.b64") + &last)).barriers[0].expected_bytes, None);
    assert_eq!(looping("bar.sync 1, %r1;").barriers[1].need(), "an unknown count");
}

#[test]
fn a_role_has_the_registers_that_its_own_warps_ask_for() {
    let (less, more) = ("setmaxnreg.dec.sync.aligned.u32 40;", "setmaxnreg.inc.sync.aligned.u32 232;");
    for setting in [
        format!("@%p1 {less} @!%p1 {more}"),
        format!("@%p1 bra LESS; {more} bra MEET; LESS: {less} MEET: bar.sync 0;"),
    ] {
        let anatomy = of_text(&format!(
            ".entry k(.param .u64 x) .reqntid 384 .maxnreg 168 {{ ld.param.u64 %rd1, [x]; mov.u32 %r1, %tid.x; setp.lt.u32 %p1, %r1, 128;
             {setting} @!%p1 bra STORE; {ENDS}"
        ));
        assert_eq!(Vec::from_iter(anatomy.roles.iter().map(|it| it.registers)), [Some(40), Some(232)]);
    }
}

#[test]
fn too_many_barriers_are_said_to_be_left_out() {
    let anatomy = looping(&"bar.sync 0;".repeat(5000));
    assert!(anatomy.barriers.is_empty());
    assert!(anatomy.unknown[0].text.starts_with("The barriers are left out"));
}

#[test]
fn loads_of_the_same_bytes_go_with_the_stores_before_them() {
    let anatomy = looping(
        ".extern .shared .align 16 .b8 smem[]; mov.u32 %r4, smem; mad.lo.u32 %r5, %r2, 16, %r4; add.u32 %r6, %r2, %r4;
         stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r5], {%r1, %r1, %r1, %r1}; bar.sync 0; ld.shared.u32 %r7, [%r5]; bar.sync 0;
         st.shared.u8 [%r6], %r7; bar.sync 0; ld.shared.u8 %r8, [%r6];",
    );
    let scratch = anatomy.shared.iter().filter(|it| it.name.starts_with("scratch"));
    let loads = |it: &Region| it.readers.iter().map(|it| it.instructions.nodes.len()).sum::<usize>();
    assert_eq!(Vec::from_iter(scratch.map(|it| (it.size, loads(it)))), [(2048, 1), (128, 1)]);
}

#[test]
fn a_multicast_to_one_address_has_the_bytes_that_are_expected() {
    let region = |address: &str| {
        let anatomy = looping(&format!(
            ".extern .shared .align 1024 .b8 smem[]; .reg .b16 %rs1; mov.u32 %r4, smem; mov.u32 %r5, %cluster_ctarank;
             and.b32 %r5, %r5, 1; mad.lo.u32 %r5, %r5, 4096, %r4; @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [full], 8192;
             @%p1 {BOX}.multicast::cluster [{address}], [%rd1, {{%r3}}], [full], %rs1;"
        ));
        anatomy.shared.iter().find(|it| it.name == "input").map(|it| (it.size, it.is_size_known)).unwrap()
    };
    assert_eq!(region("%r4"), (8192, true));
    assert!(!region("%r5").1);
}
