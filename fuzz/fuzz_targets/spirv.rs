//! Any bytes are refused, or compile to code that validates.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| shc_fuzz::compile(shc::Input::Spirv(data), shc_fuzz::config_for(data)));
