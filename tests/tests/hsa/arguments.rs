//! How arguments are matched with what the metadata declares.

use crate::*;
use pretty_assertions::assert_eq;

/// Copies the 32 bytes of arguments after the first to the buffer which that one points to.
pub const ECHO: &str = "
echo:
    s_load_dwordx2 s[4:5], s[0:1], 0
    v_lshlrev_b32 v0, 2, v0
    global_load_dword v1, v0, s[0:1] offset:8
    s_waitcnt 0
    global_store_dword v0, v1, s[4:5]
    s_endpgm
.rodata
.amdhsa_kernel echo
    .amdhsa_group_segment_fixed_size 10
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_next_free_sgpr 2 * 3
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.kernels:
  - .symbol: echo.kd
    .max_flat_workgroup_size: 8
    .args:
      - {.offset: 0, .size: 8, .value_kind: global_buffer}
      - {.offset: 8, .size: 4, .value_kind: by_value, .name: low}
      - {.offset: 12, .size: 4, .value_kind: by_value}
      - {.offset: 16, .size: 4, .value_kind: dynamic_shared_pointer, .pointee_align: 8}
      - {.offset: 20, .size: 12, .value_kind: by_value}
      - {.offset: 32, .size: 4, .value_kind: hidden_block_count_y}
      - {.offset: 36, .size: 2, .value_kind: hidden_group_size_x}
      - {.offset: 38, .size: 2, .value_kind: hidden_grid_dims}
.end_amdgpu_metadata";

/// A number stands for that many dwords, which count up from 1, and 0 for a pointer to LDS.
fn echo(text: &str, shape: &[usize], group_size: u32) -> Result<Vec<i32>, String> {
    let mut numbers = 1..;
    let add = |trial: Trial, &dwords| match dwords {
        0 => trial.with(Argument::Lds(64)),
        _ => trial.value(bytes_of(&numbers.by_ref().take(dwords).collect::<Vec<_>>())),
    };
    let mut trial = shape.iter().fold(
        Trial::new([1, 3, 1], [group_size, 1, 1]).buffer(&[0; 32]),
        add,
    );
    Ok(trial.run(&assemble(text, GFX942), None)?.integers(0))
}

#[test]
fn values_may_be_split_or_joined() {
    for shape in [
        &[1, 1, 0, 3][..],
        &[2, 0, 3],
        &[1, 1, 0, 1, 2],
        &[2, 0, 1, 1, 1],
    ] {
        assert_eq!(
            echo(ECHO, shape, 8),
            Ok(vec![1, 2, 16, 3, 4, 5, 3, 2 << 16 | 8]),
            "{shape:?}"
        );
    }
}

#[test]
fn a_wrong_number_or_size_is_refused() {
    for (shape, group_size, cause) in [
        (
            &[2, 1, 0, 3][..],
            8,
            "argument 2 must be a value of 4 bytes (`low`), but is a value of 8 bytes",
        ),
        (
            &[1, 1, 1, 3],
            8,
            "argument 4 must be a pointer to LDS, but is a value of 4 bytes",
        ),
        (
            &[1, 1, 0],
            8,
            "the kernel takes 5 arguments, not 4\n    1: a buffer\n",
        ),
        (&[1, 1, 0, 3, 1], 8, "takes 5 arguments, not 6"),
        (&[1, 1, 0, 1, 1], 8, "takes 5 arguments, not 6"),
        (&[3, 3], 8, "takes 5 arguments, not 3"),
        (
            &[1, 1, 0, 3],
            9,
            "allows 8 invocations in a workgroup, not 9",
        ),
    ] {
        let refusal = echo(ECHO, shape, group_size).unwrap_err();
        assert!(refusal.contains(cause), "{shape:?}: {refusal}");
    }
}

#[test]
fn without_metadata_arguments_are_packed() {
    let described = ECHO.split(".amdgpu_metadata").next().unwrap();
    let bare = ECHO.split(".rodata").next().unwrap();
    for text in [described, bare] {
        assert_eq!(echo(text, &[1, 2, 1], 8), Ok(vec![1, 0, 2, 3, 4, 0, 0, 0]));
    }
    let sized = described.replace(".end_amdhsa", ".amdhsa_kernarg_size 24\n.end_amdhsa");
    assert!(
        echo(&sized, &[1, 2, 1], 8)
            .unwrap_err()
            .contains("argument 4 ends past the 24 bytes")
    );
}
