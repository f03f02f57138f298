//! What comes out of a compile.

use crate::launch::Launch;
use crate::*;
use shc::{Arg, ArgKind, Binary, Binding, BytesError, FragmentEffects, RegisterWrite};
use std::ffi::{CString, c_char, c_void};
use std::panic::catch_unwind;
use std::sync::OnceLock;

/// What an argument holds when a wave starts. Later releases may add kinds.
pub type ShcArgKind = u32;
/// An argument of a NIR dump that has no `args` line. Code that has one cannot be launched.
pub const SHC_ARG_UNKNOWN: ShcArgKind = 0;
/// The scratch base: 48 address bits, with bit 63 set.
pub const SHC_ARG_SCRATCH: ShcArgKind = 1;
/// The address of descriptor set `index`. Like that of every table it is whole in two dwords, or
/// the low half in one. The high half is then the convention's, or 0xffff8000 without one.
pub const SHC_ARG_SET: ShcArgKind = 2;
/// The address of the push constants.
pub const SHC_ARG_PUSH_ADDRESS: ShcArgKind = 3;
/// The push constant dword at byte `index`.
pub const SHC_ARG_PUSH: ShcArgKind = 4;
/// The three workgroup counts.
pub const SHC_ARG_GRID: ShcArgKind = 5;
/// The address of the three workgroup counts.
pub const SHC_ARG_GRID_ADDRESS: ShcArgKind = 6;
/// The workgroup id along axis `index`. The hardware writes this kind and the next four, as
/// RSRC2 tells it to.
pub const SHC_ARG_GROUP: ShcArgKind = 7;
/// The number of waves in the workgroup, and this wave's index.
pub const SHC_ARG_GROUP_INFO: ShcArgKind = 8;
/// This wave's byte offset from the scratch base.
pub const SHC_ARG_SCRATCH_OFFSET: ShcArgKind = 9;
/// The local invocation id along axis `index`.
pub const SHC_ARG_LOCAL: ShcArgKind = 10;
/// The local invocation id, 10 bits an axis.
pub const SHC_ARG_LOCAL_PACKED: ShcArgKind = 11;
/// The address of an array of the sets' addresses, which a set's number indexes.
pub const SHC_ARG_SET_TABLE: ShcArgKind = 12;
/// The address of the dynamic buffers' descriptors.
pub const SHC_ARG_DYNAMIC_ADDRESS: ShcArgKind = 13;
/// One of the driver's own. The arguments that a convention fixes come first, in its order.
pub const SHC_ARG_OWN: ShcArgKind = 14;
/// In a graphics stage, the address of a table of 16-byte entries. Entry 0 starts with the scratch
/// base, and entry 10 is the descriptor of the attribute ring.
pub const SHC_ARG_RINGS: ShcArgKind = 15;
/// The address of the vertex buffers' descriptors, which a binding's number indexes. Under
/// `SHC_ROBUSTNESS_BUFFER_ACCESS_2` each attribute has its own, which its location indexes.
pub const SHC_ARG_VERTEX_BUFFERS: ShcArgKind = 16;
/// The draw's first vertex, or for an indexed draw its vertex offset.
pub const SHC_ARG_BASE_VERTEX: ShcArgKind = 17;
/// The draw's first instance.
pub const SHC_ARG_START_INSTANCE: ShcArgKind = 18;
/// The draw's index among those of one indirect command.
pub const SHC_ARG_DRAW_ID: ShcArgKind = 19;
/// The view that is being drawn.
pub const SHC_ARG_VIEW_INDEX: ShcArgKind = 20;
/// Anything else that the hardware writes for a graphics stage. A driver has nothing to do for it.
pub const SHC_ARG_FROM_HARDWARE: ShcArgKind = 21;
/// In a task shader, the address of the table of rings. Entries 7 and 8 are the rings of grids
/// and of payloads.
pub const SHC_ARG_TASK_RINGS: ShcArgKind = 22;
/// The entry in those rings of a draw's first task, or of the task that launched a mesh shader.
pub const SHC_ARG_TASK_RING_ENTRY: ShcArgKind = 23;

/// Registers that hold something when a wave starts.
#[repr(C)]
pub struct ShcArg {
    /// One of the `SHC_ARG_` constants.
    pub kind: ShcArgKind,
    /// The set, the byte or the axis, for a kind that has one.
    pub index: u32,
    /// 1 for VGPRs, 0 for SGPRs.
    pub in_vgprs: u32,
    /// The number of its first register.
    pub first_register: u32,
    /// The registers that it takes.
    pub dwords: u32,
}

/// Machine code, and all that a driver must know to launch it. Later releases add fields at the
/// end.
#[repr(C)]
pub struct ShcBinary {
    /// What a driver uploads: the instructions, the padding that the prefetcher reads, then the
    /// constant data.
    pub words: *const u32,
    /// The entries of `words`.
    pub word_count: usize,
    /// What a wave must find in its registers.
    pub args: *const ShcArg,
    /// The entries of `args`.
    pub arg_count: usize,
    /// The bindings that the shader declares or uses, in order of set and binding.
    pub bindings: *const ShcBinding,
    /// The entries of `bindings`.
    pub binding_count: usize,
    /// Invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// The lanes of a wave.
    pub wave_size: u32,
    /// COMPUTE_PGM_RSRC1, 2 and 3. A graphics stage has its own first two, and then 0.
    pub rsrc: [u32; 3],
    /// Without scheduling hints.
    pub instructions: u32,
    /// Bytes of instructions.
    pub code_size: u32,
    /// Without vcc.
    pub sgprs: u32,
    /// Without the shared ones.
    pub vgprs: u32,
    /// For accumulators and spilled VGPRs, on a chip that has them.
    pub agprs: u32,
    /// VGPRs that the two halves of a wave64 share.
    pub shared_vgprs: u32,
    /// Dwords that were given a spill slot.
    pub spilled_sgprs: u32,
    /// The same for VGPRs.
    pub spilled_vgprs: u32,
    /// Bytes for a workgroup.
    pub lds: u32,
    /// Bytes for a lane.
    pub scratch: u32,
    /// The waves that one SIMD holds at once.
    pub waves: u32,
    /// COMPUTE_TMPRING_SIZE. A driver adds WAVES, bits 11:0: the waves for which it has scratch
    /// memory.
    pub tmpring_size: u32,
    /// COMPUTE_DISPATCH_INITIATOR, which sets the wave size. A driver must leave the ORDERED_APPEND
    /// bits at 0.
    pub dispatch_initiator: u32,
    /// What `SHC_ALLOW_ASSUMPTIONS` let the compile assume, a line each. Only if this is "" may the
    /// code be launched.
    pub assumptions: *const c_char,
    /// `sizeof(ShcBinary)` in the library. A caller with a newer header must read no field past it.
    pub size: usize,
    /// Every register that a dispatch must write, in order. The last one starts the waves. A
    /// graphics stage has its share of those of a draw, which is whole only in a `ShcPipeline`.
    pub registers: *const ShcRegister,
    /// The entries of `registers`.
    pub register_count: usize,
    /// The words that a driver must patch, if its convention asks for any.
    pub relocations: *const ShcRelocation,
    /// The entries of `relocations`.
    pub relocation_count: usize,
    /// The word at which the constant data starts.
    pub data_start: usize,
    /// What the shader takes each of `bindings` to hold.
    pub binding_kinds: *const ShcDescriptorKind,
    /// The stage that the shader was written for; of two that are merged, the later.
    pub stage: ShcStage,
    /// If it holds a vertex shader: a bit for each entry of `SHC_ARG_VERTEX_BUFFERS` that it reads.
    pub vertex_buffers: u32,
    /// Of a fragment shader: 1 if the driver must have it run for each sample.
    pub per_sample: u32,
    /// The stage of the shader that runs first in the same waves, or 0 if there is none.
    pub merged_with: ShcStage,
}

/// The caller has a pointer to the first field, which points into the others.
#[repr(C)]
struct Owner {
    view: ShcBinary,
    binary: Binary,
    args: Vec<ShcArg>,
    bindings: Vec<ShcBinding>,
    kinds: Vec<ShcDescriptorKind>,
    launch: Launch,
    bytes: OnceLock<Vec<u8>>,
    assumptions: CString,
    assembly: OnceLock<CString>,
}

fn describe(arg: &Arg) -> ShcArg {
    let (kind, index) = match arg.kind {
        ArgKind::Scratch => (SHC_ARG_SCRATCH, 0),
        ArgKind::Set(set) => (SHC_ARG_SET, set.into()),
        ArgKind::PushAddress => (SHC_ARG_PUSH_ADDRESS, 0),
        ArgKind::Push(byte) => (SHC_ARG_PUSH, byte.into()),
        ArgKind::Grid => (SHC_ARG_GRID, 0),
        ArgKind::GridAddress => (SHC_ARG_GRID_ADDRESS, 0),
        ArgKind::Group(axis) => (SHC_ARG_GROUP, axis.into()),
        ArgKind::GroupInfo => (SHC_ARG_GROUP_INFO, 0),
        ArgKind::ScratchOffset => (SHC_ARG_SCRATCH_OFFSET, 0),
        ArgKind::Local(axis) => (SHC_ARG_LOCAL, axis.into()),
        ArgKind::LocalPacked => (SHC_ARG_LOCAL_PACKED, 0),
        ArgKind::SetTable => (SHC_ARG_SET_TABLE, 0),
        ArgKind::DynamicAddress => (SHC_ARG_DYNAMIC_ADDRESS, 0),
        ArgKind::Own(_) => (SHC_ARG_OWN, 0),
        ArgKind::Rings => (SHC_ARG_RINGS, 0),
        ArgKind::VertexBuffers => (SHC_ARG_VERTEX_BUFFERS, 0),
        ArgKind::BaseVertex => (SHC_ARG_BASE_VERTEX, 0),
        ArgKind::StartInstance => (SHC_ARG_START_INSTANCE, 0),
        ArgKind::DrawId => (SHC_ARG_DRAW_ID, 0),
        ArgKind::ViewIndex => (SHC_ARG_VIEW_INDEX, 0),
        ArgKind::TaskRings => (SHC_ARG_TASK_RINGS, 0),
        ArgKind::TaskRingEntry => (SHC_ARG_TASK_RING_ENTRY, 0),
        kind if !kind.is_user() => (SHC_ARG_FROM_HARDWARE, 0),
        _ => (SHC_ARG_UNKNOWN, 0),
    };
    ShcArg {
        kind,
        index,
        in_vgprs: arg.in_vgprs.into(),
        first_register: arg.register.into(),
        dwords: arg.dwords.into(),
    }
}

pub(crate) fn share_binary(binary: Binary) -> *mut ShcBinary {
    let registers = binary.registers();
    share_with_registers(binary, &registers)
}

/// # Safety
/// `shared` must be null, or a pointer that this library gave.
pub(crate) unsafe fn binary_of<'a>(shared: *const ShcBinary) -> Option<&'a Binary> {
    unsafe { shared.cast::<Owner>().as_ref() }.map(|owner| &owner.binary)
}

pub(crate) fn share_with_registers(binary: Binary, registers: &[RegisterWrite]) -> *mut ShcBinary {
    let args: Vec<_> = binary.args.iter().map(describe).collect();
    let binding = |used: &Binding| ShcBinding {
        set: used.set,
        binding: used.binding,
        count: used.count,
    };
    let bindings: Vec<_> = binary.bindings.iter().map(binding).collect();
    let kind = |used: &Binding| {
        let kind = binary.kind_of(used);
        KINDS
            .iter()
            .position(|&known| known == kind)
            .expect("each kind has a constant") as u32
    };
    let kinds: Vec<_> = binary.bindings.iter().map(kind).collect();
    let launch = Launch::of(&binary, registers);
    let effects = binary
        .interface
        .fragment()
        .map(|it| it.effects)
        .unwrap_or_default();
    let used = binary.statistics;
    let assumptions = c_string(
        &binary
            .assumptions
            .iter()
            .map(|it| format!("{it}\n"))
            .collect::<String>(),
    );
    let view = ShcBinary {
        words: binary.words.as_ptr(),
        word_count: binary.words.len(),
        args: args.as_ptr(),
        arg_count: args.len(),
        bindings: bindings.as_ptr(),
        binding_count: bindings.len(),
        workgroup_size: binary.workgroup_size,
        wave_size: binary.config.wave_size,
        rsrc: binary.rsrc,
        instructions: used.instructions,
        code_size: used.code_size,
        sgprs: used.sgprs,
        vgprs: used.vgprs,
        agprs: used.agprs,
        shared_vgprs: used.shared_vgprs,
        spilled_sgprs: used.spilled_sgprs,
        spilled_vgprs: used.spilled_vgprs,
        lds: used.lds,
        scratch: used.scratch,
        waves: used.waves,
        tmpring_size: binary.tmpring_size,
        dispatch_initiator: binary.dispatch_initiator,
        assumptions: assumptions.as_ptr(),
        size: size_of::<ShcBinary>(),
        registers: launch.registers.as_ptr(),
        register_count: launch.registers.len(),
        relocations: launch.relocations.as_ptr(),
        relocation_count: launch.relocations.len(),
        data_start: binary.data_start,
        binding_kinds: kinds.as_ptr(),
        stage: share_stage(binary.stage()),
        vertex_buffers: binary.interface.vertex_buffers(),
        merged_with: binary.interface.merged_with().map_or(0, share_stage),
        per_sample: effects.contains(FragmentEffects::PER_SAMPLE).into(),
    };
    Box::into_raw(Box::new(Owner {
        view,
        binary,
        args,
        bindings,
        kinds,
        launch,
        bytes: OnceLock::new(),
        assumptions,
        assembly: OnceLock::new(),
    }))
    .cast()
}

/// The instructions in LLVM's syntax, or null on failure. The text lasts as long as the binary.
///
/// # Safety
/// `binary` must be null, or a pointer that this library gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_binary_assembly(binary: *const ShcBinary) -> *const c_char {
    let print = |owner: &Owner| {
        catch_unwind(|| {
            owner
                .assembly
                .get_or_init(|| c_string(&owner.binary.assembly()))
                .as_ptr()
        })
        .ok()
    };
    unsafe { binary.cast::<Owner>().as_ref() }
        .and_then(print)
        .unwrap_or(std::ptr::null())
}

/// The whole binary as `*size` bytes, for `shc_binary_from_bytes` of this release or a later one.
/// They last as long as the binary. The result is null if either pointer is.
///
/// # Safety
/// `binary` must be null, or a pointer that this library gave. `size` must be null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_binary_bytes(binary: *const ShcBinary, size: *mut usize) -> *const u8 {
    let owner = unsafe { binary.cast::<Owner>().as_ref() };
    let bytes = owner.map(|owner| owner.bytes.get_or_init(|| owner.binary.to_bytes()));
    unsafe { share_bytes(bytes, size) }
}

/// # Safety
/// `size` must be null or valid.
pub(crate) unsafe fn share_bytes(bytes: Option<&Vec<u8>>, size: *mut usize) -> *const u8 {
    let Some(bytes) = bytes.filter(|_| !size.is_null()) else {
        return std::ptr::null();
    };
    unsafe { size.write(bytes.len()) };
    bytes.as_ptr()
}

/// The binary that `shc_binary_bytes` has written. On failure `*binary` is null, and the status is
/// `SHC_ERROR_FOREIGN_BYTES`, `SHC_ERROR_UNKNOWN_VERSION` or `SHC_ERROR_DAMAGED_BYTES`.
///
/// # Safety
/// Each pointer must be null, or valid for its size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_binary_from_bytes(
    bytes: *const c_void,
    size: usize,
    binary: *mut *mut ShcBinary,
) -> ShcStatus {
    unsafe {
        open_bytes(bytes, size, binary, |bytes| {
            Binary::from_bytes(bytes).map(share_binary)
        })
    }
}

/// Gives in `*opened` what `open` makes of the bytes, or null.
///
/// # Safety
/// Each pointer must be null, or valid for its size.
pub(crate) unsafe fn open_bytes<T>(
    bytes: *const c_void,
    size: usize,
    opened: *mut *mut T,
    open: fn(&[u8]) -> Result<*mut T, BytesError>,
) -> ShcStatus {
    if opened.is_null() {
        return SHC_ERROR_ARGUMENT;
    }
    unsafe { opened.write(std::ptr::null_mut()) };
    let Ok(bytes) = (unsafe { array(bytes.cast(), size, "bytes") }) else {
        return SHC_ERROR_ARGUMENT;
    };
    match catch_unwind(|| open(bytes)) {
        Ok(Ok(shared)) => {
            unsafe { opened.write(shared) };
            SHC_SUCCESS
        }
        Ok(Err(BytesError::Foreign)) => SHC_ERROR_FOREIGN_BYTES,
        Ok(Err(BytesError::UnknownVersion(_))) => SHC_ERROR_UNKNOWN_VERSION,
        Ok(Err(_)) => SHC_ERROR_DAMAGED_BYTES,
        Err(_) => SHC_ERROR_INTERNAL,
    }
}

/// Frees a binary, with all that it points to.
///
/// # Safety
/// `binary` must be null, or a pointer that this library gave and that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_binary_destroy(binary: *mut ShcBinary) {
    if !binary.is_null() {
        drop(unsafe { Box::from_raw(binary.cast::<Owner>()) });
    }
}
