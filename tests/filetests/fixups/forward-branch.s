// A forward branch gets the distance to its target.
// expect 0: 1*4
after_pass: relax
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    v_mov_b32 v1, 1
    s_waitcnt lgkmcnt(0)
    s_branch BB1
    v_mov_b32 v1, 2000
BB1:
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 1
	s_waitcnt lgkmcnt(0)
	s_branch BB1
	v_mov_b32_e32 v1, 0x7d0
BB1:
	buffer_store_dword v1, v0, s[4:7], 0 offen
	s_endpgm
