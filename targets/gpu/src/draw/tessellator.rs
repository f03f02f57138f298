//! The tessellator: cuts a patch's domain into points, lines or triangles, by Vulkan's rules.
//!
//! Coordinates are whole multiples of 2^-22 until the end. So 1 - u is exact in a float, and two
//! patches that give an edge the same level cut it at the same places, from either end.

/// The greatest level.
pub const MAX_TESSELLATION_LEVEL: u32 = 64;

const ONE: u32 = 1 << 22;
/// No segment that has begun to grow is shorter, so that its ends stay apart.
const SHORTEST: f64 = (ONE >> 16) as f64;

/// How patches are cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tessellator {
    /// The shape that is cut.
    pub domain: Domain,
    /// How a level divides an edge.
    pub spacing: Spacing,
    /// What is made of the pieces.
    pub output: Tessellated,
}

/// The shape of a patch, in the coordinates u and v.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// Lines along u. The first outer level counts them, and the second divides each.
    Isolines,
    /// The outer levels are those of the edges u = 0, v = 0 and u + v = 1.
    Triangles,
    /// The outer levels are those of the edges u = 0, v = 0, u = 1 and v = 1.
    Quads,
}

impl Domain {
    /// How many outer and how many inner levels a patch has.
    pub fn levels(self) -> [usize; 2] {
        match self {
            Self::Isolines => [2, 0],
            Self::Triangles => [3, 1],
            Self::Quads => [4, 2],
        }
    }
}

/// How a level divides an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    /// Into segments of one length.
    Equal,
    /// Into an odd number, of which two shrink as the level falls.
    FractionalOdd,
    /// The same, with an even number.
    FractionalEven,
}

/// The primitives that the tessellator makes. A winding is that in a picture where v runs down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tessellated {
    /// One for each vertex.
    Points,
    /// The segments of isolines.
    Lines,
    /// Triangles.
    Clockwise,
    /// The same, turned over.
    CounterClockwise,
}

impl Tessellated {
    /// The vertices of each.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Clockwise | Self::CounterClockwise => 3,
        }
    }
}

/// What has become of one patch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subdivision {
    /// The u and v of each vertex.
    pub vertices: Vec<[f32; 2]>,
    /// Indices into those. A point or a line repeats its last.
    pub primitives: Vec<[u32; 3]>,
}

impl Tessellator {
    /// Cuts a patch that has these levels, of which the domain may need only the first. Nothing is
    /// left of one with an outer level that is not above 0.
    pub fn subdivide(self, outer: [f32; 4], inner: [f32; 2]) -> Subdivision {
        let mut mesh = Subdivision::default();
        let [outer_count, inner_count] = self.domain.levels();
        if !outer[..outer_count].iter().all(|&level| level > 0.0) {
            return mesh;
        }
        let edges = outer.map(|level| Edge::new(level, self.spacing));
        let inner = inner.map(|level| Edge::new(level, self.spacing));
        let mut all = edges[..outer_count].iter().chain(&inner[..inner_count]);
        let is_whole = all.all(|edge| edge.segments == 1);
        let inner = inner.map(|edge| edge.with_a_vertex_inside(self.spacing));
        match self.domain {
            Domain::Isolines => mesh.isolines(Edge::new(outer[0], Spacing::Equal), edges[1]),
            Domain::Triangles if is_whole => mesh.fan(&[[0, 0], [ONE, 0], [0, ONE]]),
            Domain::Quads if is_whole => mesh.fan(&[[0, 0], [ONE, 0], [ONE, ONE], [0, ONE]]),
            Domain::Triangles => mesh.triangle([edges[1], edges[2], edges[0]], inner[0]),
            Domain::Quads => mesh.quad([edges[1], edges[2], edges[3], edges[0]], inner),
        }
        match self.output {
            Tessellated::Points => {
                mesh.primitives = (0..mesh.vertices.len() as u32).map(|it| [it; 3]).collect();
            }
            Tessellated::CounterClockwise => {
                mesh.primitives.iter_mut().for_each(|it| it.swap(1, 2));
            }
            Tessellated::Lines | Tessellated::Clockwise => {}
        }
        mesh
    }
}

/// The division of an edge by one level.
#[derive(Clone, Copy)]
struct Edge {
    segments: u32,
    /// From 0 to 1, how far the two short segments have grown toward the length of the others.
    growth: f64,
}

impl Edge {
    fn new(level: f32, spacing: Spacing) -> Self {
        let (least, most, step) = match spacing {
            Spacing::Equal => (1, MAX_TESSELLATION_LEVEL, 1),
            Spacing::FractionalOdd => (1, MAX_TESSELLATION_LEVEL - 1, 2),
            Spacing::FractionalEven => (2, MAX_TESSELLATION_LEVEL, 2),
        };
        // A NaN gives the least.
        let level = f64::from(level).max(least.into()).min(most.into());
        let segments = least + (level.ceil() as u32 - least).next_multiple_of(step);
        let growth = match spacing {
            Spacing::Equal => 1.0,
            _ => 1.0 - (f64::from(segments) - level) / 2.0,
        };
        Self { segments, growth }
    }

    /// An inner level of 1 counts as a little more, unless all levels are 1. Fractional spacing
    /// gives the new segments no length, so the inner triangles still cover what the whole patch did.
    fn with_a_vertex_inside(self, spacing: Spacing) -> Self {
        match (self.segments, spacing) {
            (1, Spacing::FractionalOdd) => Self {
                segments: 3,
                growth: 0.0,
            },
            (1, _) => Self::new(2.0, spacing),
            _ => self,
        }
    }

    /// Where the vertex with this number lies, from 0 to `ONE`. The short segments are the nearest
    /// two on either side of the middle.
    fn place(self, number: u32) -> u32 {
        let count = self.segments;
        match (2 * number).cmp(&count) {
            std::cmp::Ordering::Greater => return ONE - self.place(count - number),
            std::cmp::Ordering::Equal => return ONE / 2,
            std::cmp::Ordering::Less if number == 0 => return 0,
            std::cmp::Ordering::Less => {}
        }
        let short = match self.growth > 0.0 {
            true => (self.growth * f64::from(ONE) / f64::from(count)).max(SHORTEST),
            false => 0.0,
        };
        let long = (f64::from(ONE) - 2.0 * short) / f64::from(count - 2);
        let has_passed_short = number == count / 2;
        let place = match has_passed_short {
            true => f64::from(number - 1) * long + short,
            false => f64::from(number) * long,
        };
        place.round() as u32
    }
}

/// A vertex on one side of a ring.
#[derive(Clone, Copy)]
struct Stop {
    vertex: u32,
    /// How far along that side of the patch it lies.
    along: u32,
}

/// The sides of a ring, clockwise. Each ends with the vertex that starts the next.
type Ring = Vec<Vec<Stop>>;

impl Subdivision {
    fn add(&mut self, place: [u32; 2]) -> u32 {
        self.vertices.push(place.map(|it| it as f32 / ONE as f32));
        self.vertices.len() as u32 - 1
    }

    fn isolines(&mut self, lines: Edge, each: Edge) {
        for line in 0..lines.segments {
            for number in 0..=each.segments {
                let vertex = self.add([each.place(number), lines.place(line)]);
                if number > 0 {
                    self.primitives.push([vertex - 1, vertex, vertex]);
                }
            }
        }
    }

    /// A patch that is not cut at all.
    fn fan(&mut self, corners: &[[u32; 2]]) {
        for &corner in corners {
            if let vertex @ 2.. = self.add(corner) {
                self.primitives.push([0, vertex - 1, vertex]);
            }
        }
    }

    /// Adds a ring whose sides each leave out `depth` vertices at either end of their edge. `place`
    /// gives the coordinates of what lies so far along a side.
    fn ring(&mut self, edges: &[Edge], depth: u32, place: impl Fn(usize, u32) -> [u32; 2]) -> Ring {
        let first = self.vertices.len() as u32;
        let length = |edge: &Edge| edge.segments - 2 * depth;
        let count = edges.iter().map(length).sum::<u32>();
        if count == 0 {
            self.add(place(0, ONE / 2));
        }
        let side = |(side, edge): (usize, &Edge)| {
            let start = self.vertices.len() as u32 - first;
            let stop = |step| Stop {
                vertex: first + (start + step) % count.max(1),
                along: edge.place(depth + step),
            };
            let stops: Vec<_> = (0..=length(edge)).map(stop).collect();
            for stop in &stops[..stops.len() - 1] {
                self.add(place(side, stop.along));
            }
            stops
        };
        edges.iter().enumerate().map(side).collect()
    }

    /// Fills the space between two rings. Each triangle has one segment of either, and those along
    /// a side depend on nothing but that side.
    fn stitch(&mut self, outer: &Ring, inner: &Ring) {
        for (outer, inner) in outer.iter().zip(inner) {
            let (mut outer, mut inner) = (&outer[..], &inner[..]);
            let next_middle = |rest: &[Stop]| rest.get(1).map(|next| rest[0].along + next.along);
            loop {
                let [from, to] = [outer[0].vertex, inner[0].vertex];
                let side = match (next_middle(outer), next_middle(inner)) {
                    (None, None) => break,
                    (Some(own), Some(other)) if own > other => &mut inner,
                    (None, _) => &mut inner,
                    (Some(_), _) => &mut outer,
                };
                *side = &side[1..];
                self.primitives.push([from, side[0].vertex, to]);
            }
        }
    }

    /// Concentric triangles. A vertex of each lies on the perpendicular through a vertex that the
    /// inner level would give the patch's edge.
    fn triangle(&mut self, edges: [Edge; 3], inner: Edge) {
        let at_inset = |inset: u32| {
            move |side: usize, along: u32| {
                let [behind, ahead, across] = [ONE - along - inset, along - inset, 2 * inset];
                [[ahead, across], [behind, ahead], [across, behind]][side]
            }
        };
        let mut outer = self.ring(&edges, 0, at_inset(0));
        for depth in 1..=inner.segments / 2 {
            let ring = self.ring(&[inner; 3], depth, at_inset(inner.place(depth) / 3));
            self.stitch(&outer, &ring);
            outer = ring;
        }
        if inner.segments % 2 == 1 {
            let corners = [0, 1, 2].map(|side| outer[side][0].vertex);
            self.primitives.push(corners);
        }
    }

    /// A grid of the inner levels, whose outermost cells give way to the outer edges. Each
    /// cell's diagonal points toward the middle, as the Khronos suite's pictures have it.
    fn quad(&mut self, edges: [Edge; 4], [columns, rows]: [Edge; 2]) {
        let outer = self.ring(&edges, 0, |side, along| {
            let back = ONE - along;
            [[along, 0], [ONE, along], [back, ONE], [0, back]][side]
        });
        let first = self.vertices.len() as u32;
        let [width, height] = [columns.segments, rows.segments];
        let vertex = |[column, row]: [u32; 2]| first + (row - 1) * (width - 1) + column - 1;
        for row in 1..height {
            for column in 1..width {
                let own = self.add([columns.place(column), rows.place(row)]);
                if row > 1 && column > 1 {
                    let above = vertex([column, row - 1]);
                    let (above_left, left) = (above - 1, own - 1);
                    let is_in_left_half = 2 * column <= width;
                    let is_in_top_half = 2 * row <= height;
                    self.primitives
                        .extend(match is_in_left_half == is_in_top_half {
                            true => [[above_left, above, own], [above_left, own, left]],
                            false => [[above_left, above, left], [above, own, left]],
                        });
                }
            }
        }
        let side = |side: usize| {
            let edge = [columns, rows][side % 2];
            let stop = |step| {
                let back = edge.segments - step;
                Stop {
                    vertex: vertex(
                        [[step, 1], [width - 1, step], [back, height - 1], [1, back]][side],
                    ),
                    along: edge.place(step),
                }
            };
            (1..edge.segments).map(stop).collect()
        };
        self.stitch(&outer, &(0..4).map(side).collect());
    }
}
