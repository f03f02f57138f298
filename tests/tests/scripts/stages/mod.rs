//! Our code and ACO's export the same values for the vertex and fragment pipelines of real engines.
//!
//! `SHC_PEER_DATA/drawing/CONFIG` holds RADV's NIR with ACO's code and statistics, and
//! `SHC_PEER_DATA/drawing-spirv` the modules.
//!
//! From RADV's NIR, each of our stages runs beside ACO's other one. From SPIR-V both are ours,
//! since the two linkers pass different parameters, and all is compared but those.

mod radv;
mod slots;
mod waves;

use crate::declarations::Module;
use crate::graphics::LAUNCHES;
use crate::graphics::case::Case;
use crate::graphics::inputs::{Interface as Resources, Seeding};
use crate::{configs_with_images, files, folder, guarded, is_full, is_wanted};
use radv::{Dump, Stage};
use rayon::prelude::*;
use shc::{Compiler, Input, StageInput};
use shc_abi::{Convention, Interface, Primitive};
use shc_gpu::{Options, radv_layout};
use shc_isa::Config;
use slots::Slot;
use spirv::{Capability, StorageClass};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use waves::{Draw, Layout};

/// A stage that exports this many different values has shown that it computes.
const MANY_VALUES: usize = 8;

/// Pipelines, by a part of their name, that choose a case, an element or a descriptor by an integer
/// of a block. They have no defined result unless it is below this.
const INTEGER_LIMITS: [(&str, u32); 7] = [
    ("/sky-", 5),
    ("/deferred_deferred", 5),
    ("/deferredmultisampling_deferred", 5),
    ("/deferredshadows_deferred", 5),
    ("/descriptorheap_cube", 2),
    ("/inputattachments_attachmentread", 2),
    ("/texturemipmapgen_texture", 3),
];
/// These declare an alpha, and do not always write it.
const WITHOUT_ALPHA: [&str; 2] = ["/inputattachments_attachmentread", "/radialblur_phongpass"];
/// It indexes images by the instance without `NonUniform`, so a wave must not mix instances.
const OF_ONE_INSTANCE: &str = "/descriptorheap_cube";
/// They sample where only part of a quad is active, so the LOD comes from stale registers.
const WITHOUT_LOD: [&str; 2] = ["/scene_forward_clustered-25", "/scene_forward_clustered-32"];
/// Their fragment shaders hash floats, and a product that the compilers round or fuse differently
/// gives another value. Their colours may disagree, and are then only left out of the count.
const HASHING: [&str; 3] = [
    "/instancing_starfield",
    "/multithreading_starsphere",
    "/pbribl_prefilterenvmap",
];

/// Which of the code is ours.
#[derive(Clone, Copy, Debug)]
enum Ours {
    VertexFromNir,
    FragmentFromNir,
    BothFromSpirv,
}

impl Ours {
    const ALL: [Self; 3] = [
        Self::VertexFromNir,
        Self::FragmentFromNir,
        Self::BothFromSpirv,
    ];
}

/// One pipeline in one configuration.
#[derive(Default)]
struct Outcome {
    /// Those that ACO's code ends without a fault.
    launches: usize,
    /// The most different values that one launch's vertices and pixels had.
    vertex_values: usize,
    pixel_values: usize,
    /// By [`Ours`].
    agrees: [bool; 3],
    /// Summed over the launches and the inputs.
    written: usize,
    excused: usize,
    faults: usize,
}

/// The modules of a pipeline, and what is bound and compared.
struct Subject<'a> {
    name: &'a str,
    modules: [Vec<u8>; 2],
    colours: BTreeMap<u32, Slot>,
    resources: Resources,
    convention: Convention,
    layout: Layout,
}

impl<'a> Subject<'a> {
    /// The error is why the pipeline cannot be given inputs.
    fn new(data: &Path, name: &'a str, config: Config) -> Result<Self, &'static str> {
        let module = |stage| std::fs::read(data.join(format!("drawing-spirv/{name}.{stage}.spv")));
        let modules = ["vert", "frag"].map(|stage| module(stage).unwrap());
        let [vertex_module, fragment_module] = modules.each_ref().map(|it| Module::read(it));
        for module in [&vertex_module, &fragment_module] {
            if module.has(Capability::PhysicalStorageBufferAddresses) {
                return Err("its blocks hold addresses");
            }
        }
        let mut resources = Resources::of(&[&modules[0], &modules[1]]);
        if WITHOUT_LOD.iter().any(|part| name.contains(part)) {
            let samplers = resources
                .descriptors
                .iter_mut()
                .flat_map(|it| &mut it.sampler);
            samplers.for_each(|sampler| sampler.max_lod = 0.0);
        }
        let paths = dumps_of(data, name, config);
        let mut colours = fragment_module.slots(StorageClass::Output);
        if WITHOUT_ALPHA.iter().any(|part| name.contains(part)) {
            colours.values_mut().for_each(|slot| slot.components = 3);
        }
        let mut layout = Layout::new(
            &mut resources,
            &vertex_module.slots(StorageClass::Input),
            &Dump::read(&paths[0]).vertex_interface(config),
            &Dump::read(&paths[1]),
            &colours,
        );
        if name.contains(OF_ONE_INSTANCE) {
            layout.instances = 1;
        }
        let mut convention = Convention::new();
        convention.bindings = Some(radv_layout(&resources.descriptors));
        Ok(Self {
            name,
            modules,
            colours,
            resources,
            convention,
            layout,
        })
    }

    /// ACO's draw, with some of its code replaced by ours.
    fn compile<'d>(
        &self,
        ours: Ours,
        aco: &Draw<'d>,
        dumps: &[Dump; 2],
    ) -> Result<Draw<'d>, String> {
        let mut options = shc::Options::new(aco.vertex.config);
        options.validate = true;
        // A dump does not say how it exports a constant colour. A wrong guess fails the comparison.
        options.allow_assumptions = true;
        options.convention = self.convention.clone();
        options.state.primitive = Some(match self.layout.draws_points() {
            true => Primitive::Points,
            false => Primitive::Triangles,
        });
        let from_nir = |dump: &Dump| {
            let binary = Compiler::new().compile(Input::NirText(&dump.text), &options);
            binary
                .map(|it| Stage::of_ours(&it))
                .map_err(|error| error.to_string())
        };
        let mut draw = aco.clone();
        match ours {
            Ours::VertexFromNir => {
                draw.vertex = from_nir(&dumps[0])?;
                name_parameters(&mut draw.vertex, &aco.vertex)?;
            }
            Ours::FragmentFromNir => draw.fragment = from_nir(&dumps[1])?,
            Ours::BothFromSpirv => {
                let inputs = self.modules.each_ref().map(|module| StageInput {
                    input: Input::Spirv(module),
                    options: &options,
                });
                let pipeline = Compiler::new().compile_pipeline(&inputs);
                let stages = pipeline
                    .map_err(|failure| failure.error.to_string())?
                    .stages;
                draw.vertex = Stage::of_ours(&stages[0]);
                draw.fragment = Stage::of_ours(&stages[1]);
                draw.has_radv_parameters = false;
                // RADV's `packHalf2x16` rounds toward zero, and ours to nearest.
                draw.has_own_halves =
                    self.resources.computes_in_halves || dumps[1].text.contains("unpack_half");
            }
        }
        Ok(draw)
    }

    fn check(&self, data: &Path, config: Config, cases: &[(u64, Case)]) -> Outcome {
        let name = format!("{config}/{}", self.name);
        let paths = dumps_of(data, self.name, config);
        let dumps = paths.each_ref().map(|path| Dump::read(path));
        let vertex = Interface::Vertex(dumps[0].vertex_interface(config));
        let fragment = Interface::Fragment(dumps[1].fragment_interface(&self.colours));
        let aco = Draw {
            layout: &self.layout,
            vertex: Stage::of_aco(&dumps[0], config, vertex),
            fragment: Stage::of_aco(&dumps[1], config, fragment),
            convention: &self.convention,
            has_radv_parameters: true,
            has_own_halves: false,
            seed: 0,
        };
        let mut outcome = Outcome::default();
        let mut references = Vec::new();
        for &(seed, ref case) in cases {
            match case.run_witness(
                Draw {
                    seed,
                    ..aco.clone()
                },
                Options::default(),
            ) {
                Ok(reference) => {
                    let of_vertices =
                        reference.different_values(self.layout.vertex_exports.clone());
                    let of_pixels = reference.different_values(self.layout.pixel_exports.clone());
                    outcome.launches += 1;
                    outcome.vertex_values = outcome.vertex_values.max(of_vertices);
                    outcome.pixel_values = outcome.pixel_values.max(of_pixels);
                    references.push((seed, case, reference));
                }
                Err(reason) => println!("{name}: seed {seed} is not compared: {reason}"),
            }
        }
        if outcome.vertex_values.min(outcome.pixel_values) < MANY_VALUES {
            let Outcome {
                vertex_values,
                pixel_values,
                ..
            } = outcome;
            println!(
                "{name}: {vertex_values} different values of vertices, {pixel_values} of pixels"
            );
        }
        for ours in Ours::ALL {
            let agreement = guarded(|| {
                let mut draw = self.compile(ours, &aco, &dumps)?;
                for (seed, case, reference) in &references {
                    draw.seed = *seed;
                    let excused = case.compare(&draw, reference)?;
                    if excused > 0 {
                        println!(
                            "{name}, {ours:?}: {excused} of {} excused",
                            reference.written()
                        );
                    }
                    outcome.excused += excused;
                    outcome.written += reference.written();
                }
                Ok(())
            });
            outcome.agrees[ours as usize] = agreement.is_ok() && !references.is_empty();
            let may_differ = HASHING.iter().any(|part| name.contains(part))
                && !matches!(ours, Ours::VertexFromNir);
            match agreement {
                Ok(()) => {}
                Err(cause) if may_differ && cause.contains("of Colour") => {
                    println!("{name}, {ours:?} hashes to other values: {cause}")
                }
                Err(cause) => {
                    println!("FAIL {name}, {ours:?}: {cause}");
                    outcome.faults += 1;
                }
            }
        }
        outcome
    }
}

/// RADV's NIR does not say what each parameter is, so ours take the names of ACO's.
fn name_parameters(ours: &mut Stage, aco: &Stage) -> Result<(), String> {
    let names = &aco.interface.vertex().unwrap().parameters;
    match &mut ours.interface {
        Interface::Vertex(vertex) if vertex.parameters.len() == names.len() => {
            vertex.parameters.clone_from(names);
            Ok(())
        }
        interface => Err(format!(
            "{interface:?} does not have {} parameters",
            names.len()
        )),
    }
}

fn dumps_of(data: &Path, name: &str, config: Config) -> [PathBuf; 2] {
    ["vert", "frag"].map(|stage| data.join(format!("drawing/{config}/{name}.{stage}.nir")))
}

/// A sample takes each pipeline in one of the configurations for which it has a dump.
fn check_pipeline(data: &Path, name: &str, index: usize) -> Vec<(Config, Outcome)> {
    let mut configs = configs_with_images();
    configs.retain(|&config| dumps_of(data, name, config).iter().all(|it| it.exists()));
    configs.retain(|&config| is_wanted(&dumps_of(data, name, config)[0]));
    if configs.is_empty() {
        return Vec::new();
    } else if !is_full() {
        configs = vec![configs[index % configs.len()]];
    }
    let subject = match Subject::new(data, name, configs[0]) {
        Ok(subject) => subject,
        Err(reason) => {
            println!("{name} is not compared: {reason}");
            return configs
                .into_iter()
                .map(|it| (it, Outcome::default()))
                .collect();
        }
    };
    let limit = INTEGER_LIMITS.iter().find(|it| name.contains(it.0));
    let limit = limit.map_or(u32::MAX, |it| it.1);
    let seedings = LAUNCHES.map(|Seeding { integers, floats }| Seeding {
        integers: integers.start.min(limit - 1)..integers.end.min(limit),
        floats,
    });
    let case = |(seed, seeding)| (seed, Case::new(&subject.resources, seed, seeding));
    let cases: Vec<_> = (0..).zip(&seedings).map(case).collect();
    let outcome = |config| (config, subject.check(data, config, &cases));
    configs.into_iter().map(outcome).collect()
}

fn print_summary(title: &str, outcomes: &[&Outcome]) {
    let sum =
        |figure: &dyn Fn(&Outcome) -> usize| outcomes.iter().map(|it| figure(it)).sum::<usize>();
    let [vertex, fragment, both] = Ours::ALL.map(|ours| sum(&|it| it.agrees[ours as usize].into()));
    println!(
        "{title}: {} of {} compared, in {} launches; at least {MANY_VALUES} values from the vertices \
         of {} and the pixels of {}; from NIR {vertex} vertex and {fragment} fragment shaders agree, \
         and from SPIR-V {both} pipelines; {} of {} numbers excused; {} faults",
        sum(&|it| usize::from(it.launches > 0)),
        outcomes.len(),
        sum(&|it| it.launches),
        sum(&|it| usize::from(it.vertex_values >= MANY_VALUES)),
        sum(&|it| usize::from(it.pixel_values >= MANY_VALUES)),
        sum(&|it| it.excused),
        sum(&|it| it.written),
        sum(&|it| it.faults),
    );
}

#[test]
#[ignore = "needs SHC_PEER_DATA"]
fn stages_export_what_acos_do() {
    let data = folder("SHC_PEER_DATA");
    let modules = data.join("drawing-spirv");
    let name_of = |path: PathBuf| {
        let relative = path.strip_prefix(&modules).unwrap().to_str().unwrap();
        relative.strip_suffix(".frag.spv").map(String::from)
    };
    let names: Vec<_> = files(&modules, "spv")
        .into_iter()
        .filter_map(name_of)
        .collect();
    let check = |(index, name): (usize, &String)| check_pipeline(&data, name, index);
    let outcomes: Vec<_> = names.par_iter().enumerate().flat_map(check).collect();
    for config in configs_with_images() {
        let own = outcomes.iter().filter(|it| it.0 == config);
        print_summary(
            &config.to_string(),
            &own.map(|it| &it.1).collect::<Vec<_>>(),
        );
    }
    let all: Vec<_> = outcomes.iter().map(|it| &it.1).collect();
    print_summary("in all", &all);

    let total = |figure: fn(&Outcome) -> usize| all.iter().map(|it| figure(it)).sum::<usize>();
    assert_eq!(
        total(|it| it.faults),
        0,
        "some disagree with ACO's code, or do not compile"
    );
    let working = total(|it| usize::from(it.pixel_values >= MANY_VALUES));
    assert!(
        3 * working > 2 * all.len(),
        "only {working} of {} computed anything",
        all.len()
    );
    assert!(
        50 * total(|it| it.excused) < total(|it| it.written),
        "too many numbers were excused"
    );
}
