//! What goes into a compile.

use crate::{Failure, array};
use shc::{Binding, Config, Options, SpecValue, Specialization};
use std::ffi::{CStr, c_char};

/// A binding of `count` buffer descriptors. A set holds its descriptors, 16 bytes each, in binding order without gaps.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShcBinding {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
}

/// A specialization constant. Its bits are cut to its size, and it is ignored if the module lacks the id.
#[repr(C)]
pub struct ShcSpecialization {
    pub id: u32,
    pub bits: u64,
}

/// Checks the IR after every pass, the allocation, and the final code.
pub const SHC_VALIDATE: u32 = 1;
pub const SHC_NO_OPTIMIZE: u32 = 2;
/// Keeps every access of a SPIR-V shader inside its variable or buffer.
pub const SHC_ROBUST_BUFFER_ACCESS: u32 = 4;
/// Compiles NIR whose launch arguments or chip must be assumed, for a listing or statistics. Such code must not be
/// launched.
pub const SHC_ALLOW_ASSUMPTIONS: u32 = 8;

/// Zero or null is the default of every field but the first. Later releases add fields at the end.
#[repr(C)]
pub struct ShcOptions {
    /// `sizeof(ShcOptions)`.
    pub size: usize,
    /// Such as "gfx1100". The default is "gfx1010".
    pub target: *const c_char,
    /// 32 or 64. The default is 64.
    pub wave_size: u32,
    /// Any of `SHC_VALIDATE`, `SHC_NO_OPTIMIZE`, `SHC_ROBUST_BUFFER_ACCESS` and `SHC_ALLOW_ASSUMPTIONS`.
    pub flags: u32,
    /// Register limits. What does not fit is spilled.
    pub max_vgprs: u32,
    pub max_sgprs: u32,
    /// The pipeline's descriptor layout. By default, the shader's own bindings are the layout.
    pub layout: *const ShcBinding,
    pub layout_count: usize,
    /// SPIR-V's entry point. By default it is the only one, or else "main".
    pub entry: *const c_char,
    pub specialization: *const ShcSpecialization,
    pub specialization_count: usize,
}

/// # Safety
/// As for `shc_compile`.
pub(crate) unsafe fn read_options(given: *const ShcOptions) -> Result<Options, Failure> {
    if given.is_null() {
        return Ok(Options::default());
    }
    let size = unsafe { (&raw const (*given).size).read() };
    if size != size_of::<ShcOptions>() {
        let known = size_of::<ShcOptions>();
        return Err(Failure::argument(format_args!(
            "`size` is {size}, but this library's ShcOptions has {known} bytes"
        )));
    }
    let given = unsafe { &*given };
    let unknown = given.flags
        & !(SHC_VALIDATE | SHC_NO_OPTIMIZE | SHC_ROBUST_BUFFER_ACCESS | SHC_ALLOW_ASSUMPTIONS);
    if unknown != 0 {
        return Err(Failure::argument(format_args!(
            "there are no flags {unknown:#x}"
        )));
    }
    let text = |text: *const c_char| {
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
    };
    let (nonzero, usual) = (
        |number: u32| (number != 0).then_some(number),
        Config::default(),
    );
    let target = text(given.target)
        .map_or(Ok(usual.target), |name| name.parse())
        .map_err(Failure::argument)?;
    let config = Config::new(target, nonzero(given.wave_size).unwrap_or(usual.wave_size))
        .map_err(Failure::argument)?;
    let layout = unsafe { array(given.layout, given.layout_count, "layout") }?;
    let constants = unsafe {
        array(
            given.specialization,
            given.specialization_count,
            "specialization",
        )
    }?;

    let mut options = Options::new(config);
    options.validate = given.flags & SHC_VALIDATE != 0;
    options.optimize = given.flags & SHC_NO_OPTIMIZE == 0;
    options.robust_buffer_access = given.flags & SHC_ROBUST_BUFFER_ACCESS != 0;
    options.allow_assumptions = given.flags & SHC_ALLOW_ASSUMPTIONS != 0;
    (options.max_vgprs, options.max_sgprs) = (nonzero(given.max_vgprs), nonzero(given.max_sgprs));
    let binding = |&ShcBinding {
                       set,
                       binding,
                       count,
                   }| Binding {
        set,
        binding,
        count,
    };
    options.layout = (!given.layout.is_null()).then(|| layout.iter().map(binding).collect());
    options.entry = text(given.entry).map(String::from);
    let constant = |&ShcSpecialization { id, bits }| Specialization {
        id,
        value: SpecValue::Bits(bits),
    };
    options.specialization = constants.iter().map(constant).collect();
    Ok(options)
}
