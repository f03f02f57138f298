//! System values: the ids of an invocation, its wave and its workgroup, and how many there are.

use super::Launch;
use crate::lower::legalize::subgroup;
use shc_abi::{ArgKind, Grid};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// Each axis has so many bits of the packed local id.
const PACKED_ID_BITS: u8 = 10;
/// Where the group info has the wave's index, and where it has the ordered-append term.
pub const WAVE_INDEX_SHIFT: u32 = 20;
pub const ORDERED_APPEND_SHIFT: u32 = 6;

/// What the shader reads of them. A mask of axes has bit 0 for x.
#[derive(Default)]
pub struct SystemValues {
    /// The axes that are read of each old id. A fixed list of arguments may lack the others.
    used_axes: HashMap<Value, u8>,
    /// Those that are read of the workgroup counts anywhere.
    grid_axes: u8,
    reads_subgroup_id: bool,
    /// The subgroup id in the new function, if it is computed from the local ids.
    wave_index: Option<Value>,
    /// Whether four lanes side by side are to be two by two invocations.
    pub has_quads: bool,
}

impl SystemValues {
    pub fn clear(&mut self) {
        self.used_axes.clear();
        self.grid_axes = 0;
        self.reads_subgroup_id = false;
        self.wave_index = None;
    }

    pub fn reads_grid(&self) -> bool {
        self.grid_axes != 0
    }

    /// Takes account of a live instruction.
    #[inline]
    pub fn note(&mut self, function: &Function, user: Value) {
        let Inst { op, ty, attrs, .. } = function[user];
        self.reads_subgroup_id |= op == Op::LoadSubgroupId;
        // Such arithmetic cannot have all three axes as one operand.
        if op.is_alu() && op != Op::Mov && ty.components != 3 {
            return;
        }
        let has_axes = |&&arg: &&Value| function[arg].op.info().result.components == 3;
        for &id in function.args(user).iter().filter(has_axes) {
            let axes = match attrs {
                Attrs::Swizzle(swizzle) => {
                    (0..ty.components).fold(0, |mask, index| mask | 1 << swizzle.get(index))
                }
                _ => 0b111,
            };
            *self.used_axes.entry(id).or_default() |= axes;
            if function[id].op == Op::LoadNumWorkgroups {
                self.grid_axes |= axes;
            }
        }
    }
}

/// Makes an id along one axis.
type AlongAxis = fn(&mut Launch, &mut Simplifier, u8) -> Result<Value, Diagnostic>;

impl Launch {
    /// Makes the workgroup counts and the subgroup id where every use can share them. A missing
    /// argument is reported at the use.
    pub(super) fn preload_system_values(&mut self, s: &mut Simplifier) {
        if self.system_values.reads_grid() && !s.verbatim {
            self.grid(s).ok();
        }
        let config = self.abi.config;
        if self.system_values.reads_subgroup_id
            && s.info().stage().waves_in_group(config.wave_size) > 1
            && !config.info().wave_index.is_reliable()
        {
            // Fixed arguments may lack the local ids, and then the group info must do.
            self.system_values.wave_index = self.wave_index_from_ids(s).ok();
        }
    }

    /// None for an op that is not a system value, or that stays.
    pub(super) fn system_value(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        op: Op,
    ) -> Result<Option<Value>, Diagnostic> {
        let config = self.abi.config;
        let stage = s.info().stage();
        let size = stage.workgroup_size();
        let waves = stage.waves_in_group(config.wave_size);
        let in_trap_registers = config.info().ids_in_ttmp;
        Ok(Some(match op {
            Op::LoadLocalInvocationId => self.used_axes(s, old, Self::invocation_id)?,
            Op::LoadWorkgroupId if !in_trap_registers => self.used_axes(s, old, Self::group_id)?,
            Op::LoadGlobalInvocationId => self.used_axes(s, old, Self::global_id)?,
            Op::LoadLocalInvocationIndex if self.system_values.has_quads => {
                self.local_index(s, Self::invocation_id)?
            }
            // Counting lanes is cheaper than combining the ids of several axes.
            Op::LoadLocalInvocationIndex if waves == 1 && size[1..] != [1, 1] => subgroup::lane(s),
            Op::LoadLocalInvocationIndex => self.local_index(s, Self::local_id)?,
            Op::LoadNumWorkgroups => self.grid(s)?,
            Op::LoadWorkgroupSize => {
                s.vector_of(3, |s, axis| s.constant(32, size[usize::from(axis)].into()))
            }
            Op::LoadNumSubgroups => s.constant(32, waves.into()),
            Op::LoadSubgroupSize => s.constant(32, config.wave_size.into()),
            Op::LoadSubgroupId if waves == 1 => s.constant(32, 0),
            Op::LoadSubgroupId if let Some(index) = self.system_values.wave_index => index,
            Op::LoadSubgroupId if !in_trap_registers => {
                let info = self.arguments.load(s, ArgKind::GroupInfo)?;
                let is_reliable = config.info().wave_index.is_reliable();
                let shift = if is_reliable {
                    WAVE_INDEX_SHIFT
                } else {
                    ORDERED_APPEND_SHIFT
                };
                let id = build!(s, (Ubfe info shift 5));
                s.bound(id, (waves - 1).into());
                id
            }
            _ => return Ok(None),
        }))
    }

    /// The vector of an old id, whose axes that nothing reads are undefined.
    fn used_axes(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        along: AlongAxis,
    ) -> Result<Value, Diagnostic> {
        let used = self.system_values.used_axes.get(&old).copied().unwrap_or(0);
        let mut axis = |axis: u8| match used >> axis & 1 {
            0 => Ok(s.undef(32)),
            _ => along(self, s, axis),
        };
        let ids = [axis(0)?, axis(1)?, axis(2)?];
        Ok(s.vector(&ids))
    }

    /// The id that the hardware gives a lane.
    pub(super) fn local_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        let last_ids = s.info().stage().workgroup_size().map(|size| size - 1);
        let last = last_ids[usize::from(axis)];
        if last == 0 {
            return Ok(s.constant(32, 0));
        }
        let kind = self.abi.local_id(axis);
        if kind != ArgKind::LocalPacked {
            return self.arguments.load_bounded(s, kind, last);
        }
        let [x, y, z] = last_ids;
        let last_packed = x | y << PACKED_ID_BITS | z << (2 * PACKED_ID_BITS);
        let packed = self.arguments.load_bounded(s, kind, last_packed)?;
        // In a workgroup that is one row, the other fields are 0.
        let id = if last_packed == last {
            packed
        } else {
            build!(s, (Ubfe packed {PACKED_ID_BITS * axis} PACKED_ID_BITS))
        };
        s.bound(id, last.into());
        Ok(id)
    }

    /// The id that the shader sees. The hardware fills the lanes row by row, so for derivatives in
    /// quads the lanes of two rows are dealt out afresh, four to each square.
    fn invocation_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        if !self.system_values.has_quads || axis == 2 {
            return self.local_id(s, axis);
        }
        let size = s.info().stage().workgroup_size();
        let x = self.local_id(s, 0)?;
        let y = self.local_id(s, 1)?;
        let place = build!(s, (Iadd (Imul (Iand y 1) {size[0]}) x));
        let id = match axis {
            0 => build!(s, (BitfieldSelect 1 place (Ushr place 1))),
            _ => build!(s, (BitfieldSelect 1 (Ushr place 1) y)),
        };
        s.bound(id, (size[usize::from(axis)] - 1).into());
        Ok(id)
    }

    fn local_index(&mut self, s: &mut Simplifier, along: AlongAxis) -> Result<Value, Diagnostic> {
        let x = along(self, s, 0)?;
        let y = along(self, s, 1)?;
        let z = along(self, s, 2)?;
        let [width, height, _] = s.info().stage().workgroup_size();
        Ok(build!(s, (Iadd (Imul (Iadd (Imul z height) y) width) x)))
    }

    /// Waves take the invocations in the order of their indices, so any lane knows its wave's.
    pub(super) fn wave_index_from_ids(&mut self, s: &mut Simplifier) -> Result<Value, Diagnostic> {
        let wave_size = self.abi.config.wave_size;
        let invocation = self.local_index(s, Self::local_id)?;
        let first = s.inst(
            Op::ReadFirstInvocation,
            Type::B32,
            &[invocation],
            Attrs::None,
        );
        let index = build!(s, (Ushr first {wave_size.ilog2()}));
        s.bound(
            index,
            (s.info().stage().waves_in_group(wave_size) - 1).into(),
        );
        Ok(index)
    }

    fn group_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        if !self.abi.config.info().ids_in_ttmp {
            return self.arguments.load(s, ArgKind::Group(axis));
        }
        let ids = s.inst(Op::LoadWorkgroupId, Type::vector(32, 3), &[], Attrs::None);
        Ok(s.channel(ids, axis))
    }

    /// The invocation's place in its workgroup.
    pub fn invocation_index(&mut self, s: &mut Simplifier) -> Result<Value, Diagnostic> {
        self.local_index(s, Self::local_id)
    }

    /// The workgroup's place in its grid, with x changing fastest.
    pub fn workgroup_index(&mut self, s: &mut Simplifier) -> Result<Value, Diagnostic> {
        let [x, y, z] = [
            self.group_id(s, 0)?,
            self.group_id(s, 1)?,
            self.group_id(s, 2)?,
        ];
        let grid = self.arguments.load(s, ArgKind::Grid)?;
        let [width, height] = [0, 1].map(|axis| s.channel(grid, axis));
        Ok(build!(s, (Iadd (Imul (Iadd (Imul z height) y) width) x)))
    }

    fn global_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        let group = self.group_id(s, axis)?;
        let local = self.invocation_id(s, axis)?;
        let size = s.info().stage().workgroup_size()[usize::from(axis)];
        Ok(build!(s, (Iadd (Imul group size) local)))
    }

    /// The workgroup counts. One load spans the axes that are read.
    fn grid(&mut self, s: &mut Simplifier) -> Result<Value, Diagnostic> {
        let Grid::InMemory(location) = self.abi.grid else {
            return self.arguments.load(s, ArgKind::Grid);
        };
        let axes = self.system_values.grid_axes;
        let loaded = axes.trailing_zeros()..axes.ilog2() + 1;
        let counts = self.load_dwords(s, location, loaded.clone())?;
        Ok(s.vector_of(3, |s, axis| {
            if loaded.contains(&axis.into()) {
                s.channel(counts, axis - loaded.start as u8)
            } else {
                s.undef(32)
            }
        }))
    }
}
