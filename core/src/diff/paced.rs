//! Making and dropping long lists without holding up a slice.

use alloc::vec::Vec;

use crate::task::Pace;

/// Collects items that each take next to no time.
pub(super) async fn collect<T>(mut items: impl Iterator<Item = T>, pace: &Pace) -> Vec<T> {
    const STEP: usize = 1024;
    let mut list = Vec::with_capacity(items.size_hint().1.unwrap_or(0));
    loop {
        let before = list.len();
        list.extend(items.by_ref().take(STEP));
        pace.spend((list.len() - before) / 8).await;
        if list.len() < before + STEP {
            return list;
        }
    }
}

pub(super) async fn filled<T: Clone>(value: T, length: usize, pace: &Pace) -> Vec<T> {
    collect(core::iter::repeat_n(value, length), pace).await
}

/// Giving back many megabytes takes long enough to count.
pub(super) async fn discard<T>(list: Vec<T>, pace: &Pace) {
    let bytes = size_of_val(&list[..]);
    drop(list);
    pace.spend(bytes / 4096).await;
}
