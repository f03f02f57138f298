// A DPP read of a register that was just written gets its two wait states.
// options: target=gfx900
after_pass: vopd
BB0:
    v_mov_b32 v1, 0
    v_mov_b32 v2, v1 row_shr:1
// gives:
BB0:
	v_mov_b32_e32 v1, 0
	s_nop 1
	v_mov_b32_dpp v2, v1 row_shr:1 row_mask:0xf bank_mask:0xf
	s_endpgm

target: gfx900
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
vgprs: 3
