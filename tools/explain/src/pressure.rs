//! The point that needs the most registers, and what is live there.
//!
//! It looks at what the spiller is given, so it shows what the shader wants, not what it is cut
//! down to.

use crate::Explanation;
use crate::table::{counted, table};
use shc::research::machine::{Bank, BlockId, InstFlags, InstId, Operand, Temp};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The sum by op names this many.
const OPS_NAMED: usize = 6;

impl Explanation {
    /// Every instruction that runs, in order, with its block.
    pub(crate) fn points(&self) -> impl DoubleEndedIterator<Item = (BlockId, InstId)> {
        let program = &self.record.scheduled;
        program.blocks.ids().flat_map(|block| {
            program.block_insts(block)[program.phis(block).len()..]
                .iter()
                .map(move |&inst| (block, inst))
        })
    }

    pub(crate) fn pressure(&self, rows: usize) -> String {
        // Few shaders are short of SGPRs, so those are listed only when they are.
        let sgpr_rows = if self.binary.statistics.spilled_sgprs > 0 || rows == usize::MAX {
            rows
        } else {
            0
        };
        let banks = [
            (Bank::Vgpr, rows),
            (Bank::Agpr, rows),
            (Bank::Sgpr, sgpr_rows),
        ];
        banks
            .into_iter()
            .filter_map(|(bank, rows)| self.peak(bank, rows))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn peak(&self, bank: Bank, rows: usize) -> Option<String> {
        let program = &self.record.scheduled;
        let demand = |inst| self.record.liveness.inst_demand[inst][bank];
        let (block, inst) = self.points().rev().max_by_key(|&(_, inst)| demand(inst))?;
        let most = Some(demand(inst)).filter(|&most| most > 0)?;
        let mut text = format!(
            "Highest {} pressure: {most}, at {} in {block}",
            bank.name(),
            program.op(inst).name()
        );
        let origin = self
            .record
            .origins
            .of_inst(inst)
            .map(|value| self.describe(value));
        if let Some([name, place, ..]) =
            origin.filter(|[name, place, ..]| !name.is_empty() || !place.is_empty())
        {
            text += &format!(
                " ({})",
                crate::table::printable(format!("{name} {place}").trim())
            );
        }
        text += "\n";
        let unscheduled = self.record.unscheduled_demand[bank];
        if bank != Bank::Agpr && unscheduled < most {
            text += &format!(
                "  It was {unscheduled} before the scheduler spent registers on hiding latency.\n"
            );
        }
        let live = self.live_at(block, inst, bank);
        text.extend(self.sum_up_descriptors(&live));
        if rows > 0 {
            text += &self.list_live(&live, rows);
        }
        Some(text)
    }

    /// An image's descriptor takes eight SGPRs, so a few of them can be most of the pressure.
    fn sum_up_descriptors(&self, live: &BTreeSet<Temp>) -> Option<String> {
        let mut counts = BTreeMap::new();
        let mut registers = 0;
        for temp in live {
            if let Some(&kind) = self.record.descriptors.get(temp) {
                *counts.entry(kind).or_default() += 1;
                registers += self.record.scheduled.footprint(*temp);
            }
        }
        let kinds: Vec<_> = counts
            .into_iter()
            .map(|(kind, count)| counted(count, kind.name()))
            .collect();
        (registers > 0).then(|| format!("  Descriptors take {registers}: {}.\n", kinds.join(", ")))
    }

    /// The temps that hold registers as the instruction starts or as it ends, whichever take more.
    fn live_at(&self, block: BlockId, point: InstId, bank: Bank) -> BTreeSet<Temp> {
        let program = &self.record.scheduled;
        let temps = |operands: &[Operand], only_dying: bool| -> Vec<Temp> {
            operands
                .iter()
                .filter(|it| it.dies() || !only_dying)
                .filter_map(|it| it.temp_in(bank))
                .collect()
        };
        let mut live = BTreeSet::new();
        self.record
            .liveness
            .for_each_live_in(block, bank, |temp| _ = live.insert(temp));
        for &inst in program
            .block_insts(block)
            .iter()
            .take_while(|&&inst| inst != point)
        {
            let (defs, srcs) = program.operands(inst);
            if !program.op(inst).is_phi() {
                temps(srcs, true)
                    .iter()
                    .for_each(|temp| _ = live.remove(temp));
            }
            live.extend(temps(defs, false));
            temps(defs, true)
                .iter()
                .for_each(|temp| _ = live.remove(temp));
        }
        let (defs, srcs) = program.operands(point);
        let mut after = live.clone();
        if !program.insts[point]
            .flags
            .contains(InstFlags::EARLY_CLOBBER)
        {
            temps(srcs, true)
                .iter()
                .for_each(|temp| _ = after.remove(temp));
        }
        after.extend(temps(defs, false));
        std::cmp::max_by_key(live, after, |temps| {
            temps
                .iter()
                .map(|&temp| program.footprint(temp))
                .sum::<u32>()
        })
    }

    /// Temps that are described alike, such as those of an unrolled loop, share a row.
    fn list_live(&self, live: &BTreeSet<Temp>, limit: usize) -> String {
        let mut by_value = BTreeMap::new();
        let mut by_op = BTreeMap::new();
        for &temp in live {
            let description = self.describe_temp(temp);
            let registers = self.record.scheduled.footprint(temp);
            *by_op.entry(description[2].clone()).or_default() += registers;
            *by_value.entry(description).or_default() += registers;
        }
        let row = |(description, registers): ([String; 4], u32)| {
            [&[registers.to_string()], &description[..]].concat()
        };
        let rows: Vec<_> = largest_first(by_value).into_iter().map(row).collect();
        let mut text = table(
            &["registers", "value", "place", "made by", "source"],
            &rows,
            limit,
        );
        if rows.len() > limit {
            let ops = largest_first(by_op).into_iter().take(OPS_NAMED);
            let ops: Vec<_> = ops
                .map(|(op, registers)| format!("{registers} {op}"))
                .collect();
            text += &format!("  The most registers by op: {}.\n", ops.join(", "));
        }
        text
    }
}

fn largest_first<T>(sums: BTreeMap<T, u32>) -> Vec<(T, u32)> {
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|&(_, sum)| Reverse(sum));
    sums
}
