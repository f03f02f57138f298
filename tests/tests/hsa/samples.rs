//! Three published kernels, against plain loops. The two matrix products were written for real
//! chips with no knowledge of this simulator, and so prove its layouts.

use crate::*;
use half::f16;

fn sample(name: &str, target: Target, wave_size: u32) -> Vec<u8> {
    let folder = std::env::var_os("SHC_SHARED").expect("SHC_SHARED is not set");
    assemble(
        &std::fs::read_to_string(Path::new(&folder).join("samples").join(name)).unwrap(),
        Config { target, wave_size },
    )
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn iree_multiplies_bytes_with_mfma() {
    const TILE: usize = 128 * 64;
    let rows = 2;
    let columns = 3;
    let steps = 3;
    let b_steps = 4;
    let a_start = 256;
    let b_start = 256 + rows * steps * TILE;
    let c_start = 64;
    let mut random = fastrand::Rng::with_seed(1);
    let inputs: Vec<u8> = (0..b_start + columns * b_steps * TILE)
        .map(|_| random.u8(..))
        .collect();
    let mut sums: Vec<i32> = (0..c_start + rows * columns * 128 * 128)
        .map(|_| random.i32(-1000..1000))
        .collect();

    let trial = Trial::new([columns as u32, rows as u32, 1], [256, 1, 1])
        .buffer(&inputs)
        .buffer(&bytes_of(&sums));
    let numbers = [
        a_start,
        b_start,
        4 * c_start,
        rows,
        steps,
        columns,
        b_steps,
        rows,
        columns,
    ];
    let mut trial = numbers.into_iter().fold(trial, |trial, number| {
        trial.value((number as u64).to_le_bytes())
    });
    trial.launch.lds_bytes = 16 << 10;
    let found = trial
        .run(&sample("matmul-i8-gfx942.s", Target::Gfx942, 64), None)
        .unwrap()
        .integers(1);

    let input = |start: usize, steps: usize, line: usize, k: usize| {
        let in_tile = line % 128 / 16 * 1024 + k % 64 / 16 * 256 + line % 16 * 16 + k % 16;
        i32::from(inputs[start + (line / 128 * steps + k / 64) * TILE + in_tile] as i8)
    };
    for (i, j) in (0..128 * rows).flat_map(|i| (0..128 * columns).map(move |j| (i, j))) {
        let in_tile =
            i % 128 / 16 * 2048 + j % 128 / 16 * 256 + i % 16 / 4 * 64 + j % 16 * 4 + i % 4;
        sums[c_start + (i / 128 * columns + j / 128) * 128 * 128 + in_tile] += (0..64 * steps)
            .map(|k| input(a_start, steps, i, k) * input(b_start, b_steps, j, k))
            .sum::<i32>();
    }
    assert!(
        found == sums,
        "the first difference is at {:?}",
        found.iter().zip(&sums).position(|(a, b)| a != b)
    );
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn tinygrad_multiplies_halves_with_wmma() {
    const SIDE: usize = 4096;
    const UNTOUCHED: u8 = 0xff;
    let mut random = fastrand::Rng::with_seed(2);
    // Either sign, and a magnitude from 1/8 to 2.
    let mut matrix = || {
        (0..SIDE * SIDE / 4)
            .flat_map(|_| {
                (random.u64(..) & 0x8fff_8fff_8fff_8fff | 0x3000_3000_3000_3000).to_le_bytes()
            })
            .collect::<Vec<u8>>()
    };
    let a = matrix();
    let b = matrix();
    let mut trial = Trial::new([1; 3], [128, 1, 1])
        .buffer(&vec![UNTOUCHED; a.len()])
        .buffer(&a)
        .buffer(&b);
    trial.launch.lds_bytes = 30336;
    let file = sample("gemm-f16-gfx1100.s", Target::Gfx1100, 32);
    // The last workgroup has the corner, where only 64 by 64 of its tile are inside.
    for group in [0, 700, 1848] {
        trial.launch.first_group[0] = group;
        trial.run(&file, None).unwrap();
    }

    let element = |matrix: &[u8], at: usize| f16::from_le_bytes(matrix.as_chunks().0[at]).to_f32();
    let c = trial.bytes(0);
    let mut columns = std::collections::HashMap::new();
    let mut written = 0;
    for (i, row) in c
        .chunks(2 * SIDE)
        .enumerate()
        .filter(|(_, row)| row.iter().any(|&byte| byte != UNTOUCHED))
    {
        let left: Vec<f32> = (0..SIDE).map(|k| element(&a, i * SIDE + k)).collect();
        for j in (0..SIDE).filter(|&j| row[2 * j..][..2] != [UNTOUCHED; 2]) {
            let right: &Vec<f32> = columns
                .entry(j)
                .or_insert_with(|| (0..SIDE).map(|k| element(&b, k * SIDE + j)).collect());
            let expected: f64 = left
                .iter()
                .zip(right)
                .map(|(left, right)| f64::from(left * right))
                .sum();
            let found = f64::from(element(row, j));
            assert!(
                (found - expected).abs() <= expected.abs() / 2048.0 + 1e-3,
                "C[{i}][{j}] is {found}, not {expected}"
            );
            written += 1;
        }
    }
    assert_eq!(written, 2 * 96 * 96 + 64 * 64);
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn hcc_convolves_under_the_directives_of_version_2() {
    const PIXELS: usize = 56 * 56;
    const IMAGE: usize = 64 * PIXELS;
    let threads = 16;
    let outputs = 2;
    let mut random = fastrand::Rng::with_seed(3);
    // Small integers, whose sums are exact in any order.
    let mut floats = |count: usize| {
        (0..count)
            .map(|_| f32::from(random.i8(..)))
            .collect::<Vec<_>>()
    };
    let input = floats(64 * IMAGE + 8 * PIXELS);
    let filter = floats(4 * (64 * outputs + 5));
    let bytes = |floats: &[f32]| {
        floats
            .iter()
            .flat_map(|float| float.to_le_bytes())
            .collect::<Vec<_>>()
    };
    let trial = Trial::new([1, outputs as u32, 1], [threads as u32, 1, 1]);
    let mut trial = trial
        .buffer(&vec![0; 4 * 64 * IMAGE])
        .buffer(&bytes(&input))
        .buffer(&bytes(&filter));
    let found = trial
        .run(&sample("conv-f32-gfx900.s", Target::Gfx900, 64), None)
        .unwrap()
        .integers(0);

    let mut expected = vec![0; found.len()];
    for (image, output) in (0..64).flat_map(|image| (0..outputs).map(move |output| (image, output)))
    {
        let weight = |channel: usize| {
            let vector = if channel < 4 {
                0
            } else {
                (channel - 4) / 8 * 8 + 4
            };
            filter[4 * (64 * output + vector) + channel % 4]
        };
        for at in image * IMAGE..image * IMAGE + 4 * threads {
            let sum = (0..72).fold(0.0, |sum, channel| {
                sum + input[at + channel * PIXELS] * weight(channel)
            });
            expected[at + output * PIXELS] = f32::to_bits(sum) as i32;
        }
    }
    assert!(
        found == expected,
        "the first difference is at {:?}",
        found.iter().zip(&expected).position(|(a, b)| a != b)
    );
}
