//! Leads each line of the final assembly back to its block and its machine instruction.
//!
//! The last stage only adds instructions, so what it was given is found again in order. Before
//! that, pairing for VOPD may have moved an instruction within its block, and exchanged its
//! sources.

use crate::record::Record;
use shc::Binary;
use shc::research::isa::{self, Flags, Item};
use shc::research::machine::{BlockId, InstId};
use std::collections::VecDeque;

pub struct Line {
    pub text: String,
    /// A label has none.
    pub item: Option<Item>,
    pub block: BlockId,
    /// One for each half of a VOPD pair; none for a wait, a hint or a branch.
    pub origins: Vec<InstId>,
}

pub fn lines(binary: &Binary, record: &Record) -> Vec<Line> {
    let mut given = given(record);
    let mut words = binary.code();
    let mut lines = Vec::new();
    for text in binary.assembly().lines() {
        // What was added belongs with the instruction that it is there for, which is the next.
        let block = given
            .front()
            .map_or(BlockId(record.finished.blocks.len() as u32 - 1), |next| {
                next.block
            });
        let mut line = Line {
            text: text.replace('\t', "    "),
            item: None,
            block,
            origins: Vec::new(),
        };
        if text.starts_with('\t') {
            let (item, length) =
                isa::decode(words, binary.config).expect("the compiler's own code decodes");
            for inst in item.insts() {
                let found = given.pop_front_if(|next| next.op == inst.op);
                line.origins.extend(found.and_then(|found| found.origin));
            }
            line.item = Some(item);
            words = &words[length..];
        }
        lines.push(line);
    }
    lines
}

struct Given {
    op: isa::Op,
    block: BlockId,
    origin: Option<InstId>,
}

/// Without the waits, which the last stage may merge.
fn given(
    Record {
        finished,
        code,
        origins,
        ..
    }: &Record,
) -> VecDeque<Given> {
    let mut given = VecDeque::new();
    for block in finished.blocks.ids() {
        let hardware = |&inst: &InstId| Some((inst, finished.op(inst).hardware()?));
        let mut unseen: VecDeque<_> = finished
            .block_insts(block)
            .iter()
            .filter_map(hardware)
            .collect();
        let lines = code.block(block.0 as usize);
        let items: Vec<Item> = lines
            .map(|at| code.item(&code.lines[at as usize]))
            .collect();
        let insts = items.iter().flat_map(Item::insts);
        for inst in insts.filter(|inst| !inst.op.is(Flags::WAIT)) {
            let is_same = |&(candidate, op): &(InstId, isa::Op)| {
                let result = finished.defs(candidate).first().and_then(|def| def.reg());
                (op == inst.op || op.info().commuted == Some(inst.op))
                    && (inst.defs[0].is_none() || inst.defs[0].as_reg() == result)
            };
            let found = unseen
                .iter()
                .position(is_same)
                .and_then(|at| unseen.remove(at));
            given.push_back(Given {
                op: inst.op,
                block,
                origin: found.map(|(it, _)| origins.before_expansion(it)),
            });
        }
    }
    given
}
