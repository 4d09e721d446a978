//! Whether a space goes between two words.

use super::words::Word;
use crate::syntax::{Field, Kind, TokenKind, lexer::is_word_byte};

/// Whether the words would be read differently if they touched.
pub(super) fn is_needed(left: &Word<'_>, right: &Word<'_>) -> bool {
    let (last, first) = (left.text.as_bytes()[left.text.len() - 1], right.text.as_bytes()[0]);
    match (left.text, first) {
        _ if is_word_byte(last) && is_word_byte(first) => true,
        // In `7 %3`, `%3` is a name.
        ("%", _) => is_word_byte(first),
        // `-1` is one node and `- 1` is three.
        ("-", b'0'..=b'9') => left.holder == Kind::Unary || left.holder == Kind::DataRow && right.is_apart,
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
pub(super) fn is_usual(left: &Word<'_>, right: &Word<'_>) -> bool {
    // The `_` of a call prototype is no name to call.
    let is_prototype = (left.text, right.text) == ("_", "(");
    !clings_to_next(left) && !clings_to_previous(right) || is_prototype || is_needed(left, right)
}

fn clings_to_next(word: &Word<'_>) -> bool {
    match word.text {
        "(" | "[" | "@" => true,
        "{" => matches!(word.holder, Kind::Vector | Kind::InitializerList),
        ")" => word.holder == Kind::Cast,
        "!" | "-" | "+" | "~"
            if matches!(word.holder, Kind::Guard | Kind::Not | Kind::Negate | Kind::Unary) =>
        {
            true
        }
        _ => is_tight_infix(word),
    }
}

fn clings_to_previous(word: &Word<'_>) -> bool {
    use Kind::*;
    match word.text {
        "," | ";" | ")" | "]" => true,
        ":" => word.holder != Conditional,
        "}" => matches!(word.holder, Vector | InitializerList),
        ">" => matches!(word.holder, Declarator | LabelRange),
        "[" => !matches!(word.holder, Address | Tuple),
        "(" => {
            matches!(word.holder, Generic | Mask | AttributeList | Attribute)
                || word.field == Field::Parameters
        }
        // The sign of a number in a row.
        "-" if word.holder == DataRow => word.field == Field::Operator,
        _ => matches!(word.field, Field::Modifier | Field::Selector) || is_tight_infix(word),
    }
}

fn is_tight_infix(word: &Word<'_>) -> bool {
    use Kind::*;
    match word.text {
        "+" => matches!(word.holder, Address | Tuple | Element | Offset | DataRow),
        "-" => word.holder == DataRow,
        "|" => word.holder == Pair,
        "<" => matches!(word.holder, Declarator | LabelRange),
        _ => false,
    }
}
