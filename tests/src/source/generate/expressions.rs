//! Values and places. `depth` bounds the operators and dynamic indices above the leaves.

use super::Generator;
use crate::source::operators::*;
use crate::source::tree::*;
use crate::source::types::Type;

const EDGE_VALUES: [u32; 10] = [
    31,
    32,
    64,
    65,
    255,
    0xffff,
    0x00ff_ffff,
    0x7fff_ffff,
    0x8000_0000,
    u32::MAX,
];

/// The component, element or member with a constant index.
pub fn part(mut place: Place, index: usize) -> Place {
    let parts = place.ty.parts();
    place.path.push(match place.ty {
        Type::Struct(..) => Step::Member {
            index,
            offset: parts[..index].iter().map(|part| part.words()).sum(),
        },
        _ => Step::Element {
            index: Expression::Constant(index as u32),
            stride: parts[index].words(),
        },
    });
    Place {
        ty: parts[index],
        ..place
    }
}

impl Generator {
    /// Small numbers are common, so that values are often equal.
    pub(super) fn word(&mut self) -> u32 {
        match self.rng.u32(..10) {
            0..5 => self.rng.u32(..8),
            5..7 => self.one_of(&EDGE_VALUES),
            _ => self.rng.u32(..),
        }
    }

    pub(super) fn value(&mut self, ty: Type, depth: u32, is_uniform: bool) -> Expression {
        match ty {
            Type::Uint => self.integer(depth, is_uniform),
            Type::Bool => self.boolean(depth, is_uniform),
            _ => {
                let copied = if self.chance(50) {
                    self.stored(ty, depth, is_uniform)
                } else {
                    None
                };
                copied.unwrap_or_else(|| {
                    let parts = ty
                        .parts()
                        .into_iter()
                        .map(|part| self.value(part, 0, is_uniform));
                    Expression::Construct(ty, parts.collect())
                })
            }
        }
    }

    pub(super) fn integer(&mut self, depth: u32, is_uniform: bool) -> Expression {
        if depth == 0 || self.chance(30) {
            return self.leaf(depth, is_uniform);
        }
        if self.chance(10) {
            let condition = self.boolean(depth - 1, is_uniform);
            return apply(
                SELECT,
                [
                    condition,
                    self.integer(depth - 1, is_uniform),
                    self.leaf(0, is_uniform),
                ],
            );
        }
        let operator = self.one_of(&ARITHMETIC);
        Expression::Apply(
            operator,
            (0..operator.arity())
                .map(|_| self.integer(depth - 1, is_uniform))
                .collect(),
        )
    }

    fn leaf(&mut self, depth: u32, is_uniform: bool) -> Expression {
        let chosen = match self.rng.u32(..20) {
            0..3 => Some(Expression::Constant(self.word())),
            3..6 => self.any_counter().map(|counter| counter.value),
            6 => Some(load(if is_uniform {
                &self.program.ids.group
            } else {
                &self.program.ids.local
            })),
            7..17 => self.stored(Type::Uint, depth, is_uniform),
            _ => None,
        };
        chosen.unwrap_or_else(|| self.input(is_uniform))
    }

    pub(super) fn boolean(&mut self, depth: u32, is_uniform: bool) -> Expression {
        if depth > 0 && self.chance(25) {
            let operator = self.one_of(&LOGIC);
            let operands = (0..operator.arity()).map(|_| self.boolean(depth - 1, is_uniform));
            return Expression::Apply(operator, operands.collect());
        }
        let stored = if self.chance(25) {
            self.stored(Type::Bool, depth, is_uniform)
        } else {
            None
        };
        stored.unwrap_or_else(|| {
            let comparison = self.one_of(&COMPARISONS);
            apply(
                comparison,
                [self.integer(depth, is_uniform), self.leaf(0, is_uniform)],
            )
        })
    }

    /// A value from a variable or from memory, if any in reach holds that type.
    fn stored(&mut self, ty: Type, depth: u32, is_uniform: bool) -> Option<Expression> {
        let cell = if self.chance(35) {
            self.readable_cell(depth, is_uniform)
        } else {
            None
        };
        let whole = cell.filter(|cell| cell.ty.holds(ty)).or_else(|| {
            let locals = self
                .scope
                .locals
                .iter()
                .filter(|local| local.is_uniform || !is_uniform);
            let holders: Vec<_> = locals.filter(|local| local.variable.ty.holds(ty)).collect();
            self.rng
                .choice(holders)
                .map(|local| Place::whole(&local.variable))
        })?;
        Some(Expression::Load(
            self.part_of_type(whole, ty, depth, is_uniform),
        ))
    }

    /// A number below `limit`.
    pub(super) fn index(&mut self, limit: u32, depth: u32, is_uniform: bool) -> Expression {
        let value = match self.any_counter().filter(|_| self.chance(60)) {
            Some(counter) if counter.most < limit => return counter.value,
            Some(counter) => counter.value,
            None if depth > 0 && self.chance(50) => self.integer(depth - 1, is_uniform),
            None => return Expression::Constant(self.rng.u32(..limit)),
        };
        apply(REMAINDER, [value, Expression::Constant(limit)])
    }

    /// As [`part`], but any element may stand for the one at `index`.
    fn part_like(&mut self, place: Place, index: usize, depth: u32, is_uniform: bool) -> Place {
        let length = place.ty.parts().len() as u32;
        let mut place = part(place, index);
        if let Some(Step::Element { index, .. }) = place.path.last_mut() {
            *index = self.index(length, depth, is_uniform);
        }
        place
    }

    /// The place must hold that type.
    pub(super) fn part_of_type(
        &mut self,
        mut place: Place,
        ty: Type,
        depth: u32,
        is_uniform: bool,
    ) -> Place {
        while place.ty != ty {
            let parts = place.ty.parts();
            let holders: Vec<_> = (0..parts.len())
                .filter(|&index| parts[index].holds(ty))
                .collect();
            let index = self.one_of(&holders);
            place = self.part_like(place, index, depth, is_uniform);
        }
        place
    }

    /// Most often a scalar, and sometimes the whole.
    pub(super) fn any_part(&mut self, mut place: Place, is_uniform: bool) -> Place {
        while !place.ty.parts().is_empty() && self.chance(80) {
            let index = self.rng.usize(..place.ty.parts().len());
            place = self.part_like(place, index, 1, is_uniform);
        }
        place
    }
}
