//! Our code and ACO's give the same buffers and images for the compute pipelines of real engines.
//!
//! `SHC_PEER_DATA/graphics/CONFIG` holds RADV's NIR with ACO's code and statistics, and
//! `SHC_PEER_DATA/graphics-spirv` the modules.

pub mod case;
pub mod inputs;

use crate::aco::{aco_kernel, read_nir};
use crate::{configs_with_images, files, folder, guarded, is_full, is_wanted, read, sample};
use case::Case;
use inputs::{FRACTIONS, Interface, Seeding};
use rayon::prelude::*;
use shc::Input;
use shc_gpu::{VulkanKernel, radv_layout};
use shc_isa::Config;
use std::path::Path;

/// A pipeline that writes this many different values has shown that it computes.
const MANY_VALUES: usize = 8;

/// Integers serve as sizes, counts, indices and flags, which want different values. As a count of
/// samples, none is more than the images have.
pub const LAUNCHES: [Seeding; 5] = [
    Seeding {
        integers: 5..9,
        floats: FRACTIONS,
    },
    Seeding {
        integers: 1..5,
        floats: FRACTIONS,
    },
    Seeding {
        integers: 0..9,
        floats: FRACTIONS,
    },
    Seeding {
        integers: 0..3,
        floats: FRACTIONS,
    },
    Seeding {
        integers: 1..3,
        floats: -1.0..4.0,
    },
];

/// A pipeline that has written few values is launched again with other seeds, up to this often.
const MOST_LAUNCHES: u64 = 20;

/// It indexes a table of three axes by an integer of a block, and has no defined result past that.
const INDEXES_AXES: &str = "godot_volumetric_fog_process-01";

fn compile(input: Input, interface: &Interface, config: Config) -> Result<VulkanKernel, String> {
    let mut options = shc::Options::new(config);
    options.validate = true;
    options.convention.bindings = Some(radv_layout(&interface.descriptors));
    let binary = shc::Compiler::new().compile(input, &options);
    Ok(shc_amber::kernel_of(
        &binary.map_err(|error| error.to_string())?,
    ))
}

/// One pipeline in one configuration.
#[derive(Default)]
struct Outcome {
    /// The launches that end and have no race.
    launches: usize,
    /// The most different values that one of them wrote.
    values: usize,
    /// Summed over the launches and both inputs.
    written: usize,
    excused: usize,
    faults: usize,
}

fn check_pipeline(path: &Path, dump: &Path, config: Config) -> Outcome {
    let name = format!("{config}/{}", path.file_stem().unwrap().display());
    let module = std::fs::read(path).unwrap();
    let interface = Interface::of(&[&module]);
    let aco = aco_kernel(dump, config);
    let shared_bytes = read_nir(dump).info.shared_size;
    let mut outcome = Outcome::default();
    let mut references = Vec::new();
    for (seed, seeding) in (0..MOST_LAUNCHES).zip(LAUNCHES.iter().cycle()) {
        let is_enough = outcome.values >= MANY_VALUES || outcome.launches == 0;
        if seed >= LAUNCHES.len() as u64 && is_enough {
            break;
        }
        if name.contains(INDEXES_AXES) && seeding.integers.end > 3 {
            continue;
        }
        let case = Case::new(&interface, seed, seeding);
        match case.reference(&aco, shared_bytes) {
            Ok(reference) => {
                outcome.launches += 1;
                outcome.values = outcome
                    .values
                    .max(reference.different_values(0..interface.contents.len()));
                references.push((case, reference));
            }
            Err(reason) => println!("{name}: seed {seed} is not compared: {reason}"),
        }
    }
    if outcome.values < MANY_VALUES {
        println!("{name}: writes {} different values", outcome.values);
    }
    let nir = read(dump);
    for (language, input) in [
        ("NIR", Input::NirText(&nir)),
        ("SPIR-V", Input::Spirv(&module)),
    ] {
        let agreement = guarded(|| {
            let ours = compile(input, &interface, config)?;
            for (case, reference) in &references {
                let excused = case.compare(&ours, reference)?;
                if excused > 0 {
                    println!(
                        "{name} from {language}: {excused} of {} excused",
                        reference.written()
                    );
                }
                outcome.excused += excused;
                outcome.written += reference.written();
            }
            Ok(())
        });
        if let Err(cause) = agreement {
            println!("FAIL {name} from {language}: {cause}");
            outcome.faults += 1;
        }
    }
    outcome
}

/// A sample takes each pipeline in one of the configurations for which it has a dump.
#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn pipelines_agree_with_aco() {
    let data = folder("SHC_PEER_DATA");
    let check = |(index, path): (usize, &std::path::PathBuf)| {
        let name = path.file_stem().unwrap().display();
        let dump = |config: Config| data.join(format!("graphics/{config}/{name}.nir"));
        let mut configs = configs_with_images();
        configs.retain(|&config| dump(config).exists() && is_wanted(&dump(config)));
        if !is_full() && !configs.is_empty() {
            configs = vec![configs[index % configs.len()]];
        }
        let outcome = |config| (config, check_pipeline(path, &dump(config), config));
        configs.into_iter().map(outcome).collect::<Vec<_>>()
    };
    let modules = files(&data.join("graphics-spirv"), "spv");
    let outcomes: Vec<_> = modules.par_iter().enumerate().flat_map(check).collect();
    for config in configs_with_images() {
        let sum = |figure: fn(&Outcome) -> usize| -> usize {
            let own = outcomes.iter().filter(|it| it.0 == config);
            own.map(|it| figure(&it.1)).sum()
        };
        if sum(|_| 1) == 0 {
            continue;
        }
        println!(
            "{config}: {} of {} compared, in {} launches; {} write, {} at least {MANY_VALUES} values; \
             {} of {} numbers excused; {} faults",
            sum(|it| usize::from(it.launches > 0)),
            sum(|_| 1),
            sum(|it| it.launches),
            sum(|it| usize::from(it.values > 0)),
            sum(|it| usize::from(it.values >= MANY_VALUES)),
            sum(|it| it.excused),
            sum(|it| it.written),
            sum(|it| it.faults),
        );
    }
    let total =
        |figure: fn(&Outcome) -> usize| outcomes.iter().map(|it| figure(&it.1)).sum::<usize>();
    assert_eq!(
        total(|it| it.faults),
        0,
        "some disagree with ACO's code, or do not compile"
    );
    let working = total(|it| usize::from(it.values >= MANY_VALUES));
    assert!(
        4 * working > 3 * outcomes.len(),
        "only {working} of {} computed anything",
        outcomes.len()
    );
    assert!(
        50 * total(|it| it.excused) < total(|it| it.written),
        "too many numbers were excused"
    );
}

/// Validation includes the checker of waits and hazards. A sample takes each in one configuration.
#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn every_pipeline_compiles_from_spirv() {
    let modules = sample(
        files(&folder("SHC_PEER_DATA").join("graphics-spirv"), "spv"),
        1,
    );
    let configs = configs_with_images();
    let count = if is_full() { configs.len() } else { 1 };
    let check = |(index, path): (usize, &std::path::PathBuf)| {
        let module = std::fs::read(path).unwrap();
        let interface = Interface::of(&[&module]);
        let failure = |&config: &Config| {
            let cause =
                guarded(|| compile(Input::Spirv(&module), &interface, config).map(drop)).err()?;
            Some(format!("{config}/{}: {cause}", path.display()))
        };
        let turns = configs.iter().cycle().skip(index).take(count);
        turns.filter_map(failure).collect::<Vec<_>>()
    };
    let failures: Vec<_> = modules.par_iter().enumerate().flat_map(check).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
