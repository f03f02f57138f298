//! What an instruction reads or writes, in eight bytes.

use crate::{Bank, Class, File};
use shc_isa::{Config, Reg};
use shc_support::id;

id!(
    /// An SSA value. The spiller may define it again, but only with the value that it had.
    pub Temp, "%"
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// An operand that the instruction does without.
    Off,
    Undefined,
    /// Sign-extended if it has two dwords.
    Constant,
    /// Two dwords, of which the low one is 0: the short form of a double.
    HighConstant,
    /// A register that no allocator manages, or any register once temps are gone.
    Fixed,
    /// One of the linear VGPRs, which lie above all others and hold nothing of any lane's.
    Linear,
    /// The SGPRs that are reserved for the mask of the lanes that are no helpers.
    Live,
    Temp(File),
}

/// A temp or some of its dwords, a constant, or a register that holds no temp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// A temp's id, a constant or a linear VGPR's index.
    payload: u32,
    /// The register in bits 9:0, the first dword of the temp in bits 14:10, and whether it dies
    /// here in bit 15.
    place: u16,
    dwords: u8,
    kind: Kind,
}

const _: () = assert!(size_of::<Operand>() == 8);

const REG_BITS: u16 = 0x3ff;
const FIRST_SHIFT: u16 = 10;
const DIES: u16 = 1 << 15;

impl Operand {
    /// In place of an operand that the instruction does without.
    pub const OFF: Self = Self::new(Kind::Off, 0, 0);
    /// The constant 0, of one dword.
    pub const ZERO: Self = Self::constant(0);
    /// The scalar register that some LDS ops and messages read. It is never live across blocks.
    pub const M0: Self = Self::fixed(Reg::M0, 1);

    const fn new(kind: Kind, payload: u32, dwords: u8) -> Self {
        Self {
            payload,
            place: REG_BITS,
            dwords,
            kind,
        }
    }

    /// All dwords of a temp, which has this class.
    #[inline]
    pub const fn whole(temp: Temp, class: Class) -> Self {
        Self::new(Kind::Temp(class.file), temp.0, class.dwords())
    }

    /// A source for which any value will do.
    pub const fn undefined(dwords: u8) -> Self {
        Self::new(Kind::Undefined, 0, dwords)
    }

    /// A constant of one dword.
    pub const fn constant(bits: u32) -> Self {
        Self::new(Kind::Constant, bits, 1)
    }

    /// A constant of two dwords, if 32 bits can describe it.
    pub fn wide_constant(bits: u64) -> Option<Self> {
        match i32::try_from(bits as i64) {
            Ok(low) => Some(Self::new(Kind::Constant, low as u32, 2)),
            Err(_) => {
                (bits as u32 == 0).then(|| Self::new(Kind::HighConstant, (bits >> 32) as u32, 2))
            }
        }
    }

    /// A small signed constant of one or two dwords.
    pub const fn signed(value: i32, dwords: u8) -> Self {
        Self::new(Kind::Constant, value as u32, dwords)
    }

    /// The mask of all lanes, or of none.
    pub fn lanes(all: bool, config: Config) -> Self {
        Self::signed(-i32::from(all), Class::mask(config).dwords())
    }

    /// Registers that are named outright, and hold no temp.
    pub const fn fixed(reg: Reg, dwords: u8) -> Self {
        Self {
            payload: 0,
            place: reg.0,
            dwords,
            kind: Kind::Fixed,
        }
    }

    /// The mask of the active lanes, in the wave's width.
    pub fn exec(config: Config) -> Self {
        Self::fixed(Reg::EXEC, Class::mask(config).dwords())
    }

    /// Linear VGPRs, counted from the first of them.
    pub const fn linear(index: u32, dwords: u8) -> Self {
        Self::new(Kind::Linear, index, dwords)
    }

    /// The mask of a fragment shader's *live* lanes: those that cover a pixel and have not been
    /// demoted. It has SGPRs of its own, and so may be written any number of times.
    pub fn live(config: Config) -> Self {
        Self::new(Kind::Live, 0, config.mask_dwords())
    }

    /// The temp that it is, or is a part of.
    #[inline]
    pub fn temp(self) -> Option<Temp> {
        matches!(self.kind, Kind::Temp(_)).then_some(Temp(self.payload))
    }

    /// The file of its temp.
    #[inline]
    pub fn file(self) -> Option<File> {
        match self.kind {
            Kind::Temp(file) => Some(file),
            _ => None,
        }
    }

    /// The temp, with the bank that it is allocated from.
    #[inline]
    pub fn allocatable(self) -> Option<(Temp, Bank)> {
        Some((Temp(self.payload), self.file()?.bank()?))
    }

    /// The temp, if it is allocated from this bank.
    #[inline]
    pub fn temp_in(self, bank: Bank) -> Option<Temp> {
        (self.file()?.bank() == Some(bank)).then_some(Temp(self.payload))
    }

    /// The bits of a constant, zero-extended from its size.
    #[inline]
    pub fn bits(self) -> Option<u64> {
        match (self.kind, self.dwords) {
            (Kind::Constant, 1) => Some(self.payload.into()),
            (Kind::Constant, _) => Some(self.payload as i32 as u64),
            (Kind::HighConstant, _) => Some(u64::from(self.payload) << 32),
            _ => None,
        }
    }

    /// Which of the linear VGPRs it starts at, if it is one.
    pub fn linear_index(self) -> Option<u32> {
        (self.kind == Kind::Linear).then_some(self.payload)
    }

    /// Whether it is [`Operand::live`].
    #[inline]
    pub fn is_live_mask(self) -> bool {
        self.kind == Kind::Live
    }

    /// Whether it is [`Operand::OFF`].
    pub fn is_off(self) -> bool {
        self.kind == Kind::Off
    }

    /// Whether any value will do for it.
    pub fn is_undefined(self) -> bool {
        self.kind == Kind::Undefined
    }

    /// Whether it is a register that holds no temp.
    pub fn is_fixed(self) -> bool {
        self.kind == Kind::Fixed
    }

    /// Whether it is exec, or a half of it.
    pub fn is_exec(self) -> bool {
        matches!(self.reg(), Some(Reg::EXEC | Reg::EXEC_HI))
    }

    /// Whether it is m0.
    #[inline]
    pub fn is_m0(self) -> bool {
        self.place & REG_BITS == Reg::M0.0
    }

    /// Whether it has a value for each lane.
    #[inline]
    pub fn is_vector(self) -> bool {
        match self.kind {
            Kind::Temp(file) => matches!(file, File::Vector | File::Accumulator),
            Kind::Fixed => self.place & REG_BITS >= 256,
            kind => kind == Kind::Linear,
        }
    }

    /// Whether it is in scalar registers, or scc.
    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self.kind, Kind::Temp(_) | Kind::Fixed | Kind::Live) && !self.is_vector()
    }

    /// Its size in registers.
    #[inline]
    pub fn dwords(self) -> u8 {
        self.dwords
    }

    /// The dword of its temp at which it starts.
    #[inline]
    pub fn first(self) -> u8 {
        (self.place >> FIRST_SHIFT) as u8 & 31
    }

    /// Some of its dwords. Naming a part of a tuple costs no copy.
    pub fn part(self, first: u8, dwords: u8) -> Self {
        debug_assert!(first + dwords <= self.dwords);
        let mut part = Self { dwords, ..self };
        match self.kind {
            Kind::Constant | Kind::HighConstant if dwords < self.dwords => {
                return Self::constant((self.bits().unwrap_or(0) >> (32 * first)) as u32);
            }
            Kind::Linear => part.payload += u32::from(first),
            Kind::Temp(_) => part.place += u16::from(first) << FIRST_SHIFT,
            _ => {}
        }
        self.reg()
            .map_or(part, |reg| part.at(Reg(reg.0 + u16::from(first))))
    }

    /// One of its dwords.
    pub fn dword(self, index: u8) -> Self {
        self.part(index, 1)
    }

    /// The register of its first dword, once it has one.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        Some(self.place & REG_BITS)
            .filter(|&reg| reg != REG_BITS)
            .map(Reg)
    }

    /// The same, with this register for its first dword.
    #[inline]
    pub fn at(self, reg: Reg) -> Self {
        Self {
            place: self.place & !REG_BITS | reg.0,
            ..self
        }
    }

    /// Of a source, that nothing later reads its temp; of a definition, that nothing reads it at
    /// all. Liveness analysis sets it.
    #[inline]
    pub fn dies(self) -> bool {
        self.place & DIES != 0
    }

    /// The same, with [`Operand::dies`] set or cleared.
    #[inline]
    pub fn dying(self, dies: bool) -> Self {
        Self {
            place: self.place & !DIES | if dies { DIES } else { 0 },
            ..self
        }
    }
}
