//! Makes a pipeline's shader ready to run, and runs it on the buffers.

use crate::machine_code::{read_kernel, read_spirv_hex};
use crate::run::{Options, Report};
use crate::script::{Language, Pipeline, Script, Shader};
use crate::tools::to_spirv;
use shc_base::Diagnostic;
use shc_isa::Config;
use shc_sim::{BoundBuffer, Dispatch, Fault, Kernel, Memory};

pub enum Program {
    Machine(Kernel),
}

impl Shader<'_> {
    /// The configuration that the shader's `target:` line ties it to.
    pub fn own_config(&self) -> Option<Config> {
        let header = self.text.lines().take_while(|line| !line.contains("impl ") && !line.contains("code:"));
        let field = |name| header.clone().find_map(|line| line.trim().strip_prefix(name)?.split_whitespace().next());
        let target = field("target:").filter(|_| matches!(self.language, Language::Nir | Language::MachineCode))?;
        let wave_size = field("wave_size:").and_then(|size| size.parse().ok());
        Config::new(target.parse().ok()?, wave_size.unwrap_or(64)).ok()
    }

    fn module(&self) -> Result<&[u8], Diagnostic> {
        let made = self.module.get_or_init(|| match self.language {
            Language::Source(language) => to_spirv(language, self.text, self.environment),
            _ => read_spirv_hex(self.text),
        });
        made.as_deref().map_err(|error| self.place(error.clone()))
    }

    /// Moves a fault from the shader's text into the script's. One without a place is put on the shader's name.
    fn place(&self, error: Diagnostic) -> Diagnostic {
        let start = if error.offset.is_some() { self.text_at } else { self.at };
        error.within(start)
    }
}

impl Program {
    pub fn build(script: &Script, pipeline: &Pipeline, config: Config, _: &Options) -> Result<Self, Diagnostic> {
        let shader = &script.shaders[pipeline.shader];
        match shader.language {
            Language::MachineCode => {
                let kernel = read_kernel(shader.text, config).map_err(|error| shader.place(error))?;
                if kernel.config != config {
                    let cause =
                        format!("`{}` is code for {}, so it cannot run on {config}", shader.name, kernel.config);
                    return Err(Diagnostic::at(shader.at, cause));
                }
                Ok(Self::Machine(kernel))
            }
            _ => {
                let _ = (shader.module()?, pipeline.layout(), script.robust);
                Err(Diagnostic::at(shader.at, "this build cannot compile"))
            }
        }
    }

    pub fn dispatch(
        &self,
        pipeline: &Pipeline,
        groups: [u32; 3],
        options: &Options,
        report: &mut Report,
    ) -> Result<(), String> {
        match self {
            Self::Machine(kernel) => {
                simulate(kernel, pipeline, groups, &options.simulator, report).map_err(|fault| fault.to_string())
            }
        }
    }
}

fn simulate(
    kernel: &Kernel,
    pipeline: &Pipeline,
    groups: [u32; 3],
    options: &shc_sim::Options,
    report: &mut Report,
) -> Result<(), Fault> {
    let (mut memory, mut dispatch) = (Memory::new(), Dispatch::new(groups));
    let mut addresses = vec![None; report.buffers.len()];
    for bind in &pipeline.binds {
        for (buffer, range) in &bind.elements {
            let start = addresses[*buffer].map_or_else(|| memory.upload(&report.buffers[*buffer]), Ok)?;
            addresses[*buffer] = Some(start);
            let (address, bytes) = (start + range.start as u64, range.len() as u32);
            dispatch.buffers.push(BoundBuffer { set: bind.set, binding: bind.binding, address, bytes });
        }
    }
    dispatch.push_constants = pipeline.push_constants.map(|buffer| report.buffers[buffer].clone()).unwrap_or_default();
    let done = shc_sim::dispatch(&memory, kernel, &dispatch, options)?;
    report.executed += done.executed;
    report.cycles += done.cycles.unwrap_or(0);
    report.ops.extend(done.ops);
    for (data, address) in report.buffers.iter_mut().zip(addresses) {
        if let Some(address) = address {
            *data = memory.read(address, data.len())?;
        }
    }
    Ok(())
}
