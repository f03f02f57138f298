// A branch to a block that the text lacks is refused.
after_pass: vopd
BB0:
    s_branch BB1
// refuses:
there is no such block
