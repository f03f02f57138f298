//! The text form of the machine IR.

use crate::*;
use shc_isa::{Mods, Omod, Reg, Variant};
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self.blocks.enumerated().filter(|(_, block)| block.insts.len > 0) {
            write!(f, "{id}\n/* ")?;
            for (name, graph) in [("logical", Graph::Logical), ("linear", Graph::Linear)] {
                write!(f, "{name} preds: ")?;
                self.preds(id, graph).iter().try_for_each(|pred| write!(f, "{pred}, "))?;
                f.write_str("/ ")?;
            }
            f.write_str("kind: ")?;
            if !block.kind.intersects(BlockKind::BRANCH | BlockKind::INVERT) {
                f.write_str("uniform, ")?;
            }
            block
                .kind
                .iter_names()
                .try_for_each(|(name, _)| write!(f, "{}, ", name.to_lowercase().replace('_', "-")))?;
            f.write_str("*/\n")?;
            for &inst in self.block_insts(id) {
                write!(f, "\t{}", self.display_inst(inst))?;
                if self.op(inst).is_branch() {
                    let targets = self.succs(id, Graph::Linear).iter().rev().zip(["", ","]);
                    targets.into_iter().try_for_each(|(target, comma)| write!(f, "{comma} {target}"))?;
                }
                f.write_str("\n")?;
            }
        }
        Ok(())
    }
}

impl Program {
    pub fn display_inst(&self, inst: InstId) -> impl Display {
        fmt::from_fn(move |f| self.write_inst(f, inst))
    }

    fn write_inst(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let (inst, (defs, srcs)) = (&self.insts[id], self.operands(id));
        let mut separator = "";
        for &def in defs.iter().filter(|def| !def.is_off()) {
            let unallocated = if def.is_vector() { Class::vector(def.dwords()) } else { Class::scalar(def.dwords()) };
            let linear = if def.linear_index().is_some() { "l" } else { "" };
            write!(f, "{separator}{linear}{}: ", def.temp().map_or(unallocated, |temp| self.temps[temp]))?;
            self.write_operand(f, def)?;
            separator = ", ";
        }
        write!(f, "{}{}", if separator.is_empty() { "" } else { " = " }, inst.op.name())?;
        for (index, &src) in srcs.iter().enumerate() {
            let set = |bits: u8| index < 8 && bits >> index & 1 == 1;
            let bar = if set(inst.mods.abs) { "|" } else { "" };
            write!(f, "{} {}{bar}", if index > 0 { "," } else { "" }, if set(inst.mods.neg) { "-" } else { "" })?;
            self.write_operand(f, src)?;
            f.write_str(bar)?;
        }
        write_mods(f, inst)
    }

    fn write_operand(&self, f: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        if let Some(bits) = operand.bits() {
            return match if operand.dwords() == 1 { (bits as i32).into() } else { bits as i64 } {
                small @ -16..=64 => write!(f, "{small}"),
                _ => write!(f, "{bits:#x}"),
            };
        }
        let range = |f: &mut Formatter<'_>, first: u32| match operand.dwords() {
            1 => write!(f, "[{first}]"),
            dwords => write!(f, "[{first}-{}]", first + u32::from(dwords) - 1),
        };
        if let Some(index) = operand.linear_index() {
            return f.write_str("linear").and_then(|()| range(f, index));
        }
        match operand.temp() {
            Some(temp) if self.is_whole(operand) => write!(f, "{temp}")?,
            Some(temp) => write!(f, "{temp}").and_then(|()| range(f, operand.first().into()))?,
            None if operand.is_fixed() => f.write_str("%0")?,
            None => return f.write_str(if operand.is_off() { "off" } else { "undef" }),
        }
        let Some(reg) = operand.reg() else { return Ok(()) };
        let half = operand.dwords() < self.config.mask_dwords();
        let name = match reg {
            Reg::VCC if half => "vcc_lo",
            Reg::VCC => "vcc",
            Reg::VCC_HI => "vcc_hi",
            Reg::EXEC if half => "exec_lo",
            Reg::EXEC => "exec",
            Reg::EXEC_HI => "exec_hi",
            Reg::SCC => "scc",
            Reg::M0 => "m0",
            Reg::NULL => "null",
            _ => {
                return write!(f, ":{}", Bank::ALL[reg.index() / 256].letter())
                    .and_then(|()| range(f, u32::from(reg.0 % 256)));
            }
        };
        write!(f, ":{name}")
    }
}

fn write_mods(f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
    let (mods, plain) = (inst.mods, inst.op.hardware().map_or_else(Mods::default, Mods::of));
    match inst.op {
        Op::Pseudo(Pseudo::Reduce(reduction)) => write!(f, " {reduction}")?,
        Op::Pseudo(Pseudo::Fence(pending)) => {
            pending.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?
        }
        Op::Pseudo(Pseudo::Spill | Pseudo::Reload) => write!(f, " slot:{}", mods.imm)?,
        Op::Hardware(op) if mods.imm != 0 => {
            write!(f, " {}:{}", if op.info().memory.is_some() { "offset" } else { "imm" }, mods.imm)?;
        }
        Op::Pseudo(op) if op.is_structure() => write!(f, " construct:{}", mods.imm)?,
        _ => {}
    }
    let masks =
        [("op_sel", mods.op_sel, 0), ("op_sel_hi", mods.op_sel_hi, plain.op_sel_hi), ("neg_hi", mods.neg_hi, 0)];
    for (name, bits, usual) in masks.into_iter().chain([("cache", mods.cache.bits(), 0)]) {
        if bits != usual {
            write!(f, " {name}:{bits:#b}")?;
        }
    }
    let words = [
        (mods.offen, "offen"),
        (mods.idxen, "idxen"),
        (mods.clamp, "clamp"),
        (mods.omod == Omod::Mul2, "mul:2"),
        (mods.omod == Omod::Mul4, "mul:4"),
        (mods.omod == Omod::Div2, "div:2"),
        (inst.ordering == Ordering::Free, "reorder"),
        (inst.ordering == Ordering::Strict, "volatile"),
    ];
    words.iter().filter(|(set, _)| *set).try_for_each(|(_, word)| write!(f, " {word}"))?;
    inst.flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?;
    match mods.variant {
        Variant::Plain => Ok(()),
        Variant::Dpp16(dpp) => write!(f, " dpp:{:?} row_mask:{:#x}", dpp.control, dpp.row_mask),
        Variant::Dpp8(dpp) => write!(f, " dpp8:{:?}", dpp.lanes()),
        Variant::Sdwa(sdwa) => {
            write!(f, " dst_sel:{:?} src_sel:{:?} sext:{:#b}", sdwa.dst_sel, sdwa.src_sel, sdwa.sext)
        }
    }
}
