//! The tiled products of corpora/matrix: their results against a plain loop, and their main loops.

use super::{MFMA, WMMA, compile, configs};
use crate::{folder, words};
use half::f16;
use shc::Binary;
use shc_gpu::{BoundBuffer, Dispatch, Memory};

/// Gives C.
fn run(binary: &Binary, groups: [u32; 2], sizes: [usize; 2], matrices: [Vec<u8>; 3]) -> Vec<u8> {
    let (mut memory, mut dispatch) = (Memory::new(), Dispatch::new([groups[0], groups[1], 1]));
    for (binding, bytes) in (0..).zip(&matrices) {
        let address = memory.upload(bytes).unwrap();
        dispatch.buffers.push(BoundBuffer {
            set: 0,
            binding,
            address,
            bytes: bytes.len() as u32,
        });
    }
    dispatch.push_constants = sizes
        .iter()
        .flat_map(|&size| (size as u32).to_le_bytes())
        .collect();
    shc_gpu::dispatch(
        &memory,
        &shc_amber::kernel_of(binary),
        &dispatch,
        &Default::default(),
    )
    .unwrap();
    memory
        .read(dispatch.buffers[2].address, matrices[2].len())
        .unwrap()
}

/// Without a limit, and with one that the accumulators alone exceed.
fn binaries(name: &str) -> impl Iterator<Item = Binary> {
    configs().flat_map(move |config| [None, Some(48)].map(|limit| compile(name, config, limit)))
}

#[test]
fn halves_agree_with_a_plain_loop() {
    let ((m, n, k), mut random) = ((192, 192, 64), fastrand::Rng::with_seed(1));
    let [a, b] = [m * k, k * n].map(|count| {
        (0..count)
            .map(|_| f16::from_f32(random.f32() - 0.5))
            .collect::<Vec<_>>()
    });
    let sum = |at: usize| {
        (0..k)
            .map(|step| a[at / n * k + step].to_f32() * b[step * n + at % n].to_f32())
            .sum()
    };
    let expected: Vec<f32> = (0..m * n).map(sum).collect();
    let bytes = |halves: &[f16]| halves.iter().flat_map(|half| half.to_le_bytes()).collect();
    for binary in binaries("tiled-f16") {
        let c = run(
            &binary,
            [2, 2],
            [n, k],
            [bytes(&a), bytes(&b), vec![0xff; 2 * m * n]],
        );
        for (at, (&found, wanted)) in c.as_chunks().0.iter().zip(&expected).enumerate() {
            let error = (f16::from_le_bytes(found).to_f32() - wanted).abs();
            assert!(
                error <= wanted.abs() / 1024.0 + 1e-5,
                "{}: element {at} is {error} off",
                binary.config
            );
        }
    }
}

#[test]
fn bytes_agree_with_a_plain_loop() {
    let ((m, n, k), mut random) = ((256, 128, 128), fastrand::Rng::with_seed(2));
    let [a, b, c] = [m * k, k * n, 4 * m * n]
        .map(|count| (0..count).map(|_| random.u8(..)).collect::<Vec<_>>());
    let term = |at: usize, step| {
        i32::from(a[at % m * k + step] as i8) * i32::from(b[at / m * k + step] as i8)
    };
    let sum = |(at, first): (usize, u32)| {
        first.wrapping_add_signed((0..k).map(|step| term(at, step)).sum())
    };
    let expected: Vec<u32> = words(&c).into_iter().enumerate().map(sum).collect();
    for binary in binaries("tiled-i8") {
        let found = run(&binary, [1, 2], [m, k], [a.clone(), b.clone(), c.clone()]);
        assert!(words(&found) == expected, "{}", binary.config);
    }
}

fn is_product(mnemonic: &str) -> bool {
    mnemonic.starts_with("v_wmma") || mnemonic.starts_with("v_mfma")
}

/// The words of each line, from the label above the first matrix instruction to the last branch to
/// that label.
fn main_loop(listing: &str) -> Vec<Vec<&str>> {
    let words = |line| {
        str::split(line, [' ', '\t', ',', '\r'])
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
    };
    let lines: Vec<_> = listing
        .lines()
        .map(words)
        .filter(|words| !words.is_empty())
        .collect();
    let first = lines.iter().position(|words| is_product(words[0])).unwrap();
    let top = lines[..first]
        .iter()
        .rposition(|words| words[0].ends_with(':'))
        .unwrap();
    let end = lines
        .iter()
        .rposition(|words| words.get(1).copied() == lines[top][0].strip_suffix(':'))
        .unwrap();
    assert!(end > first);
    lines[top..=end]
        .iter()
        .filter(|words| !words[0].ends_with(':'))
        .cloned()
        .collect()
}

/// The matrix instructions of a main loop, and all others, waits and hints included.
fn census(listing: &str) -> (usize, usize) {
    let lines = main_loop(listing);
    let products = lines.iter().filter(|words| is_product(words[0])).count();
    (products, lines.len() - products)
}

/// The file and the number of each register in an operand such as `v7` or `a[4:7]`.
fn registers(operand: &str) -> Vec<(&str, u32)> {
    let (file, numbers) = operand.split_at(1);
    let ends: Vec<u32> = numbers
        .split(['[', ':', ']'])
        .filter_map(|number| number.parse().ok())
        .collect();
    ends.first().map_or(Vec::new(), |&first| {
        (first..=ends[ends.len() - 1])
            .map(|number| (file, number))
            .collect()
    })
}

/// Each product of the main loop overwrites its addend, and nothing else there touches those
/// registers.
fn assert_in_place(binary: &Binary) {
    let listing = binary.assembly();
    let (products, others): (Vec<_>, Vec<_>) = main_loop(&listing)
        .into_iter()
        .partition(|words| is_product(words[0]));
    assert!(
        products.iter().all(|words| words[1] == words[4]),
        "{}",
        binary.config
    );
    let sums: Vec<_> = products
        .iter()
        .flat_map(|words| registers(words[1]))
        .collect();
    assert!(sums.len() >= 4 * products.len());
    let touches = |words: &Vec<&str>| {
        words
            .iter()
            .flat_map(|word| registers(word))
            .any(|it| sums.contains(&it))
    };
    assert_eq!(others.into_iter().find(touches), None, "{}", binary.config);
    assert_eq!(
        (binary.statistics.spilled_vgprs, binary.statistics.scratch),
        (0, 0),
        "{}",
        binary.config
    );
}

#[test]
fn accumulators_stay_in_place() {
    for config in configs() {
        for binary in ["tiled-f16", "tiled-i8"].map(|name| compile(name, config, None)) {
            assert_in_place(&binary);
            assert_eq!(binary.statistics.agprs, 0);
        }
    }
}

#[test]
fn accumulators_go_to_agprs_straight_from_memory_when_vgprs_are_short() {
    let binary = compile("tiled-i8", MFMA, Some(48));
    assert_in_place(&binary);
    let (used, listing) = (binary.statistics, binary.assembly());
    assert!(
        used.vgprs <= 48 && used.agprs == 64 && !listing.contains("v_accvgpr"),
        "{used:?}"
    );
    // Both files are counted together in eights, and the AGPRs start at a multiple of four.
    let first_agpr = used.vgprs.next_multiple_of(4);
    assert_eq!(
        (binary.rsrc[0] & 63, binary.rsrc[2]),
        ((first_agpr + 64).div_ceil(8) - 1, first_agpr / 4 - 1)
    );
    assert_eq!(
        used.waves,
        (512 / (first_agpr + 64).next_multiple_of(8)).min(64 / 20)
    );
}

#[test]
fn two_products_of_bytes_share_an_mfma() {
    // Each of 16 accumulators takes 4 products that are 16 deep.
    assert_eq!(
        census(&compile("tiled-i8", MFMA, None).assembly()).0,
        16 * 4 / 2
    );
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_main_loops_have_fewer_other_instructions_than_the_samples() {
    for (name, config, sample) in [
        ("tiled-f16", WMMA, "gemm-f16-gfx1100.s"),
        ("tiled-i8", MFMA, "matmul-i8-gfx942.s"),
    ] {
        let theirs = census(
            &std::fs::read_to_string(folder("SHC_SHARED").join("samples").join(sample)).unwrap(),
        );
        let ours = census(&compile(name, config, None).assembly());
        println!("matrix and other instructions: {ours:?} in {name}, {theirs:?} in {sample}");
        assert!(ours.1 * theirs.0 < theirs.1 * ours.0);
    }
}
