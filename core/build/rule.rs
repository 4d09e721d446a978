//! What a form demands of its modifiers, its operands and the module's header.

use crate::{
    expression::Condition,
    form::Form,
    gate,
    pool::Pool,
    scope::{Stated, Statement, lists},
    source::{Line, Result},
    words::Words,
};

struct Rules<'a> {
    form: &'a Form<'a>,
    pool: &'a mut Pool,
    rules: Vec<String>,
}

pub fn emit(form: &Form<'_>, pool: &mut Pool) -> Result<String> {
    let mut rules = Rules { form, pool, rules: Vec::new() };
    for stated in &form.scope {
        rules.add(stated)?;
    }
    for (index, slot) in form.slots.iter().enumerate() {
        for (value, line) in
            slot.values.iter().filter_map(|value| form.catalog.own_gates.get_key_value(value))
        {
            if !form.innermost("ungated").is_some_and(|(_, names)| lists(names, value)) {
                rules.since(line, &form.holds(index, std::slice::from_ref(value)), line.rest())?;
            }
        }
    }
    Ok(rules.pool.slice("Rule", &rules.rules))
}

impl Rules<'_> {
    fn add(&mut self, stated: &Stated<'_>) -> Result<()> {
        let Statement::Keyword { keyword, rest } = stated.statement else { return Ok(()) };
        if !["require", "forbid", "together", "table", "since", "until", "warn"].contains(&keyword) {
            return Ok(());
        }
        let (form, line) = (self.form, stated.line);
        let when = form.guard(stated)?;
        let (text, reason) =
            rest.split_once(" because ").map_or((rest, None), |(text, reason)| (text, Some(reason)));
        match keyword {
            "require" => self.require(line, when, form.whole_condition(line, text)?, reason)?,
            "forbid" => self.require(line, when, form.whole_condition(line, text)?.not(), reason)?,
            "together" => {
                let mut words = Words::new(line, text);
                let (first, second) =
                    (form.test(&mut words)?, words.expect(",").and_then(|()| form.test(&mut words))?);
                words.end()?;
                self.require(line, first.clone(), second.clone(), reason)?;
                self.require(line, second, first, reason)?;
            }
            "table" => self.table(line, &when, text, reason)?,
            "since" => self.since(line, &when, text)?,
            "until" => self.push(&when, false, &format!("Gate({})", gate::until(line, text, form.catalog)?)),
            _ => self.push(&when, false, &format!("Warn({rest:?})")),
        }
        Ok(())
    }

    fn push(&mut self, when: &Condition, then_is_about_operands: bool, then: &str) {
        if *when != Condition::Known(false) {
            let is_about_operands = when.is_about_operands() || then_is_about_operands;
            let when = when.emit(self.pool);
            self.rules.push(format!(
                "Rule {{ when: {when}, is_about_operands: {is_about_operands}, then: Consequence::{then} }}"
            ));
        }
    }

    fn since(&mut self, line: &Line, when: &Condition, text: &str) -> Result<()> {
        let gate = gate::since(line, text, self.form.catalog, self.pool)?;
        self.push(when, false, &format!("Gate({gate})"));
        Ok(())
    }

    fn require(
        &mut self,
        line: &Line,
        when: Condition,
        needed: Condition,
        reason: Option<&str>,
    ) -> Result<()> {
        if when == Condition::Known(true) && needed == Condition::Known(false) {
            return Err(
                line.error(format!("no instruction of the form at {} can meet this", self.form.line.place))
            );
        }
        if reason.is_none() && format!("{when:?}{needed:?}").contains("Compare(") {
            return Err(line.error("a rule that compares numbers needs a `because`"));
        }
        if needed != Condition::Known(true) && when != Condition::Known(false) {
            let then = format!("Require({}, {reason:?})", needed.emit(self.pool));
            self.push(&when, needed.is_about_operands(), &then);
        }
        Ok(())
    }

    /// The allowed combinations of some slots, each perhaps with a gate.
    fn table(&mut self, line: &Line, when: &Condition, heading: &str, reason: Option<&str>) -> Result<()> {
        let slots: Vec<_> = heading.split(' ').collect();
        let mut allowed = Vec::new();
        for row in &line.children {
            let (cells, gate) = row
                .text
                .split_once(" since ")
                .map_or((&*row.text, None), |(cells, gate)| (cells, Some(gate)));
            if cells.split(' ').count() != slots.len() {
                return Err(row.error(format!("the table has {} columns", slots.len())));
            }
            let cells = slots.iter().zip(cells.split(' ')).map(|(slot, cell)| self.cell(row, slot, cell));
            let combination = Condition::all(cells.collect::<Result<_>>()?);
            if let Some(gate) = gate {
                self.since(row, &Condition::all(vec![when.clone(), combination.clone()]), gate)?;
            }
            allowed.push(combination);
        }
        self.require(line, when.clone(), Condition::any(allowed), reason)
    }

    /// `*` for anything, or modifiers with `|` between, among which `-` stands for none.
    fn cell(&self, row: &Line, slot: &str, cell: &str) -> Result<Condition> {
        let choices = cell.split('|').map(|choice| match choice {
            "*" => Ok(Condition::Known(true)),
            "-" => Ok(self.form.slot_is(row, slot, &[slot])?.not()),
            _ => Ok(Condition::Known(false)),
        });
        let mut parts = choices.collect::<Result<Vec<_>>>()?;
        let modifiers: Vec<_> = cell.split('|').filter(|choice| !["*", "-"].contains(choice)).collect();
        parts.push(self.form.slot_is(row, slot, &modifiers)?);
        Ok(Condition::any(parts))
    }
}
