//! Finds the bytes that a lane of a vector-memory or LDS instruction reaches.

use shc_isa::{Features, Format, Inst, Op, Reg};

use super::buffer::{Descriptor, Range};
use super::{Spaces, scratch_bytes_per_wave};
use crate::address::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::fault::{FaultKind, Space};
use crate::memory::Region;
use crate::registers::{POISON, Registers};

pub enum Place<'a> {
    At {
        space: Space,
        region: &'a Region,
        offset: usize,
    },
    /// Out of a buffer's range: a load gets this in every dword, and a store is dropped.
    Nowhere(u32),
}

/// Where the next bytes of an access lie, and how many of them.
pub type Piece<'a> = (Place<'a>, usize);

/// A lane's address, before it is cut into pieces.
#[derive(Clone, Copy)]
pub enum Address {
    Global(u64),
    Lds(u32),
    /// In the lane's own scratch.
    Private(u64),
    Buffer {
        index: u64,
        offset: u32,
    },
}

/// What is the same for all lanes of one instruction.
pub struct Locator<'a, 'i> {
    pub spaces: Spaces<'a>,
    inst: &'i Inst,
    descriptor: Option<Descriptor>,
    /// The scalar base, address or offset.
    scalar: u64,
    /// What the wave's `flat_scratch` holds, and what it should.
    flat_scratch: u64,
    own_scratch: u64,
}

impl<'a, 'i> Locator<'a, 'i> {
    pub fn new(
        spaces: Spaces<'a>,
        inst: &'i Inst,
        registers: &Registers,
        own_scratch: u64,
    ) -> Self {
        let generation = spaces.kernel.config.target.generation();
        let (descriptor, scalar) = match inst.op.info().format {
            Format::Buffer => {
                let descriptor =
                    Descriptor::read(registers, inst.srcs[1], generation, inst.mods.idxen);
                (Some(descriptor), registers.uniform(inst.srcs[2]))
            }
            Format::Ds | Format::Image => (None, 0),
            _ => (None, registers.uniform(inst.srcs[1])),
        };
        // Above its 48 bits, ACO fills the base with ones and LLVM with zeros.
        let base = registers.scalar(Reg::FLAT_SCRATCH, 2);
        let flat_scratch = if base >> 48 == 0xffff {
            base << 16 >> 16
        } else {
            base
        };
        Self {
            spaces,
            inst,
            descriptor,
            scalar,
            flat_scratch,
            own_scratch,
        }
    }

    /// Whether the descriptor has the form of the attribute ring's.
    pub fn reaches_attribute_ring(&self) -> bool {
        self.descriptor.is_some_and(|it| it.swizzles_vectors())
    }

    /// Whether lanes with the same address operand surely reach the same bytes.
    pub fn ignores_lane(&self) -> bool {
        match self.descriptor {
            Some(descriptor) => descriptor.index_of(0, 1) == 0,
            None => self.inst.op.info().format == Format::Global,
        }
    }

    /// `immediate` is the instruction's offset in bytes.
    #[inline]
    pub fn address(
        &self,
        registers: &Registers,
        lane: usize,
        immediate: i32,
    ) -> Result<Address, FaultKind> {
        let vector = registers.in_lane(self.inst.srcs[0], lane) as u64;
        if let Some(descriptor) = &self.descriptor {
            let (index, offset) = if self.inst.mods.idxen {
                (vector as u32, vector >> 32)
            } else {
                (0, vector)
            };
            let offset = (offset as u32).wrapping_add_signed(immediate);
            return Ok(Address::Buffer {
                index: descriptor.index_of(index, lane),
                offset,
            });
        }
        let sum = vector
            .wrapping_add(self.scalar)
            .wrapping_add_signed(immediate.into());
        Ok(match self.inst.op.info().format {
            Format::Ds
                if matches!(
                    self.inst.op,
                    Op::ds_read_addtid_b32 | Op::ds_write_addtid_b32
                ) =>
            {
                Address::Lds(
                    sum as u32 + (registers.scalar(Reg::M0, 1) as u32 & 0xffff) + 4 * lane as u32,
                )
            }
            Format::Ds => Address::Lds(sum as u32),
            Format::Scratch => self.private_address(vector, immediate, sum)?,
            // The aperture is chosen before the offset is added.
            Format::Flat if vector >> 32 == SHARED_APERTURE => Address::Lds(sum as u32),
            Format::Flat if vector >> 32 == PRIVATE_APERTURE => {
                Address::Private((sum as u32).into())
            }
            Format::Flat
                if self
                    .spaces
                    .kernel
                    .config
                    .info()
                    .has(Features::FLAT_OFFSET_BUG) =>
            {
                Address::Global(vector)
            }
            _ => Address::Global(sum),
        })
    }

    /// Some chips have a form of scratch address that they get wrong.
    fn private_address(&self, vector: u64, immediate: i32, sum: u64) -> Result<Address, FaultKind> {
        let chip = self.spaces.kernel.config.info();
        let has_vector = !self.inst.srcs[0].is_none();
        let has_scalar = !self.inst.srcs[1].is_none();
        if chip.has(Features::NEGATIVE_SCRATCH_BUG) && has_scalar && immediate < 0 {
            return Err(FaultKind::OutOfRange {
                space: Space::Scratch,
                address: i64::from(immediate) as u64,
                bytes: 1,
            });
        }
        let is_unaligned = has_vector && immediate < 0 && immediate % 4 != 0;
        let carries =
            has_scalar && vector % 4 + self.scalar.wrapping_add_signed(immediate.into()) % 4 > 3;
        let is_misplaced = (is_unaligned && chip.has(Features::UNALIGNED_SCRATCH_BUG))
            || (carries && chip.has(Features::SCRATCH_CARRY_BUG));
        if is_misplaced {
            return Err(FaultKind::Misaligned {
                space: Space::Scratch,
                address: vector,
                alignment: 4,
            });
        }
        Ok(Address::Private(if chip.scratch_signed_address {
            (sum as u32).into()
        } else {
            sum
        }))
    }

    /// The piece that starts `skip` bytes into an access, and has at most `bytes`.
    #[inline]
    pub fn piece(
        &self,
        address: Address,
        lane: usize,
        skip: usize,
        bytes: usize,
    ) -> Result<Piece<'a>, FaultKind> {
        match (address, &self.descriptor) {
            (Address::Buffer { index, offset }, Some(descriptor)) => {
                self.in_buffer(descriptor, index, u64::from(offset) + skip as u64, bytes)
            }
            (Address::Lds(address), _) => {
                let address = u64::from(address) + skip as u64;
                let region = self.spaces.lds;
                let offset = region.reach_or_fault(Space::Lds, address, bytes)?;
                Ok((
                    Place::At {
                        space: Space::Lds,
                        region,
                        offset,
                    },
                    bytes,
                ))
            }
            (Address::Private(address), _) => {
                self.in_private(address.wrapping_add(skip as u64), lane, bytes)
            }
            (Address::Global(address), _) => {
                self.in_global(address.wrapping_add(skip as u64), bytes)
            }
            (Address::Buffer { .. }, None) => {
                unreachable!("a buffer address comes from a descriptor")
            }
        }
    }

    /// Where the element of a typed access starts, unless it is out of its buffer's range. It is
    /// checked as a whole.
    pub fn element(&self, address: Address, bytes: usize) -> Option<u64> {
        let (Address::Buffer { index, offset }, Some(descriptor)) = (address, &self.descriptor)
        else {
            return None;
        };
        let offset = u64::from(offset);
        let range = descriptor.range(index, offset + bytes as u64, self.scalar);
        (range != Range::Outside).then(|| descriptor.address(index, offset, self.scalar))
    }

    fn in_buffer(
        &self,
        descriptor: &Descriptor,
        index: u64,
        offset: u64,
        bytes: usize,
    ) -> Result<Piece<'a>, FaultKind> {
        let range = |bytes: usize| descriptor.range(index, offset + bytes as u64, self.scalar);
        let (bytes, range) = match range(bytes) {
            _ if descriptor.is_swizzled() => (
                within_dword(offset, bytes),
                range(within_dword(offset, bytes)),
            ),
            Range::Inside => (bytes, Range::Inside),
            // Each dword is checked alone.
            _ => (bytes.min(4), range(bytes.min(4))),
        };
        let address = descriptor.address(index, offset, self.scalar);
        match range {
            Range::Inside => self.in_global(address, bytes),
            Range::Outside => Ok((Place::Nowhere(0), bytes)),
            Range::Doubtful if self.inst.memory_data().is_none() => {
                Ok((Place::Nowhere(POISON), bytes))
            }
            Range::Doubtful => Err(FaultKind::OutOfRange {
                space: Space::Global,
                address,
                bytes,
            }),
        }
    }

    /// The lanes of a wave take turns in scratch memory, a dword each.
    fn in_private(&self, address: u64, lane: usize, bytes: usize) -> Result<Piece<'a>, FaultKind> {
        let kernel = self.spaces.kernel;
        let bytes = within_dword(address, bytes);
        if address >= kernel.scratch_bytes.next_multiple_of(4).into() {
            return Err(FaultKind::OutOfRange {
                space: Space::Scratch,
                address,
                bytes,
            });
        }
        let distance =
            (address / 4 * u64::from(kernel.config.wave_size) + lane as u64) * 4 + address % 4;
        let address = self.flat_scratch.wrapping_add(distance);
        let piece = self
            .in_own_scratch(address, bytes)
            .filter(|_| self.flat_scratch == self.own_scratch);
        piece.ok_or(FaultKind::OutOfRange {
            space: Space::Scratch,
            address,
            bytes,
        })
    }

    fn in_own_scratch(&self, address: u64, bytes: usize) -> Option<Piece<'a>> {
        let end = address
            .checked_sub(self.own_scratch)?
            .checked_add(bytes as u64)?;
        let region = self.spaces.scratch;
        let offset = region
            .reach(address, bytes)
            .filter(|_| end <= scratch_bytes_per_wave(self.spaces.kernel))?;
        Some((
            Place::At {
                space: Space::Scratch,
                region,
                offset,
            },
            bytes,
        ))
    }

    #[inline]
    fn in_global(&self, address: u64, bytes: usize) -> Result<Piece<'a>, FaultKind> {
        match self.spaces.global.find(address, bytes) {
            Some((region, offset)) => Ok((
                Place::At {
                    space: Space::Global,
                    region,
                    offset,
                },
                bytes,
            )),
            None => self
                .in_own_scratch(address, bytes)
                .ok_or(FaultKind::OutOfRange {
                    space: Space::Global,
                    address,
                    bytes,
                }),
        }
    }
}

fn within_dword(offset: u64, bytes: usize) -> usize {
    bytes.min(4 - offset as usize % 4)
}
