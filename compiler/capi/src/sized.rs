//! Reads a struct that starts with its own size, and so may be of another release's header.

use crate::Failure;
use std::mem::MaybeUninit;

/// A larger `size` is taken for one that was never set, and no memory is read on its word.
const MAX_SIZE: usize = 4096;

/// The caller's struct in this library's form. `name` is what the header calls it.
///
/// # Safety
/// `T` must start with a `usize`, have no padding and be valid as zeros. `given` must be valid for
/// as many bytes as that `usize` says.
pub(crate) unsafe fn copy_known_fields<T>(given: *const T, name: &str) -> Result<T, Failure> {
    let size = unsafe { given.cast::<usize>().read() };
    // Any other size would end inside a field.
    let is_whole = size.is_multiple_of(align_of::<T>());
    if size == 0 || size > MAX_SIZE || !is_whole {
        return Err(Failure::argument(format_args!(
            "`size` is {size}, but it must be sizeof({name})"
        )));
    }
    let bytes = unsafe { std::slice::from_raw_parts(given.cast::<u8>(), size) };
    let (known, unknown) = bytes.split_at(size.min(size_of::<T>()));
    if let Some(at) = unknown.iter().position(|&byte| byte != 0) {
        return Err(Failure::argument(format_args!(
            "byte {} of the {name} is set, in a field that is newer than this library",
            known.len() + at
        )));
    }
    // Zero is the default of the fields that an older caller lacks.
    let mut copy = MaybeUninit::<T>::zeroed();
    unsafe {
        copy.as_mut_ptr()
            .cast::<u8>()
            .copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(copy.assume_init())
    }
}

/// The entry of a table that a constant of the header stands for.
pub(crate) fn chosen<T: Copy>(table: &[T], number: u32, field: &str) -> Result<T, Failure> {
    let entry = table.get(number as usize).copied();
    entry.ok_or_else(|| Failure::argument(format_args!("`{field}` cannot be {number}")))
}

/// Refuses flags that this library does not know.
pub(crate) fn known_flags(flags: u32, all: u32) -> Result<(), Failure> {
    match flags & !all {
        0 => Ok(()),
        unknown => Err(Failure::argument(format_args!(
            "there are no flags {unknown:#x}"
        ))),
    }
}
