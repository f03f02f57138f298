//! The words that follow an instruction's operands.

use super::{Parsed, expected, number};
use crate::{
    AluModifiers, Combiner, ConstructId, Inst, InstFlags, MemoryModifiers, Modifiers, Op, Ordering,
    Pending, Pseudo, Shape, SlotPlace, Span, SpillSlot,
};
use shc_isa::{
    Cache, Coefficient, Dim, Dpp8, Dpp16, DppControl, Export, ExportTarget, Interpolation, Omod,
    Sdwa, Select, TexelFlags, TexelMods, Unused, Variant,
};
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

/// Writes the word of each switch that is on.
fn write_switches<'a>(
    f: &mut Formatter<'_>,
    switches: impl IntoIterator<Item = (&'a str, bool)>,
) -> fmt::Result {
    switches
        .into_iter()
        .filter(|&(_, is_on)| is_on)
        .try_for_each(|(word, _)| write!(f, " {word}"))
}

pub fn write(f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
    if let Op::Pseudo(op) = inst.op {
        write_payload(f, op)?;
    }
    match inst.modifiers {
        Modifiers::None | Modifiers::Immediate(0) => {}
        Modifiers::Immediate(value) => write!(f, " imm:{value}")?,
        Modifiers::Alu(alu) => {
            write_alu(f, alu, Modifiers::plain(inst.op).to_encoding().op_sel_hi)?
        }
        Modifiers::Memory(memory) => {
            write_texel(f, memory.texel, inst.op)?;
            write_memory(f, memory)?
        }
        Modifiers::Export(export) => write_export(f, export)?,
        Modifiers::Attribute(attribute) => write_attribute(f, attribute, inst.op)?,
    }
    write_switches(
        f,
        ORDERINGS.map(|(word, ordering)| (word, inst.ordering == ordering)),
    )?;
    inst.flags
        .iter_names()
        .try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
}

fn write_payload(f: &mut Formatter<'_>, op: Pseudo) -> fmt::Result {
    match op {
        Pseudo::Reduce(reduction) => {
            write!(f, " op:{}", spelling(reduction.combiner))?;
            write!(f, " bits:{}", reduction.bits)?;
            match reduction.span {
                Span::Cluster(size) => write!(f, " cluster_size:{size}"),
                Span::Inclusive | Span::Exclusive => Ok(()),
            }
        }
        Pseudo::Relocation(symbol) => write!(f, " symbol:{}", symbol.name()),
        Pseudo::Fence(pending) => pending
            .iter_names()
            .try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase())),
        Pseudo::Spill(slot) | Pseudo::Reload(slot) => match slot {
            SpillSlot::Named(name) => write!(f, " slot:{name}"),
            SpillSlot::Placed(place) => write!(f, " slot:{}", place.number()),
        },
        _ if let Some(construct) = op.construct() => {
            write!(f, " construct:{}", construct.id)?;
            write_switches(
                f,
                [
                    ("loses_lanes", construct.shape.loses_lanes()),
                    ("one_sided", construct.shape == Shape::OneSided),
                ],
            )
        }
        _ => Ok(()),
    }
}

fn write_texel(f: &mut Formatter<'_>, texel: TexelMods, op: Op) -> fmt::Result {
    if op.hardware().is_some_and(|op| op.info().image.is_some()) {
        write!(f, " dmask:{:#x}", texel.dmask)?;
        write!(f, " dim:{}", texel.dim.name().to_lowercase())?;
    }
    if texel.format != 0 {
        write!(f, " format:{}", texel.format)?;
    }
    let mut names = texel.flags.iter_names();
    names.try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
}

fn write_memory(f: &mut Formatter<'_>, memory: MemoryModifiers) -> fmt::Result {
    if memory.offset != 0 {
        write!(f, " offset:{}", memory.offset)?;
    }
    if !memory.cache.is_empty() {
        write!(f, " cache:{:#b}", memory.cache.bits())?;
    }
    write_switches(f, [("offen", memory.offen), ("idxen", memory.idxen)])
}

fn write_export(f: &mut Formatter<'_>, export: Export) -> fmt::Result {
    write!(f, " target:{}", export.target)?;
    let switches = [
        ("compr", export.compressed),
        ("done", export.done),
        ("vm", export.valid_mask),
        ("row_en", export.row),
    ];
    write_switches(f, switches)
}

fn write_attribute(f: &mut Formatter<'_>, attribute: Interpolation, op: Op) -> fmt::Result {
    write!(f, " attr:{}", attribute.attribute)?;
    write!(f, " chan:{}", attribute.channel)?;
    if op == shc_isa::Op::v_interp_mov_f32 {
        write!(f, " coefficient:{}", spelling(attribute.coefficient))?;
    }
    write_switches(f, [("high", attribute.high)])
}

fn write_alu(f: &mut Formatter<'_>, alu: AluModifiers, plain_op_sel_hi: u8) -> fmt::Result {
    if alu.matrix_broadcast != 0 {
        write!(f, " imm:{}", alu.matrix_broadcast)?;
    }
    let masks = [
        ("op_sel", alu.op_sel, 0),
        ("op_sel_hi", alu.op_sel_hi, plain_op_sel_hi),
        ("neg_hi", alu.neg_hi, 0),
    ];
    for (name, bits, plain) in masks {
        if bits != plain {
            write!(f, " {name}:{bits:#b}")?;
        }
    }
    let mut bound_ctrl = false;
    let mut fetch_inactive = false;
    match alu.variant {
        Variant::Plain => {}
        Variant::Dpp16(dpp) => {
            write!(f, " dpp:{}", spelling(dpp.control))?;
            write!(f, " row_mask:{:#x}", dpp.row_mask)?;
            write!(f, " bank_mask:{:#x}", dpp.bank_mask)?;
            bound_ctrl = dpp.bound_ctrl;
            fetch_inactive = dpp.fetch_inactive;
        }
        Variant::Dpp8(dpp) => {
            let lanes = dpp.lanes().map(|lane| lane.to_string());
            write!(f, " dpp8:{}", lanes.concat())?;
            fetch_inactive = dpp.fetch_inactive;
        }
        Variant::Sdwa(sdwa) => {
            write!(f, " dst_sel:{}", spelling(sdwa.dst_sel))?;
            write!(f, " dst_unused:{}", spelling(sdwa.dst_unused))?;
            write!(f, " src0_sel:{}", spelling(sdwa.src_sel[0]))?;
            write!(f, " src1_sel:{}", spelling(sdwa.src_sel[1]))?;
            write!(f, " sext:{:#b}", sdwa.sext)?;
        }
    }
    write_switches(f, [("clamp", alu.clamp)])?;
    write_switches(f, SCALES.map(|(word, omod)| (word, alu.omod == omod)))?;
    write_switches(f, [("bound_ctrl", bound_ctrl), ("fi", fetch_inactive)])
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

/// A modifier: `key` or `key:value`.
#[derive(Clone, Copy)]
struct Word<'a> {
    whole: &'a str,
    key: &'a str,
    value: &'a str,
}

impl<'a> Word<'a> {
    fn refused<T>(self) -> Parsed<'a, T> {
        Err(expected("an operand or a modifier of this op", self.whole))
    }
}

pub fn read<'a>(inst: &mut Inst, whole: &'a str) -> Parsed<'a, ()> {
    let (key, value) = whole.split_once(':').unwrap_or(whole.split_at(whole.len()));
    let word = Word { whole, key, value };
    if let Some(flag) = InstFlags::from_name(&whole.to_uppercase()) {
        inst.flags |= flag;
        return Ok(());
    }
    match (&mut inst.op, &mut inst.modifiers) {
        (Op::Pseudo(op), _) => read_payload(op, word),
        (_, Modifiers::Alu(alu)) => read_alu(alu, word),
        (_, Modifiers::Memory(_))
            if let Some(&(_, ordering)) = ORDERINGS.iter().find(|(name, _)| *name == whole) =>
        {
            inst.ordering = ordering;
            Ok(())
        }
        (_, Modifiers::Memory(memory)) => read_memory(memory, word),
        (_, Modifiers::Export(export)) => read_export(export, word),
        (_, Modifiers::Attribute(attribute)) => read_attribute(attribute, word),
        (_, Modifiers::Immediate(immediate)) if matches!(key, "imm" | "offset") => {
            *immediate = number(value)?;
            Ok(())
        }
        _ => word.refused(),
    }
}

fn read_payload<'a>(op: &mut Pseudo, word: Word<'a>) -> Parsed<'a, ()> {
    let value = word.value;
    if let Some(construct) = op.construct_mut() {
        match word.key {
            "construct" => construct.id = ConstructId(number(value)?),
            "loses_lanes" => construct.shape = construct.shape.max(Shape::LosesLanes),
            "one_sided" => construct.shape = Shape::OneSided,
            _ => return word.refused(),
        }
        return Ok(());
    }
    match (op, word.key) {
        (Pseudo::Reduce(reduction), "op") => reduction.combiner = spelled(value, Combiner::ALL)?,
        (Pseudo::Reduce(reduction), "bits") => reduction.bits = spelled(value, [16, 32, 64])?,
        (Pseudo::Reduce(reduction), "cluster_size") => {
            reduction.span = Span::Cluster(spelled(value, [2, 4, 8, 16, 32, 64])?)
        }
        (Pseudo::Spill(slot) | Pseudo::Reload(slot), "slot") => {
            // The caller, who knows the value's bank, gives the number its meaning.
            *slot = SpillSlot::Placed(SlotPlace::Lane(number::<i32>(value)? as u32))
        }
        (Pseudo::Relocation(symbol), "symbol")
            if let Some(named) = shc_abi::Symbol::named(word.value) =>
        {
            *symbol = named
        }
        (Pseudo::Fence(pending), _)
            if let Some(kind) = Pending::from_name(&word.whole.to_uppercase()) =>
        {
            *pending |= kind
        }
        _ => return word.refused(),
    }
    Ok(())
}

fn read_memory<'a>(memory: &mut MemoryModifiers, word: Word<'a>) -> Parsed<'a, ()> {
    match word.key {
        "offset" | "imm" => memory.offset = number(word.value)?,
        "cache" => memory.cache = Cache::from_bits_retain(number(word.value)?),
        "offen" => memory.offen = true,
        "idxen" => memory.idxen = true,
        "dmask" => memory.texel.dmask = number(word.value)?,
        "format" => memory.texel.format = number(word.value)?,
        "dim" => {
            let is_named = |dim: &Dim| dim.name().eq_ignore_ascii_case(word.value);
            let dim = Dim::ALL.into_iter().find(is_named);
            memory.texel.dim =
                dim.ok_or_else(|| expected("a shape such as 2d, 2d_array or cube", word.value))?;
        }
        _ if let Some(flag) = TexelFlags::from_name(&word.whole.to_uppercase()) => {
            memory.texel.flags |= flag
        }
        _ => return word.refused(),
    }
    Ok(())
}

fn read_export<'a>(export: &mut Export, word: Word<'a>) -> Parsed<'a, ()> {
    match word.key {
        "target" => {
            let target = ExportTarget::all().find(|target| target.to_string() == word.value);
            export.target =
                target.ok_or_else(|| expected("a target such as mrt0 or pos0", word.value))?;
        }
        "compr" => export.compressed = true,
        "done" => export.done = true,
        "vm" => export.valid_mask = true,
        "row_en" => export.row = true,
        _ => return word.refused(),
    }
    Ok(())
}

fn read_attribute<'a>(attribute: &mut Interpolation, word: Word<'a>) -> Parsed<'a, ()> {
    match word.key {
        "attr" => attribute.attribute = spelled(word.value, 0..=Interpolation::LAST_ATTRIBUTE)?,
        "chan" => attribute.channel = spelled(word.value, 0..4)?,
        "coefficient" => attribute.coefficient = spelled(word.value, Coefficient::ALL)?,
        "high" => attribute.high = true,
        _ => return word.refused(),
    }
    Ok(())
}

fn read_alu<'a>(alu: &mut AluModifiers, word: Word<'a>) -> Parsed<'a, ()> {
    let Word { key, value, .. } = word;
    let is_sdwa = matches!(
        key,
        "dst_sel" | "src0_sel" | "src1_sel" | "dst_unused" | "sext"
    );
    if is_sdwa && alu.variant == Variant::Plain {
        alu.variant = Variant::Sdwa(Sdwa::default());
    }
    match (key, &mut alu.variant) {
        ("imm", _) => alu.matrix_broadcast = number(value)?,
        ("op_sel", _) => alu.op_sel = number(value)?,
        ("op_sel_hi", _) => alu.op_sel_hi = number(value)?,
        ("neg_hi", _) => alu.neg_hi = number(value)?,
        ("clamp", _) => alu.clamp = true,
        ("dpp", _) => alu.variant = Variant::Dpp16(Dpp16::new(spelled(value, dpp_controls())?)),
        ("dpp8", _) => {
            let lanes = <[u8; 8]>::try_from(value.as_bytes())
                .ok()
                .filter(|lanes| lanes.iter().all(|lane| (b'0'..b'8').contains(lane)))
                .ok_or_else(|| expected("eight lanes, such as 76543210", value))?;
            alu.variant = Variant::Dpp8(Dpp8::new(lanes, false));
        }
        ("row_mask", Variant::Dpp16(dpp)) => dpp.row_mask = number(value)?,
        ("bank_mask", Variant::Dpp16(dpp)) => dpp.bank_mask = number(value)?,
        ("bound_ctrl", Variant::Dpp16(dpp)) => dpp.bound_ctrl = true,
        ("fi", Variant::Dpp16(dpp)) => dpp.fetch_inactive = true,
        ("fi", Variant::Dpp8(dpp)) => dpp.fetch_inactive = true,
        ("dst_sel", Variant::Sdwa(sdwa)) => sdwa.dst_sel = spelled(value, Select::ALL)?,
        ("src0_sel", Variant::Sdwa(sdwa)) => sdwa.src_sel[0] = spelled(value, Select::ALL)?,
        ("src1_sel", Variant::Sdwa(sdwa)) => sdwa.src_sel[1] = spelled(value, Select::ALL)?,
        ("dst_unused", Variant::Sdwa(sdwa)) => sdwa.dst_unused = spelled(value, Unused::ALL)?,
        ("sext", Variant::Sdwa(sdwa)) => sdwa.sext = number(value)?,
        _ if let Some(&(_, omod)) = SCALES.iter().find(|(name, _)| *name == word.whole) => {
            alu.omod = omod
        }
        _ => return word.refused(),
    }
    Ok(())
}
