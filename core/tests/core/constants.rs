//! Literals and constant expressions have the values that `ptxas` gives them.

use ptxplore_core::{Code, Document, syntax::Constant};

use crate::support::*;

fn value(expression: &str) -> Option<Constant> {
    let document = parse_valid(&format!("mov.b64 %rd1, {expression};"));
    let operand = document.instructions().next().unwrap().operands().nth(1).unwrap().node();
    assert_eq!(operand.text(), expression);
    operand.value()
}

/// Each value was read from the cubin that `ptxas` 13.2 made of `.global .u64 v = EXPRESSION;`.
#[test]
fn integers() {
    for (expression, expected) in [
        ("42", 42),
        ("0x2A", 42),
        ("052", 42),
        ("0b101010", 42),
        ("42U", 42),
        ("-1", -1),
        ("18446744073709551615", -1),
        ("0x8000000000000000", -9223372036854775808),
        ("WARP_SZ", 32),
        ("1 + 2 * 3", 7),
        ("(1 + 2) * 3", 9),
        ("10 - 3 - 2", 5),
        ("-7 / 2", -3),
        ("-7 / 2U", 9223372036854775804),
        ("-7 % 3", 0),
        ("7 % -3", 7),
        ("(5 % 3) - 3 < 0", 0),
        ("-8 >> 1", -4),
        ("-8U >> 1", 9223372036854775804),
        ("1 << 63", -9223372036854775808),
        ("1 << 64", 1),
        ("1 << 65", 2),
        ("-1 >> 64", -1),
        ("~0", -1),
        ("~0 >> 60", 15),
        ("~0 < 0", 0),
        ("!5", 0),
        ("!0", 1),
        ("!0U - 2 < 0", 1),
        ("-1 < 1", 1),
        ("-1 < 1U", 0),
        ("(.u64) -1 >> 60", 15),
        ("(.s64) 0xFFFFFFFFFFFFFFFF >> 60", -1),
        ("6 & 3 | 8 ^ 1", 11),
        ("(-1 & -1) < 0", 1),
        ("(-1 | 0) >> 60", -1),
        ("(-1 ^ 0) >> 60", -1),
        ("1 || 0 && 0", 1),
        ("2 == 2 != 0", 1),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("(1 ? -1 : 1U) < 0", 1),
        ("(1 ? -1 : 1U) >> 60", -1),
        ("1.5 < 2.5", 1),
        ("- -3", 3),
        ("-8 >> 1U", -4),
        ("9223372036854775807 + 1", -9223372036854775808),
    ] {
        assert_eq!(value(expression).and_then(Constant::as_i64), Some(expected), "{expression}");
    }
}

#[test]
fn floats() {
    for (expression, expected) in [
        ("0f3FC00000", Constant::Single(1.5)),
        ("0FFF800000", Constant::Single(f32::NEG_INFINITY)),
        ("0d4004000000000000", Constant::Double(2.5)),
        ("-1.5e3", Constant::Double(-1500.0)),
        ("1.", Constant::Double(1.0)),
        (".5", Constant::Double(0.5)),
        ("25E-2", Constant::Double(0.25)),
        ("1.0 / 4.0 + 2.0", Constant::Double(2.25)),
    ] {
        assert_eq!(value(expression), Some(expected), "{expression}");
    }
}

#[test]
fn expressions_without_a_value() {
    for expression in ["1 / 0", "1 % 0", "1 + 1.0", "~1.0", "table+4"] {
        assert_eq!(value(expression), None, "{expression}");
    }
}

#[test]
fn malformed_numbers() {
    for number in ["09", "0x", "0b2", "0f3F80", "1.0f", "10u", "1e999", "0xFFFFFFFFFFFFFFFFF"] {
        let document = Document::parse(format!("mov.b64 %rd1, {number};"));
        assert_eq!(codes(&document), [Code::Snippet, Code::BadNumber], "{number}");
    }
}
