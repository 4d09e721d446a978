//! Moving back and forth along a run.

use fastrand::Rng;
use ptxplore_core::sim::{Machine, Status, Until, WarpId};

use super::{Kernel, kernel};

/// Divergent loops, calls, a race, a barrier, a lock and at last a fault, over several checkpoints.
fn busy() -> Kernel<'static> {
    let before = ".global .u32 lock, total;
        .func (.reg .b32 y) mix(.reg .b32 x) { .local .u32 own; st.local.u32 [own], x; ld.local.u32 y, [own]; mad.lo.u32 y, y, 3, 1; }";
    let body = ".shared .u32 tile[64]; mov.u32 %r7, tile; mad.lo.u32 %r8, %t, 4, %r7; mul.lo.u32 %r1, %t, 3;
        LOOP: call (%r0), mix, (%r0); st.shared.u32 [%r8], %r0; ld.shared.u32 %r2, [tile]; st.global.u32 [%out], %r2;
        setp.gt.u32 %p1, %r1, 0; sub.u32 %r1, %r1, 1; @%p1 bra LOOP; bar.sync 0;
        SPIN: atom.global.cas.b32 %r1, [lock], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra SPIN;
        atom.global.add.u32 %r0, [total], 1; atom.global.exch.b32 %r1, [lock], 0; setp.eq.u32 %p1, %r0, 143; @%p1 trap;";
    kernel(48, body).after(before).blocks(3).with_history()
}

/// All that can be seen of a machine.
fn look(machine: &Machine) -> String {
    let profiles: Vec<_> = machine.profiles().collect();
    let mut seen = format!("{} {:?} {:?} {profiles:?}", machine.steps(), machine.fault(), machine.warnings());
    for block in 0..machine.blocks() {
        for region in machine.regions(block) {
            seen += &format!("{region:?} {:?} {:?}", machine.bytes(&region), machine.last_write(&region));
        }
        for warp in (0..machine.warps_per_block()).map(|warp| WarpId::new(block, warp)) {
            let accesses: Vec<_> = profiles.iter().map(|&(id, _)| machine.latest_access(warp, id)).collect();
            seen += &format!("{:?} {:?} {accesses:?}", machine.warp(warp), machine.registers(warp));
        }
    }
    seen
}

#[test]
fn stepping_back_and_forward_reproduces_each_state() {
    let (mut rng, mut wanderer, mut straight) = (Rng::with_seed(6), busy().start(), busy().start());
    assert_eq!(wanderer.run(Until::End, u64::MAX), Status::Faulted);
    let end = wanderer.steps();
    let mut steps: Vec<_> = (0..30).map(|_| rng.u64(..end)).chain([0, 2047, 2048, end - 1, end]).collect();
    steps.sort_unstable();
    let mut visit = |step| {
        straight.run(Until::Step(step), u64::MAX);
        (step, look(&straight))
    };
    let mut states: Vec<_> = steps.into_iter().map(&mut visit).collect();
    rng.shuffle(&mut states);
    for (step, state) in states {
        wanderer.rewind(step);
        assert!(step - wanderer.steps() < end / 2, "no checkpoint is near step {step}");
        while wanderer.run(Until::Step(step), rng.u64(..200)) == Status::Running {}
        assert!(look(&wanderer) == state, "step {step} differs");
    }
}

#[test]
fn the_options_do_not_change_the_run() {
    let mut plain = busy();
    (plain.options.keep_history, plain.options.detect_races) = (false, false);
    let [watched, plain] = [busy(), plain].map(|kernel| {
        let mut machine = kernel.start();
        machine.run(Until::End, u64::MAX);
        (machine.steps(), super::words(&machine), machine.fault().cloned())
    });
    assert_eq!(watched, plain);
}
