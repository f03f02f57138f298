//! Small rewrites that need to know the registers.
//!
//! Requires: pseudo-ops are lowered, and the `dies` flags are those of the allocation.
//! Ensures:  the same results, from fewer or shorter instructions.

use shc_isa::{Flags, Mods, Op as Hw, Reg, Unit};
use shc_machine::{InstId, Operand, Program};

#[derive(Default)]
pub struct Peephole {
    insts: Vec<InstId>,
}

impl Peephole {
    pub fn run(&mut self, program: &mut Program) {
        for block in program.blocks.ids() {
            self.insts.clear();
            for at in 0..program.block_insts(block).len() {
                let mut inst = program.block_insts(block)[at];
                while let Some(&previous) = self.insts.last()
                    && let Some(joined) = compare_into_exec(program, previous, inst)
                        .or_else(|| write_exec_directly(program, previous, inst))
                {
                    self.insts.pop();
                    inst = joined;
                }
                accumulate_in_place(program, inst).or_else(|| shorten_constant(program, inst));
                self.insts.push(inst);
            }
            branch_on_vcc(program, &mut self.insts);
            program.set_insts(block, &self.insts);
        }
    }
}

/// Whether `source` is the last read of exactly what `def` wrote.
fn consumes(source: Operand, def: Operand) -> bool {
    source.dies() && source.dying(false) == def.dying(false)
}

/// A mask that is made only to be moved into exec can be made there.
fn write_exec_directly(program: &mut Program, maker: InstId, mover: InstId) -> Option<InstId> {
    let exec = Operand::exec(program.config);
    let (&[to], &[from]) = program.operands(mover) else {
        return None;
    };
    let is_move = matches!(program.op(mover).hardware()?, Hw::s_mov_b32 | Hw::s_mov_b64);
    let info = program.op(maker).hardware()?.info();
    let plain = info.unit() == Unit::Salu
        && !info.is(Flags::READS_DEF)
        && !info.writes.contains(shc_isa::Implicit::EXEC);
    (is_move && to == exec && plain && consumes(from, *program.defs(maker).first()?)).then(|| {
        program.operands_mut(maker).0[0] = exec;
        maker
    })
}

/// `exec = compare & exec` is what `v_cmpx` does, and a compare leaves the bits of inactive lanes 0 anyway.
fn compare_into_exec(program: &mut Program, compare: InstId, user: InstId) -> Option<InstId> {
    let exec = Operand::exec(program.config);
    let (defs, srcs) = program.operands(user);
    if defs.first() != Some(&exec) || defs[1..].iter().any(|scc| !scc.dies()) {
        return None;
    }
    let mut op = program.op(compare).hardware()?;
    let mask = match (program.op(user).hardware()?, srcs) {
        (Hw::s_mov_b32 | Hw::s_mov_b64, &[mask]) => mask,
        (Hw::s_and_b32 | Hw::s_and_b64, &[old, mask]) if old.is_exec() => mask,
        (Hw::s_andn2_b32 | Hw::s_andn2_b64, &[old, mask]) if old.is_exec() => {
            op = op.info().compare?.inverse?;
            mask
        }
        _ => return None,
    };
    let op = op
        .info()
        .compare?
        .to_exec
        .filter(|op| op.exists_on(program.config.target))?;
    let (&[result], &[a, b]) = program.operands(compare) else {
        return None;
    };
    consumes(mask, result).then(|| {
        let written = if program.config.info().cmpx_writes_mask {
            result.dying(true)
        } else {
            Operand::OFF
        };
        let fused = program.new_inst(op, &[written, exec], &[a, b]);
        program.insts[fused].modifiers = program.insts[compare].modifiers;
        fused
    })
}

/// A uniform branch on a compare in vcc needs no `and` with exec, as the bits of inactive lanes are 0 already.
fn branch_on_vcc(program: &mut Program, insts: &mut Vec<InstId>) -> Option<()> {
    let &[.., compare, and, branch] = &insts[..] else {
        return None;
    };
    let (&[result, _], &[mask, exec]) = program.operands(and) else {
        return None;
    };
    let is_test = matches!(program.op(and).hardware()?, Hw::s_and_b32 | Hw::s_and_b64)
        && exec.is_exec()
        && result.dies();
    let is_clean = program.op(compare).hardware()?.info().compare.is_some()
        && program.defs(compare).first()?.reg() == Some(Reg::VCC);
    let on_scc = program.srcs(branch).first()?.reg() == Some(Reg::SCC);
    (is_test && is_clean && on_scc && mask.reg() == Some(Reg::VCC)).then(|| {
        program.operands_mut(branch).1[0] = mask;
        insts.remove(insts.len() - 2);
    })
}

/// A multiply-add whose addend is in its result's register has a form of half the size.
fn accumulate_in_place(program: &mut Program, inst: InstId) -> Option<()> {
    let op = program.op(inst).hardware()?;
    let short = op
        .info()
        .accumulating
        .filter(|short| short.short_form(program.config.target).is_some())?;
    let plain = program.insts[inst].mods() == Mods::default();
    let (&mut [result], [a, b, addend]) = program.operands_mut(inst) else {
        return None;
    };
    (plain && result.reg() == addend.reg() && (a.is_vector() || b.is_vector())).then(|| {
        if !b.is_vector() {
            std::mem::swap(a, b);
        }
    })?;
    program.insts[inst].op = short.into();
    Some(())
}

/// A scalar move of a constant of 16 bits needs no literal word.
fn shorten_constant(program: &mut Program, inst: InstId) -> Option<()> {
    let bits = program
        .srcs(inst)
        .first()
        .filter(|_| program.op(inst) == Hw::s_mov_b32)?
        .bits()?;
    let short = i16::try_from(bits as i32)
        .ok()
        .filter(|_| !shc_isa::Type::B32.is_inline(bits))?;
    let inst = &mut program.insts[inst];
    inst.op = Hw::s_movk_i32.into();
    inst.modifiers = shc_machine::Modifiers::Immediate(short.into());
    inst.operands.len = 1;
    Some(())
}
