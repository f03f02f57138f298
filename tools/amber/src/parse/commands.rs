//! The statements that act: `RUN`, `COPY` and `REPEAT`, and the openings of the others.

use super::words::{Parsed, Word};
use super::{Named, Parser, STATEMENTS};
use crate::script::{Command, Step};
use shc_support::Diagnostic;

const MAX_COMMANDS: u64 = 1_000_000;
/// What Vulkan guarantees along each axis.
const MAX_GROUPS: u32 = 65_535;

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
                    .push(self.command(inner, "RUN, EXPECT, COPY, CLEAR or END")?);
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
        let runs = |command: &Command| match command {
            Command::Run { groups, .. } => !groups.contains(&0),
            command => matches!(command, Command::Draw { .. }),
        };
        if !commands().any(runs) {
            return Err(Diagnostic::new(
                "the script runs nothing: it needs a RUN of at least one workgroup, or a draw",
            ));
        }
        // A draw is worth running for its picture.
        let has_a_result =
            |it: &Command| matches!(it, Command::Expect { .. } | Command::Draw { .. });
        if !commands().any(has_a_result) {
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
                if let Some(graphics) = self.script.pipelines[pipeline].graphics.clone() {
                    return Ok(Command::Draw {
                        at: word.at,
                        pipeline,
                        drawing: Box::new(self.drawing(&graphics)?),
                    });
                }
                let mut along_axis = || self.words.count("a number of workgroups", MAX_GROUPS);
                Ok(Command::Run {
                    at: word.at,
                    pipeline,
                    groups: [along_axis()?, along_axis()?, along_axis()?],
                })
            }
            "COPY" => {
                let from = self.sized_buffer()?;
                self.words.keyword("TO")?;
                self.give_shape(from)?;
                Ok(Command::Copy {
                    from,
                    to: self.buffer_as_large_as(from)?,
                })
            }
            "EXPECT" => {
                let buffer = self.sized_buffer()?;
                Ok(Command::Expect {
                    buffer,
                    check: self.check(word.at, buffer)?,
                })
            }
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => self.clear(word),
            _ => Err(word.is_not(wanted)),
        }
    }

    /// If the next word names a buffer that has only a format, it gets the shape of `source`.
    fn give_shape(&mut self, source: usize) -> Parsed {
        let name = self.words.clone().need("the name of a buffer")?;
        let index = self.look_up(Named::Buffer, name)?;
        let [source, copy] = [source, index].map(|index| &self.script.buffers[index]);
        if !copy.data.is_empty() {
            return Ok(());
        }
        if source.texels != copy.texels {
            return Err(name.error(format!("`{}` has another format", source.name)));
        }
        let image = source.image;
        let bytes = source.data.len();
        self.reserve(name, bytes)?;
        self.script.buffers[index].image = image;
        self.script.buffers[index].data = vec![0; bytes];
        Ok(())
    }

    pub(super) fn buffer_as_large_as(&mut self, first: usize) -> Parsed<usize> {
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
}
