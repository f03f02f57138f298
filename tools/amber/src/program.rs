//! Makes a compute pipeline's shader ready to run, and runs it on the buffers.

use crate::interpreted;
use crate::machine_code::{read_kernel, read_spirv_hex};
use crate::passthrough::passthrough;
use crate::run::{Engine, Options, Report};
use crate::script::{Attached, Language, Pipeline, Script, Shader};
use crate::tools::to_spirv_including;
use shc::Input;
use shc_abi::{DescriptorKind, ShaderStage};
use shc_gpu::{Argument, BoundBuffer, Descriptor, Dispatch, Fault, Memory, Placement};
use shc_gpu::{VulkanKernel, radv_layout};
use shc_hsa::CodeObject;
use shc_isa::{Config, Target};
use shc_spirv::{SpecValue, Specialization};
use shc_support::Diagnostic;
use std::cell::RefCell;

pub enum Program {
    Machine(Box<VulkanKernel>),
    Hsa {
        object: CodeObject,
        workgroup_size: [u32; 3],
    },
    Interpreted {
        shader: Box<shc_nir::Shader>,
        wave_size: u32,
    },
}

/// A shader that the compiler can take.
pub enum Source<'a> {
    Nir(Box<shc_nir::Shader>),
    Spirv(&'a [u8]),
}

impl Source<'_> {
    pub fn input(&self) -> Input<'_> {
        match self {
            Self::Nir(shader) => Input::Nir(shader),
            Self::Spirv(module) => Input::Spirv(module),
        }
    }
}

impl Shader<'_> {
    /// The configuration that the shader's `target:` line ties it to.
    pub fn own_config(&self) -> Option<Config> {
        let header = self
            .text
            .lines()
            .take_while(|line| !line.contains("impl ") && !line.contains("code:"));
        let field = |name| {
            header
                .clone()
                .find_map(|line| line.trim().strip_prefix(name)?.split_whitespace().next())
        };
        let target = field("target:")
            .filter(|_| matches!(self.language, Language::Nir | Language::MachineCode))?;
        let wave_size = field("wave_size:").and_then(|size| size.parse().ok());
        Config::new(target.parse().ok()?, wave_size.unwrap_or(64)).ok()
    }

    pub fn module(&self, stage: ShaderStage) -> Result<&[u8], Diagnostic> {
        let made = self.modules[stage as usize].get_or_init(|| match self.language {
            Language::Source(language) => {
                to_spirv_including(None, stage, language, self.text, self.environment)
            }
            Language::Passthrough => Ok(passthrough()),
            _ => read_spirv_hex(self.text),
        });
        made.as_deref()
            .map_err(|error| self.place_in_text(error.clone()))
    }

    /// Moves a fault from the shader's text into the script's. One without a place is put on the
    /// shader's name.
    pub fn place_in_text(&self, error: Diagnostic) -> Diagnostic {
        let start = if error.offset.is_some() {
            self.text_at
        } else {
            self.at
        };
        error.within(start)
    }

    /// The same for a fault of the compiler's input, which is not the text if it is SPIR-V.
    pub fn place(&self, error: Diagnostic) -> Diagnostic {
        match (self.language, error.offset) {
            (Language::Nir, _) | (_, None) => self.place_in_text(error),
            (_, Some(byte)) => {
                Diagnostic::at(self.at, format!("word {} of the SPIR-V: {error}", byte / 4))
            }
        }
    }

    /// Machine code runs only in its own configuration.
    pub fn check_config(&self, own: Config, config: Config) -> Result<(), Diagnostic> {
        if own == config {
            return Ok(());
        }
        let name = self.name;
        let cause = format!("`{name}` is code for {own}, so it cannot run on {config}");
        Err(Diagnostic::at(self.at, cause))
    }

    fn kernel(
        &self,
        config: Config,
        convention: &shc::Convention,
    ) -> Result<VulkanKernel, Diagnostic> {
        let (mut header, code) =
            read_kernel(self.text, config).map_err(|error| self.place_in_text(error))?;
        self.check_config(header.config, config)?;
        header.mode = convention.mode;
        let kernel = VulkanKernel::from_requirements(code, &header)
            .map_err(|error| self.place_in_text(error))?;
        Ok(VulkanKernel {
            convention: convention.clone(),
            ..kernel
        })
    }

    /// Of a shader that is not machine code.
    pub fn source(&self, stage: ShaderStage) -> Result<Source<'_>, Diagnostic> {
        if self.language != Language::Nir {
            return self.module(stage).map(Source::Spirv);
        }
        let mut shaders = shc_nir::parse(self.text).map_err(|error| self.place(error))?;
        if let Some(second) = shaders.get(1) {
            let at = self.text_at + second.info.source as usize;
            return Err(Diagnostic::at(at, "a SHADER holds one shader"));
        }
        let shader = shaders.swap_remove(0);
        match shader.info.shader_stage {
            own if own == stage => Ok(Source::Nir(Box::new(shader))),
            own => {
                let cause = format!("`{}` holds the NIR of a {own} shader", self.name);
                Err(Diagnostic::at(self.at, cause))
            }
        }
    }
}

/// How one stage of a pipeline is compiled.
pub fn compiler_options(
    script: &Script,
    pipeline: &Pipeline,
    attached: &Attached,
    config: Config,
    options: &Options,
) -> shc::Options {
    let constant = |&(id, bits)| Specialization {
        id,
        value: SpecValue::Bits(bits),
    };
    let mut compiling = shc::Options::new(config);
    compiling.convention = options.convention.clone();
    compiling.convention.null_descriptors |= script.has_null_descriptors;
    if compiling.convention.bindings.is_none() {
        // A plain layout has only buffers. So has HSA, whose refusal names the shader's kind.
        let is_buffer = |descriptor: &Descriptor| descriptor.kind == DescriptorKind::Buffer;
        let is_hsa = matches!(options.engine, Engine::CodeObject { .. });
        if is_hsa || pipeline.descriptors.iter().all(is_buffer) {
            compiling.layout = Some(pipeline.layout());
        } else {
            compiling.convention.bindings = Some(radv_layout(&pipeline.descriptors));
        }
    }
    compiling.stage = Some(attached.stage);
    compiling.validate = true;
    compiling.optimize = options.optimize;
    compiling.always_compact = options.always_compact;
    compiling.max_vgprs = options.max_vgprs;
    compiling.max_sgprs = options.max_sgprs;
    compiling.branch_range = options.branch_range;
    compiling.robust_buffer_access = script.robust;
    compiling.skip = options.skip.clone();
    compiling.entry = attached.entry.map(String::from);
    compiling.specialization = attached.constants.iter().map(constant).collect();
    compiling
}

impl Program {
    pub fn build(
        script: &Script,
        pipeline: &Pipeline,
        config: Config,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        let attached = &pipeline.stages[0];
        let source = &script.shaders[attached.shader];
        let mut compiling = compiler_options(script, pipeline, attached, config, options);
        let input = match (source.language, options.engine) {
            (Language::MachineCode, Engine::Simulator) => {
                return source
                    .kernel(config, &options.convention)
                    .map(Box::new)
                    .map(Self::Machine);
            }
            (Language::MachineCode, Engine::CodeObject { .. }) => {
                return Err(Diagnostic::at(
                    source.at,
                    "machine code cannot be moved to HSA's convention",
                ));
            }
            (Language::MachineCode, _) => {
                return Err(Diagnostic::at(
                    source.at,
                    "the interpreter cannot run machine code",
                ));
            }
            _ => source.source(attached.stage)?,
        };
        let input = input.input();
        let built = match options.engine {
            Engine::Simulator => compile(input, &compiling).map(|binary| {
                Self::Machine(Box::new(VulkanKernel {
                    convention: options.convention.clone(),
                    ..kernel_of(&binary)
                }))
            }),
            Engine::CodeObject { preload } => {
                compiling.hsa = true;
                compiling.kernarg_preload = preload && config.info().kernarg_preload;
                compile(input, &compiling).and_then(|binary| {
                    let object = CodeObject::read(&binary.code_object("main")?)?;
                    Ok(Self::Hsa {
                        object,
                        workgroup_size: binary.workgroup_size,
                    })
                })
            }
            engine => prepare(input, &compiling, engine).map(|shader| Self::Interpreted {
                shader: Box::new(shader),
                wave_size: config.wave_size,
            }),
        };
        built.map_err(|error| source.place(error))
    }
}

fn compile(input: Input, options: &shc::Options) -> Result<shc::Binary, Diagnostic> {
    Ok(with_compiler(|compiler| compiler.compile(input, options))?)
}

pub fn with_compiler<T>(work: impl FnOnce(&mut shc::Compiler) -> T) -> T {
    thread_local! {
        /// One compiler for all scripts, as a driver has: what a compile leaves behind must not
        /// reach the next.
        static COMPILER: RefCell<shc::Compiler> = RefCell::default();
    }
    let mut compiler = COMPILER.take();
    let done = work(&mut compiler);
    COMPILER.set(compiler);
    done
}

/// What a driver of the default convention keeps of a compiled shader, to run it on the simulator.
pub fn kernel_of(binary: &shc::Binary) -> VulkanKernel {
    VulkanKernel {
        target: binary.config.target,
        code: binary
            .words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect(),
        data_start: 4 * binary.data_start,
        relocations: binary.relocations.clone(),
        args: binary.args.clone(),
        registers: binary.shader_registers(),
        convention: shc::Convention::new(),
    }
}

/// Takes a shader through the passes that come before the engine's stage, and validates it after
/// each.
pub fn prepare(
    input: Input,
    options: &shc::Options,
    engine: Engine,
) -> Result<shc_nir::Shader, Diagnostic> {
    let config = options.config;
    let mut shader = match input {
        Input::Nir(shader) => shader.clone(),
        Input::Spirv(module) => {
            let reading = shc_spirv::Options {
                entry: options.entry.as_deref(),
                stage: options.stage,
                specialization: &options.specialization,
                wave_size: config.wave_size,
                robust_buffer_access: options.is_robust(),
                simplify: options.optimize,
                matrix_layout: shc_nir_passes::matrix_layout(config.target),
                instance_layout: shc::has_ray_queries(config.target)
                    .then_some(options.convention.instances),
            };
            shc_spirv::Reader::default().read(module, &reading)?
        }
        _ => unreachable!("a script's NIR is parsed already"),
    };
    let after = |pass| {
        move |mut error: Diagnostic| {
            error.message = format!("invalid after {pass}: {error}");
            error
        }
    };
    let mut passes = shc_nir_passes::Context::default();
    let pass_options = shc_nir_passes::Options {
        config,
        layout: options.layout.as_deref(),
        convention: &options.convention,
        optimize: options.optimize,
        ..Default::default()
    };
    shc_nir::validate(&shader).map_err(after("reading"))?;
    if engine != Engine::Interpreter {
        passes.optimize(&mut shader, &pass_options)?;
        shc_nir::validate(&shader).map_err(after("optimising"))?;
    }
    if engine == Engine::InterpreterLowered {
        passes.lower(&mut shader, &pass_options)?;
        shc_nir::validate(&shader)
            .and_then(|()| shc_nir_passes::check_lowered(&shader, config))
            .map_err(after("lowering"))?;
    }
    Ok(shader)
}

/// Passes what a dispatch binds as kernel arguments.
fn launch(
    object: &CodeObject,
    workgroup_size: [u32; 3],
    memory: &mut Memory,
    mut dispatch: Dispatch,
    options: &shc_gpu::Options,
) -> Result<shc_gpu::Report, Fault> {
    let kernel = &object.kernels()[0];
    let mut launch = shc_gpu::Launch::new(dispatch.groups, workgroup_size);
    let buffer = |&BoundBuffer { address, bytes, .. }| Argument::Buffer { address, bytes };
    launch.arguments = dispatch.buffers.iter().map(buffer).collect();
    if let Some(bytes) = kernel.push_constant_bytes() {
        dispatch.push_constants.resize(bytes as usize, 0);
        launch
            .arguments
            .push(Argument::Value(dispatch.push_constants));
    }
    shc_gpu::launch(object, kernel, memory, &launch, options)
}

/// One `RUN`.
pub struct Run<'a> {
    pub at: usize,
    pub pipeline: &'a Pipeline<'a>,
    pub source: &'a Shader<'a>,
    pub groups: [u32; 3],
    pub target: Target,
}

impl Run<'_> {
    pub fn dispatch(
        &self,
        program: &Program,
        options: &Options,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let simulator = &options.simulator;
        let outcome = match program {
            Program::Machine(kernel) => self.simulate(options, report, |memory, dispatch| {
                shc_gpu::dispatch(memory, kernel, &dispatch, simulator)
            }),
            Program::Hsa {
                object,
                workgroup_size,
            } => self.simulate(options, report, |memory, dispatch| {
                launch(object, *workgroup_size, memory, dispatch, simulator)
            }),
            Program::Interpreted { shader, wave_size } => {
                return self
                    .interpret(shader, *wave_size, options, report)
                    .map_err(|error| self.source.place(error));
            }
        };
        outcome.map_err(|fault| Diagnostic::at(self.at, fault.to_string()))
    }

    fn interpret(
        &self,
        shader: &shc_nir::Shader,
        wave_size: u32,
        options: &Options,
        report: &mut Report,
    ) -> Result<(), Diagnostic> {
        let contents = &mut report.buffers;
        let declared = contents.len();
        let steps = interpreted::dispatch_of(self.pipeline, contents, options).and_then(|bound| {
            let dispatch = shc_nir::Dispatch {
                wave_size,
                groups: self.groups,
                ..bound
            };
            shc_nir::interpret(shader, &dispatch, contents)
        });
        contents.truncate(declared);
        report.executed += steps?;
        Ok(())
    }

    fn simulate(
        &self,
        options: &Options,
        report: &mut Report,
        run: impl FnOnce(&mut Memory, Dispatch) -> Result<shc_gpu::Report, Fault>,
    ) -> Result<(), Fault> {
        let mut memory = Memory::new();
        let mut dispatch = Dispatch::new(self.groups);
        dispatch.instance_layout = options.convention.instances;
        let descriptors = &self.pipeline.descriptors;
        let placement = Placement::new(
            &mut memory,
            self.target,
            descriptors,
            &report.buffers,
            &mut dispatch,
        )?;
        dispatch.push_constants = self.pipeline.push_bytes(&report.buffers);
        let done = run(&mut memory, dispatch)?;
        report.executed += done.executed;
        report.cycles += done.cycles.unwrap_or(0);
        report.ops.extend(done.ops);
        placement.read_back(&memory, &mut report.buffers)
    }
}
