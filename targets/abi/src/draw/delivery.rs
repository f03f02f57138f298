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
            (VertexId, _) => 0,
            (InstanceId, Gfx9) => 1,
            (PrimitiveId, _) => 2,
            (InstanceId, _) => 3,
            _ => return None,
        },
        Stage::Ngg { .. } => match (kind, generation) {
            (Rings, _) => 0,
            (GroupInfo, _) => 2,
            (WaveInfo, _) => 3,
            (OffchipOffset, _) => 4,
            (ScratchOffset, Gfx10) | (AttributeOffset, Gfx11 | Gfx12) => 5,

            (GsVertices(0), _) => 0,
            (GsPrimitiveId, Gfx12) => 1,
            (GsVertices(1), Gfx12) => 2,
            (VertexId, Gfx12) => 3,
            (InstanceId, Gfx12) => 4,
            (_, Gfx12) => return None,
            (GsVertices(1), _) => 1,
            (GsPrimitiveId, _) => 2,
            (GsInvocationId, _) => 3,
            (GsVertices(2), _) => 4,
            (VertexId, _) => 5,
            (InstanceId, _) => 8,
            _ => return None,
        },
        Stage::Compute { .. } | Stage::Fragment => return None,
    })
}

/// What the hardware writes after the user SGPRs, in its order. It leaves out those that are not
/// enabled, but always writes `prim_mask`.
fn after_user_sgprs(stage: Stage) -> &'static [ArgKind] {
    match stage {
        Stage::Vertex => &[ArgKind::ScratchOffset],
        Stage::Fragment => &[
            ArgKind::PrimMask,
            ArgKind::ProvokingVertex,
            ArgKind::ScratchOffset,
        ],
        Stage::Compute { .. } | Stage::Ngg { .. } => &[],
    }
}

pub(super) fn first_user_sgpr(stage: Stage) -> u8 {
    stage.user_sgprs().start as u8
}

/// The count reaches up to the first system SGPR that follows, even if the last registers before
/// that hold nothing.
pub(super) fn user_sgprs(stage: Stage, args: &[Arg]) -> u8 {
    let follows = |arg: &&Arg| after_user_sgprs(stage).contains(&arg.kind);
    let first_following = args.iter().filter(follows).map(|arg| arg.register).min();
    let user_ends = args
        .iter()
        .filter(|arg| arg.kind.is_user())
        .map(|arg| arg.end());
    let end = first_following.or(user_ends.max()).unwrap_or(0);
    end.saturating_sub(first_user_sgpr(stage))
}

/// Whether some setting of the registers makes the chip put each argument of a vertex or a fragment
/// shader where `args` has it. The error is why not.
pub fn check_graphics_args(config: Config, stage: Stage, args: &[Arg]) -> Result<(), String> {
    let chip = config.info();
    let has_stage = match stage {
        Stage::Vertex => chip.generation <= Generation::Gfx10,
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
                end_of_users + written.count() as u8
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
