//! Records the commands that set dynamic state.

use crate::abi;
use crate::entry_points::draws::record;
use crate::objects::drawing::Drawing;
use crate::objects::fixed_state::{self, FixedState};
use ash::vk::{self, Bool32, StencilFaceFlags as Faces};
use shc_gpu::draw::DepthBias;

unsafe fn set(
    commands: vk::CommandBuffer,
    change: impl Fn(&mut FixedState) + Send + Sync + 'static,
) {
    record(commands, Drawing::Set(Box::new(change)));
}

/// A row is a command with its parameters, and what it does to the state.
macro_rules! setters {
    ($state:ident; $($name:ident($($parameter:ident: $type:ty),*) => $change:expr;)*) => {$(
        pub unsafe extern "system" fn $name(commands: vk::CommandBuffer, $($parameter: $type),*) {
            set(commands, move |$state| $change);
        }
    )*};
}

setters! {
    state;
    topology(topology: vk::PrimitiveTopology) => state.topology = topology;
    primitive_restart(on: Bool32) => state.primitive_restart = on != vk::FALSE;
    discard(on: Bool32) => state.rasterization.discard = on != vk::FALSE;
    cull_mode(mode: vk::CullModeFlags) =>
        state.rasterization.cull_mode = fixed_state::cull_mode(mode);
    front_face(face: vk::FrontFace) =>
        state.rasterization.front_face = fixed_state::front_face(face);
    line_width(width: f32) => state.rasterization.line_width = width;
    depth_bias_enable(on: Bool32) => state.has_depth_bias = on != vk::FALSE;
    depth_bias(constant: f32, clamp: f32, slope: f32) =>
        state.depth_bias = DepthBias { constant, slope, clamp };
    depth_test(on: Bool32) => state.tests_depth = on != vk::FALSE;
    depth_write(on: Bool32) => state.writes_depth = on != vk::FALSE;
    depth_compare(op: vk::CompareOp) => state.depth_compare = op;
    depth_bounds_test(on: Bool32) => state.tests_depth_bounds = on != vk::FALSE;
    depth_bounds(least: f32, greatest: f32) => state.depth_bounds = [least, greatest];
    stencil_test(on: Bool32) => state.tests_stencil = on != vk::FALSE;
    stencil_compare_mask(faces: Faces, mask: u32) =>
        state.faces(faces).for_each(|face| face.compare_mask = mask);
    stencil_write_mask(faces: Faces, mask: u32) =>
        state.faces(faces).for_each(|face| face.write_mask = mask);
    stencil_reference(faces: Faces, reference: u32) =>
        state.faces(faces).for_each(|face| face.reference = reference);
    stencil_op(
        faces: Faces,
        fail: vk::StencilOp,
        pass: vk::StencilOp,
        depth_fail: vk::StencilOp,
        compare: vk::CompareOp
    ) => for face in state.faces(faces) {
        face.fail_op = fail;
        face.pass_op = pass;
        face.depth_fail_op = depth_fail;
        face.compare_op = compare;
    };
}

pub unsafe extern "system" fn blend_constants(
    commands: vk::CommandBuffer,
    constants: *const [f32; 4],
) {
    let constants = *constants;
    set(commands, move |state| state.blend.constants = constants);
}

/// The list never shrinks, since no primitive may name a viewport past the pipeline's count.
fn overwrite<T: Copy + Default>(list: &mut Vec<T>, first: u32, new: &[T]) {
    let end = first as usize + new.len();
    list.resize(list.len().max(end), T::default());
    list[first as usize..end].copy_from_slice(new);
}

pub unsafe extern "system" fn viewports(
    commands: vk::CommandBuffer,
    first: u32,
    count: u32,
    viewports: *const vk::Viewport,
) {
    let new = abi::array(viewports, count).to_vec();
    set(commands, move |state| {
        overwrite(&mut state.viewports, first, &new)
    });
}

pub unsafe extern "system" fn all_viewports(
    commands: vk::CommandBuffer,
    count: u32,
    all: *const vk::Viewport,
) {
    viewports(commands, 0, count, all);
}

pub unsafe extern "system" fn scissors(
    commands: vk::CommandBuffer,
    first: u32,
    count: u32,
    scissors: *const vk::Rect2D,
) {
    let new = abi::array(scissors, count).to_vec();
    set(commands, move |state| {
        overwrite(&mut state.scissors, first, &new)
    });
}

pub unsafe extern "system" fn all_scissors(
    commands: vk::CommandBuffer,
    count: u32,
    all: *const vk::Rect2D,
) {
    scissors(commands, 0, count, all);
}
