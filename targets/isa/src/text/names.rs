//! The words of the syntax, shared by the printer and the parser.

use crate::codec::Slot;
use crate::{
    Access, Cache, DppControl, Features, Generation, Immediate, Inst, Op, Reg, Target, Unit,
};
use crate::{Config, Format, Place};
use arrayvec::ArrayVec;

/// Each special register at each of its widths; 0 is any. The first name of a register is the one
/// printed.
pub const REGISTERS: [(&str, Reg, u8); 28] = [
    ("vcc", Reg::VCC, 2),
    ("vcc_lo", Reg::VCC, 1),
    ("vcc_hi", Reg::VCC_HI, 1),
    ("exec", Reg::EXEC, 2),
    ("exec_lo", Reg::EXEC, 1),
    ("exec_hi", Reg::EXEC_HI, 1),
    ("flat_scratch", Reg::FLAT_SCRATCH, 2),
    ("flat_scratch_lo", Reg::FLAT_SCRATCH, 1),
    ("flat_scratch_hi", Reg::FLAT_SCRATCH_HI, 1),
    ("xnack_mask", Reg::XNACK_MASK, 2),
    ("xnack_mask_lo", Reg::XNACK_MASK, 1),
    ("xnack_mask_hi", Reg::XNACK_MASK_HI, 1),
    ("m0", Reg::M0, 1),
    ("null", Reg::NULL, 0),
    ("src_scc", Reg::SCC, 0),
    ("src_vccz", Reg::VCCZ, 0),
    ("src_execz", Reg::EXECZ, 0),
    ("src_shared_base", Reg::SHARED_BASE, 0),
    ("src_shared_limit", Reg::SHARED_LIMIT, 0),
    ("src_private_base", Reg::PRIVATE_BASE, 0),
    ("src_private_limit", Reg::PRIVATE_LIMIT, 0),
    ("scc", Reg::SCC, 0),
    ("vccz", Reg::VCCZ, 0),
    ("execz", Reg::EXECZ, 0),
    ("shared_base", Reg::SHARED_BASE, 0),
    ("shared_limit", Reg::SHARED_LIMIT, 0),
    ("private_base", Reg::PRIVATE_BASE, 0),
    ("private_limit", Reg::PRIVATE_LIMIT, 0),
];

/// In the order of their source numbers. The last is 1/2π, which has more digits as a double.
pub const INLINE_FLOATS: [&str; 9] = [
    "0.5",
    "-0.5",
    "1.0",
    "-1.0",
    "2.0",
    "-2.0",
    "4.0",
    "-4.0",
    "0.15915494",
];
pub const INVERSE_TWO_PI_CODE: u16 = 248;
pub const INVERSE_TWO_PI_F64: &str = "0.15915494309189532";

pub const SELECTS: [&str; 7] = [
    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
];
pub const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
pub const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
pub const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
pub const DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];

/// The fields of `s_delay_alu`: name, first bit, width and the names of the values.
pub const DELAY_FIELDS: [(&str, u32, u32, &[&str]); 3] = [
    ("instid0", 0, 4, &DEPENDENCIES),
    ("instskip", 4, 3, &SKIPS),
    ("instid1", 7, 4, &DEPENDENCIES),
];

/// An MFMA's modifiers: name, first bit in `imm`, and width.
pub const MFMA_FIELDS: [(&str, u32, u32); 3] = [("cbsz", 0, 3), ("abid", 3, 4), ("blgp", 7, 3)];

/// The name of a DPP control other than `quad_perm`, and its number if it has one.
pub fn dpp_control(control: DppControl, target: Target) -> (&'static str, Option<u8>) {
    use DppControl::*;
    match control {
        QuadPerm(_) => ("quad_perm", None),
        RowShl(n) => ("row_shl", Some(n)),
        RowShr(n) => ("row_shr", Some(n)),
        RowRor(n) => ("row_ror", Some(n)),
        WaveShl => ("wave_shl", Some(1)),
        WaveRol => ("wave_rol", Some(1)),
        WaveShr => ("wave_shr", Some(1)),
        WaveRor => ("wave_ror", Some(1)),
        RowMirror => ("row_mirror", None),
        RowHalfMirror => ("row_half_mirror", None),
        RowBcast15 => ("row_bcast", Some(15)),
        RowBcast31 => ("row_bcast", Some(31)),
        RowShare(n) if target.info().has(Features::ROW_BROADCAST) => ("row_newbcast", Some(n)),
        RowShare(n) => ("row_share", Some(n)),
        RowXmask(n) => ("row_xmask", Some(n)),
    }
}

/// The cache bits that are spelled as flags.
pub fn cache_flags(op: Op, target: Target) -> &'static [(&'static str, Cache)] {
    match target.generation() {
        Generation::Gfx12 => &[],
        _ if target.info().has(Features::SCOPE_BITS) && op.info().unit() != Unit::Smem => {
            &[("sc0", Cache::SC0), ("nt", Cache::NT), ("sc1", Cache::SC1)]
        }
        _ => &[
            ("glc", Cache::GLC),
            ("slc", Cache::SLC),
            ("dlc", Cache::DLC),
        ],
    }
}

/// The prefix of gfx12's temporal hints for this op, and their names by number; empty where there
/// is none.
pub fn temporal_hints(op: Op, cache: Cache) -> (&'static str, [&'static str; 8]) {
    let system = cache.contains(Cache::SCOPE_SYS);
    match op.info().memory.map(|memory| memory.access) {
        Some(Access::Atomic(_)) => (
            "TH_ATOMIC_",
            [
                "RT",
                "RETURN",
                "NT",
                "NT_RETURN",
                "CASCADE_RT",
                "",
                "CASCADE_NT",
                "",
            ],
        ),
        Some(Access::Store) => (
            "TH_STORE_",
            [
                "RT",
                "NT",
                "HT",
                if system { "BYPASS" } else { "WB" },
                "NT_RT",
                "RT_NT",
                "NT_HT",
                "NT_WB",
            ],
        ),
        _ => (
            "TH_LOAD_",
            [
                "RT",
                "NT",
                "HT",
                if system { "BYPASS" } else { "LU" },
                "NT_RT",
                "RT_NT",
                "NT_HT",
                "",
            ],
        ),
    }
}

/// The hardware registers that compute code has a use for, without `HW_REG_`.
pub fn hardware_registers(target: Target) -> impl Iterator<Item = (&'static str, u8)> {
    let chip = target.info();
    let gfx9 = chip.generation == Generation::Gfx9;
    let gfx10_or_11 = matches!(chip.generation, Generation::Gfx10 | Generation::Gfx11);
    let gfx12 = chip.generation == Generation::Gfx12;
    let all = [
        ("MODE", 1, gfx9 || gfx10_or_11),
        ("STATUS", 2, gfx9 || gfx10_or_11),
        ("TRAPSTS", 3, gfx9 || gfx10_or_11),
        ("HW_ID", 4, gfx9),
        ("GPR_ALLOC", 5, gfx9 || gfx10_or_11),
        ("LDS_ALLOC", 6, gfx9 || gfx10_or_11),
        ("IB_STS", 7, true),
        ("SH_MEM_BASES", 15, gfx9 || gfx10_or_11),
        ("XCC_ID", 20, chip.has(Features::CHIPLETS)),
        ("FLAT_SCR_LO", 20, gfx10_or_11),
        ("FLAT_SCR_HI", 21, gfx10_or_11),
        ("HW_ID1", 23, gfx10_or_11),
        ("HW_ID2", 24, gfx10_or_11),
        ("SHADER_CYCLES", 29, chip.has(Features::CYCLE_REGISTER)),
        ("WAVE_MODE", 1, gfx12),
        ("WAVE_STATUS", 2, gfx12),
        ("WAVE_GPR_ALLOC", 5, gfx12),
        ("WAVE_LDS_ALLOC", 6, gfx12),
        ("WAVE_SCRATCH_BASE_LO", 20, gfx12),
        ("WAVE_SCRATCH_BASE_HI", 21, gfx12),
        ("WAVE_HW_ID1", 23, gfx12),
        ("WAVE_HW_ID2", 24, gfx12),
        ("WAVE_SCHED_MODE", 26, gfx12),
        ("SHADER_CYCLES_LO", 29, gfx12),
        ("SHADER_CYCLES_HI", 30, gfx12),
    ];
    all.into_iter()
        .filter(|&(_, _, exists)| exists)
        .map(|(name, id, _)| (name, id))
}

pub fn messages(target: Target) -> &'static [(&'static str, i32)] {
    const INTERRUPT: (&str, i32) = ("MSG_INTERRUPT", 1);
    const ALLOCATE: (&str, i32) = ("MSG_GS_ALLOC_REQ", crate::GS_ALLOC_REQ);
    match target.generation() {
        Generation::Gfx9 | Generation::Gfx10 => &[INTERRUPT, ("MSG_ORDERED_PS_DONE", 7), ALLOCATE],
        Generation::Gfx11 | Generation::Gfx12 => &[
            INTERRUPT,
            ("MSG_DEALLOC_VGPRS", 3),
            ALLOCATE,
            ("MSG_RTN_GET_DOORBELL", 128),
            ("MSG_RTN_GET_REALTIME", 131),
        ],
    }
}

/// One of the comma-separated places after a mnemonic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Operand(Slot),
    Immediate,
    /// A register, an immediate, or a register followed by `offset:`.
    ScalarOffset,
}

/// What the places after the mnemonic hold. `returns` tells whether a flat or global atomic has a
/// result.
pub fn positions(inst: &Inst, returns: bool, config: Config) -> ArrayVec<Position, 6> {
    let info = inst.op.info();
    let (def, src) = (
        |index| Position::Operand(Slot::Def(index)),
        |index| Position::Operand(Slot::Src(index)),
    );
    let defs = (0..info.defs.len())
        .map(def)
        .filter(|_| !crate::codec::hides_def(inst, config));
    let srcs = |order: &'static [usize]| {
        order
            .iter()
            .filter(|&&index| {
                info.srcs
                    .get(index)
                    .is_some_and(|src| src.place != Place::Unused)
            })
            .map(move |&index| src(index))
    };
    let immediate = (info.immediate != Immediate::None).then_some(Position::Immediate);
    let has_data = info
        .srcs
        .last()
        .is_some_and(|src| src.place == Place::Vector);
    match info.format {
        Format::Smem if info.srcs.is_empty() => defs.collect(),
        Format::Smem => [def(0), src(0), Position::ScalarOffset]
            .into_iter()
            .collect(),
        Format::Buffer | Format::Image => defs
            .filter(|_| !has_data)
            .chain(srcs(&[3, 0, 1, 2]))
            .collect(),
        Format::Flat | Format::Global | Format::Scratch => defs
            .filter(|_| returns || !has_data)
            .chain(srcs(&[0, 2, 1]))
            .collect(),
        _ if info.immediate == Immediate::Hwreg => {
            defs.chain(immediate).chain(srcs(&[0])).collect()
        }
        _ => defs.chain(srcs(&[0, 1, 2])).chain(immediate).collect(),
    }
}

/// How many entries of a VOP3 `op_sel` list come before the result's. An accumulator counts, and a
/// mask does not.
pub fn op_sel_sources(op: Op) -> usize {
    let values = op
        .info()
        .srcs
        .iter()
        .filter(|src| src.ty != crate::Type::Mask)
        .count();
    values + usize::from(op.is(crate::Flags::READS_DEF))
}
