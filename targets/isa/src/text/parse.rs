//! One instruction from its text.

use super::argument::{Argument, Written};
use super::cursor::{Cursor, Parsed, quoted};
use super::expression::{Scope, Value};
use super::names::{self, Position};
use super::{graphics, immediate, modifiers, texel};
use crate::codec::{Fault, Slot, write_item};
use crate::{
    Cache, Config, Encoding, Format, Half, Immediate, Inst, Item, Mods, Op, Operand, Reg, Target,
    Type, Variant,
};
use shc_support::{Diagnostic, HashMap};
use std::sync::OnceLock;

/// Reads the rest of the line as an instruction, and encodes it.
pub fn instruction(
    mut cursor: Cursor,
    scope: &Scope,
    config: Config,
) -> Parsed<impl Iterator<Item = u32> + use<>> {
    let first = Statement::parse(&mut cursor, scope, config)?;
    let (item, blamed) = if cursor.eat("::") {
        let second = Statement::parse(&mut cursor, scope, config)?;
        if let Some(single) = [&first, &second].into_iter().find(|half| !half.dual) {
            return Err(single
                .start
                .error("both halves of a pair must be `v_dual_` instructions"));
        }
        // An operand of either half may be at fault.
        let blamed = if write_item(&first.inst.into(), config).is_ok() {
            second.clone()
        } else {
            first.clone()
        };
        (Item::Dual([first.inst, second.inst]), blamed)
    } else if first.dual {
        return Err(cursor.error("expected `::` and the second half of the pair"));
    } else {
        (first.inst.into(), first)
    };
    cursor.expect_end()?;
    write_item(&item, config)
        .map(|out| out.words())
        .map_err(|fault| blamed.explain(fault, config))
}

/// The target's own mnemonics, and those of other generations where they are free. The op may not
/// exist on it.
fn find_op(mnemonic: &str, target: Target) -> Option<Op> {
    static INDEX: [OnceLock<HashMap<&str, Op>>; Target::COUNT] =
        [const { OnceLock::new() }; Target::COUNT];
    let index = INDEX[target as usize].get_or_init(|| {
        let ops = || Op::ALL.iter().copied();
        let aliases = ops().flat_map(|op| {
            Target::ALL
                .iter()
                .map(move |&other| (op.mnemonic(other), op))
        });
        aliases
            .chain(
                ops()
                    .filter(|op| op.exists_on(target))
                    .map(|op| (op.mnemonic(target), op)),
            )
            .collect()
    });
    index.get(mnemonic).copied()
}

/// Before gfx942 an MFMA had no `_` before the type of its factors, and LLVM still takes that.
fn modern_mfma_name(name: &str) -> &str {
    let was_so_named = |modern: &&str| {
        modern
            .rsplit_once('_')
            .is_some_and(|(shape, factors)| name.strip_prefix(shape) == Some(factors))
    };
    Op::ALL
        .iter()
        .filter(|op| op.is(crate::Flags::MFMA))
        .map(|op| op.name())
        .find(was_so_named)
        .unwrap_or(name)
}

#[derive(Clone)]
struct Statement<'a> {
    start: Cursor<'a>,
    inst: Inst,
    dual: bool,
    /// Where each operand was written.
    places: Vec<(Slot, Cursor<'a>)>,
}

impl<'a> Statement<'a> {
    fn parse(cursor: &mut Cursor<'a>, scope: &Scope, config: Config) -> Parsed<Self> {
        let (mut statement, wants_dpp) = Self::mnemonic(cursor, config.target)?;
        let inst = &mut statement.inst;
        if inst.op.info().format.is_graphics() {
            if wants_dpp {
                return Err(statement.start.error("it has no DPP form"));
            }
            for (slot, argument) in graphics::parse(inst, cursor, scope, config.target)? {
                statement.bind_operand(slot, &argument, config)?;
            }
            return Ok(statement);
        }
        let mut arguments = Vec::new();
        while !cursor.is_done()
            && !cursor.rest().starts_with("::")
            && !modifiers::is_next(inst.op, *cursor)
        {
            let start = *cursor;
            if arguments.len() > inst.defs.len() + inst.srcs.len() {
                return Err(start.error("too many operands"));
            }
            arguments.push(
                match immediate::parse(inst.op.info().immediate, cursor, scope, config.target)? {
                    Some(imm) => Argument::plain(
                        start,
                        Written::Integer(Value {
                            number: imm.into(),
                            ..Value::default()
                        }),
                    ),
                    None => Argument::parse(cursor, scope)?,
                },
            );
            cursor.eat(",");
        }
        modifiers::parse(inst, cursor, scope, config.target)?;
        if wants_dpp && !inst.mods.variant.is_dpp() {
            return Err(cursor.error("DPP needs a control, such as `row_shr:1`"));
        }
        statement.bind(&arguments, scope, config)?;
        Ok(statement)
    }

    fn mnemonic(cursor: &mut Cursor<'a>, target: Target) -> Parsed<(Self, bool)> {
        let (start, word) = (*cursor, cursor.word());
        let lower = word.to_ascii_lowercase();
        let mut name = lower.as_str();
        let [dpp, sdwa, short, long] = ["_dpp", "_sdwa", "_e32", "_e64"]
            .map(|suffix| name.strip_suffix(suffix).map(|rest| name = rest).is_some());
        let name = match name {
            "v_accvgpr_read" => "v_accvgpr_read_b32",
            "v_accvgpr_write" => "v_accvgpr_write_b32",
            name if name.starts_with("v_mfma_") => modern_mfma_name(name),
            name => name,
        };
        let half = name.strip_prefix("v_dual_");
        let op = match half {
            Some(half) => find_op(&format!("v_{half}"), target),
            None => find_op(name, target),
        };
        let op = op.ok_or_else(|| match word {
            "" => start.error("expected an instruction, a label or a directive"),
            _ => {
                let known = Op::ALL
                    .iter()
                    .filter(|op| op.exists_on(target))
                    .map(|op| op.mnemonic(target));
                let fault = start.error(format!(
                    "{} is not an instruction that shc knows",
                    quoted(word)
                ));
                fault.suggesting(name, known.filter(|_| half.is_none()))
            }
        })?;
        if half.is_none() && !op.exists_on(target) {
            let others: Vec<_> = Target::ALL
                .iter()
                .filter(|&&it| op.exists_on(it))
                .map(|it| it.name())
                .collect();
            return Err(start.error(format!(
                "{target} has no `{name}`; it exists on {}",
                others.join(", ")
            )));
        }
        // An older name is an alias. A newer one means that the listing is for another target.
        if half.is_none()
            && !Target::ALL.iter().any(|&other| {
                other.generation() <= target.generation() && op.mnemonic(other) == name
            })
        {
            let own = op.mnemonic(target);
            return Err(start.error(format!(
                "`{name}` is a later target's name for {target}'s `{own}`"
            )));
        }
        let mut inst = Inst::new(op, &[], &[]);
        match op.info().format {
            Format::Vop | Format::Vop3p | Format::Interp if long => inst.encoding = Encoding::Vop3,
            Format::Vop | Format::Vop3p | Format::Interp if short => {
                inst.encoding = Encoding::Short
            }
            _ => {}
        }
        if sdwa {
            inst.mods.variant = Variant::Sdwa(modifiers::SDWA);
        }
        Ok((
            Self {
                start,
                inst,
                dual: half.is_some(),
                places: Vec::new(),
            },
            dpp,
        ))
    }

    /// Puts each argument into its place.
    fn bind(&mut self, arguments: &[Argument<'a>], scope: &Scope, config: Config) -> Parsed {
        let (op, info) = (self.inst.op, self.inst.op.info());
        let returns = op.is_vector_atomic() && self.inst.mods.cache.contains(Cache::GLC);
        let mut positions = names::positions(&self.inst, returns, config);
        let wanted = positions.len();
        // The masks that a short encoding implies may be left out, and so may a scalar load's
        // offset.
        if arguments.len() < wanted {
            positions.retain(|&mut position| match position {
                Position::Operand(slot)
                    if slot.of(info).ty == Type::Mask && op.short_form(config.target).is_some() =>
                {
                    *slot.in_inst(&mut self.inst) = Operand::reg(Reg::VCC, config.mask_dwords());
                    false
                }
                position => position != Position::ScalarOffset,
            });
        }
        if arguments.len() != positions.len() {
            let note = if op.is_vector_atomic() {
                "; an atomic has a result only with glc, sc0 or TH_ATOMIC_RETURN"
            } else {
                ""
            };
            let (mnemonic, found) = (op.mnemonic(config.target), arguments.len());
            return Err(self.start.error(format!(
                "`{mnemonic}` takes {wanted} operand(s), not {found}{note}"
            )));
        }
        for (position, argument) in positions.into_iter().zip(arguments) {
            match (position, argument.written) {
                (Position::Operand(slot), _) => self.bind_operand(slot, argument, config)?,
                (Position::ScalarOffset, Written::Register(..)) => {
                    self.bind_operand(Slot::Src(1), argument, config)?
                }
                (Position::ScalarOffset, _) if self.inst.encoding == Encoding::BothOffsets => {
                    return Err(argument
                        .start
                        .error("with `offset:` this must be a register"));
                }
                _ => self.inst.mods.imm = self.immediate(argument, scope)?,
            }
        }
        if let (true, Format::Buffer | Format::Image, Some(data)) =
            (returns, info.format, self.inst.srcs[3].as_reg())
        {
            self.inst.defs[0] = Operand::reg(data, self.inst.def_dwords(0, config));
        }
        if info.format == Format::Image {
            texel::trim_address(&mut self.inst, config);
        }
        Ok(())
    }

    fn immediate(&self, argument: &Argument, scope: &Scope) -> Parsed<i32> {
        let is_branch = self.inst.op.info().immediate == Immediate::Branch;
        let number = match argument.written {
            _ if argument.has_modifiers() => None,
            // Listings show a backward distance as its 16 bits.
            Written::Integer(Value {
                labels: 0,
                number: bits @ 0x8000..=0xffff,
                ..
            }) if is_branch => Some(bits - 0x10000),
            Written::Integer(Value {
                labels: 0, number, ..
            }) => Some(number),
            Written::Integer(Value {
                labels: 1, number, ..
            }) if is_branch && number % 4 == 0 => Some((number / 4) - scope.here / 4 - 1),
            _ => None,
        };
        let number = number.ok_or_else(|| {
            argument.start.error(if is_branch {
                "expected a label or a distance"
            } else {
                "expected an integer"
            })
        })?;
        // A negative number may be written as its 32 bits.
        i32::try_from(number)
            .or_else(|_| u32::try_from(number).map(u32::cast_signed))
            .map_err(|_| argument.start.error("the number is out of range"))
    }

    fn bind_operand(&mut self, slot: Slot, argument: &Argument<'a>, config: Config) -> Parsed {
        let (inst, refuse) = (&mut self.inst, |cause: &str| {
            Err(argument.start.error(cause))
        });
        let (info, wanted) = (inst.op.info(), slot.of(inst.op.info()));
        let (bit, ty) = match slot {
            Slot::Def(_) if argument.has_modifiers() => {
                return refuse("a result takes no modifier");
            }
            Slot::Def(_) => (Mods::OP_SEL_DEF, wanted.ty),
            Slot::Src(index) => (1 << index, inst.src_type(index, config)),
        };
        let (operand, mut literal) = argument.operand(ty)?;
        // LLVM takes these halves for integers, so the bits of an inline float are a literal there.
        if let (Written::Integer(value), Format::Sop1 | Format::Sopc, Type::F16) =
            (argument.written, info.format, ty)
        {
            literal |=
                ty.is_inline(value.number as u64) && !Type::B16.is_inline(value.number as u64);
        }
        *slot.in_inst(inst) = operand;
        self.places.push((slot, argument.start));

        let when = |set: bool| if set { bit } else { 0 };
        if let Written::Register(_, Some(half)) = argument.written {
            // LLVM names the low half for the shift of these two, though only its low bits count.
            let is_shift =
                matches!(inst.op, Op::v_alignbit_b32 | Op::v_alignbyte_b32) && slot == Slot::Src(2);
            if !config.info().true16
                || !(wanted.is_half() || (is_shift && half == Half::Low))
                || !matches!(info.format, Format::Vop | Format::Vinterp)
            {
                return refuse("this operand is a whole register, not a half");
            } else if half == Half::Low && inst.mods.op_sel & bit != 0 {
                return refuse("`op_sel` picks the high half of this operand");
            }
            inst.mods.op_sel |= when(half == Half::High);
        }
        if argument.neg && info.format == Format::Vop3p && !info.is(crate::Flags::MIX) {
            return refuse("a packed source is negated with `neg_lo` and `neg_hi`");
        }
        inst.forced_literals |= when(literal);
        inst.mods.neg |= when(argument.neg);
        inst.mods.abs |= when(argument.abs);
        match &mut inst.mods.variant {
            Variant::Sdwa(sdwa) => sdwa.sext |= when(argument.sext),
            _ if argument.sext => return refuse("`sext` needs SDWA"),
            _ => {}
        }
        Ok(())
    }

    fn explain(&self, fault: Fault, config: Config) -> Diagnostic {
        let mnemonic = self.inst.op.mnemonic(config.target);
        match self
            .places
            .iter()
            .find(|(slot, _)| Some(*slot) == fault.slot)
        {
            Some((slot, place)) if slot.of(self.inst.op.info()).ty == Type::Mask => place.error(
                format!("this lane mask {} in wave{}", fault.cause, config.wave_size),
            ),
            Some((_, place)) => place.error(format!("this operand {}", fault.cause)),
            None if fault.slot.is_some() => self
                .start
                .error(format!("`{mnemonic}`: an operand {}", fault.cause)),
            None => self.start.error(format!(
                "`{mnemonic}` on {}: {}",
                config.target, fault.cause
            )),
        }
    }
}
