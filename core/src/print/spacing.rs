//! Whether a space goes between two words.

use super::words::Word;
use crate::syntax::{Field, Kind, TokenKind, lexer::is_word_byte};

/// Whether the words would be read differently if they touched.
pub(super) fn needs_space(left: &Word<'_>, right: &Word<'_>) -> bool {
    let (last, first) = (left.text.as_bytes()[left.text.len() - 1], right.text.as_bytes()[0]);
    match (left.text, first) {
        _ if is_word_byte(last) && is_word_byte(first) => true,
        // In `7 %3`, `%3` is a name.
        ("%", _) => is_word_byte(first),
        // `-1` is one node and `- 1` is three.
        ("-", b'0'..=b'9') => {
            left.parent_kind == Kind::Unary || left.parent_kind == Kind::DataRow && right.has_space_before
        }
        // `~~~` is a code fence.
        ("~", b'~') => true,
        // `.const[2]` is a constant bank.
        (".const", b'[') => left.kind == TokenKind::Modifier,
        // In `1.b8`, `1.` is a float.
        (_, b'.') => {
            left.text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) && last != b'-'
        }
        // A demangled name, such as `(anonymous namespace)::x`.
        (_, b'(') => right.text.len() > 1 && is_word_byte(last),
        _ => false,
    }
}

/// Whether a reader expects a space between the words.
pub(super) fn wants_space(left: &Word<'_>, right: &Word<'_>) -> bool {
    // The `_` of a call prototype is no name to call.
    let is_prototype = (left.text, right.text) == ("_", "(");
    !binds_to_next(left) && !binds_to_previous(right) || is_prototype || needs_space(left, right)
}

fn binds_to_next(word: &Word<'_>) -> bool {
    match word.text {
        "(" | "[" | "@" => true,
        "{" => matches!(word.parent_kind, Kind::Vector | Kind::InitializerList),
        ")" => word.parent_kind == Kind::Cast,
        "!" | "-" | "+" | "~"
            if matches!(word.parent_kind, Kind::Guard | Kind::Not | Kind::Negate | Kind::Unary) =>
        {
            true
        }
        _ => is_tight_infix(word),
    }
}

fn binds_to_previous(word: &Word<'_>) -> bool {
    use Kind::*;
    match word.text {
        "," | ";" | ")" | "]" => true,
        ":" => word.parent_kind != Conditional,
        "}" => matches!(word.parent_kind, Vector | InitializerList),
        ">" => matches!(word.parent_kind, Declarator | LabelRange),
        "[" => !matches!(word.parent_kind, Address | Tuple),
        "(" => {
            matches!(word.parent_kind, Generic | Mask | AttributeList | Attribute)
                || word.field == Field::Parameters
        }
        // The sign of a number in a row.
        "-" if word.parent_kind == DataRow => word.field == Field::Operator,
        _ => matches!(word.field, Field::Modifier | Field::Selector) || is_tight_infix(word),
    }
}

fn is_tight_infix(word: &Word<'_>) -> bool {
    use Kind::*;
    match word.text {
        "+" => matches!(word.parent_kind, Address | Tuple | Element | Offset | DataRow),
        "-" => word.parent_kind == DataRow,
        "|" => word.parent_kind == Pair,
        "<" => matches!(word.parent_kind, Declarator | LabelRange),
        _ => false,
    }
}
