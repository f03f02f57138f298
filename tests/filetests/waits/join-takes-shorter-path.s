// After a join, the count is that of the path with the fewest later loads.
after_pass: vopd
BB0:
    global_load_dword v1, v0, s[0:1]
    global_load_dword v2, v0, s[0:1]
    s_cbranch_scc0 BB2
BB1:
    global_load_dword v3, v0, s[0:1]
BB2:
    v_mov_b32 v4, v1
// gives:
BB0:
	global_load_dword v1, v0, s[0:1]
	global_load_dword v2, v0, s[0:1]
	s_cbranch_scc0 BB2
BB1:
	global_load_dword v3, v0, s[0:1]
BB2:
	s_waitcnt vmcnt(1)
	v_mov_b32_e32 v4, v1
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 2
vgprs: 5
