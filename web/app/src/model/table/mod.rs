//! The instruction table: its columns, which rows it shows in what order, and its export.

mod column;
mod export;
mod query;

pub use self::{
    column::{Column, WIDTH_SAMPLE},
    export::to_csv,
    query::{Query, Sort},
};
