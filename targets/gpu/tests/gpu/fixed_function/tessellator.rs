//! The tessellator, against the counts and the invariance rules of Vulkan's specification.

use shc_gpu::draw::{Domain, Spacing, Subdivision, Tessellated, Tessellator};

const SPACINGS: [Spacing; 3] = [
    Spacing::Equal,
    Spacing::FractionalOdd,
    Spacing::FractionalEven,
];

fn subdivide(domain: Domain, spacing: Spacing, outer: [f32; 4], inner: [f32; 2]) -> Subdivision {
    let output = match domain {
        Domain::Isolines => Tessellated::Lines,
        _ => Tessellated::Clockwise,
    };
    let tessellator = Tessellator {
        domain,
        spacing,
        output,
    };
    tessellator.subdivide(outer, inner)
}

/// The places along u of the vertices of one isoline.
fn cuts(spacing: Spacing, level: f32) -> Vec<f32> {
    let line = subdivide(Domain::Isolines, spacing, [1.0, level, 0.0, 0.0], [0.0; 2]);
    line.vertices.iter().map(|it| it[0]).collect()
}

#[test]
fn a_level_is_clamped_and_rounded_up() {
    let segments = |level| SPACINGS.map(|spacing| cuts(spacing, level).len() - 1);
    assert_eq!(segments(0.25), [1, 1, 2]);
    assert_eq!(segments(2.0), [2, 3, 2]);
    assert_eq!(segments(4.01), [5, 5, 6]);
    assert_eq!(segments(f32::INFINITY), [64, 63, 64]);
    assert_eq!(cuts(Spacing::Equal, 3.5), [0.0, 0.25, 0.5, 0.75, 1.0]);
    assert_eq!(
        cuts(Spacing::FractionalEven, 3.0),
        [0.0, 0.375, 0.5, 0.625, 1.0]
    );
    for level in [0.0, -1.0, f32::NAN] {
        let discarded = subdivide(
            Domain::Quads,
            Spacing::Equal,
            [2.0, 2.0, 2.0, level],
            [2.0; 2],
        );
        assert_eq!(discarded, Subdivision::default());
    }
}

#[test]
fn the_pieces_tile_the_domain_and_each_edge_follows_its_own_level() {
    let mut random = fastrand::Rng::with_seed(1);
    for turn in 0..240 {
        let spacing = SPACINGS[turn % 3];
        let domain = [Domain::Triangles, Domain::Quads][turn / 3 % 2];
        let mut level =
            || [1.0, 1.0 + random.f32() * 9.0, f32::from(random.u8(1..9))][random.usize(..3)];
        let (outer, inner) = ([(); 4].map(|()| level()), [(); 2].map(|()| level()));
        // An odd inner level of exactly 1 gives triangles without area, and has a test of its own.
        let inner = match spacing {
            Spacing::FractionalOdd => inner.map(|level| level.max(1f32.next_up())),
            _ => inner,
        };
        let mesh = subdivide(domain, spacing, outer, inner);
        let case = format!("{domain:?} {spacing:?} {outer:?} {inner:?}");

        let twice_area = |corners: &[u32; 3]| {
            let [a, b, c] = corners.map(|it| mesh.vertices[it as usize].map(f64::from));
            (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        };
        let areas: Vec<_> = mesh.primitives.iter().map(twice_area).collect();
        assert!(areas.iter().all(|&area| area > 0.0), "{case}");
        let is_quad = domain == Domain::Quads;
        assert_eq!(
            areas.iter().sum::<f64>(),
            if is_quad { 2.0 } else { 1.0 },
            "{case}"
        );

        let mut on_edges = 0;
        for (edge, &level) in outer[..domain.levels()[0]].iter().enumerate() {
            let along = |&[u, v]: &[f32; 2]| match edge {
                0 => (u == 0.0).then_some(v),
                1 => (v == 0.0).then_some(u),
                2 if !is_quad => (u == 1.0 - v).then_some(u),
                2 => (u == 1.0).then_some(v),
                _ => (v == 1.0).then_some(u),
            };
            let mut places: Vec<_> = mesh.vertices.iter().filter_map(along).collect();
            places.sort_by(f32::total_cmp);
            assert_eq!(places, cuts(spacing, level), "{case}");
            let mirrored: Vec<_> = places.iter().rev().map(|place| 1.0 - place).collect();
            assert_eq!(places, mirrored, "{case}");
            on_edges += places.len() - 1;
        }
        // Euler's formula holds only if no vertex is there twice, and none lies within an edge.
        assert_eq!(
            areas.len(),
            2 * mesh.vertices.len() - on_edges - 2,
            "{case}"
        );
    }
}

#[test]
fn the_diagonals_of_a_quad_meet_in_its_middle() {
    let mesh = subdivide(Domain::Quads, Spacing::Equal, [4.0; 4], [4.0; 2]);
    let corners = mesh.primitives.iter().flatten();
    let in_middle = corners.filter(|&&it| mesh.vertices[it as usize] == [0.5, 0.5]);
    assert_eq!(in_middle.count(), 8);
}

#[test]
fn an_odd_inner_level_of_1_leaves_no_vertex_within_the_patch() {
    let mesh = subdivide(Domain::Quads, Spacing::FractionalOdd, [3.0; 4], [1.0; 2]);
    let is_on_an_edge = |place: &[f32; 2]| place.iter().any(|&it| it == 0.0 || it == 1.0);
    assert!(mesh.vertices.iter().all(is_on_an_edge));
    // One for each segment of the outer and of the inner ring, and two within that.
    assert_eq!(mesh.primitives.len(), 12 + 4 + 2);
}
