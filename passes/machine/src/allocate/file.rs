//! Who is in which register of one bank.

use shc_isa::{Config, Reg};
use shc_machine::{Class, File, Temp};
use shc_support::IdVec;
use std::ops::{BitOr, BitOrAssign};

const REGISTERS: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct RegisterSet([u64; REGISTERS / 64]);

impl RegisterSet {
    pub fn with_parity_of(register: u16) -> Self {
        Self([0x5555_5555_5555_5555 << (register % 2); REGISTERS / 64])
    }

    /// The words that a range touches, with its bits in each. A range is at most 32 long.
    #[inline]
    fn parts(first: u16, count: u8) -> [(usize, u64); 2] {
        let (bits, word, shift) = ((1u64 << count) - 1, usize::from(first / 64), first % 64);
        [
            (word % 4, bits << shift),
            ((word + 1) % 4, bits >> 1 >> (63 - shift)),
        ]
    }

    #[inline]
    pub fn insert(&mut self, first: u16, count: u8) {
        let [(word, bits), (next, more)] = Self::parts(first, count);
        self.0[word] |= bits;
        self.0[next] |= more;
    }

    #[inline]
    pub fn remove(&mut self, first: u16, count: u8) {
        let [(word, bits), (next, more)] = Self::parts(first, count);
        self.0[word] &= !bits;
        self.0[next] &= !more;
    }

    #[inline]
    pub fn is_clear(self, first: u16, count: u8) -> bool {
        let [(word, bits), (next, more)] = Self::parts(first, count);
        self.0[word] & bits | self.0[next] & more == 0
    }

    /// The lowest aligned gap for a value of this class that ends by `bound`.
    pub fn find_clear(self, class: Class, config: Config, bound: u16) -> Option<u16> {
        let last = bound.checked_sub(class.dwords().into())?;
        let word = self.0.iter().position(|&word| word != u64::MAX)?;
        let lowest = 64 * word as u16 + self.0[word].trailing_ones() as u16;
        let alignment = u16::from(class.alignment(config));
        let mut at = (lowest + alignment - 1) & !(alignment - 1);
        while at <= last && !self.is_clear(at, class.dwords()) {
            at += alignment;
        }
        (at <= last).then_some(at)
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

#[derive(Default)]
pub struct RegisterFile {
    taken: RegisterSet,
    /// Meaningful only for registers that are taken.
    owners: Vec<Temp>,
    /// Where each temp is, or last was.
    registers: IdVec<Temp, u16>,
    high_water: u16,
}

impl RegisterFile {
    pub fn reset(&mut self, temps: usize) {
        self.owners.resize(REGISTERS, Temp(0));
        self.registers.refill(temps, 0);
        self.high_water = 0;
    }

    pub fn clear(&mut self) {
        self.taken = RegisterSet::default();
    }

    #[inline]
    pub fn taken(&self) -> RegisterSet {
        self.taken
    }

    #[inline]
    pub fn register(&self, temp: Temp) -> u16 {
        self.registers[temp]
    }

    pub fn owner(&self, register: u16) -> Option<Temp> {
        (!self.taken.is_clear(register, 1)).then(|| self.owners[usize::from(register)])
    }

    /// One more than the highest register that was ever used, vcc aside.
    pub fn high_water(&self) -> u16 {
        self.high_water
    }

    #[inline]
    pub fn put(&mut self, temp: Temp, class: Class, register: u16) {
        self.taken.insert(register, class.dwords());
        self.owners[usize::from(register)] = temp;
        if class.dwords() > 1 {
            self.owners[register.into()..][..class.dwords().into()].fill(temp);
        }
        self.note(temp, class, register);
    }

    #[inline]
    pub fn take(&mut self, temp: Temp, class: Class) {
        self.taken.remove(self.registers[temp], class.dwords());
    }

    /// Records where a temp is without taking its registers.
    #[inline]
    pub fn note(&mut self, temp: Temp, class: Class, register: u16) {
        self.registers[temp] = register;
        self.note_use(class, register);
    }

    #[inline]
    pub fn note_use(&mut self, class: Class, register: u16) {
        if class.file != File::Mask || register != Reg::VCC.0 {
            self.high_water = self.high_water.max(register + u16::from(class.dwords()));
        }
    }
}
