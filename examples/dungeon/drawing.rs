//! The picture. All that it adds to the world is transient, so a world that is drawn keeps its checksum.

use std::collections::VecDeque;

use clutch::prelude::*;
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::game::*;

const KEYS: &str = "arrows/wasd walk, hit, help up  space shoot  e potion  f bomb  q quit";
const HERO_COLOURS: [Color; 4] =
    [Color::LightYellow, Color::LightCyan, Color::LightGreen, Color::LightMagenta];
const MAP_HEIGHT: u16 = 2 * Room::SIZE.1 as u16 + 1;
const FLASH_TICKS: u64 = 3;

#[derive(Stage)]
pub struct Draw;

#[derive(Component)]
#[component(transient)]
struct Sprite {
    glyph: char,
    colour: Color,
    /// A higher one hides a lower.
    layer: u8,
}

/// The tick in which it was last hit.
#[derive(Component)]
#[component(transient)]
struct Flash(u64);

#[derive(Resource, Default)]
#[resource(transient)]
struct Journal(VecDeque<String>);

pub fn plugin(world: &mut World) -> Result<(), clutch::Error> {
    world.insert_resource(Journal::default());
    world.add_transient_observer(flash)?;
    world.add_schedule(Schedule::new(Draw, dress).transient())
}

/// It goes by what lacks a sprite, and so also dresses what a load or a rollback has brought.
#[system]
fn dress(bare: Query<(Entity, &Kind, Option<&Hero>), Without<Sprite>>, commands: Commands) {
    for (entity, kind, hero) in &bare {
        let (glyph, colour, layer) = match kind {
            Kind::Wall => ('#', Color::DarkGray, 1),
            Kind::Door => ('+', Color::Yellow, 1),
            Kind::Stairs => ('>', Color::White, 1),
            Kind::Potion => ('!', Color::LightRed, 2),
            Kind::Bomb => ('*', Color::LightBlue, 2),
            Kind::Sword => ('/', Color::White, 2),
            Kind::Shield => (']', Color::White, 2),
            Kind::Rat => ('r', Color::Gray, 3),
            Kind::Goblin => ('g', Color::Green, 3),
            Kind::Archer => ('a', Color::Cyan, 3),
            Kind::Ogre => ('O', Color::Magenta, 3),
            Kind::Dragon => ('D', Color::LightRed, 3),
            Kind::Hero => ('@', hero.map_or(Color::White, colour_of), 4),
        };
        commands.insert(entity, Sprite { glyph, colour, layer });
    }
}

#[system]
fn flash(hit: On<Hit>, tick: Tick, commands: Commands) {
    commands.insert(hit.victim, Flash(tick.get()));
}

/// Shows a notice. Online, the client says which are new, since a rollback sends them again.
pub fn note(world: &mut World, notice: Notice) -> Result<(), clutch::Error> {
    let journal = &mut world.resource_mut::<Journal>()?.0;
    journal.push_front(notice.0);
    journal.truncate(2);
    Ok(())
}

fn colour_of(hero: &Hero) -> Color {
    HERO_COLOURS[hero.session.slot() as usize % HERO_COLOURS.len()]
}

/// Draws the world for the player `me`, or for a spectator, with `status` in the corner. The stage [`Draw`] must
/// have run.
pub fn render(
    frame: &mut Frame,
    world: &World,
    me: Option<SessionId>,
    status: &str,
) -> Result<(), clutch::Error> {
    let rows = [1, MAP_HEIGHT, 2, 1, 1].map(Constraint::Length);
    let [title, map, party, journal, keys] = Layout::vertical(rows).areas(frame.area());
    frame.render_widget(
        Line::raw(status).dark_gray().right_aligned(),
        Rect { width: title.width.min(78), ..title },
    );
    // A client has no quest until the server's world has arrived.
    let Ok(quest) = world.resource::<Quest>() else { return Ok(()) };
    let phase = *world.resource::<Phase>()?;
    let seconds = quest.ticks / TICKS_PER_SECOND;
    let score = format!(
        "floor {} of {}, {} slain, {}:{:02}",
        quest.floor,
        quest.floors,
        quest.slain,
        seconds / 60,
        seconds % 60
    );
    let page = |lines: &[&str]| {
        Paragraph::new(Vec::from_iter(lines.iter().map(|line| Line::raw(format!("    {line}")))))
    };
    match phase {
        Phase::Lobby => frame.render_widget(page(&LOBBY), map),
        Phase::Play => draw_map(frame.buffer_mut(), map, world, me),
        Phase::Ending => {
            let verdict =
                if quest.won { "The dragon is dead. You have won!" } else { "The whole party has fallen." };
            frame.render_widget(page(&["", verdict, "", &score, "", "Press Enter for another quest."]), map);
        }
    }
    let heading = if phase == Phase::Play { format!("DUNGEON  {score}") } else { "DUNGEON".into() };
    frame.render_widget(heading.bold(), title);
    let mut heroes = Vec::from_iter(world.query::<(Entity, &Hero, &Vitality)>());
    heroes.sort_by_key(|(_, hero, _)| hero.session);
    let cards = Vec::from_iter(heroes.into_iter().map(|hero| card(world, hero, me)));
    frame.render_widget(
        Paragraph::new(Vec::from_iter(cards.chunks(2).map(|row| Line::from(row.concat())))),
        party,
    );
    let notes = world.resource::<Journal>()?.0.iter().zip([Style::new(), Style::new().dark_gray()]);
    frame.render_widget(
        Line::from_iter(notes.map(|(note, style)| Span::styled(format!("{note}  "), style))),
        journal,
    );
    frame.render_widget(Line::raw(KEYS).dark_gray(), keys);
    Ok(())
}

const LOBBY: [&str; 12] = [
    "",
    "Fight down through the floors, and slay the dragon.",
    "",
    "A door opens when its room is clear. The stairs > lead on.",
    "Walk into a monster to hit it, or shoot the underlined one.",
    "Red tiles are about to burn: get off them.",
    "Two heroes on one monster hit harder. Walk into a fallen friend to help.",
    "",
    "! a potion heals the party   * a bomb lands on your target",
    "/ a sword adds damage        ] a shield adds vitality",
    "",
    "Press Enter when you are ready.",
];

fn draw_map(buffer: &mut Buffer, area: Rect, world: &World, me: Option<SessionId>) {
    let place = |tile: &Tile| {
        let (x, y) = (u16::try_from(tile.x).ok()?, u16::try_from(tile.y).ok()?);
        (x < area.width && y < area.height).then_some((area.x + x, area.y + y))
    };
    for (at, blast) in
        world.query::<(&Tile, &Blast)>().into_iter().filter_map(|(tile, blast)| Some((place(tile)?, blast)))
    {
        let warning = if blast.fuse > 5 { Color::Indexed(52) } else { Color::Indexed(160) };
        buffer[at].set_bg(if blast.hurts_heroes { warning } else { Color::Blue });
    }
    let my_hero = world.query::<(Entity, &Hero)>().into_iter().find(|(_, hero)| Some(hero.session) == me);
    let my_target = my_hero.and_then(|(hero, _)| world.relations::<Targets>().target(hero));
    let mut things =
        Vec::from_iter(world.query::<(Entity, &Tile, &Sprite, Option<&Flash>, Option<&Vitality>)>());
    things.sort_by_key(|thing| thing.2.layer);
    for (entity, tile, sprite, flash, vitality) in things {
        let Some(at) = place(tile) else { continue };
        let mut style = Style::new().fg(sprite.colour).bold();
        if flash.is_some_and(|flash| world.current_tick().abs_diff(flash.0) <= FLASH_TICKS) {
            style = style.reversed();
        }
        let is_down = vitality.is_some_and(|vitality| vitality.left == 0);
        let style = if Some(entity) == my_target { style.underlined() } else { style };
        buffer[at].set_char(if is_down { '%' } else { sprite.glyph }).set_style(style);
    }
}

/// A hero's name, vitality and inventory, in half a line.
fn card(
    world: &World,
    (entity, hero, vitality): (Entity, &Hero, &Vitality),
    me: Option<SessionId>,
) -> Vec<Span<'static>> {
    let count = |kind| {
        world.relations::<CarriedBy>().sources(entity).filter(|&item| world.get(item) == Ok(&kind)).count()
    };
    let full = (10 * vitality.left + vitality.most - 1) / vitality.most;
    let name = if Some(hero.session) == me { "You" } else { hero.name() };
    let items = match hero.is_ready {
        true => "ready".into(),
        false => format!(
            "!{} *{} /{} ]{}",
            count(Kind::Potion),
            count(Kind::Bomb),
            count(Kind::Sword),
            count(Kind::Shield)
        ),
    };
    vec![
        format!("@ {name:5}").fg(colour_of(hero)).bold(),
        "█".repeat(full as usize).light_red(),
        "░".repeat(10 - full as usize).dark_gray(),
        format!(" {:2} {items:17}", vitality.left).into(),
    ]
}
