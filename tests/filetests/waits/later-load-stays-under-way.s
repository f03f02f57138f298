// The use of the first of two loads lets the second stay under way.
// buffer 0: 1 2 3 4 10 20 30 40
// expect 0: 26 52 78 104
after_pass: vopd
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    buffer_load_dword v1, v0, s[4:7], 0 offen
    buffer_load_dword v2, v0, s[4:7], 0 offen offset:16
    v_add_nc_u32 v1, v1, v1
    v_add_nc_u32 v1, v1, v1
    v_add_nc_u32 v1, v1, v1
    v_add_nc_u32 v1, v1, v1
    v_add_nc_u32 v1, v1, v2
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v1, v0, s[4:7], 0 offen
	buffer_load_dword v2, v0, s[4:7], 0 offen offset:16
	s_waitcnt vmcnt(1)
	v_add_nc_u32_e32 v1, v1, v1
	v_add_nc_u32_e32 v1, v1, v1
	v_add_nc_u32_e32 v1, v1, v1
	v_add_nc_u32_e32 v1, v1, v1
	s_waitcnt vmcnt(0)
	v_add_nc_u32_e32 v1, v1, v2
	buffer_store_dword v1, v0, s[4:7], 0 offen
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 8
vgprs: 3
