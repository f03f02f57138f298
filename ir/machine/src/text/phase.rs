//! Tells a text's phase from what it holds, and from its `after_pass:` line.

use super::{Fault, Parsed};
use crate::{Form, InstId, Op, Phase, Program, Pseudo};
use shc_support::IdVec;

/// Passes that leave no machine IR. A line that names one says nothing about the text.
const OTHER_PASSES: [&str; 6] = ["read", "optimize", "link", "lower", "divergence", "emit"];

/// What the program plainly is overrules a line that an edit has made stale.
pub fn settle<'a>(program: &Program, line: Option<&'a str>) -> Parsed<'a, Phase> {
    let apparent = apparent(program);
    let Some(name) = line.filter(|name| !name.is_empty() && !OTHER_PASSES.contains(name)) else {
        return Ok(apparent);
    };
    let stated = Phase::named(name).ok_or_else(|| {
        let hint = shc_support::nearest(name, Phase::ALL.map(Phase::name))
            .map(|near| format!("; did you mean `{near}`?"));
        let hint = hint.unwrap_or_default();
        Fault(name, format!("there is no pass `{name:.40}`{hint}"))
    })?;
    let is_later_in_same_form = stated.form() == apparent.form() && stated >= apparent;
    // A program without divergent control flow looks the same before `exec` as after it.
    let awaits_exec = stated.form() == Form::Structured && apparent == Phase::Exec;
    Ok(if is_later_in_same_form || awaits_exec {
        stated
    } else {
        apparent
    })
}

/// The earliest phase that the program shows itself to have reached.
fn apparent(program: &Program) -> Phase {
    let insts = || {
        let blocks = program.blocks.ids();
        blocks.flat_map(|block| program.block_insts(block)).copied()
    };
    let has = |test: fn(Op) -> bool| insts().any(|inst| test(program.op(inst)));
    // The launch arguments have their registers from the start.
    let has_registers = insts()
        .filter(|&inst| program.op(inst) != Pseudo::StartProgram)
        .flat_map(|inst| program.defs(inst))
        .any(|def| def.allocatable().is_some() && def.reg().is_some());

    if !has(|op| op == Pseudo::LogicalStart) {
        Phase::Expand
    } else if has(Op::awaits_exec_pass) {
        Phase::Select
    } else if has_registers || program.resources.registers != Default::default() {
        Phase::Allocate
    } else if has(Op::accesses_slot) || restores_a_temp(program, insts()) {
        Phase::Spill
    } else {
        Phase::Exec
    }
}

/// Whether a copy defines a temp again, as the spiller's do for constants.
fn restores_a_temp(program: &Program, mut insts: impl Iterator<Item = InstId>) -> bool {
    let mut is_defined = IdVec::filled(program.temps.len(), false);
    insts.any(|inst| {
        let op = program.op(inst);
        let is_copy = op == Pseudo::ParallelCopy || op == Pseudo::CreateVector;
        let mut temps = program.defs(inst).iter().filter_map(|def| def.temp());
        temps.any(|temp| std::mem::replace(&mut is_defined[temp], true) && is_copy)
    })
}
