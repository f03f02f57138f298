//! ACO's code, from the files that `peer dump` writes. Each function takes the path of the NIR.

use crate::read;
use shc_abi::Requirements;
use shc_gpu::VulkanKernel;
use shc_isa::{AcrossHalves, Config};
use shc_nir::Shader;
use std::path::Path;

pub fn read_nir(dump: &Path) -> Shader {
    shc_nir::parse(&read(dump)).unwrap().remove(0)
}

/// The dump leaves out what follows the instructions: five words of `s_code_end`, and then the
/// constant data.
pub fn code_of(dump: &Path, config: Config) -> (Vec<u8>, Requirements) {
    let nir = read_nir(dump);
    let mut code = std::fs::read(dump.with_extension("bin")).unwrap();
    code.extend([0xbf9f_0000_u32.to_le_bytes(); 5].concat());
    code.extend(&nir.info.constant_data);
    let statistics: serde_json::Value =
        serde_json::from_slice(&std::fs::read(dump.with_extension("json")).unwrap()).unwrap();
    let figure = |name: &str| statistics[name].as_u64().unwrap() as u32;
    let mut kernel = Requirements::new(config);
    kernel.args = nir.info.args.clone().unwrap();
    kernel.workgroup_size = nir.info.workgroup_size;
    kernel.shared_bytes = nir.info.shared_size;
    kernel.scratch_bytes = figure("Scratch size") / config.wave_size;
    kernel.vgprs = figure("VGPRs");
    // The statistics do not count shared VGPRs.
    if config.info().across_halves == AcrossHalves::SharedVgprs && config.wave_size == 64 {
        kernel.shared_vgprs = (config.info().vgprs - config.round_vgprs(kernel.vgprs)).min(8);
    }
    (code, kernel)
}

pub fn aco_kernel(dump: &Path, config: Config) -> VulkanKernel {
    let (code, requirements) = code_of(dump, config);
    VulkanKernel::from_requirements(code, &requirements).unwrap()
}

/// The text of a script's `MACHINE-CODE` shader.
pub fn machine_code(dump: &Path, config: Config) -> String {
    let (code, needs) = code_of(dump, config);
    let args: Vec<_> = needs.args.iter().map(ToString::to_string).collect();
    let [x, y, z] = needs.workgroup_size;
    let words = code.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let words: Vec<_> = words.map(|word| format!("{word:08x}")).collect();
    format!(
        "target: {}\nwave_size: {}\nargs: {}\nworkgroup_size: {x}, {y}, {z}\nshared_size: {}\n\
         scratch: {}\nvgprs: {}\nshared_vgprs: {}\ncode:\n{}\n",
        config.target,
        config.wave_size,
        args.join(" "),
        needs.shared_bytes,
        needs.scratch_bytes,
        needs.vgprs,
        needs.shared_vgprs,
        words.join(" ")
    )
}
