//! Acceleration structures, in command buffers and on the host. The host's commands finish before
//! they return, so no operation is ever deferred.

use crate::abi;
use crate::capabilities::rays::SCRATCH_BYTES;
use crate::entry_points::commands::record;
use crate::execution::drawing::Result;
use crate::execution::structures::space::Space;
use crate::execution::structures::{build, serial};
use crate::handle::{Handle, create};
use crate::objects::commands::Command;
use crate::objects::gpu::Gpu;
use crate::objects::query::counter_of_size;
use crate::objects::structures::{Input, Range, Source, Structure, Triangles, Work};
use ash::vk::{self, Handle as _};
use shc_rays::Level;
use std::collections::HashMap;
use std::ffi::c_void;

type BuildInfo<'a> = vk::AccelerationStructureBuildGeometryInfoKHR<'a>;
type BuildRange = vk::AccelerationStructureBuildRangeInfoKHR;

pub unsafe extern "system" fn create_structure(
    device: vk::Device,
    info: *const vk::AccelerationStructureCreateInfoKHR,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::AccelerationStructureKHR,
) -> vk::Result {
    let structure = Structure {
        buffer: (*info).buffer.share(),
        offset: (*info).offset,
        bytes: (*info).size,
    };
    let status = create(out, structure);
    device.get().gpu.structures.lock().unwrap().insert(*out);
    status
}

pub unsafe extern "system" fn destroy(
    device: vk::Device,
    structure: vk::AccelerationStructureKHR,
    _: *const vk::AllocationCallbacks,
) {
    device
        .get()
        .gpu
        .structures
        .lock()
        .unwrap()
        .remove(&structure);
    structure.release();
}

unsafe fn address_of(structure: vk::AccelerationStructureKHR) -> u64 {
    structure.optional().map_or(0, |it| it.span().address)
}

pub unsafe extern "system" fn address(
    _: vk::Device,
    info: *const vk::AccelerationStructureDeviceAddressInfoKHR,
) -> vk::DeviceAddress {
    address_of((*info).acceleration_structure)
}

fn level_of(info: &BuildInfo) -> Level {
    match info.ty {
        vk::AccelerationStructureTypeKHR::TOP_LEVEL => Level::Top,
        _ => Level::Bottom,
    }
}

pub unsafe extern "system" fn build_sizes(
    _: vk::Device,
    _: vk::AccelerationStructureBuildTypeKHR,
    info: *const BuildInfo,
    counts: *const u32,
    out: *mut vk::AccelerationStructureBuildSizesInfoKHR,
) {
    let counts = abi::array(counts, (*info).geometry_count);
    let leaves = counts.iter().copied().map(u64::from).sum();
    (*out).acceleration_structure_size = level_of(&*info).most_bytes(leaves);
    (*out).build_scratch_size = SCRATCH_BYTES;
    (*out).update_scratch_size = SCRATCH_BYTES;
}

pub unsafe extern "system" fn compatibility(
    device: vk::Device,
    info: *const vk::AccelerationStructureVersionInfoKHR,
    out: *mut vk::AccelerationStructureCompatibilityKHR,
) {
    let own = serial::version(device.get().gpu.settings.config.target);
    out.write(match own == *(*info).p_version_data {
        true => vk::AccelerationStructureCompatibilityKHR::COMPATIBLE,
        false => vk::AccelerationStructureCompatibilityKHR::INCOMPATIBLE,
    });
}

/// A host's pointer is read as the device address that shares its union.
unsafe fn source_of(geometry: &vk::AccelerationStructureGeometryKHR) -> Source {
    let data = &geometry.geometry;
    match geometry.geometry_type {
        vk::GeometryTypeKHR::TRIANGLES => Source::Triangles(Triangles {
            format: data.triangles.vertex_format,
            vertices: data.triangles.vertex_data.device_address,
            stride: data.triangles.vertex_stride,
            index_type: data.triangles.index_type,
            indices: data.triangles.index_data.device_address,
            transform: data.triangles.transform_data.device_address,
        }),
        vk::GeometryTypeKHR::AABBS => Source::Boxes {
            address: data.aabbs.data.device_address,
            stride: data.aabbs.stride,
        },
        _ if data.instances.array_of_pointers != vk::FALSE => Source::PointersToInstances {
            address: data.instances.data.device_address,
        },
        _ => Source::Instances {
            address: data.instances.data.device_address,
        },
    }
}

/// `range` is given the index of each geometry.
unsafe fn build_of(info: &BuildInfo, range: impl Fn(usize) -> Range) -> Work {
    let input = |index| {
        let geometry = match info.p_geometries.is_null() {
            true => &**info.pp_geometries.add(index),
            false => &*info.p_geometries.add(index),
        };
        Input {
            source: source_of(geometry),
            range: range(index),
            is_opaque: geometry.flags.contains(vk::GeometryFlagsKHR::OPAQUE),
        }
    };
    Work::Build {
        level: level_of(info),
        inputs: (0..info.geometry_count as usize).map(input).collect(),
        to: info.dst_acceleration_structure.get().span(),
    }
}

unsafe fn builds_of(
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const BuildRange,
) -> Vec<Work> {
    let build = |(info, &ranges): (_, &*const BuildRange)| {
        build_of(info, |index| Range::Given(*ranges.add(index)))
    };
    let infos = abi::array(infos, count).iter();
    infos.zip(abi::array(ranges, count)).map(build).collect()
}

unsafe fn copy_of(info: &vk::CopyAccelerationStructureInfoKHR) -> Work {
    Work::Copy {
        from: address_of(info.src),
        to: info.dst.get().span(),
    }
}

unsafe fn serialization_of(info: &vk::CopyAccelerationStructureToMemoryInfoKHR) -> Work {
    Work::Serialize {
        from: address_of(info.src),
        to: info.dst.device_address,
    }
}

unsafe fn deserialization_of(info: &vk::CopyMemoryToAccelerationStructureInfoKHR) -> Work {
    Work::Deserialize {
        from: info.src.device_address,
        to: info.dst.get().span(),
    }
}

pub unsafe extern "system" fn record_builds(
    commands: vk::CommandBuffer,
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const BuildRange,
) {
    for work in builds_of(count, infos, ranges) {
        record(commands, Command::Structure(work));
    }
}

pub unsafe extern "system" fn record_indirect_builds(
    commands: vk::CommandBuffer,
    count: u32,
    infos: *const BuildInfo,
    addresses: *const vk::DeviceAddress,
    strides: *const u32,
    _: *const *const u32,
) {
    for (build, info) in abi::array(infos, count).iter().enumerate() {
        let range = |index| Range::Indirect {
            address: *addresses.add(build) + index as u64 * u64::from(*strides.add(build)),
        };
        record(commands, Command::Structure(build_of(info, range)));
    }
}

pub unsafe extern "system" fn record_copy(
    commands: vk::CommandBuffer,
    info: *const vk::CopyAccelerationStructureInfoKHR,
) {
    record(commands, Command::Structure(copy_of(&*info)));
}

pub unsafe extern "system" fn record_serialization(
    commands: vk::CommandBuffer,
    info: *const vk::CopyAccelerationStructureToMemoryInfoKHR,
) {
    record(commands, Command::Structure(serialization_of(&*info)));
}

pub unsafe extern "system" fn record_deserialization(
    commands: vk::CommandBuffer,
    info: *const vk::CopyMemoryToAccelerationStructureInfoKHR,
) {
    record(commands, Command::Structure(deserialization_of(&*info)));
}

pub unsafe extern "system" fn record_properties(
    commands: vk::CommandBuffer,
    count: u32,
    structures: *const vk::AccelerationStructureKHR,
    _: vk::QueryType,
    pool: vk::QueryPool,
    first: u32,
) {
    for (&structure, query) in abi::array(structures, count).iter().zip(first..) {
        let command = Command::MeasureStructure {
            address: address_of(structure),
            pool: pool.share(),
            query,
        };
        record(commands, command);
    }
}

/// The application's memory. It exists only within a host command, whose caller vouches for every
/// pointer and handle that the work holds.
struct HostMemory<'a>(&'a Gpu);

impl Space for HostMemory<'_> {
    fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>> {
        // SAFETY: see the type.
        Ok(unsafe { abi::bytes(address as *const c_void, bytes) }.to_vec())
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result {
        // SAFETY: see the type.
        unsafe { (address as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn resolve(&self, reference: u64) -> u64 {
        // SAFETY: on the host an instance refers to its structure by a handle.
        unsafe { address_of(vk::AccelerationStructureKHR::from_raw(reference)) }
    }

    fn references_to(&self, addresses: Vec<u64>) -> Vec<u64> {
        let existing = self.0.structures.lock().unwrap();
        // SAFETY: a structure leaves the set before it is destroyed.
        let entry = |&handle: &vk::AccelerationStructureKHR| {
            (unsafe { address_of(handle) }, handle.as_raw())
        };
        // One whose buffer has no memory yet may seem to lie at 0.
        let handles: HashMap<_, _> = existing.iter().map(entry).chain([(0, 0)]).collect();
        let handle = |address| handles.get(&address).copied().unwrap_or(0);
        addresses.into_iter().map(handle).collect()
    }
}

fn failure(cause: impl std::fmt::Display) -> vk::Result {
    abi::report(cause);
    vk::Result::ERROR_UNKNOWN
}

unsafe fn on_host(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    works: &[Work],
) -> vk::Result {
    let gpu = &device.get().gpu;
    let carry_out = |work| build::carry_out(gpu, &gpu.memory(), &HostMemory(gpu), work);
    match works.iter().try_for_each(carry_out) {
        Err(cause) => failure(cause),
        Ok(()) if operation.is_null() => vk::Result::SUCCESS,
        Ok(()) => vk::Result::OPERATION_NOT_DEFERRED_KHR,
    }
}

pub unsafe extern "system" fn build(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    count: u32,
    infos: *const BuildInfo,
    ranges: *const *const BuildRange,
) -> vk::Result {
    on_host(device, operation, &builds_of(count, infos, ranges))
}

pub unsafe extern "system" fn copy(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: *const vk::CopyAccelerationStructureInfoKHR,
) -> vk::Result {
    on_host(device, operation, &[copy_of(&*info)])
}

pub unsafe extern "system" fn serialize(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: *const vk::CopyAccelerationStructureToMemoryInfoKHR,
) -> vk::Result {
    on_host(device, operation, &[serialization_of(&*info)])
}

pub unsafe extern "system" fn deserialize(
    device: vk::Device,
    operation: vk::DeferredOperationKHR,
    info: *const vk::CopyMemoryToAccelerationStructureInfoKHR,
) -> vk::Result {
    on_host(device, operation, &[deserialization_of(&*info)])
}

pub unsafe extern "system" fn properties(
    device: vk::Device,
    count: u32,
    given: *const vk::AccelerationStructureKHR,
    query_type: vk::QueryType,
    _: usize,
    out: *mut c_void,
    stride: usize,
) -> vk::Result {
    let Some(counter) = counter_of_size(query_type) else {
        return failure(format_args!("a structure has no {query_type:?}"));
    };
    for (index, &structure) in abi::array(given, count).iter().enumerate() {
        match build::sizes(&device.get().gpu.memory(), address_of(structure)) {
            Ok(sizes) => {
                (out.byte_add(index * stride).cast::<u64>()).write_unaligned(sizes.get(counter))
            }
            Err(cause) => return failure(cause),
        }
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn create_operation(
    _: vk::Device,
    _: *const vk::AllocationCallbacks,
    out: *mut vk::DeferredOperationKHR,
) -> vk::Result {
    create(out, ())
}

/// An operation is always complete, and so has no use for a thread.
pub unsafe extern "system" fn concurrency(_: vk::Device, _: vk::DeferredOperationKHR) -> u32 {
    0
}
