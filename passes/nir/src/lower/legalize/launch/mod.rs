//! Lowers what a shader gets from its launch: system values, push constants and descriptors.
//!
//! This is the only code that reads the [`Abi`], and it lowers for any of them at once.
//! `convention.rs` chooses it, and the other files say where each kind of input then comes from.

mod addresses;
mod arguments;
mod convention;
mod descriptors;
mod driver_nir;
mod graphics;
mod kernargs;
mod push_constants;
mod system_values;
mod tables;

use super::graphics::Needs;
use crate::Options;
use crate::analysis::Liveness;
use addresses::TablesInUse;
use arguments::Arguments;
pub use descriptors::Handle;
pub use driver_nir::given_vertex_buffers;
use kernargs::Segment;
use push_constants::PushConstants;
use shc_abi::{Abi, Arg, ArgKind, Linkage, Registers};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};
use system_values::SystemValues;
use tables::Windows;

#[derive(Default)]
pub struct Launch {
    abi: Abi,
    /// The shader's own `args:` line, which the loads of arguments in the old function index.
    /// Unless the `abi` has fixed the same, each must be mapped to what holds its value now.
    given: Vec<Arg>,
    arguments: Arguments,
    system_values: SystemValues,
    push: PushConstants,
    tables: TablesInUse,
    /// Whether the convention has a layout or addresses that are not the default ones.
    has_own_layout: bool,
    windows: Windows,
    segment: Segment,
    /// By the old `vulkan_resource_index`.
    handles: HashMap<Value, Handle>,
    /// Whether the shader has an image op.
    pub reads_images: bool,
    /// The values to be read in place of arguments that may arrive in other registers.
    pub stand_ins: Vec<(ArgKind, Value)>,
    /// Code motion is to leave the values before this one at the top of the shader.
    pub first_movable: Value,
}

impl Launch {
    /// Chooses the convention, and surveys what the shader reads of it. A compute shader has no
    /// further `needs`.
    pub fn plan(
        &mut self,
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        needs: Option<&Needs>,
    ) -> Result<(), Diagnostic> {
        let function = &shader.main;
        let stage = needs.map_or(shader.info.stage(), |needs| needs.stage);
        self.abi = convention::choose(shader, live, options, stage)?;
        if needs.is_some() {
            // The command processor writes the grid of a mesh draw to user SGPRs.
            self.abi.grid = shc_abi::Grid::InRegisters;
        }
        self.given.clear();
        self.given.extend(shader.info.args.iter().flatten());
        self.arguments.restart(&self.abi);
        self.system_values.clear();
        self.system_values.has_quads = shader.info.derivative_group == Some(DerivativeGroup::Quads);
        self.push = PushConstants::default();
        self.windows.clear();
        self.handles.clear();
        self.stand_ins.clear();
        self.reads_images = false;

        self.tables = TablesInUse::new(&self.abi);
        self.has_own_layout = options.convention.has_own_layout();

        for value in function.values().filter(|&value| live.is_live(value)) {
            let inst = &function[value];
            self.system_values.note(function, value);
            match (inst.op, inst.attrs) {
                (Op::LoadPushConstant, _) => self.push.note(function, value),
                (_, Attrs::Image(_)) => self.reads_images = true,
                (Op::VulkanResourceIndex, attrs) if let Some(resource) = attrs.as_resource() => {
                    self.tables.note(&self.abi, resource.set, resource.binding);
                    if options.convention.bindings.is_some() {
                        self.check_element(shader, value, resource)?;
                    }
                }
                (_, Attrs::Arg { index, .. }) if shader.info.args.is_none() => {
                    self.arguments.note_unlisted(inst, index as usize)?;
                }
                _ => {}
            }
        }
        self.check_inline_blocks(function, live)?;
        self.share_user_sgprs(needs.map_or(&[], |needs| &needs.user_args));
        if options.optimize {
            self.want_vertex_buffers(needs.map_or(0, |needs| needs.vertex_buffers));
            self.want_tables(function, live);
        }
        Ok(())
    }

    /// Whether the old function's arguments are those of another convention.
    fn maps_given_args(&self) -> bool {
        !self.given.is_empty() && self.abi.registers != Registers::Fixed
    }

    /// Makes at the top of the shader what every use is to share.
    pub fn begin(&mut self, s: &mut Simplifier) {
        self.open_segment(s);
        self.load_resident_windows(s);
        // Descriptors that are built there stay beside their loads, as stored ones do.
        self.first_movable = match self.abi.kernargs {
            Some(_) => s.function().insts.next_id(),
            None => Value(0),
        };
        self.preload_system_values(s);
    }

    /// The new form of an instruction that reads an input. None for any other, and for one that
    /// stays as it is.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let new = match (op, attrs) {
            (Op::VulkanResourceIndex, _) if let Some(resource) = attrs.as_resource() => {
                self.handle(s, value, resource, args[0])
            }
            (Op::VulkanResourceReindex, _) => {
                self.later_handle(s, args[0], self.handle_of(old.args(value)[0]), args[1])
            }
            (Op::GetSsboSize, _) => {
                let descriptor = self.descriptor(s, args[0], self.handle_of(old.args(value)[0]))?;
                Ok(s.channel(descriptor, descriptors::SIZE_WORD))
            }
            (Op::LoadAccelerationStructure, _) => {
                let handle = self.handle_of(old.args(value)[0]);
                let halves = self.descriptor_of(s, args[0], handle, 2)?;
                Ok(s.alu(Op::Pack64_2x32, &[halves]))
            }
            (Op::LoadPushConstant, Attrs::Memory(memory)) => {
                self.push_constant(s, ty, args[0], memory)
            }
            (Op::LoadSmemAmd, _) => return self.given_table_read(s, old, value, args),
            (_, Attrs::Arg { index, upper_bound }) if self.maps_given_args() => {
                self.given_argument(s, self.given[index as usize].kind, ty, upper_bound)
            }
            (_, Attrs::None) => return self.system_value(s, value, op),
            _ => return Ok(None),
        };
        new.map(Some)
    }

    /// Writes into the shader's header what its caller must now do.
    pub fn finish(&mut self, shader: &mut Shader) -> Result<(), Diagnostic> {
        shader.info.kernargs.clone_from(&self.abi.kernargs);
        let linkage = &mut shader.info.linkage;
        if self.abi.registers != Registers::Fixed {
            linkage.set(Linkage::OPTIONAL_SCRATCH, self.abi.scratch.is_optional);
        }
        if self.has_own_layout {
            *linkage |= Linkage::OWN_LAYOUT;
        }
        self.assign_registers(shader)
    }
}
