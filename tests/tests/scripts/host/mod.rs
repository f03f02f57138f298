//! Runs scripts on a Vulkan driver, through the program in main.c. The words that are written here
//! are the structures of its files.

mod draw;
mod structures;

use crate::declarations::Module;
use crate::read;
use rayon::prelude::*;
use shc_abi::{DescriptorKind, ShaderStage};
use shc_amber::{Action, Script, Work, restate_on};
use shc_gpu::{Descriptor, Resource, bindings_of};
use shc_isa::{Config, Target};
use shc_testing::{Run, folder};
use shc_texture::{AddressMode, Border, Compare, Image, SamplerState, Select, View, ViewKind};
use spirv::{Capability, Op};
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const NO_RESOURCE: u32 = 256;
const VIEW_WORDS: usize = 10;

const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

/// What the opening comment of a script says if its values are worked out by arithmetic.
const NOT_ON_LAVAPIPE: &str = "lavapipe lacks";

pub fn own_file(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts/host");
    folder.join(name)
}

/// The compiled host, with a manifest for one of the drivers that `peer setup` unpacks.
pub struct Driver(TempDir);

impl Driver {
    fn new(library: &str) -> Self {
        let peer = folder("SHC_SHARED").join("tools/peer");
        Run::of(Command::new(peer).arg("setup")).expect_success();
        let cache = std::env::var_os("SHC_PEER_CACHE")
            .map_or_else(|| folder("HOME").join(".cache/shc-peer"), PathBuf::from);
        let library = cache.join("mesa").join(LIBRARIES).join(library);
        let manifest = serde_json::json!({
            "file_format_version": "1.0.0",
            "ICD": { "library_path": library, "api_version": "1.3.230" },
        });
        let place = tempfile::tempdir().unwrap();
        std::fs::write(place.path().join("driver.json"), manifest.to_string()).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-Wall", "-Wextra", "-Wno-missing-field-initializers"]);
        compiler.arg(own_file("main.c"));
        compiler
            .args(["-rdynamic", "-o", "host", "-lvulkan"])
            .current_dir(&place);
        Run::of(&mut compiler).expect_quiet_success();
        Self(place)
    }

    pub fn radv() -> Self {
        Self::new("libvulkan_radeon.so")
    }

    fn command(&self) -> Command {
        let mut host = Command::new(self.0.path().join("host"));
        host.env("VK_ICD_FILENAMES", self.0.path().join("driver.json"));
        host.stdin(Stdio::piped()).stdout(Stdio::piped());
        host
    }

    /// RADV on the mock kernel driver, which leaves what it makes of each draw in a folder.
    pub fn start_capture(&self, config: Config, captures: &Path) -> Host {
        let mut host = self.command();
        let chip = match config.target {
            Target::Gfx900 => "vega10",
            Target::Gfx1010 => "navi10",
            Target::Gfx1030 => "navi21",
            _ => "navi31",
        };
        if config.target == Target::Gfx1200 {
            host.env("MOCK_GFX1200", "1");
        }
        let libraries = folder("SHC_PEER_DATA").join("mesa").join(LIBRARIES);
        host.env("LD_PRELOAD", libraries.join("libamdgpu_noop_drm_shim.so"));
        host.env("AMDGPU_GPU_ID", chip);
        host.env("MESA_SHADER_CACHE_DISABLE", "true");
        host.env("MESA_VK_IGNORE_CONFORMANCE_WARNING", "true");
        // Culling in the shader is RADV's own addition to what a vertex shader does.
        host.env("RADV_DEBUG", "nonggc");
        // The mock and RADV's old LLVM complain of much that does not matter.
        host.stderr(std::fs::File::create(captures.join("log")).unwrap());
        host.arg(config.wave_size.to_string()).arg(captures);
        Host(host.spawn().unwrap())
    }
}

/// Holds the scripts' values to lavapipe's. With `SHC_BLESS=1`, those are written into the scripts.
pub fn assert_lavapipe_agrees(mut paths: Vec<PathBuf>) {
    let lavapipe = Driver::new("libvulkan_lvp.so");
    let check = |path: &PathBuf| {
        let text = read(path);
        let mut host = Host(lavapipe.command().spawn().unwrap());
        let mut device = |work: &Work, contents: &mut [Vec<u8>]| host.run(work, contents);
        let failure = if std::env::var_os("SHC_BLESS").is_some() {
            let restated = restate_on(&text, &mut device);
            restated.map(|new| std::fs::write(path, new).unwrap()).err()
        } else {
            let report = Script::parse(&text).unwrap().run_on(&mut device);
            report.failures.into_iter().next().or(report.skipped)
        };
        failure.map(|failure| failure.render(&path.to_string_lossy(), &text))
    };
    paths.retain(|path| !read(path).replace("\n# ", " ").contains(NOT_ON_LAVAPIPE));
    let failures: Vec<_> = paths.par_iter().filter_map(check).collect();
    println!(
        "{} scripts on lavapipe: {} failures",
        paths.len(),
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// A device for one script.
pub struct Host(Child);

/// A resource's shape, if it is an image, and whether it is resident.
type Shape = Option<(Image, bool)>;

fn shapes_of(work: &Work) -> BTreeMap<usize, Shape> {
    let shape = |resource: &Resource| match *resource {
        Resource::Image {
            index,
            image,
            is_resident,
            ..
        } => (index, Some((image, is_resident))),
        _ => (resource.index(), None),
    };
    let resources = work.descriptors.iter().flat_map(|it| &it.resource);
    let mut shapes: BTreeMap<_, _> = resources.map(shape).collect();
    if let Action::Draw(drawing) = work.action {
        let targets = drawing.targets.all();
        shapes.extend(targets.map(|it| (it.index, Some((it.image, true)))));
    }
    shapes
}

impl Host {
    pub fn run(&mut self, work: &Work, contents: &mut [Vec<u8>]) -> Result<(), String> {
        let modules: Vec<_> = work
            .modules
            .iter()
            .map(|it| Module::read(it.code))
            .collect();
        let shapes = shapes_of(work);
        let mut header = match work.action {
            Action::Dispatch([x, y, z]) => vec![0, x, y, z],
            Action::Draw(_) => vec![1, 0, 0, 0],
        };
        let counts = [
            modules.len(),
            work.push_constants.len(),
            shapes.len(),
            work.descriptors.len(),
        ];
        header.extend(counts.map(|count| count as u32));
        let mut request = bytes_of(&header);
        for module in &work.modules {
            let blobs = [module.code, module.entry.as_bytes()];
            request.extend(bytes_of(&[stage_bit(module.stage)]));
            request.extend(bytes_of(&blobs.map(|blob| blob.len() as u32)));
            request.extend(blobs.concat());
        }
        request.extend(&work.push_constants);
        for (&index, &shape) in &shapes {
            request.extend(bytes_of(&[index as u32, contents[index].len() as u32]));
            request.extend(bytes_of(&shape_words(&modules, shape)));
            request.extend(&contents[index]);
        }
        let bindings = bindings_of(work.descriptors);
        for (element, descriptor) in bindings.flat_map(|elements| (0..).zip(elements)) {
            request.extend(bytes_of(&descriptor_words(&modules, descriptor, element)));
        }
        for descriptor in work.descriptors {
            if descriptor.kind == DescriptorKind::AccelerationStructure {
                request.extend(bytes_of(&structures::words(descriptor.scene.as_deref())));
            }
        }
        if let Action::Draw(drawing) = work.action {
            request.extend(draw::request(drawing, contents));
        }

        let ended = |error| format!("the Vulkan host ended: {error}");
        let input = self.0.stdin.as_mut().unwrap();
        input.write_all(&request).map_err(ended)?;
        let output = self.0.stdout.as_mut().unwrap();
        for &index in shapes.keys() {
            output.read_exact(&mut contents[index]).map_err(ended)?;
        }
        if let Action::Draw(drawing) = work.action {
            draw::mark_samples(drawing, contents);
        }
        Ok(())
    }
}

impl Drop for Host {
    /// Waiting closes its input, at the end of which it exits.
    fn drop(&mut self) {
        _ = self.0.wait();
    }
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Its `VkShaderStageFlagBits`.
fn stage_bit(stage: ShaderStage) -> u32 {
    let names = [
        "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh",
    ];
    1 << names
        .iter()
        .position(|&it| it == stage.extension())
        .unwrap()
}

fn shape_words(modules: &[Module], shape: Shape) -> Vec<u32> {
    let Some((image, is_resident)) = shape else {
        return vec![0; 12];
    };
    let mut words = vec![image.kind as u32 + 1, image.format.to_vulkan() as u32];
    words.extend(image.extent);
    words.extend([image.layers, image.levels, image.samples]);
    words.extend([image.format.bytes(), image.format.block_side()]);
    // lavapipe can ask only a sparse image whether it is resident.
    let is_sparse = modules.iter().any(|it| it.has(Capability::SparseResidency));
    words.extend([is_sparse, is_resident].map(u32::from));
    words
}

/// Whether the module declares a storage image or texel buffer at the descriptor's binding.
fn is_stored(module: &Module, descriptor: &Descriptor) -> bool {
    let place = Some((descriptor.set, descriptor.binding));
    let mut variables = module.variables.iter();
    variables.any(|&(id, pointer)| {
        let mut declared = module.definition(module.definition(pointer).1[1]);
        if let (Op::TypeArray, &[element, _]) = declared {
            declared = module.definition(element);
        }
        module.binding(id) == place && matches!(declared, (Op::TypeImage, [_, _, _, _, _, 2, ..]))
    })
}

fn descriptor_words(modules: &[Module], descriptor: &Descriptor, element: u32) -> Vec<u32> {
    // Both drivers take a storage buffer for a uniform one.
    let vulkan_type = match descriptor.kind {
        DescriptorKind::Sampler => 0,
        DescriptorKind::CombinedImageSampler => 1,
        DescriptorKind::SampledImage => 2,
        DescriptorKind::StorageImage => 3,
        DescriptorKind::TexelBuffer if modules.iter().any(|it| is_stored(it, descriptor)) => 5,
        DescriptorKind::TexelBuffer => 4,
        DescriptorKind::AccelerationStructure => 1_000_150_000,
        _ => 7,
    };
    let mut bytes = 0..0;
    let mut shown = [0; VIEW_WORDS];
    match &descriptor.resource {
        None => {}
        Some(Resource::Buffer { range, .. }) => bytes = range.clone(),
        Some(Resource::Texels { range, format, .. }) => {
            bytes = range.clone();
            shown[1] = format.to_vulkan() as u32;
        }
        Some(Resource::Image { view, .. }) => shown = view_words(view),
    }
    let resource = descriptor.resource.as_ref();
    let mut words = vec![descriptor.set, descriptor.binding, element, vulkan_type];
    words.push(resource.map_or(NO_RESOURCE, |it| it.index() as u32));
    words.extend([bytes.start as u32, bytes.len() as u32]);
    words.extend(shown);
    words.extend(sampler_words(&descriptor.sampler.unwrap_or_default()));
    words
}

fn view_words(view: &View) -> [u32; VIEW_WORDS] {
    let [red, green, blue, alpha] = view.swizzle.0.map(|select| match select {
        Select::Zero => 1,
        Select::One => 2,
        Select::X => 3,
        Select::Y => 4,
        Select::Z => 5,
        Select::W => 6,
    });
    let layers = match view.kind {
        ViewKind::D3 => view.slices.clone().unwrap_or(0..0),
        _ => view.layers.clone(),
    };
    [
        view.kind as u32,
        view.format.to_vulkan() as u32,
        red,
        green,
        blue,
        alpha,
        view.levels.start,
        view.levels.len() as u32,
        layers.start,
        layers.len() as u32,
    ]
}

fn sampler_words(state: &SamplerState) -> Vec<u32> {
    let filters = [state.mag_filter, state.min_filter, state.mip_filter];
    let mut words = filters.map(|filter| filter as u32).to_vec();
    words.extend(state.address_modes.map(|mode| match mode {
        AddressMode::Repeat => 0,
        AddressMode::MirroredRepeat => 1,
        AddressMode::ClampToEdge => 2,
        AddressMode::ClampToBorder => 3,
        AddressMode::MirrorClampToEdge => 4,
    }));
    words.extend([
        (state.compare != Compare::Never).into(),
        state.compare as u32,
    ]);
    // These are the borders of floats.
    words.push(match state.border {
        Border::OpaqueBlack => 2,
        Border::OpaqueWhite => 4,
        _ => 0,
    });
    words.extend([state.is_unnormalised.into(), state.reduction as u32]);
    words.extend([state.lod_bias, state.min_lod, state.max_lod].map(f32::to_bits));
    words
}
