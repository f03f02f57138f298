//! What a driver does for any shader: it puts the tables in memory as its convention says, finds
//! the values of the user SGPRs, and patches the code.

use shc_abi::{AddressSize, ArgKind, Convention, DynamicBuffers, MAX_PUSH_BYTES, MAX_SETS};
use shc_abi::{Relocation, Symbol};
use shc_sim::{Fault, SCRATCH_BASE};

use super::Dispatch;
use crate::gpu::Gpu;
use crate::tables::{BoundDescriptor, DescriptorTables, to_words};

/// The driver, while it sets up one dispatch or draw.
pub(super) struct Setup<'a> {
    pub gpu: Gpu<'a>,
    convention: &'a Convention,
    state: &'a Dispatch,
    tables: DescriptorTables,
}

impl<'a> Setup<'a> {
    /// Writes the descriptors of what is bound.
    pub fn new(
        gpu: Gpu<'a>,
        convention: &'a Convention,
        state: &'a Dispatch,
    ) -> Result<Self, Fault> {
        if state.push_constants.len() > MAX_PUSH_BYTES as usize {
            return Err(Fault::launch(format!(
                "there are more than {MAX_PUSH_BYTES} bytes of push constants"
            )));
        }
        let mut tables = state.tables.clone();
        let buffers = state.buffers.iter();
        let buffers = buffers.map(|buffer| BoundDescriptor::of_buffer(gpu.target, buffer));
        let bound = buffers.chain(state.others.iter().cloned()).collect();
        tables.write_all(gpu.memory, convention, bound)?;
        Ok(Self {
            gpu,
            convention,
            state,
            tables,
        })
    }

    /// Puts a table in memory, and gives so many dwords of its address.
    pub fn upload(&mut self, words: &[u32], dwords: u8) -> Result<Vec<u32>, Fault> {
        let high = self.convention.address_high;
        Ok(match dwords {
            1 => vec![self.gpu.add_near_table(high, words)?],
            _ => halves(self.gpu.add_far_table(words)?).to_vec(),
        })
    }

    fn upload_set(&mut self, set: usize, dwords: u8) -> Result<Vec<u32>, Fault> {
        let words = self.tables.sets.get(set).cloned().unwrap_or_default();
        self.upload(&words, dwords)
    }

    fn push_table(&self) -> Vec<u32> {
        match self.convention.dynamic_buffers {
            DynamicBuffers::AfterPushConstants { offset } if !self.tables.dynamic.is_empty() => {
                let mut words = to_words(&self.state.push_constants, offset);
                words.extend(&self.tables.dynamic);
                words
            }
            _ => to_words(&self.state.push_constants, MAX_PUSH_BYTES),
        }
    }

    /// What an argument of so many dwords holds.
    pub fn value_of(&mut self, kind: ArgKind, dwords: u8) -> Result<Vec<u32>, Fault> {
        let state = self.state;
        match kind {
            ArgKind::Scratch => Ok(scratch_words().to_vec()),
            ArgKind::Set(set) => self.upload_set(set.into(), dwords),
            ArgKind::SetTable => {
                let size = if dwords == 2 {
                    AddressSize::Bits64
                } else {
                    self.convention.address_size
                };
                let mut addresses = Vec::new();
                for set in 0..MAX_SETS as usize {
                    addresses.extend(self.upload_set(set, size.dwords())?);
                }
                self.upload(&addresses, dwords)
            }
            ArgKind::DynamicAddress => self.upload(&self.tables.dynamic.clone(), dwords),
            ArgKind::PushAddress => self.upload(&self.push_table(), dwords),
            ArgKind::Push(byte) => {
                let rest = state.push_constants.get(byte.into()..).unwrap_or_default();
                Ok(to_words(rest, 4))
            }
            ArgKind::Grid => Ok(state.groups.to_vec()),
            ArgKind::GridAddress => self.upload(&state.groups, 2),
            _ => {
                let mut own_args = state.own_args.iter();
                let own =
                    own_args.find(|(own, words)| *own == kind && words.len() == dwords.into());
                let missing =
                    || Fault::launch(format!("a Vulkan driver has no value for `{kind}`"));
                own.map(|(_, words)| words.clone()).ok_or_else(missing)
            }
        }
    }

    /// The code with its relocations filled in. Constant data that is relocated moves away from
    /// it, so that code which still looks beside itself goes astray.
    pub fn patched(
        &mut self,
        code: &[u8],
        data_start: usize,
        relocations: &[Relocation],
    ) -> Result<Vec<u8>, Fault> {
        let mut code = code.to_vec();
        let mut data_address = 0;
        let moves_data = |it: &Relocation| it.symbol == Symbol::ConstantDataLow;
        if relocations.iter().any(moves_data) {
            let data = code.split_off(data_start.min(code.len()));
            let words = to_words(&data, data.len() as u32);
            data_address = self.gpu.add_far_table(&words)?;
        }
        for &Relocation { word, symbol } in relocations {
            let value = match symbol {
                Symbol::ScratchLow => halves(SCRATCH_BASE)[0],
                Symbol::ScratchHigh => halves(SCRATCH_BASE)[1],
                Symbol::ConstantDataLow => halves(data_address)[0],
                Symbol::ConstantDataHigh => halves(data_address)[1],
                _ => {
                    return Err(Fault::launch(format!(
                        "a Vulkan driver has no value for `{}`",
                        symbol.name()
                    )));
                }
            };
            let place = code.as_chunks_mut().0.get_mut(word as usize);
            *place.ok_or_else(|| Fault::launch("a relocation lies past the code"))? =
                value.to_le_bytes();
        }
        Ok(code)
    }
}

/// The scratch base, which is passed as the first words of a descriptor.
pub(super) fn scratch_words() -> [u32; 2] {
    const SWIZZLE_ENABLE: u64 = 1 << 63;
    halves(SCRATCH_BASE | SWIZZLE_ENABLE)
}

pub(super) fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}
