//! Reads one instruction: `CLASS: DEF, ... = OP SOURCE, ... MODIFIER ... TARGET ...`

use super::{Fault, NAMED_REGISTERS, Parsed, expected, modifiers, number, usual_dwords, words};
use crate::{
    Bank, Class, File, InstId, Modifiers, Op, Operand, Program, Pseudo, SlotPlace, SpillSlot, Temp,
};
use shc_isa::{self as isa, Implicit, Place, Reg, Type};
use shc_support::HashMap;

/// An instruction's text, in its parts.
pub struct Statement<'a> {
    /// Each with its class, if that is given.
    pub defs: Vec<(Option<&'a str>, &'a str)>,
    pub op: Op,
    rest: &'a str,
}

/// What a statement becomes.
pub struct Built<'a> {
    /// The write of 0 to m0 that comes before a reader of m0 which does not name it.
    pub implied_write: Option<InstId>,
    pub inst: InstId,
    /// The blocks that it names.
    pub targets: Vec<&'a str>,
}

pub type Names<'a> = HashMap<&'a str, Temp>;

/// The temp that an operand names. `%0` names none, and stands before a fixed register.
pub fn temp_name(word: &str) -> Option<&str> {
    let word = word.trim_start_matches("(kill)");
    Some(
        word.strip_prefix('%')
            .map(|_| word.split(['[', ':']).next())??,
    )
    .filter(|&name| name != "%0")
}

impl<'a> Statement<'a> {
    pub fn new(line: &'a str, ops: &HashMap<&str, Op>) -> Parsed<'a, Self> {
        let (left, right) = line.split_once('=').unwrap_or(("", line));
        let (mut defs, mut class) = (Vec::new(), None);
        for word in words(left) {
            match word.strip_suffix(':') {
                Some(name) => class = Some(name),
                None => defs.push((class.take(), word)),
            }
        }
        let right = right.trim_start();
        let (name, rest) = right.split_at(right.find(char::is_whitespace).unwrap_or(right.len()));
        let unknown = || {
            let hint = shc_support::nearest(name, ops.keys().copied())
                .map(|near| format!("; did you mean `{near}`?"));
            Fault(
                name,
                format!("unknown op `{name:.40}`{}", hint.unwrap_or_default()),
            )
        };
        let op = *ops.get(name).ok_or_else(unknown)?;
        Ok(Self { defs, op, rest })
    }

    /// The class that the text or else the op table gives a definition.
    pub fn class(&self, index: usize, config: isa::Config) -> Parsed<'a, Class> {
        let (written, word) = self.defs[index];
        let slot = self.op.hardware().and_then(|op| op.info().defs.get(index));
        match (written, slot) {
            _ if word.ends_with(":scc") => Ok(Class::SCC),
            (_, Some(slot)) if slot.ty == Type::Mask => Ok(Class::mask(config)),
            _ if self.op == Pseudo::HelperLanes => Ok(Class::mask(config)),
            (Some(name), _) => {
                class_named(name).ok_or_else(|| expected("a class such as s1, v2 or v2b", name))
            }
            (None, Some(slot)) if slot.dwords > 0 => Ok(if slot.place == Place::Sgpr {
                Class::scalar(slot.dwords)
            } else {
                Class::vector(slot.dwords)
            }),
            (None, _) => Err(Fault(
                word,
                "this definition needs its class, as in `v1: %name`".into(),
            )),
        }
    }

    /// `scc` is the latest one in the block, for ops that leave theirs out.
    pub fn build(
        &self,
        program: &mut Program,
        names: &Names,
        scc: &mut Option<Operand>,
    ) -> Parsed<'a, Built<'a>> {
        let mut defs = Vec::new();
        for (index, &(_, word)) in self.defs.iter().enumerate() {
            let dwords = self.class(index, program.config).map_or(1, Class::dwords);
            defs.push(
                operand(word, dwords, program, names)?
                    .ok_or_else(|| expected("a definition", word))?,
            );
        }
        let (mut srcs, mut others, mut neg, mut abs) = (Vec::new(), Vec::new(), 0, 0);
        for word in words(self.rest) {
            let negated = word
                .strip_prefix('-')
                .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
            let negated = negated.map(|rest| {
                rest.strip_prefix('(')
                    .and_then(|rest| rest.strip_suffix(')'))
                    .unwrap_or(rest)
            });
            let absolute = negated
                .unwrap_or(word)
                .strip_prefix('|')
                .and_then(|rest| rest.strip_suffix('|'));
            let dwords = usual_dwords(self.op, srcs.len(), &defs, program.config);
            let Some(source) =
                operand(absolute.or(negated).unwrap_or(word), dwords, program, names)?
            else {
                others.push(word);
                continue;
            };
            neg |= u8::from(negated.is_some()).unbounded_shl(srcs.len() as u32);
            abs |= u8::from(absolute.is_some()).unbounded_shl(srcs.len() as u32);
            srcs.push(source);
        }
        if defs.len() > usize::from(u16::MAX) {
            return Err(Fault(self.rest, "too many definitions".into()));
        }

        // Without temps the text is expanded, and says all that the hardware is to do.
        let mut implied_write = None;
        if let Op::Hardware(op) = self.op
            && op.info().reads.contains(Implicit::M0)
            && !names.is_empty()
            && srcs.len() <= op.info().srcs.len()
        {
            srcs.resize(op.info().srcs.len(), Operand::OFF);
            srcs.push(Operand::M0);
            implied_write =
                Some(program.new_inst(isa::Op::s_mov_b32, &[Operand::M0], &[Operand::ZERO]));
        }

        let implies = |implicit: fn(&isa::OpInfo) -> Implicit| {
            self.op
                .hardware()
                .is_some_and(|op| implicit(op.info()).contains(Implicit::SCC))
        };
        let has_scc = |operands: &[Operand]| {
            operands
                .last()
                .is_some_and(|last| last.reg() == Some(Reg::SCC))
        };
        let is_conditional = matches!(
            self.op,
            Op::Pseudo(Pseudo::BranchIfZero | Pseudo::BranchIfNonZero | Pseudo::QuitIfZero)
        );
        if !names.is_empty() {
            srcs.extend(scc.filter(|_| {
                (implies(|info| info.reads) && !has_scc(&srcs))
                    || (is_conditional && srcs.is_empty())
            }));
            defs.extend(
                (implies(|info| info.writes) && !has_scc(&defs))
                    .then(|| program.new_temp(Class::SCC).at(Reg::SCC)),
            );
            *scc = if has_scc(&defs) {
                defs.last().copied()
            } else {
                *scc
            };
        }

        let id = program.new_inst(self.op, &defs, &srcs);
        let inst = &mut program.insts[id];
        if let Modifiers::Alu(alu) = &mut inst.modifiers {
            alu.neg = neg;
            alu.abs = abs;
        } else if neg | abs != 0 {
            return Err(Fault(
                self.rest.trim_start(),
                "only the vector ALU has source modifiers".into(),
            ));
        }
        let (targets, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|word| word.starts_with("bb"));
        others
            .into_iter()
            .try_for_each(|word| modifiers::read(inst, word))?;
        // What a slot's number means depends on the bank of the value.
        if let Op::Pseudo(Pseudo::Spill(slot) | Pseudo::Reload(slot)) = &mut inst.op
            && let (SpillSlot::Placed(place), Some(&value)) = (slot, defs.first().or(srcs.first()))
        {
            *place = SlotPlace::from_number(place.number(), value);
        }
        Ok(Built {
            implied_write,
            inst: id,
            targets,
        })
    }
}

fn bank_of(word: &str) -> Option<(Bank, &str)> {
    Bank::ALL
        .into_iter()
        .find_map(|bank| Some((bank, word.strip_prefix(bank.letter())?)))
}

fn class_named(name: &str) -> Option<Class> {
    let (bank, size) = bank_of(name.strip_prefix('l').unwrap_or(name))?;
    let halves = match size.strip_suffix('b') {
        Some(bytes) => bytes.parse::<u8>().ok()? / 2,
        None => size.parse::<u8>().ok()?.checked_mul(2)?,
    };
    (1..=64).contains(&halves).then_some(Class {
        file: [File::Scalar, File::Vector, File::Accumulator][bank as usize],
        halves,
    })
}

/// `[3]` or `[4-7]`: the first number, and how many there are.
fn range(text: &str) -> Option<(u8, u8)> {
    let inside = text.strip_prefix('[')?.strip_suffix(']')?;
    let (first, last) = inside.split_once('-').unwrap_or((inside, inside));
    let first = first.parse::<u8>().ok()?;
    let last = last.parse::<u8>().ok()?;
    Some((
        first,
        last.checked_sub(first).filter(|&more| more < 32)? + 1,
    ))
}

fn register(word: &str, dwords: u8, config: isa::Config) -> Option<(Reg, u8)> {
    match NAMED_REGISTERS.iter().find(|&&(name, ..)| name == word) {
        Some(&(_, Reg::NULL, _)) => Some((Reg::NULL, dwords)),
        Some(&(_, reg, size)) => Some((
            reg,
            if size == 0 {
                config.mask_dwords()
            } else {
                size
            },
        )),
        None => bank_of(word).and_then(|(bank, rest)| {
            range(rest).map(|(first, size)| (bank.reg(first.into()), size))
        }),
    }
}

/// None if the word is of another kind. `dwords` is the size of what has none of its own.
fn operand<'a>(
    word: &'a str,
    dwords: u8,
    program: &Program,
    names: &Names,
) -> Parsed<'a, Option<Operand>> {
    let (dies, word) = word
        .strip_prefix("(kill)")
        .map_or((false, word), |rest| (true, rest));
    let (head, tail) = word
        .split_once(':')
        .map_or((word, None), |(head, tail)| (head, Some(tail)));
    let in_register = |text: &'a str| {
        register(text, dwords, program.config)
            .ok_or_else(|| expected("a register such as v[3] or vcc", text))
    };
    let size = || {
        tail.map_or(Ok(dwords), |size| {
            Some(number(size)?)
                .filter(|size| (1..=32).contains(size))
                .ok_or_else(|| expected("a size", size))
        })
    };
    Ok(Some(if let Some(name) = temp_name(word) {
        let temp = *names
            .get(name)
            .ok_or_else(|| Fault(name, format!("`{name:.40}` is never defined")))?;
        let (mut operand, part) = (program.operand(temp), &head[name.len()..]);
        if !part.is_empty() {
            let inside = range(part).filter(|&(first, size)| {
                u32::from(first) + u32::from(size) <= operand.dwords().into()
            });
            let (first, size) = inside
                .ok_or_else(|| expected(&format!("a part of {} dwords", operand.dwords()), part))?;
            operand = operand.part(first, size);
        }
        match tail {
            Some(text) => operand.at(in_register(text)?.0),
            None if operand.file() == Some(File::Scc) => operand.at(Reg::SCC),
            None => operand,
        }
    } else if head == "%0" || register(word, dwords, program.config).is_some() {
        let (reg, dwords) = in_register(tail.unwrap_or(word))?;
        Operand::fixed(reg, dwords).dying(dies)
    } else if let Some((first, size)) = word.strip_prefix("linear").and_then(range) {
        Operand::linear(first.into(), size)
    } else if word == "live" {
        Operand::live(program.config)
    } else if head == "undef" {
        Operand::undefined(size()?)
    } else if word == "off" {
        Operand::OFF
    } else if word.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        let value = head
            .parse::<f32>()
            .ok()
            .filter(|_| head.contains('.'))
            .map_or_else(|| number::<i128>(head), |float| Ok(float.to_bits().into()))?;
        let constant = match size()? {
            1 => (i128::from(i32::MIN)..=u32::MAX.into())
                .contains(&value)
                .then_some(Operand::constant(value as u32)),
            2 if !head.contains('.') => Operand::wide_constant(value as u64),
            _ => None,
        };
        constant.ok_or_else(|| expected("a constant that 32 bits can describe", head))?
    } else {
        return Ok(None);
    }))
}
