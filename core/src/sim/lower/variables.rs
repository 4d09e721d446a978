//! Giving variables their addresses and first values.

use alloc::{format, string::String, vec::Vec};

use super::{
    display_types::element_type,
    linker::{Linker, LowerResult, Variable},
    shared::SizedVariable,
};
use crate::{
    isa::{Type, TypeKind},
    model::{Meaning, ModuleScope, Storage, Symbol},
    sim::{
        LaunchError, LaunchPart, Space,
        address::{FUNCTION_STEP, FUNCTIONS_START, WINDOW_BYTES},
        lanes::to_bytes,
        limits::MAX_SHARED_BYTES,
    },
    syntax::{
        Constant,
        ast::{Declarator, Initializer, Reference},
    },
    words::quoted,
};

/// The bits of a constant as a value of a type.
pub(super) fn encode(constant: Constant, of: &Type) -> LowerResult<u64> {
    of.encode(constant).ok_or_else(|| format!("{constant} has no bits as a `{}`", of.name()))
}

/// The bytes that a run gives a variable. An array of no stated size has none.
pub(super) fn bytes(storage: Storage, declarator: Declarator<'_>) -> u64 {
    storage.bytes(declarator).unwrap_or(0)
}

impl<'a> Linker<'a, '_> {
    /// A global, constant, shared or kernel parameter variable. It is placed when first named.
    pub(super) fn variable(
        &mut self,
        symbol: Symbol,
        storage: Storage,
        name: &'a str,
    ) -> LowerResult<Variable> {
        if let Some(&known) = self.variables.get(&symbol.key(name)) {
            return Ok(known);
        }
        let declarator = self.declaration(symbol).and_then(Declarator::cast);
        let space = Space::from_word(storage.space).filter(|_| storage.value_type.holds != TypeKind::Opaque);
        let (Some(declarator), Some(space)) = (declarator, space) else {
            return Err(format!("{} is a texture, sampler or surface", quoted(name)));
        };
        self.used.insert(declarator.node().item().id());
        let (size, alignment) = (bytes(storage, declarator), storage.alignment());
        let shown_as = element_type(storage.value_type);
        let is_given = || self.launch.variables.iter().any(|buffer| buffer.name == name);
        let at = |address| Variable::Placed { space, address };
        let placed = match space {
            Space::Param => {
                let extent = self.memory.segment(space).layout.extents.iter().find(|it| *it.name == *name);
                Ok(at(extent.ok_or_else(|| format!("{} has no argument", quoted(name)))?.address))
            }
            Space::Shared if storage.is_extern && size == 0 => {
                self.shared.add_dynamic(declarator);
                Ok(Variable::DynamicShared)
            }
            Space::Shared
                if size.max(alignment) > MAX_SHARED_BYTES || self.shared.most_bytes > WINDOW_BYTES / 8 =>
            {
                Err(format!("shared memory is limited to {MAX_SHARED_BYTES} bytes"))
            }
            Space::Shared => Ok(Variable::Shared(self.shared.add(SizedVariable {
                name,
                declarator,
                size,
                alignment,
                element_type: shown_as,
            }))),
            _ if storage.is_extern && !is_given() => {
                return Err(format!("{} is defined in another module", quoted(name)));
            }
            _ => self.memory.allocate(space, name, size, alignment, shown_as).map(at),
        };
        let variable = placed.inspect_err(|limit: &String| {
            let error = || LaunchError::at(symbol.name, format!("{} does not fit: {limit}", quoted(name)));
            self.failure.get_or_insert_with(error);
        })?;
        self.variables.insert(symbol.key(name), variable);
        if declarator.initializer().is_some() {
            self.uninitialized.push((symbol, variable));
        }
        Ok(variable)
    }

    pub(super) fn place_launch_variables(&mut self) -> Result<(), LaunchError> {
        for (index, buffer) in self.launch.variables.iter().enumerate() {
            let found = ModuleScope::of(self.module)
                .definition(self.text, &buffer.name)
                .and_then(|it| Some((it, it.meaning.storage()?)));
            if let Some((symbol, storage)) = found {
                let refuse = |reason| LaunchError::new(reason).of(LaunchPart::Variable(index));
                self.variable(symbol, storage, &buffer.name).map_err(refuse)?;
            }
        }
        Ok(())
    }

    pub(super) fn function_address(&mut self, name: &'a str) -> u64 {
        FUNCTIONS_START + self.function_index(name) as u64 * FUNCTION_STEP
    }

    /// Writes a variable's initialiser.
    pub(super) fn initialize(&mut self, symbol: Symbol, variable: Variable) {
        let declarator = self.declaration(symbol).and_then(Declarator::cast);
        let (Some(declarator), Some(storage)) = (declarator, symbol.meaning.storage()) else { return };
        let (Some(value), Variable::Placed { space, address }) = (declarator.initializer(), variable) else {
            return;
        };
        if !matches!(space, Space::Global | Space::Const) {
            return;
        }
        let mut bounds: Vec<_> = Storage::bounds(declarator).map(Option::unwrap_or_default).collect();
        bounds.extend((storage.lanes > 1).then_some(u64::from(storage.lanes)));
        let mut contents = alloc::vec![0; bytes(storage, declarator) as usize];
        match self.fill(&mut contents, value, &bounds, storage.value_type) {
            Ok(()) => self.memory.set(space, address, &contents),
            Err(reason) => {
                let message = format!("{} has no initial value: {reason}", quoted(declarator.name()));
                self.failure.get_or_insert(LaunchError::at(symbol.name, message));
            }
        }
    }

    fn fill(
        &mut self,
        bytes: &mut [u8],
        value: Initializer<'a>,
        bounds: &[u64],
        of: &Type,
    ) -> LowerResult<()> {
        let (Initializer::List(list), Some((&bound, inner))) = (value, bounds.split_first()) else {
            return self.initial_value(value, of).map(|bits| to_bytes(bytes, bits));
        };
        let parts = bytes.chunks_mut((bytes.len() / bound.max(1) as usize).max(1));
        parts.zip(list.elements()).try_for_each(|(part, value)| self.fill(part, value, inner, of))
    }

    fn initial_value(&mut self, value: Initializer<'a>, of: &Type) -> LowerResult<u64> {
        let unknown = || format!("{} is not understood", quoted(value.node().text()));
        match value {
            Initializer::Constant(constant) => encode(constant.value().ok_or_else(unknown)?, of),
            Initializer::Symbol(name) => Ok(self.address_of(name)?.1),
            Initializer::Generic(generic) => {
                let (space, address) = self.address_of(generic.variable().ok_or_else(unknown)?)?;
                Ok(self.windows.base(space) + address)
            }
            Initializer::Offset(sum) => {
                let (base, offset) = sum.base().zip(sum.offset()).ok_or_else(unknown)?;
                Ok(self.initial_value(base, of)?.wrapping_add_signed(offset))
            }
            Initializer::Mask(masked) => {
                let (mask, value) = masked.mask().zip(masked.value()).ok_or_else(unknown)?;
                Ok((self.initial_value(value, of)? & mask).unbounded_shr(mask.trailing_zeros()))
            }
            _ => Err(unknown()),
        }
    }

    fn address_of(&mut self, reference: Reference<'a>) -> LowerResult<(Space, u64)> {
        let name = reference.name();
        match self.lookup(reference.name_node()).map(|symbol| (symbol, symbol.meaning)) {
            Some((symbol, Meaning::Variable(storage))) if storage.space != ".local" => {
                match self.variable(symbol, storage, name)? {
                    Variable::Placed { space, address } => Ok((space, address)),
                    _ => Err(format!(
                        "{} is in shared memory, which no initialiser can point to",
                        quoted(name)
                    )),
                }
            }
            Some((_, Meaning::Function)) => Ok((Space::Global, self.function_address(name))),
            _ => Err(format!("{} is not declared", quoted(name))),
        }
    }
}
