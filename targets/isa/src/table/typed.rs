//! Buffer accesses that convert from or to a format. Before gfx12 the `tbuffer` ops have an
//! encoding of their own, MTBUF, whose opcodes stand here from 0x100 on.

rows! { $ typed_rows:
    // The format is the descriptor's.
    buffer(&[TEXELS], &[ADDRESS, R128, S32]).load(0) => {
        buffer_load_format_x        { gfx9 gfx10 gfx11 gfx12: 0 } .channels(1);
        buffer_load_format_xy       { gfx9 gfx10 gfx11 gfx12: 1 } .channels(2);
        buffer_load_format_xyz      { gfx9 gfx10 gfx11 gfx12: 2 } .channels(3);
        buffer_load_format_xyzw     { gfx9 gfx10 gfx11 gfx12: 3 } .channels(4);
        buffer_load_format_d16_x    { gfx9 gfx11 gfx12: 8, gfx10: 128 } .halves(1)
            .gfx11("buffer_load_d16_format_x");
        buffer_load_format_d16_xy   { gfx9 gfx11 gfx12: 9, gfx10: 129 } .halves(2)
            .gfx11("buffer_load_d16_format_xy");
        buffer_load_format_d16_xyz  { gfx9 gfx11 gfx12: 10, gfx10: 130 } .halves(3)
            .gfx11("buffer_load_d16_format_xyz");
        buffer_load_format_d16_xyzw { gfx9 gfx11 gfx12: 11, gfx10: 131 } .halves(4)
            .gfx11("buffer_load_d16_format_xyzw");
    }
    buffer(&[], &[ADDRESS, R128, S32, D1]).store(0) => {
        buffer_store_format_x      { gfx9 gfx10 gfx11 gfx12: 4 } .channels(1);
        buffer_store_format_d16_x  { gfx9 gfx11 gfx12: 12, gfx10: 132 } .halves(1)
            .gfx11("buffer_store_d16_format_x");
        buffer_store_format_d16_xy { gfx9 gfx11 gfx12: 13, gfx10: 133 } .halves(2)
            .gfx11("buffer_store_d16_format_xy");
    }
    buffer(&[], &[ADDRESS, R128, S32, D2]).store(0) => {
        buffer_store_format_xy       { gfx9 gfx10 gfx11 gfx12: 5 } .channels(2);
        buffer_store_format_d16_xyz  { gfx9 gfx11 gfx12: 14, gfx10: 134 } .halves(3)
            .gfx11("buffer_store_d16_format_xyz");
        buffer_store_format_d16_xyzw { gfx9 gfx11 gfx12: 15, gfx10: 135 } .halves(4)
            .gfx11("buffer_store_d16_format_xyzw");
    }
    buffer(&[], &[ADDRESS, R128, S32, D3]).store(0) => {
        buffer_store_format_xyz { gfx9 gfx10 gfx11 gfx12: 6 } .channels(3);
    }
    buffer(&[], &[ADDRESS, R128, S32, D4]).store(0) => {
        buffer_store_format_xyzw { gfx9 gfx10 gfx11 gfx12: 7 } .channels(4);
    }
    buffer(&[D16], &[ADDRESS, R128, S32]).load(0).reads_def() => {
        buffer_load_format_d16_hi_x { gfx9 gfx10 gfx11 gfx12: 38 } .halves(1).d16(High)
            .gfx11("buffer_load_d16_hi_format_x");
    }
    buffer(&[], &[ADDRESS, R128, S32, D1]).store(0) => {
        buffer_store_format_d16_hi_x { gfx9 gfx10 gfx11 gfx12: 39 } .halves(1).d16(High)
            .gfx11("buffer_store_d16_hi_format_x");
    }

    // The format is in the instruction.
    buffer(&[TEXELS], &[ADDRESS, R128, S32]).load(0) => {
        tbuffer_load_format_x        { gfx9 gfx10 gfx11: 0x100, gfx12: 128 } .channels(1).has_format();
        tbuffer_load_format_xy       { gfx9 gfx10 gfx11: 0x101, gfx12: 129 } .channels(2).has_format();
        tbuffer_load_format_xyz      { gfx9 gfx10 gfx11: 0x102, gfx12: 130 } .channels(3).has_format();
        tbuffer_load_format_xyzw     { gfx9 gfx10 gfx11: 0x103, gfx12: 131 } .channels(4).has_format();
        tbuffer_load_format_d16_x    { gfx9 gfx10 gfx11: 0x108, gfx12: 136 } .halves(1).has_format()
            .gfx11("tbuffer_load_d16_format_x");
        tbuffer_load_format_d16_xy   { gfx9 gfx10 gfx11: 0x109, gfx12: 137 } .halves(2).has_format()
            .gfx11("tbuffer_load_d16_format_xy");
        tbuffer_load_format_d16_xyz  { gfx9 gfx10 gfx11: 0x10a, gfx12: 138 } .halves(3).has_format()
            .gfx11("tbuffer_load_d16_format_xyz");
        tbuffer_load_format_d16_xyzw { gfx9 gfx10 gfx11: 0x10b, gfx12: 139 } .halves(4).has_format()
            .gfx11("tbuffer_load_d16_format_xyzw");
    }
    buffer(&[], &[ADDRESS, R128, S32, D1]).store(0) => {
        tbuffer_store_format_x      { gfx9 gfx10 gfx11: 0x104, gfx12: 132 } .channels(1).has_format();
        tbuffer_store_format_d16_x  { gfx9 gfx10 gfx11: 0x10c, gfx12: 140 } .halves(1).has_format()
            .gfx11("tbuffer_store_d16_format_x");
        tbuffer_store_format_d16_xy { gfx9 gfx10 gfx11: 0x10d, gfx12: 141 } .halves(2).has_format()
            .gfx11("tbuffer_store_d16_format_xy");
    }
    buffer(&[], &[ADDRESS, R128, S32, D2]).store(0) => {
        tbuffer_store_format_xy       { gfx9 gfx10 gfx11: 0x105, gfx12: 133 } .channels(2).has_format();
        tbuffer_store_format_d16_xyz  { gfx9 gfx10 gfx11: 0x10e, gfx12: 142 } .halves(3).has_format()
            .gfx11("tbuffer_store_d16_format_xyz");
        tbuffer_store_format_d16_xyzw { gfx9 gfx10 gfx11: 0x10f, gfx12: 143 } .halves(4).has_format()
            .gfx11("tbuffer_store_d16_format_xyzw");
    }
    buffer(&[], &[ADDRESS, R128, S32, D3]).store(0) => {
        tbuffer_store_format_xyz { gfx9 gfx10 gfx11: 0x106, gfx12: 134 } .channels(3).has_format();
    }
    buffer(&[], &[ADDRESS, R128, S32, D4]).store(0) => {
        tbuffer_store_format_xyzw { gfx9 gfx10 gfx11: 0x107, gfx12: 135 } .channels(4).has_format();
    }
}
