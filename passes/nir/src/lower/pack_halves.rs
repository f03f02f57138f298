//! Does two 16-bit ops as one packed op, where their operands are the two halves of the same
//! registers. This is superword-level parallelism (Larsen and Amarasinghe, 2000) for two lanes.
//!
//! ```text
//! %x = fadd %a.x, %b.x          %v = fadd %a, %b          // v_pk_add_f16
//! %y = fadd %a.y, %b.y          %x = mov %v.x;  %y = mov %v.y
//! ```
//!
//! The plan only says which ops have a *twin*. The sweep of `legalize` then makes each of those on
//! whole registers, and value numbering finds that the second is the first. So a wrong guess costs
//! time, and never changes a result.
//!
//! Requires: valid NIR. Halves that are loaded one by one pair up only after `merge-accesses`.
//! Ensures:  each op gives what it gave before.

use super::merge_accesses::Merging;
use crate::analysis::Liveness;
use crate::{Context, Options};
use arrayvec::ArrayVec;
use shc_nir::simplify::{Simplifier, is_packed};
use shc_nir::*;
use shc_support::{Diagnostic, HashMap};

const PAIR: Type = Type::vector(16, 2);

impl Context {
    /// Plans which 16-bit ops are done in pairs, if [`Options::optimize`] is set.
    pub fn pack_halves(
        &mut self,
        shader: &mut Shader,
        options: &Options,
    ) -> Result<(), Diagnostic> {
        if options.optimize {
            self.start_planning(shader, options)?;
            let plans = &mut self.lowering.plans;
            plans
                .packing
                .plan(&shader.main, &self.replay.live, &plans.merging);
        }
        Ok(())
    }
}

/// Where a 16-bit value lies. Twins differ only in the lowest bit of the index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Half {
    /// Among the halves of a wider value.
    Of(Value, u32),
    /// Among those of a run of loads.
    Loaded(usize, u32),
    Alone(Value),
}

impl Half {
    fn twin(self) -> Self {
        match self {
            Self::Of(whole, index) => Self::Of(whole, index ^ 1),
            Self::Loaded(run, index) => Self::Loaded(run, index ^ 1),
            alone => alone,
        }
    }

    fn side(self) -> Option<u32> {
        if let Self::Of(_, index) | Self::Loaded(_, index) = self {
            Some(index & 1)
        } else {
            None
        }
    }
}

/// What an op is looked up by, when a later one may be its twin.
type Key = (BlockId, Op, Flags, ArrayVec<Half, 3>);

#[derive(Clone, Copy)]
struct Packed {
    twin: Value,
    /// Its own half of the result.
    side: u32,
    /// A bit for each operand that the twin does not share.
    differing: u8,
}

#[derive(Default)]
pub struct Packing {
    packed: HashMap<Value, Packed>,
    /// The ops that wait for one.
    single: HashMap<Key, Value>,
}

impl Packing {
    pub fn clear(&mut self) {
        self.packed.clear();
        self.single.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    fn plan(&mut self, function: &Function, live: &Liveness, merging: &Merging) {
        self.clear();
        for value in function
            .values()
            .filter(|&value| function[value].ty == Type::B16 && live.is_live(value))
        {
            let Inst { op, flags, .. } = function[value];
            if !is_packed(op, PAIR) {
                continue;
            }
            let args = function.args(value);
            let key = |halves| (live.block(value), op, flags, halves);
            let place = |arg: &Value| place(function, merging, *arg);
            let twin_and_side = |arg: &Value| match self.packed.get(arg) {
                Some(packed) => (Half::Alone(packed.twin), Some(packed.side)),
                None => (place(arg).twin(), place(arg).side()),
            };
            let own: ArrayVec<Half, 3> = args.iter().map(place).collect();
            let others: ArrayVec<_, 3> = args.iter().map(twin_and_side).collect();
            // A twin has the other half of some operands and shares the rest. Try each such subset.
            let found = (1..1u8 << args.len()).rev().find_map(|differing| {
                let differs = |index: &usize| differing >> index & 1 == 1;
                let side = (0..args.len())
                    .filter(differs)
                    .find_map(|index| others[index].1)?;
                let wanted = (0..args.len()).map(|index| {
                    if differs(&index) {
                        others[index].0
                    } else {
                        own[index]
                    }
                });
                Some(Packed {
                    twin: self.single.remove(&key(wanted.collect()))?,
                    side,
                    differing,
                })
            });
            match found {
                Some(packed) => {
                    let reversed = Packed {
                        twin: value,
                        side: packed.side ^ 1,
                        ..packed
                    };
                    self.packed
                        .extend([(value, packed), (packed.twin, reversed)]);
                }
                None => self.single.extend([(key(own), value)]),
            }
        }
    }

    /// The new form of an old op, if it has a twin.
    #[inline]
    pub fn rewrite(&self, s: &mut Simplifier, old: Value, op: Op, args: &[Value]) -> Option<Value> {
        let Packed {
            side, differing, ..
        } = *self.packed.get(&old)?;
        let other = |(index, &half): (usize, &Value)| {
            if differing >> index & 1 == 1 {
                beside(s, half)
            } else {
                half
            }
        };
        let others: ArrayVec<Value, 3> = args.iter().enumerate().map(other).collect();
        // After simplifying, no operand may have a neighbour any more.
        if others[..] == *args {
            return None;
        }
        let pair = |(&own, &other)| {
            s.vector(&if side == 0 {
                [own, other]
            } else {
                [other, own]
            })
        };
        let pairs: ArrayVec<Value, 3> = args.iter().zip(&others).map(pair).collect();
        let both = s.alu(op, &pairs);
        Some(s.channel(both, side as u8))
    }
}

fn place(function: &Function, merging: &Merging, value: Value) -> Half {
    let loaded = |load: Value, index: u8| {
        let (member, run) = merging.find(load)?;
        let at = merging.members()[member].at + u32::from(merging.runs()[run].memory.align_offset);
        at.is_multiple_of(2)
            .then_some(Half::Loaded(run, at / 2 + u32::from(index)))
    };
    match (
        function[value].op,
        function[value].attrs,
        function.args(value),
    ) {
        (_, Attrs::Swizzle(swizzle), &[whole]) => {
            loaded(whole, swizzle.get(0)).unwrap_or(Half::Of(whole, swizzle.get(0).into()))
        }
        (Op::Unpack32_2x16SplitX, _, &[word]) => Half::Of(word, 0),
        (Op::Unpack32_2x16SplitY, _, &[word]) => Half::Of(word, 1),
        _ => loaded(value, 0).unwrap_or(Half::Alone(value)),
    }
}

/// What lies beside a value in its register, or else the value again.
fn beside(s: &mut Simplifier, half: Value) -> Value {
    match (
        s.function()[half].op,
        s.function()[half].attrs,
        s.function().args(half),
    ) {
        (_, Attrs::Swizzle(swizzle), &[pair]) if s.ty(pair) == PAIR => {
            s.channel(pair, swizzle.get(0) ^ 1)
        }
        (Op::Unpack32_2x16SplitX, _, &[word]) => build!(s, (Unpack32_2x16SplitY word)),
        (Op::Unpack32_2x16SplitY, _, &[word]) => build!(s, (Unpack32_2x16SplitX word)),
        _ => half,
    }
}
