//! SOP1, SOP2, SOPC, SOPK and SOPP, whose layouts have never changed.

use super::words::{Field, LITERAL, Reader, Writer};
use super::{Checked, find_op, require};
use crate::{Flags, Format, Generation, Immediate, Inst, Place, Reg};

const SOURCES: [Field; 2] = [Field(0, 8), Field(8, 8)];
const RESULT: Field = Field(16, 7);
const IMMEDIATE: Field = Field(0, 16);

/// The bits that name the encoding, and the opcode.
fn layout(format: Format) -> (u32, Field) {
    match format {
        Format::Sop1 => (0xbe80_0000, Field(8, 8)),
        Format::Sopc => (0xbf00_0000, Field(16, 7)),
        Format::Sopp => (0xbf80_0000, Field(16, 7)),
        Format::Sopk => (0xb000_0000, Field(23, 5)),
        _ => (0x8000_0000, Field(23, 7)),
    }
}

pub fn write(inst: &Inst, opcode: u32, out: &mut Writer) -> Checked {
    let info = inst.op.info();
    let (pattern, opcode_field) = layout(info.format);
    out.start(pattern, 1);
    out.put(opcode_field, opcode);
    out.put(RESULT, out.register(inst.defs[0]));

    let imm = inst.mods.imm;
    match info.immediate {
        Immediate::None => require(imm == 0, "it takes no immediate")?,
        _ if info.format == Format::Sop1 => {
            require(u8::try_from(imm).is_ok(), "the message does not fit 8 bits")?
        }
        Immediate::Branch => require(
            i16::try_from(imm).is_ok(),
            "the branch is longer than 16 bits of dwords",
        )?,
        _ => require(
            (-0x8000..=0xffff).contains(&imm),
            "the immediate does not fit 16 bits",
        )?,
    }
    out.put(IMMEDIATE, imm as u32);

    let mut fields = if info.format == Format::Sopk {
        [RESULT; 2]
    } else {
        SOURCES
    }
    .into_iter();
    for (index, src) in info.srcs.iter().enumerate() {
        let code = out.source(inst, index)?;
        if src.place != Place::Literal {
            out.put(fields.next().unwrap_or(Field::ABSENT), code);
        }
    }
    let source = inst.srcs[0].as_reg();
    match info.format {
        Format::Sopk
            if info.is(Flags::WAIT) && out.config.target.generation() >= Generation::Gfx11 =>
        {
            require(source == Some(Reg::NULL), "its register must be null")
        }
        Format::Sop1 if info.is(Flags::BARRIER) => require(
            source.is_none_or(|reg| reg == Reg::M0) && out.literal.is_none(),
            "a barrier is named by m0 or an inline constant",
        ),
        _ => Ok(()),
    }
}

pub fn read(input: &mut Reader) -> Checked<Inst> {
    let format = match input.get(Field(23, 7)) {
        0x7f => Format::Sopp,
        0x7e => Format::Sopc,
        0x7d => Format::Sop1,
        0x60.. => Format::Sopk,
        _ => Format::Sop2,
    };
    let op = find_op(input.config.target, format, input.get(layout(format).1))?;
    let mut inst = Inst::immediate(
        op,
        match op.info().immediate {
            Immediate::None => 0,
            _ if format == Format::Sop1 => input.get(SOURCES[0]) as i32,
            Immediate::Signed | Immediate::Branch => input.signed(IMMEDIATE),
            _ => input.get(IMMEDIATE) as i32,
        },
    );
    if !op.info().defs.is_empty() {
        input.def(&mut inst, 0, input.get(RESULT))?;
    }
    let mut fields = if format == Format::Sopk {
        [RESULT; 2]
    } else {
        SOURCES
    }
    .into_iter();
    for (index, src) in op.info().srcs.iter().enumerate() {
        let code = if src.place == Place::Literal {
            LITERAL
        } else {
            input.get(fields.next().unwrap_or(Field::ABSENT))
        };
        input.source(&mut inst, index, code)?;
    }
    Ok(inst)
}
