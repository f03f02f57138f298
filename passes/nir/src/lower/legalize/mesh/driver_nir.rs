//! The interface of a mesh shader that RADV has lowered, as far as its instructions and its header
//! show it. An `interface:` line overrules all of this.

use super::shape_of;
use crate::analysis::Liveness;
use crate::lower::legalize::vertex::{PARAMETER_BYTES, distance_masks};
use shc_abi::{ArgKind, MAX_LOCATIONS, MAX_PARAMETERS, Producer, Varying};
use shc_abi::{VertexBuiltIns, VertexInterface, VertexLaunch};
use shc_isa::{Config, Generation};
use shc_nir::*;

/// `parameters` is how many the exports or the stores to the attribute ring show.
pub fn interface_of(
    shader: &Shader,
    live: &Liveness,
    config: Config,
    parameters: usize,
) -> Result<VertexInterface, String> {
    let info = &shader.info;
    let args = info.args.as_deref().unwrap_or_default();
    let mut shape = shape_of(info, config);
    let mut positions = 0;
    let mut stores_first_parameter = false;
    for value in shader.main.values().filter(|&value| live.is_live(value)) {
        match shader.main[value].attrs {
            Attrs::Export(export) if export.target == Export::PRIMITIVE => {
                shape.has_destinations = export.write_mask & 0b10 != 0;
            }
            Attrs::Export(export) if export.target < Export::PRIMITIVE => {
                positions = positions.max(u32::from(export.target + 1 - Export::POSITION));
            }
            Attrs::Memory(memory) if shader.main[value].op == Op::StoreBufferAmd => {
                stores_first_parameter |= memory.base < PARAMETER_BYTES as i32;
            }
            // Of the group's facts, RADV reads only its place in the scratch ring.
            Attrs::Arg { index, .. } => {
                let kind = args.get(index as usize).map(|arg| arg.kind);
                shape.uses_scratch_ring |= kind == Some(ArgKind::GroupInfo);
            }
            _ => {}
        }
    }

    let writes = |location| info.outputs_written.contains(&location);
    let is_written = |&varying: &Varying| writes(Location::Varying(varying));
    let distances = [Varying::Distances(0), Varying::Distances(1)];
    let [low, high] = distances.map(|vector| 0xf * u8::from(is_written(&vector)));
    let [clip, cull] = distance_masks(info);
    let mut interface = VertexInterface {
        producer: Producer::Mesh(shape),
        launch: VertexLaunch::Ngg,
        clip_mask: clip & (low | high << 4),
        cull_mask: cull & (low | high << 4),
        ..VertexInterface::default()
    };
    (interface.built_ins).set(VertexBuiltIns::POINT_SIZE, writes(Location::PointSize));
    if positions > 0 && positions != interface.positions() {
        return Err(format!(
            "the header does not say what this shader's {positions} position exports hold; add an `interface:` line"
        ));
    }

    // RADV numbers the locations of the vertices, then the distances if the fragment shader reads
    // them, and then the outputs of the primitives. Those include a layer that the shader writes.
    let locations = (0..MAX_LOCATIONS as u8).map(Varying::Location);
    let (own, of_vertices): (Vec<_>, Vec<_>) =
        (locations.filter(is_written)).partition(|&it| info.per_primitive.contains(it));
    let written =
        |varyings: &[Varying]| Vec::from_iter(varyings.iter().copied().filter(is_written));
    let routings = [
        written(&[Varying::PrimitiveId, Varying::Layer, Varying::Viewport]),
        written(&[Varying::PrimitiveId, Varying::Viewport]),
    ];
    let mut readings = [0, 2, 1].into_iter().flat_map(|vectors| {
        let first = [of_vertices.clone(), written(&distances[..vectors])].concat();
        (routings.each_ref()).map(|routing| (first.clone(), [&routing[..], &own].concat()))
    });
    let has_ring = config.info().generation >= Generation::Gfx11;
    let fits = |(first, last): &(Vec<_>, Vec<_>)| {
        // In the attribute ring, a primitive's parameters leave room for at least one of a vertex.
        // Before it, RADV has no export for the layer's.
        let least = usize::from(has_ring && !last.is_empty() && !stores_first_parameter);
        let unseen = usize::from(!has_ring && last.last() == Some(&Varying::Layer));
        first.len().max(least) + last.len() == parameters + unseen
    };
    let unknown = || {
        (
            vec![Varying::Unknown; parameters.min(MAX_PARAMETERS)],
            Vec::new(),
        )
    };
    let (first, last) = readings.find(fits).unwrap_or_else(unknown);
    interface.primitive_parameters = last.len() as u8;
    interface.parameters = [first, last].concat();
    Ok(interface)
}
