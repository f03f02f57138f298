//! The C interface, called from Rust and from C.

mod builder;
mod calls;
mod from_c;
mod pipelines;

/// Stores a push constant in binding 3 of set 1.
const SHADER: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 8, 4, 1
impl main {
    block b0:
    32 %0 = load_const (0x00000000)
    32 %1 = @load_push_constant (%0) (base=8, range=4, align_mul=4, align_offset=0)
    32 %2 = @vulkan_resource_index (%0) (desc_set=1, binding=3, desc_type=SSBO)
    @store_ssbo (%1, %2, %0) (wrmask=x, align_mul=4, align_offset=0)
}
";
