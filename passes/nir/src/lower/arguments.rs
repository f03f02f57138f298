//! System values and push constants, which come from the launch arguments, and the layout of those arguments.
//!
//! Where the shader brings no layout, arguments are listed as the sweep asks for them. Only those that survive it
//! are given registers.

use super::tables::Tables;
use super::{load_near, memory, subgroup};
use crate::replay::Liveness;
use shc_abi::{ADDRESS_HIGH, Arg, ArgKind, MAX_PUSH_BYTES, MAX_USER_SGPRS};
use shc_isa::{Config, ScratchSetup};
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};
use std::ops::Range;

#[derive(Default)]
pub struct Arguments {
    list: Vec<Arg>,
    /// The layout is ours to make.
    is_open: bool,
    /// The entries that the shader already refers to by index.
    fixed: usize,
    /// Masks of push constant dwords: those that are arguments, and the others that are read at a constant offset.
    inline: u64,
    loaded: u64,
    /// The components that are read of each old id, since a given layout may lack the others.
    used_axes: HashMap<Value, u8>,
    /// Those that are read of the workgroup counts anywhere.
    grid_axes: u8,
    reads_subgroup_id: bool,
    /// The subgroup id, if it is computed from the local ids.
    wave_index: Option<Value>,
    config: Config,
}

/// The dwords that an access at a constant offset touches.
fn table_dwords(offset: u64, memory: Memory, ty: Type) -> Option<Range<u32>> {
    let start = (offset as u32).wrapping_add(memory.base as u32);
    let end = start
        .checked_add(ty.total_bits() / 8)
        .filter(|&end| end <= MAX_PUSH_BYTES)?;
    Some(start / 4..end.div_ceil(4))
}

impl Arguments {
    pub fn plan(
        &mut self,
        shader: &Shader,
        live: &Liveness,
        config: Config,
    ) -> Result<(), Diagnostic> {
        let function = &shader.main;
        self.config = config;
        self.is_open = shader.info.args.is_none();
        self.used_axes.clear();
        self.grid_axes = 0;
        self.reads_subgroup_id = false;
        self.list.clear();
        self.list.extend(shader.info.args.iter().flatten());
        let (mut sets, mut pushed, mut is_indexed, mut grid) = (0u32, 0u64, false, 0);
        for value in function.values().filter(|&value| live.is_live(value)) {
            let inst = &function[value];
            if inst.ty.components == 3 || !inst.op.is_alu() || inst.op == Op::Mov {
                self.note_used_axes(function, value);
            }
            match (inst.op, inst.attrs) {
                (Op::LoadPushConstant, Attrs::Memory(memory)) => {
                    let offset = function.constant(function.args(value)[0]);
                    match offset.and_then(|offset| table_dwords(offset, memory, inst.ty)) {
                        Some(dwords) => dwords.for_each(|dword| pushed |= 1 << dword),
                        None => is_indexed = true,
                    }
                }
                (Op::LoadSubgroupId, _) => self.reads_subgroup_id = true,
                (Op::LoadNumWorkgroups, _) => grid = Arg::new(self.grid_kind(), 0).dwords.into(),
                (_, Attrs::Resource { set, .. }) => sets |= 1 << set,
                (_, Attrs::Arg { index, .. }) if self.is_open => {
                    self.add_unknown(inst, index as usize)?
                }
                _ => {}
            }
        }
        self.fixed = self.list.len();
        if self.is_open {
            let room = MAX_USER_SGPRS.saturating_sub(2 + sets.count_ones() + grid);
            let needs_address = is_indexed || pushed.count_ones() > room;
            self.inline = pushed;
            while self.inline.count_ones() > room.saturating_sub(needs_address.into()) {
                self.inline &= !(1 << self.inline.ilog2());
            }
        } else {
            let dword = |arg: &Arg| {
                if let ArgKind::Push(byte) = arg.kind {
                    1 << (byte / 4)
                } else {
                    0
                }
            };
            self.inline = self.list.iter().fold(0, |mask, arg| mask | dword(arg));
        }
        self.loaded = pushed & !self.inline;
        Ok(())
    }

    fn note_used_axes(&mut self, function: &Function, user: Value) {
        let Inst { ty, attrs, .. } = function[user];
        for &id in function
            .args(user)
            .iter()
            .filter(|&&arg| function[arg].op.info().result.components == 3)
        {
            let axes = match attrs {
                Attrs::Swizzle(swizzle) => {
                    (0..ty.components).fold(0, |mask, index| mask | 1 << swizzle.get(index))
                }
                _ => 0b111,
            };
            *self.used_axes.entry(id).or_default() |= axes;
            self.grid_axes |= if function[id].op == Op::LoadNumWorkgroups {
                axes
            } else {
                0
            };
        }
    }

    fn add_unknown(&mut self, load: &Inst, index: usize) -> Result<(), Diagnostic> {
        let unused = Arg {
            kind: ArgKind::Unknown,
            in_vgprs: false,
            register: 0,
            dwords: 0,
        };
        self.list.resize(self.list.len().max(index + 1), unused);
        let (arg, in_vgprs) = (&mut self.list[index], load.op == Op::LoadVectorArgAmd);
        if arg.dwords > 0 && arg.in_vgprs != in_vgprs {
            return Err(Diagnostic::at(
                load.source as usize,
                format!("argument {index} is read as an SGPR and as a VGPR"),
            ));
        }
        (arg.in_vgprs, arg.dwords) = (in_vgprs, arg.dwords.max(load.ty.components));
        Ok(())
    }

    fn grid_kind(&self) -> ArgKind {
        if self.config.info().grid_in_sgprs {
            ArgKind::Grid
        } else {
            ArgKind::GridAddress
        }
    }

    /// The first of two ways to pass a value, unless a given layout has only the second.
    fn choose(&self, usual: ArgKind, other: ArgKind) -> ArgKind {
        let has = |kind| self.list.iter().any(|arg| arg.kind == kind);
        if !has(usual) && has(other) {
            other
        } else {
            usual
        }
    }

    /// An `upper_bound` of 0 is none.
    pub fn load(
        &mut self,
        s: &mut Simplifier,
        kind: ArgKind,
        upper_bound: u32,
    ) -> Result<Value, Diagnostic> {
        let index = match self.list.iter().position(|arg| arg.kind == kind) {
            Some(index) => index,
            None if self.is_open => {
                self.list.push(Arg::new(kind, 0));
                self.list.len() - 1
            }
            None => {
                return Err(Diagnostic::at(
                    s.source as usize,
                    format!("this needs `{kind}` in the `args:` line"),
                ));
            }
        };
        let Arg {
            in_vgprs, dwords, ..
        } = self.list[index];
        let op = if in_vgprs {
            Op::LoadVectorArgAmd
        } else {
            Op::LoadScalarArgAmd
        };
        Ok(s.inst(
            op,
            Type::vector(32, dwords),
            &[],
            Attrs::Arg {
                index: index as u32,
                upper_bound,
            },
        ))
    }

    /// None for an op that is not a system value, or that stays.
    pub fn system_value(
        &mut self,
        s: &mut Simplifier,
        old: Value,
        op: Op,
    ) -> Result<Option<Value>, Diagnostic> {
        let used = self.used_axes.get(&old).copied().unwrap_or(0);
        let size = s.info().workgroup_size;
        let waves = s.info().invocations().div_ceil(self.config.wave_size);
        let in_traps = self.config.info().ids_in_ttmp;
        let mut axes =
            |s: &mut Simplifier,
             along: fn(&mut Self, &mut Simplifier, u8) -> Result<Value, Diagnostic>| {
                let mut axis = |axis: u8| {
                    if used >> axis & 1 == 0 {
                        Ok(s.undef(32))
                    } else {
                        along(self, s, axis)
                    }
                };
                let ids = [axis(0)?, axis(1)?, axis(2)?];
                Ok::<_, Diagnostic>(s.vector(&ids))
            };
        Ok(Some(match op {
            Op::LoadLocalInvocationId => axes(s, Self::local_id)?,
            Op::LoadWorkgroupId if !in_traps => axes(s, Self::group_id)?,
            Op::LoadGlobalInvocationId => axes(s, |this, s, axis| {
                let (group, local) = (this.group_id(s, axis)?, this.local_id(s, axis)?);
                Ok(
                    build!(s, (Iadd (Imul group {s.info().workgroup_size[usize::from(axis)]}) local)),
                )
            })?,
            Op::LoadLocalInvocationIndex if waves == 1 && size[0] < s.info().invocations() => {
                subgroup::lane(s)
            }
            Op::LoadLocalInvocationIndex => {
                let ids = self.local_ids(s)?;
                local_index(s, ids)
            }
            Op::LoadNumWorkgroups => self.grid(s)?,
            Op::LoadWorkgroupSize => {
                s.vector_of(3, |s, axis| s.constant(32, size[usize::from(axis)].into()))
            }
            Op::LoadNumSubgroups => s.constant(32, waves.into()),
            Op::LoadSubgroupSize => s.constant(32, self.config.wave_size.into()),
            Op::LoadSubgroupId if waves == 1 => s.constant(32, 0),
            Op::LoadSubgroupId if let Some(index) = self.wave_index => index,
            Op::LoadSubgroupId if !in_traps => {
                let info = self.load(s, ArgKind::GroupInfo, 0)?;
                let id = build!(s, (Ubfe info {if self.config.info().wave_index.is_reliable() { 20 } else { 6 }} 5));
                s.bound(id, (waves - 1).into());
                id
            }
            _ => return Ok(None),
        }))
    }

    fn local_ids(&mut self, s: &mut Simplifier) -> Result<[Value; 3], Diagnostic> {
        Ok([
            self.local_id(s, 0)?,
            self.local_id(s, 1)?,
            self.local_id(s, 2)?,
        ])
    }

    fn local_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        let last = s.info().workgroup_size[usize::from(axis)] - 1;
        if last == 0 {
            return Ok(s.constant(32, 0));
        }
        let kind = match self.config.info().packed_local_ids {
            true => self.choose(ArgKind::LocalPacked, ArgKind::Local(axis)),
            false => self.choose(ArgKind::Local(axis), ArgKind::LocalPacked),
        };
        if kind != ArgKind::LocalPacked {
            return self.load(s, kind, last);
        }
        let [x, y, z] = s.info().workgroup_size.map(|size| size - 1);
        let most = x | y << 10 | z << 20;
        let packed = self.load(s, kind, most)?;
        let id = if most == last {
            packed
        } else {
            build!(s, (Ubfe packed {10 * axis} 10))
        };
        s.bound(id, last.into());
        Ok(id)
    }

    fn group_id(&mut self, s: &mut Simplifier, axis: u8) -> Result<Value, Diagnostic> {
        if !self.config.info().ids_in_ttmp {
            return self.load(s, ArgKind::Group(axis), 0);
        }
        let ids = s.inst(Op::LoadWorkgroupId, Type::vector(32, 3), &[], Attrs::None);
        Ok(s.channel(ids, axis))
    }

    fn grid(&mut self, s: &mut Simplifier) -> Result<Value, Diagnostic> {
        let usual = self.grid_kind();
        let kind = self.choose(
            usual,
            if usual == ArgKind::Grid {
                ArgKind::GridAddress
            } else {
                ArgKind::Grid
            },
        );
        let argument = self.load(s, kind, 0)?;
        if kind == ArgKind::Grid {
            return Ok(argument);
        }
        let (first, last) = (
            self.grid_axes.trailing_zeros() as u8,
            self.grid_axes.ilog2() as u8,
        );
        let operands = [
            build!(s, (Pack64_2x32 argument)),
            s.constant(32, (4 * first).into()),
        ];
        let ty = Type::vector(32, last + 1 - first);
        let counts = s.inst(
            Op::LoadSmemAmd,
            ty,
            &operands,
            Attrs::Memory(Memory::aligned(4)),
        );
        Ok(s.vector_of(3, |s, axis| {
            if (first..=last).contains(&axis) {
                s.channel(counts, axis - first)
            } else {
                s.undef(32)
            }
        }))
    }

    /// Makes the workgroup counts and the subgroup id here, where every use can share them. A missing argument is
    /// reported at the use.
    pub fn preload(&mut self, s: &mut Simplifier) {
        if self.grid_axes != 0 && !s.verbatim {
            self.grid(s).ok();
        }
        let has_several_waves = s.info().invocations() > self.config.wave_size;
        self.wave_index = None;
        if self.reads_subgroup_id && has_several_waves && !trusts_group_info(self.config) {
            // A given layout may lack the local ids, and then the group info must do.
            self.wave_index = self
                .local_ids(s)
                .ok()
                .map(|ids| wave_index(s, ids, self.config));
        }
    }

    pub fn push_constant(
        &mut self,
        s: &mut Simplifier,
        tables: &Tables,
        ty: Type,
        offset: Value,
        memory: Memory,
    ) -> Result<Value, Diagnostic> {
        let mut pieces = memory::Pieces::default();
        if let Some(constant) = s.as_constant(offset)
            && let Some(dwords) = table_dwords(constant, memory, ty)
        {
            for dword in dwords {
                let word = match self.inline >> dword & 1 {
                    1 => self.load(s, ArgKind::Push(4 * dword as u16), 0)?,
                    _ => tables.read(s, self, ArgKind::PushAddress, dword, 1)?,
                };
                pieces.push(s, word);
            }
            return Ok(pieces.take(
                s,
                (constant as u32).wrapping_add(memory.base as u32) % 4,
                ty,
            ));
        }
        let address = self.load(s, ArgKind::PushAddress, 0)?;
        let offset = build!(s, (Iadd offset {memory.base}));
        Ok(memory::load_scalar(
            s,
            ty,
            offset,
            memory.alignment(),
            |s, offset, dwords| load_near(s, address, offset, dwords, 4),
        ))
    }

    /// The dwords of push constants that are read at a constant offset, and are no arguments.
    pub fn loaded_push_dwords(&self) -> impl Iterator<Item = u32> {
        (0..u64::BITS - self.loaded.leading_zeros()).filter(|dword| self.loaded >> dword & 1 == 1)
    }

    /// What a `load_smem_amd` reads, if that is a fixed part of the push constants or of a descriptor set.
    pub fn table_read_by(&self, function: &Function, load: Value) -> Option<(ArgKind, Range<u32>)> {
        let Inst {
            op: Op::LoadSmemAmd,
            ty,
            attrs: Attrs::Memory(memory),
            ..
        } = function[load]
        else {
            return None;
        };
        let &[address, offset] = function.args(load) else {
            return None;
        };
        let (Op::Pack64_2x32Split, &[low, high]) = (function[address].op, function.args(address))
        else {
            return None;
        };
        let Attrs::Arg { index, .. } = function[low].attrs else {
            return None;
        };
        let (kind, offset) = (self.list[index as usize].kind, function.constant(offset)?);
        let is_table = matches!(kind, ArgKind::PushAddress | ArgKind::Set(_))
            && function.constant(high) == Some(ADDRESS_HIGH.into())
            && (offset | memory.base as u64).is_multiple_of(4);
        Some((kind, table_dwords(offset, memory, ty)?)).filter(|_| is_table)
    }

    /// Gives registers to the arguments that the function reads, in the order of RADV's convention.
    pub fn finish(&mut self, shader: &mut Shader) -> Result<(), Diagnostic> {
        if !self.is_open {
            return Ok(());
        }
        let function = &mut shader.main;
        let mut args = self.list[..self.fixed].to_vec();
        let mut kinds = vec![ArgKind::Scratch];
        kinds.extend(
            (self.config.info().scratch_setup != ScratchSetup::Preset)
                .then_some(ArgKind::ScratchOffset),
        );
        for value in function.values() {
            if let Attrs::Arg { index, .. } = function[value].attrs {
                match self.list[index as usize].kind {
                    // The hardware writes an axis only together with those before it.
                    ArgKind::Local(axis) => kinds.extend((0..=axis).map(ArgKind::Local)),
                    ArgKind::Unknown => {}
                    kind => kinds.push(kind),
                }
            }
        }
        kinds.sort_unstable_by_key(|&kind| place_in_convention(kind));
        kinds.dedup();
        args.extend(kinds.into_iter().map(|kind| Arg::new(kind, 0)));
        assign_registers(&mut args, self.fixed)
            .map_err(|message| Diagnostic::at(shader.info.source as usize, message))?;
        for inst in function.insts.iter_mut() {
            if let Attrs::Arg { index, .. } = &mut inst.attrs
                && *index as usize >= self.fixed
            {
                *index = args
                    .iter()
                    .position(|arg| arg.kind == self.list[*index as usize].kind)
                    .unwrap_or(0) as u32;
            }
        }
        shader.info.args = Some(args);
        Ok(())
    }
}

/// Whether the wave's index is taken from the hardware. gfx900 and gfx1010 give only the ordered-append term, which
/// is that index only while the dispatch initiator has `ORDERED_APPEND_*` at 0. For gfx942, the manual and RADV
/// disagree about the bits. The local ids depend on neither.
pub(crate) fn trusts_group_info(config: Config) -> bool {
    config.info().wave_index.is_reliable()
}

fn local_index(s: &mut Simplifier, [x, y, z]: [Value; 3]) -> Value {
    let [width, height, _] = s.info().workgroup_size;
    build!(s, (Iadd (Imul (Iadd (Imul z height) y) width) x))
}

/// The waves of a workgroup take its invocations in the order of their indices, so any lane knows its wave's index.
pub(crate) fn wave_index(s: &mut Simplifier, local_ids: [Value; 3], config: Config) -> Value {
    let invocation = local_index(s, local_ids);
    let first = s.inst(
        Op::ReadFirstInvocation,
        Type::B32,
        &[invocation],
        Attrs::None,
    );
    let index = build!(s, (Ushr first {config.wave_size.ilog2()}));
    s.bound(
        index,
        (config.waves_per_workgroup(s.info().invocations()) - 1).into(),
    );
    index
}

#[deny(clippy::wildcard_enum_match_arm)]
fn place_in_convention(kind: ArgKind) -> (u8, u16) {
    match kind {
        ArgKind::Scratch | ArgKind::Unnamed | ArgKind::Unknown => (0, 0),
        ArgKind::KernargAddress | ArgKind::Kernarg(_) | ArgKind::FlatScratchInit => (0, 1),
        ArgKind::Set(set) => (1, set.into()),
        ArgKind::PushAddress => (2, 0),
        ArgKind::Push(byte) => (3, byte),
        ArgKind::Grid | ArgKind::GridAddress => (4, 0),
        ArgKind::Group(axis) => (5, axis.into()),
        ArgKind::GroupInfo => (6, 0),
        ArgKind::ScratchOffset => (7, 0),
        ArgKind::Local(axis) => (8, axis.into()),
        ArgKind::LocalPacked => (9, 0),
        _ => unreachable!("`{kind}` has no place in the order"),
    }
}

/// The first `unknown` arguments keep their indices, and take the last registers.
fn assign_registers(args: &mut [Arg], unknown: usize) -> Result<(), String> {
    const REGISTERS: u32 = 64;
    let (unknown, known) = args.split_at_mut(unknown);
    let user: u32 = known
        .iter()
        .filter(|arg| arg.kind.is_user())
        .map(|arg| u32::from(arg.dwords))
        .sum();
    if user > MAX_USER_SGPRS {
        return Err(format!(
            "the shader uses so many descriptor sets that it needs more than {MAX_USER_SGPRS} user SGPRs; \
             each set takes one, so put its bindings in fewer sets"
        ));
    }
    let mut next = [0; 2];
    for arg in known.iter_mut().chain(unknown) {
        let next = &mut next[usize::from(arg.in_vgprs)];
        (arg.register, arg.dwords) = (*next as u8, arg.dwords.max(1));
        *next += u32::from(arg.dwords);
        if *next > REGISTERS {
            return Err(format!(
                "the shader's arguments take more than {REGISTERS} registers"
            ));
        }
    }
    Ok(())
}
