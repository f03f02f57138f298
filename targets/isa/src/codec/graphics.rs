//! EXP, VINTRP and its VOP3 forms, VINTERP, and the direct loads of LDSDIR.

use super::vector::{self, ABS, CLAMP, NEG, OMOD, OMODS, OP_SEL, OPCODE, RESULT, SOURCES};
use super::words::{FIRST_VGPR, Field, Reader, Writer};
use super::{Checked, Slot, UNKNOWN, find_op, require};
use crate::Generation::{Gfx9, Gfx10, Gfx11, Gfx12};
use crate::{
    Coefficient, Config, Encoding, Export, Format, Inst, Interpolation, Mods, Omod, Op, Target,
};

const ENABLED: Field = Field(0, 4);
const EXPORT_SOURCES: [Field; 4] = [Field(32, 8), Field(40, 8), Field(48, 8), Field(56, 8)];

// VINTRP and the direct loads have the attribute in the same place.
const CHANNEL: Field = Field(8, 2);
const ATTRIBUTE: Field = Field(10, 6);

const VINTRP_SOURCE: Field = Field(0, 8);
const VINTRP_OPCODE: Field = Field(16, 2);
const VINTRP_RESULT: Field = Field(18, 8);

// In VOP3 these take the field of the first source, so each source lies one field further on.
const LONG_ATTRIBUTE: Field = Field(32, 6);
const LONG_CHANNEL: Field = Field(38, 2);
const LONG_HIGH: Field = Field::bit(40);

const VINTERP: u32 = 0xcd;
const WAIT_EXP: Field = Field(8, 3);
const VINTERP_OPCODE: Field = Field(16, 7);

const DIRECT: u32 = 0xce;
const WAIT_VDST: Field = Field(16, 4);
const DIRECT_OPCODE: Field = Field(20, 2);
const SKIPS_VM_VSRC: Field = Field::bit(23);

/// The top six bits of each encoding, which differ between gfx9 and the later families.
struct Patterns {
    export: u32,
    vintrp: u32,
    vop3: u32,
}

fn patterns(target: Target) -> Patterns {
    match target.generation() {
        Gfx9 => Patterns {
            export: 0x31,
            vintrp: 0x35,
            vop3: 0x34,
        },
        _ => Patterns {
            export: 0x3e,
            vintrp: 0x32,
            vop3: 0x35,
        },
    }
}

/// Whether an op of [`Format::Interp`] takes VINTRP, by choice or because it can.
pub fn is_vintrp(inst: &Inst, config: Config) -> bool {
    let mods = &inst.mods;
    inst.op.vintrp_opcode(config.target).is_some()
        && inst.encoding != Encoding::Vop3
        && mods.neg | mods.abs == 0
        && !mods.clamp
        && mods.omod == Omod::None
}

pub fn write(inst: &Inst, opcode: u32, out: &mut Writer) -> Checked {
    let (format, target) = (inst.op.info().format, out.config.target);
    if format == Format::Export {
        return write_export(inst, out);
    }
    let fields = interpolation(inst, target)?;
    vector::check_modifiers(inst, target)?;
    match format {
        Format::Interp if is_vintrp(inst, out.config) => write_vintrp(inst, fields, out),
        _ if inst.encoding == Encoding::Short => return Err("it has no such encoding".into()),
        Format::Interp => write_long(inst, fields, opcode, out)?,
        Format::Vinterp => write_vinterp(inst, fields, opcode, out)?,
        _ => {
            out.start(DIRECT << 24, 1);
            out.put(DIRECT_OPCODE, opcode);
            out.put(RESULT, out.register(inst.defs[0]));
            out.put(CHANNEL, fields.channel);
            out.put(ATTRIBUTE, fields.attribute);
            out.put(WAIT_VDST, fields.wait_vdst);
            out.put(SKIPS_VM_VSRC, fields.skips_vm_vsrc);
        }
    }
    Ok(())
}

fn interpolation(inst: &Inst, target: Target) -> Checked<Interpolation> {
    let fields = Interpolation::decode(inst.mods.imm).kept_by(inst.op, target);
    require(
        fields.attribute <= Interpolation::LAST_ATTRIBUTE,
        "there is no such attribute",
    )?;
    require(
        fields.encode() == inst.mods.imm,
        "it does not take these modifiers",
    )?;
    Ok(fields)
}

fn export_of(imm: i32, target: Target) -> Checked<Export> {
    let export = Export::decode(imm).filter(|export| export.target.exists_on(target));
    let export = export.ok_or("the chip has no such export target")?;
    Ok(export.kept_by(target))
}

/// The bits of `ENABLED` for a source. A compressed one has two channels.
fn channels_of(source: usize, export: Export) -> u32 {
    if export.compressed {
        0b11 << (2 * source) & ENABLED.max()
    } else {
        1 << source
    }
}

fn write_export(inst: &Inst, out: &mut Writer) -> Checked {
    let target = out.config.target;
    let export = export_of(inst.mods.imm, target)?;
    require(
        export.encode() == inst.mods.imm,
        "it does not take these modifiers",
    )?;
    out.start(patterns(target).export << 26 | inst.mods.imm as u32, 2);
    for (index, &src) in inst.srcs.iter().enumerate() {
        if src.is_none() {
            continue;
        } else if channels_of(index, export) == 0 {
            return Err(Slot::Src(index).fault("must be absent from a compressed export"));
        }
        out.put(ENABLED, channels_of(index, export));
        out.put(EXPORT_SOURCES[index], out.register(src));
    }
    Ok(())
}

fn write_vintrp(inst: &Inst, fields: Interpolation, out: &mut Writer) {
    let target = out.config.target;
    out.start(patterns(target).vintrp << 26, 1);
    out.put(VINTRP_OPCODE, inst.op.vintrp_opcode(target).unwrap_or(0));
    out.put(VINTRP_RESULT, out.register(inst.defs[0]));
    // An op has either a source or a coefficient, and the other is 0.
    out.put(VINTRP_SOURCE, out.register(inst.srcs[0]));
    out.put(VINTRP_SOURCE, fields.coefficient as u8);
    out.put(CHANNEL, fields.channel);
    out.put(ATTRIBUTE, fields.attribute);
}

fn write_long(inst: &Inst, fields: Interpolation, opcode: u32, out: &mut Writer) -> Checked {
    let mods = &inst.mods;
    out.start(patterns(out.config.target).vop3 << 26, 2);
    out.put(OPCODE, opcode);
    out.put(RESULT, out.register(inst.defs[0]));
    out.put(LONG_ATTRIBUTE, fields.attribute);
    out.put(LONG_CHANNEL, fields.channel);
    out.put(LONG_HIGH, fields.high);
    out.put(SOURCES[1], fields.coefficient as u8);
    for (index, &field) in SOURCES[1..].iter().enumerate() {
        let code = out.source(inst, index)?;
        out.put(field, code);
    }
    out.put(ABS, mods.abs << 1);
    out.put(NEG, mods.neg << 1);
    out.put(OP_SEL, mods.op_sel);
    out.put(CLAMP, mods.clamp);
    out.put(OMOD, mods.omod as u8);
    Ok(())
}

fn write_vinterp(inst: &Inst, fields: Interpolation, opcode: u32, out: &mut Writer) -> Checked {
    out.start(VINTERP << 24, 2);
    out.put(VINTERP_OPCODE, opcode);
    out.put(RESULT, out.register(inst.defs[0]));
    for (index, field) in SOURCES.into_iter().enumerate() {
        let code = out.source(inst, index)?;
        out.put(field, code);
    }
    out.put(WAIT_EXP, fields.wait_exp);
    out.put(NEG, inst.mods.neg);
    out.put(OP_SEL, inst.mods.op_sel);
    out.put(CLAMP, inst.mods.clamp);
    Ok(())
}

/// Reads the instruction if it has one of these encodings.
pub fn read(input: &mut Reader) -> Checked<Option<Inst>> {
    let target = input.config.target;
    let (patterns, pattern) = (patterns(target), input.get(Field(26, 6)));
    let inst = match target.generation() {
        _ if pattern == patterns.export => return read_export(input).map(Some),
        Gfx9 | Gfx10 if pattern == patterns.vintrp => read_vintrp(input)?,
        Gfx9 | Gfx10 if pattern == patterns.vop3 => {
            match find_op(target, Format::Interp, input.get(OPCODE)) {
                Ok(op) => read_long(op, input)?,
                Err(_) => return Ok(None),
            }
        }
        Gfx11 | Gfx12 if input.get(Field(24, 8)) == VINTERP => read_vinterp(input)?,
        Gfx11 | Gfx12 if input.get(Field(24, 8)) == DIRECT => read_direct(input)?,
        _ => return Ok(None),
    };
    interpolation(&inst, target).map(|_| Some(inst))
}

fn read_export(input: &mut Reader) -> Checked<Inst> {
    let target = input.config.target;
    let op = find_op(target, Format::Export, 0)?;
    let export = export_of(input.get(Field(0, 16)) as i32, target)?;
    let mut inst = Inst::immediate(op, export.encode());
    input.count = 2;
    for (index, field) in EXPORT_SOURCES.into_iter().enumerate() {
        let channels = channels_of(index, export);
        let enabled = input.get(ENABLED) & channels;
        if enabled != 0 {
            require(
                enabled == channels,
                "it enables half of a compressed source",
            )?;
            input.source(&mut inst, index, FIRST_VGPR + input.get(field))?;
        }
    }
    Ok(inst)
}

/// The instruction with its result and its immediate.
fn begin(op: Op, result: Field, fields: Interpolation, input: &Reader) -> Checked<Inst> {
    let mut inst = Inst::immediate(op, fields.kept_by(op, input.config.target).encode());
    input.def(&mut inst, 0, input.get(result))?;
    Ok(inst)
}

fn coefficient(op: Op, code: u32) -> Checked<Coefficient> {
    match Coefficient::ALL.get(code as usize) {
        Some(&coefficient) => Ok(coefficient),
        None if op == Op::v_interp_mov_f32 => Err("it names no coefficient".into()),
        None => Ok(Coefficient::default()),
    }
}

fn read_vintrp(input: &mut Reader) -> Checked<Inst> {
    let ops = [
        Op::v_interp_p1_f32,
        Op::v_interp_p2_f32,
        Op::v_interp_mov_f32,
    ];
    let op = ops.get(input.get(VINTRP_OPCODE) as usize);
    let op = *op
        .filter(|op| op.exists_on(input.config.target))
        .ok_or(UNKNOWN)?;
    let source = input.get(VINTRP_SOURCE);
    let fields = Interpolation {
        channel: input.byte(CHANNEL),
        attribute: input.byte(ATTRIBUTE),
        coefficient: coefficient(op, source)?,
        ..Interpolation::default()
    };
    let mut inst = begin(op, VINTRP_RESULT, fields, input)?;
    inst.encoding = Encoding::Short;
    if !op.info().srcs.is_empty() {
        input.source(&mut inst, 0, FIRST_VGPR + source)?;
    }
    Ok(inst)
}

fn read_long(op: Op, input: &mut Reader) -> Checked<Inst> {
    let fields = Interpolation {
        channel: input.byte(LONG_CHANNEL),
        attribute: input.byte(LONG_ATTRIBUTE),
        high: input.flag(LONG_HIGH),
        coefficient: coefficient(op, input.get(SOURCES[1]))?,
        ..Interpolation::default()
    };
    let mut inst = begin(op, RESULT, fields, input)?;
    inst.encoding = Encoding::Vop3;
    input.count = 2;
    let count = op.info().srcs.len();
    for (index, &field) in SOURCES[1..].iter().enumerate().take(count) {
        input.source(&mut inst, index, input.get(field))?;
    }
    let (neg, abs, op_sel) = (input.byte(NEG), input.byte(ABS), input.byte(OP_SEL));
    require(
        (neg | abs) & 1 == 0 && op_sel & !Mods::OP_SEL_DEF == 0,
        "it has a modifier on its attribute, or op_sel on a source",
    )?;
    let sources = (1 << count) - 1;
    inst.mods.neg = neg >> 1 & sources;
    inst.mods.abs = abs >> 1 & sources;
    inst.mods.op_sel = op_sel;
    inst.mods.clamp = input.flag(CLAMP);
    inst.mods.omod = OMODS[input.get(OMOD) as usize];
    Ok(inst)
}

fn read_vinterp(input: &mut Reader) -> Checked<Inst> {
    let target = input.config.target;
    let op = find_op(target, Format::Vinterp, input.get(VINTERP_OPCODE))?;
    let fields = Interpolation {
        wait_exp: input.byte(WAIT_EXP),
        ..Interpolation::default()
    };
    let mut inst = begin(op, RESULT, fields, input)?;
    input.count = 2;
    for (index, field) in SOURCES.into_iter().enumerate() {
        input.source(&mut inst, index, input.get(field))?;
    }
    inst.mods.neg = input.byte(NEG);
    inst.mods.op_sel = input.byte(OP_SEL);
    inst.mods.clamp = input.flag(CLAMP);
    Ok(inst)
}

fn read_direct(input: &Reader) -> Checked<Inst> {
    let target = input.config.target;
    let op = find_op(target, Format::LdsDirect, input.get(DIRECT_OPCODE))?;
    let fields = Interpolation {
        channel: input.byte(CHANNEL),
        attribute: input.byte(ATTRIBUTE),
        wait_vdst: input.byte(WAIT_VDST),
        skips_vm_vsrc: input.flag(SKIPS_VM_VSRC),
        ..Interpolation::default()
    };
    begin(op, RESULT, fields, input)
}
