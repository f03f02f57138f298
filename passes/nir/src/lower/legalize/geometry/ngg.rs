//! A geometry shader in an NGG group, which must export its own vertices and primitives.
//!
//! A lane can export only one of each. So the hardware starts a lane for every vertex that the
//! group may emit, and each of those has a *slot* in LDS.
//!
//! ```text
//! every lane marks its slot as empty
//! if the lane has an input vertex { the first shader }
//! barrier
//! if the lane has an invocation { the geometry shader, each of whose emits fills its next slot }
//! barrier;  the first wave allocates
//! if the lane has a slot { export its vertex, and the primitive that ends there }
//! ```
//!
//! Beside its vertex a slot has the length of the strip up to there. That tells whether a primitive
//! ends at the vertex, and which way round it is. Its other vertices are in the slots just before.
//!
//! An empty slot is exported too, as a vertex that no primitive names and a null primitive. To close
//! the gaps would save exports, but cost two more barriers and a prefix sum across the group.

use super::Emitted;
use super::groups::{Groups, Slots};
use crate::Options;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Effects, Needs, Outputs};
use crate::lower::legalize::merged::{Chunks, Space, Spot, lds_barrier, when};
use crate::lower::legalize::vertex::{Exporter, allocate, export_both, lane_in_group};
use shc_abi::{ArgKind, Primitive, Producer, ProvokingVertex, VertexLaunch};
use shc_isa::{Config, Generation};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The export of a primitive that is not drawn.
const NULL_PRIMITIVE: u32 = 1 << 31;

pub struct Ngg<'a> {
    config: Config,
    slots: Slots,
    output: Primitive,
    provoking_vertex: ProvokingVertex,
    /// Whether a group has only one invocation.
    is_split: bool,
    pub exporter: Exporter<'a>,
}

impl<'a> Ngg<'a> {
    pub fn plan(info: &Info, options: &Options<'a>, groups: &Groups, needs: &mut Needs) -> Self {
        // The lanes that export have stored nothing themselves.
        let mut exporter = Exporter::plan(info, options, Effects::default(), needs);
        exporter.interface.producer = Producer::Geometry(groups.interface);
        exporter.interface.launch = VertexLaunch::Ngg;
        Self {
            config: options.config,
            slots: groups.slots.expect("an NGG group has slots"),
            output: info.geometry.output,
            provoking_vertex: options.state.provoking_vertex,
            is_split: groups.interface.has_group_for_each_invocation(),
            exporter,
        }
    }

    fn lds(&self) -> Space {
        Space::Lds(self.config)
    }

    /// The address of the lane's own slot. A lane that has none gets the last.
    fn own_slot(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let lane = lane_in_group(s, launch, self.config)?;
        Ok(build!(s, (Umul24 (Umin lane {self.slots.in_group - 1}) {4 * self.slots.stride})))
    }

    /// Gives the lane's slot a strip of length 0.
    pub fn clear_slot(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let address = self.own_slot(s, launch)?;
        let zero = s.constant(32, 0);
        self.lds()
            .store(s, address, 4 * (self.slots.start + self.slots.record), zero);
        Ok(())
    }

    /// The address of the first slot that the lane's invocation fills.
    pub fn first_slot(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        if self.slots.in_group == self.slots.of_invocation {
            return Ok(s.constant(32, 0));
        }
        let lane = lane_in_group(s, launch, self.config)?;
        Ok(build!(s, (Umul24 lane {4 * self.slots.stride * self.slots.of_invocation})))
    }

    /// Emits the invocation's vertex with this index, which gives its strip this length.
    pub fn emit(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        index: Value,
        length: Value,
        mut record: Vec<Option<Value>>,
    ) -> Result<(), Diagnostic> {
        record.push(Some(match self.output {
            Primitive::Points => s.constant(32, 1),
            Primitive::Lines | Primitive::Triangles => length,
        }));
        let first = self.first_slot(s, launch)?;
        let address = build!(s, (Iadd first (Umul24 index {4 * self.slots.stride})));
        self.lds()
            .store_record(s, address, self.slots.start, &record);
        Ok(())
    }

    /// Makes all that follows the geometry shader.
    pub fn export(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        emitted: &Emitted,
    ) -> Result<(), Diagnostic> {
        lds_barrier(s, Scope::Workgroup);
        // The hardware counts the slots of the invocations that this group has.
        let slots = match self.is_split {
            true => s.constant(32, self.slots.in_group.into()),
            false => build!(s, (Ubfe {launch.argument(s, ArgKind::GroupInfo)?} 12 9)),
        };
        allocate(s, launch, |_, _| Ok([slots, slots]))?;

        let lane = lane_in_group(s, launch, self.config)?;
        let has_slot = build!(s, (Ult lane slots));
        when(s, has_slot, |s| {
            let address = self.own_slot(s, launch)?;
            let Slots { start, record, .. } = self.slots;
            let lds = self.lds();
            let mut loaded = Chunks::default();
            let mut load = |s: &mut Simplifier, index: u32| {
                loaded.dword(
                    s,
                    lds,
                    Spot {
                        address,
                        start,
                        index,
                        end: record + 1,
                    },
                )
            };
            let length = load(s, record);
            let mut outputs = Outputs::default();
            for (slot, constant) in emitted.held.slots() {
                let dword = match emitted.record.index_of(slot) {
                    Some(index) => load(s, index),
                    None => s.constant(32, constant.unwrap_or(0)),
                };
                outputs.store(slot.io(), dword);
            }
            outputs.settle(s);
            let primitive = self.primitive(s, lane, length);
            let exports = self.exporter.gather(s, launch, &outputs, None)?;
            export_both(s, launch, self.config, primitive, exports)
        })
    }

    /// The export of the primitive that ends at the lane's vertex, whose strip has this length.
    fn primitive(&self, s: &mut Simplifier, lane: Value, length: Value) -> Value {
        let corner_bits = match self.config.info().generation {
            Generation::Gfx12 => 9,
            _ => 10,
        };
        let packed = |fields: &[u32]| {
            fields
                .iter()
                .rfold(0, |word, field| word << corner_bits | field)
        };
        // For each corner, how many slots before the lane's own its vertex lies.
        let distances = match self.output {
            Primitive::Points => s.constant(32, 0),
            Primitive::Lines => s.constant(32, packed(&[1, 0]).into()),
            Primitive::Triangles => {
                // Every other triangle of a strip is turned over, around its provoking vertex.
                let turned = match self.provoking_vertex {
                    ProvokingVertex::First => packed(&[2, 0, 1]),
                    ProvokingVertex::Last => packed(&[1, 2, 0]),
                };
                let turned = s.constant(32, turned.into());
                build!(s, (Bcsel (Ieq (Iand length 1) 0) turned {packed(&[2, 1, 0])}))
            }
        };
        let corners = self.output.vertices();
        let in_each_corner = packed(&[1; 3][..corners as usize]);
        let word = build!(s, (Isub (Umul24 lane in_each_corner) distances));
        build!(s, (Bcsel (Ult length corners) NULL_PRIMITIVE word))
    }
}
