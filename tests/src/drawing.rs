//! What a case with a fragment shader draws, and the lines of a script that say so.

use crate::case::{Buffer, Place};
use shc_nir::Shader;
use shc_nir::textures::Format;
use shc_texture::VertexFormat;
use std::fmt::{self, Formatter};
use std::ops::Range;

/// One draw of a list of triangles. Its attributes and attachments are among the case's buffers.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// What feeds the case's fragment shader.
    pub vertex_shader: Shader,
    /// The framebuffer's width and height.
    pub extent: [u32; 2],
    /// Those of each pixel.
    pub samples: u32,
    /// The vertices of each instance.
    pub vertices: Range<u32>,
    /// The instances.
    pub instances: Range<u32>,
}

/// How a buffer is read as an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub location: u8,
    pub format: VertexFormat,
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
}

pub const DEPTH_FORMAT: &str = "D32_SFLOAT";

/// The interpreter's model of a format that has one.
pub fn model_of(format: &str) -> Format {
    Format::named(format).expect("a plain format")
}

impl Place {
    /// Vulkan's name of the format, if it is an attachment.
    pub fn attachment_format(self) -> Option<&'static str> {
        match self {
            Self::Color { format, .. } => Some(format),
            Self::Depth => Some(DEPTH_FORMAT),
            _ => None,
        }
    }

    /// The size of the values in which a script gives the buffer's contents.
    pub fn value_bits(self) -> u32 {
        match self.attachment_format() {
            Some(format) if !format.contains("PACK") => model_of(format).channel_bits(0).into(),
            _ => 32,
        }
    }
}

impl Drawing {
    /// The line that declares an attachment, which starts as zeros.
    pub fn attachment_declaration(&self, name: &str, format: &str) -> String {
        let [width, height] = self.extent;
        let samples = self.samples;
        format!(
            "IMAGE {name} FORMAT {format} SAMPLES {samples} DIM_2D WIDTH {width} HEIGHT {height}"
        )
    }

    /// The statements of the pipeline that only a draw has.
    pub fn write_state(&self, f: &mut Formatter<'_>, buffers: &[Buffer]) -> fmt::Result {
        let [width, height] = self.extent;
        writeln!(f, "  ATTACH vertices\n  FRAMEBUFFER_SIZE {width} {height}")?;
        for Buffer { name, place, .. } in buffers {
            match *place {
                Place::Attribute(it) => writeln!(
                    f,
                    "  VERTEX_DATA {name} LOCATION {} FORMAT {} OFFSET {} STRIDE {} RATE {}",
                    it.location,
                    it.format,
                    it.offset,
                    it.stride,
                    if it.is_per_instance {
                        "instance"
                    } else {
                        "vertex"
                    }
                )?,
                Place::Color { location, .. } => {
                    writeln!(f, "  BIND BUFFER {name} AS color LOCATION {location}")?
                }
                Place::Depth => {
                    writeln!(f, "  BIND BUFFER {name} AS depth_stencil")?;
                    writeln!(f, "  DEPTH\n    TEST on\n    WRITE on\n  END")?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// What follows the pipeline's name in the `RUN`.
    pub fn command(&self) -> String {
        format!(
            "DRAW_ARRAY AS TRIANGLE_LIST START_IDX {} COUNT {} START_INSTANCE {} INSTANCE_COUNT {}",
            self.vertices.start,
            self.vertices.len(),
            self.instances.start,
            self.instances.len()
        )
    }
}
