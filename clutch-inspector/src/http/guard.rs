//! Who may ask. Any site that the user visits can send requests to this machine, so being on loopback is not enough.

use std::net::{IpAddr, SocketAddr};

use clutch::Error;
use hyper::HeaderMap;
use hyper::header::{HOST, ORIGIN};
use hyper::http::uri::Authority;
use subtle::ConstantTimeEq;

const TOKEN_VARIABLE: &str = "CLUTCH_INSPECTOR_TOKEN";
const SHORTEST_TOKEN: usize = 16;

pub(super) struct Guard {
    /// It has only letters and digits, so it needs no escaping.
    pub(super) token: String,
    is_local: bool,
}

impl Guard {
    pub(super) fn new(address: SocketAddr) -> Result<Self, Error> {
        let token = match std::env::var_os(TOKEN_VARIABLE) {
            Some(token) => token.to_string_lossy().into_owned(),
            None => {
                let mut bytes = [0; 16];
                getrandom::getrandom(&mut bytes).map_err(|error| Error::other(error.to_string()))?;
                hex::encode(bytes)
            }
        };
        if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Error::other(format!(
                "{TOKEN_VARIABLE} must be at least {SHORTEST_TOKEN} letters and digits"
            )));
        }
        Ok(Self { token, is_local: address.ip().is_loopback() })
    }

    /// Gives the reason for a refusal.
    pub(super) fn check(&self, token: &str, headers: &HeaderMap) -> Result<(), &'static str> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !host.parse().is_ok_and(|host| self.is_own(&host)) {
            return Err("That Host is not this inspector's. Use the address that the game has printed.");
        }
        if headers
            .get_all(ORIGIN)
            .iter()
            .any(|origin| origin.as_bytes().strip_prefix(b"http://") != Some(host.as_bytes()))
        {
            return Err("That Origin is not this inspector's.");
        }
        match bool::from(token.as_bytes().ct_eq(self.token.as_bytes())) {
            true => Ok(()),
            false => Err("The token is missing or wrong. Open the whole address that the game has printed."),
        }
    }

    /// A stranger can point a name at this machine, so no name but `localhost` counts. Any port does, for tunnels.
    fn is_own(&self, host: &Authority) -> bool {
        let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
        host.host() == "localhost" || address.is_ok_and(|address| address.is_loopback() || !self.is_local)
    }
}
