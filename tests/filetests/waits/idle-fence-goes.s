// A fence keeps only the waits that have something to wait for.
// options: target=gfx1030
after_pass: vopd
BB0:
    ds_write_b32 v0, v1
    s_waitcnt vmcnt(0) lgkmcnt(0)
    s_waitcnt_vscnt null, 0
    s_barrier
// gives:
BB0:
	ds_write_b32 v0, v1
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_endpgm

target: gfx1030
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
vgprs: 2
