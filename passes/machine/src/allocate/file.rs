//! Who is in which register of one bank.

use shc_isa::{Config, Reg};
use shc_machine::{Class, File, Temp};
use shc_support::IdVec;
use std::ops::{BitOr, BitOrAssign};

/// The number of a register within its bank.
pub type Register = u16;

/// The registers of the largest bank.
pub const REGISTERS: usize = 256;
const WORDS: usize = REGISTERS / 64;

/// A bit for each register.
#[derive(Clone, Copy, Default)]
pub struct RegisterSet([u64; WORDS]);

/// The bits of a run of registers that lie in one word of a set.
struct Part {
    word: usize,
    bits: u64,
}

impl RegisterSet {
    /// All even registers if this one is even, and else all odd ones.
    pub fn with_parity_of(register: Register) -> Self {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        Self([EVEN << (register % 2); WORDS])
    }

    /// A run is at most 32 long, so it touches at most two words. Always handling both saves a
    /// branch.
    #[inline]
    fn parts(first: Register, count: u8) -> [Part; 2] {
        let run = (1u64 << count) - 1;
        let word = usize::from(first / 64);
        let shift = first % 64;
        // Two shifts, because one by 64 is not allowed.
        let overflow = run >> 1 >> (63 - shift);
        [
            Part {
                word: word % WORDS,
                bits: run << shift,
            },
            Part {
                word: (word + 1) % WORDS,
                bits: overflow,
            },
        ]
    }

    #[inline]
    pub fn insert(&mut self, first: Register, count: u8) {
        let [low, high] = Self::parts(first, count);
        self.0[low.word] |= low.bits;
        self.0[high.word] |= high.bits;
    }

    #[inline]
    fn insert_one(&mut self, register: Register) {
        self.0[usize::from(register / 64) % WORDS] |= 1 << (register % 64);
    }

    #[inline]
    pub fn remove(&mut self, first: Register, count: u8) {
        let [low, high] = Self::parts(first, count);
        self.0[low.word] &= !low.bits;
        self.0[high.word] &= !high.bits;
    }

    /// Whether none of these registers is in the set.
    #[inline]
    pub fn is_clear(self, first: Register, count: u8) -> bool {
        let [low, high] = Self::parts(first, count);
        (self.0[low.word] & low.bits) | (self.0[high.word] & high.bits) == 0
    }

    /// The lowest aligned gap for a value of this class that ends by `bound`.
    pub fn find_clear(self, class: Class, config: Config, bound: Register) -> Option<Register> {
        let last_start = bound.checked_sub(class.dwords().into())?;
        let word = self.0.iter().position(|&word| word != u64::MAX)?;
        let lowest_clear = 64 * word as Register + self.0[word].trailing_ones() as Register;
        // An alignment is a power of two.
        let alignment = Register::from(class.alignment(config));
        let mut start = (lowest_clear + alignment - 1) & !(alignment - 1);
        while start <= last_start && !self.is_clear(start, class.dwords()) {
            start += alignment;
        }
        (start <= last_start).then_some(start)
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The state of a bank at one point of the program, readable both ways: by register and by temp.
#[derive(Default)]
pub struct RegisterFile {
    taken: RegisterSet,
    /// Meaningful only for registers that are taken.
    owners: Vec<Temp>,
    /// Where each temp is, or last was.
    registers: IdVec<Temp, Register>,
    high_water: Register,
}

impl RegisterFile {
    /// Starts on a bank of a program with so many temps.
    pub fn reset(&mut self, temps: usize) {
        self.owners.resize(REGISTERS, Temp(0));
        self.registers.refill(temps, 0);
        self.high_water = 0;
    }

    /// Frees every register.
    pub fn clear(&mut self) {
        self.taken = RegisterSet::default();
    }

    #[inline]
    pub fn taken(&self) -> RegisterSet {
        self.taken
    }

    #[inline]
    pub fn register(&self, temp: Temp) -> Register {
        self.registers[temp]
    }

    pub fn owner(&self, register: Register) -> Option<Temp> {
        (!self.taken.is_clear(register, 1)).then(|| self.owners[usize::from(register)])
    }

    /// One more than the highest register that was ever used: what the launch must provide.
    pub fn high_water(&self) -> Register {
        self.high_water
    }

    #[inline]
    pub fn put(&mut self, temp: Temp, class: Class, register: Register) {
        self.taken.insert(register, class.dwords());
        self.owners[usize::from(register)] = temp;
        // Most temps have one register, and a fill is a call.
        if class.dwords() > 1 {
            self.owners[register.into()..][..class.dwords().into()].fill(temp);
        }
        self.record(temp, class, register);
    }

    /// As `put`, for registers that have been counted already. Every block does this for each of
    /// its live temps, most of which have one register.
    #[inline(always)]
    pub fn put_back(&mut self, temp: Temp, class: Class, register: Register) {
        if class.dwords() > 1 {
            return self.put(temp, class, register);
        }
        self.taken.insert_one(register);
        self.owners[usize::from(register)] = temp;
        self.registers[temp] = register;
    }

    /// Frees the temp's registers, but remembers where it was.
    #[inline]
    pub fn take(&mut self, temp: Temp, class: Class) {
        self.taken.remove(self.registers[temp], class.dwords());
    }

    /// Records where a temp is, without taking its registers.
    #[inline]
    pub fn record(&mut self, temp: Temp, class: Class, register: Register) {
        self.registers[temp] = register;
        self.count_as_used(class, register);
    }

    /// Every wave has vcc, so that does not count.
    #[inline]
    pub fn count_as_used(&mut self, class: Class, register: Register) {
        if class.file != File::Mask || register != Reg::VCC.0 {
            self.high_water = self
                .high_water
                .max(register + Register::from(class.dwords()));
        }
    }
}
