//! Waterfall loops, and why their indices differ between lanes.
//!
//! A descriptor lies in SGPRs, so lanes that name different ones take turns: each trip of a loop
//! serves those that agree with the first active lane. Lowering makes such loops, and RADV's NIR
//! has them already. So they are found by their shape.

use crate::Explanation;
use crate::table::{counted, printable};
use shc::research::nir::{BlockId, Construct, ConstructKind, Function, Op, Properties, Value};

pub struct Waterfall {
    /// The reads of the first lane's index, one for each index.
    pub first_lanes: Vec<Value>,
    /// The accesses in the loop, in order. There is at least one.
    accesses: Vec<Value>,
}

impl Waterfall {
    pub fn all_in(function: &Function) -> Vec<Self> {
        let constructs = function.constructs.iter();
        constructs
            .filter_map(|construct| Self::of(function, construct))
            .collect()
    }

    fn of(function: &Function, construct: &Construct) -> Option<Self> {
        if construct.kind != ConstructKind::Loop {
            return None;
        }
        let first_lane_of = |first: Value, index: Value| {
            let reads_index =
                function[first].op == Op::ReadFirstInvocation && function.args(first) == [index];
            reads_index.then_some(first)
        };
        let tested = |&test: &Value| match (function[test].op, function.args(test)) {
            (Op::Ieq, &[a, b]) => first_lane_of(a, b).or(first_lane_of(b, a)),
            _ => None,
        };
        let header = function.block_insts(construct.first);
        let first_lanes: Vec<_> = header.iter().filter_map(tested).collect();
        if first_lanes.is_empty() {
            return None;
        }
        let blocks = (construct.first.0..construct.after.0).map(BlockId);
        let accesses: Vec<_> = blocks
            .flat_map(|block| function.block_insts(block))
            .copied()
            .filter(|&value| {
                let op = function[value].op;
                op.is(Properties::IMAGE | Properties::IN_BUFFERS)
            })
            .collect();
        (!accesses.is_empty()).then_some(Self {
            first_lanes,
            accesses,
        })
    }
}

impl Explanation {
    /// `None` for a shader without such a loop. Each that is shown takes several lines, so fewer
    /// are than a table has rows.
    pub(crate) fn waterfalls(&self, rows: usize) -> Option<String> {
        const ROWS_OF_ONE_LOOP: usize = 4;
        let function = &self.record.lowered.main;
        let found = Waterfall::all_in(function);
        if found.is_empty() {
            return None;
        }
        let mut text = format!(
            "Waterfall loops: {}, with a trip for each index that the lanes of a wave have\n",
            found.len()
        );
        let shown = &found[..found.len().min(rows.div_ceil(ROWS_OF_ONE_LOOP))];
        let index_of = |waterfall: &Waterfall| function.args(waterfall.first_lanes[0])[0];
        let chains = self.chains(shown.iter().map(index_of));
        for (waterfall, chain) in shown.iter().zip(chains) {
            let [name, place, op, _] = self.describe(waterfall.accesses[0]);
            let first = [op, name, place].join(" ");
            let others = match waterfall.accesses.len() as u32 - 1 {
                0 => String::new(),
                more => format!(" and {}", counted(more, "other op")),
            };
            let first = printable(&first.split_whitespace().collect::<Vec<_>>().join(" "));
            text += &format!("  Around {first}{others}. Its index is divergent:\n{chain}");
        }
        if shown.len() < found.len() {
            let more = found.len() - shown.len();
            text += &format!("  and {more} more, which `--all` lists\n");
        }
        Some(text)
    }
}
