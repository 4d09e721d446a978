//! The PTX Explorer page. It presents what `ptxplore-core` knows, and knows no PTX itself.

mod app;
mod arrangement;
mod clipboard;
mod config;
mod drafts;
mod editor;
mod files;
mod handle;
mod intake;
mod jobs;
mod json;
mod layout;
mod lazy;
mod model;
mod palette;
mod panes;
mod problems;
mod running;
mod session;
mod share;
mod state;
mod storage;
mod toolbar;
mod widgets;
