//! Reads the `(name=value, ...)` that ends an intrinsic.

use super::cursor::{Cursor, Parsed, shown};
use super::image::{DIMS, texel_kind};
use super::spelling::{self, ACCESS, ATOMICS, NO_BARRIER, SCOPES, Spelling};
use crate::*;
use shc_support::Diagnostic;

/// Whatever the text gave, before the op picks what it needs.
#[derive(Default)]
struct Given {
    base: Option<i32>,
    write_mask: Option<u16>,
    align_mul: u32,
    align_offset: u32,
    access: Access,
    atomic: Option<AtomicOp>,
    offsets: [u8; 2],
    stride64: bool,
    barrier: Option<Barrier>,
    reduction: Option<Op>,
    cluster_size: u8,
    set: Option<u32>,
    binding: Option<u32>,
    descriptor: shc_abi::DescriptorKind,
    upper_bound: u32,
    pattern: Option<i32>,
    fetch_inactive: bool,
    parameter: Option<u32>,
    register_bits: Option<u8>,
    register_components: Option<u8>,
    register_length: u32,
    product: Product,
    dim: Option<Dim>,
    is_array: bool,
    is_sparse: bool,
    texel_kind: Option<TexelKind>,
    variation: Variation,
}

/// What Mesa 26 can say of a memory op, and [`Memory`] cannot hold. The reader says it with other
/// ops.
#[derive(Clone, Copy, Default)]
pub struct Variation {
    /// The offset and the base count units of 2 to this power.
    pub offset_shift: u8,
    /// `atomic_op=isub`, which is given as an addition.
    pub subtracts: bool,
    /// `smem-amd`: the driver has chosen the scalar unit.
    pub is_scalar: bool,
}

/// `data` is the type that a memory op moves, whose components are taken as aligned unless the text
/// says otherwise.
pub fn parse(cursor: &mut Cursor, spelling: &Spelling, data: Type) -> Parsed<(Attrs, Variation)> {
    let start = cursor.at;
    let mut given = Given::default();
    if cursor.eat(b'(') && !cursor.eat(b')') {
        if matches!(cursor.peek(), b'0'..=b'9' | b'-') {
            given.read_commented(cursor, spelling.op)?;
        } else {
            given.read(cursor, spelling.op)?;
            while cursor.eat(b',') {
                given.read(cursor, spelling.op)?;
            }
            cursor.expect(b')')?;
        }
    }
    let missing = |name| {
        Diagnostic::at(
            start,
            format!("`{}` needs the attribute `{name}`", spelling.op.name()),
        )
    };
    if spelling.op.attr_kind() == AttrKind::Pair && given.access.contains(Access::VOLATILE) {
        return Err(Diagnostic::at(
            start,
            "a volatile or atomic access to a pair is not supported",
        ));
    }
    if spelling.op.is(Properties::IMAGE) && given.base.is_some_and(|base| base != 0) {
        return Err(Diagnostic::at(
            start,
            "a `base` on a texel is not supported",
        ));
    }
    let variation = given.variation;
    Ok((
        given.into_attrs(spelling, data).map_err(missing)?,
        variation,
    ))
}

impl Given {
    /// The 2019 dialect has a list of bare numbers, and then each again in a comment with its name.
    fn read_commented(&mut self, cursor: &mut Cursor, op: Op) -> Parsed<()> {
        cursor.take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b',' | b' '));
        cursor.expect(b')')?;
        if !cursor.rest().starts_with(b"/*") {
            return Err(cursor.expected("the attributes by name, as in `/* binding=2 */`"));
        }
        while cursor.rest().starts_with(b"/*") {
            let mut comment = *cursor;
            comment.advance(2);
            let mut ahead = comment;
            if ahead.key().is_empty() || ahead.peek() != b'=' {
                break;
            }
            self.read_value(&mut comment, op)?;
            if !comment.eat_text(b"*/") {
                return Err(comment.expected("`*/`"));
            }
            *cursor = comment;
        }
        Ok(())
    }

    fn read(&mut self, cursor: &mut Cursor, op: Op) -> Parsed<()> {
        self.read_value(cursor, op)?;
        cursor.skip_comments();
        Ok(())
    }

    fn read_value(&mut self, cursor: &mut Cursor, op: Op) -> Parsed<()> {
        let start = cursor.at;
        let key = cursor.key();
        if key.is_empty() {
            return Err(cursor.expected("an attribute such as `base=0`"));
        }
        // Mesa 26 says what a derivative's subtraction must preserve. shc's is always exact.
        if op.takes_derivatives() {
            cursor.take_while(|byte| !matches!(byte, b')' | b'\n'));
            return Ok(());
        }
        cursor.expect(b'=')?;
        match key {
            b"base" => self.base = Some(base(cursor)?),
            b"wrmask" | b"write_mask" => self.write_mask = Some(write_mask(cursor)?),
            b"align_mul" => {
                self.align_mul = cursor.number()?;
                if self.align_mul.count_ones() > 1 {
                    return Err(Diagnostic::at(start, "`align_mul` must be a power of two"));
                }
            }
            b"align_offset" => self.align_offset = cursor.number()?,
            b"offset_shift" => match cursor.number()? {
                0 => {}
                shift @ ..32 if op.info().operands.contains(&BUFFER) => {
                    self.variation.offset_shift = shift
                }
                _ => {
                    return Err(Diagnostic::at(
                        start,
                        "`offset_shift` is supported on buffers, and up to 31",
                    ));
                }
            },
            b"access" => self.read_access(cursor, op)?,
            b"atomic_op" if cursor.eat_word(b"isub") => {
                self.atomic = Some(AtomicOp::Iadd);
                self.variation.subtracts = true;
            }
            b"atomic_op" => {
                let find = |word: &[u8]| {
                    ATOMICS
                        .iter()
                        .find(|row| row.0.as_bytes() == word)
                        .map(|row| row.2)
                };
                self.atomic = Some(named(cursor, "atomic op", find)?);
            }
            b"offset0" => self.offsets[0] = cursor.number()?,
            b"offset1" => self.offsets[1] = cursor.number()?,
            b"st64" => self.stride64 = switch(cursor)?,
            b"execution_scope" => self.barrier().execution = scope(cursor)?,
            b"memory_scope" | b"mem_scope" => self.barrier().memory = scope(cursor)?,
            b"mem_semantics" => semantics(cursor, self.barrier())?,
            b"mem_modes" => modes(cursor, self.barrier())?,
            b"reduction_op" => {
                self.reduction = Some(named(cursor, "reduction", |word| {
                    spelling::op(word).map(|found| found.op)
                })?);
            }
            b"cluster_size" => self.cluster_size = cursor.number()?,
            b"desc_set" | b"desc-set" => self.set = Some(cursor.number()?),
            // Mesa's names for the kinds of buffers, such as `SSBO`, are not among ours.
            b"desc_type" => {
                self.descriptor = String::from_utf8_lossy(cursor.key())
                    .parse()
                    .unwrap_or_default()
            }
            b"binding" => self.binding = Some(cursor.number()?),
            b"arg_upper_bound_u32_amd" => self.upper_bound = base(cursor)? as u32,
            b"swizzle_mask" if op == Op::QuadSwizzleAmd => {
                self.pattern = Some(quad_pattern(cursor)?)
            }
            b"swizzle_mask" => self.pattern = Some(masked_pattern(cursor)?),
            b"fetch_inactive" => self.fetch_inactive = switch(cursor)?,
            b"param_idx" => self.parameter = Some(cursor.number()?),
            b"bit_size" => self.register_bits = Some(cursor.number()?),
            b"num_components" => self.register_components = Some(cursor.number()?),
            b"num_array_elems" => self.register_length = cursor.number()?,
            b"saturate" => self.product.saturates = switch(cursor)?,
            b"cmat_signed" => self.product.signed = signed_factors(cursor)?,
            b"src_base_type" => self.product.signed[0] = is_signed_factor(cursor)?,
            b"src_base_type2" => self.product.signed[1] = is_signed_factor(cursor)?,
            b"neg_lo_amd" | b"neg_hi_amd" if cursor.eat_word(b"0") => {}
            b"factor_bits" => self.product.factor_bits = cursor.number()?,
            b"sum_bits" => self.product.sum_bits = cursor.number()?,
            b"in_order" => self.product.in_order = switch(cursor)?,
            b"image_dim" => {
                self.dim = Some(named(cursor, "dimension", |word| {
                    spelling::find(&DIMS, word)
                })?)
            }
            b"image_array" => self.is_array = switch(cursor)?,
            b"dest_type" | b"src_type" if op.is(Properties::IMAGE) => {
                self.texel_kind = Some(named(cursor, "type", texel_kind)?)
            }
            // The descriptor gives the format.
            b"format" if op.is(Properties::IMAGE) => {
                cursor.key();
            }
            b"legacy_fabs" | b"legacy_fneg" | b"legacy_fsat" if !switch(cursor)? => {}
            // Hints, which change no result.
            b"range" | b"range_base" | b"resource_type" | b"divergent" | b"arg_num_lsb_zero" => {
                cursor.key();
            }
            _ => {
                return Err(Diagnostic::at(
                    start,
                    format!("unsupported attribute `{}`", shown(key)),
                ));
            }
        }
        Ok(())
    }

    fn read_access(&mut self, cursor: &mut Cursor, op: Op) -> Parsed<()> {
        // Facts that allow more freedom than shc takes, or that say what it does anyway.
        const UNUSED: [&str; 7] = [
            "none",
            "speculatable",
            "is-speculated",
            "in-bounds",
            "keep-scalar",
            "include-helpers",
            "skip-helpers",
        ];
        let mut access: Access = if cursor.peek().is_ascii_digit() {
            let bits: u32 = cursor.number()?;
            ACCESS
                .iter()
                .enumerate()
                .filter(|(bit, _)| bits >> bit & 1 != 0)
                .map(|(_, &(_, access))| access)
                .collect()
        } else {
            Access::from_bits_retain(alternatives(cursor, "access", |word| match word {
                // It says which unit loads, and not that the memory is constant.
                b"smem-amd" => {
                    self.variation.is_scalar = true;
                    Some(0)
                }
                // These two are for `load_buffer_amd`, which is read as a load of a texel.
                b"uses-format-amd" if op == Op::BindlessImageLoad => {
                    self.dim = Some(Dim::Buffer);
                    Some(0)
                }
                b"sparse" if op == Op::BindlessImageLoad => {
                    self.is_sparse = true;
                    Some(0)
                }
                // Each such access must happen, whole and in its place.
                b"atomic" => Some(Access::VOLATILE.bits()),
                _ if UNUSED.iter().any(|unused| unused.as_bytes() == word) => Some(0),
                _ => spelling::find(&ACCESS, word).map(|access| access.bits()),
            })?)
        };
        // `readonly` alone is not enough: another binding may write the same memory.
        if access.contains(Access::READ_ONLY | Access::RESTRICT)
            && !access.contains(Access::VOLATILE)
        {
            access |= Access::REORDERABLE;
        }
        self.access = access;
        Ok(())
    }

    fn barrier(&mut self) -> &mut Barrier {
        self.barrier.get_or_insert(NO_BARRIER)
    }

    fn atomic_of(&self, spelling: &Spelling) -> Result<Option<AtomicOp>, &'static str> {
        let op = spelling.op;
        let swap = op.is_atomic_swap().then_some(AtomicOp::CompareExchange);
        match self.atomic.or(spelling.atomic).or(swap) {
            None if op.is_atomic() => Err("atomic_op"),
            atomic => Ok(atomic),
        }
    }

    /// The error is the name of an attribute that is missing.
    fn into_attrs(self, spelling: &Spelling, data: Type) -> Result<Attrs, &'static str> {
        let op = spelling.op;
        Ok(match op.attr_kind() {
            AttrKind::None | AttrKind::Constant | AttrKind::Swizzle => Attrs::None,
            AttrKind::Io | AttrKind::Barycentric | AttrKind::Export | AttrKind::Typed => {
                unreachable!("graphics ops have a reader of their own")
            }
            AttrKind::Image => {
                // Mesa gives no type for an atomic or a query, to which it makes no difference.
                let kind = match self.texel_kind {
                    Some(kind) => kind,
                    None if op == Op::BindlessImageLoad => return Err("dest_type"),
                    None if op == Op::BindlessImageStore => return Err("src_type"),
                    None => TexelKind::Uint,
                };
                Attrs::Image(Image {
                    is_array: self.is_array,
                    is_sparse: spelling.is_sparse || self.is_sparse,
                    access: self.access,
                    atomic: self.atomic_of(spelling)?,
                    ..Image::new(self.dim.ok_or("image_dim")?, kind)
                })
            }
            AttrKind::Memory => {
                let atomic = self.atomic_of(spelling)?;
                let natural = u32::from(data.bits / 8).max(1);
                let aligned = Memory::aligned(if self.align_mul == 0 {
                    natural
                } else {
                    self.align_mul
                });
                Attrs::Memory(Memory {
                    base: self.base.unwrap_or(0),
                    write_mask: self.write_mask.unwrap_or(u16::MAX),
                    align_offset: (self.align_offset % (1 << aligned.align_log2)) as u8,
                    access: self.access,
                    atomic,
                    ..aligned
                })
            }
            AttrKind::Pair => Attrs::Pair {
                offsets: self.offsets,
                stride64: self.stride64,
            },
            AttrKind::Barrier => Attrs::Barrier(self.barrier.unwrap_or(spelling.barrier)),
            AttrKind::Reduce => Attrs::Reduce {
                op: self.reduction.ok_or("reduction_op")?,
                cluster_size: self.cluster_size,
            },
            AttrKind::Resource => Attrs::resource(
                self.set.ok_or("desc_set")?,
                self.binding.ok_or("binding")?,
                self.descriptor,
            ),
            AttrKind::Arg => Attrs::Arg {
                index: self.base.ok_or("base")? as u32,
                upper_bound: self.upper_bound,
            },
            AttrKind::Lanes => {
                let pattern = match op {
                    Op::Dpp16ShiftAmd => self.base.ok_or("base")?,
                    _ => self.pattern.ok_or("swizzle_mask")?,
                };
                Attrs::Lanes {
                    pattern,
                    fetch_inactive: self.fetch_inactive,
                }
            }
            AttrKind::Index if op == Op::Rotate => Attrs::Index(self.cluster_size.into()),
            AttrKind::Index => Attrs::Index(self.parameter.ok_or("param_idx")?),
            AttrKind::Product => Attrs::Product(self.product),
            AttrKind::Register => Attrs::Register {
                ty: Type::vector(
                    self.register_bits.ok_or("bit_size")?,
                    self.register_components.unwrap_or(1),
                ),
                length: self.register_length,
            },
        })
    }
}

/// Thirty-two bits, printed with or without a sign.
fn base(cursor: &mut Cursor) -> Parsed<i32> {
    if cursor.peek() == b'-' {
        cursor.number()
    } else {
        Ok(cursor.number::<u32>()? as i32)
    }
}

pub fn switch(cursor: &mut Cursor) -> Parsed<bool> {
    named(cursor, "switch", |word| {
        spelling::find(
            &[("0", false), ("1", true), ("false", false), ("true", true)],
            word,
        )
    })
}

pub fn named<T>(
    cursor: &mut Cursor,
    what: &str,
    mut find: impl FnMut(&[u8]) -> Option<T>,
) -> Parsed<T> {
    let start = cursor.at;
    let word = cursor.key();
    find(word).ok_or_else(|| Diagnostic::at(start, format!("unsupported {what} `{}`", shown(word))))
}

/// Words with `|` between them, each of which stands for some bits.
fn alternatives(
    cursor: &mut Cursor,
    what: &str,
    mut find: impl FnMut(&[u8]) -> Option<u8>,
) -> Parsed<u8> {
    let mut bits = named(cursor, what, &mut find)?;
    while cursor.eat(b'|') {
        bits |= named(cursor, what, &mut find)?;
    }
    Ok(bits)
}

pub fn write_mask(cursor: &mut Cursor) -> Parsed<u16> {
    if cursor.peek().is_ascii_digit() {
        return cursor.number();
    }
    named(cursor, "write mask", |letters| {
        letters.iter().try_fold(0, |mask, &letter| {
            Some(mask | 1 << spelling::component(letter)?)
        })
    })
}

fn scope(cursor: &mut Cursor) -> Parsed<Scope> {
    named(cursor, "scope", |word| spelling::find(&SCOPES, word))
}

fn semantics(cursor: &mut Cursor, barrier: &mut Barrier) -> Parsed<()> {
    // Every release makes writes available, and every acquire makes them visible.
    const WORDS: [(&str, u8); 5] = [
        ("none", 0),
        ("acq", 1),
        ("rel", 2),
        ("available", 0),
        ("visible", 0),
    ];
    let bits = alternatives(cursor, "memory semantics", |word| {
        spelling::find(&WORDS, word)
    })?;
    (barrier.acquire, barrier.release) = (bits & 1 != 0, bits & 2 != 0);
    Ok(())
}

fn modes(cursor: &mut Cursor, barrier: &mut Barrier) -> Parsed<()> {
    let bits = alternatives(cursor, "memory mode", |word| match word {
        b"shared" => Some(1),
        // RADV has lowered the outputs that a barrier can order to stores to a ring.
        b"ssbo" | b"global" | b"image" | b"shader_out" => Some(2),
        b"0" | b"none" | b"uniform" | b"ubo" | b"task_payload" => Some(0),
        _ => None,
    })?;
    (barrier.shared, barrier.buffers) = (bits & 1 != 0, bits & 2 != 0);
    Ok(())
}

/// A sum that wraps has no sign, and one that is clamped is signed.
fn signed_factors(cursor: &mut Cursor) -> Parsed<[bool; 2]> {
    const WORDS: [(&str, u8); 5] = [("0", 0), ("a", 1), ("b", 2), ("c", 0), ("result", 0)];
    let bits = alternatives(cursor, "matrix", |word| spelling::find(&WORDS, word))?;
    Ok([bits & 1 != 0, bits & 2 != 0])
}

/// Mesa 26 gives a factor's type by its number among GLSL's: 3 for halves, 8 for bytes and 9 for
/// signed bytes.
fn is_signed_factor(cursor: &mut Cursor) -> Parsed<bool> {
    named(cursor, "type of a matrix", |number| {
        spelling::find(&[("3", false), ("8", false), ("9", true)], number)
    })
}

/// Four digits: the lane that each lane of a quad reads.
fn quad_pattern(cursor: &mut Cursor) -> Parsed<i32> {
    named(cursor, "quad swizzle", |digits| {
        let valid = digits.len() == 4 && digits.iter().all(|digit| (b'0'..=b'3').contains(digit));
        valid.then(|| {
            QUAD_PATTERN
                | digits
                    .iter()
                    .rfold(0, |pattern, digit| pattern << 2 | i32::from(digit - b'0'))
        })
    })
}

/// `((id & A) | O) ^ X`
fn masked_pattern(cursor: &mut Cursor) -> Parsed<i32> {
    let start = cursor.at;
    let mut pattern = 0;
    for (field, before) in ["((id&", ")|", ")^"].into_iter().enumerate() {
        before.bytes().try_for_each(|byte| cursor.expect(byte))?;
        match cursor.integer()? {
            mask @ 0..32 => pattern |= (mask as i32) << (5 * field),
            _ => {
                return Err(Diagnostic::at(
                    start,
                    "the masks of a swizzle have five bits",
                ));
            }
        }
    }
    Ok(pattern)
}
