//! Who is in the world. Each entity has one of 10 bodies, 5 roles and 4 conditions, which makes 200
//! tables, from over 20,000 rows down to one.

use super::parts::{Serial, mix};

const ENTITIES: u32 = 100_000;

// How many in a thousand have each. The last three bodies move, and the last two roles follow a leader.
const BODIES: [u32; 10] = [400, 220, 130, 70, 40, 25, 15, 50, 20, 30];
const ROLES: [u32; 5] = [600, 270, 30, 80, 20];
const CONDITIONS: [u32; 4] = [940, 30, 20, 10];
const LEADER: usize = 2;

/// Evaluates `$spawn` with `$bundle` as the components that `$serial` is born with.
macro_rules! with_bundle {
    ($serial:ident, $bundle:ident => $spawn:expr) => {{
        let ([body, role, condition], seed) = (kinds::of($serial.place), mix($serial.place, $serial.born));
        with_bundle!(seed, body, [
            0 (Bounds Mesh) 1 (Mesh Growth) 2 (Mesh Price Name) 3 (Transform Bounds Health Solid)
            4 (Health Inventory Lock) 5 (Light Flicker) 6 (Health Weapon Cooldown)
            7 (Velocity Health Brain Path) 8 (Velocity Fuel Engine) 9 (Velocity Fuse Damage)
        ] with_bundle!(seed, role, [
            0 (Region) 1 (Team Visible) 2 (Banner Morale Dialogue) 3 (Team Aim) 4 (Aim Orders Elite)
        ] with_bundle!(seed, condition, [
            0 (Calm) 1 (Burning Smoke) 2 (Shield Charge Blessed) 3 (Poison Stagger)
        ] {
            let $bundle = ($serial, Position::new(seed), body, role, condition);
            $spawn
        })))
    }};
    // Turns the number `$choice` into the tuple that it stands for.
    ($seed:ident, $choice:ident, [$($number:literal ($($part:ident)*))*] $then:expr) => {
        match $choice {
            $($number => {
                let $choice = ($($part::new($seed),)*);
                $then
            })*
            _ => unreachable!(),
        }
    };
}

pub(super) use with_bundle;

/// The body, role and condition of whoever lives in this place. The first 200 places have one of each kind.
pub fn of(place: u32) -> [usize; 3] {
    let pick = |shares: &[u32], salt| {
        let roll = mix(place, salt) % 1000;
        let totals = shares.iter().scan(0, |total, share| {
            *total += share;
            Some(*total)
        });
        totals.take_while(|&total| total <= roll).count()
    };
    match place as usize {
        early @ ..200 => [early % 10, early / 10 % 5, early / 50],
        _ => [pick(&BODIES, 1), pick(&ROLES, 2), pick(&CONDITIONS, 3)],
    }
}

/// The first to live in each place.
pub fn founders() -> impl Iterator<Item = Serial> {
    (0..ENTITIES).map(|place| Serial { place, born: 0 })
}

/// The place of each follower, with that of its leader.
pub fn edges() -> impl Iterator<Item = (usize, usize)> {
    let role = |place: usize| of(place as u32)[1];
    let leaders = Vec::from_iter((0..ENTITIES as usize).filter(|&place| role(place) == LEADER));
    let followers = (0..ENTITIES as usize).filter(move |&place| role(place) > LEADER);
    followers.map(move |place| (place, leaders[mix(place as u32, 4) as usize % leaders.len()]))
}
