//! Ifs, switches, jumps and counted loops.
//!
//! Bounds and conditions are often made of the counters of the loops around. Once such a loop is
//! unrolled they fold, and differently in each copy.

use super::Generator;
use crate::source::Features;
use crate::source::operators::*;
use crate::source::tree::Expression::Constant;
use crate::source::tree::*;
use crate::source::types::Type;

/// The most times that an invocation runs one statement, but for calls from several places.
const MOST_REPEATS: u32 = 96;

const HINTS: [&str; 8] = [
    "",
    "",
    "[[unroll]] ",
    "[[unroll]] ",
    "[[unroll]] ",
    "[[unroll]] ",
    "[[unroll]] ",
    "[[dont_unroll]] ",
];

/// A small number, such as a loop's counter or its bound.
#[derive(Clone)]
pub struct Counter {
    pub value: Expression,
    pub most: u32,
}

/// What a `return` would do here.
#[derive(Clone, Copy, Default)]
pub enum Returns {
    /// Others would wait for this invocation in vain.
    #[default]
    Never,
    FromMain,
    /// With a value of this type, or with none.
    FromFunction(Option<Type>),
}

#[derive(Clone, Copy)]
pub enum Jump {
    Break,
    Continue,
    Return,
}

impl Generator {
    pub(super) fn any_counter(&mut self) -> Option<Counter> {
        self.rng.choice(&self.scope.counters).cloned()
    }

    /// Most often an outer one, which is a constant wherever its loop is unrolled.
    fn counter_for_condition(&mut self) -> Option<Counter> {
        let choices = self
            .scope
            .counters
            .len()
            .saturating_sub(usize::from(self.chance(60)));
        self.scope
            .counters
            .get(self.rng.usize(..choices.max(1)))
            .cloned()
    }

    /// A number that depends on a counter, if there is one.
    fn small_number(&mut self) -> Counter {
        let constant = self.rng.u32(..=3);
        let is_uniform = self.chance(50);
        let unknown = apply(REMAINDER, [self.integer(0, is_uniform), Constant(4)]);
        let Some(Counter { value, most }) = self.any_counter().filter(|_| self.chance(80)) else {
            return match self.chance(75) {
                true => Counter {
                    value: Constant(constant.max(2)),
                    most: constant.max(2),
                },
                false => Counter {
                    value: unknown,
                    most: 3,
                },
            };
        };
        let scale = self.rng.u32(2..=6);
        let term = match self.rng.u32(..6) {
            0 => Counter { value, most },
            1 => Counter {
                value: apply(SUBTRACT, [Constant(most), value]),
                most,
            },
            2 | 3 => Counter {
                value: apply(MULTIPLY, [value, Constant(scale)]),
                most: most * scale,
            },
            _ => Counter {
                value: apply(MULTIPLY, [value, unknown]),
                most: most * 3,
            },
        };
        Counter {
            value: apply(ADD, [term.value, Constant(constant)]),
            most: term.most + constant,
        }
    }

    fn condition(&mut self) -> Expression {
        let is_uniform = self.chance(35);
        let Some(counter) = self.counter_for_condition().filter(|_| self.chance(85)) else {
            return self.boolean(1, is_uniform);
        };
        let on_counters = if self.chance(70) {
            apply(EQUAL, [counter.value, Constant(self.one_of(&[0, 0, 1, 2]))])
        } else {
            apply(
                self.one_of(&COMPARISONS),
                [counter.value, self.small_number().value],
            )
        };
        match self.rng.u32(..5) {
            0 => apply(AND, [on_counters, self.boolean(0, is_uniform)]),
            1..4 => apply(OR, [on_counters, self.boolean(0, is_uniform)]),
            _ => on_counters,
        }
    }

    pub(super) fn branch(&mut self) -> Statement {
        let condition = self.condition();
        self.scoped(|g| {
            Statement::If(
                condition,
                g.arm(4),
                if g.chance(50) { g.arm(3) } else { Block::new() },
            )
        })
    }

    /// Statements that may end in a jump.
    fn arm(&mut self, most: u32) -> Block {
        let mut block = self.block(most);
        if self.chance(15) {
            block.extend(self.jump());
        }
        block
    }

    /// The jumps that are allowed here, the likelier ones twice.
    pub(super) fn jumps(&self) -> Vec<Jump> {
        let may_return =
            self.has(Features::RETURNS) && !matches!(self.scope.returns, Returns::Never);
        let mut jumps = Vec::new();
        jumps.extend(
            self.scope
                .may_break
                .then_some([Jump::Break; 2])
                .into_iter()
                .flatten(),
        );
        jumps.extend(self.scope.may_continue.then_some(Jump::Continue));
        jumps.extend(may_return.then_some(Jump::Return));
        jumps
    }

    /// Nothing, where no jump is allowed.
    fn jump(&mut self) -> Block {
        let jumps = self.jumps();
        match (self.rng.choice(jumps), self.scope.returns) {
            (None, _) => Block::new(),
            (Some(Jump::Break), _) => vec![Statement::Break],
            (Some(Jump::Continue), _) => vec![Statement::Continue],
            (Some(Jump::Return), Returns::FromFunction(ty)) => {
                vec![Statement::Return(ty.map(|ty| self.value(ty, 1, false)))]
            }
            (Some(Jump::Return), _) => vec![self.store_checksum(), Statement::Return(None)],
        }
    }

    pub(super) fn conditional_jump(&mut self) -> Statement {
        let condition = self.condition();
        let most = u32::from(self.chance(40));
        self.scoped(|g| Statement::If(condition, [g.block(most), g.jump()].concat(), Block::new()))
    }

    pub(super) fn switch(&mut self) -> Statement {
        let is_uniform = self.chance(35);
        let selector = match self.any_counter().filter(|_| self.chance(40)) {
            Some(counter) => counter.value,
            None => apply(REMAINDER, [self.integer(1, is_uniform), Constant(6)]),
        };
        let mut labels: Vec<_> = (0..6).map(Some).chain([None]).collect();
        self.rng.shuffle(&mut labels);
        labels.truncate(self.rng.usize(1..=6));
        let cases = self.scoped(|g| {
            g.scope.may_break = true;
            let case = |label| {
                let mut body = g.block(2);
                // Even without a budget, it shows which cases have run.
                if g.chance(70) {
                    let mark = Constant(g.rng.u32(..64));
                    body.push(g.observe(mark));
                }
                match g.rng.u32(..10) {
                    0..4 => body.push(Statement::Break),
                    4..6 => body.extend(g.jump()),
                    _ => {}
                }
                Case { label, body }
            };
            labels.into_iter().map(case).collect()
        });
        Statement::Switch(selector, cases)
    }

    pub(super) fn may_repeat(&self) -> bool {
        3 * self.scope.repeats <= MOST_REPEATS
    }

    pub(super) fn counted_loop(&mut self) -> Statement {
        let mut bound = self.small_number();
        let most_trips = MOST_REPEATS / self.scope.repeats;
        if bound.most > most_trips {
            bound = Counter {
                value: apply(MINIMUM, [bound.value, Constant(most_trips)]),
                most: most_trips,
            };
        }
        if self.chance(50) {
            return self.loop_to(bound);
        }
        let variable = self.variable("n", Type::Uint);
        let counted = self.loop_to(Counter {
            value: load(&variable),
            most: bound.most,
        });
        Statement::Let(
            Definition {
                variable,
                value: bound.value,
            },
            vec![counted],
        )
    }

    /// The bound may change between trips, but never exceeds its `most`.
    fn loop_to(&mut self, bound: Counter) -> Statement {
        let variable = self.variable("i", Type::Uint);
        let value = load(&variable);
        let tests_last = self.chance(15);
        let mut most = bound.most;
        let (start, next, stays) = if !tests_last && self.chance(15) {
            let stays = apply(NOT_EQUAL, [value.clone(), Constant(0)]);
            (
                bound.value,
                apply(SUBTRACT, [value.clone(), Constant(1)]),
                stays,
            )
        } else {
            let start = match self.any_counter().filter(|_| self.chance(15)) {
                Some(outer) => outer,
                None => Counter {
                    value: Constant(0),
                    most: 0,
                },
            };
            let step = self.one_of(&[1, 1, 1, 1, 2]);
            // The statements before the test see the counter once it has passed the bound.
            most = start.most.max(most + step - 1);
            let stays = apply(
                self.one_of(&[LESS, SIGNED_LESS]),
                [value.clone(), bound.value],
            );
            (
                start.value,
                apply(ADD, [value.clone(), Constant(step)]),
                stays,
            )
        };
        let hint = self.one_of(&HINTS);
        self.scoped(|g| {
            g.scope.counters.push(Counter {
                value: value.clone(),
                most,
            });
            g.scope.repeats *= bound.most.max(1);
            g.scope.may_break = true;
            g.scope.may_continue = false;
            let test = match tests_last {
                true => Test::Last,
                false if g.chance(30) => Test::First,
                false => Test::After(g.loop_head()),
            };
            g.scope.may_continue = true;
            let body = g.loop_body(value);
            Statement::Loop(Box::new(Loop {
                hint,
                counter: Definition {
                    variable,
                    value: start,
                },
                next,
                stays,
                test,
                body,
            }))
        })
    }

    fn loop_head(&mut self) -> Block {
        // A jump out of the outermost loop would keep much of a nest from running.
        let percent = if self.scope.counters.len() == 1 {
            25
        } else {
            85
        };
        if self.chance(percent) {
            vec![self.conditional_jump()]
        } else {
            self.block(1)
        }
    }

    /// Many bodies are little more than the next loop, since only small nests are unrolled.
    fn loop_body(&mut self, counter: Expression) -> Block {
        let most = self.one_of(&[0, 0, 1, 4]);
        let mut body = self.block(most);
        if self.chance(if self.scope.counters.len() == 1 {
            10
        } else {
            30
        }) {
            body.push(self.conditional_jump());
        }
        body.push(self.observe(counter));
        if self.may_repeat()
            && self.chance(if self.scope.counters.len() == 1 {
                70
            } else {
                20
            })
        {
            self.budget = self.budget.saturating_sub(1);
            body.push(self.counted_loop());
        }
        body.extend(self.block(most / 2));
        body
    }
}
