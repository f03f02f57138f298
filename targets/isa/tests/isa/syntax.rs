//! Whole listings: labels, directives, expressions, the forms that people paste, and what is
//! refused.

use crate::llvm::llvm_code;
use pretty_assertions::assert_eq;
use shc_isa::Target::*;
use shc_isa::*;

const NOP: u32 = 0xbf80_0000;
const END: u32 = 0xbf81_0000;

fn wave64(target: Target) -> Config {
    Config::new(target, 64).unwrap()
}

fn words(text: &str, target: Target) -> Vec<u32> {
    let assembly = assemble_padding_branches(text, wave64(target));
    assembly
        .unwrap_or_else(|error| panic!("{}", error.render("listing", text)))
        .words
}

const LOOP: &str = "start:\n\ts_add_u32 s0, s0, 0x100\n\ts_cbranch_scc0 start\n\ts_endpgm\n";
const LOOP_WORDS: &[u32] = &[0x8000_ff00, 0x100, 0xbf84_fffd, END];

/// `llvm_agrees_on_the_listings` is the witness of these words.
#[rustfmt::skip]
const LISTINGS: &[(Target, &str, &[u32])] = &[
    (Gfx900, LOOP, LOOP_WORDS),
    (Gfx900, "exp mrt0 v1, v1, v3, v3 done compr vm", &[0xc400_1c0f, 0x0301]),
    (Gfx900, "v_interp_p2_f16 v1, v2, attr3.y, v4 high clamp", &[0xd277_8001, 0x0412_0543]),
    (Gfx1100, "v_interp_p2_f16_f32 v1.h, v2.h, v3, v4 wait_exp:7", &[0xcd03_4f01, 0x0412_0702]),
    (Gfx1100, "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)", &[0xbfb6_0009]),
    (Gfx900, "s_branch .Lend\ns_nop 0\n.Lend: s_endpgm", &[0xbf82_0001, NOP, END]),
    (Gfx900, "s_branch 65535\ns_branch -1", &[0xbf82_ffff, 0xbf82_ffff]),
    (Gfx900, "# one\ns_nop 0 ; two\n/* three\n*/ s_nop /* four */ 1 // five", &[NOP, NOP + 1]),
    (Gfx900, ".set base, 4\nsize = base * 2\nv_mov_b32 v[base + 1], size << 1", &[0x7e0a_0290]),
    (Gfx900, "n = 1\nn = n + 1\ns_mov_b64 s[n:n+1], -n", &[0xbe82_01c2]),
    (Gfx900, ".long 1 + 2 | 4, 1 << 2 * 3, ~0 & 0b101, 010, 7 / 2, -7 % 4, 2 > 1, !5", &[7, 12, 5, 8, 3, !2, !0, 0]),
    (Gfx900, "a: s_add_u32 s0, s0, b - a\nb: s_endpgm", &[0x8000_ff00, 8, END]),
    (Gfx900, "s_nop 1\n.p2align 4\ns_endpgm", &[NOP + 1, NOP, NOP, NOP, END]),
    (Gfx900, "s_nop 1\n.p2alignl 3, 0x12345678\n.fill 2, 4, 9\n.zero 4", &[NOP + 1, 0x1234_5678, 9, 9, 0]),
    (Gfx900, ".byte 1, 2\n.short 3\n.quad -2", &[0x3_0201, !1, !0]),
    (Gfx900, "s_nop 0\n.section .rodata\n.long 5\n.text\ns_endpgm\n.end\ns_nop 1", &[NOP, END]),
    (Gfx900, "v_add_f32 v0, -|v1|, 0.5\nv_mov_b32 v0, 1.5", &[0xd101_0100, 0x2001_e101, 0x7e00_02ff, 0x3fc0_0000]),
    (Gfx900, "s_waitcnt vmcnt(0) & lgkmcnt(0)\ns_waitcnt 0", &[0xbf8c_0070, 0xbf8c_0000]),
    (Gfx900, "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)", &[0xd87a_401f, 1]),
    (Gfx900, "s_add_u32 s0, s0, table@rel32@lo+4", &[0x8000_ff00, 0]),
    (Gfx942, "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0", &[0xd3cc_8000, 0x0202_0500]),
    (Gfx1100, "v_fmaak_f16 v4.l, v4.l, v4.h, 0x4280", &[0x7009_0904, 0x4280]),
    (Gfx1200, "s_cmp_lt_f16 s4, 0x3c00\ns_cmp_lt_f16 s4, 1.0", &[0xbf51_ff04, 0x3c00, 0xbf51_f204]),
    (Gfx1100, "v_alignbit_b32 v0, v1, v2, v3.l", &[0xd616_0000, 0x040e_0501]),
    (Gfx1100, "s_sendmsg_rtn_b64 s[2:3], sendmsg(MSG_RTN_GET_REALTIME)", &[0xbe82_4d83]),
    (Gfx1100, "s_load_dword s0, s[2:3], 4\ns_load_b32 s0, s[2:3]", &[0xf400_0001, 0xf800_0004, 0xf400_0001, 0xf800_0000]),
];

#[test]
fn listings_give_their_words() {
    for &(target, text, expected) in LISTINGS {
        assert_eq!(words(text, target), expected, "{text}");
    }
}

/// The inner branch is 0x3f dwords long, and its padding makes the outer one so.
const NESTED_BRANCHES: &str =
    "s_branch a\ns_cbranch_scc0 b\n.fill 61, 4, 0\na: .fill 2, 4, 0\nb: s_endpgm";

#[test]
fn gfx1010s_faulty_branches_are_padded_on_request() {
    assert_eq!(
        words(NESTED_BRANCHES, Gfx1010)[..4],
        [0xbf82_0040, NOP, 0xbf84_0040, NOP]
    );
    assert_eq!(
        words(NESTED_BRANCHES, Gfx1030)[..2],
        [0xbf82_003e, 0xbf84_003f]
    );
    assert_eq!(words("s_branch 63", Gfx1010), [0xbf82_003f]);
    let written = assemble(NESTED_BRANCHES, wave64(Gfx1010)).unwrap().words;
    assert_eq!(written[..2], [0xbf82_003e, 0xbf84_003f]);
    assert_eq!(
        words(&disassemble(&written, wave64(Gfx1010)), Gfx1010),
        written
    );
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_agrees_on_the_listings() {
    for &(target, text, expected) in LISTINGS {
        assert_eq!(llvm_code(text, wave64(target)), expected, "{text}");
    }
    assert_eq!(
        words(NESTED_BRANCHES, Gfx1010),
        llvm_code(NESTED_BRANCHES, wave64(Gfx1010))
    );
}

#[test]
fn saved_and_pasted_forms_give_the_same_words() {
    let numbered = |dot| {
        LOOP.lines()
            .zip(98..)
            .map(|(line, number)| format!("{number:4}{dot} {line}\n"))
            .collect()
    };
    let forms: [String; _] = [
        LOOP.replace('\n', "\r\n"),
        LOOP.replace('\n', "\r"),
        LOOP.replace('\n', "  \n\n").replace(' ', "\u{a0}"),
        LOOP.replace(", ", ",").replace('\t', ""),
        LOOP.to_uppercase(),
        LOOP.replace("s0", "\x1b[0;36ms0\x1b[0m"),
        format!("\u{feff}{LOOP}"),
        format!("```asm\n$ cat loop.s\n{LOOP}```"),
        format!("target: gfx900\nwave_size: 64\n{LOOP}"),
        format!("{LOOP}\n/* constant data */\n[000000] 08080808 0000002b\n"),
        numbered("."),
        numbered(""),
        "loop.o:\tfile format elf64-amdgpu\n\nDisassembly of section .text:\n\n0000000000001600 <start>:
            s_add_u32 s0, s0, 0x100 // 000000001600: 8000FF00 00000100
            s_cbranch_scc0 65533    // 000000001608: BF84FFFD <start>
            s_endpgm                // 00000000160C: BF810000"
            .into(),
        "4: 8000ff00 00000100 s_add_u32 s0, s0, 0x100\nc: fd ff 84 bf s_cbranch_scc0 -3\n10: s_endpgm".into(),
    ];
    for form in forms {
        assert_eq!(words(&form, Gfx900), LOOP_WORDS, "{form}");
    }
    assert_eq!(
        words("s_nop 1\n(then repeated 2 times)", Gfx900),
        [NOP + 1; 3]
    );
}

/// K is always a literal, even with the bits of an inline constant, and no text gives a 16-bit one
/// a top half.
#[test]
fn a_half_literal_with_its_top_bits_set_is_listed_as_words() {
    let listing = Listing::new(wave64(Gfx942));
    for first in [0x4a0a_0505, 0x480a_0505] {
        for (k, as_words) in [
            (0xffff_fff9, true),
            (0xffff_ffff, true),
            (0x1_0001, true),
            (0xfff9, false),
            (1, false),
        ] {
            let text = listing.print(&[first, k]);
            assert_eq!(text.contains(".long"), as_words, "{text}");
            assert_eq!(words(&text, Gfx942), [first, k]);
        }
    }
}

/// The words are ACO's, and the text is what `llvm-mc -disassemble` makes of them.
#[test]
fn ignored_bits_are_kept_or_shown() {
    let (code, mut listing) = (
        [0xdc50_4000, 0x020f_0080, 0xbf8c_3f70],
        Listing::new(wave64(Gfx900)),
    );
    assert_eq!(
        listing.print(&code),
        "\t.long 0xdc504000, 0x020f0080 ; scratch_load_dword v2, off, s15\n\ts_waitcnt 0x3f70\n"
    );
    listing.drop_ignored_bits = true;
    assert_eq!(
        listing.print(&code),
        "\tscratch_load_dword v2, off, s15 ; with ignored bits: dc504000 020f0080\n\
         \ts_waitcnt vmcnt(0) ; with ignored bits: bf8c3f70\n"
    );
}

/// The words are `llvm-mc`'s.
#[test]
fn an_image_address_is_scattered_as_far_as_the_target_allows() {
    let sample =
        |address: &str| format!("image_sample_d v8, {address}, s[8:15], s[4:7] dmask:1 dim:2D");
    let all_apart = sample("[v1, v2, v3, v4, v5, v9]");
    let four_apart = sample("[v1, v2, v3, v4, v[8:9]]");
    let three_apart = sample("[v1, v2, v3, v[8:10]]");
    assert_eq!(
        words(&all_apart, Gfx1030),
        [0xf088_010c, 0x0022_0801, 0x0504_0302, 9]
    );
    assert_eq!(
        words(&four_apart, Gfx1100),
        [0xf070_0105, 0x0402_0801, 0x0804_0302]
    );
    assert_eq!(
        words(&three_apart, Gfx1200),
        [0xe447_0001, 0x0200_1008, 0x0803_0201]
    );
    // Older listings round the length up.
    assert_eq!(
        words(&sample("v[1:8]"), Gfx1030),
        [0xf088_0108, 0x0022_0801]
    );
    for (text, target, cause) in [
        (all_apart, Gfx1100, "more separate parts"),
        (four_apart, Gfx1200, "more separate parts"),
        (sample("v[1:5]"), Gfx1030, "does not have the length"),
        (
            sample("v[1:6]").replace("dim:2D", ""),
            Gfx1030,
            "needs a `dim`",
        ),
        (sample("v[1:6]"), Gfx942, "gfx942 has no `image_sample_d`"),
    ] {
        let error = assemble(&text, wave64(target)).unwrap_err();
        assert!(error.message.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_listing_may_declare_its_target() {
    let llvm = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942:xnack-\"";
    assert_eq!(declared_config(llvm), (Some(Gfx942), None));
    assert_eq!(
        declared_config("1. ; Target: GFX1100\r\n2. ; wave_size: 32"),
        (Some(Gfx1100), Some(32))
    );
    assert_eq!(
        declared_config("; .amdhsa_wavefront_size32 1"),
        (None, None)
    );
    assert!(
        require_known_target(&llvm.replace("942", "90a"))
            .unwrap_err()
            .message
            .contains("gfx90a")
    );
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    let deep = format!("s_nop {}", "(".repeat(100_000));
    for (text, place, cause) in [
        ("My kernel\ns_endpgm", (1, 1), "must be a comment"),
        ("s_nop 0\n s_ttracedata", (2, 2), "not an instruction"),
        (
            "exp prim v0, off, off, off",
            (1, 5),
            "has no export target `prim`",
        ),
        ("exp mrt0 v0, v1 done", (1, 17), "has four channels"),
        ("exp mrt0 v0, v1, v2, v3 compr", (1, 14), "written twice"),
        ("exp mrt0 v0, s1, v2, v3", (1, 14), "must be a VGPR"),
        (
            "v_interp_p1_f32 v0, v1, attr33.x",
            (1, 25),
            "expected an attribute",
        ),
        (
            "v_interp_p1_f32 v0, v1, attr0.x high",
            (1, 33),
            "not supported",
        ),
        ("s_delay_alu 0", (1, 1), "it exists on gfx1100, gfx1200"),
        (
            "s_load_b32 s0, s[0:1], 0",
            (1, 1),
            "a later target's name for gfx900's `s_load_dword`",
        ),
        ("v_mov_b32 v256, 0", (1, 11), "the last is v255"),
        ("s_mov_b64 s[1:2], 0", (1, 11), "is not aligned"),
        ("s_mov_b32 s0, 0x100000000", (1, 15), "does not fit 32 bits"),
        ("v_add_f32 v0, v1", (1, 1), "takes 3 operand(s), not 2"),
        ("v_add_f32 v0, s1, s2", (1, 1), "constant bus"),
        ("v_cmp_eq_u32 vcc_lo, v0, v1", (1, 14), "in wave64"),
        ("ds_read_b32 v0, v1 offset:65536", (1, 1), "out of range"),
        ("ds_read_b32 v0, v1 gds", (1, 20), "`gds` is not supported"),
        (
            "image_load v0, [v1, v3], s[0:7] dmask:1",
            (1, 16),
            "must be adjacent",
        ),
        (
            "image_load v0, [v1, s3], s[0:7] dmask:1",
            (1, 21),
            "expected a VGPR",
        ),
        (
            "image_load v0, v1, s[0:7] dmask:3",
            (1, 12),
            "a pair of registers",
        ),
        (
            "image_load v0, v1, s[0:7] dim:2D",
            (1, 27),
            "`dim` is not supported",
        ),
        (
            "image_gather4 v[0:3], v1, s[0:7], s[8:11] dmask:3",
            (1, 1),
            "one channel",
        ),
        (
            "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_8_UINT]",
            (1, 50),
            "no such format",
        ),
        ("s_branch nowhere", (1, 10), "is not defined"),
        ("1: s_branch 1b", (1, 13), "numbered labels"),
        (
            "s_branch far\n.fill 32768, 4, 0\nfar:",
            (1, 1),
            "longer than 16 bits",
        ),
        ("a:\na:", (2, 1), "defined twice"),
        ("a = b\nb = a\n.long a", (3, 1), "in terms of itself"),
        (
            "s_add_u32 s0, s0, table@plt",
            (1, 25),
            "expected one of rel32",
        ),
        (".long 1 / 0", (1, 9), "division by zero"),
        (".data\n.ifeq 1", (2, 1), "`.ifeq` has not been expanded"),
        (".byte 1\ns_nop 0", (2, 1), "unaligned"),
        (".fill 0x4000000, 8", (1, 1), "over the limit"),
        (".amdhsa_kernel k", (1, 1), "has no `.end_amdhsa_kernel`"),
        ("s_nop 0\n...", (2, 1), "left out zeros"),
        (
            "s_nop 0\n.long 0\n(then repeated 2 times)",
            (3, 16),
            "no instruction to repeat",
        ),
        ("s_nop 0 /*", (1, 9), "never closed"),
        (&deep, (1, 72), "nested more than 64 deep"),
    ] {
        let error = assemble(text, wave64(Gfx900)).unwrap_err();
        let (line, column, _) = error.locate(text).unwrap();
        assert!(
            (line, column) == place && error.message.contains(cause),
            "{}",
            error.render("listing", text)
        );
    }
}
