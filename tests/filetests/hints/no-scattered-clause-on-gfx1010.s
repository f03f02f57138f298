// On gfx1010 a load with a scattered address joins no clause.
after_pass: waits
BB0:
    image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v3, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v4, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v5, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
// gives:
BB0:
	s_clause 1
	image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	image_load v3, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	image_load v4, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	image_load v5, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
	s_endpgm

target: gfx1010
wave_size: 64
after_pass: hints
workgroup_size: 64, 1, 1
float_mode: 0xc0
sgprs: 8
vgprs: 6
