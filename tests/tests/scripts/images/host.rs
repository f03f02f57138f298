//! Runs scripts on lavapipe, through the program in host.c. The words that are written here are the
//! structures of that file.

use crate::declarations::Module;
use shc_abi::DescriptorKind;
use shc_amber::Work;
use shc_gpu::{Descriptor, Resource, bindings_of};
use shc_testing::{Run, folder};
use shc_texture::{AddressMode, Border, Compare, SamplerState, Select, View, ViewKind};
use spirv::{Capability, Op};
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

const NO_RESOURCE: u32 = 256;
const VIEW_WORDS: usize = 10;

/// The compiled host, with a manifest for the lavapipe that `peer setup` unpacks.
pub struct Lavapipe(TempDir);

impl Lavapipe {
    pub fn new() -> Self {
        let peer = folder("SHC_SHARED").join("tools/peer");
        Run::of(Command::new(peer).arg("setup")).expect_success();
        let cache = std::env::var_os("SHC_PEER_CACHE")
            .map_or_else(|| folder("HOME").join(".cache/shc-peer"), PathBuf::from);
        let library = cache.join("mesa/usr/lib/x86_64-linux-gnu/libvulkan_lvp.so");
        let manifest = serde_json::json!({
            "file_format_version": "1.0.0",
            "ICD": { "library_path": library, "api_version": "1.3.230" },
        });
        let place = tempfile::tempdir().unwrap();
        std::fs::write(place.path().join("driver.json"), manifest.to_string()).unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts/images/host.c");
        let mut compiler = Command::new("cc");
        compiler.args(["-Wall", "-Wextra"]).arg(source);
        compiler
            .args(["-o", "host", "-lvulkan"])
            .current_dir(&place);
        Run::of(&mut compiler).expect_quiet_success();
        Self(place)
    }

    /// A device for one script.
    pub fn start(&self) -> Host {
        let mut host = Command::new(self.0.path().join("host"));
        host.env("VK_ICD_FILENAMES", self.0.path().join("driver.json"));
        host.stdin(Stdio::piped()).stdout(Stdio::piped());
        Host(host.spawn().unwrap())
    }
}

pub struct Host(Child);

impl Host {
    pub fn run(&mut self, work: &Work, contents: &mut [Vec<u8>]) -> Result<(), String> {
        let module = Module::read(work.module);
        let resources = work.descriptors.iter().flat_map(|it| &it.resource);
        let resources: BTreeMap<_, _> = resources.map(|it| (it.index(), it)).collect();
        let blobs = [work.module, work.entry.as_bytes(), &work.push_constants];
        let mut header = work.groups.to_vec();
        header.extend(blobs.map(|blob| blob.len() as u32));
        header.extend([resources.len() as u32, work.descriptors.len() as u32]);
        let mut request = bytes_of(&header);
        request.extend(blobs.concat());
        for (&index, resource) in &resources {
            request.extend(bytes_of(&resource_words(
                &module,
                resource,
                contents[index].len(),
            )));
            request.extend(&contents[index]);
        }
        let bindings = bindings_of(work.descriptors);
        for (element, descriptor) in bindings.flat_map(|elements| (0..).zip(elements)) {
            request.extend(bytes_of(&descriptor_words(&module, descriptor, element)));
        }

        let ended = |error| format!("the Vulkan host ended: {error}");
        let input = self.0.stdin.as_mut().unwrap();
        input.write_all(&request).map_err(ended)?;
        let output = self.0.stdout.as_mut().unwrap();
        for &index in resources.keys() {
            output.read_exact(&mut contents[index]).map_err(ended)?;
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

fn resource_words(module: &Module, resource: &Resource, bytes: usize) -> Vec<u32> {
    let mut words = vec![resource.index() as u32, bytes as u32];
    match resource {
        Resource::Image {
            image, is_resident, ..
        } => {
            words.extend([image.kind as u32 + 1, image.format.to_vulkan() as u32]);
            words.extend(image.extent);
            words.extend([image.layers, image.levels, image.samples]);
            words.extend([image.format.bytes(), image.format.block_side()]);
            // lavapipe can ask only a sparse image whether it is resident.
            words.extend([module.has(Capability::SparseResidency), *is_resident].map(u32::from));
        }
        _ => words.extend([0; 12]),
    }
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

fn descriptor_words(module: &Module, descriptor: &Descriptor, element: u32) -> Vec<u32> {
    // The scripts have no uniform buffers.
    let vulkan_type = match descriptor.kind {
        DescriptorKind::Sampler => 0,
        DescriptorKind::CombinedImageSampler => 1,
        DescriptorKind::SampledImage => 2,
        DescriptorKind::StorageImage => 3,
        DescriptorKind::TexelBuffer if is_stored(module, descriptor) => 5,
        DescriptorKind::TexelBuffer => 4,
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
