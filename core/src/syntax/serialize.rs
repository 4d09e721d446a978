//! The tree as data. `docs/cli.md` describes the fields.

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Constant, Document, Module, Node, Version};

/// Serialises an iterator as a sequence, without collecting it.
struct Sequence<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Sequence<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("modules", Sequence(self.modules()))])
    }
}

impl Serialize for Module<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &self.version())?;
        map.serialize_entry("target", &self.target())?;
        map.serialize_entry("span", &self.span())?;
        map.serialize_entry("items", &Sequence(self.nodes()))?;
        map.end()
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let position = self.position();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", &self.kind())?;
        map.serialize_entry("field", &self.field())?;
        map.serialize_entry("span", &self.span())?;
        map.serialize_entry("line", &position.line)?;
        map.serialize_entry("column", &position.column)?;
        if self.is_broken() {
            map.serialize_entry("broken", &true)?;
        }
        if let Some(value) = self.value() {
            map.serialize_entry("value", &value)?;
        }
        if let Some(guard) = super::ast::Guard::cast(*self) {
            map.serialize_entry("negated", &guard.is_negated())?;
        }
        if self.has_children() {
            map.serialize_entry("children", &Sequence(self.children()))?;
        } else {
            map.serialize_entry("text", self.text())?;
        }
        map.end()
    }
}

/// A number, or a string for the values that JSON lacks: `"inf"`, `"-inf"` and `"NaN"`.
impl Serialize for Constant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Signed(value) => serializer.serialize_i64(value),
            Self::Unsigned(value) => serializer.serialize_u64(value),
            Self::Single(value) if value.is_finite() => serializer.serialize_f32(value),
            Self::Double(value) if value.is_finite() => serializer.serialize_f64(value),
            _ => serializer.collect_str(self),
        }
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
