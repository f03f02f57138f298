//! Builds and copies acceleration structures. The host does it, with the builder of `shc-rays`.

use crate::execution::drawing::Result;
use crate::execution::structures::space::{Space, header_at};
use crate::execution::structures::{inputs, serial};
use crate::objects::gpu::Gpu;
use crate::objects::memory::Span;
use crate::objects::query::{Counter, Counts};
use crate::objects::structures::{Input, Work};
use shc::InstanceLayout;
use shc_gpu::Memory;
use shc_rays::Level;

/// `memory` is the device's.
pub fn carry_out(gpu: &Gpu, memory: &Memory, space: &dyn Space, work: &Work) -> Result {
    let target = gpu.settings.config.target;
    let (structure, to) = match *work {
        Work::Build {
            level,
            ref inputs,
            to,
        } => (build(memory, space, level, inputs, to)?, to),
        Work::Copy { from, to } => (whole(memory, from)?, to),
        Work::Deserialize { from, to } => (serial::read(target, space, from)?, to),
        Work::Serialize { from, to } => {
            return space.write(to, &serial::write(target, space, &whole(memory, from)?)?);
        }
    };
    check_room(structure.len() as u64, to)?;
    Ok(memory.write(to.address, &structure)?)
}

/// What queries can ask of the structure at an address.
pub fn sizes(memory: &Memory, address: u64) -> Result<Counts> {
    let header = header_at(memory, address)?;
    let mut sizes = Counts::default();
    sizes.add(Counter::CompactedBytes, header.bytes.into());
    sizes.add(Counter::SerializedBytes, serial::size(&header));
    Ok(sizes)
}

fn check_room(bytes: u64, place: Span) -> Result {
    if bytes > place.bytes {
        let room = place.bytes;
        let cause = format!("an acceleration structure of {room} bytes cannot hold {bytes}");
        return Err(cause.into());
    }
    Ok(())
}

fn whole(memory: &Memory, address: u64) -> Result<Vec<u8>> {
    Ok(memory.read(address, header_at(memory, address)?.bytes as usize)?)
}

fn build(
    memory: &Memory,
    space: &dyn Space,
    level: Level,
    given: &[Input],
    to: Span,
) -> Result<Vec<u8>> {
    let ranges = given.iter().map(|input| inputs::range(space, input.range));
    let ranges = ranges.collect::<Result<Vec<_>>>()?;
    // A wild count is refused before it takes the host's memory.
    let leaves = ranges.iter().map(|it| u64::from(it.primitive_count)).sum();
    check_room(level.least_bytes(leaves), to)?;

    let parts = given.iter().zip(ranges);
    if level == Level::Bottom {
        let geometries = parts.map(|(input, range)| inputs::geometry(space, input, range));
        return Ok(shc_rays::bottom_level(
            &geometries.collect::<Result<Vec<_>>>()?,
        ));
    }
    let mut instances = Vec::new();
    for (input, range) in parts {
        for index in 0..range.primitive_count {
            let address = inputs::instance_address(space, input, range, index)?;
            instances.push(inputs::instance(memory, space, address)?);
        }
    }
    Ok(shc_rays::top_level(&instances, &InstanceLayout::RADV))
}
