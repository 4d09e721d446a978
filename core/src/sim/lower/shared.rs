//! Laying out shared memory as `ptxas` does, but with gaps that catch an overrun.

use alloc::{vec, vec::Vec};

use crate::{
    model::{Origin, Storage},
    sim::{ElementType, address::AddressMap, limits::MAX_SHARED_BYTES},
    summary::LEAST_DYNAMIC_ALIGNMENT,
    syntax::{
        Module, Node,
        ast::{Declarator, Function, Variable},
    },
};

/// The first address, as on a GPU that reserves the bytes before it. A gap of this size leaves the alignment of an
/// address, its bank and its place in every swizzle as they are.
const PERIOD: u64 = 1024;
/// With many variables, a gap keeps only the banks and the declared alignments.
const SMALL_GAP: u64 = 128;
/// A block has up to 227 KB, and a matrix descriptor reaches 256 KB.
const MOST_GAP_BYTES: u64 = 24 * PERIOD;

/// The shared variables that the code names. They are laid out once all are known.
#[derive(Default)]
pub(super) struct SharedVariables<'a> {
    sized: Vec<SizedVariable<'a>>,
    /// Where the last declaration of dynamic shared memory that is named starts in the text.
    last_dynamic: Option<u32>,
    pub dynamic_names: Vec<&'a str>,
    /// The sum of the sizes.
    pub bytes: u64,
    /// The same with the most padding that their alignments can cause.
    pub most_bytes: u64,
}

pub(super) struct SizedVariable<'a> {
    pub name: &'a str,
    pub declarator: Declarator<'a>,
    pub size: u64,
    pub alignment: u64,
    pub element_type: Option<ElementType>,
}

impl<'a> SharedVariables<'a> {
    /// Returns the variable's number.
    pub fn add(&mut self, variable: SizedVariable<'a>) -> usize {
        self.bytes += variable.size;
        self.most_bytes += variable.size + 2 * variable.alignment;
        self.sized.push(variable);
        self.sized.len() - 1
    }

    pub fn add_dynamic(&mut self, declarator: Declarator<'a>) {
        self.dynamic_names.push(declarator.name());
        self.last_dynamic = self.last_dynamic.max(Some(declarator.node().span().start));
    }

    pub fn has_dynamic(&self) -> bool {
        self.last_dynamic.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.sized.is_empty() && !self.has_dynamic()
    }

    /// The map, which ends with dynamic shared memory, and the address of each variable by its number.
    pub fn lay_out(&self, module: Module<'a>, dynamic_bytes: u64) -> (AddressMap, Vec<u64>) {
        let mut order: Vec<_> = self.sized.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, variable)| placement_rank(variable.declarator.node()));
        let gap = if self.sized.len() as u64 * PERIOD <= MOST_GAP_BYTES { PERIOD } else { SMALL_GAP };
        // Halide names no shared variable, and counts on its shared memory starting at address 0.
        let start = if self.is_empty() { 0 } else { PERIOD };
        let (mut map, mut addresses) = (AddressMap::new(start, 1), vec![0; order.len()]);
        // `ptxas` would have reached `packed`, and addresses are `shift` higher.
        let (mut packed, mut shift) = (0u64, start);
        let mut place = |name, size, alignment, element_type| {
            (packed, shift) = (packed.next_multiple_of(alignment), shift.next_multiple_of(alignment));
            let address = packed + shift;
            map.place_at(name, address, size, element_type);
            packed += size;
            shift += if shift <= MOST_GAP_BYTES { gap } else { 0 };
            address
        };
        for (number, variable) in order {
            addresses[number] =
                place(variable.name, variable.size, variable.alignment, variable.element_type);
        }
        place("dynamic shared memory", dynamic_bytes, self.dynamic_alignment(module), None);
        (map, addresses)
    }

    /// An array of dynamic shared memory is as aligned as any that is declared before it.
    fn dynamic_alignment(&self, module: Module<'a>) -> u64 {
        let earlier = module.nodes().take_while(|item| Some(item.span().start) <= self.last_dynamic);
        let variables =
            earlier.filter_map(Variable::cast).filter(|variable| variable.space() == Some(".shared"));
        let alignments = variables.flat_map(|variable| {
            variable.declarators().filter_map(move |declarator| {
                let storage = Storage::of(variable, declarator, Origin::Statement)?;
                storage.bytes(declarator).is_none().then(|| storage.alignment().min(MAX_SHARED_BYTES))
            })
        });
        alignments.fold(LEAST_DYNAMIC_ALIGNMENT, u64::max)
    }
}

/// The order of a declarator in memory. What other modules can see comes first. Then variables of the module come before
/// those of functions.
pub(crate) fn placement_rank(declarator: Node<'_>) -> (bool, bool, u32) {
    let function = Function::cast(declarator.item());
    let linkage = function.map_or_else(|| Variable::cast(declarator.item())?.linkage(), Function::linkage);
    (linkage.is_none(), function.is_some(), declarator.span().start)
}
