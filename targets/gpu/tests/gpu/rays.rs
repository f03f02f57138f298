//! The ray unit. Whole structures are traced by the scripts of corpora/rays.

use shc_rays::{Point, Ray, RayUnit, Unmodelled};

/// The descriptor that RADV's code uses.
const ALL_MEMORY: [u32; 4] = [0, 0x8000_0000, u32::MAX, 0x8100_03ff];

fn test(node_type: u64, node: &[u32], origin: Point, direction: Point) -> [u32; 4] {
    let ray = Ray {
        extent: 10.0,
        origin,
        direction,
        inverse_direction: direction.map(f32::recip),
    };
    let load = |_, dwords: &mut [u32]| {
        dwords[..node.len()].copy_from_slice(node);
        Ok::<_, Unmodelled>(())
    };
    let unit = RayUnit::decode(ALL_MEMORY).unwrap();
    unit.intersect(node_type, &ray, load).unwrap()
}

#[test]
fn a_ray_through_a_shared_edge_or_vertex_hits_exactly_one_triangle() {
    let rim = [
        [1.0, 0.0],
        [1.0, 1.0],
        [0.0, 1.0],
        [-1.0, 0.5],
        [-1.0, 0.0],
        [0.0, -1.0],
        [0.75, -1.0],
    ];
    let on_slope = |[x, y]: [f32; 2]| [x, y, 2.0 + x / 4.0];
    let fan = (0..rim.len()).map(|index| {
        let vertices = [[0.0; 2], rim[index], rim[(index + 1) % rim.len()]].map(on_slope);
        Vec::from_iter(vertices.into_iter().flatten().map(f32::to_bits))
    });
    let fan: Vec<_> = fan.collect();
    for fraction in [0.0, 0.1, 0.5] {
        for aim in rim.map(|spoke| on_slope(spoke.map(|it| it * fraction))) {
            for direction in [[0.0, 0.0, 1.0], [0.3, -0.7, -1.0], [-2.0, 0.5, 1.0]] {
                let origin = std::array::from_fn(|axis| aim[axis] - direction[axis]);
                let distances = fan.iter().map(|node| {
                    let [distance, denominator, ..] = test(0, node, origin, direction);
                    f32::from_bits(distance) / f32::from_bits(denominator)
                });
                let hits: Vec<_> = distances.filter(|it| it.is_finite()).collect();
                let is_right = matches!(hits[..], [distance] if (distance - 1.0).abs() < 1e-5);
                assert!(is_right, "toward {aim:?} along {direction:?}: {hits:?}");
            }
        }
    }
}

#[test]
fn a_box_of_either_precision_gives_the_children_that_are_hit_nearest_first() {
    let ids = [8, 16, 24, 32];
    // The second lies past the ray's extent, and the ray runs within a face of the last.
    let corners = [
        [-1.0, -1.0, 5.0, 1.0, 1.0, 6.0],
        [-1.0, -1.0, 11.0, 1.0, 1.0, 12.0],
        [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0],
        [0.0, -1.0, 3.0, 1.0, 1.0, 3.0],
    ]
    .concat();
    let half = |number: f32| u32::from(half::f16::from_f32(number).to_bits());
    let halves = corners.chunks(2).map(|it| half(it[0]) | half(it[1]) << 16);
    let floats = corners.iter().map(|it| it.to_bits());
    for (node_type, bounds) in [(4, Vec::from_iter(halves)), (5, Vec::from_iter(floats))] {
        let node = [&ids[..], &bounds].concat();
        let hits = test(node_type, &node, [0.0; 3], [0.0, 0.0, 1.0]);
        assert_eq!(hits, [24, 32, 8, u32::MAX]);
    }
}
