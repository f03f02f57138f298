//! A real log of RADV compiling a conformance test of `subgroupShuffle`, and its three shaders.

use crate::{compile, dump, folder, options, run};
use pretty_assertions::assert_eq;
use shc::{Compiler, Config, Input};

pub const SHADERS: [(&str, u32); 3] = [
    ("shuffle-1x1x1.nir", 1),
    ("shuffle-32x1x4.nir", 128),
    ("shuffle-32x4x1.nir", 128),
];

pub fn sample(name: &str) -> String {
    std::fs::read_to_string(folder("SHC_SHARED").join("samples").join(name)).unwrap()
}

/// The first word after `prefix` in the line that has `marker`.
fn word_in<'a>(text: &'a str, marker: &str, prefix: &str) -> &'a str {
    let line = text.lines().find(|line| line.contains(marker)).unwrap();
    line.split_once(prefix)
        .unwrap()
        .1
        .split([' ', ','])
        .next()
        .unwrap()
}

/// The shader, storing the shuffled value in place of its verdict.
fn storing_the_value(text: &str) -> String {
    let (shuffled, verdict) = (
        word_in(text, "shuffle (", "vec1 32 "),
        word_in(text, "store_ssbo", "store_ssbo ("),
    );
    text.replace(
        &format!("store_ssbo ({verdict},"),
        &format!("store_ssbo ({shuffled},"),
    )
}

/// Source lanes among the first `lanes`: a lane's own, its neighbour's, its mirror's, and any.
fn source_patterns(lanes: u32) -> [Vec<u32>; 5] {
    let patterns: [fn(u32) -> u32; 5] = [
        |lane| lane,
        |lane| lane + 1,
        |lane| lane ^ 32,
        |lane| 63 - lane,
        |lane| lane * 29 + 7,
    ];
    patterns.map(|source| (0..64).map(|lane| source(lane) % lanes).collect())
}

fn check_shuffles(text: &str, invocations: u32, config: Config) {
    let values: Vec<u32> = (0..64).map(|lane| 1000 + 3 * lane).collect();
    let (verdicts, shuffled) = (
        compile(text, config),
        compile(&storing_the_value(text), config),
    );
    let blank = vec![9; invocations as usize];
    for sources in source_patterns(invocations.min(64)) {
        assert_eq!(
            run(&verdicts, 1, [&blank, &values, &sources])[0],
            vec![1; blank.len()],
            "{config}"
        );
        let expected: Vec<u32> = (0..blank.len())
            .map(|index| values[sources[index % 64] as usize])
            .collect();
        assert_eq!(
            run(&shuffled, 1, [&blank, &values, &sources])[0],
            expected,
            "{config}"
        );
    }
}

fn wave64() -> impl Iterator<Item = Config> {
    Config::ALL
        .into_iter()
        .filter(|config| config.wave_size == 64)
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_shaders_shuffle_from_either_half() {
    for (name, invocations) in SHADERS {
        wave64().for_each(|config| check_shuffles(&sample(name), invocations, config));
    }
}

/// With 33 to 63 lanes, some low lanes are read from the high half although their own mirror lanes
/// are idle.
#[test]
#[ignore = "needs SHC_SHARED"]
fn partial_waves_shuffle_too() {
    for invocations in [5, 32, 33, 40, 63] {
        let text = sample("shuffle-32x4x1.nir").replace(
            "local-size: 32, 4, 1",
            &format!("local-size: {invocations}, 1, 1"),
        );
        wave64().for_each(|config| check_shuffles(&text, invocations, config));
    }
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_pasted_log_gives_the_code_of_its_three_shaders() {
    let compile_shader = |shader| {
        Compiler::new()
            .compile(Input::Nir(shader), &options(Config::default()))
            .unwrap()
            .words
    };
    let shaders = shc::parse_nir(&sample("shuffle-log-pasted.txt")).unwrap();
    let mut from_log: Vec<_> = shaders.iter().map(compile_shader).collect();
    let mut from_files = SHADERS.map(|(name, _)| compile(&sample(name), Config::default()).words);
    from_log.sort();
    from_files.sort();
    assert_eq!(from_log, from_files);
}

#[test]
#[ignore = "needs SHC_SHARED"]
fn the_code_is_no_larger_than_acos() {
    let text = sample("shuffle-32x4x1.nir");
    let used = compile(&text, Config::default()).statistics;
    assert!(used.instructions <= 63 && used.vgprs <= 10, "{used:?}");
    assert!(dump(&text, Config::default(), "allocate").contains("= p_swap_half_waves %"));
}
