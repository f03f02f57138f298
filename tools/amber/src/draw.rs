//! Makes a graphics pipeline's shaders ready to run, and draws with them.

use crate::drawing::{Drawing, IndexBuffer, Target};
use crate::interpreted::{dispatch_of, draw::Interpreter};
use crate::machine_code::read_stage;
use crate::program::{compiler_options, prepare, with_compiler};
use crate::run::{Engine, Options, Report};
use crate::script::{Attached, Language, Pipeline, Script};
use shc::StageInput;
use shc_abi::{Convention, GraphicsState, ShaderStage};
use shc_gpu::draw::{Attachment, Draw, Framebuffer, Indices, Rect, Vertices};
use shc_gpu::{DrawBindings, Fault, Memory, Placement, VertexBuffer, VulkanPipeline, VulkanStage};
use shc_isa::Config;
use shc_support::Diagnostic;
use shc_texture::Aspect;
use shc_texture::transfer::ResolveMode;

/// The shaders of a graphics pipeline, made for one state.
pub enum GraphicsProgram {
    Machine {
        pipeline: Box<VulkanPipeline>,
        /// The stages whose code spills VGPRs.
        spilling: Vec<ShaderStage>,
    },
    /// Each stage with its wave size. They are not linked.
    Interpreted(Vec<(shc_nir::Shader, u32)>),
}

impl GraphicsProgram {
    /// `configs` has one for each stage.
    pub fn build(
        script: &Script,
        pipeline: &Pipeline,
        state: &GraphicsState,
        configs: &[Config],
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let refuse = |cause: &str| Err(Diagnostic::at(pipeline.at, cause));
        let is_code = |it: &Attached| script.shaders[it.shader].language == Language::MachineCode;
        let has_code = pipeline.stages.iter().any(is_code);
        match options.engine {
            Engine::Simulator if pipeline.stages.iter().all(is_code) => Ok(Self::Machine {
                pipeline: Box::new(assemble(script, pipeline, configs, &options.convention)?),
                spilling: Vec::new(),
            }),
            Engine::Simulator if has_code => {
                refuse("the stages of a pipeline are all MACHINE-CODE, or none is")
            }
            Engine::Simulator => compile(script, pipeline, state, configs, options),
            _ if has_code => refuse("the interpreter cannot run machine code"),
            engine => {
                let stage = |(attached, &config): (&Attached, &Config)| {
                    let shader = &script.shaders[attached.shader];
                    let compiling = compiler_options(script, pipeline, attached, config, options);
                    let source = shader.source(attached.stage)?;
                    let prepared = prepare(source.input(), &compiling, engine);
                    Ok((
                        prepared.map_err(|fault| shader.place(fault))?,
                        config.wave_size,
                    ))
                };
                let stages = pipeline.stages.iter().zip(configs).map(stage);
                stages.collect::<Result<_, _>>().map(Self::Interpreted)
            }
        }
    }
}

fn assemble(
    script: &Script,
    pipeline: &Pipeline,
    configs: &[Config],
    convention: &Convention,
) -> Result<VulkanPipeline, Diagnostic> {
    let mut stages = Vec::new();
    let mut registers = Vec::new();
    for (attached, &config) in pipeline.stages.iter().zip(configs) {
        let shader = &script.shaders[attached.shader];
        let read = read_stage(shader.text, attached.stage, config)
            .map_err(|error| shader.place_in_text(error))?;
        shader.check_config(read.config, config)?;
        stages.push((attached.stage, VulkanStage::new(read.code)));
        registers.extend(read.registers);
    }
    Ok(VulkanPipeline {
        target: configs[0].target,
        stages,
        registers,
        convention: convention.clone(),
    })
}

fn compile(
    script: &Script,
    pipeline: &Pipeline,
    state: &GraphicsState,
    configs: &[Config],
    options: &Options,
) -> Result<GraphicsProgram, Diagnostic> {
    let shader_of = |attached: &Attached| &script.shaders[attached.shader];
    let mut sources = Vec::new();
    for (attached, &config) in pipeline.stages.iter().zip(configs) {
        let mut compiling = compiler_options(script, pipeline, attached, config, options);
        compiling.state = state.clone();
        sources.push((shader_of(attached).source(attached.stage)?, compiling));
    }
    let inputs = sources.iter().map(|(source, options)| StageInput {
        input: source.input(),
        options,
    });
    let inputs: Vec<_> = inputs.collect();
    let compiled = with_compiler(|compiler| compiler.compile_pipeline(&inputs))
        .map_err(|fault| shader_of(&pipeline.stages[fault.input]).place(fault.error.into()))?;
    let spilling = compiled
        .stages
        .iter()
        .filter(|it| it.statistics.spilled_vgprs > 0);
    Ok(GraphicsProgram::Machine {
        pipeline: Box::new(pipeline_of(&compiled, &options.convention)),
        spilling: spilling.map(shc::Binary::stage).collect(),
    })
}

/// What a driver keeps of a compiled pipeline, to draw with it on the simulator.
pub fn pipeline_of(compiled: &shc::Pipeline, convention: &Convention) -> VulkanPipeline {
    let stage = |binary: &shc::Binary| VulkanStage {
        code: binary
            .words
            .iter()
            .flat_map(|it| it.to_le_bytes())
            .collect(),
        data_start: 4 * binary.data_start,
        relocations: binary.relocations.clone(),
    };
    VulkanPipeline {
        target: compiled.stages[0].config.target,
        stages: Vec::from_iter(compiled.stages.iter().map(|it| (it.stage(), stage(it)))),
        registers: compiled.registers(),
        convention: convention.clone(),
    }
}

/// One `RUN` that draws.
pub struct DrawRun<'a> {
    pub script: &'a Script<'a>,
    pub at: usize,
    pub pipeline: &'a Pipeline<'a>,
    pub drawing: &'a Drawing,
    pub target: shc_isa::Target,
}

/// All that a draw reads and writes, in a device's memory.
struct Device {
    memory: Memory,
    placement: Placement,
    bindings: DrawBindings,
}

impl DrawRun<'_> {
    pub fn draw(
        &self,
        program: &GraphicsProgram,
        options: &Options,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        match program {
            GraphicsProgram::Machine { pipeline, spilling } => {
                report.spilling.extend(spilling);
                self.simulate(pipeline, options, report)
                    .map_err(|fault| self.place(fault))
            }
            GraphicsProgram::Interpreted(shaders) => self.interpret(shaders, options, report),
        }
    }

    fn place(&self, fault: Fault) -> Diagnostic {
        Diagnostic::at(self.at, fault.to_string())
    }

    fn interpret(
        &self,
        shaders: &[(shc_nir::Shader, u32)],
        options: &Options,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let contents = &report.buffers;
        let mut reachable = contents.clone();
        let dispatch = dispatch_of(self.pipeline, &mut reachable, options)
            .map_err(|fault| fault.within(self.at))?;
        let mut interpreter = Interpreter::new(shaders, &dispatch, self.drawing, reachable);
        let drawn = self.rasterise(&mut interpreter, contents);
        let progress = interpreter.finish();
        if let Some((stage, fault)) = progress.fault {
            return Err(self.script.shaders[self.pipeline.stages[stage].shader].place(fault));
        }
        report.executed += progress.steps;
        let declared = contents.len();
        report.buffers = progress.contents;
        report.buffers.truncate(declared);
        drawn
            .and_then(|device| {
                device
                    .placement
                    .read_back(&device.memory, &mut report.buffers)
            })
            .map_err(|fault| self.place(fault))
    }

    /// Gives a device that holds only the attachments: the interpreter has all else on the host.
    fn rasterise(&self, stages: &mut Interpreter, contents: &[Vec<u8>]) -> Result<Device, Fault> {
        let mut memory = Memory::new();
        let mut bindings = DrawBindings::default();
        let resources = &mut bindings.resources;
        let mut device = Device {
            placement: Placement::new(&mut memory, self.target, &[], contents, resources)?,
            memory,
            bindings,
        };
        let framebuffer = self.framebuffer(&mut device, contents)?;
        let draw = Draw {
            state: &self.drawing.state,
            framebuffer: &framebuffer,
            vertices: self.vertices(&mut device.memory, contents)?,
        };
        let views = self.drawing.targets.view_mask.max(1);
        for view in (0..u32::BITS).filter(|view| views >> view & 1 != 0) {
            stages.set_view(view);
            draw.run(&device.memory, stages, 1)?;
        }
        self.resolve(&mut device, &framebuffer, contents)?;
        Ok(device)
    }

    fn simulate(
        &self,
        pipeline: &VulkanPipeline,
        options: &Options,
        report: &mut Report,
    ) -> Result<(), Fault> {
        let contents = &report.buffers;
        let mut device = self.bind(&pipeline.convention, contents)?;
        let framebuffer = self.framebuffer(&mut device, contents)?;
        let draw = Draw {
            state: &self.drawing.state,
            framebuffer: &framebuffer,
            vertices: self.vertices(&mut device.memory, contents)?,
        };
        let Device {
            memory, bindings, ..
        } = &device;
        let done = shc_gpu::draw(memory, pipeline, bindings, &draw, &options.simulator)?;
        self.resolve(&mut device, &framebuffer, contents)?;
        report.executed += done.executed();
        report.cycles += done.cycles().unwrap_or(0);
        report.ops.extend(done.vertex.ops);
        report.ops.extend(done.fragment.ops);
        (device.placement).read_back(&device.memory, &mut report.buffers)
    }

    /// Places what the shaders read.
    fn bind(&self, convention: &Convention, contents: &[Vec<u8>]) -> Result<Device, Fault> {
        let drawing = self.drawing;
        let mut memory = Memory::new();
        let mut bindings = DrawBindings::default();
        let descriptors = &self.pipeline.descriptors;
        let resources = &mut bindings.resources;
        resources.instance_layout = convention.instances;
        let placement = Placement::new(&mut memory, self.target, descriptors, contents, resources)?;
        resources.push_constants = self.pipeline.push_bytes(contents);
        resources.groups = drawing.grid.unwrap_or_default();
        bindings.base_vertex = drawing.first_vertex;
        bindings.first_instance = drawing.first_instance;
        bindings.view_mask = drawing.targets.view_mask;
        for input in &drawing.inputs {
            let bytes = input.bytes(contents);
            let entry = input.attribute.descriptor(convention.robustness) as usize;
            let table = &mut bindings.vertex_buffers;
            table.resize(table.len().max(entry + 1), VertexBuffer::default());
            table[entry] = VertexBuffer {
                address: memory.upload(bytes)?,
                bytes: bytes.len() as u32,
                stride: input.stride,
            };
        }
        Ok(Device {
            memory,
            placement,
            bindings,
        })
    }

    fn vertices(&self, memory: &mut Memory, contents: &[Vec<u8>]) -> Result<Vertices, Fault> {
        let upload = |IndexBuffer { index, kind }| -> Result<_, Fault> {
            Ok(Indices {
                address: memory.upload(&contents[index])?,
                bytes: contents[index].len() as u64,
                kind,
            })
        };
        Ok(Vertices {
            count: self.drawing.count,
            instances: self.drawing.instances,
            indices: self.drawing.indices.map(upload).transpose()?,
        })
    }

    /// Places an attachment, if there is one and it has this plane.
    fn attach(
        &self,
        device: &mut Device,
        target: Option<Target>,
        aspect: Aspect,
        contents: &[Vec<u8>],
    ) -> Result<Option<Attachment>, Fault> {
        let Some(target) = target.filter(|it| it.image.format.aspects().contains(&aspect)) else {
            return Ok(None);
        };
        let Device {
            memory, placement, ..
        } = device;
        let image = placement.attach(memory, self.target, target.index, target.image, contents)?;
        Ok(Some(Attachment {
            level: target.level,
            ..Attachment::new(image, aspect)
        }))
    }

    fn framebuffer(&self, device: &mut Device, contents: &[Vec<u8>]) -> Result<Framebuffer, Fault> {
        let targets = &self.drawing.targets;
        let mut attach = |target, aspect| self.attach(device, target, aspect, contents);
        let colours = targets.colours.iter().map(|&it| attach(it, Aspect::Colour));
        Ok(Framebuffer {
            area: Rect::new(targets.extent),
            layers: targets
                .layers
                .max(u32::BITS - targets.view_mask.leading_zeros()),
            colours: colours.collect::<Result<_, _>>()?,
            depth: attach(targets.depth_stencil, Aspect::Depth)?,
            stencil: attach(targets.depth_stencil, Aspect::Stencil)?,
        })
    }

    fn resolve(
        &self,
        device: &mut Device,
        framebuffer: &Framebuffer,
        contents: &[Vec<u8>],
    ) -> Result<(), Fault> {
        let targets = &self.drawing.targets;
        let is_drawn = |layer: &u32| match targets.view_mask {
            0 => true,
            mask => mask.checked_shr(*layer).is_some_and(|rest| rest & 1 != 0),
        };
        for (colour, &resolve) in framebuffer.colours.iter().zip(&targets.resolves) {
            let to = self.attach(device, resolve, Aspect::Colour, contents)?;
            let Some((colour, to)) = colour.zip(to) else {
                continue;
            };
            for layer in (0..framebuffer.layers).filter(is_drawn) {
                let area = framebuffer.area;
                colour.resolve(
                    &device.memory,
                    &to,
                    area,
                    layer..layer + 1,
                    ResolveMode::Average,
                )?;
            }
        }
        Ok(())
    }
}
