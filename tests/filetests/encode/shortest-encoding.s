// An addition takes the long encoding only if its second source is no VGPR.
after_pass: hints
BB0:
    v_add_f32 v1, s0, v0
    v_add_f32 v2, v0, s0
// gives:
BB0:
	v_add_f32_e32 v1, s0, v0                                 // 06020000
	v_add_f32_e64 v2, v0, s0                                 // d5030002 00000100
	s_endpgm                                                 // bf810000

target: gfx1010
wave_size: 64
after_pass: encode
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 1
vgprs: 3
