//! The syntax of exports, interpolation and direct loads, both ways.

use super::argument::{Argument, Written};
use super::cursor::{Cursor, Parsed};
use super::expression::Scope;
use super::modifiers;
use crate::codec::Slot;
use crate::{
    Coefficient, Export, ExportTarget, Format, Generation, Inst, Interpolation, Op, Target,
};
use std::fmt::{self, Display, Formatter};

const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
/// In the order of `Coefficient::ALL`.
const COEFFICIENTS: [&str; 3] = ["p10", "p20", "p0"];

/// As in assembly.
impl Display for ExportTarget {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Color(index) => write!(f, "mrt{index}"),
            Self::Depth => f.write_str("mrtz"),
            Self::Null => f.write_str("null"),
            Self::Position(index) => write!(f, "pos{index}"),
            Self::Primitive => f.write_str("prim"),
            Self::DualSource(index) => write!(f, "dual_src_blend{index}"),
            Self::Parameter(index) => write!(f, "param{index}"),
        }
    }
}

/// One of the comma-separated places after the mnemonic of an interpolation or a direct load.
#[derive(Clone, Copy)]
pub enum Part {
    Operand(Slot),
    Coefficient,
    Attribute,
}

pub fn parts(op: Op) -> Vec<Part> {
    let mut parts = vec![Part::Operand(Slot::Def(0))];
    parts.extend((0..op.info().srcs.len()).map(|index| Part::Operand(Slot::Src(index))));
    if op == Op::v_interp_mov_f32 {
        parts.push(Part::Coefficient);
    }
    if op.names_attribute() {
        parts.insert(parts.len().min(2), Part::Attribute);
    }
    parts
}

/// Reads all that follows the mnemonic, and returns the operands for the caller to bind.
pub fn parse<'a>(
    inst: &mut Inst,
    cursor: &mut Cursor<'a>,
    scope: &Scope,
    target: Target,
) -> Parsed<Vec<(Slot, Argument<'a>)>> {
    if inst.op == Op::exp {
        return parse_export(inst, cursor, scope, target);
    }
    let mut fields = Interpolation::default();
    let mut operands = Vec::new();
    for part in parts(inst.op) {
        match part {
            Part::Operand(slot) => operands.push((slot, Argument::parse(cursor, scope)?)),
            Part::Coefficient => {
                fields.coefficient = Coefficient::ALL[cursor.one_of(&COEFFICIENTS)?]
            }
            Part::Attribute => {
                let start = *cursor;
                (fields.attribute, fields.channel) = attribute(cursor.word()).ok_or_else(|| {
                    start.error("expected an attribute, from `attr0.x` to `attr32.w`")
                })?;
            }
        }
        cursor.eat(",");
    }
    inst.mods.imm = fields.encode();
    modifiers::parse(inst, cursor, scope, target)?;
    Ok(operands)
}

/// The number and the channel.
fn attribute(word: &str) -> Option<(u8, u8)> {
    let word = word.to_ascii_lowercase();
    let (number, channel) = word.strip_prefix("attr")?.split_once('.')?;
    let number: u8 = number.parse().ok()?;
    let channel = CHANNELS.iter().position(|&name| name == channel)?;
    (number <= Interpolation::LAST_ATTRIBUTE).then_some((number, channel as u8))
}

fn parse_export<'a>(
    inst: &mut Inst,
    cursor: &mut Cursor<'a>,
    scope: &Scope,
    target: Target,
) -> Parsed<Vec<(Slot, Argument<'a>)>> {
    let (start, word) = (*cursor, cursor.word());
    let named = ExportTarget::all()
        .find(|known| known.to_string().eq_ignore_ascii_case(word))
        .ok_or_else(|| start.error("expected an export target, such as `mrt0` or `pos0`"))?;
    if !named.exists_on(target) {
        return Err(start.error(format!("{target} has no export target `{named}`")));
    }
    inst.mods.imm = Export::to(named).encode();
    let mut channels = Vec::new();
    for _ in 0..4 {
        cursor.eat(",");
        if cursor.is_done() || is_flag(inst.op, cursor.peek_word()) {
            return Err(cursor.error("an export has four channels, each a VGPR or `off`"));
        }
        channels.push(Argument::parse(cursor, scope)?);
    }
    cursor.eat(",");
    modifiers::parse(inst, cursor, scope, target)?;
    if Export::decode(inst.mods.imm).is_some_and(|export| export.compressed) {
        for pair in channels.chunks(2) {
            let is_same = matches!(
                (pair[0].written, pair[1].written),
                (Written::Register(low, _), Written::Register(high, None)) if low == high
            );
            if !is_same || pair[1].has_modifiers() {
                let cause = "with `compr` each source is written twice, as in `v0, v0, v1, v1`";
                return Err(pair[1].start.error(cause));
            }
        }
        channels = vec![channels[0], channels[2]];
    }
    Ok((0..).map(Slot::Src).zip(channels).collect())
}

/// Whether the word is a modifier without a value that only these ops have.
pub fn is_flag(op: Op, word: &str) -> bool {
    let flags: &[&str] = match op.info().format {
        Format::Export => &["done", "compr", "vm", "row_en"],
        Format::Interp => &["high"],
        _ => &[],
    };
    flags.iter().any(|flag| flag.eq_ignore_ascii_case(word))
}

/// Sets a flag for which `is_flag` holds, and says whether the op has it on the target.
pub fn set_flag(inst: &mut Inst, name: &str, target: Target) -> bool {
    let imm = &mut inst.mods.imm;
    if name == "high" {
        let fields = Interpolation {
            high: true,
            ..Interpolation::decode(*imm)
        };
        *imm = fields.encode();
        return fields.kept_by(inst.op, target).high;
    }
    let Some(mut export) = Export::decode(*imm) else {
        return false;
    };
    let is_early = target.generation() < Generation::Gfx11;
    match name {
        "done" => export.done = true,
        "compr" if is_early => export.compressed = true,
        "vm" if is_early => export.valid_mask = true,
        "row_en" if !is_early => export.row = true,
        _ => return false,
    }
    *imm = export.encode();
    true
}

/// Reads the value of a wait that is part of the instruction, if it has one of this name.
pub fn set_wait(
    inst: &mut Inst,
    name: &str,
    cursor: &mut Cursor,
    scope: &Scope,
    target: Target,
) -> Parsed<bool> {
    let mut fields = Interpolation::decode(inst.mods.imm);
    match (inst.op.info().format, name) {
        (Format::Vinterp, "wait_exp") => fields.wait_exp = scope.number(cursor, 0..=7)? as u8,
        (Format::LdsDirect, _) if name == vdst_name(target) => {
            fields.wait_vdst = scope.number(cursor, 0..=15)? as u8
        }
        (Format::LdsDirect, "wait_vm_vsrc") if target.generation() >= Generation::Gfx12 => {
            fields.skips_vm_vsrc = scope.number(cursor, 0..=1)? == 1
        }
        _ => return Ok(false),
    }
    inst.mods.imm = fields.encode();
    Ok(true)
}

fn vdst_name(target: Target) -> &'static str {
    if target.generation() >= Generation::Gfx12 {
        "wait_va_vdst"
    } else {
        "wait_vdst"
    }
}

/// All that follows the mnemonic of an export.
pub fn write_export(f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
    let Some(export) = Export::decode(inst.mods.imm) else {
        return write!(f, " {:#x}", inst.mods.imm);
    };
    let order = if export.compressed {
        [0, 0, 1, 1]
    } else {
        [0, 1, 2, 3]
    };
    let [x, y, z, w] = order.map(|index| inst.srcs[index]);
    write!(f, " {} {x}, {y}, {z}, {w}", export.target)?;
    let flags = [
        (" done", export.done),
        (" compr", export.compressed),
        (" vm", export.valid_mask),
        (" row_en", export.row),
    ];
    let mut set = flags.into_iter().filter(|&(_, is_set)| is_set);
    set.try_for_each(|(name, _)| f.write_str(name))
}

pub fn write_attribute(f: &mut Formatter<'_>, fields: Interpolation) -> fmt::Result {
    let channel = CHANNELS[usize::from(fields.channel)];
    write!(f, "attr{}.{channel}", fields.attribute)
}

pub fn write_coefficient(f: &mut Formatter<'_>, fields: Interpolation) -> fmt::Result {
    f.write_str(COEFFICIENTS[fields.coefficient as usize])
}

/// The waits that are part of the instruction, which end its line.
pub fn write_waits(f: &mut Formatter<'_>, inst: &Inst, target: Target) -> fmt::Result {
    let fields = Interpolation::decode(inst.mods.imm);
    match inst.op.info().format {
        Format::Vinterp => write!(f, " wait_exp:{}", fields.wait_exp),
        Format::LdsDirect => {
            write!(f, " {}:{}", vdst_name(target), fields.wait_vdst)?;
            if target.generation() >= Generation::Gfx12 {
                write!(f, " wait_vm_vsrc:{}", u8::from(fields.skips_vm_vsrc))?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
