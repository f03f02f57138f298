//! What each float op computes, and the modes and modifiers that surround the computation.

use shc_isa::Op::{self, *};
use shc_isa::{Flags, Omod};

use super::operands::{Number, Source};
use super::{LaneLoop, MAX_SOURCES, float_loops};
use crate::float::{
    Arithmetic, F16, F32, F64, Format, Mode, Rounding, cosine, frexp, settle_nan, sine,
};

/// Integer sources and results are numbers like any other here. A result is truncated and saturated
/// to become one.
pub type Formula = fn(Arithmetic, [f64; MAX_SOURCES]) -> f64;

#[derive(Clone, Copy)]
pub struct FloatFunction {
    pub formula: Formula,
    pub quick: Option<LaneLoop>,
    pub always_flushes: bool,
    pub is_transcendental: bool,
    /// In place of the mode register's.
    pub rounding: Option<Rounding>,
    pub omod: Omod,
    pub clamp: bool,
}

impl FloatFunction {
    pub fn new(formula: Formula) -> Self {
        let always_flushes = false;
        let is_transcendental = false;
        let clamp = false;
        Self {
            formula,
            quick: None,
            always_flushes,
            is_transcendental,
            rounding: None,
            omod: Omod::None,
            clamp,
        }
    }

    pub fn of(op: Op) -> Option<Self> {
        let flushing = always_flushing(op);
        Some(Self {
            quick: float_loops::of(op),
            always_flushes: flushing.is_some(),
            is_transcendental: op.is(Flags::TRANS),
            rounding: matches!(
                op,
                v_cvt_pkrtz_f16_f32
                    | s_cvt_pk_rtz_f16_f32
                    | v_interp_p10_rtz_f16_f32
                    | v_interp_p2_rtz_f16_f32
            )
            .then_some(Rounding::TowardZero),
            ..Self::new(
                flushing
                    .or_else(|| arithmetic(op))
                    .or_else(|| conversion(op))?,
            )
        })
    }

    pub fn evaluator<'a>(
        &'a self,
        sources: &'a [Source],
        result: Number,
        mode: Mode,
        inexact: bool,
    ) -> Evaluator<'a> {
        let mut numbers = [result]
            .into_iter()
            .chain(sources.iter().map(|source| source.number));
        let format = numbers.find_map(|number| {
            if let Number::Float(format) = number {
                Some(format)
            } else {
                None
            }
        });
        let format = format.unwrap_or(F32);
        let rounding = self.rounding.unwrap_or(mode.rounding(format));
        let unit = Arithmetic {
            format,
            rounding,
            ieee: mode.has(Mode::IEEE),
        };
        Evaluator {
            function: self,
            sources,
            result,
            mode,
            unit,
            is_inexact: inexact && self.is_transcendental,
        }
    }
}

/// A function in a wave's present mode.
pub struct Evaluator<'a> {
    function: &'a FloatFunction,
    sources: &'a [Source],
    result: Number,
    mode: Mode,
    unit: Arithmetic,
    is_inexact: bool,
}

impl Evaluator<'_> {
    /// From the bits of each source to those of the result.
    #[inline]
    pub fn evaluate(&self, source_bits: impl Fn(usize) -> u64) -> u64 {
        let mut values = [0.0; MAX_SOURCES];
        for (index, source) in self.sources.iter().enumerate() {
            let bits = source_bits(index);
            values[index] = match source.number {
                Number::Float(format)
                    if self.function.always_flushes || !self.mode.keeps_input_denormals(format) =>
                {
                    format.widen(format.flush(bits))
                }
                Number::Float(format) => format.widen(bits),
                integer => integer.integer(bits) as i64 as f64,
            };
        }
        let value = (self.function.formula)(self.unit, values);
        match self.result {
            Number::Float(format) => self.finish(format, value),
            integer => integer.saturate((value as i64).into()),
        }
    }

    fn finish(&self, format: Format, mut value: f64) -> u64 {
        let flushes = self.function.always_flushes || !self.mode.keeps_output_denormals(format);
        // The output modifier works only where IEEE 754 is given up anyway, and then it also loses
        // the sign of zero.
        let scales = self.function.omod != Omod::None
            && !self.mode.keeps_output_denormals(format)
            && !self.unit.ieee;
        if scales && !value.is_nan() {
            value *= [1.0, 2.0, 4.0, 0.5][self.function.omod as usize];
        }
        if self.function.clamp && (!value.is_nan() || self.mode.has(Mode::DX10_CLAMP)) {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        let bits = if self.is_inexact {
            worst_allowed(format, value)
        } else {
            format.narrow(value, self.unit.rounding)
        };
        let bits = if flushes { format.flush(bits) } else { bits };
        if scales && bits == format.sign() {
            0
        } else {
            bits
        }
    }
}

/// The result of a transcendental instruction, as far from `value` as the hardware's stated
/// accuracy lets it be.
fn worst_allowed(format: Format, value: f64) -> u64 {
    let [nearest, below, above] =
        [Rounding::NearestEven, Rounding::Down, Rounding::Up].map(|way| format.narrow(value, way));
    let stays_finite = below & format.infinity() != format.infinity()
        && above & format.infinity() != format.infinity();
    match format {
        F32 if stays_finite && nearest & F32.infinity() != 0 => below ^ above ^ nearest,
        // The f64 forms are only first guesses, of about the precision of an f32.
        F64 if stays_finite => nearest >> 28 << 28,
        _ => nearest,
    }
}

/// For a host function, which may answer with a NaN of its own.
macro_rules! unary {
    (|$a:ident| $body:expr) => {
        |_, [$a, ..]| settle_nan($body, &[$a])
    };
}

/// The ops that know no denormals, in any mode.
fn always_flushing(op: Op) -> Option<Formula> {
    Some(match op {
        v_mad_f32 | v_mac_f32 | v_madmk_f32 | v_madak_f32 | v_mad_mix_f32 => {
            |u, [a, b, c, ..]| u.mad(a, b, c)
        }
        v_mad_f16 | v_mac_f16 | v_madmk_f16 | v_madak_f16 | v_mad_legacy_f16 => {
            |u, [a, b, c, ..]| u.mad(a, b, c)
        }
        v_mad_mixlo_f16 | v_mad_mixhi_f16 => |u, [a, b, c, ..]| u.in_single(|u| u.mad(a, b, c)),
        v_mad_legacy_f32 | v_mac_legacy_f32 => |u, [a, b, c, ..]| {
            if a == 0.0 || b == 0.0 {
                u.add(0.0, c)
            } else {
                u.mad(a, b, c)
            }
        },
        v_rcp_f32 | v_rcp_iflag_f32 | v_s_rcp_f32 => arithmetic(v_rcp_f16)?,
        v_rsq_f32 | v_s_rsq_f32 => arithmetic(v_rsq_f16)?,
        v_sqrt_f32 | v_s_sqrt_f32 => arithmetic(v_sqrt_f16)?,
        v_exp_f32 | v_s_exp_f32 => arithmetic(v_exp_f16)?,
        v_log_f32 | v_s_log_f32 => arithmetic(v_log_f16)?,
        _ => return None,
    })
}

fn arithmetic(op: Op) -> Option<Formula> {
    Some(match op {
        v_add_f16 | v_add_f32 | v_add_f64 | s_add_f16 | s_add_f32 | v_pk_add_f16 | v_pk_add_f32 => {
            |u, [a, b, ..]| u.add(a, b)
        }
        v_sub_f16 | v_sub_f32 | s_sub_f16 | s_sub_f32 => |u, [a, b, ..]| u.sub(a, b),
        v_subrev_f16 | v_subrev_f32 => |u, [a, b, ..]| u.sub(b, a),
        v_mul_f16 | v_mul_f32 | v_mul_f64 | s_mul_f16 | s_mul_f32 | v_pk_mul_f16 | v_pk_mul_f32 => {
            |u, [a, b, ..]| u.mul(a, b)
        }
        v_mul_legacy_f32 => |u, [a, b, ..]| {
            if a == 0.0 || b == 0.0 {
                0.0
            } else {
                u.mul(a, b)
            }
        },
        v_fma_f16 | v_fmac_f16 | v_fmamk_f16 | v_fmaak_f16 | v_fma_legacy_f16 | s_fmac_f16
        | v_pk_fma_f16 | v_pk_fmac_f16 | v_fma_f32 | v_fmac_f32 | v_fmamk_f32 | v_fmaak_f32
        | s_fmac_f32 | s_fmamk_f32 | s_fmaak_f32 | v_pk_fma_f32 | v_fma_mix_f32 | v_fma_f64
        | v_fmac_f64 => |u, [a, b, c, ..]| u.fma(a, b, c),
        v_interp_p1_f32
        | v_interp_p2_f32
        | v_interp_p1ll_f16
        | v_interp_p1lv_f16
        | v_interp_p2_legacy_f16
        | v_interp_p2_f16
        | v_interp_p10_f32
        | v_interp_p2_f32_inreg
        | v_interp_p10_f16_f32
        | v_interp_p10_rtz_f16_f32
        | v_interp_p2_f16_f32
        | v_interp_p2_rtz_f16_f32 => |u, [a, b, c, ..]| u.fma(a, b, c),
        v_fma_mixlo_f16 | v_fma_mixhi_f16 => |u, [a, b, c, ..]| u.in_single(|u| u.fma(a, b, c)),
        v_fma_legacy_f32 | v_fmac_legacy_f32 => |u, [a, b, c, ..]| {
            if a == 0.0 || b == 0.0 {
                c
            } else {
                u.fma(a, b, c)
            }
        },
        v_dot2_f32_f16 | v_dot2c_f32_f16 | v_dot2_f32_bf16 | v_dot2_f16_f16 => {
            |u, [a, b, c, d, sum]| u.fma(c, d, u.in_single(|u| u.fma(a, b, sum)))
        }

        v_min_f16 | v_min_f32 | v_min_f64 | s_min_num_f16 | s_min_num_f32 | v_pk_min_f16 => {
            |u, [a, b, ..]| u.min(a, b)
        }
        v_max_f16 | v_max_f32 | v_max_f64 | s_max_num_f16 | s_max_num_f32 | v_pk_max_f16 => {
            |u, [a, b, ..]| u.max(a, b)
        }
        v_min3_f16 | v_min3_f32 => |u, [a, b, c, ..]| u.min(u.min(a, b), c),
        v_max3_f16 | v_max3_f32 => |u, [a, b, c, ..]| u.max(u.max(a, b), c),
        v_med3_f16 | v_med3_f32 => |u, [a, b, c, ..]| u.median(a, b, c),
        v_minmax_f16 | v_minmax_f32 => |u, [a, b, c, ..]| u.max(u.min(a, b), c),
        v_maxmin_f16 | v_maxmin_f32 => |u, [a, b, c, ..]| u.min(u.max(a, b), c),
        v_minimum_f16 | v_minimum_f32 | v_minimum_f64 | s_minimum_f16 | s_minimum_f32
        | v_pk_minimum_f16 => |u, [a, b, ..]| u.minimum(a, b),
        v_maximum_f16 | v_maximum_f32 | v_maximum_f64 | s_maximum_f16 | s_maximum_f32
        | v_pk_maximum_f16 => |u, [a, b, ..]| u.maximum(a, b),
        v_minimum3_f16 | v_minimum3_f32 => |u, [a, b, c, ..]| u.minimum(u.minimum(a, b), c),
        v_maximum3_f16 | v_maximum3_f32 => |u, [a, b, c, ..]| u.maximum(u.maximum(a, b), c),
        v_minimummaximum_f16 | v_minimummaximum_f32 => {
            |u, [a, b, c, ..]| u.maximum(u.minimum(a, b), c)
        }
        v_maximumminimum_f16 | v_maximumminimum_f32 => {
            |u, [a, b, c, ..]| u.minimum(u.maximum(a, b), c)
        }

        v_floor_f16 | v_floor_f32 | v_floor_f64 | s_floor_f16 | s_floor_f32 => {
            unary!(|a| a.floor())
        }
        v_ceil_f16 | v_ceil_f32 | v_ceil_f64 | s_ceil_f16 | s_ceil_f32 => unary!(|a| a.ceil()),
        v_trunc_f16 | v_trunc_f32 | v_trunc_f64 | s_trunc_f16 | s_trunc_f32 => {
            unary!(|a| a.trunc())
        }
        v_rndne_f16 | v_rndne_f32 | v_rndne_f64 | s_rndne_f16 | s_rndne_f32 => {
            unary!(|a| a.round_ties_even())
        }
        v_fract_f16 | v_fract_f32 | v_fract_f64 => |u, [a, ..]| u.fract(a),
        v_ldexp_f16 | v_ldexp_f32 | v_ldexp_f64 => |u, [a, b, ..]| u.ldexp(a, b as i32),
        v_frexp_mant_f16 | v_frexp_mant_f32 | v_frexp_mant_f64 => |_, [a, ..]| frexp(a).0,
        v_frexp_exp_i16_f16 | v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => {
            |_, [a, ..]| frexp(a).1.into()
        }

        v_rcp_f16 | v_s_rcp_f16 | v_rcp_f64 => unary!(|a| 1.0 / a),
        v_rsq_f16 | v_s_rsq_f16 | v_rsq_f64 => unary!(|a| 1.0 / a.sqrt()),
        v_sqrt_f16 | v_s_sqrt_f16 | v_sqrt_f64 => unary!(|a| a.sqrt()),
        v_exp_f16 | v_s_exp_f16 => unary!(|a| a.exp2()),
        v_log_f16 | v_s_log_f16 => unary!(|a| a.log2()),
        v_sin_f16 | v_sin_f32 => unary!(|a| sine(a)),
        v_cos_f16 | v_cos_f32 => unary!(|a| cosine(a)),
        v_trig_preop_f64 => |u, [a, b, ..]| u.trig_preop(a, b as u32),

        v_div_scale_f32 | v_div_scale_f64 => |u, [a, b, c, ..]| u.div_scale(a, b, c).0,
        v_div_fmas_f32 | v_div_fmas_f64 => |u, [a, b, c, vcc, _]| u.div_fmas(a, b, c, vcc != 0.0),
        v_div_fixup_f16 | v_div_fixup_legacy_f16 | v_div_fixup_f32 | v_div_fixup_f64 => {
            |u, [a, b, c, ..]| u.div_fixup(a, b, c)
        }

        v_cubeid_f32 => |_, [x, y, z, ..]| cube_face(x, y, z)[0],
        v_cubesc_f32 => |_, [x, y, z, ..]| cube_face(x, y, z)[1],
        v_cubetc_f32 => |_, [x, y, z, ..]| cube_face(x, y, z)[2],
        v_cubema_f32 => |_, [x, y, z, ..]| cube_face(x, y, z)[3] * 2.0,
        _ => return None,
    })
}

/// The face that a direction points at, the two coordinates on it, and the one along its axis.
#[inline(always)]
pub fn cube_face(x: f64, y: f64, z: f64) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 {
            [5.0, -x, -y, z]
        } else {
            [4.0, x, -y, z]
        }
    } else if y.abs() >= x.abs() {
        if y < 0.0 {
            [3.0, x, -z, y]
        } else {
            [2.0, x, z, y]
        }
    } else if x < 0.0 {
        [1.0, z, -y, x]
    } else {
        [0.0, -z, -y, x]
    }
}

/// Most of the work is in reading the source and rounding to the result.
fn conversion(op: Op) -> Option<Formula> {
    Some(match op {
        v_cvt_f32_i32 | v_cvt_f32_u32 | v_cvt_f64_i32 | v_cvt_f64_u32 | v_cvt_f16_i16
        | v_cvt_f16_u16 | s_cvt_f32_i32 | s_cvt_f32_u32 | v_cvt_i32_f32 | v_cvt_u32_f32
        | v_cvt_i32_f64 | v_cvt_u32_f64 | v_cvt_i16_f16 | v_cvt_u16_f16 | s_cvt_i32_f32
        | s_cvt_u32_f32 | v_cvt_pk_i16_f32 | v_cvt_pk_u16_f32 | v_cvt_pk_i16_i32
        | v_cvt_pk_u16_u32 => |_, [a, ..]| a,
        v_cvt_f16_f32 | v_cvt_f32_f16 | v_cvt_f32_f64 | v_cvt_f64_f32 | s_cvt_f16_f32
        | s_cvt_f32_f16 | s_cvt_hi_f32_f16 | v_cvt_pkrtz_f16_f32 | s_cvt_pk_rtz_f16_f32 => {
            unary!(|a| a)
        }
        v_pack_b32_f16 => |u, [a, ..]| if u.ieee { settle_nan(a, &[a]) } else { a },
        v_cvt_f32_ubyte0 => |_, [a, ..]| (a as u32).to_le_bytes()[0].into(),
        v_cvt_f32_ubyte1 => |_, [a, ..]| (a as u32).to_le_bytes()[1].into(),
        v_cvt_f32_ubyte2 => |_, [a, ..]| (a as u32).to_le_bytes()[2].into(),
        v_cvt_f32_ubyte3 => |_, [a, ..]| (a as u32).to_le_bytes()[3].into(),
        v_cvt_off_f32_i4 => |_, [a, ..]| f64::from(((a as u32) << 28) as i32 >> 28) / 16.0,
        v_cvt_flr_i32_f32 => |_, [a, ..]| a.floor(),
        v_cvt_rpi_i32_f32 => |_, [a, ..]| (a + 0.5).floor(),
        v_cvt_norm_i16_f16 | v_cvt_pknorm_i16_f16 | v_cvt_pknorm_i16_f32 => {
            |_, [a, ..]| (a.clamp(-1.0, 1.0) * 32767.0).round_ties_even()
        }
        v_cvt_norm_u16_f16 | v_cvt_pknorm_u16_f16 | v_cvt_pknorm_u16_f32 => {
            |_, [a, ..]| (a * 65535.0).round_ties_even()
        }
        v_cvt_pk_u8_f32 => |_, [a, place, word, ..]| {
            let mut bytes = (word as u32).to_le_bytes();
            bytes[place as usize % 4] = a.round_ties_even() as u8;
            u32::from_le_bytes(bytes).into()
        },
        _ => return None,
    })
}

/// Whether the op's integer source or result has a sign.
pub fn is_signed(op: Op) -> bool {
    let from_signed = matches!(
        op,
        v_cvt_f32_i32 | v_cvt_f64_i32 | v_cvt_f16_i16 | s_cvt_f32_i32 | v_cvt_pk_i16_i32
    );
    let to_signed = matches!(
        op,
        v_cvt_i32_f32 | v_cvt_i32_f64 | v_cvt_i16_f16 | s_cvt_i32_f32 | v_cvt_pk_i16_f32
    );
    let rounded = matches!(op, v_cvt_flr_i32_f32 | v_cvt_rpi_i32_f32);
    let normalised = matches!(
        op,
        v_cvt_norm_i16_f16 | v_cvt_pknorm_i16_f16 | v_cvt_pknorm_i16_f32
    );
    let scaled = matches!(op, v_ldexp_f16 | v_ldexp_f32 | v_ldexp_f64);
    let split = matches!(
        op,
        v_frexp_exp_i16_f16 | v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64
    );
    from_signed || to_signed || rounded || normalised || scaled || split
}

/// The format of the halves, if the op converts each of two sources into one half of its result.
pub fn packs_into(op: Op) -> Option<Number> {
    match op {
        v_cvt_pkrtz_f16_f32 | s_cvt_pk_rtz_f16_f32 | v_pack_b32_f16 => Some(Number::Float(F16)),
        v_cvt_pknorm_i16_f16 | v_cvt_pknorm_u16_f16 | v_cvt_pknorm_i16_f32
        | v_cvt_pknorm_u16_f32 | v_cvt_pk_i16_f32 | v_cvt_pk_u16_f32 | v_cvt_pk_i16_i32
        | v_cvt_pk_u16_u32 => Some(Number::Integer {
            bits: 16,
            signed: is_signed(op),
        }),
        _ => None,
    }
}
