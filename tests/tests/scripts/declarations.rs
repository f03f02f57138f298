//! What a SPIR-V module declares: its variables, and the numbers that its blocks hold. It is read
//! apart from the compiler's reader, which is under test.

use shc_support::HashMap;
use spirv::{Capability, Decoration, Op};

pub const BUFFER_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float,
    /// A 16-bit integer outside a record, which the kernels read as the top half of a float.
    BrainFloat,
    /// A float in a record, by which its quantised numbers are multiplied.
    Scale,
    /// A byte that opens a record: such a scale as a power of two.
    Exponent,
    /// An integer that may be an index or a size.
    Count,
    /// Quantised numbers.
    Bits,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: usize,
    pub bytes: usize,
    pub kind: Kind,
}

#[derive(Default)]
pub struct Module {
    /// The operands after the id, of types and constants.
    definitions: HashMap<u32, (Op, Vec<u32>)>,
    decorations: HashMap<(u32, u32), u32>,
    member_offsets: HashMap<(u32, usize), usize>,
    /// The id and the pointer type of each.
    pub variables: Vec<(u32, u32)>,
    capabilities: Vec<u32>,
}

impl Module {
    pub fn read(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        let words: Vec<u32> = words.collect();
        let mut module = Self::default();
        let mut rest = &words[5..];
        while let Some(instruction) = rest
            .first()
            .and_then(|&it| rest.split_off(..it as usize >> 16))
        {
            let Some(op) = Op::from_u32(instruction[0] & 0xffff) else {
                continue;
            };
            match (op, &instruction[1..]) {
                (Op::Function, _) => break,
                (Op::Capability, &[capability]) => module.capabilities.push(capability),
                (Op::Decorate, &[id, decoration, value]) => {
                    module.decorations.insert((id, decoration), value);
                }
                (Op::MemberDecorate, &[id, member, decoration, value])
                    if decoration == Decoration::Offset as u32 =>
                {
                    module
                        .member_offsets
                        .insert((id, member as usize), value as usize);
                }
                (Op::Constant | Op::SpecConstant, [_, id, value @ ..]) => {
                    module.definitions.insert(*id, (op, value.into()));
                }
                (Op::Variable, &[pointer, id, ..]) => module.variables.push((id, pointer)),
                (_, [id, operands @ ..])
                    if (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32)) =>
                {
                    module.definitions.insert(*id, (op, operands.into()));
                }
                _ => {}
            }
        }
        module
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn definition(&self, id: u32) -> (Op, &[u32]) {
        let (op, operands) = &self.definitions[&id];
        (*op, operands)
    }

    /// The set and the binding of a variable that has them.
    pub fn binding(&self, variable: u32) -> Option<(u32, u32)> {
        let set = self.decoration(variable, Decoration::DescriptorSet);
        Some((
            set.unwrap_or(0),
            self.decoration(variable, Decoration::Binding)?,
        ))
    }

    pub fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    pub fn constant(&self, id: u32) -> usize {
        self.definition(id).1[0] as usize
    }

    fn vector_bytes(&self, id: u32) -> usize {
        let operands = self.definition(id).1;
        self.constant(operands[0]) / 8 * operands[1] as usize
    }

    /// `structs` counts the structures round this type, the block included.
    fn flatten(&self, id: u32, offset: usize, structs: usize, fields: &mut Vec<Field>) {
        let stride = self.decoration(id, Decoration::ArrayStride).unwrap_or(0) as usize;
        let mut repeat = |element, stride: usize, count: usize| {
            (0..count)
                .for_each(|index| self.flatten(element, offset + index * stride, structs, fields));
        };
        match self.definition(id) {
            (Op::TypeVector, &[element, count]) => {
                repeat(element, self.constant(element) / 8, count as usize)
            }
            (Op::TypeMatrix, &[column, count]) => {
                repeat(column, self.vector_bytes(column), count as usize)
            }
            (Op::TypeArray, &[element, length]) => repeat(element, stride, self.constant(length)),
            (Op::TypeRuntimeArray, &[element]) => {
                repeat(element, stride, (BUFFER_BYTES - offset) / stride)
            }
            (Op::TypeStruct, members) => {
                for (index, &member) in members.iter().enumerate() {
                    self.flatten(
                        member,
                        offset + self.member_offsets[&(id, index)],
                        structs + 1,
                        fields,
                    );
                    if let (0, (Op::TypeInt, [8, _]), Some(field)) =
                        (index, self.definition(member), fields.last_mut())
                    {
                        field.kind = Kind::Exponent;
                    }
                }
            }
            (op @ (Op::TypeFloat | Op::TypeInt), &[bits, ..]) => {
                let kind = match (op, bits, structs) {
                    (Op::TypeFloat, _, 1) => Kind::Float,
                    (Op::TypeFloat, ..) => Kind::Scale,
                    (_, 16, 1) => Kind::BrainFloat,
                    (_, 32.., 1) => Kind::Count,
                    _ => Kind::Bits,
                };
                fields.push(Field {
                    offset,
                    bytes: bits as usize / 8,
                    kind,
                });
            }
            (op, _) => panic!("a block holds an {op:?}"),
        }
    }

    pub fn fields(&self, block: u32) -> Vec<Field> {
        let mut fields = Vec::new();
        self.flatten(block, 0, 0, &mut fields);
        fields
    }
}

impl Field {
    pub fn read(self, data: &[u8]) -> u64 {
        data[self.offset..][..self.bytes]
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn write(self, data: &mut [u8], bits: u64) {
        data[self.offset..][..self.bytes].copy_from_slice(&bits.to_le_bytes()[..self.bytes]);
    }

    /// The value of a float field.
    pub fn float(self, data: &[u8]) -> Option<f32> {
        let bits = self.read(data) as u32;
        match (self.kind, self.bytes) {
            (Kind::BrainFloat, _) => Some(f32::from_bits(bits << 16)),
            (Kind::Float | Kind::Scale, 2) => Some(half::f16::from_bits(bits as u16).to_f32()),
            (Kind::Float | Kind::Scale, _) => Some(f32::from_bits(bits)),
            _ => None,
        }
    }

    pub fn bits_of(self, value: f32) -> u64 {
        match (self.kind, self.bytes) {
            (Kind::BrainFloat, _) => (value.to_bits() >> 16).into(),
            (_, 2) => half::f16::from_f32(value).to_bits().into(),
            _ => value.to_bits().into(),
        }
    }
}
