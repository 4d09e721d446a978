//! Lowering the instructions that work on a warp's matrices.

use alloc::{boxed::Box, format};

use super::{function::Lowering, instruction::space_of, linker::LowerResult};
use crate::{
    isa::{Opcode, OperandName, Resolved},
    sim::{
        matrix::{Product, Tile},
        program::{Action, Matrix, ValueSource},
    },
};

impl<'a> Lowering<'_, 'a, '_> {
    pub fn matrix(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let refuse = |what| format!("it has {what}");
        let (matrix, inputs, outputs) = match resolved.opcode() {
            Opcode::Movmatrix => {
                self.read(resolved, OperandName::A)?;
                self.write(resolved, OperandName::D)?;
                (Matrix::Transpose, 1, 1)
            }
            Opcode::Mma | Opcode::WmmaMma => {
                let product = Product::of(resolved).map_err(refuse)?;
                [OperandName::A, OperandName::B, OperandName::C]
                    .into_iter()
                    .try_for_each(|name| self.read(resolved, name))?;
                self.write(resolved, OperandName::D)?;
                let [a, b, c, d] = product.registers();
                (Matrix::Multiply(Box::new(product)), a + b + c, d)
            }
            opcode => {
                let tile = Tile::of(resolved).map_err(refuse)?;
                let (pointer, registers) =
                    (self.pointer(resolved, OperandName::A, space_of(resolved))?, tile.registers());
                self.read_or(
                    resolved,
                    OperandName::Stride,
                    ValueSource::Constant(tile.line_length().into()),
                )?;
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
