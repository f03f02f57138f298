//! What the table says about an op on a given target.

use crate::table::{ABSENT, INFO, NAMES, OPCODES};
use crate::{
    Access, Features, Flags, Format, Generation, Modifiers, Mods, Op, OpInfo, OperandInfo, Target,
    Unit,
};
use std::fmt;

/// The three encodings of one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShortForm {
    /// One source.
    Vop1,
    /// Two sources, of which the second is a VGPR.
    Vop2,
    /// A comparison into vcc or exec.
    Vopc,
}

impl ShortForm {
    /// Where its opcodes lie among those of VOP3.
    pub(crate) fn base(self, target: Target) -> u16 {
        match self {
            Self::Vopc => 0,
            Self::Vop2 => 0x100,
            Self::Vop1 if target.generation() == Generation::Gfx9 => 0x140,
            Self::Vop1 => 0x180,
        }
    }
}

impl Op {
    /// The op's row of the table.
    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &INFO[self as usize]
    }

    /// The name of the variant, which is the mnemonic of the first generation that has the op.
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }

    /// What assembly for this target calls it.
    pub fn mnemonic(self, target: Target) -> &'static str {
        match self.info().mnemonics[target.generation() as usize] {
            "" => self.name(),
            renamed => renamed,
        }
    }

    /// Whether the target has it.
    #[inline]
    pub fn exists_on(self, target: Target) -> bool {
        self.opcode(target) != ABSENT
    }

    /// The opcode, or `ABSENT`. That of a `Vop` op is its VOP3 number.
    #[inline]
    pub(crate) fn opcode(self, target: Target) -> u16 {
        OPCODES[target as usize][self as usize]
    }

    /// Whether it has any of these flags.
    #[inline]
    pub fn is(self, flags: Flags) -> bool {
        self.info().is(flags)
    }

    /// The encoding of one word that the op has on this target.
    #[inline]
    pub fn short_form(self, target: Target) -> Option<ShortForm> {
        let info = self.info();
        let vop1 = ShortForm::Vop1.base(target);
        match self.opcode(target) {
            _ if info.format != Format::Vop => None,
            0..0x100 => Some(ShortForm::Vopc),
            0x100..0x140 => Some(ShortForm::Vop2),
            opcode => (vop1..vop1 + 0x80)
                .contains(&opcode)
                .then_some(ShortForm::Vop1),
        }
    }

    /// The modifiers that the op takes on this target, in one encoding or another.
    #[inline]
    pub fn modifiers(self, target: Target) -> Modifiers {
        let (mut modifiers, chip) = (self.info().modifiers, target.info());
        let short = self.short_form(target);
        if !chip.sdwa || short.is_none() {
            modifiers -= Modifiers::SDWA;
        }
        if !chip.dpp_on_vop3 && short.is_none() {
            modifiers -= Modifiers::DPP;
        }
        let gfx9_legacy =
            chip.generation == Generation::Gfx9 && !self.is(Flags::KEEPS_HALF_ON_GFX9);
        if !chip.true16 && (short.is_some() || (gfx9_legacy && self.has_16_bit_result())) {
            modifiers -= Modifiers::OP_SEL;
        }
        modifiers
    }

    /// The source that DPP takes from another lane. The reversed integer subtracts swap their
    /// sources before DPP applies, and so do the reversed shifts before gfx11.
    pub fn dpp_source(self, target: Target) -> usize {
        self.dpp_source_in(target.generation())
    }

    pub(crate) fn dpp_source_in(self, family: Generation) -> usize {
        let info = self.info();
        if !info.is(Flags::REVERSED) || info.srcs[0].ty.is_float() {
            return 0;
        }
        let is_subtract = info.commuted.is_some();
        usize::from(is_subtract || family < Generation::Gfx11)
    }

    /// A bit for each source that takes `neg`, and `abs` if the op has that.
    pub fn neg_sources(self) -> u8 {
        let info = self.info();
        let floats = self.sources_where(|src| src.ty.is_float());
        match info.format {
            _ if !info.modifiers.contains(Modifiers::NEG) => 0,
            Format::Vop3p if info.is(Flags::PACKED) || floats != 0 => self.sources_where(|_| true),
            // A select, or the factors of an integer product.
            _ if floats == 0 && !info.srcs.is_empty() => 0b11,
            _ => floats,
        }
    }

    /// The bits of `op_sel` that the op takes on this target.
    pub fn op_sel_operands(self, target: Target) -> u8 {
        let info = self.info();
        match info.format {
            _ if !self.modifiers(target).contains(Modifiers::OP_SEL) => 0,
            _ if info.is(Flags::PERMLANE) => 0b11,
            _ if info.is(Flags::WMMA) => u8::from(target.info().repeats_matrix_factors) << 2,
            _ if info.is(Flags::DOT) && target.info().has(Features::WHOLE_DOT_SOURCES) => 0,
            Format::Vop3p => self.sources_where(|_| true),
            _ => {
                self.sources_where(OperandInfo::is_half)
                    | if self.has_16_bit_result() {
                        Mods::OP_SEL_DEF
                    } else {
                        0
                    }
            }
        }
    }

    fn sources_where(self, test: impl Fn(&OperandInfo) -> bool) -> u8 {
        self.info()
            .srcs
            .iter()
            .rev()
            .fold(0, |mask, src| mask << 1 | u8::from(test(src)))
    }

    /// Whether a 16-bit result leaves the other half of its register alone, instead of clearing it.
    pub fn keeps_other_half(self, target: Target) -> bool {
        match self.info().memory {
            Some(memory) => {
                memory.d16.is_some()
                    && self.has_16_bit_result()
                    && target.info().d16_keeps_other_half
            }
            None => {
                self.has_16_bit_result()
                    && (target.generation() > Generation::Gfx9
                        || self.is(Flags::KEEPS_HALF_ON_GFX9))
            }
        }
    }

    /// Whether it is an atomic whose result is optional, and asked for by a cache bit.
    pub(crate) fn is_vector_atomic(self) -> bool {
        let info = self.info();
        info.unit() == Unit::Vmem
            && info
                .memory
                .is_some_and(|memory| matches!(memory.access, Access::Atomic(_)))
    }

    fn has_16_bit_result(self) -> bool {
        self.info().defs.first().is_some_and(OperandInfo::is_half)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
