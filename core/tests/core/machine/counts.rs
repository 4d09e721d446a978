//! Sectors and bank conflicts, against worked examples.

use ptxplore_core::sim::{Access, Profile, WarpId};

use super::kernel;

/// One warp loads `bytes` for each lane, the lanes being `stride` such elements apart.
fn load(space: &str, bytes: u32, stride: u32, offset: u32) -> (Access, Profile) {
    let values = match bytes {
        1 => "u8 %r1",
        4 => "u32 %r1",
        8 => "u64 %rd2",
        _ => "v4.u32 {%r1, %r2, %r3, %r4}",
    };
    let before = format!(".{space} .align 128 .b8 data[32768];");
    let body = format!(
        "mov.u64 %rd1, data; mad.wide.u32 %rd1, %t, {}, %rd1; ld.{space}.{values}, [%rd1 + {offset}];",
        bytes * stride
    );
    let kernel = kernel(32, &body).after(&before).with_history();
    let id = kernel.document().instructions().filter(|it| it.opcode() == "ld").last().unwrap().node().id();
    let machine = kernel.finish();
    let profile = machine.profiles().find(|&(instruction, _)| instruction == id).unwrap().1;
    (machine.latest_access(WarpId::default(), id).unwrap().clone(), profile)
}

#[test]
fn an_access_tells_its_bytes_its_banks_and_whether_it_is_wasteful() {
    let global = |stride, offset| {
        let (access, profile) = load("global", 4, stride, offset);
        (access.bytes_used(), profile.mean_sectors(), access.is_wasteful())
    };
    assert_eq!(global(1, 4), (128, Some(5.0), false));
    assert_eq!(global(2, 0), (128, Some(8.0), true));
    assert_eq!(global(0, 0), (4, Some(1.0), false));

    let (access, profile) = load("shared", 4, 2, 0);
    assert_eq!(access.words_by_bank()[..], [2, 0].repeat(16));
    assert_eq!(
        (access.is_wasteful(), profile.mean_conflicts(), profile.mean_sectors()),
        (true, Some(1.0), None)
    );
}

#[test]
fn sectors_match_worked_examples() {
    for (bytes, stride, offset, sectors) in [
        (4, 1, 0, 4),
        (4, 1, 4, 5),
        (4, 2, 0, 8),
        (4, 32, 0, 32),
        (4, 0, 0, 1),
        (1, 1, 0, 1),
        (8, 1, 0, 8),
        (16, 1, 0, 16),
    ] {
        let (access, profile) = load("global", bytes, stride, offset);
        assert_eq!(
            (access.sectors().len() as u64, profile.sectors),
            (sectors, sectors),
            "{bytes} × {stride}"
        );
        assert_eq!((profile.executions, profile.active_lanes, profile.global_accesses), (1, 32, 1));
    }
}

#[test]
fn bank_conflicts_match_worked_examples() {
    // The ways, the passes, and the least passes.
    for (bytes, stride, expected) in [
        (4, 1, (1, 1, 1)),
        (4, 2, (2, 2, 1)),
        (4, 32, (32, 32, 1)),
        (4, 33, (1, 1, 1)),
        (4, 0, (1, 1, 1)),
        (1, 1, (1, 1, 1)),
        (1, 64, (16, 16, 1)),
        (8, 1, (1, 2, 2)),
        (8, 2, (2, 4, 2)),
        (8, 16, (16, 32, 2)),
        (16, 1, (1, 4, 4)),
        (16, 2, (2, 8, 4)),
        (16, 8, (8, 32, 4)),
    ] {
        let (access, profile) = load("shared", bytes, stride, 0);
        let found = access.conflicts();
        assert_eq!((found.ways, found.passes, found.least_passes), expected, "{bytes} × {stride}");
        assert_eq!((profile.worst_ways, profile.conflicts), (expected.0, u64::from(expected.1 - expected.2)));
    }
}

#[test]
fn what_no_thread_ran_is_listed_in_runs() {
    let body = "setp.gt.u32 %p1, %t, 100; @%p1 exit; @!%p1 bra SKIP;
        add.u32 %r0, %r0, 1;
        call never;
        SKIP: mov.u32 %r1, 1;
        @%p1 mov.u32 %r0, 2;";
    let kernel = kernel(32, body).after(".func never() { ret; }");
    let unreached = kernel.finish().unreached();
    let runs: Vec<_> = unreached.iter().map(|run| (run.first_line, run.last_line, run.count)).collect();
    assert_eq!(runs, [(1, 1, 1), (3, 4, 2), (6, 6, 1)]);
    assert_eq!(kernel.document().node(unreached[1].first).unwrap().text(), "add.u32 %r0, %r0, 1;");
}
