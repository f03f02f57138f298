//! Bad and unsupported input is refused with its cause and its place.

use crate::assembler::{assemble, bytes};
use crate::kernel::{Kernel, assert_refused};
use shc_spirv::{Options, Reader};
use spirv::Op;

/// Checks that the refusal points at an instruction with this opcode.
#[track_caller]
fn refused_at(text: &str, op: Op, cause: &str) {
    let words = assemble(text);
    let word = assert_refused(&bytes(&words), &Options::default(), cause);
    assert_eq!(Op::from_u32(words[word] & 0xffff), Some(op));
}

#[test]
fn what_is_no_module() {
    let options = Options::default();
    assert_refused(b"", &options, "empty");
    assert_refused(
        b"#version 450\r\nvoid main() {}\r\n",
        &options,
        "glslangValidator",
    );
    assert_refused(b"\x7fELF\0\0\0\0", &options, "magic number");
    let mut words = Kernel::PLAIN.words();
    words[1] = 0x1_0700;
    assert_eq!(assert_refused(&bytes(&words), &options, "SPIR-V 1.7"), 1);
}

#[test]
fn every_truncation() {
    let (module, options) = (bytes(&Kernel::PLAIN.words()), Options::default());
    for length in 1..module.len() {
        assert!(assert_refused(&module[..length], &options, "") <= length / 4);
    }
    for length in [12, 22, 24, module.len() - 4] {
        assert_refused(&module[..length], &options, "truncated");
    }
}

#[test]
fn entry_points_that_cannot_run() {
    let text = Kernel::PLAIN.text();
    refused_at(
        &text.replace("GLCompute", "RayGenerationKHR"),
        Op::EntryPoint,
        "`main` is a RayGeneration",
    );
    refused_at(
        &text.replace("OpEntryPoint", "; "),
        Op::Decorate,
        "no entry point",
    );
    refused_at(
        &text.replace("OpExecutionMode", "; "),
        Op::EntryPoint,
        "no workgroup size",
    );
    refused_at(
        &text.replace("LocalSize 32 1 1", "LocalSize 32 33 1"),
        Op::EntryPoint,
        "1 to 1024 invocations",
    );
    refused_at(
        &text.replace("Capability Shader", "Capability Kernel"),
        Op::Capability,
        "OpenCL",
    );
    let two = text.replace(r#""main""#, "\"one\"\nOpEntryPoint GLCompute %main \"two\"");
    refused_at(&two, Op::EntryPoint, "must be named: `one`, `two`");
    let options = Options {
        entry: Some("other"),
        ..Options::default()
    };
    assert_refused(
        &bytes(&assemble(&text)),
        &options,
        "no entry point `other`, only `main`",
    );
}

#[test]
fn images_that_vulkan_lacks_by_name_and_only_if_used() {
    for (ty, cause) in [
        (
            "OpTypeImage %f32 DimRect 0 0 0 2 Rgba32f",
            "DimRect, Arrayed 0 and MS 0",
        ),
        (
            "OpTypeImage %f32 Dim3D 0 1 0 1 Unknown",
            "Dim3D, Arrayed 1 and MS 0",
        ),
        (
            "OpTypeImage %f64 Dim2D 0 0 0 1 Unknown",
            "images of float64",
        ),
    ] {
        let globals = &format!(
            "%opaque = {ty}
            %to_opaque = OpTypePointer UniformConstant %opaque
            %thing = OpVariable %to_opaque UniformConstant"
        );
        let unused = Kernel {
            globals,
            ..Kernel::PLAIN
        };
        Reader::default()
            .read(&bytes(&unused.words()), &Options::default())
            .unwrap();
        let used = Kernel {
            body: "%loaded = OpLoad %opaque %thing",
            ..unused
        };
        refused_at(
            &used.text(),
            Op::Variable,
            &format!("{cause} are not supported"),
        );
    }
}

#[test]
fn bad_instructions() {
    let diamond =
        "OpSelectionMerge %join None\nOpBranchConditional %is_less %arm %join\n%arm = OpLabel
        %inner = OpIAdd %u64 %a %b\nOpBranch %join\n%join = OpLabel\n%result = OpNot %u64 %inner";
    let unmerged = "OpBranchConditional %is_less %left %right\n%left = OpLabel\nOpBranch %join\n%right = OpLabel
        OpBranch %join\n%join = OpLabel";
    let cases = [
        ("%result = OpIAdd %u64 %a %id", Op::IAdd, "wrong size"),
        ("%result = OpFAdd %u64 %a %b", Op::FAdd, "wrong type"),
        (
            "%result = OpIAdd %u64 %a",
            Op::IAdd,
            "2 operands are needed",
        ),
        ("%result = OpNot %u64 %nothing", Op::Not, "is not defined"),
        (
            "%result = OpCompositeExtract %u64 %inputs 4",
            Op::CompositeExtract,
            "no part 4",
        ),
        (
            "%result = OpReadClockKHR %u64 %u32_3",
            Op::ReadClockKHR,
            "OpReadClockKHR is not supported",
        ),
        (
            "%result = OpExtInst %f32 %glsl InterpolateAtCentroid %a",
            Op::ExtInst,
            "InterpolateAtCentroid",
        ),
        (
            "OpEmitVertex",
            Op::EmitVertex,
            "belongs to geometry shaders",
        ),
        (
            "OpKill\n%after = OpLabel",
            Op::Kill,
            "belongs to fragment shaders",
        ),
        (
            "%call = OpFunctionCall %void %main",
            Op::FunctionCall,
            "recursive",
        ),
        ("OpStore %id_input %ids", Op::Store, "cannot be written"),
        (diamond, Op::Not, "does not dominate"),
        (unmerged, Op::Branch, "not structured"),
    ];
    for (body, op, cause) in cases {
        let body = &format!("%is_less = OpULessThan %bool %a %b\n{body}");
        refused_at(
            &Kernel {
                body,
                ..Kernel::PLAIN
            }
            .text(),
            op,
            cause,
        );
    }
}

#[test]
fn a_variable_is_no_constant() {
    let globals = "%pair = OpConstantComposite %v3u32 %u32_0 %u32_1 %buffer";
    refused_at(
        &Kernel {
            globals,
            ..Kernel::PLAIN
        }
        .text(),
        Op::ConstantComposite,
        "is a variable",
    );
}

#[test]
fn a_refusal_leaves_the_reader_and_the_last_shader_whole() {
    let (good, options) = (bytes(&Kernel::PLAIN.words()), Options::default());
    let body = "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %done %loop None\nOpBranchConditional %a %loop %done
        %done = OpLabel";
    let mut reader = Reader::default();
    let mut shader = reader.read(&good, &options).unwrap();
    let text = shader.to_string();
    reader
        .read_into(
            &bytes(
                &Kernel {
                    body,
                    ..Kernel::PLAIN
                }
                .words(),
            ),
            &options,
            &mut shader,
        )
        .unwrap_err();
    assert_eq!(shader.to_string(), text);
    assert_eq!(reader.read(&good, &options).unwrap().to_string(), text);
}
