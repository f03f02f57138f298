//! Seeded programs of hazardous instructions on few registers, with branches anywhere.

use crate::relax::{longest_branch, trace};
use crate::{Emitter, Options, code, finish, words};
use shc_isa::{Config, Generation, Target};

/// `#` is a small even number.
fn statements(config: Config) -> Vec<&'static str> {
    let mut all = vec![
        "VALU",
        "SALU",
        "v_add_f32 v#, v#, v#",
        "v_mov_b32 v#, s#",
        "v_rcp_f32 v#, v#",
        "v_mov_b32 v#, v# row_shr:1",
        "v_readlane_b32 s#, v#, s#",
        "v_cmp_eq_u32 VCC, v#, v#",
        "v_cmp_eq_u32 MASK, v#, v#",
        "v_cndmask_b32 v#, v#, v#, VCC",
        "v_cndmask_b32 v#, v#, v#, MASK",
        "v_div_fmas_f32 v#, v#, v#, v#",
        "s_add_u32 s#, s#, s20",
        "s_mov_b32 s20, vcc_lo",
        "s_mov_b32 vcc_lo, exec_lo",
        "s_mov_b32 exec_lo, s#",
        "s_load_dword s#, s[0:1], 0",
        "global_load_dword v#, v#, s[2:3]",
        "global_load_dwordx4 v[4:7], v#, s[2:3]",
        "global_store_dwordx4 v#, v[4:7], s[2:3]",
        "buffer_load_dword v#, v#, s[4:7], s# offen",
        "flat_load_dword v#, v[2:3]",
        "ds_read_b32 v#, v#",
        "ds_write_b32 v#, v#",
    ];
    all.push(if config.target == Target::Gfx1200 {
        "s_barrier_signal -1"
    } else {
        "s_barrier"
    });
    all.extend(match config.target.generation() {
        Generation::Gfx9 => [
            "v_cmpx_eq_u32 vcc, v#, v#",
            "v_mov_b32_sdwa v#, v# dst_sel:BYTE_1",
        ],
        _ => ["v_cmpx_eq_u32 v#, v#", "v_permlane16_b32 v#, v#, s#, s#"],
    });
    if config.target == Target::Gfx942 {
        all.extend([
            "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[2:3], v[4:7]",
            "v_dot4_u32_u8 v#, v#, v#, v#",
        ]);
    }
    all
}

fn program(config: Config, rng: &mut fastrand::Rng) -> String {
    let (statements, blocks, mut text) = (statements(config), rng.u32(1..20), String::new());
    for block in 0..blocks {
        text += &format!("b{block}:; s_mov_b32 s80, {block}; ");
        for _ in 0..rng.u32(..14) {
            let statement = statements[rng.usize(..statements.len())];
            let fill = |c| {
                if c == '#' {
                    ['0', '2', '4', '6'][rng.usize(..4)]
                } else {
                    c
                }
            };
            text.extend(statement.chars().map(fill).chain([';']));
        }
        if let Some(branch) = [
            "s_branch",
            "s_cbranch_scc0",
            "s_cbranch_execz",
            "s_cbranch_vccnz",
        ]
        .get(rng.usize(..6))
        {
            text += &format!("{branch} b{}; ", rng.u32(..blocks));
        }
    }
    text
}

#[test]
fn any_program_comes_out_clean_with_its_paths_unchanged() {
    let mut warm = Emitter::default();
    for (config, seed) in (0..60).flat_map(|seed| Config::ALL.map(|config| (config, seed))) {
        let text = program(config, &mut fastrand::Rng::with_seed(seed));
        let options = Options {
            branch_range: [100, i16::MAX as u32][seed as usize % 2],
            hints: seed % 3 != 0,
            excused: &[],
        };
        let code = code(&text, config);
        let output = finish(&code, &options);
        assert!(
            longest_branch(output.code(), config) <= options.branch_range as usize,
            "{config}, seed {seed}"
        );
        assert_eq!(
            trace(output.code(), config, seed),
            trace(&words(&text, config), config, seed),
            "{config}: {text}"
        );
        assert_eq!(warm.run(&code, &options), output, "{config}, seed {seed}");
    }
}
