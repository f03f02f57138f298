//! An image op against its dimension: which operands it has, their types and its result's.

use super::types::{Checked, atomic_fits, require};
use crate::image::Role;
use crate::*;

pub fn check(function: &Function, inst: &Inst, args: &[Value], image: Image) -> Checked {
    let expected = 1 + image.present.iter().count();
    require!(
        args.len() == expected,
        "expected {expected} operand(s), found {}",
        args.len()
    );
    let operands = ImageOperands::decode(args, image);
    check_named(function, inst.op, inst.ty, image, &operands)
}

/// Whether an instruction of these parts would be valid.
pub fn is_image_op(
    function: &Function,
    op: Op,
    ty: Type,
    image: Image,
    operands: &ImageOperands,
) -> bool {
    ty != Type::VOID && check_named(function, op, ty, image, operands).is_ok()
}

fn check_named(
    function: &Function,
    op: Op,
    ty: Type,
    image: Image,
    operands: &ImageOperands,
) -> Checked {
    require!(
        takes_dim(op, image.dim),
        "it takes no image of dimension {}",
        image.dim.name()
    );
    require!(
        !image.is_array || !matches!(image.dim, Dim::D3 | Dim::Buffer),
        "an image of dimension {} has no layers",
        image.dim.name()
    );
    for &(label, role) in Role::ALL {
        match (need(op, image.dim, role), operands.get(role)) {
            (Need::Always, None) => return Err(format!("it needs the operand `{label}`")),
            (Need::Never, Some(_)) => return Err(format!("it takes no operand `{label}` here")),
            _ => {}
        }
    }
    operand_types(function, op, ty, image, operands)?;
    attributes(op, ty, image, operands)?;
    result(op, ty, image, operands)
}

fn takes_dim(op: Op, dim: Dim) -> bool {
    use Op::*;
    match op {
        Tg4 => matches!(dim, Dim::D2 | Dim::Cube),
        Tex | Txb | Txl | Txd | Lod | QueryLevels => dim.has_levels(),
        Txf => !matches!(dim, Dim::Cube | Dim::Multisampled),
        TxfMs | FragmentFetchAmd | FragmentMaskFetchAmd | TextureSamples | BindlessImageSamples => {
            dim == Dim::Multisampled
        }
        _ => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Always,
    Maybe,
    Never,
}

/// Whether an op on an image of this dimension has the operand.
pub fn need(op: Op, dim: Dim, role: Role) -> Need {
    use Op::*;
    let always_if = |holds| if holds { Need::Always } else { Need::Never };
    let maybe_if = |holds| if holds { Need::Maybe } else { Need::Never };
    let gives_samples = op.samples() && op != Lod;
    match role {
        Role::Sampler => always_if(op.samples()),
        Role::Coord => always_if(!op.is_image_query()),
        Role::Sample => always_if(
            dim == Dim::Multisampled && !op.is_image_query() && op != FragmentMaskFetchAmd,
        ),
        Role::Lod => match op {
            Txl => Need::Always,
            Txf | Txs | BindlessImageLoad | BindlessImageStore | BindlessImageSize => {
                maybe_if(dim.has_levels())
            }
            _ => Need::Never,
        },
        Role::Bias => always_if(op == Txb),
        Role::MinLod => maybe_if(matches!(op, Tex | Txb | Txd)),
        Role::Comparator => maybe_if(gives_samples && dim != Dim::D3),
        Role::Offset => maybe_if(
            (gives_samples || matches!(op, Txf | TxfMs)) && !matches!(dim, Dim::Cube | Dim::Buffer),
        ),
        Role::Ddx | Role::Ddy => always_if(op == Txd),
        Role::Expected => always_if(op.is_atomic_swap()),
        Role::Data => always_if(op.is(Properties::WRITES)),
    }
}

fn operand_types(
    function: &Function,
    op: Op,
    ty: Type,
    image: Image,
    operands: &ImageOperands,
) -> Checked {
    let resource = function[operands.image].ty;
    let through = Through::of(resource);
    let descriptor = Type::vector(32, if image.dim == Dim::Buffer { 4 } else { 8 });
    require!(
        resource == Type::B32 || resource == descriptor,
        "the image has type {resource}, not 32 or {descriptor}"
    );
    require!(
        through == Through::Descriptor
            || !matches!(op, Op::FragmentFetchAmd | Op::FragmentMaskFetchAmd),
        "it takes a descriptor, and no handle"
    );
    let size_of = |first: Option<Value>| match first.map(|first| function[first].ty.bits) {
        Some(16) => 16,
        _ => 32,
    };
    let address_bits = size_of(operands.coord);
    for &(label, role) in Role::ALL {
        let Some(found) = operands.get(role).map(|arg| function[arg].ty) else {
            continue;
        };
        let wanted = match role {
            Role::Sampler if through == Through::Handle => Type::B32,
            Role::Sampler => Type::vector(32, 4),
            Role::Coord => Type::vector(address_bits, image.coordinates(op, through)),
            Role::Sample | Role::Lod | Role::Bias | Role::MinLod => Type::scalar(address_bits),
            Role::Comparator => Type::B32,
            Role::Offset => Type::vector(32, image.dim.axes()),
            Role::Ddx | Role::Ddy => Type::vector(size_of(operands.ddx), image.gradients(through)),
            Role::Expected | Role::Data if op.is_atomic() => ty,
            Role::Expected | Role::Data => {
                Type::vector(found.bits.max(16), found.components.min(4))
            }
        };
        require!(found == wanted, "`{label}` has type {found}, not {wanted}");
        require!(
            role != Role::Data || found.bits < 64 || image.kind != TexelKind::Float,
            "texels of 64 bits are integers"
        );
    }
    Ok(())
}

fn attributes(op: Op, ty: Type, image: Image, operands: &ImageOperands) -> Checked {
    atomic_fits(op, image.atomic, ty)?;
    require!(
        op.is(Properties::IN_BUFFERS)
            || matches!(op, Op::BindlessImageSize | Op::BindlessImageSamples)
            || (image.access - Access::NON_UNIFORM).is_empty(),
        "a sampled image has no access qualifier but `non-uniform`"
    );
    let gathers_channel = op == Op::Tg4 && operands.comparator.is_none();
    require!(
        image.component < if gathers_channel { 4 } else { 1 },
        "it cannot gather channel {}",
        image.component
    );
    require!(
        operands.comparator.is_none() || image.kind == TexelKind::Float,
        "a comparison gives floats"
    );
    Ok(())
}

fn result(op: Op, ty: Type, image: Image, operands: &ImageOperands) -> Checked {
    let fixed = match op {
        Op::BindlessImageStore => Some(Type::VOID),
        Op::BindlessImageAtomic | Op::BindlessImageAtomicSwap => Some(Type::scalar(ty.bits)),
        Op::Txs | Op::BindlessImageSize => Some(Type::vector(
            32,
            image.dim.axes() + u8::from(image.is_array),
        )),
        Op::Lod => Some(Type::vector(32, 2)),
        _ if op.is_image_query() || op == Op::FragmentMaskFetchAmd => Some(Type::B32),
        _ => None,
    };
    if let Some(wanted) = fixed {
        require!(!image.is_sparse, "it gives no residency code");
        require!(ty == wanted, "the result has type {ty}, not {wanted}");
        return Ok(());
    }
    let channels = match op {
        Op::Tg4 => 4..=4,
        _ if operands.comparator.is_some() => 1..=1,
        _ => 1..=4,
    };
    require!(
        channels.contains(&(ty.components - u8::from(image.is_sparse))),
        "it cannot give {} component(s)",
        ty.components
    );
    let has_size = match ty.bits {
        16 => !image.is_sparse,
        32 => true,
        64 => {
            matches!(op, Op::BindlessImageLoad | Op::Txf | Op::TxfMs)
                && image.kind != TexelKind::Float
        }
        _ => false,
    };
    require!(has_size, "it cannot give components of {} bits", ty.bits);
    Ok(())
}
