//! A frame for the code under test, and the engines that run it.

use crate::assembler::{assemble, bytes, hexadecimal};
use shc_amber::{Engine, Report, Script};
use shc_isa::Config;
use shc_nir::Shader;
use shc_spirv::{Options, Reader};
use shc_support::Diagnostic;

/// The invocations of a workgroup, which are one subgroup at either wave size.
pub const LANES: usize = 32;

/// Each invocation runs `body`, which makes `%result` of `%a`, `%b` and `%c`. All four are 64-bit
/// integers.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub modes: &'a str,
    pub annotations: &'a str,
    pub globals: &'a str,
    pub variables: &'a str,
    pub body: &'a str,
    pub functions: &'a str,
    /// Lines of the script: more resources, and their `BIND`s.
    pub resources: &'a str,
    pub binds: &'a str,
}

impl Kernel<'_> {
    pub const PLAIN: Self = Self {
        modes: "",
        annotations: "",
        globals: "",
        variables: "",
        body: "%result = OpCopyObject %u64 %a",
        functions: "",
        resources: "",
        binds: "",
    };

    pub fn text(&self) -> String {
        let Self {
            modes,
            annotations,
            globals,
            variables,
            body,
            functions,
            ..
        } = self;
        let integers =
            [8, 16, 32, 64].map(|bits| (format!("u{bits}"), format!("OpTypeInt {bits} 0")));
        let floats = [16, 32, 64].map(|bits| (format!("f{bits}"), format!("OpTypeFloat {bits}")));
        let scalars = integers
            .into_iter()
            .chain(floats)
            .chain([("bool".into(), "OpTypeBool".into())]);
        let types: String = scalars
            .map(|(name, ty)| format!("%{name} = {ty}\n%v3{name} = OpTypeVector %{name} 3\n"))
            .collect();
        let constants: String = (0..4)
            .map(|number| format!("%u32_{number} = OpConstant %u32 {number}\n"))
            .collect();
        format!(
            r#"OpCapability Shader
            %glsl = OpExtInstImport "GLSL.std.450"
            %amd = OpExtInstImport "SPV_AMD_shader_trinary_minmax"
            OpMemoryModel PhysicalStorageBuffer64 GLSL450
            OpEntryPoint GLCompute %main "main" %id_input %buffer
            OpExecutionMode %main LocalSize {LANES} 1 1
            {modes}
            {annotations}
            OpDecorate %id_input BuiltIn GlobalInvocationId
            OpDecorate %rows ArrayStride 32
            OpDecorate %Rows Block
            OpMemberDecorate %Rows 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            %void = OpTypeVoid
            %procedure = OpTypeFunction %void
            {types}{constants}
            %true = OpConstantTrue %bool
            %false = OpConstantFalse %bool
            %v4u32 = OpTypeVector %u32 4
            %row = OpTypeVector %u64 4
            %rows = OpTypeRuntimeArray %row
            %Rows = OpTypeStruct %rows
            %to_ids = OpTypePointer Input %v3u32
            %to_rows = OpTypePointer StorageBuffer %Rows
            %to_row = OpTypePointer StorageBuffer %row
            %id_input = OpVariable %to_ids Input
            %buffer = OpVariable %to_rows StorageBuffer
            {globals}
            %main = OpFunction %void None %procedure
            %entry = OpLabel
            {variables}
            %ids = OpLoad %v3u32 %id_input
            %id = OpCompositeExtract %u32 %ids 0
            %place = OpAccessChain %to_row %buffer %u32_0 %id
            %inputs = OpLoad %row %place
            %a = OpCompositeExtract %u64 %inputs 0
            %b = OpCompositeExtract %u64 %inputs 1
            %c = OpCompositeExtract %u64 %inputs 2
            {body}
            %outputs = OpCompositeInsert %row %result %inputs 3
            OpStore %place %outputs
            OpReturn
            OpFunctionEnd
            {functions}"#
        )
    }

    pub fn words(&self) -> Vec<u32> {
        assemble(&self.text())
    }

    /// The results for whole workgroups of inputs, from each engine with its name.
    pub fn run(
        &self,
        inputs: &[[u64; 3]],
        turn: usize,
    ) -> impl Iterator<Item = (String, Vec<u64>)> {
        let data: String = inputs
            .iter()
            .map(|[a, b, c]| format!("{a:#x} {b:#x} {c:#x} 0\n"))
            .collect();
        let script = format!(
            "SHADER compute main SPIRV-HEX\n{}END
            BUFFER rows DATA_TYPE uint64 DATA\n{data}END
            {}
            PIPELINE compute main
              ATTACH main
              BIND BUFFER rows AS storage DESCRIPTOR_SET 0 BINDING 0
              {}
            END
            RUN main {} 1 1
            EXPECT rows IDX 0 EQ {:#x}\n",
            hexadecimal(&self.words()),
            self.resources,
            self.binds,
            inputs.len() / LANES,
            inputs[0][0],
        );
        run_script(&script, turn)
            .into_iter()
            .map(|(engine, report)| {
                assert!(
                    report.passed(),
                    "{engine}: {:?} in\n{}\n{}",
                    report.failures,
                    self.body,
                    self.functions
                );
                let results = report.buffers[0].as_chunks().0.iter().skip(3).step_by(4);
                (
                    engine,
                    results.map(|&result| u64::from_le_bytes(result)).collect(),
                )
            })
    }
}

/// Runs a script as it is read, with and without simplifying, and compiled. `turn` picks the
/// configuration.
pub fn run_script(text: &str, turn: usize) -> [(String, Report); 3] {
    let (script, config) = (
        Script::parse(text).unwrap(),
        Config::ALL[turn % Config::ALL.len()],
    );
    [
        (Engine::Interpreter, false),
        (Engine::Interpreter, true),
        (Engine::Simulator, true),
    ]
    .map(|(engine, optimize)| {
        let mut options = shc_amber::Options::default();
        (options.engine, options.optimize) = (engine, optimize);
        (
            format!("{engine:?} on {config}, optimize={optimize}"),
            script.run(config, &options),
        )
    })
}

/// Whatever is read must be valid.
pub fn read(words: &[u32], options: &Options) -> Result<Shader, Diagnostic> {
    let shader = Reader::default().read(&bytes(words), options)?;
    shc_nir::validate(&shader).unwrap();
    Ok(shader)
}

/// Checks that a module is refused for a cause, and gives the word at fault.
#[track_caller]
pub fn assert_refused(module: &[u8], options: &Options, cause: &str) -> usize {
    let Err(error) = Reader::default().read(module, options) else {
        panic!("accepted, in spite of `{cause}`")
    };
    let word = error.offset.expect("a place") / 4;
    assert!(
        error.message.contains(cause),
        "`{error}` does not say `{cause}`"
    );
    word
}
