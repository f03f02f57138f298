//! What only a graphics stage has: exports, interpolation, and the ops for helper lanes.

use super::{Verdict, require};
use crate::{Form, InstFlags, InstId, Modifiers, Op, Operand, Program, Pseudo};
use shc_abi::Stage;
use shc_isa::{self as isa, Export, Flags, Interpolation};

/// The rules that hold in every phase.
pub fn check(program: &Program, inst: InstId) -> Verdict {
    let op = program.op(inst);
    if program.insts[inst].flags.contains(InstFlags::EXACT) {
        check_exact(program, op)?;
    }
    match (op, program.insts[inst].modifiers) {
        (_, Modifiers::Export(export)) => check_export(program, export, program.srcs(inst)),
        (Op::Hardware(op), modifiers) if op.is(Flags::GRAPHICS) => {
            require_fragment_stage(program)?;
            match modifiers {
                Modifiers::Attribute(attribute) => check_attribute(program, op, attribute),
                _ => Ok(()),
            }
        }
        (
            Op::Pseudo(
                Pseudo::WholeQuads
                | Pseudo::ExactLanes
                | Pseudo::Demote
                | Pseudo::Terminate
                | Pseudo::HelperLanes
                | Pseudo::QuitIfZero
                | Pseudo::ExportDualSource,
            ),
            _,
        ) => require_fragment_stage(program),
        _ => Ok(()),
    }
}

fn require_fragment_stage(program: &Program) -> Verdict {
    require(
        program.stage == Stage::Fragment,
        "only a fragment shader has the op",
    )
}

fn check_exact(program: &Program, op: Op) -> Verdict {
    require(
        program.stage.has_helper_lanes(),
        "only a fragment shader has `exact` ops",
    )?;
    require(
        op.excludes_helpers(),
        "only a store, an atomic or an export is `exact`",
    )?;
    require(
        matches!(program.phase.form(), Form::Ssa | Form::Allocated),
        "an op is `exact` only from the pass `exec` until `expand`",
    )?;
    require(
        program.resources.helper_masks == 2,
        "an `exact` op needs `helper_masks: 2`",
    )
}

fn check_export(program: &Program, export: Export, srcs: &[Operand]) -> Verdict {
    let target = program.config.target;
    require(
        export.target.exists_on(target),
        "the chip has no such export target",
    )?;
    let suits_stage = match program.stage {
        Stage::Fragment => export.target.takes_pixels(),
        Stage::Vertex if export.target == isa::ExportTarget::Primitive => false,
        Stage::Vertex | Stage::Ngg { .. } => !export.target.takes_pixels(),
        _ => false,
    };
    require(suits_stage, "the stage has no such export target")?;
    require(
        export == export.kept_by(target),
        "the chip's exports lack that modifier",
    )?;
    let (srcs, row) = srcs.split_at(srcs.len().min(4));
    require(
        row == [Operand::M0].get(..export.row.into()).unwrap_or_default(),
        "an export has m0 as its last source if it has `row_en`, and only then",
    )?;
    require(
        !export.compressed || srcs.iter().skip(2).all(|src| src.is_off()),
        "a compressed export has only its first two sources",
    )
}

fn check_attribute(program: &Program, op: isa::Op, attribute: Interpolation) -> Verdict {
    require(
        attribute.attribute <= Interpolation::LAST_ATTRIBUTE && attribute.channel < 4,
        "there is no such attribute or channel",
    )?;
    require(
        attribute == attribute.kept_by(op, program.config.target),
        "the op lacks that modifier",
    )
}
