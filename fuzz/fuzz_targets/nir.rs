//! Any text is refused with a message that renders, or is read as shaders that print, parse again
//! and compile.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    match shc_nir::parse(text) {
        Ok(shaders) => {
            for shader in shaders {
                shc_nir::parse(&shader.to_string()).expect("printed NIR parses");
                shc_fuzz::compile(shc::Input::Nir(&shader), shc_fuzz::config_for(text.as_bytes()));
            }
        }
        Err(error) => drop(error.render("input", text)),
    }
});
