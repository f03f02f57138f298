//! Loads, stores and atomics. Lanes access memory one after another, lowest first, and every write
//! is seen at once.

use super::float::Floats;
use super::space::{PUSH_ADDRESS, Space};
use super::wave::{Group, Wave, lanes};
use super::{alu, unspecified_bytes};
use crate::*;

/// What a lane's offset counts from.
#[derive(Clone, Copy)]
enum Window {
    /// Past its end, loads give zero and stores are dropped.
    Buffer {
        address: u64,
        size: u32,
    },
    Global,
    /// Scalar loads and push constants. Code may read more than it needs, so a load past the end is
    /// only unspecified.
    Lenient {
        address: u64,
    },
    Constants,
    Shared,
    Scratch {
        lane: usize,
    },
}

fn from_bytes(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// An access is checked against the bounds a dword at a time: the shift and the length in bytes of
/// each piece.
fn pieces(size: u8) -> impl Iterator<Item = (u8, usize)> {
    (0..size)
        .step_by(32)
        .map(move |shift| (shift, usize::from(size.min(32) / 8)))
}

impl Wave<'_> {
    pub fn access_memory(&mut self, value: Value, group: &mut Group) -> Result<(), String> {
        let function = self.function();
        let Inst { op, ty, attrs, .. } = function[value];
        let args = function.args(value);
        let (stored, address_args) = if ty == Type::VOID {
            (Some(args[0]), &args[1..])
        } else {
            (None, args)
        };
        let data = stored.map_or(ty, |stored| function[stored].ty);
        let bytes = u64::from(data.bits / 8);
        let memory = if let Attrs::Memory(memory) = attrs {
            memory
        } else {
            Memory::aligned(bytes as u32)
        };
        if op.is(Properties::IN_REGISTERS) {
            return self.access_register(value, stored, address_args, memory);
        }
        if matches!(op, Op::SharedAppendAmd | Op::SharedConsumeAmd) {
            let count = u64::from(self.active.count_ones());
            let at = u64::from(memory.base as u32);
            let old = self.load(group, Window::Shared, at, 32)?;
            self.define(value, |_, _, _| old);
            let new = if op == Op::SharedAppendAmd {
                old + count
            } else {
                old.wrapping_sub(count)
            };
            return self.store(group, Window::Shared, at, 32, new);
        }
        for lane in lanes(self.lanes_that_access(value)) {
            let (window, start) =
                self.address(op, address_args, memory.base, lane, &mut group.space)?;
            let modulus = 1 << memory.align_log2;
            if start % modulus != memory.align_offset.into() {
                return Err(format!(
                    "{start:#x} is not {} past a multiple of {modulus}",
                    memory.align_offset
                ));
            }
            for component in 0..data.components {
                let element = match attrs {
                    Attrs::Pair { offsets, stride64 } => {
                        u64::from(offsets[usize::from(component)]) << (6 * u8::from(stride64))
                    }
                    _ => component.into(),
                };
                let at = start.wrapping_add(element * bytes);
                if let Some(stored) = stored {
                    if memory.write_mask >> component & 1 != 0 {
                        self.store(
                            group,
                            window,
                            at,
                            data.bits,
                            self.get(stored, component, lane),
                        )?;
                    }
                    continue;
                }
                let old = self.load(group, window, at, data.bits)?;
                self.set(value, component, lane, old);
                if let Some(atomic) = memory.atomic {
                    let operands = &args[1 + usize::from(op.info().operands[0] == BUFFER)..];
                    let operand = |index: usize| self.get(operands[index], 0, lane);
                    let new = combine(&self.floats(), atomic, data.bits, old, operand);
                    self.store(group, window, at, data.bits, new)?;
                }
            }
        }
        Ok(())
    }

    /// The address and the size of the buffer that a descriptor or a handle names.
    pub fn buffer(
        &self,
        buffer: Value,
        lane: usize,
        space: &mut Space,
    ) -> Result<(u64, u32), String> {
        let word = |component| self.get(buffer, component, lane) as u32;
        let is_handle = self.function()[buffer].ty.components == 1;
        let [low, high, size] = if is_handle {
            space.descriptor(word(0))?
        } else {
            [0, 1, 2].map(word)
        };
        Ok((u64::from(high & 0xffff) << 32 | u64::from(low), size))
    }

    /// `args` are the operands less the value that a store writes.
    fn address(
        &self,
        op: Op,
        args: &[Value],
        base: i32,
        lane: usize,
        space: &mut Space,
    ) -> Result<(Window, u64), String> {
        let get = |index: usize| self.get(args[index], 0, lane);
        let offset = |index| u64::from((get(index) as u32).wrapping_add_signed(base));
        let slots = op.info().operands;
        Ok(match op {
            _ if slots.contains(&BUFFER) => {
                let (address, size) = self.buffer(args[0], lane, space)?;
                (Window::Buffer { address, size }, offset(1))
            }
            _ if op.is(Properties::IN_SHARED) => (Window::Shared, offset(0)),
            _ if op.is(Properties::IN_SCRATCH) => (Window::Scratch { lane }, offset(0)),
            Op::LoadConstant => (Window::Constants, offset(0)),
            Op::LoadPushConstant => (
                Window::Lenient {
                    address: PUSH_ADDRESS,
                },
                offset(0),
            ),
            Op::LoadSmemAmd => (
                Window::Lenient { address: 0 },
                get(0).wrapping_add(offset(1)),
            ),
            Op::LoadGlobalAmd
            | Op::StoreGlobalAmd
            | Op::GlobalAtomicAmd
            | Op::GlobalAtomicSwapAmd => (
                Window::Global,
                get(0)
                    .wrapping_add(get(args.len() - 1))
                    .wrapping_add_signed(base.into()),
            ),
            _ => (Window::Global, get(0).wrapping_add_signed(base.into())),
        })
    }

    fn load(&self, group: &mut Group, window: Window, start: u64, size: u8) -> Result<u64, String> {
        let mut bits = 0;
        for (shift, length) in pieces(size) {
            let at = start.wrapping_add((shift / 8).into());
            let within = |bytes: &[u8]| {
                bytes
                    .get(at as usize..)
                    .and_then(|rest| rest.get(..length))
                    .map(from_bytes)
            };
            let mut flat = |address: u64| {
                group
                    .space
                    .bytes(address.wrapping_add(at), length)
                    .map(|bytes| from_bytes(bytes))
            };
            let piece = match window {
                Window::Buffer { size, .. } if at + length as u64 > size.into() => Some(0),
                Window::Buffer { address, .. } => {
                    Some(flat(address).ok_or_else(|| outside(address + at))?)
                }
                Window::Global => Some(flat(0).ok_or_else(|| outside(at))?),
                Window::Lenient { address } => flat(address),
                Window::Constants => within(&self.program.info.constant_data),
                Window::Shared => within(&group.shared),
                Window::Scratch { lane } => within(&self.scratch[lane]),
            };
            bits |= piece.unwrap_or(self.program.dispatch.unspecified >> 32) << shift;
        }
        Ok(bits)
    }

    fn store(
        &mut self,
        group: &mut Group,
        window: Window,
        start: u64,
        size: u8,
        bits: u64,
    ) -> Result<(), String> {
        for (shift, length) in pieces(size) {
            let at = start.wrapping_add((shift / 8).into());
            let range = at as usize..(at as usize).wrapping_add(length);
            let past = |what| format!("offset {at:#x} is past the end of {what} memory");
            let bytes = match window {
                Window::Buffer { size, .. } if at + length as u64 > size.into() => continue,
                Window::Buffer { address, .. } => group
                    .space
                    .bytes(address + at, length)
                    .ok_or_else(|| outside(address + at))?,
                Window::Shared => group.shared.get_mut(range).ok_or_else(|| past("shared"))?,
                Window::Scratch { lane } => {
                    let scratch = &mut self.scratch[lane];
                    if scratch.is_empty() {
                        scratch.extend(
                            unspecified_bytes(self.program.dispatch)
                                .take(self.program.info.scratch_size as usize),
                        );
                    }
                    scratch.get_mut(range).ok_or_else(|| past("scratch"))?
                }
                _ => group.space.bytes(at, length).ok_or_else(|| outside(at))?,
            };
            bytes.copy_from_slice(&(bits >> shift).to_le_bytes()[..length]);
        }
        Ok(())
    }

    /// `args` are the register and, for the indirect ops, the index.
    fn access_register(
        &mut self,
        value: Value,
        stored: Option<Value>,
        args: &[Value],
        memory: Memory,
    ) -> Result<(), String> {
        let components = self.function()[stored.unwrap_or(value)].ty.components;
        for lane in lanes(self.active) {
            let register = self.get(args[0], 0, lane) as usize;
            let element = args
                .get(1)
                .map_or(0, |&index| self.get(index, 0, lane) as u32)
                .wrapping_add_signed(memory.base);
            for component in 0..components {
                let cell = (element as usize * usize::from(components) + usize::from(component))
                    * self.size
                    + lane;
                let Some(stored) = stored else {
                    self.set(
                        value,
                        component,
                        lane,
                        self.registers[register]
                            .cells
                            .get(cell)
                            .copied()
                            .unwrap_or(self.program.dispatch.unspecified),
                    );
                    continue;
                };
                if element >= self.registers[register].length {
                    return Err(format!("the register has no element {element}"));
                }
                if memory.write_mask >> component & 1 != 0 {
                    let bits = self.get(stored, component, lane);
                    let cells = &mut self.registers[register].cells;
                    cells.resize(cells.len().max(cell + 1), self.program.dispatch.unspecified);
                    cells[cell] = bits;
                }
            }
        }
        Ok(())
    }
}

fn outside(address: u64) -> String {
    format!("address {address:#x} is outside every buffer")
}

/// What an atomic leaves. Its operands are the data or, for a swap, the expected value and the
/// data.
pub fn combine(
    floats: &Floats,
    atomic: AtomicOp,
    size: u8,
    old: u64,
    operand: impl Fn(usize) -> u64,
) -> u64 {
    let data = operand(0);
    let op = match atomic {
        AtomicOp::Exchange => return data,
        AtomicOp::CompareExchange => return if old == data { operand(1) } else { old },
        AtomicOp::IncrementWrap => return if old >= data { 0 } else { old + 1 },
        AtomicOp::DecrementWrap => {
            return if old == 0 || old > data {
                data
            } else {
                old - 1
            };
        }
        AtomicOp::Iadd => Op::Iadd,
        AtomicOp::Imin => Op::Imin,
        AtomicOp::Umin => Op::Umin,
        AtomicOp::Imax => Op::Imax,
        AtomicOp::Umax => Op::Umax,
        AtomicOp::Iand => Op::Iand,
        AtomicOp::Ior => Op::Ior,
        AtomicOp::Ixor => Op::Ixor,
        AtomicOp::Fadd => Op::Fadd,
        AtomicOp::Fmin => Op::Fmin,
        AtomicOp::Fmax => Op::Fmax,
    };
    alu::scalar(floats, op, size, size, [old, data, 0, 0])
}
