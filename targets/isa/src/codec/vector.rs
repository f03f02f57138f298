//! VOP1, VOP2, VOPC, VOP3 and VOP3P.

use super::legal::{ConstantBus, hides_def};
use super::variant::{self, SDWA};
use super::words::{FIRST_VGPR, Field, LITERAL, Reader, Writer, in_file, is_agpr};
use super::{Checked, Slot, UNKNOWN, find_op, require};
use crate::{
    Config, Encoding, Flags, Format, Generation, Inst, Modifiers, Mods, Omod, Operand, OperandInfo,
    Place,
};
use crate::{Op, Reg, ShortForm, Target, Type, Variant};

pub const SHORT_SOURCE0: Field = Field(0, 9);
pub const SHORT_SOURCE1: Field = Field(9, 8);
const SHORT_RESULT: Field = Field(17, 8);
/// With true16, this bit of a VGPR's number in a short encoding picks the high half.
const HIGH_HALF: u32 = 128;

pub const RESULT: Field = Field(0, 8);
/// Where an op with a second result has that instead of `ABS` and `OP_SEL`.
const CARRY_OUT: Field = Field(8, 7);
/// `neg_hi` in packed ops.
pub const ABS: Field = Field(8, 3);
pub const OP_SEL: Field = Field(11, 4);
pub const CLAMP: Field = Field::bit(15);
pub const OPCODE: Field = Field(16, 10);
pub const SOURCES: [Field; 3] = [Field(32, 9), Field(41, 9), Field(50, 9)];
pub const OMOD: Field = Field(59, 2);
pub const NEG: Field = Field(61, 3);

const PACKED_OPCODE: Field = Field(16, 7);
const PACKED_OP_SEL: Field = Field(11, 3);
const OP_SEL_HI: [Field; 2] = [Field(59, 2), Field::bit(14)];
const MFMA_BROADCAST: Field = Field(8, 7);
const MFMA_LANE_GROUPS: Field = Field(61, 3);
const MFMA_SUM_IN_AGPRS: Field = Field::bit(15);
const MFMA_FACTORS_IN_AGPRS: [Field; 2] = [Field::bit(59), Field::bit(60)];

pub const OMODS: [Omod; 4] = [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];

fn short_layout(form: ShortForm) -> (u32, Field) {
    match form {
        ShortForm::Vop1 => (0x7e00_0000, Field(9, 8)),
        ShortForm::Vopc => (0x7c00_0000, Field(17, 8)),
        ShortForm::Vop2 => (0, Field(25, 6)),
    }
}

/// The source that the second field of VOP2 and VOPC holds: `v_fmamk_f32` has its literal in
/// between.
pub fn second_source(inst: &Inst) -> Option<usize> {
    let srcs = inst.op.info().srcs;
    srcs.get(1)
        .map(|src| if src.place == Place::Literal { 2 } else { 1 })
}

fn is_half(operand: &OperandInfo, target: Target) -> bool {
    target.info().true16 && operand.is_half()
}

impl Inst {
    /// Whether a VALU instruction takes VOP1, VOP2 or VOPC, by choice or because it can.
    pub fn is_short(&self, config: Config) -> bool {
        let Some(_) = self.op.short_form(config.target) else {
            return false;
        };
        match self.encoding {
            Encoding::Auto
                if matches!(self.mods.variant, Variant::Sdwa(_))
                    || self.op.is(Flags::SHORT_ONLY) =>
            {
                true
            }
            Encoding::Auto => fits_short(self, config).is_ok(),
            encoding => encoding == Encoding::Short,
        }
    }
}

pub fn write(inst: &Inst, opcode: u32, out: &mut Writer) -> Checked {
    let (info, config) = (inst.op.info(), out.config);
    if inst.mods != Mods::of(inst.op) {
        check_modifiers(inst, config.target)?;
    }
    check_exceptions(inst, config)?;
    let short = inst
        .op
        .short_form(config.target)
        .map(|form| (form, fits_short(inst, config)));
    let must_be_short = inst.encoding == Encoding::Short
        || info.is(Flags::SHORT_ONLY)
        || matches!(inst.mods.variant, Variant::Sdwa(_));
    match short {
        Some((form, Ok(()))) if inst.encoding != Encoding::Vop3 => {
            write_short(inst, form, opcode, out)?
        }
        Some((_, Err(fault))) if must_be_short => return Err(fault),
        _ if must_be_short => return Err("it has no such encoding".into()),
        _ => write_long(inst, opcode, out)?,
    }
    let mut bus = ConstantBus::default();
    bus.add(inst, config);
    bus.check(
        out.literal.is_some(),
        if info.is(Flags::NARROW_BUS) {
            1
        } else {
            config.info().constant_bus
        },
    )
}

#[inline]
fn check_exceptions(inst: &Inst, config: Config) -> Checked {
    let is_inline =
        |bits| bits != 0 && Type::PackedF16.is_inline(bits) && inst.forced_literals == 0;
    let writes_float = || inst.op.info().defs[0].ty.is_float();
    // From gfx11 on this one op repeats an inline constant in both halves, which is not what the
    // operand says.
    if inst.op == Op::v_pk_fmac_f16
        && config.info().true16
        && inst.srcs[0].as_const().is_some_and(is_inline)
    {
        Err(Slot::Src(0).fault("is not supported as an inline constant"))
    } else if matches!(inst.defs[0].as_reg(), Some(Reg::EXEC | Reg::EXEC_HI)) && writes_float() {
        Err(Slot::Def(0).fault("cannot be exec"))
    } else {
        Ok(())
    }
}

pub fn check_modifiers(inst: &Inst, target: Target) -> Checked {
    let (op, mods, takes) = (inst.op, &inst.mods, inst.op.modifiers(target));
    let (signed, packed) = (op.neg_sources(), op.info().format == Format::Vop3p);
    let mask = |modifier, mask: u8| if takes.contains(modifier) { mask } else { 0 };
    let has_neg_hi =
        packed && !op.is(Flags::MIX) && op.info().srcs.iter().any(|src| src.ty != Type::B32);
    require(mods.neg & !signed == 0, "neg is not allowed there")?;
    require(
        mods.neg_hi & !(if has_neg_hi { signed } else { 0 }) == 0,
        "neg_hi is not allowed there",
    )?;
    require(
        mods.abs & !mask(Modifiers::ABS, signed) == 0,
        "abs is not allowed there",
    )?;
    require(
        !mods.clamp || takes.contains(Modifiers::CLAMP),
        "it takes no clamp",
    )?;
    require(
        mods.omod == Omod::None || takes.contains(Modifiers::OMOD),
        "it takes no output modifier",
    )?;
    require(
        mods.op_sel & !op.op_sel_operands(target) == 0,
        "op_sel is not allowed there",
    )?;
    // Whatever stands for the sources that a packed op lacks is ignored.
    let sources = if packed {
        (1 << op.info().srcs.len()) - 1
    } else {
        u8::MAX
    };
    let free = if packed && !op.is(Flags::WMMA) {
        op.op_sel_operands(target)
    } else {
        0
    };
    require(
        (mods.op_sel_hi ^ Mods::of(op).op_sel_hi) & sources & !free == 0,
        "op_sel_hi is not allowed there",
    )?;
    match mods.variant {
        Variant::Plain => Ok(()),
        Variant::Sdwa(_) => require(takes.contains(Modifiers::SDWA), "it has no SDWA form"),
        _ => require(takes.contains(Modifiers::DPP), "it has no DPP form"),
    }
}

#[inline]
fn fits_short(inst: &Inst, config: Config) -> Checked {
    let (info, mods) = (inst.op.info(), &inst.mods);
    let sdwa = matches!(mods.variant, Variant::Sdwa(_));
    let signs = mods.neg | mods.abs == 0 || matches!(mods.variant, Variant::Dpp16(_));
    require(
        sdwa || (signs && !mods.clamp && mods.omod == Omod::None),
        "these modifiers need VOP3",
    )?;
    if let Some(index) = second_source(inst).filter(|&index| !sdwa && !inst.srcs[index].is_vector())
    {
        return Err(Slot::Src(index).fault("must be a VGPR in the short encoding"));
    }
    let check = |slot: Slot, operand: Operand, wanted: &OperandInfo, op_sel: u8| match operand
        .as_reg()
    {
        Some(reg)
            if wanted.ty == Type::Mask && reg != Reg::VCC && !(sdwa && info.compare.is_some()) =>
        {
            Err(slot.fault("must be vcc in the short encoding"))
        }
        Some(reg) if reg.is_vector() && is_half(wanted, config.target) => {
            match reg.number() < HIGH_HALF {
                true => Ok(()),
                false => Err(slot.fault("must be below v128 in the short encoding")),
            }
        }
        _ if mods.op_sel & op_sel != 0 => {
            Err(slot.fault("cannot be a high half in the short encoding"))
        }
        _ => Ok(()),
    };
    for (index, (&def, wanted)) in inst.defs.iter().zip(info.defs).enumerate() {
        check(
            Slot::Def(index),
            def,
            wanted,
            if index == 0 { Mods::OP_SEL_DEF } else { 0 },
        )?;
    }
    let mut srcs = inst.srcs.iter().zip(info.srcs).enumerate();
    srcs.try_for_each(|(index, (&src, wanted))| check(Slot::Src(index), src, wanted, 1 << index))
}

fn write_short(inst: &Inst, form: ShortForm, opcode: u32, out: &mut Writer) -> Checked {
    let (pattern, opcode_field) = short_layout(form);
    let high = |bit: u8| {
        if inst.mods.op_sel & bit != 0 {
            HIGH_HALF
        } else {
            0
        }
    };
    out.start(pattern, 1);
    out.put(
        opcode_field,
        opcode - u32::from(form.base(out.config.target)),
    );
    if form != ShortForm::Vopc {
        out.put(
            SHORT_RESULT,
            out.register(inst.defs[0]) | high(Mods::OP_SEL_DEF),
        );
    }
    let mut codes = [0; 3];
    for (index, code) in codes.iter_mut().enumerate().take(inst.op.info().srcs.len()) {
        *code = out.source(inst, index)? | high(1 << index);
    }
    if let Some(index) = second_source(inst) {
        out.put(SHORT_SOURCE1, codes[index]);
    }
    let first = variant::write(inst, codes, 1, out)?;
    out.put(SHORT_SOURCE0, first);
    Ok(())
}

fn write_long(inst: &Inst, opcode: u32, out: &mut Writer) -> Checked {
    let (info, mods, chip) = (inst.op.info(), &inst.mods, out.config.info());
    let pattern = match (info.format, chip.generation) {
        (Format::Vop, Generation::Gfx9) => 0xd000_0000,
        (Format::Vop, _) => 0xd400_0000,
        (_, Generation::Gfx9) => 0xd380_0000,
        _ => 0xcc00_0000,
    };
    out.start(pattern, 2);
    out.put(OPCODE, opcode);
    out.put(
        RESULT,
        if hides_def(inst, out.config) {
            Reg::EXEC.0.into()
        } else {
            out.register(inst.defs[0])
        },
    );
    out.put(CARRY_OUT, out.register(inst.defs[1]));
    out.put(ABS, mods.abs | mods.neg_hi);
    out.put(OP_SEL, mods.op_sel);
    out.put(CLAMP, mods.clamp);
    out.put(OMOD, mods.omod as u8);
    out.put(NEG, mods.neg);
    if info.is(Flags::MFMA) {
        require(
            (0..1 << 10).contains(&mods.imm),
            "cbsz, abid or blgp is out of range",
        )?;
        let one_file = !inst.srcs[2].is_vector() || is_agpr(inst.srcs[2]) == is_agpr(inst.defs[0]);
        require(
            one_file,
            "the sum and the addend must both be in VGPRs or both in AGPRs",
        )?;
        let apart = inst.srcs[2]
            .as_reg()
            .zip(inst.defs[0].as_reg())
            .map_or(0, |(addend, sum)| addend.0.abs_diff(sum.0));
        // Only a sum of four registers is read in full before any of it is written.
        let dwords = u16::from(inst.defs[0].dwords());
        require(
            dwords <= 4 || !(1..dwords).contains(&apart),
            "the sum overlaps a part of the addend",
        )?;
        out.put(MFMA_BROADCAST, mods.imm as u32);
        out.put(MFMA_LANE_GROUPS, mods.imm as u32 >> 7);
        out.put(MFMA_SUM_IN_AGPRS, is_agpr(inst.defs[0]));
        MFMA_FACTORS_IN_AGPRS
            .into_iter()
            .zip(inst.srcs)
            .for_each(|(field, src)| out.put(field, is_agpr(src)));
    } else if info.format == Format::Vop3p {
        let op_sel_hi = mods.op_sel_hi | u8::MAX << info.srcs.len();
        out.put(OP_SEL_HI[0], op_sel_hi);
        out.put(OP_SEL_HI[1], op_sel_hi >> 2);
    }

    let mut codes = [
        out.source(inst, 0)?,
        out.source(inst, 1)?,
        out.source(inst, 2)?,
    ];
    let literal_allowed = chip.vop3_literal && !info.is(Flags::WMMA);
    require(
        out.literal.is_none() || literal_allowed,
        "this encoding has no room for a literal",
    )?;
    require(
        mods.variant == Variant::Plain || chip.dpp_on_vop3,
        "DPP needs operands that fit the short encoding",
    )?;
    codes[0] = variant::write(inst, codes, 2, out)?;
    SOURCES
        .into_iter()
        .zip(codes)
        .for_each(|(field, code)| out.put(field, code));
    Ok(())
}

pub fn read_short(input: &mut Reader) -> Checked<Inst> {
    let config = input.config;
    let form = match input.get(Field(25, 6)) {
        0x3f => ShortForm::Vop1,
        0x3e => ShortForm::Vopc,
        _ => ShortForm::Vop2,
    };
    let op = find_op(
        config.target,
        Format::Vop,
        input.get(short_layout(form).1) + u32::from(form.base(config.target)),
    )?;
    require(op.short_form(config.target) == Some(form), UNKNOWN)?;
    let mut inst = Inst {
        encoding: Encoding::Short,
        ..Inst::new(op, &[], &[])
    };
    let vcc = u32::from(Reg::VCC.0);
    let first = input.get(SHORT_SOURCE0);
    let mut codes = [first, FIRST_VGPR + input.get(SHORT_SOURCE1)];
    let mut mask = vcc;
    match first {
        SDWA if op.modifiers(config.target).contains(Modifiers::SDWA) => {
            (codes, mask) = variant::read_sdwa(&mut inst, input)?;
        }
        _ => codes[0] = variant::read_dpp(&mut inst, first, input)?,
    }

    let mut op_sel = 0;
    let mut split = |code: u32, wanted: &OperandInfo, is_vgpr: bool, bit: u8| {
        let high = is_vgpr && is_half(wanted, config.target) && code & HIGH_HALF != 0;
        op_sel |= if high { bit } else { 0 };
        if high { code - HIGH_HALF } else { code }
    };
    for (index, def) in op
        .info()
        .defs
        .iter()
        .enumerate()
        .take(if hides_def(&inst, config) { 0 } else { 2 })
    {
        let code = if def.ty == Type::Mask {
            mask
        } else {
            split(input.get(SHORT_RESULT), def, true, Mods::OP_SEL_DEF)
        };
        input.def(&mut inst, index, code)?;
    }
    for (index, src) in op.info().srcs.iter().enumerate() {
        let code = match codes[index.min(1)] {
            _ if src.ty == Type::Mask => vcc,
            _ if src.place == Place::Literal => LITERAL,
            code => split(code, src, code >= FIRST_VGPR, 1 << index),
        };
        input.source(&mut inst, index, code)?;
    }
    inst.mods.op_sel = op_sel;
    require(
        !input.has_literal || inst.mods.variant == Variant::Plain,
        "SDWA and DPP leave no room for a literal",
    )?;
    Ok(inst)
}

pub fn read_long(input: &mut Reader) -> Checked<Inst> {
    let (config, chip) = (input.config, input.config.info());
    let packed = match chip.generation {
        Generation::Gfx9 => input.get(Field(23, 3)) == 7,
        _ => input.get(Field(26, 6)) == 0x33,
    };
    let op = match packed {
        true if chip.generation == Generation::Gfx9 => {
            find_op(config.target, Format::Vop3p, input.get(PACKED_OPCODE))?
        }
        true => find_op(config.target, Format::Vop3p, input.get(OPCODE))?,
        false => find_op(config.target, Format::Vop, input.get(OPCODE))?,
    };
    require(!op.is(Flags::SHORT_ONLY), UNKNOWN)?;
    let (info, mut inst) = (op.info(), Inst::new(op, &[], &[]));
    let (mods, sources) = (&mut inst.mods, (1 << info.srcs.len()) - 1);
    input.count = 2;
    if info.is(Flags::MFMA) {
        mods.imm = (input.get(MFMA_BROADCAST) | input.get(MFMA_LANE_GROUPS) << 7) as i32;
    } else if packed {
        (mods.neg, mods.clamp) = (input.byte(NEG) & sources, input.flag(CLAMP));
        *if info.is(Flags::MIX) {
            &mut mods.abs
        } else {
            &mut mods.neg_hi
        } = input.byte(ABS) & sources;
        mods.op_sel = input.byte(PACKED_OP_SEL) & sources;
        if op.op_sel_operands(config.target) != 0 && !info.is(Flags::WMMA) {
            mods.op_sel_hi = (input.byte(OP_SEL_HI[0]) | input.byte(OP_SEL_HI[1]) << 2) & sources;
        }
    } else {
        (mods.neg, mods.clamp) = (input.byte(NEG) & sources, input.flag(CLAMP));
        mods.omod = OMODS[input.get(OMOD) as usize];
        if info.defs.len() < 2 {
            (mods.abs, mods.op_sel) = (
                input.byte(ABS) & sources,
                input.byte(OP_SEL) & (sources | Mods::OP_SEL_DEF),
            );
        }
        inst.encoding = Encoding::Vop3;
    }

    let mut codes = SOURCES.map(|field| input.get(field));
    if chip.dpp_on_vop3 {
        codes[0] = variant::read_dpp(&mut inst, codes[0], input)?;
    }
    let defs = if hides_def(&inst, config) {
        0
    } else {
        info.defs.len()
    };
    for (index, field) in [RESULT, CARRY_OUT].into_iter().enumerate().take(defs) {
        input.def(&mut inst, index, input.get(field))?;
    }
    for (index, code) in codes.into_iter().enumerate().take(info.srcs.len()) {
        input.source(&mut inst, index, code)?;
    }
    let literal_allowed = chip.vop3_literal && inst.mods.variant == Variant::Plain;
    require(
        !input.has_literal || literal_allowed,
        "this encoding has no room for a literal",
    )?;
    if info.is(Flags::MFMA) {
        let [a, b] = MFMA_FACTORS_IN_AGPRS;
        for (src, field) in inst.srcs.iter_mut().zip([a, b, MFMA_SUM_IN_AGPRS]) {
            *src = in_file(*src, input.flag(field));
        }
        inst.defs[0] = in_file(inst.defs[0], input.flag(MFMA_SUM_IN_AGPRS));
    }
    Ok(inst)
}
