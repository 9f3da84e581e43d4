//! Sending, draining and reading client commands, beside one locked list that is then sorted.

use std::sync::Mutex;

use clutch::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::harness::{Row, Sample, contender, time_warm};

const SESSIONS: usize = 1000;
const COMMANDS: usize = 10;

#[derive(Input, Event, Clone, Copy, Serialize, Deserialize)]
pub struct Fire(pub u32);

pub fn rows() -> Vec<Row> {
    let row = |name, threads| {
        Row::new(
            name,
            1.0,
            [
                contender("clutch", move || sessions(SESSIONS, threads)),
                contender("sorted `Mutex<Vec>`", move || locked_list(threads)),
            ],
        )
    };
    vec![row("send, drain and read, 1,000 sessions x 10", 1), row("the same, sent from two threads", 2)]
}

/// Shares the senders between threads, and has each send in an order as mixed as a network's.
fn network<S: Send>(mut senders: Vec<S>, threads: usize, send: impl Fn(&mut S, Fire) + Sync) -> impl FnMut() {
    let share = senders.len() / threads;
    let mut arrivals: Vec<_> = (0..share * COMMANDS).map(|number| number / COMMANDS).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut arrivals);
    move || {
        let thread = |senders: &mut [S]| {
            (0..).zip(&arrivals).for_each(|(number, &sender)| send(&mut senders[sender], Fire(number)))
        };
        if threads == 1 { thread(&mut senders) } else { senders.par_chunks_mut(share).for_each(thread) }
    }
}

pub fn sessions(count: usize, threads: usize) -> impl FnMut() -> Sample {
    let (inbox, mut input, mut result) = (Inbox::new(), TickInput::new(), 0);
    let sessions = (0..count).map(|_| inbox.connect().unwrap()).collect();
    let mut send = network(sessions, threads, |session: &mut Session, fire| _ = session.send(fire).unwrap());
    move || {
        let time = time_warm(count * COMMANDS, || {
            send();
            inbox.drain(&mut input);
            result =
                read(input.batch::<Fire>().iter().map(|command| (command.session.slot(), command.value)));
        });
        (time, result)
    }
}

fn locked_list(threads: usize) -> impl FnMut() -> Sample {
    let (list, mut drained, mut result) = (std::sync::Arc::new(Mutex::new(Vec::new())), Vec::new(), 0);
    let shared = list.clone();
    let mut send = network((0..SESSIONS as u32).collect(), threads, move |&mut session, fire| {
        shared.lock().unwrap().push((session, fire))
    });
    move || {
        let time = time_warm(SESSIONS * COMMANDS, || {
            send();
            drained.clear();
            std::mem::swap(&mut drained, &mut list.lock().unwrap());
            drained.sort_by_key(|&(session, _)| session);
            result = read(drained.iter().copied());
        });
        (time, result)
    }
}

/// The result depends on the order.
fn read(commands: impl Iterator<Item = (u32, Fire)>) -> u64 {
    commands.fold(0, |sum, (session, fire)| sum.rotate_left(1) ^ u64::from(session + fire.0))
}
