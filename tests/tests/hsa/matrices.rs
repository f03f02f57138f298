//! Every matrix instruction, in LLVM's code.

use crate::*;
use pretty_assertions::assert_eq;
use shc_isa::{Flags, Op};

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn llvm_matrix_code_is_sound_and_multiplies() {
    let mut random = fastrand::Rng::with_seed(3);
    for config in Config::ALL {
        let is_matrix = |op: &&Op| op.is(Flags::WMMA | Flags::MFMA) && op.exists_on(config.target);
        let ops: Vec<_> = Op::ALL.iter().filter(is_matrix).collect();
        if ops.is_empty() {
            continue;
        }
        let file = clang("matrices.c".as_ref(), config, &[]);
        let listing = listing_of(&file);
        assert!(
            ops.iter()
                .all(|op| listing.contains(op.mnemonic(config.target))),
            "{config} lacks one of {ops:?}"
        );
        assert_eq!(findings(&file), [""; 0], "{config}");

        for name in CodeObject::read(&file)
            .unwrap()
            .kernels()
            .iter()
            .map(shc_hsa::Kernel::name)
        {
            let shape: Vec<usize> = name
                .split(['_', 'x'])
                .skip(1)
                .map(|size| size.parse().unwrap())
                .collect();
            let side = shape[0];
            let depth = shape[2];
            let blocks = shape.get(3).copied().unwrap_or(1);
            // Small enough that every sum is exact in a bf16.
            let mut matrix = |size: usize| {
                (0..blocks * size)
                    .map(|_| random.i32(-2..=2))
                    .collect::<Vec<_>>()
            };
            let a = matrix(side * depth);
            let b = matrix(side * depth);
            let c = matrix(side * side);
            let element = |at: usize| {
                let row = at / side;
                let column = at % side;
                let block = at / side / side;
                c[at]
                    + 2 * (0..depth)
                        .map(|k| a[row * depth + k] * b[(block * depth + k) * side + column])
                        .sum::<i32>()
            };
            let trial = Trial::new([1; 3], [config.wave_size, 1, 1]);
            let mut trial = [&a, &b, &c, &c]
                .into_iter()
                .fold(trial, |trial, matrix| trial.buffer(&bytes_of(matrix)));
            let found = trial.run(&file, Some(name)).unwrap().integers(3);
            assert_eq!(
                found,
                (0..c.len()).map(element).collect::<Vec<_>>(),
                "{name} on {config}"
            );
        }
    }
}
