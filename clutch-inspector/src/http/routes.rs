//! What each request gets. The page is at `/?token=TOKEN`, and all else is below `/TOKEN/`.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_util::stream::poll_fn;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited, StreamBody};
use hyper::body::{Body, Bytes, Frame, Incoming};
use hyper::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use hyper::{Method, StatusCode};

use super::guard::Guard;
use crate::answers::{Question, Request};
use crate::desk::Desk;

const BODY_LIMIT: usize = 64 << 10;
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
/// The page runs only its own script, talks only to this server, and cannot be framed.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; \
                      img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const PAGE: &str = include_str!("../../assets/index.html");
const SCRIPT: &[u8] = include_bytes!("../../assets/page.js");
const STYLE: &[u8] = include_bytes!("../../assets/page.css");

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Site {
    pub(super) guard: Guard,
    pub(super) desk: Arc<Desk>,
}

impl Site {
    pub(super) async fn respond(&self, request: hyper::Request<Incoming>) -> Response {
        let (head, body) = request.into_parts();
        let in_query = || head.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("token="));
        let path = head.uri.path().trim_start_matches('/');
        let (token, file) = path.split_once('/').unwrap_or_else(|| (in_query().unwrap_or_default(), path));
        if let Err(reason) = self.guard.check(token, &head.headers) {
            return refusal(StatusCode::FORBIDDEN, reason);
        }
        let too_large =
            || refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("A request has at most {BODY_LIMIT} bytes."));
        match (head.method, file) {
            _ if body.size_hint().lower() > BODY_LIMIT as u64 => too_large(),
            (Method::GET, "") => {
                ok("text/html; charset=utf-8", Full::from(PAGE.replace("TOKEN", &self.guard.token)))
            }
            (Method::GET, "page.js") => ok("text/javascript; charset=utf-8", Full::from(SCRIPT)),
            (Method::GET, "page.css") => ok("text/css; charset=utf-8", Full::from(STYLE)),
            (Method::POST, "api") => {
                match tokio::time::timeout(PATIENCE, Limited::new(body, BODY_LIMIT).collect()).await {
                    Ok(Ok(body)) => self.ask(&body.to_bytes()),
                    Ok(Err(_)) => too_large(),
                    Err(_) => refusal(StatusCode::REQUEST_TIMEOUT, "The request has stalled."),
                }
            }
            _ => refusal(StatusCode::NOT_FOUND, "There is no such page."),
        }
    }

    /// The reply is lines of JSON. When the browser hangs up it is dropped, which cancels the work.
    fn ask(&self, body: &[u8]) -> Response {
        const LINES: &str = "application/x-ndjson";
        let request: Request = match serde_json::from_slice(body) {
            Ok(request) => request,
            Err(error) => return refusal(StatusCode::BAD_REQUEST, format!("That is no question: {error}.")),
        };
        if let Question::Stay = request.question {
            let presence = self.desk.stay();
            return ok(
                LINES,
                StreamBody::new(poll_fn(move |_| {
                    let _held_until_dropped = &presence;
                    Poll::Pending
                })),
            );
        }
        let Some(mut lines) = self.desk.ask(request) else {
            return refusal(StatusCode::SERVICE_UNAVAILABLE, "The game is not answering.");
        };
        let frame = |line| Ok(Frame::data(format!("{line}\n").into()));
        ok(
            LINES,
            StreamBody::new(poll_fn(move |context| lines.poll_recv(context).map(|line| line.map(frame)))),
        )
    }
}

fn ok(
    kind: &'static str,
    body: impl Body<Data = Bytes, Error = Infallible> + Send + Sync + 'static,
) -> Response {
    hyper::Response::builder()
        .header(CONTENT_TYPE, kind)
        .header(CONTENT_SECURITY_POLICY, POLICY)
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(REFERRER_POLICY, "same-origin")
        .header(CACHE_CONTROL, "no-store")
        .body(body.boxed())
        .expect("the headers are valid")
}

fn refusal(status: StatusCode, reason: impl Into<Bytes>) -> Response {
    let mut response = ok("text/plain; charset=utf-8", Full::new(reason.into()));
    *response.status_mut() = status;
    response
}
