//! One wave: its values, and the walk of its lanes through the control-flow tree.
//!
//! Each lane has its own copy of every value, written only while the lane is active. A lane that
//! leaves a loop therefore keeps the values of its last trip, and a phi is a copy that a lane makes
//! as it takes an edge.

use super::Dispatch;
use super::graphics::{Vectors, Work, covered_lanes};
use super::space::Space;
use crate::*;
use shc_support::{Diagnostic, IdVec};

/// The steps after which a wave lets the others run, so that one can wait for another in a loop.
const TURN: u64 = 4096;
/// The most components that all lanes of a workgroup may hold together.
const MAX_CELLS: usize = 1 << 28;

/// A function, and where a wave keeps its values. Nothing recurses, so each needs only one such
/// place.
pub struct Code<'a> {
    pub function: &'a Function,
    cfg: Cfg,
    /// The row of each value's first component. A row has a cell for each lane.
    rows: IdVec<Value, usize>,
}

pub struct Program<'a> {
    pub info: &'a Info,
    pub dispatch: &'a Dispatch,
    /// The callees, then the entry point.
    code: Vec<Code<'a>>,
    rows: usize,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader, dispatch: &'a Dispatch) -> Result<Self, Diagnostic> {
        let mut program = Self {
            info: &shader.info,
            dispatch,
            code: Vec::new(),
            rows: 0,
        };
        for function in shader.callees.iter().chain([&shader.main]) {
            let mut rows = IdVec::filled(function.insts.len(), 0);
            for value in function
                .insts
                .ids()
                .filter(|&value| function.is_floating(value))
                .chain(function.values())
            {
                rows[value] = program.rows;
                program.rows += usize::from(function[value].ty.components);
            }
            program.code.push(Code {
                function,
                cfg: Cfg::of(function),
                rows,
            });
        }
        if program.rows * (program.waves() * dispatch.wave_size) as usize > MAX_CELLS {
            return Err(Diagnostic::new(
                "the shader has too many values to interpret",
            ));
        }
        Ok(program)
    }

    pub fn waves(&self) -> u32 {
        self.info.stage().waves_in_group(self.dispatch.wave_size)
    }
}

/// What the waves of a workgroup share.
pub struct Group<'a> {
    pub id: [u32; 3],
    pub space: Space<'a>,
    pub shared: Vec<u8>,
    pub steps: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

/// The lanes that wait at an open construct.
#[derive(Clone, Copy)]
struct Waiting {
    construct: ConstructId,
    /// For the else arm, or for a loop's next trip.
    next: u64,
    after: u64,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    code: &'a Code<'a>,
    block: BlockId,
    /// The index in the block of the next instruction.
    next: usize,
}

/// A variable of each lane. Its cells grow as they are written.
pub struct Register {
    pub length: u32,
    pub cells: Vec<u64>,
}

pub struct Wave<'a> {
    pub program: &'a Program<'a>,
    pub index: u32,
    pub size: usize,
    pub state: State,
    pub(super) work: Work<'a>,
    pub active: u64,
    /// The lanes that have effects: all but the helpers and those that were stopped.
    pub live: u64,
    /// For each lane of a vertex or a fragment shader.
    pub outputs: Vec<Vectors>,
    pub registers: Vec<Register>,
    /// For each lane. It grows as it is written.
    pub scratch: Vec<Vec<u8>>,
    place: Place<'a>,
    /// For each call in progress, the place after it and the call itself.
    callers: Vec<(Place<'a>, Value)>,
    waiting: Vec<Waiting>,
    cells: Vec<u64>,
    copies: Vec<(usize, u64)>,
}

/// The lanes of a mask, lowest first.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

impl<'a> Wave<'a> {
    pub fn new(program: &'a Program<'a>, index: u32) -> Self {
        let size = program.dispatch.wave_size as usize;
        let mut cells = vec![0; program.rows * size];
        let mut registers = Vec::new();
        for code in &program.code {
            let function = code.function;
            for value in function
                .insts
                .ids()
                .filter(|&value| function.is_floating(value))
            {
                let bits = function
                    .constant(value)
                    .unwrap_or(program.dispatch.unspecified & function[value].ty.mask());
                cells[code.rows[value] * size..][..size].fill(bits);
            }
            for value in function.values() {
                if let Attrs::Register { length, .. } = function[value].attrs {
                    cells[code.rows[value] * size..][..size].fill(registers.len() as u64);
                    registers.push(Register {
                        length: length.max(1),
                        cells: Vec::new(),
                    });
                }
            }
        }
        Self {
            program,
            index,
            size,
            state: State::Ended,
            work: Work::Workgroup,
            active: 0,
            live: 0,
            outputs: Vec::new(),
            registers,
            scratch: vec![Vec::new(); size],
            place: Self::entry(program, program.code.len() - 1),
            callers: Vec::new(),
            waiting: Vec::new(),
            cells,
            copies: Vec::new(),
        }
    }

    fn entry(program: &'a Program<'a>, function: usize) -> Place<'a> {
        Place {
            code: &program.code[function],
            block: BlockId(0),
            next: 0,
        }
    }

    pub(super) fn start(&mut self, work: Work<'a>) {
        let in_group = self.program.info.stage().invocations_in_group() as usize;
        let invocations = match work {
            Work::Workgroup => in_group - self.index as usize * self.size,
            Work::Vertices(vertices) => vertices.len(),
            Work::Quads(quads) => 4 * quads.len(),
        };
        self.work = work;
        self.active = u64::MAX >> (64 - invocations.min(self.size));
        self.live = match work {
            Work::Quads(quads) => covered_lanes(quads),
            _ => self.active,
        };
        self.callers.clear();
        self.waiting.clear();
        self.place = Self::entry(self.program, self.program.code.len() - 1);
        self.state = State::Running;
        self.registers
            .iter_mut()
            .for_each(|register| register.cells.clear());
        self.scratch.iter_mut().for_each(Vec::clear);
    }

    pub fn function(&self) -> &'a Function {
        self.place.code.function
    }

    #[inline]
    fn cell(&self, value: Value, component: u8, lane: usize) -> usize {
        (self.place.code.rows[value] + usize::from(component)) * self.size + lane
    }

    /// The bits of one component in one lane, zero-extended.
    #[inline]
    pub fn get(&self, value: Value, component: u8, lane: usize) -> u64 {
        self.cells[self.cell(value, component, lane)]
    }

    #[inline]
    pub fn set(&mut self, value: Value, component: u8, lane: usize, bits: u64) {
        let cell = self.cell(value, component, lane);
        self.cells[cell] = bits & self.function()[value].ty.mask();
    }

    /// Gives each component of a value, in each active lane, the result of
    /// `compute(wave, component, lane)`.
    #[inline]
    pub fn define(&mut self, value: Value, compute: impl Fn(&Self, u8, usize) -> u64) {
        let ty = self.function()[value].ty;
        for component in 0..ty.components {
            let row = self.cell(value, component, 0);
            for lane in lanes(self.active) {
                self.cells[row + lane] = compute(self, component, lane) & ty.mask();
            }
        }
    }

    /// The lanes that carry out an op on memory. Others could see what a helper wrote outside its
    /// scratch memory, so it does not, and an atomic gives it an unspecified result.
    pub fn lanes_that_access(&mut self, value: Value) -> u64 {
        let op = self.function()[value].op;
        if !op.is(Properties::WRITES) || op.is(Properties::IN_SCRATCH) {
            return self.active;
        }
        self.define(value, |wave, _, _| wave.program.dispatch.unspecified);
        self.active & self.live
    }

    /// The active lanes in which a boolean is true.
    pub fn ballot(&self, condition: Value) -> u64 {
        lanes(self.active)
            .map(|lane| self.get(condition, 0, lane) << lane)
            .sum()
    }

    /// Runs until a barrier, the end of the shader or the end of its turn.
    pub fn run(&mut self, group: &mut Group) -> Result<(), Diagnostic> {
        self.state = State::Running;
        let limit = self.program.dispatch.step_limit;
        let end_of_turn = group.steps + TURN;
        while self.state == State::Running && group.steps < end_of_turn {
            if group.steps >= limit {
                return Err(Diagnostic::new(format!(
                    "the dispatch has not ended after {limit} steps"
                )));
            }
            group.steps += 1;
            let Some(&value) = self
                .function()
                .block_insts(self.place.block)
                .get(self.place.next)
                .filter(|_| self.active != 0)
            else {
                self.leave_block();
                continue;
            };
            self.place.next += 1;
            let inst = &self.function()[value];
            let fault = |cause| {
                Diagnostic::at(
                    inst.source as usize,
                    format!("`{}`: {cause}", inst.op.name()),
                )
            };
            self.execute(value, group).map_err(fault)?;
        }
        Ok(())
    }

    fn execute(&mut self, value: Value, group: &mut Group) -> Result<(), String> {
        let Inst { op, attrs, .. } = self.function()[value];
        match (op, attrs) {
            (Op::Phi | Op::DeclReg, _) => {}
            (Op::Call, Attrs::Index(callee)) => {
                self.callers.push((self.place, value));
                self.place = Self::entry(self.program, callee as usize);
            }
            (Op::LoadParam, Attrs::Index(index)) => {
                let &(caller, call) = self
                    .callers
                    .last()
                    .ok_or("the entry point has no parameters")?;
                let row = caller.code.rows[caller.code.function.args(call)[index as usize]];
                self.define(value, |wave, component, lane| {
                    wave.cells[(row + usize::from(component)) * wave.size + lane]
                });
            }
            (_, Attrs::Barrier(barrier)) if barrier.execution >= Scope::Workgroup => {
                self.state = State::AtBarrier
            }
            (Op::Barrier, _) => {}
            (_, Attrs::Product(product)) => self.multiply_matrices(value, product)?,
            (_, Attrs::Image(image)) => self.access_image(value, image, group)?,
            (Op::CubeAmd, _) => self.cube(value),
            (Op::Bvh64IntersectRayAmd, _) => self.intersect_ray(value, group)?,
            (Op::LoadAccelerationStructure, _) => self.structure_address(value, group)?,
            _ if op.is(Properties::GRAPHICS) => self.graphics_op(value)?,
            _ if op.takes_derivatives() => self.derivative(value),
            _ if op.is_alu() => self.alu(value),
            _ if op.is(Properties::READS | Properties::WRITES) => {
                self.access_memory(value, group)?
            }
            _ if op.is(Properties::CONVERGENT) => self.subgroup(value),
            _ => self.system_value(value, group)?,
        }
        Ok(())
    }

    fn leave_block(&mut self) {
        let function = self.function();
        let from = self.place.block;
        let block = &function.blocks[from];
        if let [only] = function.successors(from)[..] {
            self.copy_phis(only, self.active);
        }
        if let Some(jump @ (Jump::Break(target) | Jump::Continue(target))) = block.jump {
            let waiting = self
                .waiting
                .iter_mut()
                .rfind(|waiting| waiting.construct == target);
            let waiting = waiting.expect("a jump goes to an enclosing construct");
            *if jump == Jump::Break(target) {
                &mut waiting.after
            } else {
                &mut waiting.next
            } |= self.active;
            self.active = 0;
        }
        let mut next = BlockId(from.0 + 1);
        match block.next {
            Marker::Open(construct) => {
                let mut others = 0;
                if let ConstructKind::If {
                    condition,
                    first_else,
                } = function.constructs[construct].kind
                {
                    let taken = self.ballot(condition);
                    others = self.active & !taken;
                    self.copy_phis(next, taken);
                    self.copy_phis(first_else, others);
                    self.active = taken;
                }
                self.waiting.push(Waiting {
                    construct,
                    next: others,
                    after: 0,
                });
            }
            Marker::Else(_) => {
                let waiting = self.waiting.last_mut().expect("an open if");
                waiting.after |= self.active;
                self.active = std::mem::take(&mut waiting.next);
            }
            Marker::Close(construct) => {
                let waiting = self.waiting.last_mut().expect("an open construct");
                self.active |= std::mem::take(&mut waiting.next);
                if function.constructs[construct].kind == ConstructKind::Loop && self.active != 0 {
                    next = function.constructs[construct].first;
                } else {
                    self.active |= waiting.after;
                    self.waiting.pop();
                }
            }
            Marker::End => {
                match self.callers.pop() {
                    Some((place, _)) => self.place = place,
                    None => self.state = State::Ended,
                }
                return;
            }
        }
        self.enter(next);
    }

    /// With no lane active, goes straight to the end of the arm or body that holds the block.
    fn enter(&mut self, block: BlockId) {
        let function = self.function();
        (self.place.block, self.place.next) = (block, 0);
        if let (0, Some(parent)) = (self.active, function.blocks[block].parent) {
            let end = match function.constructs[parent].kind {
                ConstructKind::If { first_else, .. } if block < first_else => first_else,
                _ => function.constructs[parent].after,
            };
            (self.place.block, self.place.next) = (BlockId(end.0 - 1), usize::MAX);
        }
    }

    /// All phis read their operands before any is written.
    fn copy_phis(&mut self, to: BlockId, moving: u64) {
        let function = self.function();
        let slot = self.place.code.cfg.phi_slot(self.place.block);
        for &phi in function.phis(to) {
            let operand = function.args(phi)[slot];
            for component in 0..function[phi].ty.components {
                for lane in lanes(moving) {
                    self.copies.push((
                        self.cell(phi, component, lane),
                        self.get(operand, component, lane),
                    ));
                }
            }
        }
        for (cell, bits) in self.copies.drain(..) {
            self.cells[cell] = bits;
        }
    }
}
