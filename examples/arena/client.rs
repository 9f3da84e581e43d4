//! The clients: a person at a terminal, or a crowd of bots.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::Outcome;
use crate::drawing::{Key, Screen};
use crate::protocol::{self, Request, View};
use crate::simulation::{Blast, Steer};

const LONGEST_VIEW: usize = 1 << 20;

/// Every `period`, shows `decide` the latest view and sends what it asks for, until that is nothing.
async fn run(
    address: SocketAddr,
    period: Duration,
    mut decide: impl FnMut(&View) -> Outcome<Option<Request>>,
) -> Outcome {
    let stream = TcpStream::connect(address)
        .await
        .map_err(|error| format!("{address}: {error}; is `arena serve` running?"))?;
    let (mut receiver, mut sender) = protocol::split(stream, LONGEST_VIEW)?;
    sender.send(&Request::Steer(Steer([0, 0]))).await?;
    let (latest, view) = watch::channel(View::default());
    let listen = async {
        while let Some(view) = receiver.receive().await? {
            latest.send_replace(view);
        }
        Err("the server has hung up".into())
    };
    let speak = async {
        loop {
            tokio::time::sleep(period).await;
            let Some(request) = decide(&view.borrow())? else { return Ok(()) };
            sender.send(&request).await?;
        }
    };
    tokio::select! {
        outcome = listen => outcome,
        outcome = speak => outcome,
    }
}

#[tokio::main(flavor = "current_thread")]
pub async fn play(address: SocketAddr) -> Outcome {
    let (mut screen, mut direction) = (Screen::open()?, [0, 0]);
    let decide = |view: &View| {
        screen.draw_view(view)?;
        match screen.key(Duration::ZERO)? {
            Some(Key::Quit) => return Ok(None),
            Some(Key::Blast) => return Ok(Some(Request::Blast(Blast))),
            Some(Key::Towards(new)) => direction = new,
            None => {}
        }
        Ok(Some(Request::Steer(Steer(direction))))
    };
    run(address, Duration::from_millis(30), decide).await
}

#[tokio::main(flavor = "current_thread")]
pub async fn bots(address: SocketAddr, count: u32, seconds: u32) -> Outcome {
    let mut bots = JoinSet::new();
    for number in 0..count {
        let (mut rng, mut turns) = (fastrand::Rng::with_seed(number.into()), 0..u64::from(seconds) * 10);
        let decide = move |view: &View| {
            let beset =
                view.nearby.iter().any(|&([x, y], team)| team != view.team && x.abs().max(y.abs()) < 3);
            Ok(turns.next().map(|_| {
                if beset {
                    Request::Blast(Blast)
                } else {
                    Request::Steer(Steer([rng.i8(-1..=1), rng.i8(-1..=1)]))
                }
            }))
        };
        bots.spawn(run(address, Duration::from_millis(100), decide));
        // Arriving all at once would overflow the server's backlog of connections.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    let failures: Vec<_> = bots.join_all().await.into_iter().filter_map(Result::err).collect();
    println!("{} of {count} bots played to the end", count as usize - failures.len());
    failures.into_iter().next().map_or(Ok(()), Err)
}
