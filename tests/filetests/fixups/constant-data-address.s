// An address leads over the padding to its word of the constant data.
// expect 0: 0x22*4
after_pass: relax
args: set0=s2 local_x=v0
workgroup_size: 4
constant_data: 00000011 00000022
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, constant_data+4
    s_addc_u32 s1, s1, 0
    s_load_dword s8, s[0:1], 0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v1, s8
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
	s_mov_b32 s3, 0xffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, 0xec
	s_addc_u32 s1, s1, 0
	s_load_dword s8, s[0:1], 0x0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v1, s8
	buffer_store_dword v1, v0, s[4:7], 0 offen
	s_endpgm
