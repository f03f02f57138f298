//! The descriptor sets that both stages of a pipeline read.

use super::{Text, Trial, chips};
use shc::{Compiler, GraphicsState, Input, StageInput};
use shc_gpu::BoundBuffer;
use shc_gpu::draw::{AssembledPrimitive, Facet, Quad, Rasterised};

/// A stage that writes the first dword of a buffer to an output.
fn copying(stage: &str, binding: u32, output: &str) -> String {
    let mut text = Text::new(stage);
    let zero = text.constant(0);
    let index =
        format!("@vulkan_resource_index ({zero}) (desc_set=0, binding={binding}, desc_type=SSBO)");
    let buffer = text.value("32", &index);
    let value = text.value(
        "32",
        &format!("@load_ssbo ({buffer}, {zero}) (align_mul=4, align_offset=0)"),
    );
    let kind = if stage == "VERTEX" {
        "float32"
    } else {
        "uint32"
    };
    text.store(output, 0, kind, &value);
    text.finish()
}

#[test]
fn a_pipeline_lays_out_the_bindings_of_both_stages_together() {
    let mut trial = Trial::new(chips()[2], GraphicsState::new());
    for (binding, value) in [(0, 2f32.to_bits()), (1, 77)] {
        trial.bindings.resources.buffers.push(BoundBuffer {
            set: 0,
            binding,
            address: trial.memory.upload(&value.to_le_bytes()).unwrap(),
            bytes: 4,
        });
    }
    let texts = [
        copying("VERTEX", 0, "VARYING_SLOT_POS"),
        copying("FRAGMENT", 1, "FRAG_RESULT_DATA0"),
    ];
    let inputs = texts.each_ref().map(|text| StageInput {
        input: Input::NirText(text),
        options: &trial.options,
    });
    let pipeline = Compiler::new().compile_pipeline(&inputs).unwrap();
    let mut colour = 0;
    trial.run(&pipeline, |stages| {
        let geometry = stages.shade_vertices(1, &[AssembledPrimitive::default()])?;
        assert_eq!(geometry.vertices[0].position[0], 2.0);
        let rasterised = Rasterised {
            geometry: &geometry,
            facets: &[Facet::default()],
            quads: &[Quad {
                coverage: [1; 4],
                ..Quad::default()
            }],
            sample_positions: &[[0.5; 2]],
        };
        stages.shade_quads(&rasterised, &mut |_, shaded| {
            colour = shaded.fragments[0].colours[0][0]
        })
    });
    assert_eq!(colour, 77);
}
