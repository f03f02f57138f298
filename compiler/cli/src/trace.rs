//! The options of `shc run` that follow one wave through the simulator.

use crate::io::{self, Failure, Outcome};
use shc_gpu::Trace;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(clap::Args)]
#[group(skip)]
pub struct TraceArgs {
    /// Print each instruction of a wave, with exec and its results [default: the first wave of its
    /// workgroup]
    #[arg(long, value_name = "WAVE", num_args = 0..=1, require_equals = true, default_missing_value = "0")]
    #[arg(help_heading = "Simulator", conflicts_with_all = ["json", "interpret"])]
    trace: Option<u32>,
    /// The workgroup of that wave; in a draw, X counts the groups of vertices [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = group, requires = "trace", help_heading = "Simulator")]
    trace_group: Option<[u32; 3]>,
    /// Trace the fragment waves that shade this pixel, and no other wave
    #[arg(long, value_name = "X,Y", value_parser = pixel, requires = "trace", conflicts_with = "trace_group", help_heading = "Simulator")]
    trace_pixel: Option<[u32; 3]>,
    #[arg(skip)]
    was_found: Arc<AtomicBool>,
}

fn group(text: &str) -> Result<[u32; 3], &'static str> {
    let ids: Option<Vec<u32>> = text.split(',').map(|id| id.trim().parse().ok()).collect();
    let ids = ids
        .filter(|ids| ids.len() <= 3)
        .ok_or("expected up to three numbers, such as 3,0,0")?;
    Ok([0, 1, 2].map(|axis| ids.get(axis).copied().unwrap_or(0)))
}

/// To the simulator, a pixel is a group whose third id is 1.
fn pixel(text: &str) -> Result<[u32; 3], &'static str> {
    match group(text) {
        Ok([x, y, _]) if text.matches(',').count() == 1 => Ok([x, y, 1]),
        _ => Err("expected two numbers, such as 3,0"),
    }
}

impl TraceArgs {
    /// A trace that goes to standard output as it is made, since it may be very long.
    pub fn printing(&self) -> Option<Trace> {
        let was_found = self.was_found.clone();
        let print = move |text: &str| {
            was_found.store(true, Relaxed);
            match io::print_if_read(text) {
                Ok(true) => {}
                // The trace is what was asked for, and its reader has seen enough.
                Ok(false) => std::process::exit(0),
                Err(failure) => {
                    failure.report();
                    std::process::exit(1);
                }
            }
        };
        Some(Trace {
            group: self.trace_group.or(self.trace_pixel).unwrap_or_default(),
            wave: self.trace?,
            print: Arc::new(print),
        })
    }

    pub fn check_input_count(&self, count: usize) -> Outcome {
        match self.trace {
            Some(_) if count > 1 => Err(Failure::Usage(format!(
                "`--trace` takes one script, and there are {count}"
            ))),
            _ => Ok(()),
        }
    }

    pub fn check_was_found(&self) -> Outcome {
        match self.printing() {
            Some(wave) if !self.was_found.load(Relaxed) => {
                Err(Failure::Usage(match self.trace_pixel {
                    Some([x, y, _]) => format!("no wave shades pixel {x}, {y}"),
                    None => format!("no dispatch has a {wave:?}"),
                }))
            }
            _ => Ok(()),
        }
    }
}
