// On gfx1010 a load with a scattered address joins no clause.
after_pass: waits
BB0:
    image_load v2, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v3, v[0:1], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v4, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
    image_load v5, [v1, v0], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_2D unorm
// gives:
