//! Restructuring: unrolls loops, flattens ifs into selects, turns early exits into nested ifs, and
//! promotes arrays and tables whose indices have become constant to SSA values.
//!
//! ```text
//! for i in 0..2 {
//!     if a[i] > x { x = a[i] }          x1 = bcsel (a0 > x0), a0, x0
//! }                                     x2 = bcsel (a1 > x1), a1, x1
//! ```
//!
//! These are one pass because each feeds the others, and a sweep does them all for the price of
//! one: unrolling makes an index constant, promotion then takes the array out of an arm, and the
//! arm can then be flattened. A sweep runs only if the plans show something for it to do, and a
//! shader from the SPIR-V reader often needs none.
//!
//! Requires: valid NIR. Calls are inlined first.
//! Ensures:  valid NIR of the same meaning, in which every instruction has been simplified.

mod flatten;
mod tables;
mod unroll;

use super::inline_calls;
use crate::replay::{Mode, Old, Pass, Plain, Registers, StayingArrays, Unrolling};
use crate::{Context, Options};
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
    constant_data: &'a [u8],
    has_unrolled: bool,
}

impl Context {
    /// Simplifies the instructions and the control flow, if [`Options::optimize`] is set.
    pub fn restructure(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        if !options.optimize {
            return Ok(());
        }
        // Only `shc opt` can order a pass that plans before this one.
        if let Some(changed) = self.with_plans_carried_out(shader) {
            *shader = changed;
        }
        self.restart();
        shader.info.wave_size = Some(options.config.wave_size);
        inline_calls(shader)?;

        let replay = &mut self.replay;
        let registers = &mut self.registers;
        let buffers = &mut self.restructuring;
        replay.set_mode(Mode::Simplifying);
        replay.s.expansion = None;
        // A loop that only might unroll is tried at first, and again after any sweep that has
        // unrolled one, since that may have made its bounds known. So are ifs that might join.
        let mut is_worth_trying = true;
        for _ in 0..MOST_SWEEPS {
            replay.live.compute(&shader.main);
            registers.plan(shader, &replay.live, StayingArrays::Indexed)?;
            buffers.flattening.plan(&shader.main, &replay.live);
            buffers.unroller.plan(shader, &replay.live);
            let has_work = !shader.main.is_simplified
                || registers.promotes_any()
                || buffers.flattening.flattens_any(&replay.live)
                || buffers.unroller.will_unroll()
                || is_worth_trying && buffers.unroller.might_unroll()
                || is_worth_trying && buffers.flattening.might_join()
                || replay.can_restructure(&shader.main);
            if !has_work {
                break;
            }
            let constant_data = std::mem::take(&mut shader.info.constant_data);
            let mut pass = Restructuring {
                buffers,
                registers,
                constant_data: &constant_data,
                has_unrolled: false,
            };
            let outcome = replay.run(shader, &mut pass);
            is_worth_trying = pass.has_unrolled;
            shader.info.constant_data = constant_data;
            outcome?;
        }
        Ok(())
    }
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
        if old[value].op == Op::LoadConstant
            && let Some(entry) = tables::look_up(s, self.constant_data, &old[value], args[0])
        {
            return Ok(entry);
        }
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

    fn joins_inner_if(&self, id: ConstructId) -> bool {
        self.buffers.flattening.joins_inner_if(id)
    }

    fn unrolling(&mut self, s: &Simplifier, old: &Old, id: ConstructId) -> Option<Unrolling> {
        self.buffers
            .unroller
            .decide(s, old, id)
            .inspect(|_| self.has_unrolled = true)
    }
}
