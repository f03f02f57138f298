//! Image instructions in machine IR that was written by hand.

use shc::{Compiler, Config, Diagnostic, Input, Options, Target};

const SAMPLE: &str = "args: set0=s2 local_x=v0
BB0:
    s1: %set:s[2], v1: %s:v[0] = p_startpgm
    s2: %table = p_create_vector %set, 0xffff8000
    %image = s_load_dwordx8 %table, off
    %sampler = s_load_dwordx4 %table, off offset:32
    v2: %st = p_create_vector %s, %s
    v3: %zeros = p_create_vector 0, 0, 0
    v2: %rg = image_sample_d %st, %s, %s, %st, %image, %sampler, off dmask:0x3 dim:2d
    image_store %st, %image, off, %rg dmask:0x3 dim:2d
";

fn refusal(text: &str, target: Target) -> Option<String> {
    let options = Options::new(Config::new(target, 64).unwrap());
    let compiled = Compiler::new().compile(Input::MachineText(text), &options);
    compiled.err().map(|error| Diagnostic::from(error).message)
}

/// Of its six dwords, the last two are a tuple.
#[test]
fn an_address_is_cut_only_where_the_target_can() {
    let adjacent = "the address is cut where the target needs adjacent registers";
    for (target, wanted) in [
        (Target::Gfx900, Some(adjacent)),
        (Target::Gfx942, Some("the target lacks the op")),
        (Target::Gfx1010, Some(adjacent)),
        (Target::Gfx1030, None),
        (Target::Gfx1100, None),
        (Target::Gfx1200, Some(adjacent)),
    ] {
        assert_eq!(refusal(SAMPLE, target).as_deref(), wanted, "{target}");
    }
}

#[test]
fn an_expanded_address_stays_within_the_vgprs() {
    for address in ["a[0-1]", "v[0], s[0]", "v[255-256]"] {
        let text = format!("BB0:\n image_store {address}, s[0-7], off, v[0] dmask:1 dim:2d");
        assert!(refusal(&text, Target::Gfx1030).is_some(), "{address}");
    }
}

#[test]
fn operands_must_suit_the_modifiers() {
    let tail = "off dmask:0x3 dim:2d\n    image_store %st, %image, off, %rg";
    let untied = "%zeros dmask:0x3 dim:2d tfe\n    image_store %st, %image, off, %st";
    let cases = [
        ("off dmask:0x3", "off dmask:0x7", "the result is not"),
        ("off dmask:0x3", "off dmask:0x13", "`dmask` has four bits"),
        ("%rg dmask:0x3", "%rg dmask:0x1", "the data is not"),
        ("%rg dmask:0x3", "%rg dmask:0x3 tfe", "the op lacks"),
        ("dim:2d", "dim:3d", "the address has not the dwords"),
        ("dim:2d", "dim:4d", "expected a shape"),
        ("%s, %s, %st,", "%s, 0, %st,", "an address is in VGPRs"),
        ("%image, %sampler", "%sampler, %sampler", "the descriptor"),
        ("%image, %sampler", "%image, off", "the sampler is not"),
        ("%image, off", "%image, %sampler", "the op takes no sampler"),
        ("store %st, %image", "store %image", "an image op reads"),
        ("offset:32", "offset:32 d16", "only image and typed buffer"),
        (tail, untied, "its result lies over its last source"),
    ];
    for (from, to, wanted) in cases {
        let found = refusal(&SAMPLE.replace(from, to), Target::Gfx1030).unwrap_or_default();
        assert!(found.starts_with(wanted), "{to}: {found}");
    }
}
