// The first of two scalar loads is known to have ended only when both have.
after_pass: vopd
BB0:
    s_load_dword s2, s[0:1], 0
    s_load_dword s3, s[0:1], 4
    s_mov_b32 s4, s2
// gives:
BB0:
	s_load_dword s2, s[0:1], 0x0
	s_load_dword s3, s[0:1], 0x4
	s_waitcnt lgkmcnt(0)
	s_mov_b32 s4, s2
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 5
