//! Arrays of buffers whose length only `--layout` gives.

use crate::Folder;

/// Stores to the element of binding 0 that the workgroup's id picks, and to binding 1.
const INDEXED: &str = "shader: MESA_SHADER_COMPUTE
workgroup_size: 1, 1, 1
impl main {
    block b0:
    32 %0 = load_const (0x0)
    32x3 %1 = @load_workgroup_id
    32 %2 = @vulkan_resource_index (%1.x) (desc_set=0, binding=0)
    32 %3 = @vulkan_resource_index (%0) (desc_set=0, binding=1)
    @store_ssbo (%0, %2, %0)
    @store_ssbo (%0, %3, %0)
}
";

#[test]
fn an_array_without_a_length_is_refused_until_a_layout_gives_one() {
    let folder = Folder::new();
    folder.write("bare.nir", INDEXED);
    let dump = folder.shc("opt --passes optimize bare.nir").stdout;
    assert!(dump.contains("bindings: 0:0[] 0:1"), "{dump}");
    folder.write("dump.nir", dump);
    folder.write(
        "sized.nir",
        INDEXED.replace("impl main", "bindings: 0:0[5] 0:1\nimpl main"),
    );
    let sized = folder.shc("sized.nir");
    // Binding 1 lies after five descriptors of 16 bytes.
    assert!(sized.stdout.contains("0x50"), "{sized:?}");
    for input in ["bare.nir", "dump.nir"] {
        let refused = folder.shc(input);
        assert!(
            refused.status == 1 && refused.stderr.contains("--layout 0:0[LENGTH]"),
            "{refused:?}"
        );
        assert_eq!(
            folder.shc(&format!("{input} --layout 0:0[5],0:1")).stdout,
            sized.stdout
        );
    }
    assert_eq!(folder.shc("bare.nir --layout 0:0[]").status, 2);
}
