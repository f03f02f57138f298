//! What a listing says of its own target.

use crate::Target;
use shc_support::Diagnostic;
use shc_support::without_line_number;

/// The target and the wave size that a listing declares: by its directives, or by `target:` and
/// `wave_size:` lines, which may be comments.
pub fn declared_config(text: &str) -> (Option<Target>, Option<u32>) {
    declarations(text).fold(
        (None, None),
        |(target, wave), (_, declared)| match declared {
            Declared::Target(name) => (target.or(name.parse().ok()), wave),
            Declared::WaveSize(size) => (target, wave.or(Some(size))),
        },
    )
}

enum Declared {
    Target(String),
    WaveSize(u32),
}

/// Each with its offset in the text.
fn declarations(text: &str) -> impl Iterator<Item = (usize, Declared)> {
    text.split_inclusive(['\n', '\r'])
        .scan(0, |end, line| {
            Some((std::mem::replace(end, *end + line.len()), line))
        })
        .filter_map(|(at, line)| {
            let content = without_line_number(
                line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}'),
            );
            let in_comment = content.starts_with([';', '/', '#']);
            let mut words = content
                .split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c))
                .filter(|word| !word.is_empty());
            let key = words
                .next()
                .filter(|key| !(in_comment && key.starts_with('.')))?
                .to_ascii_lowercase();
            let declared = match key.as_str() {
                ".amdgcn_target" | ".amd_amdgpu_isa" | "target" => Declared::Target(
                    words
                        .map(str::to_ascii_lowercase)
                        .find(|word| word.starts_with("gfx"))?,
                ),
                ".hsa_code_object_isa" => Declared::Target(format!(
                    "gfx{}{}{}",
                    words.next()?,
                    words.next()?,
                    words.next()?
                )),
                ".amdhsa_wavefront_size32" => {
                    Declared::WaveSize(if words.next()? == "0" { 64 } else { 32 })
                }
                ".wavefront_size" | "wave_size" => Declared::WaveSize(
                    words
                        .next()?
                        .parse()
                        .ok()
                        .filter(|size| [32, 64].contains(size))?,
                ),
                _ => return None,
            };
            Some((at + line.len() - content.len(), declared))
        })
}

/// Refuses a listing that declares a target that shc does not have. For callers that were given no
/// target.
pub fn require_known_target(text: &str) -> Result<(), Diagnostic> {
    let mut named = declarations(text).filter_map(|(at, declared)| match declared {
        Declared::Target(name) => Some(
            name.parse::<Target>()
                .map(drop)
                .map_err(|error| error.within(at)),
        ),
        Declared::WaveSize(_) => None,
    });
    named.next().unwrap_or(Ok(()))
}
