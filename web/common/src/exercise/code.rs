//! Matching patterns against one function, along its data flow.

use ptxplore_core::{
    flow::Flow,
    isa::{Opcode, Resolved, Resolver, Role, SpecialRegister},
    syntax::{
        Constant, Kind, Node, NodeId,
        ast::{Instruction, Operand, Reference},
    },
};

use super::pattern::{Input, Pattern, Test};

/// A function's instructions and the flow between them.
pub(super) struct Code<'a> {
    flow: Flow,
    /// By their indices in `flow`.
    instructions: Vec<Option<Resolved<'a>>>,
}

/// One way to say what an operand holds.
#[derive(Clone, Copy, PartialEq)]
enum Value<'a> {
    Number(f64),
    Name(&'a str),
    ResultOf(usize),
}

/// Something that an instruction reads.
struct Source<'a> {
    name: &'static str,
    is_operand: bool,
    values: Vec<Value<'a>>,
}

impl<'a> Code<'a> {
    /// `None` unless the item has instructions.
    pub fn of(item: Node<'a>) -> Option<Self> {
        let mut resolver = Resolver::default();
        let flow = Flow::of(item, &mut resolver)?;
        let resolve = |&id| resolver.resolve(Instruction::cast(item.document().node(id)?)?);
        Some(Self { instructions: flow.instructions().iter().map(resolve).collect(), flow })
    }

    pub fn fits(&self, instruction: NodeId, pattern: &Pattern) -> bool {
        self.flow.index_of(instruction).is_some_and(|index| self.fits_at(index, pattern))
    }

    /// Whether instructions that can run fit the steps, one after another in the text.
    pub fn has_in_order(&self, steps: &[Pattern]) -> bool {
        let mut rest = self.reachable();
        steps.iter().all(|step| rest.any(|index| self.fits_at(index, step)))
    }

    /// The first read that no write can reach, which is what deleting a line leaves behind.
    pub fn unwritten_register(&self) -> Option<Reference<'a>> {
        let mut reads =
            self.reachable().flat_map(|index| &self.instructions[index]).flat_map(Resolved::reads);
        reads.find(|read| {
            read.name_node().kind() == Kind::Register
                && SpecialRegister::from_name(read.name()).is_none()
                && self.flow.reaching_definitions(read.name_node().id()).is_empty()
        })
    }

    fn reachable(&self) -> impl Iterator<Item = usize> {
        let blocks = self.flow.blocks().iter().filter(|block| block.is_reachable);
        blocks.flat_map(|block| block.instructions.clone())
    }

    fn fits_at(&self, index: usize, pattern: &Pattern) -> bool {
        self.passes(&[Value::ResultOf(index)], &pattern.test)
    }

    fn passes(&self, values: &[Value<'a>], test: &Test) -> bool {
        match test {
            Test::Anything => true,
            // A `0f` constant is the nearest single to a decimal such as 0.1.
            Test::Number(number) => [*number, f64::from(*number as f32)]
                .iter()
                .any(|&number| values.contains(&Value::Number(number))),
            Test::Name(name) => values.contains(&Value::Name(name)),
            Test::Instruction { mnemonic, inputs } => values.iter().any(|&value| {
                self.producer(value).is_some_and(|resolved| {
                    is_spelt(resolved.instruction(), mnemonic)
                        && self.assign(inputs, &self.sources(resolved), &mut Vec::new())
                })
            }),
            Test::Upstream(inner) => self.passes(&self.follow(values.to_vec(), |_| true), inner),
            Test::Not(inner) => !self.passes(values, inner),
            Test::Both(parts) => parts.iter().all(|part| self.passes(values, part)),
            Test::Either(parts) => parts.iter().any(|part| self.passes(values, part)),
        }
    }

    /// Whether each input can be given a source of its own that is not yet `taken`.
    fn assign(&self, inputs: &[Input], sources: &[Source<'a>], taken: &mut Vec<usize>) -> bool {
        let Some((input, others)) = inputs.split_first() else { return true };
        sources.iter().enumerate().any(|(index, source)| {
            let is_meant = input.name.as_ref().map_or(source.is_operand, |name| name == source.name);
            if !is_meant || taken.contains(&index) {
                return false;
            }
            let values = self.follow(source.values.clone(), |resolved| resolved.opcode() == Opcode::Mov);
            taken.push(index);
            let fits = self.passes(&values, &input.test) && self.assign(others, sources, taken);
            taken.pop();
            fits
        })
    }

    /// Adds what the values are made from, back through every instruction that `is_followed`.
    fn follow(&self, mut values: Vec<Value<'a>>, is_followed: fn(&Resolved<'_>) -> bool) -> Vec<Value<'a>> {
        let mut next = 0;
        while let Some(&value) = values.get(next) {
            next += 1;
            let Some(resolved) = self.producer(value).filter(|resolved| is_followed(resolved)) else {
                continue;
            };
            for value in self.sources(resolved).into_iter().flat_map(|source| source.values) {
                if !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        values
    }

    fn producer(&self, value: Value<'a>) -> Option<&Resolved<'a>> {
        if let Value::ResultOf(index) = value { self.instructions[index].as_ref() } else { None }
    }

    fn sources(&self, resolved: &Resolved<'a>) -> Vec<Source<'a>> {
        let mut sources = Vec::new();
        if let Some(guard) = resolved.instruction().guard() {
            let values = guard.predicate().map(|predicate| self.held_by(predicate)).unwrap_or_default();
            sources.push(Source {
                name: if guard.is_negated() { "unless" } else { "if" },
                is_operand: false,
                values,
            });
        }
        for read in resolved.operands().filter(|operand| operand.role != Role::Write) {
            let parts: Vec<_> = match read.operand {
                Operand::Vector(vector) => vector.elements().collect(),
                Operand::List(list) => list.elements().collect(),
                whole => vec![whole],
            };
            let name = read.slot.name();
            sources.extend(parts.into_iter().map(|part| Source {
                name,
                is_operand: true,
                values: self.values(part),
            }));
            if let Operand::Address(address) = read.operand {
                let values = Vec::from_iter(address.offset().map(|offset| Value::Number(offset as f64)));
                sources.push(Source { name: "offset", is_operand: false, values });
            }
        }
        sources
    }

    fn values(&self, operand: Operand<'a>) -> Vec<Value<'a>> {
        let name = match operand {
            Operand::Constant(constant) => return Vec::from_iter(constant.value().and_then(number)),
            Operand::Reference(name) => Some(name),
            other => other.node().descendants().find_map(Reference::cast),
        };
        name.map(|name| self.held_by(name)).unwrap_or_default()
    }

    fn held_by(&self, name: Reference<'a>) -> Vec<Value<'a>> {
        let writes = self.flow.reaching_definitions(name.name_node().id());
        let results = writes.into_iter().map(|write| Value::ResultOf(write.instruction));
        results.chain([Value::Name(name.node().text())]).collect()
    }
}

fn number<'a>(constant: Constant) -> Option<Value<'a>> {
    constant.as_f64().or_else(|| Some(constant.as_i64()? as f64)).map(Value::Number)
}

/// Whether it has the opcode and at least the modifiers of a mnemonic such as `ld.shared.u32/b32`.
fn is_spelt(instruction: Instruction<'_>, mnemonic: &str) -> bool {
    let is_one_of = |choices: &str, word: &str| {
        // `.shared` also stands for `.shared::cta`.
        choices.split('/').any(|choice| word == choice || word.split("::").next() == Some(choice))
    };
    let has_modifier = |choices| {
        instruction.modifiers().any(|modifier| is_one_of(choices, modifier.text().trim_start_matches('.')))
    };
    let mut parts = mnemonic.split('.');
    parts.next().is_some_and(|opcodes| is_one_of(opcodes, instruction.opcode())) && parts.all(has_modifier)
}
