//! A machine instruction, independent of how it is encoded.

use crate::{
    Cache, Config, Export, Flags, Format, Implicit, Mods, Op, Operand, OperandInfo, Place, Reg,
    ScratchSetup, Target, TexelFlags, Type, Unused, Variant,
};

/// ALU operands are in the order of the assembly syntax, with every lane mask spelled out, also
/// where a short encoding implies vcc. From gfx10 on a `v_cmpx` has no `defs`. [`Format`] has the
/// order for memory ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    /// The row of the op table.
    pub op: Op,
    /// Which of several equal encodings it takes.
    pub encoding: Encoding,
    /// A bit for each source that takes the literal word although it could be an inline constant.
    pub forced_literals: u8,
    /// The results, then `Operand::None`.
    pub defs: [Operand; Self::MAX_DEFS],
    /// The sources, then `Operand::None`.
    pub srcs: [Operand; Self::MAX_SRCS],
    /// The immediate and the modifiers.
    pub mods: Mods,
}

/// The choice between encodings that mean the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// The shortest that can express the instruction.
    #[default]
    Auto,
    /// VOP1, VOP2 or VOPC.
    Short,
    /// The encoding of two words, even where one would do.
    Vop3,
    /// gfx9's scalar load with both a register and an immediate offset, although the immediate is
    /// 0.
    BothOffsets,
}

/// What the hardware issues as one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// An ordinary instruction.
    Single(Inst),
    /// VOPD. Both halves read their sources before either writes.
    Dual([Inst; 2]),
}

impl Item {
    /// The instruction, or the two halves of the pair.
    pub fn insts(&self) -> &[Inst] {
        match self {
            Self::Single(inst) => std::slice::from_ref(inst),
            Self::Dual(pair) => pair,
        }
    }
}

impl From<Inst> for Item {
    fn from(inst: Inst) -> Self {
        Self::Single(inst)
    }
}

impl Mods {
    /// The modifiers that change nothing, which for packed ops is not `Mods::default()`.
    #[inline]
    pub fn of(op: Op) -> Self {
        let info = op.info();
        let straight = info.format == Format::Vop3p && !info.is(Flags::MIX.union(Flags::MFMA));
        Self {
            op_sel_hi: if straight {
                (1 << info.srcs.len()) - 1
            } else {
                0
            },
            ..Self::default()
        }
    }
}

impl Inst {
    /// The most results of any op. The op table is checked against this when it is built.
    pub const MAX_DEFS: usize = 2;
    /// The same for sources. An address of many VGPRs is one source, an [`Operand::List`].
    pub const MAX_SRCS: usize = 4;

    /// An instruction without modifiers. It panics if it has no room for the operands.
    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Self {
        let at =
            |operands: &[Operand], index: usize| operands.get(index).copied().unwrap_or_default();
        assert!(
            defs.len() <= Self::MAX_DEFS && srcs.len() <= Self::MAX_SRCS,
            "too many operands"
        );
        Self {
            op,
            encoding: Encoding::Auto,
            forced_literals: 0,
            defs: std::array::from_fn(|index| at(defs, index)),
            srcs: std::array::from_fn(|index| at(srcs, index)),
            mods: Mods::of(op),
        }
    }

    /// A wait, a branch or another op that has only an immediate.
    pub fn immediate(op: Op, imm: i32) -> Self {
        Self::new(op, &[], &[]).with_imm(imm)
    }

    /// The same instruction with this in `Mods::imm`.
    pub fn with_imm(mut self, imm: i32) -> Self {
        self.mods.imm = imm;
        self
    }

    /// The data that a store or an atomic sends; for DS, `data0`.
    pub fn memory_data(&self) -> Operand {
        match self.op.info().format {
            Format::Ds => self.srcs[1],
            Format::Flat | Format::Global | Format::Scratch => self.srcs[2],
            Format::Buffer | Format::Image => self.srcs[3],
            _ => Operand::None,
        }
    }

    /// The cache control as it is encoded, with the bit that asks an atomic for its old value.
    pub(crate) fn cache_bits(&self) -> Cache {
        let mut cache = self.mods.cache;
        if self.op.is_vector_atomic() {
            cache.set(Cache::GLC, !self.defs[0].is_none());
        }
        cache
    }

    /// How the instruction reads this source, and so what a constant there means.
    #[inline]
    pub fn src_type(&self, index: usize, config: Config) -> Type {
        let info = self.op.info();
        match info.srcs.get(index) {
            Some(_) if info.is(Flags::MIX) && self.mods.op_sel_hi >> index & 1 != 0 => Type::F16,
            Some(src) => src.ty.in_wave(config.wave_size),
            None => Type::B32,
        }
    }

    /// The registers that this result must have, if it is there.
    pub fn def_dwords(&self, index: usize, config: Config) -> u8 {
        self.op
            .info()
            .defs
            .get(index)
            .map_or(0, |def| self.dwords(def, true, config))
    }

    /// The registers that this source must have, if it is in registers.
    pub fn src_dwords(&self, index: usize, config: Config) -> u8 {
        self.op
            .info()
            .srcs
            .get(index)
            .map_or(0, |src| self.dwords(src, index == 2, config))
    }

    #[inline]
    pub(crate) fn dwords(&self, operand: &OperandInfo, is_accumulator: bool, config: Config) -> u8 {
        let info = self.op.info();
        match info.format {
            _ if operand.dwords != 0 => operand.dwords,
            _ if operand.ty == Type::Mask => config.mask_dwords(),
            Format::Buffer | Format::Image if operand.place == Place::Vector && is_accumulator => {
                self.op.texel_result_dwords(self.mods.texel)
            }
            Format::Image => match (info.image, operand.place) {
                (Some(image), Place::Vgpr) => image.address_dwords(self.mods.texel, config.target),
                (Some(image), Place::Vector) => image.data_dwords(self.mods.texel),
                _ => 0,
            },
            Format::Buffer => u8::from(self.mods.offen) + u8::from(self.mods.idxen),
            Format::Global => 1 + u8::from(self.srcs[1].is_none()),
            Format::Vop3p => {
                // A 16 by 16 matrix is spread evenly, but gfx11 repeats the factors in every 16
                // lanes and gives each element of the sum a register.
                let repeats = config.info().repeats_matrix_factors;
                let element_bits = match (is_accumulator, info.timing) {
                    (true, _) if repeats || operand.ty == Type::F32 || operand.ty == Type::B32 => {
                        32
                    }
                    (false, crate::Timing::Wmma8) => 8,
                    (false, crate::Timing::Wmma4) => 4,
                    _ => 16,
                };
                let lanes = if repeats && !is_accumulator {
                    16
                } else {
                    config.wave_size
                };
                (256 * element_bits / 32u32).div_ceil(lanes) as u8
            }
            _ => 0,
        }
    }

    /// Whether some of the old value of `defs[0]` is an input or survives in an active lane.
    pub fn reads_def(&self, target: Target) -> bool {
        let keeps_some = match self.mods.variant {
            Variant::Sdwa(sdwa) => {
                sdwa.dst_unused == Unused::Preserve && sdwa.dst_sel != crate::Select::Dword
            }
            Variant::Dpp16(dpp) if !dpp.bound_ctrl || dpp.row_mask & dpp.bank_mask != 0xf => true,
            _ => self.op.keeps_other_half(target),
        };
        self.op.info().is(Flags::READS_DEF)
            || self.mods.texel.has(TexelFlags::TFE)
            || (keeps_some && self.defs[0].is_vector())
    }

    /// Visits the sources, a destination that the op reads (`Flags::READS_DEF` or `tfe`), and the
    /// implicit registers. A destination of which a part merely survives is left out, as is `null`.
    #[inline]
    pub fn for_each_read(&self, config: Config, mut visit: impl FnMut(Reg, u8)) {
        let info = self.op.info();
        self.srcs
            .iter()
            .for_each(|src| visit_operand(src, &mut visit));
        if info.is(Flags::READS_DEF) || self.mods.texel.has(TexelFlags::TFE) {
            visit_operand(&self.defs[0], &mut visit);
        }
        visit_implicit(info.reads, config, &mut visit);
        if matches!(info.format, Format::Scratch | Format::Flat)
            && config.info().scratch_setup == ScratchSetup::Register
        {
            visit(Reg::FLAT_SCRATCH, 2);
        }
        if self.exports_row() {
            visit(Reg::M0, 1);
        }
    }

    /// Whether it is an export that reads m0.
    #[inline]
    pub(crate) fn exports_row(&self) -> bool {
        self.op == Op::exp && Export::decode(self.mods.imm).is_some_and(|export| export.row)
    }

    /// Visits the results and the implicit registers, without `null`.
    #[inline]
    pub fn for_each_write(&self, config: Config, mut visit: impl FnMut(Reg, u8)) {
        let info = self.op.info();
        self.defs
            .iter()
            .for_each(|def| visit_operand(def, &mut visit));
        if info.is(Flags::SWAPS) {
            visit_operand(&self.srcs[0], &mut visit);
        }
        visit_implicit(info.writes, config, &mut visit);
    }
}

#[inline]
fn visit_operand(operand: &Operand, visit: &mut impl FnMut(Reg, u8)) {
    match *operand {
        Operand::Reg { reg: Reg::NULL, .. } | Operand::None | Operand::Const(_) => {}
        Operand::Reg { reg, dwords } => visit(reg, if reg.is_widthless() { 1 } else { dwords }),
        Operand::List(list) => list.regs().for_each(|reg| visit(reg, 1)),
    }
}

#[inline]
fn visit_implicit(set: Implicit, config: Config, visit: &mut impl FnMut(Reg, u8)) {
    let mask = config.mask_dwords();
    let all = [
        (Implicit::SCC, Reg::SCC, 1),
        (Implicit::EXEC, Reg::EXEC, mask),
        (Implicit::VCC, Reg::VCC, mask),
    ];
    for (flag, reg, dwords) in all.into_iter().chain([(Implicit::M0, Reg::M0, 1)]) {
        if set.contains(flag) {
            visit(reg, dwords);
        }
    }
}
