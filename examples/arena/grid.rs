//! Finds the units near a point.

use clutch::prelude::*;

const CELL: f32 = 4.0;

#[derive(Clone, Copy)]
pub struct Occupant {
    pub entity: Entity,
    pub at: [f32; 2],
    pub team: u8,
}

impl Occupant {
    pub fn distance_squared(&self, [x, y]: [f32; 2]) -> f32 {
        (self.at[0] - x) * (self.at[0] - x) + (self.at[1] - y) * (self.at[1] - y)
    }
}

/// It is rebuilt in each tick before it is read, so it need not be saved or rolled back.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Grid {
    side: usize,
    /// By cell, and within a cell in query order.
    occupants: Vec<Occupant>,
    /// Where each cell's occupants start, and then where the last one's end.
    starts: Vec<u32>,
}

impl Grid {
    fn line(&self, coordinate: f32) -> usize {
        // A processor turns a float into an `i32` much faster than into a `usize`.
        (((coordinate / CELL) as i32).max(0) as usize).min(self.side - 1)
    }

    fn cell(&self, occupant: &Occupant) -> usize {
        self.line(occupant.at[1]) * self.side + self.line(occupant.at[0])
    }

    /// A counting sort.
    pub fn rebuild(&mut self, size: f32, occupants: impl Iterator<Item = Occupant> + Clone) {
        self.side = (size / CELL) as usize + 1;
        let mut starts = std::mem::take(&mut self.starts);
        starts.clear();
        starts.resize(self.side * self.side + 2, 0);
        occupants.clone().for_each(|occupant| starts[self.cell(&occupant) + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        if let Some(filler) = occupants.clone().next() {
            self.occupants.resize(total as usize, filler);
        }
        occupants.for_each(|occupant| {
            let next = &mut starts[self.cell(&occupant) + 1];
            self.occupants[*next as usize] = occupant;
            *next += 1;
        });
        self.starts = starts;
    }

    /// Those within `radius` that are `wanted`. That is tested first, since it mostly comes out the same for
    /// neighbours, and a processor is much faster where it can guess the outcome of a test.
    pub fn near(
        &self,
        at: [f32; 2],
        radius: f32,
        wanted: impl Fn(&Occupant) -> bool,
    ) -> impl Iterator<Item = &Occupant> {
        let [[left, right], [top, bottom]] =
            at.map(|centre| [self.line(centre - radius), self.line(centre + radius)]);
        let rows = (top..bottom + 1).map(move |row| {
            self.starts[row * self.side + left] as usize..self.starts[row * self.side + right + 1] as usize
        });
        rows.flat_map(|row| &self.occupants[row])
            .filter(move |occupant| wanted(occupant) && occupant.distance_squared(at) <= radius * radius)
    }
}
