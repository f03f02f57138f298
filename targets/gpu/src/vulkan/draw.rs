//! A Vulkan driver's part in a draw: it lays out the code of the stages, makes the tables and the
//! rings that they read, and fills in the registers that the pipeline lists.

use shc_abi::{ArgKind, Convention, RegisterWrite, Relocation, ShaderStage, Supplied};
use shc_isa::{Generation, Target};
use shc_sim::{CODE_BASE, Fault, Memory, Options, SCRATCH_BASE};

use super::Dispatch;
use super::rings::Rings;
use super::setup::Setup;
use crate::compute::MOST_SCRATCH_WAVES;
use crate::draw::{Draw, DrawReport, DrawState, Stages};
use crate::gpu::Gpu;
use crate::tables::buffer_descriptor;

/// A program's address has no bits below this.
const CODE_ALIGNMENT: usize = 256;

/// The code of one hardware stage.
#[derive(Clone, Debug, Default)]
pub struct VulkanStage {
    /// The instructions, followed by any constant data.
    pub code: Vec<u8>,
    /// The byte at which that data starts. It matters only to relocations.
    pub data_start: usize,
    /// The words of the code that the driver patches.
    pub relocations: Vec<Relocation>,
}

impl VulkanStage {
    /// Code that has no relocations.
    pub fn new(code: Vec<u8>) -> Self {
        Self {
            data_start: code.len(),
            code,
            relocations: Vec::new(),
        }
    }
}

/// What a driver keeps of a compiled graphics pipeline.
#[derive(Clone, Debug)]
pub struct VulkanPipeline {
    /// The chip that the code is for.
    pub target: Target,
    /// The code of each hardware stage, under the name that its writes of registers give it.
    pub stages: Vec<(ShaderStage, VulkanStage)>,
    /// What the driver writes, in order. The chip ignores a register that it does not model.
    pub registers: Vec<RegisterWrite>,
    /// The one that the code was compiled by. It says where the tables and the buffers go.
    pub convention: Convention,
}

impl VulkanPipeline {
    /// Has the depth and stencil tests follow the fragment shader, unless it forces them early.
    /// A shader that reads their attachment needs that, or it would see its own pixel's write.
    pub fn test_late(&mut self) {
        const Z_ORDER: u32 = 0b11 << 4;
        for write in &mut self.registers {
            if write.name == "DB_SHADER_CONTROL" {
                write.bits &= !Z_ORDER;
            }
        }
    }
}

/// A range of device memory that vertex attributes are fetched from. The default is a null buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexBuffer {
    /// Where the range starts.
    pub address: u64,
    /// Its size. An element that starts past that reads as 0.
    pub bytes: u32,
    /// The bytes from one element to the next.
    pub stride: u32,
}

impl VertexBuffer {
    fn descriptor(self, target: Target) -> Result<[u32; 4], Fault> {
        const MOST_STRIDE: u32 = (1 << 14) - 1;
        const RANGE_CHECK: u32 = 3 << 28;
        const CHECKS_INDEX: u32 = 1 << 28;
        if self.stride > MOST_STRIDE {
            let cause = format!("the stride of a vertex buffer is at most {MOST_STRIDE}");
            return Err(Fault::launch(cause));
        }
        // Without a stride, the descriptor counts bytes and checks offsets.
        let mut words = buffer_descriptor(target, self.address, self.bytes);
        if self.stride > 0 {
            words[1] |= self.stride << 16;
            words[2] = self.bytes.div_ceil(self.stride);
            if target.generation() >= Generation::Gfx10 {
                words[3] = words[3] & !RANGE_CHECK | CHECKS_INDEX;
            }
        }
        Ok(words)
    }
}

/// All that the shaders of a draw read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DrawBindings {
    /// The descriptors, the push constants and the driver's own arguments, as a dispatch has them.
    /// Its grid is that of a draw of mesh tasks.
    pub resources: Dispatch,
    /// The entries of the table of vertex buffers, in order.
    pub vertex_buffers: Vec<VertexBuffer>,
    /// The first vertex, or the bits of an indexed draw's vertex offset.
    pub base_vertex: u32,
    /// The first instance.
    pub first_instance: u32,
    /// The draw's place among those of one command.
    pub draw_id: u32,
    /// A bit for each view to draw. Without multiview it is 0.
    pub view_mask: u32,
}

/// Draws each view to its end. A pipeline with a mesh shader draws the grid of `bindings`, and not
/// the vertices of `draw`.
pub fn draw(
    memory: &Memory,
    pipeline: &VulkanPipeline,
    bindings: &DrawBindings,
    draw: &Draw,
    options: &Options,
) -> Result<DrawReport, Fault> {
    let mut total = DrawReport::default();
    let views = (0..u32::BITS).filter(|view| bindings.view_mask.max(1) >> view & 1 != 0);
    for view in views {
        let run = |gpu: &mut Gpu, writes: &[(u32, u32)]| {
            if !pipeline.has_stage(ShaderStage::Mesh) {
                return gpu.draw(writes, draw, options);
            }
            let grid = bindings.resources.groups;
            let tasks = super::mesh::place_rings(gpu, pipeline, grid)?;
            gpu.draw_mesh_tasks(writes, draw, grid, tasks, options)
        };
        total.add(submit(memory, pipeline, bindings, view, run)?);
    }
    Ok(total)
}

/// Hands `run` the stages of a pipeline for its first view, without the fixed-function parts around
/// them, so that a test can give them vertices and quads of its own.
pub fn with_stages<T>(
    memory: &Memory,
    pipeline: &VulkanPipeline,
    bindings: &DrawBindings,
    options: &Options,
    run: impl FnOnce(&dyn Stages) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let view = bindings.view_mask.max(1).trailing_zeros();
    submit(memory, pipeline, bindings, view, |gpu, writes| {
        gpu.with_stages(writes, &DrawState::new([1; 2]), options, |stages| {
            run(stages)
        })
    })
}

/// Prepares a GPU for one view, and hands it to `run` with the writes of its registers.
fn submit<T>(
    memory: &Memory,
    pipeline: &VulkanPipeline,
    bindings: &DrawBindings,
    view: u32,
    run: impl FnOnce(&mut Gpu, &[(u32, u32)]) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let gpu = Gpu::new(pipeline.target, memory, &[]);
    let mut code = Vec::new();
    let mut setup = Setup::new(gpu, &pipeline.convention, &bindings.resources)?;
    let mut code_addresses = [CODE_BASE; ShaderStage::ALL.len()];
    for (stage, it) in &pipeline.stages {
        code.resize(code.len().next_multiple_of(CODE_ALIGNMENT), 0);
        code_addresses[*stage as usize] += code.len() as u64;
        code.extend(setup.patched(&it.code, it.data_start, &it.relocations)?);
    }
    setup.gpu.code = &code;

    let mut writes = Vec::with_capacity(pipeline.registers.len() + 2);
    let rings = Rings::of(pipeline.target, &pipeline.registers);
    let mut arguments = Arguments {
        setup,
        rings,
        pipeline,
        bindings,
        view,
        known: Vec::new(),
    };
    for write in &pipeline.registers {
        let code_address = code_addresses[write.stage as usize];
        let supplied = match write.supplied {
            Supplied::Nothing => 0,
            Supplied::CodeLow => (code_address >> 8) as u32,
            Supplied::CodeHigh => (code_address >> 40) as u32,
            Supplied::ScratchWaves => MOST_SCRATCH_WAVES,
            Supplied::ScratchLow => (SCRATCH_BASE >> 8) as u32,
            Supplied::ScratchHigh => (SCRATCH_BASE >> 40) as u32,
            Supplied::Argument { kind, dword } => arguments.dword_of(write.stage, kind, dword)?,
            _ => {
                let cause = format!("a Vulkan driver has no value for `{}`", write.name);
                return Err(Fault::launch(cause));
            }
        };
        writes.push((write.address, write.bits | supplied));
    }
    let mut gpu = arguments.setup.gpu;
    rings.place(&mut gpu, &mut writes)?;
    run(&mut gpu, &writes)
}

/// The user SGPRs of one view. The stages share each table that both point to.
struct Arguments<'a> {
    setup: Setup<'a>,
    rings: Rings,
    pipeline: &'a VulkanPipeline,
    bindings: &'a DrawBindings,
    view: u32,
    known: Vec<(ArgKind, Vec<u32>)>,
}

impl Arguments<'_> {
    fn dword_of(&mut self, stage: ShaderStage, kind: ArgKind, dword: u8) -> Result<u32, Fault> {
        let dwords = self.dwords_of(stage, kind);
        let is_known = |it: &(ArgKind, Vec<u32>)| it.0 == kind && it.1.len() == dwords.into();
        if let Some((_, words)) = self.known.iter().find(|it| is_known(it)) {
            return Ok(words[usize::from(dword)]);
        }
        let words = self.value_of(kind, dwords)?;
        let word = words.get(usize::from(dword)).copied();
        self.known.push((kind, words));
        word.ok_or_else(|| Fault::launch(format!("`{kind}` has no dword {dword}")))
    }

    /// The size of an argument is that of the registers which hold it.
    fn dwords_of(&self, stage: ShaderStage, wanted: ArgKind) -> u8 {
        let writes = self.pipeline.registers.iter();
        let ends = writes.filter_map(|write| match write.supplied {
            Supplied::Argument { kind, dword } if kind == wanted && write.stage == stage => {
                Some(dword.saturating_add(1))
            }
            _ => None,
        });
        ends.max().unwrap_or(0)
    }

    fn value_of(&mut self, kind: ArgKind, dwords: u8) -> Result<Vec<u32>, Fault> {
        let target = self.pipeline.target;
        let bindings = self.bindings;
        match kind {
            ArgKind::Rings | ArgKind::TaskRings => self.setup.upload(&self.rings.table(), 2),
            // The command processor writes it.
            ArgKind::TaskRingEntry => Ok(vec![shc_sim::POISON]),
            ArgKind::VertexBuffers => {
                let mut words = Vec::new();
                for buffer in &bindings.vertex_buffers {
                    words.extend(buffer.descriptor(target)?);
                }
                self.setup.upload(&words, dwords)
            }
            ArgKind::BaseVertex => Ok(vec![bindings.base_vertex]),
            ArgKind::StartInstance => Ok(vec![bindings.first_instance]),
            ArgKind::DrawId => Ok(vec![bindings.draw_id]),
            ArgKind::ViewIndex => Ok(vec![self.view]),
            // RADV's name for the table of the sets.
            ArgKind::Own(name) if name.as_str() == "sets_address" => {
                self.setup.value_of(ArgKind::SetTable, dwords)
            }
            _ => self.setup.value_of(kind, dwords),
        }
    }
}
