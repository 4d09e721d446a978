//! Passing events to the race detector, and turning its races into warnings.

use alloc::{format, string::String};

use super::races::{AccessKind, RecordedAccess};
use crate::sim::{
    Event, EventKind, FaultKind, Site, Space,
    lanes::{each_lane, has_lane},
    program::Program,
    run::{block::Block, cluster::Cluster, log::Log},
};

pub(super) fn observe(cluster: &mut Cluster, program: &Program, log: &mut Log, event: &Event) {
    let warp = cluster.rank_of(event.warp.block) * program.warps_per_block() + event.warp.warp as usize;
    let Some(races) = &mut cluster.races else { return };
    match event.kind {
        EventKind::Accessed(ref access) if access.space == Space::Shared => {
            let kind = AccessKind { is_write: access.is_write, is_strong: access.is_strong };
            for lane in each_lane(event.lanes) {
                let later =
                    RecordedAccess { time: 0, pc: event.pc as u32, thread: (32 * warp + lane) as u16, kind };
                let (address, is_unchanged) = (access.addresses[lane], has_lane(access.unchanged, lane));
                if let Some((earlier, address)) =
                    races.record(address, access.width as usize, later, is_unchanged)
                {
                    report(&cluster.blocks, program, log, [later, earlier], address);
                }
            }
        }
        EventKind::Arrived(object) => races.arrive(warp, object),
        EventKind::Advanced(object) => races.advance(object),
        EventKind::Passed(object) => races.pass(warp, object),
        EventKind::Converged => races.sync_lanes(warp, event.lanes),
        EventKind::Released => races.publish(warp),
        EventKind::Acquired => races.acquire_published(warp),
        _ => {}
    }
}

#[cold]
fn report(blocks: &[Block], program: &Program, log: &mut Log, accesses: [RecordedAccess; 2], address: u64) {
    let ([later, earlier], threads) = (accesses, 32 * program.warps_per_block());
    let [site, other] = accesses.map(|access| {
        let thread = usize::from(access.thread);
        program.site(access.pc as usize, blocks[thread / threads].index, thread % threads).at(address)
    });
    if !log.is_new_warning(FaultKind::Race, site, Some(other)) {
        return;
    }
    let is_remote = site.block != other.block;
    let description = format!(
        "{} {}, which thread {}{} {} on line {}, with no barrier in between",
        if later.kind.is_write { "writes" } else { "reads" },
        program.describe_shared(address),
        Site::coordinates(other.thread),
        if is_remote { format!(" of block {}", Site::coordinates(other.block)) } else { String::new() },
        if earlier.kind.is_write { "wrote" } else { "read" },
        other.line,
    );
    let help = match (later.pc == earlier.pc, site.warp == other.warp) {
        (true, _) => {
            "Only one of the values is kept, and nothing says which. Give each thread its own place, or use an atomic."
        }
        (_, true) => {
            "Even the lanes of one warp need not run in step. Put `bar.warp.sync` or `bar.sync` between the two accesses."
        }
        _ if is_remote => {
            "`bar.sync` orders only one block. Put the cluster's barrier, or an mbarrier, between the two."
        }
        _ => "Warps run in any order, so either access may come first. Put `bar.sync` between the two.",
    };
    log.warnings.push(*site.fault(FaultKind::Race, &description).with_help(help).with_other(other));
}
