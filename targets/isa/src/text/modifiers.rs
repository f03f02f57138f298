//! The words after an instruction's operands.

use super::cursor::{Cursor, Parsed, quoted};
use super::expression::Scope;
use super::{graphics, immediate, names, texel};
use crate::{
    Cache, Dpp8, Dpp16, DppControl, Encoding, Flags, Format, Generation, Inst, Omod, Op, Sdwa,
    Select, Target, Unit,
};
use crate::{Unused, Variant};

/// The modifiers without a value.
const FLAGS: [&str; 16] = [
    "clamp",
    "offen",
    "idxen",
    "glc",
    "slc",
    "dlc",
    "sc0",
    "sc1",
    "nt",
    "row_mirror",
    "row_half_mirror",
    "gds",
    "lds",
    "tfe",
    "nv",
    "addr64",
];

pub fn is_next(op: Op, mut cursor: Cursor) -> bool {
    let word = cursor.word();
    FLAGS.iter().any(|flag| flag.eq_ignore_ascii_case(word))
        || texel::is_flag(op, word)
        || (!cursor.rest().starts_with("::") && cursor.eat(":"))
}

/// What an SDWA instruction has where it says nothing.
pub const SDWA: Sdwa = Sdwa {
    dst_sel: Select::Dword,
    dst_unused: Unused::Preserve,
    src_sel: [Select::Dword; 2],
    sext: 0,
};

/// Reads modifiers into `inst`, up to the end of the line or the second half of a VOPD pair.
pub fn parse(inst: &mut Inst, cursor: &mut Cursor, scope: &Scope, target: Target) -> Parsed {
    let start = *cursor;
    let sdwa = if let Variant::Sdwa(sdwa) = inst.mods.variant {
        Some(sdwa)
    } else {
        None
    };
    if texel::has_format(inst.op) {
        inst.mods.texel.format = texel::DEFAULT_FORMAT;
    }
    let mut parser = Parser {
        inst,
        scope,
        target,
        sdwa,
        control: None,
        dpp8: None,
        masks: None,
        hint: None,
    };
    let mut seen: Vec<String> = Vec::new();
    while !cursor.is_done() && !cursor.rest().starts_with("::") {
        let (at, name) = (*cursor, cursor.word().to_ascii_lowercase());
        if name.is_empty() {
            return Err(at.error("expected a modifier or the end of the line"));
        } else if seen.contains(&name) {
            return Err(at.error(format!("`{name}` is given twice")));
        }
        let known = if name == "tfe" || texel::is_flag(parser.inst.op, &name) {
            texel::set_flag(parser.inst, &name, target)
        } else if graphics::is_flag(parser.inst.op, &name) {
            graphics::set_flag(parser.inst, &name, target)
        } else if FLAGS.contains(&name.as_str()) {
            parser.flag(&name)
        } else {
            cursor.eat(":") && parser.valued(&name, cursor)?
        };
        if !known {
            let mnemonic = parser.inst.op.mnemonic(target);
            return Err(at.error(format!(
                "{} is not supported with `{mnemonic}` on {target}",
                quoted(&name)
            )));
        }
        seen.push(name);
        cursor.eat(",");
    }
    if texel::has_dim(parser.inst.op, target) && !seen.iter().any(|name| name == "dim") {
        return Err(cursor.error("an image instruction needs a `dim`, such as `dim:2D`"));
    }
    parser.finish(start)
}

struct Parser<'a, 'b> {
    inst: &'a mut Inst,
    scope: &'a Scope<'b>,
    target: Target,
    sdwa: Option<Sdwa>,
    control: Option<DppControl>,
    dpp8: Option<[u8; 8]>,
    /// The DPP fields other than the control, if any was given.
    masks: Option<Dpp16>,
    /// The meaning of `th:` depends on a scope that may follow it.
    hint: Option<Cursor<'a>>,
}

impl<'a> Parser<'a, '_> {
    fn flag(&mut self, name: &str) -> bool {
        let mods = &mut self.inst.mods;
        match name {
            "clamp" => mods.clamp = true,
            "offen" => mods.offen = true,
            "idxen" => mods.idxen = true,
            "gds" if self.inst.op == Op::ds_add_u32 => {
                self.inst.op = Op::ds_add_u32_gds;
                return self.inst.op.exists_on(self.target);
            }
            "row_mirror" => return self.control.replace(DppControl::RowMirror).is_none(),
            "row_half_mirror" => return self.control.replace(DppControl::RowHalfMirror).is_none(),
            _ => match names::cache_flags(self.inst.op, self.target)
                .iter()
                .find(|flag| flag.0 == name)
            {
                Some(&(_, bit)) => mods.cache |= bit,
                None => return false,
            },
        }
        true
    }

    fn valued<'c: 'a>(&mut self, name: &str, cursor: &mut Cursor<'c>) -> Parsed<bool> {
        let info = self.inst.op.info();
        match info.unit() {
            Unit::Salu => Ok(false),
            unit if info.format.is_graphics() => {
                Ok(
                    graphics::set_wait(self.inst, name, cursor, self.scope, self.target)?
                        || (unit == Unit::Valu && self.arithmetic(name, cursor)?),
                )
            }
            Unit::Valu => Ok(self.arithmetic(name, cursor)?
                || self.sdwa(name, cursor)?
                || self.dpp(name, cursor)?),
            _ => Ok(
                texel::set_value(self.inst, name, cursor, self.scope, self.target)?
                    || self.memory(name, cursor)?,
            ),
        }
    }

    fn memory<'c: 'a>(&mut self, name: &str, cursor: &mut Cursor<'c>) -> Parsed<bool> {
        let (op, mods, gfx12) = (
            self.inst.op,
            &mut self.inst.mods,
            self.target.generation() == Generation::Gfx12,
        );
        let paired = op
            .info()
            .memory
            .is_some_and(|memory| memory.pair_stride != 0);
        match name {
            "offset" if op == Op::ds_swizzle_b32 && cursor.eat_word("swizzle", "(") => {
                mods.imm = immediate::swizzle(cursor, self.scope)? as i32;
            }
            "offset" if !paired => {
                mods.imm = self
                    .scope
                    .number(cursor, i32::MIN.into()..=i32::MAX.into())?
                    as i32;
                if op.info().format == Format::Smem {
                    self.inst.encoding = Encoding::BothOffsets;
                }
            }
            "offset0" if paired => mods.imm |= self.scope.number(cursor, 0..=255)? as i32,
            "offset1" if paired => mods.imm |= (self.scope.number(cursor, 0..=255)? as i32) << 8,
            "scope" if gfx12 => {
                mods.cache |= Cache::from_bits_retain((cursor.one_of(&names::SCOPES)? as u8) << 3)
            }
            "th" if gfx12 => {
                self.hint = Some(*cursor);
                cursor.word();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn arithmetic(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        let (op, scope, start) = (self.inst.op, self.scope, *cursor);
        let (mods, packed) = (&mut self.inst.mods, op.info().format == Format::Vop3p);
        let sources = (1 << op.info().srcs.len()) - 1;
        let mut mask = || {
            list(cursor, scope, 1..=4, 1)
                .map(|bits| bits.iter().rev().fold(0, |mask, bit| mask << 1 | bit))
        };
        match name {
            "op_sel" if packed || op.is(Flags::PERMLANE | Flags::GRAPHICS) => mods.op_sel = mask()?,
            "op_sel" => {
                let (mask, values) = (mask()?, names::op_sel_sources(op));
                if mask >> values > 1 {
                    return Err(start.error(format!("`op_sel` has {} entries here", values + 1)));
                }
                mods.op_sel = mask & sources & !(1 << values) | mask >> values << 3;
            }
            "op_sel_hi" if packed => mods.op_sel_hi = mask()? & sources,
            "neg_lo" if packed => mods.neg = mask()?,
            "neg_hi" if packed => mods.neg_hi = mask()?,
            "mul" | "div" if mods.omod == Omod::None => {
                mods.omod = match (name, scope.number(cursor, 1..=4)?) {
                    (_, 1) => Omod::None,
                    ("mul", 2) => Omod::Mul2,
                    ("mul", 4) => Omod::Mul4,
                    ("div", 2) => Omod::Div2,
                    _ => return Err(start.error("a result is scaled by mul:2, mul:4 or div:2")),
                };
            }
            _ => match names::MFMA_FIELDS
                .iter()
                .find(|field| field.0 == name && op.is(Flags::MFMA))
            {
                Some(&(_, at, width)) => {
                    mods.imm |= (scope.number(cursor, 0..=(1 << width) - 1)? as i32) << at
                }
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn sdwa(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        let (mut sdwa, info) = (self.sdwa.unwrap_or(SDWA), self.inst.op.info());
        match name {
            "dst_sel" => sdwa.dst_sel = Select::ALL[cursor.one_of(&names::SELECTS)?],
            "dst_unused" => sdwa.dst_unused = Unused::ALL[cursor.one_of(&names::UNUSED)?],
            "src0_sel" => sdwa.src_sel[0] = Select::ALL[cursor.one_of(&names::SELECTS)?],
            "src1_sel" if info.srcs.len() > 1 => {
                sdwa.src_sel[1] = Select::ALL[cursor.one_of(&names::SELECTS)?]
            }
            _ => return Ok(false),
        }
        self.sdwa = Some(sdwa);
        Ok(true)
    }

    fn dpp(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<bool> {
        use DppControl::*;
        let (scope, start) = (self.scope, *cursor);
        let mut masks = self.masks.unwrap_or(Dpp16::new(RowMirror));
        match name {
            "row_mask" => masks.row_mask = scope.number(cursor, 0..=15)? as u8,
            "bank_mask" => masks.bank_mask = scope.number(cursor, 0..=15)? as u8,
            // Either value sets the bit: older listings write `bound_ctrl:0` for "out of bounds
            // reads 0".
            "bound_ctrl" => masks.bound_ctrl = scope.number(cursor, 0..=1).map(|_| true)?,
            "fi" => masks.fetch_inactive = scope.number(cursor, 0..=1)? == 1,
            "dpp8" => self.dpp8 = list(cursor, scope, 8..=8, 7)?.try_into().ok(),
            _ if self.control.is_some() => return Ok(false),
            "quad_perm" => {
                self.control = list(cursor, scope, 4..=4, 3)?
                    .try_into()
                    .ok()
                    .map(DppControl::quad_perm)
            }
            _ if name.starts_with("row_") || name.starts_with("wave_") => {
                let n = scope.number(cursor, 0..=31)? as u8;
                let controls = [RowShl(n), RowShr(n), RowRor(n), RowShare(n), RowXmask(n)];
                let mut controls = controls
                    .into_iter()
                    .chain([WaveShl, WaveRol, WaveShr, WaveRor, RowBcast15, RowBcast31]);
                let found = controls
                    .find(|&control| names::dpp_control(control, self.target) == (name, Some(n)));
                self.control =
                    Some(found.ok_or_else(|| start.error("the target has no such DPP control"))?);
            }
            _ => return Ok(false),
        }
        self.masks = Some(masks);
        Ok(true)
    }

    fn finish(self, start: Cursor) -> Parsed {
        let mods = &mut self.inst.mods;
        if let Some(mut cursor) = self.hint {
            let (prefix, hints) = names::temporal_hints(self.inst.op, mods.cache);
            let (named, names): (Vec<u8>, Vec<String>) = (0..)
                .zip(hints)
                .filter(|(_, name)| !name.is_empty())
                .map(|(hint, name)| (hint, format!("{prefix}{name}")))
                .unzip();
            let hint = match cursor
                .rest()
                .starts_with(|first: char| first.is_ascii_digit())
            {
                true => self.scope.number(&mut cursor, 0..=7)? as u8,
                false => {
                    named[cursor.one_of(&names.iter().map(String::as_str).collect::<Vec<_>>())?]
                }
            };
            mods.cache |= Cache::from_bits_retain(hint);
        }
        let plain = Dpp16::new(DppControl::RowMirror);
        mods.variant = match (self.sdwa, self.control, self.dpp8, self.masks) {
            (None, None, None, None) => Variant::Plain,
            (Some(sdwa), None, None, None) => Variant::Sdwa(sdwa),
            (None, Some(control), None, masks) => Variant::Dpp16(Dpp16 {
                control,
                ..masks.unwrap_or(plain)
            }),
            (None, None, Some(lanes), Some(masks))
                if Dpp16 {
                    fetch_inactive: false,
                    ..masks
                } == plain =>
            {
                Variant::Dpp8(Dpp8::new(lanes, masks.fetch_inactive))
            }
            (None, None, None, Some(_)) => {
                return Err(start.error("DPP needs a control, such as `row_shr:1`"));
            }
            _ => return Err(start.error("the modifiers of SDWA, DPP16 and DPP8 cannot be mixed")),
        };
        Ok(())
    }
}

fn list(
    cursor: &mut Cursor,
    scope: &Scope,
    lengths: std::ops::RangeInclusive<usize>,
    most: i64,
) -> Parsed<Vec<u8>> {
    let mut values = Vec::new();
    cursor.expect("[")?;
    loop {
        values.push(scope.number(cursor, 0..=most)? as u8);
        if values.len() == *lengths.end()
            || (lengths.contains(&values.len()) && !cursor.rest().starts_with(','))
        {
            return cursor.expect("]").map(|()| values);
        }
        cursor.expect(",")?;
    }
}
