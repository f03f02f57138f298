//! Gives the shared library its SONAME, and writes a pkg-config file beside it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const LIBRARY: &str = "libshc_capi.so";
/// The number changes only if a program that was built with an earlier header would stop working.
const SONAME: &str = "libshc_capi.so.0";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=shc.pc.in");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return Ok(());
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");

    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    // `OUT_DIR` is PROFILE/build/PACKAGE/out, and the libraries go to PROFILE.
    let out = variable("OUT_DIR");
    let profile = out
        .ancestors()
        .nth(3)
        .expect("it lies within the target folder");
    let include = variable("CARGO_MANIFEST_DIR").join("include");
    // Tests find the libraries in `deps`.
    for folder in [profile.to_owned(), profile.join("deps")] {
        let description = fs::read_to_string("shc.pc.in")?
            .replace("@LIBDIR@", &escaped(&folder))
            .replace("@INCLUDEDIR@", &escaped(&include))
            .replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        fs::write(folder.join("shc.pc"), description)?;
        link_soname(&folder)?;
    }
    Ok(())
}

/// pkg-config splits flags at spaces.
fn escaped(path: &Path) -> String {
    path.display().to_string().replace(' ', "\\ ")
}

/// A program that is linked with the library asks the loader for its SONAME.
fn link_soname(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if !folder.join(SONAME).is_symlink() {
        std::os::unix::fs::symlink(LIBRARY, folder.join(SONAME))?;
    }
    Ok(())
}
