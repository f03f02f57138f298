//! Immediates that are written as calls: `vmcnt(0)`, `hwreg(..)`, `swizzle(..)` and the like.

use super::cursor::{Cursor, Parsed};
use super::expression::Scope;
use super::names;
use crate::fields::{Depctr, Hwreg, Waitcnt};
use crate::{Immediate, Target};

/// Reads the immediate if it is written in the form special to its kind.
pub fn parse(
    kind: Immediate,
    cursor: &mut Cursor,
    scope: &Scope,
    target: Target,
) -> Parsed<Option<i32>> {
    let mut ahead = *cursor;
    if ahead.word().is_empty() || !ahead.eat("(") {
        return Ok(None);
    }
    let imm = match kind {
        Immediate::Waitcnt => waitcnt(cursor, scope, target)?,
        Immediate::Depctr => {
            let (fields, mut imm) = (Depctr::fields(target), Depctr::NONE.encode(target));
            calls(
                cursor,
                &fields.iter().map(|field| field.0).collect::<Vec<_>>(),
                |index, cursor| {
                    let (at, most) = (fields[index].1, (1 << fields[index].2) - 1);
                    scope
                        .number(cursor, 0..=most.into())
                        .map(|count| imm = imm & !(most << at) | (count as i32) << at)
                },
            )?;
            imm
        }
        Immediate::DelayAlu => {
            let mut imm = 0;
            calls(
                cursor,
                &names::DELAY_FIELDS.map(|field| field.0),
                |index, cursor| {
                    let (_, at, _, values) = names::DELAY_FIELDS[index];
                    cursor
                        .one_of(values)
                        .map(|value| imm |= (value as i32) << at)
                },
            )?;
            imm
        }
        Immediate::Hwreg if cursor.eat_word("hwreg", "(") => hwreg(cursor, scope, target)?,
        Immediate::Message if cursor.eat_word("sendmsg", "(") => message(cursor, scope, target)?,
        _ => return Ok(None),
    };
    Ok(Some(imm))
}

/// `name(..)` up to the end of the line, with or without separators.
fn calls(
    cursor: &mut Cursor,
    names: &[&str],
    mut inside: impl FnMut(usize, &mut Cursor) -> Parsed,
) -> Parsed {
    let mut seen = 0;
    while !cursor.is_done() {
        let (start, index) = (*cursor, cursor.one_of(names)?);
        if seen >> index & 1 != 0 {
            return Err(start.error(format!("`{}` is given twice", names[index])));
        }
        seen |= 1 << index;
        cursor.expect("(")?;
        inside(index, cursor)?;
        cursor.expect(")")?;
        ["&", "|", ","]
            .into_iter()
            .any(|separator| cursor.eat(separator));
    }
    Ok(())
}

fn waitcnt(cursor: &mut Cursor, scope: &Scope, target: Target) -> Parsed<i32> {
    let mut wait = Waitcnt::none(target);
    let names = [
        "vmcnt",
        "expcnt",
        "lgkmcnt",
        "vmcnt_sat",
        "expcnt_sat",
        "lgkmcnt_sat",
    ];
    calls(cursor, &names, |index, cursor| {
        let Waitcnt { vm, exp, lgkm } = &mut wait;
        let count = [vm, exp, lgkm]
            .into_iter()
            .nth(index % 3)
            .expect("there are three counters");
        let most = i64::from(*count);
        scope
            .number(cursor, 0..=if index < 3 { most } else { i64::MAX })
            .map(|given| *count = given.min(most) as u8)
    })?;
    Ok(wait.encode(target))
}

fn hwreg(cursor: &mut Cursor, scope: &Scope, target: Target) -> Parsed<i32> {
    let start = *cursor;
    let id = match cursor
        .peek_word()
        .to_ascii_uppercase()
        .strip_prefix("HW_REG_")
    {
        None => scope.number(cursor, 0..=63)? as u8,
        Some(name) => {
            cursor.word();
            let mut known = names::hardware_registers(target);
            let found = known
                .find(|(known, _)| *known == name || known.strip_prefix("WAVE_") == Some(name));
            found
                .ok_or_else(|| {
                    start.error(format!(
                        "unknown hardware register on {target}; give its number"
                    ))
                })?
                .1
        }
    };
    let mut field = Hwreg::whole(id);
    if cursor.eat(",") {
        field.offset = scope.number(cursor, 0..=31)? as u8;
        cursor.expect(",")?;
        field.size = scope.number(cursor, 1..=32)? as u8;
    }
    cursor.expect(")").map(|()| field.encode())
}

fn message(cursor: &mut Cursor, scope: &Scope, target: Target) -> Parsed<i32> {
    let mut imm = match names::messages(target)
        .iter()
        .find(|(name, _)| cursor.eat_word(name, ""))
    {
        Some(&(_, id)) => id.into(),
        None if cursor.rest().starts_with("MSG_") => {
            return Err(cursor.error(format!("unknown message on {target}; give its number")));
        }
        None => scope.number(cursor, 0..=255)?,
    };
    // The operation and the stream.
    for (at, most) in [(4, 7), (8, 3)] {
        if cursor.eat(",") {
            imm |= scope.number(cursor, 0..=most)? << at;
        }
    }
    cursor.expect(")").map(|()| imm as i32)
}

/// What follows `swizzle(`. Most modes are three masks: a lane reads lane `((own & and) | or) ^
/// xor`.
pub fn swizzle(cursor: &mut Cursor, scope: &Scope) -> Parsed<i64> {
    let modes = [
        "QUAD_PERM",
        "BITMASK_PERM",
        "BROADCAST",
        "SWAP",
        "REVERSE",
        "ROTATE",
        "FFT",
    ];
    let mode = modes[cursor.one_of(&modes)?];
    let next = |cursor: &mut Cursor, most: i64| {
        cursor
            .expect(",")
            .and_then(|()| scope.number(cursor, 0..=most))
    };
    let group = |cursor: &mut Cursor, most: i64| match next(cursor, most)? {
        size if size.count_ones() == 1 => Ok(size),
        _ => Err(cursor.error("the size of a group must be a power of two")),
    };
    let masks = |and: i64, or: i64, xor: i64| and | or << 5 | xor << 10;
    let imm = match mode {
        "QUAD_PERM" => (0..4).try_fold(0x8000, |imm, lane| {
            next(cursor, 3).map(|source| imm | source << (2 * lane))
        })?,
        "BROADCAST" => {
            group(cursor, 32).and_then(|size| Ok(masks(32 - size, next(cursor, size - 1)?, 0)))?
        }
        "SWAP" => masks(31, 0, group(cursor, 16)?),
        "REVERSE" => masks(31, 0, group(cursor, 32)? - 1),
        "ROTATE" => 0xc000 | next(cursor, 1)? << 10 | next(cursor, 31)? << 5,
        "FFT" => 0xe000 | next(cursor, 31)?,
        _ => {
            cursor.expect(",")?;
            let (start, pattern) = (*cursor, cursor.name());
            let bit = |letter| {
                [
                    ('0', 0),
                    ('1', masks(0, 1, 0)),
                    ('p', 1),
                    ('i', masks(1, 0, 1)),
                ]
                .into_iter()
                .find(|bit| bit.0 == letter)
            };
            let imm = (pattern.len() == 5).then(|| {
                pattern
                    .chars()
                    .try_fold(0, |imm, letter| Some(imm << 1 | bit(letter)?.1))
            });
            imm.flatten()
                .ok_or_else(|| start.error("expected five of the letters 0, 1, p and i"))?
        }
    };
    cursor.expect(")").map(|()| imm)
}
