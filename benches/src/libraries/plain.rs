use super::Library;
use crate::components::*;

/// The same work on bare vectors, with no tables and no generations: a floor, not a peer.
#[derive(Default)]
pub struct Plain {
    columns: (Vec<Matrix>, Vec<Position>, Vec<Rotation>, Vec<Velocity>),
    extras: Vec<(u32, Extra)>,
    /// The row of each id, and the id of each row.
    rows: Vec<u32>,
    ids: Vec<u32>,
}

impl Library for Plain {
    const NAME: &'static str = "plain";
    type Id = u32;

    fn new() -> Self {
        Self::default()
    }

    fn spawn_batch(&mut self, count: usize) {
        self.columns.extend((0..count).map(four));
    }

    fn spawn_each(&mut self, count: usize) {
        let (a, b, c, d) = &mut self.columns;
        (0..count).map(four).for_each(|row| _ = (a.push(row.0), b.push(row.1), c.push(row.2), d.push(row.3)));
    }

    fn spawn_tagged(&mut self, number: usize, _: usize) -> u32 {
        let ((position, velocity), id) = (pair(number), self.rows.len() as u32);
        self.rows.push(self.ids.len() as u32);
        self.ids.push(id);
        self.columns.1.push(position);
        self.columns.3.push(velocity);
        id
    }

    fn for_each(&mut self) {
        self.columns
            .1
            .iter_mut()
            .zip(&self.columns.3)
            .for_each(|(position, velocity)| advance(position, velocity));
    }

    fn get(&mut self, ids: &[u32]) -> u64 {
        ids.iter().map(|&id| bits(&self.columns.1[self.rows[id as usize] as usize])).sum()
    }

    fn despawn(&mut self, ids: &[u32]) {
        for &id in ids {
            let row = self.rows[id as usize] as usize;
            self.rows[self.ids[self.ids.len() - 1] as usize] = row as u32;
            let _ =
                (self.ids.swap_remove(row), self.columns.1.swap_remove(row), self.columns.3.swap_remove(row));
        }
    }

    fn add_remove(&mut self, ids: &[u32]) {
        ids.iter().for_each(|&id| self.extras.push((id, Extra(0))));
        ids.iter().for_each(|_| _ = std::hint::black_box(self.extras.swap_remove(0)));
    }

    fn checksum(&mut self) -> u64 {
        self.columns.1.iter().map(bits).sum()
    }
}
