// Two dependencies that lie close together share one delay.
// options: target=gfx1100 wave=32
after_pass: waits
BB0:
    v_add_f32 v1, v0, v0
    v_add_f32 v2, v1, v1
    v_add_f32 v3, v2, v2
// gives:
BB0:
	v_add_f32_e32 v1, v0, v0
	s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_add_f32_e32 v2, v1, v1
	v_add_f32_e32 v3, v2, v2
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: hints
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 4
