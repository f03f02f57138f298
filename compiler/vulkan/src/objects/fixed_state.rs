//! The state of the fixed-function hardware, as Vulkan spells it.
//!
//! A pipeline has one [`FixedState`], and the commands that set dynamic state keep another. A draw
//! takes each field from one or the other.

use crate::capabilities::limits::MAX_VERTEX_BINDINGS;
use crate::objects::samplers::compare;
use ash::vk::{self, DynamicState as Dynamic};
use shc_gpu::draw::{
    Blend, CullMode, DepthBias, DepthStencil, DrawState, FrontFace, Multisample, Rasterization,
    Rect, StencilFace, StencilOp, StencilTest, Topology, Viewport,
};

#[derive(Clone, Default)]
pub struct FixedState {
    /// The bytes from one element to the next, by binding.
    pub strides: [u32; MAX_VERTEX_BINDINGS],
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub viewports: Vec<vk::Viewport>,
    pub scissors: Vec<vk::Rect2D>,
    /// Without a depth bias, whose terms are set apart from its switch.
    pub rasterization: Rasterization,
    pub has_depth_bias: bool,
    pub depth_bias: DepthBias,
    pub multisample: Multisample,
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare: vk::CompareOp,
    pub tests_depth_bounds: bool,
    pub depth_bounds: [f32; 2],
    pub tests_stencil: bool,
    /// For front faces, and for back faces.
    pub stencil: [vk::StencilOpState; 2],
    pub blend: Blend,
}

pub fn rect(rect: vk::Rect2D) -> Rect {
    Rect {
        origin: [rect.offset.x, rect.offset.y],
        extent: [rect.extent.width, rect.extent.height],
    }
}

pub fn cull_mode(mode: vk::CullModeFlags) -> CullMode {
    CullMode::from_vulkan(mode.as_raw().cast_signed()).unwrap_or_default()
}

pub fn front_face(face: vk::FrontFace) -> FrontFace {
    FrontFace::from_vulkan(face.as_raw()).unwrap_or_default()
}

fn viewport(viewport: &vk::Viewport) -> Viewport {
    Viewport {
        origin: [viewport.x, viewport.y],
        extent: [viewport.width, viewport.height],
        depths: [viewport.min_depth, viewport.max_depth],
    }
}

/// A stencil value has 8 bits, and the higher bits of masks and references do not count.
fn stencil_face(face: vk::StencilOpState) -> StencilFace {
    let op = |op: vk::StencilOp| StencilOp::from_vulkan(op.as_raw()).unwrap_or_default();
    StencilFace {
        fail: op(face.fail_op),
        pass: op(face.pass_op),
        depth_fail: op(face.depth_fail_op),
        compare: compare(face.compare_op),
        compare_mask: face.compare_mask as u8,
        write_mask: face.write_mask as u8,
        reference: face.reference as u8,
    }
}

impl FixedState {
    /// The stencil state of the faces that a mask names.
    pub fn faces(
        &mut self,
        mask: vk::StencilFaceFlags,
    ) -> impl Iterator<Item = &mut vk::StencilOpState> {
        let flags = [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK];
        let faces = self.stencil.iter_mut().zip(flags);
        faces.filter_map(move |(face, flag)| mask.contains(flag).then_some(face))
    }

    /// Takes the fields of one dynamic state from `set`. False if the driver offers no such state.
    pub fn take(&mut self, state: Dynamic, set: &Self) -> bool {
        let faces = self.stencil.iter_mut().zip(set.stencil);
        match state {
            Dynamic::VERTEX_INPUT_BINDING_STRIDE => self.strides = set.strides,
            Dynamic::PRIMITIVE_TOPOLOGY => self.topology = set.topology,
            Dynamic::PRIMITIVE_RESTART_ENABLE => self.primitive_restart = set.primitive_restart,
            Dynamic::VIEWPORT | Dynamic::VIEWPORT_WITH_COUNT => {
                self.viewports.clone_from(&set.viewports)
            }
            Dynamic::SCISSOR | Dynamic::SCISSOR_WITH_COUNT => {
                self.scissors.clone_from(&set.scissors)
            }
            Dynamic::RASTERIZER_DISCARD_ENABLE => {
                self.rasterization.discard = set.rasterization.discard
            }
            Dynamic::CULL_MODE => self.rasterization.cull_mode = set.rasterization.cull_mode,
            Dynamic::FRONT_FACE => self.rasterization.front_face = set.rasterization.front_face,
            Dynamic::LINE_WIDTH => self.rasterization.line_width = set.rasterization.line_width,
            Dynamic::DEPTH_BIAS_ENABLE => self.has_depth_bias = set.has_depth_bias,
            Dynamic::DEPTH_BIAS => self.depth_bias = set.depth_bias,
            Dynamic::DEPTH_TEST_ENABLE => self.tests_depth = set.tests_depth,
            Dynamic::DEPTH_WRITE_ENABLE => self.writes_depth = set.writes_depth,
            Dynamic::DEPTH_COMPARE_OP => self.depth_compare = set.depth_compare,
            Dynamic::DEPTH_BOUNDS_TEST_ENABLE => self.tests_depth_bounds = set.tests_depth_bounds,
            Dynamic::DEPTH_BOUNDS => self.depth_bounds = set.depth_bounds,
            Dynamic::STENCIL_TEST_ENABLE => self.tests_stencil = set.tests_stencil,
            Dynamic::STENCIL_OP => faces.for_each(|(face, set)| {
                face.fail_op = set.fail_op;
                face.pass_op = set.pass_op;
                face.depth_fail_op = set.depth_fail_op;
                face.compare_op = set.compare_op;
            }),
            Dynamic::STENCIL_COMPARE_MASK => {
                faces.for_each(|(face, set)| face.compare_mask = set.compare_mask)
            }
            Dynamic::STENCIL_WRITE_MASK => {
                faces.for_each(|(face, set)| face.write_mask = set.write_mask)
            }
            Dynamic::STENCIL_REFERENCE => {
                faces.for_each(|(face, set)| face.reference = set.reference)
            }
            Dynamic::BLEND_CONSTANTS => self.blend.constants = set.blend.constants,
            // No line is stippled, so its pattern counts for nothing.
            Dynamic::LINE_STIPPLE_KHR => {}
            _ => return false,
        }
        true
    }

    /// As the simulated GPU takes it.
    pub fn into_draw_state(self) -> Result<DrawState, &'static str> {
        let topology = Topology::from_vulkan(self.topology.as_raw());
        let [front, back] = self.stencil.map(stencil_face);
        let pairs = self.viewports.iter().zip(self.scissors);
        let (viewports, scissors): (Vec<_>, _) = pairs
            .map(|(given, scissor)| (viewport(given), rect(scissor)))
            .unzip();
        let mut state = DrawState {
            topology: topology.ok_or("the topology is not known")?,
            primitive_restart: self.primitive_restart,
            rasterization: Rasterization {
                depth_bias: self.has_depth_bias.then_some(self.depth_bias),
                ..self.rasterization
            },
            multisample: self.multisample,
            depth_stencil: DepthStencil {
                depth_test: self.tests_depth.then(|| compare(self.depth_compare)),
                depth_write: self.writes_depth,
                depth_bounds: self.tests_depth_bounds.then_some(self.depth_bounds),
                stencil_test: self.tests_stencil.then_some(StencilTest { front, back }),
            },
            blend: self.blend,
            ..DrawState::new([0; 2])
        };
        // A draw that discards its primitives need not have any.
        if !viewports.is_empty() {
            state.viewports = viewports;
            state.scissors = scissors;
        }
        Ok(state)
    }
}
