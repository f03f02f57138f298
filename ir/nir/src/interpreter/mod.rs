//! The reference interpreter: what a shader means, lane by lane.
//!
//! It is the witness for the optimiser and the back end, so it shares no arithmetic with either,
//! nor with the simulator. Lanes rejoin as early as the control-flow tree allows (maximal
//! reconvergence). Workgroups run one after another, and the waves of one take turns.

mod alu;
mod float;
pub mod graphics;
mod image;
mod integer;
mod matrix;
mod memory;
mod rays;
mod space;
mod subgroup;
mod system;
mod wave;

use crate::Shader;
use graphics::Work;
pub use image::bound as textures;
use shc_abi::{Arg, ArgKind, Linkage, ShaderStage};
use shc_support::Diagnostic;
use space::Space;
pub use space::buffer_address;
use wave::{Group, Program, State, Wave};

/// What an unspecified result reads as, cut to its size: an undefined value, uninitialised memory,
/// a shuffle from an idle lane, a division by zero.
pub const UNSPECIFIED: u64 = 0xdead_beef_dead_beef;

/// One descriptor. The entries with the same set and binding are the elements of an array, in
/// order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundBuffer {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// An index into the buffers that [`interpret`] is given.
    pub buffer: usize,
    /// The byte of that buffer at which the descriptor's range starts.
    pub offset: u32,
    /// In bytes. It is cut to what the buffer holds, so `u32::MAX` binds the rest.
    pub size: u32,
}

/// How [`interpret`] launches a shader. A vertex or a fragment shader has no use for `groups`.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The lanes of a subgroup.
    pub wave_size: u32,
    /// Workgroups along x, y and z.
    pub groups: [u32; 3],
    /// The view that a vertex or a fragment shader draws.
    pub view: u32,
    /// They also lay out the descriptor sets, which hold them in binding order without gaps.
    pub bindings: Vec<BoundBuffer>,
    /// The images and texel buffers. The entries with the same set and binding are the elements of
    /// an array, in order.
    pub images: Vec<textures::BoundImage>,
    /// Likewise. A combined image sampler has an entry in both lists.
    pub samplers: Vec<textures::BoundSampler>,
    /// The bytes that `load_push_constant` reads.
    pub push_constants: Vec<u8>,
    /// The most instructions and blocks that all waves together may execute.
    pub step_limit: u64,
    /// Takes the place of [`UNSPECIFIED`]. An output that changes with it has no one right value.
    pub unspecified: u64,
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            wave_size: 64,
            groups: [1; 3],
            view: 0,
            bindings: Vec::new(),
            images: Vec::new(),
            samplers: Vec::new(),
            push_constants: Vec::new(),
            step_limit: 1 << 28,
            unspecified: UNSPECIFIED,
        }
    }
}

/// Runs a valid compute shader, and gives the number of steps that it took.
///
/// It is an error to write outside shared memory, scratch or a register array, to use a global
/// address outside every buffer, or to access memory at less than the stated alignment.
pub fn interpret(
    shader: &Shader,
    dispatch: &Dispatch,
    buffers: &mut [Vec<u8>],
) -> Result<u64, Diagnostic> {
    let mut group = prepare(shader, ShaderStage::Compute, dispatch, buffers)?;
    let program = Program::new(shader, dispatch)?;
    let mut waves: Vec<_> = (0..program.waves())
        .map(|index| Wave::new(&program, index))
        .collect();
    let [columns, rows, layers] = dispatch.groups;
    if dispatch.groups.contains(&0) {
        return Ok(0);
    }
    for z in 0..layers {
        for y in 0..rows {
            for x in 0..columns {
                group.id = [x, y, z];
                group.shared.clear();
                group
                    .shared
                    .extend(unspecified_bytes(dispatch).take(shader.info.shared_size as usize));
                run_workgroup(&mut waves, &mut group)?;
            }
        }
    }
    Ok(group.steps)
}

/// The memory of a shader that is to run as `stage`, or why it cannot.
fn prepare<'a>(
    shader: &Shader,
    stage: ShaderStage,
    dispatch: &Dispatch,
    buffers: &'a mut [Vec<u8>],
) -> Result<Group<'a>, Diagnostic> {
    let own_stage = shader.info.shader_stage;
    if own_stage != stage {
        return Err(Diagnostic::new(format!(
            "a {own_stage} shader cannot run as a {stage} shader"
        )));
    }
    if stage != ShaderStage::Compute && shader.info.args.is_some() {
        return Err(Diagnostic::new(graphics::ONLY_BEFORE_LOWERING));
    }
    if !matches!(dispatch.wave_size, 32 | 64) {
        return Err(Diagnostic::new(format!(
            "a wave has 32 or 64 lanes, not {}",
            dispatch.wave_size
        )));
    }
    image::check_bindings(shader, dispatch, buffers).map_err(Diagnostic::new)?;
    let is_wide_table = |arg: &Arg| arg.kind == ArgKind::SetTable && arg.dwords > 1;
    if shader.info.linkage.contains(Linkage::OWN_LAYOUT)
        || shader.info.args.iter().flatten().any(is_wide_table)
    {
        return Err(Diagnostic::new(
            "the interpreter cannot run NIR that was lowered for a driver's own layout",
        ));
    }
    Ok(Group {
        id: [0; 3],
        space: Space::new(dispatch, buffers)?,
        shared: Vec::new(),
        steps: 0,
    })
}

fn unspecified_bytes(dispatch: &Dispatch) -> impl Iterator<Item = u8> {
    dispatch.unspecified.to_le_bytes().into_iter().cycle()
}

/// A wave that has ended counts as having reached every barrier.
fn run_workgroup(waves: &mut [Wave], group: &mut Group) -> Result<(), Diagnostic> {
    waves
        .iter_mut()
        .for_each(|wave| wave.start(Work::Workgroup));
    while waves.iter().any(|wave| wave.state != State::Ended) {
        let all_wait = waves.iter().all(|wave| wave.state != State::Running);
        for wave in waves.iter_mut() {
            if wave.state == State::Running || all_wait && wave.state == State::AtBarrier {
                wave.run(group)?;
            }
        }
    }
    Ok(())
}
