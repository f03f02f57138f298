//! Writes descriptors into the tables of a dispatch, where a convention puts them.

use shc_abi::{BindingLayout, Convention, DescriptorKind, MAX_SETS, lay_out_as_radv};
use shc_isa::Target;
use shc_sim::{Fault, Memory, POISON};

/// A range of device memory behind one buffer descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundBuffer {
    /// The descriptor set that holds it.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// Where the range starts.
    pub address: u64,
    /// Its size. Past that a load gives 0 and a store is dropped.
    pub bytes: u32,
}

/// The descriptor of a buffer without a format.
pub fn buffer_descriptor(target: Target, address: u64, bytes: u32) -> [u32; 4] {
    let high = (address >> 32) as u32 & 0xffff;
    [address as u32, high, bytes, target.info().buffer_word3]
}

/// The words of the tables that hold descriptors.
#[derive(Clone, Debug, Default)]
pub struct DescriptorTables {
    /// By the number of the set.
    pub sets: Vec<Vec<u32>>,
    /// The dynamic buffers of all sets.
    pub dynamic: Vec<u32>,
}

impl DescriptorTables {
    /// Writes one descriptor of a binding, and makes its table long enough. What nothing has
    /// written is poison. `kind` picks the image or the sampler of a combined image sampler.
    pub fn write(
        &mut self,
        layout: &BindingLayout,
        element: u32,
        kind: DescriptorKind,
        words: &[u32],
    ) -> Result<(), Fault> {
        /// So that a wild offset is a fault, and not an allocation of gigabytes.
        const MOST_BYTES: u64 = 1 << 28;
        let BindingLayout { set, binding, .. } = *layout;
        let refusal =
            |cause: &str| Fault::launch(format!("binding {binding} of set {set} {cause}"));
        let within = layout
            .offset_of(kind)
            .ok_or_else(|| refusal(&format!("holds no `{kind}`")))?;
        if layout.count != shc_abi::Binding::UNSIZED && element >= layout.count {
            return Err(refusal(&format!("has no element {element}")));
        }
        let start = u64::from(layout.offset)
            + u64::from(within)
            + u64::from(element) * u64::from(layout.stride);
        if start > MOST_BYTES || set >= MAX_SETS {
            return Err(refusal(
                "lies further out than the simulated driver reaches",
            ));
        }
        let table = if layout.kind == DescriptorKind::DynamicBuffer {
            &mut self.dynamic
        } else {
            self.sets
                .resize(self.sets.len().max(set as usize + 1), Vec::new());
            &mut self.sets[set as usize]
        };
        let place = start as usize / 4..start as usize / 4 + words.len();
        table.resize(table.len().max(place.end), POISON);
        table[place].copy_from_slice(words);
        Ok(())
    }

    /// Writes what is bound. The elements of an array are entries with one binding, in their order.
    pub(crate) fn write_all(
        &mut self,
        memory: &Memory,
        convention: &Convention,
        mut bound: Vec<BoundDescriptor>,
    ) -> Result<(), Fault> {
        bound.sort_by_key(|it| (it.set, it.binding));
        let arrays = || bound.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding));
        let layouts = convention.bindings.clone().unwrap_or_else(|| {
            let declared = |array: &[BoundDescriptor]| {
                BindingLayout::new(
                    array[0].set,
                    array[0].binding,
                    array[0].kind,
                    array.len() as u32,
                )
            };
            let mut layouts: Vec<_> = arrays().map(declared).collect();
            lay_out_as_radv(&mut layouts);
            layouts
        });
        for array in arrays() {
            let BoundDescriptor { set, binding, .. } = array[0];
            let layout = layouts
                .iter()
                .find(|it| (it.set, it.binding) == (set, binding));
            let layout = layout.ok_or_else(|| {
                Fault::launch(format!("the layout has no binding {binding} in set {set}"))
            })?;
            for (element, descriptor) in (0..).zip(array) {
                self.write_element(memory, layout, element, descriptor)?;
            }
        }
        Ok(())
    }

    fn write_element(
        &mut self,
        memory: &Memory,
        layout: &BindingLayout,
        element: u32,
        descriptor: &BoundDescriptor,
    ) -> Result<(), Fault> {
        use DescriptorKind::*;
        const IMAGE_DWORDS: usize = 8;
        match (descriptor.kind, &descriptor.words[..]) {
            // The buffer's contents take the place of its descriptor.
            (Buffer, &[low, high, bytes, _]) if layout.kind == InlineUniformBlock => {
                let address = u64::from(high) << 32 | u64::from(low);
                let contents = memory.read(address, bytes.min(layout.count) as usize)?;
                self.write(layout, element, Buffer, &to_words(&contents, layout.count))
            }
            (SampledImage | CombinedImageSampler, words) => {
                let (image, sampler) = words.split_at(IMAGE_DWORDS);
                // RADV's code looks after the image for the descriptor of a mask of samples. Zeros
                // there say that there is none.
                let mut padded = image.to_vec();
                padded.resize(
                    (layout.stride as usize / 4).clamp(IMAGE_DWORDS, 2 * IMAGE_DWORDS),
                    0,
                );
                self.write(layout, element, SampledImage, &padded)?;
                if sampler.is_empty() {
                    return Ok(());
                }
                self.write(layout, element, Sampler, sampler)
            }
            (kind, words) => self.write(layout, element, kind, words),
        }
    }
}

/// One element of a binding. A combined image sampler has its image's words first.
#[derive(Clone, Debug)]
pub(crate) struct BoundDescriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    pub words: Vec<u32>,
}

impl BoundDescriptor {
    pub fn of_buffer(target: Target, buffer: &BoundBuffer) -> Self {
        Self {
            set: buffer.set,
            binding: buffer.binding,
            kind: DescriptorKind::Buffer,
            words: buffer_descriptor(target, buffer.address, buffer.bytes).into(),
        }
    }
}

/// The first so many bytes, with zeros for any that are missing.
pub(crate) fn to_words(bytes: &[u8], length: u32) -> Vec<u32> {
    let mut bytes = bytes.to_vec();
    bytes.resize(length as usize, 0);
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}
