//! Server processes that a test can signal and listen to without waiting for ever, and a folder for their files.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use clutch_net::quic::Fingerprint;

use crate::{Running, between};

/// Calls `is_done` until it gives `true`. The limit is for a machine that is very busy.
#[track_caller]
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(30), "it has not happened in time");
        thread::sleep(Duration::from_millis(5));
    }
}

pub struct Process {
    running: Running,
    lines: Receiver<String>,
    log: String,
}

impl Process {
    pub fn start(mut command: Command) -> Self {
        let ((output, input), (sender, lines)) = (io::pipe().unwrap(), mpsc::channel());
        let running = Running(command.stdout(input.try_clone().unwrap()).stderr(input).spawn().unwrap());
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { running, lines, log: String::new() }
    }

    /// Takes in what it has printed, and says whether that is all.
    fn read(&mut self) -> bool {
        loop {
            match self.lines.try_recv() {
                Ok(line) => self.log += &(line + "\n"),
                Err(error) => return error == TryRecvError::Disconnected,
            }
        }
    }

    /// Whether it has printed this, on either stream.
    pub fn has_said(&mut self, text: &str) -> bool {
        self.read();
        self.log.contains(text)
    }

    /// The address and the pin of a dungeon's server.
    pub fn invitation(&mut self) -> (String, Fingerprint) {
        wait_until(|| self.has_said("--pin "));
        (between(&self.log, "listening on ", ";").into(), between(&self.log, "--pin ", "\n").parse().unwrap())
    }

    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.running.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for it to exit, and gives all that it printed: as an error, if it failed.
    pub fn finish(&mut self) -> Result<String, String> {
        wait_until(|| self.read());
        if self.running.0.wait().unwrap().success() { Ok(self.log.clone()) } else { Err(self.log.clone()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            self.read();
            eprintln!("process {} printed:\n{}", self.running.0.id(), self.log);
        }
    }
}

/// An empty folder that does not outlive its test.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{}", std::process::id()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    /// The names of the files in it, in order.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
