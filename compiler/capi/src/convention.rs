//! A driver's own convention.

use crate::sized::{chosen, copy_known_fields, known_flags};
use crate::{Failure, SHC_ERROR_ARGUMENT, SHC_SUCCESS, ShcStatus, array, optional_text};
use shc::{AddressSize, Arg, BindingLayout, ConstantData, Convention, DescriptorKind};
use shc::{DynamicBuffers, OtherArgs, Robustness, ScratchBase, WorkgroupMode};
use std::ffi::c_char;

/// What a binding holds: one of the `SHC_DESCRIPTOR_` constants.
pub type ShcDescriptorKind = u32;
/// A uniform or a storage buffer.
pub const SHC_DESCRIPTOR_BUFFER: ShcDescriptorKind = 0;
/// The same, with its descriptor in the table of dynamic buffers and not in the set.
pub const SHC_DESCRIPTOR_DYNAMIC_BUFFER: ShcDescriptorKind = 1;
/// Uniform data in the set itself. Its count is its size in bytes.
pub const SHC_DESCRIPTOR_INLINE_UNIFORM_BLOCK: ShcDescriptorKind = 2;
/// A buffer whose elements have a format, uniform or storage.
pub const SHC_DESCRIPTOR_TEXEL_BUFFER: ShcDescriptorKind = 3;
/// An image that is only read.
pub const SHC_DESCRIPTOR_SAMPLED_IMAGE: ShcDescriptorKind = 4;
/// An image that can be written.
pub const SHC_DESCRIPTOR_STORAGE_IMAGE: ShcDescriptorKind = 5;
/// A sampler.
pub const SHC_DESCRIPTOR_SAMPLER: ShcDescriptorKind = 6;
/// A sampled image, and a sampler some way after it.
pub const SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER: ShcDescriptorKind = 7;
/// The address of an acceleration structure.
pub const SHC_DESCRIPTOR_ACCELERATION_STRUCTURE: ShcDescriptorKind = 8;
/// A buffer, a texel buffer or an image, whichever was last written to it.
pub const SHC_DESCRIPTOR_MUTABLE: ShcDescriptorKind = 9;

/// By the value of each constant.
pub(crate) static KINDS: &[DescriptorKind] = &[
    DescriptorKind::Buffer,
    DescriptorKind::DynamicBuffer,
    DescriptorKind::InlineUniformBlock,
    DescriptorKind::TexelBuffer,
    DescriptorKind::SampledImage,
    DescriptorKind::StorageImage,
    DescriptorKind::Sampler,
    DescriptorKind::CombinedImageSampler,
    DescriptorKind::AccelerationStructure,
    DescriptorKind::Mutable,
];

/// Where the descriptors of one binding lie.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShcBindingLayout {
    /// The descriptor set.
    pub set: u32,
    /// The binding's number in that set.
    pub binding: u32,
    /// What it holds.
    pub kind: ShcDescriptorKind,
    /// 1, the length of an array, or 0 for a run-time array, which must lie last.
    pub count: u32,
    /// Bytes to the first descriptor, from the start of the set or of the dynamic buffers.
    pub offset: u32,
    /// Bytes from one descriptor to the next. 0 leaves no padding.
    pub stride: u32,
    /// Bytes from the image of a combined image sampler to its sampler. 0 stands for 32.
    pub sampler_offset: u32,
}

/// User SGPRs that the driver fixes.
#[repr(C)]
pub struct ShcUserArg {
    /// What they hold: "set0" to "set31", "set_table", "dynamic_address", "push_address", "push0" to
    /// "push252", "grid", "grid_address" or "scratch". Any other name is the driver's own.
    pub name: *const c_char,
    /// The number of the first.
    pub first_register: u32,
    /// How many they are.
    pub dwords: u32,
}

/// Where the fields of an instance lie in an acceleration structure, in bytes from the start of its
/// node. A matrix is three rows of four floats.
#[repr(C)]
pub struct ShcInstanceLayout {
    /// The 48-bit address of the bottom-level structure's root, divided by 8, in 64 bits.
    pub root: u32,
    /// The custom index in 24 bits, and above it the mask.
    pub index_and_mask: u32,
    /// The offset into the shader binding table in 24 bits, and above it the flags.
    pub offset_and_flags: u32,
    /// The inverse of the instance's transform.
    pub world_to_object: u32,
    /// The instance's place among those of its structure.
    pub id: u32,
    /// The instance's transform.
    pub object_to_world: u32,
}

/// The addresses of tables are passed whole, and `address_high` is not used.
pub const SHC_CONVENTION_64_BIT_ADDRESSES: u32 = 1;
/// A user SGPR that the shader needs and `args` lacks is an error. Otherwise shc chooses one.
pub const SHC_CONVENTION_ONLY_LISTED_ARGS: u32 = 2;
/// The dynamic buffers lie `dynamic_offset` bytes after the first push constant. Otherwise
/// "dynamic_address" points to them.
pub const SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS: u32 = 4;
/// The driver patches the address of the constant data into the code.
pub const SHC_CONVENTION_RELOCATED_CONSTANT_DATA: u32 = 8;
/// A workgroup may span both compute units of a WGP.
pub const SHC_CONVENTION_WGP_MODE: u32 = 16;
/// A descriptor may be all zeros.
pub const SHC_CONVENTION_NULL_DESCRIPTORS: u32 = 32;

/// How a wave learns where scratch memory is: one of the `SHC_SCRATCH_` constants.
pub type ShcScratchBase = u32;
/// From the argument "scratch", which only a shader that uses scratch memory has.
pub const SHC_SCRATCH_WHEN_USED: ShcScratchBase = 0;
/// From that argument, which every shader has.
pub const SHC_SCRATCH_ALWAYS: ShcScratchBase = 1;
/// From words of the code that the driver patches.
pub const SHC_SCRATCH_RELOCATED: ShcScratchBase = 2;

/// What an access outside its buffer must do: one of the `SHC_ROBUSTNESS_` constants.
pub type ShcRobustness = u32;
/// Anything.
pub const SHC_ROBUSTNESS_NONE: ShcRobustness = 0;
/// What Vulkan's robustBufferAccess asks.
pub const SHC_ROBUSTNESS_BUFFER_ACCESS: ShcRobustness = 1;
/// What Vulkan's robustBufferAccess2 asks.
pub const SHC_ROBUSTNESS_BUFFER_ACCESS_2: ShcRobustness = 2;

/// Where a driver puts descriptors and arguments, and how it runs a shader. It grows as `ShcOptions`
/// does.
#[repr(C)]
pub struct ShcConvention {
    /// `sizeof(ShcConvention)`.
    pub size: usize,
    /// Where each binding lies. If it is null, they lie as RADV would put them.
    pub bindings: *const ShcBindingLayout,
    /// The entries of `bindings`.
    pub binding_count: usize,
    /// The user SGPRs that are fixed. NIR's `load_scalar_arg_amd` reads them by their index here.
    pub args: *const ShcUserArg,
    /// The entries of `args`.
    pub arg_count: usize,
    /// Any of the `SHC_CONVENTION_` constants.
    pub flags: u64,
    /// The high half of every address that is passed as 32 bits. It has no default: 0 means 0.
    pub address_high: u32,
    /// For `SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS`.
    pub dynamic_offset: u32,
    /// How a wave learns where scratch memory is, on a chip where no register tells it.
    pub scratch: ShcScratchBase,
    /// What an access outside its buffer must do.
    pub robustness: ShcRobustness,
    /// Where the fields of an instance lie. If it is null, they lie as RADV puts them.
    pub instances: *const ShcInstanceLayout,
}

impl ShcBindingLayout {
    fn read(&self) -> Result<BindingLayout, Failure> {
        let kind = chosen(KINDS, self.kind, "kind")?;
        let mut layout =
            BindingLayout::new(self.set, self.binding, kind, self.count).at(self.offset);
        if self.sampler_offset != 0 {
            layout.sampler_offset = self.sampler_offset;
        }
        layout.stride = match self.stride {
            0 => layout.element_bytes().try_into().unwrap_or(u32::MAX),
            stride => stride,
        };
        Ok(layout)
    }
}

/// # Safety
/// Its name must be null, or end in a zero.
unsafe fn read_arg(given: &ShcUserArg) -> Result<Arg, Failure> {
    let name = unsafe { optional_text(given.name) };
    let name = name.ok_or_else(|| Failure::argument("an argument's `name` is null"))?;
    let mut arg = Arg::new(name.parse().map_err(Failure::argument)?, 0);
    // The convention's check refuses numbers as high as that.
    arg.register = given.first_register.try_into().unwrap_or(u8::MAX);
    arg.dwords = given.dwords.try_into().unwrap_or(u8::MAX);
    Ok(arg)
}

/// # Safety
/// As for `shc_compile`.
pub(crate) unsafe fn read_convention(given: *const ShcConvention) -> Result<Convention, Failure> {
    let mut convention = Convention::new();
    if given.is_null() {
        return Ok(convention);
    }
    let given = unsafe { copy_known_fields(given, "ShcConvention") }?;
    let flags = given.flags.try_into().unwrap_or(u32::MAX);
    known_flags(flags, 2 * SHC_CONVENTION_NULL_DESCRIPTORS - 1)?;
    let has = |flag: u32| flags & flag != 0;

    let bindings = unsafe { array(given.bindings, given.binding_count, "bindings") }?;
    if !given.bindings.is_null() {
        convention.bindings = Some(
            bindings
                .iter()
                .map(ShcBindingLayout::read)
                .collect::<Result<_, _>>()?,
        );
    }
    for arg in unsafe { array(given.args, given.arg_count, "args") }? {
        convention.args.push(unsafe { read_arg(arg) }?);
    }
    if has(SHC_CONVENTION_64_BIT_ADDRESSES) {
        convention.address_size = AddressSize::Bits64;
    }
    if has(SHC_CONVENTION_ONLY_LISTED_ARGS) {
        convention.other_args = OtherArgs::Refused;
    }
    if has(SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS) {
        let offset = given.dynamic_offset;
        convention.dynamic_buffers = DynamicBuffers::AfterPushConstants { offset };
    }
    if has(SHC_CONVENTION_RELOCATED_CONSTANT_DATA) {
        convention.constant_data = ConstantData::Relocated;
    }
    if has(SHC_CONVENTION_WGP_MODE) {
        convention.mode = WorkgroupMode::Wgp;
    }
    convention.null_descriptors = has(SHC_CONVENTION_NULL_DESCRIPTORS);
    convention.address_high = given.address_high;
    let bases = [
        ScratchBase::WhenUsed,
        ScratchBase::Always,
        ScratchBase::Relocated,
    ];
    convention.scratch = chosen(&bases, given.scratch, "scratch")?;
    let levels = [
        Robustness::None,
        Robustness::BufferAccess,
        Robustness::BufferAccess2,
    ];
    convention.robustness = chosen(&levels, given.robustness, "robustness")?;
    if let Some(given) = unsafe { given.instances.as_ref() } {
        let layout = &mut convention.instances;
        layout.root = given.root;
        layout.index_and_mask = given.index_and_mask;
        layout.offset_and_flags = given.offset_and_flags;
        layout.world_to_object = given.world_to_object;
        layout.id = given.id;
        layout.object_to_world = given.object_to_world;
    }
    Ok(convention)
}

/// Makes `convention` RADV's, for a pipeline layout with these bindings and so many bytes of push
/// constants. It fills in the offsets and strides of `bindings`, and points `convention` to them.
/// Set `convention->size` first.
///
/// # Safety
/// `convention` must be null or valid for its size, and `bindings` null or valid for `count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shc_convention_radv(
    convention: *mut ShcConvention,
    bindings: *mut ShcBindingLayout,
    count: usize,
    push_constant_bytes: u32,
) -> ShcStatus {
    let listed = unsafe { array(bindings, count, "bindings") };
    let layouts = listed.and_then(|listed| {
        listed
            .iter()
            .map(ShcBindingLayout::read)
            .collect::<Result<Vec<_>, _>>()
    });
    let has_room = !convention.is_null()
        && unsafe { convention.cast::<usize>().read() } >= size_of::<ShcConvention>();
    let (Ok(layouts), true) = (layouts, has_room) else {
        return SHC_ERROR_ARGUMENT;
    };
    let radv = Convention::radv(&layouts, push_constant_bytes);
    let DynamicBuffers::AfterPushConstants { offset } = radv.dynamic_buffers else {
        return SHC_ERROR_ARGUMENT;
    };
    // RADV's are sorted.
    let placed = radv.bindings.unwrap_or_default();
    for index in 0..count {
        let entry = unsafe { &mut *bindings.add(index) };
        let place =
            &placed[placed.partition_point(|it| (it.set, it.binding) < (entry.set, entry.binding))];
        entry.offset = place.offset;
        entry.stride = place.stride;
        entry.sampler_offset = place.sampler_offset;
    }
    let convention = unsafe { &mut *convention };
    *convention = ShcConvention {
        size: convention.size,
        bindings,
        binding_count: count,
        args: std::ptr::null(),
        arg_count: 0,
        flags: SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS.into(),
        address_high: radv.address_high,
        dynamic_offset: offset,
        scratch: SHC_SCRATCH_ALWAYS,
        robustness: SHC_ROBUSTNESS_NONE,
        instances: std::ptr::null(),
    };
    SHC_SUCCESS
}
