//! Where each generation has the registers of the graphics stages, and what a draw has written to them.

use shc_isa::{Generation, Target};
use shc_sim::Fault;

/// A register, with its byte address on gfx9, gfx10, gfx11 and gfx12. That of a register which
/// the generation lacks is 0.
#[derive(Clone, Copy)]
pub struct Register(&'static str, [u32; 4]);

macro_rules! registers {
    ($($name:ident: $addresses:expr;)*) => {
        $(pub const $name: Register = Register(stringify!($name), $addresses);)*
    };
}

registers! {
    VGT_SHADER_STAGES_EN:         [0x28b54, 0x28b54, 0x28b54, 0x28a98];
    VGT_PRIMITIVEID_EN:           [0x28a84, 0x28a84, 0x28a84, 0x30988];
    VGT_GS_ONCHIP_CNTL:           [0x28a44, 0x28a44, 0, 0];
    VGT_ESGS_RING_ITEMSIZE:       [0x28aac, 0x28aac, 0, 0];
    GE_CNTL:                      [0, 0, 0x3096c, 0x3096c];

    VGT_GS_MODE:                  [0x28a40, 0x28a40, 0, 0];
    VGT_GS_INSTANCE_CNT:          [0x28b90, 0x28b90, 0x28b90, 0x28b3c];
    VGT_GS_MAX_VERT_OUT:          [0x28b38; 4];
    VGT_GS_OUT_PRIM_TYPE:         [0x28a6c, 0x28a6c, 0x30998, 0x30998];
    VGT_GS_VERT_ITEMSIZE:         [0x28b5c, 0x28b5c, 0, 0];
    VGT_GSVS_RING_ITEMSIZE:       [0x28ab0, 0x28ab0, 0, 0];
    VGT_GSVS_RING_SIZE:           [0x30904, 0x30904, 0, 0];
    GE_NGG_SUBGRP_CNTL:           [0, 0x28b4c, 0x28b4c, 0x28b4c];
    GE_MAX_OUTPUT_PER_SUBGROUP:   [0, 0x287fc, 0x287fc, 0x287fc];

    VGT_DRAW_PAYLOAD_CNTL:        [0, 0x28a98, 0x28a98, 0x28aa0];
    SPI_SHADER_GS_MESHLET_DIM:    [0, 0, 0xb2b0, 0xb2b0];
    SPI_SHADER_GS_MESHLET_EXP_ALLOC: [0, 0, 0xb2b4, 0xb2b4];

    VGT_PRIMITIVE_TYPE:           [0x30908; 4];
    VGT_LS_HS_CONFIG:             [0x28b58; 4];
    VGT_TF_PARAM:                 [0x28b6c, 0x28b6c, 0x28b6c, 0x28aa4];
    VGT_TF_RING_SIZE:             [0x30938; 4];
    VGT_HS_OFFCHIP_PARAM:         [0x3093c; 4];
    VGT_TF_MEMORY_BASE:           [0x30940; 4];
    VGT_TF_MEMORY_BASE_HI:        [0x30944, 0x30984, 0x30984, 0x3099c];

    SPI_SHADER_PGM_LO_LS:         [0xb410, 0xb520, 0xb520, 0xb424];
    SPI_SHADER_PGM_HI_LS:         [0xb414, 0xb524, 0xb524, 0xb418];
    SPI_SHADER_PGM_RSRC1_HS:      [0xb428; 4];
    SPI_SHADER_PGM_RSRC2_HS:      [0xb42c; 4];
    SPI_SHADER_USER_DATA_HS_0:    [0xb430; 4];
    // The pair that fills s0 and s1. gfx9 and gfx10 call it `SPI_SHADER_USER_DATA_ADDR_LO_HS`.
    SPI_SHADER_PGM_LO_HS:         [0xb408, 0xb408, 0xb420, 0xb410];

    SPI_SHADER_PGM_LO_VS:         [0xb120, 0xb120, 0, 0];
    SPI_SHADER_PGM_HI_VS:         [0xb124, 0xb124, 0, 0];
    SPI_SHADER_PGM_RSRC1_VS:      [0xb128, 0xb128, 0, 0];
    SPI_SHADER_PGM_RSRC2_VS:      [0xb12c, 0xb12c, 0, 0];
    SPI_SHADER_USER_DATA_VS_0:    [0xb130, 0xb130, 0, 0];

    SPI_SHADER_PGM_LO_ES:         [0xb210, 0xb320, 0xb320, 0xb224];
    SPI_SHADER_PGM_HI_ES:         [0xb214, 0xb324, 0xb324, 0xb218];
    SPI_SHADER_PGM_RSRC1_GS:      [0xb228, 0xb228, 0xb228, 0xb228];
    SPI_SHADER_PGM_RSRC2_GS:      [0xb22c, 0xb22c, 0xb22c, 0xb22c];
    SPI_SHADER_USER_DATA_GS_0:    [0xb330, 0xb230, 0xb230, 0xb230];
    // The pair that fills s0 and s1. gfx9 and gfx10 call it `SPI_SHADER_USER_DATA_ADDR_LO_GS`.
    SPI_SHADER_PGM_LO_GS:         [0xb208, 0xb208, 0xb220, 0xb210];

    SPI_VS_OUT_CONFIG:            [0x286c4, 0x286c4, 0x286c4, 0];
    SPI_SHADER_GS_OUT_CONFIG_PS:  [0, 0, 0, 0xb0c4];
    SPI_SHADER_IDX_FORMAT:        [0, 0x28708, 0x28708, 0x28648];
    SPI_SHADER_POS_FORMAT:        [0x2870c, 0x2870c, 0x2870c, 0x2864c];
    PA_CL_VS_OUT_CNTL:            [0x2881c, 0x2881c, 0x2881c, 0x28818];
    SPI_ATTRIBUTE_RING_BASE:      [0, 0, 0x31118, 0x31118];
    SPI_ATTRIBUTE_RING_SIZE:      [0, 0, 0x3111c, 0x3111c];

    SPI_SHADER_PGM_LO_PS:         [0xb020; 4];
    SPI_SHADER_PGM_HI_PS:         [0xb024; 4];
    SPI_SHADER_PGM_RSRC1_PS:      [0xb028; 4];
    SPI_SHADER_PGM_RSRC2_PS:      [0xb02c; 4];
    SPI_SHADER_USER_DATA_PS_0:    [0xb030; 4];
    SPI_PS_INPUT_CNTL_0:          [0x28644, 0x28644, 0x28644, 0x28664];
    SPI_PS_INPUT_ENA:             [0x286cc, 0x286cc, 0x286cc, 0x2865c];
    SPI_PS_INPUT_ADDR:            [0x286d0, 0x286d0, 0x286d0, 0x28660];
    SPI_PS_IN_CONTROL:            [0x286d8, 0x286d8, 0x286d8, 0x28640];
    SPI_BARYC_CNTL:               [0x286e0, 0x286e0, 0x286e0, 0x28658];
    SPI_SHADER_Z_FORMAT:          [0x28710, 0x28710, 0x28710, 0x28650];
    SPI_SHADER_COL_FORMAT:        [0x28714, 0x28714, 0x28714, 0x28654];
    CB_SHADER_MASK:               [0x2823c, 0x2823c, 0x2823c, 0x28854];
    DB_SHADER_CONTROL:            [0x2880c, 0x2880c, 0x2880c, 0x2806c];
    PA_SC_MODE_CNTL_1:            [0x28a4c; 4];

    SPI_TMPRING_SIZE:             [0x286e8; 4];
    SPI_GFX_SCRATCH_BASE_LO:      [0, 0, 0x286ec, 0x286ec];
    SPI_GFX_SCRATCH_BASE_HI:      [0, 0, 0x286f0, 0x286f0];
}

/// The writes before a draw, each a byte address and a value.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub target: Target,
    pub writes: &'a [(u32, u32)],
}

impl Written<'_> {
    /// Whether the chip can pass a parameter for a whole primitive, and tell a fragment wave which
    /// vertices are the provoking ones. Both came with gfx1030.
    pub fn has_primitive_parameters(self) -> bool {
        self.generation() >= Generation::Gfx10 && self.target != Target::Gfx1010
    }

    pub fn generation(self) -> Generation {
        self.target.generation()
    }

    fn address_of(self, register: Register, index: u32) -> u32 {
        let column = match self.generation() {
            Generation::Gfx9 => 0,
            Generation::Gfx10 => 1,
            Generation::Gfx11 => 2,
            Generation::Gfx12 => 3,
        };
        debug_assert_ne!(register.1[column], 0, "{}", register.0);
        register.1[column] + 4 * index
    }

    /// What was last written to the register that lies `index` places after this one.
    pub fn find(self, register: Register, index: u32) -> Option<u32> {
        let address = self.address_of(register, index);
        let last = self.writes.iter().rfind(|write| write.0 == address);
        last.map(|write| write.1)
    }

    /// A register holds whatever the last draw left there, so it is a fault to leave out one that
    /// matters.
    pub fn get_nth(self, register: Register, index: u32) -> Result<u32, Fault> {
        self.find(register, index).ok_or_else(|| {
            let name = match register.0.strip_suffix("_0") {
                Some(stem) => format!("{stem}_{index}"),
                None => register.0.into(),
            };
            let address = self.address_of(register, index);
            Fault::launch(format!("nothing has written `{name}`, at {address:#x}"))
        })
    }

    pub fn get(self, register: Register) -> Result<u32, Fault> {
        self.get_nth(register, 0)
    }

    /// An address that two registers hold, divided by 256. The high one has eight bits.
    pub fn address(self, [low, high]: [Register; 2]) -> Result<u64, Fault> {
        Ok((u64::from(self.get(high)? & 0xff) << 32 | u64::from(self.get(low)?)) << 8)
    }
}

/// Refuses a draw unless its registers keep a rule.
pub fn require(holds: bool, otherwise: &str) -> Result<(), Fault> {
    if holds {
        Ok(())
    } else {
        Err(Fault::launch(otherwise))
    }
}
