//! What comes out of a compile.

use crate::{ShcBinding, c_string};
use shc::{Arg, ArgKind, Binary, Binding};
use std::ffi::{CString, c_char};
use std::panic::catch_unwind;
use std::sync::OnceLock;

/// What an argument holds when a wave starts. Later releases may add kinds.
pub type ShcArgKind = u32;
/// An argument of a NIR dump that has no `args` line. Code that has one cannot be launched.
pub const SHC_ARG_UNKNOWN: ShcArgKind = 0;
/// The scratch base: 48 address bits, with bit 63 set.
pub const SHC_ARG_SCRATCH: ShcArgKind = 1;
/// The low half of the address of descriptor set `index`. The high half is 0xffff8000.
pub const SHC_ARG_SET: ShcArgKind = 2;
/// The low half of the push constants' address. The high half is 0xffff8000.
pub const SHC_ARG_PUSH_ADDRESS: ShcArgKind = 3;
/// The push constant dword at byte `index`.
pub const SHC_ARG_PUSH: ShcArgKind = 4;
/// The three workgroup counts.
pub const SHC_ARG_GRID: ShcArgKind = 5;
/// The address of the three workgroup counts.
pub const SHC_ARG_GRID_ADDRESS: ShcArgKind = 6;
/// The workgroup id along axis `index`. The hardware writes this kind and those below, as RSRC2
/// tells it to.
pub const SHC_ARG_GROUP: ShcArgKind = 7;
/// The number of waves in the workgroup, and this wave's index.
pub const SHC_ARG_GROUP_INFO: ShcArgKind = 8;
/// This wave's byte offset from the scratch base.
pub const SHC_ARG_SCRATCH_OFFSET: ShcArgKind = 9;
/// The local invocation id along axis `index`.
pub const SHC_ARG_LOCAL: ShcArgKind = 10;
/// The local invocation id, 10 bits an axis.
pub const SHC_ARG_LOCAL_PACKED: ShcArgKind = 11;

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
    /// The buffers that the shader declares or uses, in order of set and binding.
    pub bindings: *const ShcBinding,
    /// The entries of `bindings`.
    pub binding_count: usize,
    /// Invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// The lanes of a wave.
    pub wave_size: u32,
    /// COMPUTE_PGM_RSRC1, 2 and 3.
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
}

/// The caller has a pointer to the first field, which points into the others.
#[repr(C)]
struct Owner {
    view: ShcBinary,
    binary: Binary,
    args: Vec<ShcArg>,
    bindings: Vec<ShcBinding>,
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
    let args: Vec<_> = binary.args.iter().map(describe).collect();
    let binding = |used: &Binding| ShcBinding {
        set: used.set,
        binding: used.binding,
        count: used.count,
    };
    let bindings: Vec<_> = binary.bindings.iter().map(binding).collect();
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
    };
    Box::into_raw(Box::new(Owner {
        view,
        binary,
        args,
        bindings,
        assumptions,
        assembly: OnceLock::new(),
    }))
    .cast()
}

/// The instructions in LLVM's syntax, or null on failure. The text lasts as long as the binary.
///
/// # Safety
/// `binary` must be null, or a pointer that `shc_compile` gave.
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

/// Frees a binary, with all that it points to.
///
/// # Safety
/// `binary` must be null, or a pointer that `shc_compile` gave and that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_binary_destroy(binary: *mut ShcBinary) {
    if !binary.is_null() {
        drop(unsafe { Box::from_raw(binary.cast::<Owner>()) });
    }
}
