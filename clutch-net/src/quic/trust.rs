//! How a client checks its server.

use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use super::identity::Fingerprint;
use super::tuning;

/// Which server a client will talk to. There is no way to skip the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// The one that has this certificate and its key, whatever its name and dates.
    Pinned(Fingerprint),
    /// One whose certificate is for the host in the address, from an authority that Mozilla trusts.
    Roots,
}

impl Trust {
    /// Why a server was refused, given rustls's words for it.
    pub(super) fn explain(self, reason: &str) -> String {
        match self {
            Self::Pinned(_) => {
                "its certificate is not the pinned one; get the pin again from the server".into()
            }
            Self::Roots => {
                format!("{reason}; for a certificate that the server has made itself, use `Trust::Pinned`")
            }
        }
    }

    pub(super) fn tls_config(self) -> io::Result<ClientConfig> {
        let provider = tuning::crypto();
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?;
        let builder = match self {
            Self::Pinned(pin) => {
                builder.dangerous().with_custom_certificate_verifier(Arc::new(Pin { pin, algorithms }))
            }
            Self::Roots => builder
                .with_root_certificates(RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() }),
        };
        Ok(builder.with_no_client_auth())
    }
}

/// Compares the certificate. That the server has its key is checked by rustls's own functions.
#[derive(Debug)]
struct Pin {
    pin: Fingerprint,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let is_pinned = Fingerprint::of(certificate) == self.pin;
        is_pinned
            .then(ServerCertVerified::assertion)
            .ok_or(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
