//! Descriptors and other packed operands, as fields and as one line.

use alloc::{format, string::String, vec::Vec};

use super::{
    Printer,
    writer::{Notation, Writer},
};
use crate::{
    isa::{
        Resolved,
        layout::{BitField, NOT_KNOWN, Reading},
    },
    syntax::NodeId,
    values::{
        ExprId,
        descriptors::{Cut, Packed},
    },
};

/// An operand that packs several fields: a descriptor, a tensor-memory address, the range of a `shfl`, the selector
/// of a `prmt` or the table of a `lop3`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Descriptor {
    /// The operand.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub node: NodeId,
    /// The operand's name in its form, such as `b_desc`.
    pub operand: &'static str,
    /// What it is about, such as `B`. It is empty if that is the whole instruction.
    pub label: &'static str,
    /// What kind of operand it is, such as "Shared-memory descriptor".
    pub title: &'static str,
    /// One line, without the fields that have their usual value.
    pub summary: String,
    /// The address from which the fields count, as for tensor memory that was allocated.
    pub base: Option<String>,
    /// In the order of their bits. Reserved bits are among them only if they are known to be wrong.
    pub fields: Vec<DescriptorField>,
}

/// One field of a [`Descriptor`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DescriptorField {
    /// Its name, such as `swizzle`.
    pub name: &'static str,
    /// Its bits, as `17–22`. Of several runs the least significant is first.
    pub bits: String,
    /// Its value in words, as a number or as an expression. It may be "not known" or "invalid (7)".
    pub value: String,
    /// How much is known of it.
    pub state: FieldState,
    /// The expression of a value that [varies](FieldState::Varying).
    ///
    /// That of a start address is the address before it was encoded, of which the descriptor has bits 4 to 17.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub expr: Option<ExprId>,
    /// What it is for, with code in backticks.
    pub meaning: &'static str,
}

named_enum! {
    /// How much is known of a [`DescriptorField`].
    pub enum FieldState {
        /// It always has one valid value.
        Constant = "constant",
        /// It has an expression.
        Varying = "varying",
        /// The manual gives its bits no meaning in this instruction.
        Invalid = "invalid",
        /// Not all its bits are known.
        Unknown = "unknown",
    }
}

impl Printer<'_> {
    /// The packed operands of an instruction, in the order written, also when they are built up in registers.
    ///
    /// ```
    /// use ptxplore_core::{Analysis, Document, values::Printer};
    ///
    /// let analysis = Analysis::new(Document::parse(".entry k() { lop3.b32 %r4, %r1, %r2, %r3, 0x6A; }"));
    /// let kernel = analysis.module(0).unwrap().functions().next().unwrap();
    /// let values = analysis.values(kernel.node()).finish().unwrap();
    /// assert_eq!(Printer::new(&values, &analysis).descriptors(0)[0].summary, "(a & b) ^ c");
    /// ```
    pub fn descriptors(&self, instruction: usize) -> Vec<Descriptor> {
        let resolved = self.resolve(instruction);
        resolved.map(|resolved| Writer::new(*self).descriptors(instruction, &resolved)).unwrap_or_default()
    }

    /// The summaries of all those on one line, if anything is known of them.
    ///
    /// It is the [hint](Self::hint) of an instruction that has no result with an expression.
    pub fn descriptor_line(&self, instruction: usize) -> Option<String> {
        Writer::new(*self).descriptor_line(instruction, &self.resolve(instruction)?)
    }
}

impl Writer<'_> {
    pub fn descriptors(&mut self, instruction: usize, resolved: &Resolved<'_>) -> Vec<Descriptor> {
        let packed = self.values.packed_in(instruction);
        packed.iter().filter_map(|packed| self.descriptor(packed, resolved)).collect()
    }

    pub fn descriptor_line(&mut self, instruction: usize, resolved: &Resolved<'_>) -> Option<String> {
        let mut parts = Vec::new();
        for Descriptor { label, summary, .. } in self.descriptors(instruction, resolved) {
            match label {
                _ if summary == NOT_KNOWN => {}
                "" => parts.insert(0, summary),
                _ => parts.push(format!("{label}: {summary}")),
            }
        }
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    fn descriptor(&mut self, packed: &Packed, resolved: &Resolved<'_>) -> Option<Descriptor> {
        let (layout, facts) = (packed.used.layout, resolved.facts());
        let operand = resolved.operands().find(|operand| operand.slot_index == packed.used.operand)?;
        let base = packed.base.map(|base| self.named(base, Notation::Integer));
        let (mut readings, mut fields) = (Vec::new(), Vec::new());
        for (own, &cut) in layout.fields.iter().zip(&packed.fields) {
            let reading = match cut {
                Cut::Bits(bits) => own.read(bits, facts, &|name| name.into()),
                Cut::Value(expr) => Reading::Notable(self.named(expr, Notation::Integer)),
                Cut::Violated => Reading::Invalid(0),
                Cut::Unknown => Reading::Unknown,
            };
            fields.extend(field(own, cut, &reading));
            readings.push(reading);
        }
        let summary = match &base {
            Some(base) if packed.fields.iter().all(|&cut| cut == Cut::Bits(0)) => base.clone(),
            Some(base) => format!("{base} + ({})", layout.summary(&readings, facts)),
            None => layout.summary(&readings, facts),
        };
        Some(Descriptor {
            node: operand.operand.node().id(),
            operand: operand.slot.name(),
            label: packed.used.label,
            title: layout.title,
            summary,
            base,
            fields,
        })
    }
}

fn field(field: &BitField, cut: Cut, reading: &Reading) -> Option<DescriptorField> {
    let expr = if let Cut::Value(expr) = cut { Some(expr) } else { None };
    let (value, state) = match reading {
        Reading::Invalid(_) if field.is_reserved() => ("invalid".into(), FieldState::Invalid),
        _ if field.is_reserved() => return None,
        Reading::Invalid(bits) => (format!("invalid ({bits})"), FieldState::Invalid),
        Reading::Unknown => (NOT_KNOWN.into(), FieldState::Unknown),
        Reading::Usual(text) | Reading::Notable(text) => {
            (text.clone(), if expr.is_some() { FieldState::Varying } else { FieldState::Constant })
        }
    };
    Some(DescriptorField { name: field.name, bits: field.place(), value, state, expr, meaning: field.about })
}
