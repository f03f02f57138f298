//! Reads the vertices, boxes and instances that a build is given.

use crate::capabilities::rays::vertex_format;
use crate::execution::drawing::Result;
use crate::execution::structures::space::{Space, header_at};
use crate::objects::structures::{Input, Range, Source, Triangles};
use ash::vk::{self, AccelerationStructureBuildRangeInfoKHR as BuildRange};
use shc_gpu::Memory;
use shc_rays::{Bounds, Geometry, Instance, InstanceFlags, Point, Primitives, Referent, Transform};
use std::array::from_fn;

/// A number of up to 16 bytes.
fn number(space: &dyn Space, address: u64, bytes: usize) -> Result<u128> {
    let bytes = space.read(address, bytes)?;
    Ok((bytes.iter()).rfold(0, |above, &byte| above << 8 | u128::from(byte)))
}

fn words<const N: usize>(space: &dyn Space, address: u64) -> Result<[u32; N]> {
    let bytes = space.read(address, N * size_of::<u32>())?;
    let (words, _) = bytes.as_chunks();
    Ok(from_fn(|index| u32::from_le_bytes(words[index])))
}

fn element(start: u64, index: u64, stride: u64) -> u64 {
    start.wrapping_add(index.wrapping_mul(stride))
}

/// The first twelve words are its rows.
fn transform_of(words: &[u32]) -> Transform {
    Transform(from_fn(|row| {
        from_fn(|at| f32::from_bits(words[4 * row + at]))
    }))
}

pub fn range(space: &dyn Space, range: Range) -> Result<BuildRange> {
    Ok(match range {
        Range::Given(range) => range,
        Range::Indirect { address } => {
            let [
                primitive_count,
                primitive_offset,
                first_vertex,
                transform_offset,
            ] = words(space, address)?;
            BuildRange {
                primitive_count,
                primitive_offset,
                first_vertex,
                transform_offset,
            }
        }
    })
}

pub fn geometry(space: &dyn Space, input: &Input, range: BuildRange) -> Result<Geometry> {
    let primitives = match input.source {
        Source::Triangles(ref source) => Primitives::Triangles(triangles(space, source, range)?),
        Source::Boxes { address, stride } => {
            let first = address.wrapping_add(range.primitive_offset.into());
            let read = |index: u32| {
                let corners = words::<6>(space, element(first, index.into(), stride))?;
                let [min, max] =
                    [0, 3].map(|at| from_fn(|axis| f32::from_bits(corners[at + axis])));
                Ok(Bounds { min, max })
            };
            Primitives::Boxes(
                (0..range.primitive_count)
                    .map(read)
                    .collect::<Result<_>>()?,
            )
        }
        _ => return Err("a bottom-level acceleration structure cannot hold instances".into()),
    };
    Ok(Geometry {
        primitives,
        is_opaque: input.is_opaque,
    })
}

fn triangles(space: &dyn Space, source: &Triangles, range: BuildRange) -> Result<Vec<[Point; 3]>> {
    if range.primitive_count == 0 {
        return Ok(Vec::new());
    }
    let format = vertex_format(source.format).ok_or_else(|| {
        let format = source.format;
        format!("an acceleration structure cannot have vertices of the format {format:?}")
    })?;
    let transform = match source.transform {
        0 => None,
        start => {
            let rows = words::<12>(space, start.wrapping_add(range.transform_offset.into()))?;
            Some(transform_of(&rows))
        }
    };
    let index_bytes = match source.index_type {
        vk::IndexType::NONE_KHR => None,
        vk::IndexType::UINT16 => Some(2),
        _ => Some(4),
    };
    // The offset is into the indices if there are any, and otherwise into the vertices.
    let offset = u64::from(range.primitive_offset);
    let vertex = |corner: u64| -> Result<Point> {
        let (start, index) = match index_bytes {
            None => (source.vertices.wrapping_add(offset), corner),
            Some(bytes) => {
                let place = element(source.indices.wrapping_add(offset), corner, bytes);
                (
                    source.vertices,
                    number(space, place, bytes as usize)? as u64,
                )
            }
        };
        let address = element(start, index + u64::from(range.first_vertex), source.stride);
        let [x, y, z, _] = format.unpack(number(space, address, format.bytes() as usize)?);
        let point = [x, y, z].map(f32::from_bits);
        Ok(transform.map_or(point, |transform| transform.apply(point)))
    };
    let firsts = (0..u64::from(range.primitive_count)).map(|triangle| 3 * triangle);
    firsts
        .map(|first| Ok([vertex(first)?, vertex(first + 1)?, vertex(first + 2)?]))
        .collect()
}

pub fn instance_address(
    space: &dyn Space,
    input: &Input,
    range: BuildRange,
    index: u32,
) -> Result<u64> {
    let place = |address: u64, stride: usize| {
        let first = address.wrapping_add(range.primitive_offset.into());
        element(first, index.into(), stride as u64)
    };
    match input.source {
        Source::Instances { address } => Ok(place(
            address,
            size_of::<vk::AccelerationStructureInstanceKHR>(),
        )),
        Source::PointersToInstances { address } => Ok(number(space, place(address, 8), 8)? as u64),
        _ => Err("a top-level acceleration structure holds only instances".into()),
    }
}

/// Reads a `VkAccelerationStructureInstanceKHR`.
pub fn instance(memory: &Memory, space: &dyn Space, address: u64) -> Result<Instance<Referent>> {
    let [rows @ .., index_and_mask, offset_and_flags, low, high] = words::<16>(space, address)?;
    let structure = match u64::from(high) << 32 | u64::from(low) {
        0 => None,
        reference => {
            let address = space.resolve(reference);
            Some(header_at(memory, address)?.at(address))
        }
    };
    let [index_and_mask, offset_and_flags] = [index_and_mask, offset_and_flags].map(|word| {
        let [.., top] = word.to_le_bytes();
        (word << 8 >> 8, top)
    });
    let ((custom_index, mask), (table_offset, flags)) = (index_and_mask, offset_and_flags);
    Ok(Instance {
        structure,
        transform: transform_of(&rows),
        custom_index,
        table_offset,
        mask,
        flags: InstanceFlags(flags),
    })
}
