//! The words from which structures.h builds an acceleration structure.

use shc_rays::{Geometry, Primitives, Scene};

pub fn words(scene: Option<&Scene>) -> Vec<u32> {
    let Some(scene) = scene else { return vec![0] };
    let mut words = vec![1, scene.models.len() as u32];
    for model in &scene.models {
        words.push(model.len() as u32);
        words.extend(model.iter().flat_map(geometry_words));
    }
    words.push(scene.instances.len() as u32);
    for instance in &scene.instances {
        words.extend(instance.transform.0.into_iter().flatten().map(f32::to_bits));
        words.extend([
            instance.custom_index | u32::from(instance.mask) << 24,
            instance.table_offset | u32::from(instance.flags.0) << 24,
            instance.structure.map_or(0, |model| model as u32 + 1),
            0,
        ]);
    }
    words
}

fn geometry_words(geometry: &Geometry) -> Vec<u32> {
    const NO_DUPLICATE_ANY_HIT: u32 = 2;
    let (vulkan_type, count, points) = match &geometry.primitives {
        Primitives::Triangles(triangles) => (0, triangles.len(), triangles.concat()),
        Primitives::Boxes(boxes) => {
            let corners = boxes.iter().flat_map(|it| [it.min, it.max]);
            (1, boxes.len(), corners.collect())
        }
    };
    let flags = u32::from(geometry.is_opaque) | NO_DUPLICATE_ANY_HIT;
    let coordinates = points.into_iter().flatten().map(f32::to_bits);
    let header = [vulkan_type, flags, count as u32];
    header.into_iter().chain(coordinates).collect()
}
