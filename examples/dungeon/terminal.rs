//! The keyboard, the screen and the clock.

use std::time::{Duration, Instant};

use clutch::prelude::*;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};

use crate::cli::Outcome;
use crate::drawing;
use crate::game::{Act, Direction, Kind, Notice, TICKS_PER_SECOND};

pub enum Key {
    Act(Act),
    Quit,
}

/// The whole terminal, until this is dropped.
pub struct Screen(DefaultTerminal);

impl Screen {
    /// Takes the terminal, and prepares `world` to be drawn.
    pub fn open(world: &mut World) -> Outcome<Self> {
        drawing::plugin(world)?;
        Ok(Self(ratatui::try_init()?))
    }

    pub fn draw(&mut self, world: &mut World, me: Option<SessionId>, status: &str) -> Outcome {
        world.run_stage(drawing::Draw)?;
        self.0.try_draw(|frame| drawing::render(frame, world, me, status).map_err(std::io::Error::other))?;
        Ok(())
    }

    /// Waits until `due`, and gives the last key that was pressed.
    pub fn key(&mut self, due: Instant) -> Outcome<Option<Key>> {
        let mut act = None;
        while event::poll(due.saturating_duration_since(Instant::now()))? {
            match event::read()?.as_key_press_event() {
                Some(key) if is_quit(key) => return Ok(Some(Key::Quit)),
                key => act = key.and_then(act_of).or(act),
            }
        }
        Ok(act.map(Key::Act))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

/// Draws the world and a status line, and calls `tick` with the last key that was pressed, until that says to stop or
/// the user quits.
pub fn run(
    world: &mut World,
    me: Option<SessionId>,
    status: &str,
    mut tick: impl FnMut(&mut World, Option<Act>) -> Outcome<bool>,
) -> Outcome {
    let (mut screen, mut due) = (Screen::open(world)?, Instant::now());
    loop {
        screen.draw(world, me, status)?;
        due = Instant::now().max(due + Duration::from_secs(1) / TICKS_PER_SECOND as u32);
        let act = match screen.key(due)? {
            Some(Key::Quit) => return Ok(()),
            Some(Key::Act(act)) => Some(act),
            None => None,
        };
        if !tick(world, act)? {
            return Ok(());
        }
        for notice in Vec::from_iter(world.events::<Notice>().cloned()) {
            drawing::note(world, notice)?;
        }
    }
}

fn is_quit(key: KeyEvent) -> bool {
    matches!(key.code, KeyCode::Char('q') | KeyCode::Esc)
        || key.code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

fn act_of(key: KeyEvent) -> Option<Act> {
    Some(match key.code {
        KeyCode::Enter => Act::Ready,
        KeyCode::Left | KeyCode::Char('a') => Act::Walk(Direction::Left),
        KeyCode::Right | KeyCode::Char('d') => Act::Walk(Direction::Right),
        KeyCode::Up | KeyCode::Char('w') => Act::Walk(Direction::Up),
        KeyCode::Down | KeyCode::Char('s') => Act::Walk(Direction::Down),
        KeyCode::Char(' ') => Act::Shoot,
        KeyCode::Char('e') => Act::Use(Kind::Potion),
        KeyCode::Char('f') => Act::Use(Kind::Bomb),
        _ => return None,
    })
}
