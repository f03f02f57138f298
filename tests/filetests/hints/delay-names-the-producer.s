// A delay names how far back the instruction is that makes the operand.
// options: target=gfx1100 wave=32
after_pass: waits
BB0:
    v_add_f32 v1, v0, v0
    v_add_f32 v2, v0, v0
    v_mul_f32 v3, v1, v1
// gives:
BB0:
	v_add_f32_e32 v1, v0, v0
	v_add_f32_e32 v2, v0, v0
	s_delay_alu instid0(VALU_DEP_2)
	v_mul_f32_e32 v3, v1, v1
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: hints
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 4
