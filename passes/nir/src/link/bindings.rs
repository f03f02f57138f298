//! The stages of a pipeline read the same descriptor sets, so each must lay out the bindings of
//! all.

use crate::Options;
use shc_abi::Binding;
use shc_nir::{Info, Shader};
use shc_support::Diagnostic;

/// Has `info` declare the bindings of `other` too.
pub fn add_bindings(info: &mut Info, other: &Info) {
    for declared in &other.kinds {
        info.declare_kind(declared.set, declared.binding, declared.kind);
    }
    // Of two lengths the longer comes first and stays. A run-time array is the longest.
    info.bindings.extend(&other.bindings);
    let shortness = |it: &Binding| (it.count != Binding::UNSIZED, u32::MAX - it.count);
    (info.bindings).sort_unstable_by_key(|it| (it.set, it.binding, shortness(it)));
    info.bindings.dedup_by_key(|it| (it.set, it.binding));
}

/// Has each shader declare every binding that any does, unless the convention places them.
pub fn share_bindings(shaders: &mut [&mut Shader], options: &Options) -> Result<(), Diagnostic> {
    let [first, others @ ..] = shaders else {
        return Ok(());
    };
    if options.convention.bindings.is_some() || others.is_empty() {
        return Ok(());
    }
    let info = &mut first.info;
    for other in others.iter() {
        add_bindings(info, &other.info);
    }
    for other in others {
        other.info.bindings.clone_from(&info.bindings);
        other.info.kinds.clone_from(&info.kinds);
    }

    // Each stage would give such an array the length that its own indices need.
    let moves_others =
        |pair: &&[Binding]| pair[0].count == Binding::UNSIZED && pair[1].set == pair[0].set;
    match info.bindings.windows(2).find(moves_others) {
        Some(&[Binding { set, binding, .. }, _]) if options.layout.is_none() => {
            Err(Diagnostic::new(format!(
                "binding {binding} of set {set} is an array of descriptors without a length, and \
                 is not the last of its set, so a pipeline needs a layout"
            )))
        }
        _ => Ok(()),
    }
}
