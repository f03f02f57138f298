//! A geometry shader in the legacy stage, and the copy shader that follows it.
//!
//! ```text
//! @store_output (%x) (position, x)       @store_buffer_amd (%x, %ring, 4 * %count)
//! @emit_vertex                           @sendmsg_amd (emit)
//! @end_primitive                         @sendmsg_amd (cut)
//! ```
//!
//! The hardware counts the messages and keeps track of the strips. When a wave is done, it starts a
//! lane of the copy shader for each vertex, which loads that from the ring and exports it.
//!
//! An invocation's part of the ring has component 0 of all its vertices, then component 1, and so
//! on. The geometry shader's descriptor interleaves the dwords of 16 lanes, so that their stores
//! lie side by side. The copy shader's is plain, and so it must allow for that itself.

use super::{LEGACY_WAVE_SIZE, Survey};
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::Needs;
use crate::lower::legalize::merged::{Record, Space, part_of};
use crate::lower::legalize::vertex::{STRIDE_SHIFT, await_stores};
use shc_abi::{ArgKind, GeometryInterface, GeometryModes, ShaderStage, TessellationModes};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

// The dwords of the table of rings that hold the ring's two descriptors.
const RING_FOR_COPYING: Range<u32> = 12..16;
const RING_FOR_EMITTING: Range<u32> = 16..20;
const INTERLEAVED_LANES: u32 = 16;
/// Each dword is written once and read once, perhaps by another compute unit.
const STREAMING: Access = Access::COHERENT.union(Access::NON_TEMPORAL);

/// The messages, all for stream 0.
#[derive(Clone, Copy)]
enum Message {
    Cut = 0x12,
    Emit = 0x22,
    Done = 0x03,
}

fn send(s: &mut Simplifier, launch: &mut Launch, message: Message) -> Result<(), Diagnostic> {
    let wave_id = build!(s, (Ubfe {launch.argument(s, ArgKind::WaveInfo)?} 16 8));
    s.inst(
        Op::SendmsgAmd,
        Type::VOID,
        &[wave_id],
        Attrs::Index(message as u32),
    );
    Ok(())
}

pub struct Legacy {
    /// The bytes from one component of a vertex to its next.
    component_bytes: u32,
    /// Those of an invocation.
    lane_bytes: u32,
}

fn component_bytes(modes: GeometryModes) -> u32 {
    4 * u32::from(modes.max_vertices.max(1))
}

impl Legacy {
    pub fn new(interface: &GeometryInterface) -> Self {
        let component_bytes = component_bytes(interface.modes);
        Self {
            component_bytes,
            lane_bytes: component_bytes * u32::from(interface.vertex_dwords),
        }
    }

    /// The wave's part of the ring. The descriptor adds the lane's number as an index, and lacks
    /// only the stride and the count.
    pub fn ring(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Space, Diagnostic> {
        let words = launch.ring_dwords(s, RING_FOR_EMITTING)?;
        let descriptor = s.vector_of(4, |s, index| {
            let word = s.channel(words, index);
            match index {
                1 => build!(s, (Ior word {self.lane_bytes << STRIDE_SHIFT})),
                2 => s.constant(32, LEGACY_WAVE_SIZE.into()),
                _ => word,
            }
        });
        Ok(Space::Ring {
            descriptor,
            wave_offset: launch.argument(s, ArgKind::OutputRingOffset)?,
            access: STREAMING,
        })
    }

    /// Emits the invocation's vertex with this index.
    pub fn emit(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        index: Value,
        record: &[Option<Value>],
    ) -> Result<(), Diagnostic> {
        let ring = self.ring(s, launch)?;
        let address = build!(s, (Ishl index 2));
        for (&dword, component) in record.iter().zip(0..) {
            if let Some(dword) = dword {
                ring.store(s, address, component * self.component_bytes, dword);
            }
        }
        send(s, launch, Message::Emit)
    }

    pub fn cut(s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        send(s, launch, Message::Cut)
    }

    pub fn end(s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        await_stores(s);
        send(s, launch, Message::Done)
    }
}

/// The copy shader of a merged shader that is not lowered yet, if that will need one. It loads each
/// component of the record by a `load_input`, and stores it to the output of the same name.
pub fn copy_shader(
    shader: &Shader,
    live: &Liveness,
    options: &Options,
) -> Result<Option<Shader>, Diagnostic> {
    let survey = Survey::of(shader, live, options, &mut Needs::default())?;
    if !survey.groups.is_legacy() {
        return Ok(None);
    }
    let mut builder = Builder::new();
    builder.source = shader.info.source;
    for (slot, constant) in survey.emitted.held.slots() {
        let attrs = Attrs::Io(slot.io());
        let dword = match constant {
            Some(bits) => builder.constant(32, bits),
            None => builder.inst(Op::LoadInput, Type::B32, &[], attrs),
        };
        builder.inst(Op::StoreOutput, Type::VOID, &[dword], attrs);
    }
    let mut info = shader.info.clone();
    info.shader_stage = ShaderStage::GeometryCopy;
    info.merged_with = None;
    info.tessellation = TessellationModes::default();
    info.patch_record = None;
    info.scratch_size = 0;
    info.constant_data.clear();
    info.inputs.clear();
    Ok(Some(Shader::new(info, builder.finish())))
}

/// The inputs of a copy shader.
pub struct Copying {
    record: Record,
    component_bytes: u32,
}

impl Copying {
    pub fn plan(shader: &Shader) -> Self {
        let function = &shader.main;
        let read = |value: Value| match (function[value].op, function[value].attrs) {
            (Op::LoadInput, Attrs::Io(io)) => Some(io.slot()),
            _ => None,
        };
        Self {
            record: function.values().filter_map(read).collect(),
            component_bytes: INTERLEAVED_LANES * component_bytes(shader.info.geometry),
        }
    }

    /// The new form of a `load_input`. The vertex's id is the dword of the ring at which it starts.
    pub fn input(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        io: Io,
        ty: Type,
    ) -> Result<Value, Diagnostic> {
        let ring = Space::Ring {
            descriptor: launch.ring_dwords(s, RING_FOR_COPYING)?,
            wave_offset: s.constant(32, 0),
            access: STREAMING,
        };
        let address = build!(s, (Ishl {launch.argument(s, ArgKind::VertexId)?} 2));
        let component = self.record.index_of(io.slot());
        let dword = component.map(|index| ring.load(s, address, index * self.component_bytes, 1));
        Ok(part_of(s, dword, io, ty))
    }
}
