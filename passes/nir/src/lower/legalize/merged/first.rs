//! The first of two merged shaders, and how its outputs reach the second.
//!
//! | A component that the second shader reads | Is passed |
//! |---|---|
//! | Is constant, or is never written | Not at all |
//! | Is read only by the lane that has computed it | In a register |
//! | Any other | In LDS, where each lane of the first shader has a record |

use super::{Chunks, Half, Halves, Held, Indexed, Space, Table, in_wrong_half, part_of};
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::Needs;
use crate::lower::legalize::vertex::Inputs;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

pub struct FirstShader {
    config: Config,
    inputs: Inputs,
    outputs: Held,
    /// Whether each invocation of the second shader has the lane of the vertex with its number.
    keeps_lanes: bool,
    /// It starts at address 0.
    pub table: Table,
    loaded: Chunks,
}

/// What the second shader reads of the first.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The vertices of its patch or primitive.
    pub vertices: u32,
    /// Whether each invocation has the lane of the vertex with its number.
    pub keeps_lanes: bool,
}

impl FirstShader {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        halves: &Halves,
        options: &Options,
        reading: Reading,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let function = halves.function;
        let outputs = halves.outputs(Half::First);
        let in_lds = |read: &Indexed| {
            let stays_in_lane = reading.keeps_lanes && read.is_of_own_vertex(function);
            read.offset.is_some() || outputs.varies(read.io.slot()) && !stays_in_lane
        };
        let reads = (halves.instructions(Half::Second))
            .filter(|&(_, value)| function[value].op == Op::LoadPerVertexInput)
            .filter_map(|(_, value)| Indexed::of(function, value));
        let record = reads.filter(in_lds).flat_map(Indexed::slots).collect();
        Ok(Self {
            config: options.config,
            inputs: Inputs::plan(shader, live, options, needs)?,
            outputs,
            keeps_lanes: reading.keeps_lanes,
            table: Table::for_lds(record, reading.vertices),
            loaded: Chunks::default(),
        })
    }

    /// The new form of an op of the first shader, if it is one of its inputs or outputs.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        match (old[value].op, old[value].attrs) {
            (Op::BeginShader, _) => self.inputs.begin(s, launch, self.config)?,
            (Op::StoreOutput, Attrs::Io(io)) => self.outputs.write(s, io, args[0]),
            (op @ (Op::EmitVertex | Op::EndPrimitive | Op::LoadInvocationId), _) => {
                return Err(in_wrong_half(s, op));
            }
            (op, attrs) => {
                return match self.inputs.rewrite(s, launch, old, value, args)? {
                    None if matches!(attrs, Attrs::Io(_)) => Err(in_wrong_half(s, op)),
                    new => Ok(new),
                };
            }
        }
        Ok(Some(s.undef(32)))
    }

    pub fn uses_lds(&self) -> bool {
        self.table.stride > 0
    }

    /// Ends the first shader in the lane that has this number in its group.
    pub fn store_outputs(&mut self, s: &mut Simplifier, lane: Value) {
        let slots = self.table.record.slots().iter();
        let dwords: Vec<_> = slots.map(|&slot| self.outputs.dword(s, slot)).collect();
        let address = build!(s, (Umul24 lane {4 * self.table.stride}));
        Space::Lds(self.config).store_record(s, address, 0, &dwords);
    }

    /// The new form of a `load_per_vertex_input` of the second shader. `read` has the new operands,
    /// and counts its vertex from the record at `base`.
    pub fn input(
        &mut self,
        s: &mut Simplifier,
        old: &Function,
        value: Value,
        base: Value,
        read: Indexed,
    ) -> Value {
        let slot = read.io.slot();
        let is_own = Indexed::of(old, value).is_some_and(|read| read.is_of_own_vertex(old));
        let is_at_hand =
            self.keeps_lanes && is_own || read.offset.is_none() && !self.outputs.varies(slot);
        let dword = match is_at_hand {
            true => self.outputs.dword(s, slot),
            false => {
                let spot = self
                    .table
                    .locate(s, base, read)
                    .expect("the plan has seen the load");
                Some(self.loaded.dword(s, Space::Lds(self.config), spot))
            }
        };
        part_of(s, dword, read.io, old[value].ty)
    }
}
