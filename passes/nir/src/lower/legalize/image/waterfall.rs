//! Descriptors, and the waterfall loops that serve lanes which name different ones.
//!
//! A descriptor lies in SGPRs, so such lanes take turns. Accesses of one block that depend on the
//! same index share a loop, together with the code between them, which each lane still runs once:
//!
//! ```text
//! %a = txl colours[%i], ...              loop {
//! %b = txl normals[%i + 1], ...              %first = @read_first_invocation (%i)
//!                                            if ieq %i, %first {
//!                                                %a = txl colours[%first], ...
//!                                                %b = txl normals[%first + 1], ...
//!                                                break
//!                                        }   }
//! ```
//!
//! An implicit level of detail needs its whole quad in one trip. Vulkan demands as much of the
//! index, unless a driver offers `quadDivergentImplicitLod`.

use super::ImageOp;
use crate::analysis::{Divergence, Liveness, ancestors};
use crate::lower::legalize::{Launch, begin_waterfall, end_waterfall};
use arrayvec::ArrayVec;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

/// The most instructions between two accesses of one loop. The wave repeats them on each trip.
const MOST_BETWEEN: u32 = 48;

/// What the image or the sampler of an access depends on, where that differs between lanes.
#[derive(Clone, Copy)]
struct Key {
    /// An index into a binding, or else the operand itself.
    value: Value,
    /// What is added to an index.
    step: Option<u32>,
}

/// An access in a loop.
#[derive(Clone, Copy)]
struct Member {
    /// Of the image, and of the sampler.
    keys: [Option<Key>; 2],
    is_last: bool,
}

impl Member {
    fn shares_loop_with(&self, other: &Self) -> bool {
        let values = |member: &Self| member.keys.into_iter().flatten().map(|key| key.value);
        let covers = |a, b| values(a).all(|value| values(b).any(|other| other == value));
        covers(self, other) && covers(other, self)
    }
}

/// The loop that the sweep is in.
struct OpenLoop {
    id: ConstructId,
    /// Each key of the first access, with what the lanes of this trip have for it.
    chosen: ArrayVec<(Key, Value), 2>,
}

#[derive(Default)]
pub struct Waterfalls {
    members: HashMap<Value, Member>,
    open: Option<OpenLoop>,
    divergence: Divergence,
    cfg: Cfg,
}

fn key_of(function: &Function, operand: Value) -> Key {
    if function[operand].op != Op::VulkanResourceIndex {
        return Key {
            value: operand,
            step: None,
        };
    }
    let element = function.args(operand)[0];
    let (value, step) = match *function.args(element) {
        [index, step]
            if function[element].op == Op::Iadd
                && let Some(step) = function.constant(step) =>
        {
            (index, step as u32)
        }
        _ => (element, 0),
    };
    Key {
        value,
        step: Some(step),
    }
}

impl Waterfalls {
    pub fn plan(&mut self, function: &Function, live: &Liveness) {
        self.members.clear();
        self.open = None;
        let is_marked = |value: Value| {
            let Inst { op, attrs, .. } = function[value];
            op.is(Properties::IMAGE) && attrs.access().contains(Access::NON_UNIFORM)
        };
        if !function.values().any(is_marked) {
            return;
        }
        self.cfg.compute(function);
        self.divergence.compute(function, &self.cfg);
        for block in function.blocks.ids() {
            // The last access, if the next may still join its loop, and the instructions since.
            let mut last: Option<Value> = None;
            let mut between = 0;
            for value in live.live_in(function, block) {
                let member = is_marked(value).then(|| self.member(function, live, value));
                let Some(member) = member.flatten() else {
                    between += 1;
                    last =
                        last.filter(|_| between <= MOST_BETWEEN && self.can_wait(function, value));
                    continue;
                };
                if let Some(earlier) = last.and_then(|last| self.members.get_mut(&last)) {
                    earlier.is_last = !earlier.shares_loop_with(&member);
                }
                self.members.insert(value, member);
                last = Some(value);
                between = 0;
            }
        }
    }

    /// None if all lanes name the same descriptors after all.
    fn member(&self, function: &Function, live: &Liveness, access: Value) -> Option<Member> {
        let (_, operands) = function.image_op(access)?;
        let differs = |&operand: &Value| {
            // Lanes may have left a loop with different values of what is uniform inside it.
            let has_left_loop = ancestors(function, function.blocks[live.block(operand)].parent)
                .map(|id| &function.constructs[id])
                .find(|around| around.kind == ConstructKind::Loop)
                .is_some_and(|around| !around.contains(live.block(access)));
            self.divergence.is_divergent(operand) || has_left_loop
        };
        let keys = [Some(operands.image), operands.sampler]
            .map(|operand| Some(key_of(function, operand.filter(differs)?)));
        keys.iter().any(Option::is_some).then_some(Member {
            keys,
            is_last: true,
        })
    }

    /// Whether each lane may run the instruction on its own trip.
    fn can_wait(&self, function: &Function, value: Value) -> bool {
        let Inst { op, ty, attrs, .. } = function[value];
        let access = attrs.access();
        let needs_other_lanes = op.is(Properties::CONVERGENT) || op.is_atomic();
        let has_own_loop = access.contains(Access::NON_UNIFORM) && !op.is(Properties::IMAGE);
        // Memory that changes between the trips would make a uniform value differ.
        let may_come_to_differ = ty != Type::VOID
            && op.is(Properties::IN_BUFFERS | Properties::IN_SHARED)
            && !access.contains(Access::REORDERABLE)
            && !self.divergence.is_divergent(value);
        !(needs_other_lanes || has_own_loop || may_come_to_differ)
    }

    /// Gives an access its descriptors, inside a loop if it needs one.
    pub fn enter(
        &mut self,
        s: &mut Simplifier,
        launch: &mut Launch,
        old: &Function,
        access: Value,
        old_operands: &ImageOperands,
        new: &mut ImageOp,
    ) -> Result<(), Diagnostic> {
        let keys = self
            .members
            .get(&access)
            .map_or([None; 2], |member| member.keys);
        let image_dwords = if new.image.dim == Dim::Buffer { 4 } else { 8 };
        let image = (old_operands.image, &mut new.operands.image, image_dwords);
        let sampler = old_operands.sampler.zip(new.operands.sampler.as_mut());
        let mut resources = ArrayVec::<_, 2>::from_iter([image]);
        resources.extend(sampler.map(|(old, new)| (old, new, 4)));

        if self.open.is_none() && keys.iter().any(Option::is_some) {
            let mut chosen = ArrayVec::<(Key, Value), 2>::new();
            for ((old_operand, operand, _), key) in resources.iter().zip(keys) {
                if let Some(key) = key
                    && chosen.iter().all(|(known, _)| known.value != key.value)
                {
                    let handle = launch.handle_of(*old_operand);
                    chosen.push((key, handle.map_or(**operand, |handle| handle.element)));
                }
            }
            let id = begin_waterfall(s, chosen.iter_mut().map(|(_, value)| value));
            self.open = Some(OpenLoop { id, chosen });
        }
        for ((old_operand, operand, dwords), key) in resources.into_iter().zip(keys) {
            let mut handle = launch.handle_of(old_operand);
            if let Some(key) = key {
                *operand = self.chosen(s, key);
                if let Some(resource) = old[old_operand].attrs.as_resource() {
                    let (value, known) = launch.handle_at(s, resource, *operand)?;
                    *operand = value;
                    handle = Some(known);
                }
            }
            *operand = launch.descriptor_of(s, *operand, handle, dwords)?;
        }
        new.image.access -= Access::NON_UNIFORM;
        Ok(())
    }

    /// The index or the operand that all lanes of this trip have.
    fn chosen(&self, s: &mut Simplifier, key: Key) -> Value {
        let open = self.open.as_ref().expect("a loop");
        let found = open
            .chosen
            .iter()
            .find(|(first, _)| first.value == key.value);
        let &(first, value) = found.expect("the accesses of a loop have the same keys");
        match key.step.unwrap_or(0).wrapping_sub(first.step.unwrap_or(0)) {
            0 => value,
            step => build!(s, (Iadd value step)),
        }
    }

    /// Ends the loop after its last access.
    pub fn leave(&mut self, s: &mut Simplifier, access: Value) {
        if let Some(open) = self.open.take_if(|_| {
            self.members
                .get(&access)
                .is_some_and(|member| member.is_last)
        }) {
            end_waterfall(s, open.id);
        }
    }
}
