//! A shader compiler for AMD GPUs: NIR text or SPIR-V in, machine code and its register settings
//! out.
//!
//! ```
//! let text = "shader: MESA_SHADER_COMPUTE
//! workgroup_size: 64, 1, 1
//! impl main {
//!     block b0:
//!     32 %0 = @load_local_invocation_index
//!     32 %1 = load_const (0x00000004)
//!     32 %2 = imul %0, %1
//!     32 %3 = load_const (0x00000000)
//!     32 %4 = @vulkan_resource_index (%3) (desc_set=0, binding=0, desc_type=SSBO)
//!     @store_ssbo (%0, %4, %2) (wrmask=x, align_mul=4, align_offset=0)
//! }";
//! let options = shc::Options::new(shc::Config::new(shc::Target::Gfx1100, 32)?);
//! let binary = shc::Compiler::new().compile(shc::Input::NirText(text), &options)?;
//! assert!(binary.assembly().contains("buffer_store_b32"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What this reference shows is the crate's interface. Hidden items, and types of the `shc-*`
//! crates that it does not export, are internal. Later releases add variants and fields, so give a
//! `match` a wildcard arm, and start a struct from its constructor or its default.

mod assumptions;
mod binary;
mod cache;
mod checks;
#[cfg(feature = "code-objects")]
mod code_object;
mod drive;
mod error;
mod graphics;
mod linking;
mod listing;
pub mod nir;
mod options;
mod pass;
mod pipeline;
mod read;
mod registers;
#[cfg(feature = "research")]
pub mod research;

pub use assumptions::Assumption;
pub use binary::{Binary, Statistics};
pub use cache::{BUILD, BytesError, cache_key, pipeline_cache_key};
pub use error::Error;
pub use graphics::{Pipeline, PipelineError, StageInput};
pub use options::{Input, Options};
pub use pass::{PASSES, PassInfo, all_passes};
pub use pipeline::Compiler;
pub use read::parse_nir;
pub use shc_abi::Kernargs;
pub use shc_abi::bvh::InstanceLayout;
pub use shc_abi::{
    AddressSize, ArgName, ConstantData, Convention, DynamicBuffers, OtherArgs, Robustness,
    ScratchBase,
};
pub use shc_abi::{Arg, ArgKind, Binding, BindingKind, BindingLayout, DescriptorKind};
pub use shc_abi::{Blending, ColorTarget, GraphicsState, InputRate, Primitive, ProvokingVertex};
pub use shc_abi::{ControlInterface, GeometryInterface, GeometryModes, InputPrimitive, Producer};
pub use shc_abi::{Domain, DomainOrigin, Spacing, TessellationModes, Winding};
pub use shc_abi::{ExportFormat, FragmentEffects, FragmentInput, FragmentInterface, Interpolation};
pub use shc_abi::{Interface, Varying, VertexBuiltIns, VertexInterface, VertexLaunch};
pub use shc_abi::{MeshInterface, MeshModes};
pub use shc_abi::{PixelInput, ShaderStage, UnmatchedInputs, VertexAttribute};
pub use shc_abi::{RegisterWrite, Relocation, Supplied, Symbol};
pub use shc_isa::{Config, Target, WorkgroupMode};
pub use shc_machine::machine_text_config;
pub use shc_nir::Shader;
pub use shc_spirv::{SpecValue, Specialization, is_spirv};
pub use shc_support::Diagnostic;

/// Whether the target has one instruction for this NIR op, which must be one of the packed integer
/// dot products.
pub fn has_dot_product_instruction(target: Target, op: nir::Op) -> bool {
    shc_nir_passes::has_dot_product(target, op)
}

/// Whether shaders for the target may use cooperative matrices.
pub fn has_matrix_instructions(target: Target) -> bool {
    shc_nir_passes::matrix_layout(target).is_some()
}

/// Whether the target can run ray queries.
pub fn has_ray_queries(target: Target) -> bool {
    shc_nir_passes::has_rays(target)
}
