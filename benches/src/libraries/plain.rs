use super::{Library, SparseStorage};
use crate::components::*;

/// The same work on bare vectors, with no tables and no generations: a floor, not a peer. It has
/// columns only for the usual sizes.
#[derive(Default)]
pub struct Plain {
    columns: (Vec<Matrix>, Vec<Position>, Vec<Rotation>, Vec<Velocity>),
    extras: Vec<Option<Extra>>,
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

    fn spawn_batch(&mut self, sizes: Sizes, count: usize) {
        assert_eq!(sizes, Sizes::Usual);
        self.columns.extend((0..count).map(usual));
    }

    fn spawn_each(&mut self, sizes: Sizes, count: usize) {
        assert_eq!(sizes, Sizes::Usual);
        let (a, b, c, d) = &mut self.columns;
        (0..count)
            .map(usual)
            .for_each(|row| _ = (a.push(row.0), b.push(row.1), c.push(row.2), d.push(row.3)));
    }

    fn spawn_four(&mut self, sizes: Sizes, number: usize) -> u32 {
        assert_eq!(sizes, Sizes::Usual);
        let (matrix, _, rotation, _) = usual(number);
        self.columns.0.push(matrix);
        self.columns.2.push(rotation);
        self.spawn_pair(number)
    }

    fn spawn_pair(&mut self, number: usize) -> u32 {
        let ((position, velocity), id) = (pair(number), self.rows.len() as u32);
        self.rows.push(self.ids.len() as u32);
        self.ids.push(id);
        self.columns.1.push(position);
        self.columns.3.push(velocity);
        id
    }

    fn tag(&mut self, _: u32, _: usize) {}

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
            let (a, b, c, d) = &mut self.columns;
            self.ids.swap_remove(row);
            let _ = (a.swap_remove(row), b.swap_remove(row), c.swap_remove(row), d.swap_remove(row));
        }
    }

    fn add(&mut self, ids: &[u32]) {
        self.extras.resize(self.rows.len(), None);
        ids.iter().for_each(|&id| self.extras[id as usize] = Some(Extra(0)));
    }

    fn remove(&mut self, ids: &[u32]) {
        ids.iter().for_each(|&id| self.extras[id as usize] = None);
    }

    fn extras(&mut self) -> usize {
        self.extras.iter().flatten().count()
    }

    fn checksum(&mut self) -> u64 {
        self.columns.1.iter().map(bits).sum()
    }
}

impl SparseStorage for Plain {}
