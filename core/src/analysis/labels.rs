//! The short names of a document's functions.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::{Task, labelling, syntax::Module, task::Pace};

/// For each function, a short name that no other has. [`labelling`] says how they are chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(BTreeMap<String, String>);

impl Labels {
    /// Those of the functions of some modules, which may be of several documents.
    pub fn of<'a>(modules: impl Iterator<Item = Module<'a>>) -> Self {
        Task::new(async |pace| Self::of_paced(modules, &pace).await).finish()
    }

    pub(super) async fn of_paced<'a>(modules: impl Iterator<Item = Module<'a>>, pace: &Pace) -> Self {
        let names: Vec<_> =
            modules.flat_map(Module::functions).map(|function| function.name().into()).collect();
        let mut labels = Self::default();
        for (label, name) in pace.run(labelling(names.clone())).await.into_iter().zip(names) {
            labels.0.insert(name, label);
            pace.spend(1).await;
        }
        labels
    }

    /// The label of the function with this name, as typed.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }
}
