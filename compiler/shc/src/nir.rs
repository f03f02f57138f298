//! Builds a shader in memory, for a front end that has neither SPIR-V nor text.
//!
//! [`Input::Nir`](crate::Input::Nir) takes only a shader that passes [`validate`].
//!
//! ```
//! use shc::nir::{Attrs, Builder, Memory, Op, Type};
//!
//! // Each invocation stores its index in its word of a buffer.
//! let mut code = Builder::new();
//! let index = code.inst(Op::LoadLocalInvocationIndex, Type::scalar(32), &[], Attrs::None);
//! let (zero, four) = (code.constant(32, 0), code.constant(32, 4));
//! let offset = code.alu(Op::Imul, &[index, four]);
//! let buffer = code.inst(Op::VulkanResourceIndex, Type::scalar(32), &[zero], Attrs::Resource { set: 0, binding: 0 });
//! code.inst(Op::StoreSsbo, Type::VOID, &[index, buffer, offset], Attrs::Memory(Memory::aligned(4)));
//!
//! let mut shader = shc::Shader::default();
//! shader.main = code.finish();
//! shader.info.workgroup_size = [64, 1, 1];
//! shader.info.bindings.push(shc::Binding { set: 0, binding: 0, count: 1 });
//! shc::nir::validate(&shader)?;
//!
//! let binary = shc::Compiler::new().compile(shc::Input::Nir(&shader), &shc::Options::default())?;
//! assert!(binary.assembly().contains("buffer_store_dword"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use shc_nir::{
    Access, AtomicOp, Attrs, Barrier, Builder, ConstructId, Denormals, DerivativeGroup, Dim, Flags,
    FloatMode, Image, ImageOperands, Info, Jump, Memory, Op, Product, Rounding, Scope, Swizzle,
    TexelKind, Through, Type, Value, validate,
};
#[doc(hidden)]
pub use shc_nir::{AttrKind, MAX_NESTING};
pub use shc_nir::{Declared, DepthLayout, FragmentModes, Io, Location, Weighting};
