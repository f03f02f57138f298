//! Clauses, delays, the early release of the VGPRs, and the layout of the output.

use crate::{Emitter, Options, assert_adds, code, configs, finish, words};
use shc_isa::{Config, Op, Operand};
use shc_machine_passes::emit::Line;

#[test]
fn adjacent_loads_of_one_kind_make_a_clause() {
    let loads = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]";
    assert_adds(
        "gfx1",
        &Options::default(),
        &format!("+s_clause 1; {loads}; s_load_dword s4, s[0:1], 0"),
    );
    assert_adds("gfx9", &Options::default(), loads);
    let dependent =
        "global_load_dword v1, v0, s[0:1]; +s_waitcnt vmcnt(0); global_load_dword v2, v1, s[0:1]";
    assert_adds("gfx10", &Options::default(), dependent);
}

#[test]
fn clauses_of_stores_start_with_gfx11_and_end_at_the_longest() {
    let store = "global_store_dword v0, v1, s[0:1]";
    assert_adds("gfx10", &Options::default(), &format!("2 * {store}"));
    assert_adds(
        "gfx11 gfx12",
        &Options::default(),
        &format!("+s_clause 31; 32 * {store}; +s_clause 1; 2 * {store}"),
    );
}

#[test]
fn one_delay_serves_two_dependent_instructions() {
    let delay = "+s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)";
    let text = format!("v_mov_b32 v1, 0; {delay}; v_add_f32 v2, v1, v1; v_add_f32 v3, v2, v2");
    assert_adds("gfx11 gfx12", &Options::default(), &text);
    assert_adds(
        "gfx11 gfx12",
        &Options::default(),
        "v_mov_b32 v1, 0; 5 * VALU; v_add_f32 v2, v1, v1",
    );
}

#[test]
fn many_vgprs_are_freed_while_the_last_store_ends() {
    let release = "+s_nop 0; +s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)";
    assert_adds(
        "gfx11 gfx12",
        &Options::default(),
        &format!("global_store_b32 v0, v200, s[0:1]; {release}"),
    );
    assert_adds(
        "gfx11 gfx12",
        &Options::default(),
        "global_store_b32 v0, v1, s[0:1]",
    );
    assert_adds(
        "gfx11 gfx12",
        &Options::default(),
        "scratch_store_b32 v0, v200, off",
    );
}

#[test]
fn a_pair_is_one_instruction() {
    let (config, text) = (
        configs("gfx1100-32")[0],
        "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v3",
    );
    let output = finish(&code(text, config), &Options::default());
    assert_eq!(
        (output.code(), output.instructions),
        (&words(text, config)[..], 2)
    );
}

#[test]
fn an_address_leads_to_the_constant_data_after_the_padding() {
    for config in Config::ALL {
        // The hops that the short range adds move the data.
        let text = "s_cbranch_scc0 end; 50 * SALU; s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 4; 50 * SALU; end:";
        let mut code = code(text, config);
        let mut lines = code.lines.iter_mut();
        let add = lines.find(|line| line.inst.op == Op::s_add_u32).unwrap();
        *add = Line::constant_data(add.inst);
        let mut emitter = Emitter {
            constant_data: vec![1, 2, 3, 4, 5, 6],
            ..Emitter::default()
        };
        let options = Options {
            branch_range: 32,
            hints: true,
            excused: &[],
        };
        let output = emitter.run(&code, &options);

        let items = crate::items(output.code(), config);
        let find = |op| {
            items
                .iter()
                .find(|(_, item)| item.insts()[0].op == op)
                .unwrap()
        };
        let Operand::Const(distance) = find(Op::s_add_u32).1.insts()[0].srcs[1] else {
            panic!()
        };
        assert_eq!(
            output.words[find(Op::s_getpc_b64).0 + 1 + distance as usize / 4..],
            [0x0605]
        );
        assert!(
            4 * (output.data_start - output.code_words) >= config.info().padding_bytes as usize
        );
    }
}
