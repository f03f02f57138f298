//! SMEM, DS, buffer, flat, global and scratch instructions.

use super::layouts::{FORMATS, Layout, layout, layouts};
use super::words::{FIRST_VGPR, Field, Reader, Writer, in_file, is_agpr, scalar_code};
use super::{Checked, Slot, UNKNOWN, find_op, require};
use crate::{
    Cache, Encoding, Features, Flags, Format, Generation, Inst, Op, Place, Reg, Space, Target,
    TexelFlags,
};
use std::ops::RangeInclusive;

/// gfx9's SMEM has an immediate offset, or a register's number in its place, or both.
const SMEM_HAS_IMMEDIATE: Field = Field::bit(17);
const SMEM_HAS_BOTH: Field = Field::bit(14);
/// What gfx12's other buffer ops have where a `tbuffer` op has its format.
const NO_FORMAT: u8 = 1;
/// No scalar address on gfx9, and no address at all for scratch on gfx10.
const OFF: u32 = 0x7f;

/// What stands for an absent scalar address or offset.
fn no_scalar(format: Format, target: Target) -> u32 {
    match target.generation() {
        Generation::Gfx9 if matches!(format, Format::Global | Format::Scratch) => OFF,
        Generation::Gfx9 => 0,
        _ => scalar_code(Reg::NULL, target),
    }
}

/// The low bits of a descriptor's or a base's register number are left out.
fn scalar_shift(format: Format, index: usize) -> u32 {
    match (format, index) {
        (Format::Smem, 0) => 1,
        (Format::Buffer, 1) => 2,
        _ => 0,
    }
}

fn offsets(inst: &Inst, target: Target) -> RangeInclusive<i32> {
    let chip = target.info();
    match inst.op.info().memory.map(|memory| memory.space) {
        Some(Space::Scalar) => chip.smem_offset.clone(),
        Some(Space::ScalarBuffer) => 0..=*chip.smem_offset.end(),
        Some(Space::Buffer) => chip.buffer_offset.clone(),
        Some(Space::Global | Space::Scratch) => chip.global_offset.clone(),
        // The field is there, without its sign, though it is of no use for global addresses.
        Some(Space::Flat) if chip.has(Features::FLAT_OFFSET_BUG) => 0..=*chip.global_offset.end(),
        Some(Space::Flat) => chip.flat_offset.clone(),
        Some(Space::Lds | Space::Image) | None => 0..=0xffff,
    }
}

fn cache_bits(op: Op, layout: &Layout, target: Target) -> Cache {
    layout.cache_bits()
        & match (op.info().format, target.generation()) {
            (Format::Buffer, _)
                if op.is(Flags::CACHE_CONTROL) && target.info().has(Features::SCOPE_BITS) =>
            {
                Cache::SC0 | Cache::SC1
            }
            (Format::Global, _) if op.is(Flags::CACHE_CONTROL) => Cache::SCOPE_SYS,
            _ if op.info().memory.is_none() => Cache::empty(),
            (Format::Buffer, Generation::Gfx10) if op.is_vector_atomic() => !Cache::DLC,
            _ => Cache::all(),
        }
}

pub fn write(inst: &Inst, opcode: u32, out: &mut Writer) -> Checked {
    let (info, mods, target) = (inst.op.info(), &inst.mods, out.config.target);
    let layout = layout(target, inst.op);
    out.start(layout.pattern, layout.words);
    out.put(layout.opcode, opcode);
    out.put(layout.opcode_high, opcode >> layout.opcode.1);
    out.put(layout.result, out.register(inst.defs[0]));
    out.put(layout.offen, mods.offen);
    out.put(layout.idxen, mods.idxen);
    require(
        offsets(inst, target).contains(&mods.imm),
        "the offset is out of range",
    )?;
    out.put(layout.offset, mods.imm as u32);

    let cache = inst.cache_bits();
    if !cache.is_empty() {
        require(
            cache_bits(inst.op, layout, target).contains(cache),
            "it has no such cache control",
        )?;
        out.put_bits(&layout.cache, cache.bits());
    }

    let mut files = [false; 2];
    for (operand, wanted) in inst
        .defs
        .iter()
        .zip(info.defs)
        .chain(inst.srcs.iter().zip(info.srcs))
    {
        files[usize::from(is_agpr(*operand))] |=
            wanted.place == Place::Vector && !operand.is_none();
    }
    require(
        files != [true; 2],
        "the data and the result must all be in VGPRs or all in AGPRs",
    )?;
    out.put(layout.agprs, files[1]);

    let mut codes = [0; 4];
    for (index, code) in codes.iter_mut().enumerate().take(info.srcs.len()) {
        *code = out.source(inst, index)? >> scalar_shift(info.format, index);
    }
    require(
        out.literal.is_none(),
        "a memory instruction has no room for a literal",
    )?;
    match info.format {
        Format::Smem => smem_address(inst, layout, &mut codes, out)?,
        Format::Buffer => buffer_address(inst, layout, &codes, out)?,
        Format::Ds => {}
        _ => flat_address(inst, layout, &mut codes, out)?,
    }
    layout
        .sources
        .into_iter()
        .zip(codes)
        .for_each(|(field, code)| out.put(field, code));
    Ok(())
}

fn smem_address(inst: &Inst, layout: &Layout, codes: &mut [u32; 4], out: &mut Writer) -> Checked {
    let target = out.config.target;
    if matches!(
        inst.defs[0].as_reg(),
        Some(Reg::M0 | Reg::EXEC | Reg::EXEC_HI)
    ) {
        return Err(Slot::Def(0).fault("cannot be m0 or exec"));
    }
    require_base(inst, 0)?;
    match (inst.srcs[1].is_none(), target.generation()) {
        _ if inst.op.info().srcs.is_empty() => {}
        (true, Generation::Gfx9) => out.put(SMEM_HAS_IMMEDIATE, true),
        (true, _) => codes[1] = no_scalar(Format::Smem, target),
        (false, Generation::Gfx9)
            if inst.mods.imm == 0 && inst.encoding != Encoding::BothOffsets =>
        {
            out.put(layout.offset, std::mem::take(&mut codes[1]));
        }
        (false, Generation::Gfx9) => [SMEM_HAS_IMMEDIATE, SMEM_HAS_BOTH]
            .into_iter()
            .for_each(|bit| out.put(bit, true)),
        (false, _) => {}
    }
    Ok(())
}

/// `null` would mean another register without its low bits, or `off`.
pub fn require_base(inst: &Inst, index: usize) -> Checked {
    if inst.srcs[index].as_reg() == Some(Reg::NULL) {
        Err(Slot::Src(index).fault("cannot be null"))
    } else {
        Ok(())
    }
}

fn buffer_address(inst: &Inst, layout: &Layout, codes: &[u32; 4], out: &mut Writer) -> Checked {
    require_base(inst, 1)?;
    let in_place = inst.srcs[3].is_none()
        || inst.defs[0].is_none()
        || inst.defs[0].as_reg() == inst.srcs[3].as_reg();
    require(in_place, "a buffer atomic's result must start at its data")?;
    if !out.config.info().buffer_constant_soffset && codes[2] > OFF {
        return Err(Slot::Src(2).fault("must be a scalar register; `null` is zero"));
    }
    let texel = inst.mods.texel;
    let format = match inst.op.info().typed {
        Some(typed) if typed.has_format => texel.format,
        _ => NO_FORMAT,
    };
    out.put(layout.format, format);
    out.put(layout.tfe, texel.has(TexelFlags::TFE));
    Ok(())
}

fn flat_address(inst: &Inst, layout: &Layout, codes: &mut [u32; 4], out: &mut Writer) -> Checked {
    let (format, target, chip) = (inst.op.info().format, out.config.target, out.config.info());
    let [vector, scalar] = [0, 1].map(|index| !inst.srcs[index].is_none());
    require_base(inst, 1)?;
    require(
        codes[1] != OFF && !(format == Format::Global && codes[1] == Reg::EXEC.0.into()),
        "exec cannot be an address",
    )?;
    if !scalar {
        codes[1] = no_scalar(format, target);
    }
    if format == Format::Scratch {
        require(
            vector || scalar || chip.scratch_without_address,
            "the target needs a scratch address",
        )?;
        require(
            !vector || !scalar || chip.scratch_with_both_addresses,
            "the target takes one scratch address only",
        )?;
        out.put(layout.has_address, vector);
        if !vector && !scalar && !chip.scratch_with_both_addresses {
            codes[1] = OFF;
        }
    }
    Ok(())
}

pub fn read(input: &mut Reader) -> Checked<Inst> {
    let (target, first) = (input.config.target, input.get(Field(0, 32)));
    let mut known = FORMATS.into_iter().zip(layouts(target));
    let (format, layout) = known
        .find(|(_, layout)| first & layout.pattern_mask == layout.pattern)
        .ok_or(UNKNOWN)?;
    let opcode = input.get(layout.opcode) | input.get(layout.opcode_high) << layout.opcode.1;
    let op = find_op(target, format, layout.first_opcode + opcode);
    let is_other_gds = format == Format::Ds && input.flag(layout.opcode_high) && op.is_err();
    require(
        !is_other_gds && !input.flag(layout.unsupported),
        "the gds and lds bits are not supported",
    )?;
    let op = op?;
    input.count = layout.words;

    let (info, mut inst) = (op.info(), Inst::new(op, &[], &[]));
    inst.mods.cache = Cache::from_bits_retain(input.bits(&layout.cache));
    let texel = &mut inst.mods.texel;
    texel.flags.set(TexelFlags::TFE, input.flag(layout.tfe));
    if info.typed.is_some_and(|typed| typed.has_format) {
        texel.format = input.byte(layout.format);
    }
    if info.memory.is_some() || format == Format::Ds {
        let signed = *offsets(&inst, target).start() < 0;
        inst.mods.imm = if signed {
            input.signed(layout.offset)
        } else {
            input.get(layout.offset) as i32
        };
        (inst.mods.offen, inst.mods.idxen) = (input.flag(layout.offen), input.flag(layout.idxen));
    }
    let mut has_result = !info.defs.is_empty();
    if inst.op.is_vector_atomic() {
        has_result = inst.mods.cache.contains(Cache::GLC);
        inst.mods.cache -= Cache::GLC;
    }
    if has_result {
        input.def(&mut inst, 0, input.get(layout.result))?;
        inst.defs[0] = in_file(inst.defs[0], input.flag(layout.agprs));
    }

    let codes = read_addresses(&mut inst, layout, input);
    // Backwards, since the size of a global vector address depends on the scalar one.
    for (index, src) in info
        .srcs
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, src)| src.place != Place::Unused)
    {
        let Some(code) = codes[index] else { continue };
        let is_vector = matches!(src.place, Place::Vgpr | Place::Vector);
        input.source(
            &mut inst,
            index,
            if is_vector {
                FIRST_VGPR + code
            } else {
                code << scalar_shift(format, index)
            },
        )?;
        inst.srcs[index] = in_file(
            inst.srcs[index],
            src.place == Place::Vector && input.flag(layout.agprs),
        );
    }
    require(
        !input.has_literal,
        "a memory instruction has no room for a literal",
    )?;
    Ok(inst)
}

/// The fields of the sources that are not `off`.
fn read_addresses(inst: &mut Inst, layout: &Layout, input: &Reader) -> [Option<u32>; 4] {
    let (format, target) = (inst.op.info().format, input.config.target);
    let mut codes = layout.sources.map(|field| Some(input.get(field)));
    let scalar = input.get(layout.sources[1]);
    match format {
        Format::Smem if inst.op.info().srcs.is_empty() => {}
        Format::Smem if target.generation() == Generation::Gfx9 => {
            match (input.flag(SMEM_HAS_IMMEDIATE), input.flag(SMEM_HAS_BOTH)) {
                (true, true) if inst.mods.imm == 0 => inst.encoding = Encoding::BothOffsets,
                (true, true) => {}
                (true, false) => codes[1] = None,
                (false, true) => inst.mods.imm = 0,
                (false, false) => codes[1] = Some(std::mem::take(&mut inst.mods.imm) as u32 & OFF),
            }
        }
        Format::Buffer if !inst.mods.offen && !inst.mods.idxen => codes[0] = None,
        Format::Smem | Format::Global if scalar == no_scalar(format, target) => codes[1] = None,
        Format::Scratch => {
            let vector_alone = scalar == no_scalar(format, target);
            let vector = if layout.has_address.1 > 0 {
                input.flag(layout.has_address)
            } else {
                vector_alone
            };
            codes[0] = codes[0].filter(|_| vector);
            codes[1] = codes[1].filter(|_| !vector_alone && scalar != OFF);
        }
        _ => {}
    }
    codes
}
