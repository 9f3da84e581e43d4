//! Requests to an inspector on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use clutch::World;
use clutch_inspector::Inspector;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Browser {
    pub host: String,
    pub token: String,
}

impl Browser {
    pub fn of(inspector: &Inspector) -> Self {
        let (host, token) = inspector.url().trim_start_matches("http://").split_once("/?token=").unwrap();
        Self { host: host.into(), token: token.into() }
    }

    pub fn open(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        // The server may refuse before it has read all.
        let _ = stream.write_all(text.as_bytes());
        stream
    }

    /// The whole response to a request, which must be the last of its connection.
    pub fn send(&self, text: &str) -> String {
        let mut response = Vec::new();
        let _ = self.open(text).read_to_end(&mut response);
        String::from_utf8(response).unwrap()
    }

    pub fn post(&self, body: &str) -> String {
        format!(
            "POST /{}/api HTTP/1.0\r\nHost: {}\r\nContent-Length: {}\r\n\r\n{body}",
            self.token,
            self.host,
            body.len()
        )
    }

    pub fn ask_at(&self, tick: u64, question: Value) -> Result<Value, String> {
        let response = self.send(&self.post(&json!({ "question": question, "tick": tick }).to_string()));
        let last: Value = serde_json::from_str(response.lines().last().unwrap()).expect(&response);
        last.get("answer").cloned().ok_or_else(|| last["error"].as_str().unwrap().into())
    }

    pub fn ask(&self, question: Value) -> Result<Value, String> {
        self.ask_at(0, question)
    }

    /// The handles on the first page of a search.
    pub fn find(&self, search: &str) -> Result<String, String> {
        let page =
            self.ask(json!({ "look": { "list": { "search": search, "from": 0, "roots": false } } }))?;
        Ok(Vec::from_iter(page["rows"].as_array().unwrap().iter().map(|row| row["entity"].as_str().unwrap()))
            .join(" "))
    }
}

/// Polls, with `turn` between the polls, while `user` is at work on another thread.
pub fn visit(
    inspector: &mut Inspector,
    world: &mut World,
    mut turn: impl FnMut(&mut World),
    user: impl FnOnce(&Browser) + Send,
) {
    let browser = Browser::of(inspector);
    std::thread::scope(|scope| {
        let user = scope.spawn(|| user(&browser));
        while !user.is_finished() {
            inspector.poll(world);
            turn(world);
            std::thread::sleep(Duration::from_millis(1));
        }
    });
}
