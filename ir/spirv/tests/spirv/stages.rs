//! Graphics shaders: where each scalar of their interfaces lies, and how they discard.

use crate::assembler::{assemble, bytes};
use crate::kernel::{assert_refused, read};
use shc_abi::ShaderStage;
use shc_nir::{Attrs, DepthLayout, Flags, Function, Op, Properties, Shader, Value};
use shc_spirv::Options;

const TYPES: &str = "%void = OpTypeVoid
    %function = OpTypeFunction %void
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %half = OpTypeFloat 16
    %float = OpTypeFloat 32
    %double = OpTypeFloat 64
    %ivec2 = OpTypeVector %int 2
    %vec2 = OpTypeVector %float 2
    %vec3 = OpTypeVector %float 3
    %vec4 = OpTypeVector %float 4
    %dvec3 = OpTypeVector %double 3
    %0 = OpConstant %int 0
    %1 = OpConstant %int 1
    %2 = OpConstant %int 2
    %3 = OpConstant %int 3
    %zero = OpConstant %float 0
    %floats2 = OpTypeArray %float %2
    %floats3 = OpTypeArray %float %3
    %in_float = OpTypePointer Input %float
    %out_float = OpTypePointer Output %float";

#[derive(Clone, Copy)]
pub struct Module {
    model: &'static str,
    /// Execution modes and decorations of types.
    head: &'static str,
    types: &'static str,
    /// A line each: the class, the name, the type, and then decorations with commas between them.
    variables: &'static str,
    body: &'static str,
    functions: &'static str,
}

const VERTEX: Module = Module {
    model: "Vertex",
    head: "",
    types: "",
    variables: "",
    body: "",
    functions: "",
};

const FRAGMENT: Module = Module {
    model: "Fragment",
    ..VERTEX
};

impl Module {
    fn text(&self) -> String {
        let mut interface = String::new();
        let mut decorations = String::new();
        let mut variables = String::new();
        for line in self.variables.lines() {
            let [class, name, ty, rest] = line.trim().splitn(4, ' ').collect::<Vec<_>>()[..] else {
                panic!("`{line}` is no variable")
            };
            interface += &format!(" {name}");
            for decoration in rest.split(',') {
                decorations += &format!("OpDecorate {name} {decoration}\n");
            }
            variables += &format!("{name}_pointer = OpTypePointer {class} {ty}\n");
            variables += &format!("{name} = OpVariable {name}_pointer {class}\n");
        }
        let Self {
            model,
            head,
            types,
            body,
            functions,
            ..
        } = self;
        format!(
            "%glsl = OpExtInstImport \"GLSL.std.450\"
            OpMemoryModel Logical GLSL450
            OpEntryPoint {model} %main \"main\" {interface}
            {head}\n{decorations}{TYPES}\n{types}\n{variables}
            %main = OpFunction %void 0 %function
            %start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n{functions}"
        )
    }

    pub fn words(&self) -> Vec<u32> {
        assemble(&self.text())
    }

    fn read(&self) -> Shader {
        read(&self.words(), &Options::default()).unwrap()
    }
}

/// A value as a formula. An input or an output is its location, less Mesa's prefix, and a letter.
fn formula(function: &Function, value: Value) -> String {
    let inst = &function[value];
    let args = function.args(value).iter();
    let args: Vec<_> = args.map(|&arg| formula(function, arg)).collect();
    let letter = |component: u8| char::from(b"xyzw"[usize::from(component)]);
    let name = match inst.attrs {
        Attrs::Constant(bits) => return bits.get().to_string(),
        Attrs::Swizzle(swizzle) => return format!("{}.{}", args[0], letter(swizzle.get(0))),
        Attrs::Io(io) => {
            let location = io.location.to_string();
            let short = location.splitn(3, '_').last().unwrap();
            format!("{short}.{}", letter(io.component))
        }
        Attrs::Barycentric(weighting) => {
            let point = inst.op.name().trim_start_matches("load_barycentric_");
            format!("{weighting:?} {point}")
        }
        _ => inst.op.name().trim_start_matches("load_").to_owned(),
    };
    let exact = if inst.flags.contains(Flags::EXACT) {
        "!"
    } else {
        ""
    };
    match inst.op {
        Op::StoreOutput => format!("{name} = {}", args[0]),
        _ if args.is_empty() => name,
        _ => format!("{name}{exact}({})", args.join(", ")),
    }
}

/// The formulas of the stores and the kills, in order.
fn effects(shader: &Shader) -> Vec<String> {
    let main = &shader.main;
    let values = main.values();
    let effects = values.filter(|&value| main[value].op.is(Properties::EFFECT));
    effects.map(|value| formula(main, value)).collect()
}

fn declared(list: &[shc_nir::Declared]) -> String {
    let entries: Vec<_> = list.iter().map(ToString::to_string).collect();
    entries.join(" ")
}

const BLOCK: Module = Module {
    head: "OpMemberDecorate %block 2 Location 9
        OpMemberDecorate %block 2 Component 3",
    types: "%mat2 = OpTypeMatrix %vec2 2
        %block = OpTypeStruct %mat2 %dvec3 %half %floats2
        %out_double = OpTypePointer Output %double",
    variables: "Input %pair %floats2 Location 4, Component 2
        Input %wide %dvec3 Location 0
        Output %out %block Location 1",
    body: "%p = OpAccessChain %in_float %pair %1
        %x = OpLoad %float %p
        %column = OpAccessChain %out_float %out %0 %1 %1
        OpStore %column %x
        %last = OpAccessChain %out_float %out %3 %1
        OpStore %last %x
        %all = OpLoad %dvec3 %wide
        %z = OpCompositeExtract %double %all 2
        %y = OpAccessChain %out_double %out %1 %1
        OpStore %y %z",
    ..VERTEX
};

#[test]
fn members_columns_and_elements_take_locations_in_turn() {
    let shader = BLOCK.read();
    assert_eq!(
        declared(&shader.info.inputs),
        "0.xyzw:float64 1.xy:float64 4.z:float32 5.z:float32"
    );
    assert_eq!(
        declared(&shader.info.outputs),
        "1.xy:float32 2.xy:float32 3.xyzw:float64 4.xy:float64 9.w:float16 10.x:float32 11.x:float32"
    );
    assert_eq!(
        effects(&shader),
        [
            "VAR2.y = GENERIC5.z",
            "VAR3.z = GENERIC1.x",
            "VAR3.w = GENERIC1.y",
            "VAR11.x = GENERIC5.z"
        ]
    );
}

const DISTANCES: Module = Module {
    head: "OpMemberDecorate %block 0 BuiltIn PointSize
        OpMemberDecorate %block 1 BuiltIn CullDistance
        OpMemberDecorate %block 2 BuiltIn ClipDistance",
    types: "%block = OpTypeStruct %float %floats2 %floats3",
    variables: "Input %index %int BuiltIn VertexIndex
        Output %layer %int BuiltIn Layer
        Output %out %block RelaxedPrecision",
    body: "%i = OpLoad %int %index
        OpStore %layer %i
        %cull = OpAccessChain %out_float %out %1 %1
        OpStore %cull %zero
        %clip = OpAccessChain %out_float %out %2 %2
        OpStore %clip %zero",
    ..VERTEX
};

#[test]
fn cull_distances_follow_clip_distances_and_what_is_not_written_is_not_stored() {
    let shader = DISTANCES.read();
    assert_eq!(shader.info.clip_distances, 3);
    assert_eq!(shader.info.cull_distances, 2);
    assert_eq!(
        effects(&shader),
        [
            "LAYER.x = iadd(vertex_id_zero_base, first_vertex)",
            "CLIP_DIST1.x = 0",
            "CLIP_DIST0.z = 0"
        ]
    );
}

const INVARIANT: Module = Module {
    variables: "Input %in %float Location 0
        Output %fixed %float Location 0, Invariant
        Output %free %float Location 1",
    body: "%x = OpLoad %float %in
        %square = OpFMul %float %x %x
        %sum = OpFAdd %float %square %zero
        OpStore %fixed %sum
        %other = OpFAdd %float %square %x
        OpStore %free %other",
    ..VERTEX
};

#[test]
fn only_what_an_invariant_output_needs_is_exact() {
    assert_eq!(
        effects(&INVARIANT.read()),
        [
            "VAR0.x = fadd!(fmul!(GENERIC0.x, GENERIC0.x), 0)",
            "VAR1.x = fadd(fmul!(GENERIC0.x, GENERIC0.x), GENERIC0.x)"
        ]
    );
}

const INVARIANT_PRODUCT: Module = Module {
    variables: "Input %in %vec2 Location 0
        Output %fixed %float Location 0, Invariant",
    body: "%v = OpLoad %vec2 %in
        %square = OpDot %float %v %v
        OpStore %fixed %square",
    ..VERTEX
};

#[test]
fn an_invariant_product_is_fused_and_starts_at_its_last_term() {
    assert_eq!(
        effects(&INVARIANT_PRODUCT.read()),
        ["VAR0.x = ffma!(GENERIC0.x, GENERIC0.x, fmul!(GENERIC0.y, GENERIC0.y))"]
    );
}

const INTERPOLATED: Module = Module {
    head: "OpExecutionMode %main OriginUpperLeft
        OpExecutionMode %main DepthLess",
    variables: "Input %a %float Location 0, Centroid, NoPerspective
        Input %b %floats2 Location 1, Sample
        Input %i %int Location 3, Flat
        Input %corners %floats3 Location 4, PerVertexKHR
        Output %first %vec2 Location 0
        Output %second %float Location 0, Index 1
        Output %depth %float BuiltIn FragDepth",
    body: "%x = OpLoad %float %a
        %n = OpLoad %int %i
        %y = OpExtInst %float %glsl InterpolateAtSample %a %n
        %both = OpCompositeConstruct %vec2 %x %y
        OpStore %first %both
        %p = OpAccessChain %in_float %b %n
        %z = OpLoad %float %p
        OpStore %second %z
        %q = OpAccessChain %in_float %corners %2
        %w = OpLoad %float %q
        OpStore %depth %w",
    ..FRAGMENT
};

#[test]
fn each_input_is_interpolated_as_it_is_declared() {
    let shader = INTERPOLATED.read();
    assert!(shader.info.fragment.sample_shading);
    assert_eq!(shader.info.fragment.depth_layout, DepthLayout::Less);
    assert_eq!(
        effects(&shader),
        [
            "DATA0.x = VAR0.x(Linear centroid)",
            "DATA0.y = VAR0.x(Linear at_sample(VAR3.x))",
            "DUAL_SRC_BLEND.x = bcsel(ieq(VAR3.x, 1), VAR2.x(Perspective sample), VAR1.x(Perspective sample))",
            "DEPTH.x = VAR4.x(2)"
        ]
    );
}

const ATTACHMENT: Module = Module {
    types: "%image = OpTypeImage %float DimSubpassData 0 0 0 2 Unknown
        %origin = OpConstantNull %ivec2",
    variables: "UniformConstant %attachment %image Binding 0
        Output %out %float Location 0",
    body: "%handle = OpLoad %image %attachment
        %texel = OpImageRead %vec4 %handle %origin
        %green = OpCompositeExtract %float %texel 1
        OpStore %out %green",
    ..FRAGMENT
};

#[test]
fn an_input_attachment_is_fetched_at_the_fragments_pixel_and_layer() {
    assert_eq!(
        effects(&ATTACHMENT.read()),
        [
            "DATA0.x = txf(vulkan_resource_index(0), vec(f2i(frag_coord.x), f2i(frag_coord.y), layer_id)).y"
        ]
    );
}

/// A callee discards, and the caller then takes a derivative.
const DISCARD: Module = Module {
    variables: "Input %front %bool BuiltIn FrontFacing
        Output %out %float Location 0",
    body: "%call = OpFunctionCall %void %discard
        %change = OpDPdx %float %zero
        OpStore %out %zero",
    functions: "%discard = OpFunction %void 0 %function
        %top = OpLabel
        %is_front = OpLoad %bool %front
        OpSelectionMerge %merge 0
        OpBranchConditional %is_front %then %merge
        %then = OpLabel
        OpKill
        %merge = OpLabel
        OpReturn
        OpFunctionEnd",
    ..FRAGMENT
};

#[test]
fn a_kill_demotes_only_where_derivatives_need_the_lane() {
    let kill = |from: &str, to: &str| {
        let words = assemble(&DISCARD.text().replace(from, to));
        effects(&read(&words, &Options::default()).unwrap()).remove(0)
    };
    assert_eq!(kill("OpKill", "OpKill"), "demote");
    assert_eq!(kill("OpKill", "OpTerminateInvocation"), "terminate");
    assert_eq!(kill("OpDPdx", "OpFNegate"), "terminate");
    let demote = "OpDemoteToHelperInvocation\nOpBranch %merge";
    assert_eq!(kill("OpKill", demote), "demote");
    let call = "%call = OpFunctionCall %void %discard";
    let in_loop = format!(
        "OpBranch %header\n%header = OpLabel\n{call}\n%again = OpIsHelperInvocationEXT %bool
        OpLoopMerge %after %header None\nOpBranchConditional %again %header %after\n%after = OpLabel"
    );
    assert_eq!(kill(call, &in_loop), "terminate");
}

#[test]
fn the_stage_chooses_among_entry_points_of_one_name() {
    let both = "OpEntryPoint Fragment %main \"main\"\nOpEntryPoint Vertex";
    let words = assemble(&VERTEX.text().replace("OpEntryPoint Vertex", both));
    let with = |stage| Options {
        stage,
        ..Options::default()
    };
    for stage in [ShaderStage::Vertex, ShaderStage::Fragment] {
        let shader = read(&words, &with(Some(stage))).unwrap();
        assert_eq!(shader.info.shader_stage, stage);
    }
    assert_refused(&bytes(&words), &with(None), "the stage must be given");
    let compute = with(Some(ShaderStage::Compute));
    assert_refused(&bytes(&words), &compute, "not a compute shader");
}

#[test]
fn an_interface_that_cannot_be_is_refused() {
    for (module, from, to, cause) in [
        (BLOCK, "Location 9", "Location 31", "needs location 32"),
        (
            BLOCK,
            "Component 3",
            "Component 4",
            "does not fit at Component 4",
        ),
        (BLOCK, "%wide Location 0", "%wide Flat", "has no Location"),
        (
            BLOCK,
            "\"main\"  %pair",
            "\"main\"",
            "not in the entry point's interface",
        ),
        (
            BLOCK,
            "%wide %out",
            "%wide",
            "not in the entry point's interface",
        ),
        (
            DISTANCES,
            "VertexIndex",
            "SampleId",
            "SampleId is not supported in a vertex",
        ),
        (
            DISTANCES,
            "BuiltIn Layer",
            "BuiltIn FragDepth",
            "as an output of a vertex",
        ),
        (
            INTERPOLATED,
            "Location 0\nOpDecorate %second",
            "Location 1\nOpDecorate %second",
            "limit of 1 ",
        ),
        (
            INTERPOLATED,
            "OriginUpperLeft",
            "PixelInterlockOrderedEXT",
            "PixelInterlockOrderedEXT",
        ),
        (
            ATTACHMENT,
            "Fragment",
            "Vertex",
            "only a fragment shader has input attachments",
        ),
    ] {
        let text = module.text();
        assert!(text.contains(from), "{from}");
        let words = assemble(&text.replace(from, to));
        assert_refused(&bytes(&words), &Options::default(), cause);
    }
}

pub const MODULES: [Module; 6] = [
    BLOCK,
    DISTANCES,
    INVARIANT,
    INTERPOLATED,
    ATTACHMENT,
    DISCARD,
];

const CONTROL: Module = Module {
    model: "TessellationControl",
    head: "OpExecutionMode %main OutputVertices 3",
    types: "%pair = OpTypeArray %vec3 %2
        %pairs = OpTypeArray %pair %3",
    variables: "Input %id %int BuiltIn InvocationId
        Input %points %pairs Location 4
        Output %shared %floats2 Location 1, Patch",
    body: "%i = OpLoad %int %id
        %p = OpAccessChain %in_float %points %2 %i %1
        %x = OpLoad %float %p
        %q = OpAccessChain %out_float %shared %1
        OpStore %q %x
        OpControlBarrier %2 %2 %0",
    ..VERTEX
};

#[test]
fn an_index_into_a_vertex_counts_components_and_a_barrier_orders_the_outputs() {
    let shader = CONTROL.read();
    assert_eq!(shader.info.tessellation.output_points, Some(3));
    assert_eq!(
        effects(&shader),
        ["PATCH2.x(VAR4.y(2, ishl(invocation_id, 2)), 0)", "barrier"]
    );
    let attrs = || shader.main.values().map(|value| shader.main[value].attrs);
    assert!(attrs().any(|it| matches!(it, Attrs::Io(io) if io.reach == 5)));
    assert!(attrs().any(|it| matches!(it, Attrs::Barrier(it) if it.shared && it.release)));
}

/// It writes its cull distance before its clip distances, and never the second of those.
const GEOMETRY: Module = Module {
    model: "Geometry",
    head: "OpExecutionMode %main InputPoints
        OpExecutionMode %main OutputPoints
        OpExecutionMode %main OutputVertices 2",
    variables: "Output %clip %floats2 BuiltIn ClipDistance
        Output %cull %floats2 BuiltIn CullDistance",
    body: "%culls = OpAccessChain %out_float %cull %0
        OpStore %culls %zero
        OpEmitVertex
        %clips = OpAccessChain %out_float %clip %0
        OpStore %clips %zero
        OpEmitStreamVertex %0",
    ..VERTEX
};

#[test]
fn every_emitted_vertex_has_its_distances_in_the_same_places() {
    let expected = [
        "CLIP_DIST0.y = 0",
        "emit_vertex",
        "CLIP_DIST0.x = 0",
        "CLIP_DIST0.y = 0",
        "emit_vertex",
    ];
    assert_eq!(effects(&GEOMETRY.read()), expected);
}

#[test]
fn streams_and_transform_feedback_are_refused() {
    for (old, new, cause) in [
        ("StreamVertex %0", "StreamVertex %1", "geometry streams"),
        ("OutputVertices 2", "Xfb", "transform feedback"),
        ("OutputVertices 2", "OutputVertices 257", "at most 256"),
        ("OutputPoints", "InputLines", "its output primitive"),
    ] {
        let words = assemble(&GEOMETRY.text().replace(old, new));
        let message = read(&words, &Options::default()).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}
