//! What the caller chooses and learns: specialization, bindings and source positions. Also what
//! scripts cannot reach.

use crate::assembler::bytes;
use crate::kernel::{Kernel, LANES, assert_refused, read};
use pretty_assertions::assert_eq;
use shc_abi::Binding;
use shc_nir::{BoundBuffer, Dispatch, Op, Shader};
use shc_spirv::Options;

/// Runs one workgroup, in which every invocation has the same inputs, with a second buffer that is
/// not bound.
pub fn interpret(shader: &Shader, [a, b, c]: [u64; 3], unbound: &[u32]) -> u64 {
    let rows = [a, b, c, 0]
        .map(u64::to_le_bytes)
        .as_flattened()
        .repeat(LANES);
    let bindings = vec![BoundBuffer {
        set: 0,
        binding: 0,
        buffer: 0,
        offset: 0,
        size: u32::MAX,
    }];
    let mut buffers = [rows, bytes(unbound)];
    let wave_size = shader.info.wave_size.unwrap();
    shc_nir::interpret(
        shader,
        &Dispatch {
            bindings,
            wave_size,
            ..Dispatch::default()
        },
        &mut buffers,
    )
    .unwrap();
    u64::from_le_bytes(buffers[0].as_chunks().0[3])
}

#[test]
fn specialization_is_read_by_the_constants_type() {
    let module = |ty: &str, bits: u32| {
        let globals = &format!("%i16 = OpTypeInt 16 1\n%given = OpSpecConstant %{ty} 1");
        let body = &format!("%bits = OpBitcast %u{bits} %given\n%result = OpUConvert %u64 %bits");
        Kernel {
            annotations: "OpDecorate %given SpecId 7",
            globals,
            body,
            ..Kernel::PLAIN
        }
        .words()
    };
    let cases = [
        ("u32", 32, "7=4000000000", Ok(4_000_000_000)),
        ("u64", 64, " 7 = 0XFFffffffff ", Ok(0xff_ffff_ffff)),
        ("i16", 16, "7=-2", Ok(0xfffe)),
        ("f32", 32, "7=1.5", Ok(0x3fc0_0000)),
        ("f16", 16, "7=-2", Ok(0xc000)),
        (
            "u32",
            32,
            "7=-1",
            Err("has type uint32, and `-1` is not such a value"),
        ),
        ("i16", 16, "7=32768", Err("has type int16")),
        (
            "u32",
            32,
            "8=1",
            Err("no specialization constant with id 8"),
        ),
    ];
    for (ty, bits, text, expected) in cases {
        let options = Options {
            specialization: &[text.parse().unwrap()],
            ..Options::default()
        };
        match expected {
            Ok(value) => assert_eq!(
                interpret(&read(&module(ty, bits), &options).unwrap(), [0; 3], &[]),
                value
            ),
            Err(cause) => _ = assert_refused(&bytes(&module(ty, bits)), &options, cause),
        }
    }
}

#[test]
fn an_array_that_is_specialized_away_can_stay_in_the_code() {
    let globals = "%length = OpSpecConstant %u32 0
        %array = OpTypeArray %u64 %length
        %to_array = OpTypePointer Workgroup %array
        %to_word = OpTypePointer Workgroup %u64
        %spare = OpVariable %to_array Workgroup";
    let body =
        "%word = OpAccessChain %to_word %spare %id\nOpStore %word %b\n%result = OpNot %u64 %a";
    let shader = read(
        &Kernel {
            globals,
            body,
            ..Kernel::PLAIN
        }
        .words(),
        &Options::default(),
    )
    .unwrap();
    assert_eq!(interpret(&shader, [5, 0, 0], &[]), !5);
}

#[test]
fn the_layout_has_the_buffers_that_are_declared() {
    let annotations = "OpDecorate %others DescriptorSet 2\nOpDecorate %others Binding 5";
    let globals = "%three = OpTypeArray %Rows %u32_3
        %to_three = OpTypePointer StorageBuffer %three
        %others = OpVariable %to_three StorageBuffer";
    let shader = read(
        &Kernel {
            annotations,
            globals,
            ..Kernel::PLAIN
        }
        .words(),
        &Options::default(),
    )
    .unwrap();
    let expected = [
        Binding {
            set: 0,
            binding: 0,
            count: 1,
        },
        Binding {
            set: 2,
            binding: 5,
            count: 3,
        },
    ];
    assert_eq!(shader.info.bindings, expected);
}

#[test]
fn a_run_time_array_of_buffers_needs_a_layout_wherever_its_length_matters() {
    let compile = |binding: u32, index: &str, layout: Option<Vec<Binding>>| {
        let annotations = &format!(
            "OpDecorate %many DescriptorSet 1\nOpDecorate %many Binding {binding}
            OpDecorate %one DescriptorSet 1\nOpDecorate %one Binding 1"
        );
        let globals = "%open = OpTypeRuntimeArray %Rows
            %to_open = OpTypePointer StorageBuffer %open
            %to_word = OpTypePointer StorageBuffer %u64
            %many = OpVariable %to_open StorageBuffer
            %one = OpVariable %to_rows StorageBuffer";
        let body = &format!(
            "%source = OpAccessChain %to_word %many {index} %u32_0 %u32_0 %u32_0
            %result = OpLoad %u64 %source
            %copy = OpAccessChain %to_word %one %u32_0 %u32_0 %u32_0
            OpStore %copy %result"
        );
        let module = bytes(
            &Kernel {
                annotations,
                globals,
                body,
                ..Kernel::PLAIN
            }
            .words(),
        );
        let mut options = shc::Options::new(shc::Config::default());
        options.layout = layout;
        let binary = shc::Compiler::new().compile(shc::Input::Spirv(&module), &options);
        binary.map(|binary| {
            binary
                .bindings
                .iter()
                .map(|entry| entry.count)
                .collect::<Vec<_>>()
        })
    };
    for (binding, index) in [(0, "%id"), (0, "%u32_3")] {
        let refusal = compile(binding, index, None).unwrap_err().to_string();
        assert!(
            refusal.contains(&format!("--layout 1:{binding}[LENGTH]")),
            "{refusal}"
        );
    }
    assert_eq!(compile(2, "%u32_3", None).unwrap(), [1, 1, 4]);
    // No descriptor's place depends on the length of the last binding.
    assert_eq!(compile(2, "%id", None).unwrap(), [1, 1, Binding::UNSIZED]);
    let layout = [(0, 0, 1), (1, 0, 32), (1, 1, 1)].map(|(set, binding, count)| Binding {
        set,
        binding,
        count,
    });
    assert_eq!(compile(0, "%id", Some(layout.into())).unwrap(), [1, 32, 1]);
}

#[test]
fn with_robust_access_the_rows_of_a_matrix_do_not_wrap_round() {
    let globals = "%u32_16 = OpConstant %u32 16
        %sum = OpTypeCooperativeMatrixKHR %u32 %u32_3 %u32_16 %u32_16 %u32_2
        %to_word = OpTypePointer StorageBuffer %u64";
    // In wave32, the first lane's second element starts row 2.
    let body = "%stride = OpUConvert %u32 %a
        %start = OpAccessChain %to_word %buffer %u32_0 %u32_0 %u32_0
        %matrix = OpCooperativeMatrixLoadKHR %sum %start %u32_0 %stride
        %element = OpCompositeExtract %u32 %matrix 1
        %result = OpUConvert %u64 %element";
    let matrix_layout = Some(shc_nir::MatrixLayout::Repeated);
    let options = Options {
        wave_size: 32,
        robust_buffer_access: true,
        matrix_layout,
        ..Options::default()
    };
    let shader = read(
        &Kernel {
            globals,
            body,
            ..Kernel::PLAIN
        }
        .words(),
        &options,
    )
    .unwrap();
    assert_eq!(
        [1, 1 << 28].map(|stride| interpret(&shader, [stride, 0, 33], &[])),
        [33, 0]
    );
}

#[test]
fn names_and_lines_stay_with_their_instructions() {
    let annotations = "%file = OpString \"sum.comp\"\nOpName %result \"total\"";
    let body = "OpLine %file 12 5\n%result = OpBitwiseXor %u64 %a %b\nOpNoLine";
    let Shader {
        main, source_map, ..
    } = read(
        &Kernel {
            annotations,
            body,
            ..Kernel::PLAIN
        }
        .words(),
        &Options::default(),
    )
    .unwrap();
    let source = main
        .values()
        .map(|value| &main[value])
        .find(|inst| inst.op == Op::Ixor)
        .unwrap()
        .source;
    assert_eq!(source_map.names[&source], "total");
    let position = source_map
        .lines
        .iter()
        .rfind(|line| line.offset <= source)
        .unwrap();
    assert_eq!(
        (
            source_map.files[position.file as usize].as_str(),
            position.line,
            position.column
        ),
        ("sum.comp", 12, 5)
    );
}

#[test]
fn device_addresses_follow_a_linked_list() {
    let annotations = "OpDecorate %Node Block\nOpMemberDecorate %Node 0 Offset 0\nOpMemberDecorate %Node 1 Offset 8
        OpDecorate %to_node ArrayStride 16";
    let globals = "OpTypeForwardPointer %to_node PhysicalStorageBuffer
        %Node = OpTypeStruct %to_node %u64
        %to_node = OpTypePointer PhysicalStorageBuffer %Node
        %to_link = OpTypePointer PhysicalStorageBuffer %to_node
        %to_value = OpTypePointer PhysicalStorageBuffer %u64";
    let body = "%head = OpConvertUToPtr %to_node %a
        %link = OpAccessChain %to_link %head %u32_0
        %next = OpLoad %to_node %link Aligned 16
        %field = OpPtrAccessChain %to_value %next %b %u32_1
        %result = OpLoad %u64 %field Aligned 8";
    let shader = read(
        &Kernel {
            annotations,
            globals,
            body,
            ..Kernel::PLAIN
        }
        .words(),
        &Options::default(),
    )
    .unwrap();
    let (head, third) = (shc_nir::buffer_address(1), shc_nir::buffer_address(1) + 32);
    let nodes = [
        third as u32,
        (third >> 32) as u32,
        10,
        0,
        0,
        0,
        20,
        0,
        0,
        0,
        30,
        0,
    ];
    assert_eq!(
        [0, u64::MAX].map(|step| interpret(&shader, [head, step, 0], &nodes)),
        [30, 20]
    );
}

#[test]
fn unpacked_halves_follow_the_32_bit_denormal_mode() {
    let body = "%word = OpUConvert %u32 %a
        %pair = OpExtInst %v2f32 %glsl UnpackHalf2x16 %word
        %result = OpBitcast %u64 %pair";
    for (mode, expected) in [
        ("DenormFlushToZero", 0x3880_0000_0000_0000),
        ("DenormPreserve", 0x3880_0000_3800_0000),
    ] {
        let modes = &format!("OpExecutionMode %main {mode} 32");
        let kernel = Kernel {
            modes,
            globals: "%v2f32 = OpTypeVector %f32 2",
            body,
            ..Kernel::PLAIN
        };
        for (engine, results) in kernel.run(&[[0x0400_0200, 0, 0]; LANES], 0) {
            assert_eq!(results, [expected; LANES], "{engine}");
        }
    }
}

#[test]
fn fast_math_that_is_not_granted_is_not_used() {
    let body = "%x = OpBitcast %f64 %a\n%sum = OpFAdd %f64 %x %zero\n%result = OpBitcast %u64 %sum";
    let plain = Kernel {
        globals: "%zero = OpConstant %f64 0",
        body,
        ..Kernel::PLAIN
    };
    let by_default = Kernel {
        modes: "OpExecutionModeId %main FPFastMathDefault %f64 %u32_0",
        ..plain
    };
    let by_decoration = Kernel {
        annotations: "OpDecorate %sum FPFastMathMode NotInf",
        ..plain
    };
    for kernel in [by_default, by_decoration] {
        for (engine, results) in kernel.run(&[[(-0f64).to_bits(), 0, 0]; LANES], 0) {
            assert_eq!(results, [0; LANES], "{engine}");
        }
    }
}
