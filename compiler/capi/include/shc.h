/* The C interface of shc, a shader compiler for AMD GPUs.
 * Generated: run `cbindgen --output include/shc.h` in compiler/capi. */

#ifndef SHC_H
#define SHC_H

#include <stddef.h>
#include <stdint.h>

// The addresses of tables are passed whole, and `address_high` is not used.
#define SHC_CONVENTION_64_BIT_ADDRESSES 1

// A user SGPR that the shader needs and `args` lacks is an error. Otherwise shc chooses one.
#define SHC_CONVENTION_ONLY_LISTED_ARGS 2

// The dynamic buffers lie `dynamic_offset` bytes after the first push constant. Otherwise
// "dynamic_address" points to them.
#define SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS 4

// The driver patches the address of the constant data into the code.
#define SHC_CONVENTION_RELOCATED_CONSTANT_DATA 8

// A workgroup may span both compute units of a WGP.
#define SHC_CONVENTION_WGP_MODE 16

// A descriptor may be all zeros.
#define SHC_CONVENTION_NULL_DESCRIPTORS 32

// Other invocations must see the access, so it passes by caches that they do not share.
#define SHC_ACCESS_COHERENT 1

// The access is made exactly as written.
#define SHC_ACCESS_VOLATILE 2

// No other binding reaches the same memory.
#define SHC_ACCESS_RESTRICT 4

// The shader does not write through this binding.
#define SHC_ACCESS_READ_ONLY 8

// It does not read through it.
#define SHC_ACCESS_WRITE_ONLY 16

// Nothing writes the memory during the dispatch, so the load may move anywhere.
#define SHC_ACCESS_REORDERABLE 32

// The lanes of a wave may name different descriptors.
#define SHC_ACCESS_NON_UNIFORM 64

// The data is unlikely to be used again.
#define SHC_ACCESS_NON_TEMPORAL 128

// Of a barrier: later accesses see what others have released.
#define SHC_ATTRIBUTE_ACQUIRE 1

// Of a barrier: earlier accesses are done before others acquire.
#define SHC_ATTRIBUTE_RELEASE 2

// Of a barrier: it orders shared memory.
#define SHC_ATTRIBUTE_SHARED 4

// Of a barrier: it orders buffers, images and global memory.
#define SHC_ATTRIBUTE_BUFFERS 8

// Of a swizzle: an inactive lane may be read.
#define SHC_ATTRIBUTE_FETCH_INACTIVE 16

// Of a `shared2` op: an offset counts 64 elements.
#define SHC_ATTRIBUTE_STRIDE_64 32

// Of a matrix product: the first factor is signed.
#define SHC_ATTRIBUTE_SIGNED_A 64

// Of a matrix product: the second factor is signed.
#define SHC_ATTRIBUTE_SIGNED_B 128

// Of a matrix product: an integer sum saturates.
#define SHC_ATTRIBUTE_SATURATES 256

// Of a matrix product: NIR text's `in_order`.
#define SHC_ATTRIBUTE_IN_ORDER 512

// Of an input or an output: a 16-bit value lies in the upper half of its component.
#define SHC_ATTRIBUTE_HIGH_HALF 1024

// Of barycentrics: they are linear on the screen, without perspective.
#define SHC_ATTRIBUTE_NO_PERSPECTIVE 2048

// The depth and stencil tests come before the fragment shader.
#define SHC_FRAGMENT_EARLY_TESTS 1

// `load_sample_mask_in` gives the samples that have passed those tests.
#define SHC_FRAGMENT_POST_DEPTH_COVERAGE 2

// It runs for each sample.
#define SHC_FRAGMENT_SAMPLE_SHADING 4

// The image has layers.
#define SHC_IMAGE_ARRAY 1

// The result has one more component, which is the residency code.
#define SHC_IMAGE_SPARSE 2

// No rewrite may change the result, so there is no contraction or reassociation.
#define SHC_ALU_EXACT 1

// The exact result fits as an unsigned integer.
#define SHC_ALU_NO_UNSIGNED_WRAP 2

// The exact result fits as a signed integer.
#define SHC_ALU_NO_SIGNED_WRAP 4

// A rewrite must tell -0 from +0.
#define SHC_ALU_PRESERVE_SIGNED_ZERO 8

// A rewrite must be right for infinities.
#define SHC_ALU_PRESERVE_INFINITY 16

// A rewrite must be right for NaNs.
#define SHC_ALU_PRESERVE_NAN 32

// Checks the IR after every pass, the allocation, and the final code.
#define SHC_VALIDATE 1

// Leaves out the NIR optimiser.
#define SHC_NO_OPTIMIZE 2

// Keeps every access of a SPIR-V shader inside its variable or buffer.
#define SHC_ROBUST_BUFFER_ACCESS 4

// Compiles NIR whose launch arguments or chip must be assumed, for a listing or statistics. Such
// code must not be launched.
#define SHC_ALLOW_ASSUMPTIONS 8

// Each draw is repeated for several views, with the view as the layer.
#define SHC_STATE_MULTIVIEW 1

// The last vertex gives a primitive its flat inputs, and not the first.
#define SHC_STATE_LAST_VERTEX_PROVOKES 2

// A vertex shader that is compiled alone passes the primitive id on.
#define SHC_STATE_PASSES_PRIMITIVE_ID 4

// The fragment shader runs for each sample, even if it does not ask for that.
#define SHC_STATE_SAMPLE_SHADING 8

// The alpha of the output at location 0 thins out the coverage.
#define SHC_STATE_ALPHA_TO_COVERAGE 16

// The first attachment is blended with the output of index 1 too.
#define SHC_STATE_DUAL_SOURCE 32

// A fragment input without a matching output is undefined, and no error.
#define SHC_STATE_ALLOW_UNMATCHED_INPUTS 64

// The memory of all passes, which later compiles use again. Only one thread may use it at a time.
typedef struct ShcCompiler ShcCompiler;

// A shader that is being built. Only one thread may use it at a time.
typedef struct ShcShader ShcShader;

// How a call ended: `SHC_SUCCESS`, or one of the `SHC_ERROR_` constants.
typedef uint32_t ShcStatus;

// What a source is written in: one of the `SHC_LANGUAGE_` constants.
typedef uint32_t ShcLanguage;

// A binding of `count` descriptors. A set of buffers holds them 16 bytes each, in binding order
// without gaps, unless a convention says otherwise.
typedef struct ShcBinding {
    // The descriptor set.
    uint32_t set;
    // The binding's number in that set.
    uint32_t binding;
    // 1, or the length of an array.
    uint32_t count;
} ShcBinding;

// A specialization constant. Its bits are cut to its size, and it is ignored if the module lacks
// the id.
typedef struct ShcSpecialization {
    // The `SpecId`, which GLSL calls `constant_id`.
    uint32_t id;
    // The value, in the low bits.
    uint64_t bits;
} ShcSpecialization;

// What a binding holds: one of the `SHC_DESCRIPTOR_` constants.
typedef uint32_t ShcDescriptorKind;

// Where the descriptors of one binding lie.
typedef struct ShcBindingLayout {
    // The descriptor set.
    uint32_t set;
    // The binding's number in that set.
    uint32_t binding;
    // What it holds.
    ShcDescriptorKind kind;
    // 1, the length of an array, or 0 for a run-time array, which must lie last.
    uint32_t count;
    // Bytes to the first descriptor, from the start of the set or of the dynamic buffers.
    uint32_t offset;
    // Bytes from one descriptor to the next. 0 leaves no padding.
    uint32_t stride;
    // Bytes from the image of a combined image sampler to its sampler. 0 stands for 32.
    uint32_t sampler_offset;
} ShcBindingLayout;

// User SGPRs that the driver fixes.
typedef struct ShcUserArg {
    // What they hold: "set0" to "set31", "set_table", "dynamic_address", "push_address", "push0" to
    // "push252", "grid", "grid_address" or "scratch". Any other name is the driver's own.
    const char *name;
    // The number of the first.
    uint32_t first_register;
    // How many they are.
    uint32_t dwords;
} ShcUserArg;

// How a wave learns where scratch memory is: one of the `SHC_SCRATCH_` constants.
typedef uint32_t ShcScratchBase;

// What an access outside its buffer must do: one of the `SHC_ROBUSTNESS_` constants.
typedef uint32_t ShcRobustness;

// Where the fields of an instance lie in an acceleration structure, in bytes from the start of its
// node. A matrix is three rows of four floats.
typedef struct ShcInstanceLayout {
    // The 48-bit address of the bottom-level structure's root, divided by 8, in 64 bits.
    uint32_t root;
    // The custom index in 24 bits, and above it the mask.
    uint32_t index_and_mask;
    // The offset into the shader binding table in 24 bits, and above it the flags.
    uint32_t offset_and_flags;
    // The inverse of the instance's transform.
    uint32_t world_to_object;
    // The instance's place among those of its structure.
    uint32_t id;
    // The instance's transform.
    uint32_t object_to_world;
} ShcInstanceLayout;

// Where a driver puts descriptors and arguments, and how it runs a shader. It grows as `ShcOptions`
// does.
typedef struct ShcConvention {
    // `sizeof(ShcConvention)`.
    size_t size;
    // Where each binding lies. If it is null, they lie as RADV would put them.
    const struct ShcBindingLayout *bindings;
    // The entries of `bindings`.
    size_t binding_count;
    // The user SGPRs that are fixed. NIR's `load_scalar_arg_amd` reads them by their index here.
    const struct ShcUserArg *args;
    // The entries of `args`.
    size_t arg_count;
    // Any of the `SHC_CONVENTION_` constants.
    uint64_t flags;
    // The high half of every address that is passed as 32 bits. It has no default: 0 means 0.
    uint32_t address_high;
    // For `SHC_CONVENTION_DYNAMIC_AFTER_PUSH_CONSTANTS`.
    uint32_t dynamic_offset;
    // How a wave learns where scratch memory is, on a chip where no register tells it.
    ShcScratchBase scratch;
    // What an access outside its buffer must do.
    ShcRobustness robustness;
    // Where the fields of an instance lie. If it is null, they lie as RADV puts them.
    const struct ShcInstanceLayout *instances;
} ShcConvention;

// Where one input of a vertex shader lies.
typedef struct ShcVertexAttribute {
    // The shader's location.
    uint32_t location;
    // The vertex buffer, whose descriptor holds the stride.
    uint32_t binding;
    // Its `VkFormat`.
    uint32_t format;
    // Bytes from the start of a vertex.
    uint32_t offset;
    // Its `VkVertexInputRate`: 0 for each vertex, 1 for each instance.
    uint32_t rate;
    // The instances that share an element, which is usually 1. With 0, all share the first.
    uint32_t divisor;
    // A power of two that divides the buffer's address and its stride, or 0 if none is known.
    uint32_t buffer_alignment;
} ShcVertexAttribute;

// What blending reads of a shader's colour: 0 without blending, or a `SHC_BLENDING_` constant.
typedef uint32_t ShcBlending;

// One colour attachment.
typedef struct ShcColorTarget {
    // Its `VkFormat`, or 0 if there is no attachment at this location.
    uint32_t format;
    // The channels that are written, from bit 0 for red.
    uint32_t write_mask;
    // What blending reads.
    ShcBlending blending;
} ShcColorTarget;

// A kind of primitive: 0 if that is not known, or one of the `SHC_PRIMITIVE_` constants.
typedef uint32_t ShcPrimitive;

// The part of a graphics pipeline's state that code depends on. It grows as `ShcOptions` does.
typedef struct ShcGraphicsState {
    // `sizeof(ShcGraphicsState)`.
    size_t size;
    // If it is null, the inputs have 32-bit components and are packed into binding 0.
    const struct ShcVertexAttribute *attributes;
    // The entries of `attributes`.
    size_t attribute_count;
    // The attachments, by location. If it is null, each output has one: R8G8B8A8_UNORM for floats,
    // and four channels of 32 bits for integers.
    const struct ShcColorTarget *colors;
    // The entries of `colors`.
    size_t color_count;
    // Any of the `SHC_STATE_` constants.
    uint32_t flags;
    // What is rasterised, after the polygon mode.
    ShcPrimitive primitive;
    // What is assembled, if a polygon mode makes `primitive` something else.
    ShcPrimitive topology;
    // The samples of a pixel. The default is 1.
    uint32_t samples;
    // The vertices of a patch. By default they are as many as the control shader puts out.
    uint32_t patch_control_points;
    // Its `VkTessellationDomainOrigin`: 0 for the upper left, 1 for the lower left.
    uint32_t domain_origin;
} ShcGraphicsState;

// The stage of a shader: one of the `SHC_STAGE_` constants, or 0 where there is a default.
typedef uint32_t ShcStage;

// Zero or null is the default of every field but the first. Later releases add fields at the end.
typedef struct ShcOptions {
    // `sizeof(ShcOptions)`, in any release's header. Fields that an older header lacks take their
    // defaults, and those that only a newer header has must be zero.
    size_t size;
    // Such as "gfx1100". The default is "gfx1010".
    const char *target;
    // 32 or 64. The default is 64.
    uint32_t wave_size;
    // Any of `SHC_VALIDATE`, `SHC_NO_OPTIMIZE`, `SHC_ROBUST_BUFFER_ACCESS` and
    // `SHC_ALLOW_ASSUMPTIONS`.
    uint32_t flags;
    // A limit on VGPRs. What does not fit is spilled.
    uint32_t max_vgprs;
    // The same for SGPRs.
    uint32_t max_sgprs;
    // The pipeline's descriptor layout. By default, the shader's own bindings are the layout.
    const struct ShcBinding *layout;
    // The entries of `layout`.
    size_t layout_count;
    // SPIR-V's entry point. By default it is the only one, or else "main".
    const char *entry;
    // Values for SPIR-V's specialization constants.
    const struct ShcSpecialization *specialization;
    // The entries of `specialization`.
    size_t specialization_count;
    // The driver's own convention. If it lists bindings, `layout` must be null.
    const struct ShcConvention *convention;
    // What a vertex or a fragment shader must know of its pipeline. By default it is what the
    // shaders imply.
    const struct ShcGraphicsState *state;
    // The stage of SPIR-V's entry point, for a module that has several.
    ShcStage stage;
    // It must be 0.
    uint32_t reserved;
} ShcOptions;

// What an argument holds when a wave starts. Later releases may add kinds.
typedef uint32_t ShcArgKind;

// Registers that hold something when a wave starts.
typedef struct ShcArg {
    // One of the `SHC_ARG_` constants.
    ShcArgKind kind;
    // The set, the byte or the axis, for a kind that has one.
    uint32_t index;
    // 1 for VGPRs, 0 for SGPRs.
    uint32_t in_vgprs;
    // The number of its first register.
    uint32_t first_register;
    // The registers that it takes.
    uint32_t dwords;
} ShcArg;

// The part of a register that only the driver knows: one of the `SHC_SUPPLIED_` constants.
typedef uint32_t ShcSupplied;

// One register of a dispatch or a draw. Its value is `bits`, ORed with what the driver supplies.
typedef struct ShcRegister {
    // AMD's name, such as "COMPUTE_PGM_RSRC1".
    const char *name;
    // Its byte address, such as 0xb848. A SET_SH_REG packet takes (address - 0xb000) / 4.
    // Context registers start at 0x28000, and user configuration registers at 0x30000.
    uint32_t address;
    // The part that follows from the shader.
    uint32_t bits;
    // The part that only the driver knows.
    ShcSupplied supplied;
    // The argument or the axis, where `supplied` has one.
    uint16_t index;
    // Which of the argument's dwords, from 0.
    uint16_t dword;
} ShcRegister;

// Half of an address that only the driver knows: one of the `SHC_SYMBOL_` constants.
typedef uint32_t ShcSymbol;

// A word of the code that the driver must overwrite before it uploads it.
typedef struct ShcRelocation {
    // Its index among the binary's `words`.
    uint32_t word;
    // What to write there.
    ShcSymbol symbol;
} ShcRelocation;

// Machine code, and all that a driver must know to launch it. Later releases add fields at the
// end.
typedef struct ShcBinary {
    // What a driver uploads: the instructions, the padding that the prefetcher reads, then the
    // constant data.
    const uint32_t *words;
    // The entries of `words`.
    size_t word_count;
    // What a wave must find in its registers.
    const struct ShcArg *args;
    // The entries of `args`.
    size_t arg_count;
    // The bindings that the shader declares or uses, in order of set and binding.
    const struct ShcBinding *bindings;
    // The entries of `bindings`.
    size_t binding_count;
    // Invocations along x, y and z.
    uint32_t workgroup_size[3];
    // The lanes of a wave.
    uint32_t wave_size;
    // COMPUTE_PGM_RSRC1, 2 and 3. A graphics stage has its own first two, and then 0.
    uint32_t rsrc[3];
    // Without scheduling hints.
    uint32_t instructions;
    // Bytes of instructions.
    uint32_t code_size;
    // Without vcc.
    uint32_t sgprs;
    // Without the shared ones.
    uint32_t vgprs;
    // For accumulators and spilled VGPRs, on a chip that has them.
    uint32_t agprs;
    // VGPRs that the two halves of a wave64 share.
    uint32_t shared_vgprs;
    // Dwords that were given a spill slot.
    uint32_t spilled_sgprs;
    // The same for VGPRs.
    uint32_t spilled_vgprs;
    // Bytes for a workgroup.
    uint32_t lds;
    // Bytes for a lane.
    uint32_t scratch;
    // The waves that one SIMD holds at once.
    uint32_t waves;
    // COMPUTE_TMPRING_SIZE. A driver adds WAVES, bits 11:0: the waves for which it has scratch
    // memory.
    uint32_t tmpring_size;
    // COMPUTE_DISPATCH_INITIATOR, which sets the wave size. A driver must leave the ORDERED_APPEND
    // bits at 0.
    uint32_t dispatch_initiator;
    // What `SHC_ALLOW_ASSUMPTIONS` let the compile assume, a line each. Only if this is "" may the
    // code be launched.
    const char *assumptions;
    // `sizeof(ShcBinary)` in the library. A caller with a newer header must read no field past it.
    size_t size;
    // Every register that a dispatch must write, in order. The last one starts the waves. A
    // graphics stage has its share of those of a draw, which is whole only in a `ShcPipeline`.
    const struct ShcRegister *registers;
    // The entries of `registers`.
    size_t register_count;
    // The words that a driver must patch, if its convention asks for any.
    const struct ShcRelocation *relocations;
    // The entries of `relocations`.
    size_t relocation_count;
    // The word at which the constant data starts.
    size_t data_start;
    // What the shader takes each of `bindings` to hold.
    const ShcDescriptorKind *binding_kinds;
    // The stage that the shader was written for; of two that are merged, the later.
    ShcStage stage;
    // If it holds a vertex shader: a bit for each entry of `SHC_ARG_VERTEX_BUFFERS` that it reads.
    uint32_t vertex_buffers;
    // Of a fragment shader: 1 if the driver must have it run for each sample.
    uint32_t per_sample;
    // The stage of the shader that runs first in the same waves, or 0 if there is none.
    ShcStage merged_with;
} ShcBinary;

// What a shader asks of the floats of one width: one of the `SHC_FLOAT_` constants for denormals,
// ORed with one for rounding. Without either, shc chooses.
typedef uint32_t ShcFloatMode;

// Which four invocations make a quad for derivatives: 0 if there are none, or one of the
// `SHC_DERIVATIVES_` constants.
typedef uint32_t ShcDerivativeGroup;

// The execution modes of tessellation and geometry. Either tessellation shader may leave a field at 0
// for the other to give.
typedef struct ShcPrimitiveModes {
    // The shape of a patch: 1 for triangles, 2 for quads, 3 for isolines.
    uint32_t domain;
    // 1 for equal, 2 for fractional odd, 3 for fractional even spacing.
    uint32_t spacing;
    // 1 for clockwise, 2 for anticlockwise triangles.
    uint32_t winding;
    // 1 if the tessellator makes points.
    uint32_t point_mode;
    // The points that a control shader puts out, or the most vertices that a geometry shader emits.
    uint32_t output_vertices;
    // The vertices of a geometry shader's input primitive: 1, 2 or 3, or with adjacency 4 or 6.
    uint32_t input_vertices;
    // What a geometry shader emits.
    ShcPrimitive output_primitive;
    // Its invocations for each primitive. The default is 1.
    uint32_t invocations;
} ShcPrimitiveModes;

// What holds for a shader as a whole. It grows as `ShcOptions` does.
typedef struct ShcShaderInfo {
    // `sizeof(ShcShaderInfo)`.
    size_t size;
    // The bytes that `load_constant` reads. They are copied.
    const void *constant_data;
    // How many they are.
    size_t constant_size;
    // Of a compute shader: its invocations along x, y and z.
    uint32_t workgroup_size[3];
    // Bytes of shared memory for a workgroup.
    uint32_t shared_size;
    // Bytes of scratch memory for an invocation.
    uint32_t scratch_size;
    // Bytes of push constants, or 0 if that is not known.
    uint32_t push_size;
    // For floats of 16, 32 and 64 bits.
    ShcFloatMode float_modes[3];
    // Which four invocations make a quad.
    ShcDerivativeGroup derivative_group;
    // The default is compute.
    ShcStage stage;
    // Any of the `SHC_FRAGMENT_` constants.
    uint32_t fragment_modes;
    // The clip distances that it writes or reads.
    uint32_t clip_distances;
    // The cull distances, which follow those.
    uint32_t cull_distances;
    // Of a tessellation or a geometry shader: what it takes and makes.
    struct ShcPrimitiveModes primitives;
} ShcShaderInfo;

// A value of one shader. It is never 0, which a call gives if it has failed.
typedef uint32_t ShcValue;

// A loop or a scope that a jump can name. It is never 0.
typedef uint32_t ShcConstruct;

// An op of NIR, as `shc_op` gives it. Its number may differ in another release.
typedef uint32_t ShcOp;

// The shape of an image: one of the `SHC_DIM_` constants.
typedef uint32_t ShcDim;

// What a shader takes texels for: one of the `SHC_TEXELS_` constants.
typedef uint32_t ShcTexelKind;

// What an atomic does: 0 for any other op, or one of the `SHC_ATOMIC_` constants.
typedef uint32_t ShcAtomic;

// An op on an image. Each operand has the meaning of its namesake in NIR, and is 0 if the op lacks
// it. It grows as `ShcOptions` does.
typedef struct ShcImageOp {
    // `sizeof(ShcImageOp)`.
    size_t size;
    // Such as "txl" or "bindless_image_store".
    ShcOp op;
    // The image's shape.
    ShcDim dim;
    // What its texels are taken for.
    ShcTexelKind texels;
    // Any of the `SHC_IMAGE_` constants.
    uint32_t flags;
    // The channel that a gather takes.
    uint32_t component;
    // Any of the `SHC_ACCESS_` constants.
    uint32_t access;
    // What an atomic does.
    ShcAtomic atomic;
    // The image's handle or descriptor.
    ShcValue image;
    // The sampler's.
    ShcValue sampler;
    // The coordinates, with the layer last.
    ShcValue coord;
    // The index of a sample.
    ShcValue sample;
    // The level of detail.
    ShcValue lod;
    // What is added to an implicit one.
    ShcValue bias;
    // The least that it may be.
    ShcValue min_lod;
    // What a depth is compared with.
    ShcValue comparator;
    // Texels that are added to the coordinates.
    ShcValue offset;
    // The coordinates' derivatives along x.
    ShcValue ddx;
    // Those along y.
    ShcValue ddy;
    // What an atomic swap expects.
    ShcValue expected;
    // What is stored, or combined with the texel.
    ShcValue data;
} ShcImageOp;

// The invocations that a barrier concerns: 0 for none, or one of the `SHC_SCOPE_` constants.
typedef uint32_t ShcScope;

// What kind of input or output is meant: one of the `SHC_LOCATION_` constants.
typedef uint32_t ShcLocationKind;

// The constant operands of an instruction. Each op reads only its own, and zero is the default of
// all. It grows as `ShcOptions` does.
typedef struct ShcAttributes {
    // `sizeof(ShcAttributes)`.
    size_t size;
    // Any of the `SHC_ATTRIBUTE_` constants.
    uint32_t flags;
    // Bytes that an access adds to its offset; the index of an argument; or the pattern of a
    // swizzle, as `ds_swizzle_b32` takes it.
    int32_t base;
    // Of an access: the address is `align_offset` past a multiple of this power of two. The
    // default is 1.
    uint32_t align_mul;
    // See `align_mul`.
    uint32_t align_offset;
    // Of a store: a bit for each component that is written. The default is all.
    uint32_t write_mask;
    // Of an access: any of the `SHC_ACCESS_` constants.
    uint32_t access;
    // Of an atomic.
    ShcAtomic atomic;
    // Of `vulkan_resource_index`: the descriptor set.
    uint32_t set;
    // The binding's number in that set.
    uint32_t binding;
    // What is wanted there: a buffer, a texel buffer, a sampled or storage image, or a sampler.
    ShcDescriptorKind kind;
    // Of a barrier: who waits for whom.
    ShcScope execution_scope;
    // Among whom it orders memory.
    ShcScope memory_scope;
    // Of a reduction or a scan: the op that combines lanes.
    ShcOp reduction;
    // Of `reduce` and `rotate`. The default is the whole wave.
    uint32_t cluster_size;
    // Of an argument: the most that it can hold. The default is any value.
    uint32_t upper_bound;
    // Of `decl_reg`: the bits of a component. Of a matrix product: those of the factors.
    uint32_t bits;
    // Of a matrix product: the bits of the sum.
    uint32_t sum_bits;
    // Of `decl_reg`: the components of an element.
    uint32_t components;
    // Of `decl_reg`: the length of the array. The default is no array.
    uint32_t length;
    // Of a `shared2` op: the offset of each component, in elements.
    uint16_t pair_offsets[2];
    // Of an input or an output, which is one scalar of 16 or 32 bits: what kind it is.
    ShcLocationKind location_kind;
    // Its number, for a kind that has one.
    uint32_t location;
    // Which of the location's four components it is.
    uint32_t component;
    // What its bits mean.
    ShcTexelKind value_kind;
    // Of an op that ends in an offset: how many components that can reach. The default is 1.
    size_t reach;
} ShcAttributes;

// One shader of a pipeline, as `shc_compile` takes it.
typedef struct ShcStageSource {
    // What `source` is written in.
    ShcLanguage language;
    // The shader.
    const void *source;
    // Its bytes.
    size_t size;
    // The stages must agree on the target and the state. The rest is each stage's own.
    const struct ShcOptions *options;
} ShcStageSource;

// The compiled shaders of a draw. Later releases add fields at the end.
typedef struct ShcPipeline {
    // `sizeof(ShcPipeline)` in the library. A caller with a newer header must read no field past
    // it.
    size_t size;
    // A binary for each hardware stage, in the order in which they run. Their `registers` together
    // are all that a draw must write for the shaders. They last as long as the pipeline.
    const struct ShcBinary *const *stages;
    // The entries of `stages`.
    size_t stage_count;
} ShcPipeline;

// The call did its work.
#define SHC_SUCCESS 0

// A pointer is null, or an option has no meaning.
#define SHC_ERROR_ARGUMENT 1

// The shader is malformed, unsupported or past a limit, or the convention is inconsistent.
#define SHC_ERROR_INPUT 2

// A bug in shc. The compiler can still be used.
#define SHC_ERROR_INTERNAL 3

// Some bytes are not a binary of shc's.
#define SHC_ERROR_FOREIGN_BYTES 4

// They are a binary in a version of the format that a later release has written.
#define SHC_ERROR_UNKNOWN_VERSION 5

// They have been cut short or changed.
#define SHC_ERROR_DAMAGED_BYTES 6

// A module, in either byte order and at any alignment.
#define SHC_LANGUAGE_SPIRV 0

// UTF-8 text that holds one shader. It needs no zero at its end.
#define SHC_LANGUAGE_NIR 1

// The source is a `ShcShader`, and its size is not used.
#define SHC_LANGUAGE_SHADER 2

// An argument of a NIR dump that has no `args` line. Code that has one cannot be launched.
#define SHC_ARG_UNKNOWN 0

// The scratch base: 48 address bits, with bit 63 set.
#define SHC_ARG_SCRATCH 1

// The address of descriptor set `index`. Like that of every table it is whole in two dwords, or
// the low half in one. The high half is then the convention's, or 0xffff8000 without one.
#define SHC_ARG_SET 2

// The address of the push constants.
#define SHC_ARG_PUSH_ADDRESS 3

// The push constant dword at byte `index`.
#define SHC_ARG_PUSH 4

// The three workgroup counts.
#define SHC_ARG_GRID 5

// The address of the three workgroup counts.
#define SHC_ARG_GRID_ADDRESS 6

// The workgroup id along axis `index`. The hardware writes this kind and the next four, as
// RSRC2 tells it to.
#define SHC_ARG_GROUP 7

// The number of waves in the workgroup, and this wave's index.
#define SHC_ARG_GROUP_INFO 8

// This wave's byte offset from the scratch base.
#define SHC_ARG_SCRATCH_OFFSET 9

// The local invocation id along axis `index`.
#define SHC_ARG_LOCAL 10

// The local invocation id, 10 bits an axis.
#define SHC_ARG_LOCAL_PACKED 11

// The address of an array of the sets' addresses, which a set's number indexes.
#define SHC_ARG_SET_TABLE 12

// The address of the dynamic buffers' descriptors.
#define SHC_ARG_DYNAMIC_ADDRESS 13

// One of the driver's own. The arguments that a convention fixes come first, in its order.
#define SHC_ARG_OWN 14

// In a graphics stage, the address of a table of 16-byte entries. Entry 0 starts with the scratch
// base, and entry 10 is the descriptor of the attribute ring.
#define SHC_ARG_RINGS 15

// The address of the vertex buffers' descriptors, which a binding's number indexes. Under
// `SHC_ROBUSTNESS_BUFFER_ACCESS_2` each attribute has its own, which its location indexes.
#define SHC_ARG_VERTEX_BUFFERS 16

// The draw's first vertex, or for an indexed draw its vertex offset.
#define SHC_ARG_BASE_VERTEX 17

// The draw's first instance.
#define SHC_ARG_START_INSTANCE 18

// The draw's index among those of one indirect command.
#define SHC_ARG_DRAW_ID 19

// The view that is being drawn.
#define SHC_ARG_VIEW_INDEX 20

// Anything else that the hardware writes for a graphics stage. A driver has nothing to do for it.
#define SHC_ARG_FROM_HARDWARE 21

// In a task shader, the address of the table of rings. Entries 7 and 8 are the rings of grids
// and of payloads.
#define SHC_ARG_TASK_RINGS 22

// The entry in those rings of a draw's first task, or of the task that launched a mesh shader.
#define SHC_ARG_TASK_RING_ENTRY 23

// A uniform or a storage buffer.
#define SHC_DESCRIPTOR_BUFFER 0

// The same, with its descriptor in the table of dynamic buffers and not in the set.
#define SHC_DESCRIPTOR_DYNAMIC_BUFFER 1

// Uniform data in the set itself. Its count is its size in bytes.
#define SHC_DESCRIPTOR_INLINE_UNIFORM_BLOCK 2

// A buffer whose elements have a format, uniform or storage.
#define SHC_DESCRIPTOR_TEXEL_BUFFER 3

// An image that is only read.
#define SHC_DESCRIPTOR_SAMPLED_IMAGE 4

// An image that can be written.
#define SHC_DESCRIPTOR_STORAGE_IMAGE 5

// A sampler.
#define SHC_DESCRIPTOR_SAMPLER 6

// A sampled image, and a sampler some way after it.
#define SHC_DESCRIPTOR_COMBINED_IMAGE_SAMPLER 7

// The address of an acceleration structure.
#define SHC_DESCRIPTOR_ACCELERATION_STRUCTURE 8

// A buffer, a texel buffer or an image, whichever was last written to it.
#define SHC_DESCRIPTOR_MUTABLE 9

// From the argument "scratch", which only a shader that uses scratch memory has.
#define SHC_SCRATCH_WHEN_USED 0

// From that argument, which every shader has.
#define SHC_SCRATCH_ALWAYS 1

// From words of the code that the driver patches.
#define SHC_SCRATCH_RELOCATED 2

// Anything.
#define SHC_ROBUSTNESS_NONE 0

// What Vulkan's robustBufferAccess asks.
#define SHC_ROBUSTNESS_BUFFER_ACCESS 1

// What Vulkan's robustBufferAccess2 asks.
#define SHC_ROBUSTNESS_BUFFER_ACCESS_2 2

// There is none.
#define SHC_SUPPLIED_NOTHING 0

// Bits 39:8 of the code's address.
#define SHC_SUPPLIED_CODE_LOW 1

// Its bits 47:40.
#define SHC_SUPPLIED_CODE_HIGH 2

// The number of waves for which there is scratch memory, at most 4095. From gfx1100 on it is that
// of one shader engine, and the memory must hold as many for each.
#define SHC_SUPPLIED_SCRATCH_WAVES 3

// Bits 39:8 of the address of that memory.
#define SHC_SUPPLIED_SCRATCH_LOW 4

// Its bits 47:40.
#define SHC_SUPPLIED_SCRATCH_HIGH 5

// Dword `dword` of the binary's `args[index]`.
#define SHC_SUPPLIED_ARGUMENT 6

// The id of the first workgroup along axis `index`.
#define SHC_SUPPLIED_FIRST_GROUP 7

// The id after the last workgroup along axis `index`.
#define SHC_SUPPLIED_END_GROUP 8

// The low half of the address of all waves' scratch memory.
#define SHC_SYMBOL_SCRATCH_LOW 0

// Its high half.
#define SHC_SYMBOL_SCRATCH_HIGH 1

// The low half of the address of the constant data.
#define SHC_SYMBOL_CONSTANT_DATA_LOW 2

// Its high half.
#define SHC_SYMBOL_CONSTANT_DATA_HIGH 3

// Denormals keep their values.
#define SHC_FLOAT_PRESERVE_DENORMALS 1

// They become zero.
#define SHC_FLOAT_FLUSH_DENORMALS 2

// Results round to the nearest float, and from a tie to the even one.
#define SHC_FLOAT_ROUND_TO_EVEN 4

// They round toward zero.
#define SHC_FLOAT_ROUND_TO_ZERO 8

// Two by two, by the local id.
#define SHC_DERIVATIVES_QUADS 1

// Four in a row, by the local index.
#define SHC_DERIVATIVES_LINEAR 2

// Adds integers.
#define SHC_ATOMIC_IADD 1

// Keeps the signed minimum.
#define SHC_ATOMIC_IMIN 2

// Keeps the unsigned minimum.
#define SHC_ATOMIC_UMIN 3

// Keeps the signed maximum.
#define SHC_ATOMIC_IMAX 4

// Keeps the unsigned maximum.
#define SHC_ATOMIC_UMAX 5

// ANDs the bits.
#define SHC_ATOMIC_IAND 6

// ORs them.
#define SHC_ATOMIC_IOR 7

// XORs them.
#define SHC_ATOMIC_IXOR 8

// Stores the operand.
#define SHC_ATOMIC_EXCHANGE 9

// Stores it if the old value is the expected one. The `_swap` ops have this.
#define SHC_ATOMIC_COMPARE_EXCHANGE 10

// Adds floats.
#define SHC_ATOMIC_FADD 11

// Keeps the lesser float.
#define SHC_ATOMIC_FMIN 12

// Keeps the greater float.
#define SHC_ATOMIC_FMAX 13

// Counts up, and from the operand back to 0.
#define SHC_ATOMIC_INCREMENT_WRAP 14

// Counts down, and from 0 back to the operand.
#define SHC_ATOMIC_DECREMENT_WRAP 15

// This one alone.
#define SHC_SCOPE_INVOCATION 1

// Those of the wave.
#define SHC_SCOPE_SUBGROUP 2

// Those of the workgroup.
#define SHC_SCOPE_WORKGROUP 3

// Those of the queue family.
#define SHC_SCOPE_QUEUE_FAMILY 4

// All.
#define SHC_SCOPE_DEVICE 5

// A vertex shader's output or a fragment shader's input, by its number.
#define SHC_LOCATION_VARYING 0

// A vertex shader's input, by its number.
#define SHC_LOCATION_ATTRIBUTE 1

// A fragment's colour, by the number of its attachment.
#define SHC_LOCATION_COLOR 2

// The first (0) or second (1) four distances: the clip distances, and then the cull distances.
#define SHC_LOCATION_DISTANCES 3

// A vertex's place in clip space.
#define SHC_LOCATION_POSITION 4

// The size of a point.
#define SHC_LOCATION_POINT_SIZE 5

// The layer of the attachments.
#define SHC_LOCATION_LAYER 6

// The viewport index.
#define SHC_LOCATION_VIEWPORT 7

// The primitive id.
#define SHC_LOCATION_PRIMITIVE_ID 8

// The place within a point.
#define SHC_LOCATION_POINT_COORD 9

// The second colour of dual-source blending.
#define SHC_LOCATION_SECOND_COLOR 10

// A fragment's depth.
#define SHC_LOCATION_DEPTH 11

// Its stencil reference.
#define SHC_LOCATION_STENCIL 12

// The samples that it may cover.
#define SHC_LOCATION_SAMPLE_MASK 13

// The first (0) or second (1) four cull distances, for an op with an offset. For such an op
// `SHC_LOCATION_DISTANCES` has only those that clip.
#define SHC_LOCATION_CULL_DISTANCES 14

// A control shader's output for the whole patch, by its number.
#define SHC_LOCATION_PATCH 15

// The four outer tessellation levels.
#define SHC_LOCATION_OUTER_LEVELS 16

// The two inner ones.
#define SHC_LOCATION_INNER_LEVELS 17

// A row.
#define SHC_DIM_1D 0

// A plane.
#define SHC_DIM_2D 1

// A volume.
#define SHC_DIM_3D 2

// Six faces.
#define SHC_DIM_CUBE 3

// A texel buffer.
#define SHC_DIM_BUFFER 4

// A plane with several samples for each texel.
#define SHC_DIM_MULTISAMPLED 5

// Floats.
#define SHC_TEXELS_FLOAT 0

// Signed integers.
#define SHC_TEXELS_INT 1

// Unsigned integers.
#define SHC_TEXELS_UINT 2

// It runs for each invocation of a dispatch.
#define SHC_STAGE_COMPUTE 1

// It runs for each vertex of a draw.
#define SHC_STAGE_VERTEX 2

// It runs for each pixel or sample that a primitive covers.
#define SHC_STAGE_FRAGMENT 3

// It runs for each point of a patch, and says how finely the patch is divided.
#define SHC_STAGE_TESSELLATION_CONTROL 4

// It runs for each vertex that the tessellator makes.
#define SHC_STAGE_TESSELLATION_EVALUATION 5

// It runs for each primitive, and emits others in its place.
#define SHC_STAGE_GEOMETRY 6

// It exports what a geometry shader has left in memory. The compiler makes one for gfx900.
#define SHC_STAGE_GEOMETRY_COPY 7

// It runs in workgroups, each of which launches workgroups of a mesh shader.
#define SHC_STAGE_TASK 8

// It runs in workgroups, each of which makes vertices and primitives.
#define SHC_STAGE_MESH 9

// Only the channels that are written.
#define SHC_BLENDING_ON 1

// Its alpha too, though the attachment may have none.
#define SHC_BLENDING_WITH_SOURCE_ALPHA 2

// Points, whose size the vertex shader gives.
#define SHC_PRIMITIVE_POINTS 1

// Lines.
#define SHC_PRIMITIVE_LINES 2

// Filled triangles.
#define SHC_PRIMITIVE_TRIANGLES 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0".
const char *shc_version(void);

// Makes a compiler, which `shc_compiler_destroy` frees.
struct ShcCompiler *shc_compiler_create(void);

// Frees a compiler. The binaries that it made stay valid.
//
// # Safety
// `compiler` must be null, or come from `shc_compiler_create` and not be used again.
void shc_compiler_destroy(struct ShcCompiler *compiler);

// Why the last compile failed, or "" if it did not. For NIR it starts with "line:column: " if the
// fault has a place. The text lasts until the next compile.
//
// # Safety
// `compiler` must be null or valid.
const char *shc_compiler_message(const struct ShcCompiler *compiler);

// Compiles `size` bytes of `source`. Null `options` are the defaults. On failure `*binary` is
// null.
//
// # Safety
// Each pointer, here and in `options`, must be null or valid for its size.
ShcStatus shc_compile(struct ShcCompiler *compiler,
                      ShcLanguage language,
                      const void *source,
                      size_t size,
                      const struct ShcOptions *options,
                      struct ShcBinary **binary);

// Writes 16 bytes to `key`, which are the same for two compiles only if those give the same
// binary. They cover the source, every option and this build of the library. The hash is not
// cryptographic.
//
// # Safety
// As for `shc_compile`. `key` must be null, or valid for 16 bytes.
ShcStatus shc_cache_key(struct ShcCompiler *compiler,
                        ShcLanguage language,
                        const void *source,
                        size_t size,
                        const struct ShcOptions *options,
                        uint8_t *key);

// The instructions in LLVM's syntax, or null on failure. The text lasts as long as the binary.
//
// # Safety
// `binary` must be null, or a pointer that this library gave.
const char *shc_binary_assembly(const struct ShcBinary *binary);

// The whole binary as `*size` bytes, for `shc_binary_from_bytes` of this release or a later one.
// They last as long as the binary. The result is null if either pointer is.
//
// # Safety
// `binary` must be null, or a pointer that this library gave. `size` must be null or valid.
const uint8_t *shc_binary_bytes(const struct ShcBinary *binary, size_t *size);

// The binary that `shc_binary_bytes` has written. On failure `*binary` is null, and the status is
// `SHC_ERROR_FOREIGN_BYTES`, `SHC_ERROR_UNKNOWN_VERSION` or `SHC_ERROR_DAMAGED_BYTES`.
//
// # Safety
// Each pointer must be null, or valid for its size.
ShcStatus shc_binary_from_bytes(const void *bytes, size_t size, struct ShcBinary **binary);

// Frees a binary, with all that it points to.
//
// # Safety
// `binary` must be null, or a pointer that this library gave and that is not used again.
void shc_binary_destroy(struct ShcBinary *binary);

// Makes `convention` RADV's, for a pipeline layout with these bindings and so many bytes of push
// constants. It fills in the offsets and strides of `bindings`, and points `convention` to them.
// Set `convention->size` first.
//
// # Safety
// `convention` must be null or valid for its size, and `bindings` null or valid for `count` entries.
ShcStatus shc_convention_radv(struct ShcConvention *convention,
                              struct ShcBindingLayout *bindings,
                              size_t count,
                              uint32_t push_constant_bytes);

// Starts an empty shader, which `shc_shader_destroy` frees. `shc_compile` takes it as
// `SHC_LANGUAGE_SHADER`, and reports any fault of this call or of a later one. Its message then
// starts with "call N: ", where the first call after this one is 1.
//
// # Safety
// `info` must be null or valid for its size, as must its pointer.
struct ShcShader *shc_shader_create(const struct ShcShaderInfo *info);

// Frees a shader. The binaries that were compiled from it stay valid.
//
// # Safety
// `shader` must be null, or come from `shc_shader_create` and not be used again.
void shc_shader_destroy(struct ShcShader *shader);

// Opens an if, and starts its then arm.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_begin_if(struct ShcShader *shader, ShcValue condition);

// Starts the else arm of the innermost if.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_begin_else(struct ShcShader *shader);

// Opens a loop, which repeats until a break leaves it.
//
// # Safety
// `shader` must be null or valid.
ShcConstruct shc_shader_begin_loop(struct ShcShader *shader);

// Opens a scope, which runs once and which a break can leave early.
//
// # Safety
// `shader` must be null or valid.
ShcConstruct shc_shader_begin_scope(struct ShcShader *shader);

// Closes the innermost if, loop or scope. An if without an else arm gets an empty one.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_end(struct ShcShader *shader);

// Leaves a loop or a scope that is open.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_break(struct ShcShader *shader, ShcConstruct construct);

// Starts the next trip of a loop that is open.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_continue(struct ShcShader *shader, ShcConstruct construct);

// Appends an op on an image, whose result has so many components of so many bits. Both are 0 if it
// has no result.
//
// # Safety
// `shader` must be null or valid, and `given` null or valid for its size.
ShcValue shc_shader_image(struct ShcShader *shader, uint32_t bits, uint32_t components, const struct ShcImageOp *given);

// The op that NIR calls so, such as "iadd" or "store_ssbo", or 0. A conversion is named without its
// size, as "u2f". Look each op up once, and keep it.
//
// # Safety
// `name` must be null, or end in a zero.
ShcOp shc_op(const char *name);

// Gives any of the `SHC_ALU_` flags to the ALU ops that are made from now on.
//
// # Safety
// `shader` must be null or valid.
void shc_shader_set_flags(struct ShcShader *shader, uint32_t flags);

// A scalar with the low `bits` of `value`. It can be used anywhere in the shader.
//
// # Safety
// `shader` must be null or valid.
ShcValue shc_shader_constant(struct ShcShader *shader, uint32_t bits, uint64_t value);

// A scalar whose value does not matter. It can be used anywhere in the shader.
//
// # Safety
// `shader` must be null or valid.
ShcValue shc_shader_undef(struct ShcShader *shader, uint32_t bits);

// An ALU op whose operands decide its type: any but a conversion.
//
// # Safety
// `shader` must be null or valid, and `operands` null or valid for `count` values.
ShcValue shc_shader_alu(struct ShcShader *shader, ShcOp op, const ShcValue *operands, size_t count);

// Joins 1 to 16 scalars of one size.
//
// # Safety
// `shader` must be null or valid, and `components` null or valid for `count` values.
ShcValue shc_shader_vector(struct ShcShader *shader, const ShcValue *components, size_t count);

// One component of a vector, counted from 0.
//
// # Safety
// `shader` must be null or valid.
ShcValue shc_shader_channel(struct ShcShader *shader, ShcValue vector, uint32_t component);

// An intrinsic, a conversion or a phi, whose result has so many components of so many bits. Both
// are 0 if it has no result. Null `attributes` are the defaults.
//
// A phi has an operand for each edge that has reached its block, in the order in which they were
// made. Those of a loop get theirs from `shc_shader_set_operands`, once the back edges are known.
//
// # Safety
// `shader` must be null or valid, `operands` null or valid for `count` values, and `attributes`
// null or valid for its size.
ShcValue shc_shader_instruction(struct ShcShader *shader,
                                ShcOp op,
                                uint32_t bits,
                                uint32_t components,
                                const ShcValue *operands,
                                size_t count,
                                const struct ShcAttributes *attributes);

// Replaces all operands of a phi.
//
// # Safety
// `shader` must be null or valid, and `operands` null or valid for `count` values.
void shc_shader_set_operands(struct ShcShader *shader, ShcValue phi, const ShcValue *operands, size_t count);

// Compiles and links a vertex shader and perhaps a fragment shader, in any order. On failure
// `*pipeline` is null, and the message starts with "stage N: ", where N indexes `stages`.
//
// # Safety
// Each pointer, here and in `stages`, must be null or valid for its size.
ShcStatus shc_compile_pipeline(struct ShcCompiler *compiler,
                               const struct ShcStageSource *stages,
                               size_t count,
                               struct ShcPipeline **pipeline);

// Puts together stages that `shc_compile` has compiled alone, and copies them. An input for which
// the vertex shader has no output is an error that names the location.
//
// # Safety
// Each pointer must be null or valid. `binaries` must hold `count` that this library gave.
ShcStatus shc_pipeline_create(struct ShcCompiler *compiler,
                              const struct ShcBinary *const *binaries,
                              size_t count,
                              struct ShcPipeline **pipeline);

// As `shc_cache_key`, for `shc_compile_pipeline`.
//
// # Safety
// As for that function. `key` must be null, or valid for 16 bytes.
ShcStatus shc_pipeline_cache_key(struct ShcCompiler *compiler,
                                 const struct ShcStageSource *stages,
                                 size_t count,
                                 uint8_t *key);

// As `shc_binary_bytes`, for a whole pipeline.
//
// # Safety
// `pipeline` must be null, or a pointer that this library gave. `size` must be null or valid.
const uint8_t *shc_pipeline_bytes(const struct ShcPipeline *pipeline, size_t *size);

// As `shc_binary_from_bytes`, for what `shc_pipeline_bytes` has written.
//
// # Safety
// Each pointer must be null, or valid for its size.
ShcStatus shc_pipeline_from_bytes(const void *bytes, size_t size, struct ShcPipeline **pipeline);

// Frees a pipeline, with its stages.
//
// # Safety
// `pipeline` must be null, or a pointer that this library gave and that is not used again.
void shc_pipeline_destroy(struct ShcPipeline *pipeline);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHC_H */
