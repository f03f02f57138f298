// The two halves of a VOPD are encoded together.
// options: target=gfx1100 wave=32
after_pass: hints
BB0:
    v_dual_add_f32 v0, v4, v5 :: v_dual_mul_f32 v1, v7, v6
// gives:
BB0:
	v_dual_add_f32 v0, v4, v5 :: v_dual_mul_f32 v1, v7, v6   // c9060b04 00000d07
	s_endpgm                                                 // bfb00000

target: gfx1100
wave_size: 32
after_pass: encode
workgroup_size: 32, 1, 1
float_mode: 0xc0
vgprs: 8
