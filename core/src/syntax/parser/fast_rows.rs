//! The fast path for the rows of plain numbers that fill a debug section.
//!
//! A keystroke in a section parses all of it again, and it can have a million rows.

use super::{cursor::Parser, fast_instruction::MAX_SAFE_DIGITS};

impl Parser<'_> {
    /// Skips up to `most` rows that cannot have an error, and tells how many. A row always follows them.
    pub fn skip_plain_rows(&mut self, most: usize) -> usize {
        let (mut rest, mut count) = (self.rest().as_bytes(), 0);
        while count < most
            && let Some(next) = after_plain_row(rest).filter(|next| after_type(next).is_some())
        {
            (rest, count) = (next, count + 1);
        }
        if count > 0 {
            self.bump_raw(self.rest().len() - rest.len());
        }
        count
    }
}

// .b8 1,17,0
fn after_plain_row(text: &[u8]) -> Option<&[u8]> {
    let (largest, mut rest) = after_type(text)?;
    loop {
        match after_number(rest, largest)? {
            [b',', more @ ..] => rest = more,
            [b'\n', next @ ..] | [b'\r', b'\n', next @ ..] => return Some(next.trim_ascii_start()),
            _ => return None,
        }
    }
}

/// The largest number that the type holds, and what follows the type.
fn after_type(text: &[u8]) -> Option<(u64, &[u8])> {
    match text {
        [b'.', b'b', b'8', b' ', rest @ ..] => Some((u8::MAX.into(), rest)),
        [b'.', b'b', b'3', b'2', b' ', rest @ ..] => Some((u32::MAX.into(), rest)),
        [b'.', b'b', b'6', b'4', b' ', rest @ ..] => Some((u64::MAX, rest)),
        _ => None,
    }
}

fn after_number(text: &[u8], largest: u64) -> Option<&[u8]> {
    // A leading zero means another base.
    if let [b'0', rest @ ..] = text {
        return Some(rest);
    }
    let digits = text.iter().take(MAX_SAFE_DIGITS).take_while(|byte| byte.is_ascii_digit());
    let (length, value) =
        digits.fold((0, 0), |(length, value), digit| (length + 1, value * 10 + u64::from(digit - b'0')));
    (length > 0 && value <= largest).then(|| &text[length..])
}
