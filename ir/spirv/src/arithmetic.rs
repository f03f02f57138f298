//! Instructions that are one NIR op on each component.

use crate::binary::{self, Result, ensure, refuse};
use crate::decorations::Number;
use crate::translator::Translator;
use crate::types::{Class, TypeId};
use crate::values::Components;
use arrayvec::ArrayVec;
use shc_nir::simplify::is_packed;
use shc_nir::{Flags, Kind, Op, Properties, Type, Value};
use shc_support::List;
use spirv::FPRoundingMode;

/// The sizes of the operands and the result come from the op's own row in NIR's table.
#[derive(Clone, Copy)]
pub struct Row {
    pub op: Op,
    /// The class of the operands.
    pub class: Class,
    is_swapped: bool,
    flags: Flags,
}

impl Row {
    pub const fn new(op: Op, class: Class) -> Self {
        Self {
            op,
            class,
            is_swapped: false,
            flags: Flags::empty(),
        }
    }

    const fn swapped(self) -> Self {
        Self {
            is_swapped: true,
            ..self
        }
    }

    /// For an instruction that says what happens to a NaN.
    pub const fn with_nans(self) -> Self {
        Self {
            flags: Flags::PRESERVE_NAN,
            ..self
        }
    }
}

#[inline]
pub fn row(op: spirv::Op) -> Option<Row> {
    use spirv::Op as Spv;
    let int = |op| Row::new(op, Class::Int);
    let float = |op| Row::new(op, Class::Float);
    let logical = |op| Row::new(op, Class::Bool);
    Some(match op {
        Spv::IAdd => int(Op::Iadd),
        Spv::ISub => int(Op::Isub),
        Spv::IMul => int(Op::Imul),
        Spv::UDiv => int(Op::Udiv),
        Spv::SDiv => int(Op::Idiv),
        Spv::UMod => int(Op::Umod),
        Spv::SRem => int(Op::Irem),
        Spv::SMod => int(Op::Imod),
        Spv::SNegate => int(Op::Ineg),
        Spv::Not => int(Op::Inot),
        Spv::BitwiseAnd => int(Op::Iand),
        Spv::BitwiseOr => int(Op::Ior),
        Spv::BitwiseXor => int(Op::Ixor),
        Spv::ShiftLeftLogical => int(Op::Ishl),
        Spv::ShiftRightLogical => int(Op::Ushr),
        Spv::ShiftRightArithmetic => int(Op::Ishr),
        Spv::BitReverse => int(Op::BitfieldReverse),
        Spv::BitCount => int(Op::BitCount),
        Spv::IEqual => int(Op::Ieq),
        Spv::INotEqual => int(Op::Ine),
        Spv::ULessThan => int(Op::Ult),
        Spv::SLessThan => int(Op::Ilt),
        Spv::UGreaterThan => int(Op::Ult).swapped(),
        Spv::SGreaterThan => int(Op::Ilt).swapped(),
        Spv::UGreaterThanEqual => int(Op::Uge),
        Spv::SGreaterThanEqual => int(Op::Ige),
        Spv::ULessThanEqual => int(Op::Uge).swapped(),
        Spv::SLessThanEqual => int(Op::Ige).swapped(),
        Spv::UConvert => int(Op::U2u),
        Spv::SConvert => int(Op::I2i),
        Spv::ConvertUToF => int(Op::U2f),
        Spv::ConvertSToF => int(Op::I2f),

        Spv::LogicalAnd => logical(Op::Iand),
        Spv::LogicalOr => logical(Op::Ior),
        Spv::LogicalNot => logical(Op::Inot),
        Spv::LogicalEqual => logical(Op::Ieq),
        Spv::LogicalNotEqual => logical(Op::Ixor),

        Spv::FAdd => float(Op::Fadd),
        Spv::FSub => float(Op::Fsub),
        Spv::FMul => float(Op::Fmul),
        Spv::FDiv => float(Op::Fdiv),
        Spv::FRem => float(Op::Frem),
        Spv::FMod => float(Op::Fmod),
        Spv::FNegate => float(Op::Fneg),
        Spv::FmaKHR => Row {
            flags: Flags::EXACT,
            ..float(Op::Ffma)
        },
        Spv::QuantizeToF16 => float(Op::Fquantize2f16),
        Spv::ConvertFToU => float(Op::F2u),
        Spv::ConvertFToS => float(Op::F2i),
        Spv::FOrdEqual => float(Op::Feq),
        Spv::FOrdLessThan => float(Op::Flt),
        Spv::FOrdGreaterThan => float(Op::Flt).swapped(),
        Spv::FOrdGreaterThanEqual => float(Op::Fge),
        Spv::FOrdLessThanEqual => float(Op::Fge).swapped(),
        Spv::FOrdNotEqual => float(Op::Fneo).with_nans(),
        Spv::FUnordEqual => float(Op::Fequ).with_nans(),
        Spv::FUnordNotEqual => float(Op::Fneu).with_nans(),
        Spv::FUnordLessThan => float(Op::Fltu).with_nans(),
        Spv::FUnordGreaterThan => float(Op::Fltu).with_nans().swapped(),
        Spv::FUnordGreaterThanEqual => float(Op::Fgeu).with_nans(),
        Spv::FUnordLessThanEqual => float(Op::Fgeu).with_nans().swapped(),
        _ => return None,
    })
}

impl Translator {
    pub fn componentwise(&mut self, row: Row, ty: TypeId, ids: &[u32]) -> Result<List> {
        let Row { op, class, .. } = row;
        let info = op.info();
        ensure!(
            ids.len() == info.operands.len(),
            "{} operands are needed, not {}",
            info.operands.len(),
            ids.len()
        );
        let result_class = match info.result.kind {
            Kind::Float => Class::Float,
            Kind::Int if class != Class::Bool => Class::Int,
            _ => Class::Bool,
        };
        let size = self.result_size(ty, result_class)?;
        let keeps_width = info.result.bits == 0 && !op.is(Properties::CONVERSION);
        let mut bits = if keeps_width {
            size.bits
        } else {
            info.operands[0].bits
        };
        let mut operands = ArrayVec::<Components, 3>::new();
        for (&id, slot) in ids.iter().zip(info.operands) {
            // A shift's count has a width of its own.
            let is_count = slot.bits == 32 && !operands.is_empty();
            let operand = self.operand(
                id,
                class,
                Type::vector(if is_count { 0 } else { bits }, size.components),
            )?;
            if is_count {
                operands.push(Components::new(
                    32,
                    operand.iter().map(|&count| self.resize(Op::U2u, 32, count)),
                ));
            } else {
                bits = operand.bits;
                operands.push(operand);
            }
        }
        if row.is_swapped {
            operands.swap(0, 1);
        }
        self.nir.flags |= row.flags;
        if bits == 16 && size.components >= 2 {
            return self.on_halves(op, ty, result_class, &operands);
        }
        let mut list = self.scalars.add([]);
        for component in 0..usize::from(size.components) {
            let value = self.on_component(op, size.bits, &operands, component);
            ensure!(
                self.nir.ty(value).bits == size.bits,
                "the result has the wrong width: {}",
                self.types[ty]
            );
            self.scalars.append(&mut list, value);
        }
        Ok(list)
    }

    #[inline]
    fn on_component(
        &mut self,
        op: Op,
        bits: u8,
        operands: &[Components],
        component: usize,
    ) -> Value {
        let args: ArrayVec<Value, 3> = operands.iter().map(|operand| operand[component]).collect();
        match op {
            Op::U2u | Op::I2i => self.resize(op, bits, args[0]),
            _ if op.is(Properties::CONVERSION) => self.nir.convert(op, bits, args[0]),
            // NIR counts bits in 32, whatever the operand.
            _ if op.info().result.bits == 32 && op.info().result.kind == Kind::Int => {
                let count = self.nir.alu(op, &args);
                self.resize(Op::I2i, bits, count)
            }
            _ => self.nir.alu(op, &args),
        }
    }

    fn on_halves(
        &mut self,
        op: Op,
        ty: TypeId,
        class: Class,
        operands: &[Components],
    ) -> Result<List> {
        let values = self.on_vectors(op, self.types[ty].bits, operands);
        self.result(ty, class, &values)
    }

    /// An op on vectors of one length. It takes two 16-bit components at a time where the hardware
    /// can.
    pub fn on_vectors(&mut self, op: Op, bits: u8, operands: &[Components]) -> Components {
        let count = operands[0].len();
        let pair = Type::vector(bits, 2);
        let paired = if is_packed(op, pair) || op == Op::Fsub && bits == 16 {
            count & !1
        } else {
            0
        };
        let mut values = ArrayVec::<Value, 4>::new();
        for first in (0..paired).step_by(2) {
            let mut args: ArrayVec<Value, 3> = operands
                .iter()
                .map(|all| self.nir.vector(&all[first..first + 2]))
                .collect();
            if op == Op::Fsub {
                args[1] = self.nir.alu(Op::Fneg, &[args[1]]);
            }
            let both = self
                .nir
                .alu(if op == Op::Fsub { Op::Fadd } else { op }, &args);
            values.extend([0, 1].map(|half| self.nir.channel(both, half)));
        }
        values.extend(
            (paired..count).map(|component| self.on_component(op, bits, operands, component)),
        );
        Components::new(bits, values)
    }

    pub fn convert_float(&mut self, ty: TypeId, id: u32, operands: &[u32]) -> Result<List> {
        let size = self.result_size(ty, Class::Float)?;
        let source = self.operand(
            binary::first::<1>(operands)?[0],
            Class::Float,
            Type { bits: 0, ..size },
        )?;
        let rounding = self
            .decorated(id)
            .number(Number::Rounding)
            .filter(|_| size.bits < source.bits);
        let rounded = match (rounding.map(FPRoundingMode::from_u32), size.bits) {
            (None, _) => None,
            (Some(Some(FPRoundingMode::RTE)), 16) => Some(Op::F2f16Rtne),
            (Some(Some(FPRoundingMode::RTZ)), 16) => Some(Op::F2f16Rtz),
            _ => refuse!(
                "FPRoundingMode is supported only as RTE or RTZ, on a conversion to 16 bits"
            ),
        };
        let convert = |&value: &Value| match rounded {
            Some(op) => self.nir.alu(op, &[value]),
            None => self.resize(Op::F2f, size.bits, value),
        };
        let values = Components::new(size.bits, source.iter().map(convert));
        self.result(ty, Class::Float, &values)
    }

    pub fn any_or_all(&mut self, op: spirv::Op, ty: TypeId, operands: &[u32]) -> Result<List> {
        let vector = self.components(binary::first::<1>(operands)?[0], Class::Bool)?;
        let value = self.reduce(
            if op == spirv::Op::Any {
                Op::Ior
            } else {
                Op::Iand
            },
            &vector,
        );
        self.result(ty, Class::Bool, &[value])
    }

    /// Combines values from left to right.
    pub fn reduce(&mut self, op: Op, values: &[Value]) -> Value {
        values[1..].iter().fold(values[0], |earlier, &value| {
            self.nir.alu(op, &[earlier, value])
        })
    }

    pub fn classify(&mut self, op: spirv::Op, ty: TypeId, operands: &[u32]) -> Result<List> {
        let floats = self.components(binary::first::<1>(operands)?[0], Class::Float)?;
        self.nir.flags |= Flags::EXACT | Flags::PRESERVE_NAN | Flags::PRESERVE_INFINITY;
        let test = |&value: &Value| match op {
            spirv::Op::IsNan => self.nir.alu(Op::Fneu, &[value, value]),
            _ => {
                let args = [
                    self.nir.alu(Op::Fabs, &[value]),
                    self.nir.float(floats.bits, f64::INFINITY),
                ];
                self.nir.alu(Op::Feq, &args)
            }
        };
        let values = Components::new(1, floats.iter().map(test));
        self.result(ty, Class::Bool, &values)
    }
}
