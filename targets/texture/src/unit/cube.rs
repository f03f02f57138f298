//! The faces of a cube, and how they meet.
//!
//! A shader has already chosen the face: the unit gets two coordinates on it, from 1 to 2, and the
//! face's number plus 8 times the layer.

/// For +x, -x, +y, -y, +z and -z: the directions of s and of t on the face, and the one that it
/// looks in.
const FACES: [[[i64; 3]; 3]; 6] = [
    [[0, 0, -1], [0, -1, 0], [1, 0, 0]],
    [[0, 0, 1], [0, -1, 0], [-1, 0, 0]],
    [[1, 0, 0], [0, 0, 1], [0, 1, 0]],
    [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
    [[1, 0, 0], [0, -1, 0], [0, 0, 1]],
    [[-1, 0, 0], [0, -1, 0], [0, 0, -1]],
];

/// The layer, and the face in it, that a third coordinate names.
pub fn layer_and_face(coordinate: f32) -> (i32, usize) {
    let number = coordinate.round_ties_even() as i32;
    (number >> 3, (number as usize & 7).min(5))
}

/// Takes components along a face's three directions to those along another's.
fn turned(from: usize, to: usize) -> [[i64; 3]; 3] {
    let dot = |a: [i64; 3], b: [i64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    FACES[to].map(|new| FACES[from].map(|old| dot(new, old)))
}

/// The column, row and face of a texel that lies past one edge of `face`, by one step.
pub fn across_edge(face: usize, size: u32, [column, row]: [i64; 2]) -> [u32; 3] {
    let size = i64::from(size);
    let (axis, sign) = match (column, row) {
        (..0, _) => (0, -1),
        _ if column >= size => (0, 1),
        (_, ..0) => (1, -1),
        _ => (1, 1),
    };
    let outward = FACES[face][axis].map(|component| sign * component);
    let next = FACES.iter().position(|it| it[2] == outward).unwrap_or(face);
    // The texel's centre, in half texels from the cube's. Folded over the edge, it lies half a
    // texel below the old face.
    let centre = [2 * column + 1 - size, 2 * row + 1 - size, size - 1];
    let [column, row, _] = turned(face, next).map(|weights| {
        let along: i64 = (0..3).map(|i| weights[i] * centre[i]).sum();
        ((along + size - 1) / 2).clamp(0, size - 1) as u32
    });
    [column, row, next as u32]
}

/// The coordinates that a point would have on the plane of `face`.
pub fn projected([s, t, third]: [f32; 3], face: usize) -> [f32; 2] {
    let own_face = layer_and_face(third).1;
    if own_face == face {
        return [s, t];
    }
    let point = [s - 1.5, t - 1.5, 0.5];
    let [s, t, outward] = turned(own_face, face)
        .map(|weights| (0..3).map(|i| weights[i] as f32 * point[i]).sum::<f32>());
    // A point behind the plane's horizon is as far off as can be.
    [s, t].map(|along| 1.5 + 0.5 * along / outward.max(f32::EPSILON))
}
