//! A UDP socket on loopback that delays and loses packets.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};

use ggrs::{Message, NonBlockingSocket};

pub struct BadLink {
    socket: UdpSocket,
    /// In polls, of which there is one for each frame.
    delay: u32,
    loss_percent: u8,
    rng: fastrand::Rng,
    polls: u64,
    /// Each packet, after the poll at which it is due.
    held: VecDeque<(u64, Vec<u8>, SocketAddr)>,
}

impl BadLink {
    pub fn bind(delay: u32, loss_percent: u8, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            delay,
            loss_percent,
            rng: fastrand::Rng::with_seed(seed),
            polls: 0,
            held: VecDeque::new(),
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

impl NonBlockingSocket<SocketAddr> for BadLink {
    fn send_to(&mut self, message: &Message, address: &SocketAddr) {
        if let Some(packet) =
            postcard::to_stdvec(message).ok().filter(|_| self.rng.u8(..100) >= self.loss_percent)
        {
            self.held.push_back((self.polls + u64::from(self.delay), packet, *address));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        self.polls += 1;
        while let Some((_, packet, address)) = self.held.pop_front_if(|(due, ..)| *due <= self.polls) {
            // A packet that cannot be sent is one more that is lost.
            let _ = self.socket.send_to(&packet, address);
        }
        let (mut buffer, mut messages) = ([0; 4096], Vec::new());
        while let Ok((len, sender)) = self.socket.recv_from(&mut buffer) {
            messages.extend(postcard::from_bytes(&buffer[..len]).map(|message| (sender, message)));
        }
        messages
    }
}
