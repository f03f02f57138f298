//! Checks the rules of the machine IR.
//!
//! Text and outside passes can bring any program, and the passes do not defend themselves. So all
//! that a pass takes for granted is a rule here, and a program that passes cannot make one panic.
//! What depends on the options, such as a register limit, the pass itself refuses.
//!
//! | File        | Rules about                                                  |
//! |-------------|--------------------------------------------------------------|
//! | `resources` | The registers that the program counts                        |
//! | `flow`      | The shape of blocks, of the two graphs and of loops          |
//! | `graphics`  | What only some stages may have, exports and helper lanes     |
//! | `hardware`  | The operands of hardware instructions                        |
//! | `image`     | Addresses and channels of image and typed buffer ops         |
//! | `pseudo`    | The phases and operands of pseudo-ops                        |
//! | `registers` | scc, m0, exec and the other registers that hold no temp      |
//! | `structure` | The constructs that exec lowering reads                      |
//! | `temps`     | Where temps are defined and read                             |

mod flow;
mod graphics;
mod hardware;
mod image;
mod pseudo;
mod registers;
mod resources;
mod structure;
mod temps;

use crate::{BlockId, InstId, Op, Operand, Program};
use flow::Graphs;
use registers::FixedRegisters;
use std::borrow::Cow;
use structure::Constructs;
use temps::Temps;

/// Nothing, or the rule that is broken.
type Verdict = Result<(), Cow<'static, str>>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule.into()) }
}

/// A broken rule, and where.
#[derive(Clone, Debug)]
pub struct Violation {
    /// The block that breaks it, or the first block for a rule about the whole program.
    pub block: BlockId,
    /// The instruction, if one is at fault.
    pub inst: Option<InstId>,
    /// What is wrong, as a clause.
    pub rule: String,
}

impl Violation {
    /// A violation at this place.
    pub fn new(block: BlockId, inst: Option<InstId>, rule: impl Into<String>) -> Self {
        Self {
            block,
            inst,
            rule: rule.into(),
        }
    }

    /// The rule with its block and the text of its instruction.
    pub fn describe(&self, program: &Program) -> String {
        let inst = self
            .inst
            .map(|inst| format!(" `{}`:", program.display_inst(inst)));
        format!("{}:{} {}", self.block, inst.unwrap_or_default(), self.rule)
    }
}

/// Where an instruction stands. Places compare in layout order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    block: BlockId,
    index: usize,
}

/// The part of a block that an instruction is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// Before `p_logical_start`, which is all of a block that no lane can be in.
    Top,
    Logical,
    /// After `p_logical_end`.
    Bottom,
}

/// The rules from selection until pseudo-ops are expanded.
pub fn validate(program: &Program) -> Result<(), Violation> {
    resources::check(program).map_err(|rule| Violation::new(BlockId(0), None, rule))?;
    // The other rules walk the graphs, so those must be sound first.
    let mut graphs = Graphs::check(program)?;
    let mut temps = Temps::find(program)?;
    let mut constructs = Constructs::default();
    for block in program.blocks.ids() {
        let mut fixed = FixedRegisters::at_start_of_block();
        constructs.start_block(program, block);
        for (index, &inst) in program.block_insts(block).iter().enumerate() {
            let place = Place { block, index };
            check_operands(program, inst)
                .and_then(|()| temps.check(inst, place, &mut graphs))
                .and_then(|()| constructs.check(program, inst, place, fixed.part(), &graphs))
                .and_then(|()| fixed.check(program, inst))
                .map_err(|rule| Violation::new(block, Some(inst), rule))?;
        }
    }
    Ok(())
}

fn check_operands(program: &Program, inst: InstId) -> Verdict {
    graphics::check(program, inst)?;
    match program.op(inst) {
        Op::Hardware(op) => hardware::check(program, inst, op),
        Op::Pseudo(op) => pseudo::check(program, inst, op),
    }
}

/// The rules from then on. What the hardware's instructions can take is the encoder's to say.
pub fn validate_expanded(program: &Program) -> Result<(), Violation> {
    resources::check(program).map_err(|rule| Violation::new(BlockId(0), None, rule))?;
    // Blocks that nothing reaches any more are left empty.
    let has_code = |&block: &BlockId| !program.block_insts(block).is_empty();
    for block in program.blocks.ids().filter(has_code) {
        flow::check_expanded(program, block).map_err(|rule| Violation::new(block, None, rule))?;
        for &inst in program.block_insts(block) {
            check_expanded(program, inst)
                .map_err(|rule| Violation::new(block, Some(inst), rule))?;
        }
    }
    Ok(())
}

fn check_expanded(program: &Program, inst: InstId) -> Verdict {
    let (defs, srcs) = program.operands(inst);
    let is_register = |operand: &Operand| operand.is_fixed() || operand.is_off();
    require(
        defs.iter().all(is_register)
            && srcs
                .iter()
                .all(|src| is_register(src) || src.bits().is_some()),
        "an operand is not a register or a constant",
    )?;
    graphics::check(program, inst)?;
    match program.op(inst) {
        Op::Hardware(op) => match op.info().image {
            Some(image) => image::check_operands(program, inst, op, image),
            None => hardware::check_counts(op, defs, srcs),
        },
        Op::Pseudo(op) => pseudo::check(program, inst, op),
    }
}
