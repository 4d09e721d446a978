//! A short cut from a register such as `%r12` to its range, since nearly every name in a compiler's output is one.

/// A function has about seven ranges.
const SLOTS: usize = 32;

/// Its user forgets a stem whenever a declaration could change what one of its names means.
#[derive(Default)]
pub(super) struct RangeCache([CachedRange; SLOTS]);

#[derive(Clone, Copy, Default)]
struct CachedRange {
    /// No stem packs to 0.
    stem: u64,
    count: u64,
    entry: u32,
}

impl RangeCache {
    /// The entry of the range that includes a name, if that range is here.
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<u32> {
        let (mut stem, mut number, mut scale) = (name, 0u64, 1);
        // No more digits are read than fit. The rest then make a stem that is never inserted.
        while let [rest @ .., digit @ b'0'..=b'9'] = stem
            && scale < 1 << 32
        {
            (stem, number, scale) = (rest, number + scale * u64::from(digit - b'0'), scale * 10);
        }
        let (index, stem) = locate(stem)?;
        let slot = &self.0[index];
        (slot.stem == stem && scale > 1 && number < slot.count).then_some(slot.entry)
    }

    /// The stem must not end in a digit.
    pub fn insert(&mut self, stem: &str, count: u64, entry: u32) {
        if let Some((index, stem)) = locate(stem.as_bytes()) {
            self.0[index] = CachedRange { stem, count, entry };
        }
    }

    pub fn forget(&mut self, stem: &str) {
        if let Some((index, _)) = locate(stem.as_bytes()) {
            self.0[index] = CachedRange::default();
        }
    }

    /// Forgets the ranges whose entries are this one or later.
    pub fn forget_from(&mut self, entry: u32) {
        self.0.iter_mut().filter(|slot| slot.entry >= entry).for_each(|slot| *slot = CachedRange::default());
    }
}

/// The slot of a stem, and its bytes as one number. `None` if it is too long for that.
#[inline]
fn locate(stem: &[u8]) -> Option<(usize, u64)> {
    let packed =
        (stem.len() < 8).then(|| stem.iter().fold(1, |packed, &byte| packed << 8 | u64::from(byte)))?;
    Some(((packed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % SLOTS, packed))
}
