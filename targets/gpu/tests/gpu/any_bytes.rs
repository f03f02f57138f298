//! Any code and any launch end in a result or a message. A panic, or a hang, fails these tests.

use std::collections::BTreeSet;

use fastrand::Rng;
use pretty_assertions::assert_eq;
use shc_isa::{Dim, Flags, ImageKind, Inst, Op, Operand, Place, Reg, TexelFlags};

use crate::*;

/// Some plain form of an op, with its operands in the first 32 registers.
fn some_form(op: Op, config: Config, random: &mut Rng) -> Option<Vec<u32>> {
    (0..100).find_map(|_| {
        let mut inst = Inst::immediate(op, 0);
        if op
            .info()
            .image
            .is_some_and(|image| !matches!(image.kind, ImageKind::Ray(_)))
        {
            inst.mods.texel.dmask = [1, 3][random.usize(..2)];
            inst.mods.texel.dim = Dim::ALL[random.usize(..Dim::ALL.len())];
            inst.mods.texel.flags = op.texel_flags(config.target) & TexelFlags::UNORM;
        }
        let mut operand = |place, dwords: u8| {
            let number = 4 * random.u32(..4);
            match place {
                _ if place == Place::Unused || dwords == 0 && random.bool() => Operand::None,
                Place::Literal => Operand::Const(random.u16(..).into()),
                Place::Sgpr | Place::Scalar => Operand::reg(Reg::sgpr(number), dwords.max(1)),
                Place::Agpr => Operand::reg(Reg::agpr(number), dwords),
                _ => Operand::reg(Reg::vgpr(number), dwords.max(1)),
            }
        };
        for (index, src) in op.info().srcs.iter().enumerate().rev() {
            inst.srcs[index] = operand(src.place, inst.src_dwords(index, config));
        }
        for (index, def) in op.info().defs.iter().enumerate() {
            inst.defs[index] = operand(def.place, inst.def_dwords(index, config));
        }
        let mut words = Vec::new();
        shc_isa::encode(&inst, config, &mut words)
            .ok()
            .map(|()| words)
    })
}

/// Runs code among registers that hold addresses, small numbers and extremes.
fn run(config: Config, words: &[u32], random: &mut Rng) -> Result<Report, Fault> {
    let mut memory = Memory::new();
    let address = memory.allocate(1024).unwrap();
    let mut code = Vec::new();
    for pair in 0..16 {
        let edges = [
            0,
            1,
            0x7f80_0000,
            0x7ff0_0000,
            0x7fff_ffff,
            1 << 31,
            0x7c00_8001,
            u32::MAX,
            random.u32(..),
        ];
        let [low, high] = match random.u8(..5) {
            0 => [address as u32, (address >> 32) as u32],
            1 => [random.u32(..16), 0],
            2 => [1024, config.info().buffer_word3],
            _ => [(); 2].map(|()| edges[random.usize(..edges.len())]),
        };
        for (number, value) in [(2 * pair, low), (2 * pair + 1, high)] {
            let set = Inst::new(
                Op::s_mov_b32,
                &[Reg::sgpr(number).into()],
                &[Operand::Const(value.into())],
            );
            shc_isa::encode(&set, config, &mut code).unwrap();
        }
    }
    for number in 0..16 {
        let copy = Inst::new(
            Op::v_mov_b32,
            &[Reg::vgpr(number).into()],
            &[Reg::sgpr(16 + number).into()],
        );
        shc_isa::encode(&copy, config, &mut code).unwrap();
    }
    code.extend(words);
    shc_isa::encode(&Inst::immediate(Op::s_endpgm, 0), config, &mut code).unwrap();
    let code: Vec<u8> = code.into_iter().flat_map(u32::to_le_bytes).collect();

    let kernel = Requirements {
        workgroup_size: [[1, 3, 70][random.usize(..3)], 1, 1],
        shared_bytes: 256,
        scratch_bytes: 16,
        vgprs: 48,
        agprs: config.info().agprs / 8,
        shared_vgprs: if config == GFX1010 { 8 } else { 0 },
        float_mode: random.u8(..),
        ..Requirements::new(config)
    };
    let mut registers = DispatchRegisters::new(kernel.encode().unwrap(), [0; 3], [1; 3]).unwrap();
    let ieee_mode = u32::from(random.bool()) << 23;
    registers.shader.rsrc[0] |= ieee_mode;
    let mut options = Options::default();
    options.step_limit = 132;
    options.timing = random.bool();
    options.inexact_transcendentals = random.bool();
    options.interleave = random.bool().then_some(1);
    let outcome = Gpu::new(config.target, &memory, &code).dispatch(&registers, &options);
    outcome.inspect_err(|fault| assert!(fault.site.is_some(), "{fault}"))
}

/// `SHC_SEED` tries other cases.
fn seeded() -> Rng {
    Rng::with_seed(std::env::var("SHC_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

#[test]
fn every_op_runs_with_any_bits_flipped() {
    let mut random = seeded();
    let mut ran = BTreeSet::new();
    for config in Config::ALL {
        for &op in Op::ALL.iter().filter(|op| op.exists_on(config.target)) {
            for flips in 0..4 {
                let Some(mut words) = some_form(op, config, &mut random) else {
                    break;
                };
                for _ in 0..flips {
                    let index = random.usize(..words.len());
                    words[index] ^= 1 << random.u32(..32);
                }
                ran.extend(
                    run(config, &words, &mut random)
                        .into_iter()
                        .flat_map(|report| report.ops),
                );
            }
        }
    }
    assert!(
        ran.len() > Op::ALL.len() * 3 / 4,
        "only {} of {} ops ran",
        ran.len(),
        Op::ALL.len()
    );
}

#[test]
fn only_the_ops_that_the_manual_names_are_not_modelled() {
    let mut random = seeded();
    let mut refused = BTreeSet::new();
    // These are modelled for some values of their immediate or source.
    let in_part = |op: Op| {
        op.is(Flags::BARRIER)
            || op.name().contains("etreg")
            || matches!(op, Op::s_sendmsg | Op::exp | Op::lds_direct_load)
    };
    for config in Config::ALL {
        for &op in Op::ALL
            .iter()
            .filter(|op| op.exists_on(config.target) && !in_part(**op))
        {
            let fault = some_form(op, config, &mut random)
                .and_then(|words| run(config, &words, &mut random).err());
            if fault.is_some_and(|it| matches!(it.kind, FaultKind::Unsupported(_))) {
                refused.insert(op.name());
            }
        }
    }
    assert_eq!(
        refused,
        [
            "ds_add_u32_gds",
            "image_bvh8_intersect_ray",
            "image_bvh_dual_intersect_ray",
            "image_gather4h",
            "image_msaa_load_x",
            "s_memrealtime",
            "s_memtime",
            "s_sendmsg_rtn_b32",
            "s_sendmsg_rtn_b64",
            "s_sethalt",
            "s_wait_event"
        ]
        .into()
    );
}

#[test]
fn random_words_end_in_a_result_or_a_message() {
    let mut random = seeded();
    let mut outcomes = [0; 2];
    for config in Config::ALL.into_iter().cycle().take(20_000) {
        // Sparse words name low registers and leave reserved bits clear, so that more of them get
        // past the decoder.
        let mut word = || {
            random.u32(..)
                & (random.u32(..) | 0xff00_0000)
                & if random.bool() { u32::MAX } else { 0xfe1f_1f1f }
        };
        let words = [word(), word(), word()];
        outcomes[usize::from(run(config, &words, &mut random).is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn any_launch_ends_in_a_result_or_a_message() {
    let mut random = seeded();
    let mut outcomes = [0; 2];
    for config in Config::ALL.into_iter().cycle().take(5000) {
        let seed = random.u64(..);
        let mut trial = Trial::of_v1(config, "").adjusted(move |registers| {
            let mut random = Rng::with_seed(seed);
            let shader = &mut registers.shader;
            let mut words = vec![&mut shader.tmpring_size, &mut shader.dispatch_initiator];
            words.extend(
                shader
                    .rsrc
                    .iter_mut()
                    .chain(&mut shader.num_threads)
                    .chain(&mut registers.start),
            );
            for _ in 0..2 {
                let index = random.usize(..words.len());
                *words[index] ^=
                    [1 << random.u32(..32), random.u32(..), u32::MAX][random.usize(..3)];
            }
            registers.program ^= u64::from(random.u8(..16) == 0) << random.u32(..64);
        });
        trial.options.timing = true;
        outcomes[usize::from(trial.run().is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
