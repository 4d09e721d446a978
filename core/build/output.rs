//! Where the generated code is collected.

use crate::{layout::Layouts, pool::Pool, prose::Prose, typed::Views};

/// Prose is apart, so that a build without the `explain` feature does not ship it.
#[derive(Default)]
pub struct Output {
    pub tables: Pool,
    pub prose: Prose,
    pub layouts: Layouts,
    pub views: Views,
}
