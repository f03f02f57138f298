//! Checks the rules of the machine IR.

mod flow;
mod operands;

use crate::*;
use shc_support::{Dominance, HashMap, IdVec};

type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

/// A broken rule, and where.
#[derive(Clone, Debug)]
pub struct Violation {
    pub block: BlockId,
    pub inst: Option<InstId>,
    pub rule: String,
}

impl Violation {
    pub fn new(block: BlockId, inst: Option<InstId>, rule: impl Into<String>) -> Self {
        Self {
            block,
            inst,
            rule: rule.into(),
        }
    }

    pub fn describe(&self, program: &Program) -> String {
        let inst = self
            .inst
            .map(|inst| format!(" `{}`:", program.display_inst(inst)));
        format!("{}:{} {}", self.block, inst.unwrap_or_default(), self.rule)
    }
}

/// The rules from selection until pseudo-ops are expanded.
pub fn validate(program: &Program) -> Result<(), Violation> {
    for block in program.blocks.ids() {
        flow::check_block(program, block).map_err(|rule| Violation::new(block, None, rule))?;
    }
    let dominators = [Graph::Logical, Graph::Linear]
        .map(|graph| Dominance::of(program.blocks.len(), |block| program.preds(block, graph)));
    let mut checker = Checker {
        program,
        dominators,
        homes: find_homes(program)?,
        scc: None,
        is_logical: false,
        constructs: HashMap::default(),
    };
    for block in program.blocks.ids() {
        checker.scc = None;
        for (at, &inst) in program.block_insts(block).iter().enumerate() {
            checker
                .check(inst, (block, at))
                .map_err(|rule| Violation::new(block, Some(inst), rule))?;
        }
    }
    Ok(())
}

/// The rules from then on. What the hardware's instructions can take is the encoder's to say.
pub fn validate_expanded(program: &Program) -> Result<(), Violation> {
    for block in program
        .blocks
        .ids()
        .filter(|&block| !program.block_insts(block).is_empty())
    {
        flow::check_ending(program, block).map_err(|rule| Violation::new(block, None, rule))?;
        for &inst in program.block_insts(block) {
            let (op, (defs, srcs)) = (program.op(inst), program.operands(inst));
            let is_plain = |operand: &Operand| {
                operand.is_fixed() || operand.is_off() || operand.bits().is_some()
            };
            let verdict = require(
                defs.iter().chain(srcs).all(is_plain),
                "an operand is not a register or a constant",
            )
            .and(match op {
                Op::Pseudo(op @ (Pseudo::Fence(_) | Pseudo::ConstantAddress)) => {
                    operands::check_pseudo(program, op, defs, srcs)
                }
                _ => require(
                    op.is_branch() || op.hardware().is_some(),
                    "the pseudo-op should have been expanded",
                ),
            });
            verdict.map_err(|rule| Violation::new(block, Some(inst), rule))?;
        }
    }
    Ok(())
}

/// A block, and an index into it.
type Place = (BlockId, usize);

#[derive(Clone, Copy)]
struct Home {
    /// Of the first definition.
    place: Place,
    /// Later definitions bring the same value back, and may do so on any path.
    is_restored: bool,
}

fn find_homes(program: &Program) -> Result<IdVec<Temp, Option<Home>>, Violation> {
    let mut homes: IdVec<Temp, Option<Home>> = IdVec::filled(program.temps.len(), None);
    for block in program.blocks.ids() {
        for (at, &inst) in program.block_insts(block).iter().enumerate() {
            let op = program.op(inst);
            for temp in program.defs(inst).iter().filter_map(|def| def.temp()) {
                let restores = matches!(
                    op,
                    Op::Pseudo(Pseudo::Reload(_) | Pseudo::ParallelCopy | Pseudo::CreateVector)
                );
                if homes[temp].is_some() && !restores {
                    return Err(Violation::new(
                        block,
                        Some(inst),
                        format!("{temp} is defined twice"),
                    ));
                }
                let is_restored = homes[temp].is_some() || op.accesses_slot();
                homes[temp]
                    .get_or_insert(Home {
                        place: (block, at),
                        is_restored,
                    })
                    .is_restored = is_restored;
            }
        }
    }
    Ok(homes)
}

struct Checker<'a> {
    program: &'a Program,
    dominators: [Dominance<BlockId>; 2],
    homes: IdVec<Temp, Option<Home>>,
    scc: Option<Temp>,
    is_logical: bool,
    /// The op that opened each construct, and its block.
    constructs: HashMap<ConstructId, (Pseudo, BlockId)>,
}

impl Checker<'_> {
    fn check(&mut self, inst: InstId, place: Place) -> Verdict {
        let program = self.program;
        let (op, (defs, srcs)) = (program.op(inst), program.operands(inst));
        match op {
            Op::Hardware(op) => operands::check_hardware(program, op, defs, srcs)?,
            Op::Pseudo(op) => operands::check_pseudo(program, op, defs, srcs)
                .and_then(|()| self.check_structure(op, place))?,
        }
        (0..srcs.len()).try_for_each(|index| self.check_source(op, srcs[index], index, place))?;
        let is_written = |def: &Operand| {
            def.bits().is_none()
                && !def.is_undefined()
                && (def.temp().is_none() || program.is_whole(*def))
        };
        require(
            defs.iter().all(is_written),
            "a definition is a whole temp, or a register",
        )?;
        for operand in defs.iter().chain(srcs) {
            require(
                !operand.is_fixed()
                    || operand
                        .reg()
                        .is_some_and(|reg| reg.is_scalar() && !reg.is_sgpr()),
                "an ordinary register must hold a temp",
            )?;
            require(
                operand.linear_index().is_none_or(|index| {
                    index + u32::from(operand.dwords()) <= program.resources.linear_vgprs
                }),
                "`linear_vgprs` is too low",
            )?;
        }
        let is_tied = program.insts[inst].flags.contains(InstFlags::TIED);
        require(
            !is_tied
                || defs.first().zip(srcs.last()).is_some_and(|(def, src)| {
                    def.allocatable().is_some()
                        && def.file() == src.file()
                        && def.dwords() == src.dwords()
                }),
            "a tied source is like its definition",
        )?;
        let per_lane = !op.is_phi()
            && op != Pseudo::StartProgram
            && defs.iter().chain(srcs).any(|operand| operand.is_vector());
        require(
            self.is_logical || !per_lane,
            "vector registers are used outside the logical part",
        )?;
        require(
            !self.is_logical || !defs.iter().any(|def| def.is_exec()),
            "exec is written in the logical part",
        )?;
        self.scc = defs
            .iter()
            .find(|def| def.file() == Some(File::Scc))
            .map_or(self.scc, |def| def.temp());
        self.is_logical =
            (self.is_logical || op == Pseudo::LogicalStart) && op != Pseudo::LogicalEnd;
        Ok(())
    }

    fn check_source(
        &mut self,
        op: Op,
        source: Operand,
        index: usize,
        (block, at): Place,
    ) -> Verdict {
        let Some(temp) = source.temp() else {
            return Ok(());
        };
        require(
            source.first() + source.dwords() <= self.program.temps[temp].dwords(),
            "a source is larger than its temp",
        )?;
        let Some((_, bank)) = source.allocatable() else {
            return require(self.scc == Some(temp), "scc has been overwritten");
        };
        let Home {
            place: (home, defined_at),
            is_restored,
        } = self.homes[temp].ok_or("a source is never defined")?;
        let (user, used_at) = match op {
            Op::Pseudo(Pseudo::Phi) => {
                (self.program.preds(block, Graph::Logical)[index], usize::MAX)
            }
            Op::Pseudo(Pseudo::LinearPhi) => {
                (self.program.preds(block, Graph::Linear)[index], usize::MAX)
            }
            _ => (block, at),
        };
        let dominates = if home == user {
            defined_at < used_at
        } else {
            self.dominators[bank.graph() as usize].holds(home, user)
        };
        require(
            dominates || is_restored,
            "a definition does not dominate its use",
        )
    }

    fn check_structure(&mut self, op: Pseudo, (block, at): Place) -> Verdict {
        require(
            op != Pseudo::StartProgram || (block, at) == (BlockId(0), 0),
            "it must come first",
        )?;
        let Some(Construct { id: construct, .. }) = op.construct() else {
            return Ok(());
        };
        require(
            !self.is_logical && construct.0 < 1 << 24,
            "it stands outside the logical part, and names a construct",
        )?;
        let opener = match op {
            Pseudo::If(_) | Pseudo::Enter(_) => {
                return require(
                    self.constructs.insert(construct, (op, block)).is_none(),
                    "its construct is opened twice",
                );
            }
            Pseudo::Else(of) | Pseudo::EndIf(of) => Pseudo::If(of),
            _ => Pseudo::Enter(op.construct().unwrap_or_default()),
        };
        let is_open = |&(by, entry): &(Pseudo, BlockId)| {
            by == opener
                && entry < block
                && self.dominators[Graph::Linear as usize].holds(entry, block)
        };
        require(
            self.constructs.get(&construct).is_some_and(is_open),
            "its construct is not open",
        )
    }
}
