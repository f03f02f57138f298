//! The hull stage: a group of whole patches, which runs a vertex shader and then a control shader.
//!
//! ```text
//! if the lane has an input point  { vertex shader;  its outputs to LDS }
//! barrier
//! if the lane has an output point {
//!     control shader
//!     the point's outputs to the off-chip ring
//!     if the lane owns the patch { its outputs to the off-chip ring;  its levels to the factor ring }
//! }
//! ```
//!
//! Where a patch has as many points after the control shader as before, the two ifs are one. Every
//! barrier of the control shader lies within its if. A wave that skips that ends at once, and the
//! hardware does not wait for a wave that has ended.

use super::outputs::{Outputs, levels_of};
use super::{Agreed, offchip_block};
use crate::Options;
use crate::analysis::Liveness;
use crate::lower::legalize::Launch;
use crate::lower::legalize::graphics::{Effects, Needs};
use crate::lower::legalize::merged::*;
use crate::lower::legalize::vertex::{end_if, lane_after_waves};
use shc_abi::{ArgKind, ControlInterface, NGG_GROUP_LANES, Stage};
use shc_isa::{Config, Generation};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;

/// The dwords of the table of rings that hold the descriptor of the factor ring.
const FACTOR_RING: std::ops::Range<u32> = 20..24;
/// What a group has of the off-chip ring.
const OFFCHIP_BLOCK_BYTES: u32 = 32 << 10;
/// More in a group would keep the tessellator waiting for the first.
const MOST_PATCHES: u32 = 64;

pub struct Hull {
    config: Config,
    agreed: Agreed,
    first: FirstShader,
    outputs: Outputs,
    writes_memory: bool,
    /// The shader that the sweep is in.
    half: Option<Half>,
    pub interface: ControlInterface,
}

/// As many as fit the lanes, the budget of LDS and the off-chip block. Even the largest patch fits
/// LDS and that block alone.
fn patches_in_group(lanes_of_patch: u32, lds_bytes: u32, ring_bytes: u32, wave_size: u32) -> u32 {
    let patches = MOST_PATCHES
        .min(NGG_GROUP_LANES / lanes_of_patch)
        .min(LDS_BUDGET / lds_bytes.max(1))
        .min(OFFCHIP_BLOCK_BYTES / ring_bytes.max(1))
        .max(1);
    // A last wave that is less than half full is not worth starting.
    let lanes = patches * lanes_of_patch;
    let in_last_wave = lanes % wave_size;
    match lanes > wave_size && in_last_wave < wave_size / 2 {
        true => (lanes - in_last_wave) / lanes_of_patch,
        false => patches,
    }
}

impl Hull {
    pub fn plan(
        shader: &Shader,
        live: &Liveness,
        options: &Options,
        effects: Effects,
        needs: &mut Needs,
    ) -> Result<Self, Diagnostic> {
        let config = options.config;
        let halves = Halves::find(shader, live)?;
        let agreed = Agreed::of(&shader.info)?;
        let output_points = agreed.ring.points.count;
        let input_points = options.state.patch_control_points.unwrap_or(output_points);
        let reading = Reading {
            vertices: input_points,
            keeps_lanes: input_points == output_points,
        };
        let first = FirstShader::plan(shader, live, &halves, options, reading, needs)?;
        let mut outputs = Outputs::plan(&halves, output_points, config);

        // LDS has the inputs of all patches, and then their outputs.
        let input_dwords = input_points * first.table.stride;
        let patches = patches_in_group(
            input_points.max(output_points),
            4 * input_dwords + outputs.lds.bytes(),
            agreed.ring.bytes(),
            config.wave_size,
        );
        outputs
            .lds
            .move_by((patches * input_dwords).next_multiple_of(4));
        let interface = ControlInterface {
            input_points: input_points as u8,
            output_points: output_points as u8,
            patches: patches as u8,
            vertex_buffers: needs.vertex_buffers,
        };
        needs.stage = Stage::Hull {
            lanes: interface.lanes(),
        };
        Ok(Self {
            config,
            agreed,
            first,
            outputs,
            writes_memory: effects.writes_memory,
            half: None,
            interface,
        })
    }

    /// The bytes of LDS that a group needs.
    pub fn shared_size(&self) -> u32 {
        let lds = &self.outputs.lds;
        4 * lds.points.start + u32::from(self.interface.patches) * lds.bytes()
    }

    /// Whether the same lanes run both shaders.
    fn keeps_lanes(&self) -> bool {
        self.interface.input_points == self.interface.output_points
    }

    /// What holds all invocations of a patch. Only if one can straddle two waves is it the group.
    fn scope_of_patch(&self) -> Scope {
        match self
            .config
            .wave_size
            .is_multiple_of(self.interface.output_points.into())
        {
            true => Scope::Subgroup,
            false => Scope::Workgroup,
        }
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
                let lane = self.input_lane(s, launch)?;
                self.first.store_outputs(s, lane);
                launch.stand_ins.clear();
                Ok(Some(lane))
            }
            (_, Some(Half::First)) => self.first.rewrite(s, launch, old, value, args),
            _ => self.rewrite_control(s, launch, old, value, args),
        }
    }

    /// Closes the if that both shaders share.
    pub fn end(&self, s: &mut Simplifier) {
        if self.keeps_lanes() {
            end_if(s);
        }
    }

    /// Makes what comes before the next shader, and gives the condition of its if.
    fn enter_half(&mut self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let half = Half::after(self.half);
        self.half = Some(half);
        let wave_info = launch.argument(s, ArgKind::WaveInfo)?;
        let keeps_lanes = self.keeps_lanes();
        match half {
            Half::First if keeps_lanes => {
                let has_lane = half.has_lane(s, wave_info);
                s.begin_if(has_lane);
            }
            Half::First => self.find_moved_arguments(s, launch, wave_info)?,
            Half::Second if !self.first.uses_lds() => {}
            Half::Second if keeps_lanes => lds_barrier(s, self.scope_of_patch()),
            Half::Second => lds_barrier(s, Scope::Workgroup),
        }
        Ok(match keeps_lanes {
            true => s.constant(1, 1),
            false => half.has_lane(s, wave_info),
        })
    }

    /// gfx900 leaves out the control shader's two VGPRs in a wave that has no lanes for that shader,
    /// so those of the vertex shader arrive two lower.
    fn find_moved_arguments(
        &self,
        s: &mut Simplifier,
        launch: &mut Launch,
        wave_info: Value,
    ) -> Result<(), Diagnostic> {
        const MOVES: [(ArgKind, ArgKind); 3] = [
            (ArgKind::VertexId, ArgKind::PatchId),
            (ArgKind::RelativeVertexId, ArgKind::RelativeIds),
            (ArgKind::InstanceId, ArgKind::VertexId),
        ];
        let can_lack_lanes = self.interface.input_points > self.interface.output_points;
        if self.config.info().generation != Generation::Gfx9 || !can_lack_lanes {
            return Ok(());
        }
        let lacks_lanes = build!(s, (Ieq (Iand wave_info 0xff00) 0));
        let mut stand_ins = Vec::new();
        for (kind, lower) in MOVES {
            let usual = launch.argument(s, kind)?;
            let moved = launch.argument(s, lower)?;
            stand_ins.push((kind, build!(s, (Bcsel lacks_lanes moved usual))));
        }
        launch.stand_ins = stand_ins;
        Ok(())
    }

    /// The lane's number in the group, which is that of its input point.
    fn input_lane(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        if self.config.info().generation <= Generation::Gfx10 {
            return launch.argument(s, ArgKind::RelativeVertexId);
        }
        let wave = match self.interface.lanes() <= self.config.wave_size {
            true => s.constant(32, 0),
            false => build!(s, (Iand {launch.argument(s, ArgKind::WaveId)?} 7)),
        };
        Ok(lane_after_waves(s, self.config, wave))
    }

    /// The index of the lane's patch in the group.
    fn patch(s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        Ok(build!(s, (Ubfe {launch.argument(s, ArgKind::RelativeIds)?} 0 8)))
    }

    fn invocation(&self, s: &mut Simplifier, launch: &mut Launch) -> Result<Value, Diagnostic> {
        let last = u64::from(self.interface.output_points) - 1;
        if last == 0 {
            return Ok(s.constant(32, 0));
        }
        let invocation = build!(s, (Ubfe {launch.argument(s, ArgKind::RelativeIds)?} 8 5));
        s.bound(invocation, last);
        Ok(invocation)
    }

    fn rewrite_control(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        value: Value,
        args: &[Value],
    ) -> Result<Option<Value>, Diagnostic> {
        let Inst { op, ty, attrs, .. } = old[value];
        let nothing = s.undef(32);
        let access = Indexed::with_operands(old, value, args);
        Ok(Some(match (op, attrs, access) {
            (Op::BeginShader, ..) => nothing,
            (Op::EndShader, ..) => self.write_to_rings(s, launch).map(|()| nothing)?,
            (Op::LoadInvocationId, ..) => self.invocation(s, launch)?,
            (Op::LoadPrimitiveId, ..) => launch.argument(s, ArgKind::PatchId)?,
            (Op::LoadPatchVerticesIn, ..) => s.constant(32, self.interface.input_points.into()),
            (_, Attrs::Barrier(barrier), _) => {
                self.barrier(s, barrier);
                nothing
            }
            (Op::LoadPerVertexInput, _, Some(read)) => {
                let bytes = 4 * self.first.table.count * self.first.table.stride;
                let base = build!(s, (Umul24 {Self::patch(s, launch)?} bytes));
                self.first.input(s, old, value, base, read)
            }
            (Op::LoadPerVertexOutput | Op::LoadPatchOutput, _, Some(read)) => {
                let patch = Self::patch(s, launch)?;
                let dword = self.outputs.load(s, patch, value, read);
                part_of(s, dword, read.io, ty)
            }
            (Op::StorePerVertexOutput | Op::StorePatchOutput, _, Some(write)) => {
                let patch = Self::patch(s, launch)?;
                self.outputs.store(s, patch, write, args[0]);
                nothing
            }
            (_, Attrs::Io(_), _) => return Err(in_wrong_half(s, op)),
            _ => return Ok(None),
        }))
    }

    /// For a control shader the workgroup is the patch, and to wait for it also orders the outputs.
    fn barrier(&self, s: &mut Simplifier, mut barrier: Barrier) {
        if self.outputs.lds.bytes() == 0
            && !self.writes_memory
            && barrier.memory <= Scope::Workgroup
        {
            return;
        }
        if barrier.execution == Scope::Workgroup {
            barrier.memory = barrier.memory.max(Scope::Workgroup);
            barrier.acquire = true;
            barrier.release = true;
            barrier.shared = true;
        }
        for scope in [&mut barrier.execution, &mut barrier.memory] {
            if *scope == Scope::Workgroup {
                *scope = self.scope_of_patch();
            }
        }
        s.inst(Op::Barrier, Type::VOID, &[], Attrs::Barrier(barrier));
    }

    fn write_to_rings(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
    ) -> Result<(), Diagnostic> {
        let ring = &self.agreed.ring;
        let levels = levels_of(self.agreed.domain);
        let mut due = [
            ring.points.record.slots(),
            ring.whole.record.slots(),
            &levels,
        ]
        .into_iter()
        .flatten();
        if due.any(|&slot| self.outputs.is_scattered(slot)) {
            lds_barrier(s, self.scope_of_patch());
        }

        let patch = Self::patch(s, launch)?;
        let invocation = self.invocation(s, launch)?;
        let owns_patch = build!(s, (Ieq invocation {self.outputs.patch_owner}));
        let mut gather = |s: &mut Simplifier, slots: &[IoSlot], vertex: Option<Value>| {
            let load = |slot: &IoSlot| {
                let access = Indexed {
                    io: slot.io(),
                    vertex,
                    offset: None,
                };
                self.outputs.load_as_owner(s, patch, access)
            };
            Vec::from_iter(slots.iter().map(load))
        };
        let block = offchip_block(s, launch)?;
        let factors = Space::Ring {
            descriptor: launch.ring_dwords(s, FACTOR_RING)?,
            wave_offset: launch.argument(s, ArgKind::FactorOffset)?,
            // On gfx1200 the tessellator reads past all caches.
            access: Access::COHERENT | Access::VOLATILE,
        };
        let base = ring.address_of(s, patch);
        let of_point = gather(s, ring.points.record.slots(), Some(invocation));
        let address = ring.points.address_of(s, base, invocation);
        block.store_record(s, address, ring.points.start, &of_point);

        when(s, owns_patch, |s| {
            let of_patch = gather(s, ring.whole.record.slots(), None);
            block.store_record(s, base, ring.whole.start, &of_patch);
            // The ring still has the levels of an earlier patch, so all are written.
            let mut levels = gather(s, &levels, None);
            for level in &mut levels {
                level.get_or_insert_with(|| s.float(32, 0.0));
            }
            let address = build!(s, (Umul24 patch {4 * levels.len() as u32}));
            factors.store_record(s, address, 0, &levels);
            Ok(())
        })
    }
}
