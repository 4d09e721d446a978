//! The names of modifiers, slots and operands as enums, so that a misspelling fails the build.

/// Declares the three enums from the lists that the build makes.
macro_rules! names {
    (
        modifiers { $(#[$modifier_doc:meta] $modifier:ident = $id:literal,)* }
        slots { $(#[$slot_doc:meta] $slot:ident,)* }
        operands { $(#[$operand_doc:meta] $operand:ident = $text:literal,)* }
    ) => {
        /// A dotted word that some instruction takes: `.sat`, `.global`, `.f32`.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u16)]
        #[allow(non_camel_case_types, reason = "a `_` parts two numbers")]
        pub enum Modifier {
            $(#[$modifier_doc] $modifier = $id,)*
        }

        impl Modifier {
            /// `None` for 0, the id of an empty slot.
            pub(crate) fn from_id(id: u16) -> Option<Self> {
                Some(match id {
                    $($id => Self::$modifier,)*
                    _ => return None,
                })
            }
        }

        /// The name of a [`Slot`](super::Slot) that takes one modifier out of a set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum SlotName {
            $(#[$slot_doc] $slot,)*
        }

        /// The name of an [`OperandSlot`](super::OperandSlot).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum OperandName {
            $(#[$operand_doc] $operand,)*
        }

        impl OperandName {
            /// The name as a form's syntax has it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$operand => $text,)*
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/names.rs"));
