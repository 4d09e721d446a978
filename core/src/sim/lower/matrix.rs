//! Lowering the instructions that work on a warp's matrices.

use alloc::{boxed::Box, format, sync::Arc, vec::Vec};

use hashbrown::HashMap;

use super::{function::Lowering, instruction::space_of, linker::LowerResult};
use crate::{
    isa::{Opcode, OperandName, Resolved, gate::Platform},
    sim::{
        matrix::{Product, Tile},
        program::{Action, Matrix, ValueSource},
        support::Refusal,
    },
};

/// The tables of the matrix instructions, which all that have the same mnemonic share.
#[derive(Default)]
pub(super) struct MatrixTables<'a> {
    products: HashMap<Vec<&'a str>, Arc<Product>>,
    tiles: HashMap<Vec<&'a str>, Arc<Tile>>,
}

fn shared<'a, T>(
    known: &mut HashMap<Vec<&'a str>, Arc<T>>,
    resolved: &Resolved<'a>,
    make: impl FnOnce() -> Result<T, Refusal>,
) -> LowerResult<Arc<T>> {
    let instruction = resolved.instruction();
    let words: Vec<_> = instruction.modifiers().map(|it| it.text()).chain([instruction.opcode()]).collect();
    if let Some(table) = known.get(&words) {
        return Ok(table.clone());
    }
    let table = Arc::new(make().map_err(|what| format!("it has {what}"))?);
    known.insert(words, table.clone());
    Ok(table)
}

impl<'a> Lowering<'_, 'a, '_> {
    pub fn matrix(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let (module, tables) = (self.linker.module, &mut self.linker.matrix_tables);
        let target = || Platform::of(module).target;
        let (matrix, inputs, outputs) = match resolved.opcode() {
            Opcode::Movmatrix => {
                self.read(resolved, OperandName::A)?;
                self.write(resolved, OperandName::D)?;
                (Matrix::Transpose, 1, 1)
            }
            Opcode::Mma | Opcode::MmaSp | Opcode::WmmaMma => {
                let product = shared(&mut tables.products, resolved, || Product::of(resolved, target()))?;
                product.operands().try_for_each(|(name, _)| self.read(resolved, name))?;
                self.write(resolved, OperandName::D)?;
                let (inputs, outputs) = (product.operands().map(|(_, count)| count).sum(), product.results());
                (Matrix::Multiply(product), inputs, outputs)
            }
            opcode => {
                let space = space_of(resolved);
                let tile = shared(&mut tables.tiles, resolved, || Tile::of(resolved, target(), space))?;
                let (pointer, registers) = (self.pointer(resolved, OperandName::A, space)?, tile.registers());
                let stride = ValueSource::Constant(tile.line_length().unwrap_or(0).into());
                self.read_or(resolved, OperandName::Stride, stride)?;
                if matches!(opcode, Opcode::Stmatrix | Opcode::WmmaStore) {
                    self.read(resolved, OperandName::D)?;
                    (Matrix::Store(tile, pointer), 2 + registers, 0)
                } else {
                    self.write(resolved, OperandName::D)?;
                    (Matrix::Load(tile, pointer), 2, registers)
                }
            }
        };
        if (self.inputs.len(), self.outputs.len()) != (inputs, outputs) {
            return Err("its operands have the wrong number of elements".into());
        }
        Ok(Action::Matrix(Box::new(matrix)))
    }
}
