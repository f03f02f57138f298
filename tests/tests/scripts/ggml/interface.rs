//! The numbers that a kernel's buffers hold, read from the declarations of its SPIR-V.

use shc_abi::Binding;
use shc_support::HashMap;
use spirv::{Capability, Decoration, Op};
use std::collections::BTreeMap;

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

pub struct Interface {
    pub layout: Vec<Binding>,
    /// The fields of each descriptor of the layout, in its order.
    pub buffers: Vec<Vec<Field>>,
    pub computes_in_halves: bool,
}

#[derive(Default)]
struct Module<'a> {
    /// The operands after the id, of types and constants.
    definitions: HashMap<u32, (Op, &'a [u32])>,
    decorations: HashMap<(u32, u32), u32>,
    member_offsets: HashMap<(u32, usize), usize>,
}

impl Module<'_> {
    fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    fn constant(&self, id: u32) -> usize {
        self.definitions[&id].1[0] as usize
    }

    fn vector_bytes(&self, id: u32) -> usize {
        let operands = self.definitions[&id].1;
        self.constant(operands[0]) / 8 * operands[1] as usize
    }

    /// `structs` counts the structures round this type, the block included.
    fn flatten(&self, id: u32, offset: usize, structs: usize, fields: &mut Vec<Field>) {
        let stride = self.decoration(id, Decoration::ArrayStride).unwrap_or(0) as usize;
        let mut repeat = |element, stride: usize, count: usize| {
            (0..count)
                .for_each(|index| self.flatten(element, offset + index * stride, structs, fields));
        };
        match self.definitions[&id] {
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
                        (index, self.definitions[&member], fields.last_mut())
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

    fn fields(&self, block: u32) -> Vec<Field> {
        let mut fields = Vec::new();
        self.flatten(block, 0, 0, &mut fields);
        fields
    }
}

impl Interface {
    pub fn of(module: &[u8]) -> Self {
        let words: Vec<u32> = module
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        let (mut module, mut rest) = (Module::default(), &words[5..]);
        let mut computes_in_halves = false;
        let mut bindings: BTreeMap<(u32, u32), Vec<Vec<Field>>> = BTreeMap::new();
        while let Some((instruction, after)) = rest
            .first()
            .map(|first| rest.split_at(*first as usize >> 16))
        {
            rest = after;
            let Some(op) = Op::from_u32(instruction[0] & 0xffff) else {
                continue;
            };
            match (op, &instruction[1..]) {
                (Op::Function, _) => break,
                (Op::Capability, &[capability]) => {
                    computes_in_halves |= capability == Capability::Float16 as u32
                }
                (Op::Decorate, &[id, decoration, value]) => {
                    _ = module.decorations.insert((id, decoration), value)
                }
                (Op::MemberDecorate, &[id, member, decoration, value])
                    if decoration == Decoration::Offset as u32 =>
                {
                    module
                        .member_offsets
                        .insert((id, member as usize), value as usize);
                }
                (Op::Constant | Op::SpecConstant, [_, id, value @ ..]) => {
                    _ = module.definitions.insert(*id, (op, value))
                }
                (Op::Variable, &[pointer, id, ..]) => {
                    let pointee = module.definitions[&pointer].1[1];
                    if let Some(binding) = module.decoration(id, Decoration::Binding) {
                        let elements = match module.definitions[&pointee] {
                            (Op::TypeArray, &[block, length]) => {
                                vec![module.fields(block); module.constant(length)]
                            }
                            _ => vec![module.fields(pointee)],
                        };
                        // Of the variables that alias a binding, the first with floats knows best
                        // what it holds.
                        let set = module
                            .decoration(id, Decoration::DescriptorSet)
                            .unwrap_or(0);
                        let known = bindings.entry((set, binding)).or_default();
                        if !known
                            .iter()
                            .flatten()
                            .any(|field| !matches!(field.kind, Kind::Count | Kind::Bits))
                        {
                            *known = elements;
                        }
                    }
                }
                (_, [id, operands @ ..])
                    if (Op::TypeVoid as u32..=Op::TypePointer as u32).contains(&(op as u32)) =>
                {
                    module.definitions.insert(*id, (op, operands));
                }
                _ => {}
            }
        }
        let layout = bindings.iter().map(|(&(set, binding), all)| Binding {
            set,
            binding,
            count: all.len() as u32,
        });
        let layout = layout.collect();
        Self {
            layout,
            buffers: bindings.into_values().flatten().collect(),
            computes_in_halves,
        }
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
