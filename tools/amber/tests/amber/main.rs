//! Scripts as users write them: what each statement does, and what is said of those that cannot be
//! run.

mod commands;
mod drawing;
mod images;
mod refusals;
mod shaders;

use shc_amber::{Engine, Options, Report, Script};
use shc_isa::Config;

/// Adds the first push constant to four words of binding 0 for each workgroup.
const ADD: &str = "SHADER compute add NIR
shader: MESA_SHADER_COMPUTE
workgroup_size: 4, 1, 1
impl main {
    block b0:
    32x3 %0 = @load_global_invocation_id
    32 %1 = load_const (0x00000000)
    32 %2 = load_const (0x00000004)
    32 %3 = imul %0.x, %2
    32 %4 = @vulkan_resource_index (%1) (desc_set=0, binding=0, desc_type=SSBO)
    32 %5 = @load_ssbo (%4, %3) (align_mul=4, align_offset=0)
    32 %6 = @load_push_constant (%1) (align_mul=4, align_offset=0)
    32 %7 = iadd %5, %6
    @store_ssbo (%7, %4, %3) (wrmask=x, align_mul=4, align_offset=0)
}
END
BUFFER words DATA_TYPE uint32 SIZE 8 SERIES_FROM 0 INC_BY 1
BUFFER ten DATA_TYPE uint32 DATA 10 END
PIPELINE compute add
  ATTACH add
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER ten AS push_constant
END
";

fn run_on(config: Config, engine: Engine, text: &str) -> Report {
    let mut options = Options::default();
    options.engine = engine;
    Script::parse(text)
        .unwrap_or_else(|error| panic!("{}", error.render("script", text)))
        .run(config, &options)
}

fn messages(report: &Report) -> Vec<String> {
    report
        .failures
        .iter()
        .map(|failure| failure.message.clone())
        .collect()
}

/// The failures of `ADD` followed by these statements, which the simulator and the interpreter must
/// agree on.
#[track_caller]
fn failures(statements: &str) -> Vec<String> {
    let [simulated, interpreted] = [Engine::Simulator, Engine::Interpreter]
        .map(|engine| run_on(Config::default(), engine, &format!("{ADD}{statements}")));
    assert_eq!(
        (&simulated.failures, &simulated.buffers),
        (&interpreted.failures, &interpreted.buffers)
    );
    assert_eq!(simulated.passed(), simulated.failures.is_empty());
    messages(&simulated)
}

#[track_caller]
fn passes(statements: &str) {
    assert_eq!(failures(statements), [""; 0], "{statements}");
}
