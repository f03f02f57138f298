//! Scalar loads, and their cache.

use shc_isa::{Cache, Generation, Inst, Memory};
use shc_support::HashMap;

use super::Spaces;
use super::buffer::Descriptor;
use crate::fault::{FaultKind, Space};
use crate::registers::{POISON, Registers};

const PAGE_BYTES: u64 = 4096;
const LINE_BYTES: u64 = 64;

/// The dwords that a workgroup has loaded. Vector stores do not reach the scalar cache, so these go
/// stale.
#[derive(Default)]
pub struct ScalarCache(HashMap<u64, Line>);

/// Dwords are kept together only to save look-ups. Each is read when it is first asked for.
type Line = [Option<u32>; LINE_BYTES as usize / 4];

impl ScalarCache {
    pub fn invalidate(&mut self) {
        self.0.clear();
    }

    pub fn load(
        &mut self,
        inst: &Inst,
        memory: Memory,
        spaces: Spaces,
        registers: &mut Registers,
    ) -> Result<(), FaultKind> {
        let generation = spaces.kernel.config.target.generation();
        let bytes = u64::from(memory.bytes);
        // Each term of the address loses its low bits before they are added.
        let aligned = |term: u64| term & !(bytes.min(4) - 1);
        let offset = aligned(registers.uniform(inst.srcs[1]))
            .wrapping_add(aligned(i64::from(inst.mods.imm) as u64));
        let (base, size) = match memory.space {
            shc_isa::Space::Scalar => (registers.uniform(inst.srcs[0]), None),
            _ => {
                let descriptor = Descriptor::read(registers, inst.srcs[0], generation, false);
                (descriptor.base, Some(descriptor.scalar_size()))
            }
        };
        let start = aligned(base).wrapping_add(offset);
        let coherent = if generation == Generation::Gfx12 {
            Cache::SCOPE_SYS
        } else {
            Cache::GLC
        };
        let Some(first) = inst.defs[0].as_reg().filter(|reg| !reg.is_widthless()) else {
            return Ok(());
        };
        let dwords = u32::from(memory.bytes.div_ceil(4));
        let whole = spaces.global.find(start & !3, 4 * dwords as usize);
        let mut line = self.0.entry(start / LINE_BYTES).or_default();
        for index in 0..dwords {
            let skip = 4 * u64::from(index);
            let address = start.wrapping_add(skip) & !3;
            if index > 0 && address % LINE_BYTES == 0 {
                line = self.0.entry(address / LINE_BYTES).or_default();
            }
            let in_whole = whole.map(|(region, at)| (region, at + skip as usize));
            let dword = match in_whole.or_else(|| spaces.global.find(address, 4)) {
                _ if size.is_some_and(|size| offset.saturating_add(skip + bytes.min(4)) > size) => {
                    0
                }
                Some((region, at)) if inst.mods.cache.intersects(coherent) => {
                    region.load(at, 4) as u32
                }
                Some((region, at)) => {
                    let kept = &mut line[(address % LINE_BYTES / 4) as usize];
                    *kept.get_or_insert_with(|| region.load(at, 4) as u32)
                }
                // Compilers round a load up to a size that exists, which is harmless until it
                // enters another page.
                None if index > 0 && address % PAGE_BYTES != 0 => POISON,
                None => {
                    return Err(FaultKind::OutOfRange {
                        space: Space::Global,
                        address: start,
                        bytes: bytes as usize,
                    });
                }
            };
            registers.set_scalar(
                first.offset(index),
                1,
                super::extended(dword >> (8 * (start % 4)), memory).into(),
            );
        }
        Ok(())
    }
}
