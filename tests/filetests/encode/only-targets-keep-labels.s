// Of the blocks, only those that a branch leads to are still known.
after_pass: hints
BB0:
    s_cbranch_scc0 BB3
BB1:
    s_mov_b32 s0, 1
BB2:
    s_mov_b32 s0, 2
BB3:
    s_endpgm
// gives:
BB0:
	s_cbranch_scc0 BB1                                       // bf840000
	s_mov_b32 s0, 1                                          // be800381
	s_mov_b32 s0, 2                                          // be800382
BB1:
	s_endpgm                                                 // bf810000

target: gfx1010
wave_size: 64
after_pass: encode
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 1
