//! What is known of a launch.

use alloc::{string::String, vec::Vec};

use crate::{
    lanes::low_bits,
    values::{Input, Values},
};

/// The blocks that are assumed of a kernel that reads only `%tid.x`, also `%tid.y`, and also `%tid.z`.
const USUAL_BLOCKS: [[u32; 3]; 3] = [[256, 1, 1], [32, 8, 1], [32, 4, 2]];

/// What is known of the launch for which accesses are judged. By default that is nothing.
///
/// With the feature `sim`, `Launch::setting` makes one from a launch. What buffers hold is never part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Threads in a block along x, y and z.
    pub block: Option<[u32; 3]>,
    /// Blocks along x, y and z.
    pub grid: Option<[u32; 3]>,
    /// Blocks in a cluster.
    pub cluster: Option<u32>,
    /// By parameter: the numbers and addresses in it. Its other bytes are zero. Without any, it is not known.
    pub arguments: Vec<Vec<KnownArgument>>,
    /// By parameter: what to call it.
    pub parameter_names: Vec<Option<String>>,
}

/// A number or an address in a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownArgument {
    /// Bytes from the parameter's start.
    pub offset: u64,
    /// Its size, of at most 8.
    pub bytes: u32,
    /// Its encoding. That of an address only needs the right alignment.
    pub bits: u64,
    /// Whether it is an address.
    pub is_address: bool,
}

impl Setting {
    /// A made-up address for the start of a buffer, as aligned as an allocation is, and apart from those of others.
    pub fn buffer_address(index: usize) -> u64 {
        (index as u64 + 1) << 28
    }

    pub(crate) fn block_for(&self, values: &Values) -> [u32; 3] {
        let (shape, axes) = (values.block_shape(), values.thread_axes());
        let is_valid = |sizes: &[u32; 3]| {
            sizes.iter().try_fold(1u32, |all, &size| all.checked_mul(size)).is_some_and(|all| all > 0)
        };
        // A `.maxntid` that has fewer axes than the code only gives a total.
        let suggested = shape.suggested.map(|sizes| {
            let total = sizes.iter().product::<u32>();
            let [x, _, z] = USUAL_BLOCKS[axes - 1];
            if axes == 1 || sizes[axes - 1] > 1 || total < x * z { sizes } else { [x, total / (x * z), z] }
        });
        self.block.filter(is_valid).or(shape.required).or(suggested).unwrap_or(USUAL_BLOCKS[axes - 1])
    }

    /// An [`argument`](Self::argument) that is no address.
    pub(crate) fn number(&self, values: &Values, input: Input) -> Option<u64> {
        let Input::Parameter { variable, offset } = input else { return None };
        let mut parts = self.arguments.get(values.variables()[variable as usize].parameter?)?.iter();
        self.argument(values, input)
            .filter(|_| !parts.any(|part| part.is_address && part.offset == offset.into()))
    }

    /// The eight bytes from where an input starts, if it is a parameter that is known.
    pub(super) fn argument(&self, values: &Values, input: Input) -> Option<u64> {
        let Input::Parameter { variable, offset } = input else { return None };
        let parts = self.arguments.get(values.variables()[variable as usize].parameter?)?;
        let moved = |part: &KnownArgument| {
            let (bits, distance) =
                (part.bits & low_bits(8 * part.bytes), part.offset.abs_diff(offset.into()).min(8) as u32);
            if part.offset < offset.into() {
                bits.unbounded_shr(8 * distance)
            } else {
                bits.unbounded_shl(8 * distance)
            }
        };
        parts.iter().map(moved).reduce(|word, part| word | part)
    }
}
