// A register past the count that the launch will allocate is refused.
after_pass: vopd
vgprs: 2
BB0:
    v_mov_b32 v2, 0
// refuses:
it uses more VGPRs than the program counts
