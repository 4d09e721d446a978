//! A table in shared memory through which some warps tell the others where to go, as in Triton's kernels.

use alloc::vec::Vec;
use core::ops::Range;

use hashbrown::HashMap;

use super::{
    Activity,
    kernel::{Kernel, Site, Term},
    sampler::Sampler,
    touches::{Memory, Touch},
};
use crate::{
    flow::ValueId,
    isa::OperandName,
    lanes::low_bits,
    task::Pace,
    values::{Dependence, Input},
};

/// The most constant stores that are looked at.
const MOST_STORES: usize = 256;

/// One load that decides a branch, and the stores of constants that it reads.
pub(super) struct Mailbox {
    pub load: usize,
    pub value: ValueId,
    /// By warp: what the load can give. It is empty for a warp that reads no such store.
    pub contents: Vec<Vec<u64>>,
    stores: Vec<usize>,
    bytes: Range<u64>,
}

/// A store of constants to a fixed place.
struct Letter {
    index: usize,
    offset: u64,
    bytes: Vec<u8>,
}

impl Mailbox {
    pub async fn find(kernel: &Kernel<'_>, pace: &Pace) -> Option<Self> {
        let mut sampler = Sampler::new(kernel, 0, HashMap::new());
        let letters: Vec<_> = kernel
            .with(Activity::SharedStore)
            .take(MOST_STORES)
            .filter_map(|it| letter(kernel, &mut sampler, it))
            .collect();
        letters.first()?;
        for block in kernel.flow.blocks() {
            pace.spend(4).await;
            let Some(last) = block.instructions.clone().next_back() else { continue };
            let test = kernel.sources.get(&last).copied().or(kernel.values.condition(last).map(Term::Expr));
            let mut values = test
                .into_iter()
                .flat_map(|it| kernel.inputs(it))
                .filter_map(|it| if let Input::Unknown(value) = it { Some(value) } else { None });
            if let Some(found) = values.find_map(|value| Self::read_into(kernel, value, &letters)) {
                return Some(found);
            }
        }
        None
    }

    fn read_into(kernel: &Kernel<'_>, value: ValueId, letters: &[Letter]) -> Option<Self> {
        let site = kernel.site_at(kernel.writer(value)?).filter(|it| it.activity == Activity::SharedLoad)?;
        let place = kernel
            .values
            .places_in(site.index)
            .first()
            .filter(|_| kernel.values.ssa().results(site.index).count() == 1)?;
        let mut mailbox =
            Self { load: site.index, value, contents: Vec::new(), stores: Vec::new(), bytes: 0..0 };
        for warp in kernel.warps().iter() {
            let addresses = Sampler::new(kernel, warp, HashMap::new()).evaluate(Term::Expr(place.address));
            let address =
                addresses.get(0).filter(|&first| (1..32).all(|lane| addresses.get(lane) == Some(first)))?;
            let (offset, width, mut found) =
                (kernel.layout.offset(address)?, u64::from(place.element_bytes), Vec::new());
            for letter in letters
                .iter()
                .filter(|it| it.offset < offset + width && offset < it.offset + it.bytes.len() as u64)
            {
                let bytes =
                    letter.bytes.get(offset.checked_sub(letter.offset)? as usize..)?.get(..width as usize)?;
                found.push(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
                mailbox.stores.push(letter.index);
                let start = if mailbox.bytes.is_empty() { offset } else { offset.min(mailbox.bytes.start) };
                mailbox.bytes = start..mailbox.bytes.end.max(offset + width);
            }
            found.sort_unstable();
            found.dedup();
            mailbox.contents.push(found);
        }
        (!mailbox.stores.is_empty()).then_some(mailbox)
    }

    pub fn has(&self, instruction: usize) -> bool {
        instruction == self.load || self.stores.contains(&instruction)
    }

    /// Whether anything else may write to it.
    pub fn is_disturbed(&self, touches: &[Touch<'_, '_>]) -> bool {
        let is_other =
            |it: &&Touch<'_, '_>| it.memory == Memory::Shared && it.is_write && !self.has(it.site.index);
        touches
            .iter()
            .filter(is_other)
            .any(|it| it.spans.is_empty() || it.is_exact && it.overlaps(&self.bytes))
    }
}

fn letter(kernel: &Kernel<'_>, sampler: &mut Sampler<'_, '_>, site: &Site<'_>) -> Option<Letter> {
    let place = kernel
        .values
        .places_in(site.index)
        .first()
        .filter(|it| !kernel.values.dependence(it.address).has(Dependence::THREAD))?;
    let (offset, mut bytes) =
        (kernel.layout.offset(sampler.evaluate(Term::Expr(place.address)).get(0)?)?, Vec::new());
    for element in kernel.elements(site, OperandName::B) {
        let Term::Constant(value) = element? else { return None };
        bytes.extend(
            (value & low_bits(8 * place.element_bytes.min(8)))
                .to_le_bytes()
                .get(..place.element_bytes as usize)?,
        );
    }
    Some(Letter { index: site.index, offset, bytes })
}
