//! Clusters, their shared memory and barrier, and grids whose blocks work together.

use ptxplore_core::{
    Document,
    sim::{Argument, Buffer, ElementType, FaultKind, Fill, Launch, Machine, Options, Status, Until},
};

use super::{each, kernel, words};

const SYNC: &str = "barrier.cluster.arrive; barrier.cluster.wait;";

#[test]
fn the_special_registers_place_each_block_in_its_cluster() {
    let registers = ["clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid"]
        .into_iter()
        .flat_map(|name| ["x", "y", "z"].map(|axis| format!("%{name}.{axis}")))
        .chain(["%cluster_ctarank", "%cluster_nctarank"].map(String::from));
    let stores: String = registers
        .enumerate()
        .map(|(index, name)| format!("mov.u32 %r2, {name}; st.global.u32 [%rd1+{}], %r2;", 4 * index))
        .collect();
    let document = Document::parse(format!(
        ".version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 out) {{ ld.param.u64 %rd1, [out];
         mov.u32 %r1, %ctaid.z; mov.u32 %r2, %ctaid.y; mad.lo.u32 %r1, %r1, 6, %r2; mov.u32 %r2, %ctaid.x;
         mad.lo.u32 %r1, %r1, 4, %r2; mad.wide.u32 %rd1, %r1, 56, %rd1; {stores} }}"
    ));
    let mut launch = Launch::new("k");
    (launch.grid, launch.cluster) = ([4, 6, 2], Some([2, 3, 1]));
    launch.args.push(Argument::Buffer(Buffer::new("out", ElementType::U32, 48 * 14, Fill::Zeros)));
    let mut machine = Machine::new(document.module(0).unwrap(), &launch, Options::default()).unwrap();
    assert_eq!(machine.run(Until::End, u64::MAX), Status::Finished);
    for (block, found) in (0..).zip(words(&machine).chunks(14)) {
        let (x, y, z) = (block % 4, block / 4 % 6, block / 24);
        assert_eq!(found, [x / 2, y / 3, z, 2, 2, 2, x % 2, y % 3, 0, 2, 3, 1, x % 2 + y % 3 * 2, 6]);
    }
    assert_eq!(machine.cluster(7), [2, 3, 6, 7, 10, 11]);
}

#[test]
fn only_a_launch_with_clusters_has_explicit_ones() {
    let kernel = kernel(1, "mov.pred %p1, %is_explicit_cluster; selp.u32 %r0, 1, 0, %p1;");
    assert_eq!([kernel.results(), kernel.in_clusters_of(1).results()], [[0], [1]]);
}

#[test]
fn a_block_reads_its_neighbours_shared_memory_by_either_kind_of_address() {
    let reads = [
        "mov.u32 %r3, word; mapa.shared::cluster.u32 %r3, %r3, %r2; ld.shared::cluster.u32 %r0, [%r3];
         getctarank.shared::cluster.u32 %r4, %r3;",
        "cvta.shared.u64 %rd1, word; mapa.u64 %rd1, %rd1, %r2; ld.u32 %r0, [%rd1]; getctarank.u64 %r4, %rd1;",
    ];
    for read in reads {
        let body = format!(
            ".shared .u32 word; mov.u32 %r1, %ctaid.x; st.shared.u32 [word], %r1; {SYNC}
             mov.u32 %r2, %cluster_ctarank; add.u32 %r2, %r2, 1; and.b32 %r2, %r2, 3; {read}
             mad.lo.u32 %r0, %r4, 100, %r0; {SYNC}"
        );
        let expected = each(8, |block| block / 4 * 4 + (block + 1) % 4 * 101);
        assert_eq!(kernel(1, &body).blocks(8).in_clusters_of(4).results(), expected);
    }
}

#[test]
fn a_shared_address_has_the_rank_from_bit_24() {
    let body = ".shared .u32 word; mov.u32 %r0, word; shr.u32 %r0, %r0, 24;
        cvta.shared.u64 %rd1, word; mapa.u64 %rd1, %rd1, 0;
        isspacep.shared %p1, %rd1; @%p1 add.u32 %r0, %r0, 10;
        isspacep.shared::cluster %p1, %rd1; @%p1 add.u32 %r0, %r0, 100;";
    assert_eq!(kernel(1, body).blocks(4).in_clusters_of(2).results(), [110, 101, 110, 101]);
}

#[test]
fn an_address_in_another_block_needs_that_block_and_the_cluster_space() {
    let body =
        |read| format!(".shared .u32 word; mov.u32 %r1, word; mapa.shared::cluster.u32 %r1, %r1, 1; {read}");
    let fault = kernel(1, &body("ld.shared.u32 %r0, [%r1];")).blocks(2).in_clusters_of(2).fault();
    assert!(fault.message.contains("in the block of rank 1), which is not in its own block"), "{fault:?}");
    let fault = kernel(1, &body("ld.shared::cluster.u32 %r0, [%r1];")).blocks(2).fault();
    assert_eq!(fault.kind, FaultKind::OutOfBounds);
    assert!(fault.help.unwrap().contains("the cluster does not have"));
}

#[test]
fn a_blocks_barrier_does_not_order_another_block() {
    let body = ".shared .u32 word; mov.u32 %r1, %ctaid.x; st.shared.u32 [word], %r1; bar.sync 0;
        mov.u32 %r2, word; mapa.shared::cluster.u32 %r2, %r2, 0; ld.shared::cluster.u32 %r0, [%r2];";
    let machine = kernel(1, body).blocks(2).in_clusters_of(2).finish();
    let [warning, second] = machine.warnings() else { panic!("{:?}", machine.warnings()) };
    assert_eq!(second.kind, FaultKind::Lifetime);
    assert_eq!(
        (warning.kind, warning.site.block[0], warning.other.unwrap().block[0]),
        (FaultKind::Race, 1, 0)
    );
}

#[test]
fn the_clusters_barrier_counts_the_threads_that_have_not_ended() {
    let body = format!("setp.ge.u32 %p1, %t, 40; @%p1 bra END; {SYNC} {SYNC} mov.u32 %r0, 1;");
    assert_eq!(kernel(70, &body).blocks(2).in_clusters_of(2).results(), each(140, |t| (t % 70 < 40).into()));

    let fault = kernel(2, "barrier.cluster.wait;").blocks(2).in_clusters_of(2).fault();
    assert!(fault.message.ends_with("the cluster's barrier, where 4 threads did not arrive."), "{fault:?}");
    let twice = kernel(1, "barrier.cluster.arrive; barrier.cluster.arrive;").fault();
    assert_eq!(twice.kind, FaultKind::Undefined);
}

#[test]
fn asynchronous_stores_and_reductions_report_to_the_other_block() {
    let body = format!(
        ".shared .align 16 .u32 box[4]; .shared .b64 full; mov.u32 %r1, %cluster_ctarank; xor.b32 %r2, %r1, 1;
         mbarrier.init.shared.b64 [full], 1; st.shared.u32 [box+8], 100; {SYNC}
         mov.u32 %r3, box; mapa.shared::cluster.u32 %r3, %r3, %r2; mov.u32 %r4, full; mapa.shared::cluster.u32 %r4, %r4, %r2;
         mov.u32 %r5, 20; st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.u32 [%r3], {{%r1, %r5}}, [%r4];
         red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%r3+8], 300, [%r4];
         mbarrier.arrive.expect_tx.shared.b64 _, [full], 12;
         WAIT: mbarrier.try_wait.parity.shared.b64 %p1, [full], 0; @!%p1 bra WAIT;
         ld.shared.v2.u32 {{%r5, %r6}}, [box]; ld.shared.u32 %r0, [box+8]; add.u32 %r0, %r0, %r5; add.u32 %r0, %r0, %r6; {SYNC}"
    );
    assert_eq!(kernel(1, &body).blocks(2).in_clusters_of(2).results(), [421, 420]);

    let early = body.replace("WAIT: ", "ld.shared.u32 %r0, [box]; st.global.u32 [%out], %r0; WAIT: ");
    let machine = kernel(1, &early).blocks(2).in_clusters_of(2).finish();
    assert_eq!(machine.warnings()[0].kind, FaultKind::UnwrittenShared);
}

#[test]
fn st_bulk_zeroes_shared_memory() {
    let body = ".shared .align 8 .u32 words[4]; st.shared.u32 [words+8], 7; mov.u32 %r1, words;
        st.bulk.shared::cta [%r1], 8, 0;
        ld.shared.u32 %r0, [words+4]; ld.shared.u32 %r1, [words+8]; add.u32 %r0, %r0, %r1;";
    assert_eq!(kernel(1, body).with_header(".version 8.8 .target sm_100").results(), [7]);
}

#[test]
fn a_cluster_takes_the_work_of_those_that_it_cancels() {
    // Each block writes its own index, plus 1, for every block whose work it does.
    let body = format!(
        ".shared .align 16 .b8 answer[16]; .shared .b64 full; .reg .b128 %q; mbarrier.init.shared.b64 [full], 1;
         mov.u32 %r1, %cluster_ctarank; setp.eq.u32 %p3, %r1, 0; mov.u32 %r0, %ctaid.x; add.u32 %r0, %r0, 1; mov.u32 %r2, 0;
         NEXT: {SYNC} mbarrier.arrive.expect_tx.shared.b64 _, [full], 16;
         @%p3 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [answer], [full];
         WAIT: mbarrier.try_wait.parity.shared.b64 %p1, [full], %r2; @!%p1 bra WAIT; xor.b32 %r2, %r2, 1;
         ld.shared.b128 %q, [answer]; clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p2, %q; @!%p2 bra END;
         clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {{%r3, %r4, _, _}}, %q;
         clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r5, %q; add.u32 %r3, %r3, %r4; add.u32 %r3, %r3, %r5;
         mad.wide.u32 %rd1, %r3, 2, %out; st.global.u32 [%rd1], %r0; bra NEXT;"
    );
    let kernel = kernel(1, &body).with_header(".version 8.8 .target sm_100a").blocks(6).in_clusters_of(2);
    assert_eq!(kernel.results(), [1, 2, 1, 2, 1, 2]);
    assert_eq!(kernel.finish().ended_blocks(), 6);
}

#[test]
fn a_cooperative_grid_meets_at_a_counter_in_its_workspace() {
    let body = "mov.u32 %r1, %envreg2; mov.u32 %r2, %envreg1; mov.b64 %rd1, {%r1, %r2};
        atom.add.u32 %r3, [%rd1+4], 1; WAIT: ld.acquire.gpu.u32 %r0, [%rd1+4]; setp.lt.u32 %p1, %r0, 200; @%p1 bra WAIT;";
    let machine = kernel(1, body).blocks(200).finish();
    assert_eq!(words(&machine), [200; 200]);
    assert!(machine.steps() < 200 * 50, "{} steps", machine.steps());
}
