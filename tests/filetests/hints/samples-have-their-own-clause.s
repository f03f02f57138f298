// Samples and loads of one image form separate clauses.
// options: target=gfx1100
after_pass: waits
BB0:
    image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v3, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_sample_lz v4, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
    image_sample_lz v5, v[0:1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D
// gives:
