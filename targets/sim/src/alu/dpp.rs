//! Fixed patterns in which lanes read each other.

use shc_isa::{DppControl, Variant};

use crate::registers::lanes_of;

pub struct Shuffle {
    /// For each lane, the one that it reads.
    pub sources: [Option<u8>; 64],
    /// The lanes that the row and bank masks let through.
    pub enabled: u64,
    pub fetches_inactive: bool,
    /// A lane without a source reads 0, instead of staying unwritten.
    pub reads_zero: bool,
}

impl Shuffle {
    /// A pattern in which an inactive source gives 0.
    pub fn new(source: impl Fn(usize) -> Option<usize>) -> Self {
        let sources = std::array::from_fn(|lane| source(lane).map(|source| source as u8));
        Self {
            sources,
            enabled: u64::MAX,
            fetches_inactive: false,
            reads_zero: true,
        }
    }

    pub fn of(variant: Variant) -> Option<Self> {
        match variant {
            Variant::Dpp8(dpp) => {
                let pattern = dpp.lanes();
                let shuffle = Self::new(|lane| Some(lane & !7 | usize::from(pattern[lane % 8])));
                Some(Self {
                    fetches_inactive: dpp.fetch_inactive,
                    ..shuffle
                })
            }
            Variant::Dpp16(dpp) => {
                let is_enabled = |lane: &u32| {
                    dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
                };
                Some(Self {
                    enabled: (0..64).filter(is_enabled).map(|lane| 1u64 << lane).sum(),
                    fetches_inactive: dpp.fetch_inactive,
                    reads_zero: dpp.bound_ctrl,
                    ..Self::new(|lane| source_under(dpp.control, lane))
                })
            }
            Variant::Plain | Variant::Sdwa(_) => None,
        }
    }

    /// The lane whose value `lane` gets, if it gets one.
    pub fn source(&self, lane: usize, exec: u64) -> Option<usize> {
        self.sources[lane]
            .filter(|&source| self.fetches_inactive || exec >> source & 1 != 0)
            .map(usize::from)
    }

    pub fn written(&self, exec: u64) -> u64 {
        if self.reads_zero {
            return exec & self.enabled;
        }
        lanes_of(exec & self.enabled)
            .filter(|&lane| self.source(lane, exec).is_some())
            .map(|lane| 1u64 << lane)
            .sum()
    }
}

fn source_under(control: DppControl, lane: usize) -> Option<usize> {
    let row = lane & !15;
    let column = lane % 16;
    match control {
        DppControl::QuadPerm(pattern) => {
            Some(lane & !3 | usize::from(pattern >> (2 * (lane % 4)) & 3))
        }
        DppControl::RowShl(by) => Some(lane + usize::from(by)).filter(|&source| source < row + 16),
        DppControl::RowShr(by) => column.checked_sub(by.into()).map(|column| row + column),
        DppControl::RowRor(by) => Some(row + column.wrapping_sub(by.into()) % 16),
        DppControl::WaveShl => Some(lane + 1).filter(|&source| source < 64),
        DppControl::WaveRol => Some((lane + 1) % 64),
        DppControl::WaveShr => lane.checked_sub(1),
        DppControl::WaveRor => Some((lane + 63) % 64),
        DppControl::RowMirror => Some(lane ^ 15),
        DppControl::RowHalfMirror => Some(lane ^ 7),
        DppControl::RowBcast15 => row.checked_sub(1),
        DppControl::RowBcast31 => (lane >= 32).then_some(31),
        DppControl::RowShare(column) => Some(row + usize::from(column % 16)),
        DppControl::RowXmask(mask) => Some(lane ^ usize::from(mask % 16)),
    }
}
