//! What it costs to run an instruction, and whether it may run where it would not have.

use shc_nir::*;

/// Whether lanes that would not have reached the instruction may run it.
pub fn is_speculatable(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::LoadPushConstant => function.is_floating(function.args(value)[0]),
        // It reads a descriptor, which a guarded index may not have.
        Op::GetSsboSize | Op::LoadAccelerationStructure => {
            let buffer = function.args(value)[0];
            function[buffer].op == Op::VulkanResourceIndex
                && function.is_floating(function.args(buffer)[0])
        }
        op => !op.is(Properties::READS
            | Properties::EFFECT
            | Properties::CONVERGENT
            | Properties::IN_REGISTERS),
    }
}

/// About how many instructions a value takes, once it is lowered.
pub fn cost(inst: &Inst) -> u32 {
    use Op::*;
    let each = match inst.op {
        Mov | Vec | Fneg | Fabs | Pack64_2x32Split | Unpack64_2x32SplitX | Unpack64_2x32SplitY
        | Unpack32_2x16 => 0,
        LoadScalarArgAmd | LoadVectorArgAmd | LoadPushConstant | VulkanResourceIndex => 0,
        LoadInterpolatedInput => 2,
        LoadBarycentricAtOffset | LoadBarycentricAtSample => 4,
        Idiv | Udiv | Irem | Imod | Umod => 10,
        Fdiv | Fpow | Fmod | Frem | Fsin | Fcos => 3,
        Frcp | Frsq | Fsqrt | Fexp2 | Flog2 | FsinAmd | FcosAmd => 2,
        _ => 1,
    };
    each * inst.ty.total_bits().div_ceil(32).max(1)
}
