// A long loop hops backward, and its body jumps over the islands.
// options: target=gfx1030 branch-range=32
// expect 0: 51000*4
after_pass: encode
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    v_mov_b32 v1, 0
    s_mov_b32 s0, 3
BB1:
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    s_sub_u32 s0, s0, 1
    s_cmp_lg_u32 s0, 0
    s_cbranch_scc1 BB1
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 0
	s_mov_b32 s0, 3
BB1:
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	s_branch BB3
BB2:
	s_branch BB1
BB3:
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	s_branch BB5
BB4:
	s_branch BB2
BB5:
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	s_sub_u32 s0, s0, 1
	s_cmp_lg_u32 s0, 0
	s_cbranch_scc1 BB4
	s_waitcnt lgkmcnt(0)
	buffer_store_dword v1, v0, s[4:7], 0 offen
	s_endpgm

target: gfx1030
wave_size: 64
after_pass: relax
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 8
vgprs: 2
