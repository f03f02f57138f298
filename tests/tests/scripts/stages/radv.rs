//! What RADV would tell the hardware of ACO's code. It is read from the text of the dumps, apart
//! from the compiler's own reading, which is under test.

use super::slots::Slot;
use crate::aco::code_of;
use crate::read;
use shc_abi::{Arg, ExportFormat, FragmentEffects, FragmentInput, FragmentInterface};
use shc_abi::{GraphicsShader, Interface, Interpolation, Varying};
use shc_abi::{VertexBuiltIns, VertexInterface, VertexLaunch};
use shc_gpu::VulkanStage;
use shc_isa::{Config, Generation};
use std::collections::BTreeMap;
use std::path::Path;

/// Mesa's numbers for the outputs of a vertex shader.
const POINT_SIZE: u32 = 12;
const DISTANCES: u32 = 17;
const LAYER: u32 = 22;
const VIEWPORT: u32 = 23;
const FIRST_LOCATION: u32 = 32;
/// And for those of a fragment shader.
const DEPTH: u32 = 0;
const FIRST_COLOUR: u32 = 4;

/// One stage's code, and all that its registers depend on.
#[derive(Clone)]
pub struct Stage {
    pub config: Config,
    pub code: VulkanStage,
    pub args: Vec<Arg>,
    pub interface: Interface,
    pub rsrc: [u32; 2],
    pub tmpring_size: u32,
}

impl Stage {
    pub fn of_aco(dump: &Dump, config: Config, interface: Interface) -> Self {
        let (code, needs) = code_of(dump.path, config);
        Self {
            config,
            code: VulkanStage::new(code),
            args: needs.args.clone(),
            tmpring_size: config.tmpring_size(needs.scratch_bytes),
            rsrc: needs.encode_graphics(interface.stage().unwrap()).unwrap(),
            interface,
        }
    }

    pub fn of_ours(binary: &shc::Binary) -> Self {
        let code = binary.words.iter().flat_map(|word| word.to_le_bytes());
        Self {
            config: binary.config,
            code: VulkanStage::new(code.collect()),
            args: binary.args.clone(),
            interface: binary.interface.clone(),
            rsrc: [binary.rsrc[0], binary.rsrc[1]],
            tmpring_size: binary.tmpring_size,
        }
    }

    pub fn shader(&self) -> GraphicsShader<'_> {
        GraphicsShader {
            config: self.config,
            args: &self.args,
            interface: &self.interface,
            rsrc: self.rsrc,
            tmpring_size: self.tmpring_size,
        }
    }
}

/// RADV's NIR for one stage.
pub struct Dump<'a> {
    path: &'a Path,
    pub text: String,
}

/// One read of a fragment shader's input.
pub struct InputLoad {
    attribute: usize,
    pub component: usize,
    pub input: FragmentInput,
}

impl<'a> Dump<'a> {
    pub fn read(path: &'a Path) -> Self {
        let text = read(path);
        Self { path, text }
    }

    fn header(&self, key: &str) -> Option<&str> {
        let mut lines = self.text.lines().take_while(|it| !it.starts_with("impl"));
        lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    /// The header lists them as in `0,32-39`.
    fn outputs(&self) -> Vec<u32> {
        let runs = self
            .header("outputs_written")
            .unwrap_or("")
            .split_terminator(',');
        let numbers = |run: &str| {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            first.parse().unwrap()..=last.parse().unwrap()
        };
        runs.flat_map(numbers).collect()
    }

    pub fn vertex_interface(&self, config: Config) -> VertexInterface {
        let outputs = self.outputs();
        let parameter = |&output: &u32| match output {
            LAYER => Some(Varying::Layer),
            VIEWPORT => Some(Varying::Viewport),
            _ => Some(Varying::Location(output.checked_sub(FIRST_LOCATION)? as u8)),
        };
        let mut built_ins = VertexBuiltIns::empty();
        built_ins.set(VertexBuiltIns::POINT_SIZE, outputs.contains(&POINT_SIZE));
        built_ins.set(VertexBuiltIns::LAYER, outputs.contains(&LAYER));
        built_ins.set(VertexBuiltIns::VIEWPORT, outputs.contains(&VIEWPORT));
        let clip_distances = self.header("clip_distance_array_size");
        let clip_distances: u32 = clip_distances.map_or(0, |count| count.parse().unwrap());
        // A shader may declare distances that it never writes.
        let has_distances = outputs.contains(&DISTANCES);
        VertexInterface {
            launch: match config.target.generation() {
                Generation::Gfx9 => VertexLaunch::Legacy,
                _ => VertexLaunch::NggPassthrough,
            },
            parameters: outputs.iter().filter_map(parameter).collect(),
            built_ins,
            clip_mask: if has_distances {
                (1 << clip_distances) - 1
            } else {
                0
            },
            ..VertexInterface::default()
        }
    }

    pub fn input_loads(&self) -> impl Iterator<Item = InputLoad> {
        self.text.lines().filter_map(|line| {
            let field = |key: &str| line.split_once(key)?.1.split([',', ' ', ')']).next();
            let varying = match field("location=VARYING_SLOT_")? {
                "PNTC" => Varying::PointCoord,
                name => Varying::Location(name.strip_prefix("VAR").unwrap().parse().unwrap()),
            };
            let interpolation = match field("@")? {
                "load_input" => Interpolation::Flat,
                "load_input_vertex" => Interpolation::PerVertex,
                _ if field("dest_type=")? == "float16" => Interpolation::Smooth16,
                _ => Interpolation::Smooth,
            };
            Some(InputLoad {
                attribute: field("base=")?.parse().unwrap(),
                component: field("component=")?.parse().unwrap(),
                input: FragmentInput {
                    varying,
                    interpolation,
                },
            })
        })
    }

    /// `outputs` are those that the module declares. `peer` gives each an attachment of its kind.
    pub fn fragment_interface(&self, outputs: &BTreeMap<u32, Slot>) -> FragmentInterface {
        let mut interface = FragmentInterface::default();
        for load in self.input_loads() {
            let count = interface.inputs.len().max(load.attribute + 1);
            let unread = FragmentInput {
                interpolation: Interpolation::Flat,
                ..load.input
            };
            interface.inputs.resize(count, unread);
            // A value that is the same at every vertex is read as flat from a smooth attribute.
            if interface.inputs[load.attribute].interpolation == Interpolation::Flat {
                interface.inputs[load.attribute] = load.input;
            }
        }
        for output in self.outputs() {
            if output == DEPTH {
                interface.depth = ExportFormat::R32;
                interface.effects |= FragmentEffects::WRITES_DEPTH;
            } else {
                let location = output - FIRST_COLOUR;
                interface.colors[location as usize] = match outputs[&location].is_float {
                    true => ExportFormat::Float16,
                    false => ExportFormat::Rgba32,
                };
            }
        }
        (interface.effects).set(
            FragmentEffects::KILLS,
            self.header("uses_discard").is_some(),
        );
        interface
    }
}
