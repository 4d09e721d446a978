//! Parts that several panes use.

pub mod activity;
pub mod camera;
pub mod chart;
pub mod code;
pub mod column_grip;
pub mod divider;
pub mod file_chooser;
pub mod fragments;
pub mod lazy;
pub mod picker;
pub mod picture;
pub mod popup;
pub mod prose;
pub mod resize;
pub mod retry;
pub mod rules;
pub mod run_controls;
pub mod tabs;
pub mod trace;
pub mod unsubscribe;
pub mod values;
pub mod virtual_list;
