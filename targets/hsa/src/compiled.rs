//! Turns a compiled shader into a code object.

use crate::descriptor::Descriptor;
use crate::metadata::{self, BUFFER, Parameter, SIZE_SUFFIX, Signature, VALUE};
use crate::target_id::TargetId;
use crate::write::Contents;
use crate::{ENTRY_ALIGNMENT, Kernel};
use shc::{ArgKind, Binary, Kernargs};
use shc_support::Diagnostic;

/// The code object of a shader that was compiled with [`shc::Options::hsa`], as a kernel of this name.
pub fn from_binary(binary: &Binary, name: &str) -> Result<Vec<u8>, Diagnostic> {
    let Some(layout) = &binary.kernargs else {
        return Err(Diagnostic::new(
            "a code object needs a shader that was compiled for HSA from NIR or SPIR-V",
        ));
    };
    if name.is_empty() || name.contains('\0') {
        return Err(Diagnostic::new(
            "a kernel's name must not be empty or hold a zero byte",
        ));
    }
    let count = |wanted: fn(ArgKind) -> bool| {
        binary.args.iter().filter(|arg| wanted(arg.kind)).count() as u32
    };
    let preloaded = count(|kind| matches!(kind, ArgKind::Kernarg(_)));
    let mut descriptor = Descriptor::from_registers(binary.config, binary.rsrc);
    for (field, value) in [
        ("group_segment_fixed_size", binary.statistics.lds),
        ("private_segment_fixed_size", binary.statistics.scratch),
        ("kernarg_size", layout.bytes()),
        ("user_sgpr_kernarg_segment_ptr", 1),
        (
            "user_sgpr_flat_scratch_init",
            count(|kind| kind == ArgKind::FlatScratchInit),
        ),
        ("user_sgpr_kernarg_preload_length", preloaded),
    ] {
        descriptor.set(field, value);
    }

    let mut code = if preloaded > 0 {
        loading_prologue(binary, preloaded)
    } else {
        Vec::new()
    };
    let sizes = vec![4 * code.len() + binary.statistics.code_size as usize];
    code.extend(&binary.words);
    let signature = Signature {
        parameters: parameters(layout),
        group_size: Some(binary.workgroup_size),
        most_invocations: Some(binary.workgroup_size.iter().product()),
    };
    let kernels = [Kernel {
        name: name.into(),
        entry: 0,
        descriptor,
        signature: Some(signature),
    }];
    // A replayed load must find its address unchanged, which the allocator does not see to.
    let id = TargetId::new(binary.config.target).with_features(":xnack-");
    let metadata = Some(metadata::describe(id, &kernels));
    Ok(Contents {
        id,
        version: 5,
        code: &code,
        sizes,
        kernels: &kernels,
        metadata,
    }
    .write())
}

/// Firmware that preloads arguments starts a wave past this. Older firmware runs it, and so gets the same registers.
fn loading_prologue(binary: &Binary, dwords: u32) -> Vec<u32> {
    let loads: String = (0..dwords)
        .map(|dword| format!("s_load_dword s{}, s[0:1], {}\n", 2 + dword, 4 * dword))
        .collect();
    let text =
        format!("{loads}s_waitcnt lgkmcnt(0)\ns_branch kernel\n.balign {ENTRY_ALIGNMENT}\nkernel:");
    shc_isa::assemble(&text, binary.config)
        .expect("the prologue is sound")
        .words
}

fn parameters(layout: &Kernargs) -> Vec<Parameter> {
    let names = layout.bindings.iter().flat_map(|binding| {
        let element = move |index| {
            if binding.count > 1 {
                format!("[{index}]")
            } else {
                String::new()
            }
        };
        (0..binding.count).map(move |index| {
            format!(
                "set{}.binding{}{}",
                binding.set,
                binding.binding,
                element(index)
            )
        })
    });
    let buffers = || names.clone().zip(0..);
    let addresses = buffers()
        .map(|(name, index)| Parameter::new(name, BUFFER, layout.address_offset(index), 8));
    let sizes = buffers().map(|(name, index)| {
        Parameter::new(name + SIZE_SUFFIX, VALUE, layout.size_offset(index), 4)
    });
    let push = Parameter::new(
        "push_constants",
        VALUE,
        layout.push_offset(),
        layout.push_bytes,
    );
    let grid = ["x", "y", "z"]
        .into_iter()
        .zip(0..)
        .filter(|_| layout.has_grid)
        .map(|(axis, index)| {
            Parameter::new(
                "",
                format!("hidden_block_count_{axis}"),
                layout.grid_offset() + 4 * index,
                4,
            )
        });
    addresses
        .chain((push.bytes > 0).then_some(push))
        .chain(sizes)
        .chain(grid)
        .collect()
}
