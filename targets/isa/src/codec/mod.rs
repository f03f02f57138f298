//! Instructions to words and back.
//!
//! The encoder refuses whatever the target cannot execute as written, so it is the last check of
//! every program. The decoder is more lenient, since it reads other compilers' code: it skips the
//! fields that the hardware ignores.

mod dual;
mod graphics;
mod image;
mod layouts;
mod legal;
mod memory;
mod scalar;
mod variant;
mod vector;
mod words;

pub use dual::can_pair;
pub(crate) use graphics::is_vintrp;
pub(crate) use legal::hides_def;

use crate::table::ABSENT;
use crate::{
    Config, Format, Generation, Inst, Item, Op, OpInfo, Operand, OperandInfo, Target, Unit,
};
use shc_support::Diagnostic;
use std::sync::OnceLock;
use words::{Field, Reader, Writer};

/// Why an instruction has no encoding, or some words no meaning.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    pub slot: Option<Slot>,
    pub cause: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Def(usize),
    Src(usize),
}

type Checked<T = ()> = Result<T, Fault>;

impl From<&'static str> for Fault {
    fn from(cause: &'static str) -> Self {
        Self { slot: None, cause }
    }
}

impl Slot {
    pub fn of(self, info: &OpInfo) -> &OperandInfo {
        match self {
            Self::Def(index) => &info.defs[index],
            Self::Src(index) => &info.srcs[index],
        }
    }

    pub fn in_inst(self, inst: &mut Inst) -> &mut Operand {
        match self {
            Self::Def(index) => &mut inst.defs[index],
            Self::Src(index) => &mut inst.srcs[index],
        }
    }

    fn fault(self, cause: &'static str) -> Fault {
        Fault {
            slot: Some(self),
            cause,
        }
    }
}

fn require(condition: bool, cause: &'static str) -> Checked {
    if condition { Ok(()) } else { Err(cause.into()) }
}

impl Fault {
    #[cold]
    fn describe(self, subject: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(match self.slot {
            None => format!("{subject}: {}", self.cause),
            Some(Slot::Def(index)) => format!("{subject}: result {index} {}", self.cause),
            Some(Slot::Src(index)) => format!("{subject}: source {index} {}", self.cause),
        })
    }
}

/// Appends the instruction's words, or nothing if it has no encoding on this target.
pub fn encode(inst: &Inst, config: Config, out: &mut Vec<u32>) -> Result<(), Diagnostic> {
    let refused = |fault: Fault| {
        fault.describe(format_args!(
            "`{}` on {}",
            inst.display(config),
            config.target
        ))
    };
    write_single(inst, config)
        .map(|words| words.append_to(out))
        .map_err(refused)
}

/// As [`encode`], for a VOPD pair too.
pub fn encode_item(item: &Item, config: Config, out: &mut Vec<u32>) -> Result<(), Diagnostic> {
    let refused = |fault: Fault| {
        fault.describe(format_args!(
            "`{}` on {}",
            item.display(config),
            config.target
        ))
    };
    write_item(item, config)
        .map(|words| words.append_to(out))
        .map_err(refused)
}

/// The words that [`encode`] would append, or `None` if it would refuse.
pub fn encoded_words(inst: &Inst, config: Config) -> Option<usize> {
    write_single(inst, config).ok().map(|words| words.len())
}

pub(crate) fn write_item(item: &Item, config: Config) -> Checked<Writer> {
    match item {
        Item::Single(inst) => write_single(inst, config),
        Item::Dual([x, y]) => dual::write(x, y, config),
    }
}

fn write_single(inst: &Inst, config: Config) -> Checked<Writer> {
    let info = inst.op.info();
    let opcode = inst.op.opcode(config.target);
    require(opcode != ABSENT, "the target has no such instruction")?;
    legal::texel_modifiers(inst, config)?;
    legal::operands(inst, config)?;
    legal::unused_modifiers(inst)?;
    let mut out = Writer::new(config);
    match info.unit() {
        Unit::Salu => scalar::write(inst, opcode.into(), &mut out),
        _ if info.format.is_graphics() => graphics::write(inst, opcode.into(), &mut out),
        Unit::Valu => vector::write(inst, opcode.into(), &mut out),
        Unit::Smem | Unit::Lds | Unit::Vmem | Unit::Export => match info.image {
            Some(image) => image::write(inst, image, opcode.into(), &mut out),
            None => memory::write(inst, opcode.into(), &mut out),
        },
    }?;
    Ok(out)
}

/// Reads the instruction at the start of `words`, and tells how many of them it takes.
pub fn decode(words: &[u32], config: Config) -> Result<(Item, usize), Diagnostic> {
    let first = words
        .first()
        .ok_or_else(|| Diagnostic::new("the code ends where an instruction should start"))?;
    read_item(words, config).map_err(|fault| {
        fault.describe(format_args!(
            "cannot decode {first:#010x} for {}",
            config.target
        ))
    })
}

pub(crate) fn read_item(words: &[u32], config: Config) -> Checked<(Item, usize)> {
    use Generation::*;
    let mut input = Reader::new(words, config);
    if let Some(inst) = graphics::read(&mut input)? {
        legal::decoded_operands(&inst, config)?;
        return Ok((inst.into(), input.finish()?));
    }
    let item: Item = match (input.get(Field(26, 6)), config.target.generation()) {
        (0..=0x1f, _) => vector::read_short(&mut input)?.into(),
        (0x20..=0x2f, _) => scalar::read(&mut input)?.into(),
        (0x32, Gfx11 | Gfx12) => Item::Dual(dual::read(&mut input)?),
        (0x34, Gfx9) | (0x33 | 0x35, Gfx10 | Gfx11 | Gfx12) => {
            vector::read_long(&mut input)?.into()
        }
        (0x3c, Gfx9 | Gfx10 | Gfx11) | (0x34 | 0x39, Gfx12) => image::read(&mut input)?.into(),
        _ => memory::read(&mut input)?.into(),
    };
    for inst in item.insts() {
        legal::decoded_operands(inst, config)?;
    }
    Ok((item, input.finish()?))
}

const UNKNOWN: &str = "not an instruction that shc knows";

/// The op that has this opcode.
fn find_op(target: Target, format: Format, opcode: u32) -> Checked<Op> {
    type Index = Vec<Vec<Option<Op>>>;
    static INDEX: [OnceLock<Index>; Target::COUNT] = [const { OnceLock::new() }; Target::COUNT];
    let index = INDEX[target as usize].get_or_init(|| {
        let mut index: Index = vec![Vec::new(); Format::COUNT];
        for &op in Op::ALL.iter().filter(|op| op.exists_on(target)) {
            let ops = &mut index[op.info().format as usize];
            let opcode = usize::from(op.opcode(target));
            ops.resize(ops.len().max(opcode + 1), None);
            ops[opcode] = Some(op);
        }
        index
    });
    index[format as usize]
        .get(opcode as usize)
        .copied()
        .flatten()
        .ok_or(UNKNOWN.into())
}
