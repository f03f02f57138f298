//! Random programs that multiply, copy and change matrices in loops and branches, against the
//! interpreter.
//!
//! They are in RADV's form, which every target takes. The factors are small integers, so no sum
//! depends on its order.

use super::configs;
use crate::{options, run, words};
use shc::{Binding, Compiler, Config, Input};
use shc_nir::*;

const FACTORS: u32 = 4;
/// The bytes of one lane's factor, and the room for its sum.
const LANE_BYTES: u32 = 32;

struct Generator {
    builder: Builder,
    random: fastrand::Rng,
    factor: Type,
    sum: Type,
    sums: Vec<Value>,
    lane: Value,
    buffers: [Value; 2],
}

fn whole(alignment: u32) -> Attrs {
    Attrs::Memory(Memory::aligned(alignment))
}

impl Generator {
    fn with(&mut self, op: Op, value: Value, constant: u32) -> Value {
        let constant = self.builder.constant(32, constant.into());
        self.builder.alu(op, &[value, constant])
    }

    fn offset(&mut self, lane: Value, first: u32) -> Value {
        let index = self.with(Op::Iadd, lane, first);
        self.with(Op::Imul, index, LANE_BYTES)
    }

    fn load_factor(&mut self) -> Value {
        let (line, first) = (
            self.with(Op::Iand, self.lane, 15),
            16 * self.random.u32(..FACTORS),
        );
        let args = [self.buffers[0], self.offset(line, first)];
        self.builder
            .inst(Op::LoadSsbo, self.factor, &args, whole(16))
    }

    fn any_sum(&mut self) -> Value {
        self.sums[self.random.usize(..self.sums.len())]
    }

    fn read(&mut self, register: Value) -> Value {
        self.builder
            .inst(Op::LoadReg, self.sum, &[register], whole(1))
    }

    fn write(&mut self, register: Value, value: Value) {
        self.builder
            .inst(Op::StoreReg, Type::VOID, &[value, register], whole(1));
    }

    /// A small number in each lane, as an element of a sum.
    fn element(&mut self) -> Value {
        let mask = self.random.u32(..8);
        let number = self.with(Op::Iand, self.lane, mask);
        match self.factor.bits {
            // Near enough to the limit to be clamped.
            8 => self.with(
                Op::Iadd,
                number,
                [0, 0x7fff_8000, 0x8000_8000][mask as usize % 3],
            ),
            _ => self.builder.convert(Op::U2f, self.sum.bits, number),
        }
    }

    fn product(&mut self, from: Value, to: Value) {
        let mut product = Product::default();
        if self.factor.bits == 8 {
            product.signed = [0; 2].map(|_| self.random.u8(..4) > 0);
            product.saturates = self.random.u8(..4) == 0;
        }
        let args = [self.load_factor(), self.load_factor(), self.read(from)];
        let sum = self
            .builder
            .inst(Op::CmatMuladdAmd, self.sum, &args, Attrs::Product(product));
        self.write(to, sum);
    }

    fn statement(&mut self, has_all_lanes: bool) {
        let (one, other, may_nest) = (self.any_sum(), self.any_sum(), self.builder.depth() < 2);
        match self.random.u8(..12) {
            0 | 1 if may_nest && has_all_lanes => self.repeat(),
            2 | 3 if may_nest => {
                // The last is true in every lane or in none, but the compiler cannot know that.
                let (lanes, kind) = (self.with(Op::Iand, self.lane, 5), self.random.usize(..3));
                let (uniform, hidden) = (self.trips(), self.hidden_trips());
                let condition = self.with(Op::Ieq, [lanes, uniform, hidden][kind], [1, 2, 2][kind]);
                self.builder.begin_if(condition);
                self.statements(has_all_lanes && kind > 0);
                self.builder.begin_else();
                self.statements(has_all_lanes && kind > 0);
                self.builder.end();
            }
            4 => {
                let values = [self.read(one), self.read(other)];
                self.write(one, values[1]);
                self.write(other, values[0]);
            }
            5 if has_all_lanes => self.product(other, one),
            6..11 if has_all_lanes => {
                (0..self.random.usize(1..4)).for_each(|_| self.product(one, one))
            }
            _ => {
                let old = self.read(one);
                let mut elements: Vec<_> = (0..self.sum.components)
                    .map(|at| self.builder.channel(old, at))
                    .collect();
                let at = self.random.usize(..elements.len());
                elements[at] = self.element();
                let new = self.builder.vector(&elements);
                self.write(one, new);
            }
        }
    }

    fn statements(&mut self, has_all_lanes: bool) {
        (0..self.random.usize(..4)).for_each(|_| self.statement(has_all_lanes));
    }

    /// One of the counts that follow the factors, at an offset that may be a lane's own.
    fn load_count(&mut self, lane: Value) -> Value {
        let first = 16 * FACTORS + 64 * self.random.u32(..4);
        let args = [self.buffers[0], self.offset(lane, first)];
        self.builder.inst(Op::LoadSsbo, Type::B32, &args, whole(4))
    }

    fn trips(&mut self) -> Value {
        let zero = self.builder.constant(32, 0);
        self.load_count(zero)
    }

    fn hidden_trips(&mut self) -> Value {
        self.load_count(self.lane)
    }

    fn repeat(&mut self) {
        let counter = self.builder.inst(
            Op::DeclReg,
            Type::B32,
            &[],
            Attrs::Register {
                ty: Type::B32,
                length: 0,
            },
        );
        let trips = if self.random.u8(..4) == 0 {
            self.hidden_trips()
        } else {
            self.trips()
        };
        self.write(counter, trips);
        let repeated = self.builder.begin_loop();
        let left = self
            .builder
            .inst(Op::LoadReg, Type::B32, &[counter], whole(1));
        let is_done = self.with(Op::Ieq, left, 0);
        self.builder.begin_if(is_done);
        self.builder.jump(Jump::Break(repeated));
        self.builder.begin_else();
        self.builder.end();
        let left = self.with(Op::Isub, left, 1);
        self.write(counter, left);
        self.statements(true);
        if self.builder.depth() == 1 && self.random.bool() {
            self.sums
                .clone()
                .into_iter()
                .for_each(|sum| self.product(sum, sum));
        }
        self.builder.end();
    }
}

/// The shader's text, its input, and the dwords of its output.
fn generate(seed: u64, Config { wave_size, .. }: Config, count: u32) -> (String, Vec<u32>, usize) {
    let (mut builder, mut random) = (Builder::new(), fastrand::Rng::with_seed(seed));
    let (factor_bits, sum_bits) = [(16, 32), (16, 16), (8, 32)][random.usize(..3)];
    let factor = Type::vector(factor_bits, 16);
    let sum = Type::vector(
        sum_bits,
        (sum_elements(wave_size) * 32 / u32::from(sum_bits)) as u8,
    );
    let (zero, lane) = (
        builder.constant(32, 0),
        builder.inst(Op::LoadSubgroupInvocation, Type::B32, &[], Attrs::None),
    );
    let buffers = [0, 1].map(|binding| {
        builder.inst(
            Op::VulkanResourceIndex,
            Type::B32,
            &[zero],
            Attrs::Resource { set: 0, binding },
        )
    });
    let declare = |_| {
        builder.inst(
            Op::DeclReg,
            Type::B32,
            &[],
            Attrs::Register { ty: sum, length: 0 },
        )
    };
    let sums: Vec<_> = (0..count).map(declare).collect();
    let mut this = Generator {
        builder,
        random: random.fork(),
        factor,
        sum,
        sums: sums.clone(),
        lane,
        buffers,
    };
    let place = |this: &mut Generator, index: u32| this.offset(lane, index * wave_size);
    for (&register, index) in sums.iter().zip(0..) {
        let first = match random.u8(..4) {
            0 => {
                let args = [buffers[1], place(&mut this, index)];
                this.builder.inst(Op::LoadSsbo, sum, &args, whole(16))
            }
            kind => {
                let element = match kind {
                    1 => this.element(),
                    _ => this.builder.constant(
                        sum_bits,
                        [0, 0x4900 << (sum_bits - 16)][usize::from(kind % 2)],
                    ),
                };
                this.builder.vector(&vec![element; sum.components.into()])
            }
        };
        this.write(register, first);
    }
    this.repeat();
    (0..6).for_each(|_| this.statement(true));
    for (&register, index) in sums.iter().zip(0..) {
        // What lies between two halves is unspecified.
        let memory = Memory {
            write_mask: if sum_bits == 16 { 0x5555 } else { u16::MAX },
            ..Memory::aligned(16)
        };
        let args = [this.read(register), buffers[1], place(&mut this, index)];
        this.builder
            .inst(Op::StoreSsbo, Type::VOID, &args, Attrs::Memory(memory));
    }
    let bindings = [0, 1]
        .map(|binding| Binding {
            set: 0,
            binding,
            count: 1,
        })
        .to_vec();
    let mut info = Info::compute([wave_size, 1, 1]);
    info.bindings = bindings;
    let shader = Shader::new(info, this.builder.finish());

    let mut half = || u32::from(half::f16::from_f32(random.i8(-2..=2).into()).to_bits());
    let mut input: Vec<u32> = (0..16 * FACTORS * LANE_BYTES / 4)
        .map(|_| half() | half() << 16)
        .collect();
    if factor_bits == 8 {
        input.fill_with(|| random.u32(..));
    }
    input.extend(
        [2, 1, 2, 0]
            .into_iter()
            .flat_map(|trips| [trips; 64 * LANE_BYTES as usize / 4]),
    );
    (
        shader.to_string(),
        input,
        (count * wave_size * LANE_BYTES / 4) as usize,
    )
}

/// Gives the AGPRs and the scratch memory that the program took.
fn check(seed: u64, config: Config, count: u32, max_vgprs: Option<u32>) -> (u32, u32) {
    let (text, input, size) = generate(seed, config, count);
    let case = format!("seed {seed}, {config}, {count} sums, {max_vgprs:?} VGPRs");
    let shader = parse(&text)
        .unwrap_or_else(|error| panic!("{case}: {error}"))
        .remove(0);
    let mut buffers = [
        input.iter().flat_map(|word| word.to_le_bytes()).collect(),
        vec![0; 4 * size],
    ];
    let bound = |index| BoundBuffer {
        set: 0,
        binding: index,
        buffer: index as usize,
        offset: 0,
        size: u32::MAX,
    };
    let dispatch = Dispatch {
        wave_size: config.wave_size,
        bindings: vec![bound(0), bound(1)],
        ..Dispatch::default()
    };
    interpret(&shader, &dispatch, &mut buffers).unwrap_or_else(|error| panic!("{case}: {error}"));

    let mut options = options(config);
    (options.max_vgprs, options.always_compact, options.optimize) =
        (max_vgprs, seed % 7 == 3, seed % 11 != 5);
    let binary = Compiler::new()
        .compile(Input::Nir(&shader), &options)
        .unwrap_or_else(|error| panic!("{case}: {error}"));
    let [_, found] = run(&binary, 1, [&input, &vec![0; size]]);
    assert!(found == words(&buffers[1]), "{case}");
    (binary.statistics.agprs, binary.statistics.scratch)
}

fn seeds(usually: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("SHC_FULL").is_some() {
        25 * usually
    } else {
        usually
    }
}

#[test]
fn programs_agree_with_the_interpreter() {
    for (seed, config) in seeds(60).zip(configs().collect::<Vec<_>>().into_iter().cycle()) {
        check(
            seed,
            config,
            [1, 3, 8][seed as usize % 3],
            [None, Some(40)][seed as usize / 5 % 2],
        );
    }
}

#[test]
fn accumulators_and_spills_share_the_agprs() {
    let used: Vec<_> = seeds(24)
        .map(|seed| check(seed, super::MFMA, 12, Some(24 + 8 * (seed as u32 % 3))))
        .collect();
    assert!(
        used.iter()
            .all(|&(agprs, scratch)| agprs > 0 && scratch == 0),
        "{used:?}"
    );
}

#[test]
fn what_neither_file_holds_goes_to_scratch() {
    let used: Vec<_> = seeds(4)
        .map(|seed| check(seed, super::MFMA, 90, Some(64)))
        .collect();
    assert!(
        used.iter()
            .any(|&(agprs, scratch)| agprs > 250 && scratch > 0),
        "{used:?}"
    );
}
