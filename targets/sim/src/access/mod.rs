//! Loads, stores and atomics.

mod atomic;
mod buffer;
mod channels;
mod coordinates;
mod image;
mod locate;
mod ray;
mod smem;
mod typed;
mod uniform;

use shc_isa::{Access, Atomic, Counter, Flags, Format, Generation, Half, Inst, Memory, Operand};
use shc_isa::{TargetInfo, TexelFlags};
use shc_texture::{Fetched, Texel};

use crate::address::{AddressSpace, SCRATCH_BASE};
use crate::export::queue_of_export;
use crate::fault::{FaultKind, Space};
use crate::float::Mode;
use crate::kernel::Kernel;
use crate::memory::Region;
use crate::pending::{Arrival, Pending, Queue, Write};
use crate::registers::{Registers, lanes_of, low_bits};
use atomic::Update;
use channels::Channels;
pub use coordinates::{reads_whole_quads, with_whole_address};
pub use image::is_modelled;
use locate::{Address, Locator, Place};
pub use smem::ScalarCache;

/// The memories that a workgroup's waves can reach.
#[derive(Clone, Copy)]
pub struct Spaces<'a> {
    pub kernel: &'a Kernel,
    pub global: &'a AddressSpace<'a>,
    pub lds: &'a Region,
    pub scratch: &'a Region,
}

pub fn scratch_bytes_per_wave(kernel: &Kernel) -> u64 {
    (kernel.scratch_bytes.next_multiple_of(4) * kernel.config.wave_size).into()
}

/// Where a wave's scratch lies. No wave has the offset 0, so that code which forgets to add it goes
/// astray.
pub fn scratch_of_wave(kernel: &Kernel, wave: u32) -> u64 {
    SCRATCH_BASE + (1 << 20) + u64::from(wave) * scratch_bytes_per_wave(kernel)
}

/// The counter of a memory instruction. A flat one that reaches LDS counts there as well.
pub fn queue_of(inst: &Inst, chip: &TargetInfo) -> Queue {
    match inst.op.info().format {
        Format::Smem => Queue::Scalar,
        Format::Ds => Queue::Lds,
        Format::LdsDirect => Queue::DirectLoads,
        Format::Export => queue_of_export(inst),
        _ if inst.defs[0].is_none() => Queue::of_stores(chip),
        _ => match path_of(inst) {
            Counter::Sample if chip.counters.has(Counter::Sample) => Queue::Samples,
            Counter::Ray if chip.counters.has(Counter::Ray) => Queue::Rays,
            _ => Queue::Loads,
        },
    }
}

/// Whether a result comes from the sampler, from the ray unit, or as a plain load.
pub fn path_of(inst: &Inst) -> Counter {
    let image = inst.op.info().image;
    image.map_or(Counter::Load, |image| image.counter())
}

/// The bits that a load writes in each register of its result.
pub fn written_bits(inst: &Inst, kernel: &Kernel) -> u32 {
    match inst.op.info().memory.and_then(|memory| memory.d16) {
        Some(half) if kernel.config.info().d16_keeps_other_half => 0xffff << shift_of(Some(half)),
        _ => u32::MAX,
    }
}

fn shift_of(half: Option<Half>) -> u32 {
    if half == Some(Half::High) { 16 } else { 0 }
}

/// What a load makes of the bytes at the bottom of `dword`.
fn extended(dword: u32, memory: Memory) -> u32 {
    let spare = 32 - 8 * u32::from(memory.bytes.min(4));
    let value = if memory.signed {
        ((dword << spare) as i32 >> spare) as u32
    } else {
        dword << spare >> spare
    };
    if memory.d16.is_some() {
        (value & 0xffff) << shift_of(memory.d16)
    } else {
        value
    }
}

/// One execution of a vector-memory or LDS instruction.
pub struct Transfer<'a, 'w> {
    inst: &'w Inst,
    memory: Memory,
    kernel: &'a Kernel,
    locator: Locator<'a, 'w>,
    registers: &'w mut Registers,
    pending: &'w mut Pending<'a>,
    queue: Queue,
    /// The lanes of a flat instruction that have reached LDS.
    lanes_in_lds: u64,
}

impl<'a, 'w> Transfer<'a, 'w> {
    pub fn new(
        inst: &'w Inst,
        memory: Memory,
        spaces: Spaces<'a>,
        wave: u32,
        registers: &'w mut Registers,
        pending: &'w mut Pending<'a>,
    ) -> Self {
        let kernel = spaces.kernel;
        let locator = Locator::new(spaces, inst, registers, scratch_of_wave(kernel, wave));
        Self {
            inst,
            memory,
            kernel,
            locator,
            registers,
            pending,
            queue: queue_of(inst, kernel.config.info()),
            lanes_in_lds: 0,
        }
    }

    /// `offset` is the instruction's own, in the code.
    pub fn run(mut self, offset: u32) -> Result<(), FaultKind> {
        if self.inst.op == shc_isa::Op::ds_add_u32_gds {
            return Err(FaultKind::Unsupported("the global data share".into()));
        }
        let exec = self.registers.exec();
        self.pending.issue(self.queue);
        if self.memory.access != Access::Store {
            // A wave sees its own stores.
            self.pending.release(if self.queue == Queue::Lds {
                Queue::Lds
            } else {
                Queue::Stores
            });
        } else if exec != 0 && self.locator.reaches_attribute_ring() {
            self.pending.store_to_ring()?;
        }
        let info = self.inst.op.info();
        let lanes = self.distinct_lanes(exec);
        match (info.image, info.typed) {
            (Some(image), _) => self.access_image(image, lanes)?,
            (_, Some(typed)) => self.access_typed(typed, lanes)?,
            _ => self.access_bytes(lanes)?,
        }
        if lanes != exec {
            self.broadcast(exec);
        }
        let Operand::Reg { reg: first, dwords } = self.inst.defs[0] else {
            return Ok(());
        };
        let bits = written_bits(self.inst, self.kernel);
        for (queue, lanes) in [
            (self.queue, exec & !self.lanes_in_lds),
            (Queue::Lds, self.lanes_in_lds),
        ] {
            if lanes != 0 {
                self.pending.expect(Arrival {
                    queue,
                    first,
                    dwords,
                    lanes,
                    bits,
                    path: path_of(self.inst),
                    load: offset,
                });
            }
        }
        (0..dwords.into()).try_for_each(|index| self.registers.share(first.offset(index), exec))
    }

    fn access_bytes(&mut self, exec: u64) -> Result<(), FaultKind> {
        match self.memory.access {
            Access::Load => lanes_of(exec).try_for_each(|lane| self.load(lane)),
            Access::Store => lanes_of(exec).try_for_each(|lane| self.store(lane)),
            Access::Atomic(atomic) if self.inst.op.is(Flags::CROSS_LANE) => {
                self.count_lanes(atomic, exec)
            }
            Access::Atomic(atomic) => lanes_of(exec).try_for_each(|lane| self.update(atomic, lane)),
        }
    }

    /// The offsets in bytes: two for a two-address DS op, and otherwise one.
    fn immediates(&self) -> impl Iterator<Item = i32> + use<> {
        let imm = self.inst.mods.imm;
        let stride = i32::from(self.memory.pair_stride);
        let (offsets, count) = if stride == 0 {
            ([imm, 0], 1)
        } else {
            ([(imm & 0xff) * stride, (imm >> 8 & 0xff) * stride], 2)
        };
        offsets.into_iter().take(count)
    }

    #[inline]
    fn address(&mut self, lane: usize, immediate: i32) -> Result<Address, FaultKind> {
        let address = self.locator.address(self.registers, lane, immediate)?;
        if self.queue != Queue::Lds && matches!(address, Address::Lds(_)) {
            if self.lanes_in_lds == 0 {
                self.pending.issue(Queue::Lds);
                self.pending.release(Queue::Lds);
            }
            self.lanes_in_lds |= 1 << lane;
        }
        Ok(address)
    }

    fn load(&mut self, lane: usize) -> Result<(), FaultKind> {
        let bytes = usize::from(self.memory.bytes);
        let mut value = 0u128;
        let mut filled = 0;
        for immediate in self.immediates() {
            let address = self.address(lane, immediate)?;
            value |= self.load_bytes(address, lane, bytes)? << (8 * filled);
            filled += bytes;
        }
        self.give(
            lane,
            if bytes < 4 {
                extended(value as u32, self.memory).into()
            } else {
                value
            },
        );
        Ok(())
    }

    #[inline]
    fn load_bytes(&self, address: Address, lane: usize, bytes: usize) -> Result<u128, FaultKind> {
        let mut value = 0;
        let mut skip = 0;
        while skip < bytes {
            let (place, length) = self
                .locator
                .piece(address, lane, skip, (bytes - skip).min(8))?;
            let piece = match place {
                Place::At { region, offset, .. } => region.load(offset, length),
                Place::Nowhere(dword) => u64::from(dword) & low_bits(8 * length as u32),
            };
            value |= u128::from(piece) << (8 * skip);
            skip += length;
        }
        Ok(value)
    }

    /// The memory in which texels lie.
    fn device(&self) -> &'a crate::Memory {
        self.locator.spaces.global.memory
    }

    /// Writes these lanes' results of an image load or a typed one.
    fn give_channels(&mut self, channels: Channels, lanes: u64, results: &[Fetched]) {
        let Operand::Reg { reg, dwords } = self.inst.defs[0] else {
            return;
        };
        channels.write(
            self.registers,
            self.kernel.config.info(),
            reg,
            lanes,
            results,
        );
        // Only a miss writes the status, which is why code clears it beforehand.
        if self.inst.mods.texel.has(TexelFlags::TFE) {
            let status = self.registers.vector_mut(reg.offset(u32::from(dwords) - 1));
            for lane in lanes_of(lanes).filter(|&lane| !results[lane].is_resident) {
                status[lane] = 1;
            }
        }
    }

    /// The texel that a lane of an image store or a typed one sends.
    fn stored_channels(&self, channels: Channels, lane: usize) -> Texel {
        let first = self.inst.memory_data().as_reg().unwrap_or_default();
        channels.read(self.registers, self.kernel.config.info(), first, lane)
    }

    /// Writes a lane's result, if the instruction has one.
    fn give(&mut self, lane: usize, value: u128) {
        let Operand::Reg { reg, dwords } = self.inst.defs[0] else {
            return;
        };
        let kept = if self.memory.d16.is_some() {
            !written_bits(self.inst, self.kernel)
        } else {
            0
        };
        for index in 0..dwords.into() {
            let word = &mut self.registers.vector_mut(reg.offset(index))[lane];
            *word = *word & kept | (value >> (32 * index)) as u32;
        }
    }

    fn store(&mut self, lane: usize) -> Result<(), FaultKind> {
        let bytes = usize::from(self.memory.bytes);
        for (immediate, data) in self
            .immediates()
            .zip([self.inst.memory_data(), self.inst.srcs[2]])
        {
            let value = self.registers.in_lane(data, lane) >> shift_of(self.memory.d16);
            let address = self.address(lane, immediate)?;
            self.store_bytes(address, lane, bytes, value)?;
        }
        Ok(())
    }

    #[inline]
    fn store_bytes(
        &mut self,
        address: Address,
        lane: usize,
        bytes: usize,
        value: u128,
    ) -> Result<(), FaultKind> {
        let mut skip = 0;
        while skip < bytes {
            let (place, length) = self
                .locator
                .piece(address, lane, skip, (bytes - skip).min(8))?;
            if let Place::At {
                space,
                region,
                offset,
            } = place
            {
                self.check_writer(space, lane)?;
                self.write(
                    space,
                    Write {
                        region,
                        offset,
                        bytes: length,
                        value: (value >> (8 * skip)) as u64,
                    },
                );
            }
            skip += length;
        }
        Ok(())
    }

    #[inline]
    fn check_writer(&self, space: Space, lane: usize) -> Result<(), FaultKind> {
        if self.registers.helpers >> lane & 1 != 0 && space != Space::Scratch {
            return Err(FaultKind::HelperStore { lane: lane as u32 });
        }
        Ok(())
    }

    /// Holds a write back wherever something could see that it has not landed.
    fn write(&mut self, space: Space, write: Write<'a>) {
        match space {
            Space::Lds if self.kernel.waves() > 1 => self.pending.hold(Queue::Lds, write),
            // On gfx9 the waves of a workgroup share one cache, which they reach in order.
            Space::Global if !self.kernel.config.info().unit_orders_accesses => {
                self.pending.hold(Queue::Stores, write)
            }
            _ => write.region.store(write.offset, write.bytes, write.value),
        }
    }

    fn update(&mut self, atomic: Atomic, lane: usize) -> Result<(), FaultKind> {
        let bits = 8 * u32::from(self.memory.bytes);
        let data = self.registers.in_lane(self.inst.memory_data(), lane);
        let mut values = [data as u64 & low_bits(bits), (data >> bits) as u64];
        if self.queue == Queue::Lds {
            values[1] = self.registers.in_lane(self.inst.srcs[2], lane) as u64;
            let compares = matches!(atomic, Atomic::CompareSwap | Atomic::FloatCompareSwap);
            if compares && self.kernel.config.target.generation() < Generation::Gfx11 {
                values.reverse();
            }
        }
        let old = self.exchange(atomic, lane, values)?;
        self.give(lane, old.into());
        Ok(())
    }

    /// `ds_append` and `ds_consume`.
    fn count_lanes(&mut self, atomic: Atomic, exec: u64) -> Result<(), FaultKind> {
        if exec != 0 {
            let old = self.exchange(atomic, 0, [exec.count_ones().into(), 0])?;
            lanes_of(exec).for_each(|lane| self.give(lane, old.into()));
        }
        Ok(())
    }

    /// Performs a lane's atomic, and returns the old value.
    fn exchange(
        &mut self,
        atomic: Atomic,
        lane: usize,
        values: [u64; 2],
    ) -> Result<u64, FaultKind> {
        let address = self.address(lane, self.inst.mods.imm)?;
        self.exchange_at(address, self.memory.bytes.into(), atomic, lane, values)
    }

    fn exchange_at(
        &mut self,
        address: Address,
        bytes: usize,
        atomic: Atomic,
        lane: usize,
        [data, other]: [u64; 2],
    ) -> Result<u64, FaultKind> {
        match self.locator.piece(address, lane, 0, bytes)? {
            (
                Place::At {
                    space,
                    region,
                    offset,
                },
                length,
            ) if length == bytes && offset % bytes == 0 => {
                self.check_writer(space, lane)?;
                // Only LDS knows the wave's mode.
                let mode = if space == Space::Lds {
                    self.registers.mode
                } else {
                    Mode::KEEPING_DENORMALS
                };
                Ok(region.update(offset, bytes, |old| {
                    Update {
                        atomic,
                        bytes,
                        mode,
                    }
                    .apply(old, data, other)
                }))
            }
            (
                Place::At {
                    space,
                    region,
                    offset,
                },
                _,
            ) if offset % bytes != 0 || space == Space::Scratch => Err(FaultKind::Misaligned {
                space,
                address: region.address_of(offset),
                alignment: bytes as u32,
            }),
            // An atomic is out of a buffer's range as a whole.
            _ => Ok(0),
        }
    }
}
