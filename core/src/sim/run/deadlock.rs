//! Explaining a deadlock: who waits for what, what has arrived, and who could have supplied the rest.

use alloc::{
    boxed::Box,
    collections::{BTreeMap, VecDeque},
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    cluster::Cluster,
    context::Origin,
    mbarrier_state::{MbarrierState, Supply},
    warp::{Path, Wait, Warp},
};
use crate::{
    sim::{
        Fault, FaultKind, Note, Site, WarpId,
        address::{shared_offset, shared_rank},
        placement::coordinates,
        program::{Action, Mbarrier, Pc, Program},
        tensor::TensorAction,
    },
    words::{counted, list},
};

/// The notes of each kind that a report has.
const MOST_NOTES: usize = 12;

/// The warps of one block that are at the same instruction for the same reason, or that have ended.
struct Party {
    rank: usize,
    /// With the path of the first.
    place: Option<(Origin, Wait)>,
    warps: Vec<u32>,
    is_whole: bool,
}

impl Cluster {
    fn paths(&self) -> impl Iterator<Item = (Origin, &Warp, &Path)> {
        self.blocks.iter().enumerate().flat_map(|(rank, block)| {
            (0..).zip(&block.warps).flat_map(move |(index, warp)| {
                let origin =
                    Origin { warp: WarpId::new(block.index, index), rank, lanes: 0, pc: 0, operation: None };
                warp.paths.iter().map(move |path| (origin.at(*path), warp, path))
            })
        })
    }

    /// The fault of a cluster in which every thread waits. `how_long` is what a thread does on an mbarrier.
    #[cold]
    pub(super) fn deadlock(&self, program: &Program, how_long: &str) -> Box<Fault> {
        let waiting: Vec<_> = self.paths().map(|(origin, _, path)| (origin, path.wait)).collect();
        let of_allocation =
            waiting.iter().find_map(|&(it, wait)| Self::allocation_deadlock(program, it, wait));
        // A wait on an mbarrier usually holds up the barriers, and those of a block hold up the cluster's.
        if let Some(fault) =
            self.mbarrier_deadlock(program, &waiting, how_long).filter(|_| of_allocation.is_none())
        {
            return fault;
        }
        let mut fault = of_allocation.unwrap_or_else(|| match waiting.iter().min_by_key(|it| it.1 == Wait::ForCluster) {
            Some((origin, Wait::ForCluster)) => {
                let missing: u32 = self.warps().map(|warp| (warp.live & !warp.cluster_arrived).count_ones()).sum();
                let description = format!(
                    "waits for ever at the cluster's barrier, where {} did not arrive",
                    counted(missing as usize, "thread")
                );
                let help = "Every thread of the cluster must run `barrier.cluster.arrive` before its `barrier.cluster.wait`.";
                origin.site(program).fault(FaultKind::Deadlock, &description).with_help(help)
            }
            first => self.blocks[first.map_or(0, |(origin, _)| origin.rank)].deadlock(program),
        });
        fault.notes = self.roll_call(program, |_| None);
        fault
    }

    fn mbarrier_state(&self, address: u64) -> Option<&MbarrierState> {
        self.memories[shared_rank(address)].mbarriers.get(&(shared_offset(address) as u32))
    }

    fn mbarrier_deadlock(
        &self,
        program: &Program,
        waiting: &[(Origin, Wait)],
        how_long: &str,
    ) -> Option<Box<Fault>> {
        let on_mbarriers = waiting.iter().filter_map(|&(origin, wait)| match wait {
            Wait::ForMbarrier { address, .. } => Some((origin, u64::from(address))),
            _ => None,
        });
        // Nothing is in flight, so bytes that are still missing are the likeliest cause.
        let (origin, address) =
            on_mbarriers.clone().min_by_key(|it| self.mbarrier_state(it.1).is_none_or(|it| it.bytes == 0))?;
        let state = self.mbarrier_state(address);
        let mut description = format!("{how_long} on the mbarrier at {}", program.describe_shared(address));
        description.extend(state.map(|state| format!(", whose {}", state.awaited())));
        let other = on_mbarriers.clone().find(|it| it.1 != address).map(|(it, at)| it.site(program).at(at));
        description.extend(other.map(|other| {
            format!(", while thread {} waits on line {}", Site::coordinates(other.thread), other.line)
        }));
        let help = if state.is_some_and(|state| state.bytes != 0) {
            "No copy is in flight. The bytes given to `expect_tx` must equal those that the copies of the phase deliver."
        } else {
            "Nobody is left to arrive. Check the count of `mbarrier.init`, and the parity that the wait names."
        };
        let mut fault =
            origin.site(program).at(address).fault(FaultKind::Deadlock, &description).with_help(help);
        fault.other = other;
        if let Some(state) = state {
            fault.notes = self.supplied(program, address, state.phase);
            fault
                .notes
                .extend(self.roll_call(program, |party| self.could_supply(program, address, state, party)));
        }
        Some(fault)
    }

    /// What each instruction of each warp last gave to an mbarrier.
    fn supplies(&self, address: u64) -> impl Iterator<Item = (Pc, usize, u32, Supply)> {
        let all = self.memories[shared_rank(address)].supplies.iter();
        let own = all.filter(move |(key, _)| key.0 as usize == shared_offset(address));
        own.map(|(&(_, pc, rank, warp), &supply)| (pc, rank, warp, supply))
    }

    /// What has come in this phase, by instruction.
    fn supplied(&self, program: &Program, address: u64, phase: u32) -> Vec<Note> {
        let mut sums = BTreeMap::<(Pc, usize), (Vec<u32>, i64, i64)>::new();
        for (pc, rank, warp, supply) in self.supplies(address).filter(|it| it.3.phase == phase) {
            let (warps, arrivals, bytes) = sums.entry((pc, rank)).or_default();
            warps.push(warp);
            (*arrivals, *bytes) = (*arrivals + supply.arrivals, *bytes + supply.bytes);
        }
        let note = |((pc, rank), (warps, arrivals, bytes)): ((Pc, usize), (Vec<u32>, i64, i64))| {
            let size = counted(bytes.unsigned_abs() as usize, "byte");
            let deeds = [
                (arrivals > 0).then(|| format!("made {}", counted(arrivals as usize, "arrival"))),
                (bytes != 0).then(|| format!("{} {size}", if bytes > 0 { "announced" } else { "delivered" })),
            ];
            let deeds = Some(list(deeds.into_iter().flatten(), "and")).filter(|deeds| !deeds.is_empty())?;
            let site = program.site(pc, self.blocks[rank].index, 32 * warps[0] as usize);
            let who = self.name_warps(program, rank, &warps);
            Some(Note {
                text: format!("In this phase, {who} {deeds} on line {}.", site.line),
                site: Some(site),
            })
        };
        let notes: Vec<_> = sums.into_iter().filter_map(note).take(MOST_NOTES).collect();
        if notes.is_empty() {
            vec![Note { text: "Nothing has arrived in this phase.".into(), site: None }]
        } else {
            notes
        }
    }

    /// Why some warps are among those that could have completed the phase.
    fn could_supply(
        &self,
        program: &Program,
        address: u64,
        state: &MbarrierState,
        party: &Party,
    ) -> Option<String> {
        let is_theirs = |it: &(Pc, usize, u32, Supply)| it.1 == party.rank && party.warps.contains(&it.2);
        let lacks =
            |supply: &Supply| state.pending > 0 && supply.arrivals > 0 || state.bytes > 0 && supply.bytes < 0;
        let mut theirs = self.supplies(address).filter(is_theirs);
        if let Some((pc, .., supply)) = theirs.find(|it| it.3.phase != state.phase && lacks(&it.3)) {
            return Some(format!(
                "Line {} supplied phase {} from there, but not this one.",
                program.ops[pc].line, supply.phase
            ));
        }
        let (origin, _) = party.place.filter(|_| state.phase == 0 && state.pending > 0)?;
        let is_own_wait = party.place.is_some_and(
            |it| matches!(it.1, Wait::ForMbarrier { address: own, .. } if u64::from(own) == address),
        );
        let arrival = next_arrival(program, origin.pc).filter(|_| !is_own_wait)?;
        Some(format!("That keeps the arrival on line {} from being reached.", program.ops[arrival].line))
    }

    /// Where every warp is. `remark` may add a sentence.
    fn roll_call(&self, program: &Program, remark: impl Fn(&Party) -> Option<String>) -> Vec<Note> {
        let parties = self.parties();
        let note = |party: &Party| {
            let is_one = party.warps.len() == 1 || !party.is_whole;
            let who = self.name_warps(program, party.rank, &party.warps);
            let who = if party.is_whole { format!("W{}", &who[1..]) } else { format!("Part of {who}") };
            let site = party.place.map(|(origin, _)| origin.site(program));
            let mut text = match party.place.zip(site) {
                Some(((_, wait), site)) => {
                    let verb = if is_one { "waits" } else { "wait" };
                    format!("{who} {verb} on line {} {}.", site.line, self.awaited(program, party.rank, wait))
                }
                None => format!("{who} {} ended.", if is_one { "has" } else { "have" }),
            };
            text.extend(remark(party).map(|remark| format!(" {remark}")));
            Note { text, site }
        };
        let more = parties.len().saturating_sub(MOST_NOTES);
        let rest = (more > 0).then(|| Note {
            text: format!("This leaves out {} of warps.", counted(more, "group")),
            site: None,
        });
        parties.iter().take(MOST_NOTES).map(note).chain(rest).collect()
    }

    /// The same for warps that keep running.
    pub(super) fn whereabouts(&self, program: &Program) -> Vec<Note> {
        self.roll_call(program, |_| None)
    }

    fn parties(&self) -> Vec<Party> {
        let mut parties = Vec::<Party>::new();
        for (origin, warp, path) in self.paths() {
            let (is_whole, wait) = (path.lanes == warp.live, path.wait.max(Wait::Yielded));
            let is_same = |it: &&mut Party| {
                (it.rank, it.is_whole) == (origin.rank, is_whole)
                    && it.place.is_some_and(|(other, its_wait)| (other.pc, its_wait) == (path.pc, wait))
            };
            match parties.iter_mut().find(is_same) {
                Some(party) => party.warps.push(origin.warp.warp),
                None => {
                    let (rank, warps) = (origin.rank, vec![origin.warp.warp]);
                    parties.push(Party { rank, place: Some((origin, wait)), warps, is_whole });
                }
            }
        }
        for (rank, block) in self.blocks.iter().enumerate() {
            let warps: Vec<_> = (0..).zip(&block.warps).filter(|it| it.1.live == 0).map(|it| it.0).collect();
            parties.extend((!warps.is_empty()).then_some(Party { rank, place: None, warps, is_whole: true }));
        }
        parties
    }

    /// `warps 0–2 and 5 of block 1`
    fn name_warps(&self, program: &Program, rank: usize, warps: &[u32]) -> String {
        let runs = warps.chunk_by(|a, b| a + 1 >= *b).map(|run| match run {
            [first, .., last] => format!("{first}–{last}"),
            _ => run[0].to_string(),
        });
        let block = Site::coordinates(coordinates(self.blocks[rank].index, program.grid));
        let block = if program.blocks() > 1 { format!(" of block {block}") } else { String::new() };
        format!("{} {}{block}", if warps.len() == 1 { "warp" } else { "warps" }, list(runs, "and"))
    }

    fn awaited(&self, program: &Program, rank: usize, wait: Wait) -> String {
        match wait {
            Wait::Ready | Wait::Yielded => "in a loop".into(),
            Wait::ForLanes | Wait::ForWarp => "for other lanes".into(),
            Wait::ForBlock(barrier) => self.blocks[rank].describe_barrier(barrier),
            Wait::ForWarpgroup => "for the rest of the warpgroup".into(),
            Wait::ForCluster => "at the cluster's barrier".into(),
            Wait::ForColumns => "for free tensor memory".into(),
            Wait::ForRegisters => "for free registers".into(),
            Wait::ForMbarrier { address, .. } => {
                let (offset, state) =
                    (shared_offset(address.into()) as u64, self.mbarrier_state(address.into()));
                let name = program.shared.name(offset).unwrap_or_else(|| format!("{offset:#x}"));
                format!(
                    "on {name}{}",
                    state.map(|it| format!(", whose {}", it.awaited())).unwrap_or_default()
                )
            }
        }
    }
}

/// The nearest instruction after this one, in its function, that arrives at some mbarrier.
fn next_arrival(program: &Program, start: Pc) -> Option<Pc> {
    let (mut is_seen, mut pending) = (vec![false; program.ops.len()], VecDeque::from([start]));
    while let Some(pc) = pending.pop_front() {
        if core::mem::replace(&mut is_seen[pc], true) {
            continue;
        }
        let op = &program.ops[pc];
        let targets = match &op.action {
            Action::Mbarrier(_, Mbarrier::Arrive { .. } | Mbarrier::ArriveAfterCopies { .. }) => {
                return Some(pc);
            }
            Action::Tensor(action) if matches!(**action, TensorAction::Commit { .. }) => return Some(pc),
            Action::Branch(target) => Some(core::slice::from_ref(target)),
            Action::BranchIndexed(targets) => Some(&targets[..]),
            Action::Return { .. } | Action::Exit | Action::Trap => Some(&[][..]),
            _ => None,
        };
        pending.extend((targets.is_none() || op.guard.is_some()).then_some(pc + 1));
        pending.extend(targets.into_iter().flatten());
    }
    None
}
