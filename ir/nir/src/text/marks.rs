//! Reads the marks that Mesa 26 prints as comments: after an ALU op, and before the brace of an
//! `if` or a `loop`.

use super::cursor::{Cursor, Parsed, shown};
use super::spelling;
use crate::{Flags, Hint};
use shc_support::Diagnostic;

/// Mesa prints only the first ban that holds, so each stands for all three.
const BANS: [&[u8]; 4] = [b"exact", b"no-contract", b"no-reassoc", b"no-transform"];

const PRESERVED: [(&str, Flags); 3] = [
    ("sz", Flags::PRESERVE_SIGNED_ZERO),
    ("inf", Flags::PRESERVE_INFINITY),
    ("nan", Flags::PRESERVE_NAN),
];

/// The flags of a comment such as `// exact, preserve:sz,inf`, if one follows.
///
/// People write comments here too. So unless `is_required`, a comment counts only if it has the
/// form of marks.
#[inline]
pub fn float_controls(mut cursor: Cursor, is_required: bool) -> Parsed<Flags> {
    if !cursor.eat_text(b"//") || !(is_required || has_form_of_marks(cursor)) {
        return Ok(Flags::empty());
    }
    let mut flags = Flags::empty();
    let mut lists_preserved = false;
    while !ends_marks(cursor) {
        let start = cursor;
        let word = cursor.key();
        if word == b"preserve" && cursor.eat(b':') {
            lists_preserved = true;
            continue;
        }
        flags |= match spelling::find(&PRESERVED, word) {
            Some(flag) if lists_preserved => flag,
            _ if BANS.contains(&word) => Flags::EXACT,
            _ => return Err(unknown_float_control(start)),
        };
        cursor.eat(b',');
    }
    Ok(flags)
}

/// A remark may follow the marks, as a comment of its own.
fn ends_marks(mut cursor: Cursor) -> bool {
    cursor.skip_comments();
    cursor.at_line_end()
}

/// Whether a comment is single words between commas, with a mark among them.
fn has_form_of_marks(mut cursor: Cursor) -> bool {
    let mut has_mark = false;
    loop {
        let word = cursor.key();
        let has_colon = cursor.eat(b':');
        has_mark |= BANS.contains(&word) || (word == b"preserve" && has_colon);
        if !has_colon && !cursor.eat(b',') {
            return has_mark && ends_marks(cursor);
        }
    }
}

#[cold]
fn unknown_float_control(mut cursor: Cursor) -> Diagnostic {
    let at = cursor.at;
    let mark = shown(cursor.take_while(|byte| !matches!(byte, b',' | b' ' | b'\n')));
    let message = format!(
        "unsupported mark `{mark}`, which may change the result; if it is a remark, start it with `#`"
    );
    Diagnostic::at(at, message)
}

/// The hint of `loop  // unroll {`. The cursor stops at the brace.
pub fn loop_control(cursor: &mut Cursor) -> Parsed<Hint> {
    let hints = [("unroll", Hint::Unroll), ("don't unroll", Hint::DontUnroll)];
    Ok(control(cursor, "a `loop`", &hints)?.unwrap_or(Hint::None))
}

/// Passes the hint of `if %1  // flatten {`. None changes a result, and shc weighs each branch
/// itself.
pub fn skip_selection_control(cursor: &mut Cursor) -> Parsed<()> {
    control(
        cursor,
        "an `if`",
        &[
            ("flatten", ()),
            ("don't flatten", ()),
            ("divergent always taken", ()),
        ],
    )
    .map(drop)
}

/// A comment is a mark if it holds the construct's brace. A person's comment has the brace on a
/// later line.
fn control<T: Copy>(
    cursor: &mut Cursor,
    construct: &str,
    known: &[(&str, T)],
) -> Parsed<Option<T>> {
    let mut comment = *cursor;
    if !comment.eat_text(b"//") {
        return Ok(None);
    }
    let at = comment.at;
    let text = comment.take_while(|byte| !matches!(byte, b'{' | b'\n'));
    let mut after_comment = *cursor;
    after_comment.skip_blank_lines();
    if comment.at_line_end() || after_comment.peek() == b'{' {
        return Ok(None);
    }
    *cursor = comment;
    let words: Vec<_> = text
        .split(|&byte| byte == b' ')
        .filter(|word| !word.is_empty())
        .collect();
    let mark = words.join(&b' ');
    let unknown = || {
        Diagnostic::at(
            at,
            format!("unsupported mark `{}` on {construct}", shown(&mark)),
        )
    };
    spelling::find(known, &mark).map(Some).ok_or_else(unknown)
}
