//! Buffer loads and stores that convert from or to a format.

use shc_isa::{Access, Generation, Half, Typed};
use shc_texture::{Fetched, Numeric, TexelFormat, TexelMemory};

use super::Transfer;
use super::channels::Channels;
use super::image::{resident, row_of};
use crate::fault::{FaultKind, Space};
use crate::registers::lanes_of;

impl Transfer<'_, '_> {
    pub(super) fn access_typed(&mut self, typed: Typed, exec: u64) -> Result<(), FaultKind> {
        let chip = self.kernel.config.info();
        let format = if typed.has_format {
            let number = self.inst.mods.texel.format.into();
            Some(TexelFormat::of_instruction(chip.generation, number)?)
        } else {
            let [.., word3] = self.registers.tuple::<4>(self.inst.srcs[1]);
            TexelFormat::of_buffer(chip.generation, word3)?
        };
        let channels = Channels {
            mask: (1 << typed.channels) - 1,
            d16: typed.d16,
            skipped_halves: usize::from(self.memory.d16 == Some(Half::High)),
            numeric: format.map_or(Numeric::Uint, |format| format.encoding.numeric),
        };
        let mut results = row_of(resident([0; 4]), exec);
        for lane in lanes_of(exec) {
            if let Some(format) = format
                && typed.has_format
                && chip.generation >= Generation::Gfx10
            {
                self.check_alignment(format, lane)?;
            }
            match (self.memory.access, format) {
                (Access::Load, _) => results[lane] = self.load_typed(format, lane)?,
                (_, Some(format)) => self.store_typed(format, channels, lane)?,
                // A descriptor without a format is unbound.
                (_, None) => {}
            }
        }
        if self.memory.access == Access::Load && exec != 0 {
            self.give_channels(channels, exec, &results);
        }
        Ok(())
    }

    /// From gfx10 on, a vertex fetch that is aligned only to its channels can hang the chip.
    fn check_alignment(&mut self, format: TexelFormat, lane: usize) -> Result<(), FaultKind> {
        let address = self.address(lane, self.inst.mods.imm)?;
        let alignment = format.bytes().min(4);
        match self.locator.element(address, format.bytes() as usize) {
            Some(start) if !start.is_multiple_of(alignment.into()) => Err(FaultKind::Misaligned {
                space: Space::Global,
                address: start,
                alignment,
            }),
            _ => Ok(()),
        }
    }

    fn load_typed(
        &mut self,
        format: Option<TexelFormat>,
        lane: usize,
    ) -> Result<Fetched, FaultKind> {
        let mut fetched = Fetched {
            texel: format.map_or([0; 4], TexelFormat::absent),
            is_resident: true,
        };
        let Some(format) = format else {
            return Ok(fetched);
        };
        let address = self.address(lane, self.inst.mods.imm)?;
        let bytes = format.bytes() as usize;
        if let Some(start) = self.locator.element(address, bytes) {
            fetched.is_resident = self.device().is_resident(start);
            if fetched.is_resident {
                fetched.texel = format.unpack(self.load_bytes(address, lane, bytes)?);
            }
        }
        Ok(fetched)
    }

    fn store_typed(
        &mut self,
        format: TexelFormat,
        channels: Channels,
        lane: usize,
    ) -> Result<(), FaultKind> {
        let address = self.address(lane, self.inst.mods.imm)?;
        let bytes = format.bytes() as usize;
        match self.locator.element(address, bytes) {
            Some(start) if self.device().is_resident(start) => {
                let bits = format.pack(self.stored_channels(channels, lane));
                self.store_bytes(address, lane, bytes, bits)
            }
            _ => Ok(()),
        }
    }
}
