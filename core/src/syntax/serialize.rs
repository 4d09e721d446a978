//! The tree as data. `docs/cli.md` describes the fields.

use serde::{Serialize, Serializer, ser::SerializeStruct};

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
        let mut record = serializer.serialize_struct("Module", 4)?;
        record.serialize_field("version", &self.version())?;
        record.serialize_field("target", &self.target())?;
        record.serialize_field("span", &self.document().original_span(self.span()))?;
        record.serialize_field("items", &Sequence(self.nodes()))?;
        record.end()
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let position = self.position();
        let (value, guard) = (self.value(), super::ast::Guard::cast(*self));
        let optional = [self.is_broken(), value.is_some(), guard.is_some()].map(usize::from);
        let mut record = serializer.serialize_struct("Node", 6 + optional.iter().sum::<usize>())?;
        record.serialize_field("kind", &self.kind())?;
        record.serialize_field("field", &self.field())?;
        record.serialize_field("span", &self.document().original_span(self.span()))?;
        record.serialize_field("line", &position.line)?;
        record.serialize_field("column", &position.column)?;
        if self.is_broken() {
            record.serialize_field("broken", &true)?;
        }
        if let Some(value) = value {
            record.serialize_field("value", &value)?;
        }
        if let Some(guard) = guard {
            record.serialize_field("negated", &guard.is_negated())?;
        }
        if self.has_children() {
            record.serialize_field("children", &Sequence(self.children()))?;
        } else {
            record.serialize_field("text", self.text())?;
        }
        record.end()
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
