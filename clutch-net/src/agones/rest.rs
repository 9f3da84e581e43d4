//! The sidecar's REST API. Each call waits for its answer.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use serde::Deserialize;
use ureq::http::Response;
use ureq::{Agent, Body};

const TIMEOUT: Duration = Duration::from_secs(2);
/// Kubernetes allows an object 256 KiB of annotations, and the rest of an answer is small.
const ANSWER_LIMIT: u64 = 2 << 20;

pub(super) type Annotations = BTreeMap<String, String>;

/// What a server can tell its sidecar. All but `Health` ask for a state, which Agones enters some time later.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Call {
    Health,
    Ready,
    Reserve,
    Allocate,
    Shutdown,
}

#[derive(Clone)]
pub(super) struct Rest {
    agent: Agent,
    port: u16,
}

impl Rest {
    pub(super) fn from_environment() -> io::Result<Self> {
        let port = std::env::var("AGONES_SDK_HTTP_PORT").ok().and_then(|port| port.parse().ok());
        let port = port.ok_or_else(|| {
            io::Error::other(
                "AGONES_SDK_HTTP_PORT does not hold a port; run this in a GameServer's pod, where Agones sets it",
            )
        })?;
        // The sidecar is in this pod, so neither a proxy nor a redirect may lead anywhere else.
        let config = Agent::config_builder().proxy(None).max_redirects(0).timeout_global(Some(TIMEOUT));
        Ok(Self { agent: config.build().into(), port })
    }

    pub(super) fn post(&self, call: Call) -> io::Result<()> {
        let (path, body) = match call {
            Call::Health => ("health", "{}"),
            Call::Ready => ("ready", "{}"),
            // With no limit, since one that ran out would make a server Ready in the middle of a match.
            Call::Reserve => ("reserve", r#"{"seconds":"0"}"#),
            Call::Allocate => ("allocate", "{}"),
            Call::Shutdown => ("shutdown", "{}"),
        };
        let answer = self.agent.post(self.url(path)).content_type("application/json").send(body);
        read(answer).map(drop).map_err(|cause| self.failure(path, cause))
    }

    pub(super) fn game_server(&self) -> io::Result<GameServer> {
        read(self.agent.get(self.url("gameserver")).call())
            .and_then(|body| Ok(serde_json::from_slice(&body)?))
            .map_err(|cause| self.failure("gameserver", cause))
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}/{path}", self.port)
    }

    fn failure(&self, path: &str, cause: io::Error) -> io::Error {
        io::Error::other(format!("the Agones sidecar failed at {}: {cause}", self.url(path)))
    }
}

fn read(answer: Result<Response<Body>, ureq::Error>) -> io::Result<Vec<u8>> {
    let body = answer.and_then(|mut answer| match answer.status().as_u16() {
        200 => answer.body_mut().with_config().limit(ANSWER_LIMIT).read_to_vec(),
        status => Err(ureq::Error::StatusCode(status)),
    });
    body.map_err(ureq::Error::into_io)
}

/// The parts of this server's record that matter here. The sidecar names the fields as its `.proto` file does.
#[derive(Deserialize)]
pub(super) struct GameServer {
    object_meta: Meta,
    status: Status,
}

#[derive(Deserialize)]
struct Meta {
    name: String,
    #[serde(default)]
    annotations: Annotations,
}

#[derive(Deserialize)]
struct Status {
    state: String,
    /// It is empty until the pod has a node.
    #[serde(default)]
    address: String,
    #[serde(default)]
    ports: Vec<Port>,
}

#[derive(Deserialize)]
struct Port {
    port: u16,
}

impl GameServer {
    pub(super) fn name(&self) -> &str {
        &self.object_meta.name
    }

    pub(super) fn state(&self) -> &str {
        &self.status.state
    }

    /// Whether it has ever been allocated. A call of ours that lands just after an allocation overwrites the
    /// state, but not the annotation that Agones adds.
    pub(super) fn was_allocated(&self) -> bool {
        self.state() == "Allocated" || self.object_meta.annotations.contains_key("agones.dev/last-allocated")
    }

    pub(super) fn port(&self) -> Option<u16> {
        Some(self.status.ports.first()?.port)
    }

    /// Where players connect.
    pub(super) fn address(&self) -> Option<String> {
        match (self.status.address.as_str(), self.port()?) {
            ("", _) => None,
            (host, port) if host.contains(':') => Some(format!("[{host}]:{port}")),
            (host, port) => Some(format!("{host}:{port}")),
        }
    }

    pub(super) fn into_annotations(self) -> Annotations {
        self.object_meta.annotations
    }
}

#[cfg(test)]
mod tests {
    use super::GameServer;

    #[test]
    fn an_address_is_one_that_a_client_can_connect_to() {
        for (host, expected) in
            [("::1", Some("[::1]:7001")), ("localhost", Some("localhost:7001")), ("", None)]
        {
            let record = serde_json::json!({
                "object_meta": { "name": "a" },
                "status": { "state": "Ready", "address": host, "ports": [{ "port": 7001 }, { "port": 7002 }] },
            });
            assert_eq!(serde_json::from_value::<GameServer>(record).unwrap().address().as_deref(), expected);
        }
    }
}
