// Loads through one descriptor form a clause, which a load through another does not join.
// buffer 0: 1 2 3 4 10 20 30 40
// expect 0: 11 22 33 44
after_pass: waits
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    s_load_dwordx4 s[8:11], s[2:3], 0
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v1, v0, s[4:7], 0 offen
    buffer_load_dword v2, v0, s[4:7], 0 offen offset:16
    buffer_load_dword v3, v0, s[8:11], 0 offen
    s_waitcnt vmcnt(0)
    v_add_nc_u32 v1, v1, v2
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	s_load_dwordx4 s[8:11], s[2:3], 0x0
	s_waitcnt lgkmcnt(0)
	s_clause 1
	buffer_load_dword v1, v0, s[4:7], 0 offen
	buffer_load_dword v2, v0, s[4:7], 0 offen offset:16
	buffer_load_dword v3, v0, s[8:11], 0 offen
	s_waitcnt vmcnt(0)
	v_add_nc_u32_e32 v1, v1, v2
	buffer_store_dword v1, v0, s[4:7], 0 offen
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: hints
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 12
vgprs: 4
