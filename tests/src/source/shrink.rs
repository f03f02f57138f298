//! Makes a failing source program smaller, by deleting statements and handoffs.

use super::tree::*;

/// Deletes all that `fails` does not need, outer statements before those in them.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    let mut kept = 0;
    loop {
        let mut smaller = program.clone();
        let mut deleter = Deleter { to_skip: kept };
        let is_deleted = deleter.in_phases(&mut smaller.phases)
            || smaller
                .functions
                .iter_mut()
                .rev()
                .any(|function| deleter.in_block(&mut function.body));
        if !is_deleted {
            return program;
        }
        if fails(&smaller) {
            program = smaller;
        } else {
            kept += 1;
        }
    }
}

/// Passes over some candidates and deletes the next. Each method says whether it has.
struct Deleter {
    to_skip: usize,
}

impl Deleter {
    fn is_due(&mut self) -> bool {
        self.to_skip
            .checked_sub(1)
            .map(|fewer| self.to_skip = fewer)
            .is_none()
    }

    /// Barriers stay, or the program would race.
    fn in_phases(&mut self, phases: &mut [Phase]) -> bool {
        phases.iter_mut().any(|phase| {
            let may_go = matches!(phase, Phase::Handoff(_))
                || matches!(phase, Phase::Work(block) if block.len() > 1);
            if may_go && self.is_due() {
                *phase = Phase::Work(Block::new());
                return true;
            }
            match phase {
                Phase::Work(block) => self.in_block(block),
                Phase::Repeat { phases, .. } => self.in_phases(phases),
                Phase::Barrier(_) | Phase::Handoff(_) => false,
            }
        })
    }

    fn in_block(&mut self, block: &mut Block) -> bool {
        for index in 0..block.len() {
            if self.is_due() {
                block.remove(index);
                return true;
            }
            if inner_blocks(&mut block[index])
                .into_iter()
                .any(|inner| self.in_block(inner))
            {
                return true;
            }
        }
        false
    }
}

fn inner_blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Let(_, body) => vec![body],
        Statement::If(_, then, otherwise) => vec![then, otherwise],
        Statement::Switch(_, cases) => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop(counted) => match &mut **counted {
            Loop {
                test: Test::After(head),
                body,
                ..
            } => vec![head, body],
            Loop { body, .. } => vec![body],
        },
        _ => Vec::new(),
    }
}
