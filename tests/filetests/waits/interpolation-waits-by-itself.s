// An interpolation and a parameter load do their waiting in fields of their own.
// options: target=gfx1100 wave=32
after_pass: linearize
BB0:
    lds_param_load v2, attr0.x wait_vdst:15
    lds_param_load v3, attr0.y wait_vdst:15
    v_interp_p10_f32 v4, v2, v0, v2 wait_exp:7
    v_interp_p10_f32 v5, v3, v0, v3 wait_exp:7
    lds_param_load v2, attr0.z wait_vdst:15
    s_endpgm
// gives:
BB0:
	lds_param_load v2, attr0.x wait_vdst:15
	lds_param_load v3, attr0.y wait_vdst:15
	v_interp_p10_f32 v4, v2, v0, v2 wait_exp:1
	v_interp_p10_f32 v5, v3, v0, v3 wait_exp:0
	lds_param_load v2, attr0.z wait_vdst:1
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: waits
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 6
