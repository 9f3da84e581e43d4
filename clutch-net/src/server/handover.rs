//! The file that moves a match to another process. `docs/protocol.md` defines it.

use std::fmt::Display;
use std::io::{Read, Write};

use clutch::{Error, Inbox, World};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::config::ServerConfig;
use super::game::Game;
use super::player::{Player, SavedPlayer};
use crate::protocol::bytes::{put, take};
use crate::protocol::save::Context;

const MAGIC: [u8; 8] = *b"CLUTCHHO";
const VERSION: u32 = 1;

/// The body follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    magic: [u8; 8],
    #[serde(with = "postcard::fixint::le")]
    version: u32,
    #[serde(with = "postcard::fixint::le")]
    len: u64,
    #[serde(with = "postcard::fixint::le")]
    digest: u64,
}

const HEADER_LEN: u64 = 28;

pub(super) fn write(game: &mut Game, writer: &mut dyn Write) -> Result<(), Error> {
    let (mut header, mut body) = (Vec::new(), Vec::new());
    put(&mut body, &(&game.context, Vec::from_iter(game.players.values().map(Player::save))));
    game.world.save(&mut body)?;
    let digest = XxHash3_64::oneshot(&body);
    put(&mut header, &Header { magic: MAGIC, version: VERSION, len: body.len() as u64, digest });
    Ok(writer.write_all(&header).and_then(|()| writer.write_all(&body)).and_then(|()| writer.flush())?)
}

pub(super) fn read(mut world: World, reader: &mut dyn Read, config: ServerConfig) -> Result<Game, Error> {
    config.check()?;
    let body = read_body(reader)?;
    let mut rest = &body[..];
    let (mut context, players): (Context, Vec<SavedPlayer>) =
        take(&mut rest).map_err(|_| refusal("is damaged: its sessions are malformed"))?;
    world.apply()?;
    world.load_exact(rest)?;
    context.seats.decode(&world)?;
    // The ticks count on every player who is in the world having a seat.
    let members = Vec::from_iter(world.sessions());
    let is_seated = |session| context.seats.get(session).is_some();
    if players
        .iter()
        .any(|player| members.binary_search(&player.session).is_ok() != is_seated(player.session))
    {
        return Err(refusal("is damaged: its sessions are not those of its world"));
    }

    let kept = Vec::from_iter(players.iter().map(|player| player.session));
    let (inbox, sessions) = Inbox::resume_keeping(&world, &kept)?;
    let mut game = Game::new(world, config)?;
    for (session, saved) in sessions.into_iter().zip(players) {
        game.players.insert(session.id(), Player::resume(session, saved, &game.world, &game.config)?);
    }
    (game.inbox, game.context) = (inbox, context);
    Ok(game)
}

/// Reads no further than the file's end, so that it can come down a pipe that stays open.
fn read_body(reader: &mut dyn Read) -> Result<Vec<u8>, Error> {
    let cut_short = || refusal("is truncated; have the old server write it again");
    let (mut header, mut body) = (Vec::new(), Vec::new());
    reader.take(HEADER_LEN).read_to_end(&mut header)?;
    if !header.iter().zip(&MAGIC).all(|(found, expected)| found == expected) {
        return Err(Error::other("this is not a handover file; `Server::hand_over` writes one"));
    }
    let Header { version, len, digest, .. } = take(&mut &header[..]).map_err(|_| cut_short())?;
    if version != VERSION {
        return Err(refusal(format_args!(
            "has the format version {version}, and this release reads {VERSION}; run one build on both servers"
        )));
    }
    if reader.take(len).read_to_end(&mut body)? as u64 != len {
        return Err(cut_short());
    }
    if XxHash3_64::oneshot(&body) != digest {
        return Err(refusal("is damaged: its checksum is wrong; have the old server write it again"));
    }
    Ok(body)
}

fn refusal(why: impl Display) -> Error {
    Error::other(format!("the handover file {why}"))
}
