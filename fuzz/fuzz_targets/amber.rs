//! Any text is read as a script, or is refused with a message that renders. Scripts are not run.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match shc_amber::Script::parse(text) {
        Ok(script) => _ = script.own_config(),
        Err(error) => drop(error.render("input", text)),
    }
});
