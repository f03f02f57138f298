//! The heaps and types of memory. Every heap is the simulator's memory, which the host can map and
//! which is coherent.

use crate::abi;
use ash::vk::{self, MemoryPropertyFlags as Flags};

pub const HEAP_BYTES: u64 = 4 << 30;
const MAPPABLE: Flags = Flags::from_raw(
    Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw() | Flags::HOST_CACHED.as_raw(),
);
pub const TYPES: [vk::MemoryType; 3] = [
    vk::MemoryType {
        property_flags: Flags::DEVICE_LOCAL,
        heap_index: 0,
    },
    vk::MemoryType {
        property_flags: MAPPABLE,
        heap_index: 1,
    },
    vk::MemoryType {
        property_flags: Flags::from_raw(Flags::DEVICE_LOCAL.as_raw() | MAPPABLE.as_raw()),
        heap_index: 0,
    },
];

pub fn properties() -> vk::PhysicalDeviceMemoryProperties {
    let heaps = [
        vk::MemoryHeapFlags::DEVICE_LOCAL,
        vk::MemoryHeapFlags::empty(),
    ];
    let heaps = heaps.map(|flags| vk::MemoryHeap {
        size: HEAP_BYTES,
        flags,
    });
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&TYPES)
        .memory_heaps(&heaps)
}

pub fn requirements(bytes: u64, alignment: u64) -> vk::MemoryRequirements {
    let size = bytes
        .checked_next_multiple_of(alignment)
        .unwrap_or(u64::MAX);
    vk::MemoryRequirements {
        size,
        alignment,
        memory_type_bits: (1 << TYPES.len()) - 1,
    }
}

pub unsafe fn write_requirements(needs: vk::MemoryRequirements, out: *mut vk::MemoryRequirements2) {
    (*out).memory_requirements = needs;
    if let Some(dedicated) = abi::find_mut::<vk::MemoryDedicatedRequirements>((*out).p_next) {
        abi::fill(dedicated, vk::MemoryDedicatedRequirements::default());
    }
}
