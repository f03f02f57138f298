//! The order in which a fragment wave finds the vertices of a primitive.
//!
//! | Order | Is that of |
//! |---|---|
//! | The provoking vertex first | [`Geometry::primitives`], and the planes of a facet |
//! | Vulkan's | Per-vertex attributes that ask for it |
//! | Vulkan's, with a triangle rotated at will | The barycentrics, and all other attributes |

#[cfg(doc)]
use crate::draw::Geometry;
use crate::waves::vertex::Shape;

/// For three vertices in some order, the place of each in the order that starts with the provoking
/// one.
pub type Corners = [usize; 3];

/// What decides the order for the primitives of a draw.
#[derive(Clone, Copy)]
pub struct VertexOrder {
    pub shape: Shape,
    /// Triangles are rotated only for a shader that asks by how much. Any other could tell from
    /// nothing but the rounding of its inputs.
    pub rotates: bool,
}

impl VertexOrder {
    pub fn of_vulkan(self) -> Corners {
        let Shape { corners, provoking } = self.shape;
        let mut order = [0, 1, 2];
        order[..corners].rotate_right(provoking);
        order
    }

    /// The place to which the rasteriser moves Vulkan's first vertex.
    pub fn rotation(self, primitive: u32) -> u32 {
        if self.rotates && self.shape.corners == 3 {
            primitive % 3
        } else {
            0
        }
    }

    pub fn of_rasteriser(self, primitive: u32) -> Corners {
        let mut order = self.of_vulkan();
        order.rotate_right(self.rotation(primitive) as usize);
        order
    }
}
