//! Keeps a script true while its shader is changed: the reference interpreter or another device
//! says what it must now expect.

use crate::device::Device;
use crate::expect::verify;
use crate::format::{Number, Scalar};
use crate::run::{Engine, Judge, Options, Report};
use crate::script::{Check, Comparator, Language, Script};
use shc_isa::Config;
use shc_support::Diagnostic;
use std::collections::BTreeMap;
use std::ops::Range;

/// A value after an `EQ`.
#[derive(Clone, Copy, PartialEq)]
struct Observed {
    scalar: Scalar,
    wanted: u64,
    found: u64,
    is_exact: bool,
}

/// By their places in the text.
type Observations = BTreeMap<usize, Observed>;

impl Script<'_> {
    /// Where the text of each NIR shader lies in the script's.
    pub fn nir_shaders(&self) -> Vec<Range<usize>> {
        let nir = self
            .shaders
            .iter()
            .filter(|shader| shader.language == Language::Nir);
        nir.map(|shader| shader.text_at..shader.text_at + shader.text.len())
            .collect()
    }

    fn observe(&self, run: impl FnOnce(Judge) -> Report) -> Result<Observations, Diagnostic> {
        let mut seen = BTreeMap::new();
        let report = run(&mut |contents, buffer, check| {
            let Check::Values {
                format,
                offset,
                comparator: Comparator::Eq,
                tolerances,
                values,
            } = check
            else {
                return verify(self, contents, buffer, check);
            };
            for (index, &(at, wanted)) in values.iter().enumerate() {
                let scalar = format.scalar;
                let value = Observed {
                    scalar,
                    wanted,
                    found: scalar.read(&contents[buffer], offset + format.offset(index)),
                    is_exact: tolerances.is_empty(),
                };
                if seen
                    .insert(at, value)
                    .is_some_and(|earlier| earlier != value)
                {
                    return Err(Diagnostic::at(at, "the value differs between repeats"));
                }
            }
            Ok(())
        });
        let failure = report.failures.into_iter().next().or(report.skipped);
        failure.map_or(Ok(seen), Err)
    }
}

/// The script with the interpreter's results as the values of each `EXPECT ... EQ`.
///
/// There is none if a dispatch faults or takes over `step_limit` steps, if another kind of
/// expectation fails, or if an expected value changes with what unspecified results read as.
pub fn restate(text: &str, config: Config, step_limit: u64) -> Option<String> {
    let script = Script::parse(text).ok()?;
    let mut options = Options {
        engine: Engine::Interpreter,
        ..Options::default()
    };
    options.interpreter.step_limit = step_limit;
    let observe = |options: &Options| {
        let seen = script.observe(|judge| script.run_checking(config, options, judge));
        seen.ok()
    };
    let seen = observe(&options)?;
    for other in [!shc_nir::UNSPECIFIED, 0] {
        options.interpreter.unspecified = other;
        if observe(&options)? != seen {
            return None;
        }
    }
    Some(rewritten(text, seen, |value| format!("{:#x}", value.found)))
}

/// The script with another device's results as the values of each `EXPECT ... EQ`. They are in
/// decimal, and a float that has a tolerance is rounded to four places.
pub fn restate_on(text: &str, device: Device) -> Result<String, Diagnostic> {
    let script = Script::parse(text)?;
    let seen = script.observe(|judge| script.run_on_checking(device, judge))?;
    Ok(rewritten(text, seen, |value| {
        match value.scalar.decode(value.found) {
            Number::Integer(integer) => integer.to_string(),
            Number::Float(float) if value.is_exact => float.to_string(),
            Number::Float(float) => ((float * 1e4).round() / 1e4).to_string(),
        }
    }))
}

fn rewritten(text: &str, seen: Observations, spell: fn(Observed) -> String) -> String {
    let mut restated = String::new();
    let mut copied = 0;
    for (at, value) in seen.into_iter().filter(|(_, it)| it.wanted != it.found) {
        restated += &text[copied..at];
        restated += &spell(value);
        copied = text[at..]
            .find(|c: char| c.is_whitespace() || c == '#' || c == '\\')
            .map_or(text.len(), |end| at + end);
    }
    restated + &text[copied..]
}
