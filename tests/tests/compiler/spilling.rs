//! Spill code stays in proportion to the shader, and what can be computed again is not spilled.

use crate::{options, run};
use pretty_assertions::assert_eq;
use shc::{Compiler, Config, Error, Input, Options, Statistics, Target};
use std::fmt::Write;

const LANES: u32 = 64;
const ALIGNED: &str = "align_mul=4, align_offset=0";

/// Writes NIR text whose values and blocks are numbered as they come.
struct Shader {
    text: String,
    values: u32,
    blocks: u32,
    lane: String,
}

impl Shader {
    fn new() -> Self {
        let text = format!(
            "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {LANES}, 1, 1\nimpl main {{\nblock b0:\n"
        );
        let mut shader = Self {
            text,
            values: 0,
            blocks: 1,
            lane: String::new(),
        };
        shader.lane = shader.value(32, "@load_local_invocation_index".into());
        shader
    }

    fn value(&mut self, bits: u8, made_by: String) -> String {
        self.values += 1;
        writeln!(self.text, "{bits} %{} = {made_by}", self.values).unwrap();
        format!("%{}", self.values)
    }

    fn constant(&mut self, value: u32) -> String {
        self.value(32, format!("load_const ({value:#010x})"))
    }

    fn with_constant(&mut self, bits: u8, op: &str, value: &str, constant: u32) -> String {
        let constant = self.constant(constant);
        self.value(bits, format!("{op} {value}, {constant}"))
    }

    /// Writes a line that opens or closes a construct, and starts the block after it.
    fn mark(&mut self, line: &str) {
        writeln!(self.text, "{line}\nblock b{}:", self.blocks).unwrap();
        self.blocks += 1;
    }

    /// The buffer, and the offset of this lane's word in a row of it.
    fn place(&mut self, binding: u32, row: u32) -> String {
        let zero = self.constant(0);
        let index = format!(
            "@vulkan_resource_index ({zero}) (desc_set=0, binding={binding}, desc_type=SSBO)"
        );
        let buffer = self.value(32, index);
        let offset = self.with_constant(32, "imul", &self.lane.clone(), 4);
        format!(
            "{buffer}, {}",
            self.with_constant(32, "iadd", &offset, 4 * LANES * row)
        )
    }

    fn load(&mut self, binding: u32, row: u32) -> String {
        let place = self.place(binding, row);
        self.value(
            32,
            format!("@load_ssbo ({place}) (access=volatile, {ALIGNED})"),
        )
    }

    fn store(&mut self, binding: u32, row: u32, value: &str) {
        let place = self.place(binding, row);
        writeln!(
            self.text,
            "@store_ssbo ({value}, {place}) (wrmask=x, {ALIGNED})"
        )
        .unwrap();
    }

    fn variable(&mut self) -> String {
        self.value(
            32,
            "@decl_reg (num_components=1, num_array_elems=0, bit_size=32, divergent=1)".into(),
        )
    }

    fn write(&mut self, variable: &str, value: &str) {
        writeln!(
            self.text,
            "@store_reg ({value}, {variable}) (base=0, wrmask=x)"
        )
        .unwrap();
    }

    fn read(&mut self, variable: &str) -> String {
        self.value(32, format!("@load_reg ({variable}) (base=0)"))
    }

    fn compile(&self, options: &Options) -> Result<shc::Binary, Error> {
        Compiler::new().compile(Input::NirText(&format!("{}}}\n", self.text)), options)
    }
}

/// Each row is a variable. Lane N adds row N to row N in the Nth arm of an else-if chain, whose
/// joins have N²/2 phis.
fn run_chain(arms: u32, options: &Options) -> Statistics {
    let mut shader = Shader::new();
    let variables: Vec<String> = (0..arms).map(|_| shader.variable()).collect();
    for (row, variable) in (0..).zip(&variables) {
        let value = shader.load(0, row);
        shader.write(variable, &value);
    }
    for (row, variable) in (0..).zip(&variables) {
        let is_chosen = shader.with_constant(1, "ieq", &shader.lane.clone(), row);
        shader.mark(&format!("if {is_chosen} {{"));
        let [old, again] = [shader.read(variable), shader.load(0, row)];
        let sum = shader.value(32, format!("iadd {old}, {again}"));
        shader.write(variable, &sum);
        shader.mark("} else {");
    }
    (0..arms).for_each(|_| shader.mark("}"));
    for (row, variable) in (0..).zip(&variables) {
        let value = shader.read(variable);
        shader.store(0, row, &value);
    }
    let binary = shader.compile(options).unwrap();
    let words: Vec<u32> = (1..=arms * LANES).collect();
    let expected = (0..).zip(&words).map(|(at, word)| {
        if at / LANES == at % LANES {
            2 * word
        } else {
            *word
        }
    });
    assert!(
        run(&binary, 1, [&words])[0].iter().copied().eq(expected),
        "{}",
        options.config
    );
    binary.statistics
}

#[test]
fn a_spilled_variable_has_one_slot_and_costs_nothing_at_joins() {
    for config in [
        Config::new(Target::Gfx900, 64).unwrap(),
        Config::new(Target::Gfx1200, 32).unwrap(),
    ] {
        let mut options = options(config);
        options.max_vgprs = Some(16);
        let [small, large] = [30, 120].map(|arms| run_chain(arms, &options));
        assert!((100..=125).contains(&large.spilled_vgprs), "{large:?}");
        assert!(
            large.instructions < 6 * small.instructions,
            "{small:?} {large:?}"
        );
    }
}

#[test]
fn compares_are_repeated_in_place_of_spills() {
    const COMPARES: u32 = 40;
    let mut shader = Shader::new();
    let key = shader.load(0, 0);
    let conditions: Vec<String> = (0..COMPARES)
        .map(|bound| shader.with_constant(1, "ult", &key, bound + 1))
        .collect();
    // Each condition guards one store in each of two rounds, so all are live between the rounds.
    for (row, condition) in (1..).zip(conditions.iter().chain(&conditions)) {
        shader.mark(&format!("if {condition} {{"));
        shader.store(0, row, &key);
        shader.mark("} else {");
        shader.mark("}");
    }
    shader.store(0, 0, &key);
    let mut words = vec![999; (LANES * (2 * COMPARES + 1)) as usize];
    words.splice(..LANES as usize, (0..LANES).rev());
    let expected: Vec<u32> = (0..words.len() as u32)
        .map(|at| (at / LANES, LANES - 1 - at % LANES))
        .map(|(row, key)| {
            if row == 0 || key <= (row - 1) % COMPARES {
                key
            } else {
                999
            }
        })
        .collect();
    for config in Config::ALL {
        let mut options = options(config);
        options.max_sgprs = Some(24);
        let binary = shader.compile(&options).unwrap();
        assert_eq!(binary.statistics.spilled_sgprs, 0, "{config}");
        assert_eq!(run(&binary, 1, [&words])[0], expected, "{config}");
    }
}

#[test]
fn descriptors_are_loaded_again_in_place_of_spills() {
    const BUFFERS: usize = 8;
    let mut shader = Shader::new();
    for binding in 0..BUFFERS as u32 {
        let word = shader.load(binding, 0);
        let is_odd = shader.with_constant(32, "iand", &word, 1);
        let is_odd = shader.with_constant(1, "ine", &is_odd, 0);
        shader.mark(&format!("if {is_odd} {{"));
        let marked = shader.with_constant(32, "iadd", &word, 100 * (binding + 1));
        shader.store(binding, 0, &marked);
        shader.mark("} else {");
        shader.mark("}");
    }
    let words: Vec<u32> = (0..LANES).collect();
    for config in Config::ALL {
        let mut options = options(config);
        options.max_sgprs = Some(28);
        let binary = shader.compile(&options).unwrap();
        assert_eq!(binary.statistics.spilled_sgprs, 0, "{config}");
        for (added, found) in (100..)
            .step_by(100)
            .zip(run(&binary, 1, [&words[..]; BUFFERS]))
        {
            assert!(
                found
                    .into_iter()
                    .eq(words.iter().map(|word| word + word % 2 * added)),
                "{config}"
            );
        }
    }
}

#[test]
fn a_launch_argument_is_spilled_only_once_scratch_is_set_up() {
    let text = "target: gfx900
    after_pass: exec
    args: scratch=s[0:1] set0=s2 scratch_offset=s3 local_x=v0
    bindings: 0:0[1]
    BB0:
        s1: %low:s[0], s1: %high:s[1], s1: %set:s[2], s1: %offset:s[3], v1: %lane:v[0] = p_startpgm
        s1: %carry:scc = p_init_scratch %low, %high, %offset
    ";
    let mut text = text.to_owned();
    (0..100).for_each(|index| {
        writeln!(
            text,
            "%n{index} = s_mul_i32 %offset, 0\n%m{index} = s_add_u32 %n{index}, {index}"
        )
        .unwrap()
    });
    text += "s1: %sum0 = p_parallelcopy 0\n";
    (0..100).for_each(|index| {
        writeln!(text, "%sum{} = s_add_u32 %sum{index}, %m{index}", index + 1).unwrap()
    });
    text += "s2: %address = p_create_vector %set, 0xffff8000
        %buffer = s_load_dwordx4 %address, off
        %word = v_mov_b32 %sum100
        buffer_store_dword off, %buffer, 0, %word";
    let mut options = options(Config::new(Target::Gfx900, 64).unwrap());
    (options.max_vgprs, options.max_sgprs) = (Some(2), Some(16));
    options.skip.push("schedule".into());
    let binary = Compiler::new()
        .compile(Input::MachineText(&text), &options)
        .unwrap();
    assert!(binary.statistics.scratch > 0);
    assert_eq!(run(&binary, 1, [&[0]])[0], [(0..100).sum()]);
}

/// Each value needs a phi with an operand for each exit.
#[test]
fn many_values_that_leave_by_many_exits_are_refused_by_name() {
    const COUNT: u32 = 4100;
    let mut shader = Shader::new();
    shader.mark("loop {");
    let values: Vec<String> = (0..COUNT).map(|row| shader.load(0, row)).collect();
    for value in &values {
        let is_zero = shader.with_constant(1, "ieq", value, 0);
        shader.mark(&format!("if {is_zero} {{"));
        shader.mark("break\n} else {");
        shader.mark("}");
    }
    shader.mark("}");
    (0..)
        .zip(&values)
        .for_each(|(row, value)| shader.store(1, row, value));
    let refusal = shader.compile(&Options::default()).unwrap_err();
    assert!(
        matches!(&refusal, Error::Input(fault) if fault.message.contains("16000000 operands")),
        "{refusal}"
    );
}
