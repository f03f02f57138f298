//! A draw: the fixed-function hardware around the vertex and fragment waves.

mod command;
mod framebuffer;
mod stages;
mod state;

pub use command::{Draw, DrawReport, IndexKind, Indices, Vertices};
pub use framebuffer::{Attachment, Framebuffer};
pub use stages::{
    AssembledPrimitive, COLOUR_TARGETS, Controls, Facet, Fragment, Geometry, Plane, Quad,
    Rasterised, ShadedQuad, Stages, Vertex,
};
pub use state::{
    AttachmentBlend, Blend, BlendEquation, BlendEquations, BlendFactor, BlendOp, CullMode,
    DepthBias, DepthStencil, DrawState, FrontFace, LineMode, LogicOp, Multisample, PolygonMode,
    ProvokingVertex, Rasterization, Rect, StencilFace, StencilOp, StencilTest, Topology, Viewport,
};
