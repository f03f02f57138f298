//! Legalisation: puts each op that the target lacks in terms of those that it has, in one sweep.
//!
//! ```text
//! %h = @vulkan_resource_index (0)        %a = @load_scalar_arg_amd       // set0
//!                                        %d = @load_smem_amd (%a:0xffff8000, 0)
//! %i = @load_local_invocation_index      %i = @load_vector_arg_amd       // local_x
//! %q = udiv %i, 3                        %q = ushr (umul24 %i, 3), 3     // as %i < 8
//! @store_ssbo (%q, %h, 0)                @store_ssbo (%q, %d, 0)
//! ```
//!
//! What an expansion makes goes through the simplifier, so it is folded, numbered and expanded in
//! turn, and no later sweep has to clean up. `launch/` lowers what depends on the calling
//! convention, and `graphics/` and a folder for each stage the inputs and outputs of those stages.
//! The other files each have one kind of op. For speed, the sweep also carries out the plans of the
//! three passes before it.
//!
//! Requires: valid NIR. Calls are inlined first.
//! Ensures:  NIR that passes `check_lowered`, and that the interpreter still runs if it is that of
//!           a compute shader.

pub(crate) mod alu;
pub(super) mod atomics;
mod bindings;
mod division;
pub(crate) mod float;
mod fragment;
pub(crate) mod geometry;
pub(super) mod graphics;
pub(super) mod image;
mod launch;
mod matrix;
pub(super) mod memory;
pub(crate) mod merged;
mod mesh;
pub(super) mod pieces;
pub(super) mod subgroup;
pub(crate) mod tessellation;
pub(super) mod vertex;

pub use image::Images;
pub use launch::Launch;
pub use matrix::matrix_layout;

use super::plans::Follower;
use crate::replay::{Mode, Pass, Registers, StayingArrays};
use crate::{Context, Known, Options};
use arrayvec::ArrayVec;
use graphics::Graphics;
use memory::MemoryOp;
use shc_isa::{Config, Target};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// Whether `op` is a packed dot product that the target does in one instruction.
pub fn has_dot_product(target: Target, op: Op) -> bool {
    alu::Dot::of(op).is_some_and(|dot| dot.exists_on(target))
}

/// Whether the target can test a ray against a node of an acceleration structure.
pub fn has_rays(target: Target) -> bool {
    shc_isa::Op::image_bvh64_intersect_ray.exists_on(target)
}

impl Context {
    /// Leaves only the ops that selection takes for the target and the calling convention.
    pub fn legalize(&mut self, shader: &mut Shader, options: &Options) -> Result<(), Diagnostic> {
        self.start_planning(shader, options)?;
        self.known = Known::Nothing;
        let replay = &mut self.replay;
        let buffers = &mut self.lowering;
        bindings::size_arrays(shader, &replay.live, options)?;
        self.registers
            .plan(shader, &replay.live, StayingArrays::None)?;
        let mut graphics = Graphics::plan(shader, &replay.live, options)?;
        let needs = graphics.as_ref().map(|graphics| &graphics.needs);
        buffers.launch.plan(shader, &replay.live, options, needs)?;
        if buffers.launch.reads_images {
            buffers.images.plan(shader, &replay.live, options);
        }

        replay.set_mode(if options.optimize {
            Mode::Simplifying
        } else {
            Mode::Verbatim
        });
        replay.s.expansion = Some(alu::expand);
        let mut pass = Legalize {
            config: options.config,
            plans: Follower::new(options.config, &buffers.plans, &mut buffers.runs),
            launch: &mut buffers.launch,
            graphics: graphics.as_mut(),
            images: &mut buffers.images,
            registers: &mut self.registers,
        };
        replay.run(shader, &mut pass)?;
        if let Some(graphics) = graphics {
            graphics.finish(&mut shader.info);
        }
        if replay.tidy(shader)? > 0 {
            // The values have other numbers now.
            buffers.launch.first_movable = Value(0);
        }
        replay.remove_dead(&mut shader.main);
        buffers.launch.finish(shader)?;
        self.known = Known::Swept;
        Ok(())
    }
}

struct Legalize<'a, 'state> {
    config: Config,
    plans: Follower<'a>,
    launch: &'a mut Launch,
    /// None for a compute shader.
    graphics: Option<&'a mut Graphics<'state>>,
    images: &'a mut Images,
    registers: &'a mut Registers,
}

impl Pass for Legalize<'_, '_> {
    fn begin(&mut self, s: &mut Simplifier) -> Result<(), Diagnostic> {
        self.launch.begin(s);
        let graphics = self.graphics.as_mut();
        graphics.map_or(Ok(()), |graphics| graphics.begin(s, self.launch))
    }

    fn end(&mut self, s: &mut Simplifier) -> Result<(), Diagnostic> {
        let graphics = self.graphics.as_mut();
        graphics.map_or(Ok(()), |graphics| graphics.end(s, self.launch))
    }

    fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let config = self.config;
        if ty == Type::B16
            && let Some(half) = self.plans.half(s, value, op, args)
        {
            return Ok(half);
        }
        if op == Op::Vec
            && let Some(pair) = float::pair_of_magnitudes(s, args)
        {
            return Ok(pair);
        }
        if op.is_alu() {
            let special = alu::for_target(s, config.target, op, ty, args);
            return Ok(special.unwrap_or_else(|| s.inst(op, ty, args, attrs)));
        }
        if op.is(Properties::IN_REGISTERS) {
            let scratch = |s: &mut Simplifier, op, ty, args: &[Value], memory| {
                memory::access(
                    s,
                    config,
                    MemoryOp {
                        op,
                        ty,
                        args,
                        memory,
                    },
                )
            };
            return Ok(self.registers.rewrite(s, old, value, args, scratch));
        }
        if let Some(graphics) = &mut self.graphics
            && let Some(new) = graphics.rewrite_in_workgroup(s, self.launch, old, value, args)?
        {
            return Ok(new);
        }
        if let Some(graphics) = &mut self.graphics
            && (op.is(Properties::GRAPHICS) || op == Op::Barrier)
            && let Some(new) = graphics.rewrite_between_stages(s, self.launch, old, value, args)?
        {
            return Ok(new);
        }
        if let Some(graphics) = &mut self.graphics
            && op.is(Properties::GRAPHICS)
        {
            return graphics.rewrite(s, self.launch, &old[value], args);
        }
        if let Some(input) = self.launch.rewrite(s, old, value, args)? {
            return Ok(input);
        }
        match attrs {
            Attrs::Image(_) => self.images.rewrite(s, self.launch, old, value, args),
            _ if op == Op::Bvh64IntersectRayAmd && has_rays(config.target) => {
                Ok(s.inst(op, ty, args, attrs))
            }
            _ if op == Op::Bvh64IntersectRayAmd => {
                let cause = format!(
                    "{} cannot run ray queries: it has no ray instructions",
                    config.target
                );
                Err(Diagnostic::at(s.source as usize, cause))
            }
            _ if op.takes_derivatives() => Ok(image::derivatives::lower(s, op, args[0])),
            Attrs::Product(product) => matrix::lower(s, config, args, product),
            Attrs::Memory(mut memory) => {
                // Only lowering itself knows a load to be `ALWAYS_READABLE`.
                if op == Op::LoadSmemAmd {
                    memory.access -= Access::RESTRICT;
                }
                let new = MemoryOp {
                    op,
                    ty,
                    args,
                    memory,
                };
                match op.info().operands.iter().position(|&slot| slot == BUFFER) {
                    Some(buffer_at) => self.buffer_access(s, old, value, new, buffer_at),
                    None => Ok(self.access(s, value, new)),
                }
            }
            _ => Ok(subgroup::lower(s, op, ty, args, attrs)),
        }
    }
}

impl Legalize<'_, '_> {
    /// A buffer operand must be a descriptor by now.
    fn access(&mut self, s: &mut Simplifier, old: Value, new: MemoryOp) -> Value {
        let planned = self.plans.access(s, old, new);
        planned.unwrap_or_else(|| memory::access(s, self.config, new))
    }

    fn buffer_access(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        mut new: MemoryOp,
        buffer_at: usize,
    ) -> Result<Value, Diagnostic> {
        // The hardware has one kind of buffer.
        if new.op == Op::LoadUbo {
            new.op = Op::LoadSsbo;
            new.memory.access |= Access::REORDERABLE | Access::READ_ONLY;
        }
        let handle = self.launch.handle_of(old.args(value)[buffer_at]);
        if handle.is_some_and(|handle| s.as_constant(handle.offset).is_some()) {
            // All lanes name the same descriptor, whatever the access claims.
            new.memory.access -= Access::NON_UNIFORM;
        }
        if new.memory.access.contains(Access::NON_UNIFORM) {
            return self.waterfall_loop(s, new, buffer_at);
        }
        let mut args: ArrayVec<Value, 4> = new.args.iter().copied().collect();
        args[buffer_at] = self.launch.descriptor(s, args[buffer_at], handle)?;
        Ok(self.access(s, value, MemoryOp { args: &args, ..new }))
    }

    fn waterfall_loop(
        &mut self,
        s: &mut Simplifier,
        new: MemoryOp,
        buffer_at: usize,
    ) -> Result<Value, Diagnostic> {
        let mut args: ArrayVec<Value, 4> = new.args.iter().copied().collect();
        let waterfall = begin_waterfall(s, [&mut args[buffer_at]]);
        args[buffer_at] = self.launch.descriptor(s, args[buffer_at], None)?;
        let result = memory::access(s, self.config, MemoryOp { args: &args, ..new });
        end_waterfall(s, waterfall);
        Ok(result)
    }
}

/// A descriptor lies in SGPRs, so lanes that name different ones must take turns. Each trip serves
/// the lanes whose keys agree with the first active one's, and those then leave. Each key becomes
/// the uniform value that it has on the trip.
fn begin_waterfall<'a>(
    s: &mut Simplifier,
    keys: impl IntoIterator<Item = &'a mut Value>,
) -> ConstructId {
    let waterfall = s.begin_loop();
    let mut agrees = None;
    for key in keys {
        *key = s.vector_of(s.ty(*key).components, |s, index| {
            let word = s.channel(*key, index);
            let first = s.inst(Op::ReadFirstInvocation, Type::B32, &[word], Attrs::None);
            let same = build!(s, (Ieq word first));
            agrees = Some(agrees.map_or(same, |others: Value| build!(s, (Iand others same))));
            first
        });
    }
    s.begin_if(agrees.expect("a waterfall loop has a key"));
    waterfall
}

fn end_waterfall(s: &mut Simplifier, waterfall: ConstructId) {
    s.jump(Jump::Break(waterfall));
    s.begin_else();
    s.end();
    s.end();
}
