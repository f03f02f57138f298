//! What was spilled, and which limit made it so.

use crate::Explanation;
use crate::table::{counted, table};
use shc::research::Limits;
use shc::research::machine::{Bank, Op, Pseudo};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Dwords moved by the instructions of the program, each counted once.
#[derive(Default)]
struct Traffic {
    stored: u32,
    reloaded: u32,
    deepest_loop: u32,
}

impl Explanation {
    pub(crate) fn spills(&self, rows: usize) -> String {
        let resources = self.record.allocated.resources;
        let banks = [Bank::Vgpr, Bank::Sgpr]
            .into_iter()
            .filter(|&bank| resources.spilled[bank] > 0);
        let sections: Vec<_> = banks.map(|bank| self.spills_of(bank, rows)).collect();
        let mut text = if sections.is_empty() {
            "Spilled: nothing\n".into()
        } else {
            sections.join("\n")
        };
        let own = self.record.scheduled.resources.scratch_bytes;
        if resources.scratch_bytes > 0 {
            let all = resources.scratch_bytes;
            text += &format!(
                "  A lane has {all} bytes of scratch memory, {own} of them for the shader's own arrays.\n"
            );
        }
        text
    }

    pub(crate) fn limits(&self) -> Limits {
        Limits::new(
            &self.record.scheduled,
            self.options.max_sgprs,
            self.options.max_vgprs,
        )
    }

    fn spills_of(&self, bank: Bank, limit: usize) -> String {
        let program = &self.record.allocated;
        let mut by_value = BTreeMap::<_, Traffic>::new();
        for (block, depth) in program.blocks.ids().zip(program.loop_depths()) {
            for &inst in program.block_insts(block) {
                let (value, is_store) = match program.op(inst) {
                    Op::Pseudo(Pseudo::Spill(_)) => (program.srcs(inst)[0], true),
                    Op::Pseudo(Pseudo::Reload(_)) => (program.defs(inst)[0], false),
                    _ => continue,
                };
                let Some(temp) = value.temp_in(bank) else {
                    continue;
                };
                let traffic = by_value.entry(self.describe_temp(temp)).or_default();
                *if is_store {
                    &mut traffic.stored
                } else {
                    &mut traffic.reloaded
                } += u32::from(value.dwords());
                traffic.deepest_loop = traffic.deepest_loop.max(depth);
            }
        }
        let mut values: Vec<_> = by_value.into_iter().collect();
        values.sort_by_key(|(_, traffic)| {
            Reverse((traffic.deepest_loop, traffic.stored + traffic.reloaded))
        });
        let row = |(
            description,
            Traffic {
                stored,
                reloaded,
                deepest_loop,
            },
        ): ([String; 4], Traffic)| {
            [
                &[stored, reloaded, deepest_loop].map(|count| count.to_string()),
                &description[..],
            ]
            .concat()
        };
        let rows: Vec<_> = values.into_iter().map(row).collect();
        let table = table(
            &[
                "stored",
                "reloaded",
                "loop depth",
                "value",
                "place",
                "made by",
                "source",
            ],
            &rows,
            limit,
        );
        format!(
            "Spilled: {}, {}{table}",
            counted(program.resources.spilled[bank], bank.name()),
            self.cause(bank)
        )
    }

    fn cause(&self, bank: Bank) -> String {
        let program = &self.record.scheduled;
        let config = self.binary.config;
        let demand = self.record.liveness.demand[bank];
        let limit = self.limits().0[bank];
        let size = program.stage.invocations_in_group();
        let cap = |size| {
            if bank == Bank::Sgpr {
                self.cap_for(size).sgprs
            } else {
                self.cap_for(size).vgprs
            }
        };
        let mut setter = config.target.to_string();
        let mut remedy = String::new();
        let reserved = limit - self.limits().for_temps(&self.record.allocated)[bank];
        if limit < Limits::new(program, None, None).0[bank] {
            setter = format!("`--max-{}s`", bank.name().to_lowercase());
        } else if cap(size) < cap(1) {
            setter = format!("the workgroup size of {size}");
            if let Some(smaller) = (1..size).rfind(|&smaller| cap(smaller) > demand + reserved) {
                remedy = format!("  A workgroup of {smaller} would allow {}.\n", cap(smaller));
            }
        }
        let reserved = if reserved > 0 {
            format!(", less {reserved} reserved")
        } else {
            String::new()
        };
        format!("as the pressure is {demand} and {setter} allows {limit}{reserved}\n{remedy}")
    }
}
