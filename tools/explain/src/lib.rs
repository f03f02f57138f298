//! Tells why a shader compiled as it did, in the shader's own terms.
//!
//! It watches an ordinary compile and changes nothing in it. Each line of assembly leads back to a
//! machine instruction, that to a NIR value, and that to a place in the input.

mod assembly;
mod divergence;
mod graphics;
mod graphs;
mod images;
mod loops;
mod module;
mod occupancy;
mod origins;
mod page;
mod pressure;
mod record;
mod source;
mod spills;
mod table;
mod waterfalls;

pub use graphs::graphviz;

use shc::research::machine::Temp;
use shc::research::nir::Value;
use shc::{Binary, Diagnostic, Error, Input, Options};

/// One compile, with all that is needed to answer questions about it.
pub struct Explanation {
    options: Options,
    binary: Binary,
    record: record::Record,
    source: source::Source,
    assembly: Vec<assembly::Line>,
}

impl Explanation {
    /// `text` is what a NIR input was parsed from.
    pub fn new(input: Input, text: &str, options: &Options) -> Result<Self, Error> {
        if matches!(input, Input::MachineText(_)) {
            return Err(Diagnostic::new(
                "machine IR has no source to explain it by: give the NIR or SPIR-V",
            )
            .into());
        }
        let (record, binary) = record::Record::of(input, options)?;
        let source = match input {
            Input::Spirv(module) => source::Source::of_module(module, &record.read.source_map),
            _ => source::Source::of_nir(text),
        };
        let assembly = assembly::lines(&binary, &record);
        Ok(Self {
            options: options.clone(),
            binary,
            record,
            source,
            assembly,
        })
    }

    /// Occupancy, register pressure, spills, helper lanes, images and loops. A table has at most
    /// `rows` rows.
    pub fn report(&self, title: &str, rows: usize) -> String {
        let title = table::printable(title);
        let config = self.binary.config;
        let size = self.binary.statistics.instructions;
        let mut heading = format!("{title}: {size} instructions for {config}\n");
        heading.extend(
            self.binary
                .assumptions
                .iter()
                .map(|assumption| format!("Not for launching: {assumption}.\n")),
        );
        let mut sections = vec![
            heading,
            self.occupancy(),
            self.pressure(rows),
            self.spills(rows),
        ];
        sections.extend(self.graphics(rows));
        sections.extend(self.images(rows));
        sections.extend(self.waterfalls(rows));
        sections.push(self.loops(rows));
        sections.join("\n")
    }

    /// A value's name, place, op and line of source: the last columns of most tables.
    fn describe(&self, value: Value) -> [String; 4] {
        self.source.describe(&self.record.lowered, value)
    }

    /// A descriptor is called so, since the op that loads it does not tell.
    fn describe_temp(&self, temp: Temp) -> [String; 4] {
        let [name, place, op, text] = self.describe_origin(temp);
        let descriptor = self.record.descriptors.get(&temp);
        let op = descriptor.map_or(op, |kind| kind.name().into());
        [name, place, op, text]
    }

    fn describe_origin(&self, temp: Temp) -> [String; 4] {
        let origins = &self.record.origins;
        match (origins.argument(temp), origins.of_temp(temp)) {
            (Some(arg), _) => [
                arg.to_string(),
                String::new(),
                "argument".into(),
                String::new(),
            ],
            (None, Some(value)) => self.describe(value),
            (None, None)
                if self.record.allocated.temps[temp].file == shc::research::machine::File::Mask =>
            {
                [
                    String::new(),
                    String::new(),
                    "lane mask".into(),
                    String::new(),
                ]
            }
            (None, None) => [
                String::new(),
                String::new(),
                "temporary".into(),
                String::new(),
            ],
        }
    }
}
