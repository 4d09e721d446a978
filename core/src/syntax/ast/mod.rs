//! Typed views of [`Node`]s.
//!
//! A view is a node whose kind is known. A part that a syntax error left out is `None`, or empty.
//!
//! ```
//! use ptxplore_core::{Document, syntax::ast::Operand};
//!
//! let document = Document::parse("@!%p1 ld.global.f32 %f1, [%rd1+-4];");
//! let load = document.instructions().next().unwrap();
//! assert!(load.guard().unwrap().is_negated());
//! let Some(Operand::Address(address)) = load.operands().nth(1) else { panic!() };
//! assert_eq!(address.base().unwrap().name(), "%rd1");
//! assert_eq!(address.offset(), Some(-4));
//! ```

use super::{Field, Node};

/// Declares a view of the nodes of some kinds.
macro_rules! view {
    ($(#[$doc:meta])* $name:ident = $($kind:ident)|+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name<'a>(pub(crate) $crate::syntax::Node<'a>);

        impl<'a> $name<'a> {
            /// This view of `node`, if it is of the right kind.
            #[inline]
            pub fn cast(node: $crate::syntax::Node<'a>) -> Option<Self> {
                matches!(node.kind(), $($crate::syntax::Kind::$kind)|+).then_some(Self(node))
            }

            /// The untyped node, which has the span and the text.
            #[inline]
            pub fn node(self) -> $crate::syntax::Node<'a> {
                self.0
            }
        }
    };
}

/// Declares a choice between views, with `Other` for the nodes that need none.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident($view:ident),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name<'a> {
            $($(#[$variant_doc])* $variant($view<'a>),)*
            /// Anything else, such as skipped text. Its [`Kind`](crate::syntax::Kind) tells what.
            Other($crate::syntax::Node<'a>),
        }

        impl<'a> $name<'a> {
            /// The view that fits `node`.
            #[inline]
            pub fn new(node: $crate::syntax::Node<'a>) -> Self {
                $(if let Some(view) = $view::cast(node) {
                    return Self::$variant(view);
                })*
                Self::Other(node)
            }

            /// The untyped node, which has the span and the text.
            #[inline]
            pub fn node(self) -> $crate::syntax::Node<'a> {
                match self {
                    $(Self::$variant(view) => view.node(),)*
                    Self::Other(node) => node,
                }
            }
        }
    };
}

mod functions;
mod items;
mod operands;
mod statements;
mod variables;

pub use self::{functions::*, items::*, operands::*, statements::*, variables::*};

impl<'a> Node<'a> {
    fn text_in(self, field: Field) -> Option<&'a str> {
        self.child(field).map(Node::text)
    }

    fn number_in(self, field: Field) -> Option<u64> {
        self.child(field)?.value()?.as_u64()
    }

    /// The offset that this node adds: 0 if it has none, and `None` if that is no integer.
    fn offset(self) -> Option<i64> {
        self.child(Field::Offset).map_or(Some(0), |offset| offset.value()?.as_i64())
    }

    fn unquoted(self) -> &'a str {
        self.text().trim_matches('"')
    }
}
