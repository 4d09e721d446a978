//! Reading a number as a CUDA or PTX programmer types it.

use alloc::{format, string::String};

use super::{ElementType, LaunchError};
use crate::words::{list, quoted};

/// The bits of a value, or what is wrong with its text.
type BitsOrError = Result<u64, String>;

/// What may follow a whole number in C, in either case. Each comes before those that it ends with.
const INTEGER_SUFFIXES: [&str; 7] = ["ull", "llu", "ul", "lu", "ll", "u", "l"];

impl ElementType {
    /// The bits of `3`, `-1`, `10ull`, `1.5e3`, `7.0f`, `0f3F800000`, `nan` or `-inf`. After `0x` come the bits
    /// themselves, for any type.
    ///
    /// A float is rounded once, to the nearest. One that is written as an `f32` or `f64`, with `f` after it or
    /// `0f` or `0d` before, is that value first. A value that the type cannot hold is an error.
    pub fn parse(self, text: &str) -> Result<u64, LaunchError> {
        let text = text.trim();
        let parsed = if text.contains(',') { Err(self.advise_on_comma(text)) } else { self.number(text) };
        parsed.map_err(|why| LaunchError::new(format!("{} {why}", quoted(text))))
    }

    fn number(self, text: &str) -> BitsOrError {
        let text = text.to_ascii_lowercase();
        if let Some(digits) = text.strip_prefix("0x") {
            let bits = hexadecimal(without_integer_suffix(digits)).filter(|&bits| bits <= self.mask());
            return bits.ok_or_else(|| format!("is not {} bits in hexadecimal", 8 * self.size()));
        }
        let plain = without_integer_suffix(&text);
        let digits = plain.strip_prefix(['+', '-']).unwrap_or(plain);
        let has_suffix = plain.len() < text.len() && digits.bytes().all(|digit| digit.is_ascii_digit());
        if has_suffix && digits.len() > 1 && digits.starts_with('0') {
            return Err("is octal in C: write it in decimal, with no leading zero".into());
        } else if has_suffix && plain.starts_with('-') && text.contains('u') {
            return Err("is both negative and unsigned".into());
        }
        let text = if has_suffix { plain } else { &text };
        if self.is_float() { self.float(text) } else { self.integer(text) }
    }

    fn integer(self, text: &str) -> BitsOrError {
        let range = self.range();
        let value = text.parse::<i128>().ok().filter(|value| range.contains(value));
        value.map(|value| value as u64 & self.mask()).ok_or_else(|| {
            format!("does not fit `{self}`, a whole number from {} to {}", range.start(), range.end())
        })
    }

    fn float(self, text: &str) -> BitsOrError {
        for (prefix, written_as) in [("0f", Self::F32), ("0d", Self::F64)] {
            if let Some(digits) = text.strip_prefix(prefix).filter(|digits| !digits.is_empty()) {
                let wanted = 2 * written_as.size();
                let bits = hexadecimal(digits).filter(|_| digits.len() == wanted);
                let bits =
                    bits.ok_or_else(|| format!("needs {wanted} hexadecimal digits after `{prefix}`"))?;
                return self.convert(written_as, bits);
            }
        }
        // The `f` of `inf` is no suffix.
        match text.strip_suffix('f').filter(|rest| rest.ends_with(|last| matches!(last, '0'..='9' | '.'))) {
            Some(single) => self.convert(Self::F32, Self::F32.decimal(single)?),
            None => self.decimal(text),
        }
    }

    fn decimal(self, text: &str) -> BitsOrError {
        let bits = self.parse_float(text).ok_or("is not a number")?;
        self.unless_too_large(bits, text.contains(|letter: char| letter.is_ascii_digit()))
    }

    fn convert(self, from: Self, bits: u64) -> BitsOrError {
        let value = from.to_f64(bits);
        match self {
            _ if self == from => Ok(bits),
            _ if value.is_nan() => self.decimal("nan"),
            _ => self.unless_too_large(self.encode(value), value.is_finite()),
        }
    }

    fn unless_too_large(self, bits: u64, is_meant_finite: bool) -> BitsOrError {
        let overflows = is_meant_finite && self.to_f64(bits).is_infinite();
        if overflows { Err(format!("is too large for `{self}`")) } else { Ok(bits) }
    }

    /// Words the error for a comma, which could be a decimal point or a thousands separator.
    fn advise_on_comma(self, text: &str) -> String {
        let (with_point, joined) = (text.replace(',', "."), text.replace(',', ""));
        let is_grouped =
            text.split(',').skip(1).all(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3);
        let meant = [Some(with_point), is_grouped.then_some(joined)].into_iter().flatten();
        match list(meant.filter(|text| self.number(text).is_ok()).map(|text| quoted(&text)), "or") {
            none if none.is_empty() => self.number(text).err().unwrap_or_default(),
            ways => format!("has a comma: write {ways}"),
        }
    }
}

fn without_integer_suffix(text: &str) -> &str {
    INTEGER_SUFFIXES.into_iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(text)
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
