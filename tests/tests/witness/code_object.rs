//! Starts the kernels of a code object as an HSA runtime would.

use std::path::Path;
use std::process::Command;

use shc_base::launch::{Arg, ArgKind};
use shc_isa::{Config, Generation, ScratchSetup};
use shc_sim::{Fault, Kernel, Launch, Memory, Options, Report, SCRATCH_BASE};

use crate::output_of;

/// The user SGPRs that a descriptor can ask for, in their order, with their dwords.
const USER_SGPRS: [usize; 7] = [4, 2, 2, 2, 2, 2, 1];
const SCRATCH_DESCRIPTOR: usize = 0;
const KERNARG_POINTER: usize = 3;
const FLAT_SCRATCH_INIT: usize = 5;

pub struct CodeObject {
    config: Config,
    image: Vec<u8>,
    /// As `llvm-nm` lists them.
    symbols: String,
}

impl CodeObject {
    /// Makes every address equal to its offset in the file, so that the file needs no loading.
    pub const LINKER_FLAG: &str = "-Wl,-z,separate-loadable-segments";

    pub fn read(path: &Path, config: Config) -> Self {
        let symbols = String::from_utf8(output_of(Command::new("llvm-nm-22").arg(path))).unwrap();
        Self { config, image: std::fs::read(path).unwrap(), symbols }
    }

    fn address_of(&self, symbol: &str) -> usize {
        let line = self.symbols.lines().find(|line| line.split(' ').next_back() == Some(symbol)).unwrap();
        usize::from_str_radix(&line[..16], 16).unwrap()
    }

    /// Runs a kernel whose arguments are all pointers, on a grid of one dimension.
    pub fn launch(
        &self,
        name: &str,
        memory: &mut Memory,
        pointers: &[u64],
        groups: u32,
        group_size: u32,
        options: &Options,
    ) -> Result<Report, Fault> {
        let (config, chip) = (self.config, self.config.info());
        let descriptor = self.image[self.address_of(&format!("{name}.kd"))..].as_chunks().0;
        let [lds, scratch, rsrc3, rsrc1, rsrc2, enabled] =
            [0, 4, 44, 48, 52, 56].map(|byte| u32::from_le_bytes(descriptor[byte / 4]));

        let mut kernel = Kernel::new(config, self.image.clone());
        kernel.entry = self.address_of(name) as u32;
        kernel.workgroup_size = [group_size, 1, 1];
        (kernel.shared_bytes, kernel.scratch_bytes) = (lds, scratch);
        let registers = ((rsrc1 & 63) + 1) * chip.descriptor_vgpr_granule * 64 / config.wave_size;
        kernel.vgprs = if chip.agprs > 0 { ((rsrc3 & 63) + 1) * 4 } else { registers };
        kernel.agprs = registers - kernel.vgprs;
        kernel.float_mode = (rsrc1 >> 12) as u8;
        (kernel.dx10_clamp, kernel.ieee_mode) = (rsrc1 >> 21 & 1 != 0, rsrc1 >> 23 & 1 != 0);

        let mut system = vec![ArgKind::Group(0), ArgKind::Group(1), ArgKind::Group(2), ArgKind::GroupInfo];
        let mut wanted = (7..).map(|bit| rsrc2 >> bit & 1 != 0);
        system.retain(|_| wanted.next() == Some(true) && !chip.ids_in_ttmp);
        if rsrc2 & 1 != 0 && chip.scratch_setup != ScratchSetup::Preset {
            system.push(ArgKind::ScratchOffset);
        }
        kernel.args = system.into_iter().zip((rsrc2 >> 1 & 31) as u8..).map(|(kind, at)| Arg::new(kind, at)).collect();
        kernel.args.push(Arg::new(if chip.packed_local_ids { ArgKind::LocalPacked } else { ArgKind::Local(0) }, 0));
        if !chip.packed_local_ids {
            kernel.args.extend((1..=(rsrc2 >> 11 & 3) as u8).map(|axis| Arg::new(ArgKind::Local(axis), axis)));
        }

        let kernarg = memory.upload(&pointers.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())?;
        let user = (0..USER_SGPRS.len()).filter(|index| enabled >> index & 1 != 0).flat_map(|index| {
            let value = match index {
                SCRATCH_DESCRIPTOR => scratch_descriptor(config),
                KERNARG_POINTER => kernarg.into(),
                FLAT_SCRATCH_INIT => SCRATCH_BASE.into(),
                _ => 0,
            };
            (0..USER_SGPRS[index]).map(move |dword| (value >> (32 * dword)) as u32)
        });
        let mut launch = Launch::new([groups, 1, 1]);
        launch.sgprs = (0..).zip(user).collect();
        shc_sim::launch(memory, &kernel, &launch, options)
    }
}

/// A swizzled buffer of the greatest size, in which a lane's number is its index.
fn scratch_descriptor(config: Config) -> u128 {
    let format = if config.target.generation() == Generation::Gfx9 { 0 } else { config.info().buffer_word3 };
    let word3 = format | 1 << 23 | (config.wave_size.ilog2() - 3) << 21;
    u128::from(word3) << 96 | u128::from(u32::MAX) << 64 | u128::from(SCRATCH_BASE | 1 << 63)
}
