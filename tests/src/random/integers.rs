//! Integer and boolean arithmetic, drawn from the op table, and system values.

use super::{Features, Generator};
use shc_abi::ShaderStage;
use shc_nir::*;
use std::sync::LazyLock;

const COMMON: [Op; 24] = {
    use Op::*;
    [
        Iadd, Iadd, Iadd, Isub, Imul, Iand, Iand, Ior, Ixor, Inot, Ineg, Ishl, Ishl, Ishr, Ushr,
        Imin, Imax, Umin, Umax, Bcsel, Bcsel, U2u, I2i, B2i,
    ]
};

/// Every ALU op that neither takes nor gives a float.
static ALL: LazyLock<Vec<Op>> = LazyLock::new(|| {
    let is_integer =
        |op: &Op| op.is_alu() && !matches!(op, Op::Mov | Op::Vec) && !involves_floats(*op);
    Op::ALL.iter().copied().filter(is_integer).collect()
});

pub fn involves_floats(op: Op) -> bool {
    op.info()
        .operands
        .iter()
        .chain([&op.info().result])
        .any(|slot| slot.kind == Kind::Float)
}

impl Generator<'_> {
    /// Whether the features allow the sizes that an op's row fixes.
    pub(super) fn allows(&self, op: Op) -> bool {
        op.info()
            .operands
            .iter()
            .chain([&op.info().result])
            .all(|slot| {
                (self.has(Features::NARROW) || !matches!(slot.bits, 8 | 16))
                    && (self.has(Features::WIDE) || slot.bits != 64)
                    && (self.has(Features::VECTORS) || slot.components <= 1)
            })
    }

    /// The number of components that an op works on at once.
    pub(super) fn components_for(&mut self, op: Op, bits: u8) -> u8 {
        if op.info().result.components == 0 {
            self.components(bits)
        } else {
            1
        }
    }

    pub(super) fn integer_op(&mut self) {
        let op = if self.has(Features::RARE_OPS) && self.chance(65) {
            self.one_of(&ALL)
        } else {
            self.one_of(&COMMON)
        };
        let op = if self.allows(op) { op } else { Op::Iadd };
        let bits = match op {
            Op::ExtractU8 | Op::ExtractI8 | Op::InsertU8 => self.size_among(&[16, 64]),
            Op::ExtractU16 | Op::ExtractI16 | Op::InsertU16 => self.size_among(&[64]),
            _ => self.integer_size(),
        };
        let (components, uniform) = (self.components_for(op, bits), self.chance(30));
        let columns: Vec<_> = (0..components)
            .map(|_| self.integer_operands(op, bits, uniform))
            .collect();
        let operand = |index: usize| {
            columns
                .iter()
                .map(|column| column[index])
                .collect::<Vec<_>>()
        };
        let args: Vec<_> = (0..columns[0].len())
            .map(|index| self.b.vector(&operand(index)))
            .collect();
        let result = if op.is(Properties::CONVERSION) {
            let size = self.integer_size();
            self.b.convert(op, size, args[0])
        } else {
            self.b.alu(op, &args)
        };
        self.keep(result);
    }

    /// The operands for one component, within the range where the op is defined.
    fn integer_operands(&mut self, op: Op, bits: u8, uniform: bool) -> Vec<Value> {
        let any = |g: &mut Self, slot: &Slot| {
            g.vector(slot.components.max(1), |g| {
                g.pick(if slot.bits == 0 { bits } else { slot.bits }, uniform)
            })
        };
        let slots = op.info().operands;
        let free = match op {
            Op::ExtractU8
            | Op::ExtractI8
            | Op::InsertU8
            | Op::ExtractU16
            | Op::ExtractI16
            | Op::InsertU16 => 1,
            Op::UbitfieldExtract | Op::IbitfieldExtract | Op::BitfieldInsert => slots.len() - 2,
            Op::Ishl | Op::Ishr | Op::Ushr | Op::Urol | Op::Uror | Op::Ubfe | Op::Ibfe
                if self.chance(50) =>
            {
                1
            }
            _ => slots.len(),
        };
        let mut args: Vec<_> = slots[..free].iter().map(|slot| any(self, slot)).collect();
        match op {
            Op::ExtractU8 | Op::ExtractI8 | Op::InsertU8 => {
                args.push(self.b.constant(bits, self.rng.u8(..bits / 8).into()))
            }
            Op::ExtractU16 | Op::ExtractI16 | Op::InsertU16 => {
                args.push(self.b.constant(bits, self.rng.u8(..bits / 16).into()))
            }
            Op::UbitfieldExtract | Op::IbitfieldExtract | Op::BitfieldInsert => {
                let (offset, wanted) = (self.below(32, uniform), self.below(64, uniform));
                let offset = if self.chance(15) {
                    self.b.constant(32, 0)
                } else {
                    offset
                };
                let size = self.b.constant(32, 32);
                let room = self.b.alu(Op::Isub, &[size, offset]);
                args.extend([offset, self.b.alu(Op::Umin, &[wanted, room])]);
            }
            Op::Idiv | Op::Udiv | Op::Irem | Op::Imod | Op::Umod => {
                if self
                    .b
                    .function
                    .constant(args[1])
                    .is_none_or(|divisor| divisor == 0)
                {
                    args[1] = self.with(Op::Umax, args[1], 1);
                }
                // The least integer divided by -1 overflows.
                if !matches!(op, Op::Udiv | Op::Umod) {
                    args[0] = self.with(Op::Imax, args[0], (1 << (bits - 1)) + 1);
                }
            }
            _ => args.resize_with(slots.len(), || {
                self.b
                    .constant(32, self.rng.u8(..bits.max(slots[0].bits)).into())
            }),
        }
        args
    }

    /// A new boolean, which is about as often true as false.
    pub(super) fn comparison(&mut self, uniform: bool) -> Value {
        let bits = self.integer_size();
        if self.chance(25) {
            let (source, bit) = (self.pick(bits, uniform), self.rng.u8(..3));
            let source = if uniform || self.chance(60) {
                source
            } else {
                self.global
            };
            let masked = self.with(Op::Iand, source, 1 << bit);
            let compare = self.one_of(&[Op::Ieq, Op::Ine]);
            return self.with(compare, masked, 0);
        }
        // Whole halves and whole waves on one side of a branch.
        if !uniform && self.chance(20) {
            let (compare, bound) = (
                self.one_of(&[Op::Ult, Op::Uge]),
                self.one_of(&[1, 7, 16, 32, 32, 40, 64]),
            );
            return self.with(compare, self.local, bound);
        }
        let compare = self.one_of(&[Op::Ilt, Op::Ige, Op::Ult, Op::Uge]);
        let args = [self.pick(bits, uniform), self.pick(bits, uniform)];
        self.b.alu(compare, &args)
    }

    pub(super) fn logic(&mut self) {
        let op = self.one_of(&[
            Op::Iand,
            Op::Ior,
            Op::Ixor,
            Op::Inot,
            Op::Ieq,
            Op::Ine,
            Op::Bcsel,
        ]);
        let (components, uniform) = (self.components(1), self.chance(30));
        let args: Vec<_> = op
            .info()
            .operands
            .iter()
            .map(|_| self.vector(components, |g| g.pick(1, uniform)))
            .collect();
        let result = self.b.alu(op, &args);
        self.keep(result);
    }

    pub(super) fn system_value(&mut self) {
        use Op::*;
        match self.stage {
            ShaderStage::Vertex => return self.vertex_system_value(),
            ShaderStage::Fragment => return self.fragment_system_value(),
            _ => {}
        }
        let op = self.one_of(&[
            LoadLocalInvocationId,
            LoadGlobalInvocationId,
            LoadSubgroupInvocation,
            LoadWorkgroupId,
            LoadNumWorkgroups,
            LoadWorkgroupSize,
            LoadSubgroupId,
            LoadNumSubgroups,
            LoadSubgroupSize,
        ]);
        let value = self.intrinsic(op, op.result_type([]), &[]);
        self.keep(value);
    }
}
