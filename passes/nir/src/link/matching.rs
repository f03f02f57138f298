//! Whether an input has an output of its type.
//!
//! As Vulkan has it, an output need only be declared, and may have more components than the input.
//! Signed and unsigned integers pass for each other, since their bits arrive unchanged.

use super::outputs::{Outputs, input_of};
use crate::analysis::Liveness;
use shc_abi::{ShaderStage, Varying};
use shc_nir::*;
use shc_support::Diagnostic;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Scalar {
    bits: u8,
    is_float: bool,
}

impl Scalar {
    fn new(bits: u8, kind: TexelKind) -> Self {
        Self {
            bits,
            is_float: kind == TexelKind::Float,
        }
    }

    /// That of the variable which covers a component.
    fn declared(variables: &[Declared], location: u8, component: u8) -> Option<Self> {
        let covers = |variable: &&Declared| {
            let components = variable.component..variable.component + variable.components;
            variable.location == location && components.contains(&component)
        };
        let variable = variables.iter().find(covers)?;
        Some(Self::new(variable.bits, variable.kind))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_float { "float" } else { "integer" };
        write!(f, "a {}-bit {kind}", self.bits)
    }
}

/// Passes any instruction that does not read a location.
pub fn check(read: &Inst, fragment: &Info, outputs: &Outputs) -> Result<(), Diagnostic> {
    let Some(io) = input_of(read) else {
        return Ok(());
    };
    let Location::Varying(Varying::Location(location)) = io.location else {
        return Ok(());
    };
    let component = io.component;
    let declared_input = Scalar::declared(&fragment.inputs, location, component);
    let declared_output = Scalar::declared(&outputs.declared, location, component);
    let written = outputs.written(io, fragment);
    // NIR need not declare its variables, and then only the sizes can differ.
    let (input, output) = match (declared_input, declared_output) {
        (Some(input), Some(output)) => (input, Some(output)),
        _ => {
            let written = written.map(|written| Scalar::new(written.bits, io.kind));
            (
                Scalar::new(read.ty.bits, io.kind),
                written.or(declared_output),
            )
        }
    };
    let mismatch = Mismatch {
        stages: [outputs.stage, fragment.shader_stage],
        location,
        component,
    };
    mismatch.report(read, input, output)
}

/// The same for what a tessellation or a geometry shader reads of the stage before it. Only NIR
/// that declares its variables is checked. The error's offset is one of the later shader's.
pub fn check_neighbours(earlier: &Shader, later: &Shader) -> Result<(), Diagnostic> {
    let function = &later.main;
    let mut live = Liveness::default();
    live.compute(function);
    for value in function.values().filter(|&value| live.is_live(value)) {
        let read = &function[value];
        if let (Op::LoadPerVertexInput | Op::LoadPatchInput, Attrs::Io(io)) = (read.op, read.attrs)
            && let Location::Varying(Varying::Location(location)) | Location::Patch(location) =
                io.location
            && let Some(input) = Scalar::declared(&later.info.inputs, location, io.component)
        {
            let mismatch = Mismatch {
                stages: [earlier.info.shader_stage, later.info.shader_stage],
                location,
                component: io.component,
            };
            let output = Scalar::declared(&earlier.info.outputs, location, io.component);
            mismatch.report(read, input, output)?;
        }
    }
    Ok(())
}

/// A place at which two stages may disagree.
struct Mismatch {
    stages: [ShaderStage; 2],
    location: u8,
    component: u8,
}

impl Mismatch {
    fn report(&self, read: &Inst, input: Scalar, output: Option<Scalar>) -> Result<(), Diagnostic> {
        let [writer, reader] = self.stages;
        let place = format_args!("component {} of location {}", self.component, self.location);
        let cause = match output {
            Some(output) if output == input => return Ok(()),
            Some(output) => format!(
                "the {reader} shader reads {place} as {input}, but the {writer} shader writes {output}"
            ),
            None => {
                format!(
                    "the {reader} shader reads {place}, for which the {writer} shader has no output"
                )
            }
        };
        Err(Diagnostic::at(read.source as usize, cause))
    }
}
