//! clutch beside its peers and plain vectors: `cargo run --release -p clutch-benches`.
//!
//! - `--no-default-features` leaves the peers out, for a quick build to profile.
//! - `RUSTFLAGS="-C target-cpu=native"`, with the filter `for_each`, gives the peers the instructions
//!   that clutch otherwise finds at run time.

mod chart;
mod components;
mod harness;
mod libraries;
mod report;
mod rows;

use std::path::PathBuf;

use clap::Parser;
use clutch_tests::counting::Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Runs each workload on clutch and its peers in turn, checks that all computed the same, and
/// prints a Markdown table.
#[derive(Parser)]
struct Options {
    /// Run only the rows whose names, or whose tables' titles, contain one of these
    filters: Vec<String>,
    /// How many samples each median is taken of
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    samples: u16,
    /// Run only this contender, as for a profiler
    #[arg(long)]
    only: Option<String>,
    /// Also draw the ratios to the peers as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn main() -> std::io::Result<()> {
    // Once glibc has seen a block this large freed, it keeps freed memory. Then no library's time
    // is mostly the kernel's, clearing pages, as it would not be in a game that has run a while.
    drop(std::hint::black_box(vec![1_u8; 30 << 20]));

    let options = Options::parse();
    let wanted =
        |name: &str| options.filters.is_empty() || options.filters.iter().any(|filter| name.contains(filter));
    let run = |title: &str, rows: Vec<harness::Row>| {
        println!("\n{}", report::heading(title));
        let measured = rows
            .into_iter()
            .filter(|row| wanted(row.name) || wanted(title))
            .map(|row| row.measure(options.samples.into(), options.only.as_deref()));
        measured.inspect(|measured| println!("{measured}")).collect::<Vec<_>>()
    };
    match harness::AVX2 {
        true => println!("Everyone is built with AVX2."),
        false => println!("Built without AVX2. clutch's `for_each` uses it where it finds it at run time."),
    }
    let against_peers = run("Against the peers", rows::against_peers());
    run("Against itself", rows::against_itself());
    run("Networking", rows::networking());
    run("Replication", rows::replication());
    run("The inspector", rows::inspector());
    options.chart.map_or(Ok(()), |path| std::fs::write(path, chart::svg(&against_peers)))
}
