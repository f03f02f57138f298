//! Writes the bytes of a structure, as [`shc_abi::bvh`] describes them.
//!
//! ```text
//! | header | references | parent links | root | leaves | other boxes |
//! ```
//!
//! The leaves lie in the order in which they were given. An inactive one keeps its place, but is
//! no box's child. Only instances hold addresses, so a structure can be copied anywhere.

use crate::tree::{self, Child};
use crate::{Bounds, Header, Point, Transform};
use shc_abi::bvh::{self, InstanceLayout, LARGE_NODE_BYTES, NO_NODE, NODE_BYTES, NodeType};

/// The last dword of a triangle node says which vertex each barycentric weighs: two bits for the
/// first, and two for the second.
const BARYCENTRIC_VERTICES: (usize, u32) = (60, 1 | 2 << 2);

/// A part of a bottom-level structure.
#[derive(Clone, Debug, PartialEq)]
pub struct Geometry {
    /// One whose first x is a NaN is inactive, and so is a triangle with any such x.
    pub primitives: Primitives,
    /// Whether a hit counts without the shader's say.
    pub is_opaque: bool,
}

/// What a geometry is made of.
#[derive(Clone, Debug, PartialEq)]
pub enum Primitives {
    /// Three vertices each.
    Triangles(Vec<[Point; 3]>),
    /// Boxes whose contents the shader tests.
    Boxes(Vec<Bounds>),
}

/// Vulkan's `VkGeometryInstanceFlagsKHR`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InstanceFlags(pub u8);

impl InstanceFlags {
    /// No triangle is culled for its facing.
    pub const TRIANGLE_FACING_CULL_DISABLE: u8 = 1;
    /// Front and back change places.
    pub const TRIANGLE_FLIP_FACING: u8 = 2;
    /// Every geometry is opaque.
    pub const FORCE_OPAQUE: u8 = 4;
    /// None is.
    pub const FORCE_NO_OPAQUE: u8 = 8;

    fn in_node(self) -> u32 {
        let moved = |flag: u8, bit: u32| if self.0 & flag != 0 { bit } else { 0 };
        moved(Self::TRIANGLE_FACING_CULL_DISABLE, bvh::TWO_SIDED)
            | moved(Self::TRIANGLE_FLIP_FACING, bvh::FLIPPED)
            | moved(Self::FORCE_OPAQUE, bvh::OPAQUE)
            | (moved(Self::FORCE_NO_OPAQUE, bvh::MAY_BE_OPAQUE) ^ bvh::MAY_BE_OPAQUE)
    }
}

/// A bottom-level structure, placed in a top-level one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance<T> {
    /// What it places. An inactive instance has none.
    pub structure: Option<T>,
    /// From the structure's space to the world's.
    pub transform: Transform,
    /// 24 bits for the shader to read.
    pub custom_index: u32,
    /// 24 more, which a ray-tracing pipeline would use as an offset into its binding table.
    pub table_offset: u32,
    /// A ray sees the instance if its own mask shares a bit with this.
    pub mask: u8,
    /// How its primitives are culled, and whether they are opaque.
    pub flags: InstanceFlags,
}

/// A bottom-level structure that has been built.
#[derive(Clone, Copy, Debug)]
pub struct Referent {
    /// Where it lies.
    pub address: u64,
    /// What it starts with.
    pub header: Header,
}

/// What the leaves of a structure are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Instances.
    Top,
    /// Triangles or boxes.
    Bottom,
}

impl Level {
    /// The most bytes that a structure of so many leaves takes.
    pub fn most_bytes(self, leaves: u64) -> u64 {
        Plan::new(self, leaves, tree::most_boxes(leaves)).bytes
    }

    /// The least bytes that it takes.
    pub fn least_bytes(self, leaves: u64) -> u64 {
        Plan::new(self, leaves, 1).bytes
    }

    fn leaf_bytes(self) -> u64 {
        match self {
            Self::Top => LARGE_NODE_BYTES.into(),
            Self::Bottom => NODE_BYTES.into(),
        }
    }
}

/// Where the parts of a structure start.
struct Plan {
    instances: u64,
    root: u64,
    leaves: u64,
    other_boxes: u64,
    bytes: u64,
}

impl Plan {
    fn new(level: Level, leaves: u64, boxes: u64) -> Self {
        let instances = if level == Level::Top { leaves } else { 0 };
        let leaf_bytes = leaves * level.leaf_bytes();
        let node_bytes = leaf_bytes + boxes * u64::from(LARGE_NODE_BYTES);
        let link_bytes = node_bytes / u64::from(NODE_BYTES) * 4;
        let root =
            (Header::BYTES as u64 + 8 * instances + link_bytes).next_multiple_of(NODE_BYTES.into());
        let leaves = root + u64::from(LARGE_NODE_BYTES);
        Self {
            instances,
            root,
            leaves,
            other_boxes: leaves + leaf_bytes,
            bytes: root + node_bytes,
        }
    }

    fn start_of_box(&self, index: usize) -> u64 {
        match index.checked_sub(1) {
            None => self.root,
            Some(others) => self.other_boxes + others as u64 * u64::from(LARGE_NODE_BYTES),
        }
    }

    fn id(&self, start: u64, node_type: NodeType) -> u32 {
        ((start - self.root) >> bvh::POINTER_SHIFT) as u32 | node_type as u32
    }
}

fn put(bytes: &mut [u8], start: usize, words: impl IntoIterator<Item = u32>) {
    for (place, word) in bytes[start..].as_chunks_mut().0.iter_mut().zip(words) {
        *place = word.to_le_bytes();
    }
}

fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

/// The leaves of a structure that is being built.
struct Leaves {
    level: Level,
    nodes: Vec<u8>,
    types: Vec<NodeType>,
    active: Vec<tree::Leaf>,
}

impl Leaves {
    fn new(level: Level) -> Self {
        Self {
            level,
            nodes: Vec::new(),
            types: Vec::new(),
            active: Vec::new(),
        }
    }

    /// Gives the new node's bytes. An inactive leaf has no bounds.
    fn add(&mut self, node_type: NodeType, bounds: Option<Bounds>) -> &mut [u8] {
        self.active.extend(bounds.map(|it| (self.types.len(), it)));
        self.types.push(node_type);
        let start = self.nodes.len();
        self.nodes
            .resize(start + self.level.leaf_bytes() as usize, 0);
        &mut self.nodes[start..]
    }

    fn into_structure(mut self) -> Vec<u8> {
        let boxes = tree::arrange(&mut self.active);
        let plan = Plan::new(self.level, self.types.len() as u64, boxes.len() as u64);
        let header = Header {
            root_offset: plan.root as u32,
            bytes: plan.bytes as u32,
            instances: plan.instances as u32,
            bounds: Bounds::around(self.active.iter().map(|&(_, bounds)| bounds)),
        };
        let mut bytes = vec![0; plan.bytes as usize];
        put(&mut bytes, 0, header.words());
        bytes[plan.leaves as usize..plan.other_boxes as usize].copy_from_slice(&self.nodes);

        let id_of = |child| match child {
            Child::Box(index) => plan.id(plan.start_of_box(index), NodeType::Box),
            Child::Leaf(index) => {
                let start = plan.leaves + index as u64 * self.level.leaf_bytes();
                plan.id(start, self.types[index])
            }
        };
        let link_of = |id| (header.root_offset - bvh::parent_link(id)) as usize;
        put(&mut bytes, link_of(bvh::ROOT), [NO_NODE]);
        for (index, children) in boxes.iter().enumerate() {
            let ids = children.map(|child| child.map_or(NO_NODE, |(child, _)| id_of(child)));
            let bounds = children.map(|child| child.map_or(Bounds::EMPTY, |(_, bounds)| bounds));
            let words = ids.into_iter().chain(bounds.iter().flat_map(Bounds::words));
            put(&mut bytes, plan.start_of_box(index) as usize, words);
            for id in ids.into_iter().filter(|&id| id != NO_NODE) {
                put(&mut bytes, link_of(id), [id_of(Child::Box(index))]);
            }
        }
        bytes
    }
}

/// Builds a structure of triangles or boxes, which must come to under 4 GiB. It can lie at any
/// multiple of 64.
pub fn bottom_level(geometries: &[Geometry]) -> Vec<u8> {
    let mut leaves = Leaves::new(Level::Bottom);
    for (geometry, index) in geometries.iter().zip(0..) {
        let geometry_word = index | if geometry.is_opaque { bvh::OPAQUE } else { 0 };
        match &geometry.primitives {
            Primitives::Triangles(triangles) => {
                for (vertices, primitive) in triangles.iter().zip(0..) {
                    let is_active = vertices.iter().all(|[x, ..]| !x.is_nan());
                    let bounds = Bounds::around(vertices.map(Bounds::of_point));
                    let node = leaves.add(NodeType::Triangle, is_active.then_some(bounds));
                    put(node, 0, vertices.iter().flatten().map(|it| it.to_bits()));
                    let indices = [primitive, geometry_word];
                    put(node, bvh::TRIANGLE_INDICES as usize, indices);
                    let (place, weighed) = BARYCENTRIC_VERTICES;
                    put(node, place, [weighed]);
                }
            }
            Primitives::Boxes(boxes) => {
                for (&bounds, primitive) in boxes.iter().zip(0..) {
                    let is_active = !bounds.min[0].is_nan();
                    let node = leaves.add(NodeType::Procedural, is_active.then_some(bounds));
                    let indices = [primitive, geometry_word];
                    put(node, bvh::PROCEDURAL_INDICES as usize, indices);
                }
            }
        }
    }
    leaves.into_structure()
}

/// The same for a structure of instances.
pub fn top_level(instances: &[Instance<Referent>], layout: &InstanceLayout) -> Vec<u8> {
    let mut leaves = Leaves::new(Level::Top);
    for (instance, id) in instances.iter().zip(0..) {
        let transform = &instance.transform;
        let structure = instance.structure;
        let bounds = structure.map(|it| it.header.bounds.transformed(transform));
        let root = structure.map_or(0, |it| it.address + u64::from(it.header.root_offset));
        let index_and_mask =
            instance.custom_index & bvh::INDEX_MASK | u32::from(instance.mask) << 24;
        let offset_and_flags = instance.table_offset & bvh::INDEX_MASK | instance.flags.in_node();
        let inverse = transform.inverse();

        let node = leaves.add(NodeType::Instance, bounds);
        put(node, layout.root as usize, halves(bvh::pointer_to(root)));
        put(node, layout.index_and_mask as usize, [index_and_mask]);
        put(node, layout.offset_and_flags as usize, [offset_and_flags]);
        put(node, layout.world_to_object as usize, inverse.words());
        put(node, layout.id as usize, [id]);
        put(node, layout.object_to_world as usize, transform.words());
    }
    let mut bytes = leaves.into_structure();
    let references = instances
        .iter()
        .flat_map(|instance| halves(instance.structure.map_or(0, |it| it.address)));
    put(&mut bytes, Header::BYTES, references);
    bytes
}

/// Makes each instance of a structure refer to a copy of its bottom level, at one of `addresses`.
/// The copies need not exist yet. Gives None if the bytes are not a whole structure.
pub fn repoint(structure: &mut [u8], addresses: &[u64], layout: &InstanceLayout) -> Option<()> {
    let header = Header::read(structure)?;
    let first_instance = header.root_offset as usize + LARGE_NODE_BYTES as usize;
    for (index, &address) in (0..header.instances as usize).zip(addresses) {
        let reference = structure.get_mut(Header::BYTES + 8 * index..)?;
        let reference = reference.first_chunk_mut()?;
        let old = u64::from_le_bytes(std::mem::replace(reference, address.to_le_bytes()));
        let node = first_instance + index * LARGE_NODE_BYTES as usize;
        let root = structure.get_mut(node + layout.root as usize..)?;
        let root = root.first_chunk_mut()?;
        let root_offset = (u64::from_le_bytes(*root) << bvh::POINTER_SHIFT).wrapping_sub(old);
        *root = bvh::pointer_to(address.wrapping_add(root_offset)).to_le_bytes();
    }
    Some(())
}
