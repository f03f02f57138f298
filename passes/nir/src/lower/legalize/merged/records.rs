//! How the components of a vertex or a patch lie in LDS or in a ring, and the accesses to them.
//!
//! A *record* has a dword for each component that is passed on, without gaps. A run-time offset
//! works all the same, since a record that has one element of an indexed array has them all.

use crate::lower::legalize::memory::{self, MemoryOp};
use shc_isa::Config;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::HashMap;

/// The dwords of the widest access.
const CHUNK: u32 = 4;

/// An op that indexes a location.
#[derive(Clone, Copy)]
pub struct Indexed {
    /// A constant offset is folded into it.
    pub io: Io,
    /// None for a component of the whole patch.
    pub vertex: Option<Value>,
    /// None if it is constant.
    pub offset: Option<Value>,
}

impl Indexed {
    /// With the operands of the old function. None for any other op.
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        Self::with_operands(function, value, function.args(value))
    }

    /// The same with the operands that it has in the new function.
    pub fn with_operands(old: &Function, value: Value, args: &[Value]) -> Option<Self> {
        let Inst {
            op,
            attrs: Attrs::Io(io),
            ..
        } = old[value]
        else {
            return None;
        };
        let last = args
            .len()
            .checked_sub(1)
            .filter(|_| op.indexes_location())?;
        let vertex = (!io.location.is_of_patch()).then(|| args[last - 1]);
        let constant = match old.constant(old.args(value)[last]) {
            _ if io.reach == 1 => Some(0),
            offset => offset.map(|offset| offset.min(u64::from(io.reach) - 1) as u32),
        };
        Some(match constant {
            Some(offset) => Self {
                io: io.after(offset)?,
                vertex,
                offset: None,
            },
            None => Self {
                io,
                vertex,
                offset: Some(args[last]),
            },
        })
    }

    /// The components that it may touch.
    pub fn slots(self) -> impl Iterator<Item = IoSlot> {
        self.io.reached().map(Io::slot)
    }

    /// Whether it names one component of the vertex that has the invocation's own number.
    pub fn is_of_own_vertex(self, function: &Function) -> bool {
        let is_invocation = |vertex: Value| function[vertex].op == Op::LoadInvocationId;
        self.offset.is_none() && self.vertex.is_some_and(is_invocation)
    }
}

/// The components of a record, in order.
#[derive(Clone, Default)]
pub struct Record(Vec<IoSlot>);

impl FromIterator<IoSlot> for Record {
    fn from_iter<I: IntoIterator<Item = IoSlot>>(slots: I) -> Self {
        let mut slots = Vec::from_iter(slots);
        slots.sort_unstable();
        slots.dedup();
        Self(slots)
    }
}

impl Record {
    pub fn slots(&self) -> &[IoSlot] {
        &self.0
    }

    pub fn dwords(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn index_of(&self, slot: IoSlot) -> Option<u32> {
        self.0.binary_search(&slot).ok().map(|index| index as u32)
    }

    pub fn has(&self, slot: IoSlot) -> bool {
        self.index_of(slot).is_some()
    }
}

/// A record for each vertex. All sizes are in dwords.
#[derive(Clone)]
pub struct Table {
    pub record: Record,
    /// Where the first lies, from the address of the patch or of the group.
    pub start: u32,
    pub stride: u32,
    /// How many a shader can name by a constant.
    pub count: u32,
}

/// One dword of a table.
#[derive(Clone, Copy)]
pub struct Spot {
    /// In bytes: all that is not constant.
    pub address: Value,
    /// That of the table.
    pub start: u32,
    /// The dwords from there.
    pub index: u32,
    /// A load may take those up to here along.
    pub end: u32,
}

impl Spot {
    /// The constant part of its address, in bytes.
    pub fn base(self) -> u32 {
        4 * (self.start + self.index)
    }
}

impl Table {
    /// One whose records lie end to end.
    pub fn dense(record: Record, count: u32) -> Self {
        Self {
            stride: record.dwords(),
            record,
            start: 0,
            count,
        }
    }

    /// One whose records are aligned for the wide accesses of LDS.
    pub fn for_lds(record: Record, count: u32) -> Self {
        Self {
            stride: Self::lds_stride(record.dwords()),
            record,
            start: 0,
            count,
        }
    }

    /// With an odd number of chunks between them, neighbouring lanes use different banks.
    pub fn lds_stride(dwords: u32) -> u32 {
        match dwords {
            ..=2 => dwords,
            _ => CHUNK * (dwords.div_ceil(CHUNK) | 1),
        }
    }

    /// Where whatever follows it can start.
    pub fn end(&self) -> u32 {
        (self.start + self.count * self.stride).next_multiple_of(CHUNK)
    }

    /// The address of a vertex's record, but for [`Table::start`].
    pub fn address_of(&self, s: &mut Simplifier, base: Value, vertex: Value) -> Value {
        build!(s, (Iadd (Umul24 vertex {4 * self.stride}) base))
    }

    /// None unless the table has all that the access can reach.
    pub fn locate(&self, s: &mut Simplifier, base: Value, access: Indexed) -> Option<Spot> {
        let first = self.record.index_of(access.io.slot());
        let mut spot = Spot {
            address: base,
            start: self.start,
            index: first.filter(|_| access.slots().all(|slot| self.record.has(slot)))?,
            end: self.record.dwords(),
        };
        if let Some(vertex) = access.vertex {
            match s.as_constant(vertex) {
                Some(vertex) => {
                    let before = self.stride * (vertex as u32).min(self.count - 1);
                    spot.index += before;
                    spot.end = match self.stride == self.record.dwords() {
                        true => self.count * self.stride,
                        false => before + spot.end,
                    };
                }
                None => spot.address = self.address_of(s, base, vertex),
            }
        }
        if let Some(offset) = access.offset {
            // Nothing says what lies beside the dword, so it is a table of its own.
            spot = Spot {
                address: build!(s, (Iadd (Ishl offset 2) {spot.address})),
                start: spot.start + spot.index,
                index: 0,
                end: 1,
            };
        }
        Some(spot)
    }
}

/// The memory that a table lies in.
#[derive(Clone, Copy)]
pub enum Space {
    Lds(Config),
    Ring {
        descriptor: Value,
        /// Where the part of the group or of the wave starts.
        wave_offset: Value,
        access: Access,
    },
}

impl Space {
    /// One to four dwords, from `base` bytes past the address.
    pub fn load(self, s: &mut Simplifier, address: Value, base: u32, dwords: u32) -> Value {
        let ty = Type::vector(32, dwords as u8);
        let memory = Memory {
            base: base as i32,
            ..Memory::aligned(4)
        };
        match self {
            Self::Lds(config) => {
                let args = &[address];
                memory::access(
                    s,
                    config,
                    MemoryOp {
                        op: Op::LoadShared,
                        ty,
                        args,
                        memory,
                    },
                )
            }
            Self::Ring {
                descriptor,
                wave_offset,
                access,
            } => {
                let args = [descriptor, address, wave_offset, s.constant(32, 0)];
                s.inst(
                    Op::LoadBufferAmd,
                    ty,
                    &args,
                    Attrs::Memory(Memory { access, ..memory }),
                )
            }
        }
    }

    /// One to four dwords, or in LDS also half of one.
    pub fn store(self, s: &mut Simplifier, address: Value, base: u32, data: Value) {
        let ty = Type::VOID;
        let memory = Memory {
            base: base as i32,
            ..Memory::aligned(u32::from(s.ty(data).bits) / 8)
        };
        match self {
            Self::Lds(config) => {
                let args = &[data, address];
                memory::access(
                    s,
                    config,
                    MemoryOp {
                        op: Op::StoreShared,
                        ty,
                        args,
                        memory,
                    },
                )
            }
            Self::Ring {
                descriptor,
                wave_offset,
                access,
            } => {
                let args = [data, descriptor, address, wave_offset, s.constant(32, 0)];
                s.inst(
                    Op::StoreBufferAmd,
                    ty,
                    &args,
                    Attrs::Memory(Memory { access, ..memory }),
                )
            }
        };
    }

    /// Stores a record that lies `start` dwords past the address, but for the dwords that are None.
    pub fn store_record(
        self,
        s: &mut Simplifier,
        address: Value,
        start: u32,
        dwords: &[Option<Value>],
    ) {
        let mut index = start;
        let chunks = dwords.chunks(CHUNK as usize);
        for run in chunks.flat_map(|chunk| chunk.chunk_by(|a, b| a.is_some() && b.is_some())) {
            if let Some(words) = run.iter().copied().collect::<Option<Vec<_>>>() {
                let data = s.vector(&words);
                self.store(s, address, 4 * index, data);
            }
            index += run.len() as u32;
        }
    }
}

/// The loads that have been made from memory that no longer changes. NIR reads one component at a
/// time, but a shader that reads one mostly reads those beside it, so each load takes four.
#[derive(Default)]
pub struct Chunks(HashMap<(Value, u32, u32), (Value, BlockId)>);

impl Chunks {
    pub fn dword(&mut self, s: &mut Simplifier, space: Space, spot: Spot) -> Value {
        let first = spot.index - spot.index % CHUNK;
        let base = 4 * (spot.start + first);
        let dwords = CHUNK.min(spot.end - first);
        let key = (spot.address, base, dwords);
        let here = s.current_block();
        let chunk = match self.0.get(&key) {
            Some(&(chunk, block)) if s.function().encloses(block, here) => chunk,
            _ => {
                let chunk = space.load(s, spot.address, base, dwords);
                self.0.insert(key, (chunk, here));
                chunk
            }
        };
        s.channel(chunk, (spot.index - first) as u8)
    }
}
