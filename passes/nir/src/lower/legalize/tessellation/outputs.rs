//! The outputs of a control shader, which all invocations of a patch can write and read back.
//!
//! Each component has an *owner*, which writes it to the rings at the end of the shader. A point's
//! is the invocation with its number, and the patch's is one chosen invocation. Most shaders let
//! only the owner touch a component, which then stays in a register.
//!
//! | A component | Lies |
//! |---|---|
//! | That only its owner stores to and reads | In a register |
//! | That others read too | There, and in LDS |
//! | That others store to, or that has a run-time offset | In LDS, and the owner loads it after a barrier |

use super::PatchLayout;
use crate::analysis::block_before;
use crate::lower::legalize::merged::{Chunks, Half, Halves, Held, Indexed, Record, Space, Table};
use shc_abi::Domain;
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{HashMap, IdVec};

pub struct Outputs {
    config: Config,
    held: Held,
    /// The invocation that owns the components of the whole patch.
    pub patch_owner: u32,
    /// For each load, whether only the owner of its component makes it.
    is_by_owner: HashMap<Value, bool>,
    /// The components whose owner does not see all stores.
    scattered: Record,
    pub lds: PatchLayout,
}

/// The levels that the tessellator reads, in their order in the factor ring.
pub fn levels_of(domain: Domain) -> Vec<IoSlot> {
    let arrays = [Location::OuterLevels, Location::InnerLevels]
        .into_iter()
        .zip(domain.levels());
    let mut levels: Vec<_> = arrays
        .flat_map(|(location, count)| {
            (0..count).map(move |component| IoSlot {
                location,
                component,
            })
        })
        .collect();
    if domain == Domain::Isolines {
        levels.reverse();
    }
    levels
}

/// The only invocation for which a comparison has this result.
fn compared_invocation(function: &Function, comparison: Value, result: bool) -> Option<u64> {
    let ((Op::Ieq, true) | (Op::Ine, false), &[a, b]) =
        ((function[comparison].op, result), function.args(comparison))
    else {
        return None;
    };
    let is_invocation = |value: Value| function[value].op == Op::LoadInvocationId;
    let constant =
        |(id, other): (Value, Value)| function.constant(other).filter(|_| is_invocation(id));
    [(a, b), (b, a)].into_iter().find_map(constant)
}

/// For each block, the invocation that alone can get there, if an if around it names one.
fn lone_invocations(function: &Function) -> IdVec<BlockId, Option<u64>> {
    let mut lone = IdVec::<BlockId, Option<u64>>::default();
    for (id, block) in function.blocks.enumerated() {
        let in_parent = |parent: ConstructId| {
            let around = lone[block_before(function, parent)];
            let ConstructKind::If {
                condition,
                first_else,
            } = function.constructs[parent].kind
            else {
                return around;
            };
            let holds = id < first_else;
            let implied = match (function[condition].op, holds) {
                (Op::Iand, true) | (Op::Ior, false) => function.args(condition),
                _ => &[condition],
            };
            let named = implied
                .iter()
                .find_map(|&it| compared_invocation(function, it, holds));
            around.or(named)
        };
        lone.push(block.parent.and_then(in_parent));
    }
    lone
}

impl Outputs {
    pub fn plan(halves: &Halves, points: u32, config: Config) -> Self {
        let function = halves.function;
        let lone = lone_invocations(function);
        let accesses = || {
            let all = halves.instructions(Half::Second);
            let outputs = all.filter(|&(_, value)| function[value].op.is(Properties::EFFECT));
            outputs.filter_map(|(block, value)| Some((block, value, Indexed::of(function, value)?)))
        };
        let patch_owner = accesses()
            .filter(|(.., access)| access.vertex.is_none())
            .find_map(|(block, ..)| lone[block].filter(|&invocation| invocation < points.into()))
            .unwrap_or(0);

        let mut held = Held::default();
        let mut is_by_owner = HashMap::default();
        let mut by_others = Vec::new();
        for (block, value, access) in accesses() {
            let is_store = function[value].ty == Type::VOID;
            // Where all invocations store, any one's value may win, and so the owner's does.
            let is_by_all = function.blocks[block].parent == halves.construct(Half::Second);
            let is_own = match access.vertex {
                Some(_) => access.is_of_own_vertex(function),
                None => {
                    access.offset.is_none()
                        && (lone[block] == Some(patch_owner) || is_store && is_by_all)
                }
            };
            match is_store {
                true => held.note_store(function, access.io, function.args(value)[0]),
                false => _ = is_by_owner.insert(value, is_own),
            }
            by_others.extend((!is_own).then_some((access, is_store)));
        }

        by_others.retain(|(access, _)| access.offset.is_some() || held.varies(access.io.slot()));
        let stores = by_others.iter().filter(|&&(_, is_store)| is_store);
        let in_lds: Vec<_> = by_others
            .iter()
            .flat_map(|(access, _)| access.slots())
            .collect();
        Self {
            config,
            held,
            patch_owner: patch_owner as u32,
            is_by_owner,
            scattered: stores.flat_map(|(access, _)| access.slots()).collect(),
            lds: PatchLayout::new(&in_lds, points, Table::for_lds),
        }
    }

    /// Whether an owner must wait for the other invocations before it can read this component.
    pub fn is_scattered(&self, slot: IoSlot) -> bool {
        self.scattered.has(slot)
    }

    /// `patch` is the index of the lane's patch in its group.
    pub fn store(&mut self, s: &mut Simplifier, patch: Value, access: Indexed, data: Value) {
        if access.offset.is_none() {
            self.held.write(s, access.io, data);
        }
        let base = self.lds.address_of(s, patch);
        if let Some(spot) = self.lds.table(access.io.location).locate(s, base, access) {
            let half = 2 * u32::from(access.io.high_half);
            Space::Lds(self.config).store(s, spot.address, spot.base() + half, data);
        }
    }

    /// The dword that a load of the old function reads. None if nothing is ever stored there.
    pub fn load(
        &mut self,
        s: &mut Simplifier,
        patch: Value,
        old: Value,
        access: Indexed,
    ) -> Option<Value> {
        let is_constant = access.offset.is_none() && !self.held.varies(access.io.slot());
        match self.is_by_owner[&old] || is_constant {
            true => self.load_as_owner(s, patch, access),
            false => self.load_from_lds(s, patch, access),
        }
    }

    /// The same for the owner of a component.
    pub fn load_as_owner(
        &mut self,
        s: &mut Simplifier,
        patch: Value,
        access: Indexed,
    ) -> Option<Value> {
        match self.is_scattered(access.io.slot()) {
            true => self.load_from_lds(s, patch, access),
            false => self.held.dword(s, access.io.slot()),
        }
    }

    /// This memory changes, so only the simplifier can tell whether an earlier load will do.
    fn load_from_lds(&self, s: &mut Simplifier, patch: Value, access: Indexed) -> Option<Value> {
        let base = self.lds.address_of(s, patch);
        let spot = self.lds.table(access.io.location).locate(s, base, access)?;
        Some(Chunks::default().dword(s, Space::Lds(self.config), spot))
    }
}
