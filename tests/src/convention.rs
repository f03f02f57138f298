//! Random conventions: layouts with gaps and padding, either size of address, fixed user SGPRs,
//! relocations and both modes.

use fastrand::Rng;
use shc::{AddressSize, Arg, ArgKind, BindingLayout, Config, ConstantData, Convention};
use shc::{DescriptorKind, DynamicBuffers, OtherArgs, Robustness, ScratchBase, WorkgroupMode};
use shc_abi::{ADDRESS_HIGH, MAX_GRAPHICS_USER_SGPRS, MAX_PUSH_BYTES, MAX_USER_SGPRS};
use std::collections::BTreeMap;

const DRAW_ARGUMENTS: [ArgKind; 5] = [
    ArgKind::VertexBuffers,
    ArgKind::BaseVertex,
    ArgKind::StartInstance,
    ArgKind::DrawId,
    ArgKind::ViewIndex,
];

/// Whether a convention may place a program's bindings and arguments.
pub enum Layout {
    /// It may not: the program has RADV's built in.
    BuiltIn,
    /// It may.
    Open {
        /// The buffers that the program only reads, as the inline uniform blocks that they could
        /// be.
        blocks: Vec<BindingLayout>,
        /// Whether the program is a draw, which needs other arguments than a dispatch.
        is_drawn: bool,
    },
}

/// A consistent convention, which gives a shader all that it can need.
pub fn random_convention(
    seed: u64,
    config: Config,
    bindings: &[BindingLayout],
    layout: Layout,
) -> Convention {
    let rng = &mut Rng::with_seed(seed);
    let mut convention = Convention::new();
    if config.info().has_wgps() && rng.bool() {
        convention.mode = WorkgroupMode::Wgp;
    }
    convention.constant_data = pick(rng, [ConstantData::AfterCode, ConstantData::Relocated]);
    convention.scratch = pick(
        rng,
        [
            ScratchBase::WhenUsed,
            ScratchBase::Always,
            ScratchBase::Relocated,
        ],
    );
    convention.robustness = pick(
        rng,
        [
            Robustness::None,
            Robustness::None,
            Robustness::BufferAccess2,
        ],
    );
    convention.null_descriptors = rng.bool();
    let Layout::Open { blocks, is_drawn } = layout else {
        return convention;
    };
    convention.bindings = Some(place(rng, bindings, &blocks));
    convention.address_size = pick(rng, [AddressSize::Bits32, AddressSize::Bits64]);
    convention.address_high = pick(rng, [ADDRESS_HIGH, 0, 0x7fff, 0xffff_9abc, u32::MAX]);
    if rng.bool() {
        let offset = MAX_PUSH_BYTES;
        convention.dynamic_buffers = DynamicBuffers::AfterPushConstants { offset };
    }
    convention.other_args = pick(rng, [OtherArgs::Chosen, OtherArgs::Refused]);
    convention.args = fix_arguments(rng, &convention, is_drawn);
    convention
}

fn pick<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

fn padding(rng: &mut Rng) -> u32 {
    4 * pick(rng, [0, 0, 0, 1, 3, 4, 12, 61])
}

/// The bindings in any order, each some way after the last in its table.
fn place(
    rng: &mut Rng,
    bindings: &[BindingLayout],
    blocks: &[BindingLayout],
) -> Vec<BindingLayout> {
    let mut layouts = bindings.to_vec();
    rng.shuffle(&mut layouts);
    let mut ends = BTreeMap::new();
    for layout in &mut layouts {
        let block = blocks
            .iter()
            .find(|block| (block.set, block.binding) == (layout.set, layout.binding));
        match (layout.kind, block) {
            (_, Some(block)) if rng.bool() => *layout = *block,
            (DescriptorKind::Buffer, _) if rng.u8(..3) == 0 => {
                layout.kind = DescriptorKind::DynamicBuffer
            }
            (DescriptorKind::CombinedImageSampler, _) => layout.sampler_offset += padding(rng),
            _ => {}
        }
        if layout.kind != DescriptorKind::InlineUniformBlock {
            layout.stride = layout.element_bytes() as u32 + padding(rng);
        }
        let table = (layout.kind != DescriptorKind::DynamicBuffer).then_some(layout.set);
        let end = ends.entry(table).or_insert(0);
        layout.offset = *end + padding(rng);
        *end = layout.offset + layout.count * layout.stride;
    }
    layouts
}

/// Some user SGPRs in any order, with holes between them. If the compiler may add none, they are
/// all that a shader could need; otherwise they leave it room for the rest.
fn fix_arguments(rng: &mut Rng, convention: &Convention, is_drawn: bool) -> Vec<Arg> {
    let sized = |kind| Arg::unplaced(kind, convention.address_size);
    let grid = pick(rng, [ArgKind::Grid, ArgKind::GridAddress]);
    let mut needed = vec![
        ArgKind::SetTable,
        ArgKind::PushAddress,
        ArgKind::DynamicAddress,
    ];
    let (of_stage, user_sgprs) = match is_drawn {
        true => (&DRAW_ARGUMENTS[..], MAX_GRAPHICS_USER_SGPRS),
        false => (&[grid][..], MAX_USER_SGPRS),
    };
    needed.extend(of_stage);
    needed.extend((convention.scratch != ScratchBase::Relocated).then_some(ArgKind::Scratch));
    // The compiler may choose a grid of three SGPRs, where this list has one of two.
    let reserved = 1 + needed.iter().map(|&kind| sized(kind).dwords).sum::<u8>();
    let mut spare = user_sgprs as u8 - reserved;

    let mut kinds = needed;
    if convention.other_args == OtherArgs::Chosen {
        kinds.retain(|_| rng.u8(..3) == 0);
    }
    let pushed = (0..4).map(|_| ArgKind::Push(4 * rng.u16(..8)));
    let extras: Vec<_> = pushed.chain((0..3).map(ArgKind::Set)).collect();
    for kind in extras {
        if rng.bool() && !kinds.contains(&kind) && sized(kind).dwords <= spare {
            spare -= sized(kind).dwords;
            kinds.push(kind);
        }
    }
    rng.shuffle(&mut kinds);
    let mut next = 0;
    let placed = |kind| {
        let hole = rng.u8(..=spare.min(2));
        spare -= hole;
        let arg = Arg {
            register: next + hole,
            ..sized(kind)
        };
        next = arg.end();
        arg
    };
    kinds.into_iter().map(placed).collect()
}
