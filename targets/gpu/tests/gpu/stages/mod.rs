//! Vertex and fragment waves, in assembly. Their registers come from the compiler's encoder, which
//! shares no code with the chip's decoder.

mod fragment;
mod vertex;

use shc_abi::{Arg, Convention, GraphicsShader, Interface, Requirements};
use shc_abi::{FragmentInterface, VertexInterface, VertexLaunch};
use shc_abi::{ShaderStage, pipeline_writes};
use shc_gpu::draw::Stages;
use shc_gpu::{DrawBindings, Fault, Memory, Options, VulkanPipeline, VulkanStage};
use shc_isa::{Config, Generation};

/// One stage. A `|` between spaces separates its instructions.
#[derive(Clone)]
struct Source {
    args: String,
    text: String,
}

/// A pipeline, and what it is run with.
struct Trial {
    config: Config,
    vertex: (Source, VertexInterface),
    fragment: Option<(Source, FragmentInterface)>,
    scratch_bytes: u32,
    /// Each flips some bits of the register with this name.
    flips: Vec<(&'static str, u32)>,
    memory: Memory,
    bindings: DrawBindings,
    options: Options,
}

impl Trial {
    /// A vertex shader that does nothing, in the stage that the chip uses.
    fn new(config: Config) -> Self {
        let launch = match config.target.generation() {
            Generation::Gfx9 => VertexLaunch::Legacy,
            _ => VertexLaunch::NggPassthrough,
        };
        let source = Source {
            args: String::new(),
            text: "s_nop 0".into(),
        };
        let interface = VertexInterface {
            launch,
            ..VertexInterface::default()
        };
        Self {
            config,
            vertex: (source, interface),
            fragment: None,
            scratch_bytes: 0,
            flips: Vec::new(),
            memory: Memory::new(),
            bindings: DrawBindings::default(),
            options: Options::default(),
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn flipped(self, register: &'static str, bits: u32) -> Self {
        self.with(|it| it.flips.push((register, bits)))
    }

    /// Replaces some text of a stage.
    #[track_caller]
    fn edited(mut self, old: &str, new: &str) -> Self {
        let source = self
            .fragment
            .as_mut()
            .map_or(&mut self.vertex.0, |it| &mut it.0);
        assert!(source.text.contains(old), "{old}");
        source.text = source.text.replace(old, new);
        self
    }

    fn assemble(&self, source: &Source) -> VulkanStage {
        let text = source.text.replace(" | ", "\n") + "\ns_endpgm";
        let assembly = shc_isa::assemble(&text, self.config);
        let assembly = assembly.unwrap_or_else(|it| panic!("{}", it.render("test", &text)));
        VulkanStage::new(
            assembly
                .words
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect(),
        )
    }

    fn describe<'a>(&self, args: &'a [Arg], interface: &'a Interface) -> GraphicsShader<'a> {
        let mut needs = Requirements::new(self.config);
        needs.args = args.to_vec();
        needs.vgprs = 24;
        needs.scratch_bytes = self.scratch_bytes;
        GraphicsShader {
            config: self.config,
            args,
            interface,
            rsrc: needs.encode_graphics(interface.stage().unwrap()).unwrap(),
            tmpring_size: self.config.tmpring_size(self.scratch_bytes),
        }
    }

    fn pipeline(&self) -> VulkanPipeline {
        let args_of = |source: &Source| Arg::parse_list(&source.args).unwrap();
        let vertex_args = args_of(&self.vertex.0);
        let vertex_interface = Interface::Vertex(self.vertex.1.clone());
        let fragment = self.fragment.as_ref();
        let parts = fragment.map(|it| (args_of(&it.0), Interface::Fragment(it.1.clone())));
        let described = parts.as_ref().map(|it| self.describe(&it.0, &it.1));
        let vertex = self.describe(&vertex_args, &vertex_interface);
        let mut registers = pipeline_writes(&[vertex], described.as_ref());
        for &(name, bits) in &self.flips {
            let write = registers.iter_mut().find(|write| write.name == name);
            write.unwrap_or_else(|| panic!("no `{name}`")).bits ^= bits;
        }
        let mut stages = vec![(ShaderStage::Vertex, self.assemble(&self.vertex.0))];
        stages.extend(fragment.map(|it| (ShaderStage::Fragment, self.assemble(&it.0))));
        VulkanPipeline {
            target: self.config.target,
            stages,
            registers,
            convention: Convention::new(),
        }
    }

    fn run<T>(&self, work: impl FnOnce(&dyn Stages) -> Result<T, Fault>) -> Result<T, Fault> {
        shc_gpu::with_stages(
            &self.memory,
            &self.pipeline(),
            &self.bindings,
            &self.options,
            work,
        )
    }
}

#[track_caller]
fn assert_faults<T>(outcome: Result<T, Fault>, part: &str) {
    let fault = outcome.err().expect("it must fault").to_string();
    assert!(fault.contains(part), "{fault}");
}
