// A wait for a load is one of the two wait states that a hazard needs.
// options: target=gfx900
after_pass: vopd
BB0:
    global_load_dword v2, v0, s[0:1]
    v_mov_b32 v1, 0
BB1:
    v_add_f32 v3, v1, v2 row_shr:1
// gives:
BB0:
	global_load_dword v2, v0, s[0:1]
	v_mov_b32_e32 v1, 0
BB1:
	s_waitcnt vmcnt(0)
	s_nop 0
	v_add_f32_dpp v3, v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf
	s_endpgm

target: gfx900
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 2
vgprs: 4
