//! Value numbering: finds an equal instruction that dominates the one being made.
//!
//! An entry belongs to the arm or body in which it was made, and is stale once that has ended.

use super::WRAPS;
use crate::*;

const FIRST_CAPACITY: usize = 1024;
const SPACES: [Properties; 4] = [
    Properties::IN_BUFFERS,
    Properties::IN_SHARED,
    Properties::IN_SCRATCH,
    Properties::IN_REGISTERS,
];

pub(super) struct Key<'a> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: &'a [Value],
    pub attrs: Attrs,
    /// The state of whatever else the result depends on: an address space, or the active lanes.
    pub version: u32,
}

impl Key<'_> {
    /// Never 0, and the same for both orders of the first two operands.
    #[inline]
    fn hash(&self) -> u32 {
        let mix = |state: u64, word: u64| {
            (state.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let attrs = match self.attrs {
            Attrs::Constant(bits) => bits.get(),
            Attrs::Swizzle(swizzle) => swizzle.get(0).into(),
            Attrs::Memory(memory) => memory.base as u64,
            Attrs::Image(image) => image.component.into(),
            Attrs::Pair { offsets, .. } => offsets[0].into(),
            Attrs::Resource { set, binding } => u64::from(set) << 32 | u64::from(binding),
            Attrs::Opaque { set, binding, .. } => u64::from(set) << 32 | u64::from(binding),
            Attrs::Arg { index, .. } | Attrs::Index(index) => index.into(),
            Attrs::Lanes { pattern, .. } => pattern as u64,
            Attrs::Io(io) => u64::from(io.component) << 8 | u64::from(io.location.number()),
            Attrs::Typed(typed) => typed.base.into(),
            _ => 0,
        };
        let mut state = mix(
            0,
            self.op as u64 | u64::from(self.ty.bits) << 16 | u64::from(self.version) << 32,
        );
        let rest = match self.args {
            [a, b, rest @ ..] => {
                state = mix(
                    state,
                    u64::from(a.0.min(b.0)) << 32 | u64::from(a.0.max(b.0)),
                );
                rest
            }
            rest => rest,
        };
        state = rest
            .iter()
            .fold(state, |state, arg| mix(state, arg.0.into()));
        (mix(state, attrs ^ attrs >> 32) >> 32) as u32 | 1 << 31
    }

    #[inline]
    fn matches(&self, function: &Function, value: Value) -> bool {
        let inst = &function[value];
        let args = function.args(value);
        let commutes =
            || self.op.is(Properties::COMMUTATIVE) && self.args[..2] == [args[1], args[0]];
        (inst.op, inst.ty, inst.flags - WRAPS) == (self.op, self.ty, self.flags - WRAPS)
            && inst.attrs == self.attrs
            && (args.iter().eq(self.args) || commutes() && args[2..] == self.args[2..])
    }
}

/// The flags that say something about an op. Dropping the others lets more instructions match.
#[inline]
pub(super) fn meaningful_flags(op: Op) -> Flags {
    let info = op.info();
    match op {
        Op::Iadd | Op::Isub | Op::Imul | Op::Ishl => WRAPS,
        _ if !op.is_alu() || info.operands.is_empty() => Flags::empty(),
        _ if info.result.kind == Kind::Float || info.operands[0].kind == Kind::Float => !WRAPS,
        _ => Flags::empty(),
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// 0 in an empty slot.
    hash: u32,
    value: Value,
    version: u32,
    region: u32,
}

/// Where an instruction that was not found belongs.
pub(super) struct Vacancy {
    slot: usize,
    hash: u32,
    version: u32,
}

#[derive(Default)]
pub(super) struct Numbering {
    table: Vec<Entry>,
    spare: Vec<Entry>,
    used: usize,
    is_open: Vec<bool>,
    open: Vec<u32>,
    versions: [u32; SPACES.len()],
    /// The demotes and terminates so far, and the calls, which may hold some.
    kills: u32,
}

impl Numbering {
    pub fn clear(&mut self) {
        self.table.clear();
        self.table.resize(FIRST_CAPACITY, Entry::default());
        self.used = 0;
        self.kills = 0;
        self.is_open.clear();
        self.open.clear();
        self.enter();
    }

    /// The table must be empty.
    pub fn reserve(&mut self, entries: usize) {
        debug_assert_eq!(self.used, 0);
        self.table.resize(
            (2 * entries).next_power_of_two().max(FIRST_CAPACITY),
            Entry::default(),
        );
    }

    pub fn enter(&mut self) {
        self.open.push(self.is_open.len() as u32);
        self.is_open.push(true);
    }

    pub fn leave(&mut self) {
        let region = self.open.pop().expect("an open region");
        self.is_open[region as usize] = false;
    }

    pub fn clobber(&mut self, spaces: Properties) {
        for (version, space) in self.versions.iter_mut().zip(SPACES) {
            *version = version.wrapping_add(spaces.contains(space).into());
        }
    }

    /// Takes account of an instruction that has no number.
    pub fn note_effect(&mut self, op: Op) {
        match op {
            Op::Call => {
                self.clobber(Properties::all());
                self.kills += 1;
            }
            _ if op.is(Properties::KILLS) => self.kills += 1,
            Op::Barrier => self.clobber(Properties::IN_BUFFERS | Properties::IN_SHARED),
            _ if op.is(Properties::WRITES) => self.clobber(op.info().properties),
            _ => {}
        }
    }

    /// None for an instruction that equals no other.
    #[inline]
    pub fn version(&self, op: Op, attrs: Attrs, block: BlockId) -> Option<u32> {
        if !op.is(Properties::INTRINSIC | Properties::EFFECT) {
            return Some(0);
        }
        let access = attrs.access();
        if op.is(Properties::EFFECT) || op == Op::DeclReg || access.contains(Access::VOLATILE) {
            None
        } else if op.is(Properties::CONVERGENT) {
            // Lanes come and go only between blocks and at kills. Both numbers only grow, so their
            // sum changes whenever either does.
            Some(block.0 + self.kills)
        } else if access.contains(Access::COHERENT) {
            None
        } else if access.contains(Access::REORDERABLE) {
            Some(0)
        } else {
            Some(
                SPACES
                    .iter()
                    .position(|&space| op.is(space))
                    .map_or(0, |space| self.versions[space]),
            )
        }
    }

    #[inline]
    pub fn find(&self, function: &Function, key: &Key) -> Result<Value, Vacancy> {
        let hash = key.hash();
        let mask = self.table.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let entry = self.table[slot];
            let equal = entry.hash == hash
                && entry.version == key.version
                && key.matches(function, entry.value);
            if equal && self.is_open[entry.region as usize] {
                return Ok(entry.value);
            }
            if equal || entry.hash == 0 {
                return Err(Vacancy {
                    slot,
                    hash,
                    version: key.version,
                });
            }
            slot = (slot + 1) & mask;
        }
    }

    #[inline]
    pub fn insert(
        &mut self,
        Vacancy {
            slot,
            hash,
            version,
        }: Vacancy,
        value: Value,
        everywhere: bool,
    ) {
        let region = if everywhere {
            0
        } else {
            self.open[self.open.len() - 1]
        };
        self.used += usize::from(self.table[slot].hash == 0);
        self.table[slot] = Entry {
            hash,
            value,
            version,
            region,
        };
        if self.used * 2 > self.table.len() {
            self.rehash();
        }
    }

    /// Drops the stale entries and leaves the table at most a quarter full.
    #[cold]
    fn rehash(&mut self) {
        self.spare.clear();
        self.spare.extend(
            self.table
                .iter()
                .filter(|entry| entry.hash != 0 && self.is_open[entry.region as usize]),
        );
        self.used = self.spare.len();
        let capacity = (self.used * 4).next_power_of_two().max(self.table.len());
        self.table.clear();
        self.table.resize(capacity, Entry::default());
        for &entry in &self.spare {
            let mut slot = entry.hash as usize & (capacity - 1);
            while self.table[slot].hash != 0 {
                slot = (slot + 1) & (capacity - 1);
            }
            self.table[slot] = entry;
        }
    }
}
