//! What one trip round each loop costs, by the simulator's timing model.

use crate::Explanation;
use crate::table::table;
use crate::waterfalls::Waterfall;
use shc::research::isa::{Flags, Item, Unit};
use shc::research::machine::{Bank, BlockId, BlockKind};
use shc::research::nir::Value;
use shc_sim::Trip;
use std::collections::BTreeSet;

const UNITS: [Unit; 5] = [Unit::Valu, Unit::Salu, Unit::Vmem, Unit::Lds, Unit::Smem];
const HEADINGS: [&str; 13] = [
    "loop", "place", "depth", "exit", "VGPRs", "VALU", "SALU", "VMEM", "LDS", "SMEM", "spill",
    "alone", "busy",
];

/// Its blocks and its code are those that no inner loop has.
#[derive(Default)]
struct Loop {
    blocks: Vec<BlockId>,
    depth: usize,
    code: Vec<Item>,
}

impl Explanation {
    pub(crate) fn loops(&self, limit: usize) -> String {
        let shc::Binary {
            config,
            workgroup_size,
            ..
        } = self.binary;
        // A wave of a graphics stage is taken to be full.
        let workgroup_size = match self.binary.stage() {
            shc::ShaderStage::Compute => workgroup_size,
            _ => [config.wave_size, 1, 1],
        };
        let model = |found: Loop| {
            (
                Trip::model(config, workgroup_size, found.code.iter().copied()),
                found,
            )
        };
        let mut loops: Vec<_> = self.find_loops().into_iter().map(model).collect();
        if loops.is_empty() {
            return "Loops: none\n".into();
        }
        // The dearest are those that get a row.
        loops.sort_by_key(|(trip, _)| std::cmp::Reverse(trip.map(|trip| trip.busy)));
        let shown = limit.min(loops.len());
        loops[..shown].sort_by_key(|(_, found)| found.blocks[0]);
        let waterfalls = Waterfall::all_in(&self.record.lowered.main).into_iter();
        let first_lanes = waterfalls.flat_map(|found| found.first_lanes).collect();
        let rows: Vec<_> = loops
            .iter()
            .map(|(trip, found)| self.loop_row(found, *trip, &first_lanes))
            .collect();
        format!(
            "Loops: one trip through every branch, without inner loops\n{}  The cycles are a model: `alone` for a wave \
             that sits out every latency, `busy` if other waves hide it all.\n",
            table(&HEADINGS, &rows, limit)
        )
    }

    fn find_loops(&self) -> Vec<Loop> {
        let program = &self.record.allocated;
        let mut loops = Vec::<Loop>::new();
        let mut innermost = Vec::new();
        let mut open = Vec::new();
        for block in program.blocks.ids() {
            open.truncate(open.partition_point(|&(_, latch)| latch >= block));
            if let Some(latch) = program.latch(block) {
                open.push((loops.len(), latch));
                loops.push(Loop {
                    depth: open.len(),
                    ..Loop::default()
                });
            }
            let around = open.last().map(|&(index, _)| index);
            around
                .into_iter()
                .for_each(|index| loops[index].blocks.push(block));
            innermost.push(around);
        }
        for line in &self.assembly {
            if let Some(&Some(index)) = innermost.get(line.block.0 as usize) {
                loops[index].code.extend(line.item);
            }
        }
        loops
    }

    /// `first_lanes` are the values that only the header of a waterfall loop makes.
    fn loop_row(
        &self,
        found: &Loop,
        trip: Option<Trip>,
        first_lanes: &BTreeSet<Value>,
    ) -> Vec<String> {
        let program = &self.record.allocated;
        let header = found.blocks[0];
        let insts = || {
            found
                .blocks
                .iter()
                .flat_map(|&block| program.block_insts(block))
                .copied()
        };
        // Selection made the test of a `for` first, wherever it has been moved to since.
        let placed = insts().filter(|&inst| program.op(inst).hardware().is_some());
        let first = placed
            .filter_map(|inst| Some((inst, self.record.origins.of_inst(inst)?)))
            .min();
        let span = first.and_then(|(_, value)| self.source.span(&self.record.lowered.main, value));
        let place = span.map_or("", |span| {
            if span.place.is_empty() {
                &span.id
            } else {
                &span.place
            }
        });
        let in_header = program.block_insts(header).iter();
        let mut made_in_header = in_header.filter_map(|&inst| self.record.origins.of_inst(inst));
        let exit = if made_in_header.any(|value| first_lanes.contains(&value)) {
            "waterfall"
        } else if program.blocks[header].kind.contains(BlockKind::DRAINING) {
            "divergent"
        } else {
            "uniform"
        };
        let vgprs = found
            .blocks
            .iter()
            .map(|&block| self.record.liveness.block_demand[block][Bank::Vgpr])
            .max();

        let mut row = vec![
            header.to_string(),
            place.into(),
            found.depth.to_string(),
            exit.into(),
        ];
        row.push(vgprs.unwrap_or(0).to_string());
        let ops = found
            .code
            .iter()
            .map(|item| item.insts()[0].op)
            .filter(|op| !op.is(Flags::WAIT | Flags::HINT));
        row.extend(UNITS.map(|unit| {
            ops.clone()
                .filter(|op| op.info().unit() == unit)
                .count()
                .to_string()
        }));
        let spills = insts().filter(|&inst| program.op(inst).accesses_slot());
        row.push(spills.count().to_string());
        row.extend(trip.map_or(["?".into(), "?".into()], |trip| {
            [trip.alone.to_string(), trip.busy.to_string()]
        }));
        row
    }
}
