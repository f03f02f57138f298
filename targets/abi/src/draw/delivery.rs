//! The registers in which the arguments of a graphics stage can arrive.

use super::has;
use crate::{Arg, ArgKind, MAX_GRAPHICS_USER_SGPRS, PixelInput, Stage};
use shc_isa::{Config, Features, Generation};

/// The register of an argument whose place the hardware fixes, whatever else a shader reads.
pub fn fixed_register(config: Config, stage: Stage, kind: ArgKind) -> Option<u8> {
    use ArgKind::*;
    use Generation::*;
    let generation = config.info().generation;
    Some(match stage {
        Stage::Vertex => match (kind, generation) {
            (VertexId | TessU, _) => 0,
            (InstanceId, Gfx9) | (TessV, _) => 1,
            (PrimitiveId | TessRelativePatchId, _) => 2,
            (InstanceId | TessPatchId, _) => 3,
            _ => return None,
        },
        Stage::Hull { .. } => match (kind, generation) {
            (Rings, _) => 0,
            (OffchipOffset, _) => 2,
            (WaveInfo, _) => 3,
            (FactorOffset, _) => 4,
            (ScratchOffset, Gfx9 | Gfx10) | (WaveId, Gfx11 | Gfx12) => 5,

            (PatchId, _) => 0,
            (RelativeIds, _) => 1,
            (VertexId, _) => 2,
            (RelativeVertexId, Gfx9 | Gfx10) | (InstanceId, Gfx12) => 3,
            (InstanceId, Gfx9) => 4,
            (InstanceId, _) => 5,
            _ => return None,
        },
        Stage::Geometry { .. } | Stage::Ngg { .. } => match (kind, generation) {
            (Rings, _) => 0,
            (GroupInfo, _) if matches!(stage, Stage::Ngg { .. }) => 2,
            (OutputRingOffset, _) if matches!(stage, Stage::Geometry { .. }) => 2,
            (WaveInfo, _) => 3,
            (OffchipOffset, _) => 4,
            (ScratchOffset, Gfx9 | Gfx10) | (AttributeOffset, Gfx11 | Gfx12) => 5,

            (GsVertices(0), _) | (LocalPacked, Gfx11 | Gfx12) => 0,
            (GsPrimitiveId, Gfx12) => 1,
            (GsVertices(1), Gfx12) => 2,
            (VertexId | TessU, Gfx12) => 3,
            (InstanceId | TessV, Gfx12) => 4,
            (TessRelativePatchId, Gfx12) => 5,
            (TessPatchId, Gfx12) => 6,
            (_, Gfx12) => return None,
            (GsVertices(1), _) => 1,
            (GsPrimitiveId, _) => 2,
            (GsInvocationId, _) => 3,
            (GsVertices(2), _) => 4,
            (VertexId | TessU, _) => 5,
            (InstanceId, Gfx9) | (TessV, _) => 6,
            (PrimitiveId, Gfx9) | (TessRelativePatchId, _) => 7,
            (InstanceId | TessPatchId, _) => 8,
            _ => return None,
        },
        Stage::Compute { .. } | Stage::Fragment => return None,
    })
}

/// What the hardware writes after the user SGPRs, in its order. It leaves out those that are not
/// enabled, but always writes `prim_mask`.
fn after_user_sgprs(stage: Stage) -> &'static [ArgKind] {
    match stage {
        Stage::Vertex => &[ArgKind::OffchipOffset, ArgKind::ScratchOffset],
        Stage::Fragment => &[
            ArgKind::PrimMask,
            ArgKind::ProvokingVertex,
            ArgKind::ScratchOffset,
        ],
        _ => &[],
    }
}

/// The SGPRs that stand before one of those and hold nothing. The legacy vertex stage has a word
/// for transform feedback whenever it has `offchip_offset`.
fn gap_before(kind: ArgKind) -> u8 {
    u8::from(kind == ArgKind::OffchipOffset)
}

pub(super) fn first_user_sgpr(stage: Stage) -> u8 {
    stage.user_sgprs().start as u8
}

/// The count reaches up to the first system SGPR that follows, even if the last registers before
/// that hold nothing.
pub(super) fn user_sgprs(stage: Stage, args: &[Arg]) -> u8 {
    let follows = |arg: &&Arg| after_user_sgprs(stage).contains(&arg.kind);
    let start = |arg: &Arg| arg.register.saturating_sub(gap_before(arg.kind));
    let first_following = args.iter().filter(follows).map(start).min();
    let user_ends = args
        .iter()
        .filter(|arg| arg.kind.is_user())
        .map(|arg| arg.end());
    let end = first_following.or(user_ends.max()).unwrap_or(0);
    end.saturating_sub(first_user_sgpr(stage))
}

/// Whether some setting of the registers makes the chip put each argument of a graphics stage
/// where `args` has it. The error is why not.
pub fn check_graphics_args(config: Config, stage: Stage, args: &[Arg]) -> Result<(), String> {
    let chip = config.info();
    let has_stage = match stage {
        Stage::Vertex | Stage::Geometry { .. } => chip.generation <= Generation::Gfx10,
        Stage::Ngg { .. } => chip.generation >= Generation::Gfx10,
        _ => true,
    };
    if !has_stage || !chip.has(Features::GRAPHICS) {
        return Err("the hardware stage does not exist".into());
    }
    let end_of_users = first_user_sgpr(stage) + user_sgprs(stage, args);
    for &arg in args.iter().filter(|arg| arg.dwords > 0) {
        let register = match (arg.kind, fixed_register(config, stage, arg.kind)) {
            (_, Some(register)) => register,
            (ArgKind::Unused, _) => continue,
            (kind, _) if kind.is_user() => {
                check_user_sgpr(arg, first_user_sgpr(stage), end_of_users)?;
                continue;
            }
            (ArgKind::Pixel(input), _) if stage == Stage::Fragment => {
                let before = PixelInput::all().take_while(|&other| other != input);
                let enabled = before.filter(|&other| has(args, ArgKind::Pixel(other)));
                enabled.map(PixelInput::dwords).sum()
            }
            (kind, _) if after_user_sgprs(stage).contains(&kind) => {
                let before = after_user_sgprs(stage)
                    .iter()
                    .take_while(|&&other| other != kind);
                let written =
                    before.filter(|&&other| other == ArgKind::PrimMask || has(args, other));
                let taken = written.map(|&other| gap_before(other) + 1);
                end_of_users + taken.sum::<u8>() + gap_before(kind)
            }
            (kind, _) => return Err(format!("this stage has no `{kind}`")),
        };
        if arg.register != register {
            let file = if arg.in_vgprs { 'v' } else { 's' };
            return Err(format!("`{arg}` would arrive in {file}{register}"));
        }
    }
    if stage == Stage::Fragment {
        check_barycentrics(args)?;
    }
    Ok(())
}

fn check_user_sgpr(arg: Arg, first: u8, end: u8) -> Result<(), String> {
    if arg.register < first {
        Err(format!(
            "`{arg}` is a user SGPR, and those start at s{first}"
        ))
    } else if u32::from(arg.end() - first) > MAX_GRAPHICS_USER_SGPRS {
        Err(format!(
            "`{arg}` lies past the {MAX_GRAPHICS_USER_SGPRS} user SGPRs"
        ))
    } else if arg.end() > end {
        Err(format!(
            "`{arg}` is a user SGPR, and so must come before those that the hardware writes"
        ))
    } else {
        Ok(())
    }
}

/// The chip hangs unless these rules hold.
pub(crate) fn check_barycentrics(args: &[Arg]) -> Result<(), String> {
    let has_any_up_to =
        |last| PixelInput::all().any(|input| input <= last && has(args, ArgKind::Pixel(input)));
    if !has_any_up_to(PixelInput::LinearCentroid) {
        return Err("a fragment shader must have some barycentrics, such as `persp_center`".into());
    }
    if has(args, ArgKind::Pixel(PixelInput::FragW)) && !has_any_up_to(PixelInput::PullModel) {
        return Err("`frag_w` needs barycentrics with perspective".into());
    }
    Ok(())
}
