//! The witness: runs a source program's tree on the host. It uses nothing of the compiler.
//!
//! All invocations of a workgroup finish one phase, one after another, before any starts the next.

use super::tree::*;

/// The order in which invocations take their turns. Memory that has not been written differs with
/// it too. A program with one right result cannot tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// From the first invocation to the last.
    Ascending,
    /// From the last invocation to the first.
    Descending,
}

/// The words of each buffer after the dispatch.
pub fn evaluate(program: &Program, order: Order) -> Vec<Vec<u32>> {
    let in_order = |count: u32| {
        (0..count).map(move |id| {
            if order == Order::Ascending {
                id
            } else {
                count - 1 - id
            }
        })
    };
    let undefined = 0x0bad_f00d + order as u32;
    let mut machine = Machine {
        program,
        buffers: program
            .buffers
            .iter()
            .map(|buffer| buffer.words.clone())
            .collect(),
        shared: Vec::new(),
        private: Vec::new(),
        running: 0,
    };
    for group in in_order(program.groups) {
        let start = |local| {
            let mut words = vec![undefined; program.private_words];
            words[program.ids.local.offset] = local;
            words[program.ids.group.offset] = group;
            words
        };
        machine.shared = vec![undefined; program.shared_words];
        machine.private = in_order(program.group_size).map(start).collect();
        machine.for_each_invocation(|machine| {
            program
                .globals
                .iter()
                .chain(&program.locals)
                .for_each(|definition| machine.define(definition));
            let _ = machine.block(&program.prologue);
        });
        machine.phases(&program.phases);
    }
    machine.buffers
}

/// Why a statement did not reach its end.
enum Jump {
    Break,
    Continue,
    Return(Vec<u32>),
}

/// The first word of a place.
#[derive(Clone, Copy)]
struct Address {
    memory: Memory,
    offset: usize,
}

struct Machine<'a> {
    program: &'a Program,
    buffers: Vec<Vec<u32>>,
    shared: Vec<u32>,
    private: Vec<Vec<u32>>,
    /// An index into `private`.
    running: usize,
}

impl Machine<'_> {
    fn words_at(&mut self, address: Address) -> &mut [u32] {
        let words = match address.memory {
            Memory::Private => &mut self.private[self.running],
            Memory::Shared => &mut self.shared,
            Memory::Buffer(index) | Memory::Texels(index) => &mut self.buffers[index],
        };
        &mut words[address.offset..]
    }

    fn address(&mut self, place: &Place) -> Address {
        let mut offset = place.variable.offset;
        for step in &place.path {
            offset += match step {
                Step::Member { offset, .. } => *offset,
                Step::Element { index, stride } => self.scalar(index) as usize * stride,
            };
        }
        Address {
            memory: place.variable.memory,
            offset,
        }
    }

    fn write(&mut self, address: Address, value: &[u32]) {
        self.words_at(address)[..value.len()].copy_from_slice(value);
    }

    fn set(&mut self, variable: &Variable, value: &[u32]) {
        self.write(
            Address {
                memory: variable.memory,
                offset: variable.offset,
            },
            value,
        );
    }

    fn scalar(&mut self, expression: &Expression) -> u32 {
        match expression {
            Expression::Constant(word) => *word,
            Expression::Load(place) => {
                let address = self.address(place);
                self.words_at(address)[0]
            }
            Expression::Apply(operator, operands) => {
                let mut words = [0; 3];
                for (word, operand) in words.iter_mut().zip(operands) {
                    *word = self.scalar(operand);
                }
                (operator.apply)(words)
            }
            Expression::Construct(ty, _) => panic!("{ty} is no scalar"),
        }
    }

    fn holds(&mut self, condition: &Expression) -> bool {
        self.scalar(condition) != 0
    }

    fn value(&mut self, expression: &Expression) -> Vec<u32> {
        match expression {
            Expression::Load(place) => {
                let address = self.address(place);
                self.words_at(address)[..place.ty.words()].to_vec()
            }
            Expression::Construct(_, parts) => {
                parts.iter().flat_map(|part| self.value(part)).collect()
            }
            Expression::Constant(_) | Expression::Apply(..) => vec![self.scalar(expression)],
        }
    }

    fn assign(&mut self, place: &Place, expression: &Expression) {
        let address = self.address(place);
        let value = self.value(expression);
        self.write(address, &value);
    }

    fn define(&mut self, definition: &Definition) {
        let value = self.value(&definition.value);
        self.set(&definition.variable, &value);
    }

    fn block(&mut self, block: &Block) -> Result<(), Jump> {
        block
            .iter()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Jump> {
        match statement {
            Statement::Assign(place, value) => self.assign(place, value),
            Statement::Atomic(operator, place, operand) => {
                let address = self.address(place);
                let operand = self.scalar(operand);
                let word = &mut self.words_at(address)[0];
                *word = (operator.apply)([*word, operand, 0]);
            }
            Statement::Let(definition, body) => {
                self.define(definition);
                self.block(body)?;
            }
            Statement::If(condition, then, otherwise) => {
                let arm = if self.holds(condition) {
                    then
                } else {
                    otherwise
                };
                self.block(arm)?;
            }
            Statement::Switch(selector, cases) => self.switch(selector, cases)?,
            Statement::Loop(counted) => match self.trips(counted) {
                Jump::Break => {}
                further => return Err(further),
            },
            Statement::Call {
                function,
                arguments,
                result,
            } => {
                let returned = self.call(&self.program.functions[*function], arguments);
                if let Some(place) = result {
                    let address = self.address(place);
                    self.write(address, &returned);
                }
            }
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Return(value) => {
                return Err(Jump::Return(
                    value.iter().flat_map(|it| self.value(it)).collect(),
                ));
            }
        }
        Ok(())
    }

    fn switch(&mut self, selector: &Expression, cases: &[Case]) -> Result<(), Jump> {
        let selector = self.scalar(selector);
        let labelled = |label| cases.iter().position(|case| case.label == label);
        let first = labelled(Some(selector))
            .or(labelled(None))
            .unwrap_or(cases.len());
        match cases[first..]
            .iter()
            .try_for_each(|case| self.block(&case.body))
        {
            Err(Jump::Break) => Ok(()),
            other => other,
        }
    }

    /// Runs a loop, and gives the jump that ended it.
    fn trips(&mut self, counted: &Loop) -> Jump {
        self.define(&counted.counter);
        loop {
            if let Test::After(head) = &counted.test
                && let Err(jump) = self.block(head)
            {
                return jump;
            }
            let tests_last = matches!(counted.test, Test::Last);
            if !tests_last && !self.holds(&counted.stays) {
                return Jump::Break;
            }
            match self.block(&counted.body) {
                Ok(()) | Err(Jump::Continue) => {}
                Err(jump) => return jump,
            }
            let next = self.scalar(&counted.next);
            self.set(&counted.counter.variable, &[next]);
            if tests_last && !self.holds(&counted.stays) {
                return Jump::Break;
            }
        }
    }

    /// GLSL copies arguments in at the call, and back at the return. Indices are read at the call.
    fn call(&mut self, function: &Function, arguments: &[Expression]) -> Vec<u32> {
        let mut copies_back = Vec::new();
        for ((direction, parameter), argument) in function.parameters.iter().zip(arguments) {
            if *direction != Direction::Out {
                let value = self.value(argument);
                self.set(parameter, &value);
            }
            if let (Direction::Out | Direction::InOut, Expression::Load(place)) =
                (direction, argument)
            {
                copies_back.push((self.address(place), parameter));
            }
        }
        function.locals.iter().for_each(|local| self.define(local));
        let returned = match self
            .block(&function.prologue)
            .and_then(|()| self.block(&function.body))
        {
            Err(Jump::Return(value)) => value,
            _ => function
                .result
                .iter()
                .flat_map(|(_, value)| self.value(value))
                .collect(),
        };
        for (address, parameter) in copies_back {
            let value = self.value(&load(parameter));
            self.write(address, &value);
        }
        returned
    }

    fn for_each_invocation(&mut self, mut run: impl FnMut(&mut Self)) {
        for invocation in 0..self.private.len() {
            self.running = invocation;
            run(self);
        }
    }

    fn phases(&mut self, phases: &[Phase]) {
        for phase in phases {
            match phase {
                // Only the last phase may return, so a jump just ends the block.
                Phase::Work(block) => {
                    self.for_each_invocation(|machine| drop(machine.block(block)))
                }
                Phase::Barrier(_) => {}
                Phase::Repeat {
                    counter,
                    trips,
                    phases,
                } => {
                    for trip in 0..self.scalar(trips) {
                        self.for_each_invocation(|machine| machine.set(counter, &[trip]));
                        self.phases(phases);
                    }
                }
                Phase::Handoff(handoff) => self.hand_off(handoff),
            }
        }
    }

    fn hand_off(&mut self, handoff: &Handoff) {
        self.for_each_invocation(|machine| {
            if machine.holds(&handoff.sends) {
                machine.assign(&handoff.mailbox, &handoff.message);
                machine.assign(&handoff.flag, &Expression::Constant(1));
            }
        });
        let message = Expression::Load(handoff.mailbox.clone());
        self.for_each_invocation(|machine| {
            if machine.holds(&handoff.receives) {
                machine.assign(&handoff.destination, &message);
            }
        });
    }
}
