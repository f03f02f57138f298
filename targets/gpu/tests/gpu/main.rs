//! Tests of the simulator on assembly. The expected values follow from the hardware's rules or from
//! the host.

mod any_bytes;
mod faults;
mod fixed_function;
mod floats;
mod image_intrinsics;
mod images;
mod lanes;
mod launches;
mod matrices;
mod rays;
mod registers;
mod stages;
mod timing;
mod uniform_accesses;

use shc_abi::Requirements;
use shc_abi::{Arg, ArgKind};
use shc_gpu::{DispatchRegisters, Fault, FaultKind, Gpu, Memory, Options, Report};
use shc_isa::{Config, Generation, Target};

const GFX900: Config = Config {
    target: Target::Gfx900,
    wave_size: 64,
};
const GFX1010: Config = Config {
    target: Target::Gfx1010,
    wave_size: 64,
};
const GFX1030: Config = Config {
    target: Target::Gfx1030,
    wave_size: 32,
};
const GFX1100: Config = Config {
    target: Target::Gfx1100,
    wave_size: 32,
};
const GFX1200: Config = Config {
    target: Target::Gfx1200,
    wave_size: 32,
};

/// A launch of some assembly. It finds the address of `data` in s[0:1], the workgroup's id in s2
/// and the local id in v0.
struct Trial {
    code: Vec<u8>,
    kernel: Requirements,
    /// The last word on the registers.
    adjust: Box<dyn Fn(&mut DispatchRegisters)>,
    groups: u32,
    data: Vec<u32>,
    /// A dword of `data` that is not resident.
    evicted: Option<usize>,
    options: Options,
}

impl Trial {
    /// One wave, with 1024 bytes of LDS and 256 zeroed dwords. A `|` between spaces separates
    /// instructions.
    fn new(config: Config, text: &str) -> Self {
        let text = text.replace(" | ", "\n") + "\ns_endpgm";
        let assembly = shc_isa::assemble(&text, config)
            .unwrap_or_else(|it| panic!("{}", it.render("test", &text)));
        let code = assembly
            .words
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect();
        let mut kernel = Requirements::new(config);
        kernel.args = vec![
            Arg::new(ArgKind::Group(0), 2),
            Arg::new(ArgKind::Local(0), 0),
        ];
        kernel.workgroup_size[0] = config.wave_size;
        kernel.vgprs = 16;
        kernel.shared_bytes = 1024;
        Self {
            code,
            kernel,
            adjust: Box::new(|_| {}),
            groups: 1,
            data: vec![0; 256],
            evicted: None,
            options: Options::default(),
        }
    }

    /// The same, and every lane then stores its v1 in `data`.
    fn of_v1(config: Config, text: &str) -> Self {
        let store = if config.target.generation() < Generation::Gfx11 {
            "dword"
        } else {
            "b32"
        };
        Self::new(
            config,
            &format!("{text} | v_lshlrev_b32 v15, 2, v0 | global_store_{store} v15, v1, s[0:1]"),
        )
    }

    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn adjusted(self, adjust: impl Fn(&mut DispatchRegisters) + 'static) -> Self {
        Self {
            adjust: Box::new(adjust),
            ..self
        }
    }

    fn waves(self, count: u32) -> Self {
        self.with(|it| it.kernel.workgroup_size[0] = count * it.kernel.config.wave_size)
    }

    fn run(&self) -> Result<(Vec<u32>, Report), Fault> {
        let mut memory = Memory::new();
        let address = memory.upload(
            &self
                .data
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect::<Vec<_>>(),
        )?;
        if let Some(dword) = self.evicted {
            memory.evict(address + 4 * dword as u64, 4);
        }
        let shader = self
            .kernel
            .encode()
            .map_err(|refusal| FaultKind::Launch(refusal.message))?;
        let mut registers = DispatchRegisters::new(shader, [0; 3], [self.groups, 1, 1])?;
        registers.user_data[..2].copy_from_slice(&[address as u32, (address >> 32) as u32]);
        (self.adjust)(&mut registers);
        let report = Gpu::new(self.kernel.config.target, &memory, &self.code)
            .dispatch(&registers, &self.options)?;
        Ok((dwords(&memory, address, self.data.len()), report))
    }

    #[track_caller]
    fn values(&self) -> Vec<u32> {
        self.run().unwrap().0
    }

    #[track_caller]
    fn fault(&self) -> FaultKind {
        self.run().unwrap_err().kind
    }
}

fn dwords(memory: &Memory, address: u64, count: usize) -> Vec<u32> {
    memory
        .read(address, 4 * count)
        .unwrap()
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}
