//! A wave starts as the registers say, so a wrong value in any of them gives a wrong result or a
//! fault.

use pretty_assertions::assert_eq;
use shc_gpu::Space;

use crate::*;

const GFX942: Config = Config {
    target: Target::Gfx942,
    wave_size: 64,
};
const UNDEFINED: u32 = 0xdead_beef;
const SCRATCH_EN: u32 = 1;
const TG_SIZE_EN: u32 = 1 << 10;

fn with_rsrc(trial: Trial, index: usize, change: impl Fn(u32) -> u32 + 'static) -> Trial {
    trial.adjusted(move |it| it.shader.rsrc[index] = change(it.shader.rsrc[index]))
}

/// What s2 to s6 hold in the workgroup (5, 6, 7), given RSRC2. User data N is 100 + N.
fn first_sgprs(config: Config, rsrc2: u32) -> [u32; 5] {
    [2, 3, 4, 5, 6].map(|number| {
        let trial = Trial::of_v1(config, &format!("v_mov_b32 v1, s{number}")).adjusted(move |it| {
            it.shader.rsrc[1] = rsrc2;
            it.start = [5, 6, 7];
            it.dim = [6, 7, 8];
            it.user_data[2..5].copy_from_slice(&[102, 103, 104]);
        });
        trial.values()[0]
    })
}

#[test]
fn system_sgprs_follow_the_counted_user_sgprs_without_gaps() {
    assert_eq!(
        first_sgprs(GFX1010, 2 << 1 | 0b111 << 7),
        [5, 6, 7, UNDEFINED, UNDEFINED]
    );
    assert_eq!(
        first_sgprs(GFX1010, 4 << 1 | 0b101 << 7),
        [102, 103, 5, 7, UNDEFINED]
    );
    assert_eq!(
        first_sgprs(GFX1200, 3 << 1 | 0b111 << 7 | TG_SIZE_EN),
        [102, 1, UNDEFINED, UNDEFINED, UNDEFINED]
    );
}

#[test]
fn only_a_chip_that_does_not_preset_scratch_gives_an_offset() {
    let has_offset = |config| first_sgprs(config, 2 << 1 | SCRATCH_EN)[0] != UNDEFINED;
    assert_eq!(
        [GFX900, GFX942, GFX1030, GFX1100].map(has_offset),
        [true, false, true, false]
    );
}

#[test]
fn gfx12_writes_only_the_enabled_ids_to_trap_registers() {
    let read = |ttmp: u32, enabled: u32| {
        let trial =
            Trial::of_v1(GFX1200, &format!("v_mov_b32 v1, ttmp{ttmp}")).adjusted(move |it| {
                it.shader.rsrc[1] = 2 << 1 | enabled << 7;
                it.start = [5, 6, 7];
                it.dim = [6, 7, 8];
            });
        trial.values()[0]
    };
    assert_eq!(
        [
            read(9, 0b001),
            read(7, 0b111),
            read(7, 0b011),
            read(7, 0b001)
        ],
        [5, 0x7_0006, 6, UNDEFINED]
    );
}

#[test]
fn the_group_info_is_laid_out_as_each_manual_says() {
    const ORDERED_APPEND_ENBL: u32 = 1 << 3;
    // That of the last of three waves.
    let info = |config: Config, initiator: u32| {
        let trial = Trial::of_v1(config, "v_mov_b32 v1, s2")
            .waves(3)
            .adjusted(move |it| {
                it.shader.rsrc[1] = 2 << 1 | TG_SIZE_EN;
                it.shader.dispatch_initiator |= initiator;
            });
        trial.values()[2 * config.wave_size as usize]
    };
    let infos = [GFX900, GFX942, GFX1010, GFX1030, GFX1200].map(|config| info(config, 0));
    assert_eq!(infos, [0x83, 0x20_0003, 0x83, 0x20_0083, 0x83]);
    assert_ne!(info(GFX1010, ORDERED_APPEND_ENBL), 0x83);
    assert_eq!(info(GFX942, ORDERED_APPEND_ENBL), 0x20_0003);
}

#[test]
fn only_the_counted_local_ids_are_written() {
    // The last of 1 x 2 x 3 invocations stores last.
    let read = |config, text: &str, count: u32| {
        let text = format!("v_mov_b32 v1, {text} | v_mov_b32 v0, 0");
        let trial = Trial::of_v1(config, &text).with(|it| it.kernel.workgroup_size = [1, 2, 3]);
        with_rsrc(trial, 1, move |rsrc2| rsrc2 | count << 11).values()[0]
    };
    assert_eq!(
        [0, 1, 2].map(|count| read(GFX1030, "v2", count)),
        [UNDEFINED, UNDEFINED, 2]
    );
    assert_eq!(
        [0, 1, 2].map(|count| read(GFX1100, "v0", count)),
        [0, 1 << 10, 2 << 20 | 1 << 10]
    );
}

#[test]
fn the_initiator_sets_the_wave_size() {
    const CS_W32_EN: u32 = 1 << 15;
    let trial = || Trial::of_v1(GFX1030, "v_mbcnt_lo_u32_b32 v1, -1, 0").waves(2);
    assert_eq!(trial().values()[33], 1);
    let as_wave64 = trial().adjusted(|it| {
        it.shader.dispatch_initiator &= !CS_W32_EN;
        it.shader.rsrc[0] |= 3;
    });
    assert_eq!(as_wave64.values()[33], 32);
}

#[test]
fn the_dimensions_are_ends_and_not_counts() {
    const FORCE_START_AT_000: u32 = 1 << 2;
    let groups_run = |initiator: u32| {
        let trial = Trial::new(GFX1030, "").adjusted(move |it| {
            it.start[0] = 3;
            it.dim[0] = 5;
            it.shader.dispatch_initiator |= initiator;
        });
        trial.run().unwrap().1.executed
    };
    assert_eq!([groups_run(0), groups_run(FORCE_START_AT_000)], [2, 5]);
}

#[test]
fn vector_registers_end_where_rsrc1_and_rsrc3_say() {
    let beyond = |register: &str, declared| FaultKind::UndeclaredRegister {
        register: register.into(),
        declared,
    };
    for (config, granule) in [(GFX900, 4), (GFX1010, 4), (GFX1030, 8), (GFX1200, 8)] {
        let trial = with_rsrc(Trial::new(config, "v_mov_b32 v9, 0"), 0, |rsrc1| {
            rsrc1 & !0x3f
        });
        assert_eq!(trial.fault(), beyond("v9", granule), "{config}");
    }

    // 24 registers in all, of which the AGPRs start at 4 * (field + 1).
    let split = |field: u32| {
        let trial =
            Trial::new(GFX942, "v_accvgpr_write_b32 a7, v15").with(|it| it.kernel.agprs = 8);
        with_rsrc(trial, 2, move |_| field)
            .run()
            .err()
            .map(|fault| fault.kind)
    };
    assert_eq!(
        [split(3), split(2), split(4)],
        [None, Some(beyond("v15", 12)), Some(beyond("a7", 4))]
    );

    let shared = |field: u32| {
        with_rsrc(Trial::new(GFX1010, "v_mov_b32 v1, v23"), 2, move |_| field)
            .run()
            .is_ok()
    };
    assert_eq!([shared(1), shared(0)], [true, false]);
}

#[test]
fn lds_ends_where_rsrc2_says() {
    let trial = |units: u32| {
        let trial = Trial::new(GFX900, "v_mov_b32 v9, 0 | ds_write_b32 v9, v0 offset:512");
        with_rsrc(trial, 1, move |rsrc2| rsrc2 & !(0x1ff << 15) | units << 15)
    };
    assert!(trial(2).run().is_ok());
    assert!(matches!(
        trial(1).fault(),
        FaultKind::OutOfRange {
            space: Space::Lds,
            ..
        }
    ));
    assert!(
        trial(2)
            .with(|it| it.options.lds_limit = Some(512))
            .run()
            .is_err()
    );
}

#[test]
fn scratch_needs_its_switch_its_size_and_its_base() {
    let trial = || {
        let store = "v_mov_b32 v9, 0 | scratch_store_b32 v9, v0, off offset:8";
        Trial::new(GFX1100, store)
            .waves(2)
            .with(|it| it.kernel.scratch_bytes = 12)
    };
    assert!(trial().run().is_ok());
    let mistakes: [fn(&mut DispatchRegisters); 4] = [
        |it| it.shader.rsrc[1] &= !SCRATCH_EN,
        |it| it.shader.tmpring_size -= 1 << 12,
        |it| it.shader.tmpring_size = it.shader.tmpring_size & !0xfff | 1,
        |it| it.scratch_base += 1,
    ];
    for (index, mistake) in mistakes.into_iter().enumerate() {
        assert!(trial().adjusted(mistake).run().is_err(), "mistake {index}");
    }
}

#[test]
fn the_float_mode_is_that_of_rsrc1() {
    let sum = |denormals: u32| {
        with_rsrc(
            Trial::of_v1(GFX900, "v_mov_b32 v1, 1 | v_add_f32 v1, v1, v1"),
            0,
            move |it| it | denormals << 16,
        )
        .values()[0]
    };
    assert_eq!([sum(0), sum(3)], [0, 2]);
}

#[test]
fn values_that_no_chip_takes_are_refused() {
    let refusal = |mistake: fn(&mut DispatchRegisters)| {
        Trial::new(GFX900, "").adjusted(mistake).fault().to_string()
    };
    assert!(refusal(|it| it.shader.rsrc[1] = 22 << 1).contains("22 user SGPRs"));
    assert!(refusal(|it| it.shader.rsrc[1] = 129 << 15).contains("66048 bytes of LDS"));
    assert!(refusal(|it| it.shader.num_threads[1] = 17).contains("1088 invocations"));
    assert!(refusal(|it| it.shader.dispatch_initiator = 0).contains("COMPUTE_SHADER_EN"));
    assert!(refusal(|it| it.shader.dispatch_initiator |= 1 << 15).contains("no wave32"));
    assert!(refusal(|it| it.program = 0).contains("COMPUTE_PGM_LO"));
}
