//! Requests that must be refused, and browsers that misbehave.

use std::net::TcpStream;

use clutch::prelude::*;
use clutch_inspector::Inspector;
use serde_json::json;

use crate::browser::{Browser, visit};

#[test]
fn a_request_needs_the_token_its_own_host_and_origin_and_a_small_body() {
    let inspector = Inspector::serve("127.0.0.1:0").unwrap();
    let browser @ Browser { host, token } = &Browser::of(&inspector);
    let status = |request: &str| browser.send(request)[9..12].to_owned();
    let get = |path: &str, headers: &str| status(&format!("GET {path} HTTP/1.0\r\n{headers}\r\n\r\n"));
    let (page, own) = (format!("/?token={token}"), format!("Host: {host}"));

    for headers in [own.clone(), format!("{own}\r\nOrigin: http://{host}"), "Host: localhost:9".into()] {
        assert_eq!([get(&page, &headers), get(&format!("/{token}/page.js"), &headers)], ["200"; 2]);
    }
    for path in ["/", "/?token=", "/page.js", "/x/page.js", "/api", &page[..page.len() - 1]] {
        assert_eq!(get(path, &own), "403", "{path}");
    }
    let strangers =
        ["Host: game.example", "Host: localhost.example", "Host: 192.0.2.1", "Accept: */*"].map(String::from);
    let origins = ["http://game.example", "null", "http://127.0.0.1:1"]
        .map(|origin| format!("{own}\r\nOrigin: {origin}"));
    for headers in strangers.iter().chain(&origins) {
        assert_eq!(get(&page, headers), "403", "{headers}");
    }
    assert_eq!(status(&browser.post("{}").replace(token, "0")), "403");
    assert_eq!(status(&browser.post("{\"question\": \"dance\"}")), "400");
    let head = format!("POST /{token}/api HTTP/1.1\r\n{own}\r\nConnection: close\r\n");
    assert_eq!(status(&format!("{head}Content-Length: 999999999\r\n\r\n")), "413");
    assert_eq!(
        status(&format!("{head}Transfer-Encoding: chunked\r\n\r\n10001\r\n{}", " ".repeat(0x10001))),
        "413"
    );
    assert!(!format!("{inspector:?}").contains(token));
}

#[test]
fn browsers_that_stall_hold_up_neither_the_game_nor_the_next_browser() {
    let (mut inspector, mut world) = (Inspector::serve("127.0.0.1:0").unwrap(), World::new());
    visit(
        &mut inspector,
        &mut world,
        |world| world.tick(&TickInput::new()).unwrap(),
        |browser| {
            let (whole, script) = (
                browser.post("{\"question\": \"status\"}"),
                format!("GET /{}/page.js HTTP/1.1\r\nHost: {}\r\n\r\n", browser.token, browser.host),
            );
            let _stalled = ["", "POST /", &whole[..whole.len() - 3], &whole, &script.repeat(50)]
                .map(|text| browser.open(text));
            let tick = || browser.ask(json!("status")).unwrap()["tick"].as_u64().unwrap();
            let first = tick();
            assert!((0..1000).any(|_| tick() > first + 10));
        },
    );
}

#[test]
fn the_port_is_named_if_it_is_taken_and_is_closed_with_the_inspector() {
    let inspector = Inspector::serve("127.0.0.1:0").unwrap();
    let Browser { host, .. } = Browser::of(&inspector);
    assert!(Inspector::serve(&host).unwrap_err().to_string().contains(&host));
    drop(inspector);
    assert!(TcpStream::connect(&host).is_err());
}
