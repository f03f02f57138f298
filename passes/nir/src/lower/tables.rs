//! Push constants and descriptors at fixed offsets: a few wide scalar loads at the top of the shader fetch them all.
//!
//! One wait then covers them, and every branch and loop shares them. That costs SGPRs, so past a budget the rest are
//! loaded where they are used.

use super::arguments::Arguments;
use super::load_near;
use shc_abi::ArgKind;
use shc_nir::simplify::Simplifier;
use shc_nir::*;
use shc_support::Diagnostic;
use std::ops::Range;

const MOST_RESIDENT_DWORDS: u32 = 36;
const WIDEST_LOAD: u32 = 16;
/// The most unused dwords that one load spans between two used ones.
const MOST_SKIPPED_DWORDS: u32 = 4;

/// One load.
struct Window {
    /// The argument that holds the address.
    table: ArgKind,
    dwords: Range<u32>,
    is_resident: bool,
}

#[derive(Default)]
pub struct Tables {
    /// A mask of the dwords that are read, for the start of each table.
    wanted: Vec<(ArgKind, u64)>,
    windows: Vec<Window>,
}

impl Tables {
    pub fn clear(&mut self) {
        self.wanted.clear();
        self.windows.clear();
    }

    pub fn want(&mut self, table: ArgKind, dwords: Range<u32>) {
        let mask = dwords
            .take_while(|&dword| dword < u64::BITS)
            .fold(0, |mask, dword| mask | 1 << dword);
        match self.wanted.iter_mut().find(|(known, _)| *known == table) {
            Some((_, wanted)) => *wanted |= mask,
            None => self.wanted.push((table, mask)),
        }
    }

    /// Covers what is wanted with loads, and makes those that the budget allows.
    pub fn load_resident(&mut self, s: &mut Simplifier, arguments: &mut Arguments) {
        self.wanted
            .sort_by_key(|&(table, _)| table != ArgKind::PushAddress);
        let mut room = MOST_RESIDENT_DWORDS;
        for &(table, mut wanted) in &self.wanted {
            while wanted != 0 {
                let dwords = next_window(wanted);
                wanted &= u64::MAX.unbounded_shl(dwords.end);
                let is_resident = room
                    .checked_sub(dwords.len() as u32)
                    .map(|left| room = left)
                    .is_some();
                let mut window = Window {
                    table,
                    dwords,
                    is_resident,
                };
                // A missing argument is reported where it is used.
                window.is_resident = is_resident && window.load(s, arguments).is_ok();
                self.windows.push(window);
            }
        }
    }

    pub fn is_resident(&self, table: ArgKind, mut dwords: Range<u32>) -> bool {
        let resident = || {
            self.windows
                .iter()
                .filter(|window| window.table == table && window.is_resident)
        };
        dwords.all(|dword| resident().any(|window| window.dwords.contains(&dword)))
    }

    /// Unless the dwords are resident, `count` must be a size that one load can have.
    pub fn read(
        &self,
        s: &mut Simplifier,
        arguments: &mut Arguments,
        table: ArgKind,
        first: u32,
        count: u8,
    ) -> Result<Value, Diagnostic> {
        let own = Window {
            table,
            dwords: first..first + u32::from(count),
            is_resident: false,
        };
        // A descriptor is a whole load by itself, while push constants are read a dword at a time.
        let serves = |window: &&Window| window.table == table && (window.is_resident || count == 1);
        let window_of = |dword: u32| {
            self.windows
                .iter()
                .filter(serves)
                .find(|window| window.dwords.contains(&dword))
        };
        if own.dwords.clone().any(|dword| window_of(dword).is_none()) {
            return own.load(s, arguments);
        }
        let mut words = arrayvec::ArrayVec::<Value, 16>::new();
        for dword in own.dwords.clone() {
            let window = window_of(dword).unwrap_or(&own);
            let loaded = window.load(s, arguments)?;
            words.push(s.channel(loaded, (dword - window.dwords.start) as u8));
        }
        Ok(s.vector(&words))
    }
}

impl Window {
    /// Value numbering finds the load if it has been made.
    fn load(&self, s: &mut Simplifier, arguments: &mut Arguments) -> Result<Value, Diagnostic> {
        let (address, offset) = (
            arguments.load(s, self.table, 0)?,
            s.constant(32, (4 * self.dwords.start).into()),
        );
        Ok(load_near(s, address, offset, self.dwords.len() as u8, 4))
    }
}

/// The load that holds the first wanted dword.
fn next_window(wanted: u64) -> Range<u32> {
    let first = wanted.trailing_zeros();
    let mut end = first + 1;
    while let gap @ ..=MOST_SKIPPED_DWORDS = wanted.unbounded_shr(end).trailing_zeros()
        && end + gap - first < WIDEST_LOAD
    {
        end += gap + 1;
    }
    // A size that is rounded up reaches backward, where the memory is known to exist.
    match (end - first).next_power_of_two() {
        count if count <= end => end - count..end,
        count => first..first + count / 2,
    }
}
