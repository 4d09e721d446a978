//! The shortest formula for each function of three bits.

/// What a formula costs. Among those with the fewest inputs, the one with the fewest `~` and `^` reads best.
const INPUT_COST: u32 = 10;
const NOT_COST: u32 = 2;
const XOR_COST: u32 = 2;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Formula {
    cost: u32,
    /// Its inputs as written, so that of two equally short formulas the one in alphabetical order wins.
    inputs: String,
    text: String,
    /// The outermost operator, unless it is an input.
    operator: Option<char>,
}

impl Formula {
    fn under(&self, operator: char) -> String {
        match self.operator {
            Some(own) if own != operator && own != '~' => format!("({})", self.text),
            _ => self.text.clone(),
        }
    }
}

/// One line for each truth table, in order, with the inputs as `{a}`, `{b}` and `{c}`.
pub fn formulas() -> String {
    let mut best: Vec<Option<Formula>> = vec![None; 256];
    let leaf =
        |text: &str| Formula { cost: INPUT_COST, inputs: text.into(), text: text.into(), operator: None };
    for (table, text) in [(0xf0, "{a}"), (0xcc, "{b}"), (0xaa, "{c}"), (0, "0"), (0xff, "~0")] {
        best[table] = Some(leaf(text));
    }
    loop {
        let before = best.clone();
        let known = || (0..=u8::MAX).zip(&before).filter_map(|(table, own)| Some((table, own.as_ref()?)));
        let mut offer = |table: u8, cost: u32, make: &dyn Fn() -> Formula| {
            let old = &mut best[usize::from(table)];
            if old.as_ref().is_none_or(|old| cost <= old.cost && make() < *old) {
                *old = Some(make());
            }
        };
        for (x, left) in known() {
            let cost = left.cost + NOT_COST;
            let negated = || format!("~{}", left.under('~'));
            offer(!x, cost, &|| Formula { cost, text: negated(), operator: Some('~'), ..left.clone() });
            for (y, right) in known() {
                for (table, operator, extra) in [(x & y, '&', 0), (x | y, '|', 0), (x ^ y, '^', XOR_COST)] {
                    // `~(a ^ b)` is clearer than `a ^ ~b`.
                    if operator == '^' && [left.operator, right.operator].contains(&Some('~')) {
                        continue;
                    }
                    let cost = left.cost + right.cost + extra;
                    offer(table, cost, &|| Formula {
                        cost,
                        inputs: format!("{}{}", left.inputs, right.inputs),
                        text: format!("{} {operator} {}", left.under(operator), right.under(operator)),
                        operator: Some(operator),
                    });
                }
            }
        }
        if best == before {
            return best.into_iter().flatten().map(|formula| formula.text + "\n").collect();
        }
    }
}
