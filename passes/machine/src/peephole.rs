//! Small rewrites of neighbouring instructions, which need to know the registers.
//!
//! This is peephole optimisation in its first sense (McKeeman, 1965): a window of two or three
//! instructions slides over each block. A joined instruction is tried again with the one before it,
//! so rules build on each other:
//!
//! ```text
//! vcc = v_cmp_lt_u32 7, v[0]           vcc = v_cmp_lt_u32 7, v[0]
//! s[0-1] = s_and_b64 exec, vcc    =>   exec = s_and_b64 exec, vcc   =>   exec = v_cmpx_lt_u32 ...
//! exec = s_mov_b64 s[0-1]
//! ```
//!
//! Each rule matches first and changes last, and its comment says why the results stay the same.
//! Several rest on one hardware fact: a vector compare writes 0 for each inactive lane.
//!
//! Requires: `expand` has run, and the `dies` flags mark last reads and unused results.
//! Ensures:  the program gives the same results, from fewer or shorter instructions.
//! Cost:     one sweep.

use shc_isa::{Flags, Implicit, Mods, Op as Hw, Reg, Type, Unit};
use shc_machine::{InstId, Modifiers, Operand, Program};

/// The pass `peephole`, with the memory that it keeps between shaders.
#[derive(Default)]
pub struct Peephole {
    /// The block so far.
    insts: Vec<InstId>,
}

impl Peephole {
    /// Applies every rule wherever it fits.
    pub fn run(&mut self, program: &mut Program) {
        for block in program.blocks.ids() {
            self.insts.clear();
            for at in 0..program.block_insts(block).len() {
                let mut inst = program.block_insts(block)[at];
                while let Some(&previous) = self.insts.last()
                    && let Some(joined) = compare_into_exec(program, previous, inst)
                        .or_else(|| write_directly(program, previous, inst))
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

/// With `?`, gives a rule up unless the condition holds.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Whether `source` is the last read of exactly what `def` wrote.
fn consumes(source: Operand, def: Operand) -> bool {
    source.dies() && source.dying(false) == def.dying(false)
}

/// A value that is made only to be moved into exec or m0 can be made there.
fn write_directly(program: &mut Program, maker: InstId, mover: InstId) -> Option<InstId> {
    let exec = Operand::exec(program.config);
    let (&[to], &[from]) = program.operands(mover) else {
        return None;
    };
    require(to == exec || to.is_m0())?;
    require(matches!(
        program.op(mover).hardware()?,
        Hw::s_mov_b32 | Hw::s_mov_b64
    ))?;
    require(consumes(from, *program.defs(maker).first()?))?;
    let info = program.op(maker).hardware()?.info();
    require(info.unit() == Unit::Salu)?;
    // The one would read exec in place of its old result, and the other would write exec twice.
    require(!info.is(Flags::READS_DEF) && !info.writes.contains(Implicit::EXEC))?;

    let (defs, _) = program.operands_mut(maker);
    defs[0] = to;
    Some(maker)
}

/// `v_cmpx` does `exec = compare & exec`, or just `exec = compare`, as inactive lanes get 0.
fn compare_into_exec(program: &mut Program, compare: InstId, user: InstId) -> Option<InstId> {
    let exec = Operand::exec(program.config);
    let ([written, flags @ ..], srcs) = program.operands(user) else {
        return None;
    };
    // `v_cmpx` does not set scc.
    require(*written == exec && flags.iter().all(|scc| scc.dies()))?;
    let test = program.op(compare).hardware()?;
    let (test, mask) = match (program.op(user).hardware()?, srcs) {
        (Hw::s_mov_b32 | Hw::s_mov_b64, &[mask]) => (test, mask),
        (Hw::s_and_b32 | Hw::s_and_b64, &[old, mask]) if old.is_exec() => (test, mask),
        // Among the active lanes, those that fail a test are those that pass its inverse.
        (Hw::s_andn2_b32 | Hw::s_andn2_b64, &[old, mask]) if old.is_exec() => {
            (test.info().compare?.inverse?, mask)
        }
        _ => return None,
    };
    let cmpx = test.info().compare?.to_exec?;
    require(cmpx.exists_on(program.config.target))?;
    let (&[result], &[a, b]) = program.operands(compare) else {
        return None;
    };
    require(consumes(mask, result))?;

    // Where `v_cmpx` has to write a mask as well, that goes to the register which has just died.
    let unused_mask = if program.config.info().cmpx_writes_mask {
        result.dying(true)
    } else {
        Operand::OFF
    };
    let fused = program.new_inst(cmpx, &[unused_mask, exec], &[a, b]);
    program.insts[fused].modifiers = program.insts[compare].modifiers;
    Some(fused)
}

/// `vcc & exec` is `vcc` straight after a compare, so a branch on its scc can test vcc itself.
fn branch_on_vcc(program: &mut Program, insts: &mut Vec<InstId>) -> Option<()> {
    let &[.., compare, and, branch] = &insts[..] else {
        return None;
    };
    let (&[result, _scc], &[mask, exec]) = program.operands(and) else {
        return None;
    };
    require(matches!(
        program.op(and).hardware()?,
        Hw::s_and_b32 | Hw::s_and_b64
    ))?;
    require(mask.reg() == Some(Reg::VCC) && exec.is_exec() && result.dies())?;
    require(program.op(compare).hardware()?.info().compare.is_some())?;
    require(program.defs(compare).first()?.reg() == Some(Reg::VCC))?;
    require(program.srcs(branch).first()?.reg() == Some(Reg::SCC))?;

    let (_, tested) = program.operands_mut(branch);
    tested[0] = mask;
    insts.remove(insts.len() - 2);
    Some(())
}

/// A multiply-add whose addend is in its result's register has a form of half the size.
fn accumulate_in_place(program: &mut Program, inst: InstId) -> Option<()> {
    let short = program.op(inst).hardware()?.info().accumulating?;
    require(short.short_form(program.config.target).is_some())?;
    // The short encoding has no room for modifiers, and its second factor must be a VGPR.
    require(program.insts[inst].mods() == Mods::default())?;
    let (&mut [result], [a, b, addend]) = program.operands_mut(inst) else {
        return None;
    };
    require(result.reg() == addend.reg())?;
    require(a.is_vector() || b.is_vector())?;

    if !b.is_vector() {
        std::mem::swap(a, b);
    }
    program.insts[inst].op = short.into();
    Some(())
}

/// `s_movk_i32` holds a signed constant of 16 bits in its own word, and so needs no literal.
fn shorten_constant(program: &mut Program, inst: InstId) -> Option<()> {
    require(program.op(inst) == Hw::s_mov_b32)?;
    let bits = program.srcs(inst).first()?.bits()?;
    let short = i16::try_from(bits as i32).ok()?;
    require(!Type::B32.is_inline(bits))?;

    let inst = &mut program.insts[inst];
    inst.op = Hw::s_movk_i32.into();
    inst.modifiers = Modifiers::Immediate(short.into());
    // Only the result is left.
    inst.operands.len = 1;
    Some(())
}
