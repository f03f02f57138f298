//! Keeps a script true while its shader is changed: the reference interpreter says what it must now
//! expect.

use crate::expect::verify;
use crate::run::{Engine, Options};
use crate::script::{Check, Comparator, Language, Script};
use shc_isa::Config;
use shc_support::Diagnostic;
use std::collections::BTreeMap;
use std::ops::Range;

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

    /// For each value after an `EQ`, by its place, what it is and what the interpreter finds.
    fn observe(&self, config: Config, options: &Options) -> Option<BTreeMap<usize, [u64; 2]>> {
        let mut seen = BTreeMap::new();
        let report = self.run_checking(config, options, &mut |contents, buffer, check| {
            let Check::Values {
                offset,
                comparator: Comparator::Eq,
                values,
                ..
            } = check
            else {
                return verify(self, contents, buffer, check);
            };
            let format = self.buffers[buffer].format;
            for (index, &(at, wanted)) in values.iter().enumerate() {
                let pair = [
                    wanted,
                    format
                        .scalar
                        .read(&contents[buffer], offset + format.offset(index)),
                ];
                if seen.insert(at, pair).is_some_and(|earlier| earlier != pair) {
                    return Err(Diagnostic::at(at, "the value differs between repeats"));
                }
            }
            Ok(())
        });
        report.passed().then_some(seen)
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
    let seen = script.observe(config, &options)?;
    for other in [!shc_nir::UNSPECIFIED, 0] {
        options.interpreter.unspecified = other;
        if script.observe(config, &options)? != seen {
            return None;
        }
    }
    let mut restated = String::new();
    let mut copied = 0;
    for (at, [_, found]) in seen
        .into_iter()
        .filter(|(_, [wanted, found])| wanted != found)
    {
        restated += &format!("{}{found:#x}", &text[copied..at]);
        copied = text[at..]
            .find(|c: char| c.is_whitespace() || c == '#' || c == '\\')
            .map_or(text.len(), |end| at + end);
    }
    Some(restated + &text[copied..])
}
