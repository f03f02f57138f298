//! Puts values of several dwords together, and takes them apart.
//!
//! A *tuple* is a temp in consecutive registers. Naming a part of one is free, but making one may
//! cost a copy for each dword. So both directions look for a way round the tuple: the parts of one
//! that was just collected are its sources, and parts that already lie in order are not collected.

use crate::Selection;
use crate::values::require;
use arrayvec::ArrayVec;
use shc_machine::{Class, Operand, Pseudo};

/// The dwords of a 64-bit value.
#[derive(Clone, Copy)]
pub struct Pair {
    pub low: Operand,
    pub high: Operand,
}

impl Pair {
    pub fn zero_extended(low: Operand) -> Self {
        Self {
            low,
            high: Operand::ZERO,
        }
    }
}

/// The dwords of the widest vector load.
const WIDEST_LOAD: u8 = 4;

impl Selection<'_> {
    /// A tuple of these parts, in VGPRs if any of them is.
    pub fn collect(&mut self, parts: &[Operand]) -> Operand {
        let dwords = parts.iter().map(|part| part.dwords()).sum();
        let class = if parts.iter().any(|part| part.is_vector()) {
            Class::vector(dwords)
        } else {
            Class::scalar(dwords)
        };
        self.collect_as(class, parts)
    }

    /// A tuple of these parts, in this class.
    pub fn collect_as(&mut self, class: Class, parts: &[Operand]) -> Operand {
        if let Some(existing) = self.existing_tuple(class, parts) {
            return existing;
        }
        let tuple = self.program.new_temp(class);
        if tuple.is_vector() && class.dwords() > WIDEST_LOAD {
            self.push(Pseudo::CreateVector, &[tuple], &self.in_whole_tuples(parts));
        } else {
            self.push(Pseudo::CreateVector, &[tuple], parts);
        }
        tuple
    }

    /// A tuple of VGPRs that nothing else shares, so that an instruction may overwrite it.
    pub fn own_tuple(&mut self, parts: &[Operand]) -> Operand {
        let dwords = parts.iter().map(|part| part.dwords()).sum();
        let tuple = self.program.new_temp(Class::vector(dwords));
        self.push(Pseudo::CreateVector, &[tuple], parts);
        tuple
    }

    /// Dwords that lie in order in one tuple are that part of it, if it is aligned as `class` asks.
    pub fn existing_tuple(&self, class: Class, parts: &[Operand]) -> Option<Operand> {
        let tuple = self.program.operand(parts[0].temp()?);
        let first = parts[0].first();
        let size = class.dwords();
        require(parts[0].file() == Some(class.file))?;
        require(parts.len() == size.into() && first + size <= tuple.dwords())?;
        require(first.is_multiple_of(class.alignment(self.config)))?;
        let mut numbered = parts.iter().zip(first..);
        require(numbered.all(|(&part, index)| part == tuple.dword(index)))?;
        Some(tuple.part(first, size))
    }

    /// The parts, with each run that makes up a smaller tuple as that tuple. The allocator can then
    /// have it loaded straight into its place in the large one.
    fn in_whole_tuples(&self, mut parts: &[Operand]) -> ArrayVec<Operand, 32> {
        let mut joined = ArrayVec::new();
        while let Some(&first) = parts.first() {
            let starts_the_parts = |tuple: &Operand| {
                (0..tuple.dwords()).all(|at| parts.get(usize::from(at)) == Some(&tuple.dword(at)))
            };
            let tuple = first.temp().map(|temp| self.program.operand(temp));
            let taken = match tuple.filter(starts_the_parts) {
                Some(tuple) => {
                    joined.push(tuple);
                    tuple.dwords().into()
                }
                None => {
                    joined.push(first);
                    1
                }
            };
            parts = &parts[taken..];
        }
        joined
    }

    /// Some dwords of an operand. If it was collected, they are read from where they were before,
    /// which may leave the tuple unused, and shows constants to the rule that asks.
    pub fn part(&self, operand: Operand, first: u8, dwords: u8) -> Operand {
        if dwords < operand.dwords()
            && let Some(inst) = self.definition(operand)
            && self.program.op(inst) == Pseudo::CreateVector
            && self.program.defs(inst)[0] == operand
        {
            let mut start = 0;
            for source in self.program.srcs(inst) {
                let end = start + source.dwords();
                if start <= first && first + dwords <= end {
                    return source.part(first - start, dwords);
                }
                start = end;
            }
        }
        operand.part(first, dwords)
    }

    /// One dword of an operand, as [`Self::part`] finds it.
    pub fn dword(&self, operand: Operand, index: u8) -> Operand {
        self.part(operand, index, 1)
    }

    /// Both dwords of a 64-bit operand, as [`Self::part`] finds them.
    pub fn pair(&self, operand: Operand) -> Pair {
        Pair {
            low: self.dword(operand, 0),
            high: self.dword(operand, 1),
        }
    }
}
