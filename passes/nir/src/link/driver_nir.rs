//! Joins the two shaders that RADV has lowered for one merged hardware stage.
//!
//! ```text
//! hull, legacy geometry              NGG                                hull, outputs in VGPRs
//! if lane < first count { first }    if lane < first count { first }    if lane < first count {
//! barrier                            second                                 first
//! if lane < second count { second }                                         second
//!                                                                       }
//! ```
//!
//! An NGG geometry shader has the barrier and the test in its own code. Where a patch has as many
//! points after its control shader as before, both shaders have the same lanes, and RADV leaves
//! `store_output` and `load_per_vertex_input` for what a lane hands to itself.
//!
//! Requires: valid NIR of two shaders for which [`are_halves`] holds.
//! Ensures:  valid NIR of one shader, which has `merged_with`.

use crate::join::merged_header;
use crate::optimize::inline_calls;
use shc_abi::{ArgKind, ShaderStage};
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// The place of `wave_info` in RADV's arguments of every merged stage.
const WAVE_INFO_INDEX: usize = 2;
/// The bits of `wave_info` at which the lanes of each shader are counted.
const COUNT_SHIFTS: [u32; 2] = [0, 8];
/// What stands for a size of LDS that no header gives.
const ASSUMED_SHARED_SIZE: u32 = 1024;

fn has_op(function: &Function, op: Op) -> bool {
    function.values().any(|value| function[value].op == op)
}

/// Whether a driver has lowered the shader, and it makes a hardware stage only with another.
pub fn is_half(shader: &Shader) -> bool {
    let info = &shader.info;
    info.is_from_driver
        && info.merged_with.is_none()
        && match info.shader_stage {
            ShaderStage::TessellationControl | ShaderStage::Geometry => true,
            ShaderStage::Vertex | ShaderStage::TessellationEvaluation => {
                !has_op(&shader.main, Op::ExportAmd)
            }
            _ => false,
        }
}

/// Whether they are the first and the second shader of one hardware stage.
pub fn are_halves(first: &Shader, second: &Shader) -> bool {
    use ShaderStage::*;
    let follows = matches!(
        (first.info.shader_stage, second.info.shader_stage),
        (Vertex, TessellationControl) | (Vertex | TessellationEvaluation, Geometry)
    );
    follows && is_half(first) && is_half(second)
}

/// Why a shader cannot be lowered alone, if it cannot.
pub fn lacking_partner(shader: &Shader) -> Option<String> {
    let stage = shader.info.shader_stage;
    is_half(shader).then(|| {
        format!("a driver has lowered this {stage} shader as one half of a merged stage, and the other half is missing")
    })
}

/// Makes one shader of the two.
pub fn join_halves(mut first: Shader, mut second: Shader) -> Result<Shader, Diagnostic> {
    inline_calls(&mut first)?;
    inline_calls(&mut second)?;
    let info = merged_header(&first.info, &mut second)?;
    let main = skeleton(&info, &first.main, &second.main)?;
    let mut shader = Shader::new(info, main);
    shader.callees = vec![first.main, second.main];
    inline_calls(&mut shader)?;
    hand_over_outputs(&mut shader.main)?;
    if shader.info.shared_size == 0 {
        shader.info.shared_size = ASSUMED_SHARED_SIZE;
    }
    validate(&shader)?;
    Ok(shader)
}

/// The entry point, which calls the first shader as function 0 and the second as function 1.
fn skeleton(info: &Info, first: &Function, second: &Function) -> Result<Function, Diagnostic> {
    let index = match &info.args {
        Some(args) => args.iter().position(|arg| arg.kind == ArgKind::WaveInfo),
        None => Some(WAVE_INFO_INDEX),
    };
    let index = index.ok_or_else(|| {
        Diagnostic::at(
            info.source as usize,
            "a merged stage needs `wave_info` in the `args:` line",
        )
    })?;
    let mut builder = Builder::new();
    builder.source = info.source;
    let argument = Attrs::Arg {
        index: index as u32,
        upper_bound: 0,
    };
    let counts = builder.inst(Op::LoadScalarArgAmd, Type::B32, &[], argument);
    let begin_lanes_of = |builder: &mut Builder, half: usize| {
        let shift = Attrs::Index(COUNT_SHIFTS[half]);
        let has_lane = builder.inst(Op::IsSubgroupInvocationLtAmd, Type::BOOL, &[counts], shift);
        builder.begin_if(has_lane);
    };
    let end_lanes = |builder: &mut Builder| {
        builder.begin_else();
        builder.end();
    };
    let call = |builder: &mut Builder, half| {
        builder.inst(Op::Call, Type::VOID, &[], Attrs::Index(half));
    };
    let await_first = |builder: &mut Builder| {
        let barrier = Barrier {
            execution: Scope::Workgroup,
            memory: Scope::Workgroup,
            acquire: true,
            release: true,
            shared: true,
            buffers: false,
        };
        if has_op(first, Op::StoreShared) || has_op(first, Op::StoreShared2Amd) {
            builder.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
        }
    };

    begin_lanes_of(&mut builder, 0);
    call(&mut builder, 0);
    if has_op(second, Op::ExportAmd) {
        end_lanes(&mut builder);
        call(&mut builder, 1);
        return Ok(builder.finish());
    }
    if has_op(second, Op::LoadPerVertexInput) {
        await_first(&mut builder);
    } else {
        end_lanes(&mut builder);
        await_first(&mut builder);
        begin_lanes_of(&mut builder, 1);
    }
    call(&mut builder, 1);
    end_lanes(&mut builder);
    Ok(builder.finish())
}

/// Turns each `load_per_vertex_input` into the value that the lane has stored. The stores stand at
/// the top level of the first shader, and so dominate the loads.
fn hand_over_outputs(function: &mut Function) -> Result<(), Diagnostic> {
    let place = |io: Io| (io.location, io.component, io.high_half);
    let mut stored = HashMap::default();
    for value in Vec::from_iter(function.values()) {
        let inst = function[value];
        match (inst.op, inst.attrs) {
            (Op::StoreOutput, Attrs::Io(io)) => {
                stored.insert(place(io), function.args(value)[0]);
            }
            (Op::LoadPerVertexInput, Attrs::Io(io)) => {
                let offset = function.constant(function.args(value)[1]);
                let io = offset
                    .and_then(|offset| io.after(offset as u32))
                    .ok_or_else(|| {
                        let cause = "an input that a lane hands to itself needs a constant offset";
                        Diagnostic::at(inst.source as usize, cause)
                    })?;
                let known = stored
                    .get(&place(io))
                    .filter(|&&it| function[it].ty == inst.ty);
                let source = known.copied().unwrap_or_else(|| {
                    function.insts.push(Inst {
                        op: Op::Undef,
                        args: Default::default(),
                        attrs: Attrs::None,
                        ..inst
                    })
                });
                function.insts[value] = Inst {
                    op: Op::Mov,
                    args: function.operands.add([source]),
                    attrs: Attrs::Swizzle(Swizzle::new([0])),
                    ..inst
                };
            }
            _ => {}
        }
    }
    function.drop_effects(|function, value| function[value].op == Op::StoreOutput);
    Ok(())
}
