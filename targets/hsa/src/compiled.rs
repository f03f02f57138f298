//! Turns a compiled shader into a code object.

use crate::descriptor::Descriptor;
use crate::metadata;
use crate::signature::{Parameter, ParameterKind, SIZE_SUFFIX, Signature};
use crate::target_id::TargetId;
use crate::write::Contents;
use crate::{ENTRY_ALIGNMENT, Kernel};
use shc_abi::{Arg, ArgKind, Kernargs};
use shc_isa::Config;
use shc_support::Diagnostic;

/// What a code object records of a shader that was compiled for HSA's convention.
#[derive(Clone, Copy, Debug)]
pub struct CompiledShader<'a> {
    /// The chip and the wave size.
    pub config: Config,
    /// The instructions, followed by padding and constant data.
    pub words: &'a [u32],
    /// How many bytes of `words` are instructions.
    pub code_bytes: u32,
    /// What a wave must find in its registers.
    pub args: &'a [Arg],
    /// What it must find in the kernarg segment.
    pub kernargs: &'a Kernargs,
    /// The invocations along x, y and z.
    pub workgroup_size: [u32; 3],
    /// `COMPUTE_PGM_RSRC1`, `2` and `3`.
    pub rsrc: [u32; 3],
    /// LDS for a workgroup.
    pub lds_bytes: u32,
    /// Scratch for a lane.
    pub scratch_bytes: u32,
}

impl CompiledShader<'_> {
    /// The ELF file that holds the shader as a kernel of this name.
    pub fn code_object(&self, name: &str) -> Result<Vec<u8>, Diagnostic> {
        if name.is_empty() || name.contains('\0') {
            return Err(Diagnostic::new(
                "a kernel's name must not be empty or hold a zero byte",
            ));
        }
        let count = |wanted: fn(ArgKind) -> bool| {
            self.args.iter().filter(|arg| wanted(arg.kind)).count() as u32
        };
        let preloaded = count(|kind| matches!(kind, ArgKind::Kernarg(_)));
        let mut descriptor = Descriptor::from_registers(self.config, self.rsrc);
        for (field, value) in [
            ("group_segment_fixed_size", self.lds_bytes),
            ("private_segment_fixed_size", self.scratch_bytes),
            ("kernarg_size", self.kernargs.bytes()),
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
            loading_prologue(self.config, preloaded)
        } else {
            Vec::new()
        };
        let sizes = vec![4 * code.len() + self.code_bytes as usize];
        code.extend(self.words);
        let signature = Signature {
            parameters: parameters(self.kernargs),
            group_size: Some(self.workgroup_size),
            most_invocations: Some(self.workgroup_size.iter().product()),
        };
        let kernels = [Kernel {
            name: name.into(),
            entry: 0,
            descriptor,
            signature: Some(signature),
        }];
        // A replayed load must find its address unchanged, which the allocator does not see to.
        let id = TargetId::new(self.config.target).with_features(":xnack-");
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
}

/// Firmware that preloads arguments starts a wave past this. Older firmware runs it, and so gets
/// the same registers.
fn loading_prologue(config: Config, dwords: u32) -> Vec<u32> {
    let loads: String = (0..dwords)
        .map(|dword| format!("s_load_dword s{}, s[0:1], {}\n", 2 + dword, 4 * dword))
        .collect();
    let text =
        format!("{loads}s_waitcnt lgkmcnt(0)\ns_branch kernel\n.balign {ENTRY_ALIGNMENT}\nkernel:");
    shc_isa::assemble(&text, config)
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
    let addresses = buffers().map(|(name, index)| {
        Parameter::new(name, ParameterKind::Buffer, layout.address_offset(index), 8)
    });
    let sizes = buffers().map(|(name, index)| {
        Parameter::new(
            name + SIZE_SUFFIX,
            ParameterKind::Value,
            layout.size_offset(index),
            4,
        )
    });
    let push = Parameter::new(
        "push_constants",
        ParameterKind::Value,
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
                ParameterKind::Hidden(format!("hidden_block_count_{axis}")),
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
