//! Parts that several panes use.

pub mod code;
pub mod divider;
pub mod picker;
pub mod popup;
pub mod virtual_list;
