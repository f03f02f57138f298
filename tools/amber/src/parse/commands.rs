//! The statements that act: `RUN`, `COPY`, `EXPECT` and `REPEAT`.

use super::words::{Parsed, Word};
use super::{Named, Parser, STATEMENTS, needs_graphics, needs_images};
use crate::script::{Check, Command, Comparator, Step, Tolerance};
use shc_support::Diagnostic;

const MAX_COMMANDS: u64 = 1_000_000;
/// What Vulkan guarantees along each axis.
const MAX_GROUPS: u32 = 65_535;
const COMPARATORS: &str = "EQ, NE, LT, LE, GT or GE";

impl Parser<'_> {
    pub(super) fn step(&mut self, word: Word) -> Parsed {
        let mut step = Step {
            times: 1,
            commands: Vec::new(),
        };
        if word.text == "REPEAT" {
            step.times = self.words.count("a count", u32::MAX)?;
            self.words.end_line()?;
            while let Some(inner) = self.words.in_block(word)? {
                step.commands
                    .push(self.command(inner, "RUN, EXPECT, COPY or END")?);
                self.words.end_line()?;
            }
        } else {
            step.commands.push(self.command(word, STATEMENTS)?);
        }
        self.command_count += u64::from(step.times) * step.commands.len() as u64;
        if self.command_count > MAX_COMMANDS {
            return Err(word.error(format!(
                "the script is over the limit of {MAX_COMMANDS} commands, repeats included"
            )));
        }
        if step.times > 0 && !step.commands.is_empty() {
            self.script.steps.push(step);
        }
        Ok(())
    }

    pub(super) fn check_that_it_can_fail(&self) -> Parsed {
        let commands = || self.script.steps.iter().flat_map(|step| &step.commands);
        if !commands()
            .any(|command| matches!(command, Command::Run { groups, .. } if !groups.contains(&0)))
        {
            return Err(Diagnostic::new(
                "the script runs nothing: it needs a RUN of at least one workgroup",
            ));
        }
        if !commands().any(|command| matches!(command, Command::Expect { .. })) {
            return Err(Diagnostic::new(
                "the script expects nothing: it needs an EXPECT",
            ));
        }
        Ok(())
    }

    fn command(&mut self, word: Word, wanted: &str) -> Parsed<Command> {
        match word.text {
            "RUN" => {
                self.words.take("TIMED_EXECUTION");
                let pipeline = self.reference(Named::Pipeline)?;
                let mut along_axis = || self.words.count("a number of workgroups", MAX_GROUPS);
                Ok(Command::Run {
                    at: word.at,
                    pipeline,
                    groups: [along_axis()?, along_axis()?, along_axis()?],
                })
            }
            "COPY" => {
                let from = self.reference(Named::Buffer)?;
                self.words.keyword("TO")?;
                Ok(Command::Copy {
                    from,
                    to: self.buffer_as_large_as(from)?,
                })
            }
            "EXPECT" => {
                let buffer = self.reference(Named::Buffer)?;
                Ok(Command::Expect {
                    buffer,
                    check: self.check(word.at, buffer)?,
                })
            }
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => Err(needs_graphics(word)),
            _ => Err(word.is_not(wanted)),
        }
    }

    fn buffer_as_large_as(&mut self, first: usize) -> Parsed<usize> {
        let name = self.words.need("the name of a buffer")?;
        let second = self.look_up(Named::Buffer, name)?;
        let [a, b] = [first, second].map(|index| &self.script.buffers[index]);
        if a.data.len() != b.data.len() {
            let a = (a.name, a.data.len());
            let b = (b.name, b.data.len());
            return Err(name.error(format!(
                "`{}` has {} bytes, but `{}` has {}",
                a.0, a.1, b.0, b.1
            )));
        }
        Ok(second)
    }

    fn check(&mut self, at: usize, buffer: usize) -> Parsed<Check> {
        let word = self.words.need("IDX, EQ_BUFFER or RMSE_BUFFER")?;
        match word.text {
            "IDX" => self.values(buffer),
            "EQ_BUFFER" => Ok(Check::SameAs {
                at,
                other: self.buffer_as_large_as(buffer)?,
            }),
            "RMSE_BUFFER" => {
                let other = self.buffer_as_large_as(buffer)?;
                if self.script.buffers[buffer].format != self.script.buffers[other].format {
                    return Err(word.error("RMSE_BUFFER compares buffers of one type"));
                }
                self.words.keyword("TOLERANCE")?;
                let word = self.words.need("a tolerance")?;
                match tolerance(word)? {
                    Tolerance::Absolute(limit) => Ok(Check::RootMeanSquare { at, other, limit }),
                    Tolerance::Percent(_) => {
                        Err(word.error("the tolerance of RMSE_BUFFER cannot be a percentage"))
                    }
                }
            }
            "EQ_HISTOGRAM_EMD_BUFFER" => Err(needs_images(word)),
            _ => Err(word.is_not("IDX, EQ_BUFFER or RMSE_BUFFER")),
        }
    }

    fn values(&mut self, buffer: usize) -> Parsed<Check> {
        let offset = self.words.count("a byte offset", u32::MAX)? as usize;
        let mut tolerances = Vec::new();
        if self.words.take("TOLERANCE") {
            tolerances.push(tolerance(self.words.need("a tolerance")?)?);
            while let Some(Ok(next)) = self.words.peek().map(tolerance) {
                tolerances.push(next);
                self.words.word();
            }
        }
        let word = self.words.need(COMPARATORS)?;
        let comparator = match word.text {
            "EQ" => Comparator::Eq,
            "NE" => Comparator::Ne,
            "LT" => Comparator::Lt,
            "LE" => Comparator::Le,
            "GT" => Comparator::Gt,
            "GE" => Comparator::Ge,
            _ if self.words.peek().is_some_and(|next| next.text == "SIZE") => {
                return Err(
                    word.error("this expectation is about pixels; shc supports only plain buffers")
                );
            }
            _ => return Err(word.is_not(COMPARATORS)),
        };
        if comparator != Comparator::Eq && !tolerances.is_empty() {
            return Err(word.error("TOLERANCE goes only with EQ"));
        }
        let buffer = &self.script.buffers[buffer];
        let format = buffer.format;
        let length = buffer.data.len();
        let mut values = Vec::new();
        let mut next = Some(self.words.need("a value")?);
        while let Some(word) = next {
            let place = offset.saturating_add(format.offset(values.len()));
            if place.saturating_add(format.scalar.bytes) > length {
                let name = buffer.name;
                return Err(word.error(format!(
                    "this value lies at byte {place}, but `{name}` has {length} bytes"
                )));
            }
            values.push((word.at, word.bits(format.scalar)?));
            next = self.words.word();
        }
        Ok(Check::Values {
            offset,
            comparator,
            tolerances,
            values,
        })
    }
}

fn tolerance(word: Word) -> Parsed<Tolerance> {
    let (number, kind): (_, fn(f64) -> Tolerance) = match word.text.strip_suffix('%') {
        Some(number) => (number, Tolerance::Percent),
        None => (word.text, Tolerance::Absolute),
    };
    let number = number
        .parse()
        .ok()
        .filter(|number| (0.0..f64::INFINITY).contains(number));
    number
        .map(kind)
        .ok_or_else(|| word.is_not("a tolerance such as `0.01` or `2%`"))
}
