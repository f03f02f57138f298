//! The vertex shader of `PASSTHROUGH`, as SPIR-V, so that it needs no tool and suits any device.

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel};
use spirv::{MAGIC_NUMBER, Op, StorageClass};

/// A module that makes the `vec4` at location 0 its position.
pub fn passthrough() -> Vec<u8> {
    const VERSION_1_0: u32 = 0x1_0000;
    const NAME: u32 = u32::from_le_bytes(*b"main");
    const INPUT: u32 = StorageClass::Input as u32;
    const OUTPUT: u32 = StorageClass::Output as u32;
    let [void, function, float, vec4, to_input, to_output] = [1, 2, 3, 4, 5, 6];
    let [input, position, main, label, value, bound] = [7, 8, 9, 10, 11, 12];
    let vertex = ExecutionModel::Vertex as u32;
    let built_in = Decoration::BuiltIn as u32;
    let models = [AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32];
    let instructions: [(Op, &[u32]); 19] = [
        (Op::Capability, &[Capability::Shader as u32]),
        (Op::MemoryModel, &models),
        (Op::EntryPoint, &[vertex, main, NAME, 0, input, position]),
        (Op::Decorate, &[input, Decoration::Location as u32, 0]),
        (
            Op::Decorate,
            &[position, built_in, BuiltIn::Position as u32],
        ),
        (Op::TypeVoid, &[void]),
        (Op::TypeFunction, &[function, void]),
        (Op::TypeFloat, &[float, 32]),
        (Op::TypeVector, &[vec4, float, 4]),
        (Op::TypePointer, &[to_input, INPUT, vec4]),
        (Op::TypePointer, &[to_output, OUTPUT, vec4]),
        (Op::Variable, &[to_input, input, INPUT]),
        (Op::Variable, &[to_output, position, OUTPUT]),
        (Op::Function, &[void, main, 0, function]),
        (Op::Label, &[label]),
        (Op::Load, &[vec4, value, input]),
        (Op::Store, &[position, value]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut words = vec![MAGIC_NUMBER, VERSION_1_0, 0, bound, 0];
    for (op, operands) in instructions {
        words.push((1 + operands.len() as u32) << 16 | op as u32);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
