//! Connections in memory, with no delay and no limit. One replica's bytes go up all of them, so the server has
//! any number of replicas that acknowledge everything, and only one of those takes memory.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard};

use clutch_net::{Listener, Transport};

/// What waits for one end of a connection.
#[derive(Default)]
struct Queue {
    stream: VecDeque<u8>,
    datagrams: VecDeque<Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct Inbox(Arc<Mutex<Queue>>);

impl Inbox {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap()
    }

    pub fn clear(&self) {
        let mut queue = self.lock();
        queue.stream.clear();
        queue.datagrams.clear();
    }
}

pub struct End {
    own: Inbox,
    others: Vec<Inbox>,
}

pub struct Arrivals(Vec<End>);

/// The replica's end, the server's ends, and the inboxes that nobody reads.
pub fn connections(count: usize) -> (End, Arrivals, Vec<Inbox>) {
    let [ups, mut downs] = [(); 2].map(|()| Vec::from_iter((0..count).map(|_| Inbox::default())));
    let ends = ups.iter().zip(&downs).map(|(up, down)| End { own: up.clone(), others: vec![down.clone()] });
    let arrivals = Arrivals(ends.collect());
    (End { own: downs.remove(0), others: ups }, arrivals, downs)
}

impl Transport for End {
    fn send_datagram(&mut self, bytes: &[u8]) {
        self.others.iter().for_each(|other| other.lock().datagrams.push_back(bytes.to_vec()));
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.own.lock().datagrams.pop_front()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.others.iter().for_each(|other| other.lock().stream.extend(bytes));
        bytes.len()
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        (&mut self.own.lock().stream).take(limit as u64).read_to_end(into)
    }

    fn close(&mut self, _: &[u8]) {}
}

impl Listener for Arrivals {
    fn accept(&mut self) -> Option<Box<dyn Transport>> {
        Some(Box::new(self.0.pop()?))
    }

    fn secret(&mut self) -> [u8; 16] {
        fastrand::u128(..).to_le_bytes()
    }
}
