//! Any text assembles, or is refused with a message that renders.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = shc_isa::assemble(text, shc_fuzz::config_for(text.as_bytes())) {
        error.render("input", text);
    }
});
