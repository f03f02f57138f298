//! Compiles the newest Mesa's NIR of ggml's kernels, and compares each on the simulator with the
//! same kernel from SPIR-V. That Mesa moves, so this is a program and no test.
//!
//! Usage: `new-mesa SPIRV_FOLDER DUMP_FOLDER...`, where each dump folder is from
//! `peer dump --mesa new`.

mod case;
#[path = "../declarations.rs"]
mod declarations;
mod interface;
mod launches;

use case::{Buffers, Case};
use interface::Interface;
use launches::Launch;
use rayon::prelude::*;
use shc::{Binary, Compiler, Config, Input, Options};
use shc_abi::{ADDRESS_HIGH, Arg, ArgKind};
use shc_nir::{Attrs, Op, Shader};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Fallible<T> = Result<T, Box<dyn Error>>;

enum Outcome {
    /// The peer gave nothing for this kernel.
    NoDump,
    Refused(String),
    /// It compiles, but the kernel from SPIR-V gives nothing to go by.
    NotLaunched(String),
    Differs(String),
    /// On this many different values.
    Agrees(usize),
}

fn main() -> Fallible<ExitCode> {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [modules, dump_folders @ ..] = &folders[..] else {
        return Err("give the SPIR-V's and the dumps' folders".into());
    };
    let mut modules = modules
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Fallible<Vec<_>>>()?;
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
    modules.sort();
    let verdicts: Vec<bool> = dump_folders
        .iter()
        .map(|dumps| check_folder(&modules, dumps))
        .collect();
    Ok(
        if !verdicts.is_empty() && verdicts.iter().all(|&passed| passed) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        },
    )
}

/// Prints each kernel that does not agree, and then the counts.
fn check_folder(modules: &[PathBuf], dumps: &Path) -> bool {
    let check = |module: &PathBuf| {
        let name = module.file_stem().unwrap_or_default().to_string_lossy();
        let outcome = check_kernel(&name, module, dumps)
            .unwrap_or_else(|fault| Outcome::Refused(fault.to_string()));
        match &outcome {
            Outcome::NoDump => println!("{name}: there is no dump"),
            Outcome::NotLaunched(cause) => println!("{name}: not launched: {cause}"),
            Outcome::Refused(cause) | Outcome::Differs(cause) => println!("FAIL {name}: {cause}"),
            Outcome::Agrees(_) => {}
        }
        outcome
    };
    let outcomes: Vec<_> = modules.par_iter().map(check).collect();
    let count =
        |test: fn(&Outcome) -> bool| outcomes.iter().filter(|outcome| test(outcome)).count();
    let dumped = count(|outcome| !matches!(outcome, Outcome::NoDump));
    let compiled = dumped - count(|outcome| matches!(outcome, Outcome::Refused(_)));
    let launched = count(|outcome| matches!(outcome, Outcome::Differs(_) | Outcome::Agrees(_)));
    let agreed = count(|outcome| matches!(outcome, Outcome::Agrees(_)));
    let computed = count(|outcome| matches!(outcome, Outcome::Agrees(8..)));
    println!(
        "{}: {dumped} of {} kernels have a dump, {compiled} compile, {launched} are launched and {agreed} agree; \
         {computed} of those write at least 8 different values",
        dumps.display(),
        modules.len()
    );
    compiled == dumped && agreed == launched && 4 * computed > 3 * modules.len()
}

fn check_kernel(name: &str, module: &Path, dumps: &Path) -> Fallible<Outcome> {
    let dump = dumps.join(format!("{name}.nir"));
    if !dump.exists() {
        return Ok(Outcome::NoDump);
    }
    let nir = std::fs::read_to_string(&dump)?;
    let log = nir.clone() + &std::fs::read_to_string(dump.with_extension("aco"))?;
    let mut shader = shc::parse_nir(&log)?.remove(0);
    let target = shader
        .info
        .target
        .as_deref()
        .ok_or("the dump names no target")?
        .parse()?;
    let module = std::fs::read(module)?;
    let interface = Interface::of(&module);
    let mut options = Options::new(Config::new(
        target,
        shader.info.wave_size.ok_or("no wave size is given")?,
    )?);
    options.layout = Some(interface.layout.clone());
    options.validate = true;
    let mut compiler = Compiler::new();
    let witness = compiler.compile(Input::Spirv(&module), &options)?;

    let mut listing = options.clone();
    listing.allow_assumptions = true;
    compiler.compile(Input::NirText(&nir), &listing)?;

    // No format is chosen by their default constants, so they load no tile of A. RADV drops the
    // undefined product.
    if name.starts_with("matmul") && name.contains("quant") {
        return Ok(Outcome::NotLaunched(
            "its source reads shared memory that nothing has written".into(),
        ));
    }
    let cases: Vec<_> = Launch::all_of(name)
        .into_iter()
        .map(|launch| Case::new(name, &interface, launch))
        .collect();
    let references = match references(&cases, &witness, shader.info.shared_size) {
        Ok(references) => references,
        Err(cause) => return Ok(Outcome::NotLaunched(cause)),
    };
    let mut first_difference = None;
    for args in namings(&shader, &witness.args) {
        shader.info.args = Some(args);
        let kernel = shc_amber::kernel_of(&compiler.compile(Input::Nir(&shader), &options)?);
        let compared = references.iter().try_for_each(|(case, theirs)| {
            case.compare(
                &case
                    .simulate(&kernel, Default::default())
                    .map_err(|fault| fault.to_string())?,
                theirs,
            )
        });
        let Err(difference) = compared else {
            let values = references
                .iter()
                .map(|(case, results)| case.different_values(results));
            return Ok(Outcome::Agrees(values.max().unwrap_or(0)));
        };
        first_difference.get_or_insert(difference);
    }
    Ok(Outcome::Differs(
        first_difference.unwrap_or("no `args` fit its log".into()),
    ))
}

/// The launches that the witness completes, with its results. The error is why there is none.
fn references<'a>(
    cases: &'a [Case<'a>],
    witness: &Binary,
    shared_bytes: u32,
) -> Result<Vec<(&'a Case<'a>, Buffers)>, String> {
    let kernel = shc_amber::kernel_of(witness);
    let mut references = Vec::new();
    let mut cause = "no launch is known".to_owned();
    for case in cases {
        if case.launch.endless && witness.workgroup_size[0] == 64 {
            cause = "its source never ends".into();
            continue;
        }
        match case.reference(&kernel, shared_bytes.max(witness.statistics.lds)) {
            Ok(results) => references.push((case, results)),
            Err(fault) => cause = fault,
        }
    }
    if references.is_empty() {
        Err(cause)
    } else {
        Ok(references)
    }
}

/// Each way to name the arguments of a log that RADV's convention allows, the likeliest first.
///
/// RADV passes the first of the push constants that it finds in use. It may find fewer than `own`,
/// shc's arguments for the same kernel, has. A wrong naming can only make right code differ.
fn namings(shader: &Shader, own: &[Arg]) -> Vec<Vec<Arg>> {
    const SYSTEM: [ArgKind; 4] = [
        ArgKind::Group(0),
        ArgKind::Group(1),
        ArgKind::Group(2),
        ArgKind::GroupInfo,
    ];
    let Some(logged) = &shader.info.args else {
        return Vec::new();
    };
    let own_kinds = || own.iter().map(|arg| arg.kind);
    let mut tables: Vec<_> = own_kinds()
        .filter(|kind| matches!(kind, ArgKind::Set(_)))
        .collect();
    let has_push_address = is_address(shader, 1 + tables.len());
    tables.extend(has_push_address.then_some(ArgKind::PushAddress));
    let pushed: Vec<_> = own_kinds()
        .filter(|kind| matches!(kind, ArgKind::Push(_)))
        .collect();
    let unnamed = logged
        .iter()
        .filter(|arg| arg.kind == ArgKind::Unnamed)
        .count();

    let mut namings = Vec::new();
    for inline in subsets(&pushed).filter(|inline| !has_push_address || pushed.starts_with(inline))
    {
        for system in
            subsets(&SYSTEM).filter(|system| tables.len() + inline.len() + system.len() == unnamed)
        {
            let mut kinds = tables.iter().chain(&inline).chain(&system);
            let name = |&arg: &Arg| match arg.kind {
                ArgKind::Unnamed => Arg {
                    kind: *kinds.next().expect("there is a kind for each"),
                    ..arg
                },
                _ => arg,
            };
            namings.push(logged.iter().map(name).collect::<Vec<_>>());
        }
    }
    let config = shader
        .info
        .target
        .as_deref()
        .and_then(|name| Config::new(name.parse().ok()?, 64).ok());
    let is_deliverable = |args: &[Arg]| {
        config.is_some_and(|config| {
            shc_abi::check_args(config, args, shader.info.workgroup_size).is_ok()
        })
    };
    namings.retain(|args| is_deliverable(args) && fits_bounds(shader, args));
    namings.sort_by_key(|args| {
        args.iter()
            .filter(|arg| !own_kinds().any(|kind| kind == arg.kind))
            .count()
    });
    namings
}

fn subsets(kinds: &[ArgKind]) -> impl Iterator<Item = Vec<ArgKind>> {
    let chosen = move |mask: u32| {
        (0..)
            .zip(kinds)
            .filter(|(bit, _)| mask >> bit & 1 == 1)
            .map(|(_, &kind)| kind)
            .collect()
    };
    (0..1 << kinds.len()).map(chosen)
}

/// Whether the shader makes the address of a table from this argument.
fn is_address(shader: &Shader, argument: usize) -> bool {
    let function = &shader.main;
    function.values().any(|value| match (function[value].op, function.args(value)) {
        (Op::Pack64_2x32Split, &[low, high]) if function.constant(high) == Some(ADDRESS_HIGH.into()) => {
            matches!(function[low].attrs, Attrs::Arg { index, .. } if index as usize == argument)
        }
        _ => false,
    })
}

/// Among the scalar arguments, RADV gives a bound of 65535 to the workgroup's id along y and z, and
/// to no other.
fn fits_bounds(shader: &Shader, args: &[Arg]) -> bool {
    shader
        .main
        .insts
        .iter()
        .all(|inst| match (inst.op, inst.attrs) {
            (Op::LoadScalarArgAmd, Attrs::Arg { index, upper_bound }) => {
                (upper_bound == 0xffff) == matches!(args[index as usize].kind, ArgKind::Group(1..))
            }
            _ => true,
        })
}
