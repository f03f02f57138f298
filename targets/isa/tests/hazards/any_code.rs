//! Whatever the words, the checker ends with findings or a message.

use shc_isa::hazards::{CheckOptions, MAX_FINDINGS, check};
use shc_isa::{Config, Flags, assemble, decode};

#[test]
fn random_instructions_with_random_branches_are_checked() {
    let (mut rng, mut findings) = (fastrand::Rng::with_seed(3), 0);
    let options = CheckOptions {
        xnack: true,
        ..CheckOptions::strictest()
    };
    for config in (0..30).flat_map(|_| Config::ALL) {
        let branch = assemble("s_cbranch_execz 0", config).unwrap().words[0];
        let mut words = Vec::new();
        while words.len() < 200 {
            // Few random words are instructions unless most of their bits are clear.
            let candidate = [
                rng.u32(..) & (rng.u32(..) | 0xfe00_0000),
                rng.u32(..) & rng.u32(..),
                rng.u32(..),
            ];
            match decode(&candidate, config) {
                Ok((item, size)) if !item.insts()[0].op.is(Flags::BRANCH) => {
                    words.extend(&candidate[..size])
                }
                _ if rng.u32(..20) == 0 => {
                    words.push(branch | (rng.i32(0..200) - words.len() as i32 - 1) as u32 & 0xffff)
                }
                _ => {}
            }
        }
        match check(&words, config, &options) {
            Ok(found) => findings += found.len(),
            Err(error) => assert!(error.offset.is_some_and(|offset| offset < 4 * words.len())),
        }
    }
    assert!(findings > 100, "{findings}");
}

#[test]
fn the_surest_findings_are_kept() {
    let config = Config::default();
    let text = "ds_read_b32 v1, v0\n".repeat(2 * MAX_FINDINGS) + "v_mov_b32 v0, v1";
    let found = check(
        &assemble(&text, config).unwrap().words,
        config,
        &CheckOptions::strictest(),
    )
    .unwrap();
    assert_eq!(
        (found.len(), found.last().unwrap().at.0),
        (MAX_FINDINGS, 16 * MAX_FINDINGS)
    );
}

#[test]
fn a_second_kernel_is_found_beyond_data() {
    let config = Config::default();
    let text = "s_endpgm\n.long -1, -1\nds_read_b32 v1, v0\nv_mov_b32 v0, v1\ns_endpgm\n.long -1";
    let found = check(
        &assemble(text, config).unwrap().words,
        config,
        &CheckOptions::default(),
    )
    .unwrap();
    assert_eq!(
        found.iter().map(|finding| finding.at.0).collect::<Vec<_>>(),
        [20]
    );
}
