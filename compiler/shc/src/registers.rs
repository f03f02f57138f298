//! The registers through which a driver tells the hardware about a shader.

use crate::{Diagnostic, Statistics};
use shc_abi::{Requirements, ShaderRegisters, Stage};
use shc_machine::Program;
use shc_nir::{Denormals, Info, Rounding};

/// The `FLOAT_MODE` field of RSRC1: the rounding modes, then the denormal modes. Each has two bits
/// for 32-bit floats, and then two for 16-bit and 64-bit floats together.
pub fn float_mode(info: &Info) -> Result<u8, Diagnostic> {
    let rounding = [16, 64].map(|bits| info.float_mode(bits).rounding);
    if rounding.contains(&Rounding::TowardZero) && rounding.contains(&Rounding::NearestEven) {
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
    // 3 rounds toward zero, or keeps denormal operands and results. 0 rounds to nearest, or
    // flushes.
    let field = |is_set: bool| if is_set { 0b11 } else { 0 };
    Ok(field(info.float_mode(32).rounding == Rounding::TowardZero)
        | field(rounding.contains(&Rounding::TowardZero)) << 2
        | field(info.keeps_denormals(32)) << 4
        | field(info.keeps_denormals(64)) << 6)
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
        mode: program.linkage.mode(),
    };
    if let Stage::Compute { .. } = program.stage {
        return requirements.encode();
    }
    let [rsrc1, rsrc2] = requirements.encode_graphics(program.stage)?;
    Ok(ShaderRegisters {
        rsrc: [rsrc1, rsrc2, 0],
        tmpring_size: program.config.tmpring_size(used.scratch),
        ..ShaderRegisters::default()
    })
}
