//! A driver's own convention: what it can ask for, and what is refused.

use crate::{dump, options, storing, words};
use pretty_assertions::assert_eq;
use shc::DescriptorKind::{self, *};
use shc::{AddressSize, Arg, Binary, BindingLayout, Compiler, Config, ConstantData, Convention};
use shc::{Input, OtherArgs, Robustness, ScratchBase, Symbol, Target, WorkgroupMode};
use shc_gpu::{BoundBuffer, Dispatch, Memory, VulkanKernel};

fn convention(change: impl FnOnce(&mut Convention)) -> Convention {
    let mut convention = Convention::new();
    change(&mut convention);
    convention
}

fn binding(set: u32, binding: u32, kind: DescriptorKind, count: u32, offset: u32) -> BindingLayout {
    BindingLayout::new(set, binding, kind, count).at(offset)
}

fn with_bindings(bindings: &[BindingLayout]) -> Convention {
    convention(|it| it.bindings = Some(bindings.to_vec()))
}

fn with_args(line: &str) -> Convention {
    convention(|it| it.args = line.split(' ').map(|arg| arg.parse().unwrap()).collect())
}

fn compile_by(text: &str, config: Config, convention: &Convention) -> Result<Binary, String> {
    let mut options = options(config);
    options.convention = convention.clone();
    let compiled = Compiler::new().compile(Input::NirText(text), &options);
    compiled.map_err(|error| error.to_string())
}

fn args_line(binary: &Binary) -> String {
    let args: Vec<_> = binary.args.iter().map(Arg::to_string).collect();
    args.join(" ")
}

/// One workgroup, with buffers as `(set, binding, words)`.
struct Launch {
    memory: Memory,
    dispatch: Dispatch,
}

impl Launch {
    fn new(buffers: impl IntoIterator<Item = (u32, u32, Vec<u32>)>) -> Self {
        let mut memory = Memory::new();
        let mut dispatch = Dispatch::new([1; 3]);
        for (set, binding, words) in buffers {
            let contents: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let address = memory.upload(&contents).unwrap();
            let bytes = contents.len() as u32;
            dispatch.buffers.push(BoundBuffer {
                set,
                binding,
                address,
                bytes,
            });
        }
        Self { memory, dispatch }
    }

    /// The first buffer, as the shader leaves it.
    fn run(&self, binary: &Binary, convention: &Convention) -> Vec<u32> {
        let convention = convention.clone();
        let kernel = VulkanKernel {
            convention,
            ..shc_amber::kernel_of(binary)
        };
        shc_gpu::dispatch(&self.memory, &kernel, &self.dispatch, &Default::default()).unwrap();
        let BoundBuffer { address, bytes, .. } = self.dispatch.buffers[0];
        words(&self.memory.read(address, bytes as usize).unwrap())
    }
}

/// Four invocations write to binding 0 of set 0.
fn run_four(
    body: &str,
    header: &str,
    config: Config,
    convention: &Convention,
    inputs: &[(u32, u32, Vec<u32>)],
) -> Vec<u32> {
    let text = storing(&format!("workgroup_size: 4, 1, 1\n{header}"), body);
    let binary = compile_by(&text, config, convention).unwrap();
    Launch::new([(0, 0, vec![0; 4])].into_iter().chain(inputs.to_vec())).run(&binary, convention)
}

#[test]
fn an_inconsistent_convention_names_its_entry() {
    let output = binding(0, 0, Buffer, 1, 0);
    let mut combined = binding(0, 1, CombinedImageSampler, 1, 16);
    combined.sampler_offset = 16;
    let cases = [
        (
            with_bindings(&[binding(0, 0, Buffer, 2, 0), binding(0, 5, Buffer, 1, 16)]),
            "binding 5 of set 0 starts at byte 16, inside binding 0 of set 0",
        ),
        (
            with_bindings(&[
                output,
                binding(1, 0, DynamicBuffer, 1, 0),
                binding(2, 3, DynamicBuffer, 1, 8),
            ]),
            "binding 3 of set 2 starts at byte 8, inside binding 0 of set 1",
        ),
        (
            with_bindings(&[
                binding(0, 0, Buffer, 0, 0),
                binding(0, 1, Buffer, 1, 1 << 30),
            ]),
            "binding 0 of set 0 is a run-time array",
        ),
        (
            with_bindings(&[output, output.at(16)]),
            "binding 0 of set 0 is listed twice",
        ),
        (
            with_bindings(&[output.at(2)]),
            "binding 0 of set 0: its offset 2",
        ),
        (
            with_bindings(&[output.with_stride(12)]),
            "binding 0 of set 0: its stride 12",
        ),
        (
            with_bindings(&[output.at(u32::MAX - 3)]),
            "binding 0 of set 0: it ends past",
        ),
        (
            with_bindings(&[output, combined]),
            "binding 1 of set 0: its sampler lies inside",
        ),
        (
            with_bindings(&[binding(32, 0, Buffer, 1, 0)]),
            "binding 0 of set 32: there are only 32 sets",
        ),
        (
            with_bindings(&[binding(0, 1, Buffer, 1, 0)]),
            "the layout has no binding 0 in set 0",
        ),
        (
            with_bindings(&[binding(0, 0, Sampler, 1, 0)]),
            "binding 0 of set 0 for a `buffer`, but in the layout it is a `sampler`",
        ),
        (
            with_bindings(&[binding(0, 0, InlineUniformBlock, 16, 0)]),
            "binding 0 of set 0 is an inline uniform block",
        ),
        (
            with_args("table=s[15:16]"),
            "`table` lies past the 16 user SGPRs",
        ),
        (
            with_args("table=s[0:15]"),
            "needs `set0`, for which the 16 user SGPRs have no room",
        ),
        (
            with_args("set0=s1 table=s[0:1]"),
            "`table=s[0:1]` shares a register with `set0=s1`",
        ),
        (with_args("set0=s0 set0=s1"), "`set0` is listed twice"),
        (
            with_args("set0=s[0:1]"),
            "`set0=s[0:1]` does not hold an address of 32 bits",
        ),
        (with_args("group_x=s0"), "`group_x` is not in a user SGPR"),
        (
            convention(|it| it.other_args = OtherArgs::Refused),
            "needs `set0` among the convention's `args`",
        ),
        (convention(|it| it.address_high = 0x1_0000), "0x10000"),
    ];
    let text = storing("workgroup_size: 4, 1, 1", "32 %9 = iadd %2, %4");
    for (convention, cause) in cases {
        let refusal = compile_by(&text, Config::default(), &convention).unwrap_err();
        assert!(refusal.contains(cause), "`{refusal}` lacks `{cause}`");
    }
    let gfx900 = Config::new(Target::Gfx900, 64).unwrap();
    let refusal = compile_by(
        &text,
        gfx900,
        &convention(|it| it.mode = WorkgroupMode::Wgp),
    );
    assert!(refusal.unwrap_err().contains("gfx900 has no WGP mode"));
}

const THROUGH_SCRATCH: &str = "32 %5 = load_const (0x0000000c)
    32 %6 = isub %5, %3
    32 %7 = @load_constant (%6) (base=0, range=16, align_mul=4, align_offset=0)
    @store_scratch (%7, %3) (wrmask=x, align_mul=4, align_offset=0)
    32 %8 = load_const (0x0000000f)
    32 %10 = iand %3, %8
    32 %9 = @load_scratch (%10) (access=volatile, align_mul=4, align_offset=0)";
const SCRATCH_AND_DATA: &str = "scratch: 16\nconstant_data: 00000002 00000003 00000005 00000007";

#[test]
fn only_a_shader_with_scratch_memory_has_registers_for_it() {
    let line = |header: &str, body, convention: &Convention| {
        let text = storing(&format!("workgroup_size: 4, 1, 1\n{header}"), body);
        args_line(&compile_by(&text, Config::default(), convention).unwrap())
    };
    let with_id = "32x3 %5 = @load_workgroup_id\n32 %9 = iadd %2, %5.x";
    assert_eq!(
        line("", with_id, &Convention::new()),
        "set0=s0 group_x=s1 local_x=v0"
    );
    assert_eq!(
        line("", with_id, &with_args("mine=s1")),
        "mine=s1 set0=s2 group_x=s3 local_x=v0"
    );
    let usual = "scratch=s[0:1] set0=s2 scratch_offset=s3 local_x=v0";
    assert_eq!(
        line(SCRATCH_AND_DATA, THROUGH_SCRATCH, &Convention::new()),
        usual
    );
    let always = convention(|it| it.scratch = ScratchBase::Always);
    assert_eq!(line("", "32 %9 = iadd %2, %4", &always), usual);
}

#[test]
fn a_shader_without_scratch_memory_can_fill_all_user_sgprs() {
    let body = "32 %5 = @load_push_constant (%0) (base=8, align_mul=4, align_offset=0)
        32 %9 = iadd %5, %2";
    let text = storing("workgroup_size: 4, 1, 1", body);
    for fixed in ["push8=s14 set0=s15", "push8=s14", "push0=s13", "push0=s12"] {
        let own = with_args(fixed);
        for config in Config::ALL {
            let binary = compile_by(&text, config, &own).unwrap();
            assert!(args_line(&binary).contains("set0="));
            let mut launch = Launch::new([(0, 0, vec![0; 4])]);
            launch.dispatch.push_constants = vec![1, 0, 0, 0, 2, 0, 0, 0, 50, 0, 0, 0];
            assert_eq!(launch.run(&binary, &own), [50, 51, 52, 53], "{fixed}");
        }
    }
    let header = format!("workgroup_size: 4, 1, 1\n{SCRATCH_AND_DATA}");
    let text = storing(&header, THROUGH_SCRATCH);
    let refusal = compile_by(&text, Config::default(), &with_args("set0=s14"));
    assert!(refusal.unwrap_err().contains("leave two user SGPRs"));
}

#[test]
fn an_element_that_the_layout_lacks_is_refused() {
    let body = "32 %5 = load_const (0x00000002)
        32 %6 = @vulkan_resource_index (%5) (desc_set=0, binding=1)
        32 %9 = @load_ssbo (%6, %0) (align_mul=4, align_offset=0)";
    let text = storing("workgroup_size: 4, 1, 1", body);
    let compiled = |count| {
        let layout = [
            binding(0, 0, Buffer, 1, 0),
            binding(0, 1, Buffer, count, 16),
        ];
        compile_by(&text, Config::default(), &with_bindings(&layout))
    };
    let refusal = compiled(2).unwrap_err();
    assert!(refusal.contains("element 2 of binding 1 of set 0"));
    assert!(compiled(3).is_ok() && compiled(0).is_ok());
}

#[test]
fn a_convention_cannot_change_what_a_dump_has_built_in() {
    let config = Config::default();
    let text = storing("workgroup_size: 4, 1, 1", "32 %9 = iadd %2, %4");
    let nir = dump(&text, config, "lower");
    let machine = dump(&text, config, "select");
    for input in [Input::NirText(&nir), Input::MachineText(&machine)] {
        let compiled = |convention| {
            let mut options = options(config);
            options.convention = convention;
            Compiler::new().compile(input, &options)
        };
        for (own, cause) in [
            (convention(|it| it.address_high = 7), "default layout"),
            (
                with_bindings(&[binding(0, 0, Buffer, 1, 64)]),
                "default layout",
            ),
            (with_args("set0=s7"), "`set0=s7`"),
            (
                convention(|it| it.other_args = OtherArgs::Refused),
                "refuses",
            ),
        ] {
            let refusal = compiled(own).unwrap_err().to_string();
            assert!(refusal.contains(cause), "`{refusal}` lacks `{cause}`");
        }
        assert!(compiled(with_bindings(&[binding(0, 0, Buffer, 1, 0)])).is_ok());
        // The dump has room for scratch before this, which must then stay.
        let binary = compiled(with_args("set0=s2")).unwrap();
        assert!(args_line(&binary).contains("set0=s2"));
    }

    // RADV's NIR is like that dump, but is lowered again.
    let from_driver = nir.replace("after_pass: lower\n", "");
    let refusal = |own| compile_by(&from_driver, config, &own).unwrap_err();
    assert!(refusal(convention(|it| it.address_high = 7)).contains("high address bits"));
    let wide = convention(|it| it.address_size = AddressSize::Bits64);
    assert!(refusal(wide).contains("`set0=s2`"));
}

fn relocating() -> Convention {
    convention(|it| {
        it.scratch = ScratchBase::Relocated;
        it.constant_data = ConstantData::Relocated;
    })
}

#[test]
fn scratch_and_constant_data_can_be_patched_in() {
    use Symbol::*;
    let text = storing(
        &format!("workgroup_size: 4, 1, 1\n{SCRATCH_AND_DATA}"),
        THROUGH_SCRATCH,
    );
    for config in Config::ALL {
        let binary = compile_by(&text, config, &relocating()).unwrap();
        let symbols: Vec<_> = binary.relocations.iter().map(|it| it.symbol).collect();
        let has_base_register = binary
            .registers()
            .iter()
            .any(|it| it.name.contains("SCRATCH_BASE"));
        let all = [ScratchLow, ScratchHigh, ConstantDataLow, ConstantDataHigh];
        assert_eq!(
            symbols,
            all[if has_base_register { 2 } else { 0 }..],
            "{config}"
        );
        assert!(!args_line(&binary).contains("scratch="));
        assert_eq!(
            Launch::new([(0, 0, vec![0; 4])]).run(&binary, &relocating()),
            [7, 5, 3, 2]
        );
    }
}

#[test]
fn a_dump_remembers_its_convention() {
    let text = storing(
        &format!("workgroup_size: 4, 1, 1\n{SCRATCH_AND_DATA}"),
        THROUGH_SCRATCH,
    );
    let mut own = options(Config::default());
    own.convention = relocating();
    own.convention.mode = WorkgroupMode::Wgp;
    own.convention.address_size = AddressSize::Bits64;
    let mut dumps = Vec::new();
    let mut keep = |pass, program: &dyn std::fmt::Display| dumps.push((pass, program.to_string()));
    let whole = Compiler::new()
        .compile_traced(Input::NirText(&text), &own, &mut keep)
        .unwrap();
    let position = |name| dumps.iter().position(|dump| dump.0 == name).unwrap();
    for (index, (pass, dump)) in dumps
        .iter()
        .enumerate()
        .take(position("fixups"))
        .skip(position("lower"))
    {
        let input = if index < position("select") {
            Input::NirText(dump)
        } else {
            Input::MachineText(dump)
        };
        let resumed = Compiler::new().compile(input, &options(Config::default()));
        assert_eq!(resumed.as_ref(), Ok(&whole), "after {pass}");
    }

    let mut for_hsa = options(Config::default());
    for_hsa.hsa = true;
    let moved = Compiler::new().compile(Input::NirText(&dumps[position("lower")].1), &for_hsa);
    assert!(
        moved
            .unwrap_err()
            .to_string()
            .contains("a driver's own layout")
    );
    let in_cu_mode = dump(&text, Config::default(), "select");
    let late = Compiler::new().compile(Input::MachineText(&in_cu_mode), &own);
    assert!(late.unwrap_err().to_string().contains("wgp_mode"));
}

#[test]
fn sets_go_through_a_table_once_the_user_sgprs_run_out() {
    for (last_set, size, is_indirect) in [
        (12, AddressSize::Bits32, false),
        (19, AddressSize::Bits32, true),
        (5, AddressSize::Bits64, false),
        (31, AddressSize::Bits64, true),
    ] {
        // Each set's word is added to three times the sum so far.
        let mut body = "32 %5 = load_const (0x00000003)\n32 %300 = iadd %2, %0\n".to_owned();
        for set in 1..=last_set {
            let [handle, word, sum, product] = [100, 200, 300, 400].map(|first| first + set);
            body += &format!(
                "32 %{handle} = @vulkan_resource_index (%0) (desc_set={set}, binding=0)
                32 %{word} = @load_ssbo (%{handle}, %0) (align_mul=4, align_offset=0)
                32 %{product} = imul %{}, %5
                32 %{sum} = iadd %{product}, %{word}\n",
                sum - 1
            );
        }
        body += &format!("32 %9 = mov %{}", 300 + last_set);
        let inputs: Vec<_> = (1..=last_set)
            .map(|set| (set, 0, vec![set * set]))
            .collect();
        let on_host = |lane| {
            (1..=last_set).fold(lane, |sum: u32, set| {
                sum.wrapping_mul(3).wrapping_add(set * set)
            })
        };
        let own = convention(|it| it.address_size = size);
        for config in Config::ALL {
            assert_eq!(
                run_four(&body, "", config, &own, &inputs),
                [0, 1, 2, 3].map(on_host)
            );
            let binary =
                compile_by(&storing("workgroup_size: 4, 1, 1", &body), config, &own).unwrap();
            assert_eq!(args_line(&binary).contains("set_table"), is_indirect);
        }
    }
}

#[test]
fn a_handle_that_is_chosen_at_run_time_steps_by_its_own_stride() {
    // Lane i takes element 1 + i / 2: of the array in set 1 if i is even, else of the dynamic one.
    let body = "32 %5 = load_const (0x00000001)
        32 %6 = @vulkan_resource_index (%5) (desc_set=1, binding=0)
        32 %7 = @vulkan_resource_index (%5) (desc_set=2, binding=4)
        32 %8 = iand %2, %5
        1 %10 = ieq %8, %0
        32 %11 = bcsel %10, %6, %7
        32 %12 = ushr %2, %5
        32 %13 = @vulkan_resource_reindex (%11, %12)
        32 %9 = @load_ssbo (%13, %0) (access=non-uniform, align_mul=4, align_offset=0)";
    let element = |index: u32| [(1, 0, vec![10 + index]), (2, 4, vec![20 + index])];
    let inputs: Vec<_> = (0..3).flat_map(element).collect();
    let mut own = with_bindings(&[
        binding(0, 0, Buffer, 1, 4),
        binding(0, 1, Buffer, 0, 20).with_stride(96),
        binding(1, 0, Buffer, 0, 100).with_stride(52),
        binding(2, 4, DynamicBuffer, 3, 8).with_stride(32),
    ]);
    for size in [AddressSize::Bits32, AddressSize::Bits64] {
        own.address_size = size;
        for config in Config::ALL {
            assert_eq!(
                run_four(body, "", config, &own, &inputs),
                [11, 21, 12, 22],
                "{size:?}"
            );
        }
    }
}

#[test]
fn only_the_handle_of_a_buffer_can_step() {
    let body = "32 %5 = @vulkan_resource_index (%0) (desc_set=1, binding=0)
        32 %6 = @vulkan_resource_reindex (%5, %2)
        32 %9 = @load_ssbo (%6, %0) (access=non-uniform, align_mul=4, align_offset=0)";
    let inputs: Vec<_> = (0..4).map(|index| (1, 0, vec![10 + index])).collect();
    let own = with_bindings(&[
        binding(0, 0, Buffer, 1, 0),
        binding(1, 0, Buffer, 0, 8).with_stride(52),
    ]);
    let config = Config::default();
    assert_eq!(run_four(body, "", config, &own, &inputs), [10, 11, 12, 13]);

    let body =
        "32 %5 = @vulkan_resource_index (%0) (desc_set=1, binding=0, desc_type=storage_image)
        32 %9 = @vulkan_resource_reindex (%5, %2)";
    let text = storing("workgroup_size: 4, 1, 1", body);
    let refusal = compile_by(&text, config, &Convention::new()).unwrap_err();
    assert!(refusal.contains("only through buffers"), "{refusal}");
}

#[test]
fn nir_reads_an_argument_of_the_drivers_own() {
    let body = "32x2 %5 = @load_scalar_arg_amd (base=1)
        64 %6 = pack_64_2x32_split %5.x, %5.y
        32 %7 = @load_smem_amd (%6, %4) (align_mul=4, align_offset=0)
        32 %9 = iadd %7, %2";
    let by_header = "args: set0=s0 pointer=s[3:4] local_x=v0";
    for (header, own) in [
        ("", with_args("set0=s0 pointer=s[3:4]")),
        (by_header, Convention::new()),
    ] {
        let text = storing(&format!("workgroup_size: 4, 1, 1\n{header}"), body);
        let binary = compile_by(&text, Config::default(), &own).unwrap();
        assert_eq!(args_line(&binary), by_header["args: ".len()..]);
        let mut launch = Launch::new([(0, 0, vec![0; 4])]);
        let address = launch.memory.upload(&[0, 0, 0, 0, 70, 0, 0, 0]).unwrap();
        let halves = vec![address as u32, (address >> 32) as u32];
        launch
            .dispatch
            .own_args
            .push(("pointer".parse().unwrap(), halves));
        assert_eq!(launch.run(&binary, &own), [70, 71, 72, 73]);
    }
    let refusal = |header: &str, line| {
        let text = storing(&format!("workgroup_size: 4, 1, 1\n{header}"), body);
        compile_by(&text, Config::default(), &with_args(line)).unwrap_err()
    };
    assert!(refusal("", "set0=s0").contains("no argument 1"));
    assert!(refusal("", "set0=s0 pointer=s1").contains("`pointer=s1`"));
    assert!(refusal(by_header, "set0=s1").contains("`set0=s1`"));
}

#[test]
fn wgp_mode_gives_a_workgroup_both_compute_units() {
    const WGP_MODE: u32 = 1 << 29;
    let config = Config::new(Target::Gfx1030, 32).unwrap();
    let built = |header, mode| {
        let text = storing(header, "32 %9 = iadd %2, %4");
        compile_by(&text, config, &convention(|it| it.mode = mode)).unwrap()
    };
    // 64 KiB hold one workgroup of 8 waves for two SIMDs, and 128 KiB hold three for four.
    let header = "workgroup_size: 256, 1, 1\nshared_size: 40960";
    let [cu, wgp] = [WorkgroupMode::Cu, WorkgroupMode::Wgp].map(|mode| built(header, mode));
    assert_eq!([cu.statistics.waves, wgp.statistics.waves], [4, 6]);
    assert_eq!(
        [cu.rsrc[0] & WGP_MODE, wgp.rsrc[0] & WGP_MODE],
        [0, WGP_MODE]
    );
}

#[test]
fn under_robustness_2_a_load_that_wraps_is_not_merged_with_its_neighbour() {
    // For lane 0 the first load is at -4, and the second at 0.
    let body = "32 %5 = @vulkan_resource_index (%0) (desc_set=0, binding=1)
        32 %6 = load_const (0xfffffffc)
        32 %7 = iadd %3, %6
        32 %8 = @load_ssbo (%5, %7) (align_mul=4, align_offset=0)
        32 %10 = @load_ssbo (%5, %3) (align_mul=4, align_offset=0)
        32 %9 = iadd %8, %10";
    let exact = convention(|it| it.robustness = Robustness::BufferAccess2);
    let loads = |body: &str, convention: &Convention| {
        let binary = compile_by(
            &storing("workgroup_size: 4, 1, 1", body),
            Config::default(),
            convention,
        );
        binary.unwrap().assembly().matches("buffer_load").count()
    };
    assert_eq!(
        [loads(body, &Convention::new()), loads(body, &exact)],
        [1, 2]
    );
    let in_one_block = body
        .replace("%7) (align_mul=4", "%7) (align_mul=8")
        .replace(
            "%3) (align_mul=4, align_offset=0",
            "%3) (align_mul=8, align_offset=4",
        );
    assert_eq!(loads(&in_one_block, &exact), 1);
    for config in Config::ALL {
        assert_eq!(
            run_four(body, "", config, &exact, &[(0, 1, vec![1, 20, 300])]),
            [1, 21, 320, 300]
        );
    }
}
