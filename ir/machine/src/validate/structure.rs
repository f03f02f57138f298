//! The constructs that the structure ops mark, as exec lowering needs them.

use super::flow::Graphs;
use super::{Part, Place, Verdict, require};
use crate::{BlockId, Construct, ConstructId, File, Graph, InstId, Op, Program, Pseudo, Shape};
use shc_support::HashMap;

/// Exec lowering keeps a table with a row for each id.
const MOST_CONSTRUCTS: u32 = 1 << 24;

/// A construct that has been opened.
struct Progress {
    entry: BlockId,
    /// Its latest structure op, and the block of that.
    last: Pseudo,
    last_block: BlockId,
}

/// A block, and the first of its linear predecessors.
struct Arrival {
    block: BlockId,
    from: BlockId,
}

#[derive(Default)]
pub struct Constructs {
    opened: HashMap<ConstructId, Progress>,
    /// Of the blocks so far, those that are reached from further back than any later one is. Both
    /// fields rise along this list.
    furthest: Vec<Arrival>,
}

impl Constructs {
    pub fn start_block(&mut self, program: &Program, block: BlockId) {
        if let Some(&from) = program.preds(block, Graph::Linear).first() {
            while self
                .furthest
                .pop_if(|earlier| earlier.from >= from)
                .is_some()
            {}
            self.furthest.push(Arrival { block, from });
        }
    }

    pub fn check(
        &mut self,
        program: &Program,
        inst: InstId,
        place: Place,
        part: Part,
        graphs: &Graphs,
    ) -> Verdict {
        let Op::Pseudo(op) = program.op(inst) else {
            return Ok(());
        };
        let block = place.block;
        if op == Pseudo::StartProgram {
            return require(place == Place::default(), "it must come first");
        }
        if op == Pseudo::Phi && program.defs(inst)[0].file() == Some(File::Mask) {
            return check_mask_phi(program, block);
        }
        let Some(construct) = op.construct() else {
            return Ok(());
        };
        require(
            part != Part::Logical && construct.id.0 < MOST_CONSTRUCTS,
            "it stands outside the logical part, and names a construct",
        )?;
        if matches!(op, Pseudo::If(_) | Pseudo::Enter(_)) {
            let progress = Progress {
                entry: block,
                last: op,
                last_block: block,
            };
            return require(
                self.opened.insert(construct.id, progress).is_none(),
                "its construct is opened twice",
            );
        }

        let progress = self
            .opened
            .get_mut(&construct.id)
            .ok_or("its construct is not open")?;
        require(
            progress.last.construct() == Some(construct),
            "its construct was opened with another shape",
        )?;
        require(
            may_follow(op, progress.last, construct),
            "its construct is not open",
        )?;
        require(
            progress.last_block < block,
            "its block has another op of the construct",
        )?;
        progress.last = op;
        progress.last_block = block;

        let entry = progress.entry;
        // The masks that `entry` defines must be valid in every block up to this one.
        let inside = self
            .furthest
            .partition_point(|arrival| arrival.block <= entry);
        require(
            self.furthest
                .get(inside)
                .is_some_and(|arrival| arrival.from >= entry),
            "the wave can enter its construct without opening it",
        )?;
        if matches!(op, Pseudo::Exit(_)) {
            // The lanes are gathered at the end of the logical part.
            return require(part == Part::Bottom, "it follows the logical part");
        }
        require(
            !graphs.enters_loop(entry, block),
            "its construct was opened outside its loop",
        )?;
        let ends = matches!(op, Pseudo::EndIf(_) | Pseudo::Rejoin(_));
        let mut preds = program.preds(block, Graph::Logical).iter();
        require(
            !ends
                || !has_mask_phis(program, block)
                || preds.all(|&pred| entry < pred && pred < block),
            "a phi of lane masks has a source from outside the construct",
        )
    }
}

/// An if is `p_if`, `p_else`, `p_endif`. A loop is `p_enter`, any number of `p_exit`, `p_rejoin`.
fn may_follow(op: Pseudo, last: Pseudo, construct: Construct) -> bool {
    match (last, op) {
        (Pseudo::If(_), Pseudo::Else(_) | Pseudo::EndIf(_)) => true,
        (Pseudo::Else(_), Pseudo::EndIf(_)) => construct.shape != Shape::OneSided,
        (Pseudo::Enter(_) | Pseudo::Exit(_), Pseudo::Exit(_) | Pseudo::Rejoin(_)) => true,
        _ => false,
    }
}

fn has_mask_phis(program: &Program, block: BlockId) -> bool {
    program.phis(block).iter().any(|&phi| {
        program.op(phi) == Pseudo::Phi && program.defs(phi)[0].file() == Some(File::Mask)
    })
}

/// The op that ends the construct defines the phi's result, so it must precede every reader.
fn check_mask_phi(program: &Program, block: BlockId) -> Verdict {
    let insts = program.block_insts(block);
    let first = insts.partition_point(|&inst| program.op(inst).is_phi());
    require(
        matches!(
            program.op(insts[first]),
            Op::Pseudo(Pseudo::EndIf(_) | Pseudo::Rejoin(_))
        ),
        "lane masks join on the logical graph only just before `p_endif` or `p_rejoin`",
    )
}
