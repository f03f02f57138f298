//! Prints a program so that it reads back the same.

use super::{NAMED_REGISTERS, facts, modifiers, usual_dwords};
use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, block) in self
            .blocks
            .enumerated()
            .filter(|(_, block)| block.insts.len > 0)
        {
            write!(f, "{id}\n/* ")?;
            for (name, graph) in [("logical", Graph::Logical), ("linear", Graph::Linear)] {
                write!(f, "{name} preds: ")?;
                self.preds(id, graph)
                    .iter()
                    .try_for_each(|pred| write!(f, "{pred}, "))?;
                f.write_str("/ ")?;
            }
            f.write_str("kind: ")?;
            if !block.kind.intersects(BlockKind::BRANCH | BlockKind::INVERT) {
                f.write_str("uniform, ")?;
            }
            block.kind.iter_names().try_for_each(|(name, _)| {
                write!(f, "{}, ", name.to_lowercase().replace('_', "-"))
            })?;
            f.write_str("*/\n")?;
            for &inst in self.block_insts(id) {
                write!(f, "\t{}", self.display_inst(inst))?;
                if self.op(inst).is_branch() {
                    let targets = self.succs(id, Graph::Linear).iter().rev().zip(["", ","]);
                    targets
                        .into_iter()
                        .try_for_each(|(target, comma)| write!(f, "{comma} {target}"))?;
                }
                f.write_str("\n")?;
            }
        }
        facts::write(self, f)
    }
}

impl Program {
    /// The `key: value` lines that end its text.
    pub fn facts(&self) -> impl Display {
        std::fmt::from_fn(|f| facts::write(self, f))
    }

    /// One instruction, as a line of the text has it.
    pub fn display_inst(&self, inst: InstId) -> impl Display {
        fmt::from_fn(move |f| self.write_inst(f, inst))
    }

    fn write_inst(&self, f: &mut Formatter<'_>, id: InstId) -> fmt::Result {
        let (inst, (defs, srcs)) = (&self.insts[id], self.operands(id));
        for (index, &def) in defs.iter().enumerate() {
            f.write_str(if index > 0 { ", " } else { "" })?;
            if !def.is_off() {
                let unallocated = if def.is_vector() {
                    Class::vector(def.dwords())
                } else {
                    Class::scalar(def.dwords())
                };
                let linear = if def.linear_index().is_some() {
                    "l"
                } else {
                    ""
                };
                write!(
                    f,
                    "{linear}{}: ",
                    def.temp().map_or(unallocated, |temp| self.temps[temp])
                )?;
            }
            self.write_operand(f, def)?;
        }
        write!(
            f,
            "{}{}",
            if defs.is_empty() { "" } else { " = " },
            inst.op.name()
        )?;
        for (index, &src) in srcs.iter().enumerate() {
            let set = |bits: u8| bits.unbounded_shr(index as u32) & 1 == 1;
            let (open, close) = match (set(inst.alu().neg), set(inst.alu().abs)) {
                (true, false) if src.bits().is_some() => ("-(", ")"),
                (true, false) => ("-", ""),
                (true, true) => ("-|", "|"),
                (false, true) => ("|", "|"),
                (false, false) => ("", ""),
            };
            write!(f, "{} {open}", if index > 0 { "," } else { "" })?;
            self.write_operand(f, src)?;
            if (src.bits().is_some() || src.is_undefined())
                && src.dwords() != usual_dwords(inst.op, index, defs, self.config)
            {
                write!(f, ":{}", src.dwords())?;
            }
            f.write_str(close)?;
        }
        modifiers::write(f, inst)
    }

    fn write_operand(&self, f: &mut Formatter<'_>, operand: Operand) -> fmt::Result {
        if let Some(bits) = operand.bits() {
            return match if operand.dwords() == 1 {
                (bits as i32).into()
            } else {
                bits as i64
            } {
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
            // Liveness tells where a temp dies, but of a register only this mark does.
            None if operand.is_fixed() => {
                f.write_str(if operand.dies() { "(kill)%0" } else { "%0" })?
            }
            None if operand.is_live_mask() => return f.write_str("live"),
            None => return f.write_str(if operand.is_off() { "off" } else { "undef" }),
        }
        let Some(reg) = operand.reg() else {
            return Ok(());
        };
        let fits = |size: u8| {
            operand.dwords()
                == if size == 0 {
                    self.config.mask_dwords()
                } else {
                    size
                }
                || reg == shc_isa::Reg::NULL
        };
        match NAMED_REGISTERS
            .iter()
            .find(|&&(_, named, size)| named == reg && fits(size))
        {
            Some((name, ..)) => write!(f, ":{name}"),
            None => write!(f, ":{}", Bank::ALL[reg.index() / 256].letter())
                .and_then(|()| range(f, reg.number())),
        }
    }
}
