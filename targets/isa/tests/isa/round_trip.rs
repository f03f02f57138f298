//! Words, instructions and text turn into each other without loss, and arbitrary input does no
//! harm.

use crate::samples;
use fastrand::Rng;
use shc_isa::*;

#[test]
fn every_row_decodes_and_assembles_back() {
    let mut faults = Vec::new();
    for config in Config::ALL {
        for (item, words) in samples::every_row(config, 8) {
            let text = item.display(config).to_string();
            // The decoder records which encoding it saw.
            let plain = |item: &Item| {
                item.insts()
                    .iter()
                    .map(|&inst| Inst {
                        encoding: Encoding::Auto,
                        ..inst
                    })
                    .collect::<Vec<_>>()
            };
            match decode(&words, config) {
                Ok((decoded, count))
                    if count == words.len() && same(&plain(&decoded), &plain(&item)) => {}
                Ok((decoded, _)) => faults.push(format!(
                    "{config}: {text} => decodes as {}",
                    decoded.display(config)
                )),
                Err(error) => faults.push(format!("{config}: {text} => {error}")),
            }
            match assemble(&text, config) {
                Ok(again) if again.words == words => {}
                Ok(again) => faults.push(format!(
                    "{config}: {text} => ours {:08x?}, not {words:08x?}",
                    again.words
                )),
                Err(error) => faults.push(format!("{config}: {text} => {error}")),
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

/// A scalar load's `null` offset is no offset.
fn same(decoded: &[Inst], original: &[Inst]) -> bool {
    let normal = |mut inst: Inst| {
        if inst.op.info().format == Format::Smem && inst.srcs[1].as_reg() == Some(Reg::NULL) {
            inst.srcs[1] = Operand::None;
        }
        inst
    };
    decoded
        .iter()
        .copied()
        .eq(original.iter().copied().map(normal))
}

/// Valid instructions with a few bits flipped, among words that are random altogether.
pub fn damaged_code(config: Config, seed: u64) -> Vec<u32> {
    let (mut rng, mut code) = (Rng::with_seed(seed), Vec::new());
    for (_, mut words) in samples::every_row(config, 3) {
        for _ in 0..rng.u32(1..4) {
            let at = rng.usize(..words.len());
            words[at] ^= 1 << rng.u32(..32);
        }
        code.extend(words);
        code.extend(rng.bool().then(|| rng.u32(..)));
    }
    code
}

#[test]
fn any_words_give_a_listing_that_assembles_to_them() {
    let mut faults = Vec::new();
    for config in Config::ALL {
        let code = damaged_code(config, 1);
        for at in 0..code.len() {
            let words = &code[at..code.len().min(at + 1 + at % 4)];
            if let Ok((_, count)) = decode(words, config) {
                assert!((1..=words.len()).contains(&count));
            }
            let listing = disassemble(words, config);
            match assemble(&listing, config) {
                Ok(again) if again.words == words => {}
                other => faults.push(format!(
                    "{config}: {} => {:08x?}",
                    listing.trim().replace('\n', " /"),
                    other.map(|it| it.words)
                )),
            }
        }
        let mut readable = Listing::new(config);
        readable.drop_ignored_bits = true;
        assert_eq!(
            assemble(&readable.print(&code), config)
                .unwrap()
                .words
                .len(),
            code.len()
        );
        assert!(
            !faults.is_empty()
                || assemble(&disassemble(&code, config), config).unwrap().words == code
        );
    }
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
fn any_text_gives_code_or_a_message() {
    #[rustfmt::skip]
    const PIECES: [&str; 50] = [
        "(", ")", "[", "]", ":", "::", ",", "|", "-", "~", "<", ">", "<<", "/", "/*", "*/", "\"", "@", "=", ".", "\n",
        "\r", "é", "\u{feff}", " ", "0", "1e", "1.5", "0x", "99999999999999999999", "0x8000000000000000", "v255", "s[",
        "off", "null", "x", "x:", ".h", "lit(", "offset:", "swizzle(", "op_sel:[1", "\n.set x, ", "\n.fill ",
        "\n.p2align ", "\n.byte ", "\n.amdhsa_kernel ", "\n(then repeated ", "\x1b[", "\n7. ",
    ];
    let (mut rng, mut outcomes) = (Rng::with_seed(2), [0; 2]);
    for config in Config::ALL {
        for (item, _) in samples::every_row(config, 4) {
            let mut text = item.display(config).to_string();
            for _ in 0..rng.u32(1..4) {
                let start = text.floor_char_boundary(rng.usize(..=text.len()));
                let end = text.floor_char_boundary(start + rng.usize(..4));
                text.replace_range(start..end, PIECES[rng.usize(..PIECES.len())]);
            }
            let result = assemble(&text, config);
            declared_config(&text);
            outcomes[usize::from(result.is_ok())] += 1;
            if let Some(offset) = result.err().and_then(|error| error.offset) {
                assert!(text.is_char_boundary(offset), "{text:?}");
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
