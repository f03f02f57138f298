//! Random scenes for the shader of closest-hit.amber. The expected values come from testing every
//! ray against every triangle, with no tree.

use super::settings;
use crate::corpora::scripts;
use crate::{failures_of, is_full, read};
use fastrand::Rng;
use std::array::from_fn;
use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

type Vector = [f64; 3];

/// The volume that three vectors span.
fn determinant([a, b, c]: [Vector; 3]) -> f64 {
    let term =
        |x: usize| a[x] * (b[(x + 1) % 3] * c[(x + 2) % 3] - b[(x + 2) % 3] * c[(x + 1) % 3]);
    (0..3).map(term).sum()
}

/// Solves `origin + t * direction = a + i * (b - a) + j * (c - a)` by Cramer's rule.
fn distance_to([a, b, c]: [Vector; 3], origin: Vector, direction: Vector) -> Option<f64> {
    let to_a = |point: Vector| from_fn(|axis| a[axis] - point[axis]);
    let columns = [direction, to_a(b), to_a(c)];
    let [t, i, j] = from_fn(|unknown| {
        let mut replaced = columns;
        replaced[unknown] = to_a(origin);
        determinant(replaced) / determinant(columns)
    });
    (i >= 0.0 && j >= 0.0 && i + j <= 1.0).then_some(t)
}

fn spaced<T: Display>(numbers: impl IntoIterator<Item = T>) -> String {
    let words: Vec<_> = numbers.into_iter().map(|it| it.to_string()).collect();
    words.join(" ")
}

struct Size {
    /// In each of a model's two geometries, of which the first is opaque.
    triangles: usize,
    instances: usize,
    rays: usize,
}

/// A triangle in the world, with the number that the shader gives it.
struct Placed {
    vertices: [Vector; 3],
    name: usize,
    stops_rays: bool,
}

fn source() -> PathBuf {
    let mut paths = scripts("rays", false).into_iter();
    paths.find(|it| it.ends_with("closest-hit.amber")).unwrap()
}

/// Each coordinate is a float, and lies within `reach` of the centre's.
fn near(rng: &mut Rng, centre: Vector, reach: f64) -> Vector {
    centre.map(|it| f64::from((it + reach * (2.0 * rng.f64() - 1.0)) as f32))
}

/// Writes the structures, and gives their triangles.
fn scene(rng: &mut Rng, size: &Size, text: &mut String) -> Vec<Placed> {
    let geometries: [Vec<[Vector; 3]>; 2] = from_fn(|_| {
        let triangle = |_| {
            let centre = near(rng, [0.0; 3], 1.0);
            from_fn(|_| near(rng, centre, 0.6))
        };
        (0..size.triangles).map(triangle).collect()
    });
    *text += "ACCELERATION_STRUCTURE BOTTOM_LEVEL model\n";
    for (triangles, flags) in geometries.iter().zip(["OPAQUE", "0"]) {
        let numbers = spaced(triangles.iter().flatten().flatten());
        writeln!(text, "GEOMETRY TRIANGLES FLAGS {flags}\n{numbers}\nEND").unwrap();
    }
    *text += "END\nACCELERATION_STRUCTURE TOP_LEVEL scene\n";
    let mut world = Vec::new();
    for instance in 0..size.instances {
        let rows: [Vector; 3] = from_fn(|row| near(rng, from_fn(|at| (at == row).into()), 0.3));
        let shift = near(rng, [0.0; 3], 1.5);
        let numbers = spaced((0..3).flat_map(|row| rows[row].into_iter().chain([shift[row]])));
        writeln!(
            text,
            "BOTTOM_LEVEL_INSTANCE model TRANSFORM {numbers} END END"
        )
        .unwrap();
        let moved = |point: Vector| {
            from_fn(|row| (0..3).fold(shift[row], |sum, at| sum + rows[row][at] * point[at]))
        };
        for (geometry, triangles) in geometries.iter().enumerate() {
            world.extend(triangles.iter().enumerate().map(|(index, it)| Placed {
                vertices: it.map(moved),
                name: 1 + index + 10_000 * geometry + 100_000 * instance,
                stops_rays: geometry == 0 || index % 2 == 0,
            }));
        }
    }
    *text += "END\n";
    world
}

fn script(seed: u64, size: &Size) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = read(&source());
    text.truncate(text.find("ACCELERATION_STRUCTURE").unwrap());
    let world = scene(&mut rng, size, &mut text);
    let (mut rays, mut hits, mut distances) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..size.rays {
        let origin = near(&mut rng, [0.0; 3], 3.0);
        let [a, b, c] = world[rng.usize(..world.len())].vertices;
        let to_centre = from_fn(|axis| (a[axis] + b[axis] + c[axis]) / 3.0 - origin[axis]);
        let direction = near(&mut rng, to_centre, 0.1);
        let interval = [0.0, 0.5][rng.usize(..2)]..[1.0, 50.0][rng.usize(..2)];
        rays.extend(origin.into_iter().chain([interval.start]));
        rays.extend(direction.into_iter().chain([interval.end]));
        let met = world.iter().filter_map(|triangle| {
            let distance = distance_to(triangle.vertices, origin, direction)?;
            interval.contains(&distance).then_some((distance, triangle))
        });
        let met: Vec<_> = met.collect();
        let stopping = met.iter().filter(|(_, triangle)| triangle.stops_rays);
        let nearest = stopping.min_by(|a, b| a.0.total_cmp(&b.0));
        hits.push(nearest.map_or(0, |(_, triangle)| triangle.name));
        hits.push(met.iter().map(|(_, triangle)| triangle.name).sum());
        distances.push(nearest.map_or(-1.0, |&(distance, _)| distance as f32));
    }
    assert!(distances.iter().filter(|&&it| it > 0.0).count() > size.rays / 4);
    let count = size.rays;
    let [rays, hits, distances] = [spaced(rays), spaced(hits), spaced(distances)];
    text + &format!(
        "BUFFER rays DATA_TYPE float DATA {rays} END
        BUFFER hits DATA_TYPE vec2<uint32> SIZE {count} FILL 0
        BUFFER distances DATA_TYPE float SIZE {count} FILL 0
        PIPELINE compute main
          ATTACH main
          BIND ACCELERATION_STRUCTURE scene DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER rays AS storage DESCRIPTOR_SET 0 BINDING 1
          BIND BUFFER hits AS storage DESCRIPTOR_SET 0 BINDING 2
          BIND BUFFER distances AS storage DESCRIPTOR_SET 0 BINDING 3
        END
        RUN main {} 1 1
        EXPECT hits IDX 0 EQ {hits}
        EXPECT distances IDX 0 TOLERANCE 0.001 EQ {distances}\n",
        count.div_ceil(32)
    )
}

/// Writes a script with its source into a folder. Its trees have eight levels together.
pub fn script_in(folder: &Path) -> PathBuf {
    let size = Size {
        triangles: 150,
        instances: 18,
        rays: 8,
    };
    let path = folder.join("deep.amber");
    std::fs::write(&path, script(0, &size)).unwrap();
    std::fs::copy(source().with_extension("comp"), path.with_extension("comp")).unwrap();
    path
}

#[test]
fn rays_hit_what_a_search_of_every_triangle_finds() {
    let settings = settings();
    for seed in 0..if is_full() { 24 } else { 3 } {
        let size = Size {
            triangles: [40, 3, 9][seed % 3],
            instances: [2, 21, 6][seed % 3],
            rays: 24,
        };
        let setting = settings[seed * 5 % settings.len()];
        let name = format!("scene {seed}");
        let failures = failures_of(&name, &script(seed as u64, &size), &[setting]);
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}
