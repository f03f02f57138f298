//! Lowers a fragment shader: it interpolates its own inputs, and packs its own colours.
//!
//! ```text
//! %b = @load_barycentric_pixel           %b = @load_vector_arg_amd           // persp_center
//! %u = @load_interpolated_input (%b)     %u = @load_interpolated_input (%b)  // attribute 0
//! @store_output (%u) (colour 0, x)       %p = pack_half_2x16_rtz_split %u, 0.0
//!                                        @export_amd (vec4 %p, ...) (colour 0, done)
//! ```
//!
//! Helper lanes, `demote` and `terminate` are left to the back end.

mod barycentrics;
mod colors;
mod exports;
mod system_values;

pub use colors::{Colors, is_packed};
pub use exports::depth_format;

use super::Launch;
use super::graphics::{Effects, as_parameter};
use crate::Options;
use crate::analysis::Liveness;
use barycentrics::Slopes;
use shc_abi::{ArgKind, FragmentEffects, FragmentInput, FragmentInterface, GraphicsState};
use shc_abi::{Interpolation, MAX_PARAMETERS, PixelInput, Varying};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub struct Fragment<'a> {
    config: Config,
    state: &'a GraphicsState,
    /// Whether the shader moves barycentrics away from the centre, and then how they change from
    /// pixel to pixel. Each is by [`Weighting`].
    needs_slopes: [bool; 2],
    slopes: [Option<Slopes>; 2],
    pub interface: FragmentInterface,
}

/// The effects that do not depend on the exports or on the state.
pub fn effects_of(info: &Info, effects: Effects) -> FragmentEffects {
    let mut all = FragmentEffects::empty();
    all.set(FragmentEffects::KILLS, effects.kills);
    all.set(FragmentEffects::WRITES_MEMORY, effects.writes_memory);
    all.set(FragmentEffects::EARLY_TESTS, info.fragment.early_tests);
    all.set(
        FragmentEffects::POST_DEPTH_COVERAGE,
        info.fragment.post_depth_coverage,
    );
    all
}

/// The attribute that an instruction reads, if it reads one.
pub fn input_of(inst: &Inst) -> Option<FragmentInput> {
    let Attrs::Io(Io {
        location: Location::Varying(varying),
        ..
    }) = inst.attrs
    else {
        return None;
    };
    let interpolation = match inst.op {
        Op::LoadInterpolatedInput if inst.ty.bits == 16 => Interpolation::Smooth16,
        Op::LoadInterpolatedInput => Interpolation::Smooth,
        Op::LoadInputVertex => Interpolation::PerVertex,
        _ => Interpolation::Flat,
    };
    Some(FragmentInput {
        varying,
        interpolation,
    })
}

/// The same instruction, with its input where the vertex shader passes it on.
fn reading_a_parameter(inst: &Inst, info: &Info) -> Inst {
    let attrs = match inst.attrs {
        Attrs::Io(io) => Attrs::Io(as_parameter(io, info)),
        other => other,
    };
    Inst { attrs, ..*inst }
}

fn pixel_input(
    s: &mut Simplifier,
    launch: &mut Launch,
    input: PixelInput,
) -> Result<Value, Diagnostic> {
    launch.argument(s, ArgKind::Pixel(input))
}

impl<'a> Fragment<'a> {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options<'a>,
        effects: Effects,
    ) -> Result<Self, Diagnostic> {
        let function = &shader.main;
        let state = options.state;
        let mut needs_slopes = [false; 2];
        let mut asks_for_samples = state.sample_shading || shader.info.fragment.sample_shading;
        let mut inputs = Vec::new();
        for value in function.values().filter(|&value| live.is_live(value)) {
            let inst = &reading_a_parameter(&function[value], &shader.info);
            match (inst.op, inst.attrs) {
                (Op::LoadSampleId | Op::LoadSamplePos | Op::LoadBarycentricSample, _) => {
                    asks_for_samples = true;
                }
                (
                    Op::LoadBarycentricAtOffset | Op::LoadBarycentricAtSample,
                    Attrs::Barycentric(weighting),
                ) => {
                    needs_slopes[weighting as usize] = true;
                }
                _ => inputs
                    .extend(input_of(inst).filter(|input| {
                        input.varying != Varying::Layer && !inputs.contains(input)
                    })),
            }
        }
        if inputs.len() > MAX_PARAMETERS {
            return Err(Diagnostic::at(
                shader.info.source as usize,
                format!(
                    "the fragment shader reads {} vectors, built-in ones included; the limit is {MAX_PARAMETERS}",
                    inputs.len()
                ),
            ));
        }
        // gfx1030 needs the inputs of a whole primitive last. After a mesh shader these two are such.
        let is_of_primitive = |varying| {
            shader.info.per_primitive.contains(varying)
                || matches!(varying, Varying::PrimitiveId | Varying::Viewport)
        };
        inputs
            .sort_unstable_by_key(|it| (is_of_primitive(it.varying), it.varying, it.interpolation));
        let mut effects = effects_of(&shader.info, effects);
        effects.set(
            FragmentEffects::PER_SAMPLE,
            asks_for_samples && state.samples > 1,
        );
        Ok(Self {
            config: options.config,
            state,
            needs_slopes,
            slopes: [None, None],
            interface: FragmentInterface {
                inputs,
                effects,
                ..FragmentInterface::default()
            },
        })
    }

    /// Takes the derivatives of the barycentrics here, where every quad is still whole.
    pub fn begin(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        for weighting in [Weighting::Perspective, Weighting::Linear] {
            if self.needs_slopes[weighting as usize] {
                self.slopes[weighting as usize] = Some(Slopes::take(s, launch, weighting)?);
            }
        }
        Ok(())
    }

    /// The new form of an op that only a fragment shader has, or of a `load_input`.
    pub fn rewrite(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Inst,
        args: &[Value],
    ) -> Result<Value, Diagnostic> {
        let old = &reading_a_parameter(old, s.info());
        match (old.attrs, input_of(old)) {
            (Attrs::Barycentric(weighting), _) => {
                self.barycentrics(s, launch, old.op, weighting, args)
            }
            (_, Some(input)) if input.varying == Varying::Layer => {
                let layer = self.layer(s, launch)?;
                Ok(if old.ty.bits == 32 {
                    layer
                } else {
                    build!(s, (U2u 16 layer))
                })
            }
            (Attrs::Io(io), Some(input)) => {
                let attribute = self.interface.inputs.iter().position(|&it| it == input);
                let base = attribute.expect("the plan has every input") as u8;
                Ok(attribute_value(s, old, Io { base, ..io }, args))
            }
            _ if old.op == Op::LoadBarycentricCoord => self.coordinates(s, launch, args[0]),
            _ => self.system_value(s, launch, old, args),
        }
    }

    fn is_per_sample(&self) -> bool {
        self.interface.effects.contains(FragmentEffects::PER_SAMPLE)
    }
}

fn attribute_value(s: &mut Simplifier, old: &Inst, io: Io, args: &[Value]) -> Value {
    if old.op == Op::LoadInterpolatedInput {
        return s.inst(old.op, old.ty, args, Attrs::Io(io));
    }
    // What is not interpolated arrives as a dword, which both of its halves then share.
    let whole = Attrs::Io(Io {
        high_half: false,
        ..io
    });
    let at_vertex = |s: &mut Simplifier, vertex: u64| {
        let vertex = s.constant(32, vertex);
        s.inst(old.op, Type::B32, &[vertex], whole)
    };
    let word = match *args {
        [vertex] if let Some(vertex) = s.as_constant(vertex) => at_vertex(s, vertex.min(2)),
        // The instruction names its vertex, so all three are read.
        [vertex] => {
            let [first, second, third] = [0, 1, 2].map(|vertex| at_vertex(s, vertex));
            build!(s, (Bcsel (Ieq vertex 0) first (Bcsel (Ieq vertex 1) second third)))
        }
        _ => s.inst(old.op, Type::B32, &[], whole),
    };
    match old.ty.bits {
        32 => word,
        _ if io.high_half => build!(s, (Unpack32_2x16SplitY word)),
        _ => build!(s, (Unpack32_2x16SplitX word)),
    }
}
