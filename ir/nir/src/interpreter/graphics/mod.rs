//! Vertex and fragment shaders on the reference interpreter, before they are lowered.
//!
//! The caller fetches attributes and rasterises. A fragment shader runs on quads, in which each
//! pixel that is not covered has a helper. A helper computes all that the others do and takes part
//! in every subgroup op, but it has no outputs, writes only its own variables and scratch memory,
//! and gets unspecified results from atomics. `demote` makes a lane a helper. `terminate` stops
//! it, and so leaves the derivatives of its quad unspecified.

mod fragment;
mod io;

use super::wave::{Group, Program, State, Wave, lanes};
use super::{Dispatch, prepare};
use crate::{Location, Shader};
use shc_abi::ShaderStage;
use shc_support::Diagnostic;

pub(super) const ONLY_BEFORE_LOWERING: &str =
    "the interpreter takes vertex and fragment shaders only before lowering";

/// The inputs or the outputs of one invocation. Each component has 32 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vectors(pub Vec<(Location, [u32; 4])>);

impl Vectors {
    /// The vector at a location, if any of its components was written.
    pub fn get(&self, location: Location) -> Option<[u32; 4]> {
        let found = self.0.iter().find(|vector| vector.0 == location);
        found.map(|vector| vector.1)
    }
}

/// What an invocation of a vertex shader starts with.
#[derive(Clone, Debug, Default)]
pub struct Vertex {
    /// Its number, without `first_vertex`.
    pub index: u32,
    /// That of its instance, without `first_instance`.
    pub instance: u32,
    /// The draw's first vertex, or the vertex offset of an indexed one.
    pub first_vertex: u32,
    /// The draw's first instance.
    pub first_instance: u32,
    /// As their formats give them: floats, integers, or the halves of 64-bit values.
    pub attributes: Vectors,
}

/// What varies over a primitive, at one point of the framebuffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    /// Those of the second and the third vertex, in clip space. Across a point they are its own
    /// coordinates.
    pub perspective: [f64; 2],
    /// The same on the screen.
    pub linear: [f64; 2],
    /// The z of `load_frag_coord`.
    pub depth: f64,
    /// Its w.
    pub reciprocal_w: f64,
}

/// A point, a line or a triangle, as its fragments see it.
pub struct Primitive<'a> {
    /// The outputs of its vertices, the provoking one first. A point or a line repeats its last.
    pub vertices: [&'a Vectors; 3],
    /// Its number in the draw.
    pub id: u32,
    /// The layer that it is drawn to.
    pub layer: u32,
    /// Points and lines always are.
    pub is_front_facing: bool,
    /// Where each sample lies in its pixel, from 0 to 1.
    pub sample_positions: &'a [[f32; 2]],
    /// The weights at an x and a y, which may lie outside it.
    pub weights: Box<dyn Fn([f64; 2]) -> Weights + 'a>,
}

/// Two by two pixels of a primitive: top left, top right, bottom left, bottom right.
#[derive(Clone, Copy)]
pub struct Quad<'a> {
    /// The one that covers them.
    pub primitive: &'a Primitive<'a>,
    /// The x and y of the top left pixel.
    pub corner: [u16; 2],
    /// For each pixel, a bit for each sample that is covered.
    pub coverage: [u8; 4],
    /// The sample to shade, if each has an invocation of its own.
    pub sample: Option<u8>,
}

/// What the invocations of a shader have given.
#[derive(Clone, Debug, Default)]
pub struct Shaded {
    /// For each vertex, or for each pixel of each quad. There are none for a helper, nor for a lane
    /// that was stopped. A 16-bit colour is widened.
    pub outputs: Vec<Option<Vectors>>,
    /// The instructions and blocks that all waves have executed.
    pub steps: u64,
}

/// What the lanes of a wave are for.
#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    Workgroup,
    Vertices(&'a [Vertex]),
    Quads(&'a [Quad<'a>]),
}

/// Runs a valid vertex shader. The vertices fill the waves in order.
pub fn shade_vertices(
    shader: &Shader,
    dispatch: &Dispatch,
    vertices: &[Vertex],
    buffers: &mut [Vec<u8>],
) -> Result<Shaded, Diagnostic> {
    let mut group = prepare(shader, ShaderStage::Vertex, dispatch, buffers)?;
    let waves = vertices.chunks(dispatch.wave_size as usize);
    shade(shader, dispatch, waves.map(Work::Vertices), &mut group)
}

/// Runs a valid fragment shader. The quads fill the waves in order.
pub fn shade_quads(
    shader: &Shader,
    dispatch: &Dispatch,
    quads: &[Quad],
    buffers: &mut [Vec<u8>],
) -> Result<Shaded, Diagnostic> {
    let mut group = prepare(shader, ShaderStage::Fragment, dispatch, buffers)?;
    let waves = quads.chunks(dispatch.wave_size as usize / 4);
    shade(shader, dispatch, waves.map(Work::Quads), &mut group)
}

fn shade<'a>(
    shader: &Shader,
    dispatch: &Dispatch,
    waves: impl Iterator<Item = Work<'a>>,
    group: &mut Group,
) -> Result<Shaded, Diagnostic> {
    let program = Program::new(shader, dispatch)?;
    let mut wave = Wave::new(&program, 0);
    let mut outputs = Vec::new();
    for work in waves {
        wave.start(work);
        wave.outputs = vec![Vectors::default(); wave.active.count_ones() as usize];
        while wave.state != State::Ended {
            wave.run(group)?;
        }
        let lives = |(lane, vectors)| (wave.live >> lane & 1 != 0).then_some(vectors);
        outputs.extend(wave.outputs.drain(..).enumerate().map(lives));
    }
    Ok(Shaded {
        outputs,
        steps: group.steps,
    })
}

impl Quad<'_> {
    /// The samples of a pixel that its invocation is for. A helper has none.
    fn shaded_samples(&self, pixel: usize) -> u8 {
        self.coverage[pixel] & self.sample.map_or(u8::MAX, |sample| 1 << sample)
    }
}

/// The lanes of these quads that are no helpers.
pub(super) fn covered_lanes(quads: &[Quad]) -> u64 {
    lanes(u64::MAX)
        .take(4 * quads.len())
        .map(|lane| u64::from(quads[lane / 4].shaded_samples(lane % 4) != 0) << lane)
        .sum()
}
