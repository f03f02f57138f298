//! `CLEAR`, which needs no device: it writes the bytes that the host keeps of each attachment.

use crate::drawing::{Target, Targets};
use crate::script::ClearValue;
use shc_gpu::host_parts;
use shc_texture::{Aspect, Format, Texel};

/// What a pipeline's attachments are cleared to.
#[derive(Clone, Copy, Debug)]
pub struct ClearValues {
    /// 255 stands for 1, except in an integer format.
    pub colour: [u8; 4],
    pub depth: f32,
    pub stencil: u8,
}

impl Default for ClearValues {
    fn default() -> Self {
        Self {
            colour: [0; 4],
            depth: 1.0,
            stencil: 0,
        }
    }
}

impl ClearValues {
    pub fn set(&mut self, value: ClearValue) {
        match value {
            ClearValue::Colour(colour) => self.colour = colour,
            ClearValue::Depth(depth) => self.depth = depth,
            ClearValue::Stencil(stencil) => self.stencil = stencil,
        }
    }

    fn texel(&self, format: Format, aspect: Aspect) -> Texel {
        match aspect {
            Aspect::Colour if format.is_integer() => self.colour.map(u32::from),
            Aspect::Colour => self.colour.map(|it| (f32::from(it) / 255.0).to_bits()),
            Aspect::Depth => [self.depth.to_bits(), 0, 0, 0],
            Aspect::Stencil => [self.stencil.into(), 0, 0, 0],
        }
    }
}

/// Sets every sample inside the framebuffer.
pub fn clear(targets: &Targets, values: &ClearValues, contents: &mut [Vec<u8>]) {
    let [width, height] = targets.extent.map(|size| size as usize);
    for target in targets.drawn() {
        let Target { image, level, .. } = *target;
        for part in host_parts(&image).filter(|part| part.level == level) {
            let format = image.format.plane(part.aspect);
            let bits = format.pack(values.texel(format, part.aspect)).to_le_bytes();
            let sample = &bits[..format.bytes() as usize];
            let row = sample.repeat(width * image.samples as usize);
            let [columns, rows, _] = image.subresource(part.aspect, level).extent;
            let row_bytes = row.len() / width * columns as usize;
            let layers = contents[target.index][part.bytes].chunks_mut(row_bytes * rows as usize);
            for layer in layers.take(targets.layers as usize) {
                for whole_row in layer.chunks_mut(row_bytes).take(height) {
                    whole_row[..row.len()].copy_from_slice(&row);
                }
            }
        }
    }
}
