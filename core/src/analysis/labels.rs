//! The short names of a document's functions.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::{labelling, task::Pace};

/// For each function of a document, a short name that no other has. [`labelling`] says how they are chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(BTreeMap<String, String>);

impl Labels {
    pub(super) async fn of<'a>(names: impl Iterator<Item = &'a str>, pace: &Pace) -> Self {
        let names: Vec<_> = names.map(String::from).collect();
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

    /// The name of the function with this label.
    pub fn name_of(&self, label: &str) -> Option<&str> {
        self.0.iter().find(|(_, own)| *own == label).map(|(name, _)| name.as_str())
    }
}
