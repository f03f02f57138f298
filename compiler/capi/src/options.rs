//! What goes into a compile.

use crate::sized::{copy_known_fields, known_flags};
use crate::{Failure, ShcConvention, ShcGraphicsState, ShcStage};
use crate::{array, read_convention, read_stage, read_state};
use shc::{Binding, Config, Options, SpecValue, Specialization};
use std::ffi::{CStr, c_char};

/// A binding of `count` descriptors. A set of buffers holds them 16 bytes each, in binding order
/// without gaps, unless a convention says otherwise.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShcBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// 1, or the length of an array.
    pub count: u32,
}

/// A specialization constant. Its bits are cut to its size, and it is ignored if the module lacks
/// the id.
#[repr(C)]
pub struct ShcSpecialization {
    /// The `SpecId`, which GLSL calls `constant_id`.
    pub id: u32,
    /// The value, in the low bits.
    pub bits: u64,
}

/// Checks the IR after every pass, the allocation, and the final code.
pub const SHC_VALIDATE: u32 = 1;
/// Leaves out the NIR optimiser.
pub const SHC_NO_OPTIMIZE: u32 = 2;
/// Keeps every access of a SPIR-V shader inside its variable or buffer.
pub const SHC_ROBUST_BUFFER_ACCESS: u32 = 4;
/// Compiles NIR whose launch arguments or chip must be assumed, for a listing or statistics. Such
/// code must not be launched.
pub const SHC_ALLOW_ASSUMPTIONS: u32 = 8;

/// Zero or null is the default of every field but the first. Later releases add fields at the end.
#[repr(C)]
pub struct ShcOptions {
    /// `sizeof(ShcOptions)`, in any release's header. Fields that an older header lacks take their
    /// defaults, and those that only a newer header has must be zero.
    pub size: usize,
    /// Such as "gfx1100". The default is "gfx1010".
    pub target: *const c_char,
    /// 32 or 64. The default is 64.
    pub wave_size: u32,
    /// Any of `SHC_VALIDATE`, `SHC_NO_OPTIMIZE`, `SHC_ROBUST_BUFFER_ACCESS` and
    /// `SHC_ALLOW_ASSUMPTIONS`.
    pub flags: u32,
    /// A limit on VGPRs. What does not fit is spilled.
    pub max_vgprs: u32,
    /// The same for SGPRs.
    pub max_sgprs: u32,
    /// The pipeline's descriptor layout. By default, the shader's own bindings are the layout.
    pub layout: *const ShcBinding,
    /// The entries of `layout`.
    pub layout_count: usize,
    /// SPIR-V's entry point. By default it is the only one, or else "main".
    pub entry: *const c_char,
    /// Values for SPIR-V's specialization constants.
    pub specialization: *const ShcSpecialization,
    /// The entries of `specialization`.
    pub specialization_count: usize,
    /// The driver's own convention. If it lists bindings, `layout` must be null.
    pub convention: *const ShcConvention,
    /// What a vertex or a fragment shader must know of its pipeline. By default it is what the
    /// shaders imply.
    pub state: *const ShcGraphicsState,
    /// The stage of SPIR-V's entry point, for a module that has several.
    pub stage: ShcStage,
    /// It must be 0.
    pub reserved: u32,
}

// A newer caller's unknown bytes must be zero, which C does not promise of padding. So fields are
// added in a way that leaves none.
const _: () = assert!(size_of::<ShcOptions>() == size_of::<[usize; 9]>() + size_of::<[u32; 6]>());

/// # Safety
/// `text` must be null, or end in a zero.
pub(crate) unsafe fn optional_text(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| {
        unsafe { CStr::from_ptr(text) }
            .to_string_lossy()
            .into_owned()
    })
}

/// # Safety
/// As for `shc_compile`.
pub(crate) unsafe fn read_options(given: *const ShcOptions) -> Result<Options, Failure> {
    if given.is_null() {
        return Ok(Options::default());
    }
    let given = unsafe { copy_known_fields(given, "ShcOptions") }?;
    known_flags(
        given.flags,
        SHC_VALIDATE | SHC_NO_OPTIMIZE | SHC_ROBUST_BUFFER_ACCESS | SHC_ALLOW_ASSUMPTIONS,
    )?;
    known_flags(given.reserved, 0)?;
    let nonzero = |number: u32| (number != 0).then_some(number);
    let usual = Config::default();
    let target = unsafe { optional_text(given.target) }
        .map_or(Ok(usual.target), |name| name.parse())
        .map_err(Failure::argument)?;
    let wave_size = nonzero(given.wave_size).unwrap_or(usual.wave_size);
    let config = Config::new(target, wave_size).map_err(Failure::argument)?;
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
    options.max_vgprs = nonzero(given.max_vgprs);
    options.max_sgprs = nonzero(given.max_sgprs);
    let binding = |given: &ShcBinding| Binding {
        set: given.set,
        binding: given.binding,
        count: given.count,
    };
    options.layout = (!given.layout.is_null()).then(|| layout.iter().map(binding).collect());
    options.convention = unsafe { read_convention(given.convention) }?;
    options.state = unsafe { read_state(given.state) }?;
    options.stage = read_stage(given.stage)?;
    options.entry = unsafe { optional_text(given.entry) };
    let constant = |&ShcSpecialization { id, bits }| Specialization {
        id,
        value: SpecValue::Bits(bits),
    };
    options.specialization = constants.iter().map(constant).collect();
    Ok(options)
}
