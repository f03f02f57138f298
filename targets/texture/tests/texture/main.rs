//! Tests of formats, descriptors, the texture unit and transfers. Those in `peers` need Mesa.

mod descriptors;
mod formats;
mod peers;
mod sampling;
mod transfers;

use std::cell::RefCell;
use std::ops::Range;

use shc_isa::Generation;
use shc_texture::transfer::{self, Place};
use shc_texture::{Image, Sampler, SamplerState, Texel, TexelMemory, Texture, Usage, View};

const GENERATIONS: [Generation; 4] = [
    Generation::Gfx9,
    Generation::Gfx10,
    Generation::Gfx11,
    Generation::Gfx12,
];

/// Bytes from address 0 on. The error is the address of an access beyond them.
#[derive(Default)]
struct Bytes {
    bytes: RefCell<Vec<u8>>,
    evicted: Range<u64>,
    border_table: u64,
}

impl Bytes {
    fn add(&mut self, contents: &[u8]) -> u64 {
        let bytes = self.bytes.get_mut();
        let address = bytes.len().next_multiple_of(Image::ALIGNMENT as usize);
        bytes.resize(address, 0);
        bytes.extend(contents);
        address as u64
    }

    /// Finds room for an image, and fills its first levels.
    fn place(&mut self, image: Image, levels: &[Vec<u8>]) -> Image {
        image.check().unwrap();
        let address = self.add(&vec![0; image.size() as usize]);
        let image = Image { address, ..image };
        for (bytes, level) in levels.iter().zip(0..) {
            transfer::upload(self, Place::level(&image, level), bytes).unwrap();
        }
        image
    }

    fn set_border(&mut self, entry: u32, colour: Texel) {
        let mut table = vec![0; 4 * entry as usize];
        table.extend(colour);
        self.border_table = self.add(&bytes_of(&table));
    }
}

impl TexelMemory for Bytes {
    type Error = u64;

    fn load(&self, address: u64, count: usize) -> Result<u64, u64> {
        let bytes = self.bytes.borrow();
        let found = bytes.get(address as usize..).and_then(|it| it.get(..count));
        let from_the_top = found.ok_or(address)?.iter().rev();
        Ok(from_the_top.fold(0, |above, &byte| above << 8 | u64::from(byte)))
    }

    fn store(&self, address: u64, count: usize, value: u64) -> Result<(), u64> {
        self.load(address, count)?;
        let mut bytes = self.bytes.borrow_mut();
        bytes[address as usize..][..count].copy_from_slice(&value.to_le_bytes()[..count]);
        Ok(())
    }

    fn is_resident(&self, address: u64) -> bool {
        !self.evicted.contains(&address)
    }

    fn border_table(&self) -> u64 {
        self.border_table
    }
}

fn texture_of(image: &Image, view: &View, usage: Usage) -> Texture {
    Texture::decode(image.generation, &image.descriptor(view, usage)).unwrap()
}

fn sampler_of(generation: Generation, state: SamplerState) -> Sampler {
    Sampler::decode(generation, &state.descriptor(generation)).unwrap()
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn float_bytes(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn floats(texel: Texel) -> [f32; 4] {
    texel.map(f32::from_bits)
}

fn bits(values: [f32; 4]) -> Texel {
    values.map(f32::to_bits)
}
