//! What each id of the module stands for.

use crate::binary::{Result, ensure};
use crate::types::TypeId;
use shc_nir::BlockId;
use shc_support::{HashMap, List};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    None,
    Type,
    /// The scalars of a value, in order, in the translator's pool.
    Scalars(List),
    /// An aggregate that is null or undefined. It may be huge, so it has no scalars until they are
    /// needed.
    Null,
    Undefined,
    /// An index into the translator's pointers.
    Pointer(u32),
    /// An index into the translator's globals, until the variable is first used.
    Variable(u32),
    Function(u32),
    Block(u32),
    /// An `OpString`, by the place of its instruction.
    String(u32),
    /// An `OpString` that has become this file of the source map.
    File(u32),
    GlslSet,
    TrinarySet,
    NonSemanticSet,
    /// Any other extended instruction set, by the place of its instruction.
    OtherSet(u32),
}

bitflags::bitflags! {
    /// What is known of an id before any code is translated.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Facts: u8 {
        /// Of a variable or a parameter: a pointer into it is used, is indexed by a run-time value,
        /// is written.
        const USED = 1;
        const INDEXED = 1 << 1;
        const WRITTEN = 1 << 2;
        const DECORATED = 1 << 3;
        /// A 64-bit integer, whose switch cases take two words.
        const WIDE = 1 << 4;
        const CONSTANT = 1 << 5;
        /// A variable of class Private, Output or Function.
        const LOCAL = 1 << 6;
        const NAMED = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    pub definition: Definition,
    /// The type of a value; of a type, that type.
    pub ty: TypeId,
    /// The block of the output in which a value was defined.
    pub block: BlockId,
    /// The variable or parameter that a pointer points into; 0 if that is unknown.
    pub root: u32,
    pub facts: Facts,
}

/// The bound in the header is only a claim, so the dense part is no longer than the module itself.
#[derive(Default)]
pub struct Ids {
    dense: Vec<Entry>,
    sparse: HashMap<u32, Entry>,
    absent: Entry,
    bound: u32,
}

impl Ids {
    pub fn reset(&mut self, bound: u32, module_words: usize) {
        self.dense.clear();
        self.dense
            .resize(module_words.min(bound as usize), Entry::default());
        self.sparse.clear();
        self.bound = bound;
    }

    #[inline]
    pub fn get(&self, id: u32) -> &Entry {
        self.dense
            .get(id as usize)
            .unwrap_or_else(|| self.sparse.get(&id).unwrap_or(&self.absent))
    }

    #[inline]
    pub fn entry(&mut self, id: u32) -> Result<&mut Entry> {
        if id != 0 && (id as usize) < self.dense.len() {
            Ok(&mut self.dense[id as usize])
        } else {
            self.far_entry(id)
        }
    }

    #[cold]
    fn far_entry(&mut self, id: u32) -> Result<&mut Entry> {
        ensure!(
            id != 0 && id < self.bound,
            "id %{id} is outside the module's bound of {}",
            self.bound
        );
        Ok(self.sparse.entry(id).or_default())
    }

    /// Defines an id that is not a value of a function, which inlining defines again and again.
    pub fn declare(&mut self, id: u32, ty: TypeId, definition: Definition) -> Result<&mut Entry> {
        let entry = self.entry(id)?;
        ensure!(
            entry.definition == Definition::None,
            "%{id} is defined twice"
        );
        (entry.ty, entry.definition) = (ty, definition);
        Ok(entry)
    }
}
