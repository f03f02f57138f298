// A constant that is not inline takes a word, and a branch's distance stays open.
// expect 0: 1000*4
after_pass: hints
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    v_mov_b32 v1, 1000
    s_branch BB2
BB1:
    v_mov_b32 v1, 2000
BB2:
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000                                 // be8303ff ffff8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0                       // f4080101 fa000000
	v_lshlrev_b32_e32 v0, 2, v0                              // 34000082
	v_mov_b32_e32 v1, 0x3e8                                  // 7e0202ff 000003e8
	s_branch BB1                                             // bf820000
	v_mov_b32_e32 v1, 0x7d0                                  // 7e0202ff 000007d0
BB1:
	s_waitcnt lgkmcnt(0)                                     // bf8cc07f
	buffer_store_dword v1, v0, s[4:7], 0 offen               // e0701000 80010100
	s_endpgm                                                 // bf810000

target: gfx1010
wave_size: 64
after_pass: encode
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 8
vgprs: 2
