//! Vertex fetch, against a decoding on the host that goes by a format's name alone.

use super::*;
use half::f16;
use pretty_assertions::assert_eq;
use shc::{InputRate, Robustness, UnmatchedInputs, VertexAttribute};
use shc_texture::VertexFormat;

const ONE: u32 = 1f32.to_bits();
const R32_UINT: u32 = 98;
const RG32_UINT: u32 = 101;

fn is_integer(format: VertexFormat) -> bool {
    format.to_string().contains("INT") || is_wide(format)
}

fn is_wide(format: VertexFormat) -> bool {
    format.to_string().starts_with("R64")
}

/// What a shader reads of an attribute: four dwords, or for 64-bit channels two of each.
fn decode(format: VertexFormat, bytes: &[u8]) -> Vec<u32> {
    let name = format.to_string();
    let parts: Vec<_> = name.split('_').collect();
    if is_wide(format) {
        return crate::words(&bytes[..8 * parts[0].matches("64").count()]);
    }
    let letters = parts[0].matches(char::is_alphabetic);
    let widths = parts[0].split(char::is_alphabetic).skip(1);
    let mut fields: Vec<(&str, u32)> = letters.zip(widths.map(|it| it.parse().unwrap())).collect();
    if name.ends_with("PACK32") {
        fields.reverse();
    }
    let mut bits = u128::from_le_bytes(bytes[..16].try_into().unwrap());
    let mut channels = vec![0, 0, 0, if is_integer(format) { 1 } else { ONE }];
    for (letter, width) in fields {
        let most = u32::MAX >> (32 - width);
        let unsigned = bits as u32 & most;
        let signed = (unsigned << (32 - width)) as i32 >> (32 - width);
        channels["RGBA".find(letter).unwrap()] = match (parts[1], width) {
            ("UINT", _) | ("SFLOAT", 32) => unsigned,
            ("SINT", _) => signed as u32,
            ("UNORM", _) => (unsigned as f32 / most as f32).to_bits(),
            ("SNORM", _) => (signed as f32 / (most / 2) as f32).max(-1.0).to_bits(),
            ("USCALED", _) => (unsigned as f32).to_bits(),
            ("SSCALED", _) => (signed as f32).to_bits(),
            ("SFLOAT", _) => f16::from_bits(unsigned as u16).to_f32().to_bits(),
            _ => f16::from_bits((unsigned << (15 - width)) as u16)
                .to_f32()
                .to_bits(),
        };
        bits >>= width;
    }
    channels
}

/// An attribute, and a bit for each of its dwords that the shader reads.
#[derive(Clone, Copy)]
struct Case {
    format: VertexFormat,
    offset: u32,
    read: u8,
}

impl Case {
    fn dwords(self) -> impl Iterator<Item = usize> {
        let count = decode(self.format, &[0; 32]).len();
        (0..count).filter(move |dword| self.read >> dword & 1 != 0)
    }
}

/// Up to 16 attributes of one buffer, at every other location, are copied to the same outputs.
fn check(config: Config, cases: &[Case], alignment: u32, skew: usize, rng: &mut fastrand::Rng) {
    const VERTICES: u32 = 3;
    const STRIDE: u32 = 80;
    let mut vertex = Text::new("VERTEX");
    let mut attributes = Vec::new();
    // For each case and dword, the parameter and the component that it goes to.
    let mut outputs = Vec::new();
    let mut locations = Vec::new();
    for (case, first) in cases.iter().zip((0..).step_by(2)) {
        let number = case.format.to_vulkan() as u32;
        let mut attribute = VertexAttribute::new(first as u32, 0, number, case.offset);
        attribute.buffer_alignment = alignment;
        attributes.push(attribute);
        let ty = if is_integer(case.format) {
            "uint32"
        } else {
            "float32"
        };
        for dword in case.dwords() {
            let location = first + dword / 4;
            let value = vertex.load(&format!("VERT_ATTRIB_GENERIC{location}"), dword % 4, ty);
            vertex.store(
                &format!("VARYING_SLOT_VAR{location}"),
                dword % 4,
                ty,
                &value,
            );
            locations.push(location);
            locations.dedup();
            outputs.push((case, dword, locations.len() - 1));
        }
    }
    let mut state = GraphicsState::new();
    state.attributes = Some(attributes);
    let mut trial = Trial::new(config, state);
    let bytes = Vec::from_iter((0..STRIDE * VERTICES).map(|_| rng.u8(..)));
    trial.add_buffer(&bytes, STRIDE, skew);

    let geometry = trial.shade(&vertex, 1, &points((0..VERTICES).map(|vertex| (vertex, 0))));
    for index in 0..VERTICES as usize {
        for &(&Case { format, offset, .. }, dword, parameter) in &outputs {
            let expected =
                decode(format, &bytes[index * STRIDE as usize + offset as usize..])[dword];
            let found = parameters(&geometry, index)[parameter][dword % 4];
            let is_nan = |bits| !is_integer(format) && f32::from_bits(bits).is_nan();
            assert!(
                found == expected || is_nan(found) && is_nan(expected),
                "{config}: dword {dword} of {format} at {skew} + {offset} is {found:#x}, not {expected:#x}"
            );
        }
    }
}

/// gfx900 has its own rule for alignment, and so takes every shader. The others take turns.
fn check_all(cases: &[Case], alignment: u32, skew: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let [gfx900, later @ ..] = chips();
    for (cases, config) in cases.chunks(16).zip(later.into_iter().cycle()) {
        check(gfx900, cases, alignment, skew, &mut rng);
        check(config, cases, alignment, skew, &mut rng);
    }
}

#[test]
fn every_format_is_fetched_at_every_alignment() {
    assert_eq!(VertexFormat::all().count(), 107);
    let at_offsets = |format| {
        [0, 1, 2, 3, 4, 6].map(|offset| Case {
            format,
            offset,
            read: 0xff,
        })
    };
    check_all(
        &Vec::from_iter(VertexFormat::all().flat_map(at_offsets)),
        16,
        0,
    );
}

#[test]
fn any_of_the_channels_can_be_fetched_alone() {
    let mut rng = fastrand::Rng::with_seed(2);
    let cases = VertexFormat::all()
        .chain(VertexFormat::all())
        .map(|format| Case {
            format,
            offset: rng.u32(..20),
            read: rng.u8(..),
        });
    check_all(&Vec::from_iter(cases), 8, 8);
}

#[test]
fn a_buffer_may_be_aligned_only_as_its_channels_are() {
    for skew in [1, 2, 4] {
        let formats = VertexFormat::all().filter(|format| format.alignment() == skew);
        let cases = formats.map(|format| Case {
            format,
            offset: 8,
            read: 0xff,
        });
        check_all(&Vec::from_iter(cases), 1, skew as usize);
    }
}

/// Copies x of each of the first locations to a component of one output.
fn copying(count: usize) -> Text {
    let mut vertex = Text::new("VERTEX");
    for location in 0..count {
        let value = vertex.load(&format!("VERT_ATTRIB_GENERIC{location}"), 0, "uint32");
        vertex.store("VARYING_SLOT_VAR0", location, "uint32", &value);
    }
    vertex
}

/// The dwords 0, 1, 2 and so on.
fn counting(dwords: u32) -> Vec<u8> {
    (0..dwords).flat_map(u32::to_le_bytes).collect()
}

#[test]
fn each_rate_picks_its_element() {
    let instanced = [1, 3, 0].map(|divisor| InputRate::Instance { divisor });
    let rates = [InputRate::Vertex].into_iter().chain(instanced);
    let attributes = rates.zip(0..).map(|(rate, location)| {
        let mut attribute = VertexAttribute::new(location, location, R32_UINT, 0);
        attribute.rate = rate;
        attribute
    });
    let mut state = GraphicsState::new();
    state.attributes = Some(attributes.collect());
    for config in chips() {
        let mut trial = Trial::new(config, state.clone());
        (0..4).for_each(|_| trial.add_buffer(&counting(64), 4, 0));
        trial.bindings.base_vertex = 20;
        trial.bindings.first_instance = 10;
        let geometry = trial.shade(&copying(4), 1, &points([(5, 0), (6, 2), (7, 8)]));
        assert_eq!(
            [0, 1, 2].map(|point| parameters(&geometry, point)[0]),
            [[25, 10, 10, 10], [26, 12, 10, 10], [27, 18, 12, 10]],
            "{config}"
        );
    }
}

#[test]
fn an_offset_may_pass_what_an_instruction_holds() {
    let mut state = GraphicsState::new();
    let attributes = [(0, 4092), (1, 4096), (2, 20000)];
    state.attributes = Some(
        attributes
            .map(|(at, offset)| VertexAttribute::new(at, 0, R32_UINT, offset))
            .into(),
    );
    for config in chips() {
        let mut trial = Trial::new(config, state.clone());
        trial.add_buffer(&counting(6000), 8, 0);
        let geometry = trial.shade(&copying(3), 1, &points([(1, 0)]));
        assert_eq!(
            parameters(&geometry, 0)[0][..3],
            [1025, 1026, 5002],
            "{config}"
        );
    }
}

#[test]
fn without_a_state_the_declared_locations_lie_end_to_end() {
    let mut vertex = Text::new("VERTEX");
    vertex.header += "declared_inputs: 0.xyz:float32 2.xy:uint32 5.x:uint32\n";
    for (location, component, output) in [(2, 1, 0), (5, 0, 1)] {
        let value = vertex.load(
            &format!("VERT_ATTRIB_GENERIC{location}"),
            component,
            "uint32",
        );
        vertex.store("VARYING_SLOT_VAR0", output, "uint32", &value);
    }
    let mut trial = Trial::new(Config::default(), GraphicsState::new());
    trial.add_buffer(&counting(12), 24, 0);
    let geometry = trial.shade(&vertex, 1, &points([(1, 0)]));
    assert_eq!(parameters(&geometry, 0)[0][..2], [10, 11]);
}

#[test]
fn a_16_bit_input_is_narrowed() {
    let [halves, bytes] =
        ["R16G16_SFLOAT", "R8_SINT"].map(|name| VertexFormat::from_name(name).unwrap());
    let mut state = GraphicsState::new();
    state.attributes = Some(vec![
        VertexAttribute::new(0, 0, halves.to_vulkan() as u32, 0),
        VertexAttribute::new(1, 0, bytes.to_vulkan() as u32, 4),
    ]);
    let mut vertex = Text::new("VERTEX");
    let inputs = [
        (0, 1, "float16"),
        (0, 3, "float16"),
        (1, 0, "int16"),
        (1, 3, "int16"),
    ];
    for (output, (location, component, ty)) in inputs.into_iter().enumerate() {
        let value = vertex.load(&format!("VERT_ATTRIB_GENERIC{location}"), component, ty);
        vertex.store("VARYING_SLOT_VAR0", output, ty, &value);
    }
    for config in chips() {
        let mut trial = Trial::new(config, state.clone());
        trial.add_buffer(&[0, 0, 0x55, 0xc1, 0xfe, 0], 6, 0);
        let geometry = trial.shade(&vertex, 1, &points([(0, 0)]));
        let halves = parameters(&geometry, 0)[0].map(|dword| dword as u16);
        assert_eq!(halves, [0xc155, 0x3c00, 0xfffe, 1], "{config}");
    }
}

#[test]
fn with_robustness_each_attribute_ends_where_its_own_descriptor_says() {
    let mut state = GraphicsState::new();
    state.attributes = Some(vec![
        VertexAttribute::new(0, 7, R32_UINT, 0),
        VertexAttribute::new(1, 7, RG32_UINT, 4),
    ]);
    for config in chips() {
        let mut trial = Trial::new(config, state.clone());
        trial.options.convention.robustness = Robustness::BufferAccess2;
        // The buffer has 20 bytes: two vertices' first attributes, but only one's second.
        trial.add_buffer(&counting(5), 12, 0);
        trial.add_buffer(&counting(5), 12, 0);
        trial.bindings.vertex_buffers[1].bytes = 12;
        let geometry = trial.shade(&copying(2), 1, &points([(0, 0), (1, 0), (2, 0)]));
        let found = [0, 1, 2].map(|point| &parameters(&geometry, point)[0][..2]);
        assert_eq!(found, [[0, 1], [3, 0], [0, 0]], "{config}");
    }
}

#[test]
fn an_attribute_that_cannot_be_fetched_is_named() {
    const RGBA8_SRGB: u32 = 43;
    let mut trial = Trial::new(Config::default(), GraphicsState::new());
    trial.options.state.attributes = Some(vec![VertexAttribute::new(0, 0, RGBA8_SRGB, 0)]);
    assert!(
        trial
            .refusal(&copying(1))
            .contains("location 0 has format R8G8B8A8_SRGB")
    );

    trial.options.state.attributes = Some(vec![VertexAttribute::new(0, 0, R32_UINT, 0)]);
    assert!(
        trial
            .refusal(&copying(2))
            .contains("reads location 1, for which the state has no")
    );
    trial.options.state.unmatched_inputs = UnmatchedInputs::Undefined;
    assert!(trial.compile(&[&copying(2)]).is_ok());
}
