//! Carries a state forward through blocks and along branches, back edges included, until nothing
//! changes.

/// A state that stands for several paths at once.
pub trait Join: Clone + Default {
    /// Makes it stand for `other`'s paths too, and says whether that changed it.
    fn join(&mut self, other: &Self) -> bool;

    /// Assumes so much more that few joins can change it again.
    fn widen(&mut self) {}
}

/// The state at the start of each block, and the blocks that have yet to be walked with it.
///
/// The earliest such block goes first, so a loop settles before the code after it is seen. A state
/// only grows, and so it holds for whatever the last walk of each block made of that block.
#[derive(Default)]
pub struct Flow<S> {
    /// Longer than the program after a larger one, so that the states keep their memory.
    entries: Vec<S>,
    /// How often each block's state has changed; 0 if it was never reached.
    changes: Vec<u8>,
    due: Vec<u64>,
    first_due_word: usize,
    patience: Option<u8>,
}

impl<S: Join> Flow<S> {
    /// A block's state is widened once it has changed `patience` times, which bounds the walks of
    /// any nest of loops.
    pub fn reset(&mut self, blocks: usize, patience: Option<u8>) {
        self.entries
            .resize_with(blocks.max(self.entries.len()), S::default);
        self.changes.clear();
        self.changes.resize(blocks, 0);
        self.due.clear();
        self.due.resize(blocks.div_ceil(64), 0);
        self.first_due_word = 0;
        self.patience = patience;
    }

    /// Control arrives at `block` in this state.
    pub fn reach(&mut self, block: usize, state: &S) {
        let (entry, changes) = (&mut self.entries[block], &mut self.changes[block]);
        if *changes == 0 {
            entry.clone_from(state);
        } else if !entry.join(state) {
            return;
        }
        let was_due = self.due[block / 64] >> (block % 64) & 1 != 0;
        *changes = changes.saturating_add((!was_due).into());
        if self.patience.is_some_and(|patience| *changes > patience) {
            entry.widen();
        }
        self.due[block / 64] |= 1 << (block % 64);
        self.first_due_word = self.first_due_word.min(block / 64);
    }

    /// The next block to walk, with `state` set to that at its start.
    pub fn take(&mut self, state: &mut S) -> Option<usize> {
        self.first_due_word += self.due[self.first_due_word..]
            .iter()
            .position(|&word| word != 0)?;
        let word = &mut self.due[self.first_due_word];
        let block = self.first_due_word * 64 + word.trailing_zeros() as usize;
        *word &= *word - 1;
        state.clone_from(&self.entries[block]);
        Some(block)
    }
}
