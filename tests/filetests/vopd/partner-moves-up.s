// A partner moves up past an instruction that it does not depend on.
// options: target=gfx1100 wave=32
// expect 0: 200 208 216 224
after_pass: linearize
args: set0=s2 local_x=v0
workgroup_size: 4
BB0:
    s_mov_b32 s3, 0xffff8000
    s_load_dwordx4 s[4:7], s[2:3], 0
    v_lshlrev_b32 v0, 2, v0
    v_add_nc_u32 v2, 100, v0
    v_mov_b32 v4, v2
    s_mov_b32 s0, 0
    v_add_nc_u32 v1, 100, v0
    v_add_nc_u32 v1, v1, v4
    buffer_store_dword v1, v0, s[4:7], 0 offen
// gives:
BB0:
	s_mov_b32 s3, 0xffff8000
	s_load_b128 s[4:7], s[2:3], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_add_nc_u32_e32 v2, 0x64, v0
	v_dual_mov_b32 v4, v2 :: v_dual_add_nc_u32 v1, 0x64, v0
	s_mov_b32 s0, 0
	v_add_nc_u32_e32 v1, v1, v4
	buffer_store_b32 v1, v0, s[4:7], 0 offen
	s_endpgm

target: gfx1100
wave_size: 32
after_pass: vopd
workgroup_size: 4, 1, 1
args: set0=s2 local_x=v0
float_mode: 0xc0
sgprs: 8
vgprs: 5
