//! The words that follow an instruction's operands.

use super::{Parsed, expected, number};
use crate::{Combiner, Inst, InstFlags, Op, Ordering, Pending, Pseudo, Span};
use shc_isa::{Cache, Dpp8, Dpp16, DppControl, Mods, Omod, Sdwa, Select, Unused, Variant};
use std::fmt::{self, Debug, Formatter};

const SCALES: [(&str, Omod); 3] = [
    ("mul:2", Omod::Mul2),
    ("mul:4", Omod::Mul4),
    ("div:2", Omod::Div2),
];
const ORDERINGS: [(&str, Ordering); 2] =
    [("reorder", Ordering::Free), ("volatile", Ordering::Strict)];

/// Enumerations are spelled as their variants, in lower case.
fn spelling(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn spelled<T: Debug + Copy>(word: &str, values: impl IntoIterator<Item = T>) -> Parsed<'_, T> {
    values
        .into_iter()
        .find(|&value| spelling(value) == word)
        .ok_or_else(|| expected("a value of this modifier", word))
}

pub fn write(f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
    let (mods, plain) = (
        inst.mods,
        inst.op.hardware().map_or_else(Mods::default, Mods::of),
    );
    match inst.op {
        Op::Pseudo(Pseudo::Reduce(reduction)) => {
            write!(
                f,
                " op:{} bits:{}",
                spelling(reduction.combiner),
                reduction.bits
            )?;
            if let Span::Cluster(size) = reduction.span {
                write!(f, " cluster_size:{size}")?;
            }
        }
        Op::Pseudo(Pseudo::Fence(pending)) => pending
            .iter_names()
            .try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?,
        Op::Pseudo(Pseudo::Spill | Pseudo::Reload) => write!(f, " slot:{}", mods.imm)?,
        Op::Pseudo(op) if op.is_structure() => write!(f, " construct:{}", mods.imm)?,
        Op::Hardware(op) if mods.imm != 0 => write!(
            f,
            " {}:{}",
            if op.info().memory.is_some() {
                "offset"
            } else {
                "imm"
            },
            mods.imm
        )?,
        _ => {}
    }
    let masks = [
        ("op_sel", mods.op_sel, 0),
        ("op_sel_hi", mods.op_sel_hi, plain.op_sel_hi),
        ("neg_hi", mods.neg_hi, 0),
        ("cache", mods.cache.bits(), 0),
    ];
    masks
        .iter()
        .filter(|(_, bits, usual)| bits != usual)
        .try_for_each(|(name, bits, _)| write!(f, " {name}:{bits:#b}"))?;
    let mut switches = vec![
        ("offen", mods.offen),
        ("idxen", mods.idxen),
        ("clamp", mods.clamp),
    ];
    switches.extend(SCALES.map(|(word, omod)| (word, mods.omod == omod)));
    switches.extend(ORDERINGS.map(|(word, ordering)| (word, inst.ordering == ordering)));
    match mods.variant {
        Variant::Plain => {}
        Variant::Dpp16(dpp) => {
            write!(
                f,
                " dpp:{} row_mask:{:#x} bank_mask:{:#x}",
                spelling(dpp.control),
                dpp.row_mask,
                dpp.bank_mask
            )?;
            switches.extend([("bound_ctrl", dpp.bound_ctrl), ("fi", dpp.fetch_inactive)]);
        }
        Variant::Dpp8(dpp) => {
            write!(
                f,
                " dpp8:{}",
                dpp.lanes().map(|lane| lane.to_string()).concat()
            )?;
            switches.push(("fi", dpp.fetch_inactive));
        }
        Variant::Sdwa(Sdwa {
            dst_sel,
            dst_unused,
            src_sel,
            sext,
        }) => {
            let [dst, first, second] = [dst_sel, src_sel[0], src_sel[1]].map(spelling);
            write!(
                f,
                " dst_sel:{dst} dst_unused:{} src0_sel:{first} src1_sel:{second} sext:{sext:#b}",
                spelling(dst_unused)
            )?;
        }
    }
    switches
        .iter()
        .filter(|(_, set)| *set)
        .try_for_each(|(word, _)| write!(f, " {word}"))?;
    inst.flags
        .iter_names()
        .try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
}

fn dpp_controls() -> impl Iterator<Item = DppControl> {
    use DppControl::*;
    let counted = [RowShl, RowShr, RowRor, RowShare, RowXmask]
        .into_iter()
        .flat_map(|control| (0..16).map(control));
    counted.chain((0..=255).map(QuadPerm)).chain([
        WaveShl,
        WaveRol,
        WaveShr,
        WaveRor,
        RowMirror,
        RowHalfMirror,
        RowBcast15,
        RowBcast31,
    ])
}

pub fn read<'a>(inst: &mut Inst, word: &'a str) -> Parsed<'a, ()> {
    let ((key, value), mods) = (
        word.split_once(':').unwrap_or(word.split_at(word.len())),
        &mut inst.mods,
    );
    if mods.variant == Variant::Plain
        && (key.ends_with("_sel") && key != "op_sel" || matches!(key, "dst_unused" | "sext"))
    {
        mods.variant = Variant::Sdwa(Sdwa::default());
    }
    match (key, &mut mods.variant, &mut inst.op) {
        ("offset" | "imm" | "slot" | "construct", ..) => mods.imm = number(value)?,
        ("op_sel", ..) => mods.op_sel = number(value)?,
        ("op_sel_hi", ..) => mods.op_sel_hi = number(value)?,
        ("neg_hi", ..) => mods.neg_hi = number(value)?,
        ("cache", ..) => mods.cache = Cache::from_bits_retain(number(value)?),
        ("offen", ..) => mods.offen = true,
        ("idxen", ..) => mods.idxen = true,
        ("clamp", ..) => mods.clamp = true,
        ("dpp", ..) => mods.variant = Variant::Dpp16(Dpp16::new(spelled(value, dpp_controls())?)),
        ("dpp8", ..) => {
            let lanes = <[u8; 8]>::try_from(value.as_bytes())
                .ok()
                .filter(|lanes| lanes.iter().all(|lane| (b'0'..b'8').contains(lane)));
            mods.variant = Variant::Dpp8(Dpp8::new(
                lanes.ok_or_else(|| expected("eight lanes, such as 76543210", value))?,
                false,
            ));
        }
        ("row_mask", Variant::Dpp16(dpp), _) => dpp.row_mask = number(value)?,
        ("bank_mask", Variant::Dpp16(dpp), _) => dpp.bank_mask = number(value)?,
        ("bound_ctrl", Variant::Dpp16(dpp), _) => dpp.bound_ctrl = true,
        ("fi", Variant::Dpp16(dpp), _) => dpp.fetch_inactive = true,
        ("fi", Variant::Dpp8(dpp), _) => dpp.fetch_inactive = true,
        ("dst_sel", Variant::Sdwa(sdwa), _) => sdwa.dst_sel = spelled(value, Select::ALL)?,
        ("src0_sel" | "src1_sel", Variant::Sdwa(sdwa), _) => {
            sdwa.src_sel[usize::from(key == "src1_sel")] = spelled(value, Select::ALL)?
        }
        ("dst_unused", Variant::Sdwa(sdwa), _) => {
            sdwa.dst_unused = spelled(value, [Unused::Pad, Unused::SignExtend, Unused::Preserve])?
        }
        ("sext", Variant::Sdwa(sdwa), _) => sdwa.sext = number(value)?,
        ("op", _, Op::Pseudo(Pseudo::Reduce(reduction))) => {
            reduction.combiner = spelled(value, Combiner::ALL)?
        }
        ("bits", _, Op::Pseudo(Pseudo::Reduce(reduction))) => {
            reduction.bits = spelled(value, [16, 32, 64])?
        }
        ("cluster_size", _, Op::Pseudo(Pseudo::Reduce(reduction))) => {
            reduction.span = Span::Cluster(spelled(value, [2, 4, 8, 16, 32, 64])?)
        }
        (_, _, Op::Pseudo(Pseudo::Fence(pending)))
            if let Some(kind) = Pending::from_name(&word.to_uppercase()) =>
        {
            *pending |= kind
        }
        _ if let Some(flag) = InstFlags::from_name(&word.to_uppercase()) => inst.flags |= flag,
        _ if let Some(&(_, omod)) = SCALES.iter().find(|(name, _)| *name == word) => {
            mods.omod = omod
        }
        _ if let Some(&(_, ordering)) = ORDERINGS.iter().find(|(name, _)| *name == word) => {
            inst.ordering = ordering
        }
        _ => return Err(expected("an operand or a modifier", word)),
    }
    Ok(())
}
