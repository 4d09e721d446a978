//! The two layouts that the printer offers.

/// How to lay out the text. Statements with errors, banners, fences and demangled names stay as typed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Style {
    /// For people: a statement to a line, in columns, with every comment.
    #[default]
    Aligned,
    /// The shortest text: no comments, only the spaces that keep tokens apart, and a final line break.
    Compact,
}
