//! The words of a draw, which are the structures of draw.h.

use super::{NO_RESOURCE, bytes_of};
use shc_abi::InputRate;
use shc_amber::{Drawing, Target};
use shc_gpu::draw::{BlendEquation, DrawState, StencilFace};
use shc_gpu::host_parts;
use shc_texture::Aspect;

/// What stands in the host's bytes of a multisampled attachment that has been drawn to. Its samples
/// stay on the device.
const ON_THE_DEVICE: u8 = 0xcd;

pub fn request(drawing: &Drawing, contents: &[Vec<u8>]) -> Vec<u8> {
    let targets = &drawing.targets;
    let indices = drawing.indices.map_or(&[][..], |it| &contents[it.index]);
    let mut words = targets.extent.to_vec();
    words.extend([targets.layers, targets.view_mask]);
    words.extend(state_words(&drawing.state, drawing.sample_shading));
    words.extend([
        drawing.state.viewports.len() as u32,
        targets.colours.len() as u32,
        drawing.inputs.len() as u32,
        drawing.indices.map_or(0, |it| it.kind as u32),
        indices.len() as u32,
        drawing.first_vertex,
        drawing.count,
        drawing.first_instance,
        drawing.instances,
        drawing.patch_points,
        drawing.grid.is_some().into(),
    ]);
    words.extend(drawing.grid.unwrap_or_default());
    for viewport in &drawing.state.viewports {
        let numbers = [viewport.origin, viewport.extent, viewport.depths];
        words.extend(numbers.as_flattened().iter().map(|it| it.to_bits()));
    }
    for (&colour, &resolve) in targets.colours.iter().zip(&targets.resolves) {
        words.extend(target_words(colour, resolve, contents));
    }
    words.extend(target_words(targets.depth_stencil, None, contents));

    let mut request = bytes_of(&words);
    for input in &drawing.inputs {
        let attribute = input.attribute;
        let bytes = input.bytes(contents);
        request.extend(bytes_of(&[
            attribute.location,
            attribute.binding,
            attribute.format,
            attribute.offset,
            attribute.binding,
            input.stride,
            (attribute.rate != InputRate::Vertex).into(),
            bytes.len() as u32,
        ]));
        request.extend(bytes);
    }
    request.extend(indices);
    request
}

/// Marks the attachments whose samples the next draw must keep.
pub fn mark_samples(drawing: &Drawing, contents: &mut [Vec<u8>]) {
    for target in drawing.targets.drawn().filter(|it| it.image.samples > 1) {
        contents[target.index].fill(ON_THE_DEVICE);
    }
}

fn state_words(state: &DrawState, sample_shading: bool) -> Vec<u32> {
    let raster = &state.rasterization;
    let bias = raster.depth_bias.unwrap_or_default();
    let tests = &state.depth_stencil;
    let mut words = vec![
        state.topology as u32,
        state.primitive_restart.into(),
        raster.polygon_mode as u32,
        raster.cull_mode as u32,
        raster.front_face as u32,
        raster.depth_clamp.into(),
        raster.depth_bias.is_some().into(),
        bias.constant.to_bits(),
        bias.clamp.to_bits(),
        bias.slope.to_bits(),
        raster.line_width.to_bits(),
        state.multisample.samples,
        sample_shading.into(),
        state.multisample.sample_mask,
        state.multisample.alpha_to_coverage.into(),
        tests.depth_test.is_some().into(),
        tests.depth_write.into(),
        tests.depth_test.unwrap_or_default() as u32,
        tests.stencil_test.is_some().into(),
    ];
    let stencil = tests.stencil_test.unwrap_or_default();
    words.extend(
        [stencil.front, stencil.back]
            .into_iter()
            .flat_map(face_words),
    );

    // A script has one blend for all attachments.
    let blend = state.blend.attachments.first().copied().unwrap_or_default();
    let equation = |it: BlendEquation| [it.source as u32, it.destination as u32, it.op as u32];
    let equations = blend
        .equations
        .map(|it| [it.colour, it.alpha].map(equation));
    words.push(equations.is_some().into());
    words.extend(equations.unwrap_or_default().as_flattened());
    words.push(blend.write_mask.into());
    words.extend(state.blend.constants.map(f32::to_bits));
    words
}

fn face_words(face: StencilFace) -> [u32; 7] {
    [
        face.fail as u32,
        face.pass as u32,
        face.depth_fail as u32,
        face.compare as u32,
        face.compare_mask.into(),
        face.write_mask.into(),
        face.reference.into(),
    ]
}

fn target_words(target: Option<Target>, resolve: Option<Target>, contents: &[Vec<u8>]) -> Vec<u32> {
    let resource = |target: Option<Target>| target.map_or(NO_RESOURCE, |it| it.index as u32);
    let level = target.map_or(0, |it| it.level);
    let is_fresh = |it: &Target| contents[it.index].iter().any(|&byte| byte != ON_THE_DEVICE);
    let cleared = target.filter(|it| it.image.samples > 1).filter(is_fresh);
    let mut words = vec![resource(target), level, resource(resolve)];
    words.push(cleared.is_some().into());
    words.extend(cleared.map_or([0; 4], |it| first_value(&it, &contents[it.index])));
    words
}

/// An image's first sample, as a `VkClearValue`.
fn first_value(target: &Target, bytes: &[u8]) -> [u32; 4] {
    let mut value = [0; 4];
    for part in host_parts(&target.image) {
        let format = target.image.format.plane(part.aspect);
        let size = format.bytes() as usize;
        let mut bits = [0; 16];
        bits[..size].copy_from_slice(&bytes[part.bytes][..size]);
        let texel = format.unpack(u128::from_le_bytes(bits));
        match part.aspect {
            Aspect::Stencil => value[1] = texel[0],
            _ => value = texel,
        }
    }
    value
}
