//! Lowers a geometry shader, with the vertex or evaluation shader that runs first in its waves.
//!
//! Each lane has up to one input vertex, and then up to one invocation. The hardware tells that
//! invocation which lanes have made the vertices of its primitive, and it finds their records in
//! LDS. `ngg.rs` and `legacy.rs` have the two ways in which emitted vertices reach the rasteriser,
//! and `groups.rs` chooses between them.

mod groups;
mod legacy;
mod ngg;

pub use groups::LEGACY_WAVE_SIZE;
pub use legacy::{Copying, copy_shader};

use super::Launch;
use super::graphics::{Effects, Needs};
use super::merged::*;
use super::vertex::{await_stores, lane_in_group, primitive_corner};
use crate::Options;
use crate::analysis::Liveness;
use groups::Groups;
use legacy::Legacy;
use ngg::Ngg;
use shc_abi::{ArgKind, GeometryModes, Interface};
use shc_isa::{Config, Generation};
use shc_nir::simplify::{Simplifier, Variable};
use shc_nir::*;
use shc_support::Diagnostic;

pub struct Geometry<'a> {
    config: Config,
    modes: GeometryModes,
    first: FirstShader,
    emitted: Emitted,
    groups: Groups,
    way: Way<'a>,
    writes_memory: bool,
    /// The shader that the sweep is in.
    half: Option<Half>,
    counters: Option<Counters>,
}

enum Way<'a> {
    Ngg(Box<Ngg<'a>>),
    Legacy(Legacy),
}

/// The vertices that an invocation has emitted. In straight code both are constants.
#[derive(Clone, Copy)]
struct Counters {
    in_all: Variable,
    in_strip: Variable,
}

/// What an emitted vertex consists of.
struct Emitted {
    held: Held,
    /// The components that differ between vertices. Whoever exports them makes the others anew.
    record: Record,
}

impl Emitted {
    fn of(halves: &Halves) -> Self {
        let held = halves.outputs(Half::Second);
        let varying = held.slots().filter(|(_, constant)| constant.is_none());
        let record = varying.map(|(slot, _)| slot).collect();
        Self { held, record }
    }

    /// The record of the vertex that would be emitted here. An undefined component is None.
    fn dwords(&mut self, s: &mut Simplifier) -> Vec<Option<Value>> {
        let dword = |&slot: &IoSlot| {
            let dword = self.held.dword(s, slot);
            dword.filter(|&dword| s.function()[dword].op != Op::Undef)
        };
        self.record.slots().iter().map(dword).collect()
    }
}

/// What both the lowering and the copy shader follow from.
struct Survey {
    first: FirstShader,
    emitted: Emitted,
    groups: Groups,
}

impl Survey {
    fn of(
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let info = &shader.info;
        let halves = Halves::find(shader, live)?;
        let reading = Reading {
            vertices: info.geometry.input as u32,
            keeps_lanes: false,
        };
        let first = FirstShader::plan(shader, live, &halves, options, reading, needs)?;
        let emitted = Emitted::of(&halves);
        let mut groups = Groups::choose(info, options, first.table.stride, emitted.record.dwords())
            .map_err(|cause| Diagnostic::at(info.source as usize, cause))?;
        if groups.is_legacy() {
            groups.interface.vertex_buffers = needs.vertex_buffers;
        }
        Ok(Self {
            first,
            emitted,
            groups,
        })
    }
}

impl<'a> Geometry<'a> {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options<'a>,
        effects: Effects,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let Survey {
            first,
            emitted,
            groups,
        } = Survey::of(shader, live, options, needs)?;
        needs.stage = groups.stage();
        let way = match groups.is_legacy() {
            true => Way::Legacy(Legacy::new(&groups.interface)),
            false => Way::Ngg(Box::new(Ngg::plan(&shader.info, options, &groups, needs))),
        };
        Ok(Self {
            config: options.config,
            modes: shader.info.geometry,
            first,
            emitted,
            groups,
            way,
            writes_memory: effects.writes_memory,
            half: None,
            counters: None,
        })
    }

    /// None for an op that is lowered as in any other stage.
    pub fn rewrite(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        match (old[value].op, self.half) {
            (Op::RunsShader, _) => self.enter_half(s, launch).map(Some),
            (Op::EndShader, Some(Half::First)) => {
                let lane = lane_in_group(s, launch, self.config)?;
                self.first.store_outputs(s, lane);
                Ok(Some(lane))
            }
            (_, Some(Half::First)) => self.first.rewrite(s, launch, old, value, args),
            _ => self.rewrite_geometry(s, launch, old, value, args),
        }
    }

    /// Makes what comes after both shaders.
    pub fn end(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        match &mut self.way {
            Way::Ngg(ngg) => ngg.export(s, launch, &self.emitted),
            Way::Legacy(_) => Ok(()),
        }
    }

    /// Writes into the header what has been decided.
    pub fn finish(self, info: &mut Info) {
        info.shared_size = self.groups.lds_bytes;
        info.interface = match self.way {
            Way::Ngg(ngg) => Interface::Vertex(ngg.exporter.interface),
            Way::Legacy(_) => Interface::Geometry(self.groups.interface),
        };
    }

    /// Makes what comes before the next shader, and gives the condition of its if.
    fn enter_half(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let half = Half::after(self.half);
        self.half = Some(half);
        match (half, &self.way) {
            (Half::First, Way::Ngg(ngg)) => ngg.clear_slot(s, launch)?,
            (Half::First, Way::Legacy(_)) => {}
            (Half::Second, Way::Legacy(_)) if !self.first.uses_lds() => {}
            (Half::Second, _) => lds_barrier(s, Scope::Workgroup),
        }
        let wave_info = launch.argument(s, ArgKind::WaveInfo)?;
        Ok(half.has_lane(s, wave_info))
    }

    fn rewrite_geometry(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let Inst { op, attrs, .. } = old[value];
        match (op, attrs) {
            (Op::BeginShader, _) => self.begin_invocation(s, launch)?,
            (Op::StoreOutput, Attrs::Io(io)) => self.emitted.held.write(s, io, args[0]),
            (Op::EmitVertex, _) => self.emit(s, launch)?,
            (Op::EndPrimitive, _) => self.cut(s, launch)?,
            (Op::EndShader, _) => match self.way {
                Way::Legacy(_) => Legacy::end(s, launch)?,
                // Other waves export the vertices, and pixels may start as soon as they have.
                Way::Ngg(_) if self.writes_memory => await_stores(s),
                Way::Ngg(_) => {}
            },
            (Op::LoadInvocationId, _) => return self.invocation(s, launch).map(Some),
            (Op::LoadPrimitiveId, _) => {
                return launch.argument(s, ArgKind::GsPrimitiveId).map(Some);
            }
            (Op::LoadPerVertexInput, _)
                if let Some(mut read) = Indexed::with_operands(old, value, args) =>
            {
                let lane = self.lane_of_vertex(s, launch, args[0])?;
                let base = build!(s, (Umul24 lane {4 * self.first.table.stride}));
                read.vertex = None;
                return Ok(Some(self.first.input(s, old, value, base, read)));
            }
            (_, Attrs::Io(_)) | (Op::LoadTessCoord | Op::LoadPatchVerticesIn, _) => {
                return Err(in_wrong_half(s, op));
            }
            _ => return Ok(None),
        }
        Ok(Some(s.undef(32)))
    }

    fn invocation(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let last = u64::from(self.modes.invocations) - 1;
        let invocation = match self.config.info().generation {
            _ if last == 0 => return Ok(s.constant(32, 0)),
            Generation::Gfx12 => build!(s, (Ushr {launch.argument(s, ArgKind::GsVertices(0))?} 27)),
            _ => build!(s, (Iand {launch.argument(s, ArgKind::GsInvocationId)?} 0x7f)),
        };
        s.bound(invocation, last);
        Ok(invocation)
    }

    /// The lane in the group that has made a vertex of the invocation's primitive.
    fn lane_of_vertex(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        vertex: Value,
    ) -> Result<Value, Diagnostic> {
        let last = self.modes.input as u8 - 1;
        if let Some(corner) = s.as_constant(vertex) {
            return primitive_corner(s, launch, self.config, corner.min(last.into()) as u8);
        }
        let mut lane = primitive_corner(s, launch, self.config, last)?;
        for corner in 0..last {
            let own = primitive_corner(s, launch, self.config, corner)?;
            lane = build!(s, (Bcsel (Ieq vertex corner) own lane));
        }
        Ok(lane)
    }

    fn counters(&mut self, s: &mut Simplifier) -> Counters {
        *self.counters.get_or_insert_with(|| Counters {
            in_all: s.declare(Type::B32),
            in_strip: s.declare(Type::B32),
        })
    }

    fn begin_invocation(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<(), Diagnostic> {
        let counters = self.counters(s);
        let zero = s.constant(32, 0);
        s.write(counters.in_all, zero);
        s.write(counters.in_strip, zero);
        // Made here, these serve every emit.
        match &self.way {
            Way::Ngg(ngg) => ngg.first_slot(s, launch).map(drop),
            Way::Legacy(legacy) => legacy.ring(s, launch).map(drop),
        }
    }

    /// A vertex past those that the shader declares is dropped, as it would land among another
    /// invocation's.
    fn emit(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let counters = self.counters(s);
        let before = s.read(counters.in_all);
        let in_all = build!(s, (Iadd before 1));
        let in_strip = build!(s, (Iadd {s.read(counters.in_strip)} 1));
        s.write(counters.in_all, in_all);
        s.write(counters.in_strip, in_strip);
        let dwords = self.emitted.dwords(s);
        let has_room = build!(s, (Ult before {u32::from(self.modes.max_vertices)}));
        when(s, has_room, |s| match &self.way {
            Way::Ngg(ngg) => ngg.emit(s, launch, before, in_strip, dwords),
            Way::Legacy(legacy) => legacy.emit(s, launch, before, &dwords),
        })
    }

    fn cut(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<(), Diagnostic> {
        let counters = self.counters(s);
        let zero = s.constant(32, 0);
        s.write(counters.in_strip, zero);
        match self.way {
            Way::Legacy(_) if self.modes.output.vertices() > 1 => Legacy::cut(s, launch),
            _ => Ok(()),
        }
    }
}
