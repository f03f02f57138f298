//! One instruction as text.

use super::graphics::{self, Part};
use super::names::{self, Position};
use super::texel;
use crate::codec::{Slot, is_vintrp};
use crate::fields::{Depctr, Hwreg, Waitcnt};
use crate::{
    Cache, Config, DppControl, Encoding, Flags, Format, Generation, Immediate, Inst, Item, Mods,
};
use crate::{Interpolation, Modifiers, Omod, Op, Operand, Place, Reg, Target, Type, Unit, Variant};
use std::fmt::{self, Display, Formatter, Write};

impl Inst {
    /// The instruction in LLVM's syntax. A branch shows its distance.
    pub fn display(&self, config: Config) -> impl Display {
        Printer {
            inst: self,
            config,
            label: None,
            dual: false,
        }
    }
}

impl Item {
    /// The instruction or the pair in LLVM's syntax.
    pub fn display(&self, config: Config) -> impl Display {
        self.display_with_label(config, None)
    }

    pub(super) fn display_with_label(&self, config: Config, label: Option<&str>) -> impl Display {
        fmt::from_fn(move |f| match self {
            Self::Single(inst) => Printer {
                inst,
                config,
                label,
                dual: false,
            }
            .fmt(f),
            Self::Dual(pair) => {
                let [x, y] = pair.each_ref().map(|inst| Printer {
                    inst,
                    config,
                    label,
                    dual: true,
                });
                write!(f, "{x} :: {y}")
            }
        })
    }
}

/// As in assembly, with a constant in hexadecimal since its type is not known.
impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (reg, dwords) = match *self {
            Self::None => return f.write_str("off"),
            Self::Const(bits) => return write!(f, "{bits:#x}"),
            Self::Reg { reg, dwords } => (reg, dwords),
            Self::List(list) => {
                let names: Vec<_> = list.regs().map(|reg| Self::from(reg).to_string()).collect();
                return write!(f, "[{}]", names.join(", "));
            }
        };
        let special = || {
            names::REGISTERS
                .iter()
                .find(|&&(_, known, width)| known == reg && [0, dwords].contains(&width))
        };
        let (file, first) = match reg {
            _ if reg.is_vgpr() => ("v", reg.number()),
            _ if reg.is_agpr() => ("a", reg.number()),
            _ if reg.is_ttmp() => ("ttmp", reg.number() - Reg::TTMP0.number()),
            _ if reg.is_sgpr() => ("s", reg.number()),
            _ => match special() {
                Some((name, ..)) => return f.write_str(name),
                None => ("s", reg.number()),
            },
        };
        match dwords {
            0 | 1 => write!(f, "{file}{first}"),
            _ => write!(f, "{file}[{first}:{}]", first + u32::from(dwords) - 1),
        }
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Operand::from(*self).fmt(f)
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    config: Config,
    label: Option<&'a str>,
    dual: bool,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let inst = self.inst;
        self.mnemonic(f)?;
        if inst.op.info().format.is_graphics() {
            return self.graphics(f);
        }
        let mut separator = " ";
        for position in names::positions(inst, !inst.defs[0].is_none(), self.config) {
            // VOPD leaves its mask unsaid.
            if self.dual
                && position == Position::Operand(Slot::Src(2))
                && inst.op == Op::v_cndmask_b32
            {
                continue;
            }
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            match position {
                Position::Operand(Slot::Def(index)) => self.def(index, f),
                Position::Operand(Slot::Src(0)) if inst.op.info().format == Format::Image => {
                    texel::write_address(f, inst, self.config)
                }
                Position::Operand(Slot::Src(index)) => self.source(index, f),
                Position::Immediate => self.immediate(f),
                Position::ScalarOffset => self.scalar_offset(f),
            }?;
        }
        match inst.op.info().unit() {
            Unit::Salu | Unit::Export => Ok(()),
            Unit::Valu => self.vector_modifiers(f),
            Unit::Smem => self.cache(f),
            Unit::Lds | Unit::Vmem => self.memory_modifiers(f),
        }
    }
}

impl Printer<'_> {
    fn target(&self) -> Target {
        self.config.target
    }

    fn mnemonic(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, op) = (self.inst, self.inst.op);
        let mnemonic = op.mnemonic(self.target()).trim_end_matches("_gds");
        if self.dual {
            return write!(f, "v_dual_{}", &mnemonic[2..]);
        }
        f.write_str(mnemonic)?;
        let short = inst.is_short(self.config) || is_vintrp(inst, self.config);
        let has_both = (op.short_form(self.target()).is_some() && !op.is(Flags::SHORT_ONLY))
            || op.vintrp_opcode(self.target()).is_some();
        f.write_str(match inst.mods.variant {
            Variant::Sdwa(_) => "_sdwa",
            Variant::Dpp16(_) | Variant::Dpp8(_) if short => "_dpp",
            Variant::Dpp16(_) | Variant::Dpp8(_) => "_e64_dpp",
            Variant::Plain if !has_both || (short && op == Op::v_nop) => "",
            Variant::Plain if short => "_e32",
            Variant::Plain => "_e64",
        })
    }

    /// All that follows the mnemonic of an export, an interpolation or a direct load.
    fn graphics(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, mods) = (self.inst, &self.inst.mods);
        if inst.op == Op::exp {
            return graphics::write_export(f, inst);
        }
        let fields = Interpolation::decode(mods.imm);
        let mut separator = " ";
        for part in graphics::parts(inst.op) {
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            match part {
                Part::Operand(Slot::Def(index)) => self.def(index, f),
                Part::Operand(Slot::Src(index)) => self.source(index, f),
                Part::Coefficient => graphics::write_coefficient(f, fields),
                Part::Attribute => graphics::write_attribute(f, fields),
            }?;
        }
        flag(f, "high", fields.high)?;
        flag(f, "clamp", mods.clamp)?;
        omod(f, mods.omod)?;
        bits(f, "op_sel", mods.op_sel, 4, mods.op_sel != 0)?;
        graphics::write_waits(f, inst, self.target())
    }

    /// Whether VGPRs name their halves. LLVM takes that on gfx1200 only with `+real-true16`, so it
    /// is kept for the instructions that have no other spelling.
    fn names_halves(&self) -> bool {
        let op = self.inst.op;
        let always = matches!(op, Op::v_mov_b16 | Op::v_swap_b16);
        let list_suffices = op.short_form(self.target()).is_none()
            && op.info().modifiers.contains(Modifiers::CLAMP);
        self.config.info().true16
            && op.info().format == Format::Vop
            && (always || (self.inst.mods.op_sel != 0 && !list_suffices))
    }

    fn half(&self, slot: Slot) -> &'static str {
        let (inst, info) = (self.inst, self.inst.op.info());
        let (operand, wanted, bit) = match slot {
            Slot::Def(index) => (inst.defs[index], &info.defs[index], Mods::OP_SEL_DEF),
            Slot::Src(index) => (inst.srcs[index], &info.srcs[index], 1 << index),
        };
        match self.names_halves() && wanted.is_half() && operand.is_vector() {
            true if inst.mods.op_sel & bit != 0 => ".h",
            true => ".l",
            false => "",
        }
    }

    fn def(&self, index: usize, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.inst.defs[index],
            self.half(Slot::Def(index))
        )
    }

    fn source(&self, index: usize, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, mods) = (self.inst, &self.inst.mods);
        let inline_signs =
            inst.op.info().format == Format::Vop || inst.op.is(Flags::MIX | Flags::GRAPHICS);
        let sext = if let Variant::Sdwa(sdwa) = mods.variant {
            sdwa.sext
        } else {
            0
        };
        let [neg, abs, sext] =
            [mods.neg, mods.abs, sext].map(|mask| inline_signs && mask >> index & 1 != 0);
        let constant = inst.srcs[index].as_const();
        let (open, close) = match (neg, abs) {
            (true, true) if inst.forced_literals >> index & 1 != 0 => ("neg(abs(", "))"),
            (false, true) if inst.forced_literals >> index & 1 != 0 => ("abs(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            // A minus would be taken for the constant's own sign.
            (true, false) if constant.is_some() => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, false) if sext => ("sext(", ")"),
            (false, false) => ("", ""),
        };
        f.write_str(open)?;
        match constant {
            Some(bits) => self.constant(index, bits, f)?,
            None => write!(f, "{}{}", inst.srcs[index], self.half(Slot::Src(index)))?,
        }
        f.write_str(close)
    }

    fn constant(&self, index: usize, bits: u64, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, ty) = (self.inst, self.inst.src_type(index, self.config));
        // LLVM applies no modifier to a double that is written as an integer.
        let as_double = ty == Type::F64
            && (inst.mods.neg | inst.mods.abs) >> index & 1 != 0
            && f64::from_bits(bits).is_normal();
        let forced = inst.forced_literals >> index & 1 != 0;
        match ty.inline_code(bits) {
            Some(_) if forced && as_double => write!(f, "lit({:?})", f64::from_bits(bits)),
            None if as_double => write!(f, "{:.17e}", f64::from_bits(bits)),
            _ if inst.op.info().srcs[index].place == Place::Literal => write!(f, "{bits:#x}"),
            _ if !ty.is_inline(bits) && !ty.fits_literal(bits) => write!(f, "{bits:#x}"),
            Some(_) if forced => write!(f, "lit({:#x})", ty.literal_word(bits)),
            Some(code @ ..=192) => write!(f, "{}", code - 128),
            Some(code @ ..=208) => write!(f, "-{}", code - 192),
            Some(names::INVERSE_TWO_PI_CODE) if ty.bits() == 64 || inst.op.is(Flags::WMMA) => {
                f.write_str(names::INVERSE_TWO_PI_F64)
            }
            Some(code) => f.write_str(names::INLINE_FLOATS[usize::from(code - 240)]),
            // Without `lit`, such a word would be read as a whole double, and so as an inline
            // constant.
            None if ty == Type::F64 && bits >> 32 <= 64 => write!(f, "lit({:#x})", bits >> 32),
            None => write!(f, "{:#x}", ty.literal_word(bits)),
        }
    }

    fn immediate(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (info, target, imm) = (self.inst.op.info(), self.target(), self.inst.mods.imm);
        let bits = imm & 0xffff;
        match info.immediate {
            Immediate::Branch => match self.label {
                Some(label) => f.write_str(label),
                None => write!(f, "{imm}"),
            },
            Immediate::Waitcnt if Waitcnt::decode(imm, target).encode(target) == bits => {
                let (wait, none) = (Waitcnt::decode(imm, target), Waitcnt::none(target));
                let fields = [
                    ("vmcnt", wait.vm, none.vm),
                    ("expcnt", wait.exp, none.exp),
                    ("lgkmcnt", wait.lgkm, none.lgkm),
                ];
                let shown = fields
                    .into_iter()
                    .filter(|(_, count, most)| count != most || wait == none);
                calls(f, " ", shown.map(|(name, count, _)| (name, count)))
            }
            Immediate::Depctr
                if Depctr::decode(imm).encode(target) == bits
                    && bits != Depctr::NONE.encode(target) =>
            {
                let fields = Depctr::fields(target)
                    .iter()
                    .map(|&(name, at, width)| (name, bits >> at, (1 << width) - 1));
                calls(
                    f,
                    " ",
                    fields
                        .filter(|(_, count, most)| count & most != *most)
                        .map(|(name, count, most)| (name, count & most)),
                )
            }
            Immediate::DelayAlu
                if bits != 0
                    && crate::fields::DelayAlu::decode(imm).encode() == bits
                    && bits >> 4 & 7 < 6 =>
            {
                let fields = names::DELAY_FIELDS.map(|(name, at, width, values)| {
                    (name, bits >> at & ((1 << width) - 1), values)
                });
                calls(
                    f,
                    " | ",
                    fields
                        .into_iter()
                        .filter(|field| field.1 != 0)
                        .map(|(name, value, values)| (name, values[value as usize])),
                )
            }
            Immediate::Hwreg => {
                let field = Hwreg::decode(imm);
                match names::hardware_registers(target).find(|&(_, id)| id == field.id) {
                    Some((name, _)) => write!(f, "hwreg(HW_REG_{name}")?,
                    None => write!(f, "hwreg({}", field.id)?,
                }
                if field != Hwreg::whole(field.id) {
                    write!(f, ", {}, {}", field.offset, field.size)?;
                }
                f.write_char(')')
            }
            Immediate::Message => match names::messages(target)
                .iter()
                .find(|&&(_, id)| id == bits && (id >= 128) == (info.format == Format::Sop1))
            {
                Some((name, _)) => write!(f, "sendmsg({name})"),
                None => write!(f, "{bits:#x}"),
            },
            Immediate::Signed | Immediate::Unsigned if info.format == Format::Sopp && imm <= 64 => {
                write!(f, "{imm}")
            }
            _ => write!(f, "{bits:#x}"),
        }
    }

    fn scalar_offset(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (register, imm) = (self.inst.srcs[1], self.inst.mods.imm);
        let sign = if imm < 0 { "-" } else { "" };
        match register {
            Operand::None => write!(f, "{sign}{:#x}", imm.unsigned_abs()),
            _ if imm == 0 && self.inst.encoding != Encoding::BothOffsets => register.fmt(f),
            _ => write!(f, "{register} offset:{sign}{:#x}", imm.unsigned_abs()),
        }
    }

    fn memory_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mods = &self.inst.mods;
        if texel::has_format(self.inst.op) {
            texel::write_format(f, mods.texel.format, self.target())?;
        }
        texel::write_earlier(f, self.inst, self.target())?;
        flag(f, "idxen", mods.idxen)?;
        flag(f, "offen", mods.offen)?;
        if self
            .inst
            .op
            .info()
            .memory
            .is_some_and(|memory| memory.pair_stride != 0)
        {
            number(f, "offset0", mods.imm & 0xff)?;
            number(f, "offset1", mods.imm >> 8)?;
        } else {
            number(f, "offset", mods.imm)?;
        }
        flag(f, "gds", self.inst.op == Op::ds_add_u32_gds)?;
        self.cache(f)?;
        texel::write_later(f, mods.texel, self.target())
    }

    fn cache(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, cache) = (self.inst, self.inst.cache_bits());
        if self.target().generation() < Generation::Gfx12 {
            return names::cache_flags(inst.op, self.target())
                .iter()
                .try_for_each(|&(name, bit)| flag(f, name, cache.contains(bit)));
        }
        let (prefix, hints) = names::temporal_hints(inst.op, cache);
        match usize::from((cache & Cache::HINT).bits()) {
            0 => {}
            hint if hints[hint].is_empty() => write!(f, " th:{hint:#x}")?,
            hint => write!(f, " th:{prefix}{}", hints[hint])?,
        }
        match usize::from(cache.bits() >> 3 & 3) {
            0 => Ok(()),
            scope => write!(f, " scope:{}", names::SCOPES[scope]),
        }
    }

    fn vector_modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (inst, info, mods) = (self.inst, self.inst.op.info(), &self.inst.mods);
        let sources = info.srcs.len();
        if info.is(Flags::MFMA) {
            let mut fields = names::MFMA_FIELDS.into_iter();
            return fields.try_for_each(|(name, at, width)| {
                number(f, name, mods.imm >> at & ((1 << width) - 1))
            });
        } else if info.format == Format::Vop3p {
            let all = (1 << sources) - 1;
            bits(f, "op_sel", mods.op_sel, sources, mods.op_sel != 0)?;
            bits(
                f,
                "op_sel_hi",
                mods.op_sel_hi,
                sources,
                mods.op_sel_hi & all != Mods::of(inst.op).op_sel_hi,
            )?;
            bits(
                f,
                "neg_lo",
                mods.neg,
                sources,
                mods.neg != 0 && !info.is(Flags::MIX),
            )?;
            bits(f, "neg_hi", mods.neg_hi, sources, mods.neg_hi != 0)?;
        } else if info.is(Flags::PERMLANE) {
            bits(f, "op_sel", mods.op_sel, 2, mods.op_sel != 0)?;
        } else if mods.op_sel != 0 && !inst.is_short(self.config) && !halves_say_all(inst) {
            let (values, def) = (names::op_sel_sources(inst.op), mods.op_sel >> 3);
            let accumulator = if info.is(Flags::READS_DEF) {
                def << 2
            } else {
                0
            };
            bits(
                f,
                "op_sel",
                mods.op_sel & 7 | accumulator | def << values,
                values + 1,
                true,
            )?;
        }
        flag(f, "clamp", mods.clamp)?;
        omod(f, mods.omod)?;
        self.variant(f)
    }

    fn variant(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let info = self.inst.op.info();
        match self.inst.mods.variant {
            Variant::Plain => Ok(()),
            Variant::Sdwa(sdwa) => {
                if info.compare.is_none() {
                    let (select, unused) = (
                        names::SELECTS[sdwa.dst_sel as usize],
                        names::UNUSED[sdwa.dst_unused as usize],
                    );
                    write!(f, " dst_sel:{select} dst_unused:{unused}")?;
                }
                let mut selects = sdwa.src_sel.iter().take(info.srcs.len()).enumerate();
                selects.try_for_each(|(index, &select)| {
                    write!(f, " src{index}_sel:{}", names::SELECTS[select as usize])
                })
            }
            Variant::Dpp8(dpp) => {
                list(f, "dpp8", dpp.lanes())?;
                number(f, "fi", dpp.fetch_inactive.into())
            }
            Variant::Dpp16(dpp) => {
                match (dpp.control, names::dpp_control(dpp.control, self.target())) {
                    (DppControl::QuadPerm(lanes), (name, _)) => {
                        list(f, name, [0, 2, 4, 6].map(|at| lanes >> at & 3))?
                    }
                    (_, (name, Some(n))) => write!(f, " {name}:{n}")?,
                    (_, (name, None)) => write!(f, " {name}")?,
                }
                write!(
                    f,
                    " row_mask:{:#x} bank_mask:{:#x}",
                    dpp.row_mask, dpp.bank_mask
                )?;
                number(f, "bound_ctrl", dpp.bound_ctrl.into())?;
                number(f, "fi", dpp.fetch_inactive.into())
            }
        }
    }
}

/// LLVM takes no `op_sel` list on `v_cndmask_b16`, so it has one only for the high half of a
/// scalar.
pub(super) fn halves_say_all(inst: &Inst) -> bool {
    inst.op == Op::v_cndmask_b16
        && (0..2).all(|index| inst.mods.op_sel >> index & 1 == 0 || inst.srcs[index].is_vector())
}

fn omod(f: &mut Formatter<'_>, omod: Omod) -> fmt::Result {
    f.write_str(match omod {
        Omod::None => "",
        Omod::Mul2 => " mul:2",
        Omod::Mul4 => " mul:4",
        Omod::Div2 => " div:2",
    })
}

fn flag(f: &mut Formatter<'_>, name: &str, set: bool) -> fmt::Result {
    if set { write!(f, " {name}") } else { Ok(()) }
}

fn number(f: &mut Formatter<'_>, name: &str, value: i32) -> fmt::Result {
    if value != 0 {
        write!(f, " {name}:{value}")
    } else {
        Ok(())
    }
}

fn bits(f: &mut Formatter<'_>, name: &str, mask: u8, count: usize, shown: bool) -> fmt::Result {
    if shown {
        list(f, name, (0..count).map(|bit| mask >> bit & 1))
    } else {
        Ok(())
    }
}

fn list(f: &mut Formatter<'_>, name: &str, values: impl IntoIterator<Item = u8>) -> fmt::Result {
    write!(f, " {name}:")?;
    let mut separator = '[';
    values
        .into_iter()
        .try_for_each(|value| write!(f, "{}{value}", std::mem::replace(&mut separator, ',')))?;
    f.write_char(']')
}

/// `name(value)` for each field.
fn calls<T: Display>(
    f: &mut Formatter<'_>,
    between: &str,
    mut fields: impl Iterator<Item = (&'static str, T)>,
) -> fmt::Result {
    let mut separator = "";
    fields.try_for_each(|(name, value)| {
        write!(
            f,
            "{}{name}({value})",
            std::mem::replace(&mut separator, between)
        )
    })
}
