// A branch at the very end of the range gets no hop.
// options: target=gfx1030 branch-range=32
after_pass: encode
BB0:
    s_cbranch_scc0 BB1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
    v_add_nc_u32 v1, 1000, v1
BB1:
    s_endpgm
// gives:
BB0:
	s_cbranch_scc0 BB1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
	v_add_nc_u32_e32 v1, 0x3e8, v1
BB1:
	s_endpgm

target: gfx1030
wave_size: 64
after_pass: relax
workgroup_size: 64, 1, 1
float_mode: 0xc0
vgprs: 2
