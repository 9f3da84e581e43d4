//! The server's certificate, and the fingerprint that pins it.

use std::str::FromStr;
use std::{fmt, io};

use ring::digest::{SHA256, digest};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

/// A server's certificate chain and private key.
pub struct Identity {
    pub(super) chain: Vec<CertificateDer<'static>>,
    pub(super) key: PrivateKeyDer<'static>,
    /// Whether anyone can know its key.
    pub(super) is_public: bool,
}

impl Identity {
    /// A new self-signed one. Clients pin its [`fingerprint`](Self::fingerprint).
    pub fn generate() -> io::Result<Self> {
        let made = rcgen::generate_simple_self_signed(["clutch-net".to_owned()]).map_err(io::Error::other)?;
        Ok(Self { chain: vec![made.cert.into()], key: made.signing_key.into(), is_public: false })
    }

    /// The same one in every process, so that a server and its clients on one machine need no set-up. Its key is
    /// no secret, so [`listen`](super::listen) takes it only for a loopback address.
    pub fn loopback() -> io::Result<Self> {
        // PKCS #8 for an Ed25519 key (RFC 8410), up to its 32 bytes. Such a key signs alike each time.
        const PREFIX: [u8; 16] = [0x30, 46, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 34, 4, 32];
        let key = [&PREFIX[..], digest(&SHA256, b"clutch-net on loopback").as_ref()].concat();
        let key = rcgen::KeyPair::try_from(key).map_err(io::Error::other)?;
        let certificate = rcgen::CertificateParams::new(["clutch-net".to_owned()])
            .and_then(|params| params.self_signed(&key))
            .map_err(io::Error::other)?;
        Ok(Self { chain: vec![certificate.into()], key: key.into(), is_public: true })
    }

    /// Reads a chain, with the server's own certificate first, and its key. Both are PEM text.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> io::Result<Self> {
        let invalid = |what: &str| {
            io::Error::new(io::ErrorKind::InvalidInput, format!("{what}; give the text of a PEM file"))
        };
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(chain).collect();
        let chain = chain
            .ok()
            .filter(|chain| !chain.is_empty())
            .ok_or_else(|| invalid("no certificate could be read"))?;
        let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| invalid("no private key could be read"))?;
        Ok(Self { chain, key, is_public: false })
    }

    /// What a client gives to [`Trust::Pinned`](super::Trust::Pinned). It is no secret.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.chain[0])
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Identity").field(&self.fingerprint()).finish()
    }
}

/// The SHA-256 of a certificate. It prints as 64 hex digits, and parses from them in either case, with or
/// without the colons that OpenSSL puts in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(super) fn of(certificate: &CertificateDer<'_>) -> Self {
        Self(digest(&SHA256, certificate).as_ref().try_into().expect("SHA-256 gives 32 bytes"))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Fingerprint {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim().replace(':', ""), &mut bytes).map(|()| Self(bytes)).map_err(|_| {
            io::Error::new(
                io::ErrorKind::InvalidInput,
                "a fingerprint is 64 hex digits; copy all of it from the server",
            )
        })
    }
}
