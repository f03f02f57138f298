//! The values that are in registers, at the point that the walk has reached.

use super::next_use::Distance;
use shc_machine::Temp;
use shc_support::{Id, IdVec};

pub struct Entry {
    pub temp: Temp,
    registers: u32,
    /// The instruction or the edge at hand needs it, so it cannot be evicted.
    pub is_pinned: bool,
    /// The position of its next use, as last worked out. It is stale once the walk has reached that
    /// position.
    pub next_use: Distance,
}

#[derive(Default)]
pub struct Resident {
    entries: Vec<Entry>,
    /// Where each temp is in `entries`.
    indices: IdVec<Temp, Option<u16>>,
    pressure: u32,
}

impl Resident {
    /// The registers that are taken.
    pub fn pressure(&self) -> u32 {
        self.pressure
    }

    pub fn contains(&self, temp: Temp) -> bool {
        self.index(temp).is_some()
    }

    pub fn temps(&self) -> impl Iterator<Item = Temp> {
        self.entries.iter().map(|entry| entry.temp)
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        &mut self.entries
    }

    pub fn get_mut(&mut self, temp: Temp) -> Option<&mut Entry> {
        self.index(temp).map(|index| &mut self.entries[index])
    }

    pub fn insert(&mut self, temp: Temp, registers: u32) {
        if self.indices.len() <= temp.index() {
            self.indices.resize(temp.index() + 1, None);
        }
        self.indices[temp] = Some(self.entries.len() as u16);
        self.entries.push(Entry {
            temp,
            registers,
            is_pinned: false,
            next_use: 0,
        });
        self.pressure += registers;
    }

    /// Does nothing for a temp that is not resident.
    pub fn remove(&mut self, temp: Temp) {
        let Some(index) = self.index(temp) else {
            return;
        };
        self.pressure -= self.entries.swap_remove(index).registers;
        self.indices[temp] = None;
        if let Some(moved) = self.entries.get(index) {
            self.indices[moved.temp] = Some(index as u16);
        }
    }

    pub fn clear(&mut self) {
        for entry in self.entries.drain(..) {
            self.indices[entry.temp] = None;
        }
        self.pressure = 0;
    }

    fn index(&self, temp: Temp) -> Option<usize> {
        self.indices
            .get(temp.index())
            .copied()
            .flatten()
            .map(usize::from)
    }
}
