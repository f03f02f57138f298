//! Acceleration structures: built, updated, copied and serialised, and then traced.

use crate::host::*;
use ash::vk::{self, DescriptorType as Type, Handle};
use pretty_assertions::assert_eq;

type Structure = vk::AccelerationStructureKHR;
type Level = vk::AccelerationStructureTypeKHR;
type Range = vk::AccelerationStructureBuildRangeInfoKHR;
type Geometry = vk::AccelerationStructureGeometryKHR<'static>;

const TYPES: &str = "%Resource = OpTypeAccelerationStructureKHR
    %Query = OpTypeRayQueryKHR
    %to_query = OpTypePointer Private %Query
    %query = OpVariable %to_query Private
    %bool = OpTypeBool
    %float = OpTypeFloat 32
    %vec3 = OpTypeVector %float 3
    %uvec2 = OpTypeVector %uint 2
    %three = OpConstant %uint 3
    %ten = OpConstant %uint 10
    %Triangle = OpTypeArray %vec3 %three
    %naught = OpConstant %float 0
    %half = OpConstant %float 0.5
    %unit = OpConstant %float 1
    %far = OpConstant %float 50
    %along_z = OpConstantComposite %vec3 %naught %naught %unit";

const BOUND: &str = "%scene = OpLoad %Resource %resource";
const AT_ADDRESS: &str = "%at = OpAccessChain %push_address %push %one
    %address = OpLoad %Address %at
    %halves = OpBitcast %uvec2 %address
    %scene = OpConvertUToAccelerationStructureKHR %Resource %halves";

/// Invocation `i` looks along z from x = i. The digits of its result are the distance, the
/// instance's custom index, and the z of the triangle's last vertex.
const TRACE: &str = "%x = OpConvertUToF %float %id
    %origin = OpCompositeConstruct %vec3 %x %half %naught
    OpRayQueryInitializeKHR %query %scene %one %one %origin %naught %along_z %far
    %more = OpRayQueryProceedKHR %bool %query
    %kind = OpRayQueryGetIntersectionTypeKHR %uint %query %one
    %is_hit = OpIEqual %bool %kind %one
    OpSelectionMerge %done None
    OpBranchConditional %is_hit %hit %done
    %hit = OpLabel
    %distance = OpRayQueryGetIntersectionTKHR %float %query %one
    %index = OpRayQueryGetIntersectionInstanceCustomIndexKHR %uint %query %one
    %vertices = OpRayQueryGetIntersectionTriangleVertexPositionsKHR %Triangle %query %one
    %z = OpCompositeExtract %float %vertices 2 2
    %rounded = OpFAdd %float %distance %half
    %first = OpConvertFToU %uint %rounded
    %last = OpConvertFToU %uint %z
    %tens = OpIMul %uint %first %ten
    %two = OpIAdd %uint %tens %index
    %hundreds = OpIMul %uint %two %ten
    %digits = OpIAdd %uint %hundreds %last
    OpBranch %done
    %done = OpLabel
    %value = OpPhi %uint %digits %hit %zero %start";

const AS_BUILT: [u32; 8] = [111, 212, 313, 0, 321, 422, 523, 0];

/// Who carries out a command.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Device,
    Host,
}

struct Tracer {
    host: Host,
    api: ash::khr::acceleration_structure::Device,
    side: Side,
}

fn floats(numbers: &[f32]) -> Vec<u32> {
    numbers.iter().map(|it| it.to_bits()).collect()
}

fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

fn range(primitive_count: u32, primitive_offset: u32, first_vertex: u32) -> Range {
    Range {
        primitive_count,
        primitive_offset,
        first_vertex,
        transform_offset: 16,
    }
}

impl Tracer {
    unsafe fn new(side: Side) -> Self {
        let host = Host::with_uniforms(Type::ACCELERATION_STRUCTURE_KHR, 1);
        let api = ash::khr::acceleration_structure::Device::new(&host.instance, &host.device);
        Self { host, api, side }
    }

    unsafe fn place_of(&self, buffer: &Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle);
        match self.side {
            Side::Device => self.host.device.get_buffer_device_address(&info),
            Side::Host => buffer.mapped.expose_provenance() as u64,
        }
    }

    unsafe fn input(&self, words: &[u32]) -> vk::DeviceOrHostAddressConstKHR {
        let device_address = self.place_of(&self.host.buffer(words));
        vk::DeviceOrHostAddressConstKHR { device_address }
    }

    unsafe fn create(&self, bytes: u64) -> Structure {
        let buffer = self.host.buffer(&vec![0; (256 + bytes as usize) / 4]);
        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(buffer.handle)
            .offset(256)
            .size(bytes)
            .ty(Level::GENERIC);
        self.api.create_acceleration_structure(&info, None).unwrap()
    }

    unsafe fn address_of(&self, structure: Structure) -> u64 {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default();
        (self.api)
            .get_acceleration_structure_device_address(&info.acceleration_structure(structure))
    }

    unsafe fn reference_to(&self, structure: Structure) -> [u32; 2] {
        halves(match self.side {
            Side::Device => self.address_of(structure),
            Side::Host => structure.as_raw(),
        })
    }

    unsafe fn either(
        &self,
        on_device: impl FnOnce(vk::CommandBuffer),
        on_host: impl FnOnce(vk::DeferredOperationKHR) -> ash::prelude::VkResult<()>,
    ) {
        match self.side {
            Side::Device => drop(self.host.run(on_device).unwrap()),
            Side::Host => on_host(Default::default()).unwrap(),
        }
    }

    /// Updates `earlier` in place, or builds a new structure.
    unsafe fn build(
        &self,
        level: Level,
        parts: &[(Geometry, Range)],
        earlier: Option<Structure>,
    ) -> Structure {
        let (geometries, ranges): (Vec<_>, Vec<_>) = parts.iter().copied().unzip();
        let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(&geometries);
        let counts: Vec<_> = ranges.iter().map(|it| it.primitive_count).collect();
        let mut sizes = Default::default();
        (self.api).get_acceleration_structure_build_sizes(
            Default::default(),
            &info,
            &counts,
            &mut sizes,
        );
        let built = earlier.unwrap_or_else(|| self.create(sizes.acceleration_structure_size));
        info.dst_acceleration_structure = built;
        if let Some(earlier) = earlier {
            info.mode = vk::BuildAccelerationStructureModeKHR::UPDATE;
            info.src_acceleration_structure = earlier;
        }
        self.either(
            |commands| (self.api).cmd_build_acceleration_structures(commands, &[info], &[&ranges]),
            |operation| (self.api).build_acceleration_structures(operation, &[info], &[&ranges]),
        );
        built
    }

    /// Triangles at x = 0, 1 and 2, of which the first lies at this z, and the others at 2 and 3.
    /// Others lie out of sight, so that the tree has boxes to spare.
    unsafe fn model(&self, z: f32, earlier: Option<Structure>) -> Structure {
        let triangle = |x: f32, z| floats(&[x - 0.5, 0.0, z, x + 0.5, 0.0, z, x, 1.0, z]);
        let mut vertices = vec![0; 5];
        for (x, z) in [
            (0.0, z),
            (1.0, 2.0),
            (f32::NAN, 1.0),
            (20.0, 1.0),
            (30.0, 1.0),
        ] {
            vertices.extend(triangle(x, z));
        }
        let plain = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(self.input(&vertices))
            .vertex_stride(12)
            .index_type(vk::IndexType::NONE_KHR);
        let transform = [
            [9.0; 4],
            [0.5, 0.0, 0.0, 2.0],
            [0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 1.0, 3.0],
        ];
        let indexed = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R16G16_SNORM)
            .vertex_data(self.input(&[0, 0, 0x7fff_0000, 0, 0x7fff, 0, 0x8001, 0]))
            .vertex_stride(8)
            .index_type(vk::IndexType::UINT16)
            .index_data(self.input(&[0x0002_ffff, 0x0000_0001]))
            .transform_data(self.input(&floats(transform.as_flattened())));
        let parts =
            [(plain, range(5, 8, 1)), (indexed, range(1, 2, 1))].map(|(triangles, range)| {
                let data = vk::AccelerationStructureGeometryDataKHR { triangles };
                (Geometry::default().geometry(data), range)
            });
        self.build(Level::BOTTOM_LEVEL, &parts, earlier)
    }

    /// An inactive instance, the model where it is, and the model moved by (4, 0, 2).
    unsafe fn scene(&self, model: Structure) -> Structure {
        let instance = |index: u32, [x, z]: [f32; 2], reference: [u32; 2]| {
            let rows = [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, z]];
            let rest = [index | 0xff << 24, 0, reference[0], reference[1]];
            let words = [floats(rows.as_flattened()), rest.into()].concat();
            halves(self.input(&words).device_address)
        };
        let pointers = [
            [0; 2],
            instance(0, [0.0, -0.5], [0; 2]),
            instance(1, [0.0, 0.0], self.reference_to(model)),
            instance(2, [4.0, 2.0], self.reference_to(model)),
        ];
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
            .array_of_pointers(true)
            .data(self.input(pointers.as_flattened()));
        let geometry = Geometry::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
        self.build(Level::TOP_LEVEL, &[(geometry, range(3, 8, 0))], None)
    }

    unsafe fn size(&self, structure: Structure, kind: vk::QueryType) -> u64 {
        let device = &self.host.device;
        let info = vk::QueryPoolCreateInfo::default().query_type(kind);
        let pool = (device.create_query_pool(&info.query_count(1), None)).unwrap();
        let mut bytes = [[0; 8]];
        self.either(
            |it| {
                (self.api).cmd_write_acceleration_structures_properties(
                    it,
                    &[structure],
                    kind,
                    pool,
                    0,
                )
            },
            |_| {
                (self.api).write_acceleration_structures_properties(
                    &[structure],
                    kind,
                    &mut bytes[0],
                    8,
                )
            },
        );
        if self.side == Side::Device {
            let flags = vk::QueryResultFlags::TYPE_64;
            (device.get_query_pool_results(pool, 0, &mut bytes, flags)).unwrap();
        }
        u64::from_ne_bytes(bytes[0])
    }

    unsafe fn compacted(&self, structure: Structure) -> Structure {
        let bytes = self.size(
            structure,
            vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR,
        );
        let info = vk::CopyAccelerationStructureInfoKHR::default()
            .src(structure)
            .dst(self.create(bytes))
            .mode(vk::CopyAccelerationStructureModeKHR::COMPACT);
        self.either(
            |commands| self.api.cmd_copy_acceleration_structure(commands, &info),
            |operation| self.api.copy_acceleration_structure(operation, &info),
        );
        info.dst
    }

    unsafe fn serialized(&self, structure: Structure) -> Vec<u32> {
        let kind = vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR;
        let buffer = self
            .host
            .buffer(&vec![0; self.size(structure, kind) as usize / 4]);
        let device_address = self.place_of(&buffer);
        let info = vk::CopyAccelerationStructureToMemoryInfoKHR::default()
            .src(structure)
            .dst(vk::DeviceOrHostAddressKHR { device_address });
        self.either(
            |commands| (self.api).cmd_copy_acceleration_structure_to_memory(commands, &info),
            |operation| (self.api).copy_acceleration_structure_to_memory(operation, &info),
        );
        buffer.words()
    }

    unsafe fn deserialized(&self, words: &[u32]) -> Structure {
        let info = vk::CopyMemoryToAccelerationStructureInfoKHR::default()
            .src(self.input(words))
            .dst(self.create(words[10].into()));
        self.either(
            |commands| (self.api).cmd_copy_memory_to_acceleration_structure(commands, &info),
            |operation| (self.api).copy_memory_to_acceleration_structure(operation, &info),
        );
        info.dst
    }

    /// `source` says how the shader comes by the structure.
    unsafe fn trace(&self, scene: Structure, source: &str) -> Vec<u32> {
        let Self { host, .. } = self;
        let scenes = [scene];
        let mut given = vk::WriteDescriptorSetAccelerationStructureKHR::default()
            .acceleration_structures(&scenes);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(host.set)
            .dst_binding(4)
            .descriptor_type(Type::ACCELERATION_STRUCTURE_KHR)
            .descriptor_count(1)
            .push_next(&mut given);
        host.device.update_descriptor_sets(&[write], &[]);
        let code = module_with(TYPES, &format!("{source}\n{TRACE}"));
        let pipeline = host.create(Default::default(), host.pipeline_info(&code));
        let traced = host.run(|commands| {
            host.bind(commands, pipeline.unwrap());
            if source == AT_ADDRESS {
                let address = self.address_of(scene).to_le_bytes();
                (host.device).cmd_push_constants(commands, host.layout, COMPUTE, 248, &address);
            }
            host.device.cmd_dispatch(commands, 4, 1, 1);
        });
        traced.unwrap()
    }
}

unsafe fn live_through_every_change(side: Side) {
    let tracer = Tracer::new(side);
    let model = tracer.compacted(tracer.model(1.0, None));
    let scene = tracer.scene(model);
    assert_eq!(tracer.trace(scene, BOUND), AS_BUILT);
    assert_eq!(tracer.trace(tracer.compacted(scene), AT_ADDRESS), AS_BUILT);
    assert_eq!(tracer.trace(Structure::null(), BOUND), [0; 8]);

    let [stored_model, mut stored_scene] = [model, scene].map(|it| tracer.serialized(it));
    let reference = tracer.reference_to(model);
    assert_eq!(stored_scene[8] as usize, 4 * stored_scene.len());
    assert_eq!(
        stored_scene[12..20],
        [[3, 0], [0, 0], reference, reference].concat()
    );

    tracer.model(4.0, Some(model));
    let updated = tracer.trace(tracer.scene(model), BOUND);
    assert_eq!(updated, [414, 212, 313, 0, 624, 422, 523, 0]);

    let reference = tracer.reference_to(tracer.deserialized(&stored_model));
    stored_scene[16..20].copy_from_slice(&reference.repeat(2));
    assert_eq!(
        tracer.trace(tracer.deserialized(&stored_scene), BOUND),
        AS_BUILT
    );
}

/// The environment chooses the chip, so the test runs again in a process of its own.
#[test]
fn structures_are_traced_after_every_change() {
    const CHIP: &str = "gfx1100";
    if std::env::var("SHC_TARGET").as_deref() == Ok(CHIP) {
        for side in [Side::Device, Side::Host] {
            unsafe { live_through_every_change(side) };
        }
        return;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "rays::structures_are_traced_after_every_change"]);
    let run = shc_testing::Run::of(command.env("SHC_TARGET", CHIP));
    assert!(
        run.text().contains("1 passed"),
        "{}{}",
        run.text(),
        run.stderr
    );
}

#[test]
fn a_chip_without_ray_instructions_offers_no_ray_queries() {
    unsafe {
        let host = Host::new();
        let mut rays = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut rays);
        (host.instance).get_physical_device_features2(host.physical, &mut features);
        assert_eq!(rays.ray_query, vk::FALSE);
    }
}
