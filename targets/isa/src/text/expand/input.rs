//! The stack of files and bodies that lines are read from, and the limits on it.

use super::macros::Bindings;
use super::origins::{Call, CallKind, Expansion, Line, Place};
use std::rc::Rc;

/// Macros, repetitions and inclusions within each other.
const MAX_DEPTH: usize = 100;
/// The lines and the bytes that all of them together may bring.
pub const MAX_LINES: usize = 1_000_000;
const MAX_BYTES: usize = 64 << 20;

pub enum Source {
    File(Place),
    Body(Body),
}

/// A use of a macro, or a block that is being repeated.
pub struct Body {
    lines: Rc<[Line]>,
    next: usize,
    bindings: Bindings,
    rounds: Rounds,
}

pub enum Rounds {
    /// A macro's.
    One,
    /// Those of a `.rept`.
    Count(u64),
    /// One for each value of the parameter of an `.irp`.
    Values(Vec<String>),
}

impl Rounds {
    pub fn count(&self) -> u64 {
        match self {
            Self::One => 1,
            Self::Count(count) => *count,
            Self::Values(values) => values.len() as u64,
        }
    }
}

impl Body {
    pub fn new(lines: Rc<[Line]>, bindings: Bindings, rounds: Rounds) -> Self {
        let mut body = Self {
            lines,
            next: 0,
            bindings,
            rounds,
        };
        body.bind_value();
        body
    }

    fn bind_value(&mut self) {
        if let Rounds::Values(values) = &mut self.rounds {
            self.bindings
                .arguments
                .insert(0, std::mem::take(&mut values[self.bindings.count as usize]));
        }
    }
}

pub struct Frame {
    pub source: Source,
    pub call: Option<usize>,
    /// How many conditions were open before it.
    pub outer_conditions: usize,
}

impl Frame {
    /// Goes back to the first line of a repeated block, if it has a round left.
    pub fn repeat(&mut self, expansion: &mut Expansion) -> bool {
        let (Source::Body(body), Some(call)) = (&mut self.source, self.call) else {
            return false;
        };
        if body.bindings.count + 1 >= body.rounds.count() {
            return false;
        }
        body.bindings.count += 1;
        body.next = 0;
        body.bind_value();
        self.call = Some(expansion.calls.len());
        expansion.calls.push(Call {
            kind: CallKind::Repetition(body.bindings.count),
            ..expansion.calls[call]
        });
        true
    }
}

/// A limit has been passed. It holds the message.
pub struct Runaway(pub String);

pub struct Input {
    /// The listing itself is the first.
    pub frames: Vec<Frame>,
    lines_left: usize,
    bytes_left: usize,
}

impl Input {
    pub fn new() -> Self {
        Self {
            frames: Vec::new(),
            lines_left: MAX_LINES,
            bytes_left: MAX_BYTES,
        }
    }

    pub fn enter(&mut self, frame: Frame) -> Result<(), Runaway> {
        if self.frames.len() > MAX_DEPTH {
            return Err(Runaway(format!(
                "macros, repetitions and inclusions are nested more than {MAX_DEPTH} deep"
            )));
        }
        if let Source::Body(body) = &frame.source
            && body.rounds.count().saturating_mul(body.lines.len() as u64) > self.lines_left as u64
        {
            return Err(too_many_lines());
        }
        self.frames.push(frame);
        Ok(())
    }

    pub fn spend(&mut self, lines: usize, bytes: usize) -> Result<(), Runaway> {
        self.lines_left = self
            .lines_left
            .checked_sub(lines)
            .ok_or_else(too_many_lines)?;
        self.bytes_left = self
            .bytes_left
            .checked_sub(bytes)
            .ok_or_else(too_many_bytes)?;
        Ok(())
    }

    /// The next line of the innermost file, or of the innermost body's round.
    pub fn line(&mut self, expansion: &Expansion) -> Result<Option<Line>, Runaway> {
        let is_nested = self.frames.len() > 1;
        let Some(Frame { source, call, .. }) = self.frames.last_mut() else {
            return Ok(None);
        };
        let (line, bytes) = match source {
            // An included file's bytes are spent when it is entered.
            Source::File(place) => (file_line(place, *call, expansion), 0),
            Source::Body(body) => {
                let Some(written) = body.lines.get(body.next) else {
                    return Ok(None);
                };
                body.next += 1;
                let text = body
                    .bindings
                    .substitute(&written.text, self.bytes_left)
                    .ok_or_else(too_many_bytes)?;
                let bytes = text.len().max(written.text.len());
                (
                    Some(Line {
                        text,
                        place: written.place,
                        call: *call,
                        verbatim_bytes: None,
                    }),
                    bytes,
                )
            }
        };
        self.spend(usize::from(is_nested && line.is_some()), bytes)?;
        Ok(line)
    }
}

fn file_line(next: &mut Place, call: Option<usize>, expansion: &Expansion) -> Option<Line> {
    let place = *next;
    let file = &expansion.files[place.file];
    let with_end = file.clean[place.offset..].split_inclusive('\n').next()?;
    let text = with_end.trim_end_matches('\n');
    let is_crlf = file.source.text.as_bytes()[place.offset + text.len()..].starts_with(b"\r\n");
    let bytes = with_end.len() + usize::from(is_crlf);
    next.offset += bytes;
    Some(Line {
        text: text.into(),
        place,
        call,
        verbatim_bytes: Some(bytes),
    })
}

fn too_many_lines() -> Runaway {
    Runaway(format!(
        "macros, repetitions and inclusions come to more than the limit of {MAX_LINES} lines"
    ))
}

fn too_many_bytes() -> Runaway {
    Runaway(format!(
        "macros, repetitions and inclusions come to more than the limit of {} MiB",
        MAX_BYTES >> 20
    ))
}
