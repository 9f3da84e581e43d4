//! QUIC's settings, where a game needs others than a download does.

use std::sync::Arc;
use std::time::Duration;

use quinn::congestion::BbrConfig;
use quinn::{TransportConfig, VarInt};
use rustls::crypto::CryptoProvider;

/// The name of the protocol in TLS. Its version is in the first message, where a refusal can explain itself.
pub(super) const ALPN: &[u8] = b"clutch-net";

const IDLE_TIMEOUT_MS: u32 = 30_000;

/// ring has no post-quantum key exchange, which is why rustls deprecates it. The other provider, AWS-LC,
/// takes minutes to build, and a game's input is of no use to anyone years later.
#[allow(deprecated)]
pub(super) fn crypto() -> Arc<CryptoProvider> {
    // Given the choice, a server takes P-384, which costs milliseconds of the one thread that serves every client.
    let kx_groups = vec![rustls::crypto::ring::kx_group::X25519];
    Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() })
}

fn common() -> TransportConfig {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_uni_streams(0_u8.into())
        // A game that is suspended sends nothing, and its link should outlast that.
        .keep_alive_interval(Some(Duration::from_secs(2)))
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        // A lost first packet is sent again after three times this.
        .initial_rtt(Duration::from_millis(100))
        // Input that has waited is useless, so a full queue drops its oldest.
        .datagram_send_buffer_size(4 << 10)
        .datagram_receive_buffer_size(Some(32 << 10))
        .send_window(4 << 20)
        // Cubic takes every loss for congestion, and so slows a save on a lossy link to a crawl.
        .congestion_controller_factory(Arc::new(BbrConfig::default()));
    config
}

pub(super) fn for_server() -> Arc<TransportConfig> {
    let mut config = common();
    config.max_concurrent_bidi_streams(1_u8.into()).stream_receive_window(VarInt::from_u32(256 << 10));
    Arc::new(config)
}

pub(super) fn for_client() -> Arc<TransportConfig> {
    let mut config = common();
    config.max_concurrent_bidi_streams(0_u8.into()).stream_receive_window(VarInt::from_u32(4 << 20));
    Arc::new(config)
}
