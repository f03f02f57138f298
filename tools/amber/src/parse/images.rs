//! The `IMAGE` statement, and the views that `BIND` makes of images.

use super::words::{Parsed, Word};
use super::{Named, Parser};
use crate::format::Format;
use crate::script::Buffer;
use shc_abi::DescriptorKind;
use shc_gpu::host_parts;
use shc_isa::Generation;
use shc_texture::{Image, ImageKind, Select, Swizzle, VertexFormat, View, ViewKind};

/// The most samples that Vulkan can name. The chips have fewer.
const MAX_NAMED_SAMPLES: u32 = 64;

const VIEW_KINDS: [(&str, ViewKind); 7] = [
    ("1d", ViewKind::D1),
    ("2d", ViewKind::D2),
    ("3d", ViewKind::D3),
    ("cube", ViewKind::Cube),
    ("1d_array", ViewKind::D1Array),
    ("2d_array", ViewKind::D2Array),
    ("cube_array", ViewKind::CubeArray),
];

/// A 2D image of one level, layer and sample.
pub(super) fn plain_image(format: shc_texture::Format, width: u32, height: u32) -> Image {
    // The generation is set when the image is placed. This one pads most, so it bounds the size.
    Image::new(Generation::Gfx9, ImageKind::D2, format, [width, height, 1])
}

/// Whether a name that the texture unit does not know is one of Vulkan's formats whose texels have
/// 3 or 6 bytes, or several channels of 8.
pub(super) fn is_only_for_vertices(name: &str) -> bool {
    VertexFormat::from_name(&name.replace("SRGB", "UNORM")).is_some()
}

/// What a `BIND` says of its views.
#[derive(Default)]
pub(super) struct ViewOptions {
    kind: Option<ViewKind>,
    format: Option<shc_texture::Format>,
    swizzle: Swizzle,
    base_level: u32,
    levels: Option<u32>,
    base_layer: Option<u32>,
    layers: Option<u32>,
}

impl Parser<'_> {
    pub(super) fn texel_format(&mut self) -> Parsed<shc_texture::Format> {
        let name = self.words.need("a format")?;
        match shc_texture::Format::from_name(name.text) {
            Some(format) => Ok(format),
            None if is_only_for_vertices(name.text) => {
                let reason = format!("no chip has images or texel buffers of {}", name.text);
                Err(self.lacks(name, reason))
            }
            None => Err(name.is_not("a format that the chips have, such as `R8G8B8A8_UNORM`")),
        }
    }

    pub(super) fn image(&mut self, opening: Word) -> Parsed {
        let name = self.declare(Named::Buffer, self.script.buffers.len())?;
        let mut format = None;
        let mut image = plain_image(shc_texture::Format::R8_UINT, 1, 1);
        let mut has_width = false;
        let mut is_resident = true;
        while let Some(word) = self.words.peek() {
            if matches!(word.text, "DATA" | "FILL" | "SERIES_FROM" | "FILE") {
                break;
            }
            self.words.word();
            has_width |= word.text == "WIDTH";
            match word.text {
                "FORMAT" => format = Some(self.texel_format()?),
                "DATA_TYPE" => {
                    let (name, _, texels) = self.data_type()?;
                    format = Some(texels.ok_or_else(|| name.error("no format has this type"))?);
                }
                "DIM_1D" => image.kind = ImageKind::D1,
                "DIM_2D" => image.kind = ImageKind::D2,
                "DIM_3D" => image.kind = ImageKind::D3,
                "WIDTH" => image.extent[0] = self.words.count("a width", u32::MAX)?,
                "HEIGHT" => image.extent[1] = self.words.count("a height", u32::MAX)?,
                "DEPTH" => image.extent[2] = self.words.count("a depth", u32::MAX)?,
                "MIP_LEVELS" => image.levels = self.words.count("a count", u32::MAX)?,
                "LAYERS" => image.layers = self.words.count("a count", u32::MAX)?,
                "NOT_RESIDENT" => is_resident = false,
                "SAMPLES" => image.samples = self.sample_count()?,
                _ => {
                    return Err(word.is_not(
                        "FORMAT, DATA_TYPE, DIM_1D, DIM_2D, DIM_3D, WIDTH, HEIGHT, DEPTH, \
                         MIP_LEVELS, LAYERS, SAMPLES, NOT_RESIDENT, DATA, FILL or SERIES_FROM",
                    ));
                }
            }
        }
        image.format =
            format.ok_or_else(|| name.error("an image needs a FORMAT or a DATA_TYPE"))?;
        if !has_width {
            return Err(name.error("an image needs a WIDTH"));
        }
        let chips_image = Image {
            samples: image.samples.min(Image::MAX_SAMPLES),
            ..image
        };
        chips_image.check().map_err(|cause| name.error(cause.0))?;
        let data = self.texels(opening, &image)?;
        self.script.buffers.push(Buffer {
            name: name.text,
            format: Format::of_texels(image.format),
            texels: Some(image.format),
            image: Some(image),
            is_resident,
            levels: image.levels,
            data,
        });
        Ok(())
    }

    fn sample_count(&mut self) -> Parsed<u32> {
        let word = self.words.need("a count")?;
        let samples = word.count("a count of samples", MAX_NAMED_SAMPLES)?;
        if !samples.is_power_of_two() {
            return Err(word.error("a count of samples must be a power of two"));
        }
        if samples > Image::MAX_SAMPLES {
            self.script.too_many_samples = Some(word.at);
        }
        Ok(samples)
    }

    /// The contents of all levels.
    fn texels(&mut self, opening: Word, image: &Image) -> Parsed<Vec<u8>> {
        let format = Format::of_texels(image.format);
        let sizes: Vec<_> = host_parts(image).map(|part| part.bytes.len()).collect();
        let bytes = sizes.iter().sum();
        let padding = usize::try_from(image.size()).unwrap_or(usize::MAX) - bytes;
        self.reserve(opening, padding)?;
        if self.words.take("DATA") {
            let mut data = self.listed_data(opening, format)?;
            if data.len() != sizes[0] && data.len() != bytes {
                let values = |bytes| bytes / format.scalar.bytes;
                return Err(opening.error(format!(
                    "DATA has {} values, but the image takes {}, of which level 0 has {}",
                    values(data.len()),
                    values(bytes),
                    values(sizes[0])
                )));
            }
            self.reserve(opening, bytes - data.len())?;
            data.resize(bytes, 0);
            Ok(data)
        } else if self.words.peek().is_some() {
            // A stencil plane that follows the depth starts with zeros.
            let first_plane: usize = sizes[..image.levels as usize].iter().sum();
            let texels = first_plane / image.format.bytes() as usize;
            let mut data = self.generated_data(opening, format, texels)?;
            self.reserve(opening, bytes - first_plane)?;
            data.resize(bytes, 0);
            Ok(data)
        } else {
            self.reserve(opening, bytes)?;
            Ok(vec![0; bytes])
        }
    }

    /// Reads the option that `word` opens.
    pub(super) fn view_option(&mut self, word: Word, options: &mut ViewOptions) -> Parsed {
        match word.text {
            "VIEW" => options.kind = Some(self.words.one_of(&VIEW_KINDS)?),
            "FORMAT" => options.format = Some(self.texel_format()?),
            "SWIZZLE" => options.swizzle = swizzle(self.words.need("a swizzle")?)?,
            "BASE_MIP_LEVEL" => options.base_level = self.words.count("a level", u32::BITS)?,
            "MIP_LEVELS" => options.levels = Some(self.words.count("a count", u32::BITS)?),
            "BASE_LAYER" => {
                options.base_layer = Some(self.words.count("a layer", Image::MAX_LAYERS)?)
            }
            "LAYERS" => options.layers = Some(self.words.count("a count", Image::MAX_LAYERS)?),
            _ => {
                return Err(word.is_not(
                    "BASE_MIP_LEVEL, MIP_LEVELS, BASE_LAYER, LAYERS, VIEW, FORMAT or SWIZZLE",
                ));
            }
        }
        Ok(())
    }
}

fn swizzle(word: Word) -> Parsed<Swizzle> {
    let select = |letter| match letter {
        'r' => Some(Select::X),
        'g' => Some(Select::Y),
        'b' => Some(Select::Z),
        'a' => Some(Select::W),
        '0' => Some(Select::Zero),
        '1' => Some(Select::One),
        _ => None,
    };
    let selects: Option<Vec<_>> = word.text.chars().map(select).collect();
    selects
        .and_then(|selects| selects.try_into().ok())
        .map(Swizzle)
        .ok_or_else(|| word.is_not("four of r, g, b, a, 0 and 1"))
}

impl ViewOptions {
    /// The view of an image for a binding of this kind, or why Vulkan has no such view.
    pub(super) fn view_of(&self, image: &Image, binding: DescriptorKind) -> Result<View, String> {
        let is_stored = binding == DescriptorKind::StorageImage;
        let kind = self.kind.unwrap_or(match (image.kind, image.layers) {
            (ImageKind::D1, 1) => ViewKind::D1,
            (ImageKind::D1, _) => ViewKind::D1Array,
            (ImageKind::D2, 1) => ViewKind::D2,
            (ImageKind::D2, _) => ViewKind::D2Array,
            (ImageKind::D3, _) => ViewKind::D3,
        });
        if !can_show(kind, image) {
            return Err(format!(
                "it cannot be seen as {}",
                VIEW_KINDS[kind as usize].0
            ));
        }
        let mut view = image.view(kind);
        view.swizzle = self.swizzle;
        view.format = self.format.unwrap_or(image.format);
        let block = |format: shc_texture::Format| (format.bytes(), format.block_side());
        if block(view.format) != block(image.format) {
            return Err(format!(
                "its texels do not have the size of {}",
                view.format
            ));
        }
        if is_stored && (!view.format.suits_storage() || view.swizzle != Swizzle::IDENTITY) {
            return Err(format!(
                "a storage image has no swizzle, and a format that can be stored; this has {}",
                view.format
            ));
        }

        let is_sliced = image.kind == ImageKind::D3
            && (kind == ViewKind::D2 || self.base_layer.or(self.layers).is_some());
        let levels = self.levels.or((is_stored || is_sliced).then_some(1));
        view.levels = part("levels", self.base_level, levels, image.levels)?;
        if is_sliced && (view.levels.len() > 1 || kind == ViewKind::D3 && !is_stored) {
            return Err("some of its slices can be seen at one level, as 2d or as storage".into());
        }
        let first = self.base_layer.unwrap_or(0);
        let all = image.subresource(view.aspect, self.base_level).extent[2];
        let count = match kind {
            ViewKind::D1 | ViewKind::D2 => self.layers.or(Some(1)),
            ViewKind::Cube => self.layers.or(Some(6)),
            _ => self.layers,
        };
        let layers = part("layers", first, count, all)?;
        match (kind, layers.len()) {
            (ViewKind::D3, _) => view.slices = is_sliced.then_some(layers),
            (ViewKind::D1 | ViewKind::D2, 1)
            | (ViewKind::Cube, 6)
            | (ViewKind::D1Array | ViewKind::D2Array, _) => view.layers = layers,
            (ViewKind::CubeArray, count) if count % 6 == 0 => view.layers = layers,
            (_, count) => {
                let name = VIEW_KINDS[kind as usize].0;
                return Err(format!("a {name} view cannot have {count} layers"));
            }
        }
        Ok(view)
    }
}

fn can_show(kind: ViewKind, image: &Image) -> bool {
    let [width, height, _] = image.extent;
    match kind {
        ViewKind::D1 | ViewKind::D1Array => image.kind == ImageKind::D1,
        ViewKind::D2 => image.kind != ImageKind::D1,
        ViewKind::D2Array => image.kind == ImageKind::D2,
        ViewKind::D3 => image.kind == ImageKind::D3,
        ViewKind::Cube | ViewKind::CubeArray => {
            image.kind == ImageKind::D2 && width == height && image.samples == 1
        }
    }
}

/// `count` of `all` levels or layers, or else the rest of them.
fn part(
    what: &str,
    first: u32,
    count: Option<u32>,
    all: u32,
) -> Result<std::ops::Range<u32>, String> {
    let end = count.map_or(all.max(first + 1), |count| first + count);
    if first < end && end <= all {
        Ok(first..end)
    } else {
        Err(format!(
            "{what} {first} to {end} are no part of the {all} that it has"
        ))
    }
}
