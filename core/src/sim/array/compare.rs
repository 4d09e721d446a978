//! Holding a buffer against the values that it should have.

use alloc::{format, string::String};

use super::{Array, ArrayFile};
use crate::{
    Task,
    sim::{Element, ElementType, effort::ELEMENTS_PER_EFFORT},
    words::{counted, quoted},
};

/// The elements that are looked at before a task may yield.
pub(super) const ELEMENTS_AT_ONCE: usize = 1024;

/// How far a value may be from the expected one: `absolute + relative × |expected|`. Neither is negative or NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// In JSON, `rtol`.
    pub relative: f64,
    /// In JSON, `atol`.
    pub absolute: f64,
}

impl Eq for Tolerance {}

impl Tolerance {
    /// None for integers, and for floats that of PyTorch's `assert_close`.
    pub fn usual(element_type: ElementType) -> Self {
        let (relative, absolute) = match element_type {
            ElementType::F16 => (1e-3, 1e-5),
            ElementType::Bf16 => (1.6e-2, 1e-5),
            ElementType::F32 => (1.3e-6, 1e-5),
            ElementType::F64 => (1e-7, 1e-7),
            _ => (0.0, 0.0),
        };
        Self { relative, absolute }
    }

    /// `found - expected`, and whether that is too much. A NaN or an infinity matches only its like.
    pub(super) fn judge(self, found: Element, expected: Element) -> (f64, bool) {
        let [value, wanted] = [found, expected].map(Element::to_f64);
        let difference = if found.element_type.is_float() || expected.element_type.is_float() {
            if value == wanted || value.is_nan() && wanted.is_nan() { 0.0 } else { value - wanted }
        } else {
            (found.element_type.to_integer(found.bits) - expected.element_type.to_integer(expected.bits))
                as f64
        };
        let is_close =
            difference.is_finite() && difference.abs() <= self.absolute + self.relative * wanted.abs();
        (difference, difference != 0.0 && !is_close)
    }
}

/// What a buffer should hold when the kernel has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expected {
    /// The values, which may be of another type than the buffer's. Those that the launch itself lists have an empty name.
    pub values: ArrayFile,
    /// If it is not the [usual](Tolerance::usual) one.
    pub tolerance: Option<Tolerance>,
}

/// An element that is not as expected.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its index in row-major order.
    pub index: usize,
    /// Its value.
    pub found: Element,
    /// The value that it should have.
    pub expected: Element,
    /// The one less the other.
    pub difference: f64,
}

/// How a buffer agrees with its [`Expected`] values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The elements that were compared.
    pub len: usize,
    /// Those that are further off than the tolerance.
    pub mismatches: usize,
    /// The first of them.
    pub first: Option<Mismatch>,
    /// The one that is furthest off. A NaN is further than any number.
    pub worst: Option<Mismatch>,
    /// The tolerance.
    pub tolerance: Tolerance,
}

impl Expected {
    /// These values, with the usual tolerance.
    pub fn new(values: ArrayFile) -> Self {
        Self { values, tolerance: None }
    }

    /// The tolerance for a buffer of this type.
    pub fn tolerance_for(&self, element_type: ElementType) -> Tolerance {
        self.tolerance.unwrap_or(Tolerance::usual(element_type))
    }

    /// The values for a buffer of this type, if they are known.
    pub fn values_for(&self, element_type: ElementType) -> Option<Array> {
        let array = self.values.array.clone()?;
        Some(if array.holds(element_type) { Array { element_type, ..array } } else { array })
    }

    /// Compares an array with the values, if they are known.
    pub fn comparing(&self, found: Array) -> Option<Task<'static, Comparison>> {
        let (expected, tolerance) =
            (self.values_for(found.element_type)?, self.tolerance_for(found.element_type));
        Some(Task::new(move |pace| async move {
            let len = found.len().min(expected.len());
            let mut all = Comparison { len, mismatches: 0, first: None, worst: None, tolerance };
            let [found, expected] = [&found, &expected].map(|it| it.element_type.elements(&it.bytes));
            for (index, (found, expected)) in found.zip(expected).enumerate() {
                if let (difference, true) = tolerance.judge(found, expected) {
                    let mismatch = Mismatch { index, found, expected, difference };
                    let is_worse = |old: Mismatch| difference.abs().total_cmp(&old.difference.abs()).is_gt();
                    all.worst = if all.worst.is_none_or(is_worse) { Some(mismatch) } else { all.worst };
                    (all.mismatches, all.first) = (all.mismatches + 1, all.first.or(Some(mismatch)));
                }
                if index % ELEMENTS_AT_ONCE == 0 {
                    pace.report(index, len);
                    pace.spend(ELEMENTS_AT_ONCE / ELEMENTS_PER_EFFORT).await;
                }
            }
            all
        }))
    }
}

impl Comparison {
    /// Whole sentences about the buffer of this name, which holds `array`.
    pub fn describe(&self, name: &str, array: &Array) -> String {
        let Tolerance { relative, absolute } = self.tolerance;
        let is_exact = relative == 0.0 && absolute == 0.0;
        let within =
            if is_exact { String::new() } else { format!(" (rtol {relative:e}, atol {absolute:e})") };
        let (len, buffer) = (counted(self.len, "element"), quoted(name));
        let Some((first, worst)) = self.first.zip(self.worst) else {
            return format!("{buffer} is as expected, in {len}{within}.");
        };
        let tell = |it: Mismatch| {
            let element = quoted(&format!("{name}{}", array.subscript(it.index)));
            format!("{element}, which is {} and should be {}", it.found, it.expected)
        };
        let worst = if worst.index == first.index {
            String::new()
        } else {
            format!(" The worst is {}.", tell(worst))
        };
        format!(
            "{buffer} is wrong in {} of {len}{within}. The first is {}.{worst}",
            self.mismatches,
            tell(first)
        )
    }
}
