//! Times the reading and validation of the NIR files named on the command line. Each counts with
//! its best of five runs.

use std::time::{Duration, Instant};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut files, mut lines, mut bytes, mut total) = (0, 0, 0, Duration::ZERO);
    let mut parser = shc_nir::Parser::default();
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path)?;
        let mut best = Duration::MAX;
        for _ in 0..5 {
            let start = Instant::now();
            parser
                .parse(&text)
                .map_err(|fault| fault.render(&path, &text))?;
            best = best.min(start.elapsed());
        }
        (files, lines, bytes, total) = (
            files + 1,
            lines + text.lines().count(),
            bytes + text.len(),
            total + best,
        );
    }
    let nanoseconds = total.as_nanos() as f64;
    let (per_line, rate) = (
        nanoseconds / lines as f64,
        1000.0 * bytes as f64 / nanoseconds,
    );
    println!("{files} files, {lines} lines: {per_line:.0} ns a line, {rate:.0} MB/s");
    Ok(())
}
