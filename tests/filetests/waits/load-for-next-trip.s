// A load for the next trip is awaited at the top of the loop.
// buffer 0: 1 2 3 4
// expect 0: 2 4 6 8
after_pass: vopd
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    v_mov_b32 v1, 0
    v_mov_b32 v3, 0
    s_mov_b32 s0, 3
BB1:
    v_add_nc_u32 v3, v3, v1
    buffer_load_dword v1, v0, s[4:7], 0 offen
    buffer_load_dword v2, v0, s[4:7], 0 offen
    s_sub_u32 s0, s0, 1
    s_cmp_lg_u32 s0, 0
    s_cbranch_scc1 BB1
BB2:
    buffer_store_dword v3, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 0
	v_mov_b32_e32 v3, 0
	s_mov_b32 s0, 3
BB1:
	s_waitcnt vmcnt(1) lgkmcnt(0)
	v_add_nc_u32_e32 v3, v3, v1
	buffer_load_dword v1, v0, s[4:7], 0 offen
	buffer_load_dword v2, v0, s[4:7], 0 offen
	s_sub_u32 s0, s0, 1
	s_cmp_lg_u32 s0, 0
	s_cbranch_scc1 BB1
BB2:
	buffer_store_dword v3, v0, s[4:7], 0 offen
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 8
vgprs: 4
