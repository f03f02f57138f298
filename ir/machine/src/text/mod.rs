//! The text form of the machine IR: blocks of instructions, then `key: value` lines about the whole
//! program.

mod facts;
mod instruction;
mod modifiers;
mod parse;
mod phase;
mod print;

pub use parse::{Places, machine_text_config, parse};

use crate::{Op, Operand, Pseudo};
use shc_isa::{Config, Reg, Type};
use shc_support::Diagnostic;

/// The registers that have a name, and their size; 0 stands for that of a lane mask.
const NAMED_REGISTERS: [(&str, Reg, u8); 9] = [
    ("vcc", Reg::VCC, 0),
    ("vcc_lo", Reg::VCC, 1),
    ("vcc_hi", Reg::VCC_HI, 1),
    ("exec", Reg::EXEC, 0),
    ("exec_lo", Reg::EXEC, 1),
    ("exec_hi", Reg::EXEC_HI, 1),
    ("scc", Reg::SCC, 1),
    ("m0", Reg::M0, 1),
    ("null", Reg::NULL, 1),
];

/// The size of a constant or undefined source that does not state one.
fn usual_dwords(op: Op, index: usize, defs: &[Operand], config: Config) -> u8 {
    let of_def = |index: usize| defs.get(index).map_or(1, |def| def.dwords());
    match op {
        // Its sources do not stand where the table lists them, as its address has any number.
        Op::Hardware(op) if op.info().image.is_some() => 1,
        Op::Hardware(op) => op.info().srcs.get(index).map_or(1, |slot| {
            if slot.ty == Type::Mask {
                config.mask_dwords()
            } else {
                slot.dwords.max(1)
            }
        }),
        Op::Pseudo(Pseudo::Phi | Pseudo::LinearPhi) => of_def(0),
        Op::Pseudo(Pseudo::ParallelCopy) => of_def(index),
        Op::Pseudo(Pseudo::If(_) | Pseudo::Demote | Pseudo::Terminate) => config.mask_dwords(),
        Op::Pseudo(_) => 1,
    }
}

/// A fault in a part of the text, which is still to be placed.
struct Fault<'a>(&'a str, String);

type Parsed<'a, T> = Result<T, Fault<'a>>;

impl Fault<'_> {
    fn place(self, text: &str) -> Diagnostic {
        Diagnostic::at(
            self.0.as_ptr().addr().saturating_sub(text.as_ptr().addr()),
            self.1,
        )
    }
}

fn expected<'a>(what: &str, word: &'a str) -> Fault<'a> {
    let found = if word.is_empty() {
        "nothing".into()
    } else {
        format!("`{word:.40}`")
    };
    Fault(word, format!("expected {what}, found {found}"))
}

/// In decimal, or after `0x` or `0b`.
fn number<T: TryFrom<i128>>(word: &str) -> Parsed<'_, T> {
    let digits = |prefix, radix| Some(i128::from_str_radix(word.strip_prefix(prefix)?, radix));
    let value = digits("0x", 16)
        .or(digits("0b", 2))
        .unwrap_or_else(|| word.parse());
    value
        .ok()
        .and_then(|value| T::try_from(value).ok())
        .ok_or_else(|| expected("a number that fits", word))
}

/// Commas count as spaces.
fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| c.is_whitespace() || c == ',')
        .filter(|word| !word.is_empty())
}
