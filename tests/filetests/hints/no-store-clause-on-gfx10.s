// Stores form no clause on a chip that has clauses only for loads.
// options: target=gfx1030
after_pass: waits
BB0:
    global_store_dword v0, v1, s[0:1]
    global_store_dword v0, v2, s[0:1] offset:4
// gives:
BB0:
	global_store_dword v0, v1, s[0:1]
	global_store_dword v0, v2, s[0:1] offset:4
	s_endpgm

target: gfx1030
wave_size: 64
after_pass: hints
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 2
vgprs: 3
