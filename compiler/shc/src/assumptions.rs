//! What a compile must assume of its input, so that the code can be read but not launched.

use crate::{Arg, ArgKind, Config, Diagnostic, Options, Shader, Target};
use shc_abi::{Interface, ShaderStage, Stage, check_args, check_graphics_args, delivered_args};
use shc_isa::Generation;
use shc_machine::{Program, Pseudo};
use shc_nir::{Attrs, BUFFER, Export, Function, Op, Value};
use std::fmt;

/// Something that the input does not say, or says otherwise, and on which the code depends.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Assumption {
    /// The shader reads launch arguments that no `args:` line describes, so their registers are
    /// invented.
    UnknownArguments,
    /// The arguments' registers are known, but not what each holds. The code is right, and RSRC2
    /// may not be.
    UnnamedArguments,
    /// The target cannot deliver the `args:` line, though another chip can.
    ForeignArguments {
        /// The argument at fault, and why.
        cause: String,
    },
    /// The NIR has a chip's descriptors or arguments built in, and no `target:` line.
    UnknownTarget,
    /// The NIR has a wave size built in, and no `wave_size:` line.
    UnknownWaveSize,
    /// The NIR has another chip's descriptors or arguments built in.
    OtherTarget(String),
    /// The NIR has another wave size built in.
    OtherWaveSize(u32),
    /// A driver's NIR exports a constant colour whose format nothing tells. The code is right, and
    /// `SPI_SHADER_COL_FORMAT` may not be.
    UnknownExportFormat,
    /// A driver's NIR of a merged stage does not say how large its groups and their LDS are. The
    /// code is right, and the registers are not.
    UnknownGroupSize,
    /// A driver's copy shader does not say what it exports. The code is right, and the registers
    /// may not be.
    UnknownOutputs,
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownArguments => {
                f.write_str("no `args:` line says what the launch arguments are, so their registers are assumed")
            }
            Self::UnnamedArguments => {
                f.write_str("some `args` are `unnamed`, so only the driver that made the NIR can set up a wave")
            }
            Self::ForeignArguments { cause } => write!(f, "the target is assumed to deliver the `args`, but {cause}"),
            Self::UnknownTarget => {
                f.write_str("no `target:` line says which chip the NIR was made for, so it is assumed to fit this one")
            }
            Self::UnknownWaveSize => {
                f.write_str("no `wave_size:` line says what the NIR was made for, so it is assumed to fit this size")
            }
            Self::OtherTarget(own) => {
                write!(f, "the NIR was made for {own}, whose descriptors and arguments are assumed to fit this chip")
            }
            Self::OtherWaveSize(own) => {
                write!(f, "the NIR was made for waves of {own} lanes, and is assumed to fit this size")
            }
            Self::UnknownGroupSize => {
                f.write_str("no `group_` lines say how large the driver makes the groups of this merged stage, so their size and their LDS are assumed")
            }
            Self::UnknownOutputs => {
                f.write_str("a copy shader without its geometry shader does not say what it exports, so that is assumed")
            }
            Self::UnknownExportFormat => {
                f.write_str("no state says which format a constant colour is exported in, so it is assumed from its bits")
            }
        }
    }
}

impl Assumption {
    /// Of NIR whose header is still the input's own.
    pub(crate) fn about_nir(shader: &Shader, options: &Options) -> Result<Vec<Self>, Diagnostic> {
        let info = &shader.info;
        let config = options.config;
        let functions = || shader.callees.iter().chain([&shader.main]);
        let lacks_args = info.args.is_none()
            && options.convention.args.is_empty()
            && functions().any(reads_launch_registers);
        let mut assumptions = Vec::from_iter(lacks_args.then_some(Self::UnknownArguments));

        // NIR that nothing has lowered fits any chip, and its header gives no more than defaults.
        let is_specialised = info.args.is_some() || info.after_pass.is_some() || lacks_args;
        let has_foreign_descriptor =
            || functions().any(|function| builds_foreign_descriptor(function, config.target));
        match &info.target {
            Some(own) if own.parse::<Target>().ok() == Some(config.target) => {}
            Some(own) if is_specialised || has_foreign_descriptor() => {
                assumptions.push(Self::OtherTarget(own.to_string()));
            }
            None if info.is_from_driver || has_foreign_descriptor() => {
                assumptions.push(Self::UnknownTarget)
            }
            _ => {}
        }
        match info.wave_size {
            Some(own) if is_specialised && own != config.wave_size => {
                assumptions.push(Self::OtherWaveSize(own))
            }
            None if info.is_from_driver && config.info().wave32 => {
                assumptions.push(Self::UnknownWaveSize)
            }
            _ => {}
        }

        let formats_are_told = options.state.colors.is_some()
            || info.interface.fragment().is_some()
            || config.info().generation < Generation::Gfx11;
        if info.shader_stage == ShaderStage::Fragment
            && !formats_are_told
            && exports_ambiguous_constant(&shader.main)
        {
            assumptions.push(Self::UnknownExportFormat);
        }

        if (info.is_from_driver || info.args.is_some()) && info.interface == Interface::None {
            assumptions.extend(about_groups_and_outputs(info));
        }

        if let Some(args) = &info.args {
            let delivery = about_delivery(
                config,
                &delivered_args(config, args),
                launched_as(info, args),
            );
            assumptions
                .extend(delivery.map_err(|cause| Diagnostic::at(info.source as usize, cause))?);
        }
        Ok(assumptions)
    }

    /// Of machine IR that was read from text.
    pub(crate) fn about_program(program: &Program) -> Result<Vec<Self>, Diagnostic> {
        let delivery = about_delivery(program.config, &program.args, program.stage);
        let mut assumptions = Vec::from_iter(delivery.map_err(Diagnostic::new)?);
        let is_listed = |in_vgprs: bool, number: u32| {
            let holds = |arg: &Arg| (arg.register.into()..arg.end().into()).contains(&number);
            program
                .args
                .iter()
                .any(|arg| arg.in_vgprs == in_vgprs && holds(arg))
        };
        let insts = program
            .blocks
            .ids()
            .flat_map(|block| program.block_insts(block));
        let starts = insts.filter(|&&inst| program.op(inst) == Pseudo::StartProgram);
        let has_unlisted = starts.flat_map(|&inst| program.defs(inst)).any(|def| {
            def.reg()
                .filter(|reg| reg.is_sgpr() || reg.is_vgpr())
                .is_some_and(|reg| {
                    (0..def.dwords())
                        .any(|dword| !is_listed(reg.is_vgpr(), reg.number() + u32::from(dword)))
                })
        });
        assumptions.extend(has_unlisted.then_some(Self::UnknownArguments));
        assumptions.dedup();
        Ok(assumptions)
    }
}

/// What RADV keeps beside the NIR of tessellation and geometry.
fn about_groups_and_outputs(info: &shc_nir::Info) -> Option<Assumption> {
    let group = info.group;
    match info.shader_stage {
        ShaderStage::TessellationControl if group.patches.is_none() => {
            Some(Assumption::UnknownGroupSize)
        }
        ShaderStage::Geometry if group.vertices.and(group.primitives).is_none() => {
            Some(Assumption::UnknownGroupSize)
        }
        ShaderStage::GeometryCopy if info.outputs_written.is_empty() => {
            Some(Assumption::UnknownOutputs)
        }
        _ => None,
    }
}

/// The hardware stage, which for a driver's shader only its arguments tell.
fn launched_as(info: &shc_nir::Info, args: &[Arg]) -> Stage {
    match Stage::of_args(args) {
        listed if listed.is_merged() && info.shader_stage != ShaderStage::Compute => listed,
        _ => info.stage(),
    }
}

/// Refuses arguments that no chip can deliver.
fn about_delivery(
    config: Config,
    args: &[Arg],
    stage: Stage,
) -> Result<Option<Assumption>, String> {
    if args.iter().any(|arg| arg.kind == ArgKind::Unknown) {
        return Ok(Some(Assumption::UnknownArguments));
    }
    if args.iter().any(|arg| arg.kind == ArgKind::Unnamed) {
        return Ok(Some(Assumption::UnnamedArguments));
    }
    let check = |config| match stage {
        Stage::Compute { workgroup_size } => check_args(config, args, workgroup_size),
        _ => check_graphics_args(config, stage, args),
    };
    let Err(cause) = check(config) else {
        return Ok(None);
    };
    if Config::ALL.into_iter().any(|other| check(other).is_ok()) {
        Ok(Some(Assumption::ForeignArguments { cause }))
    } else {
        Err(format!(
            "no chip can deliver the `args`: on {}, {cause}",
            config.target
        ))
    }
}

/// Whether two dwords of a colour may hold two channels or four. From gfx1100 on no flag tells, so
/// only an op that packs can.
fn exports_ambiguous_constant(function: &Function) -> bool {
    let packs = |&part: &Value| {
        matches!(
            function[part].op,
            Op::PackHalf2x16RtzSplit | Op::Pack32_2x16Split | Op::Pack32_2x16
        )
    };
    let is_set = |&part: &Value| function.constant(part).is_some_and(|bits| bits != 0);
    function.values().any(|value| match function[value].attrs {
        Attrs::Export(export) if export.target < Export::DEPTH && export.write_mask <= 0b11 => {
            let data = function.args(value)[0];
            let parts = || function.args(data).iter().take(2);
            function[data].op == Op::Vec && parts().any(is_set) && !parts().any(packs)
        }
        _ => false,
    })
}

fn reads_launch_registers(function: &Function) -> bool {
    function.values().any(|value| {
        matches!(
            function[value].op,
            Op::LoadScalarArgAmd | Op::LoadVectorArgAmd
        )
    })
}

/// Whether a buffer's descriptor is put together with a constant format word that is not the
/// target's.
fn builds_foreign_descriptor(function: &Function, target: Target) -> bool {
    let is_foreign = |buffer: Value| match (function[buffer].op, function.args(buffer)) {
        (Op::Vec, &[_, _, _, format]) => function
            .constant(format)
            .is_some_and(|word| word != target.info().buffer_word3.into()),
        _ => false,
    };
    function.values().any(|value| {
        let mut operands = function[value]
            .op
            .info()
            .operands
            .iter()
            .zip(function.args(value));
        operands.any(|(&slot, &operand)| slot == BUFFER && is_foreign(operand))
    })
}
