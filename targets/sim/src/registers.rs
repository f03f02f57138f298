//! A wave's registers.

use shc_isa::{Generation, Operand, Reg, Target};

use crate::address::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::fault::FaultKind;
use crate::float::Mode;
use crate::kernel::Kernel;

/// What undefined registers and memory hold.
pub const POISON: u32 = 0xdead_beef;

/// A vector register. A wave32 uses the first half.
pub type Lanes = [u32; 64];

/// The set bits of a mask, lowest first.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// All lanes of the quads that have one of these.
pub fn whole_quads(lanes: u64) -> u64 {
    let pairs = lanes | lanes >> 1;
    ((pairs | pairs >> 2) & 0x1111_1111_1111_1111) * 0xf
}

/// A mask of the lowest `count` bits, up to all 64.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    1u64.unbounded_shl(count).wrapping_sub(1)
}

/// Such as `v3`.
pub fn register_name(reg: Reg) -> String {
    match reg {
        Reg::VCC | Reg::VCC_HI => "vcc".into(),
        Reg::EXEC | Reg::EXEC_HI => "exec".into(),
        _ if reg.is_ttmp() => format!("ttmp{}", reg.0 - Reg::TTMP0.0),
        _ if reg.is_agpr() => format!("a{}", reg.number()),
        _ if reg.is_vgpr() => format!("v{}", reg.number()),
        _ => format!("s{}", reg.number()),
    }
}

/// Which registers a kernel has.
#[derive(Clone, Copy, Debug)]
pub struct Declared {
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    first_shared: u32,
    end_of_shared: u32,
}

impl Declared {
    pub fn by(kernel: &Kernel) -> Self {
        let first_shared = if kernel.shared_vgprs > 0 {
            kernel.first_shared_vgpr()
        } else {
            kernel.vgprs
        };
        let sgprs = kernel
            .sgprs
            .unwrap_or(u32::MAX)
            .min(kernel.config.info().sgprs);
        let end_of_shared = first_shared + kernel.shared_vgprs;
        Self {
            sgprs,
            vgprs: kernel.vgprs,
            agprs: kernel.agprs,
            first_shared,
            end_of_shared,
        }
    }

    #[inline]
    pub fn is_shared(self, reg: Reg) -> bool {
        reg.is_vgpr() && (self.first_shared..self.end_of_shared).contains(&reg.number())
    }

    /// Checks `dwords` registers from `first` on, none of which may lie in another file.
    pub fn check(self, first: Reg, dwords: u32) -> Result<(), FaultKind> {
        let declared = match first {
            _ if self.is_shared(first) => self.end_of_shared,
            _ if first.is_agpr() => self.agprs,
            _ if first.is_vgpr() => self.vgprs,
            _ if first.is_sgpr() => self.sgprs,
            _ => Reg::VGPR0.0.into(),
        };
        if first.number().saturating_add(dwords) <= declared {
            return Ok(());
        }
        let beyond = first
            .offset(declared.saturating_sub(first.number()))
            .min(Reg(first.0 | 255));
        Err(FaultKind::UndeclaredRegister {
            register: register_name(beyond),
            declared,
        })
    }
}

/// A vector register that starts a line of the host's cache, so that no access to it straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row(Lanes);

pub struct Registers {
    /// By register number, with the special ones and scc.
    scalars: [u32; 256],
    /// The VGPRs, then the AGPRs. Both halves of a shared VGPR are kept equal.
    vectors: Vec<Row>,
    pub declared: Declared,
    pub wave_size: u32,
    pub mode: Mode,
    /// The lanes that were started without a pixel of their own.
    pub helpers: u64,
}

impl Registers {
    pub fn new(kernel: &Kernel) -> Self {
        let declared = Declared::by(kernel);
        let wave_size = kernel.config.wave_size;
        Self {
            scalars: [POISON; 256],
            vectors: Vec::new(),
            declared,
            wave_size,
            mode: Mode(0),
            helpers: 0,
        }
    }

    pub fn poison(&mut self) {
        self.scalars.fill(POISON);
        self.scalars[Reg::SCC.index()] = 1;
        self.poison_vectors();
    }

    pub fn poison_vectors(&mut self) {
        self.vectors.clear();
        self.vectors.resize(
            (self.declared.end_of_shared + self.declared.agprs) as usize,
            Row([POISON; 64]),
        );
    }

    /// gfx12 has no bits for the IEEE mode and the DX10 clamp: the one is off and the other on.
    pub fn set_mode(&mut self, bits: u32, target: Target) {
        self.mode = Mode(if target.generation() >= Generation::Gfx12 {
            bits & !Mode::IEEE | Mode::DX10_CLAMP
        } else {
            bits
        });
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        let [low, high] = [0, 1].map(|dword| u64::from(self.scalars[Reg::EXEC.index() + dword]));
        if self.wave_size == 32 {
            low
        } else {
            low | high << 32
        }
    }

    #[inline]
    pub fn mask(&self, reg: Reg) -> u64 {
        self.scalar(reg, (self.wave_size / 32) as u8)
    }

    pub fn set_mask(&mut self, reg: Reg, mask: u64) {
        self.set_scalar(reg, (self.wave_size / 32) as u8, mask);
    }

    pub fn scc(&self) -> bool {
        self.scalars[Reg::SCC.index()] != 0
    }

    pub fn set_scc(&mut self, scc: bool) {
        self.scalars[Reg::SCC.index()] = scc.into();
    }

    /// One dword or two.
    #[inline]
    pub fn scalar(&self, reg: Reg, dwords: u8) -> u64 {
        if reg.is_widthless() {
            return self.computed(reg) & low_bits(32 * u32::from(dwords));
        }
        let dword = |index: usize| u64::from(self.scalars[(reg.index() + index) % 256]);
        if dwords > 1 {
            dword(0) | dword(1) << 32
        } else {
            dword(0)
        }
    }

    #[cold]
    fn computed(&self, reg: Reg) -> u64 {
        match reg {
            Reg::SHARED_BASE => SHARED_APERTURE << 32,
            Reg::SHARED_LIMIT => SHARED_APERTURE << 32 | low_bits(32),
            Reg::PRIVATE_BASE => PRIVATE_APERTURE << 32,
            Reg::PRIVATE_LIMIT => PRIVATE_APERTURE << 32 | low_bits(32),
            Reg::VCCZ => (self.mask(Reg::VCC) == 0).into(),
            Reg::EXECZ => (self.exec() == 0).into(),
            Reg::SCC => self.scc().into(),
            _ => 0,
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, reg: Reg, dwords: u8, value: u64) {
        if !reg.is_widthless() {
            self.scalars[reg.index() % 256] = value as u32;
            if dwords > 1 {
                self.scalars[(reg.index() + 1) % 256] = (value >> 32) as u32;
            }
        }
    }

    /// A scalar register or a constant; an absent operand is 0.
    #[inline]
    pub fn uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::None => 0,
            Operand::Const(bits) => bits,
            Operand::Reg { reg, dwords } => self.scalar(reg, dwords),
            Operand::List(_) => unreachable!("a list holds only VGPRs"),
        }
    }

    /// The first dwords of a tuple of scalar registers, such as a descriptor.
    pub fn tuple<const N: usize>(&self, operand: Operand) -> [u32; N] {
        match operand.as_reg().filter(|first| !first.is_widthless()) {
            Some(first) => std::array::from_fn(|at| self.scalar(first.offset(at as u32), 1) as u32),
            None => [0; N],
        }
    }

    pub fn set_uniform(&mut self, operand: Operand, value: u64) {
        if let Operand::Reg { reg, dwords } = operand {
            self.set_scalar(reg, dwords, value);
        }
    }

    #[inline]
    fn row(&self, reg: Reg) -> usize {
        (reg.number()
            + if reg.is_agpr() {
                self.declared.end_of_shared
            } else {
                0
            }) as usize
    }

    #[inline]
    pub fn vector(&self, reg: Reg) -> &Lanes {
        &self.vectors[self.row(reg)].0
    }

    /// Must be followed by `share`, if the register may be shared.
    #[inline]
    pub fn vector_mut(&mut self, reg: Reg) -> &mut Lanes {
        let row = self.row(reg);
        &mut self.vectors[row].0
    }

    /// What an operand of up to four dwords holds in one lane.
    #[inline]
    pub fn in_lane(&self, operand: Operand, lane: usize) -> u128 {
        match operand {
            Operand::Reg { reg, dwords } if reg.is_vector() => {
                let rows = &self.vectors[self.row(reg)..][..dwords.into()];
                rows.iter()
                    .rev()
                    .fold(0, |value, row| value << 32 | u128::from(row.0[lane]))
            }
            _ => self.uniform(operand).into(),
        }
    }

    /// Completes a write to these lanes: in a shared VGPR, lanes 32 apart are the same storage.
    #[inline]
    pub fn share(&mut self, reg: Reg, written: u64) -> Result<(), FaultKind> {
        if !self.declared.is_shared(reg) {
            return Ok(());
        }
        if let Some(lane) = lanes_of(written & written >> 32).next() {
            return Err(FaultKind::SharedVgprConflict {
                register: register_name(reg),
                lane: lane as u32,
            });
        }
        let row = self.vector_mut(reg);
        lanes_of(written).for_each(|lane| row[lane ^ 32] = row[lane]);
        Ok(())
    }

    /// Writes `value(lane)` to each of these lanes.
    pub fn set_lanes(
        &mut self,
        reg: Reg,
        lanes: u64,
        value: impl Fn(usize) -> u32,
    ) -> Result<(), FaultKind> {
        let row = self.vector_mut(reg);
        let count = lanes.trailing_ones();
        if lanes == low_bits(count) {
            for (lane, word) in row[..count as usize].iter_mut().enumerate() {
                *word = value(lane);
            }
        } else {
            lanes_of(lanes).for_each(|lane| row[lane] = value(lane));
        }
        self.share(reg, lanes)
    }
}
