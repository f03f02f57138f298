//! Assembles the part of SPIR-V's text form that the tests use, so that they need no outside tool.

use spirv::*;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The number of each enumerant, by its kind and its name.
static NAMES: LazyLock<HashMap<(&str, String), u32>> = LazyLock::new(|| {
    let mut names = HashMap::new();
    macro_rules! enumerations {
        ($($kind:ident)*) => {$(
            let named = |number| Some(((stringify!($kind), format!("{:?}", $kind::from_u32(number)?)), number));
            names.extend((0..8000).filter_map(named));
        )*};
    }
    macro_rules! masks {
        ($($kind:ident)*) => {$(
            for (name, flag) in $kind::all().iter_names() {
                let words = name.split('_').map(|word| word[..1].to_owned() + &word[1..].to_lowercase());
                names.insert((stringify!($kind), words.collect()), flag.bits());
            }
        )*};
    }
    enumerations!(Op Capability AddressingModel MemoryModel ExecutionModel ExecutionMode SourceLanguage Decoration);
    enumerations!(BuiltIn FPRoundingMode StorageClass Dim ImageFormat GlslStd450Op GroupOperation PackedVectorFormat);
    masks!(ImageOperands MemoryAccess FPFastMathMode LoopControl);
    names
});

const IMAGE_OPS: [std::ops::RangeInclusive<u32>; 2] = [
    Op::ImageSampleImplicitLod as u32..=Op::ImageWrite as u32,
    Op::ImageSparseSampleImplicitLod as u32..=Op::ImageSparseRead as u32,
];

/// The kinds that a name can be of, as the `position`th operand.
fn kinds(op: Op, position: usize) -> &'static [&'static str] {
    match (op, position) {
        (Op::Capability, _) => &["Capability"],
        (Op::MemoryModel, _) => &["AddressingModel", "MemoryModel"],
        (Op::EntryPoint, _) => &["ExecutionModel"],
        (Op::ExecutionMode | Op::ExecutionModeId, _) => &["ExecutionMode"],
        (Op::Source, _) => &["SourceLanguage"],
        (Op::Decorate, 1) | (Op::MemberDecorate, 2) => &["Decoration"],
        (Op::Decorate | Op::MemberDecorate, _) => &["BuiltIn", "FPRoundingMode", "FPFastMathMode"],
        (Op::TypePointer | Op::TypeForwardPointer | Op::Variable, _) => &["StorageClass"],
        (Op::TypeImage, _) => &["Dim", "ImageFormat"],
        _ if IMAGE_OPS.iter().any(|ops| ops.contains(&(op as u32))) => &["ImageOperands"],
        (Op::ExtInst, _) => &["GlslStd450Op"],
        (Op::SpecConstantOp, _) => &["Op"],
        _ => &[
            "MemoryAccess",
            "LoopControl",
            "GroupOperation",
            "PackedVectorFormat",
        ],
    }
}

fn number_of(kinds: &[&'static str], name: &str) -> u32 {
    let found = kinds
        .iter()
        .find_map(|&kind| NAMES.get(&(kind, name.to_owned())).copied());
    found
        .or((name == "None").then_some(0))
        .unwrap_or_else(|| panic!("`{name}` is no {kinds:?}"))
}

fn integer(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse::<i128>().ok().map(|number| number as u64),
    }
}

#[derive(Default)]
struct Assembler<'a> {
    words: Vec<u32>,
    ids: HashMap<&'a str, u32>,
    /// The opcode and the width of each scalar type, and of each value that has one.
    scalars: HashMap<&'a str, (Op, u64)>,
}

impl<'a> Assembler<'a> {
    fn instruction(&mut self, mut operands: Vec<&'a str>) {
        let result = (operands.get(1) == Some(&"=")).then(|| operands.drain(..2).next().unwrap());
        let op = Op::from_u32(number_of(&["Op"], &operands.remove(0)["Op".len()..])).unwrap();
        let scalar = match op {
            Op::TypeInt | Op::TypeFloat => Some((op, integer(operands[0]).unwrap())),
            _ => operands
                .first()
                .and_then(|first| self.scalars.get(first).copied()),
        };
        if let Some(result) = result {
            let is_untyped = op.is_type()
                || [
                    Op::Label,
                    Op::String,
                    Op::ExtInstImport,
                    Op::DecorationGroup,
                ]
                .contains(&op);
            operands.insert(usize::from(!is_untyped), result);
            self.scalars.extend(scalar.map(|scalar| (result, scalar)));
        }
        let literal = scalar.filter(|_| matches!(op, Op::Constant | Op::SpecConstant | Op::Switch));
        let start = self.words.len();
        self.words.push(op as u32);
        for (position, operand) in operands.into_iter().enumerate() {
            self.operand(
                operand,
                literal.unwrap_or((Op::TypeInt, 32)),
                kinds(op, position),
            );
        }
        self.words[start] |= ((self.words.len() - start) as u32) << 16;
    }

    fn operand(&mut self, text: &'a str, (literal, bits): (Op, u64), kinds: &[&'static str]) {
        if text.starts_with('%') {
            let next = self.ids.len() as u32 + 1;
            self.words.push(*self.ids.entry(text).or_insert(next));
        } else if text.starts_with('"') {
            let padded = format!("{}\0\0\0\0", text.trim_matches('"'));
            self.words.extend(
                padded
                    .as_bytes()
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&word| u32::from_le_bytes(word)),
            );
        } else {
            let number = match literal {
                Op::TypeFloat => crate::float_bits(bits as u32, text.parse().unwrap()),
                _ => integer(text).unwrap_or_else(|| {
                    text.split('|')
                        .map(|name| u64::from(number_of(kinds, name)))
                        .sum()
                }),
            };
            self.words
                .extend(&[number as u32, (number >> 32) as u32][..bits.div_ceil(32) as usize]);
        }
    }
}

/// One instruction a line. A string cannot hold a space or a semicolon.
pub fn assemble(text: &str) -> Vec<u32> {
    let mut assembler = Assembler {
        words: vec![MAGIC_NUMBER, 0x1_0600, 0, 0, 0],
        ..Assembler::default()
    };
    let lines = text.lines().map(|line| {
        line.split(';')
            .next()
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    });
    lines
        .filter(|words| !words.is_empty())
        .for_each(|words| assembler.instruction(words));
    assembler.words[3] = assembler.ids.len() as u32 + 1;
    assembler.words
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The text of a `SPIRV-HEX` shader.
pub fn hexadecimal(words: &[u32]) -> String {
    words.iter().map(|word| format!("{word:#010x}\n")).collect()
}
