//! The pool from which operands are drawn, and the ways in which a value reaches the output.

use super::layout::{INPUT, OUTPUT, SECTION_LENGTH, SECTIONS, edge_value};
use super::{Features, Generator, Notes};
use shc_nir::*;
use shc_support::Id;

/// The most rows in the output. Further values go into the checksum.
const MAX_SLOTS: usize = 24;

impl Generator<'_> {
    pub(super) fn intrinsic(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.b.inst(op, ty, args, Attrs::None)
    }

    /// A binary op on a scalar and a constant.
    pub(super) fn with(&mut self, op: Op, value: Value, constant: u64) -> Value {
        let bits = match op.info().operands[1].bits {
            0 => self.b.ty(value).bits,
            fixed => fixed,
        };
        let constant = self.b.constant(bits, constant);
        self.b.alu(op, &[value, constant])
    }

    pub(super) fn vector(
        &mut self,
        components: u8,
        mut component: impl FnMut(&mut Self) -> Value,
    ) -> Value {
        let parts: Vec<_> = (0..components).map(|_| component(self)).collect();
        self.b.vector(&parts)
    }

    /// Applies scalar code to each component.
    pub(super) fn map(
        &mut self,
        value: Value,
        mut scalar: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        let mut components = 0..;
        self.vector(self.b.ty(value).components, |g| {
            let component = g.b.channel(value, components.next().unwrap_or(0));
            scalar(g, component)
        })
    }

    /// One of those sizes that the features allow. Thirty-two bits always is one.
    pub(super) fn size_among(&mut self, sizes: &[u8]) -> u8 {
        let allowed = |bits: &u8| match bits {
            8 | 16 => self.has(Features::NARROW),
            64 => self.has(Features::WIDE),
            _ => true,
        };
        let sizes: Vec<u8> = sizes.iter().copied().filter(allowed).chain([32]).collect();
        self.one_of(&sizes)
    }

    pub(super) fn integer_size(&mut self) -> u8 {
        self.size_among(&[8, 16, 32, 64])
    }

    /// Pairs are likeliest for 16 bits, where they share a register.
    pub(super) fn components(&mut self, bits: u8) -> u8 {
        match self.has(Features::VECTORS) && self.chance(if bits == 16 { 45 } else { 15 }) {
            true if self.chance(6) => self.one_of(&[5, 8, 16]),
            true if bits == 16 => self.one_of(&[2, 2, 2, 3, 4]),
            true => self.rng.u8(2..=4),
            false => 1,
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        let bits = self.size_among(&[1, 1, 8, 16, 32, 64]);
        Type::vector(bits, self.components(bits))
    }

    pub(super) fn notes(&mut self, value: Value) -> &mut Notes {
        while self.notes.len() <= value.index() {
            let next = Value::new(self.notes.len());
            let op = self.b.function[next].op;
            let inherited = self.b.function.args(next).iter().all(|arg| {
                self.notes
                    .get(arg.index())
                    .is_none_or(|notes| notes.uniform)
            });
            let uniform = op.is(Properties::UNIFORM)
                || op == Op::Reduce
                || inherited && !op.is(Properties::DIVERGENT);
            self.notes.push(Notes {
                uniform,
                used: false,
            });
        }
        &mut self.notes[value.index()]
    }

    /// Adds each component to the pool.
    pub(super) fn keep(&mut self, value: Value) {
        for component in 0..self.b.ty(value).components {
            let scalar = self.b.channel(value, component);
            self.pool.push(scalar);
        }
        while self.pool.len() > self.plan.pressure {
            let evicted = self.pool.remove(self.rng.usize(..self.pool.len() / 2));
            if !self.notes(evicted).used {
                self.observe(evicted);
            }
        }
    }

    /// A scalar. If `uniform`, one that looks so; else any, but most likely a divergent one.
    pub(super) fn pick(&mut self, bits: u8, uniform: bool) -> Value {
        if self.chance(if bits == 1 { 4 } else { 14 }) {
            let constant = if bits == 1 {
                self.rng.u64(..2)
            } else {
                edge_value(&mut self.rng, Kind::Int, bits)
            };
            return self.b.constant(bits, constant);
        }
        let uniform = uniform || self.chance(15);
        if let Some(value) = self.pooled(bits, uniform).filter(|_| self.chance(75)) {
            // An op can hide what is wrong with its operand, so some values are observed as well as
            // used.
            self.notes(value).used |= self.chance(70);
            return value;
        }
        if bits == 1 {
            self.comparison(uniform)
        } else {
            self.input(Kind::Int, bits, uniform)
        }
    }

    fn pooled(&mut self, bits: u8, uniform: bool) -> Option<Value> {
        let variables = self.variables[1..].iter().map(|variable| variable.value);
        let mut candidates: Vec<_> = variables.chain(self.pool.iter().copied()).collect();
        candidates
            .retain(|&value| self.b.ty(value).bits == bits && self.notes(value).uniform == uniform);
        let newest = *candidates.last()?;
        let value = if !self.notes(newest).used && self.chance(60) {
            newest
        } else {
            self.one_of(&candidates)
        };
        let component = self.rng.u8(..self.b.ty(value).components);
        Some(self.b.channel(value, component))
    }

    /// A number below a power of two.
    pub(super) fn below(&mut self, limit: u32, uniform: bool) -> Value {
        if limit == 1 || self.chance(30) {
            let constant = self.rng.u32(..limit);
            return self.b.constant(32, constant.into());
        }
        let value = self.pick(32, uniform);
        self.with(Op::Iand, value, (limit - 1).into())
    }

    /// A new load of an edge value.
    pub(super) fn input(&mut self, kind: Kind, bits: u8, uniform: bool) -> Value {
        let section = SECTIONS
            .iter()
            .position(|&section| section == (kind, bits))
            .unwrap_or(0) as u32;
        let start = 8 * (section * SECTION_LENGTH + self.rng.u32(..=SECTION_LENGTH - 64));
        let access = if self.chance(80) {
            Access::READ_ONLY | Access::REORDERABLE
        } else {
            Access::empty()
        };
        let offset = if uniform {
            let offset = start + 8 * self.rng.u32(..64);
            self.b.constant(32, offset.into())
        } else {
            self.with(Op::Iadd, self.spread, start.into())
        };
        let buffer = self.buffer(INPUT);
        self.b.inst(
            Op::LoadSsbo,
            Type::scalar(bits),
            &[buffer, offset],
            Attrs::Memory(Memory {
                access,
                ..Memory::aligned(8)
            }),
        )
    }

    pub(super) fn many_loads(&mut self) {
        let uniform = self.chance(30);
        for _ in 0..self.rng.usize(..self.plan.pressure) {
            let bits = self.integer_size();
            let value = self.input(Kind::Int, bits, uniform);
            self.keep(value);
        }
    }

    /// Observes the unused values of the pool from `first` on.
    pub(super) fn observe_unused(&mut self, first: Value) {
        for value in self.pool.clone() {
            if value >= first && !self.notes(value).used {
                self.observe(value);
            }
        }
    }

    /// Makes every bit of a value matter to the output: in a row of its own, or through the
    /// checksum.
    pub(super) fn observe(&mut self, value: Value) {
        self.notes(value).used = true;
        let ty = self.b.ty(value);
        for component in 0..ty.components {
            let scalar = self.b.channel(value, component);
            let words = match ty.bits {
                1 => vec![self.b.convert(Op::B2i, 32, scalar)],
                32 => vec![scalar],
                64 => [Op::Unpack64_2x32SplitX, Op::Unpack64_2x32SplitY]
                    .map(|half| self.b.alu(half, &[scalar]))
                    .into(),
                _ => {
                    let extend = self.one_of(&[Op::U2u, Op::I2i]);
                    vec![self.b.convert(extend, 32, scalar)]
                }
            };
            words
                .into_iter()
                .for_each(|word| self.observe_word(word, value));
        }
    }

    fn observe_word(&mut self, word: Value, origin: Value) {
        let slot = self
            .slots
            .as_ref()
            .map(Vec::len)
            .filter(|&slot| slot < MAX_SLOTS && self.plan.has_stores());
        if let Some(slot) = slot {
            let inst = self.b.function[origin];
            let base = self.store_output(slot, word);
            let description = format!(
                "from a {} `{}`, stored with base={base}",
                inst.ty,
                inst.op.name()
            );
            self.slots
                .iter_mut()
                .for_each(|slots| slots.push(description.clone()));
        }
        // In a loop, a row keeps only the last trip's value.
        if slot.is_none() || self.nest.loops > 0 {
            self.add_to_checksum(word);
        }
    }

    pub(super) fn add_to_checksum(&mut self, word: Value) {
        let mixed = self.with(Op::Imul, self.variables[0].value, 0x0100_0193);
        self.variables[0].value = self.b.alu(Op::Iadd, &[mixed, word]);
    }

    pub(super) fn store_checksum(&mut self) {
        self.store_output(0, self.variables[0].value);
    }

    fn store_output(&mut self, slot: usize, word: Value) -> i32 {
        let base = 4 * slot as i32 * self.plan.invocations() as i32;
        let (buffer, offset) = (self.buffer(OUTPUT), self.with(Op::Ishl, self.global, 2));
        self.b.inst(
            Op::StoreSsbo,
            Type::VOID,
            &[word, buffer, offset],
            Attrs::Memory(Memory {
                base,
                ..Memory::aligned(4)
            }),
        );
        base
    }
}
