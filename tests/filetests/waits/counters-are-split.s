// A chip with a counter for each kind of access gets a wait for each.
// options: target=gfx1200 wave=32
after_pass: vopd
BB0:
    global_load_dword v1, v0, s[0:1]
    s_load_dword s2, s[0:1], 0
    v_add_f32 v2, s2, v1
// gives:
BB0:
	global_load_b32 v1, v0, s[0:1]
	s_load_b32 s2, s[0:1], 0x0
	s_wait_loadcnt 0
	s_wait_kmcnt 0
	v_add_f32_e32 v2, s2, v1
	s_endpgm

target: gfx1200
wave_size: 32
after_pass: waits
workgroup_size: 32, 1, 1
float_mode: 0xc0
sgprs: 3
vgprs: 3
