//! The optimiser. Its own sweeps restructure: each runs only if the plans show something for it to do, and a shader
//! from the SPIR-V reader often needs none. The passes that want the final instructions run with lowering.
//!
//! Requires: valid NIR without calls.
//! Ensures:  valid NIR of the same meaning.

pub mod atomics;
mod flatten;
pub mod merge;
pub mod pack;
pub mod place;
mod unroll;

use crate::Context;
use crate::registers::Registers;
use crate::replay::{Old, Pass, Plain, Unrolling};
use flatten::Flattening;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use unroll::Unroller;

/// Unrolling makes indices and the bounds of other loops constant, which the next sweep can use.
const MOST_SWEEPS: usize = 4;

#[derive(Default)]
pub struct Buffers {
    flattening: Flattening,
    unroller: Unroller,
}

struct Restructuring<'a> {
    buffers: &'a mut Buffers,
    registers: &'a mut Registers,
    has_unrolled: bool,
}

pub fn optimize(context: &mut Context, shader: &mut Shader) -> Result<(), Diagnostic> {
    let Context {
        replay,
        registers,
        optimizing: buffers,
        ..
    } = context;
    (replay.s.verbatim, replay.s.expansion, replay.only_tidies) = (false, None, false);
    let mut has_unrolled = true;
    for _ in 0..MOST_SWEEPS {
        replay.live.compute(&shader.main);
        registers.plan(shader, &replay.live, false)?;
        buffers.flattening.plan(&shader.main, &replay.live);
        buffers.unroller.plan(shader, &replay.live);
        let has_work = !shader.main.is_simplified
            || registers.promotes_any()
            || buffers.flattening.flattens_any(&replay.live)
            || buffers.unroller.foresees_any(has_unrolled)
            || replay.can_restructure(&shader.main);
        if !has_work {
            break;
        }
        let mut pass = Restructuring {
            buffers,
            registers,
            has_unrolled: false,
        };
        replay.run(shader, &mut pass)?;
        has_unrolled = pass.has_unrolled;
    }
    Ok(())
}

impl Pass for Restructuring<'_> {
    #[inline]
    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        if !old[value].op.is(Properties::IN_REGISTERS) {
            return Plain.rewrite(s, old, value, args);
        }
        let scratch = |s: &mut Simplifier, op, ty, args: &[Value], memory| {
            s.inst(op, ty, args, Attrs::Memory(memory))
        };
        Ok(self.registers.rewrite(s, old, value, args, scratch))
    }

    fn flattens(&self, id: ConstructId) -> bool {
        self.buffers.flattening.flattens(id)
    }

    fn unrolling(&mut self, s: &Simplifier, old: &Old, id: ConstructId) -> Option<Unrolling> {
        self.buffers
            .unroller
            .decide(s, old, id)
            .inspect(|_| self.has_unrolled = true)
    }
}
