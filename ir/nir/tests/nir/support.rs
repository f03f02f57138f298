//! Short ways to write, read and run a shader.

use shc_nir::*;

/// A shader of this many invocations. The body may use these names for values:
///
/// | Name | Value |
/// |---|---|
/// | `%lane` | The local invocation index |
/// | `%c0` to `%c4` | Those constants |
/// | `%own` | Four times `%lane` |
/// | `%out` | The buffer at binding 0 |
pub fn shader(invocations: u32, body: &str) -> String {
    let constants: String = (0..5)
        .map(|n| format!("32 %c{n} = load_const ({n})\n"))
        .collect();
    let text = format!(
        "shader: MESA_SHADER_COMPUTE\nworkgroup_size: {invocations}, 1, 1\nshared_size: 512\nscratch: 16\n\
         impl main {{\nblock b0:\n{constants}32 %lane = @load_local_invocation_index\n32 %own = imul %lane, %c4\n\
         32 %out = @vulkan_resource_index (%c0) (desc_set=0, binding=0)\n{body}\n}}\n"
    );
    [
        ("%c", "%90"),
        ("%lane", "%910"),
        ("%own", "%911"),
        ("%out", "%912"),
    ]
    .into_iter()
    .fold(text, |text, (name, number)| text.replace(name, number))
}

#[track_caller]
pub fn read_all(text: &str) -> Vec<Shader> {
    parse(text).unwrap_or_else(|fault| panic!("{}", fault.render("text", text)))
}

#[track_caller]
pub fn read(text: &str) -> Shader {
    let [shader] = read_all(text).try_into().expect("one shader");
    shader
}

/// Interprets one workgroup, and gives the words of the buffer at binding 0, which starts as zeros.
pub fn run(shader: &Shader, wave_size: u32, words: usize) -> Result<Vec<u32>, String> {
    let bindings = vec![BoundBuffer {
        set: 0,
        binding: 0,
        buffer: 0,
        offset: 0,
        size: u32::MAX,
    }];
    let dispatch = Dispatch {
        wave_size,
        bindings,
        step_limit: 20_000,
        ..Dispatch::default()
    };
    let mut buffers = [vec![0; 4 * words]];
    interpret(shader, &dispatch, &mut buffers).map_err(|fault| fault.message)?;
    Ok(buffers[0]
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect())
}

/// The text is refused at the place that `»` marks, with a message that holds `cause`.
#[track_caller]
pub fn assert_refused(marked: &str, cause: &str) {
    let text = marked.replace('»', "");
    let Err(fault) = parse(&text) else {
        panic!("accepted:\n{marked}")
    };
    let shown = fault.render("text", &text);
    assert!(
        fault.message.contains(cause),
        "expected \"{cause}\", found {shown}"
    );
    assert_eq!(fault.offset, marked.find('»'), "{shown}");
}
