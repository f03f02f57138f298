//! Macros, repetitions, conditions and inclusions.

use crate::llvm::llvm_code;
use pretty_assertions::assert_eq;
use shc_isa::*;

const GFX942: Config = Config {
    target: Target::Gfx942,
    wave_size: 64,
};

const FILES: [(&str, &str); 4] = [
    ("seven.inc", "seven = 7\n.macro word n\n.long \\n\n.endm"),
    (
        "guarded.inc",
        ".ifndef once\nonce = 1\n.long 3\n.include \"guarded.inc\"\n.endif\n",
    ),
    ("itself.inc", ".include \"itself.inc\""),
    ("bad.inc", "\n  v_mov_b32 v0"),
];

/// A `|` between spaces parts the lines. The error is the whole message.
fn words(text: &str) -> Result<Vec<u32>, String> {
    let mut find = |name: &str, _: &str| {
        let (_, text) = FILES
            .iter()
            .find(|file| file.0 == name)
            .ok_or("no such file")?;
        Ok(SourceFile {
            name: name.into(),
            text: (*text).into(),
        })
    };
    let listing = SourceFile {
        name: "k.s".into(),
        text: lines(text),
    };
    let expansion = expand(listing, GFX942.target, &[], &mut find)?;
    assemble(expansion.text(), GFX942)
        .map(|assembly| assembly.words)
        .map_err(|fault| expansion.render(&fault))
}

fn lines(text: &str) -> String {
    text.replace(" | ", "\n") + "\n"
}

/// `llvm_agrees_on_the_expansions` is the witness of these words.
#[rustfmt::skip]
const LISTINGS: &[(&str, &[u32])] = &[
    (r".set k, 4 | .macro put r | v_mov_b32 v[\r], k | .endm | put 1 | put k + 1", &[0x7e02_0284, 0x7e0a_0284]),
    (r".macro m a, b=7 c = 2 + 3 | .long \a, \b, \c | .endmacro | m 1 | m 1,,2 | m 1 2 3", &[1, 7, 5, 1, 7, 2, 1, 2, 3]),
    (r".macro m a:req, b=7 | .long \a, \b | .endm | m b=1, a = 2 | m a=3", &[2, 1, 3, 7]),
    (r".macro m a, rest:vararg | .long \rest, \a | .endm | m 1, 2, 3 | m 4 5", &[2, 3, 1, 5, 4]),
    (r#".macro m a b | .long \a * 2, \b | .endm | m 1 + 2 (3 - 1) | m 5 -1, 6 | m "1, 2" 3"#, &[5, 2, 3, 6, 1, 4, 3]),
    (r".macro m a ab | .long \a\()0, \ab, \a\ab | .endm | m 1 2", &[10, 2, 12]),
    (r".macro m | l\@: .long \@, \+ | .endm | .macro n | m | .long \@ | .endm | m | n | m", &[0, 0, 2, 1, 1, 3, 2]),
    (r".macro down n | .if \n == 0 | .exitm | .endif | .long \n | down (\n-1) | .endm | down 3", &[3, 2, 1]),
    (r".macro m | .long 1 | .endm | m | .purgem m | .macro m | .long 2 | .endm | m", &[1, 2]),
    (r".macro make name, k | .macro \name x | .long \k * \x | .endm | .endm | make triple, 3 | triple 5", &[15]),
    (r".macro .print a | .long \a | .endm | .macro s_nop a | .long \a | .endm | .print 1 | s_nop 2", &[1, 2]),
    (r".macro m | s_branch top | .endm | s_nop 0 | top: m", &[0xbf80_0000, 0xbf82_ffff]),
    (r".i = 0 | .rept 2 | .rept .i + 1 | .long .i | .endr | .i = .i + 1 | .endr | .rep 0 | bad | .endr", &[0, 1, 1]),
    (r".rept 3 | .long \+ | .if \+ == 1 | .exitm | .endif | .endr | .long 9", &[0, 1, 9]),
    (r".irp a, 1 2, 3 + 4, | .irpc b, 56 | .long \a\b | .endr | .endr | .irp a, | bad | .endr", &[15, 16, 25, 26, 48, 49]),
    (r".if 0 | .long 1 | .elseif 2 <> 2 | .long 2 | .elseif 1 | .long 3 | .elseif bad | .else | .long 4 | .endif", &[3]),
    (r".if 0 | .if bad | .else | .long 1 | .endif | .else | .long 2 | .endif", &[2]),
    (r".irp t, eq, ne, lt, le, gt, ge | n = 0 | .irp x, (-1), 0, 1 | n = n * 2 | .if\t \x | n = n + 1 | .endif | .endr | .long n | .endr",
        &[0b010, 0b101, 0b100, 0b110, 0b001, 0b011]),
    (r"a: b = 0 | .irp s, a, b, c | .ifdef \s | .long 1 | .endif | .ifndef \s | .long 0 | .endif | .endr | c:", &[1, 1, 0]),
    (r".macro m a | .ifb \a | .long 0 | .endif | .ifnb \a | .long 1 | .endif | .endm | m | m x", &[0, 1]),
    (r#".ifc a , a | .long 1 | .endif | .ifnc "a",a | .long 2 | .endif | .ifc a,A | .long 3 | .endif"#, &[1, 2]),
    (r#".ifeqs "a,", "a," | .long 1 | .endif | .ifnes "", "" | .long 2 | .endif"#, &[1]),
    (r".if .amdgcn.gfx_generation_number == 9 | .long .amdgcn.gfx_generation_minor | .endif", &[4]),
    (r".rept 2 | .long 1 | .end | .endr | .if", &[1]),
];

#[test]
fn listings_expand_to_their_words() {
    for &(text, expected) in LISTINGS {
        assert_eq!(words(text).as_deref(), Ok(expected), "{text}");
        let saved = text.replace(" | ", " ; note\r\n\r\n\t");
        assert_eq!(words(&saved).as_deref(), Ok(expected), "{saved}");
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_agrees_on_the_expansions() {
    for &(text, expected) in LISTINGS {
        assert_eq!(llvm_code(&lines(text), GFX942), expected, "{text}");
        let printed = crate::llvm::llvm_mc(&lines(text), GFX942, &[]).stdout;
        assert_eq!(
            words(&String::from_utf8_lossy(&printed)).as_deref(),
            Ok(expected),
            "{text}"
        );
    }
}

#[test]
fn included_files_share_symbols_and_macros() {
    assert_eq!(
        words(r#".include "seven.inc" | word seven | .include "guarded.inc" | word 1"#),
        Ok(vec![7, 3, 1])
    );
}

#[test]
fn a_fault_names_its_line_and_each_expansion() {
    let text = r".macro put r |   v_add_f32 v[\r], v1, v999 | .endm | .irp n, 10 |  put \n | .endr";
    let expected = r"k.s:2:24: error: there is no `v999`; the last is v255
      v_add_f32 v[\r], v1, v999
                           ^
k.s:2:3: note: the line expands to `v_add_f32 v[10], v1, v999`
k.s:5:2: note: in this use of `put`
k.s:4:1: note: in repetition 1 of this block";
    assert_eq!(words(text).unwrap_err(), expected);
}

#[test]
fn refusals_name_the_place_and_the_cause() {
    for (text, place, cause) in [
        (
            r#"s_nop 0 | .include "bad.inc""#,
            "bad.inc:2:3",
            "k.s:2:1: note: in the file that is included here",
        ),
        (r#".include "absent.inc""#, "k.s:1:10", "no such file"),
        (
            ".if 0 | .endif | .macro m | .endm | bad",
            "k.s:5:1",
            "not an instruction",
        ),
        (".macro m | s_nop 0", "k.s:1:1", "`.macro` has no `.endm`"),
        (
            ".rept 2 | .rept 2 | .endr",
            "k.s:1:1",
            "`.rept` has no `.endr`",
        ),
        (
            ".macro m | .if 1 | .endm | m | .endif",
            "k.s:2:1",
            "has no `.endif`",
        ),
        (".if 1 | .else | .else", "k.s:3:1", "has had its `.else`"),
        (".endif", "k.s:1:1", "has no `.if`"),
        (".endr", "k.s:1:1", "ends nothing"),
        (".exitm", "k.s:1:1", "outside any macro"),
        (".purgem m", "k.s:1:9", "there is no macro `m`"),
        (
            ".macro m | .endm | .macro m | .endm",
            "k.s:3:8",
            "defined twice",
        ),
        (".macro m a, a | .endm", "k.s:1:13", "two parameters"),
        (
            ".macro m a:vararg, b | .endm",
            "k.s:1:20",
            "must be the last",
        ),
        (
            ".macro m a | .endm | m 1 2",
            "k.s:3:5",
            "`m` takes 1 argument(s)",
        ),
        (
            ".macro m a:req | .endm | m",
            "k.s:3:1",
            "needs a value for `a`",
        ),
        (
            ".macro m size | .endm | m sise=1",
            "k.s:3:3",
            "did you mean `size`?",
        ),
        (
            ".macro m a, b | .endm | m a=1, 2",
            "k.s:3:8",
            "all need one",
        ),
        (
            ".if later | .endif | later = 1",
            "k.s:1:5",
            "defined above it",
        ),
        (
            "a: s_nop 0 | size = . - a | .rept size | .endr",
            "k.s:3:7",
            "cannot depend on an address",
        ),
        (".rept -1 | .endr", "k.s:1:7", "negative"),
        (r#".data | .error "too wide""#, "k.s:2:1", "too wide"),
        (".altmacro", "k.s:1:1", "not supported"),
        (".macro m | m | .endm | m", "k.s:2:1", "more than 100 deep"),
        (
            r#".include "itself.inc""#,
            "itself.inc:1:1",
            "more than 100 deep",
        ),
        (
            ".rept 1 << 62 | s_nop 0 | .endr",
            "k.s:1:1",
            "limit of 1000000 lines",
        ),
        (
            ".rept 9999 | .rept 9999 | .p2align 2 | .endr | .endr",
            "k.s:2:1",
            "limit of 1000000 lines",
        ),
        (
            r#".macro m a:vararg | m \a\a\a\a\a\a\a\a\a\a\a\a\a\a\a\a | .endm | m x"#,
            "k.s:2:1",
            "limit of 64 MiB",
        ),
    ] {
        let message = words(text).unwrap_err();
        assert!(
            message.starts_with(&format!("{place}: error")) && message.contains(cause),
            "{text}\n{message:.2000}"
        );
    }
}

#[test]
fn data_after_the_code_sees_each_symbol_as_it_was() {
    let text = "n = 1 | .rodata | table: .long n | n = n + 1 | .long n | .text
                s_add_u32 s0, s0, table@rel32@lo | s_nop n | n = 9";
    assert_eq!(
        assemble_linked(&lines(text), GFX942).unwrap().words[2..],
        [0xbf80_0002, 1, 2]
    );
}

#[test]
fn any_mixture_of_lines_gives_code_or_a_message() {
    let pool: Vec<&str> = LISTINGS
        .iter()
        .flat_map(|(text, _)| text.split(" | "))
        .collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let mut lines: Vec<String> = LISTINGS[random.usize(..LISTINGS.len())]
            .0
            .split(" | ")
            .map(Into::into)
            .collect();
        lines.insert(
            random.usize(..=lines.len()),
            pool[random.usize(..pool.len())].into(),
        );
        let line = random.usize(..lines.len());
        let at = random.usize(..=lines[line].len());
        lines[line].insert_str(
            at,
            random
                .choice([
                    "", "\"", "\\", "é", "\u{a0}", "(", ",", "=", ":", "\r", "/*",
                ])
                .unwrap(),
        );
        if let Err(message) = words(&lines.join(" | ")) {
            assert!(message.starts_with("k.s:"), "{message}");
        }
    }
}
