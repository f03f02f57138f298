//! The words in which rows are written. What follows from a row's format and types is filled in
//! here.

use crate::{
    Access, Atomic, Compare, Condition, Domain, ExecNeed, Flags, Format, Half, Immediate, Implicit,
    Memory, Modifiers,
};
use crate::{Generation, Inst, Op, OpInfo, OperandInfo, Place, Space, Timing, Type, Unit};
use crate::{Image, ImageForm, ImageKind, Typed};

pub const fn operand(place: Place, ty: Type, dwords: u8) -> OperandInfo {
    OperandInfo { place, ty, dwords }
}

macro_rules! operands {
    ($($place:ident: $($name:ident = $ty:ident * $dwords:literal),*;)*) => {
        $($(pub const $name: OperandInfo = operand(Place::$place, Type::$ty, $dwords);)*)*
    };
}

operands! {
    Sgpr: R32 = B32 * 1, R64 = B64 * 2, R96 = B32 * 3, R128 = B32 * 4, R256 = B32 * 8, R512 = B32 * 16;
    Sgpr: RF16 = F16 * 1, RF32 = F32 * 1, MASK = Mask * 0;
    Scalar: S32 = B32 * 1, S64 = B64 * 2, SI64 = I64 * 2, SF16 = F16 * 1, SF32 = F32 * 1;
    Literal: K32 = B32 * 1, KF16 = F16 * 1, KF32 = F32 * 1;
    Vgpr: V16 = B16 * 1, V32 = B32 * 1, V64 = B64 * 2, VF16 = F16 * 1, VF32 = F32 * 1, VF64 = F64 * 2;
    Vgpr: VPK = PackedB16 * 1, VPKF = PackedF16 * 1, VPKF32 = PackedF32 * 2, ADDRESS = B32 * 0;
    Agpr: A32 = B32 * 1;
    Any: B16 = B16 * 1, B32 = B32 * 1, B64 = B64 * 2, I64 = I64 * 2, F16 = F16 * 1, F32 = F32 * 1, F64 = F64 * 2;
    Any: PK = PackedB16 * 1, PKF = PackedF16 * 1, PKBF = PackedBf16 * 1, PKF32 = PackedF32 * 2;
    Vector: D16 = B16 * 1, D1 = B32 * 1, D2 = B32 * 2, D3 = B32 * 3, D4 = B32 * 4, TEXELS = B32 * 0;
    Unused: UNUSED = B32 * 0;
}

pub const SCC: Implicit = Implicit::SCC;
pub const EXEC: Implicit = Implicit::EXEC;
pub const VCC: Implicit = Implicit::VCC;
pub const M0: Implicit = Implicit::M0;
pub const NEG: Modifiers = Modifiers::NEG;
pub const ABS: Modifiers = Modifiers::ABS;
pub const CLAMP: Modifiers = Modifiers::CLAMP;
pub const OMOD: Modifiers = Modifiers::OMOD;
pub const OP_SEL: Modifiers = Modifiers::OP_SEL;
pub const DPP: Modifiers = Modifiers::DPP;
pub const SDWA: Modifiers = Modifiers::SDWA;

// The suffixes of image mnemonics.
pub const O: ImageForm = ImageForm::OFFSET;
pub const B: ImageForm = ImageForm::BIAS;
pub const C: ImageForm = ImageForm::COMPARE;
pub const D: ImageForm = ImageForm::GRADIENTS;
pub const CD: ImageForm = ImageForm::GRADIENTS.union(ImageForm::COARSE);
pub const L: ImageForm = ImageForm::LOD;
pub const MIP: ImageForm = ImageForm::LOD;
pub const CL: ImageForm = ImageForm::CLAMP;
pub const LZ: ImageForm = ImageForm::LOD_ZERO;
pub const G16: ImageForm = ImageForm::G16;
pub const PCK: ImageForm = ImageForm::PACKED;
pub const SGN: ImageForm = ImageForm::SIGNED;

type Operands = &'static [OperandInfo];

pub struct Row {
    info: OpInfo,
    commutes: bool,
}

macro_rules! any {
    ($operands:expr, $pattern:pat) => {{
        let (mut rest, mut found): (Operands, bool) = ($operands, false);
        while let [first, later @ ..] = rest {
            (rest, found) = (later, found || matches!(first.ty, $pattern));
        }
        found
    }};
}

const fn row(format: Format, defs: Operands, srcs: Operands) -> Row {
    assert!(
        defs.len() <= Inst::MAX_DEFS && srcs.len() <= Inst::MAX_SRCS,
        "an `Inst` has no room for these operands; a long address is one `Operand::List`"
    );
    let info = OpInfo {
        format,
        defs,
        srcs,
        flags: if format.is_graphics() {
            Flags::SAFE_WITHOUT_LANES.union(Flags::GRAPHICS)
        } else {
            Flags::SAFE_WITHOUT_LANES
        },
        modifiers: Modifiers::empty(),
        reads: Implicit::empty(),
        writes: Implicit::empty(),
        exec_need: ExecNeed::Any,
        immediate: Immediate::None,
        timing: Timing::Salu,
        commuted: None,
        compare: None,
        accumulating: None,
        literal_factor: None,
        literal_addend: None,
        short_immediate: None,
        vopd: None,
        memory: None,
        image: None,
        typed: None,
        mnemonics: [""; Generation::COUNT],
    };
    let row = Row {
        info,
        commutes: false,
    };
    let float = any!(defs, Type::F16 | Type::F32) || any!(srcs, Type::F16 | Type::F32);
    match info.unit() {
        Unit::Salu if float => row.ignores_exec().timing(Timing::SaluFloat),
        Unit::Salu => row.ignores_exec(),
        // Its address may be garbage where no lane is active.
        Unit::Smem => row.ignores_exec().needs_lanes().timing(Timing::Smem),
        Unit::Valu => row.reads(EXEC).timing(Timing::Valu),
        Unit::Lds => row.reads(EXEC).timing(Timing::Lds),
        Unit::Vmem => row.reads(EXEC).timing(Timing::Vmem),
        Unit::Export => row.reads(EXEC).timing(Timing::Export),
    }
}

macro_rules! formats {
    ($($name:ident: $format:ident),*) => {
        $(pub const fn $name(defs: Operands, srcs: Operands) -> Row {
            row(Format::$format, defs, srcs)
        })*
    };
}

formats!(sop1: Sop1, sop2: Sop2, sopk: Sopk, smem: Smem, ds: Ds);
formats!(buffer: Buffer, global: Global, flat: Flat, scratch: Scratch);
formats!(export: Export, lds_direct: LdsDirect);

pub const fn interp(defs: Operands, srcs: Operands) -> Row {
    let row = row(Format::Interp, defs, srcs).reads(M0);
    row.takes(NEG).takes(ABS).takes(CLAMP).takes(OMOD)
}

pub const fn vinterp(defs: Operands, srcs: Operands) -> Row {
    row(Format::Vinterp, defs, srcs)
        .cross_lane()
        .takes(NEG)
        .takes(CLAMP)
}

pub const fn image(kind: ImageKind, defs: Operands, srcs: Operands) -> Row {
    let mut row = row(Format::Image, defs, srcs);
    row.info.image = Some(Image {
        kind,
        form: ImageForm::empty(),
    });
    row
}

pub const fn sopc(defs: Operands, srcs: Operands) -> Row {
    row(Format::Sopc, defs, srcs).writes(SCC)
}

pub const fn sopp() -> Row {
    row(Format::Sopp, &[], &[])
}

pub const fn vop(defs: Operands, srcs: Operands) -> Row {
    let mut row = row(Format::Vop, defs, srcs);
    let float_source = any!(srcs, Type::F16 | Type::F32 | Type::F64 | Type::PackedF16);
    if float_source {
        row = row.takes(NEG).takes(ABS);
    }
    if float_source || any!(defs, Type::F16 | Type::F32 | Type::F64) {
        row = row.takes(CLAMP).takes(OMOD);
    }
    if any!(defs, Type::B16 | Type::F16) || any!(srcs, Type::B16 | Type::F16) {
        row = row.takes(OP_SEL);
    }
    if any!(defs, Type::F64) || any!(srcs, Type::F64) {
        row.timing(Timing::Double)
    } else if any!(defs, Type::B64) || any!(srcs, Type::B64 | Type::I64) {
        row
    } else {
        row.takes(DPP).takes(SDWA)
    }
}

pub const fn vop3p(defs: Operands, srcs: Operands) -> Row {
    let row = row(Format::Vop3p, defs, srcs).takes(CLAMP);
    if any!(
        srcs,
        Type::PackedB16 | Type::PackedF16 | Type::PackedBf16 | Type::PackedF32
    ) {
        row.takes(NEG).takes(OP_SEL)
    } else {
        row
    }
}

macro_rules! matrix {
    ($place:ident, $sum:ident * $sum_dwords:literal <- $factor:ident * $factor_dwords:literal) => {{
        const FACTOR: crate::OperandInfo = operand(Place::$place, Type::$factor, $factor_dwords);
        let sum = const { &[operand(Place::$place, Type::$sum, $sum_dwords)] };
        let sources = const {
            &[
                FACTOR,
                FACTOR,
                operand(Place::Accumulator, Type::$sum, $sum_dwords),
            ]
        };
        vop3p(sum, sources)
            .plain()
            .cross_lane()
            .needs_lanes()
            .exec(crate::ExecNeed::WholeWave)
    }};
}

macro_rules! wmma {
    ($sum:ident <- $factor:ident) => {
        matrix!(Vgpr, $sum * 0 <- $factor * 0).flags(Flags::WMMA)
    };
}

macro_rules! mfma {
    ($sum:ident * $sum_dwords:literal <- $factor:ident * $factor_dwords:literal, $passes:literal) => {
        matrix!(Vector, $sum * $sum_dwords <- $factor * $factor_dwords)
            .flags(Flags::MFMA)
            .timing(Timing::Mfma { passes: $passes, f32_inputs: matches!(Type::$factor, Type::F32) })
    };
}

/// Words that change the row's columns, and words that abbreviate other words.
macro_rules! words {
    (|$row:ident| $($(#[$doc:meta])* $name:ident($($argument:ident: $ty:ty),*) $(= $short:expr)? $(=> $change:expr)?;)*) => {
        impl Row {
            $($(#[$doc])* pub const fn $name(self, $($argument: $ty),*) -> Self {
                $(let $row = self; $short)?
                $(let mut $row = self; $change; $row)?
            })*
        }
    };
}

words! { |row|
    gfx10(mnemonic: &'static str) = row.renamed(Generation::Gfx10, mnemonic);
    gfx11(mnemonic: &'static str) = row.renamed(Generation::Gfx11, mnemonic);
    gfx12(mnemonic: &'static str) = row.renamed(Generation::Gfx12, mnemonic);

    flags(flags: Flags) => row.info.flags = row.info.flags.union(flags);
    reads(registers: Implicit) => row.info.reads = row.info.reads.union(registers);
    writes(registers: Implicit) => row.info.writes = row.info.writes.union(registers);
    takes(modifiers: Modifiers) => row.info.modifiers = row.info.modifiers.union(modifiers);
    lacks(modifiers: Modifiers) => row.info.modifiers = row.info.modifiers.difference(modifiers);
    plain() = row.lacks(Modifiers::all());
    imm(meaning: Immediate) => row.info.immediate = meaning;
    timing(timing: Timing) => row.info.timing = timing;
    vopd(opcode: u8) => row.info.vopd = Some(opcode);

    commutes() => row.commutes = true;
    commutes_to(op: Op) => row.info.commuted = Some(op);
    reverses(op: Op) = row.commutes_to(op).reversed();
    accumulating(op: Op) => row.info.accumulating = Some(op);
    literal_forms(factor: Op, addend: Op) => (row.info.literal_factor, row.info.literal_addend) = (Some(factor), Some(addend));
    forms(accumulating: Op, factor: Op, addend: Op) = row.accumulating(accumulating).literal_forms(factor, addend);
    short_immediate(op: Op) => row.info.short_immediate = Some(op);

    exec(need: ExecNeed) => row.info.exec_need = need;
    needs_lanes() => row.info.flags = row.info.flags.difference(Flags::SAFE_WITHOUT_LANES);
    ignores_exec() => (row.info.reads, row.info.flags) = (Implicit::empty(), row.info.flags.union(Flags::IGNORES_EXEC));
    reads_def() = row.flags(Flags::READS_DEF);
    side_effects() = row.flags(Flags::SIDE_EFFECTS).needs_lanes();
    branch() = row.flags(Flags::BRANCH).side_effects().imm(Immediate::Branch).timing(Timing::Branch);
    indirect_jump() = row.flags(Flags::INDIRECT_JUMP).side_effects().timing(Timing::Branch);
    message() = row.flags(Flags::MESSAGE).side_effects().timing(Timing::Branch);
    wait() = row.flags(Flags::WAIT).flags(Flags::SIDE_EFFECTS).timing(Timing::Wait);
    hint() = row.flags(Flags::HINT).flags(Flags::SIDE_EFFECTS);
    barrier() = row.flags(Flags::BARRIER).side_effects().timing(Timing::Wait);
    cache_control() = row.flags(Flags::CACHE_CONTROL).side_effects();
    relative() = row.flags(Flags::RELATIVE).reads(M0).side_effects();

    short_only() = row.flags(Flags::SHORT_ONLY);
    single_issue() = row.flags(Flags::SINGLE_ISSUE);
    reversed() = row.flags(Flags::REVERSED);
    keeps_half() = row.flags(Flags::KEEPS_HALF_ON_GFX9);
    accumulates() = row.reads_def().lacks(SDWA);
    swaps() = row.flags(Flags::SWAPS).reads_def().short_only().lacks(DPP).lacks(SDWA);
    shift64() = row.flags(Flags::NARROW_BUS).reversed().timing(Timing::Valu64);
    trans() = row.flags(Flags::TRANS).timing(Timing::Trans);
    scalar_trans() = row.trans().timing(Timing::ScalarTrans).lacks(DPP).lacks(OP_SEL);
    cross_lane() = row.flags(Flags::CROSS_LANE);
    lane_access() = row.flags(Flags::LANE_ACCESS).cross_lane().plain();
    permlane() = row.flags(Flags::PERMLANE).cross_lane().plain();
    packed() = row.flags(Flags::PACKED);
    dot() = row.flags(Flags::DOT);
    mix() = row.flags(Flags::MIX).takes(NEG).takes(ABS).takes(OP_SEL).takes(DPP).commutes().single_issue();

    compare(domain: Domain) => {
        row.info.compare = Some(Compare { condition: Condition::False, domain, inverse: None, to_exec: None });
        row = row.lacks(OMOD)
    };
    when(condition: Condition) => row.info.compare.as_mut().unwrap().condition = condition;

    load(bytes: u8) = row.accesses(Access::Load, bytes);
    store(bytes: u8) = row.accesses(Access::Store, bytes).flags(Flags::SIDE_EFFECTS);
    signed() => row.info.memory.as_mut().unwrap().signed = true;
    d16(half: Half) => row.info.memory.as_mut().unwrap().d16 = Some(half);
    pair(stride: u16) => row.info.memory.as_mut().unwrap().pair_stride = stride;
    channels(channels: u8) => row.info.typed = Some(Typed { channels, d16: false, has_format: false });
    halves(channels: u8) => row.info.typed = Some(Typed { channels, d16: true, has_format: false });
    has_format() => row.info.typed.as_mut().unwrap().has_format = true;
}

impl Row {
    /// Gives the op another mnemonic from this family on.
    const fn renamed(mut self, first: Generation, mnemonic: &'static str) -> Self {
        let mut family = first as usize;
        while family < Generation::COUNT {
            self.info.mnemonics[family] = mnemonic;
            family += 1;
        }
        self
    }

    pub const fn form(mut self, mut suffixes: &[ImageForm]) -> Self {
        let image = self.info.image.as_mut().unwrap();
        while let [suffix, later @ ..] = suffixes {
            image.form = image.form.union(*suffix);
            suffixes = later;
        }
        self
    }

    const fn accesses(mut self, access: Access, bytes: u8) -> Self {
        let space = match self.info.format {
            Format::Smem if self.info.srcs[0].dwords == 2 => Space::Scalar,
            Format::Smem => Space::ScalarBuffer,
            Format::Ds => Space::Lds,
            Format::Buffer => Space::Buffer,
            Format::Image => Space::Image,
            Format::Global => Space::Global,
            Format::Scratch => Space::Scratch,
            _ => Space::Flat,
        };
        self.info.memory = Some(Memory {
            space,
            access,
            bytes,
            signed: false,
            d16: None,
            pair_stride: 0,
        });
        // Scratch memory is the lane's own, and a helper lane must be able to spill to it.
        let is_private = matches!(space, Space::Scratch);
        if matches!(access, Access::Load) || is_private || self.info.is(Flags::IGNORES_EXEC) {
            self
        } else {
            self.exec(ExecNeed::Exact)
        }
    }

    pub const fn atomic(self, atomic: Atomic) -> Self {
        let value = if let [result] = self.info.defs {
            result
        } else {
            &self.info.srcs[1]
        };
        let row = self
            .accesses(Access::Atomic(atomic), value.dwords * 4)
            .flags(Flags::SIDE_EFFECTS);
        if matches!(row.info.format, Format::Buffer | Format::Image) {
            row.reads_def()
        } else {
            row
        }
    }

    pub const fn finish(self, op: Op) -> OpInfo {
        let row = if self.commutes {
            self.commutes_to(op)
        } else {
            self
        };
        if matches!(row.info.image, Some(image) if image.has_implicit_lod()) {
            return row.cross_lane().exec(ExecNeed::WholeQuad).info;
        }
        // These act on the wave even when no lane is active.
        let writes_lane = row.info.is(Flags::LANE_ACCESS) && row.info.is(Flags::READS_DEF);
        let writes_exec = row.info.writes.contains(EXEC) && row.info.is(Flags::IGNORES_EXEC);
        if writes_lane || writes_exec {
            row.needs_lanes().info
        } else {
            row.info
        }
    }
}

/// Fills in the relatives of each comparison, which are among its neighbours in the table.
pub const fn link<const N: usize>(mut table: [OpInfo; N]) -> [OpInfo; N] {
    let mut index = 0;
    while index < N {
        if let Some(mut compare) = table[index].compare {
            let (passes, writes_exec) =
                (compare.condition as u8, table[index].writes.contains(EXEC));
            if !matches!(compare.condition, Condition::Class) {
                let outcomes = if matches!(compare.domain, Domain::Float) {
                    15
                } else {
                    7
                };
                let opposite = if passes == 0 {
                    Condition::True as u8
                } else {
                    !passes & outcomes
                };
                compare.inverse = relative(&table, index, opposite, writes_exec);
                if table[index].srcs.len() == 2 {
                    let mirrored = passes & 0b1010 | (passes & 1) << 2 | (passes >> 2) & 1;
                    table[index].commuted = relative(&table, index, mirrored, writes_exec);
                }
            }
            if !writes_exec {
                compare.to_exec = relative(&table, index, passes, true);
            }
            table[index].compare = Some(compare);
        }
        index += 1;
    }
    table
}

const fn relative(table: &[OpInfo], of: usize, condition: u8, writes_exec: bool) -> Option<Op> {
    const NEIGHBOURS: usize = 16;
    let (own, mut index) = (&table[of], of - NEIGHBOURS);
    while index <= of + NEIGHBOURS {
        let other = &table[index];
        if let (Some(theirs), Some(ours)) = (&other.compare, &own.compare)
            && theirs.condition as u8 == condition
            && theirs.domain as u8 == ours.domain as u8
            && other.format as u8 == own.format as u8
            && other.srcs[0].ty as u8 == own.srcs[0].ty as u8
            && other.writes.contains(EXEC) == writes_exec
        {
            return Some(Op::ALL[index]);
        }
        index += 1;
    }
    None
}
