//! The extra word of DPP16, DPP8 and SDWA. It takes over the first source, whose field then holds a
//! marker.

use super::vector::{OMODS, SHORT_SOURCE1};
use super::words::{FIRST_VGPR, Field, Reader, Writer};
use super::{Checked, Slot, require};
use crate::{
    Dpp8, Dpp16, DppControl, Features, Generation, Inst, Modifiers, Omod, Reg, Sdwa, Select,
    Target, Unused, Variant,
};

const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
pub const SDWA: u32 = 249;
const DPP16: u32 = 250;

/// A field of the extra word, which comes after `words` others.
const fn extra(words: usize, at: u8, width: u8) -> Field {
    Field(32 * words as u8 + at, width)
}

const SDWA_SOURCE0: Field = extra(1, 0, 8);
const SDWA_DST_SEL: Field = extra(1, 8, 3);
const SDWA_DST_UNUSED: Field = extra(1, 11, 2);
const SDWA_CLAMP: Field = extra(1, 13, 1);
const SDWA_OMOD: Field = extra(1, 14, 2);
/// A comparison has these in place of the four above.
const SDWA_MASK: Field = extra(1, 8, 7);
const SDWA_HAS_MASK: Field = extra(1, 15, 1);

/// A source's select, sext, neg, abs, and whether it is scalar.
fn sdwa_source(index: usize) -> [Field; 5] {
    [(0, 3), (3, 1), (4, 1), (5, 1), (7, 1)]
        .map(|(at, width)| extra(1, 16 + 8 * index as u8 + at, width))
}

/// The source, control, fi, bound_ctrl, bank mask and row mask.
fn dpp16_fields(words: usize) -> [Field; 6] {
    [(0, 8), (8, 9), (18, 1), (19, 1), (24, 4), (28, 4)].map(|(at, width)| extra(words, at, width))
}

/// A source's neg and abs, which the short encodings have nowhere else.
fn dpp16_signs(index: usize) -> [Field; 2] {
    [20, 21].map(|at| extra(1, at + 2 * index as u8, 1))
}

impl DppControl {
    fn code(self) -> Option<u32> {
        let in_row =
            |base: u32, first: u8, n: u8| (first..16).contains(&n).then_some(base + u32::from(n));
        match self {
            Self::QuadPerm(lanes) => Some(lanes.into()),
            Self::RowShl(n) => in_row(0x100, 1, n),
            Self::RowShr(n) => in_row(0x110, 1, n),
            Self::RowRor(n) => in_row(0x120, 1, n),
            Self::WaveShl => Some(0x130),
            Self::WaveRol => Some(0x134),
            Self::WaveShr => Some(0x138),
            Self::WaveRor => Some(0x13c),
            Self::RowMirror => Some(0x140),
            Self::RowHalfMirror => Some(0x141),
            Self::RowBcast15 => Some(0x142),
            Self::RowBcast31 => Some(0x143),
            Self::RowShare(n) => in_row(0x150, 0, n),
            Self::RowXmask(n) => in_row(0x160, 0, n),
        }
    }

    fn from_code(code: u32) -> Option<Self> {
        use DppControl::*;
        let n = code as u8 & 15;
        let counted = [
            QuadPerm(code as u8),
            RowShl(n),
            RowShr(n),
            RowRor(n),
            RowShare(n),
            RowXmask(n),
        ];
        let fixed = [
            WaveShl,
            WaveRol,
            WaveShr,
            WaveRor,
            RowMirror,
            RowHalfMirror,
            RowBcast15,
            RowBcast31,
        ];
        counted
            .into_iter()
            .chain(fixed)
            .find(|control| control.code() == Some(code))
    }

    /// Whether the target has this way of moving lanes.
    pub fn exists_on(self, target: Target) -> bool {
        use DppControl::*;
        match self {
            WaveShl | WaveRol | WaveShr | WaveRor | RowBcast15 | RowBcast31 => {
                target.info().dpp_across_rows
            }
            RowShare(_) => {
                target.info().dpp_row_share || target.info().has(Features::ROW_BROADCAST)
            }
            RowXmask(_) => target.info().dpp_row_share,
            _ => true,
        }
    }
}

/// Adds the extra word after `words` others, and returns what the first source's field must hold.
#[inline]
pub fn write(inst: &Inst, codes: [u32; 3], words: usize, out: &mut Writer) -> Checked<u32> {
    if inst.mods.variant == Variant::Plain {
        Ok(codes[0])
    } else {
        write_extra(inst, codes, words, out)
    }
}

fn write_extra(inst: &Inst, codes: [u32; 3], words: usize, out: &mut Writer) -> Checked<u32> {
    let (mods, chip) = (&inst.mods, out.config.info());
    require(
        out.literal.is_none(),
        "SDWA and DPP leave no room for a literal",
    )?;
    let vgprs = if chip.dpp_scalar_src1 {
        1
    } else {
        inst.op.info().srcs.len().min(2)
    };
    if let Some(index) =
        (0..vgprs).find(|&index| mods.variant.is_dpp() && codes[index] < FIRST_VGPR)
    {
        return Err(Slot::Src(index).fault("must be a VGPR with DPP"));
    }
    out.start(0, words + 1);
    match mods.variant {
        Variant::Plain => Ok(codes[0]),
        Variant::Sdwa(sdwa) => write_sdwa(inst, sdwa, codes, out).map(|()| SDWA),
        Variant::Dpp8(dpp) => {
            require(chip.dpp8, "the target has no DPP8")?;
            out.put(extra(words, 0, 8), codes[0]);
            out.put(extra(words, 8, 24), dpp.bits());
            Ok(if dpp.fetch_inactive {
                DPP8_FETCH_INACTIVE
            } else {
                DPP8
            })
        }
        Variant::Dpp16(dpp) => {
            let control = dpp
                .control
                .code()
                .filter(|_| dpp.control.exists_on(out.config.target));
            let control = control.ok_or("the target has no such DPP control")?;
            require(
                !dpp.fetch_inactive || chip.dpp_row_share,
                "the target's DPP has no fi",
            )?;
            require(
                dpp.row_mask | dpp.bank_mask < 16,
                "row_mask and bank_mask have four bits",
            )?;
            let (fi, bound_ctrl) = (dpp.fetch_inactive.into(), dpp.bound_ctrl.into());
            let values = [
                codes[0],
                control,
                fi,
                bound_ctrl,
                dpp.bank_mask.into(),
                dpp.row_mask.into(),
            ];
            dpp16_fields(words)
                .into_iter()
                .zip(values)
                .for_each(|(field, value)| out.put(field, value));
            for index in (0..2).filter(|_| words == 1) {
                let [neg, abs] = dpp16_signs(index);
                out.put(neg, mods.neg >> index);
                out.put(abs, mods.abs >> index);
            }
            Ok(DPP16)
        }
    }
}

fn write_sdwa(inst: &Inst, sdwa: Sdwa, codes: [u32; 3], out: &mut Writer) -> Checked {
    let (info, mods) = (inst.op.info(), &inst.mods);
    out.put(SDWA_SOURCE0, codes[0]);
    if info.compare.is_some() {
        require(
            !mods.clamp && sdwa.dst_sel == Select::Dword,
            "an SDWA comparison takes no clamp and no dst_sel",
        )?;
        if inst.defs[0].as_reg().is_some_and(|mask| mask != Reg::VCC) {
            out.put(SDWA_MASK, out.register(inst.defs[0]));
            out.put(SDWA_HAS_MASK, true);
        }
    } else {
        require(
            mods.omod == Omod::None || info.defs[0].ty.is_float(),
            "SDWA scales only float results",
        )?;
        out.put(SDWA_DST_SEL, sdwa.dst_sel as u8);
        out.put(SDWA_DST_UNUSED, sdwa.dst_unused as u8);
        out.put(SDWA_CLAMP, mods.clamp);
        out.put(SDWA_OMOD, mods.omod as u8);
    }
    require(
        sdwa.sext & inst.op.neg_sources() == 0,
        "sext is for integer sources",
    )?;
    for (index, code) in codes.into_iter().enumerate().take(info.srcs.len().min(2)) {
        let scalar = u8::from(code < FIRST_VGPR);
        let values = [
            sdwa.src_sel[index] as u8,
            sdwa.sext >> index,
            mods.neg >> index,
            mods.abs >> index,
            scalar,
        ];
        sdwa_source(index)
            .into_iter()
            .zip(values)
            .for_each(|(field, value)| out.put(field, value));
    }
    Ok(())
}

/// Returns the numbers of the two sources, and of the mask that a comparison or a carry writes.
pub fn read_sdwa(inst: &mut Inst, input: &mut Reader) -> Checked<([u32; 2], u32)> {
    const RESERVED: &str = "an SDWA field has a reserved value";
    let (info, mods) = (inst.op.info(), &mut inst.mods);
    let select = |field| {
        Select::ALL
            .get(input.get(field) as usize)
            .copied()
            .ok_or(RESERVED)
    };
    let (mut sdwa, mut mask) = (Sdwa::default(), Reg::VCC.0.into());
    if info.compare.is_none() {
        sdwa.dst_unused = *Unused::ALL
            .get(input.get(SDWA_DST_UNUSED) as usize)
            .ok_or(RESERVED)?;
        sdwa.dst_sel = select(SDWA_DST_SEL)?;
        (mods.clamp, mods.omod) = (input.flag(SDWA_CLAMP), OMODS[input.get(SDWA_OMOD) as usize]);
    } else if input.flag(SDWA_HAS_MASK) {
        mask = input.get(SDWA_MASK);
    }
    let mut codes = [input.get(SDWA_SOURCE0), input.get(SHORT_SOURCE1)];
    for (index, code) in codes.iter_mut().enumerate().take(info.srcs.len()) {
        let [sel, sext, neg, abs, scalar] = sdwa_source(index);
        sdwa.src_sel[index] = select(sel)?;
        sdwa.sext |= input.byte(sext) << index;
        mods.neg |= input.byte(neg) << index;
        mods.abs |= input.byte(abs) << index;
        *code += if input.flag(scalar) { 0 } else { FIRST_VGPR };
    }
    mods.variant = Variant::Sdwa(sdwa);
    input.count = 2;
    Ok((codes, mask))
}

/// Reads the extra word if `first` is a DPP marker, and returns the true number of the first
/// source.
pub fn read_dpp(inst: &mut Inst, first: u32, input: &mut Reader) -> Checked<u32> {
    let (words, target) = (input.count, input.config.target);
    let [source, control, fi, bound_ctrl, bank_mask, row_mask] = dpp16_fields(words);
    inst.mods.variant = match first {
        DPP8 | DPP8_FETCH_INACTIVE if target.info().dpp8 => Variant::Dpp8(Dpp8::from_bits(
            input.get(extra(words, 8, 24)),
            first == DPP8_FETCH_INACTIVE,
        )),
        DPP16 => {
            for index in (0..inst.op.info().srcs.len().min(2)).filter(|_| words == 1) {
                let [neg, abs] = dpp16_signs(index);
                inst.mods.neg |= input.byte(neg) << index;
                inst.mods.abs |= input.byte(abs) << index;
            }
            let control = DppControl::from_code(input.get(control))
                .filter(|control| control.exists_on(target));
            Variant::Dpp16(Dpp16 {
                control: control.ok_or("the target has no such DPP control")?,
                row_mask: input.byte(row_mask),
                bank_mask: input.byte(bank_mask),
                bound_ctrl: input.flag(bound_ctrl),
                fetch_inactive: input.flag(fi) && target.generation() > Generation::Gfx9,
            })
        }
        _ => return Ok(first),
    };
    require(
        inst.op.info().modifiers.contains(Modifiers::DPP),
        "it has no DPP form",
    )?;
    input.count += 1;
    Ok(FIRST_VGPR + input.get(source))
}
