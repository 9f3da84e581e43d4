//! Memory, and the time of a first build.

use std::fs;
use std::process::Command;

use clutch_tests::counting::measure;

use crate::harness::{Contender, Row, contender, contenders, time};
use crate::libraries::*;

pub fn rows() -> Vec<Row> {
    let bytes = contenders![
        bytes::<Clutch>();
        bytes::<Bevy>(), bytes::<Hecs>(), bytes::<Sparsey>(), bytes::<Shipyard>(), bytes::<Legion>()
    ];
    let clutch = concat!("clutch = { path = '", env!("CARGO_MANIFEST_DIR"), "/../clutch' }");
    let builds = contenders![
        build(
            "clutch",
            clutch,
            "#[derive(clutch::Component)] struct A; fn main() { clutch::World::new().spawn(A); }"
        );
        build(
            "bevy",
            "bevy_ecs = '0.20'",
            "use bevy_ecs::prelude::*; #[derive(Component)] struct A; fn main() { World::new().spawn(A); }"
        ),
        build("hecs", "hecs = '0.11'", "struct A; fn main() { hecs::World::new().spawn((A,)); }")
    ];
    vec![
        Row::new("bytes per entity, 1M x 24 B", 1.00, bytes)
            .once("B")
            .note("flecs allocates from C, out of the counter's sight."),
        Row::new("clean debug build of a first program, against bevy", 0.50, builds)
            .against("bevy")
            .once("s"),
    ]
}

/// The count is a power of two, so that no library is caught just after doubling its vectors.
fn bytes<L: Library>() -> Contender {
    const ROWS: usize = 1 << 20;
    contender(L::NAME, || {
        || {
            let (mut library, usage) = measure(|| {
                let mut library = L::new();
                (0..ROWS).for_each(|number| _ = library.spawn_pair(number));
                library
            });
            (usage.held as f64 / ROWS as f64, library.checksum())
        }
    })
}

fn build(name: &'static str, dependency: &'static str, program: &'static str) -> Contender {
    contender(name, move || {
        move || {
            let folder =
                std::env::temp_dir().join(format!("clutch-build-time-{}-{name}", std::process::id()));
            fs::create_dir_all(folder.join("src")).unwrap();
            fs::write(
                folder.join("Cargo.toml"),
                format!(
                    "[package]\nname = 'first'\nedition = '2024'\n[dependencies]\n{dependency}\n[workspace]"
                ),
            )
            .unwrap();
            fs::write(folder.join("src/main.rs"), program).unwrap();
            let cargo = |verb| {
                assert!(
                    Command::new(env!("CARGO"))
                        .args([verb, "-q"])
                        .env_remove("CARGO_TARGET_DIR")
                        .current_dir(&folder)
                        .status()
                        .unwrap()
                        .success()
                )
            };
            cargo("fetch");
            let nanoseconds = time(1, || cargo("build"));
            let built =
                folder.join("target/debug/first").with_extension(std::env::consts::EXE_EXTENSION).exists();
            fs::remove_dir_all(&folder).unwrap();
            (nanoseconds / 1e9, built.into())
        }
    })
}
