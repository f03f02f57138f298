//! Many short lists in one vector.

use std::ops::{Index, IndexMut, Range};

/// A run of items in a [`Pool`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct List {
    /// The index of its first item.
    pub start: u32,
    /// How many items it has.
    pub len: u32,
}

impl List {
    /// The indices of its items.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Lists are added and never freed; the pool is cleared as a whole.
#[derive(Debug)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> Clone for Pool<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl<T> Pool<T> {
    /// Makes a new list of these items.
    #[inline]
    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> List {
        let start = self.0.len() as u32;
        self.0.extend(items);
        List {
            start,
            len: self.0.len() as u32 - start,
        }
    }

    /// Grows the list that was added last.
    #[inline]
    pub fn append(&mut self, list: &mut List, item: T) {
        debug_assert_eq!(
            list.range().end,
            self.0.len(),
            "only the newest list can grow"
        );
        self.0.push(item);
        list.len += 1;
    }

    /// The items of all lists.
    pub fn item_count(&self) -> usize {
        self.0.len()
    }

    /// Drops every list, and keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T> Index<List> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List) -> &[T] {
        &self.0[list.range()]
    }
}

impl<T> IndexMut<List> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, list: List) -> &mut [T] {
        &mut self.0[list.range()]
    }
}
