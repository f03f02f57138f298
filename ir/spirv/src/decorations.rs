//! The decorations that matter to the code, gathered for each id and each member.

use crate::binary::{Inst, Result, ensure, first};
use crate::ids::{Facts, Ids};
use shc_support::HashMap;
use spirv::{Decoration, Op};

bitflags::bitflags! {
    /// Decorations without an operand.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const BLOCK = 1;
        const BUFFER_BLOCK = 1 << 1;
        const ROW_MAJOR = 1 << 2;
        const COHERENT = 1 << 3;
        const VOLATILE = 1 << 4;
        const RESTRICT = 1 << 5;
        const ALIASED = 1 << 6;
        const NON_WRITABLE = 1 << 7;
        const NON_READABLE = 1 << 8;
        const NO_CONTRACTION = 1 << 9;
        const NO_SIGNED_WRAP = 1 << 10;
        const NO_UNSIGNED_WRAP = 1 << 11;
        /// These two are no decorations, but travel with them: a memory operand, and what the
        /// survey has found.
        const NON_TEMPORAL = 1 << 12;
        const UNWRITTEN = 1 << 13;
    }
}

bitflags::bitflags! {
    /// Decorations of an input or an output.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Qualifiers: u16 {
        const FLAT = 1;
        const NO_PERSPECTIVE = 1 << 1;
        const CENTROID = 1 << 2;
        const SAMPLE = 1 << 3;
        const PER_VERTEX = 1 << 4;
        const INVARIANT = 1 << 5;
        const PATCH = 1 << 6;
 const PER_PRIMITIVE = 1 << 7;
    }
}

/// Decorations with one operand.
#[derive(Clone, Copy)]
pub enum Number {
    SpecId,
    BuiltIn,
    Set,
    Binding,
    Offset,
    ArrayStride,
    MatrixStride,
    Location,
    Component,
    Index,
    Rounding,
    FastMath,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Decorated {
    pub marks: Marks,
    pub qualifiers: Qualifiers,
    present: u16,
    numbers: [u32; Number::FastMath as usize + 1],
}

impl Decorated {
    pub fn number(&self, which: Number) -> Option<u32> {
        (self.present >> which as usize & 1 != 0).then_some(self.numbers[which as usize])
    }

    /// One decoration, from its operands; `None` if it makes no difference here.
    fn parse(operands: &[u32]) -> Result<Option<Self>> {
        let mark = |marks| {
            Ok(Some(Self {
                marks,
                ..Self::default()
            }))
        };
        let qualifier = |qualifiers| {
            Ok(Some(Self {
                qualifiers,
                ..Self::default()
            }))
        };
        let number = |which: Number| {
            let mut decorated = Self {
                present: 1 << which as usize,
                ..Self::default()
            };
            [_, decorated.numbers[which as usize]] = first(operands)?;
            Ok(Some(decorated))
        };
        let [code] = first(operands)?;
        let Some(decoration) = Decoration::from_u32(code) else {
            return Ok(None);
        };
        match decoration {
            Decoration::Block => mark(Marks::BLOCK),
            Decoration::BufferBlock => mark(Marks::BUFFER_BLOCK),
            Decoration::RowMajor => mark(Marks::ROW_MAJOR),
            Decoration::Coherent => mark(Marks::COHERENT),
            Decoration::Volatile => mark(Marks::VOLATILE),
            Decoration::Restrict => mark(Marks::RESTRICT),
            Decoration::Aliased | Decoration::AliasedPointer => mark(Marks::ALIASED),
            Decoration::NonWritable => mark(Marks::NON_WRITABLE),
            Decoration::NonReadable => mark(Marks::NON_READABLE),
            Decoration::NoContraction => mark(Marks::NO_CONTRACTION),
            Decoration::NoSignedWrap => mark(Marks::NO_SIGNED_WRAP),
            Decoration::NoUnsignedWrap => mark(Marks::NO_UNSIGNED_WRAP),
            Decoration::Flat => qualifier(Qualifiers::FLAT),
            Decoration::NoPerspective => qualifier(Qualifiers::NO_PERSPECTIVE),
            Decoration::Centroid => qualifier(Qualifiers::CENTROID),
            Decoration::Sample => qualifier(Qualifiers::SAMPLE),
            Decoration::PerVertexKHR => qualifier(Qualifiers::PER_VERTEX),
            Decoration::Patch => qualifier(Qualifiers::PATCH),
            Decoration::PerPrimitiveEXT => qualifier(Qualifiers::PER_PRIMITIVE),
            Decoration::Invariant => qualifier(Qualifiers::INVARIANT),
            Decoration::Location => number(Number::Location),
            Decoration::Component => number(Number::Component),
            Decoration::Index => number(Number::Index),
            Decoration::SpecId => number(Number::SpecId),
            Decoration::BuiltIn => number(Number::BuiltIn),
            Decoration::DescriptorSet => number(Number::Set),
            Decoration::Binding => number(Number::Binding),
            Decoration::Offset => number(Number::Offset),
            Decoration::ArrayStride => number(Number::ArrayStride),
            Decoration::MatrixStride => number(Number::MatrixStride),
            Decoration::FPRoundingMode => number(Number::Rounding),
            Decoration::FPFastMathMode => number(Number::FastMath),
            _ => Ok(None),
        }
    }

    fn merge(&mut self, other: Self) {
        self.marks |= other.marks;
        self.qualifiers |= other.qualifiers;
        self.present |= other.present;
        for (which, number) in self.numbers.iter_mut().enumerate() {
            if other.present >> which & 1 != 0 {
                *number = other.numbers[which];
            }
        }
    }
}

/// The member number that stands for the id itself.
const WHOLE: u32 = u32::MAX;

#[derive(Default)]
pub struct Decorations {
    table: HashMap<(u32, u32), Decorated>,
    /// Every mark that anything has.
    pub seen: Marks,
}

impl Decorations {
    pub fn clear(&mut self) {
        self.table.clear();
        self.seen = Marks::empty();
    }

    pub fn of(&self, id: u32) -> Decorated {
        self.of_member(id, WHOLE)
    }

    pub fn of_member(&self, id: u32, member: u32) -> Decorated {
        self.table.get(&(id, member)).copied().unwrap_or_default()
    }

    /// Takes in an annotation instruction.
    pub fn read(&mut self, ids: &mut Ids, inst: Inst) -> Result {
        let ([id], rest) = inst.split()?;
        match inst.op {
            Op::Decorate => Decorated::parse(rest)?
                .map_or(Ok(()), |decorated| self.add(ids, id, WHOLE, decorated)),
            Op::MemberDecorate => {
                let ([_, member], rest) = inst.split()?;
                Decorated::parse(rest)?
                    .map_or(Ok(()), |decorated| self.add(ids, id, member, decorated))
            }
            Op::GroupDecorate => rest
                .iter()
                .try_for_each(|&target| self.add(ids, target, WHOLE, self.of(id))),
            Op::GroupMemberDecorate => {
                let (pairs, odd) = rest.as_chunks();
                ensure!(odd.is_empty(), "an operand is missing");
                pairs
                    .iter()
                    .try_for_each(|&[target, member]| self.add(ids, target, member, self.of(id)))
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, ids: &mut Ids, id: u32, member: u32, decorated: Decorated) -> Result {
        ids.entry(id)?.facts |= Facts::DECORATED;
        self.seen |= decorated.marks;
        self.table.entry((id, member)).or_default().merge(decorated);
        Ok(())
    }
}
