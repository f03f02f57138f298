//! What an NGG group does around the vertex shader. Each lane has up to one vertex and up to one
//! primitive, and the shader must export both.
//!
//! ```text
//! gfx10                        gfx11                        gfx12
//! if first wave { allocate }   if vertex { shader }         if vertex { shader; positions }
//! if primitive { export it }   if primitive { export it }   if primitive { export it }
//! if vertex {                  if vertex* { parameters }    if vertex* { parameters }
//!     shader                   if vertex {
//!     positions; parameters        await stores; positions
//! }                            }
//! ```
//!
//! From gfx11 on the parameters are stores to the attribute ring, which eight lanes at a time (*)
//! make fastest, as they fill a cache line. Only a group that is not in passthrough mode allocates
//! there.
//!
//! That mode has no primitive id. A shader that passes the id on has each primitive's lane hand it
//! through LDS to the lane of its provoking vertex.

use super::exports::Exports;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Channels, export, vector_of};
use crate::lower::legalize::merged::lds_barrier;
use shc_abi::{ArgKind, GraphicsState, NGG_GROUP_LANES, Primitive, ProvokingVertex, VertexLaunch};
use shc_isa::{Config, Generation};
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::Diagnostic;

/// The size of a parameter in the attribute ring.
pub const PARAMETER_BYTES: u32 = 16;
/// Where word 1 of a buffer's descriptor has the stride.
pub const STRIDE_SHIFT: u32 = 16;
/// The dwords of the table of rings that hold the descriptor of the attribute ring.
const ATTRIBUTE_RING: std::ops::Range<u32> = 40..44;
/// The message `GS_ALLOC_REQ`, which reserves room for a group's exports.
pub const ALLOCATE: u32 = 9;

// The fields of `wave_info`.
const VERTEX_COUNT_SHIFT: u32 = 0;
const PRIMITIVE_COUNT_SHIFT: u32 = 8;
const WAVE_INDEX_SHIFT: u32 = 24;
const WAVE_INDEX_BITS: u32 = 4;

pub struct Group {
    config: Config,
    mode: VertexLaunch,
    /// The vertices of a primitive.
    corners: u8,
    wave_info: Value,
    has_vertex: Value,
    /// Lesser values were made before the code of the lanes that have a vertex.
    first_of_shader: Value,
}

pub fn end_if(s: &mut Simplifier) {
    s.begin_else();
    s.end();
}

/// Whether the lane's number is below the count that starts at this bit.
fn is_lane_below(s: &mut Simplifier, counts: Value, shift: u32) -> Value {
    let attrs = Attrs::Index(shift);
    s.inst(Op::IsSubgroupInvocationLtAmd, Type::BOOL, &[counts], attrs)
}

impl Group {
    /// Leaves the if of the lanes that have a vertex open.
    pub fn begin(
        s: &mut Simplifier,
        launch: &mut Launch,
        config: Config,
        state: &GraphicsState,
        mode: VertexLaunch,
    ) -> Result<Self, Diagnostic> {
        let wave_info = launch.argument(s, ArgKind::WaveInfo)?;
        let mut group = Self {
            config,
            mode,
            corners: match state.topology.or(state.primitive) {
                Some(Primitive::Points) => 1,
                Some(Primitive::Lines) => 2,
                Some(Primitive::Triangles) | None => 3,
            },
            wave_info,
            // These two get their values below, where the if opens.
            has_vertex: wave_info,
            first_of_shader: wave_info,
        };
        if mode == VertexLaunch::Ngg || !group.has_ring() {
            // It exports as many vertices and primitives as it was given.
            allocate(s, launch, |s, launch| {
                let group_info = launch.argument(s, ArgKind::GroupInfo)?;
                Ok([12, 22].map(|shift| build!(s, (Ubfe group_info shift 9))))
            })?;
        }
        if group.has_ring() {
            // Started here, this load has long arrived when it is needed. If it is not, it dies.
            launch.ring_dwords(s, ATTRIBUTE_RING).ok();
        } else {
            group.export_primitive(s, launch)?;
        }
        if mode == VertexLaunch::Ngg {
            group.hand_over_primitive_id(s, launch, state.provoking_vertex)?;
        }
        group.has_vertex = is_lane_below(s, wave_info, VERTEX_COUNT_SHIFT);
        s.begin_if(group.has_vertex);
        group.first_of_shader = s.function().insts.next_id();
        Ok(group)
    }

    /// Closes that if, and makes all exports that are left.
    pub fn end(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        mut exports: Exports,
    ) -> Result<(), Diagnostic> {
        if !self.has_ring() {
            exports.export_all(s);
            end_if(s);
            return Ok(());
        }
        // gfx11 starts pixels at the last position, whether or not their parameters are in memory.
        let positions_wait =
            self.generation() == Generation::Gfx11 && !exports.parameters.is_empty();
        let mut later: Vec<&mut Channels> = Vec::new();
        if positions_wait {
            later.extend(&mut exports.positions);
        } else {
            exports.export_positions(s);
        }
        later.extend(&mut exports.parameters);
        self.end_shader(s, later.into_iter().flatten().flatten());

        self.export_primitive(s, launch)?;
        if !exports.parameters.is_empty() {
            let rounded_up = build!(s, (Iand (Iadd {self.wave_info} 7) {!7u32}));
            let stores = is_lane_below(s, rounded_up, VERTEX_COUNT_SHIFT);
            s.begin_if(stores);
            store_parameters(s, launch, self.config, &exports.parameters)?;
            end_if(s);
        }
        if positions_wait {
            exports.awaits_stores = true;
            s.begin_if(self.has_vertex);
            exports.export_positions(s);
            end_if(s);
        }
        Ok(())
    }

    /// Closes the if around the shader, and replaces each of these values by its phi.
    fn end_shader<'a>(&self, s: &mut Simplifier, values: impl Iterator<Item = &'a mut Value>) {
        let mut carried: Vec<(&mut Value, Variable)> = Vec::new();
        for value in values {
            if *value >= self.first_of_shader && !s.function().is_floating(*value) {
                let variable = s.declare(Type::B32);
                s.write(variable, *value);
                carried.push((value, variable));
            }
        }
        end_if(s);
        for (value, variable) in carried {
            *value = s.read(variable);
        }
    }

    /// The bytes of LDS: a dword for the primitive id of each vertex.
    pub fn shared_size(&self) -> u32 {
        match self.mode {
            VertexLaunch::Ngg => 4 * NGG_GROUP_LANES,
            VertexLaunch::Legacy | VertexLaunch::NggPassthrough => 0,
        }
    }

    fn generation(&self) -> Generation {
        self.config.info().generation
    }

    fn has_ring(&self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    fn export_primitive(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        const CORNER_BITS: u8 = 10;
        let has_primitive = is_lane_below(s, self.wave_info, PRIMITIVE_COUNT_SHIFT);
        s.begin_if(has_primitive);
        let arrives_packed =
            self.mode == VertexLaunch::NggPassthrough || self.generation() == Generation::Gfx12;
        let mut packed = launch.argument(s, ArgKind::GsVertices(0))?;
        if !arrives_packed {
            packed = primitive_corner(s, launch, self.config, 0)?;
            for corner in 1..self.corners {
                let index = primitive_corner(s, launch, self.config, corner)?;
                packed = build!(s, (Ior (Ishl index {CORNER_BITS * corner}) packed));
            }
        }
        let channels = [Some(packed), None, None, None];
        export(s, Export::PRIMITIVE, channels, ExportFlags::DONE);
        end_if(s);
        Ok(())
    }

    fn hand_over_primitive_id(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        provoking_vertex: ProvokingVertex,
    ) -> Result<(), Diagnostic> {
        let has_primitive = is_lane_below(s, self.wave_info, PRIMITIVE_COUNT_SHIFT);
        s.begin_if(has_primitive);
        let corner = match provoking_vertex {
            ProvokingVertex::First => 0,
            ProvokingVertex::Last => self.corners - 1,
        };
        let lane = primitive_corner(s, launch, self.config, corner)?;
        let address = build!(s, (Ishl lane 2));
        let id = launch.argument(s, ArgKind::GsPrimitiveId)?;
        let attrs = Attrs::Memory(Memory::aligned(4));
        s.inst(Op::StoreShared, Type::VOID, &[id, address], attrs);
        end_if(s);
        lds_barrier(s, Scope::Workgroup);
        Ok(())
    }

    /// The id of the primitive that the lane's vertex provokes, and anything if it provokes none.
    pub fn primitive_id(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<Value, Diagnostic> {
        let lane = lane_in_group(s, launch, self.config)?;
        let address = build!(s, (Ishl lane 2));
        let attrs = Attrs::Memory(Memory::aligned(4));
        Ok(s.inst(Op::LoadShared, Type::B32, &[address], attrs))
    }
}

/// Has the first wave ask for room for the group's exports. `counts` makes the number of vertices
/// and that of primitives.
pub fn allocate(
    s: &mut Simplifier,
    launch: &mut Launch,
    counts: impl FnOnce(&mut Simplifier, &mut Launch) -> Result<[Value; 2], Diagnostic>,
) -> Result<(), Diagnostic> {
    let wave_info = launch.argument(s, ArgKind::WaveInfo)?;
    let wave_index_mask = ((1u32 << WAVE_INDEX_BITS) - 1) << WAVE_INDEX_SHIFT;
    let is_first = build!(s, (Ieq (Iand wave_info wave_index_mask) 0));
    s.begin_if(is_first);
    let [vertices, primitives] = counts(s, launch)?;
    let counts = build!(s, (Ior (Ishl primitives 12) vertices));
    s.inst(
        Op::SendmsgAmd,
        Type::VOID,
        &[counts],
        Attrs::Index(ALLOCATE),
    );
    end_if(s);
    Ok(())
}

/// Of a corner of the lane's primitive, the lane in the group that has its vertex. It is for a
/// group that is not in passthrough mode.
pub fn primitive_corner(
    s: &mut Simplifier,
    launch: &mut Launch,
    config: Config,
    corner: u8,
) -> Result<Value, Diagnostic> {
    let (register, shift) = match config.info().generation {
        Generation::Gfx12 => (corner / 3, 9 * (corner % 3)),
        _ => (corner / 2, 16 * (corner % 2)),
    };
    let indices = launch.argument(s, ArgKind::GsVertices(register))?;
    Ok(build!(s, (Ubfe indices shift {NGG_GROUP_LANES.ilog2()})))
}

/// The lane's number in a group of the geometry stage.
pub fn lane_in_group(
    s: &mut Simplifier,
    launch: &mut Launch,
    config: Config,
) -> Result<Value, Diagnostic> {
    let wave_info = launch.argument(s, ArgKind::WaveInfo)?;
    let wave = build!(s, (Ubfe wave_info WAVE_INDEX_SHIFT WAVE_INDEX_BITS));
    Ok(lane_after_waves(s, config, wave))
}

/// The lane's number in a group that has so many waves before its own.
pub fn lane_after_waves(s: &mut Simplifier, config: Config, waves: Value) -> Value {
    let first = build!(s, (Ishl waves {config.wave_size.ilog2()}));
    let everyone = s.constant(config.wave_size as u8, u64::MAX);
    let lane = s.inst(Op::MbcntAmd, Type::B32, &[everyone, first], Attrs::None);
    s.bound(lane, (NGG_GROUP_LANES - 1).into());
    lane
}

/// Exports a vertex and a primitive from each active lane, in the order that the chip needs.
pub fn export_both(
    s: &mut Simplifier,
    launch: &mut Launch,
    config: Config,
    primitive: Value,
    mut exports: Exports,
) -> Result<(), Diagnostic> {
    let export_primitive = |s: &mut Simplifier| {
        let channels = [Some(primitive), None, None, None];
        export(s, Export::PRIMITIVE, channels, ExportFlags::DONE);
    };
    match config.info().generation {
        Generation::Gfx11 if !exports.parameters.is_empty() => {
            export_primitive(s);
            store_parameters(s, launch, config, &exports.parameters)?;
            exports.awaits_stores = true;
            exports.export_positions(s);
        }
        Generation::Gfx12 if !exports.parameters.is_empty() => {
            exports.export_positions(s);
            export_primitive(s);
            store_parameters(s, launch, config, &exports.parameters)?;
        }
        _ => {
            export_primitive(s);
            exports.export_all(s);
        }
    }
    Ok(())
}

/// A group's place in the attribute ring.
pub struct AttributeRing {
    pub descriptor: Value,
    pub start: Value,
}

/// For vertices of so many parameters. The ring's descriptor is swizzled, and lacks only the stride.
pub fn attribute_ring(
    s: &mut Simplifier,
    launch: &mut Launch,
    parameters: u32,
) -> Result<AttributeRing, Diagnostic> {
    const RING_OFFSET_MASK: u32 = 0x7fff;
    const RING_OFFSET_UNIT: u32 = 512;
    let ring = launch.ring_dwords(s, ATTRIBUTE_RING)?;
    let stride = PARAMETER_BYTES * parameters;
    let descriptor = s.vector_of(4, |s, index| {
        let word = s.channel(ring, index);
        match index {
            1 => build!(s, (Ior word {stride << STRIDE_SHIFT})),
            _ => word,
        }
    });
    let units = launch.argument(s, ArgKind::AttributeOffset)?;
    let start = build!(s, (Ishl (Iand units RING_OFFSET_MASK) {RING_OFFSET_UNIT.ilog2()}));
    Ok(AttributeRing { descriptor, start })
}

fn store_parameters(
    s: &mut Simplifier,
    launch: &mut Launch,
    config: Config,
    parameters: &[Channels],
) -> Result<(), Diagnostic> {
    let AttributeRing { descriptor, start } = attribute_ring(s, launch, parameters.len() as u32)?;
    let lane = lane_in_group(s, launch, config)?;
    let zero = s.constant(32, 0);
    for (&parameter, index) in parameters.iter().zip(0..) {
        let data = vector_of(s, parameter);
        let memory = Memory {
            base: (PARAMETER_BYTES * index) as i32,
            access: Access::COHERENT,
            ..Memory::aligned(PARAMETER_BYTES)
        };
        let args = [data, descriptor, zero, start, lane];
        s.inst(Op::StoreBufferAmd, Type::VOID, &args, Attrs::Memory(memory));
    }
    Ok(())
}
