//! Tensor maps: what they say, and their 128 bytes.

mod encoding;
mod layout;
mod rules;

pub(super) use self::encoding::{Descriptor, TENSOR_MAP_ALIGNMENT, TENSOR_MAP_BYTES};
pub use self::layout::{Im2col, Im2colMode, TensorLayout, TensorType};
