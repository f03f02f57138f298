//! A draw: the fixed-function hardware around the vertex and fragment waves.
//!
//! [`Draw::run`] takes primitives through these steps, each of which has a file:
//!
//! 1. `assembly` groups indices into primitives, whose vertices the [`Stages`] shade.
//! 2. `setup` has them cut by `clip` and projected by `viewport`, culls them, and leaves shapes.
//! 3. `tile` makes quads of the samples that `coverage` finds in a shape, for the stages to shade.
//! 4. `depth_stencil` tests samples, before or after that, and `blend` writes their colours.
//!
//! Stages that make primitives of their own give them to the [`Sink`] of [`Draw::run_from`], which
//! leads to the second step. `tessellator` cuts patches for them.

mod assembly;
mod blend;
mod clip;
mod command;
mod coverage;
mod depth_stencil;
mod framebuffer;
mod pipeline;
mod setup;
mod sink;
mod stages;
mod state;
mod surface;
mod tessellator;
mod tile;
mod viewport;

pub(crate) use assembly::{Assembler, WholePrimitive};
pub use command::{Draw, DrawReport, IndexKind, Indices, Vertices};
pub use coverage::{SUBPIXEL_BITS, sample_positions};
pub use framebuffer::{Attachment, Framebuffer};
pub use setup::WIDTH_RANGE;
pub use sink::Sink;
pub use stages::{
    AssembledPrimitive, COLOUR_TARGETS, Controls, Destination, Facet, Fragment, Geometry, Plane,
    Quad, Rasterised, ShadedQuad, Stages, Vertex,
};
pub use state::{
    AttachmentBlend, Blend, BlendEquation, BlendEquations, BlendFactor, BlendOp, CullMode,
    DepthBias, DepthStencil, DrawState, FrontFace, LineMode, LogicOp, Multisample, PolygonMode,
    ProvokingVertex, Rasterization, Rect, StencilFace, StencilOp, StencilTest, Topology, Viewport,
};
pub use tessellator::{
    Domain, MAX_TESSELLATION_LEVEL, Spacing, Subdivision, Tessellated, Tessellator,
};
