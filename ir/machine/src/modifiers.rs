//! What an instruction has besides its op and operands, by the format of the op.

use crate::Op;
use shc_isa::{
    self as isa, Cache, Export, ExportTarget, Flags, Immediate, Interpolation, Omod, TexelMods,
    Unit, Variant,
};

/// An instruction's modifiers. Its op decides which variant it has: see [`Modifiers::plain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifiers {
    /// Pseudo-ops and most scalar ops have none.
    None,
    /// Of an op of the vector ALU.
    Alu(AluModifiers),
    /// Of a load, a store, an atomic or an op that controls a cache.
    Memory(MemoryModifiers),
    /// The 16-bit field of a SOPK or SOPP op, or the pattern of `ds_swizzle_b32`.
    Immediate(i32),
    /// Of an export.
    Export(Export),
    /// Of an op that reads an attribute from the LDS. Its waits are left to the pass `waits`.
    Attribute(Interpolation),
}

/// The modifiers of the vector ALU. In each bit mask, bit n stands for source n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AluModifiers {
    /// The sources that are negated. An integer dot product or WMMA takes these as signed.
    pub neg: u8,
    /// The sources whose absolute value is taken, before any negation.
    pub abs: u8,
    /// The 16-bit sources that are the high half of their register. Bit 3 is for the result.
    pub op_sel: u8,
    /// In a packed op, `op_sel` for the high result. In `v_fma_mix`, the sources that are f16.
    pub op_sel_hi: u8,
    /// In a packed op, `neg` for the high result.
    pub neg_hi: u8,
    /// Saturates the result: a float to 0..=1, and an integer to its type's range.
    pub clamp: bool,
    /// Scales a float result.
    pub omod: Omod,
    /// DPP or SDWA.
    pub variant: Variant,
    /// How an MFMA broadcasts its factors between lanes: `cbsz | abid << 3 | blgp << 7`.
    pub matrix_broadcast: u16,
}

/// The modifiers of a memory instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryModifiers {
    /// Bytes added to the address. A DS op with two addresses has an element offset for each, in
    /// its low two bytes.
    pub offset: i32,
    /// A buffer instruction's vector address has an offset, after the index if there are both.
    pub offen: bool,
    /// A buffer instruction's vector address has an index.
    pub idxen: bool,
    /// The caches that the access passes by.
    pub cache: Cache,
    /// The channels, the shape and the switches of an image or a typed buffer instruction.
    pub texel: TexelMods,
}

/// What a memory instruction may change places with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// A load passes other loads, and any access passes those of other address spaces.
    #[default]
    Normal,
    /// A load of memory that nothing has written yet: it rises past anything, but sinks past no
    /// store.
    Free,
    /// It passes nothing in its address space, and is never dropped.
    Strict,
}

impl Modifiers {
    /// The modifiers that change nothing, in the op's format.
    #[inline]
    pub fn plain(op: Op) -> Self {
        op.hardware()
            .map_or(Self::None, |op| Self::from_encoding(op, isa::Mods::of(op)))
    }

    /// Those of the encoder's modifiers that the op's format has.
    #[inline]
    pub fn from_encoding(op: isa::Op, mods: isa::Mods) -> Self {
        let info = op.info();
        match info.unit() {
            Unit::Export => {
                Self::Export(Export::decode(mods.imm).unwrap_or(Export::to(ExportTarget::Null)))
            }
            _ if op.names_attribute() => Self::Attribute(Interpolation::decode(mods.imm)),
            Unit::Valu => Self::Alu(AluModifiers {
                neg: mods.neg,
                abs: mods.abs,
                op_sel: mods.op_sel,
                op_sel_hi: mods.op_sel_hi,
                neg_hi: mods.neg_hi,
                clamp: mods.clamp,
                omod: mods.omod,
                variant: mods.variant,
                matrix_broadcast: mods.imm as u16,
            }),
            _ if info.memory.is_some() || info.is(Flags::CACHE_CONTROL) => {
                Self::Memory(MemoryModifiers {
                    offset: mods.imm,
                    offen: mods.offen,
                    idxen: mods.idxen,
                    cache: mods.cache,
                    texel: mods.texel,
                })
            }
            Unit::Salu if info.immediate == Immediate::None => Self::None,
            _ => Self::Immediate(mods.imm),
        }
    }

    /// As the encoder takes them, which is in one record for all formats.
    #[inline]
    pub fn to_encoding(self) -> isa::Mods {
        let none = isa::Mods::default();
        match self {
            Self::None => none,
            Self::Alu(alu) => isa::Mods {
                neg: alu.neg,
                abs: alu.abs,
                op_sel: alu.op_sel,
                op_sel_hi: alu.op_sel_hi,
                neg_hi: alu.neg_hi,
                clamp: alu.clamp,
                omod: alu.omod,
                variant: alu.variant,
                imm: alu.matrix_broadcast.into(),
                ..none
            },
            Self::Memory(memory) => isa::Mods {
                imm: memory.offset,
                offen: memory.offen,
                idxen: memory.idxen,
                cache: memory.cache,
                texel: memory.texel,
                ..none
            },
            Self::Immediate(imm) => isa::Mods { imm, ..none },
            Self::Export(export) => isa::Mods {
                imm: export.encode(),
                ..none
            },
            Self::Attribute(attribute) => isa::Mods {
                imm: attribute.encode(),
                ..none
            },
        }
    }
}
