//! The descriptor sets and push constants that are bound while a command buffer executes.

use crate::capabilities::limits::{MAX_PUSH_BYTES, MAX_SETS};
use crate::objects::descriptors::{Contents, Patch, Set};
use crate::objects::layouts::{PipelineLayout, SetLayout};
use shc::{Arg, ArgKind};
use shc_gpu::{DescriptorTables, Dispatch};

enum Bound<'a> {
    Set {
        set: &'a Set,
        dynamic_offsets: &'a [u32],
    },
    Pushed {
        layout: &'a SetLayout,
        contents: Contents,
    },
}

/// Those of one bind point.
pub struct Bindings<'a> {
    sets: [Option<Bound<'a>>; MAX_SETS],
    push_constants: [u8; MAX_PUSH_BYTES],
}

impl Default for Bindings<'_> {
    fn default() -> Self {
        Self {
            sets: Default::default(),
            push_constants: [0; MAX_PUSH_BYTES],
        }
    }
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_le_bytes(word)).collect()
}

/// A buffer's descriptor starts with its address. A null one stays null.
fn add_offset(descriptor: &mut [u32; 4], offset: u32) {
    if *descriptor != [0; 4] {
        let (low, carry) = descriptor[0].overflowing_add(offset);
        descriptor[0] = low;
        descriptor[1] += u32::from(carry);
    }
}

impl<'a> Bindings<'a> {
    fn slot(&mut self, index: u32) -> Result<&mut Option<Bound<'a>>, &'static str> {
        let slot = self.sets.get_mut(index as usize);
        slot.ok_or("a descriptor set's index is past the limit")
    }

    pub fn bind(
        &mut self,
        index: u32,
        set: &'a Set,
        dynamic_offsets: &'a [u32],
    ) -> Result<(), &'static str> {
        *self.slot(index)? = Some(Bound::Set {
            set,
            dynamic_offsets,
        });
        Ok(())
    }

    /// What was pushed before with an equal layout stays, where it is not overwritten.
    pub fn push(
        &mut self,
        index: u32,
        layout: &'a SetLayout,
        patches: &[Patch],
    ) -> Result<(), &'static str> {
        let slot = self.slot(index)?;
        let mut contents = match slot.take() {
            Some(Bound::Pushed {
                layout: before,
                contents,
            }) if before == layout => contents,
            _ => Contents::new(layout, 0),
        };
        patches.iter().for_each(|patch| contents.apply(patch));
        *slot = Some(Bound::Pushed { layout, contents });
        Ok(())
    }

    pub fn push_constants(&mut self, offset: usize, data: &[u8]) -> Result<(), &'static str> {
        let place = self.push_constants.get_mut(offset..offset + data.len());
        place
            .ok_or("push constants lie past the limit")?
            .copy_from_slice(data);
        Ok(())
    }

    /// What the shaders with these arguments read, as a dispatch of no workgroups.
    pub fn resources<'b>(
        &self,
        layout: &PipelineLayout,
        args: impl IntoIterator<Item = &'b Arg>,
    ) -> Result<Dispatch, String> {
        for arg in args {
            if let ArgKind::Set(index) = arg.kind
                && self
                    .sets
                    .get(usize::from(index))
                    .is_none_or(Option::is_none)
            {
                return Err(format!("the shader uses set {index}, which is not bound"));
            }
        }
        let mut resources = Dispatch::new([0; 3]);
        resources.push_constants = self.push_constants.to_vec();
        resources.tables = self.tables(layout);
        Ok(resources)
    }

    /// All the descriptors, as the convention of this layout has them.
    fn tables(&self, pipeline: &PipelineLayout) -> DescriptorTables {
        let mut tables = DescriptorTables::default();
        tables.sets.resize(pipeline.sets.len(), Vec::new());
        for (number, layout) in pipeline.sets() {
            let mut dynamic = Vec::new();
            tables.sets[number] = match self.sets.get(number) {
                Some(Some(Bound::Set {
                    set,
                    dynamic_offsets,
                })) => {
                    let contents = set.contents.lock().unwrap();
                    dynamic = words_of(&contents.dynamic);
                    let descriptors = dynamic.as_chunks_mut().0.iter_mut();
                    descriptors
                        .zip(*dynamic_offsets)
                        .for_each(|(descriptor, &offset)| add_offset(descriptor, offset));
                    words_of(&contents.stored)
                }
                Some(Some(Bound::Pushed { contents, .. })) => words_of(&contents.stored),
                _ => Vec::new(),
            };
            // A set that the shader does not use may be missing, or have another layout.
            dynamic.resize(layout.dynamic_bytes as usize / size_of::<u32>(), 0);
            tables.dynamic.extend(dynamic);
        }
        tables
    }
}
