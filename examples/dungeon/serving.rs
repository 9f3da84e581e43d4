//! A server that is started by hand. Its game may come from another one, and may move on to a third.
#![allow(clippy::disallowed_types, reason = "it is not simulation")]

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use clutch_net::{Server, quic};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::{Outcome, Serving, about};
use crate::game;
use crate::host::{self, Host};

pub fn serve(options: &Serving) -> Outcome {
    let (must_stop, listener) = (catch_signals()?, host::listen(options)?);
    let server = match &options.resume {
        None => Server::new(options.game.new_world()?, listener, host::config())?,
        Some(path) => {
            while !path.try_exists().map_err(about(path))? {
                if must_stop() {
                    return Ok(());
                }
                sleep(Duration::from_millis(10));
            }
            resume(path, listener).map_err(about(path))?
        }
    };
    let first = server.world().current_tick();
    let mut host = Host::new(server, options)?;
    if let Some(path) = &options.resume {
        // It holds the players' secrets, and must not be resumed twice.
        fs::remove_file(path).map_err(about(path))?;
        println!("resumed at tick {first}, checksum {:016x}", host.server.checksum());
    }

    let last = options.ticks.map_or(u64::MAX, |ticks| first.saturating_add(ticks));
    while !must_stop() && host.server.world().current_tick() < last {
        host.update()?;
    }
    let Some((path, address)) = options.hand_over.as_ref().zip(options.redirect.as_ref()) else {
        return host.close("stopped");
    };
    while let Err(error) = hand_over(&mut host.server, path) {
        eprintln!("cannot hand over to {}: {error}; trying again", path.display());
        run_for(&mut host, Duration::from_secs(1))?;
    }
    host.server.redirect(address);
    // Whoever was just connecting is sent on too.
    run_for(&mut host, Duration::from_secs(1))?;
    host.close("handed over")
}

/// Gives a test of whether Ctrl-C or SIGTERM has come. A second one ends the process at once.
fn catch_signals() -> Outcome<impl Fn() -> bool> {
    let has_come = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 1, has_come.clone())?;
        flag::register(signal, has_come.clone())?;
    }
    Ok(move || has_come.load(Ordering::Relaxed))
}

fn resume(path: &Path, listener: quic::Listener) -> Result<Server, clutch::Error> {
    Server::resume(game::new_setup()?, File::open(path)?, listener, host::config())
}

/// Writes under another name first, so that the next server never sees half a file.
fn hand_over(server: &mut Server, path: &Path) -> Outcome {
    let (part, mut options) = (path.with_added_extension("part"), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // One that an earlier try has left would be in the way.
    let _ = fs::remove_file(&part);
    let file = options.write(true).create_new(true).open(&part)?;
    server.hand_over(&file)?;
    file.sync_all()?;
    Ok(fs::rename(part, path)?)
}

fn run_for(host: &mut Host, time: Duration) -> Outcome {
    let start = Instant::now();
    while start.elapsed() < time {
        host.update()?;
    }
    Ok(())
}
