// Sources change places where their banks would clash.
// options: target=gfx1100 wave=32
after_pass: linearize
BB0:
    v_add_f32 v0, v4, v5
    v_mul_f32 v1, v8, v9
// gives:
BB0:
	v_dual_add_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v8, v9
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: vopd
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 10
