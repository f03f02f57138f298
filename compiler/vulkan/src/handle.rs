//! A handle is a counted reference to an object. Recorded work holds its own, so no object goes
//! while it is in use.

use ash::vk;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

const LOADER_MAGIC: usize = 0x01cd_c0de;

#[repr(C)]
pub struct Header {
    /// The loader finds a magic number in the first word of a dispatchable object, and puts its
    /// table there.
    loader_data: AtomicUsize,
    /// What `vkSetPrivateData` has stored, by the slot's number.
    pub private_data: Mutex<Vec<(u64, u64)>>,
}

#[repr(C)]
pub struct Object<T> {
    header: Header,
    body: T,
}

pub type Shared<T> = Arc<Object<T>>;

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

/// The header of an object of any type.
pub unsafe fn header<'a>(handle: u64) -> &'a Header {
    &*(handle as *const Header)
}

/// Tells an object of this driver, if it is not dispatchable, from one that the loader has made.
pub unsafe fn was_created_here(handle: u64) -> bool {
    *(handle as *const usize) == LOADER_MAGIC
}

/// A Vulkan handle. The file that defines a type of object says which handle stands for it.
pub trait Handle: vk::Handle + Copy {
    type Body: Send + Sync;

    fn create(body: Self::Body) -> Self {
        let header = Header {
            loader_data: LOADER_MAGIC.into(),
            private_data: Mutex::default(),
        };
        Self::from_raw(Arc::into_raw(Arc::new(Object { header, body })) as u64)
    }

    unsafe fn get<'a>(self) -> &'a Self::Body {
        &(*(self.as_raw() as *const Object<Self::Body>)).body
    }

    unsafe fn optional<'a>(self) -> Option<&'a Self::Body> {
        (!self.is_null()).then(|| self.get())
    }

    unsafe fn share(self) -> Shared<Self::Body> {
        let object = self.as_raw() as *const Object<Self::Body>;
        Arc::increment_strong_count(object);
        Arc::from_raw(object)
    }

    unsafe fn release(self) {
        if !self.is_null() {
            Arc::decrement_strong_count(self.as_raw() as *const Object<Self::Body>);
        }
    }
}

pub unsafe fn create<H: Handle>(out: *mut H, body: H::Body) -> vk::Result {
    out.write(H::create(body));
    vk::Result::SUCCESS
}

/// An object that goes when its parent does.
#[derive(PartialEq, Eq, Hash)]
pub struct Child<H: Handle>(H);

impl<H: Handle> Child<H> {
    pub fn new(body: H::Body) -> Self {
        Self(H::create(body))
    }

    pub fn handle(&self) -> H {
        self.0
    }
}

impl<H: Handle> std::borrow::Borrow<H> for Child<H> {
    fn borrow(&self) -> &H {
        &self.0
    }
}

impl<H: Handle> Deref for Child<H> {
    type Target = H::Body;

    fn deref(&self) -> &H::Body {
        // SAFETY: `self` holds the reference that `create` made.
        unsafe { self.0.get() }
    }
}

impl<H: Handle> Drop for Child<H> {
    fn drop(&mut self) {
        // SAFETY: as in `deref`.
        unsafe { self.0.release() }
    }
}
