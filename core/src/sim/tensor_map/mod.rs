//! Tensor maps, and the geometry of the copies that use them. Nothing here touches a run's memory.

mod contents;
mod encoding;
mod layout;
mod rules;
mod tensor_box;
mod view;

pub(super) use self::{
    encoding::{BadMap, Descriptor, Field, TENSOR_MAP_ALIGNMENT},
    layout::MAX_RANK,
    tensor_box::{BadBox, BoxRequest, Run, TensorBox, Walk},
};
pub use self::{
    layout::{Im2col, Im2colMode, TensorLayout, TensorType},
    view::{BoxRow, TensorCopy},
};
