// A wave64 gets no pairs.
// options: target=gfx1100 wave=64
after_pass: linearize
BB0:
    v_add_f32 v0, v4, v5
    v_mul_f32 v1, v7, v6
// gives:
BB0:
	v_add_f32_e32 v0, v4, v5
	v_mul_f32_e32 v1, v7, v6
	s_endpgm

target: gfx1100
wave_size: 64
after_pass: vopd
workgroup_size: 64, 1, 1
float_mode: 0xc0
vgprs: 8
