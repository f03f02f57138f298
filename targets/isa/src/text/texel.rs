//! The modifiers of image and typed buffer instructions, and scattered addresses, as text.

use super::cursor::{Cursor, Parsed};
use super::expression::Scope;
use crate::{
    Config, Dim, Format, Generation, ImageKind, Inst, Op, Operand, Target, TexelFlags, TexelMods,
};
use std::fmt::{self, Formatter};

/// The switches that follow the cache bits, in the order in which they are written.
const LATER_FLAGS: [(&str, TexelFlags); 4] = [
    ("r128", TexelFlags::R128),
    ("a16", TexelFlags::A16),
    ("tfe", TexelFlags::TFE),
    ("lwe", TexelFlags::LWE),
];

/// Whether the word is a switch of this op. Elsewhere `a16` is a register.
pub fn is_flag(op: Op, word: &str) -> bool {
    let names = ["unorm", "r128", "a16", "lwe", "da", "d16"];
    op.info().format == Format::Image && names.iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// Sets a switch, and says whether the op has it.
pub fn set_flag(inst: &mut Inst, name: &str, target: Target) -> bool {
    let texel = &mut inst.mods.texel;
    if name == "da" {
        texel.dim = Dim::D1Array;
        return target.generation() == Generation::Gfx9;
    }
    let others = [("unorm", TexelFlags::UNORM), ("d16", TexelFlags::D16)];
    let mut flags = LATER_FLAGS.into_iter().chain(others);
    flags.any(|(known, flag)| {
        let is_taken = known == name && inst.op.texel_flags(target).contains(flag);
        texel.flags.set(flag, is_taken || texel.has(flag));
        is_taken
    })
}

/// Whether the instruction's text must have a `dim`.
pub fn has_dim(op: Op, target: Target) -> bool {
    let is_shaped = |image: crate::Image| !matches!(image.kind, ImageKind::Ray(_));
    op.info().image.is_some_and(is_shaped) && target.generation() > Generation::Gfx9
}

/// Whether it is a `tbuffer` op.
pub fn has_format(op: Op) -> bool {
    op.info().typed.is_some_and(|typed| typed.has_format)
}

/// Reads the value of `dmask`, `dim` or `format`, and says whether the op has that modifier.
pub fn set_value(
    inst: &mut Inst,
    name: &str,
    cursor: &mut Cursor,
    scope: &Scope,
    target: Target,
) -> Parsed<bool> {
    let texel = &mut inst.mods.texel;
    match name {
        "dmask" if inst.op.info().format == Format::Image => {
            texel.dmask = scope.number(cursor, 0..=15)? as u8;
        }
        "dim" if has_dim(inst.op, target) => {
            let prefix = cursor.rest().get(..DIM_PREFIX.len());
            if prefix.is_some_and(|prefix| prefix.eq_ignore_ascii_case(DIM_PREFIX)) {
                cursor.take(DIM_PREFIX.len());
            }
            texel.dim = Dim::ALL[cursor.one_of(&Dim::ALL.map(Dim::name))?];
        }
        "format" if has_format(inst.op) && cursor.eat("[") => {
            texel.format = named_format(cursor, target)?;
        }
        "format" if has_format(inst.op) => texel.format = scope.number(cursor, 0..=127)? as u8,
        _ => return Ok(false),
    }
    Ok(true)
}

const DIM_PREFIX: &str = "SQ_RSRC_IMG_";

/// What a `tbuffer` op has where it names no format: one 8-bit unorm channel, on every target.
pub const DEFAULT_FORMAT: u8 = 1;

/// The layouts of channels, by gfx9's numbers. Each has a bit for each kind of number with which
/// gfx10 has it, and the same for gfx11. Those targets count through all such pairs.
const DATA_FORMATS: [(&str, u8, u8); 16] = [
    ("INVALID", 0, 0),
    ("8", 0x3f, 0x3f),
    ("16", 0xbf, 0xbf),
    ("8_8", 0x3f, 0x3f),
    ("32", 0xb0, 0xb0),
    ("16_16", 0xbf, 0xbf),
    ("10_11_11", 0xbf, 0x80),
    ("11_11_10", 0xbf, 0x80),
    ("10_10_10_2", 0x3f, 0x33),
    ("2_10_10_10", 0x3f, 0x3f),
    ("8_8_8_8", 0x3f, 0x3f),
    ("32_32", 0xb0, 0xb0),
    ("16_16_16_16", 0xbf, 0xbf),
    ("32_32_32", 0xb0, 0xb0),
    ("32_32_32_32", 0xb0, 0xb0),
    ("RESERVED_15", 0, 0),
];
const NUMBER_FORMATS: [&str; 8] = [
    "UNORM",
    "SNORM",
    "USCALED",
    "SSCALED",
    "UINT",
    "SINT",
    "RESERVED_6",
    "FLOAT",
];

/// The layout and the kind of number of each format from gfx10 on, starting with format 1.
fn unified_formats(target: Target) -> impl Iterator<Item = (usize, usize)> {
    let pairs = (0..DATA_FORMATS.len())
        .flat_map(|data| (0..NUMBER_FORMATS.len()).map(move |number| (data, number)));
    pairs.filter(move |&(data, number)| {
        let (_, gfx10, gfx11) = DATA_FORMATS[data];
        let is_gfx10 = target.generation() == Generation::Gfx10;
        (if is_gfx10 { gfx10 } else { gfx11 }) >> number & 1 != 0
    })
}

/// Reads what follows `format:[`: one unified name, or gfx9's two, which every target takes.
fn named_format(cursor: &mut Cursor, target: Target) -> Parsed<u8> {
    let start = *cursor;
    let is_gfx9 = target.generation() == Generation::Gfx9;
    let layout = |name: &str| DATA_FORMATS.iter().position(|known| known.0 == name);
    let kind = |name: &str| NUMBER_FORMATS.iter().position(|&known| known == name);
    let mut data = Some(usize::from(DEFAULT_FORMAT));
    let mut number = Some(0);
    loop {
        let word = cursor.word().to_ascii_uppercase();
        if let Some(name) = word.strip_prefix("BUF_DATA_FORMAT_") {
            data = data.and(layout(name));
        } else if let Some(name) = word.strip_prefix("BUF_NUM_FORMAT_") {
            number = number.and(kind(name));
        } else if let Some(name) = word.strip_prefix("BUF_FMT_").filter(|_| !is_gfx9) {
            let (layout_name, kind_name) = name.rsplit_once('_').unwrap_or((name, "UNORM"));
            data = layout(layout_name);
            number = kind(kind_name);
        } else {
            data = None;
        }
        if !cursor.eat(",") {
            break;
        }
    }
    let format = data.zip(number).and_then(|pair| match pair {
        (data, number) if is_gfx9 => Some(data | number << 4),
        (0, 0) => Some(0),
        _ => Some(1 + unified_formats(target).position(|known| known == pair)?),
    });
    let format = format.ok_or_else(|| start.error(format!("{target} has no such format")))?;
    cursor.expect("]").map(|()| format as u8)
}

pub fn write_format(f: &mut Formatter<'_>, format: u8, target: Target) -> fmt::Result {
    let format = usize::from(format);
    if format == usize::from(DEFAULT_FORMAT) {
        return Ok(());
    }
    if target.generation() == Generation::Gfx9 && format < 128 {
        let data = DATA_FORMATS[format & 15].0;
        let number = NUMBER_FORMATS[format >> 4];
        return write!(
            f,
            " format:[BUF_DATA_FORMAT_{data},BUF_NUM_FORMAT_{number}]"
        );
    }
    let pair = format
        .checked_sub(1)
        .and_then(|index| unified_formats(target).nth(index));
    match pair {
        Some((data, number)) => {
            let data = DATA_FORMATS[data].0;
            write!(f, " format:[BUF_FMT_{data}_{}]", NUMBER_FORMATS[number])
        }
        None => write!(f, " format:{format}"),
    }
}

/// The modifiers of an image instruction that come before its cache bits.
pub fn write_earlier(f: &mut Formatter<'_>, inst: &Inst, target: Target) -> fmt::Result {
    let texel = inst.mods.texel;
    if texel.dmask != 0 {
        write!(f, " dmask:{:#x}", texel.dmask)?;
    }
    if has_dim(inst.op, target) {
        write!(f, " dim:{DIM_PREFIX}{}", texel.dim.name())?;
    }
    write_flags(f, texel, &[("unorm", TexelFlags::UNORM)])
}

/// Those that come after them, also of a buffer instruction.
pub fn write_later(f: &mut Formatter<'_>, texel: TexelMods, target: Target) -> fmt::Result {
    write_flags(f, texel, &LATER_FLAGS)?;
    if texel.dim.is_layered() && target.generation() == Generation::Gfx9 {
        f.write_str(" da")?;
    }
    write_flags(f, texel, &[("d16", TexelFlags::D16)])
}

fn write_flags(
    f: &mut Formatter<'_>,
    texel: TexelMods,
    flags: &[(&str, TexelFlags)],
) -> fmt::Result {
    let mut set = flags.iter().filter(|(_, flag)| texel.has(*flag));
    set.try_for_each(|(name, _)| write!(f, " {name}"))
}

/// An image's address, with a tuple for each operand of the encoding that has several dwords.
pub fn write_address(f: &mut Formatter<'_>, inst: &Inst, config: Config) -> fmt::Result {
    let address = inst.srcs[0];
    let is_scattered =
        matches!(address, Operand::List(_)) || config.target.generation() >= Generation::Gfx12;
    let groups = match inst.op.info().image {
        Some(image) if is_scattered => image.encoded_groups(inst.mods.texel, config.target),
        _ => return write!(f, "{address}"),
    };
    if groups.len() == 1 || groups.iter().sum::<u8>() != address.dwords() {
        return write!(f, "{address}");
    }
    let mut dwords = address.regs();
    let mut separator = "[";
    for size in groups {
        let group: Vec<_> = dwords.by_ref().take(size.into()).collect();
        let operand = Operand::gathered(&group).unwrap_or_default();
        write!(f, "{}{operand}", std::mem::replace(&mut separator, ", "))?;
    }
    f.write_str("]")
}

/// Assemblers once had no tuples of 5 to 7 or 9 to 15 registers, so listings round an address up.
pub fn trim_address(inst: &mut Inst, config: Config) {
    let wanted = inst.src_dwords(0, config);
    if let Operand::Reg { dwords, .. } = &mut inst.srcs[0]
        && config.target.generation() > Generation::Gfx9
        && wanted > 4
        && *dwords == wanted.next_power_of_two()
    {
        *dwords = wanted;
    }
}
