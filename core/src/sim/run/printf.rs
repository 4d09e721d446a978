//! C's `printf` formatting, as CUDA has it.

use alloc::{format, string::String};

use crate::sim::fault::RunResult;

/// A larger width or precision is cut to this.
const MAX_WIDTH: usize = 1024;

/// The values after the format, in order.
pub(super) trait PrintfArguments {
    fn number(&mut self, size: usize) -> RunResult<u64>;
    fn pointer(&mut self) -> RunResult<u64>;
    fn text(&mut self, limit: usize) -> RunResult<String>;
}

/// What stands between a `%` and its conversion.
struct Specification<'a> {
    flags: &'a str,
    is_left: bool,
    width: usize,
    precision: Option<usize>,
    length: &'a str,
}

/// The text, and the number of conversions in it.
pub(super) fn format(mut rest: &str, arguments: &mut dyn PrintfArguments) -> RunResult<(String, u64)> {
    let (mut text, mut count) = (String::new(), 0);
    while let Some(start) = rest.find('%') {
        text += &rest[..start];
        let whole = &rest[start..];
        rest = &whole[1..];
        let specification = Specification::parse(&mut rest, arguments)?;
        let conversion = rest.chars().next().unwrap_or_default();
        rest = rest.strip_prefix(conversion).unwrap_or(rest);
        match specification.convert(conversion, arguments)? {
            Some(converted) => (text, count) = (text + &converted, count + 1),
            None if conversion == '%' => text.push('%'),
            None => text += &whole[..whole.len() - rest.len()],
        }
    }
    Ok((text + rest, count))
}

fn take<'a>(rest: &mut &'a str, characters: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|next| !characters.contains(next)).unwrap_or(rest.len()));
    taken
}

fn amount(rest: &mut &str, arguments: &mut dyn PrintfArguments) -> RunResult<i32> {
    let Some(after) = rest.strip_prefix('*') else {
        return Ok(take(rest, "0123456789").parse().unwrap_or(0));
    };
    *rest = after;
    Ok(arguments.number(4)? as i32)
}

impl<'a> Specification<'a> {
    fn parse(rest: &mut &'a str, arguments: &mut dyn PrintfArguments) -> RunResult<Self> {
        let (flags, width) = (take(rest, "-+ #0"), amount(rest, arguments)?);
        let precision = if take(rest, ".").is_empty() { -1 } else { amount(rest, arguments)? };
        Ok(Self {
            flags,
            is_left: flags.contains('-') || width < 0,
            width: MAX_WIDTH.min(width.unsigned_abs() as usize),
            precision: usize::try_from(precision).ok().map(|precision| precision.min(MAX_WIDTH)),
            length: take(rest, "hlzjt"),
        })
    }

    fn convert(&self, conversion: char, arguments: &mut dyn PrintfArguments) -> RunResult<Option<String>> {
        let text = match conversion {
            'c' => return Ok(Some(self.pad("", char::from(arguments.number(4)? as u8).into(), false))),
            's' => {
                return Ok(Some(self.pad("", arguments.text(self.precision.unwrap_or(usize::MAX))?, false)));
            }
            'p' => match arguments.pointer()? {
                0 => self.pad("", "(nil)".into(), false),
                address => self.pad("", format!("{address:#x}"), false),
            },
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' => self.integer(conversion.to_ascii_lowercase(), arguments)?,
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                self.float(conversion.to_ascii_lowercase(), f64::from_bits(arguments.number(8)?))
            }
            _ => return Ok(None),
        };
        Ok(Some(if conversion.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative {
            "-"
        } else {
            ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or("")
        }
    }

    fn pad(&self, prefix: &str, body: String, may_use_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        match () {
            () if self.is_left => format!("{prefix}{body}{}", " ".repeat(missing)),
            () if may_use_zeros && self.flags.contains('0') => {
                format!("{prefix}{}{body}", "0".repeat(missing))
            }
            () => format!("{}{prefix}{body}", " ".repeat(missing)),
        }
    }

    fn integer(&self, conversion: char, arguments: &mut dyn PrintfArguments) -> RunResult<String> {
        let (bits, spare) = match self.length {
            "" => (arguments.number(4)?, 32),
            "h" => (arguments.number(4)?, 48),
            "hh" => (arguments.number(4)?, 56),
            _ => (arguments.number(8)?, 0),
        };
        let (signed, unsigned) = ((bits << spare) as i64 >> spare, bits << spare >> spare);
        let has_prefix = self.flags.contains('#') && unsigned != 0;
        let (prefix, mut digits) = match conversion {
            'u' => ("", format!("{unsigned}")),
            'o' => ("", format!("{}{unsigned:o}", if has_prefix { "0" } else { "" })),
            'x' => (if has_prefix { "0x" } else { "" }, format!("{unsigned:x}")),
            _ => (self.sign(signed < 0), format!("{}", signed.unsigned_abs())),
        };
        if unsigned == 0 && self.precision == Some(0) {
            digits.clear();
        }
        let least = self.precision.unwrap_or(0);
        Ok(self.pad(prefix, format!("{digits:0>least$}"), self.precision.is_none()))
    }

    fn float(&self, conversion: char, value: f64) -> String {
        let (sign, size, precision) =
            (self.sign(value.is_sign_negative()), value.abs(), self.precision.unwrap_or(6));
        if !value.is_finite() {
            return self.pad(sign, if value.is_nan() { "nan" } else { "inf" }.into(), false);
        }
        let fixed = |precision: usize| (format!("{size:.precision$}"), String::new());
        let with_exponent = |(digits, exponent): (String, i32)| (digits, format!("e{exponent:+03}"));
        let (mut digits, suffix) = match conversion {
            'f' => fixed(precision),
            'e' => with_exponent(scientific(size, precision)),
            'a' => hexadecimal(size, self.precision),
            _ => match scientific(size, precision.max(1) - 1) {
                (_, exponent) if (-4..precision.max(1) as i32).contains(&exponent) => {
                    fixed((precision.max(1) as i32 - 1 - exponent) as usize)
                }
                far => with_exponent(far),
            },
        };
        let is_shortest = conversion == 'g' || conversion == 'a' && self.precision.is_none();
        match (self.flags.contains('#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if is_shortest => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len())
            }
            _ => {}
        }
        self.pad(&format!("{sign}{}", if conversion == 'a' { "0x" } else { "" }), digits + &suffix, true)
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn hexadecimal(size: f64, precision: Option<usize>) -> (String, String) {
    let (biased, places) = ((size.to_bits() >> 52) as i32, precision.unwrap_or(13));
    let significand = size.to_bits() & ((1 << 52) - 1) | u64::from(biased > 0) << 52;
    let (kept, dropped) = (places.min(13), 4 * (13 - places.min(13)));
    // Adding just under half a unit, plus the last kept bit, rounds ties to even.
    let nudge = if dropped == 0 { 0 } else { (1 << (dropped - 1)) - 1 + (significand >> dropped & 1) };
    let digits = format!("{:0width$x}", (significand + nudge) >> dropped, width = kept + 1);
    let point = if places == 0 { "" } else { "." };
    let exponent = if size == 0.0 { 0 } else { biased.max(1) - 1023 };
    (format!("{}{point}{:0<places$}", &digits[..1], &digits[1..]), format!("p{exponent:+}"))
}
