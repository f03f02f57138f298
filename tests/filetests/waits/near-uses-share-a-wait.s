// One wait serves two uses that follow each other closely.
after_pass: vopd
BB0:
    global_load_dword v1, v0, s[0:1]
    global_load_dword v2, v0, s[0:1]
    v_mov_b32 v3, v1
    v_mov_b32 v4, v2
// gives:
BB0:
	global_load_dword v1, v0, s[0:1]
	global_load_dword v2, v0, s[0:1]
	s_waitcnt vmcnt(0)
	v_mov_b32_e32 v3, v1
	v_mov_b32_e32 v4, v2
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 2
vgprs: 5
