//! What client and server say to each other: postcard messages, each after its length.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::Outcome;
use crate::simulation::{Blast, Steer};

/// How far a player sees.
pub const SIGHT: f32 = 20.0;

/// A side that neither reads nor speaks for this long is dropped.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Request {
    Steer(Steer),
    Blast(Blast),
}

/// What one player sees.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct View {
    pub tick: u64,
    pub team: u8,
    pub health: i16,
    /// Each unit's offset from the player's, and its team.
    pub nearby: Vec<([i8; 2], u8)>,
}

pub struct Receiver(FramedRead<OwnedReadHalf, LengthDelimitedCodec>);
pub struct Sender(FramedWrite<OwnedWriteHalf, LengthDelimitedCodec>);

/// The receiver refuses a message of more than `longest` bytes before it buffers it.
pub fn split(stream: TcpStream, longest: usize) -> Outcome<(Receiver, Sender)> {
    stream.set_nodelay(true)?;
    let (reader, writer) = stream.into_split();
    let reader = LengthDelimitedCodec::builder().max_frame_length(longest).new_read(reader);
    Ok((Receiver(reader), Sender(FramedWrite::new(writer, LengthDelimitedCodec::new()))))
}

impl Receiver {
    /// Gives `None` once the other side has hung up.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Outcome<Option<T>> {
        let frame = timeout(PATIENCE, self.0.next()).await.map_err(|_| "it has fallen silent")?;
        Ok(frame.transpose()?.map(|frame| postcard::from_bytes(&frame)).transpose()?)
    }
}

impl Sender {
    pub async fn send(&mut self, message: &impl Serialize) -> Outcome {
        let frame = tokio_util::bytes::Bytes::from(postcard::to_stdvec(message)?);
        Ok(timeout(PATIENCE, self.0.send(frame)).await.map_err(|_| "it has stopped reading")??)
    }
}
