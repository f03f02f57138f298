//! What is fixed before the shaders of a draw are written: its triangles, attributes, varyings and
//! attachments.
//!
//! The framebuffer is cut into tiles, and each triangle keeps to its own. So no pixel is shaded
//! twice, not even by a helper, and each can own a part of a buffer. A triangle's corners lie on a
//! grid and its area is a power of two, so that its barycentrics are short binary fractions.

use crate::case::{Buffer, Place};
use crate::drawing::{Attribute, DEPTH_FORMAT, Drawing, model_of};
use crate::random::Features;
use fastrand::Rng;
use shc_nir::{Declared, Shader, TexelKind, Weighting};
use shc_texture::VertexFormat;
use std::ops::Range;
use std::sync::LazyLock;

/// The steps of the grid along the side of a tile.
const GRID: i32 = 8;

/// The framebuffer of one instance, and the side of a tile. Where that is larger than the
/// framebuffer, one triangle can cover every pixel.
const TILINGS: [([u32; 2], u32); 8] = [
    ([16, 8], 4),
    ([16, 8], 8),
    ([8, 8], 4),
    ([8, 8], 4),
    ([16, 4], 4),
    ([8, 4], 4),
    ([4, 4], 4),
    ([8, 8], 16),
];

/// One or two for each format of export.
const COLOR_FORMATS: [&str; 16] = [
    "R32G32B32A32_UINT",
    "R32G32B32A32_SFLOAT",
    "R32G32_SINT",
    "R32_SFLOAT",
    "R16G16B16A16_UINT",
    "R16G16_SINT",
    "R16G16B16A16_SFLOAT",
    "R16G16B16A16_UNORM",
    "R16G16_SNORM",
    "R8G8B8A8_UINT",
    "R8G8B8A8_SINT",
    "R8G8B8A8_UNORM",
    "B8G8R8A8_UNORM",
    "R8_UNORM",
    "A2B10G10R10_UINT_PACK32",
    "B10G11R11_UFLOAT_PACK32",
];

/// Those that give a shader values of 32 bits, by a rule that has no error to speak of.
static ATTRIBUTE_FORMATS: LazyLock<Vec<VertexFormat>> = LazyLock::new(|| {
    let is_plain = |name: String| !name.contains("64") && !name.contains("SRGB");
    VertexFormat::all()
        .filter(|format| is_plain(format.to_string()))
        .collect()
});

/// How a fragment shader reads a location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Flat,
    EachVertex,
    Interpolated(Weighting),
}

/// The part of a location that the vertex shader writes.
#[derive(Clone, Copy)]
pub struct Link {
    pub declared: Declared,
    pub reading: Reading,
}

pub struct Scene {
    pub extent: [u32; 2],
    pub samples: u32,
    pub vertices: Range<u32>,
    pub instances: Range<u32>,
    /// The position, the texture coordinates, and then any others.
    pub attributes: Vec<Attribute>,
    /// The first has the texture coordinates, which grow by a power of two from pixel to pixel.
    pub links: Vec<Link>,
    /// Each with its location. The first takes the checksum.
    pub colors: Vec<(u8, &'static str)>,
    pub has_depth: bool,
    /// Those of the attributes and the attachments.
    pub buffers: Vec<Buffer>,
}

/// A corner of a triangle.
#[derive(Clone, Copy, Default)]
struct Corner {
    /// In pixels.
    place: [f32; 2],
    depth: f32,
    w: f32,
}

impl Scene {
    pub fn new(mut rng: Rng, features: Features) -> Self {
        let ([width, height], side) = TILINGS[rng.usize(..TILINGS.len())];
        let instances = 1 + u32::from(rng.u8(..3) == 0 && width * height <= 64 && side <= height);
        let first_instance = rng.u32(..3);
        let first_vertex = rng.u32(..3);
        let mut corners = vec![Corner::default(); first_vertex as usize];
        for y in (0..height).step_by(side as usize) {
            for x in (0..width).step_by(side as usize) {
                corners.extend(triangle(&mut rng, [x, y], side, features));
            }
        }
        let mut scene = Self {
            extent: [width, height * instances],
            samples: if features.contains(Features::SAMPLES) {
                4
            } else {
                1
            },
            vertices: first_vertex..corners.len() as u32,
            instances: first_instance..first_instance + instances,
            attributes: Vec::new(),
            links: links(&mut rng.fork(), features),
            colors: Vec::new(),
            has_depth: rng.u8(..3) == 0 && features.contains(Features::OUTPUTS),
            buffers: Vec::new(),
        };
        scene.add_attributes(&mut rng.fork(), &corners, features);
        scene.add_attachments(&mut rng, features);
        scene
    }

    pub fn pixels(&self) -> u32 {
        self.extent.iter().product()
    }

    pub fn drawing(&self, vertex_shader: Shader) -> Drawing {
        Drawing {
            vertex_shader,
            extent: self.extent,
            samples: self.samples,
            vertices: self.vertices.clone(),
            instances: self.instances.clone(),
        }
    }

    fn add_attributes(&mut self, rng: &mut Rng, corners: &[Corner], features: Features) {
        let mut locations = shuffled(rng, 16);
        let extent = self.extent;
        let position = |&Corner { place, depth, w }: &Corner| {
            let [x, y] = [0, 1].map(|axis| 2.0 * place[axis] / extent[axis] as f32 - 1.0);
            [x, y, depth, 1.0].map(|number| (number * w).to_bits())
        };
        let steps = [(); 2].map(|()| [0.125, 0.25, 0.5, -0.25][rng.usize(..4)]);
        let coordinates =
            |corner: &Corner| [0, 1].map(|axis| (corner.place[axis] * steps[axis]).to_bits());
        let positions = corners.iter().flat_map(position).collect();
        let coordinates = corners.iter().flat_map(coordinates).collect();
        for (name, words) in [
            ("R32G32B32A32_SFLOAT", positions),
            ("R32G32_SFLOAT", coordinates),
        ] {
            let mut formats = ATTRIBUTE_FORMATS.iter().copied();
            let format = formats.rfind(|format| format.to_string() == name);
            let format = format.expect("floats can be fetched");
            let attribute = Attribute {
                location: locations.remove(0),
                format,
                offset: 0,
                stride: format.bytes(),
                is_per_instance: false,
            };
            self.add_attribute(attribute, words);
        }
        let others = rng.usize(..4) * usize::from(features.contains(Features::VERTEX_CODE));
        for &location in &locations[..others] {
            let format = ATTRIBUTE_FORMATS[rng.usize(..ATTRIBUTE_FORMATS.len())];
            let attribute = Attribute {
                location,
                format,
                offset: format.alignment() * rng.u32(..5),
                stride: format.bytes() + format.alignment() * rng.u32(..4),
                is_per_instance: rng.u8(..4) == 0,
            };
            let elements = self.vertices.end.max(self.instances.end);
            let bytes = attribute.offset + elements * attribute.stride;
            // No float of these bytes is a NaN or infinite.
            let is_float = format.to_string().contains("FLOAT");
            let range = if is_float { 0x08..=0x37 } else { 0..=0xff };
            let word = |_| u32::from_le_bytes([(); 4].map(|()| rng.u8(range.clone())));
            let words = (0..bytes.div_ceil(4)).map(word).collect();
            self.add_attribute(attribute, words);
        }
    }

    fn add_attribute(&mut self, attribute: Attribute, words: Vec<u32>) {
        self.attributes.push(attribute);
        self.buffers.push(Buffer {
            name: format!("attribute{}", attribute.location),
            place: Place::Attribute(attribute),
            is_written: false,
            words,
            rows: Vec::new(),
        });
    }

    fn add_attachments(&mut self, rng: &mut Rng, features: Features) {
        let mut locations = shuffled(rng, 8);
        let count = match rng.usize(..6) {
            _ if !features.contains(Features::OUTPUTS) => {
                locations[0] = 0;
                1
            }
            // Only an attachment says how many samples there are.
            0 if !features.contains(Features::STORES) || self.samples > 1 => 1,
            5 if rng.u8(..4) == 0 => locations.len(),
            count => count,
        };
        for (index, &location) in locations[..count].iter().enumerate() {
            let format = match index {
                0 => ["R32_UINT", "R32G32B32A32_UINT"][rng.usize(..2)],
                _ => COLOR_FORMATS[rng.usize(..COLOR_FORMATS.len())],
            };
            self.colors.push((location, format));
            let place = Place::Color { location, format };
            self.add_attachment(format!("color{location}"), place, format);
        }
        if self.has_depth {
            self.add_attachment("depth".into(), Place::Depth, DEPTH_FORMAT);
        }
    }

    fn add_attachment(&mut self, name: String, place: Place, format: &str) {
        self.buffers.push(Buffer {
            name,
            place,
            is_written: true,
            words: vec![0; (self.pixels() * self.samples) as usize * model_of(format).bytes() / 4],
            rows: Vec::new(),
        });
    }
}

/// The numbers below `count`. Half of the time they are in order.
fn shuffled(rng: &mut Rng, count: u8) -> Vec<u8> {
    let mut numbers: Vec<_> = (0..count).collect();
    if rng.bool() {
        rng.shuffle(&mut numbers);
    }
    numbers
}

/// Twice the area of a triangle, with the sign of its winding.
fn cross([a, b, c]: [[f32; 2]; 3]) -> f32 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn triangle(rng: &mut Rng, origin: [u32; 2], side: u32, features: Features) -> [Corner; 3] {
    let least_area = [8, 16, 32, 64][rng.usize(..4)];
    let on_grid = loop {
        let corners = [(); 3].map(|()| [(); 2].map(|()| rng.i32(0..=GRID) as f32));
        let area = cross(corners).abs() as u32;
        if area.is_power_of_two() && area >= least_area {
            break corners;
        }
    };
    let in_pixels = |steps: [f32; 2]| {
        [0, 1].map(|axis| origin[axis] as f32 + steps[axis] * side as f32 / GRID as f32)
    };
    let mut any_w = || [1.0, 2.0, 4.0][rng.usize(..3)];
    let alike = [any_w(); 3];
    let unlike = [[(); 3]; 4].map(|three| three.map(|()| any_w()));
    // A helper may lie so far outside that 1/w would come near 0 there.
    let is_tame = |w: &[f32; 3]| {
        let reciprocal_at = |point: [f32; 2]| {
            let weighted = |vertex: usize| {
                let mut part = on_grid;
                part[vertex] = point;
                cross(part) / cross(on_grid) / w[vertex]
            };
            (0..3).map(weighted).sum::<f32>()
        };
        let ends = [0.0, GRID as f32];
        let mut tile_corners = ends.into_iter().flat_map(|x| ends.map(|y| [x, y]));
        tile_corners.all(|point| reciprocal_at(point) >= 0.125)
    };
    let mut candidates = unlike.into_iter().filter(is_tame);
    let w = candidates
        .next()
        .filter(|_| features.contains(Features::PERSPECTIVE));
    [0, 1, 2].map(|vertex| Corner {
        place: in_pixels(on_grid[vertex]),
        depth: f32::from(rng.u8(1..4)) / 4.0,
        w: w.unwrap_or(alike)[vertex],
    })
}

fn links(rng: &mut Rng, features: Features) -> Vec<Link> {
    let count = if rng.u8(..16) == 0 {
        20
    } else {
        rng.usize(2..8)
    };
    let locations = shuffled(rng, 32);
    let link = |(index, &location): (usize, &u8)| {
        let is_coordinates = index == 0;
        let is_narrow = rng.u8(..4) == 0 && features.contains(Features::NARROW) && !is_coordinates;
        // These are used as they come, with no rounding that would erase an error.
        let must_be_exact = is_narrow || is_coordinates;
        let reading = match rng.u8(if is_coordinates { 3..8 } else { 0..8 }) {
            0 | 1 => Reading::Flat,
            2 => Reading::EachVertex,
            3..6 if !must_be_exact || !features.contains(Features::PERSPECTIVE) => {
                Reading::Interpolated(Weighting::Perspective)
            }
            _ => Reading::Interpolated(Weighting::Linear),
        };
        let components = if is_coordinates { 2 } else { rng.u8(1..=4) };
        let declared = Declared {
            location,
            component: rng.u8(..=4 - components),
            components,
            bits: if is_narrow { 16 } else { 32 },
            kind: match reading {
                Reading::Interpolated(_) => TexelKind::Float,
                _ => TexelKind::Uint,
            },
        };
        Link { declared, reading }
    };
    locations[..count].iter().enumerate().map(link).collect()
}
