//! Image ops in each of Mesa's spellings, and what the reader and the validator refuse of them.

use crate::support::*;
use shc_nir::*;

/// `%img` and `%smp` are descriptors and `%buf` that of a texel buffer; `%v2` to `%v4` are vectors.
fn with_descriptors(declarations: &str, body: &str) -> String {
    let values = "64 %800 = load_const (0x100)
        32x8 %img = @load_smem_amd (%800, %c0)
        32x4 %smp = @load_smem_amd (%800, %c4)
        32x2 %v2 = vec2 %lane, %own
        32x3 %v3 = vec3 %lane, %own, %lane
        32x4 %v4 = vec4 %lane, %own, %lane, %own";
    let text = shader(4, &format!("{values}\n{body}"));
    let names = [
        ("%img", "%801"),
        ("%smp", "%802"),
        ("%buf", "%802"),
        ("%v", "%81"),
    ];
    let text = names
        .into_iter()
        .fold(text, |text, (name, number)| text.replace(name, number));
    text.replace("impl main", &format!("{declarations}\nimpl main"))
}

fn declaring(types: &[&str]) -> String {
    let line = |ty| format!("decl_var uniform INTERP_MODE_NONE restrict {ty} name (~0, 0, 1)\n");
    types.iter().map(line).collect()
}

/// The dimension of each image op, and whether it has layers. Printing must keep them.
#[track_caller]
fn shapes(text: &str) -> Vec<(Dim, bool)> {
    let of = |shader: &Shader| -> Vec<_> {
        let ops = shader
            .main
            .values()
            .filter_map(|value| shader.main.image_op(value));
        ops.map(|(image, _)| (image.dim, image.is_array)).collect()
    };
    let shader = read(text);
    assert_eq!(of(&read(&shader.to_string())), of(&shader));
    of(&shader)
}

const SAMPLE: &str = "32x4 %1 = (float32)txl %img (texture_handle), %smp (sampler_handle), \
    %c0 (0.000000) (lod), COORD (coord), 0 (texture), 0 (sampler)";

#[test]
fn a_dimension_that_mesa_leaves_out_follows_from_operands_and_declarations() {
    let all = ["sampler2D", "usampler3D[4]", "texture2DMS", "samplerBuffer"];
    for (declared, op, shape) in [
        (&all[..], SAMPLE.replace("COORD", "%v2"), (Dim::D2, false)),
        (&all, SAMPLE.replace("COORD", "%v3"), (Dim::D3, false)),
        (
            &["sampler2DArray"],
            SAMPLE.replace("COORD", "%v3"),
            (Dim::D2, true),
        ),
        (
            &["samplerCube"],
            SAMPLE.replace("COORD", "%v3"),
            (Dim::Cube, false),
        ),
        (
            &["sampler2DArray"],
            SAMPLE.replace("COORD", "%v3") + ", 2D",
            (Dim::D2, true),
        ),
        // On gfx900 a row has become a rectangle.
        (
            &["sampler1DArray"],
            SAMPLE.replace("COORD", "%v3"),
            (Dim::D2, true),
        ),
        (
            &["sampler3D", "sampler2DArray"],
            SAMPLE.replace("COORD", "%v2 (offset), %v3"),
            (Dim::D2, true),
        ),
        (
            &all,
            "32x4 %1 = (int32)txf %buf (texture_handle), %own (coord), %c0 (0x0) (lod)".into(),
            (Dim::Buffer, false),
        ),
        (
            &all,
            "32 %1 = (uint32)fragment_mask_fetch_amd %img (texture_handle), %v2 (coord)".into(),
            (Dim::Multisampled, false),
        ),
    ] {
        assert_eq!(
            shapes(&with_descriptors(&declaring(declared), &op)),
            [shape],
            "{op}"
        );
    }
}

#[test]
fn an_ambiguous_dimension_is_asked_of_the_descriptor() {
    let body = format!(
        "1 %5 = ieq %lane, %c0\nif %5 {{\nblock b1:\n{}\n}} else {{\nblock b2:\n}}\n\
         32x4 %2 = phi b1: %1, b2: %v4",
        SAMPLE.replace("COORD", "%v3")
    );
    let text = with_descriptors(&declaring(&["sampler3D", "sampler2DArray"]), &body);
    assert_eq!(shapes(&text), [(Dim::D3, false), (Dim::D2, true)]);
    let printed = read(&text).to_string();
    let has = |op: &str, constant| {
        printed
            .lines()
            .any(|line| line.contains(op) && line.ends_with(constant))
    };
    assert!(has("ushr", "(0x1c)") && has("ieq", "(0xa)"), "{printed}");
}

#[test]
fn the_padding_of_an_intrinsic_is_dropped() {
    let shader = read(&with_descriptors(
        "",
        "32x5 %1 = @bindless_image_sparse_load (%img, %v4, %c1, %c2) (image_dim=2D, \
         image_array=true, format=r8_sint, access=restrict|readonly, dest_type=int32)",
    ));
    let last = shader.main.values().last().unwrap();
    let (image, operands) = shader.main.image_op(last).unwrap();
    assert!(image.is_sparse && image.kind == TexelKind::Int);
    assert!(image.access.contains(Access::REORDERABLE));
    assert_eq!(shader.main[operands.coord.unwrap()].ty, Type::vector(32, 3));
    assert_eq!(operands.sample, None);
    assert_eq!(shader.main.constant(operands.lod.unwrap()), Some(2));
}

#[test]
fn mesa_26_loads_a_texel_as_a_buffer() {
    let load = "32x2 %1 = »@load_buffer_amd (%buf, %c0, %c0, %lane) (base=0, mem_modes=image, \
        access=uses-format-amd|speculatable, align_mul=4, align_offset=0, dest_type=float32)";
    let text = with_descriptors("", load);
    assert_eq!(shapes(&text.replace('»', "")), [(Dim::Buffer, false)]);
    let with_offset = text.replace("%900, %910", "%904, %910");
    assert_refused(&with_offset, "only to load a whole texel");
    let without_format = text.replace("uses-format-amd|", "").replace('»', "");
    assert!(parse(&without_format).is_err());
}

#[test]
fn faults_of_image_ops_are_named() {
    let start = "(float32)txl %img (texture_handle), %smp (sampler_handle)";
    for (body, cause) in [
        (
            "»32x4 %1 = START, %v2 (coord), 2D",
            "needs the operand `lod`",
        ),
        (
            "»32x4 %1 = START, %v2 (coord), %c0 (lod), 3D",
            "`coord` has type 32x2, not 32x3",
        ),
        (
            "»32x4 %1 = START, %v2 (coord), %c0 (lod), %c0 (bias), 2D",
            "no operand `bias`",
        ),
        (
            "»32x4 %1 = START, %v2 (coord), %c0 (lod), %c0 (comparator), 2D",
            "cannot give 4 comp",
        ),
        (
            "»32x4 %1 = START, %v2 (coord), %c0 (lod), 2D-MSAA",
            "no image of dimension 2D-MSAA",
        ),
        (
            "32x4 %1 = START, %v2 (coord), %c0 (»projector)",
            "unsupported operand `projector`",
        ),
        ("32x4 %1 = START, %v2 (coord), %v2 (»coord)", "given twice"),
        (
            "32x4 %1 = START, %v2 (coord), »Rect",
            "a dimension such as `2D`",
        ),
        (
            "32x4 %1 = START, %v2 (coord), »implicit lod",
            "any level but the first",
        ),
        (
            "32x4 %1 = »(float32)txf %out (texture_handle), %v3 (coord)",
            "do not tell the image's dim",
        ),
        ("»32 %1 = @ddx (%own)", "no `derivative_group:`"),
        (
            "32x4 %1 = @bindless_image_load (%img, %v2, none, none) »(image_dim=2D)",
            "needs the attribute `dest_type`",
        ),
        (
            "»@bindless_image_store (%img, %own, none, %v4, none) (image_dim=Buf, src_type=int32)",
            "the image has type 32x8, not 32 or 32x4",
        ),
    ] {
        assert_refused(&with_descriptors("", &body.replace("START", start)), cause);
    }
    let odd = shader(4, "").replace("impl", "derivative_group: 1\nimpl");
    assert_refused(&format!("»{odd}"), "even width and height");
}
