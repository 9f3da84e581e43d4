//! The terminal. It reads the world and never writes to it.

use std::io::{IsTerminal, stdout};
use std::time::{Duration, Instant};

use clutch::prelude::*;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::style::Color;
use ratatui::symbols::Marker;
use ratatui::widgets::Block;
use ratatui::widgets::canvas::{Canvas, Points};

use crate::Outcome;
use crate::simulation::{Deaths, Field, Health, Position, SIGHT, TEAMS, Team};

const COLOURS: [Color; TEAMS] = [Color::Red, Color::Blue, Color::Green, Color::Yellow];
const FRAME: Duration = Duration::from_millis(33);
/// More dots than this would only paint the screen solid.
const MOST_DOTS: usize = 5000;

pub enum Key {
    Quit,
    Blast,
    Towards([i8; 2]),
}

/// The whole terminal, until this is dropped.
pub struct Screen(DefaultTerminal);

impl Screen {
    pub fn open() -> Outcome<Self> {
        if stdout().is_terminal() {
            Ok(Self(ratatui::try_init()?))
        } else {
            Err("drawing needs a terminal".into())
        }
    }

    pub fn key(&mut self, wait: Duration) -> Outcome<Option<Key>> {
        let Some(key) =
            event::poll(wait)?.then(event::read).transpose()?.and_then(|event| event.as_key_press_event())
        else {
            return Ok(None);
        };
        Ok(match key.code {
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => Some(Key::Quit),
            KeyCode::Char('q') | KeyCode::Esc => Some(Key::Quit),
            KeyCode::Char(' ') => Some(Key::Blast),
            KeyCode::Left => Some(Key::Towards([-1, 0])),
            KeyCode::Right => Some(Key::Towards([1, 0])),
            KeyCode::Up => Some(Key::Towards([0, 1])),
            KeyCode::Down => Some(Key::Towards([0, -1])),
            _ => None,
        })
    }

    fn draw(&mut self, title: &str, bounds: [f32; 2], dots: &[([f32; 2], Color)]) -> Outcome {
        let bounds = bounds.map(f64::from);
        let canvas = Canvas::default()
            .block(Block::bordered().title(title))
            .marker(Marker::HalfBlock)
            .x_bounds(bounds)
            .y_bounds(bounds);
        let canvas = canvas.paint(|context| {
            dots.iter().for_each(|&([x, y], color)| {
                context.draw(&Points { coords: &[(x.into(), y.into())], color })
            });
        });
        self.0.draw(|frame| frame.render_widget(canvas, frame.area()))?;
        Ok(())
    }

    /// Draws a replica's world, with its own unit in the middle.
    pub fn draw_surroundings(&mut self, world: &World, unit: Entity) -> Outcome {
        let (colour, centre) =
            (|team: &Team| COLOURS[usize::from(team.0) % TEAMS], world.get::<Position>(unit)?.0);
        let units = world.query::<(&Position, &Team)>().into_iter();
        let dots = units.map(|(at, team)| ([0, 1].map(|axis| at.0[axis] - centre[axis]), colour(team)));
        let title = format!(
            " tick {}, {} team, health {}; arrows steer, space blasts, q quits ",
            world.current_tick(),
            colour(world.get(unit)?),
            world.get::<Health>(unit)?.0
        );
        self.draw(&title, [-SIGHT, SIGHT], &Vec::from_iter(dots.chain([([0.0, 0.0], Color::White)])))
    }

    fn draw_world(&mut self, world: &World) -> Outcome {
        let stride = world.len().div_ceil(MOST_DOTS) as u32 | 1;
        let units = world
            .query::<(Entity, &Position, &Team)>()
            .into_iter()
            .filter(|(entity, ..)| entity.index() % stride == 0);
        let dots: Vec<_> =
            units.map(|(_, position, team)| (position.0, COLOURS[usize::from(team.0)])).collect();
        let title = format!(
            " tick {}, {} units, deaths {:?}; q quits ",
            world.current_tick(),
            world.len(),
            world.resource::<Deaths>()?.0
        );
        self.draw(&title, [0.0, world.resource::<Field>()?.size], &dots)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

/// Steps and draws the world until tick `end`, or until the user quits.
pub fn watch(world: &mut World, end: u64, mut step: impl FnMut(&mut World) -> Outcome) -> Outcome {
    let mut screen = Screen::open()?;
    while world.current_tick() < end {
        let start = Instant::now();
        step(world)?;
        screen.draw_world(world)?;
        if let Some(Key::Quit) = screen.key(FRAME.saturating_sub(start.elapsed()))? {
            break;
        }
    }
    Ok(())
}
