//! Vulkan's conventions for arrays, strings, chains of structures and results.

use ash::vk::{self, TaggedStructure};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::io::Write;

pub type Result<T = ()> = std::result::Result<T, vk::Result>;

pub fn status(result: Result) -> vk::Result {
    result.err().unwrap_or(vk::Result::SUCCESS)
}

/// Gives the cause of an error, for which a `VkResult` has no room.
pub fn report(cause: impl Display) {
    let _ = writeln!(std::io::stderr(), "shc: error: {cause}");
}

/// An array whose pointer may be anything if its count is zero.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(first, count as usize)
    }
}

pub unsafe fn bytes<'a>(first: *const c_void, count: usize) -> &'a [u8] {
    if count == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(first.cast(), count)
    }
}

pub unsafe fn text<'a>(text: *const c_char) -> Cow<'a, str> {
    CStr::from_ptr(text).to_string_lossy()
}

/// A C string in an array, cut short if it must be.
pub fn fixed_text<const N: usize>(text: &str) -> [c_char; N] {
    let kept = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|index| kept.get(index).map_or(0, |&byte| byte as c_char))
}

/// The structures of a `pNext` chain. Each may be overwritten before the next is asked for.
pub unsafe fn chain(
    first: *const c_void,
) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let present = |link: *mut vk::BaseOutStructure<'static>| (!link.is_null()).then_some(link);
    std::iter::successors(present(first.cast_mut().cast()), move |&link| {
        present((*link).p_next)
    })
}

unsafe fn locate<T: TaggedStructure>(first: *const c_void) -> Option<*mut T> {
    chain(first)
        .find(|&link| (*link).s_type == T::STRUCTURE_TYPE)
        .map(<*mut _>::cast)
}

pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    locate(first).map(|found| &*found)
}

pub unsafe fn find_mut<'a, T: TaggedStructure>(first: *mut c_void) -> Option<&'a mut T> {
    locate(first).map(|found| &mut *found)
}

/// Overwrites a structure, and keeps its place in the chain.
pub unsafe fn fill<T: TaggedStructure>(structure: *mut T, value: T) {
    let header = structure.cast::<vk::BaseOutStructure>();
    let next = (*header).p_next;
    structure.write(value);
    (*header).p_next = next;
}

/// Answers a query that is made twice: for the count, and then for as many items as there is room
/// for.
pub unsafe fn enumerate_with<I, T>(
    items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
    count: *mut u32,
    out: *mut T,
    mut store: impl FnMut(*mut T, I),
) -> vk::Result {
    let items = items.into_iter();
    let total = items.len() as u32;
    if out.is_null() {
        *count = total;
    } else {
        *count = total.min(*count);
        items
            .take(*count as usize)
            .enumerate()
            .for_each(|(index, item)| store(out.add(index), item));
    }
    if *count < total {
        vk::Result::INCOMPLETE
    } else {
        vk::Result::SUCCESS
    }
}

pub unsafe fn enumerate<T>(
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    count: *mut u32,
    out: *mut T,
) -> vk::Result {
    enumerate_with(items, count, out, |place, item| place.write(item))
}
