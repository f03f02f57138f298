//! Which memory the reader takes to be constant. Scripts cannot name a device address.

use crate::kernel::{Kernel, read};
use crate::options::interpret;
use shc_nir::{Access, Attrs, Op, Shader};
use shc_spirv::Options;

/// Loads through the read-only address `%a`, stores one more through `%b`, and gives what a second
/// load has gained.
fn reload(annotations: &str) -> Shader {
    let annotations = &format!(
        "OpDecorate %View Block
        OpMemberDecorate %View 0 Offset 0
        OpMemberDecorate %View 0 NonWritable
        {annotations}"
    );
    let globals = "%View = OpTypeStruct %u32
        %to_view = OpTypePointer PhysicalStorageBuffer %View
        %to_word = OpTypePointer PhysicalStorageBuffer %u32
        %to_address = OpTypePointer Function %to_view";
    let variables = "%held = OpVariable %to_address Function";
    let body = "%given = OpConvertUToPtr %to_view %a
        OpStore %held %given
        %view = OpLoad %to_view %held
        %seen = OpAccessChain %to_word %view %u32_0
        %written = OpConvertUToPtr %to_word %b
        %before = OpLoad %u32 %seen Aligned 4
        %more = OpIAdd %u32 %before %u32_1
        OpStore %written %more Aligned 4
        %after = OpLoad %u32 %seen Aligned 4
        %gain = OpISub %u32 %after %before
        %result = OpUConvert %u64 %gain";
    read(
        &Kernel {
            annotations,
            globals,
            variables,
            body,
            ..Kernel::PLAIN
        }
        .words(),
        &Options::default(),
    )
    .unwrap()
}

fn constant_loads(shader: &Shader, op: Op) -> usize {
    let is_constant = |attrs| matches!(attrs, Attrs::Memory(memory) if memory.access.contains(Access::REORDERABLE));
    shader
        .main
        .values()
        .filter(|&value| shader.main[value].op == op && is_constant(shader.main[value].attrs))
        .count()
}

#[test]
fn a_read_only_address_sees_a_store_through_another() {
    let word = shc_nir::buffer_address(1);
    let aliased = "OpDecorate %held AliasedPointer";
    for annotations in [
        "",
        aliased,
        &format!("{aliased}\nOpMemberDecorate %View 0 Restrict"),
    ] {
        let shader = reload(annotations);
        assert_eq!(constant_loads(&shader, Op::LoadGlobal), 0, "{annotations}");
        assert_eq!(
            interpret(&shader, [word, word, 0], &[5, 6]),
            1,
            "{annotations}"
        );
        assert_eq!(
            interpret(&shader, [word, word + 4, 0], &[5, 6]),
            0,
            "{annotations}"
        );
    }
}

#[test]
fn a_restricted_read_only_address_is_constant() {
    assert_eq!(
        constant_loads(&reload("OpMemberDecorate %View 0 Restrict"), Op::LoadGlobal),
        1
    );
}

#[test]
fn a_parameter_can_make_its_buffer_aliased_or_coherent() {
    for (decoration, expected) in [
        ("Restrict", 1),
        ("Aliased", 0),
        ("Coherent", 0),
        ("Volatile", 0),
    ] {
        let annotations = &format!(
            "OpDecorate %input DescriptorSet 0
            OpDecorate %input Binding 1
            OpDecorate %input NonWritable
            OpDecorate %given {decoration}"
        );
        let globals = "%input = OpVariable %to_rows StorageBuffer
            %to_word = OpTypePointer StorageBuffer %u64
            %getter = OpTypeFunction %u64 %to_rows";
        let functions = "%get = OpFunction %u64 None %getter
            %given = OpFunctionParameter %to_rows
            %start = OpLabel
            %first = OpAccessChain %to_word %given %u32_0 %u32_0 %u32_0
            %word = OpLoad %u64 %first
            OpReturnValue %word
            OpFunctionEnd";
        let body = "%result = OpFunctionCall %u64 %get %input";
        let words = Kernel {
            annotations,
            globals,
            body,
            functions,
            ..Kernel::PLAIN
        }
        .words();
        assert_eq!(
            constant_loads(&read(&words, &Options::default()).unwrap(), Op::LoadSsbo),
            expected,
            "{decoration}"
        );
    }
}
