//! Acceleration structures, as the code that traces a ray and the driver that builds them agree on
//! them.
//!
//! A structure is a bounding volume hierarchy (BVH). The hardware fixes its boxes and the vertices
//! of its triangles. All else is software's choice, and is RADV's here:
//!
//! ```text
//! structure's address -> | offset of the root | ... | parent links | root box | other nodes |
//! ```
//!
//! A node's *id* is its offset from the root divided by 8, with its type in the low three bits. The
//! ray instruction takes a *pointer*: the id plus the root's address divided by 8.

use std::ops::Range;

/// Nodes start at multiples of this.
pub const NODE_BYTES: u32 = 64;
/// The size of a box node, and of an instance node.
pub const LARGE_NODE_BYTES: u32 = 128;
/// An id or a pointer counts units of `1 << POINTER_SHIFT` bytes.
pub const POINTER_SHIFT: u32 = 3;
/// The bits of an id or a pointer that hold its [`NodeType`].
pub const TYPE_MASK: u32 = 7;
/// The bits of an address that the hardware reads. Above them it is sign-extended.
pub const ADDRESS_BITS: u32 = 48;

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeType {
    /// A triangle, which the hardware tests.
    Triangle = 0,
    /// Four children with bounds of 16-bit floats, which the hardware tests.
    HalfBox = 4,
    /// The same with 32-bit floats.
    Box = 5,
    /// A transform and a bottom-level structure. The hardware does not read it.
    Instance = 6,
    /// A box whose contents the shader tests. The hardware does not read it.
    Procedural = 7,
}

/// The id of every structure's root.
pub const ROOT: u32 = NodeType::Box as u32;
/// In the place of an id: a child that is absent or missed, or the parent of the root.
pub const NO_NODE: u32 = u32::MAX;

/// Where a triangle node has its primitive's index, and then its geometry word.
pub const TRIANGLE_INDICES: u32 = 48;
/// The same for a procedural node.
pub const PROCEDURAL_INDICES: u32 = 0;
/// The bits of a word that hold an index or an offset. Its top byte has a mask or flags.
pub const INDEX_MASK: u32 = 0x00ff_ffff;

/// In a geometry word or an instance's flags. A primitive is opaque if either has it, and the
/// instance has [`MAY_BE_OPAQUE`].
pub const OPAQUE: u32 = 1 << 31;
/// In an instance's flags: Vulkan's `FORCE_NO_OPAQUE` is not set.
pub const MAY_BE_OPAQUE: u32 = 1 << 30;
/// In an instance's flags: its triangles are not culled by their facing.
pub const TWO_SIDED: u32 = 1 << 29;
/// In an instance's flags: front and back change places.
pub const FLIPPED: u32 = 1 << 28;

/// How many bytes below the root the id of a node's parent lies. There is a dword for each 64 bytes
/// of nodes.
pub const fn parent_link(id: u32) -> u32 {
    4 * (id >> POINTER_SHIFT) + 4
}

/// What the ray instruction adds to an address, once it is cut to the bits that the hardware reads.
pub const fn pointer_to(address: u64) -> u64 {
    (address & ((1 << ADDRESS_BITS) - 1)) >> POINTER_SHIFT
}

/// Where the fields of an instance node lie, in bytes from its start. The default is RADV's.
///
/// Each lies at a multiple of 4 and within 128 bytes. A matrix is three rows of four floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InstanceLayout {
    /// The 48-bit address of the bottom-level structure's root, divided by 8, in 64 bits.
    pub root: u32,
    /// The custom index in 24 bits, and above it the mask.
    pub index_and_mask: u32,
    /// The offset into the shader binding table in 24 bits, and above it the flags.
    pub offset_and_flags: u32,
    /// The inverse of the instance's transform.
    pub world_to_object: u32,
    /// The instance's place among those of its structure.
    pub id: u32,
    /// The instance's transform.
    pub object_to_world: u32,
}

impl InstanceLayout {
    /// That of Mesa 25.0.
    pub const RADV: Self = Self {
        root: 0,
        index_and_mask: 8,
        offset_and_flags: 12,
        world_to_object: 16,
        id: 64,
        object_to_world: 80,
    };

    fn fields(&self) -> [(&'static str, Range<u32>); 6] {
        let field = |name, start: u32, bytes| (name, start..start.saturating_add(bytes));
        [
            field("root", self.root, 8),
            field("index_and_mask", self.index_and_mask, 4),
            field("offset_and_flags", self.offset_and_flags, 4),
            field("world_to_object", self.world_to_object, 48),
            field("id", self.id, 4),
            field("object_to_world", self.object_to_world, 48),
        ]
    }

    /// Refuses fields that are misplaced or overlap.
    pub(crate) fn check(&self) -> Result<(), String> {
        let fields = self.fields();
        for (index, (name, bytes)) in fields.iter().enumerate() {
            if !bytes.start.is_multiple_of(4) || bytes.end > LARGE_NODE_BYTES {
                return Err(format!(
                    "an instance's `{name}` cannot lie at {}: it must start at a multiple of 4, \
                     and end within {LARGE_NODE_BYTES} bytes",
                    bytes.start
                ));
            }
            let mut earlier = fields[..index].iter();
            if let Some((other, _)) =
                earlier.find(|(_, other)| other.start < bytes.end && bytes.start < other.end)
            {
                return Err(format!("an instance's `{name}` overlaps its `{other}`"));
            }
        }
        Ok(())
    }
}

impl Default for InstanceLayout {
    fn default() -> Self {
        Self::RADV
    }
}
