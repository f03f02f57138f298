// Samples and loads of one image form separate clauses.
// options: target=gfx1100
after_pass: waits
BB0:
    image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v3, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_sample_lz v4, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
    image_sample_lz v5, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
// gives:
BB0:
	s_clause 1
	image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	image_load v3, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	s_clause 1
	image_sample_lz v4, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
	image_sample_lz v5, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
	s_endpgm

target: gfx1100
wave_size: 64
after_pass: hints
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 12
vgprs: 6
