//! Images. These rows come last, from `image_load` on.

rows! { $ image_rows:
    // Without a sampler.
    image(ImageKind::Load, &[TEXELS], &[ADDRESS, R256]).load(0) => {
        image_load             { gfx9 gfx10 gfx11 gfx12: 0 if IMAGES };
        image_load_mip         { gfx9 gfx10 gfx11 gfx12: 1 if IMAGES } .form(&[MIP]);
        image_load_pck         { gfx9 gfx10 gfx11 gfx12: 2 if IMAGES } .form(&[PCK]);
        image_load_pck_sgn     { gfx9 gfx10 gfx11 gfx12: 3 if IMAGES } .form(&[PCK, SGN]);
        image_load_mip_pck     { gfx9 gfx10 gfx11 gfx12: 4 if IMAGES } .form(&[MIP, PCK]);
        image_load_mip_pck_sgn { gfx9 gfx10 gfx11 gfx12: 5 if IMAGES } .form(&[MIP, PCK, SGN]);
    }
    image(ImageKind::Store, &[], &[ADDRESS, R256, UNUSED, TEXELS]).store(0) => {
        image_store         { gfx9 gfx10: 8 if IMAGES, gfx11 gfx12: 6 };
        image_store_mip     { gfx9 gfx10: 9 if IMAGES, gfx11 gfx12: 7 } .form(&[MIP]);
        image_store_pck     { gfx9 gfx10: 10 if IMAGES, gfx11 gfx12: 8 } .form(&[PCK]);
        image_store_mip_pck { gfx9 gfx10: 11 if IMAGES, gfx11 gfx12: 9 } .form(&[MIP, PCK]);
    }
    image(ImageKind::Size, &[TEXELS], &[ADDRESS, R256]).load(0) => {
        image_get_resinfo { gfx9 gfx10: 14 if IMAGES, gfx11 gfx12: 23 } .form(&[MIP]);
    }
    image(ImageKind::LoadFourSamples, &[TEXELS], &[ADDRESS, R256]).load(0) => {
        image_msaa_load { gfx11 gfx12: 24 };
    }
    image(ImageKind::LoadSamples, &[TEXELS], &[ADDRESS, R256]).load(0) => {
        image_msaa_load_x { gfx10: 128 if RAYS } .gfx10("image_msaa_load");
    }
    image(ImageKind::Atomic, &[TEXELS], &[ADDRESS, R256, UNUSED, TEXELS]) => {
        image_atomic_swap        { gfx9: 16 if IMAGES, gfx10: 15, gfx11 gfx12: 10 } .atomic(Swap);
        image_atomic_cmpswap     { gfx9: 17 if IMAGES, gfx10: 16, gfx11 gfx12: 11 } .atomic(CompareSwap);
        image_atomic_add         { gfx9: 18 if IMAGES, gfx10: 17, gfx11 gfx12: 12 }
            .atomic(Add).gfx12("image_atomic_add_uint");
        image_atomic_sub         { gfx9: 19 if IMAGES, gfx10: 18, gfx11 gfx12: 13 }
            .atomic(Sub).gfx12("image_atomic_sub_uint");
        image_atomic_smin        { gfx9 gfx10: 20 if IMAGES, gfx11 gfx12: 14 }
            .atomic(SignedMin).gfx12("image_atomic_min_int");
        image_atomic_umin        { gfx9 gfx10: 21 if IMAGES, gfx11 gfx12: 15 }
            .atomic(UnsignedMin).gfx12("image_atomic_min_uint");
        image_atomic_smax        { gfx9 gfx10: 22 if IMAGES, gfx11 gfx12: 16 }
            .atomic(SignedMax).gfx12("image_atomic_max_int");
        image_atomic_umax        { gfx9 gfx10: 23 if IMAGES, gfx11 gfx12: 17 }
            .atomic(UnsignedMax).gfx12("image_atomic_max_uint");
        image_atomic_and         { gfx9 gfx10: 24 if IMAGES, gfx11 gfx12: 18 } .atomic(And);
        image_atomic_or          { gfx9 gfx10: 25 if IMAGES, gfx11 gfx12: 19 } .atomic(Or);
        image_atomic_xor         { gfx9 gfx10: 26 if IMAGES, gfx11 gfx12: 20 } .atomic(Xor);
        image_atomic_inc         { gfx9 gfx10: 27 if IMAGES, gfx11 gfx12: 21 }
            .atomic(Increment).gfx12("image_atomic_inc_uint");
        image_atomic_dec         { gfx9 gfx10: 28 if IMAGES, gfx11 gfx12: 22 }
            .atomic(Decrement).gfx12("image_atomic_dec_uint");
        image_atomic_fcmpswap    { gfx10: 29 } .atomic(FloatCompareSwap);
        image_atomic_fmin        { gfx10: 30, gfx12: 132 } .atomic(FloatMin).gfx12("image_atomic_min_flt");
        image_atomic_fmax        { gfx10: 31, gfx12: 133 } .atomic(FloatMax).gfx12("image_atomic_max_flt");
        image_atomic_add_flt     { gfx12: 131 } .atomic(FloatAdd);
        image_atomic_pk_add_f16  { gfx12: 134 } .atomic(PackedF16Add);
        image_atomic_pk_add_bf16 { gfx12: 135 } .atomic(PackedBf16Add);
    }

    // With a sampler.
    image(ImageKind::Sample, &[TEXELS], &[ADDRESS, R256, R128]).load(0) => {
        image_sample               { gfx9 gfx10: 32 if IMAGES, gfx11 gfx12: 27 };
        image_sample_cl            { gfx9 gfx10: 33 if IMAGES, gfx11 gfx12: 64 } .form(&[CL]);
        image_sample_d             { gfx9 gfx10: 34 if IMAGES, gfx11 gfx12: 28 } .form(&[D]);
        image_sample_d_cl          { gfx9 gfx10: 35 if IMAGES, gfx11 gfx12: 65 } .form(&[D, CL]);
        image_sample_l             { gfx9 gfx10: 36 if IMAGES, gfx11 gfx12: 29 } .form(&[L]);
        image_sample_b             { gfx9 gfx10: 37 if IMAGES, gfx11 gfx12: 30 } .form(&[B]);
        image_sample_b_cl          { gfx9 gfx10: 38 if IMAGES, gfx11 gfx12: 66 } .form(&[B, CL]);
        image_sample_lz            { gfx9 gfx10: 39 if IMAGES, gfx11 gfx12: 31 } .form(&[LZ]);
        image_sample_c             { gfx9 gfx10: 40 if IMAGES, gfx11 gfx12: 32 } .form(&[C]);
        image_sample_c_cl          { gfx9 gfx10: 41 if IMAGES, gfx11 gfx12: 67 } .form(&[C, CL]);
        image_sample_c_d           { gfx9 gfx10: 42 if IMAGES, gfx11 gfx12: 33 } .form(&[C, D]);
        image_sample_c_d_cl        { gfx9 gfx10: 43 if IMAGES, gfx11 gfx12: 68 } .form(&[C, D, CL]);
        image_sample_c_l           { gfx9 gfx10: 44 if IMAGES, gfx11 gfx12: 34 } .form(&[C, L]);
        image_sample_c_b           { gfx9 gfx10: 45 if IMAGES, gfx11 gfx12: 35 } .form(&[C, B]);
        image_sample_c_b_cl        { gfx9 gfx10: 46 if IMAGES, gfx11 gfx12: 69 } .form(&[C, B, CL]);
        image_sample_c_lz          { gfx9 gfx10: 47 if IMAGES, gfx11 gfx12: 36 } .form(&[C, LZ]);
        image_sample_o             { gfx9 gfx10: 48 if IMAGES, gfx11 gfx12: 37 } .form(&[O]);
        image_sample_cl_o          { gfx9 gfx10: 49 if IMAGES, gfx11 gfx12: 70 } .form(&[CL, O]);
        image_sample_d_o           { gfx9 gfx10: 50 if IMAGES, gfx11 gfx12: 38 } .form(&[D, O]);
        image_sample_d_cl_o        { gfx9 gfx10: 51 if IMAGES, gfx11 gfx12: 71 } .form(&[D, CL, O]);
        image_sample_l_o           { gfx9 gfx10: 52 if IMAGES, gfx11 gfx12: 39 } .form(&[L, O]);
        image_sample_b_o           { gfx9 gfx10: 53 if IMAGES, gfx11 gfx12: 40 } .form(&[B, O]);
        image_sample_b_cl_o        { gfx9 gfx10: 54 if IMAGES, gfx11 gfx12: 72 } .form(&[B, CL, O]);
        image_sample_lz_o          { gfx9 gfx10: 55 if IMAGES, gfx11 gfx12: 41 } .form(&[LZ, O]);
        image_sample_c_o           { gfx9 gfx10: 56 if IMAGES, gfx11 gfx12: 42 } .form(&[C, O]);
        image_sample_c_cl_o        { gfx9 gfx10: 57 if IMAGES, gfx11 gfx12: 73 } .form(&[C, CL, O]);
        image_sample_c_d_o         { gfx9 gfx10: 58 if IMAGES, gfx11 gfx12: 43 } .form(&[C, D, O]);
        image_sample_c_d_cl_o      { gfx9 gfx10: 59 if IMAGES, gfx11 gfx12: 74 } .form(&[C, D, CL, O]);
        image_sample_c_l_o         { gfx9 gfx10: 60 if IMAGES, gfx11 gfx12: 44 } .form(&[C, L, O]);
        image_sample_c_b_o         { gfx9 gfx10: 61 if IMAGES, gfx11 gfx12: 45 } .form(&[C, B, O]);
        image_sample_c_b_cl_o      { gfx9 gfx10: 62 if IMAGES, gfx11 gfx12: 75 } .form(&[C, B, CL, O]);
        image_sample_c_lz_o        { gfx9 gfx10: 63 if IMAGES, gfx11 gfx12: 46 } .form(&[C, LZ, O]);
        image_sample_cd            { gfx9 gfx10: 104 if IMAGES } .form(&[CD]);
        image_sample_cd_cl         { gfx9 gfx10: 105 if IMAGES } .form(&[CD, CL]);
        image_sample_c_cd          { gfx9 gfx10: 106 if IMAGES } .form(&[C, CD]);
        image_sample_c_cd_cl       { gfx9 gfx10: 107 if IMAGES } .form(&[C, CD, CL]);
        image_sample_cd_o          { gfx9 gfx10: 108 if IMAGES } .form(&[CD, O]);
        image_sample_cd_cl_o       { gfx9 gfx10: 109 if IMAGES } .form(&[CD, CL, O]);
        image_sample_c_cd_o        { gfx9 gfx10: 110 if IMAGES } .form(&[C, CD, O]);
        image_sample_c_cd_cl_o     { gfx9 gfx10: 111 if IMAGES } .form(&[C, CD, CL, O]);
        image_sample_d_g16         { gfx10: 162, gfx11 gfx12: 57 } .form(&[D, G16]);
        image_sample_d_cl_g16      { gfx10: 163, gfx11 gfx12: 95 } .form(&[D, CL, G16]);
        image_sample_c_d_g16       { gfx10: 170, gfx11 gfx12: 58 } .form(&[C, D, G16]);
        image_sample_c_d_cl_g16    { gfx10: 171, gfx11 gfx12: 84 } .form(&[C, D, CL, G16]);
        image_sample_d_o_g16       { gfx10: 178, gfx11 gfx12: 59 } .form(&[D, O, G16]);
        image_sample_d_cl_o_g16    { gfx10: 179, gfx11 gfx12: 85 } .form(&[D, CL, O, G16]);
        image_sample_c_d_o_g16     { gfx10: 186, gfx11 gfx12: 60 } .form(&[C, D, O, G16]);
        image_sample_c_d_cl_o_g16  { gfx10: 187, gfx11 gfx12: 86 } .form(&[C, D, CL, O, G16]);
        image_sample_cd_g16        { gfx10: 232 } .form(&[CD, G16]);
        image_sample_cd_cl_g16     { gfx10: 233 } .form(&[CD, CL, G16]);
        image_sample_c_cd_g16      { gfx10: 234 } .form(&[C, CD, G16]);
        image_sample_c_cd_cl_g16   { gfx10: 235 } .form(&[C, CD, CL, G16]);
        image_sample_cd_o_g16      { gfx10: 236 } .form(&[CD, O, G16]);
        image_sample_cd_cl_o_g16   { gfx10: 237 } .form(&[CD, CL, O, G16]);
        image_sample_c_cd_o_g16    { gfx10: 238 } .form(&[C, CD, O, G16]);
        image_sample_c_cd_cl_o_g16 { gfx10: 239 } .form(&[C, CD, CL, O, G16]);
    }
    image(ImageKind::Gather, &[TEXELS], &[ADDRESS, R256, R128]).load(0) => {
        image_gather4          { gfx9 gfx10: 64 if IMAGES, gfx11 gfx12: 47 };
        image_gather4_cl       { gfx9 gfx10: 65 if IMAGES, gfx11 gfx12: 96 } .form(&[CL]);
        image_gather4_l        { gfx9 gfx10: 68 if IMAGES, gfx11 gfx12: 48 } .form(&[L]);
        image_gather4_b        { gfx9 gfx10: 69 if IMAGES, gfx11 gfx12: 49 } .form(&[B]);
        image_gather4_b_cl     { gfx9 gfx10: 70 if IMAGES, gfx11 gfx12: 97 } .form(&[B, CL]);
        image_gather4_lz       { gfx9 gfx10: 71 if IMAGES, gfx11 gfx12: 50 } .form(&[LZ]);
        image_gather4_c        { gfx9 gfx10: 72 if IMAGES, gfx11 gfx12: 51 } .form(&[C]);
        image_gather4_c_cl     { gfx9 gfx10: 73 if IMAGES, gfx11 gfx12: 98 } .form(&[C, CL]);
        image_gather4_c_l      { gfx9 gfx10: 76 if IMAGES, gfx11 gfx12: 99 } .form(&[C, L]);
        image_gather4_c_b      { gfx9 gfx10: 77 if IMAGES, gfx11 gfx12: 100 } .form(&[C, B]);
        image_gather4_c_b_cl   { gfx9 gfx10: 78 if IMAGES, gfx11 gfx12: 101 } .form(&[C, B, CL]);
        image_gather4_c_lz     { gfx9 gfx10: 79 if IMAGES, gfx11 gfx12: 52 } .form(&[C, LZ]);
        image_gather4_o        { gfx9 gfx10: 80 if IMAGES, gfx11 gfx12: 53 } .form(&[O]);
        image_gather4_cl_o     { gfx9 gfx10: 81 if IMAGES } .form(&[CL, O]);
        image_gather4_l_o      { gfx9 gfx10: 84 if IMAGES } .form(&[L, O]);
        image_gather4_b_o      { gfx9 gfx10: 85 if IMAGES } .form(&[B, O]);
        image_gather4_b_cl_o   { gfx9 gfx10: 86 if IMAGES } .form(&[B, CL, O]);
        image_gather4_lz_o     { gfx9 gfx10: 87 if IMAGES, gfx11 gfx12: 54 } .form(&[LZ, O]);
        image_gather4_c_o      { gfx9 gfx10: 88 if IMAGES } .form(&[C, O]);
        image_gather4_c_cl_o   { gfx9 gfx10: 89 if IMAGES } .form(&[C, CL, O]);
        image_gather4_c_l_o    { gfx9 gfx10: 92 if IMAGES } .form(&[C, L, O]);
        image_gather4_c_b_o    { gfx9 gfx10: 93 if IMAGES } .form(&[C, B, O]);
        image_gather4_c_b_cl_o { gfx9 gfx10: 94 if IMAGES } .form(&[C, B, CL, O]);
        image_gather4_c_lz_o   { gfx9 gfx10: 95 if IMAGES, gfx11 gfx12: 55 } .form(&[C, LZ, O]);
    }
    image(ImageKind::GatherRow, &[TEXELS], &[ADDRESS, R256, R128]).load(0) => {
        image_gather4h { gfx9: 66 if IMAGES, gfx10: 97, gfx11 gfx12: 144 };
    }
    image(ImageKind::Lod, &[TEXELS], &[ADDRESS, R256, R128]).load(0) => {
        image_get_lod { gfx9 gfx10: 96 if IMAGES, gfx11 gfx12: 56 };
    }

    // Rays.
    image(ImageKind::Ray(RayNode::Pointer32), &[TEXELS], &[ADDRESS, R128]).load(0) => {
        image_bvh_intersect_ray { gfx10: 230 if RAYS, gfx11 gfx12: 25 };
    }
    image(ImageKind::Ray(RayNode::Pointer64), &[TEXELS], &[ADDRESS, R128]).load(0) => {
        image_bvh64_intersect_ray { gfx10: 231 if RAYS, gfx11 gfx12: 26 };
    }
    image(ImageKind::Ray(RayNode::Pair), &[TEXELS], &[ADDRESS, R128]).load(0) => {
        image_bvh_dual_intersect_ray { gfx12: 128 };
    }
    image(ImageKind::Ray(RayNode::Eight), &[TEXELS], &[ADDRESS, R128]).load(0) => {
        image_bvh8_intersect_ray { gfx12: 129 };
    }
}
