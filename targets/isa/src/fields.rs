//! The 16-bit immediates that are made of several fields.

use crate::{Features, Generation, Target};

pub(crate) const fn field(imm: i32, at: u32, width: u32) -> u8 {
    (imm >> at & ((1 << width) - 1)) as u8
}

/// The immediate of `s_waitcnt`: how many operations of each kind may stay pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    /// Vector memory operations; from gfx10 on, only those with a result.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// LDS accesses, scalar loads and messages.
    pub lgkm: u8,
}

impl Waitcnt {
    /// Every field at its greatest value, which waits for nothing.
    pub fn none(target: Target) -> Self {
        Self::decode(0xffff, target)
    }

    /// Reads the fields, whose places depend on the family.
    pub fn decode(imm: i32, target: Target) -> Self {
        let (vm, exp) = (field(imm, 0, 4) | field(imm, 14, 2) << 4, field(imm, 4, 3));
        match target.generation() {
            Generation::Gfx9 => Self {
                vm,
                exp,
                lgkm: field(imm, 8, 4),
            },
            Generation::Gfx10 => Self {
                vm,
                exp,
                lgkm: field(imm, 8, 6),
            },
            _ => Self {
                vm: field(imm, 10, 6),
                exp: field(imm, 0, 3),
                lgkm: field(imm, 4, 6),
            },
        }
    }

    /// A count beyond its field becomes the greatest.
    pub fn encode(self, target: Target) -> i32 {
        let most = Self::none(target);
        let [vm, exp, lgkm] = [
            self.vm.min(most.vm),
            self.exp.min(most.exp),
            self.lgkm.min(most.lgkm),
        ]
        .map(i32::from);
        match target.generation() {
            Generation::Gfx9 | Generation::Gfx10 => vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15,
            _ => vm << 10 | lgkm << 4 | exp,
        }
    }
}

/// The immediate of `s_waitcnt_depctr`: how many ALU dependencies of each kind may stay pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depctr {
    /// The hold counter, which only chips with `HOLD_COUNT` have.
    pub hold_cnt: u8,
    /// SALU writes of SGPRs.
    pub sa_sdst: u8,
    /// VALU writes of VGPRs.
    pub va_vdst: u8,
    /// VALU writes of SGPRs.
    pub va_sdst: u8,
    /// VALU reads of SGPRs.
    pub va_ssrc: u8,
    /// VALU writes of vcc.
    pub va_vcc: u8,
    /// Vector memory instructions that have yet to read their sources.
    pub vm_vsrc: u8,
}

impl Depctr {
    /// Waits for nothing.
    pub const NONE: Self = Self::decode(0xffff);

    /// Each field's name in assembly, first bit and width. The first needs `HOLD_COUNT`.
    pub(crate) const FIELDS: [(&str, u32, u32); 7] = [
        ("depctr_hold_cnt", 7, 1),
        ("depctr_sa_sdst", 0, 1),
        ("depctr_va_vdst", 12, 4),
        ("depctr_va_sdst", 9, 3),
        ("depctr_va_ssrc", 8, 1),
        ("depctr_va_vcc", 1, 1),
        ("depctr_vm_vsrc", 2, 3),
    ];

    pub(crate) fn fields(target: Target) -> &'static [(&'static str, u32, u32)] {
        &Self::FIELDS[usize::from(!target.info().has(Features::HOLD_COUNT))..]
    }

    /// Reads every field, also one that the target lacks.
    pub const fn decode(imm: i32) -> Self {
        const fn nth(imm: i32, index: usize) -> u8 {
            field(imm, Depctr::FIELDS[index].1, Depctr::FIELDS[index].2)
        }
        Self {
            hold_cnt: nth(imm, 0),
            sa_sdst: nth(imm, 1),
            va_vdst: nth(imm, 2),
            va_sdst: nth(imm, 3),
            va_ssrc: nth(imm, 4),
            va_vcc: nth(imm, 5),
            vm_vsrc: nth(imm, 6),
        }
    }

    /// Bits outside the target's fields are 0.
    pub fn encode(self, target: Target) -> i32 {
        let values = [
            self.hold_cnt,
            self.sa_sdst,
            self.va_vdst,
            self.va_sdst,
            self.va_ssrc,
            self.va_vcc,
            self.vm_vsrc,
        ];
        let fields = Self::fields(target)
            .iter()
            .rev()
            .zip(values.into_iter().rev());
        fields
            .map(|(&(_, at, width), value)| i32::from(value).min((1 << width) - 1) << at)
            .sum()
    }
}

/// What an instruction waits for under `s_delay_alu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dependency {
    /// It does not wait.
    #[default]
    None,
    /// The result of the VALU instruction 1 to 4 back.
    Valu(u8),
    /// The result of the transcendental 1 to 3 back.
    Trans(u8),
    /// One cycle, for the accumulator of a multiply-add.
    FmaAccumulate,
    /// 1 to 3 cycles, for a SALU result.
    SaluCycles(u8),
}

impl Dependency {
    fn decode(code: u8) -> Self {
        match code {
            1..=4 => Self::Valu(code),
            5..=7 => Self::Trans(code - 4),
            8 => Self::FmaAccumulate,
            9..=11 => Self::SaluCycles(code - 8),
            _ => Self::None,
        }
    }

    fn encode(self) -> i32 {
        i32::from(match self {
            Self::None => 0,
            Self::Valu(back) => back,
            Self::Trans(back) => 4 + back,
            Self::FmaAccumulate => 8,
            Self::SaluCycles(cycles) => 8 + cycles,
        })
    }
}

/// The immediate of `s_delay_alu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DelayAlu {
    /// For the next instruction.
    pub first: Dependency,
    /// How many instructions after that one `second` applies: 0 (the same) to 5.
    pub skip: u8,
    /// For the instruction that `skip` picks.
    pub second: Dependency,
}

impl DelayAlu {
    /// Reads the fields. A code without a meaning is no dependency.
    pub fn decode(imm: i32) -> Self {
        let [first, second] = [0, 7].map(|at| Dependency::decode(field(imm, at, 4)));
        Self {
            first,
            skip: field(imm, 4, 3),
            second,
        }
    }

    /// The 11 bits of the immediate.
    pub fn encode(self) -> i32 {
        self.first.encode() | i32::from(self.skip) << 4 | self.second.encode() << 7
    }
}

/// The immediate of `s_getreg_b32` and `s_setreg_b32`: some bits of a hardware register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hwreg {
    /// The register's number, whose meaning depends on the family.
    pub id: u8,
    /// The first bit.
    pub offset: u8,
    /// The number of bits, from 1 to 32.
    pub size: u8,
}

impl Hwreg {
    /// The register with the rounding and denormal modes.
    pub const MODE: u8 = 1;
    /// The register with scc and the wave's other state bits.
    pub const STATUS: u8 = 2;
    /// The low half of the scratch base, on gfx10 and gfx11.
    pub const FLAT_SCRATCH_LO: u8 = 20;
    /// The high half of that address.
    pub const FLAT_SCRATCH_HI: u8 = 21;

    /// All 32 bits of a register.
    pub const fn whole(id: u8) -> Self {
        Self {
            id,
            offset: 0,
            size: 32,
        }
    }

    /// Reads the three fields.
    pub const fn decode(imm: i32) -> Self {
        Self {
            id: field(imm, 0, 6),
            offset: field(imm, 6, 5),
            size: field(imm, 11, 5) + 1,
        }
    }

    /// The 16 bits of the immediate.
    pub const fn encode(self) -> i32 {
        self.id as i32 | (self.offset as i32) << 6 | (self.size as i32 - 1) << 11
    }
}
