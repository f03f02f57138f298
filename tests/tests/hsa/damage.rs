//! Bad listings and bad files end in a message. A panic fails these tests.

use crate::arguments::ECHO;
use crate::*;

#[test]
fn faults_of_directives_are_placed() {
    for (sound, damaged, line, cause) in [
        (
            ".amdhsa_accum_offset 4",
            "",
            10,
            "needs `.amdhsa_accum_offset`",
        ),
        (
            "accum_offset 4",
            "accum_offset 3",
            15,
            "positive multiple of 4",
        ),
        ("segment_ptr 1", "segment_ptr 2", 12, "must be from 0 to 1"),
        (
            "segment_ptr 1",
            "segment_ptr 1\n.amdhsa_user_sgpr_count 1",
            10,
            "enables 2 user SGPRs",
        ),
        (
            "group_segment_fixed_size 10",
            "wavefront_size32 1",
            11,
            "not in the kernel descriptor of gfx942",
        ),
        ("2 * 3", "nothing", 14, "not defined"),
        (
            "kernel echo",
            "kernel other",
            10,
            "no code has the label `other`",
        ),
        ("echo:", "s_nop 0\necho:", 11, "needs `.p2align 8`"),
        (
            "s_waitcnt 0",
            "s_add_u32 s0, s0, outside@rel32@lo+4",
            6,
            "`outside` is not",
        ),
        (
            "s_waitcnt 0",
            "s_add_u32 s0, s0, echo@gotpcrel32@lo+4",
            6,
            "can be linked",
        ),
        (".size: 12", ".size: -1", 17, "no sound `.offset`"),
        (
            "size: 8\n    .args:",
            "size: &eight 8\n    .other: *eight\n    .args:",
            21,
            "aliases",
        ),
        (
            "echo.kd",
            &("[".repeat(40) + &"]".repeat(40)),
            19,
            "nested more than 32 deep",
        ),
    ] {
        let text = ECHO.replace(sound, damaged);
        let message = try_assemble(&text, GFX942)
            .unwrap_err()
            .render("echo", &text);
        assert!(
            message.starts_with(&format!("echo:{line}:")) && message.contains(cause),
            "{damaged}: {message}"
        );
    }
}

#[test]
fn other_files_are_told_apart() {
    let file = assemble(ECHO, GFX942);
    for (byte, value, cause) in [
        (4, 1, "damaged"),
        (7, 65, "not for HSA"),
        (8, 0, "version 2"),
        (8, 255, "after version 6"),
        (18, 62, "not for an AMD GPU"),
        (48, 0x3f, "another target (machine 0x3f)"),
    ] {
        let mut other = file.clone();
        other[byte] = value;
        let refusal = CodeObject::read(&other).unwrap_err().message;
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!((0..file.len()).all(|length| CodeObject::read(&file[..length]).is_err()));
}

#[test]
fn any_bytes_end_in_a_result_or_a_message() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut outcomes = [0; 3];
    for (_, file) in shaders::compiled().step_by(3) {
        for _ in 0..500 {
            let mut damaged = file.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..file.len() - 8);
                match random.u8(..4) {
                    0 => damaged[at..][..8].fill(0xff),
                    1 => damaged[at] = random.u8(..),
                    _ => damaged[at] ^= 1 << random.u8(..8),
                }
            }
            let is_read = CodeObject::read(&damaged).is_ok() && !listing_of(&damaged).is_empty();
            outcomes[usize::from(is_read)
                + usize::from(shaders::trial().run(&damaged, None).is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

#[test]
fn any_listing_ends_in_an_object_or_a_message() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut outcomes = [0; 2];
    let pieces = [
        "",
        "-1",
        "4294967295",
        "\n",
        ":",
        "\"",
        "[",
        "é",
        "- ",
        ".text\n",
        "echo",
        "@rel32@hi-4",
        "0",
        " ",
    ];
    for _ in 0..3000 {
        let mut text = ECHO.to_owned();
        let at = random.usize(..text.len() - 8);
        text.replace_range(
            at..at + random.usize(..8),
            pieces[random.usize(..pieces.len())],
        );
        let outcome = try_assemble(&text, GFX942).map_err(|error| error.render("echo", &text));
        outcomes[usize::from(outcome.is_ok_and(|file| CodeObject::read(&file).is_ok()))] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
