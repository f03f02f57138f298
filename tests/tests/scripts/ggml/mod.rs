//! Our code and ACO's give the same buffers for real kernels, those of ggml, on the simulator.
//!
//! `SHC_PEER_DATA/ggml/CONFIG` holds RADV's NIR with ACO's code and statistics, and
//! `SHC_PEER_DATA/ggml-spirv` the modules. `SHC_KERNELS` names another such pair of folders.

mod case;
mod interface;
mod launches;

use crate::aco::{aco_kernel, read_nir};
use crate::{files, folder, guarded, is_full, is_wanted, read};
use case::{Buffers, Case};
use interface::Interface;
use launches::Launch;
use rayon::prelude::*;
use shc::Input;
use shc_gpu::{Options, VulkanKernel};
use shc_isa::{Config, Target};
use std::path::{Path, PathBuf};

/// A kernel that writes this many different values has shown that it computes.
const MANY_VALUES: usize = 8;

/// ACO's code for gfx942 has instructions that the chip lacks, so that for gfx900 stands in.
fn witness(config: Config) -> Config {
    if config.target == Target::Gfx942 {
        Config {
            target: Target::Gfx900,
            ..config
        }
    } else {
        config
    }
}

/// One kernel in one configuration.
struct Outcome {
    config: Config,
    /// How many different values ACO's code wrote, or why it could not be compared.
    values: Result<usize, String>,
    faults: Vec<String>,
}

fn agree<'a>(
    kernel: &VulkanKernel,
    mut references: impl Iterator<Item = &'a (&'a Case<'a>, Buffers)>,
) -> Result<(), String> {
    references.try_for_each(|(case, theirs)| {
        let ours = case
            .simulate(kernel, Options::default())
            .map_err(|fault| fault.to_string())?;
        case.compare(&ours, theirs)
    })
}

fn compile(input: Input, interface: &Interface, config: Config) -> Result<VulkanKernel, String> {
    let mut options = shc::Options::new(config);
    (options.layout, options.validate) = (Some(interface.layout.clone()), true);
    let binary = shc::Compiler::new()
        .compile(input, &options)
        .map_err(|error| error.to_string())?;
    Ok(shc_amber::kernel_of(&binary))
}

/// A sample takes the `index`th kernel in one of the configurations for which there are dumps.
fn check_kernel(index: usize, path: &Path, dumps: &Path) -> Vec<Outcome> {
    let name = path.file_stem().unwrap().to_str().unwrap();
    let dump = |config: Config| -> PathBuf { dumps.join(format!("{config}/{name}.nir")) };
    let has_dumps = |&config: &Config| dump(config).exists() && dump(witness(config)).exists();
    let configs: Vec<_> = Config::ALL
        .into_iter()
        .filter(has_dumps)
        .filter(|&c| is_wanted(&dump(c)))
        .collect();
    if configs.is_empty() {
        return Vec::new();
    }
    let configs = if is_full() {
        &configs[..]
    } else {
        &configs[index % configs.len()..][..1]
    };
    let module = std::fs::read(path).unwrap();
    let interface = Interface::of(&module);
    let cases: Vec<_> = Launch::all_of(name)
        .into_iter()
        .map(|launch| Case::new(name, &interface, launch))
        .collect();
    let check = |config| {
        let aco = aco_kernel(&dump(witness(config)), witness(config));
        let shared_bytes = read_nir(&dump(witness(config))).info.shared_size;
        let (mut references, mut values) = (Vec::new(), Err("no launch is known".to_owned()));
        for case in &cases {
            match case.reference(&aco, shared_bytes) {
                Ok(results) => {
                    values = Ok(values.unwrap_or(0).max(case.different_values(&results)));
                    references.push((case, results));
                }
                Err(reason) => values = values.or(Err(reason)),
            }
        }
        let nir = read(&dump(config));
        let inputs = [
            ("NIR", Input::NirText(&nir)),
            ("SPIR-V", Input::Spirv(&module)),
        ];
        let faults = inputs.into_iter().filter_map(|(language, input)| {
            let is_endless = |case: &Case| {
                case.launch.endless && language == "SPIR-V" && aco.registers.num_threads[0] == 64
            };
            let references = references.iter().filter(|(case, _)| !is_endless(case));
            let cause =
                guarded(|| agree(&compile(input, &interface, config)?, references)).err()?;
            Some(format!("{config}/{name} from {language}: {cause}"))
        });
        let faults = faults.collect();
        Outcome {
            config,
            values: values.map_err(|reason| format!("{config}/{name}: {reason}")),
            faults,
        }
    };
    let outcomes: Vec<_> = configs.iter().copied().map(check).collect();
    for outcome in &outcomes {
        outcome
            .faults
            .iter()
            .for_each(|fault| println!("FAIL {fault}"));
        match outcome.values {
            Ok(MANY_VALUES..) => {}
            Ok(few) => println!("{}/{name}: writes {few} different values", outcome.config),
            Err(ref reason) => println!("not compared: {reason}"),
        }
    }
    outcomes
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn kernels_agree_with_aco() {
    let name = std::env::var("SHC_KERNELS").unwrap_or("ggml".into());
    let (dumps, modules) = (
        folder("SHC_PEER_DATA").join(&name),
        folder("SHC_PEER_DATA").join(name + "-spirv"),
    );
    let outcomes: Vec<_> = files(&modules, "spv")
        .par_iter()
        .enumerate()
        .flat_map(|(index, path)| check_kernel(index, path, &dumps))
        .collect();
    let wrote =
        |outcome: &Outcome, least| outcome.values.as_ref().is_ok_and(|&values| values >= least);
    for config in Config::ALL {
        let own: Vec<_> = outcomes
            .iter()
            .filter(|outcome| outcome.config == config)
            .collect();
        let [compared, some, many] =
            [0, 1, MANY_VALUES].map(|least| own.iter().filter(|o| wrote(o, least)).count());
        if let all @ 1.. = own.len() {
            println!(
                "{config}: {compared} of {all} compared; {some} write, {many} at least {MANY_VALUES} values"
            );
        }
    }
    let faults = outcomes
        .iter()
        .map(|outcome| outcome.faults.len())
        .sum::<usize>();
    assert_eq!(
        faults, 0,
        "some kernels disagree with ACO's code, or do not compile"
    );
    let working = outcomes
        .iter()
        .filter(|outcome| wrote(outcome, MANY_VALUES))
        .count();
    assert!(
        4 * working > 3 * outcomes.len(),
        "only {working} of {} kernels computed anything",
        outcomes.len()
    );
}
