//! A stand-in for the Agones sidecar, and for the cluster behind it. It follows the published REST API, and a
//! request that is not in that fails the test.
#![allow(clippy::disallowed_types, reason = "it is not simulation")]

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use socket2::{Domain, Socket, Type};
use tiny_http::{Method, Request, Response, Server};

/// The real one answers a call at once, and has Kubernetes change the state afterwards.
const LAG: Duration = Duration::from_millis(60);

pub struct Sidecar {
    pub port: u16,
    record: Arc<Mutex<Record>>,
    /// The port is bound from the start, so that no other program can be given it. Until `open` it refuses
    /// connections, like that of a sidecar which has not started.
    socket: Option<Socket>,
    serving: Option<(Arc<Server>, JoinHandle<()>)>,
}

/// The GameServer, what has been asked of it, and how the stand-in misbehaves.
#[derive(Default)]
pub struct Record {
    name: String,
    pub state: &'static str,
    pub game_port: u16,
    annotations: BTreeMap<String, String>,
    /// The latest state that was asked for, and when it takes effect.
    pending: Option<(&'static str, Instant)>,
    /// The paths of the calls that asked for a state.
    pub calls: Vec<String>,
    pub pings: usize,
    undefined: Vec<String>,
    /// Statuses and bodies for the next requests, which then have no effect.
    pub garbage: Vec<(u16, String)>,
    /// No state that is asked for takes effect.
    pub is_stuck: bool,
    /// Requests get no answer while this is set.
    pub is_silent: bool,
    /// A matchmaker allocates the server just before its next call for a state.
    pub is_contested: bool,
}

impl Sidecar {
    pub fn bind(name: &str) -> Self {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        let record = Record { name: name.into(), state: "Scheduled", ..Record::default() };
        let port = socket.local_addr().unwrap().as_socket().unwrap().port();
        Self { port, record: Arc::new(Mutex::new(record)), socket: Some(socket), serving: None }
    }

    pub fn open(&mut self) {
        let socket = self.socket.take().unwrap();
        socket.listen(16).unwrap();
        let server = Arc::new(Server::from_listener(TcpListener::from(socket), None).unwrap());
        let (requests, record) = (server.clone(), self.record.clone());
        let thread = thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut request in requests.incoming_requests() {
                let mut record = record.lock().unwrap();
                if record.is_silent {
                    unanswered.push(request);
                } else {
                    let (status, body) = record.answer(&mut request);
                    // The server may have given up waiting, or have been killed.
                    let _ = request.respond(Response::from_string(body).with_status_code(status));
                }
            }
        });
        self.serving = Some((server, thread));
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        let mut record = self.record.lock().unwrap();
        record.catch_up();
        record
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        if let Some((server, thread)) = self.serving.take().filter(|_| !thread::panicking()) {
            server.unblock();
            thread.join().unwrap();
            assert_eq!(self.record().undefined, [""; 0], "the API does not define these");
        }
    }
}

impl Record {
    /// Does what a GameServerAllocation does.
    pub fn allocate(&mut self, annotations: &[(&str, &str)]) {
        assert_eq!(self.state, "Ready");
        self.annotations.extend(annotations.iter().map(|&(key, value)| (key.into(), value.into())));
        self.enter("Allocated");
    }

    fn enter(&mut self, state: &'static str) {
        self.state = state;
        if state == "Allocated" {
            self.annotations.insert("agones.dev/last-allocated".into(), "2026-01-01T00:00:00Z".into());
        }
    }

    /// As in Agones, a state that was asked for replaces any but Shutdown, an allocation included.
    fn catch_up(&mut self) {
        let due = self.pending.take_if(|(_, due)| Instant::now() >= *due && !self.is_stuck);
        if let Some((state, _)) = due.filter(|_| self.state != "Shutdown") {
            self.enter(state);
        }
    }

    fn answer(&mut self, request: &mut Request) -> (u16, String) {
        if let Some(garbage) = self.garbage.pop() {
            return garbage;
        }
        self.catch_up();
        let is_json = |header: &tiny_http::Header| {
            header.field.equiv("Content-Type") && header.value == "application/json"
        };
        let body = serde_json::from_reader::<_, Value>(request.as_reader()).ok();
        let body = body.filter(|_| request.headers().iter().any(is_json));
        let is_empty = body == Some(json!({}));
        let state = match (request.method(), request.url()) {
            (Method::Get, "/gameserver") => return (200, self.describe().to_string()),
            (Method::Post, "/health") if is_empty => {
                self.pings += 1;
                return (200, "{}".into());
            }
            (Method::Post, "/ready") if is_empty => "Ready",
            (Method::Post, "/allocate") if is_empty => "Allocated",
            (Method::Post, "/shutdown") if is_empty => "Shutdown",
            // A reservation that runs out is in the API too, and is not modelled.
            (Method::Post, "/reserve") if body == Some(json!({ "seconds": "0" })) => "Reserved",
            (method, path) => {
                self.undefined.push(format!("{method} {path} {body:?}"));
                return (404, json!({ "code": 5, "message": "Not Found", "details": [] }).to_string());
            }
        };
        self.calls.push(request.url().into());
        if std::mem::take(&mut self.is_contested) {
            self.allocate(&[("dungeon/name", "the matchmaker's game")]);
            // The call lands before the server can look, so the state never shows the allocation.
            self.enter(state);
        } else {
            self.pending = Some((state, Instant::now() + LAG));
        }
        (200, "{}".into())
    }

    /// The real one sends every field, with 64-bit numbers as strings, and `null` for a message that is not set.
    fn describe(&self) -> Value {
        json!({
            "object_meta": {
                "name": self.name, "namespace": "default", "uid": "1", "resource_version": "1", "generation": "1",
                "creation_timestamp": "1767225600", "deletion_timestamp": "0",
                "annotations": self.annotations, "labels": { "agones.dev/fleet": "dungeon" },
            },
            "spec": {
                "health": { "disabled": false, "period_seconds": 5, "failure_threshold": 3, "initial_delay_seconds": 5 },
            },
            "status": {
                "state": self.state,
                "address": "127.0.0.1",
                "addresses": [{ "type": "InternalIP", "address": "127.0.0.1" }],
                "ports": [{ "name": "default", "port": self.game_port }],
                "players": null, "counters": {}, "lists": {},
            },
        })
    }
}
