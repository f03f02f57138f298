// On gfx1010, a branch over exactly 63 dwords gets an s_nop after it.
after_pass: encode
BB0:
    s_cbranch_scc0 BB1
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
    v_fma_f32 v1, v1, v1, 1000.0
BB1:
    s_endpgm
// gives:
BB0:
	s_cbranch_scc0 BB1
	s_nop 0
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
	v_fma_f32 v1, v1, v1, 0x447a0000
BB1:
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: relax
workgroup_size: 64, 1, 1
float_mode: 0xc0
vgprs: 2
