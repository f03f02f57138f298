// No partner moves up past a write to exec.
// options: target=gfx1100 wave=32
after_pass: linearize
BB0:
    v_add_f32 v0, v4, v5
    s_mov_b32 exec_lo, 1
    v_mul_f32 v1, v7, v6
// gives:
BB0:
	v_add_f32_e32 v0, v4, v5
	s_mov_b32 exec_lo, 1
	v_mul_f32_e32 v1, v7, v6
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: vopd
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 8
