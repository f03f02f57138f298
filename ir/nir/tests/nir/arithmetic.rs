//! The interpreter's arithmetic at its edges. Each expected value is worked out from the op's
//! definition.

use crate::support::*;

/// Each row is `OP BITS:OPERAND ... = BITS:RESULT`, in hexadecimal.
fn check(float_controls: u32, rows: &str) {
    for row in rows.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let words: Vec<_> = row.split(' ').collect();
        let [op, operands @ .., "=", result] = &words[..] else {
            panic!("{row}")
        };
        let (bits, expected) = result.split_once(':').unwrap();
        let constant = |(index, operand): (usize, &&str)| {
            let (bits, number) = operand.split_once(':').unwrap();
            format!("{bits} %{index} = load_const (0x{number})\n")
        };
        let constants: String = operands.iter().enumerate().map(constant).collect();
        let args = ["%0", "%1", "%2", "%3"][..operands.len()].join(", ");
        let widen = if bits == "1" { "b2i64" } else { "u2u64" };
        let body = format!(
            "{constants}{bits} %8 = {op} {args}\n64 %9 = {widen} %8\n@store_ssbo (%9, %out, %c0)"
        );
        let text = shader(1, &body).replace(
            "impl",
            &format!("float_controls_execution_mode: {float_controls}\nimpl"),
        );
        let words = run(&read(&text), 32, 2).unwrap();
        assert_eq!(
            format!("{:x}", u64::from(words[1]) << 32 | u64::from(words[0])),
            expected,
            "{row}"
        );
    }
}

#[test]
fn integers() {
    check(
        0,
        "iadd 8:ff 8:2 = 8:1
        imul_high 64:8000000000000000 64:2 = 64:ffffffffffffffff
        umul_high 64:ffffffffffffffff 64:ffffffffffffffff = 64:fffffffffffffffe
        iadd_sat 16:7fff 16:1 = 16:7fff
        isub_sat 8:80 8:1 = 8:80
        uadd_sat 32:ffffffff 32:2 = 32:ffffffff
        usub_sat 32:1 32:2 = 32:0
        uadd_carry 32:ffffffff 32:1 = 32:1
        ihadd 8:ff 8:fe = 8:fe
        urhadd 8:ff 8:fe = 8:ff
        uabs_isub 8:80 8:7f = 8:ff
        iabs 32:80000000 = 32:80000000
        idiv 32:fffffff9 32:2 = 32:fffffffd
        irem 32:fffffff9 32:2 = 32:ffffffff
        imod 32:fffffff9 32:2 = 32:1
        imod 32:7 32:fffffffe = 32:ffffffff
        imul24 32:1ffffff 32:2 = 32:fffffffe
        umul24 32:1ffffff 32:2 = 32:1fffffe
        imul_2x32_64 32:ffffffff 32:2 = 64:fffffffffffffffe
        ilt 8:80 8:7f = 1:1
        ult 8:80 8:7f = 1:0
        i2i64 8:80 = 64:ffffffffffffff80
        sdot_4x8_iadd 32:ff020304 32:1ff0101 32:a = 32:e
        sudot_4x8_iadd 32:ff 32:ff 32:0 = 32:ffffff01
        udot_2x16_uadd_sat 32:ffffffff 32:ffffffff 32:0 = 32:ffffffff
        msad_4x8 32:a0005 32:ff03ff08 32:1 = 32:b",
    );
}

#[test]
fn shifts_and_bit_fields() {
    check(
        0,
        "ishl 8:1 32:9 = 8:2
        ishr 16:8000 32:1f = 16:ffff
        ushr 64:8000000000000000 32:7f = 64:1
        urol 32:80000001 32:0 = 32:80000001
        uror 16:1 32:1 = 16:8000
        shfr 32:1 32:0 32:24 = 32:10000000
        ubfe 32:abcd 32:4 32:20 = 32:0
        ibfe 32:80000000 32:1c 32:8 = 32:fffffff8
        ubitfield_extract 32:abcd 32:0 32:20 = 32:abcd
        ibitfield_extract 32:abcd 32:8 32:8 = 32:ffffffab
        bitfield_insert 32:ffffffff 32:12 32:8 32:4 = 32:fffff2ff
        bitfield_select 32:ff 32:1234 32:abcd = 32:ab34
        bfm 32:4 32:8 = 32:f00
        bitfield_reverse 8:3 = 8:c0
        find_lsb 64:0 = 32:ffffffff
        find_lsb 64:100000000 = 32:20
        ifind_msb 32:ffffffff = 32:ffffffff
        ifind_msb 32:fffffffb = 32:2
        ufind_msb_rev 32:1 = 32:1f
        uclz 32:0 = 32:20
        extract_i8 32:8000 32:1 = 32:ffffff80
        insert_u16 32:12345678 32:1 = 32:56780000",
    );
}

#[test]
fn floats() {
    check(
        0,
        "fadd 32:4b800000 32:3f800000 = 32:4b800000
        fadd 32:4b800001 32:3f800000 = 32:4b800002
        fadd 16:7bff 16:4c00 = 16:7c00
        ffma 32:3f800001 32:3f7ffffe 32:bf800000 = 32:a8800000
        fmul 32:bf800000 32:0 = 32:80000000
        fmulz 32:7f800000 32:80000000 = 32:0
        fmin 32:7fc00000 32:3f800000 = 32:3f800000
        fmin 32:0 32:80000000 = 32:80000000
        fsat 32:7fc00000 = 32:0
        fround_even 32:40200000 = 32:40000000
        ffloor 64:bfe0000000000000 = 64:bff0000000000000
        fmod 32:c0e00000 32:40000000 = 32:3f800000
        frem 32:c0e00000 32:40000000 = 32:bf800000
        fsin_amd 32:3e800000 = 32:3f800000
        frexp_exp 32:41000000 = 32:4
        ldexp 16:3c00 32:ffffffe8 = 16:1
        fneu 32:7fc00000 32:7fc00000 = 1:1
        fge 32:7fc00000 32:0 = 1:0
        fgeu 32:7fc00000 32:0 = 1:1
        f2i32 32:bfe00000 = 32:ffffffff
        u2f32 64:ffffffffffffffff = 32:5f800000
        f2f16 64:3ff0020000000001 = 16:3c01
        f2f16_rtz 32:7f7fffff = 16:7bff
        pack_half_2x16_split 32:3f800000 32:c0000000 = 32:c0003c00",
    );
}

#[test]
fn float_controls() {
    const KEEP_DENORMALS: u32 = 7 << 9;
    const FLUSH_DENORMALS: u32 = 7 << 12;
    const TOWARD_ZERO: u32 = 7 << 18;
    check(0, "fadd 32:1 32:1 = 32:0\nfadd 16:1 16:1 = 16:2");
    check(
        KEEP_DENORMALS,
        "fadd 32:1 32:1 = 32:2\nfmul 32:800000 32:3f000000 = 32:400000",
    );
    check(
        FLUSH_DENORMALS,
        "fadd 16:1 16:1 = 16:0\nfmul 64:8010000000000000 64:3fe0000000000000 = 64:8000000000000000",
    );
    check(
        TOWARD_ZERO,
        "fadd 32:3f800000 32:a0000000 = 32:3f7fffff\nfadd 16:7bff 16:7bff = 16:7bff",
    );
}
