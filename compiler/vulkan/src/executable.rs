//! What a pipeline keeps of a compile, and its form in a pipeline cache.

use shc::{Arg, Binary, Config, Target};
use shc_sim::Kernel;

/// The name and the meaning of each of [`Executable::statistics`].
pub const STATISTICS: [(&str, &str); 11] = [
    ("Instructions", "Instructions, without scheduling hints"),
    ("Code size", "Bytes of instructions"),
    ("SGPRs", "Scalar registers of a wave, without vcc"),
    ("VGPRs", "Vector registers of a wave"),
    ("AGPRs", "Accumulator registers of a wave"),
    ("Shared VGPRs", "Vector registers that the halves of a wave share"),
    ("Spilled SGPRs", "Scalar dwords that were given a spill slot"),
    ("Spilled VGPRs", "Vector dwords that were given a spill slot"),
    ("LDS size", "Bytes of LDS for a workgroup"),
    ("Scratch size", "Bytes of scratch memory for a lane"),
    ("Subgroups per SIMD", "The waves that one SIMD holds at once"),
];

pub struct Executable {
    pub config: Config,
    pub args: Vec<Arg>,
    pub workgroup_size: [u32; 3],
    pub statistics: [u32; STATISTICS.len()],
    float_mode: u8,
    words: Vec<u32>,
}

impl Executable {
    pub fn new(binary: Binary) -> Self {
        let (used, float_mode) = (binary.statistics, binary.float_mode());
        let Binary { config, args, workgroup_size, words, .. } = binary;
        let statistics = [
            used.instructions,
            used.code_size,
            used.sgprs,
            used.vgprs,
            used.agprs,
            used.shared_vgprs,
            used.spilled_sgprs,
            used.spilled_vgprs,
            used.lds,
            used.scratch,
            used.waves,
        ];
        Self { config, args, workgroup_size, statistics, float_mode, words }
    }

    /// The simulator faults on any register or memory beyond what is declared here.
    pub fn kernel(&self) -> Kernel {
        let [_, _, sgprs, vgprs, agprs, shared_vgprs, _, _, lds, scratch, _] = self.statistics;
        let mut kernel = Kernel::new(self.config, self.words.iter().flat_map(|word| word.to_le_bytes()).collect());
        (kernel.args, kernel.workgroup_size, kernel.float_mode) =
            (self.args.clone(), self.workgroup_size, self.float_mode);
        (kernel.sgprs, kernel.vgprs, kernel.shared_vgprs) = (Some(sgprs), vgprs, shared_vgprs);
        (kernel.agprs, kernel.shared_bytes, kernel.scratch_bytes) = (agprs, lds, scratch);
        kernel
    }

    /// A line of launch arguments, then words. A change to this form needs a new [`crate::cache::FORMAT`].
    pub fn to_bytes(&self) -> Vec<u8> {
        let line: String = self.args.iter().map(|arg| format!("{arg} ")).chain(["\n".into()]).collect();
        let modes = [self.config.wave_size, self.float_mode.into()];
        let words = [&modes[..], &self.workgroup_size, &self.statistics, &self.words].concat();
        line.bytes().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect()
    }

    pub fn from_bytes(target: Target, bytes: &[u8]) -> Option<Self> {
        let (line, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let args = Arg::parse_list(str::from_utf8(line).ok()?).ok()?;
        let words: Vec<u32> = rest.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let (&[wave_size, float_mode], rest) = words.split_first_chunk()?;
        let (&workgroup_size, rest) = rest.split_first_chunk()?;
        let (&statistics, code) = rest.split_first_chunk()?;
        let config = Config::new(target, wave_size).ok()?;
        Some(Self { config, args, workgroup_size, statistics, float_mode: float_mode as u8, words: code.to_vec() })
    }
}
