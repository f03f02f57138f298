//! Copies of the program from the stages that an explanation draws on.

use crate::graphics::HelperStretch;
use crate::images::Descriptor;
use crate::origins::Origins;
use shc::research::machine::{PerBank, Program, Temp};
use shc::research::{Code, Insides, Liveness};
use shc::{Binary, Compiler, Error, Input, Options, Shader};
use shc_support::HashMap;

#[derive(Default)]
pub struct Record {
    pub read: Shader,
    /// What selection was given.
    pub lowered: Shader,
    /// The registers that the program needed before the scheduler moved anything.
    pub unscheduled_demand: PerBank<u32>,
    /// What the spiller was given, and its liveness.
    pub scheduled: Program,
    pub liveness: Liveness,
    pub allocated: Program,
    /// What was emitted.
    pub finished: Program,
    pub code: Code,
    pub origins: Origins,
    pub helpers: HelperStretch,
    /// The temps of `scheduled` and of `allocated` that are read as descriptors.
    pub descriptors: HashMap<Temp, Descriptor>,
}

impl Record {
    pub fn of(input: Input, options: &Options) -> Result<(Self, Binary), Error> {
        let mut record = Self::default();
        let binary = Compiler::new()
            .compile_inspected(input, options, &mut |pass, state| record.note(pass, state))?;
        record.liveness.compute(&mut record.scheduled);
        Descriptor::find(&record.scheduled, &mut record.descriptors);
        Descriptor::find(&record.allocated, &mut record.descriptors);
        Ok((record, binary))
    }

    fn note(&mut self, pass: &str, state: Insides) {
        match pass {
            "read" => self.read = state.shader.clone(),
            "select" => {
                self.lowered = state.shader.clone();
                self.origins = Origins::of_selection(state);
                self.helpers = HelperStretch::of(state.program, &self.origins);
            }
            // The later two may be left out.
            "exec" | "dead-code" | "schedule" => {
                self.origins.inherit(state.program);
                self.scheduled = state.program.clone();
                if pass != "schedule" {
                    self.liveness.compute(&mut self.scheduled);
                    self.unscheduled_demand = self.liveness.demand;
                }
            }
            "allocate" => {
                self.origins.inherit(state.program);
                self.allocated = state.program.clone();
            }
            "expand" => self.origins.note_expansion(state.expansion),
            "emit" => (self.finished, self.code) = (state.program.clone(), state.code.clone()),
            _ => {}
        }
    }
}
