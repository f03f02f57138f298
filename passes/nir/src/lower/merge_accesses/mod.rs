//! Load and store merging, also called vectorisation: the accesses of a block that lie side by side
//! in memory become one.
//!
//! ```text
//! %a = @load_shared (%p) (base=0)          %v = @load_shared (%p)      // two dwords
//! %b = @load_shared (%p) (base=4)          %a = mov %v.x;  %b = mov %v.y
//! ```
//!
//! Accesses whose addresses differ by a constant form a *group*, which ends at a barrier or at an
//! access that may touch the same bytes. A group is then cut into *runs* of neighbours. A load may
//! happen as early as the first of its group, and a store as late as the last. A load also drops
//! the components that nothing reads.
//!
//! This file plans. `emit.rs` makes the accesses, during the sweep of `legalize`.
//!
//! Requires: valid NIR. Addresses match only as far as value numbering has made them equal.
//! Ensures:  no access moves across a barrier, or across one that may touch the same bytes. Only a
//!           load from a buffer moves across a demote or a terminate.
//! Cost:     each access looks at a fixed number of open groups.

mod emit;
mod runs;

pub use emit::Runs;

use super::legalize::pieces::{Bytes, bytes_of};
use crate::analysis::Liveness;
use crate::{Context, Options};
use arrayvec::ArrayVec;
use runs::Run;
use shc_abi::Robustness;
use shc_nir::*;
use shc_support::{Diagnostic, IdVec};
use std::ops::Range;

const MOST_OPEN_GROUPS: usize = 16;
const MOST_MEMBERS: u32 = 128;
/// Constants within this distance of 0 compare without wrapping.
const MOST_DISTANCE: i64 = 1 << 30;
const NONE: u32 = u32::MAX;

impl Context {
    /// Plans which loads and stores become one, if [`Options::optimize`] is set.
    pub fn merge_accesses(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        if options.optimize {
            self.start_planning(shader, options)?;
            let merging = &mut self.lowering.plans.merging;
            merging.is_exact = options.convention.robustness >= Robustness::BufferAccess2;
            merging.plan(&shader.main, &self.replay.live);
        }
        Ok(())
    }
}

/// An address without its constant.
#[derive(Clone, Copy, PartialEq)]
struct Origin {
    buffer: Option<Value>,
    variable: Option<Value>,
    /// The constant at which its aligned block starts, if only accesses within one may merge.
    block: Option<i32>,
}

/// Accesses of one kind and origin, among which any order gives the same results.
struct Group {
    id: u32,
    op: Op,
    access: Access,
    origin: Origin,
    /// Covers its own stores or, for loads, all that may be stored from the same origin after the
    /// group begins.
    written: Range<i32>,
    members: u32,
    last_member: u32,
}

/// An access that is in a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub value: Value,
    /// The bytes that are read or written, from its own first one on.
    pub wanted: Bytes,
    /// Where it starts among the bytes of its run.
    pub at: u32,
    /// The constant of its address.
    pub start: i32,
    size: i32,
    group: u32,
    /// The components that `mov`s take from a load, and how many `mov`s there are.
    components: u16,
    movs: u32,
    /// Until the members are sorted, the one before it in its group; then its run.
    link: u32,
    /// Its place among the members in program order.
    rank: u32,
}

#[derive(Default)]
pub struct Merging {
    /// Whether an access outside its buffer must leave those beside it as they would be alone.
    is_exact: bool,
    members: Vec<Member>,
    member_of: IdVec<Value, u32>,
    runs: Vec<Run>,
    open: ArrayVec<Group, MOST_OPEN_GROUPS>,
}

fn data_type(function: &Function, access: Value) -> Type {
    let is_store = function[access].ty == Type::VOID;
    function[if is_store {
        function.args(access)[0]
    } else {
        access
    }]
    .ty
}

fn space(op: Op) -> Properties {
    op.info().properties & (Properties::IN_BUFFERS | Properties::IN_SHARED | Properties::IN_SCRATCH)
}

/// None for an access that must stay as it is.
fn address(function: &Function, value: Value) -> Option<(Origin, i32, Memory)> {
    use Op::*;
    let Inst {
        op,
        attrs: Attrs::Memory(memory),
        ..
    } = function[value]
    else {
        return None;
    };
    let (buffer, offset) = match (op, function.args(value)) {
        _ if memory
            .access
            .intersects(Access::VOLATILE | Access::COHERENT | Access::NON_UNIFORM) =>
        {
            return None;
        }
        (LoadUbo | LoadSsbo | StoreSsbo, &[.., buffer, offset]) => (Some(buffer), offset),
        (LoadShared | LoadGlobal | LoadScratch | LoadConstant, &[offset]) => (None, offset),
        (StoreShared | StoreGlobal | StoreScratch, &[_, offset]) => (None, offset),
        _ => return None,
    };
    let (variable, constant) = match (function[offset].op, function.args(offset)) {
        (Const, _) => (None, function.constant(offset)?),
        (Iadd, &[variable, addend]) if let Some(addend) = function.constant(addend) => {
            (Some(variable), addend)
        }
        _ => (Some(offset), 0),
    };
    // A store with gaps would hide the members that lie in them.
    if op.is(Properties::WRITES)
        && memory.write_mask.trailing_ones() < data_type(function, value).components.into()
    {
        return None;
    }
    let constant = if function[offset].ty.bits == 32 {
        (constant as i32).into()
    } else {
        constant as i64
    };
    let start = constant.checked_add(memory.base.into())?;
    (-MOST_DISTANCE..MOST_DISTANCE).contains(&start).then_some((
        Origin {
            buffer,
            variable,
            block: None,
        },
        start as i32,
        memory,
    ))
}

/// The hardware checks a buffer's bounds a dword at a time, in a sum that does not wrap. So a
/// narrow access must stay alone. And so must those between which the offset could wrap, unless an
/// aligned block holds them all.
fn in_own_block(
    function: &Function,
    access: Value,
    (mut origin, start, memory): (Origin, i32, Memory),
) -> Option<(Origin, i32, Memory)> {
    if origin.buffer.is_none() {
        return Some((origin, start, memory));
    }
    let ty = data_type(function, access);
    let may_wrap = origin.variable.is_some() || start < 0;
    let fits_block = u32::from(memory.align_offset) + ty.total_bits() / 8 <= 1 << memory.align_log2;
    if may_wrap {
        origin.block = Some(start - i32::from(memory.align_offset));
    }
    (ty.bits >= 32 && (fits_block || !may_wrap)).then_some((origin, start, memory))
}

fn overlap(a: &Range<i32>, b: &Range<i32>) -> bool {
    a.start < b.end && b.start < a.end
}

fn hull(a: &Range<i32>, b: &Range<i32>) -> Range<i32> {
    a.start.min(b.start)..a.end.max(b.end)
}

fn are_other_bindings(function: &Function, origins: [Origin; 2]) -> bool {
    match origins.map(|origin| origin.buffer.map(|buffer| function[buffer].attrs)) {
        [
            Some(a @ Attrs::Resource { .. }),
            Some(b @ Attrs::Resource { .. }),
        ] => a != b,
        _ => false,
    }
}

impl Group {
    /// Whether moving its members across an access to this space could change a result.
    fn is_exposed_to(&self, spaces: Properties, writes: bool) -> bool {
        self.op.is(spaces)
            && !self.access.contains(Access::REORDERABLE)
            && (writes || self.op.is(Properties::WRITES))
    }
}

impl Merging {
    /// Leaves every access on its own.
    pub fn clear(&mut self) {
        self.members.clear();
        self.member_of.clear();
        self.runs.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    fn plan(&mut self, function: &Function, live: &Liveness) {
        self.clear();
        self.member_of.refill(function.insts.len(), NONE);
        for block in function.blocks.ids() {
            self.open.clear();
            for value in live.live_in(function, block) {
                let inst = &function[value];
                if let Attrs::Swizzle(swizzle) = inst.attrs {
                    if let Some(load) = self
                        .members
                        .get_mut(self.member_of[function.args(value)[0]] as usize)
                    {
                        (0..inst.ty.components)
                            .for_each(|index| load.components |= 1 << swizzle.get(index));
                        load.movs += 1;
                    }
                } else if inst.op.is(Properties::READS | Properties::EFFECT) {
                    self.note_access(function, value);
                }
            }
        }
        // If only `mov`s read a load, the components that none of them takes need not be loaded.
        for member in &mut self.members {
            if member.movs == live.uses(member.value) {
                member.wanted = bytes_of(function[member.value].ty, member.components);
            }
        }
        self.members
            .sort_unstable_by_key(|member| (member.group, member.start, member.rank));
        self.cut_into_runs(function);
    }

    /// The index of an access among the members, and that of its run.
    pub fn find(&self, access: Value) -> Option<(usize, usize)> {
        let index = *self.member_of.get(access.0 as usize)? as usize;
        Some((index, self.members.get(index)?.link as usize))
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    fn note_access(&mut self, function: &Function, value: Value) {
        let op = function[value].op;
        if op.is(Properties::KILLS) {
            // A store must come before it, and a load may come early only if its bounds are
            // checked.
            return self
                .open
                .retain(|group| group.origin.buffer.is_some() && !group.op.is(Properties::WRITES));
        }
        let mut found = address(function, value);
        if self.is_exact {
            found = found.and_then(|address| in_own_block(function, value, address));
        }
        let Some((origin, start, memory)) = found else {
            // Nothing is known of what it touches, so it ends every group that it could affect.
            let spaces = if op == Op::Barrier {
                Properties::IN_BUFFERS | Properties::IN_SHARED
            } else {
                space(op)
            };
            return self.open.retain(|group| !group.is_exposed_to(spaces, true));
        };
        let ty = data_type(function, value);
        let writes = op.is(Properties::WRITES);
        let range = start..start + ty.total_bits() as i32 / 8;
        let members = &self.members;
        // End the groups whose members cannot move across this access.
        self.open.retain(|group| {
            let is_own = (group.op, group.origin, group.access) == (op, origin, memory.access);
            if is_own
                && (group.members == MOST_MEMBERS || !writes && overlap(&group.written, &range))
            {
                return false;
            }
            if memory.access.contains(Access::REORDERABLE)
                || !group.is_exposed_to(space(op), writes)
            {
                return true;
            }
            if group.origin != origin {
                let is_restricted = (group.access | memory.access).contains(Access::RESTRICT);
                return is_restricted && are_other_bindings(function, [group.origin, origin]);
            }
            let chain = std::iter::successors(members.get(group.last_member as usize), |m| {
                members.get(m.link as usize)
            });
            let is_hit = group.op.is(Properties::WRITES)
                && overlap(&group.written, &range)
                && chain
                    .into_iter()
                    .any(|member| overlap(&(member.start..member.start + member.size), &range));
            !is_hit
        });

        // Join the group of its kind, or open one in the place of the oldest.
        let rank = self.members.len() as u32;
        let own = self.open.iter().position(|group| {
            (group.op, group.origin, group.access) == (op, origin, memory.access)
        });
        let own = own.unwrap_or_else(|| {
            if self.open.is_full() {
                self.open.remove(0);
            }
            let written = Range {
                start: i32::MAX,
                end: i32::MIN,
            };
            self.open.push(Group {
                id: rank,
                op,
                access: memory.access,
                origin,
                written,
                members: 0,
                last_member: NONE,
            });
            self.open.len() - 1
        });
        if writes {
            // The earlier stores of the group may now happen as late as this one, so loads must
            // keep clear of them all.
            let written = hull(&self.open[own].written, &range);
            for (index, group) in self.open.iter_mut().enumerate() {
                if index == own
                    || group.origin == origin
                        && group.op.is(space(op))
                        && group.op.is(Properties::READS)
                {
                    group.written = hull(&group.written, &written);
                }
            }
        }
        let group = &mut self.open[own];
        let wanted = bytes_of(ty, u16::MAX);
        let size = range.end - start;
        let id = group.id;
        let link = std::mem::replace(&mut group.last_member, rank);
        group.members += 1;
        self.member_of[value] = rank;
        self.members.push(Member {
            value,
            wanted,
            at: 0,
            start,
            size,
            group: id,
            components: 0,
            movs: 0,
            link,
            rank,
        });
    }
}
