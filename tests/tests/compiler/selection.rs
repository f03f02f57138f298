//! Each rule of instruction selection and each peephole: it fires, and the result is the
//! interpreter's.

use crate::{compile, run, words};
use pretty_assertions::assert_eq;
use shc::{Config, Target};
use std::fmt::Write;

const LANES: usize = 64;

/// What the buffer holds. Sums and products of the floats are exact, so rounding once or twice
/// makes no difference.
#[derive(Clone, Copy)]
enum Data {
    Bits,
    Floats,
    Halves,
    /// With NaNs, infinities, denormals and both zeros.
    OddFloats,
}
use Data::*;

impl Data {
    fn words(self) -> Vec<u32> {
        let mut random = fastrand::Rng::with_seed(self as u64);
        let mut small = || [-1.0, 1.0][random.usize(..2)] * f32::from(random.u8(1..12)) / 4.0;
        let half = |value: f32| u32::from(half::f16::from_f32(value).to_bits());
        let edges = [
            0,
            1,
            u32::MAX,
            1 << 31,
            0x7fc0_0000,
            0x7f80_0000,
            0xff80_0000,
            0x3f80_0000,
            0x80ff_7f80,
            5,
            0xbf00_0000,
        ];
        let word = |index: usize| match self {
            Bits if index % 3 == 1 => fastrand::Rng::with_seed(index as u64).u32(..),
            Bits | OddFloats => edges[index * index / 7 % edges.len()],
            Floats => small().to_bits(),
            Halves => half(small()) | half(small()) << 16,
        };
        (0..4 * LANES).map(word).collect()
    }
}

/// Statements, separated by `;`, are `BITS NAME = OP ARGS` or lines of NIR with `$NAME` for values.
/// `a`, `b` and `c` differ by lane, `u` and `w` do not, and a number is a constant of 32 bits. The
/// last statement's value is stored.
fn shader(header: &str, body: &str) -> String {
    let mut text = format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {LANES}, 1, 1\n{header}\nimpl main {{\nblock b0:\n"
    );
    let access = "(access=readonly|reorderable, align_mul=4, align_offset=0)";
    let start = format!(
        "32 lane = @load_local_invocation_index; 32 at = ishl $lane, $4;
        32 in = @vulkan_resource_index ($0) (desc_set=0, binding=0, desc_type=SSBO);
        32 out = @vulkan_resource_index ($0) (desc_set=0, binding=1, desc_type=SSBO);
        32 at1 = iadd $at, $4; 32 at2 = iadd $at, $8; 32 place = ishl $lane, $2;
        32 a = @load_ssbo ($in, $at) {access}; 32 b = @load_ssbo ($in, $at1) {access};
        32 c = @load_ssbo ($in, $at2) {access}; 32 u = @load_ssbo ($in, $16) {access};
        32 w = @load_ssbo ($in, $28) {access}"
    );
    let mut names: Vec<String> = Vec::new();
    let store = "@store_ssbo ($last, $out, $place) (wrmask=x, align_mul=4, align_offset=0)";
    let mut last = 0;
    for statement in start
        .split(';')
        .chain(body.split(';'))
        .chain([store])
        .map(str::trim)
    {
        let (target, rest) = statement
            .split_once(" = ")
            .map_or((None, statement), |(target, rest)| {
                (target.split_once(' '), rest)
            });
        let mut line = String::new();
        for (index, piece) in rest.split('$').enumerate() {
            let (name, after) = piece.split_at(if index == 0 {
                0
            } else {
                piece.find([',', ')']).unwrap_or(piece.len())
            });
            let constant = name
                .parse::<i64>()
                .map(|number| number as u32)
                .or(name.parse::<f32>().map(f32::to_bits));
            if let Ok(bits) = constant {
                writeln!(text, "32 %{} = load_const ({bits:#010x})", names.len()).unwrap();
                names.push(name.into());
            }
            let number = if name == "last" {
                Some(last)
            } else {
                names.iter().rposition(|known| known == name)
            };
            number
                .into_iter()
                .for_each(|number| write!(line, "%{number}").unwrap());
            line += after;
        }
        if let Some((bits, name)) = target {
            (line, last) = (format!("{bits} %{} = {line}", names.len()), names.len());
            names.push(name.into());
        }
        writeln!(text, "{line}").unwrap();
    }
    text + "}\n"
}

/// Runs the shader in every configuration, and gives the assembly of each.
fn execute(text: &str, data: Data) -> Vec<(Config, String)> {
    let (input, shader) = (
        data.words(),
        shc::parse_nir(text)
            .unwrap_or_else(|fault| panic!("{}", fault.render("rule", text)))
            .remove(0),
    );
    let check = |config: Config| {
        let bind = |buffer| shc_nir::BoundBuffer {
            set: 0,
            binding: buffer as u32,
            buffer,
            offset: 0,
            size: u32::MAX,
        };
        let dispatch = shc_nir::Dispatch {
            wave_size: config.wave_size,
            groups: [1; 3],
            bindings: vec![bind(0), bind(1)],
            ..Default::default()
        };
        let mut buffers = vec![
            input.iter().flat_map(|word| word.to_le_bytes()).collect(),
            vec![0; 4 * LANES],
        ];
        shc_nir::interpret(&shader, &dispatch, &mut buffers).unwrap();
        let binary = compile(text, config);
        let [_, found] = run(&binary, 1, [&input, &[0; LANES]]);
        assert_eq!(found, words(&buffers[1]), "{config}\n{}", binary.assembly());
        (config, binary.assembly())
    };
    Config::ALL.into_iter().map(check).collect()
}

const LOW: &str = "16 l = unpack_32_2x16_split_x $a; 16 h = unpack_32_2x16_split_y $b";

/// The target, what its assembly must have, the data and the statements.
fn rules() -> Vec<(Target, &'static str, Data, String)> {
    use Target::*;
    let halves = |rest: &str| format!("{LOW}; {rest}");
    let plain = |body: &str| body.to_owned();
    vec![
        (
            Gfx1010,
            "v_add3_u32",
            Bits,
            plain("32 x = iadd $a, $b; 32 y = iadd $x, $c"),
        ),
        (
            Gfx900,
            "v_lshl_add_u32",
            Bits,
            plain("32 x = ishl $a, $b; 32 y = iadd $x, $c"),
        ),
        (
            Gfx900,
            "v_add_lshl_u32",
            Bits,
            plain("32 x = iadd $a, $b; 32 y = ishl $x, $c"),
        ),
        (
            Gfx900,
            "v_and_or_b32",
            Bits,
            plain("32 x = iand $a, $b; 32 y = ior $x, $c"),
        ),
        (
            Gfx900,
            "v_lshl_or_b32",
            Bits,
            plain("32 x = ishl $a, $b; 32 y = ior $x, $c"),
        ),
        (
            Gfx900,
            "v_or3_b32",
            Bits,
            plain("32 x = ior $a, $b; 32 y = ior $x, $c"),
        ),
        (
            Gfx1010,
            "v_xor3_b32",
            Bits,
            plain("32 x = ixor $a, $b; 32 y = ixor $x, $c"),
        ),
        (
            Gfx900,
            "v_xad_u32",
            Bits,
            plain("32 x = ixor $a, $b; 32 y = iadd $x, $c"),
        ),
        (
            Gfx900,
            "v_min3_i32",
            Bits,
            plain("32 x = imin $a, $b; 32 y = imin $x, $c"),
        ),
        (
            Gfx900,
            "v_max3_u32",
            Bits,
            plain("32 x = umax $a, $b; 32 y = umax $x, $c"),
        ),
        (
            Gfx900,
            "v_mad_u32_u24",
            Bits,
            plain("32 x = umul24 $a, $b; 32 y = iadd $x, $c"),
        ),
        (
            Gfx900,
            "v_mad_u64_u32",
            Bits,
            plain("32 x = imul $a, $b; 32 y = iadd $x, $c; 32 z = imul $a, $u; 32 s = iadd $y, $z"),
        ),
        (
            Gfx1100,
            "v_mad_u64_u32",
            Bits,
            plain("32 x = imul $a, $b; 32 y = iadd $x, $-3"),
        ),
        (
            Gfx900,
            "v_med3_i32",
            Bits,
            plain("32 x = imax $a, $-3; 32 y = imin $x, $7"),
        ),
        (
            Gfx900,
            "v_med3_u32",
            Bits,
            plain("32 x = umin $a, $9; 32 y = umax $x, $2"),
        ),
        (
            Gfx900,
            "s_lshl2_add_u32",
            Bits,
            plain("32 x = ishl $u, $2; 32 y = iadd $x, $w"),
        ),
        (
            Gfx900,
            "v_addc_co_u32",
            Bits,
            plain("1 t = ult $a, $b; 32 x = b2i32 $t; 32 y = iadd $c, $x"),
        ),
        (
            Gfx900,
            "v_addc_co_u32",
            Bits,
            plain("1 t = ult $a, $b; 32 x = iadd $c, $1; 32 y = bcsel $t, $x, $c"),
        ),
        (
            Gfx900,
            "s_addc_u32",
            Bits,
            plain("1 t = ult $w, $u; 32 x = iadd $u, $1; 32 y = bcsel $t, $x, $u"),
        ),
        (
            Gfx900,
            "src0_sel:BYTE_1",
            Bits,
            plain("32 x = ubfe $a, $8, $8; 32 y = isub $x, $b"),
        ),
        (
            Gfx1010,
            "sext(",
            Bits,
            plain("32 x = ishr $a, $16; 32 y = imin $b, $x"),
        ),
        (
            Gfx1100,
            "v_cvt_f32_ubyte3",
            Bits,
            plain("32 x = ushr $a, $24; 32 y = u2f32 $x"),
        ),
        (
            Gfx900,
            "s_bcnt1_i32_b64",
            Bits,
            plain("32 x = @reduce ($u) (reduction_op=iadd, cluster_size=0)"),
        ),
        (
            Gfx900,
            "v_mbcnt_hi",
            Bits,
            plain("32 x = @inclusive_scan ($u) (reduction_op=iadd)"),
        ),
        (
            Gfx900,
            "v_mad_f32",
            Floats,
            plain("32 x = fmul $a, $b; 32 y = fsub $x, $c"),
        ),
        (
            Gfx1100,
            "v_fmaak_f32",
            Floats,
            plain("32 x = fmul $a, $b; 32 y = fadd $x, $12.5"),
        ),
        (
            Gfx900,
            "v_madmk_f32",
            Floats,
            plain("32 x = fmul $a, $12.5; 32 y = fadd $x, $c"),
        ),
        (
            Gfx900,
            "-|v",
            Floats,
            plain("32 x = fabs $a; 32 y = fneg $x; 32 z = fmin $y, $b"),
        ),
        (
            Gfx900,
            "clamp",
            Floats,
            plain("32 x = fadd $a, $b; 32 y = fsat $x"),
        ),
        (
            Gfx900,
            "div:2",
            Floats,
            plain("32 x = fmul $a, $b; 32 y = ffloor $x; 32 s = fadd $y, $c; 32 z = fmul $s, $0.5"),
        ),
        (
            Gfx900,
            "v_max3_f32",
            Floats,
            plain("32 x = fmax $a, $b; 32 y = fmax $x, $c"),
        ),
        (
            Gfx900,
            "v_med3_f32",
            OddFloats,
            plain("32 x = fmax $a, $0.5; 32 y = fmin $x, $2.0"),
        ),
        (
            Gfx1200,
            "s_mul_f32",
            Floats,
            plain("32 x = fmul $u, $w; 32 y = fadd $x, $u; 32 z = f2i32 $y"),
        ),
        (
            Gfx1200,
            "s_cmp_",
            Floats,
            plain("1 t = flt $u, $w; 32 y = bcsel $t, $7, $u"),
        ),
        (
            Gfx1010,
            "v_fma_mix_f32",
            Halves,
            halves("32 x = f2f32 $l; 32 y = f2f32 $h; 32 z = fsub $x, $y"),
        ),
        (
            Gfx1100,
            "v_fma_mix_f32",
            Halves,
            halves("32 x = f2f32 $l; 32 y = f2f32 $h; 32 z = fmul $x, $y"),
        ),
        (
            Gfx1010,
            "v_fma_mixhi_f16",
            Floats,
            plain(
                "32 x = fmul $a, $b; 32 y = fmul $a, $c; 16 l = f2f16 $x; 16 h = f2f16 $y; 32 z = pack_32_2x16_split $l, $h",
            ),
        ),
        (
            Gfx900,
            "dst_sel:WORD_1",
            Floats,
            plain("16 l = f2f16 $a; 16 h = f2f16 $b; 32 z = pack_32_2x16_split $l, $h"),
        ),
        (
            Gfx1100,
            ".h, v",
            Floats,
            plain("16 l = f2f16 $a; 16 h = f2f16 $b; 32 z = pack_32_2x16_split $l, $h"),
        ),
        (
            Gfx900,
            "sel:WORD_1",
            Halves,
            halves("16 x = fmin $l, $h; 32 y = u2u32 $x"),
        ),
        (
            Gfx1200,
            ".h",
            Halves,
            halves("16 x = fmin $l, $h; 32 y = u2u32 $x"),
        ),
        (
            Gfx1100,
            "v_dual_",
            Floats,
            plain("32 x = fmul! $a, $b; 32 y = fadd $c, $u; 32 z = fmin $x, $y"),
        ),
        (
            Gfx900,
            "v_cmpx_",
            Bits,
            plain(
                "1 t = ult $a, $b; if $t, {; block b1:; @store_ssbo ($a, $in, $at) (wrmask=x, align_mul=4, align_offset=0); } else {; block b2:; }; block b3:; 32 x = mov $c",
            ),
        ),
    ]
}

#[test]
fn every_rule_fires_and_is_right() {
    for (target, wanted, data, body) in rules() {
        let listings = execute(&shader("", &body).replace(", {", " {"), data);
        let (_, assembly) = listings
            .iter()
            .find(|(config, _)| config.target == target)
            .unwrap();
        assert!(
            assembly.contains(wanted),
            "`{body}` has no {wanted} on {target}:\n{assembly}"
        );
    }
}

#[test]
fn float_controls_hold_the_rules_back() {
    let controls = |bits: u32| format!("float_controls_execution_mode: {bits:#010x}");
    let (keeps_denormals, keeps_special_values) = (controls(1 << 10), controls(0x1ff));
    let cases = [
        (
            String::new(),
            "32 x = fmul! $a, $b; 32 y = fadd! $x, $c",
            &["v_mad_f32", "v_fma", "v_mac"][..],
        ),
        (
            String::new(),
            "32 x = fmul! $a, $b; 16 h = f2f16! $x; 32 y = u2u32 $h",
            &["mixlo"],
        ),
        (
            keeps_denormals,
            "32 x = fmin $a, $b; 32 y = fmul $x, $4.0",
            &["mul:4"],
        ),
        (
            keeps_special_values.clone(),
            "32 x = fmin $a, $b; 32 y = fmul $x, $4.0",
            &["mul:4"],
        ),
        (
            keeps_special_values,
            "32 x = fmin $a, $2.0; 32 y = fmax $x, $0.5",
            &["med3"],
        ),
    ];
    for (header, body, unwanted) in cases {
        // Which NaN comes out is not specified.
        let body = format!("{body}; 1 odd = fneu! $y, $y; 32 z = bcsel $odd, $7, $y");
        let data = if body.contains("f2f16") {
            Floats
        } else {
            OddFloats
        };
        for (config, assembly) in execute(&shader(&header, &body), data) {
            assert!(
                !unwanted.iter().any(|text| assembly.contains(text)),
                "`{body}` on {config}:\n{assembly}"
            );
        }
    }
}
