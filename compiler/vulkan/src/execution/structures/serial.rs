//! The serialised form of a structure. Vulkan fixes all but its last part:
//!
//! | Bytes | Hold |
//! |---|---|
//! | 32 | The driver's UUID, and one for the form of its structures |
//! | 24 | This form's size, the structure's size, and the number of instances |
//! | 8 each | The structure that each instance refers to, which the application may change |
//! | The rest | The structure |

use crate::capabilities::properties::uuid;
use crate::execution::drawing::Result;
use crate::execution::structures::space::{Space, header_of};
use ash::vk::UUID_SIZE;
use shc::{InstanceLayout, Target};
use shc_rays::Header;

/// Names the form of the builder's structures.
const STRUCTURE_FORMAT: &str = "acceleration structure 1";

const DAMAGED: &str = "an acceleration structure is damaged";

const VERSION_BYTES: usize = 2 * UUID_SIZE;
const FIXED_BYTES: usize = VERSION_BYTES + 3 * size_of::<u64>();

/// What a serialised structure starts with, if this driver can read it.
pub fn version(target: Target) -> Vec<u8> {
    [uuid(target, "driver"), uuid(target, STRUCTURE_FORMAT)].concat()
}

pub fn size(header: &Header) -> u64 {
    (FIXED_BYTES + header.references().len()) as u64 + u64::from(header.bytes)
}

pub fn write(target: Target, space: &dyn Space, structure: &[u8]) -> Result<Vec<u8>> {
    let header = header_of(structure)?;
    let counts = [size(&header), header.bytes.into(), header.instances.into()];
    let counts = counts.map(u64::to_le_bytes);
    let addresses = numbers(structure.get(header.references()).ok_or(DAMAGED)?);
    let references = space.references_to(addresses).into_iter();
    let references: Vec<_> = references.flat_map(u64::to_le_bytes).collect();
    Ok([
        &version(target),
        counts.as_flattened(),
        &references,
        structure,
    ]
    .concat())
}

fn numbers(bytes: &[u8]) -> Vec<u64> {
    let (numbers, _) = bytes.as_chunks();
    numbers.iter().copied().map(u64::from_le_bytes).collect()
}

pub fn read(target: Target, space: &dyn Space, address: u64) -> Result<Vec<u8>> {
    let fixed = space.read(address, FIXED_BYTES)?;
    let (own_version, counts) = fixed.split_at(VERSION_BYTES);
    if own_version != version(target) {
        return Err("an acceleration structure was serialised by another driver or chip".into());
    }
    let counts = numbers(counts);
    let [structure_bytes, instances] = [counts[1], counts[2]].map(u32::try_from);
    let reference_bytes = size_of::<u64>() * instances.map_err(|_| DAMAGED)? as usize;
    let rest_bytes = reference_bytes + structure_bytes.map_err(|_| DAMAGED)? as usize;
    let mut references = space.read(address + FIXED_BYTES as u64, rest_bytes)?;
    let mut structure = references.split_off(reference_bytes);
    let references = numbers(&references).into_iter();
    let addresses: Vec<_> = references.map(|it| space.resolve(it)).collect();
    shc_rays::repoint(&mut structure, &addresses, &InstanceLayout::RADV).ok_or(DAMAGED)?;
    Ok(structure)
}
