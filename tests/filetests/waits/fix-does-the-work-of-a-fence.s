// A hazard fix that waits for all stores leaves a later fence nothing to wait for.
after_pass: vopd
BB0:
    global_store_dword v0, v1, s[0:1]
    s_cbranch_scc0 BB1
BB1:
    ds_read_b32 v2, v0
    s_waitcnt_vscnt null, 0
    s_barrier
// gives:
BB0:
	global_store_dword v0, v1, s[0:1]
	s_cbranch_scc0 BB1
BB1:
	s_waitcnt_vscnt null, 0x0
	ds_read_b32 v2, v0
	s_barrier
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: waits
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 2
vgprs: 3
