// A branch by a distance is refused, since waits would change it.
after_pass: vopd
BB0:
    s_branch 0
// refuses:
a branch must name a block, such as BB1
