//! Image ops: from what Vulkan means by one on handles to what the hardware does on descriptors.
//!
//! ```text
//! %i = @vulkan_resource_index (0)        %i = @load_smem_amd (%set, 0)       // 8 dwords
//! %s = @vulkan_resource_index (0)        %s = @load_smem_amd (%set, 32)      // 4 dwords
//! %c = vec3 %u, %v, %layer               %c = vec3 %u, %v, (fround_even %layer)
//! 32x4 %t = txl %i, %s, %c, %lod         16x2 %t = txl %i, %s, %c, %lod
//! ... f2f16 %t.x ... f2f16 %t.y          ... %t.x ... %t.y
//! ```
//!
//! An op that has descriptors already comes from a driver, and keeps its operands. Selection then
//! chooses `dmask` and the `_lz` forms, packs offsets and pads gfx900's 1D addresses.

mod address;
mod cube;
pub(super) mod derivatives;
mod halves;
mod queries;
mod reading;
mod waterfall;

use super::{Launch, atomics};
use crate::Options;
use crate::analysis::Liveness;
use reading::{Reading, Readings};
use shc_isa::{Features, Target};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use waterfall::Waterfalls;

/// The bit of a sampler's first word that truncates coordinates. Drivers set it for nearest
/// filtering, and it would move a gather by half a texel.
const TRUNCATE_COORDINATES: u32 = 1 << 27;

/// An image op, about to be made. Its operands are values of the new function.
#[derive(Clone, Copy)]
struct ImageOp {
    op: Op,
    ty: Type,
    image: Image,
    operands: ImageOperands,
}

impl ImageOp {
    fn emit(&self, s: &mut Simplifier) -> Value {
        s.image(self.op, self.ty, self.image, &self.operands)
    }
}

/// What is planned for the image ops of one shader.
#[derive(Default)]
pub struct Images {
    target: Target,
    has_null_descriptors: bool,
    readings: Readings,
    waterfalls: Waterfalls,
}

impl Images {
    /// Only a shader with an image op needs this.
    pub fn plan(&mut self, shader: &Shader, live: &Liveness, options: &Options) {
        self.target = options.config.target;
        self.has_null_descriptors = options.convention.null_descriptors;
        self.readings.survey(shader, live, options.optimize);
        self.waterfalls.plan(&shader.main, live);
    }

    /// The new form of an image op, given the new form of its operands.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let (image, old_operands) = old.image_op(value).expect("an image op");
        let mut new = ImageOp {
            op: old[value].op,
            ty: old[value].ty,
            image,
            operands: ImageOperands::decode(args, image),
        };
        check_target(self.target, image)
            .map_err(|cause| Diagnostic::at(s.source as usize, cause))?;
        let through = Through::of(s.ty(new.operands.image));

        // All that does not need the descriptor stays out of a waterfall loop.
        let mut is_still = None;
        address::add_offset_to_texel(s, &mut new);
        if through == Through::Handle {
            if new.op == Op::Lod {
                is_still = new
                    .operands
                    .coord
                    .map(|coord| derivatives::are_zero(s, coord));
            }
            address::lower(s, self.target, &mut new);
            halves::narrow_data(s, &mut new);
        }
        self.waterfalls
            .enter(s, launch, old, value, &old_operands, &mut new)?;
        if through == Through::Handle && new.op == Op::Tg4 {
            new.operands.sampler = new.operands.sampler.map(|words| untruncated(s, words));
        }
        let result = self.access(s, new, self.readings.of(value));
        self.waterfalls.leave(s, value);

        // The hardware does not give minus infinity for the logarithm of derivatives that are 0.
        Ok(match is_still {
            Some(is_still) => {
                let level = s.channel(result, 0);
                let raw = s.channel(result, 1);
                let least = s.float(32, f32::MIN.into());
                let raw = build!(s, (Bcsel is_still least raw));
                s.vector(&[level, raw])
            }
            None => result,
        })
    }

    /// An op that has its descriptors.
    fn access(&self, s: &mut Simplifier, mut new: ImageOp, reading: Reading) -> Value {
        match new.op {
            op if op.is_image_query() => {
                queries::lower(s, self.target, &new, self.has_null_descriptors)
            }
            Op::BindlessImageAtomic => atomic(s, self.target, new),
            Op::BindlessImageAtomicSwap | Op::BindlessImageStore => new.emit(s),
            // One instruction serves both, and selection knows texels of 64 bits only by this op.
            Op::Txf | Op::TxfMs if new.ty.bits == 64 => {
                new.op = Op::BindlessImageLoad;
                new.image.access = Access::REORDERABLE | Access::READ_ONLY;
                reading.load(s, new)
            }
            _ => reading.load(s, new),
        }
    }
}

/// Whether the target can reach such an image at all.
pub fn check_target(target: Target, image: Image) -> Result<(), String> {
    let name = target.name();
    if target.info().features.contains(Features::IMAGES) {
        Ok(())
    } else if image.dim != Dim::Buffer {
        Err(format!(
            "images are not supported on {name}, which has no image instructions; texel buffers are"
        ))
    } else if image.is_sparse {
        Err(format!(
            "sparse residency codes are not supported on {name}"
        ))
    } else {
        Ok(())
    }
}

fn untruncated(s: &mut Simplifier, sampler: Value) -> Value {
    s.vector_of(4, |s, index| {
        let word = s.channel(sampler, index);
        match index {
            0 => build!(s, (Iand word {!TRUNCATE_COORDINATES})),
            _ => word,
        }
    })
}

/// The arithmetic of an image atomic that the target has no instruction for.
pub fn missing_arithmetic(target: Target, image: Image, bits: u8) -> Option<Op> {
    use shc_isa::Op::{image_atomic_add_flt, image_atomic_fmax, image_atomic_fmin};
    let (arithmetic, instruction) = match image.atomic? {
        atomic if image.dim == Dim::Buffer => {
            return atomics::missing_arithmetic(target, Op::SsboAtomic, bits, atomic);
        }
        AtomicOp::Fadd => (Op::Fadd, image_atomic_add_flt),
        AtomicOp::Fmin => (Op::Fmin, image_atomic_fmin),
        AtomicOp::Fmax => (Op::Fmax, image_atomic_fmax),
        _ => return None,
    };
    (bits == 64 || !instruction.exists_on(target)).then_some(arithmetic)
}

fn atomic(s: &mut Simplifier, target: Target, new: ImageOp) -> Value {
    let Some(arithmetic) = missing_arithmetic(target, new.image, new.ty.bits) else {
        return new.emit(s);
    };
    let data = new.operands.data.expect("an atomic has data");
    let mut load = ImageOp {
        op: Op::BindlessImageLoad,
        ..new
    };
    load.image.atomic = None;
    load.image.access = Access::COHERENT;
    load.image.kind = if new.ty.bits == 64 {
        TexelKind::Uint
    } else {
        TexelKind::Float
    };
    load.operands.data = None;
    let guess = load.emit(s);
    atomics::swap_until_done(s, guess, arithmetic, data, |s, expected, updated| {
        let mut swap = ImageOp {
            op: Op::BindlessImageAtomicSwap,
            ..new
        };
        swap.image.atomic = Some(AtomicOp::CompareExchange);
        swap.operands.expected = Some(expected);
        swap.operands.data = Some(updated);
        swap.emit(s)
    })
}
