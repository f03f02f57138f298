//! The statements for images and samplers. What shaders make of them is tested by corpora/images.

use crate::refusals::assert_refused;
use crate::{ADD, failures, passes, run_on};
use pretty_assertions::assert_eq;
use shc_amber::{Engine, Script};
use shc_isa::{Config, Target};

/// Four pixels, in the order blue, green, red and alpha.
const PICTURE: &str = "IMAGE picture FORMAT B8G8R8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 DATA
    0 0 255 255  0 0 255 128
    10 20 30 40  0 0 254 255
END
RUN add 1 1 1
";

#[test]
fn a_rectangle_is_compared_by_its_colour() {
    passes(&format!(
        "{PICTURE}EXPECT picture IDX 0 0 SIZE 2 1 EQ_RGB 255 0 0
        EXPECT picture IDX 0 1 EQ_RGBA 30 20 10 40
        EXPECT picture IDX 1 0 SIZE 1 2 EQ_RGB 255 0 0 TOLERANCE 1%
        EXPECT picture IDX 8 EQ 10 20 30 40"
    ));
    assert_eq!(
        failures(&format!(
            "{PICTURE}EXPECT picture IDX 0 0 SIZE 2 2 EQ_RGBA 255 0 0 255"
        )),
        ["`picture` holds 255 0 0 128 at pixel 1, 0, expected 255 0 0 255; wrong pixels: 3"]
    );
}

#[test]
fn a_copy_gives_its_shape_to_a_buffer_that_has_only_a_format() {
    passes(&format!(
        "{PICTURE}BUFFER copy FORMAT B8G8R8A8_UNORM\nCOPY picture TO copy
        EXPECT copy IDX 0 1 SIZE 1 1 EQ_RGB 30 20 10"
    ));
}

#[test]
fn histograms_ignore_the_order_of_pixels() {
    let compare = |other: &str, limit: f64| {
        failures(&format!(
            "BUFFER a DATA_TYPE R8G8B8A8_UNORM DATA 0 1 2 3  64 5 6 7 END
            BUFFER b DATA_TYPE R8G8B8A8_UNORM DATA {other} END
            RUN add 1 1 1\nEXPECT a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE {limit}"
        ))
    };
    assert_eq!(compare("64 5 6 7  0 1 2 3", 0.0), [""; 0]);
    // Half of the pixels move by a quarter of the range.
    assert_eq!(
        compare("0 1 2 3  0 5 6 7", 0.1),
        ["the histograms of `a` and `b` are 0.125 apart, over 0.1"]
    );
}

#[test]
fn levels_follow_each_other_and_come_back_from_the_device() {
    passes(
        "IMAGE all DATA_TYPE uint8 MIP_LEVELS 3 LAYERS 2 DIM_2D WIDTH 5 HEIGHT 2 SERIES_FROM 0 INC_BY 1
        IMAGE first DATA_TYPE int16 MIP_LEVELS 2 DIM_1D WIDTH 2 DATA -1 -2 END
        DERIVE_PIPELINE p FROM add
        BIND BUFFER all AS storage_image DESCRIPTOR_SET 1 BINDING 0 BASE_MIP_LEVEL 1
        END
        RUN p 1 1 1
        EXPECT all IDX 18 EQ 18 19 20 21 22 23 24 25
        EXPECT first IDX 0 EQ -1 -2 0",
    );
}

#[test]
fn what_a_chip_lacks_is_skipped() {
    let skipped = |target, image: &str| {
        let text = format!(
            "{ADD}IMAGE i DATA_TYPE float {image}\nDERIVE_PIPELINE p FROM add
            BIND BUFFER i AS sampled_image DESCRIPTOR_SET 1 BINDING 0\nEND
            RUN p 1 1 1\nEXPECT words IDX 0 EQ 10"
        );
        let report = run_on(Config::new(target, 64).unwrap(), Engine::Simulator, &text);
        report.skipped.map(|reason| reason.message)
    };
    assert_eq!(skipped(Target::Gfx900, "WIDTH 1 SAMPLES 8"), None);
    assert_eq!(
        skipped(Target::Gfx900, "WIDTH 1 SAMPLES 16").unwrap(),
        "gfx900 has no images of over 8 samples"
    );
    assert_eq!(
        skipped(Target::Gfx942, "WIDTH 1").unwrap(),
        "gfx942 has no image instructions"
    );
}

#[test]
fn images_and_samplers_that_cannot_be_are_refused() {
    assert_refused(&[
        ("IMAGE ^i FORMAT R8_UINT", "needs a WIDTH"),
        ("IMAGE ^i WIDTH 1", "needs a FORMAT"),
        (
            "IMAGE i FORMAT ^ETC2_R8G8B8_UNORM_BLOCK",
            "a format that the chips have",
        ),
        ("IMAGE i DATA_TYPE ^vec3<float>", "no format has this type"),
        ("IMAGE ^i FORMAT R8_UINT WIDTH 0", "width must be from 1"),
        (
            "IMAGE ^i FORMAT R8_UINT WIDTH 4 MIP_LEVELS 4",
            "from 1 to 3",
        ),
        ("IMAGE i FORMAT R8_UINT WIDTH 4 SAMPLES ^3", "power of two"),
        (
            "^IMAGE i FORMAT R8_UINT WIDTH 4 DATA 1 2 END",
            "has 2 values",
        ),
        (
            "^IMAGE i FORMAT R8_UINT WIDTH 1 HEIGHT 16384 LAYERS 2048",
            "over the limit",
        ),
        ("SAMPLER s MAG_FILTER ^cubic", "one of nearest, linear"),
        ("SAMPLER s MIN_LOD ^nan", "a LOD"),
        ("SAMPLER ^s MIN_LOD 2", "below MIN_LOD"),
        ("BUFFER b FORMAT R8_UINT\nEXPECT ^b IDX 0 EQ 1", "no size"),
        (
            "BUFFER b FORMAT R8_UINT\nCOPY words TO ^b",
            "another format",
        ),
        (
            "EXPECT words IDX 0 ^0 SIZE 1 1 EQ_RGBA 0 0 0 0",
            "no pixels",
        ),
        (
            "EXPECT words ^EQ_HISTOGRAM_EMD_BUFFER words",
            "four channels",
        ),
    ]);
    let outside = format!("{PICTURE}EXPECT picture IDX 1 ^0 SIZE 2 1 EQ_RGB 0 0 0");
    assert_refused(&[(&outside, "has 2 by 2")]);
}

const IMAGES: &str = "IMAGE i FORMAT R8G8B8A8_SRGB MIP_LEVELS 2 LAYERS 7 DIM_2D WIDTH 2 HEIGHT 2
IMAGE volume DATA_TYPE float DIM_3D WIDTH 2 DEPTH 3\nSAMPLER s\n";

#[test]
fn views_that_cannot_be_are_refused() {
    for (what, options, cause) in [
        ("words AS ^sampled_image", "", "no image"),
        (
            "i AS ^uniform_texel_buffer",
            "FORMAT D32_SFLOAT",
            "no texel buffer",
        ),
        ("i AS ^storage_image", "", "can be stored"),
        ("i AS ^sampled_image", "VIEW 3d", "cannot be seen as 3d"),
        (
            "i AS ^sampled_image",
            "VIEW cube_array",
            "cannot have 7 layers",
        ),
        (
            "i AS ^sampled_image",
            "VIEW cube BASE_LAYER 2",
            "layers 2 to 8",
        ),
        ("i AS ^sampled_image", "BASE_MIP_LEVEL 2", "levels 2 to 3"),
        (
            "i AS ^sampled_image",
            "FORMAT R8_UINT",
            "the size of R8_UINT",
        ),
        ("i AS sampled_image", "SWIZZLE ^rgb", "four of"),
        (
            "volume AS ^sampled_image",
            "LAYERS 2",
            "as 2d or as storage",
        ),
        (
            "i AS combined_image_sampler SAMPLER ^t",
            "",
            "no sampler named",
        ),
    ] {
        let bind =
            format!("{IMAGES}IN_PIPELINE BIND BUFFER {what} DESCRIPTOR_SET 0 BINDING 1 {options}");
        assert_refused(&[(&bind, cause)]);
    }
    let both = format!(
        "{IMAGES}^IN_PIPELINE BIND BUFFER i AS sampled_image DESCRIPTOR_SET 0 BINDING 1
        BIND BUFFER i AS storage DESCRIPTOR_SET 0 BINDING 2\nEND"
    );
    assert_refused(&[(&both, "both as an image and as a buffer")]);
}

#[test]
fn any_other_number_or_keyword_ends_in_a_result_or_a_message() {
    let statements = "IMAGE i FORMAT R16G16_UINT MIP_LEVELS 2 LAYERS 6 SAMPLES 1 DIM_2D WIDTH 2 HEIGHT 2 DEPTH 1 FILL 3
        SAMPLER s MIN_LOD 0 MAX_LOD 1 LOD_BIAS 2
        DERIVE_PIPELINE p FROM add
        BIND BUFFER i AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 1 BINDING 0 VIEW cube \
            BASE_MIP_LEVEL 0 MIP_LEVELS 1 BASE_LAYER 0 LAYERS 6 FORMAT R32_UINT
        END
        RUN p 1 1 1
        EXPECT i IDX 0 0 SIZE 1 1 EQ_RGB 3 3 0";
    let others = "0 1 2 7 4294967295 -1 NULL DIM_1D DIM_3D 2d 3d BC1_RGB_SRGB_BLOCK R64_SINT D16_UNORM R8_SRGB \
        R32G32B32_SFLOAT X8_D24_UNORM_PACK32 storage_image";
    let words: Vec<_> = statements.split(' ').filter(|it| !it.is_empty()).collect();
    let mut passed = 0;
    for place in 0..words.len() {
        for other in others.split(' ') {
            let mut changed = words.clone();
            changed[place] = other;
            let text = format!("{ADD}{}", changed.join(" "));
            if let Ok(script) = Script::parse(&text) {
                passed += usize::from(script.run(Config::default(), &Default::default()).passed());
            }
        }
    }
    assert!(passed > 20, "only {passed} passed");
}

#[test]
fn an_engine_that_passes_only_buffers_skips_a_script_with_images() {
    let text = include_str!("../../../../corpora/images/explicit-lod.amber");
    let script = shc_amber::Script::parse(text).unwrap();
    for engine in [
        shc_amber::Engine::InterpreterLowered,
        shc_amber::Engine::CodeObject { preload: false },
    ] {
        let mut options = shc_amber::Options::default();
        options.engine = engine;
        let reason = script.run(Default::default(), &options).skipped.unwrap();
        assert!(reason.message.contains("takes only buffers"), "{reason}");
    }
}
