//! Cubes: from a direction to a place on one face.
//!
//! The largest coordinate of the direction, `m`, chooses the face. Two others, with the signs of
//! this table, become `s` and `t` when divided by `2 |m|`.
//!
//! | Face | 0: +x | 1: -x | 2: +y | 3: -y | 4: +z | 5: -z |
//! |---|---|---|---|---|---|---|
//! | `s` | -z | z | x | x | x | -x |
//! | `t` | -y | -y | z | -z | -y | -y |

use super::address::{Address, Scalars};
use shc_nir::simplify::Simplifier;
use shc_nir::*;

/// The hardware has a face between 1 and 2 along each axis.
const CENTRE: f64 = 1.5;
/// The layers of an array lie so far apart in the coordinate of the face.
const FACES_IN_LAYER: f64 = 8.0;

/// Where a direction meets the cube.
struct Hit {
    /// `s` and `t`, times `2 |m|`.
    across: [Value; 2],
    twice_major: Value,
    /// `1 / (2 |m|)`
    scale: Value,
    face: Value,
}

/// The address has 32-bit parts, and its layer has been rounded.
pub fn project(s: &mut Simplifier, address: &mut Address) {
    let direction = s.vector(&address.coord[..3]);
    let cube = s.inst(Op::CubeAmd, Type::vector(32, 4), &[direction], Attrs::None);
    let twice_major = s.channel(cube, 2);
    let hit = Hit {
        across: [1, 0].map(|index| s.channel(cube, index)),
        twice_major,
        scale: build!(s, (Frcp (Fabs twice_major))),
        face: s.channel(cube, 3),
    };
    for gradient in &mut address.gradients {
        if let [x, y, z] = gradient[..] {
            *gradient = hit.change_on_face(s, [x, y, z]);
        }
    }
    let face = match address.coord.get(3) {
        Some(&layer) => build!(s, (Ffma layer FACES_IN_LAYER {hit.face})),
        None => hit.face,
    };
    let place = hit
        .across
        .map(|across| build!(s, (Ffma across {hit.scale} CENTRE)));
    address.coord = place.into_iter().chain([face]).collect();
}

impl Hit {
    /// How `s` and `t` change with the direction. By the quotient rule, `c / (2 |m|)` changes by
    /// `dc / (2 |m|) - c / (2 |m|) * dm / m`.
    fn change_on_face(&self, s: &mut Simplifier, [x, y, z]: [Value; 3]) -> Scalars {
        let &Self {
            twice_major,
            scale,
            face,
            ..
        } = self;
        let is_x = build!(s, (Flt face 2.0));
        let is_z = build!(s, (Fge face 4.0));
        let is_y = build!(s, (Inot (Ior is_x is_z)));
        // With the sign of `m`, which is all that tells the two faces of an axis apart.
        let signed_scale = build!(s, (Frcp twice_major));
        let along_s = build!(s, (Fmul (Bcsel is_x (Fneg z) x) (Bcsel is_y scale signed_scale)));
        let along_t = build!(s, (Fmul (Bcsel is_y z (Fneg y)) (Bcsel is_y signed_scale scale)));
        let major = build!(s, (Bcsel is_x x (Bcsel is_z z y)));
        let shrinking = build!(s, (Fmul major (Fmul (Fmul signed_scale scale) {-2.0})));
        [along_s, along_t]
            .into_iter()
            .zip(self.across)
            .map(|(along, across)| build!(s, (Ffma across shrinking along)))
            .collect()
    }
}
