//! What a driver's transfer commands do to images: copies, blits, clears and resolves.
//!
//! A third coordinate or size counts the slices of a 3D image and the layers of any other, so a
//! copy between the two kinds is like any other. What lies outside a level is left out.

use std::array::from_fn;

use crate::{
    AddressMode, Aspect, Filter, Format, Image, ImageKind, Lookup, Sampler, SamplerState,
    Subresource, Texel, TexelMemory, Texture, Usage, View, ViewKind,
};

/// A corner of a box of texels in an image.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The image.
    pub image: &'a Image,
    /// The plane.
    pub aspect: Aspect,
    /// The level.
    pub level: u32,
    /// The first column and row, in texels, and the first layer or slice.
    pub origin: [u32; 3],
}

impl<'a> Place<'a> {
    /// The start of a level, in the image's first plane.
    pub fn level(image: &'a Image, level: u32) -> Self {
        Self {
            image,
            aspect: image.format.aspects()[0],
            level,
            origin: [0; 3],
        }
    }

    /// The size of the box that reaches from here to the level's far corner.
    pub fn rest(&self) -> [u32; 3] {
        let extent = self.image.subresource(self.aspect, self.level).extent;
        from_fn(|axis| extent[axis].saturating_sub(self.origin[axis]))
    }

    /// A size in texels, as one in elements.
    fn in_elements(&self, [width, height, depth]: [u32; 3]) -> [u32; 3] {
        let side = self.image.format.block_side();
        [width.div_ceil(side), height.div_ceil(side), depth]
    }

    fn grid(&self) -> Grid {
        let level = self.image.subresource(self.aspect, self.level);
        let extent = self.in_elements(self.rest());
        let start = if extent.contains(&0) {
            [0; 3]
        } else {
            self.in_elements(self.origin)
        };
        Grid(Subresource {
            offset: self.image.address + level.offset_of(start),
            extent,
            ..level
        })
    }
}

/// Texels in a buffer, as `VkBufferImageCopy` has them.
#[derive(Clone, Copy, Debug)]
pub struct BufferRows {
    /// The address of the first.
    pub address: u64,
    /// The texels from one row to the next, or 0 for the width of the copy.
    pub row_length: u32,
    /// The rows of texels from one layer to the next, or 0 for the height of the copy.
    pub image_height: u32,
}

impl BufferRows {
    fn grid(&self, place: &Place, extent @ [width, height, _]: [u32; 3]) -> Grid {
        let [columns, rows, _] =
            place.in_elements([self.row_length.max(width), self.image_height.max(height), 1]);
        let element_bytes = place.image.format.plane(place.aspect).bytes();
        let row_pitch = u64::from(columns) * u64::from(element_bytes);
        Grid(Subresource {
            offset: self.address,
            row_pitch,
            layer_pitch: row_pitch.saturating_mul(rows.into()),
            element_bytes,
            extent: place.in_elements(extent),
        })
    }
}

/// A box of elements in memory. Its offset is an address, and its extent counts elements.
struct Grid(Subresource);

impl Grid {
    fn address_of(&self, element: [u32; 3]) -> u64 {
        self.0.offset_of(element)
    }

    /// The part of a size that it has room for.
    fn clip(&self, extent: [u32; 3]) -> [u32; 3] {
        from_fn(|axis| extent[axis].min(self.0.extent[axis]))
    }

    /// The address of each row in turn, and the bytes of one.
    fn rows(&self) -> (impl Iterator<Item = u64>, usize) {
        let [columns, rows, layers] = self.0.extent;
        let starts = elements([1, rows, layers]).map(|start| self.address_of(start));
        (starts, columns as usize * self.0.element_bytes as usize)
    }
}

/// Every element of a box, row by row.
fn elements([columns, rows, layers]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..layers).flat_map(move |z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
}

fn copy<M: TexelMemory>(
    memory: &M,
    from: &Grid,
    to: &Grid,
    size: [u32; 3],
) -> Result<(), M::Error> {
    let [columns, rows, layers] = from.clip(to.clip(size));
    let row_bytes = u64::from(columns) * u64::from(from.0.element_bytes.min(to.0.element_bytes));
    for start in elements([1, rows, layers]) {
        let source = from.address_of(start);
        let destination = to.address_of(start);
        for done in (0..row_bytes).step_by(8) {
            let bytes = (row_bytes - done).min(8) as usize;
            memory.store(
                destination + done,
                bytes,
                memory.load(source + done, bytes)?,
            )?;
        }
    }
    Ok(())
}

/// Copies a box of `extent` texels from a buffer.
pub fn copy_buffer_to_image<M: TexelMemory>(
    memory: &M,
    from: BufferRows,
    to: Place,
    extent: [u32; 3],
) -> Result<(), M::Error> {
    copy(
        memory,
        &from.grid(&to, extent),
        &to.grid(),
        to.in_elements(extent),
    )
}

/// Copies a box of `extent` texels to a buffer.
pub fn copy_image_to_buffer<M: TexelMemory>(
    memory: &M,
    from: Place,
    to: BufferRows,
    extent: [u32; 3],
) -> Result<(), M::Error> {
    copy(
        memory,
        &from.grid(),
        &to.grid(&from, extent),
        from.in_elements(extent),
    )
}

/// Copies bits between images whose texels or blocks have the same size, with all their samples.
/// `extent` counts the source's texels.
pub fn copy_image<M: TexelMemory>(
    memory: &M,
    from: Place,
    to: Place,
    extent: [u32; 3],
) -> Result<(), M::Error> {
    copy(memory, &from.grid(), &to.grid(), from.in_elements(extent))
}

/// Fills a level from `to` on with the host's bytes, which have no padding, as far as they go.
/// The samples of a texel follow each other.
pub fn upload<M: TexelMemory>(memory: &M, to: Place, bytes: &[u8]) -> Result<(), M::Error> {
    let grid = to.grid();
    let (starts, row_bytes) = grid.rows();
    for (start, row) in starts.zip(bytes.chunks(row_bytes.max(1))) {
        store_bytes(memory, start, row)?;
    }
    Ok(())
}

fn store_bytes<M: TexelMemory>(memory: &M, start: u64, bytes: &[u8]) -> Result<(), M::Error> {
    let (words, rest) = bytes.as_chunks();
    for (address, &word) in (start..).step_by(8).zip(words) {
        memory.store(address, 8, u64::from_le_bytes(word))?;
    }
    let rest_start = start + 8 * words.len() as u64;
    for (address, &byte) in (rest_start..).zip(rest) {
        memory.store(address, 1, byte.into())?;
    }
    Ok(())
}

/// The bytes of a level from `from` on, as [`upload`] takes them.
pub fn download<M: TexelMemory>(memory: &M, from: Place) -> Result<Vec<u8>, M::Error> {
    let grid = from.grid();
    let (starts, row_bytes) = grid.rows();
    let mut bytes = Vec::new();
    for start in starts {
        for done in (0..row_bytes).step_by(8) {
            let count = (row_bytes - done).min(8);
            bytes.extend(&memory.load(start + done as u64, count)?.to_le_bytes()[..count]);
        }
    }
    Ok(bytes)
}

/// Sets every sample of a box to a colour. A depth or a stencil value is the first channel.
pub fn clear<M: TexelMemory>(
    memory: &M,
    to: Place,
    extent: [u32; 3],
    colour: Texel,
) -> Result<(), M::Error> {
    let format = to.image.format.plane(to.aspect);
    let bits = match to.aspect {
        // Vulkan takes the low bits of a stencil value, where a store would clamp it.
        Aspect::Stencil => u128::from(colour[0] as u8),
        Aspect::Colour | Aspect::Depth => format.pack(colour),
    };
    let mut grid = to.grid();
    grid.0.extent = grid.clip(to.in_elements(extent));
    let (starts, row_bytes) = grid.rows();
    let texel = &bits.to_le_bytes()[..format.bytes() as usize];
    let row = texel.repeat(row_bytes / texel.len());
    for start in starts {
        store_bytes(memory, start, &row)?;
    }
    Ok(())
}

/// How the samples of a texel become one. It is `VkResolveModeFlagBits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResolveMode {
    /// The first.
    SampleZero,
    /// Their average. Integers take the first.
    Average,
    /// The least depth or stencil value.
    Min,
    /// The greatest.
    Max,
}

/// Writes the average of each texel's samples. Integers, depth and stencil take the first sample.
pub fn resolve<M: TexelMemory>(
    memory: &M,
    from: Place,
    to: Place,
    extent: [u32; 3],
) -> Result<(), M::Error> {
    let mode = match from.aspect {
        Aspect::Colour => ResolveMode::Average,
        Aspect::Depth | Aspect::Stencil => ResolveMode::SampleZero,
    };
    resolve_by(memory, from, to, extent, mode)
}

/// Combines the samples of each texel as `mode` says.
pub fn resolve_by<M: TexelMemory>(
    memory: &M,
    from: Place,
    to: Place,
    extent: [u32; 3],
    mode: ResolveMode,
) -> Result<(), M::Error> {
    let format = from.image.format.plane(from.aspect);
    let written = to.image.format.plane(to.aspect);
    let source = from.grid();
    let destination = to.grid();
    let mut samples = Vec::new();
    for element in elements(source.clip(destination.clip(extent))) {
        samples.clear();
        for sample in 0..from.image.samples {
            let address = source.address_of(element) + u64::from(sample * format.bytes());
            samples.push(format.unpack(memory.load_block(address, format.bytes())?));
        }
        memory.store_block(
            destination.address_of(element),
            written.bytes(),
            written.pack(combine(&samples, format, mode)),
        )?;
    }
    Ok(())
}

fn combine(samples: &[Texel], format: Format, mode: ResolveMode) -> Texel {
    let value = |bits: u32| match format.is_integer() {
        true => f64::from(bits),
        false => f64::from(f32::from_bits(bits)),
    };
    let by_first_channel = |a: &Texel, b: &Texel| value(a[0]).total_cmp(&value(b[0]));
    let each = || samples.iter().copied();
    let combined = match mode {
        ResolveMode::Average if !format.is_integer() => Some(from_fn(|channel| {
            let sum = each().fold(0.0, |sum, sample| sum + value(sample[channel]));
            ((sum / samples.len() as f64) as f32).to_bits()
        })),
        ResolveMode::Average | ResolveMode::SampleZero => each().next(),
        ResolveMode::Min => each().min_by(by_first_channel),
        ResolveMode::Max => each().max_by(by_first_channel),
    };
    combined.unwrap_or_default()
}

/// One side of a blit: the box between the place's origin and the opposite corner. Along an axis on
/// which only one side runs backwards, the picture is mirrored.
#[derive(Clone, Copy, Debug)]
pub struct BlitBox<'a> {
    /// The first corner.
    pub place: Place<'a>,
    /// The opposite one.
    pub end: [u32; 3],
}

/// Scales a box of one image to a box of another, and converts its format.
pub fn blit<M: TexelMemory>(
    memory: &M,
    from: BlitBox,
    to: BlitBox,
    filter: Filter,
) -> Result<(), M::Error> {
    let (texture, sampler) = blit_source(from.place, filter);
    let corner = Place {
        origin: from_fn(|axis| to.place.origin[axis].min(to.end[axis])),
        ..to.place
    };
    let extent = from_fn(|axis| to.place.origin[axis].abs_diff(to.end[axis]));
    let destination = corner.grid();
    let format = corner.image.format.plane(corner.aspect);
    for element in elements(destination.clip(extent)) {
        let mut coords: [f32; 3] = from_fn(|axis| {
            let ends = |side: &BlitBox| [side.place.origin[axis], side.end[axis]].map(f64::from);
            let [to_start, to_end] = ends(&to);
            let [from_start, from_end] = ends(&from);
            let centre = f64::from(corner.origin[axis] + element[axis]) + 0.5;
            let scaled = (centre - to_start) * (from_end - from_start) / (to_end - to_start);
            (from_start + scaled) as f32
        });
        if from.place.image.kind != ImageKind::D3 {
            coords[2] = coords[2].floor();
        }
        let lookup = Lookup {
            coords,
            ..Lookup::default()
        };
        let texel = texture.sample(memory, &sampler, &lookup)?.texel;
        memory.store_block(
            destination.address_of(element),
            format.bytes(),
            format.pack(texel),
        )?;
    }
    Ok(())
}

/// A blit samples one level, by coordinates that count texels, and clamps at the level's edges.
fn blit_source(from: Place, filter: Filter) -> (Texture, Sampler) {
    let image = from.image;
    let view = View {
        aspect: from.aspect,
        levels: from.level..from.level.saturating_add(1),
        ..image.view(match image.kind {
            ImageKind::D1 => ViewKind::D1Array,
            ImageKind::D2 => ViewKind::D2Array,
            ImageKind::D3 => ViewKind::D3,
        })
    };
    let state = SamplerState {
        mag_filter: filter,
        min_filter: filter,
        address_modes: [AddressMode::ClampToEdge; 3],
        is_unnormalised: true,
        ..SamplerState::default()
    };
    let texture = Texture::decode(image.generation, &image.descriptor(&view, Usage::Sampled));
    let sampler = Sampler::decode(image.generation, &state.descriptor(image.generation));
    let own = "the unit reads every descriptor that this crate writes";
    (texture.expect(own), sampler.expect(own))
}
