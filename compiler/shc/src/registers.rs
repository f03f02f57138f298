//! The registers through which a driver tells the hardware about a compute shader.

use crate::{Diagnostic, Statistics};
use shc_abi::{Requirements, ShaderRegisters};
use shc_machine::Program;
use shc_nir::{Denormals, Info, Rounding};

/// The rounding modes, then the denormal modes; each for 32 bits, then for 16 and 64 together.
pub fn float_mode(info: &Info) -> Result<u32, Diagnostic> {
    let rounding = |bits| info.float_mode(bits).rounding;
    let narrow_and_wide = [rounding(16), rounding(64)];
    if narrow_and_wide.contains(&Rounding::TowardZero)
        && narrow_and_wide.contains(&Rounding::NearestEven)
    {
        return Err(Diagnostic::new(
            "16-bit and 64-bit floats cannot round differently: the hardware has one mode for both",
        ));
    }
    let denormals = [16, 64].map(|bits| info.float_mode(bits).denormals);
    if denormals.contains(&Denormals::Flush) && denormals.contains(&Denormals::Preserve) {
        return Err(Diagnostic::new(
            "16-bit and 64-bit floats cannot treat denormals differently: the hardware has one mode for both",
        ));
    }
    let fields = [
        rounding(32) == Rounding::TowardZero,
        narrow_and_wide.contains(&Rounding::TowardZero),
        info.keeps_denormals(32),
        info.keeps_denormals(64),
    ];
    Ok(fields
        .into_iter()
        .rev()
        .fold(0, |mode, on| mode << 2 | if on { 0b11 } else { 0 }))
}

/// The values that make a chip give the program what it uses.
pub fn encode(program: &Program, used: &Statistics) -> Result<ShaderRegisters, Diagnostic> {
    let requirements = Requirements {
        config: program.config,
        args: program.args.clone(),
        workgroup_size: program.stage.workgroup_size(),
        sgprs: used.sgprs,
        vgprs: used.vgprs,
        agprs: used.agprs,
        shared_vgprs: used.shared_vgprs,
        shared_bytes: used.lds,
        scratch_bytes: used.scratch,
        float_mode: program.float_mode,
    };
    requirements.encode()
}
