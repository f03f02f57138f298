//! Draws the tree of a source program from a seed.

mod expressions;
mod flow;
mod memory;
mod phases;

use super::operators::{ADD, FROM_BOOL, MULTIPLY};
use super::tree::*;
use super::types::{COMPOSITES, Type};
use super::{Features, Recipe};
use fastrand::Rng;
use std::rc::Rc;

/// A variable that statements may read and assign.
#[derive(Clone)]
struct Local {
    variable: Rc<Variable>,
    /// It is given only values that look uniform. No result depends on that being right.
    is_uniform: bool,
}

/// What is known at the statement that is being drawn.
#[derive(Clone, Default)]
struct Scope {
    locals: Vec<Local>,
    /// Those of the loops around, innermost last.
    counters: Vec<flow::Counter>,
    /// The most times that an invocation gets here.
    repeats: u32,
    depth: u32,
    may_break: bool,
    may_continue: bool,
    returns: flow::Returns,
}

/// A function that may be called again, from where no more than `repeats` calls are made.
#[derive(Clone, Copy)]
struct Callee {
    function: usize,
    repeats: u32,
}

struct Generator {
    rng: Rng,
    features: Features,
    /// Statements left to draw.
    budget: u32,
    program: Program,
    scope: Scope,
    /// The variables that every function sees.
    globals: Vec<Local>,
    /// Of all that the invocation has observed.
    checksum: Rc<Variable>,
    callees: Vec<Callee>,
    memory: memory::Layout,
}

/// The program of a recipe.
pub fn generate(recipe: Recipe) -> Program {
    let mut rng = Rng::with_seed(recipe.seed);
    let features = recipe.features & draw_features(&mut rng);
    let sizes: &[u32] = if features.contains(Features::WAITS) {
        &[65, 96, 128, 130]
    } else {
        &[1, 5, 32, 33, 64, 64, 70, 128]
    };
    let group_size = sizes[rng.usize(..sizes.len())];
    let private = |name: &str, offset| {
        Rc::new(Variable {
            name: name.into(),
            ty: Type::Uint,
            memory: Memory::Private,
            offset,
        })
    };
    let checksum = private("checksum", 2);
    let program = Program {
        group_size,
        groups: if rng.u32(..4) == 0 { 2 } else { 1 },
        is_robust: features.contains(Features::ROBUST),
        buffers: Vec::new(),
        interface: Vec::new(),
        ids: Ids {
            local: private("gl_LocalInvocationIndex", 0),
            group: private("gl_WorkGroupID.x", 1),
        },
        private_words: 3,
        shared_words: 0,
        globals: vec![Definition {
            variable: checksum.clone(),
            value: Expression::Constant(1),
        }],
        functions: Vec::new(),
        locals: Vec::new(),
        prologue: Vec::new(),
        phases: Vec::new(),
    };
    let mut generator = Generator {
        rng,
        features,
        budget: recipe.size,
        program,
        scope: Scope {
            repeats: 1,
            ..Scope::default()
        },
        globals: Vec::new(),
        checksum,
        callees: Vec::new(),
        memory: memory::Layout::default(),
    };
    generator.main();
    generator.program
}

fn draw_features(rng: &mut Rng) -> Features {
    let percent = |feature| match feature {
        Features::LOOPS | Features::IFS => 85,
        Features::WAITS | Features::ADDRESSES | Features::ROBUST | Features::PRESSURE => 25,
        _ => 50,
    };
    Features::all()
        .iter()
        .filter(|&feature| rng.u32(..100) < percent(feature))
        .collect()
}

impl Generator {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn one_of<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// Draws something in a scope of its own.
    fn scoped<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        let drawn = draw(self);
        self.scope = outer;
        drawn
    }

    /// Nothing recurses, so every private variable has words of its own.
    fn variable(&mut self, prefix: &str, ty: Type) -> Rc<Variable> {
        let offset = self.program.private_words;
        self.program.private_words += ty.words();
        Rc::new(Variable {
            name: format!("{prefix}{offset}"),
            ty,
            memory: Memory::Private,
            offset,
        })
    }

    fn any_type(&mut self) -> Type {
        if self.has(Features::COMPOSITES) && self.chance(40) {
            self.one_of(&COMPOSITES)
        } else {
            self.one_of(&[Type::Uint, Type::Uint, Type::Uint, Type::Bool])
        }
    }

    fn declare(&mut self, ty: Type) -> Definition {
        let is_uniform = self.chance(30);
        let value = self.value(ty, 1, is_uniform);
        let variable = self.variable("v", ty);
        self.scope.locals.push(Local {
            variable: variable.clone(),
            is_uniform,
        });
        Definition { variable, value }
    }

    /// The first is an integer, so that there is always one to assign.
    fn declare_locals(&mut self, most: u32) -> Vec<Definition> {
        let mut types = vec![Type::Uint];
        types.extend((0..self.rng.u32(..most)).map(|_| self.any_type()));
        types.into_iter().map(|ty| self.declare(ty)).collect()
    }

    fn main(&mut self) {
        self.lay_out_memory();
        // Shared memory has no contents yet when the variables are initialised.
        let areas = std::mem::take(&mut self.memory.areas);
        if self.has(Features::CALLS) {
            let globals = self.declare_locals(2);
            self.program.globals.extend(globals);
            self.globals = self.scope.locals.clone();
        }
        self.program.locals =
            self.declare_locals(if self.has(Features::PRESSURE) { 24 } else { 4 });
        self.memory.areas = areas;
        self.initialise_shared_memory();
        self.phases_of_main();
    }

    /// Makes every bit of an integer matter to the output.
    fn observe(&self, value: Expression) -> Statement {
        let mixed = apply(
            MULTIPLY,
            [load(&self.checksum), Expression::Constant(0x0100_0193)],
        );
        Statement::Assign(Place::whole(&self.checksum), apply(ADD, [mixed, value]))
    }

    /// Observes every scalar in a place.
    fn observe_place(&self, place: Place) -> Block {
        match place.ty {
            Type::Uint => vec![self.observe(Expression::Load(place))],
            Type::Bool => vec![self.observe(apply(FROM_BOOL, [Expression::Load(place)]))],
            composite => {
                let parts = (0..composite.parts().len())
                    .map(|index| expressions::part(place.clone(), index));
                parts.flat_map(|part| self.observe_place(part)).collect()
            }
        }
    }

    /// Up to `most` statements.
    fn block(&mut self, most: u32) -> Block {
        let mut block = Block::new();
        for _ in 0..self.rng.u32(..=most) {
            if self.budget > 0 {
                block.push(self.statement());
            }
        }
        block
    }

    fn statement(&mut self) -> Statement {
        use Features as F;
        type Draw = fn(&mut Generator) -> Statement;
        let may_nest = self.scope.depth < 6;
        let rows: [(u32, bool, Draw); 9] = [
            (10, true, Self::assignment),
            (6, true, Self::observation),
            (6, self.has(F::IFS) && may_nest, Self::branch),
            (
                10,
                self.has(F::LOOPS) && may_nest && self.may_repeat(),
                Self::counted_loop,
            ),
            (3, self.has(F::SWITCHES) && may_nest, Self::switch),
            (6, !self.jumps().is_empty(), Self::conditional_jump),
            (4, self.has(F::CALLS) && may_nest, Self::call),
            (8, self.may_store(), Self::store),
            (2, self.has(F::ATOMICS), Self::atomic),
        ];
        let allowed = rows.iter().filter(|(_, is_allowed, _)| *is_allowed);
        let lots: Vec<Draw> = allowed
            .flat_map(|&(weight, _, draw)| (0..weight).map(move |_| draw))
            .collect();
        self.budget = self.budget.saturating_sub(1);
        self.one_of(&lots)(self)
    }

    fn observation(&mut self) -> Statement {
        let value = self.integer(2, false);
        self.observe(value)
    }

    fn assignment(&mut self) -> Statement {
        let local = self.one_of(&self.scope.locals.clone());
        let place = self.any_part(Place::whole(&local.variable), local.is_uniform);
        let mut value = self.value(place.ty, 2, local.is_uniform);
        // An update keeps the earlier assignments alive.
        if place.ty == Type::Uint && self.chance(60) {
            value = apply(ADD, [Expression::Load(place.clone()), value]);
        }
        Statement::Assign(place, value)
    }

    fn call(&mut self) -> Statement {
        let repeats = self.scope.repeats;
        let known: Vec<_> = self
            .callees
            .iter()
            .copied()
            .filter(|callee| repeats <= callee.repeats)
            .collect();
        let function = if !known.is_empty() && self.chance(50) {
            self.one_of(&known).function
        } else {
            self.function()
        };
        let Function {
            parameters, result, ..
        } = self.program.functions[function].clone();

        // GLSL leaves open the order of the copies back, so no variable takes two. One that is
        // lacking is declared for this call.
        let mut free = self.scope.locals.clone();
        self.rng.shuffle(&mut free);
        let mut temporaries = Vec::new();
        let mut arguments = Vec::new();
        for (direction, parameter) in parameters {
            let ty = parameter.ty;
            let is_uniform = self.chance(30);
            arguments.push(if direction == Direction::In {
                self.value(ty, 1, is_uniform)
            } else if let Some(index) = free.iter().position(|local| local.variable.ty.holds(ty)) {
                Expression::Load(self.part_of_type(
                    Place::whole(&free.remove(index).variable),
                    ty,
                    1,
                    is_uniform,
                ))
            } else {
                temporaries.push(Definition {
                    value: self.value(ty, 1, is_uniform),
                    variable: self.variable("t", ty),
                });
                load(&temporaries[temporaries.len() - 1].variable)
            });
        }
        let result = result.and_then(|(ty, _)| free.iter().find(|local| local.variable.ty == ty));
        let result = result.map(|local| Place::whole(&local.variable));
        temporaries.into_iter().fold(
            Statement::Call {
                function,
                arguments,
                result,
            },
            |call, temporary| {
                let observed = self.observe_place(Place::whole(&temporary.variable));
                Statement::Let(temporary, [vec![call], observed].concat())
            },
        )
    }

    /// Draws a new function, and gives its index.
    fn function(&mut self) -> usize {
        let function = self.scoped(|g| {
            let Scope { repeats, depth, .. } = g.scope;
            g.scope = Scope {
                locals: g.globals.clone(),
                repeats,
                depth,
                ..Scope::default()
            };
            let mut parameters = Vec::new();
            let mut prologue = Block::new();
            for _ in 0..g.rng.u32(..=3) {
                let direction = g.one_of(&[
                    Direction::In,
                    Direction::Out,
                    Direction::InOut,
                    Direction::InOut,
                ]);
                let ty = g.any_type();
                let variable = g.variable("p", ty);
                if direction == Direction::Out {
                    prologue.push(Statement::Assign(
                        Place::whole(&variable),
                        g.value(ty, 1, false),
                    ));
                } else {
                    g.scope.locals.push(Local {
                        variable: variable.clone(),
                        is_uniform: false,
                    });
                }
                parameters.push((direction, variable));
            }
            // The `out` parameters had to stay out of sight until the prologue gave them values.
            let locals = g.declare_locals(2);
            let outputs = parameters
                .iter()
                .filter(|(direction, _)| *direction == Direction::Out);
            g.scope.locals.extend(outputs.map(|(_, variable)| Local {
                variable: variable.clone(),
                is_uniform: false,
            }));
            let ty = g.chance(70).then(|| g.any_type());
            g.scope.returns = flow::Returns::FromFunction(ty);
            let body = g.block(6);
            Function {
                parameters,
                locals,
                prologue,
                body,
                result: ty.map(|ty| (ty, g.value(ty, 2, false))),
            }
        });
        self.program.functions.push(function);
        let function = self.program.functions.len() - 1;
        self.callees.push(Callee {
            function,
            repeats: 2 * self.scope.repeats,
        });
        function
    }
}
