//! The attached `.npy` files, as arrays.

use ptxplore_core::sim::Array;
use ptxplore_web::workspace::BinaryFile;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrays(Vec<(String, Result<Array, String>)>);

impl Arrays {
    pub fn of(files: &[BinaryFile]) -> Self {
        let read = |file: &BinaryFile| {
            (file.name.clone(), Array::from_npy(&file.bytes).map_err(|error| error.message))
        };
        Self(files.iter().map(read).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    /// The page knows no folders, so only the last part of a path counts.
    pub fn get(&self, path: &str) -> Result<Array, String> {
        let found = self.0.iter().find(|(name, _)| Some(name.as_str()) == path.rsplit(['/', '\\']).next());
        found.map_or_else(
            || Err("it is not attached; choose it with Open, or drop it here".into()),
            |it| it.1.clone(),
        )
    }
}
