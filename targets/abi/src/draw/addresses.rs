//! The byte address of each register of the graphics stages, by generation.

use shc_isa::Generation;

/// AMD's name for a register, and where it lies.
#[derive(Clone, Copy)]
pub struct Register {
    pub name: &'static str,
    addresses: [u32; 4],
}

/// The generation lacks the register, or no shader needs it there.
const NONE: u32 = 0;

impl Register {
    pub fn address(self, generation: Generation) -> Option<u32> {
        Some(self.addresses[generation as usize]).filter(|&address| address != NONE)
    }
}

macro_rules! registers {
    ($($name:ident $addresses:expr;)*) => {
        $(pub const $name: Register = Register { name: stringify!($name), addresses: $addresses };)*
    };
}

registers! {
    //                                gfx9     gfx10    gfx11    gfx12
    SPI_SHADER_PGM_LO_VS             [0xb120,  0xb120,  NONE,    NONE];
    SPI_SHADER_PGM_HI_VS             [0xb124,  0xb124,  NONE,    NONE];
    SPI_SHADER_PGM_RSRC1_VS          [0xb128,  0xb128,  NONE,    NONE];
    SPI_SHADER_PGM_RSRC2_VS          [0xb12c,  0xb12c,  NONE,    NONE];
    SPI_SHADER_USER_DATA_VS          [0xb130,  0xb130,  NONE,    NONE];

    // A merged stage takes its code from the registers of its first half.
    SPI_SHADER_PGM_LO_ES             [0xb210,  0xb320,  0xb320,  0xb224];
    SPI_SHADER_PGM_HI_ES             [0xb214,  0xb324,  0xb324,  0xb218];
    SPI_SHADER_PGM_RSRC1_GS          [0xb228,  0xb228,  0xb228,  0xb228];
    SPI_SHADER_PGM_RSRC2_GS          [0xb22c,  0xb22c,  0xb22c,  0xb22c];
    SPI_SHADER_USER_DATA_GS          [0xb330,  0xb230,  0xb230,  0xb230];
    // Its s0 and s1 come from whichever of these two pairs the generation has.
    SPI_SHADER_USER_DATA_ADDR_LO_GS  [0xb208,  0xb208,  NONE,    NONE];
    SPI_SHADER_USER_DATA_ADDR_HI_GS  [0xb20c,  0xb20c,  NONE,    NONE];
    SPI_SHADER_PGM_LO_GS             [NONE,    NONE,    0xb220,  0xb210];
    SPI_SHADER_PGM_HI_GS             [NONE,    NONE,    0xb224,  0xb214];
    SPI_SHADER_IDX_FORMAT            [NONE,    0x28708, 0x28708, 0x28648];
    VGT_GS_ONCHIP_CNTL               [0x28a44, 0x28a44, NONE,    NONE];
    VGT_GS_INSTANCE_CNT              [0x28b90, 0x28b90, 0x28b90, 0x28b3c];
    VGT_ESGS_RING_ITEMSIZE           [0x28aac, 0x28aac, NONE,    NONE];
    GE_MAX_OUTPUT_PER_SUBGROUP       [NONE,    0x287fc, 0x287fc, 0x287fc];
    GE_NGG_SUBGRP_CNTL               [NONE,    0x28b4c, 0x28b4c, 0x28b4c];
    GE_CNTL                          [NONE,    0x3096c, 0x3096c, 0x3096c];
    VGT_GS_MAX_VERT_OUT              [0x28b38, 0x28b38, 0x28b38, 0x28b38];
    VGT_GS_OUT_PRIM_TYPE             [0x28a6c, 0x28a6c, 0x30998, 0x30998];
    VGT_GS_MAX_PRIMS_PER_SUBGROUP    [0x28a94, NONE,    NONE,    NONE];
    VGT_GS_VERT_ITEMSIZE             [0x28b5c, 0x28b5c, NONE,    NONE];
    VGT_GSVS_RING_ITEMSIZE           [0x28ab0, 0x28ab0, NONE,    NONE];
    // The first stream starts at 0, and has no such register.
    VGT_GSVS_RING_OFFSET             [0x28a5c, 0x28a5c, NONE,    NONE];

    SPI_SHADER_PGM_LO_LS             [0xb410,  0xb520,  0xb520,  0xb424];
    SPI_SHADER_PGM_HI_LS             [0xb414,  0xb524,  0xb524,  0xb418];
    SPI_SHADER_PGM_RSRC1_HS          [0xb428,  0xb428,  0xb428,  0xb428];
    SPI_SHADER_PGM_RSRC2_HS          [0xb42c,  0xb42c,  0xb42c,  0xb42c];
    SPI_SHADER_USER_DATA_HS          [0xb430,  0xb430,  0xb430,  0xb430];
    SPI_SHADER_USER_DATA_ADDR_LO_HS  [0xb408,  0xb408,  NONE,    NONE];
    SPI_SHADER_USER_DATA_ADDR_HI_HS  [0xb40c,  0xb40c,  NONE,    NONE];
    SPI_SHADER_PGM_LO_HS             [NONE,    NONE,    0xb420,  0xb410];
    SPI_SHADER_PGM_HI_HS             [NONE,    NONE,    0xb424,  0xb414];
    VGT_LS_HS_CONFIG                 [0x28b58, 0x28b58, 0x28b58, 0x28b58];
    VGT_PRIMITIVE_TYPE               [0x30908, 0x30908, 0x30908, 0x30908];
    VGT_TF_PARAM                     [0x28b6c, 0x28b6c, 0x28b6c, 0x28aa4];

    VGT_DRAW_PAYLOAD_CNTL            [NONE,    0x28a98, 0x28a98, 0x28aa0];
    SPI_SHADER_GS_MESHLET_DIM        [NONE,    NONE,    0xb2b0,  0xb2b0];
    SPI_SHADER_GS_MESHLET_EXP_ALLOC  [NONE,    NONE,    0xb2b4,  0xb2b4];

    VGT_SHADER_STAGES_EN             [0x28b54, 0x28b54, 0x28b54, 0x28a98];
    VGT_GS_MODE                      [0x28a40, 0x28a40, NONE,    NONE];
    VGT_PRIMITIVEID_EN               [0x28a84, 0x28a84, 0x28a84, 0x30988];
    SPI_SHADER_POS_FORMAT            [0x2870c, 0x2870c, 0x2870c, 0x2864c];
    PA_CL_VS_OUT_CNTL                [0x2881c, 0x2881c, 0x2881c, 0x28818];
    SPI_VS_OUT_CONFIG                [0x286c4, 0x286c4, 0x286c4, NONE];
    SPI_SHADER_GS_OUT_CONFIG_PS      [NONE,    NONE,    NONE,    0xb0c4];

    SPI_SHADER_PGM_LO_PS             [0xb020,  0xb020,  0xb020,  0xb020];
    SPI_SHADER_PGM_HI_PS             [0xb024,  0xb024,  0xb024,  0xb024];
    SPI_SHADER_PGM_RSRC1_PS          [0xb028,  0xb028,  0xb028,  0xb028];
    SPI_SHADER_PGM_RSRC2_PS          [0xb02c,  0xb02c,  0xb02c,  0xb02c];
    SPI_SHADER_USER_DATA_PS          [0xb030,  0xb030,  0xb030,  0xb030];
    SPI_PS_INPUT_ENA                 [0x286cc, 0x286cc, 0x286cc, 0x2865c];
    SPI_PS_INPUT_ADDR                [0x286d0, 0x286d0, 0x286d0, 0x28660];
    SPI_PS_INPUT_CNTL                [0x28644, 0x28644, 0x28644, 0x28664];
    SPI_PS_IN_CONTROL                [0x286d8, 0x286d8, 0x286d8, 0x28640];
    SPI_BARYC_CNTL                   [0x286e0, 0x286e0, 0x286e0, 0x28658];
    SPI_SHADER_Z_FORMAT              [0x28710, 0x28710, 0x28710, 0x28650];
    SPI_SHADER_COL_FORMAT            [0x28714, 0x28714, 0x28714, 0x28654];
    CB_SHADER_MASK                   [0x2823c, 0x2823c, 0x2823c, 0x28854];
    DB_SHADER_CONTROL                [0x2880c, 0x2880c, 0x2880c, 0x2806c];

    SPI_TMPRING_SIZE                 [0x286e8, 0x286e8, 0x286e8, 0x286e8];
    SPI_GFX_SCRATCH_BASE_LO          [NONE,    NONE,    0x286ec, 0x286ec];
    SPI_GFX_SCRATCH_BASE_HI          [NONE,    NONE,    0x286f0, 0x286f0];
}
