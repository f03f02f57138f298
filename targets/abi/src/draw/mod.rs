//! The registers through which a driver tells the hardware about the shaders of a draw.
//!
//! This side encodes them. The simulated GPU decodes them with code of its own, so that a mistake
//! here shows there.
//!
//! | File | Holds |
//! |---|---|
//! | `delivery.rs` | The registers in which each stage's arguments can arrive |
//! | `resources.rs` | RSRC1 and RSRC2 |
//! | `addresses.rs` | Where each register lies on each generation |
//! | `vertex.rs`, `tessellation.rs`, `geometry.rs`, `mesh.rs`, `fragment.rs` | The writes that follow from one stage |
//! | `pipeline.rs` | Those that follow from several |

mod addresses;
mod delivery;
mod fragment;
mod geometry;
mod mesh;
mod pipeline;
mod resources;
mod tessellation;
mod vertex;

pub(crate) use delivery::check_barycentrics;
pub use delivery::{check_graphics_args, fixed_register};
pub use pipeline::{check_interfaces, pipeline_writes};

use crate::{Arg, ArgKind, Interface, RegisterWrite, ShaderStage, Supplied};
use addresses::Register;
use shc_isa::{Config, Generation};

/// All of a compiled graphics stage that its registers depend on.
#[derive(Clone, Copy, Debug)]
pub struct GraphicsShader<'a> {
    /// The chip and the wave size.
    pub config: Config,
    /// What a wave expects in its registers.
    pub args: &'a [Arg],
    /// What it exchanges with the hardware around it.
    pub interface: &'a Interface,
    /// RSRC1 and RSRC2 of its stage.
    pub rsrc: [u32; 2],
    /// `SPI_TMPRING_SIZE` without `WAVES`, if this stage were alone.
    pub tmpring_size: u32,
}

impl GraphicsShader<'_> {
    /// The writes that follow from this stage alone.
    pub fn writes(&self) -> Vec<RegisterWrite> {
        let mut writes = Writes::new(self.config, self.interface.shader_stage());
        match self.interface {
            Interface::Vertex(vertex) => vertex::write(self, vertex, &mut writes),
            Interface::Fragment(fragment) => fragment::write(self, fragment, &mut writes),
            Interface::Control(control) => tessellation::write_hull(self, control, &mut writes),
            Interface::Geometry(geometry) => geometry::write_legacy(self, geometry, &mut writes),
            Interface::None | Interface::Task => {}
        }
        if let Some(modes) = self.interface.tessellation() {
            tessellation::write_tessellator(modes, &mut writes);
        }
        writes.list
    }
}

/// A list of writes for one stage.
struct Writes {
    generation: Generation,
    stage: ShaderStage,
    list: Vec<RegisterWrite>,
}

impl Writes {
    fn new(config: Config, stage: ShaderStage) -> Self {
        Self {
            generation: config.info().generation,
            stage,
            list: Vec::new(),
        }
    }

    /// A register that the generation lacks is left out.
    fn add(&mut self, register: Register, bits: u32, supplied: Supplied) {
        if let Some(address) = register.address(self.generation) {
            let write = RegisterWrite::new(register.name, address, bits, supplied, self.stage);
            self.list.push(write);
        }
    }

    fn set(&mut self, register: Register, bits: u32) {
        self.add(register, bits, Supplied::Nothing);
    }

    /// One of a run of registers that are numbered from 0.
    fn add_numbered(&mut self, first: Register, number: u32, bits: u32, supplied: Supplied) {
        if let Some(address) = first.address(self.generation) {
            let name = format!("{}_{number}", first.name);
            let write = RegisterWrite::new(name, address + 4 * number, bits, supplied, self.stage);
            self.list.push(write);
        }
    }

    /// Adds the writes of a later stage. Each stage has its own bits of `VGT_SHADER_STAGES_EN`.
    fn merge(&mut self, mut later: Vec<RegisterWrite>) {
        let is_shared = |write: &RegisterWrite| write.name == addresses::VGT_SHADER_STAGES_EN.name;
        if let Some(place) = self.list.iter().position(is_shared)
            && let Some(write) = later.iter_mut().find(|write| is_shared(write))
        {
            write.bits |= self.list.remove(place).bits;
        }
        self.list.extend(later);
    }

    /// s0 and s1 of a merged stage. Each comes from whichever of two registers the generation has.
    fn add_rings(&mut self, low: [Register; 2], high: [Register; 2], args: &[Arg]) {
        let kind = ArgKind::Rings;
        for (dword, registers) in (0..).zip([low, high]).filter(|_| has(args, kind)) {
            for register in registers {
                self.add(register, 0, Supplied::Argument { kind, dword });
            }
        }
    }

    /// The user SGPRs from `first_sgpr` on.
    fn add_user_data(&mut self, user_data: Register, args: &[Arg], first_sgpr: u8) {
        let is_user = |arg: &&Arg| arg.kind.is_user() && arg.register >= first_sgpr;
        for arg in args.iter().filter(is_user) {
            for dword in 0..arg.dwords {
                let number = arg.register - first_sgpr + dword;
                let kind = arg.kind;
                self.add_numbered(
                    user_data,
                    number.into(),
                    0,
                    Supplied::Argument { kind, dword },
                );
            }
        }
    }
}

/// Whether the hardware is to write this argument.
fn has(args: &[Arg], kind: ArgKind) -> bool {
    args.iter().any(|arg| arg.kind == kind && arg.dwords > 0)
}

/// `bits` if the condition holds.
fn when(condition: bool, bits: u32) -> u32 {
    if condition { bits } else { 0 }
}
