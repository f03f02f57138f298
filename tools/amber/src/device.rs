//! Runs a script on something outside shc, such as a Vulkan driver.

use crate::drawing::Drawing;
use crate::expect::verify;
use crate::run::{Judge, Report};
use crate::script::{Attached, Language, Script};
use shc_abi::ShaderStage;
use shc_gpu::Descriptor;
use shc_support::Diagnostic;

/// Something that can run SPIR-V. It changes the contents of the script's buffers and images, or
/// says why it cannot.
pub type Device<'a> = &'a mut dyn FnMut(&Work, &mut [Vec<u8>]) -> Result<(), String>;

/// A `RUN`, as a [`Device`] gets it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Work<'a> {
    /// Its place in the script's text.
    pub at: usize,
    /// In the order in which they run.
    pub modules: Vec<Module<'a>>,
    /// Sorted by set and binding.
    pub descriptors: &'a [Descriptor],
    /// Their bytes.
    pub push_constants: Vec<u8>,
    /// What is done with the shaders.
    pub action: Action<'a>,
}

/// One shader of a pipeline.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Module<'a> {
    /// The stage that it is attached as.
    pub stage: ShaderStage,
    /// The SPIR-V.
    pub code: &'a [u8],
    /// The name of the entry point.
    pub entry: &'a str,
}

/// What a `RUN` does.
#[derive(Clone, Copy, Debug)]
pub enum Action<'a> {
    /// It starts so many workgroups along each axis.
    Dispatch([u32; 3]),
    /// It draws.
    Draw(&'a Drawing),
}

impl Script<'_> {
    /// Runs the script on another device than the simulator. Its shaders must be SPIR-V, or its
    /// source, without specialization.
    pub fn run_on(&self, device: Device) -> Report {
        self.run_on_checking(device, &mut |contents, buffer, check| {
            verify(self, contents, buffer, check)
        })
    }

    pub(crate) fn run_on_checking(&self, device: Device, judge: Judge) -> Report {
        if let Some(reason) = &self.lacks {
            return self.skipped(reason.clone());
        }
        self.report_of(judge, &mut |at, index, action, report| {
            let pipeline = &self.pipelines[index];
            let modules = pipeline.stages.iter().map(|it| self.module_of(at, it));
            let work = Work {
                at,
                modules: modules.collect::<Result<_, _>>()?,
                descriptors: &pipeline.descriptors,
                push_constants: pipeline.push_bytes(&report.buffers),
                action,
            };
            device(&work, &mut report.buffers).map_err(|cause| Diagnostic::at(at, cause))
        })
    }

    fn module_of<'a>(
        &'a self,
        at: usize,
        attached: &Attached<'a>,
    ) -> Result<Module<'a>, Diagnostic> {
        let shader = &self.shaders[attached.shader];
        let is_spirv = !matches!(shader.language, Language::Nir | Language::MachineCode);
        if !is_spirv || !attached.constants.is_empty() {
            let cause = "another device takes only SPIR-V, unspecialized";
            return Err(Diagnostic::at(at, cause));
        }
        Ok(Module {
            stage: attached.stage,
            code: shader.module(attached.stage)?,
            entry: attached.entry.unwrap_or("main"),
        })
    }
}
