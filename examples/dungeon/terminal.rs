//! The keyboard, the screen and the clock.

use std::time::{Duration, Instant};

use clutch::prelude::*;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};

use crate::game::{Act, Direction, Kind, TICKS_PER_SECOND};
use crate::{Outcome, drawing};

/// The whole terminal, until this is dropped.
struct Screen(DefaultTerminal);

impl Drop for Screen {
    fn drop(&mut self) {
        ratatui::restore();
    }
}

/// Draws the world and calls `step`, with the last key that was pressed, until that says to stop or the user quits.
pub fn run(
    world: &mut World,
    me: Option<SessionId>,
    mut step: impl FnMut(&mut World, Option<Act>) -> Outcome<bool>,
) -> Outcome {
    drawing::plugin(world)?;
    let (mut screen, mut due) = (Screen(ratatui::try_init()?), Instant::now());
    loop {
        world.run_stage(drawing::Draw)?;
        screen.0.try_draw(|frame| drawing::render(frame, world, me).map_err(std::io::Error::other))?;
        due = Instant::now().max(due + Duration::from_secs(1) / TICKS_PER_SECOND as u32);
        let mut act = None;
        while event::poll(due.saturating_duration_since(Instant::now()))? {
            match event::read()?.as_key_press_event() {
                Some(key) if is_quit(key) => return Ok(()),
                key => act = key.and_then(act_of).or(act),
            }
        }
        if !step(world, act)? {
            return Ok(());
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
