//! Expanded text, and the way back from each of its bytes to a line that somebody wrote.

use shc_support::Diagnostic;
use std::cell::OnceCell;
use std::rc::Rc;

use crate::text::cursor::{self, Cursor};

/// A message names this many of the expansions that it lies in, and the outermost.
const MAX_NOTES: usize = 8;

/// A listing, or a file that one includes.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// Its contents.
    pub text: String,
}

pub(super) struct File {
    pub source: SourceFile,
    /// The text with blanks for its comments.
    pub clean: String,
    line_starts: OnceCell<Vec<usize>>,
}

/// A byte of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub file: usize,
    pub offset: usize,
}

/// One use of a macro, one repetition or one inclusion.
pub(super) struct Call {
    pub kind: CallKind,
    pub place: Place,
    /// The call that it lies in.
    pub parent: Option<usize>,
}

pub(super) enum CallKind {
    Macro(Rc<str>),
    /// Counted from 0.
    Repetition(u64),
    Inclusion,
}

/// A line without its comments, and with values in place of parameters.
#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub place: Place,
    pub call: Option<usize>,
    /// Its length with its line end, if it has come straight from its file.
    pub verbatim_bytes: Option<usize>,
}

impl Line {
    /// Its offsets count from the start of the line.
    pub fn cursor(&self) -> Cursor<'_> {
        cursor::line(&self.text)
    }
}

/// A run of the expanded text: one line that was rewritten, or any number that were not.
struct Run {
    start: usize,
    place: Place,
    call: Option<usize>,
    is_verbatim: bool,
}

/// A listing with its macros, repetitions, conditions and inclusions carried out.
#[derive(Default)]
pub struct Expansion {
    text: String,
    runs: Vec<Run>,
    pub(super) files: Vec<File>,
    pub(super) calls: Vec<Call>,
    pub(super) warnings: Vec<String>,
}

impl Expansion {
    /// What the assembler is given. The offsets that the other methods take are in this text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the listing's `.warning` directives say, each with its place.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// `file:line:column` of what became this byte.
    pub fn position(&self, offset: usize) -> String {
        match self.run_at(offset) {
            Some(run) => self.name_place(self.origin(run, offset)),
            None => self.files[0].source.name.clone(),
        }
    }

    /// The fault at its line in its file, followed by its [`notes`](Self::notes).
    pub fn render(&self, fault: &Diagnostic) -> String {
        let Some((offset, run)) = fault
            .offset
            .and_then(|offset| Some((offset, self.run_at(offset)?)))
        else {
            return Diagnostic::new(&fault.message).render(&self.files[0].source.name, "");
        };
        let place = self.origin(run, offset);
        let SourceFile { name, text } = &self.files[place.file].source;
        let mut message = Diagnostic::at(place.offset, &fault.message).render(name, text);
        if let Some((written, expanded)) = self
            .rewriting(run)
            .filter(|(written, expanded)| !written.starts_with(expanded))
        {
            let indentation = written.len() - written.trim_start().len();
            let start = self.name_place(Place {
                offset: run.place.offset + indentation,
                ..place
            });
            let shown: String = expanded
                .trim()
                .chars()
                .filter(|c| !c.is_control())
                .take(200)
                .collect();
            message += &format!("\n{start}: note: the line expands to `{shown}`");
        }
        message + &self.notes(offset)
    }

    /// A line for each expansion that this byte lies in, from the inside out. Each starts with
    /// `\n`.
    pub fn notes(&self, offset: usize) -> String {
        let innermost = self.run_at(offset).and_then(|run| run.call);
        let calls: Vec<usize> =
            std::iter::successors(innermost, |&call| self.calls[call].parent).collect();
        let note = |&call: &usize| {
            let what = match &self.calls[call].kind {
                CallKind::Macro(name) => format!("in this use of {}", cursor::quoted(name)),
                CallKind::Repetition(index) => format!("in repetition {} of this block", index + 1),
                CallKind::Inclusion => "in the file that is included here".into(),
            };
            format!(
                "\n{}: note: {what}",
                self.name_place(self.calls[call].place)
            )
        };
        let (inner, outer) = calls.split_at(calls.len().min(MAX_NOTES));
        inner.iter().chain(outer.last()).map(note).collect()
    }

    /// Returns the file's index, or the rendered fault of a comment that never ends.
    pub(super) fn add_file(&mut self, source: SourceFile) -> Result<usize, String> {
        let clean = cursor::without_comments(&source.text)
            .map_err(|fault| fault.render(&source.name, &source.text))?;
        self.files.push(File {
            source,
            clean,
            line_starts: OnceCell::new(),
        });
        Ok(self.files.len() - 1)
    }

    /// Appends a line, and returns where it starts.
    pub(super) fn push(&mut self, line: &Line) -> usize {
        let start = self.text.len();
        let is_verbatim = line.verbatim_bytes.is_some();
        let continues = |run: &Run| {
            let next = Place {
                offset: run.place.offset + (start - run.start),
                ..run.place
            };
            run.is_verbatim && is_verbatim && run.call == line.call && next == line.place
        };
        if !self.runs.last().is_some_and(continues) {
            self.runs.push(Run {
                start,
                place: line.place,
                call: line.call,
                is_verbatim,
            });
        }
        // Comments are kept where they can be: one may declare the target, and metadata has none.
        let text = match line.verbatim_bytes {
            Some(bytes) => &self.files[line.place.file].source.text[line.place.offset..][..bytes],
            None => &line.text,
        };
        self.text.push_str(text);
        if !text.ends_with(['\n', '\r']) {
            self.text.push('\n');
        }
        start
    }

    /// `file:line:column`
    pub(super) fn name_place(&self, place: Place) -> String {
        let File {
            source: SourceFile { name, text },
            line_starts,
            ..
        } = &self.files[place.file];
        let starts = line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        });
        let offset = text.floor_char_boundary(place.offset);
        let line = starts.partition_point(|&start| start <= offset);
        let column = text[starts[line - 1]..offset].chars().count() + 1;
        format!("{name}:{line}:{column}")
    }

    fn run_at(&self, offset: usize) -> Option<&Run> {
        self.runs[..self.runs.partition_point(|run| run.start <= offset)].last()
    }

    /// The line as it was written and as it came out, unless the run is verbatim.
    fn rewriting(&self, run: &Run) -> Option<(&str, &str)> {
        let written = &self.files[run.place.file].clean[run.place.offset..];
        Some((
            written.lines().next()?,
            self.text[run.start..].lines().next()?,
        ))
        .filter(|_| !run.is_verbatim)
    }

    /// A byte between the first and the last substitution of its line is put down to the first.
    fn origin(&self, run: &Run, offset: usize) -> Place {
        let mut column = offset - run.start;
        if let Some((written, expanded)) = self.rewriting(run) {
            let is_same = |(a, b): &(u8, u8)| a == b;
            let same_start = written
                .bytes()
                .zip(expanded.bytes())
                .take_while(is_same)
                .count();
            let same_end = written
                .bytes()
                .rev()
                .zip(expanded.bytes().rev())
                .take_while(is_same)
                .count();
            let from_end = expanded.len().saturating_sub(column);
            if column > same_start {
                column = if from_end <= same_end {
                    written.len() - from_end
                } else {
                    same_start
                };
            }
        }
        Place {
            offset: run.place.offset + column,
            ..run.place
        }
    }
}
