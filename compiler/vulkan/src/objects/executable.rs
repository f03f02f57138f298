//! What a pipeline keeps of a compile, and its form in a pipeline cache.

use shc::{Arg, Binary, Config, Target};
use shc_gpu::{ShaderRegisters, VulkanKernel};

/// The name and the meaning of each of [`Executable::statistics`].
pub const STATISTICS: [(&str, &str); 11] = [
    ("Instructions", "Instructions, without scheduling hints"),
    ("Code size", "Bytes of instructions"),
    ("SGPRs", "Scalar registers of a wave, without vcc"),
    ("VGPRs", "Vector registers of a wave"),
    ("AGPRs", "Accumulator registers of a wave"),
    (
        "Shared VGPRs",
        "Vector registers that the halves of a wave share",
    ),
    (
        "Spilled SGPRs",
        "Scalar dwords that were given a spill slot",
    ),
    (
        "Spilled VGPRs",
        "Vector dwords that were given a spill slot",
    ),
    ("LDS size", "Bytes of LDS for a workgroup"),
    ("Scratch size", "Bytes of scratch memory for a lane"),
    (
        "Subgroups per SIMD",
        "The waves that one SIMD holds at once",
    ),
];

pub struct Executable {
    pub config: Config,
    /// All that a dispatch is made from.
    pub kernel: VulkanKernel,
    pub statistics: [u32; STATISTICS.len()],
}

impl Executable {
    pub fn new(binary: Binary) -> Self {
        let Binary {
            config,
            args,
            words,
            statistics: used,
            ..
        } = binary;
        let registers = ShaderRegisters {
            rsrc: binary.rsrc,
            num_threads: binary.workgroup_size,
            tmpring_size: binary.tmpring_size,
            dispatch_initiator: binary.dispatch_initiator,
        };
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
        let code = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Self {
            config,
            kernel: VulkanKernel {
                target: config.target,
                data_start: 0,
                relocations: Vec::new(),
                convention: shc::Convention::new(),
                code,
                args,
                registers,
            },
            statistics,
        }
    }

    /// A line of launch arguments, words, then the code. A change to this form needs a new
    /// `CACHE_FORMAT`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let VulkanKernel {
            args,
            registers,
            code,
            ..
        } = &self.kernel;
        let line: String = args
            .iter()
            .map(|arg| format!("{arg} "))
            .chain(["\n".into()])
            .collect();
        let singles = [
            self.config.wave_size,
            registers.tmpring_size,
            registers.dispatch_initiator,
        ];
        let words = [
            &singles[..],
            &registers.rsrc,
            &registers.num_threads,
            &self.statistics,
        ]
        .concat();
        line.bytes()
            .chain(words.into_iter().flat_map(u32::to_le_bytes))
            .chain(code.iter().copied())
            .collect()
    }

    pub fn from_bytes(target: Target, bytes: &[u8]) -> Option<Self> {
        let (line, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        let args = Arg::parse_list(str::from_utf8(line).ok()?).ok()?;
        let words: Vec<u32> = rest
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        let (&[wave_size, tmpring_size, dispatch_initiator], rest) = words.split_first_chunk()?;
        let (&rsrc, rest) = rest.split_first_chunk()?;
        let (&num_threads, rest) = rest.split_first_chunk()?;
        let (&statistics, code) = rest.split_first_chunk()?;
        let config = Config::new(target, wave_size).ok()?;
        let code = code.iter().flat_map(|word| word.to_le_bytes()).collect();
        let registers = ShaderRegisters {
            rsrc,
            num_threads,
            tmpring_size,
            dispatch_initiator,
        };
        Some(Self {
            config,
            kernel: VulkanKernel {
                target,
                data_start: 0,
                relocations: Vec::new(),
                convention: shc::Convention::new(),
                code,
                args,
                registers,
            },
            statistics,
        })
    }
}
