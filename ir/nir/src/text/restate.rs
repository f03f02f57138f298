//! Mesa's ops and attributes that are read as other ops, so that no pass need know them.

use super::attributes::{self, Variation};
use super::body::Body;
use super::cursor::{Cursor, Parsed, shown};
use super::spelling::Spelling;
use crate::*;
use shc_abi::ADDRESS_HIGH;

impl Body<'_> {
    /// Reads what follows the name of an op that the table lacks. None if it is not one of these
    /// either.
    pub(super) fn restated_op(
        &mut self,
        start: Cursor,
        name: &[u8],
        ty: Type,
    ) -> Parsed<Option<Value>> {
        let wrong_types = || {
            start.error(format!(
                "`{}` cannot have these operands and this result",
                shown(name)
            ))
        };
        let value = match name {
            // True is all ones.
            b"b2b32" => {
                self.alu_operands()?;
                let &[condition] = &self.operands[..] else {
                    return Err(wrong_types());
                };
                let bit = self.builder.convert(Op::B2i, 32, condition);
                self.builder.alu(Op::Ineg, &[bit])
            }
            // `shfr`, with a count in bytes.
            b"alignbyte_amd" => {
                self.alu_operands()?;
                let &[high, low, bytes] = &self.operands[..] else {
                    return Err(wrong_types());
                };
                let bits = self.shifted_left(bytes, 3);
                self.builder.alu(Op::Shfr, &[high, low, bits])
            }
            b"load_buffer_amd" => self.texel_buffer_load(start, ty)?,
            b"load_ttmp_register_amd" => self.trap_register(start)?,
            _ => return Ok(None),
        };
        if self.builder.ty(value) == ty {
            Ok(Some(value))
        } else {
            Err(wrong_types())
        }
    }

    /// What gfx12 puts in a trap register when a wave starts. Bits that it does not define here
    /// read as 0.
    fn trap_register(&mut self, start: Cursor) -> Parsed<Value> {
        let like_an_argument = Spelling::of(Op::LoadScalarArgAmd);
        let (attrs, _) = attributes::parse(&mut self.cursor, &like_an_argument, Type::B32)?;
        let Attrs::Arg { index, upper_bound } = attrs else {
            unreachable!("an argument has such attributes")
        };
        self.reads_trap_registers = true;
        Ok(match index {
            // With this bound the driver leaves z disabled.
            7 if (1..=0xffff).contains(&upper_bound) => self.workgroup_id(1),
            7 => {
                let y = self.workgroup_id(1);
                let z = self.workgroup_id(2);
                let above = self.shifted_left(z, 16);
                self.builder.alu(Op::Ior, &[y, above])
            }
            8 => {
                let wave = self
                    .builder
                    .inst(Op::LoadSubgroupId, Type::B32, &[], Attrs::None);
                self.shifted_left(wave, 25)
            }
            9 => self.workgroup_id(0),
            _ => {
                return Err(start.error(format!(
                    "ttmp{index} is not supported; ttmp7, 8 and 9 hold a wave's ids"
                )));
            }
        })
    }

    fn workgroup_id(&mut self, axis: u8) -> Value {
        let ids = self
            .builder
            .inst(Op::LoadWorkgroupId, Type::vector(32, 3), &[], Attrs::None);
        self.builder.channel(ids, axis)
    }

    fn shifted_left(&mut self, value: Value, count: u8) -> Value {
        let count = self.builder.constant(32, count.into());
        self.builder.alu(Op::Ishl, &[value, count])
    }

    /// Makes a memory op of the operands that have been read.
    pub(super) fn restated_access(
        &mut self,
        start: Cursor,
        mut op: Op,
        ty: Type,
        mut memory: Memory,
        variation: Variation,
    ) -> Parsed<Value> {
        let slots = op.info().operands;
        // The validator reports any other count.
        if self.operands.len() != slots.len() {
            return Ok(self
                .builder
                .inst(op, ty, &self.operands, Attrs::Memory(memory)));
        }
        if variation.offset_shift != 0
            && let Some(buffer) = slots.iter().position(|&slot| slot == BUFFER)
        {
            self.operands[buffer + 1] =
                self.shifted_left(self.operands[buffer + 1], variation.offset_shift);
            memory.base <<= variation.offset_shift;
        }
        if variation.subtracts {
            let data = slots
                .iter()
                .position(|slot| *slot == op.info().result)
                .filter(|_| op.is_atomic());
            let data =
                data.ok_or_else(|| start.error(format!("`{}` cannot subtract", op.name())))?;
            self.operands[data] = self.builder.alu(Op::Ineg, &[self.operands[data]]);
        }
        if variation.is_scalar && op == Op::LoadGlobalAmd && self.reads_table(ty, memory) {
            op = Op::LoadSmemAmd;
            memory.access = Access::empty();
        }
        Ok(self
            .builder
            .inst(op, ty, &self.operands, Attrs::Memory(memory)))
    }

    /// Whether a global load reads dwords of descriptors or push constants, as `load_smem_amd` did
    /// before Mesa 26.
    fn reads_table(&self, ty: Type, memory: Memory) -> bool {
        let function = &self.builder.function;
        let address = self.operands[0];
        let is_near = matches!((function[address].op, function.args(address)),
            (Op::Pack64_2x32Split, &[_, high]) if function.constant(high) == Some(ADDRESS_HIGH.into()));
        let is_constant =
            memory.access - Access::READ_ONLY - Access::RESTRICT == Access::REORDERABLE;
        is_near
            && is_constant
            && ty.bits == 32
            && memory.alignment() >= 4
            && memory.base >= 0
            && memory.base % 4 == 0
    }
}
