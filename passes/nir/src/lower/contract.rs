//! What lowering ensures, and the check of it. This is the part of NIR that selection takes.
//!
//! - Control flow. No register, `continue` or dead instruction, and no scope that nothing leaves.
//!   Where exactly one arm of an if never reaches the join, it is the then arm, and the else arm is
//!   empty.
//! - Arguments. `Info::args` is set, and system values are `load_*_arg_amd` and arithmetic.
//!   `load_workgroup_id` and `load_subgroup_id` stay only on a target that has them in trap
//!   registers.
//! - Buffers. A buffer operand is a descriptor. An access marked non-uniform sits in a waterfall
//!   loop; in any other, the first lane's descriptor counts. Uniform buffers are reorderable
//!   storage buffers, push constants are arguments or `load_smem_amd`, and global ops have their
//!   `_amd` forms.
//! - Data. An access moves one 8- or 16-bit scalar or 1 to 4 dwords (a reorderable `load_ssbo` or
//!   a `load_smem_amd` also 8 or 16), naturally aligned up to 4 bytes, or in shared memory up to
//!   16. Stores write every component. The target has every float atomic that is left.
//!   `Memory::base` holds only what the hardware may add.
//! - Arithmetic. Ops, phis and subgroup ops are scalar, but for packed pairs of halves; only `vec`
//!   and `mov` touch other vectors. The ops are those of [`alu::is_native`]. `frcp`, `frsq`,
//!   `fsqrt`, `fexp2` and `flog2` are the hardware's, which flush 32-bit denormals and give only
//!   half of a double's digits.
//! - Subgroups. Lane masks have the wave's width, and data crosses lanes 32 bits at a time.
//!   Reductions and scans are of floats, or of integers of 32 or 64 bits; a cluster is the wave (0)
//!   or a smaller power of two, and never 1.
//! - Images. An op has descriptors, of which the first lane's count, and is no query. Only one
//!   with a sampler has an offset, and only an image load gives 64 bits. The target has the op and,
//!   if it is a float atomic, its arithmetic. `vec` also makes the operands of these ops, and
//!   derivatives are swizzles within a quad.
//! - Rays. The target has the ray instruction, and the address of a structure is a load.
//! - Matrices. A product has the target's layout and types, and its operands are dwords.
//! - Graphics. `Info::interface` is set. Outputs are exports or stores to the attribute ring, and
//!   barycentrics are arguments and arithmetic. A fragment's input has its attribute in `Io::base`,
//!   and a constant vertex. A load from a vertex buffer gives 1 to 4 dwords, and a typed one is one
//!   instruction: the hardware has its format, and its address is aligned as the chip needs.
//!   `demote` and `terminate` stay as they are.

use super::legalize::{alu, atomics, graphics, has_rays, image, matrix_layout, vertex};
use crate::analysis::Liveness;
use crate::replay::falls_through;
use shc_abi::ShaderStage;
use shc_isa::Config;
use shc_nir::simplify::is_packed;
use shc_nir::*;
use shc_support::Diagnostic;

/// The qualifiers of a `load_smem_amd` whose memory exists whether or not the shader gets there.
pub const ALWAYS_READABLE: Access = Access::RESTRICT.union(Access::REORDERABLE);

const PAIR: Type = Type::vector(16, 2);

/// Whether valid NIR has only what instruction selection takes for this configuration.
pub fn check_lowered(shader: &Shader, config: Config) -> Result<(), Diagnostic> {
    let function = &shader.main;
    let fault = |source: u32, what: String| {
        Err(Diagnostic::at(
            source as usize,
            format!("lowering left {what}"),
        ))
    };
    if shader.info.args.is_none() || !shader.callees.is_empty() {
        return fault(shader.info.source, "a callee, or no `args`".into());
    }
    let stage = shader.info.shader_stage;
    if shader.info.interface.shader_stage() != stage {
        return fault(shader.info.source, "no `interface`".into());
    }
    let mut live = Liveness::default();
    live.compute(function);
    for (id, construct) in function.constructs.enumerated() {
        let ends = |next: BlockId| falls_through(function, BlockId(next.0 - 1));
        let is_lowered = match construct.kind {
            ConstructKind::If { first_else, .. } if ends(first_else) != ends(construct.after) => {
                !ends(first_else)
                    && first_else.0 + 1 == construct.after.0
                    && function.block_insts(first_else).is_empty()
            }
            ConstructKind::If { .. } => true,
            ConstructKind::Loop => live
                .jumps_to(id)
                .all(|block| function.blocks[block].jump == Some(Jump::Break(id))),
            ConstructKind::Scope => live.jumps_to(id).next().is_some(),
        };
        if !is_lowered {
            return fault(
                shader.info.source,
                format!("the construct at {} in a shape of its own", construct.first),
            );
        }
    }
    match function
        .values()
        .find(|&value| !live.is_live(value) || !is_lowered(function, value, config, stage))
    {
        Some(value) => {
            let Inst { op, ty, source, .. } = function[value];
            fault(
                source,
                format!(
                    "{value}, a {} `{}` of type {ty}",
                    if live.is_live(value) { "live" } else { "dead" },
                    op.name()
                ),
            )
        }
        None => Ok(()),
    }
}

fn is_lowered(function: &Function, value: Value, config: Config, stage: ShaderStage) -> bool {
    let Inst { op, ty, attrs, .. } = function[value];
    let args = function.args(value);
    let first = args.first().map_or(Type::VOID, |&first| function[first].ty);
    let mask = Type::scalar(config.wave_size as u8);
    match (op, attrs) {
        (Op::Phi, _) => ty.components == 1 || ty == PAIR,
        (Op::Vec, _) => ty.bits == 32 || ty.bits >= 16 && ty.components <= 4,
        (Op::Mov, _) => ty.components == 1 || ty == PAIR && first == PAIR,
        (Op::Pack32_2x16 | Op::Unpack32_2x16 | Op::CubeAmd, _) => true,
        _ if op.is_alu() && ty.components > 1 => is_packed(op, ty),
        _ if op.is_alu() => {
            let size = function[args[usize::from(op == Op::Bcsel)]].ty.bits;
            alu::is_native(op, size, ty.bits)
                && alu::Dot::of(op).is_none_or(|dot| dot.exists_on(config.target))
        }
        (Op::Bvh64IntersectRayAmd, _) => has_rays(config.target),
        (Op::LoadBufferAmd, _) => graphics::is_one_ring_access(ty),
        (Op::StoreBufferAmd, _) => graphics::is_one_ring_access(first),
        (Op::LoadInputVertex, _) => function.constant(args[0]).is_some_and(|vertex| vertex < 3),
        (_, Attrs::Typed(typed)) => {
            ty.bits == 32 && vertex::is_legal_typed_load(config, typed.format(), typed.alignment())
        }
        _ if op.is(Properties::GRAPHICS) => graphics::is_lowered(op, stage),
        (Op::LoadUbo | Op::LoadPushConstant, _) => false,
        (Op::LoadGlobal | Op::StoreGlobal | Op::GlobalAtomic | Op::GlobalAtomicSwap, _) => false,
        (_, Attrs::Image(image)) => {
            let has_offset = ImageOperands::decode(args, image).offset.is_some();
            Through::of(first) == Through::Descriptor
                && !op.is_image_query()
                && (op.samples() || !has_offset)
                && (ty.bits < 64 || op.is(Properties::IN_BUFFERS))
                && image::check_target(config.target, image).is_ok()
                && image::missing_arithmetic(config.target, image, ty.bits).is_none()
        }
        (_, Attrs::Memory(memory)) => {
            let is_descriptor =
                |(&slot, &arg): (&Slot, &Value)| slot != BUFFER || function[arg].ty.components == 4;
            !op.is(Properties::IN_REGISTERS)
                && op.info().operands.iter().zip(args).all(is_descriptor)
                && is_lowered_access(
                    op,
                    if ty == Type::VOID { first } else { ty },
                    memory,
                    config,
                )
        }
        (
            _,
            Attrs::Reduce {
                op: combine,
                cluster_size,
            },
        ) => {
            let least = if combine.info().result.kind == Kind::Float {
                16
            } else {
                32
            };
            ty.components == 1 && ty.bits >= least && cluster_size != 1 && cluster_size < mask.bits
        }
        (_, Attrs::Pair { .. } | Attrs::Barrier(_) | Attrs::Arg { .. }) => true,
        (Op::LoadWorkgroupId | Op::LoadSubgroupId, _) => config.info().ids_in_ttmp,
        (_, Attrs::Product(product)) => {
            let shape = product
                .shape(first, ty)
                .map(|shape| (shape.layout, shape.wave_size));
            (first.bits, ty.bits) == (32, 32)
                && shape == matrix_layout(config.target).zip(Some(config.wave_size))
        }
        (Op::Ballot, _) => ty == mask,
        (Op::InverseBallot | Op::MbcntAmd, _) => first == mask,
        (Op::Elect | Op::FirstInvocation | Op::VoteAny | Op::VoteAll, _) => true,
        (
            Op::ReadFirstInvocation
            | Op::ReadInvocation
            | Op::Shuffle
            | Op::LanePermute16Amd
            | Op::WriteInvocationAmd,
            _,
        )
        | (_, Attrs::Lanes { .. }) => ty == Type::B32,
        _ => false,
    }
}

fn is_lowered_access(op: Op, data: Type, memory: Memory, config: Config) -> bool {
    if let Some(atomic) = memory.atomic {
        return atomics::missing_arithmetic(config.target, op, data.bits, atomic).is_none();
    }
    let may_be_wide =
        op == Op::LoadSmemAmd || op == Op::LoadSsbo && memory.access.contains(Access::REORDERABLE);
    let natural = (data.total_bits() / 8)
        .next_power_of_two()
        .min(if op.is(Properties::IN_SHARED) { 16 } else { 4 });
    let has_size = match (data.bits, data.components) {
        (8 | 16, 1) | (32, 1..=4) => true,
        (32, 8 | 16) => may_be_wide,
        _ => false,
    };
    let is_whole =
        op.is(Properties::READS) || memory.write_mask.trailing_ones() >= data.components.into();
    has_size
        && is_whole
        && (op == Op::LoadSmemAmd || op.is(Properties::CONVERGENT) || memory.alignment() >= natural)
}
