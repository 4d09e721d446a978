//! What each instruction makes of its operands. A result that gets no expression here becomes an unknown.

use super::{Builder, operand::sign_of};
use crate::{
    isa::{
        Modifier, Opcode,
        OperandName::{A, B, C, D},
        Resolved, Resolver, SlotName, Type, TypeKind, WARP_SIZE,
        typed::{BoolOp, Comparison, Cvta, MemoryOperand, ShuffleMode, StateSpace, Typed},
    },
    syntax::ast::Operand,
    values::{Dependence, Expr, ExprId, Input, Operator, Sign, low_bits},
};

impl<'a> Builder<'a> {
    pub(super) fn instruction(&mut self, index: usize, resolver: &mut Resolver) {
        let Some(instruction) = self.node(index) else { return };
        if let Some(guard) = instruction.guard() {
            let truth = guard.predicate().and_then(|it| self.read_bits(Operand::Reference(it), 1));
            self.conditions[index] = truth.map(|it| if guard.is_negated() { self.arena.not(it) } else { it });
        }
        let Some(resolved) = resolver.resolve(instruction).filter(Resolved::operands_fit) else { return };
        self.note_places(index, &resolved);
        self.note_packed(index, &resolved);
        self.follow(&resolved);
        // A register that is not declared has the width of what is written to it.
        if self.function.is_none() {
            let bits = resolved.operand_type(D).map_or(32, Type::bits).clamp(1, 64);
            self.ssa.results(index).for_each(|value| _ = self.value(value, bits));
        }
    }

    fn follow(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        match resolved.typed() {
            Typed::Mov(mov) if mov.vec().is_none() => self.copy(mov.d(), mov.a(), mov.value_type()),
            Typed::Ld(ld) => self.load(resolved, ld.d(), ld.address(), ld.value_type()),
            Typed::LdGlobalNc(ld) => self.load(resolved, ld.d(), ld.address(), ld.value_type()),
            Typed::ElectSync(elect) => {
                self.elections.extend(self.ssa.written_at(elect.p().node().id()));
                None
            }
            Typed::Cvta(cvta) => self.convert_address(cvta),
            Typed::Setp(setp) => {
                let truth = self.compare(resolved, setp.cmp_op(), setp.value_type())?;
                for (operand, truth) in [(Some(setp.p()), truth), (setp.q(), self.arena.not(truth))] {
                    let Some(operand) = operand else { continue };
                    let combined = self.combine(resolved, truth)?;
                    self.write(operand, combined, Sign::Unsigned);
                }
                Some(())
            }
            Typed::Bfi(bfi) => self.insert_field(bfi).and_then(|it| self.write(bfi.f(), it, Sign::Unsigned)),
            _ => {
                let result = self.result(resolved)?;
                self.write(resolved.operand_in(D)?, result, sign_of(resolved.operand_type(D)?))
            }
        }
    }

    /// The value of the operand `d`.
    fn result(&mut self, resolved: &Resolved<'a>) -> Option<ExprId> {
        match resolved.typed() {
            Typed::Selp(_) => {
                let (a, b, c) =
                    (self.operand(resolved, A)?, self.operand(resolved, B)?, self.operand(resolved, C)?);
                Some(self.arena.select(c, a, b))
            }
            Typed::Slct(slct) if slct.ctype().is_integer_or_bits() => {
                let (a, b, c) =
                    (self.operand(resolved, A)?, self.operand(resolved, B)?, self.operand(resolved, C)?);
                let is_negative = self.arena.binary_with(Operator::Less(Sign::Signed), c, 0);
                Some(self.arena.select(is_negative, b, a))
            }
            Typed::Set(set) => {
                let bits = set.dtype().filter(|it| it.is_integer_or_bits())?.bits();
                let truth = self.compare(resolved, set.cmp_op(), set.stype()?)?;
                let truth = self.combine(resolved, truth)?;
                let (all, none) = (self.arena.constant(bits, u64::MAX), self.arena.constant(bits, 0));
                Some(self.arena.select(truth, all, none))
            }
            Typed::Cvt(cvt)
                if cvt.dtype().is_integer_or_bits() && cvt.atype().is_integer_or_bits() && !cvt.has_sat() =>
            {
                let a = self.operand(resolved, A)?;
                Some(self.arena.resize(a, sign_of(cvt.atype()), cvt.dtype().bits()))
            }
            Typed::Shfl(_) | Typed::ShflSync(_) => self.shuffle(resolved),
            _ => {
                let of: &Type = resolved.modifier_as(SlotName::Type)?;
                let is_whole =
                    of.is_integer_or_bits() && !of.name().contains('x') || of.holds == TypeKind::Predicate;
                let is_plain = is_whole && !resolved.has(Modifier::Sat) && !resolved.has(Modifier::Relu);
                is_plain.then(|| self.arithmetic(resolved, of))?
            }
        }
    }

    fn arithmetic(&mut self, resolved: &Resolved<'a>, of: &Type) -> Option<ExprId> {
        let (sign, bits) = (sign_of(of), of.bits());
        let operator = match resolved.opcode() {
            Opcode::Div => Operator::Div(sign),
            Opcode::Rem => Operator::Rem(sign),
            Opcode::Min => Operator::Min(sign),
            Opcode::Max => Operator::Max(sign),
            Opcode::And => Operator::And,
            Opcode::Or => Operator::Or,
            Opcode::Xor => Operator::Xor,
            Opcode::Shl => Operator::Shl,
            Opcode::Shr => Operator::Shr(sign),
            Opcode::Mul | Opcode::Mad | Opcode::Mul24 | Opcode::Mad24 => {
                return self.multiply(resolved, sign, bits);
            }
            opcode @ (Opcode::Add | Opcode::AddCc | Opcode::Sub | Opcode::SubCc) => {
                let (a, b) = (self.operand(resolved, A)?, self.operand(resolved, B)?);
                let adds = matches!(opcode, Opcode::Add | Opcode::AddCc);
                return Some(if adds { self.arena.add(a, b) } else { self.arena.subtract(a, b) });
            }
            Opcode::Neg => return self.operand(resolved, A).map(|a| self.arena.scale(a, u64::MAX)),
            Opcode::Not => return self.operand(resolved, A).map(|a| self.arena.not(a)),
            Opcode::Abs => {
                let a = self.operand(resolved, A)?;
                let negated = self.arena.scale(a, u64::MAX);
                return Some(self.arena.binary(Operator::Max(Sign::Signed), a, negated));
            }
            Opcode::Cnot => {
                let a = self.operand(resolved, A)?;
                let is_zero = self.arena.binary_with(Operator::Eq, a, 0);
                return Some(self.arena.resize(is_zero, Sign::Unsigned, bits));
            }
            _ => return self.bit_fields(resolved),
        };
        let (a, b) = (self.operand(resolved, A)?, self.operand(resolved, B)?);
        Some(self.arena.binary(operator, a, b))
    }

    fn multiply(&mut self, resolved: &Resolved<'a>, sign: Sign, bits: u32) -> Option<ExprId> {
        let mut factors = [self.operand(resolved, A)?, self.operand(resolved, B)?];
        let is_high = resolved.has(Modifier::Hi);
        if matches!(resolved.opcode(), Opcode::Mul24 | Opcode::Mad24) {
            (!is_high).then_some(())?;
            factors = factors.map(|it| self.extended_field(it, 0, 24, sign));
        } else if resolved.has(Modifier::Wide) {
            factors = factors.map(|it| self.arena.resize(it, sign, 64.min(2 * bits)));
        }
        let operator = if is_high { Operator::MulHigh(sign) } else { Operator::Mul };
        let product = self.arena.binary(operator, factors[0], factors[1]);
        if resolved.operand_in(C).is_none() {
            return Some(product);
        }
        let addend = self.operand(resolved, C).filter(|&c| self.arena.bits(c) == self.arena.bits(product))?;
        Some(self.arena.add(product, addend))
    }

    fn compare(&mut self, resolved: &Resolved<'a>, comparison: Comparison, of: &Type) -> Option<ExprId> {
        use Comparison::*;
        of.is_integer_or_bits().then_some(())?;
        let (a, b) = (self.operand(resolved, A)?, self.operand(resolved, B)?);
        let less = Operator::Less(if matches!(comparison, Lo | Ls | Hi | Hs) {
            Sign::Unsigned
        } else {
            sign_of(of)
        });
        let truth = match comparison {
            Eq | Ne => self.arena.binary(Operator::Eq, a, b),
            Lt | Lo | Ge | Hs => self.arena.binary(less, a, b),
            Gt | Hi | Le | Ls => self.arena.binary(less, b, a),
            _ => return None,
        };
        Some(if matches!(comparison, Ne | Ge | Hs | Le | Ls) { self.arena.not(truth) } else { truth })
    }

    /// Joins the outcome of a comparison with the predicate in `c`, if there is one.
    fn combine(&mut self, resolved: &Resolved<'a>, truth: ExprId) -> Option<ExprId> {
        let operator = match resolved.modifier_as(SlotName::BoolOp) {
            Some(BoolOp::And) => Operator::And,
            Some(BoolOp::Or) => Operator::Or,
            Some(BoolOp::Xor) => Operator::Xor,
            None => return Some(truth),
        };
        self.operand(resolved, C).map(|other| self.arena.binary(operator, truth, other))
    }

    /// `mov`, which also packs and unpacks.
    fn copy(&mut self, to: Operand<'a>, from: Operand<'a>, of: &Type) -> Option<()> {
        let part_bits =
            |count: usize| Some(of.bits() / count.max(1) as u32).filter(|&it| it >= 8 && of.bits() <= 64);
        let whole = match from {
            Operand::Vector(parts) => {
                let bits = part_bits(parts.elements().count())?;
                let mut whole = self.arena.constant(of.bits(), 0);
                for (index, part) in (0..).zip(parts.elements()) {
                    let part = self.read(part, Type::of(TypeKind::Bits, bits as u16)?)?;
                    let part = self.arena.resize(part, Sign::Unsigned, of.bits());
                    whole = self.arena.add_multiple(whole, 1 << (index * bits), part);
                }
                whole
            }
            _ => self.read(from, of)?,
        };
        let Operand::Vector(parts) = to else { return self.write(to, whole, Sign::Unsigned) };
        let bits = part_bits(parts.elements().count())?;
        for (index, part) in (0..).zip(parts.elements()) {
            let shifted = self.arena.field(whole, index * bits, of.bits());
            let own = self.arena.resize(shifted, Sign::Unsigned, bits);
            self.write(part, own, Sign::Unsigned);
        }
        Some(())
    }

    /// A parameter is an input. Of other data it is known only how it is extended.
    fn load(
        &mut self,
        resolved: &Resolved<'a>,
        to: Operand<'a>,
        from: MemoryOperand<'a>,
        of: &Type,
    ) -> Option<()> {
        let is_parameter = resolved.first_space().is_some_and(|space| space.base() == StateSpace::Param);
        let is_stored_to = from.base().is_some_and(|base| {
            let is_variable = self
                .names
                .meaning(base.name_node())
                .and_then(|it| it.storage())
                .is_some_and(|it| it.space == ".param");
            is_variable && self.ssa.read_at(base.name_node().id()).is_some()
        });
        let address = self.places.last().filter(|place| place.node == Operand::from(from).node().id());
        let address = address.map(|place| place.address).filter(|_| is_parameter && !is_stored_to);
        let (bits, is_guarded) = (of.bits(), resolved.instruction().guard().is_some());
        if bits > 64 || address.is_none() && (is_guarded || !of.is_integer_or_bits()) {
            return None;
        }
        let parts = if let Operand::Vector(vector) = to { Some(vector.elements()) } else { None };
        for (index, part) in
            (0..).zip(parts.clone().into_iter().flatten().chain(parts.is_none().then_some(to)))
        {
            let own = address.map(|address| self.arena.add_constant(address, index * u64::from(bits / 8)));
            let data = own.and_then(|own| self.parameter_at(own, bits)).or_else(|| {
                let value = self.ssa.written_at(part.node().id()).filter(|_| !is_guarded)?;
                Some(self.unknown(value, bits))
            });
            data.and_then(|data| self.write(part, data, sign_of(of)));
        }
        Some(())
    }

    /// A global address is its own generic address. The other spaces each have a window.
    fn convert_address(&mut self, cvta: Cvta<'_, 'a>) -> Option<()> {
        let mut address = self.read(cvta.a(), cvta.value_type())?;
        if cvta.space() == StateSpace::Global {
            self.pointers.insert(address);
        } else {
            let window = self.fixed_input(Input::Window(cvta.space().base()), cvta.value_type().bits());
            address = self.arena.add_multiple(address, if cvta.has_to() { u64::MAX } else { 1 }, window);
        }
        self.write(cvta.p(), address, Sign::Unsigned)
    }

    /// A shuffle of what every lane can work out for itself.
    fn shuffle(&mut self, resolved: &Resolved<'a>) -> Option<ExprId> {
        let value = self.operand(resolved, A)?;
        // Another lane may be in another round, or have loaded other data.
        (!self.arena.dependence(value).has(Dependence::COUNTER.with(Dependence::UNKNOWN))).then_some(())?;
        if self.is_warp_uniform(value) {
            return Some(value);
        }
        let (lane, segment) = (self.operand(resolved, B)?, self.operand(resolved, C)?);
        let is_whole_warp = self.arena.as_constant(segment)? & 0x1f1f == 0x1f;
        (is_whole_warp && resolved.modifier_as(SlotName::Mode) == Some(ShuffleMode::Idx)).then(|| {
            let lane = self.arena.binary_with(Operator::And, lane, low_bits(WARP_SIZE.ilog2()));
            self.arena.at_lane(value, lane)
        })
    }

    fn is_warp_uniform(&self, id: ExprId) -> bool {
        let along_x = self.block_shape.has_warps_along_x();
        match self.arena.expr(id) {
            _ if !self.arena.dependence(id).has(Dependence::THREAD) => true,
            Expr::Input(input) => along_x && matches!(input, Input::ThreadIndex(1..)),
            Expr::AtLane(_, lane) => self.is_warp_uniform(lane),
            Expr::Binary(Operator::Div(Sign::Unsigned), a, b)
                if self.arena.expr(a) == Expr::Input(Input::ThreadIndex(0)) =>
            {
                along_x && self.arena.as_constant(b).is_some_and(|it| it.is_multiple_of(WARP_SIZE as u64))
            }
            expr => expr.parts().all(|part| self.is_warp_uniform(part)),
        }
    }
}
