//! Giving a launch the arrays that it names by their files.

use alloc::{format, string::String, vec::Vec};

use super::{Buffer, Fill, Launch};
use crate::{
    sim::{
        Array, ArrayFile, Expected, LaunchError,
        array::{element_count, shape_in_words},
    },
    words::{counted, quoted},
};

impl Launch {
    /// Supplies each file that the launch names. `read` gives the array for a name, or says why it cannot.
    ///
    /// # Errors
    ///
    /// The first error of `read`, after the file's name. The other files are still supplied.
    pub fn attach(&mut self, mut read: impl FnMut(&str) -> Result<Array, String>) -> Result<(), LaunchError> {
        let mut error = None;
        let mut attach = |buffer: &mut Buffer| {
            let own = if let Fill::File(file) = &mut buffer.fill { Some(file) } else { None };
            let expected = buffer.expected.as_mut().map(|expected| &mut expected.values);
            for file in own.into_iter().chain(expected).filter(|file| !file.name.is_empty()) {
                let note = |why| error = error.take().or(Some(format!("{}: {why}", quoted(&file.name))));
                file.array = read(&file.name).map_err(note).ok();
            }
            if let Fill::File(file) = &buffer.fill {
                buffer.len = file.array.as_ref().map_or(0, |array| array.len() as u64);
            }
        };
        self.buffers_mut().into_iter().for_each(&mut attach);
        self.variables.iter_mut().for_each(attach);
        error.map_or(Ok(()), |message| Err(LaunchError::new(message)))
    }

    /// The buffer or variable of this name.
    pub fn buffer(&self, name: &str) -> Option<&Buffer> {
        self.buffers().into_iter().chain(&self.variables).find(|buffer| buffer.name == name)
    }

    /// The same, to change it.
    pub fn buffer_mut(&mut self, name: &str) -> Option<&mut Buffer> {
        match self.variables.iter().position(|variable| variable.name == name) {
            Some(index) => self.variables.get_mut(index),
            None => self.buffers_mut().into_iter().find(|buffer| buffer.name == name),
        }
    }
}

impl Buffer {
    /// Makes it start as an array. If its type `is_guessed` and no float, it takes that of the array, since code often
    /// moves floats as plain bits.
    pub fn load(&mut self, file: ArrayFile, is_guessed: bool) {
        if let Some(array) = &file.array {
            self.len = array.len() as u64;
            if is_guessed && !self.element_type.is_float() {
                self.element_type = array.element_type;
            }
        }
        (self.fill, self.stored) = (Fill::File(file), Vec::new());
    }

    /// Gives it expected values, and keeps any tolerance. If it `is_guessed` and not loaded, it takes their number, and
    /// their type as in [`load`](Self::load).
    pub fn expect(&mut self, values: ArrayFile, is_guessed: bool) {
        if let Some(array) =
            values.array.as_ref().filter(|_| is_guessed && self.file().is_none() && self.stored.is_empty())
        {
            self.len = array.len() as u64;
            // A reference is often computed in a wider type than the kernel's.
            if !self.element_type.is_float() && array.element_type.size() <= self.element_type.size() {
                self.element_type = array.element_type;
            }
        }
        let tolerance = self.expected.as_ref().and_then(|it| it.tolerance);
        self.expected = Some(Expected { values, tolerance }.into());
    }

    /// The file that it is loaded from, and that of its expected values.
    pub fn files(&self) -> impl Iterator<Item = &ArrayFile> {
        self.file().into_iter().chain(self.expected.as_ref().map(|expected| &expected.values))
    }

    fn file(&self) -> Option<&ArrayFile> {
        if let Fill::File(file) = &self.fill { Some(file) } else { None }
    }

    /// Whether its length waits for a file.
    pub(super) fn is_unread(&self) -> bool {
        self.file().is_some_and(|file| file.array.is_none())
    }

    /// Its own [`shape`](Self::shape), or else the first of its files' that has several dimensions, or else its length.
    pub fn dimensions(&self) -> &[u64] {
        let of_files =
            self.files().filter_map(|file| Some(&file.array.as_ref()?.shape[..])).find(|it| it.len() > 1);
        if self.shape.is_empty() { of_files.unwrap_or(core::slice::from_ref(&self.len)) } else { &self.shape }
    }

    /// Finds a shape, a file or expected values that do not suit it.
    pub(super) fn check_arrays(&self) -> Result<(), String> {
        let (name, own_type) = (quoted(&self.name), self.element_type);
        if let Some(ArrayFile { name: file, array: Some(array) }) = self.file()
            && !array.holds(own_type)
        {
            let (file, held) = (quoted(file), array.element_type);
            return Err(format!(
                "{file} holds `{held}`, but {name} is of `{own_type}`; convert the array, or change the buffer's type"
            ));
        } else if self.is_unread() {
            return Ok(());
        }
        let (len, shape) = (counted(self.len as usize, "element"), self.dimensions());
        if !self.shape.is_empty() && element_count(&self.shape) != Some(self.len) {
            return Err(format!("{name} has {len}, which is not a shape of {}", shape_in_words(&self.shape)));
        }
        let is_another_shape = |it: &Array| it.shape.len() > 1 && shape.len() > 1 && it.shape != shape;
        if let Some(array) = self.file().and_then(|it| it.array.as_ref()).filter(|it| is_another_shape(it)) {
            let [own, loaded] = [shape, &array.shape].map(shape_in_words);
            return Err(format!("{name} has the shape {own}, but its file has {loaded}"));
        }
        let Some(expected) = &self.expected else { return Ok(()) };
        let (tolerance, array) = (expected.tolerance_for(own_type), expected.values.array.as_ref());
        match array {
            _ if ![tolerance.relative, tolerance.absolute]
                .iter()
                .all(|it| (0.0..f64::INFINITY).contains(it)) =>
            {
                Err("a tolerance is a finite number from 0".into())
            }
            Some(array) if is_another_shape(array) => Err(format!(
                "{name} has the shape {}, but its expected values have {}",
                shape_in_words(shape),
                shape_in_words(&array.shape)
            )),
            _ => Ok(()),
        }
    }

    /// Finds more or fewer expected values than it has elements. A variable may have more than the launch sets.
    pub(in crate::sim) fn check_expected_len(&self, len: u64) -> Result<(), LaunchError> {
        match self.expected.as_ref().and_then(|it| it.values.array.as_ref()) {
            Some(array) if array.len() as u64 != len && !self.is_unread() => {
                let (name, len) = (quoted(&self.name), counted(len as usize, "element"));
                Err(LaunchError::new(format!("{name} has {len}, but {} are expected", array.len())))
            }
            _ => Ok(()),
        }
    }
}
